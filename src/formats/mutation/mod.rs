//! Seeded mutation of valid files, for the readers' fuzz tests. Set `PROPTEST_CASES` for a longer run.

mod bytes;
mod text;

use proptest::test_runner::{Config, RngSeed};

pub(super) use self::bytes::{assert_mesh_invariants, fuzz_parser};
pub(super) use self::text::mutate_tokens;

/// Returns a configuration with a fixed seed, so that every run tests the same cases.
pub(super) fn build_seeded_config() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
