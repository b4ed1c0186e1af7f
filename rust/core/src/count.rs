//! The first phase of training: how often each word occurs.

use std::ops::Range;
use std::sync::Arc;

use crate::corpus::Chunk;
use crate::parallel::{Stop, Watch, Worker};
use crate::segment::{Scratch, Visitor, Words};
use crate::words::WordMap;
use crate::{Error, Result, Segmenter};

/// Goes before a word that is the rest of one that MeCab cut, where those are told apart.
pub(crate) const REST_MARK: u8 = b' ';

/// Distinct words and their counts. Words are valid UTF-8.
#[derive(Default)]
pub struct WordCounts {
    words: WordMap<u64>,
    /// At least the sum of each word's length times its count. No pair's count can exceed it.
    weight: u64,
    marks_rests: bool,
}

impl WordCounts {
    /// Counts the words of `chunks`, on all of the watch's threads.
    pub(crate) fn from_chunks(
        chunks: impl Iterator<Item = Result<Chunk>>,
        segmenter: &Arc<Segmenter>,
        marks_rests: bool,
        watch: &mut Watch,
    ) -> Result<Vec<Self>> {
        let new_counter = || Counter {
            segmenter: Arc::clone(segmenter),
            scratch: Scratch::default(),
            counts: Self { marks_rests, ..Self::default() },
        };
        let counters = watch.map(chunks, segmenter.small_job_bytes(), new_counter, Ok)?;
        Ok(counters.into_iter().map(|counter| counter.counts).collect())
    }

    /// Adds a word that is already cut. It is normalised and loses special tokens, but is not split.
    pub fn add_word(&mut self, word: &str, count: u64, segmenter: &Segmenter) -> Result<()> {
        let mut normalized = Default::default();
        for (plain, _) in segmenter.added.raw.split(word, true) {
            segmenter.normalizer.apply(&word[plain.clone()], false, &mut normalized)?;
            let word = normalized.text(&word[plain]);
            let lowered =
                segmenter.mecab().filter(|mecab| mecab.lowercase).map(|_| word.to_lowercase());
            let word = lowered.as_deref().unwrap_or(word).as_bytes();
            if word.is_empty() || count == 0 {
                continue;
            }
            let weight = count
                .checked_mul(word.len() as u64)
                .and_then(|weight| weight.checked_add(self.weight));
            self.weight = weight.ok_or_else(|| {
                Error::Input(
                    "the counts in words stand for more than 2^64 bytes of text. Scale them down"
                        .into(),
                )
            })?;
            let add = |_, total: Option<&mut u64>| *total.expect("no word is too long") += count;
            self.words.visit(word, std::iter::once(0..word.len()), usize::MAX, add);
        }
        Ok(())
    }

    /// The sum of two sets of counts.
    pub fn plus(mut self, mut other: Self) -> Self {
        if self.distinct() < other.distinct() {
            std::mem::swap(&mut self, &mut other);
        }
        self.words.absorb(&other.words);
        self.weight += other.weight;
        self
    }

    pub fn distinct(&self) -> usize {
        self.words.len()
    }

    /// How many bytes of text the counts stand for.
    pub fn weight(&self) -> u64 {
        self.weight
    }

    /// No less than the total length of the distinct words.
    pub(crate) fn distinct_bytes_bound(&self) -> usize {
        16 * self.words.len() + self.words.long_bytes()
    }

    /// One of `parts` nearly equal shares of the words, with their counts.
    pub(crate) fn part(&self, part: usize, parts: usize) -> impl Iterator<Item = (&[u8], u64)> {
        self.words.part(part, parts)
    }
}

impl Visitor for WordCounts {
    const OFFSETS: bool = false;

    #[inline]
    fn words(&mut self, words: &Words, _: &Stop) -> Result<()> {
        let batch = words.batch;
        self.weight +=
            batch.ends.last().zip(batch.starts.first()).map_or(0, |(end, start)| end - start)
                as u64;
        if !self.marks_rests || words.follows_cut.is_empty() {
            self.words.tally(batch.text.as_bytes(), batch.spans());
            return Ok(());
        }
        let mut marked = vec![REST_MARK];
        for (span, &is_rest) in batch.spans().zip(words.follows_cut) {
            marked.splice(1.., batch.text[span].bytes());
            self.words.tally(&marked, std::iter::once(usize::from(!is_rest)..marked.len()));
        }
        Ok(())
    }

    fn added(&mut self, _: usize, _: Range<usize>) {}
}

struct Counter {
    segmenter: Arc<Segmenter>,
    scratch: Scratch,
    counts: WordCounts,
}

impl Worker for Counter {
    type Input = Chunk;
    type Output = ();

    fn work(&mut self, mut chunk: Chunk, stop: &Stop) -> Result<()> {
        let Self { segmenter, scratch, counts } = self;
        scratch.cuts = chunk.cuts.pop().unwrap_or_default();
        let parse_special = chunk.may_hold(&segmenter.added.raw);
        chunk.for_each_document(|text, _| {
            segmenter.visit(text, parse_special, scratch, stop, counts)
        })?;
        counts.words.settle();
        Ok(())
    }
}
