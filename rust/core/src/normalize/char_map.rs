//! SentencePiece's precompiled character map, applied as `tokenizers` applies it.
//!
//! A grapheme of under six bytes is replaced whole if it begins with a key, and
//! the shortest such key counts. Any other is mapped one character at a time.

use unicode_segmentation::GraphemeCursor;

use super::aligned::Rewriter;
use crate::unicode::{self, JOINS_GRAPHEME};

const WHOLE_GRAPHEME_BYTES: usize = 6;

pub struct CharMap {
    /// A double-array trie in the layout of Darts-clone, over the bytes of the keys.
    units: Vec<u32>,
    /// The replacements, each ended by a NUL. A key's value is where its own starts.
    replacements: String,
    /// One bit for each character of the Basic Multilingual Plane that needs a closer look.
    notable: Box<[u64; 1024]>,
    /// By byte: whether any such character, or any beyond that plane, starts with it.
    notable_leads: [bool; 256],
    changes_printable_ascii: bool,
}

impl CharMap {
    /// The blob is the trie's size in bytes, the trie, and the replacements.
    pub fn new(blob: &[u8]) -> Option<Self> {
        let (size, rest) = blob.split_first_chunk()?;
        let (trie, replacements) = rest.split_at_checked(u32::from_le_bytes(*size) as usize)?;
        let mut map = Self {
            units: trie.as_chunks().0.iter().map(|&unit| u32::from_le_bytes(unit)).collect(),
            replacements: str::from_utf8(replacements).ok()?.into(),
            notable: Box::new([0; 1024]),
            notable_leads: std::array::from_fn(|byte| byte >= 0xF0),
            changes_printable_ascii: false,
        };
        for c in '\0'..='\u{FFFF}' {
            if joins(c) || map.value(c.encode_utf8(&mut [0; 4])).is_some() {
                map.notable[c as usize / 64] |= 1 << (c as usize % 64);
                map.notable_leads[c.encode_utf8(&mut [0; 4]).as_bytes()[0] as usize] = true;
                map.changes_printable_ascii |= matches!(c, ' '..='~');
            }
        }
        Some(map)
    }

    /// The value of the shortest key that `text` begins with.
    fn value(&self, text: &str) -> Option<usize> {
        let children = |at: usize, unit: u32| at ^ ((unit >> 10) << ((unit & 0x200) >> 6)) as usize;
        let mut base = children(0, *self.units.first()?);
        for byte in text.bytes().take_while(|&byte| byte != 0) {
            let at = base ^ byte as usize;
            let unit = *self.units.get(at).filter(|&unit| unit & 0x8000_00FF == u32::from(byte))?;
            base = children(at, unit);
            if unit & 0x100 != 0 {
                return Some((self.units.get(base)? & 0x7FFF_FFFF) as usize);
            }
        }
        None
    }

    /// Replaces a span if it begins with a key, and returns whether it did.
    fn replace(&self, out: &mut Rewriter, start: usize, end: usize) -> bool {
        let found = self.value(&out.input[start..end]).and_then(|at| self.replacements.get(at..));
        let replacement = found.and_then(|rest| rest.split('\0').next());
        replacement.map(|new| out.replace(start..end, |text| text.push_str(new))).is_some()
    }

    pub fn apply(&self, out: &mut Rewriter) {
        let text = out.input;
        let is_notable = |code: u32| {
            self.notable.get(code as usize / 64).is_none_or(|bits| bits >> (code % 64) & 1 != 0)
        };
        let may_be_notable = |lead: u8| self.notable_leads[lead as usize];
        let mut done = 0;
        while let Some(found) =
            unicode::find(text, done, !self.changes_printable_ascii, may_be_notable, is_notable)
        {
            let (start, end) = match may_be_in_short_grapheme(text, found.start, found.end) {
                true => grapheme_around(text, found.start, found.end),
                false => (found.start, found.end),
            };
            let is_short = start >= done && end - start < WHOLE_GRAPHEME_BYTES;
            if !(is_short && self.replace(out, start, end)) && end - start > found.len() {
                for (offset, c) in text[found.start..end].char_indices() {
                    self.replace(out, found.start + offset, found.start + offset + c.len_utf8());
                }
            }
            done = end;
        }
    }
}

fn joins(c: char) -> bool {
    unicode::actions(c) & JOINS_GRAPHEME != 0
}

/// Rules out most characters without the cost of finding graphemes.
fn may_be_in_short_grapheme(text: &str, start: usize, end: usize) -> bool {
    let own_joins = text[start..end].starts_with(joins);
    let mut neighbours =
        text[..start].chars().next_back().into_iter().chain(text[end..].chars().next());
    neighbours.any(|c| c.len_utf8() + end - start < WHOLE_GRAPHEME_BYTES && (own_joins || joins(c)))
}

/// The grapheme that holds the character from `start` to `end`.
fn grapheme_around(text: &str, start: usize, end: usize) -> (usize, usize) {
    let cursor = |at| GraphemeCursor::new(at, text.len(), true);
    let before = cursor(end).prev_boundary(text, 0).ok().flatten();
    let after = cursor(start).next_boundary(text, 0).ok().flatten();
    (before.unwrap_or(start), after.unwrap_or(end))
}
