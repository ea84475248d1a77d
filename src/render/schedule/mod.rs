//! The size of each batch: its sample and photon counts and its gather radii, within the memory and time budgets.

pub mod batch_plan;
pub mod memory_budget;
pub mod radius;
pub mod time_budget;
