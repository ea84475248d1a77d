//! Decodes text in formats that declare no character encoding.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use memchr::{memchr2, memrchr2};

/// The code pages in which Windows and DOS programs write file names, other than Windows-1252.
const LEGACY_ENCODINGS: [&Encoding; 13] = [
    encoding_rs::WINDOWS_1250,
    encoding_rs::WINDOWS_1251,
    encoding_rs::WINDOWS_1253,
    encoding_rs::WINDOWS_1254,
    encoding_rs::WINDOWS_1255,
    encoding_rs::WINDOWS_1256,
    encoding_rs::WINDOWS_1257,
    encoding_rs::WINDOWS_874,
    encoding_rs::IBM866,
    encoding_rs::SHIFT_JIS,
    encoding_rs::GBK,
    encoding_rs::BIG5,
    encoding_rs::EUC_KR,
];

/// Decodes UTF-8, or UTF-16 with a byte order mark. A line that is not UTF-8 is decoded as Windows-1252, which maps
/// every byte to a different character, so that distinct names stay distinct in any code page.
pub(super) fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    let mut remaining = match Encoding::for_bom(bytes) {
        Some((encoding, bom_length)) if encoding == UTF_8 => &bytes[bom_length..],
        Some((encoding, _)) => return encoding.decode_with_bom_removal(bytes).0,
        None => bytes,
    };
    let mut text = String::new();
    loop {
        let valid_length = match str::from_utf8(remaining) {
            Ok(tail) if text.is_empty() => return tail.into(),
            Ok(tail) => return (text + tail).into(),
            Err(error) => error.valid_up_to(),
        };
        let (before, after) = remaining.split_at(valid_length);
        let line_start = memrchr2(b'\n', b'\r', before).map_or(0, |index| index + 1);
        let line_end = valid_length + memchr2(b'\n', b'\r', after).unwrap_or(after.len());
        text.push_str(&UTF_8.decode_without_bom_handling(&remaining[..line_start]).0);
        text.push_str(&WINDOWS_1252.decode_without_bom_handling(&remaining[line_start..line_end]).0);
        remaining = &remaining[line_end..];
    }
}

/// Returns `name`, which comes from [`decode_text`], and then what its bytes mean in other code pages.
pub(super) fn list_decodings(name: &str) -> Vec<String> {
    let mut decodings = vec![name.to_owned()];
    if let (bytes, _, false) = WINDOWS_1252.encode(name)
        && !name.is_ascii()
    {
        let decode = |encoding: &'static Encoding| encoding.decode_without_bom_handling_and_without_replacement(&bytes);
        decodings.extend(LEGACY_ENCODINGS.into_iter().filter_map(decode).map(Cow::into_owned));
    }
    decodings
}
