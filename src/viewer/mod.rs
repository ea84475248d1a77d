//! The interactive viewer: a page in the browser, and the local server behind it.
//!
//! A worker thread owns the open scene and its [`Session`](crate::render::Session), and publishes a status that the
//! routes read without blocking it. Routes that change state send it a command, which cancels the current batch.
//!
//! ```no_run
//! let viewer = tidelight::viewer::Viewer::new("scenes/pool.ron", 0)?;
//! println!("{}", viewer.address());
//! viewer.serve()?;
//! # Ok::<(), tidelight::viewer::Error>(())
//! ```

mod http_error;
mod root_directory;
mod server;
mod worker;

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};

use axum::serve::ListenerExt;
use tempfile::TempPath;

use root_directory::RootDirectory;
use server::RequestValidator;
use worker::SceneOverrides;

use crate::formats::LoadOptions;
use crate::render::Device;

/// Why the viewer could not run.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum Error {
    /// The path is neither a scene nor a directory.
    #[error("cannot view {}: {cause}", path.display())]
    Path {
        /// The `path` argument.
        path: PathBuf,
        /// The underlying error.
        cause: io::Error,
    },
    /// The port is in use, or binding it is not permitted.
    #[error("cannot listen on port {port}: {cause}")]
    Port {
        /// The `port` argument.
        port: u16,
        /// The underlying error.
        cause: io::Error,
    },
    /// A thread or a socket could not be created.
    #[error("the viewer cannot run")]
    System(#[from] io::Error),
}

/// A viewer that is bound to its port and ready to serve.
pub struct Viewer {
    root_directory: RootDirectory,
    initial_scene_name: Option<String>,
    listener: TcpListener,
    validator: RequestValidator,
    device: Device,
    load_options: LoadOptions,
    launch_file: Option<TempPath>,
}

impl Viewer {
    /// Listens on a loopback `port`, or any free one if it is 0. `path` is the directory to serve, or a scene to open
    /// in its parent directory.
    pub fn new(path: impl AsRef<Path>, port: u16) -> Result<Self, Error> {
        let path = path.as_ref();
        let (root_directory, initial_scene_name) =
            RootDirectory::from_path(path).map_err(|cause| Error::Path { path: path.to_owned(), cause })?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|cause| Error::Port { port, cause })?;
        let validator = RequestValidator::new(listener.local_addr()?.port());
        Ok(Self {
            root_directory,
            initial_scene_name,
            listener,
            validator,
            device: Device::Auto,
            load_options: LoadOptions::default(),
            launch_file: None,
        })
    }

    /// Renders the full resolution on `device`. Low-resolution previews stay on the CPU.
    pub fn on(self, device: Device) -> Self {
        Self { device, ..self }
    }

    /// Applies `load_options` to the scene that was passed to [`Self::new`], or to every scene if that was a directory.
    pub fn with_load_options(self, load_options: LoadOptions) -> Self {
        Self { load_options, ..self }
    }

    /// Opens the page in the default browser, without exposing its token to other local users.
    pub fn open_browser(&mut self) -> io::Result<()> {
        let launch_file = server::create_launch_file(&self.address())?;
        open::that_detached(launch_file.as_os_str())?;
        self.launch_file = Some(launch_file);
        Ok(())
    }

    /// Returns the URL of the page, including the token that every request needs.
    pub fn address(&self) -> String {
        self.validator.page_url()
    }

    /// Serves the page until the process ends.
    pub fn serve(self) -> Result<(), Error> {
        let Self { root_directory, initial_scene_name, listener, validator, device, load_options, launch_file } = self;
        let overrides = SceneOverrides { load_options, scene_name: initial_scene_name };
        let (worker_handle, status_channel) = worker::spawn_worker(root_directory.clone(), overrides, device)?;
        listener.set_nonblocking(true)?;
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            // Camera movement causes many small responses, which Nagle's algorithm would delay.
            let listener = tokio::net::TcpListener::from_std(listener)?.tap_io(|stream| _ = stream.set_nodelay(true));
            let router = server::build_router(root_directory, worker_handle, status_channel, validator, launch_file);
            Ok(axum::serve(listener, router).await?)
        })
    }
}
