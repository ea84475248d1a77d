//! Path guiding: camera paths sample diffuse lobes from a learned distribution of incident light, mixed with the BSDF.
//! Where the sky is seen through openings, a second distribution directs shadow rays through them.

mod field;
mod mixture;
mod record;

pub use field::{GuideCell, GuideKey, GuideNode, GuidingField, LocalGuide};
pub use mixture::{LOBE_COUNT, LobeAxes, LobeMixture, PerLobe};
pub use record::{GuideRecord, GuideRecordKind, GuideRecorder};
