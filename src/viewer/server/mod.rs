//! The HTTP server: routes, request validation and the page's static files.

mod assets;
mod auth;
mod heartbeat;
mod launch_file;
mod numbered_file;
mod routes;

pub(super) use auth::RequestValidator;
pub(super) use launch_file::create_launch_file;
pub(super) use routes::build_router;
