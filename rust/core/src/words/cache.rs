//! Remembering the tokens of words, within a bound.

use std::ops::Range;

use super::WordMap;
use crate::Result;
use crate::split::MAX_BATCH;

/// Past either bound the cache starts afresh, which keeps it under about 30 MB.
const MAX_WORDS: usize = (5 << 16) - 2 * MAX_BATCH;
const MAX_EXTRA_BYTES: usize = 6 << 20;

const INLINE: usize = 3;

/// Up to three items and then one more than their number, so that zero marks a new word.
/// With more than three, the first item is where they are in `spilled`.
type Entry = [u32; INLINE + 1];

type Compute<'a> = &'a mut dyn FnMut(&[u8], &mut Vec<u32>) -> Result<bool>;

#[derive(Clone, Default)]
pub struct Cache {
    words: WordMap<Entry>,
    spilled: Vec<u32>,
}

/// The items of one word.
#[derive(Clone, Copy)]
pub enum Items<'a> {
    /// So many at the start of an array, which can be copied whole without a branch.
    Few(&'a Entry, usize),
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
    pub fn reserve(&mut self, words: usize) {
        self.words.reserve(words);
    }

    /// Calls `take` with the span and items of each word of a batch. For a word that is new,
    /// or over `longest` bytes, `compute` appends the items and says whether they may be kept.
    #[inline(always)]
    pub fn visit(
        &mut self,
        text: &[u8],
        words: impl ExactSizeIterator<Item = Range<usize>> + Clone,
        longest: usize,
        compute: Compute,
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
                entry => {
                    let (items, needed) =
                        look_further(entry, text, word.clone(), spilled, compute, &mut result);
                    take(word, Items::Many(&spilled[items]));
                    spilled.truncate(needed);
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

/// Where a word's items are in `spilled`, and how much of `spilled` is still needed once they are used.
#[inline(never)]
fn look_further(
    entry: Option<&mut Entry>,
    text: &[u8],
    word: Range<usize>,
    spilled: &mut Vec<u32>,
    compute: Compute,
    result: &mut Result<()>,
) -> (Range<usize>, usize) {
    let start = spilled.len();
    if let Some(&mut [known, .., count @ (1..)]) = entry {
        return (known as usize..(known + count - 1) as usize, start);
    }
    let mut keep = false;
    if result.is_ok() {
        *result = compute(&text[word], spilled).map(|may_keep| keep = may_keep);
    }
    let (new, count) = (start..spilled.len(), spilled.len() - start);
    let Some(entry) = entry.filter(|_| keep) else { return (new, start) };
    *entry = [start as u32, 0, 0, count as u32 + 1];
    if count > INLINE {
        return (new, spilled.len());
    }
    entry.iter_mut().zip(&spilled[start..]).for_each(|(slot, &item)| *slot = item);
    (new, start)
}
