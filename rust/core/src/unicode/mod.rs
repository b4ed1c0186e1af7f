//! Character properties from two tables, and the little UTF-8 that the hot loops need.

mod bits;

use std::ops::Range;

pub use bits::*;

include!(concat!(env!("OUT_DIR"), "/unicode.rs"));

/// The class bits of a code point.
#[inline(always)]
pub fn class(code: impl Into<u32>) -> u8 {
    let code = code.into() as usize;
    CLASS_BLOCKS[CLASS_INDEX[code / 64] as usize][code % 64]
}

/// The action bits of a code point.
#[inline(always)]
pub fn actions(code: impl Into<u32>) -> u16 {
    let code = code.into() as usize;
    ACTION_BLOCKS[ACTION_INDEX[code / 64] as usize][code % 64]
}

/// The span of the first `wanted` character at or after `from`.
#[inline(always)]
pub fn find(
    text: &str,
    from: usize,
    skip_printable_ascii: bool,
    wanted: impl Fn(u32) -> bool,
) -> Option<Range<usize>> {
    const ONES: u64 = u64::MAX / 255;
    let (bytes, mut at) = (text.as_bytes(), from);
    loop {
        if skip_printable_ascii && bytes.get(at)?.is_ascii() {
            while let Some(&eight) = bytes[at..].first_chunk() {
                // Sets the top bit of the first byte that is over 0x7E or under 0x20.
                let eight = u64::from_le_bytes(eight);
                let others = (eight | eight.wrapping_add(ONES) | !eight.wrapping_add(0x60 * ONES))
                    & (0x80 * ONES);
                if others != 0 {
                    at += others.trailing_zeros() as usize / 8;
                    break;
                }
                at += 8;
            }
            at += bytes[at..].iter().take_while(|byte| matches!(byte, b' '..=b'~')).count();
        }
        let (code, width) = decode(&bytes[at..])?;
        if wanted(code) {
            return Some(at..at + width);
        }
        at += width;
    }
}

#[inline(always)]
pub fn is_continuation(byte: u8) -> bool {
    byte & 0xC0 == 0x80
}

/// The code point and width of the non-ASCII character that `bytes` starts with.
#[inline(always)]
pub fn decode_wide(bytes: [u8; 4]) -> (u32, usize) {
    let [lead, second, third, fourth] = bytes.map(u32::from);
    if lead < 0xE0 {
        ((lead & 0x1F) << 6 | second & 0x3F, 2)
    } else if lead < 0xF0 {
        ((lead & 0x0F) << 12 | (second & 0x3F) << 6 | third & 0x3F, 3)
    } else {
        ((lead & 0x07) << 18 | (second & 0x3F) << 12 | (third & 0x3F) << 6 | fourth & 0x3F, 4)
    }
}

/// The code points of valid UTF-8, without checking it again.
#[inline(always)]
pub fn code_points(bytes: &[u8]) -> impl Iterator<Item = u32> {
    code_points_with_ends(bytes, 0).map(|(code, _)| code)
}

/// The code points from `at` on, each with where it ends.
#[inline(always)]
pub fn code_points_with_ends(bytes: &[u8], mut at: usize) -> impl Iterator<Item = (u32, usize)> {
    std::iter::from_fn(move || {
        let (code, width) = decode(bytes.get(at..)?)?;
        at += width;
        Some((code, at))
    })
}

/// How many bytes a code point takes.
#[inline(always)]
pub fn width(code: u32) -> usize {
    1 + usize::from(code >= 0x80) + usize::from(code >= 0x800) + usize::from(code >= 0x1_0000)
}

/// The code point and width of the first character of valid UTF-8.
#[inline(always)]
pub fn decode(bytes: &[u8]) -> Option<(u32, usize)> {
    let lead = *bytes.first()?;
    let byte = |at: usize| bytes.get(at).copied().unwrap_or(0);
    Some(if lead.is_ascii() {
        (lead.into(), 1)
    } else {
        decode_wide([lead, byte(1), byte(2), byte(3)])
    })
}

/// How many characters start in `bytes`.
pub fn count_chars(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| !is_continuation(byte)).count()
}
