//! Adding MeCab's cuts to the splitter's.

use std::ops::Range;

use crate::Result;
use crate::normalize::Rewriter;
use crate::split::{Batch, MAX_BATCH};
use crate::unicode::{self, LOWERCASE_ACTS};

/// The cuts of some documents, which are used up as those go by in order.
#[derive(Clone, Default)]
pub struct Cuts {
    /// Ascending. They count through all the normalised text.
    positions: Vec<usize>,
    /// Those of the stretch in hand that are still to come, which count from its start.
    current: Range<usize>,
    /// How much text has gone by.
    length: usize,
    starts: Vec<usize>,
    ends: Vec<usize>,
    follows_cut: Vec<bool>,
}

impl Cuts {
    pub(super) fn new(positions: Vec<usize>) -> Self {
        Self { positions, ..Self::default() }
    }

    /// Moves on to the next stretch of ordinary text.
    pub(crate) fn begin(&mut self, length: usize) {
        let (first, base) = (self.current.end, self.length);
        self.length += length;
        let own = self.positions[first..].iter_mut().take_while(|at| **at <= base + length);
        self.current = first..first + own.map(|at| *at -= base).count();
    }

    /// Lowercases each word alone, as Python does: a final Σ becomes ς. The cuts move with the text.
    pub(crate) fn lowercase(&mut self, out: &mut Rewriter) {
        let (text, mut start) = (out.input, 0);
        for cut in self.positions[self.current.clone()].iter_mut().chain([&mut text.len()]) {
            let word = &text[start..*cut];
            if word.chars().any(|c| unicode::actions(c) & LOWERCASE_ACTS != 0) {
                let lowered = word.to_lowercase();
                let mut lowered = lowered.chars();
                for (at, c) in word.char_indices() {
                    let new = lowered.by_ref().take(c.to_lowercase().len());
                    out.replace(start + at..start + at + c.len_utf8(), |text| text.extend(new));
                }
            }
            start = *cut;
            *cut = out.copy_to(start).len();
        }
        out.copy_to(text.len()).make_ascii_lowercase();
    }

    /// Hands `take` the words of `batch`, cut further. If any was cut, it also gets
    /// whether each word is the rest of one.
    #[inline]
    pub(crate) fn refine(
        &mut self,
        batch: Batch,
        mut take: impl FnMut(Batch, &[bool]) -> Result<()>,
    ) -> Result<()> {
        let Self { positions, current, starts, ends, follows_cut, .. } = self;
        let mut cuts = &positions[current.clone()];
        if cuts.first().zip(batch.ends.last()).is_none_or(|(&cut, end)| cut >= batch.base + end) {
            return take(batch, &[]);
        }
        let mut push = |word: Option<(Range<usize>, bool)>| {
            if starts.len() == MAX_BATCH || word.is_none() {
                let taken = take(Batch { starts, ends, ..batch }, follows_cut);
                starts.clear();
                ends.clear();
                follows_cut.clear();
                taken?;
            }
            if let Some((word, is_rest)) = word {
                starts.push(word.start);
                ends.push(word.end);
                follows_cut.push(is_rest);
            }
            Ok(())
        };
        for word in batch.spans() {
            let mut start = word.start;
            while let [cut, later @ ..] = cuts
                && *cut < batch.base + word.end
            {
                cuts = later;
                if *cut > batch.base + start {
                    push(Some((start..cut - batch.base, start > word.start)))?;
                    start = cut - batch.base;
                }
            }
            push(Some((start..word.end, start > word.start)))?;
        }
        current.start = current.end - cuts.len();
        push(None)
    }
}
