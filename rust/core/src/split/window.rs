//! The named splits, 64 bytes at a time.
//!
//! A window starts where a word does, so no state passes from one to the next.
//! In a mask, bit `i` is byte `i`: `mask << 1` reads "comes after one of these".

use fearless_simd::{prelude::*, u8x64};

use super::Grammar;
use crate::unicode::{self, NUMBER, SPACE};

/// A window, and the rest of a character that starts in its last byte.
const READ: usize = 64 + 3;

/// The class of each byte. Every byte of a character is in that character's class.
struct Masks {
    letter: u64,
    number: u64,
    other: u64,
    space: u64,
    /// CR and LF.
    newline: u64,
    /// U+0020.
    plain_space: u64,
    apostrophe: u64,
    continuation: u64,
}

/// The word ends that are certain from the 64 bytes at `start`, as offsets from it.
#[inline(always)]
pub fn cuts<S: Simd>(simd: S, grammar: Grammar, text: &str, start: usize) -> u64 {
    let rest = &text.as_bytes()[start..];
    let mut padded;
    let (bytes, end) = match rest.first_chunk() {
        Some(bytes) => (bytes, 0),
        None => {
            padded = [0; READ];
            padded[..rest.len()].copy_from_slice(rest);
            (&padded, 1u64.unbounded_shl(rest.len() as u32))
        }
    };
    let inside = end.wrapping_sub(1);
    let masks = Masks::new(simd, grammar, bytes, inside);
    let mut starts =
        if grammar.is_modern() { masks.modern_starts(grammar) } else { masks.gpt2_starts() };

    let mut apostrophes = masks.apostrophe & starts;
    while apostrophes != 0 {
        let at = apostrophes.trailing_zeros();
        if let Some(length) = grammar.contraction(&rest[at as usize..]) {
            starts = starts & !(2 << at) | 1u64.unbounded_shl(at + length as u32);
        }
        apostrophes &= apostrophes - 1;
    }

    // How whitespace is cut depends on where it ends, which may be past the window.
    let certain = u64::MAX.unbounded_shr(masks.space.leading_ones());
    (starts & inside & (certain << 1) | end) & !1
}

impl Masks {
    #[inline(always)]
    fn new<S: Simd>(simd: S, grammar: Grammar, bytes: &[u8; READ], inside: u64) -> Self {
        let window = u8x64::from_slice(simd, &bytes[..64]);
        let newline = (window.simd_eq(b'\n') | window.simd_eq(b'\r')).to_bitmask();
        let plain_space = window.simd_eq(b' ').to_bitmask();
        let mut letter = between(window | 0x20, b'a', b'z');
        let mut number = between(window, b'0', b'9');
        let mut space = between(window, b'\t', b'\r') | plain_space;
        let mut continuation = 0;

        let wide = between(window, 0x80, 0xFF);
        if wide != 0 {
            continuation = between(window, 0x80, 0xBF);
            let mut properties = [0; READ];
            let mut leads = wide & !continuation;
            while leads != 0 {
                let at = leads.trailing_zeros() as usize;
                let (code, _) = unicode::decode_wide(*bytes[at..].first_chunk().expect("padded"));
                // What spills past the character is overwritten by the next, or is not `wide`.
                properties[at..at + 4].fill(unicode::properties(code));
                leads &= leads - 1;
            }
            let properties = u8x64::from_slice(simd, &properties[..64]);
            letter |= wide & between(properties & grammar.letter_bits(), 1, 0xFF);
            number |= wide & between(properties & NUMBER, 1, 0xFF);
            space |= wide & between(properties & SPACE, 1, 0xFF);
        }
        if grammar == Grammar::Whitespace {
            (letter, number) = (0, 0);
        }
        let other = inside & !(letter | number | space);
        let apostrophe = window.simd_eq(b'\'').to_bitmask();
        Self { letter, number, other, space, newline, plain_space, apostrophe, continuation }
    }

    /// Runs of one class, each taking a space before it.
    #[inline(always)]
    fn gpt2_starts(&self) -> u64 {
        let runs = first_of(self.letter) | first_of(self.number) | first_of(self.other);
        runs & !(self.plain_space << 1) | first_of(self.space) | self.last_before_text(self.space)
    }

    #[inline(always)]
    fn modern_starts(&self, grammar: Grammar) -> u64 {
        let blank = self.space & !self.newline;
        let signs = first_of(self.other) & !(self.plain_space << 1);
        let letters = first_of(self.letter) & !(blank << 1) & !self.next_char(signs);

        let mut numbers = self.number & !self.continuation;
        if grammar == Grammar::Gpt4 {
            let mut group = first_of(self.number);
            numbers = 0;
            while group != 0 {
                numbers |= group;
                for _ in 0..3 {
                    group = self.next_char(group) & self.number;
                }
            }
        }

        // Newlines after signs belong to the signs. The sum's carry clears each such run.
        let after_signs = self.newline & self.other << 1;
        let free_newlines = self.newline & self.newline.wrapping_add(after_signs);
        // Blanks are cut from a newline only if no other newline follows them.
        let (blank_back, newline_back) = (blank.reverse_bits(), self.newline.reverse_bits());
        let unfollowed = blank_back & blank_back.wrapping_add(blank_back & newline_back << 1);
        let indents = unfollowed.reverse_bits() & self.newline << 1;

        let spaces = first_of(blank | free_newlines) | indents | self.last_before_text(blank);
        signs | letters | numbers | spaces
    }

    /// The start of the character after each of `starts`.
    #[inline(always)]
    fn next_char(&self, starts: u64) -> u64 {
        (starts << 1).wrapping_add(self.continuation) & !self.continuation
    }

    /// The start of each character of `spaces` that is followed by something other than whitespace.
    #[inline(always)]
    fn last_before_text(&self, spaces: u64) -> u64 {
        let mut last = spaces & (self.letter | self.number | self.other) >> 1;
        // No whitespace character is wider than three bytes.
        for _ in 0..2 {
            last = last & !self.continuation | (last & self.continuation) >> 1;
        }
        last
    }
}

#[inline(always)]
fn between<S: Simd>(bytes: u8x64<S>, low: u8, high: u8) -> u64 {
    (bytes - low).simd_le(high - low).to_bitmask()
}

/// The first bit of each run.
#[inline(always)]
fn first_of(mask: u64) -> u64 {
    mask & !(mask << 1)
}
