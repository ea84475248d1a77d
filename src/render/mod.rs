//! Renders a [`Scene`](crate::scene::Scene): batches of photons and camera paths, averaged on a film.
//!
//! ```
//! use tidelight::{formats, render};
//!
//! let text = r#"(film: (size: (32, 24)), render: (samples: 4), objects: [(material: "glass")], lights: [Sky()])"#;
//! let scene = formats::parse_ron(text, ".")?.scene;
//! let rendered = render::render(&scene, &render::Options::default())?;
//! assert_eq!(rendered.image.pixels.len(), 32 * 24);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod adaptive;
#[doc(hidden)]
pub mod backend;
mod batch;
mod batch_runner;
mod checkpoint;
mod device;
mod error;
mod film;
mod initial_media;
mod photon_technique;
mod scene_analysis;
mod schedule;
mod session;
mod switches;

pub use checkpoint::{Checkpoint, CheckpointError, Fingerprint, Merged, Refusal};
pub use device::Device;
pub use error::{DeviceError, Error};
pub use film::photon_overlay::{Landings, LightReach};
#[doc(hidden)]
pub use initial_media::InitialMedia;
pub use session::options::{Cancel, Options, Progress};
pub use session::shard::Shard;
pub use session::summary::{MapInUse, PhotonCount, Rendered, Seconds, Summary};
pub use session::{Session, render};
#[doc(hidden)]
pub use session::{config::SessionConfig, warm_start::WarmStart};
#[doc(hidden)]
pub use switches::Techniques;

pub use crate::compile::{CompileError, CompiledScene};
