//! The controllers that divide a render's effort, one per file.
//!
//! All minimise the objective in [`efficiency`], with the tuning values in [`parameters`]. [`state`] holds what they
//! have measured, and [`distributions`] what the next batch derives from it.

pub mod adaptive_sampling;
pub mod distributions;
pub mod efficiency;
pub mod emission_guiding;
pub mod glint_rate;
pub mod light_visibility;
pub mod parameters;
pub mod path_guiding;
pub mod path_reuse;
pub mod photon_budget;
pub mod pilot;
pub mod russian_roulette;
pub mod state;
