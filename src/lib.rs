//! Tidelight, a physically based renderer for caustics and water.
//!
//! Data flows one way: [`formats`] reads a file into a [`scene::Scene`], [`render`] turns that into an
//! [`imaging::Image`], and [`imaging`] writes it.
//!
//! ```
//! use tidelight::formats::{LoadOptions, load};
//! use tidelight::imaging::Output;
//! use tidelight::render::{Options, render};
//!
//! let mut scene = load("scenes/pool.ron", &LoadOptions::default())?.scene;
//! (scene.film.size, scene.render.samples) = ([64, 36], 2);
//! let rendered = render(&scene, &Options::default())?;
//! # let directory = tempfile::tempdir()?;
//! # let path = directory.path().join("pool.png");
//! Output::create(path)?.with_metadata(rendered.metadata).write(&rendered.image, &scene.film.look(), &rendered.layers)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Start from |
//! |---|---|
//! | Build a scene in code | [`scene::Scene`], and `examples/caustic.rs` |
//! | Watch, cancel, save or resume a render | [`render::Session`] |
//! | Measure an image against a reference | [`imaging::compare::Comparison`] |
//! | Find photon settings | [`tune::tune`] |
//! | Show a scene in the browser | [`viewer::Viewer`] |
//!
//! Work runs on rayon's current thread pool. Items that these pages leave out serve the program and its tests, and may
//! change in any release.

#![warn(missing_docs)]

// `cli` imports the library by its public paths.
#[cfg(feature = "cli")]
extern crate self as tidelight;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod compile;
pub mod formats;
pub mod imaging;
#[doc(hidden)]
pub mod kernel;
pub mod render;
pub mod scene;
pub mod tune;
#[doc(hidden)]
pub mod units;
#[cfg(feature = "viewer")]
pub mod viewer;
