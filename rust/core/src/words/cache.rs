//! Remembering the tokens of words, within a bound.

use std::ops::Range;

use super::WordMap;
use crate::Result;
use crate::split::MAX_BATCH;

/// Past either bound the cache starts afresh, which keeps it under about 30 MB.
const MAX_WORDS: usize = (1 << 18) - 2 * MAX_BATCH;
const MAX_EXTRA_BYTES: usize = 6 << 20;

const INLINE: usize = 3;

#[derive(Default)]
pub struct Cache {
    /// Up to three items and then one more than their number, so that zero marks a new word.
    /// With more than three, the first item is where they are in `spilled`.
    words: WordMap<[u32; INLINE + 1]>,
    spilled: Vec<u32>,
}

/// The items of one word.
#[derive(Clone, Copy)]
pub enum Items<'a> {
    /// So many at the start of an array, which can be copied whole without a branch.
    Few(&'a [u32; INLINE + 1], usize),
    Many(&'a [u32]),
}

impl<'a> Items<'a> {
    #[inline(always)]
    pub fn as_slice(self) -> &'a [u32] {
        match self {
            Self::Few(items, count) => &items[..count],
            Self::Many(items) => items,
        }
    }

    #[inline(always)]
    pub fn append_to(self, out: &mut Vec<u32>) {
        match self {
            Self::Few(padded, count) => {
                let length = out.len() + count;
                out.extend_from_slice(padded);
                out.truncate(length);
            }
            Self::Many(items) => out.extend_from_slice(items),
        }
    }
}

impl Cache {
    /// Calls `take` with the span and items of each word of a batch. For a word that is new,
    /// or over `longest` bytes, `compute` appends the items and says whether they may be kept.
    #[inline(always)]
    pub fn visit(
        &mut self,
        text: &[u8],
        words: impl ExactSizeIterator<Item = Range<usize>> + Clone,
        longest: usize,
        compute: &mut dyn FnMut(&[u8], &mut Vec<u32>) -> Result<bool>,
        mut take: impl FnMut(Range<usize>, Items),
    ) -> Result<()> {
        let Self { words: known, spilled } = self;
        let mut result = Ok(());
        known.visit(
            text,
            words,
            longest,
            #[inline(always)]
            |word, entry| match entry {
                Some(entry @ &mut [.., 1..=4]) => {
                    take(word, Items::Few(entry, entry[INLINE] as usize - 1))
                }
                Some(&mut [start, .., count @ (5..)]) => {
                    take(word, Items::Many(&spilled[start as usize..][..count as usize - 1]))
                }
                _ if result.is_err() => {}
                entry => {
                    let start = spilled.len();
                    let keep = compute(&text[word.clone()], spilled).unwrap_or_else(|error| {
                        result = Err(error);
                        false
                    });
                    take(word, Items::Many(&spilled[start..]));
                    store(entry.filter(|_| keep), spilled, start);
                }
            },
        );
        if known.len() > MAX_WORDS || known.long_bytes() + 2 * spilled.capacity() > MAX_EXTRA_BYTES
        {
            *self = Self::default();
        }
        result
    }
}

/// Makes `entry`, if there is one, hold the items from `start` on.
fn store(entry: Option<&mut [u32; INLINE + 1]>, spilled: &mut Vec<u32>, start: usize) {
    let count = spilled.len() - start;
    if let Some(entry) = entry {
        *entry = [start as u32, 0, 0, count as u32 + 1];
        if count > INLINE {
            return;
        }
        entry.iter_mut().zip(&spilled[start..]).for_each(|(slot, &item)| *slot = item);
    }
    spilled.truncate(start);
}
