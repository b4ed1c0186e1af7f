//! Remembering the ids of words, within a bound.

use std::ops::Range;

use crate::Result;
use crate::models::{Bpe, Merger};
use crate::parallel::Stop;
use crate::segment::Words;
use crate::split::MAX_BOUNDS;
use crate::words::WordMap;

/// Past either bound the cache starts afresh, which keeps it under about 30 MB.
const MAX_WORDS: usize = (1 << 18) - 2 * MAX_BOUNDS;
const MAX_EXTRA_BYTES: usize = 8 << 20;

const INLINE: usize = 3;

#[derive(Default)]
pub struct Cache {
    /// Up to three ids and then their number, which is zero for a new word.
    /// With more than three, the first item is where they are in `spilled`.
    words: WordMap<[u32; INLINE + 1]>,
    spilled: Vec<u32>,
    merger: Merger,
}

/// The ids of one word.
#[derive(Clone, Copy)]
pub enum WordIds<'a> {
    /// So many at the start of an array, which can be copied whole without a branch.
    Few(&'a [u32; INLINE + 1], usize),
    Many(&'a [u32]),
}

impl<'a> WordIds<'a> {
    #[inline(always)]
    pub fn as_slice(self) -> &'a [u32] {
        match self {
            Self::Few(ids, count) => &ids[..count],
            Self::Many(ids) => ids,
        }
    }
}

impl Cache {
    /// Calls `take` with the span and ids of each word.
    #[inline(always)]
    pub fn encode(
        &mut self,
        model: &Bpe,
        words: &Words,
        stop: &Stop,
        mut take: impl FnMut(Range<usize>, WordIds),
    ) -> Result<()> {
        let Self { words: known, spilled, merger } = self;
        let text = words.text.as_bytes();
        known.visit(text, words.bounds, |word, entry| {
            if entry[INLINE] == 0 {
                // A stopped word stays new, and the check below reports the stop.
                *entry = model
                    .encode(&text[word.clone()], merger, stop)
                    .map(|ids| pack(ids, spilled))
                    .unwrap_or_default();
            }
            let count = entry[INLINE] as usize;
            let ids = match count {
                ..=INLINE => WordIds::Few(entry, count),
                _ => WordIds::Many(&spilled[entry[0] as usize..][..count]),
            };
            take(word, ids);
        });
        if known.len() > MAX_WORDS
            || known.long_bytes() + size_of_val(&spilled[..]) > MAX_EXTRA_BYTES
        {
            *self = Self::default();
        }
        stop.check()
    }
}

fn pack(ids: &[u32], spilled: &mut Vec<u32>) -> [u32; INLINE + 1] {
    let mut entry = [spilled.len() as u32, 0, 0, ids.len() as u32];
    match ids.len() {
        ..=INLINE => entry[..ids.len()].copy_from_slice(ids),
        _ => spilled.extend_from_slice(ids),
    }
    entry
}
