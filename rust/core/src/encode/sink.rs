//! Where encoding puts its results. Work that a sink does not need compiles away.

use std::ops::Range;

use super::cache::WordIds;
use crate::unicode;

pub trait Sink: Default + Send + 'static {
    const OFFSETS: bool = false;

    fn push(&mut self, ids: WordIds);

    /// Gives the byte span, within the piece in hand, of each id just pushed.
    fn place_word(&mut self, _spans: impl Iterator<Item = Range<usize>>) {}

    /// Adds ids that stand for no text.
    fn frame(&mut self, ids: &[u32]) {
        self.push(WordIds::Many(ids));
    }

    /// Ends a piece of a document. Most documents are one piece.
    fn end_piece(&mut self, _text: &str) {}

    fn end_document(&mut self) {}

    /// Adds the results for the text that comes next.
    fn append(&mut self, next: Self);
}

/// Totals, with no ids kept.
#[derive(Default)]
pub struct Count {
    pub tokens: u64,
    pub bytes: u64,
    pub documents: u64,
}

impl Sink for Count {
    #[inline(always)]
    fn push(&mut self, ids: WordIds) {
        self.tokens += ids.as_slice().len() as u64;
    }

    fn end_piece(&mut self, text: &str) {
        self.bytes += text.len() as u64;
    }

    fn end_document(&mut self) {
        self.documents += 1;
    }

    fn append(&mut self, next: Self) {
        self.tokens += next.tokens;
        self.bytes += next.bytes;
        self.documents += next.documents;
    }
}

/// The ids of documents, end to end.
#[derive(Default)]
pub struct Ids {
    pub ids: Vec<u32>,
    /// Where each finished document ends.
    pub ends: Vec<usize>,
}

impl Sink for Ids {
    #[inline(always)]
    fn push(&mut self, ids: WordIds) {
        push_ids(&mut self.ids, ids);
    }

    fn end_document(&mut self) {
        self.ends.push(self.ids.len());
    }

    fn append(&mut self, next: Self) {
        self.ends.extend(next.ends.iter().map(|end| self.ids.len() + end));
        self.ids.extend_from_slice(&next.ids);
    }
}

#[inline(always)]
fn push_ids(out: &mut Vec<u32>, ids: WordIds) {
    match ids {
        WordIds::Few(padded, count) => {
            let length = out.len() + count;
            out.extend_from_slice(padded);
            out.truncate(length);
        }
        WordIds::Many(ids) => out.extend_from_slice(ids),
    }
}

/// The ids of one document, with the text that each came from.
#[derive(Default)]
pub struct Spans {
    pub ids: Vec<u32>,
    /// In code points. A token that is part of a character covers all of it.
    pub offsets: Vec<(usize, usize)>,
    /// The index of each token's word. The frame is in no word.
    pub word_ids: Vec<Option<usize>>,
    /// Offsets from this index on are still in bytes.
    converted: usize,
    chars: usize,
    words: usize,
}

impl Sink for Spans {
    const OFFSETS: bool = true;

    #[inline(always)]
    fn push(&mut self, ids: WordIds) {
        push_ids(&mut self.ids, ids);
    }

    #[inline(always)]
    fn place_word(&mut self, spans: impl Iterator<Item = Range<usize>>) {
        for span in spans {
            self.offsets.push((span.start, span.end));
            self.word_ids.push(Some(self.words));
        }
        self.words += 1;
    }

    fn frame(&mut self, ids: &[u32]) {
        self.ids.extend(ids);
        self.offsets.resize(self.ids.len(), (0, 0));
        self.word_ids.resize(self.ids.len(), None);
        self.converted = self.ids.len();
    }

    fn end_piece(&mut self, text: &str) {
        let text = text.as_bytes();
        if self.chars > 0 || !text.is_ascii() {
            let mut starts = CharCursor { text, at: 0, chars: self.chars };
            let mut ends = starts;
            for (start, end) in &mut self.offsets[self.converted..] {
                (*start, *end) = (starts.chars_before(*start + 1) - 1, ends.chars_before(*end));
            }
        }
        self.converted = self.offsets.len();
        self.chars += unicode::count_chars(text);
    }

    fn append(&mut self, next: Self) {
        self.ids.extend(next.ids);
        for ((start, end), word) in next.offsets.into_iter().zip(next.word_ids) {
            self.offsets.push(if word.is_some() {
                (self.chars + start, self.chars + end)
            } else {
                (0, 0)
            });
            self.word_ids.push(word.map(|word| self.words + word));
        }
        self.converted = self.offsets.len();
        self.chars += next.chars;
        self.words += next.words;
    }
}

/// Counts characters while it moves forward through a text.
#[derive(Clone, Copy)]
struct CharCursor<'a> {
    text: &'a [u8],
    at: usize,
    chars: usize,
}

impl CharCursor<'_> {
    /// How many characters start before byte `at`, which never goes down from call to call.
    #[inline]
    fn chars_before(&mut self, at: usize) -> usize {
        self.chars += unicode::count_chars(&self.text[self.at..at]);
        self.at = at;
        self.chars
    }
}
