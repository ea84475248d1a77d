//! Byte-level mutations of any file.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;

use super::build_seeded_config;
use crate::formats::asset::ParseResult;
use crate::formats::mesh_data::validate_mesh;
use crate::scene::MeshData;

/// Boundary values and invalid tokens that replace a number.
const EDGE_CASE_NUMBERS: [&str; 12] =
    ["0", "1", "2", "3", "-1", "-7", "99", "4294967295", "18446744073709551615", "1e39", "nan", ""];

#[derive(Clone, Debug)]
enum Mutation {
    ReplaceByte(u8),
    ReplaceU32(u32),
    ReplaceNumber(&'static str),
    DeleteBytes(usize),
    DuplicateBytes(usize),
    Truncate,
}

impl Mutation {
    fn apply(&self, file: &mut Vec<u8>, offset: usize) {
        let span = |length: usize| offset..file.len().min(offset + length);
        let (range, replacement) = match *self {
            Self::ReplaceByte(byte) => (span(1), vec![byte]),
            Self::ReplaceU32(word) => (span(4), word.to_le_bytes().to_vec()),
            Self::ReplaceNumber(text) => {
                let start = offset + file[offset..].iter().take_while(|byte| !byte.is_ascii_digit()).count();
                let length = file[start..].iter().take_while(|&&byte| byte.is_ascii_digit() || byte == b'.').count();
                (start..start + length, text.into())
            }
            Self::DeleteBytes(length) => (span(length), Vec::new()),
            Self::DuplicateBytes(length) => (span(0), file[span(length)].to_vec()),
            Self::Truncate => (offset..file.len(), Vec::new()),
        };
        file.splice(range, replacement);
    }
}

/// Panics if `parse` panics on any mutated copy of `file`.
pub fn fuzz_parser(file: &[u8], parse: impl Fn(&[u8])) {
    let mutation_strategy = prop_oneof![
        2 => any::<u8>().prop_map(Mutation::ReplaceByte),
        2 => select(&[0, 1, u32::MAX, 1 << 31, 0x7f7f_ffff, 0x7fc0_0000][..]).prop_map(Mutation::ReplaceU32),
        8 => select(&EDGE_CASE_NUMBERS[..]).prop_map(Mutation::ReplaceNumber),
        1 => (1..40usize).prop_map(Mutation::DeleteBytes),
        1 => (1..40usize).prop_map(Mutation::DuplicateBytes),
        1 => Just(Mutation::Truncate),
    ];
    let result = TestRunner::new(build_seeded_config()).run(
        &prop::collection::vec((mutation_strategy, any::<Index>()), 1..4),
        |mutations| {
            let mut file = file.to_vec();
            for (mutation, position) in mutations {
                let offset = position.index(file.len() + 1);
                mutation.apply(&mut file, offset);
            }
            parse(&file);
            Ok(())
        },
    );
    result.unwrap();
}

/// Panics if a mesh passes validation but violates the invariants of [`MeshData`].
pub fn assert_mesh_invariants(mesh: ParseResult<MeshData>) {
    let Ok(mesh) = mesh.and_then(validate_mesh) else { return };
    let lengths =
        [mesh.normals.as_ref().map(Vec::len), mesh.uvs.as_ref().map(Vec::len), mesh.colors.as_ref().map(Vec::len)];
    assert!(lengths.into_iter().flatten().all(|length| length == mesh.positions.len()));
    let lengths = [mesh.tangents.as_ref().map(Vec::len), mesh.alphas.as_ref().map(Vec::len)].into_iter().flatten();
    assert!(lengths.chain(mesh.extra_uvs.iter().map(Vec::len)).all(|length| length == mesh.positions.len()));
    assert!(mesh.bounds().is_some_and(|(min, max)| min.is_finite() && max.is_finite()));
    let part_triangles = mesh.parts.iter().flat_map(|part| part.triangles.clone());
    assert!(mesh.parts.is_empty() || part_triangles.eq(0..mesh.triangles.len()));
    for part in &mesh.parts {
        part.material.iter().try_for_each(|material| material.validate("material")).unwrap();
        part.emission.iter().try_for_each(|emission| emission.validate("emission")).unwrap();
    }
}
