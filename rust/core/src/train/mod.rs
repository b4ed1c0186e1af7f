//! The second phase of training: learning merges from word counts.
//!
//! `engine` merges symbols and knows nothing of bytes. A model gives it an
//! [`Alphabet`](alphabet::Alphabet) to spell words in and [`Rules`](engine::Rules) for joining tokens.

mod alphabet;
mod engine;
mod pairs;
mod shard;
mod words;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use hashbrown::HashSet;
use rayon::prelude::*;

use crate::count::WordCounts;
use crate::models::Merge;
use crate::parallel::{Stop, Watch, in_eager_pool};
use crate::vocab::{self, Kind, Vocab};
use crate::{Error, Result, Segmenter, Tokenizer, byte_level};
use alphabet::Alphabet;

pub struct Options {
    pub merges: usize,
    /// Whether a token must be whole characters, or the first bytes of one.
    pub whole_chars: bool,
    pub min_count: u64,
    pub max_token_bytes: usize,
    /// The least text, in bytes of distinct words, that is worth a thread of its own.
    pub shard_bytes: usize,
}

pub struct Trained {
    pub tokenizer: Tokenizer,
    /// Each merge's count when it was chosen.
    pub merge_counts: Vec<u64>,
    pub distinct_words: usize,
}

/// Trains byte-level BPE.
pub struct Trainer {
    segmenter: Arc<Segmenter>,
    options: Options,
    /// Tokens that tokenizer.json would spell as it does a special token, and so confuse with it.
    reserved: HashSet<Vec<u8>>,
}

impl Trainer {
    pub fn new(segmenter: Arc<Segmenter>, options: Options) -> Result<Self> {
        let special = &segmenter.added.all;
        let most = vocab::MAX_SIZE.saturating_sub(256 + special.len());
        if options.merges > most {
            return Err(Error::Option(format!(
                "a vocabulary has at most {} ids, so ask for at most {most} merges",
                vocab::MAX_SIZE
            )));
        }
        let mut reserved = HashSet::new();
        for text in special.iter().map(|token| &token.text) {
            match byte_level::unspell(text) {
                Some(bytes) if bytes.len() == 1 => {
                    return Err(Error::Option(format!(
                        "{text:?} cannot be a special token, because it is the name of a byte token. Choose a longer text, such as \"<{text}>\""
                    )));
                }
                bytes => reserved.extend(bytes),
            }
        }
        Ok(Self { segmenter, options, reserved })
    }

    /// Learns from the sum of `counts`. The work done is counted in merges.
    pub fn train(self: Arc<Self>, counts: Vec<WordCounts>, watch: &mut Watch) -> Result<Trained> {
        let learned = Arc::new(AtomicU64::new(0));
        let progress = Arc::clone(&learned);
        let threads = watch.threads();
        let job = move |stop: &Stop| {
            let bytes: usize = counts.iter().map(WordCounts::distinct_bytes_bound).sum();
            let threads = threads.min(bytes / self.options.shard_bytes).max(1);
            in_eager_pool(threads, || self.learn(counts, &learned, stop))
        };
        watch.run(job, || progress.load(Ordering::Relaxed))
    }

    fn learn(&self, counts: Vec<WordCounts>, learned: &AtomicU64, stop: &Stop) -> Result<Trained> {
        let counts = counts.into_par_iter().reduce_with(WordCounts::plus).unwrap_or_default();
        let distinct_words = counts.distinct();
        let mut model = ByteModel {
            trainer: self,
            vocab: Vocab::of_bytes(),
            merges: Vec::new(),
            counts: Vec::new(),
            token: Vec::new(),
            learned,
        };
        let Options { merges, min_count, .. } = self.options;
        if self.options.whole_chars {
            let alphabet = Alphabet::of_chars(&counts, min_count);
            engine::run(counts, alphabet, &mut model, merges, min_count, stop)?;
        } else {
            engine::run(counts, Alphabet::of_bytes(), &mut model, merges, min_count, stop)?;
        }

        let ByteModel { mut vocab, merges, counts: merge_counts, .. } = model;
        let special_ids =
            self.segmenter.added.all.iter().map(|token| vocab.push_special(&token.text)).collect();
        let tokenizer =
            Tokenizer::of_bytes(Arc::clone(&self.segmenter), special_ids, vocab, merges, false);
        Ok(Trained { tokenizer, merge_counts, distinct_words })
    }
}

/// The model so far.
struct ByteModel<'a> {
    trainer: &'a Trainer,
    vocab: Vocab,
    merges: Vec<Merge>,
    counts: Vec<u64>,
    token: Vec<u8>,
    learned: &'a AtomicU64,
}

impl engine::Rules for ByteModel<'_> {
    fn join(&mut self, left: u32, right: u32, count: u64) -> Option<u32> {
        self.token.clear();
        [left, right].into_iter().for_each(|id| self.token.extend_from_slice(self.vocab.token(id)));
        if self.token.len() > self.trainer.options.max_token_bytes
            || self.trainer.reserved.contains(&self.token)
        {
            return None;
        }
        let id = self.vocab.push(&self.token, Kind::Bytes);
        self.merges.push(Merge { left, right, id });
        self.counts.push(count);
        self.learned.store(self.merges.len() as u64, Ordering::Relaxed);
        Some(id)
    }
}
