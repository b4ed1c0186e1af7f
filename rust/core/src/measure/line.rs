//! One document, as its solid characters and its words.
//!
//! Positions count only solid characters, those other than whitespace. So a cut is the same
//! wherever it falls in a gap between words, and " the" begins where "the" does.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::Writing;
use crate::parallel::Stop;
use crate::segment::{self, Visitor, Words};
use crate::{Result, Segmenter};

#[derive(Default)]
pub struct Line {
    pub writing: Writing,
    pub solids: Vec<char>,
    /// By code point, and one more: how many solid characters come before it.
    solids_before: Vec<u32>,
    /// By position, and one more: how many words start before it.
    words_before: Vec<u32>,
    /// The bytes at which words, or the gaps between them, start.
    starts: Vec<usize>,
}

impl Line {
    pub fn read(
        &mut self,
        text: &str,
        mecab: &Segmenter,
        scratch: &mut segment::Scratch,
        stop: &Stop,
    ) -> Result<()> {
        self.writing = Writing::of(text);
        self.starts.clear();
        match self.writing {
            Writing::Spaced => {
                self.starts.extend(text.split_word_bound_indices().map(|(at, _)| at))
            }
            Writing::Japanese | Writing::Han => mecab.visit(text, false, scratch, stop, self)?,
            Writing::Unspaced => {}
        }

        self.solids.clear();
        self.solids_before.clear();
        self.words_before.clear();
        let (mut starts, mut is_new, mut words) = (self.starts.iter().peekable(), true, 0);
        for (at, c) in text.char_indices() {
            is_new |= starts.next_if_eq(&&at).is_some();
            self.solids_before.push(self.solids.len() as u32);
            if !c.is_whitespace() {
                self.solids.push(c);
                self.words_before.push(words);
                words += u32::from(std::mem::take(&mut is_new));
            }
        }
        self.solids_before.push(self.solids.len() as u32);
        self.words_before.push(words);
        Ok(())
    }

    pub fn chars(&self) -> usize {
        self.solids_before.len() - 1
    }

    /// The position of a code point.
    #[inline]
    pub fn position(&self, offset: i64) -> usize {
        self.solids_before[offset as usize] as usize
    }

    #[inline]
    pub fn words_before(&self, position: usize) -> u32 {
        self.words_before[position]
    }

    /// Whether a word starts at a position that is not the end.
    #[inline]
    pub fn starts_word(&self, position: usize) -> bool {
        self.words_before[position + 1] > self.words_before[position]
    }
}

impl Visitor for Line {
    const OFFSETS: bool = true;

    fn words(&mut self, words: &Words, _: &Stop) -> Result<()> {
        self.starts.extend(words.batch.spans().map(|span| words.original(span).start));
        Ok(())
    }

    fn added(&mut self, _: usize, span: Range<usize>) {
        self.starts.push(span.start);
    }
}
