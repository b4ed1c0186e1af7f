//! Character properties from one table, and the little UTF-8 that the hot loops need.

mod bits;

pub use bits::*;

include!(concat!(env!("OUT_DIR"), "/unicode.rs"));

/// The property bits of a code point.
#[inline(always)]
pub fn properties(code: impl Into<u32>) -> u8 {
    let code = code.into() as usize;
    BLOCKS[BLOCK_OF[code / 64] as usize][code % 64]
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
pub fn code_points(mut bytes: &[u8]) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let (code, width) = decode(bytes)?;
        bytes = &bytes[width..];
        Some(code)
    })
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
