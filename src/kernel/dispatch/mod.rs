//! What both back ends do around a path: pixel accumulation, splatting, ray queries and photon range queries.

mod light_groups;
pub mod pixel;
pub mod range_query;
pub mod ray_query;
pub mod splat;
pub mod thinning;
