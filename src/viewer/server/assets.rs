//! The page's static files, embedded in the binary.

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse};

use crate::viewer::http_error::{HttpError, HttpResult};

struct StaticFile {
    name: &'static str,
    content_type: &'static str,
    text: &'static str,
}

macro_rules! embed_files {
    ($($directory:literal, $content_type:ident: $($name:literal)+;)+) => {
        &[$($(StaticFile {
            name: $name,
            content_type: $content_type,
            text: include_str!(concat!($directory, $name)),
        },)+)+]
    };
}

const CSS: &str = "text/css; charset=utf-8";
const SVG: &str = "image/svg+xml";
const JAVASCRIPT: &str = "text/javascript; charset=utf-8";

const STATIC_FILES: &[StaticFile] = embed_files! {
    "../page/", CSS: "style.css";
    "../page/", SVG: "icon.svg";
    "../page/", JAVASCRIPT: "main.js" "camera.js" "client.js" "compare.js" "display.js" "dom.js" "file_picker.js"
        "film_size.js" "format.js" "navigation.js" "number_input.js" "panel.js" "scene_file.js" "shortcuts.js"
        "status.js" "toolbar.js";
    "../../imaging/compare/report/", CSS: "wipe.css";
    "../../imaging/compare/report/", JAVASCRIPT: "wipe.js";
};

pub(crate) async fn get_index_page() -> Html<&'static str> {
    Html(include_str!("../page/index.html"))
}

pub(crate) async fn get_static_file(Path((_token, name)): Path<(String, String)>) -> HttpResult<impl IntoResponse> {
    let file = STATIC_FILES.iter().find(|file| file.name == name);
    let file = file.ok_or_else(|| HttpError::new(StatusCode::NOT_FOUND, "there is no such file"))?;
    Ok(([(header::CONTENT_TYPE, file.content_type)], file.text))
}
