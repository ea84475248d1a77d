//! Rejects requests from other local users (token), other sites (`Origin`) and DNS rebinding (`Host`).

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderName, HeaderValue, Method, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::viewer::http_error::{HttpError, HttpResult};

const SECURITY_HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

pub(crate) struct RequestValidator {
    port: u16,
    /// The first segment of every path, so that the page's relative URLs include it.
    token: String,
}

impl RequestValidator {
    pub fn new(port: u16) -> Self {
        Self { port, token: format!("{:032x}", rand::random::<u128>()) }
    }

    pub fn page_url(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    fn validate(&self, request: &Request) -> HttpResult<()> {
        let get_header =
            |name| request.headers().get(name).map(|value: &HeaderValue| value.to_str().unwrap_or_default());
        let host = get_header(header::HOST).unwrap_or_default();
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        if !matches!(name, "127.0.0.1" | "localhost") || port.parse() != Ok(self.port) {
            return Err(HttpError::forbidden("The Host header does not name this viewer."));
        }
        let is_same_origin = match get_header(header::ORIGIN) {
            Some(origin) => origin.strip_prefix("http://") == Some(host),
            None => request.method() == Method::GET,
        };
        if !is_same_origin {
            return Err(HttpError::forbidden("The Origin header does not name this viewer."));
        }
        if !self.is_valid_token(request.uri().path().split('/').nth(1).unwrap_or_default()) {
            return Err(HttpError::forbidden("Open the whole address that `tidelight view` printed."));
        }
        Ok(())
    }

    /// Compares in constant time.
    fn is_valid_token(&self, candidate: &str) -> bool {
        let differing_bits =
            candidate.bytes().zip(self.token.bytes()).fold(0, |bits, (a, b)| std::hint::black_box(bits | (a ^ b)));
        candidate.len() == self.token.len() && differing_bits == 0
    }
}

pub(crate) async fn validate_request(
    State(validator): State<Arc<RequestValidator>>,
    request: Request,
    next: Next,
) -> Response {
    let mut response = match validator.validate(&request) {
        Ok(()) => next.run(request).await,
        Err(error) => error.into_response(),
    };
    response.headers_mut().extend(SECURITY_HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
