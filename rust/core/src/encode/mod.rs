//! The one encoding pipeline: added tokens, normalise, split, model, frame.

mod sink;
mod usage;
mod word;

use std::ops::Range;
use std::sync::{Arc, MutexGuard};

pub use sink::{Count, Ids, NO_WORD, Sink, Spans};
pub use usage::Usage;
pub(crate) use word::{Marker, Scratch as WordScratch};

use crate::corpus::Chunk;
use crate::mecab::Cuts;
use crate::parallel::{Stop, Watch, Worker};
use crate::segment::{self, Visitor, Words};
use crate::words::{Cache, Items};
use crate::{Result, Tokenizer};

/// Longer words seldom come again.
const LONGEST_CACHED_WORD: usize = 24;

/// The buffers that a larger chunk needed are given back.
const LARGE_CHUNK_BYTES: usize = 1 << 20;

const MOST_SEEDS: usize = 60_000;

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Whether to put the tokenizer's frame around each document.
    pub add_special_tokens: bool,
    /// Whether text that spells a special token becomes that token.
    pub parse_special: bool,
}

/// One thread's working memory for one tokenizer. It outlives calls, to keep the cache warm.
#[derive(Default)]
pub(crate) struct Scratch {
    pub segment: segment::Scratch,
    /// Without offsets, and with.
    caches: [Cache; 2],
    word: word::Scratch,
}

/// Leaves a token's spaces out of its span, as RoBERTa does.
#[derive(Clone, Copy)]
pub(crate) struct Trim {
    /// Whether a single space at the start of the document stays in.
    pub keep_prefix_space: bool,
}

impl Tokenizer {
    /// Encodes one short document on the calling thread. A tokenizer that uses MeCab needs `cuts`.
    pub fn encode<K: Sink>(
        &self,
        text: &str,
        cuts: Option<Cuts>,
        options: Options,
        sink: &mut K,
    ) -> Result<()> {
        sink.expect(text.len());
        let mut scratch = self.take_scratch();
        if let Some(cuts) = cuts {
            scratch.segment.cuts = cuts;
        }
        let result =
            self.encode_piece(text, (true, true), options, &mut scratch, &Stop::default(), sink);
        self.keep_scratch(scratch);
        result
    }

    /// Encodes on all of the watch's threads. `finish` is applied to each chunk's
    /// sink on the thread that filled it, and `take` gets the results in order.
    pub fn encode_chunks<K: Sink, T: Send + 'static>(
        self: &Arc<Self>,
        chunks: impl Iterator<Item = Result<Chunk>>,
        options: Options,
        watch: &mut Watch,
        finish: fn(&Self, K) -> T,
        take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let new_worker =
            || ChunkEncoder { tokenizer: Arc::clone(self), options, scratch: None, finish };
        for worker in watch.map(chunks, self.segmenter.small_job_bytes(), new_worker, take)? {
            worker.scratch.into_iter().for_each(|scratch| self.keep_scratch(scratch));
        }
        Ok(())
    }

    /// Encodes part of a document, which may be its beginning, its end, both or neither.
    pub(crate) fn encode_piece<K: Sink>(
        &self,
        text: &str,
        (begins, ends): (bool, bool),
        options: Options,
        scratch: &mut Scratch,
        stop: &Stop,
        sink: &mut K,
    ) -> Result<()> {
        if begins && options.add_special_tokens {
            sink.push(Items::Many(&self.frame.before));
        }
        let (cache, parse_special) =
            (&mut scratch.caches[usize::from(K::OFFSETS)], options.parse_special);
        let mut encoder = Encoder {
            tokenizer: self,
            text,
            begins,
            parse_special,
            cache,
            word: &mut scratch.word,
            sink,
        };
        self.segmenter.visit(
            text,
            options.parse_special,
            &mut scratch.segment,
            stop,
            &mut encoder,
        )?;
        sink.end_piece(text);
        if ends {
            if options.add_special_tokens {
                sink.push(Items::Many(&self.frame.after));
            }
            sink.end_document();
        }
        Ok(())
    }

    /// This tries the lock many times but never waits for it: after a fork, its holder may not exist.
    #[expect(clippy::vec_box, reason = "taking one out must not copy it")]
    fn idle_scratch(&self) -> Option<MutexGuard<'_, Vec<Box<Scratch>>>> {
        (0..1000).find_map(|_| self.idle.try_lock().ok())
    }

    pub(crate) fn take_scratch(&self) -> Box<Scratch> {
        self.idle_scratch().and_then(|mut idle| idle.pop()).unwrap_or_else(|| self.new_scratch())
    }

    /// Most English words are one token, and for BPE those are the slowest to work out.
    /// So that is done once, and each thread's cache starts as a copy.
    #[cold]
    fn new_scratch(&self) -> Box<Scratch> {
        let mut scratch = Box::<Scratch>::default();
        if let Some(seeded) = self.seeded_cache.get() {
            scratch.caches[0] = seeded.clone();
        } else if self.model.is_byte_level() {
            let words = self
                .vocab
                .model_tokens()
                .map(|(_, token)| token)
                .filter(|token| token.len() < 16 && token.is_ascii());
            let Scratch { caches: [cache, _], word, .. } = &mut *scratch;
            let mut compute = |token: &[u8], items: &mut _| {
                self.encode_word::<false>(token, true, word, items, &Stop::default())
            };
            // As many again will come from the text, and growing for them would be slow.
            cache.reserve(2 * self.vocab.size().min(MOST_SEEDS));
            for token in words.take(MOST_SEEDS) {
                _ = cache.visit(
                    token,
                    std::iter::once(0..token.len()),
                    LONGEST_CACHED_WORD,
                    &mut compute,
                    |_, _| {},
                );
            }
            _ = self.seeded_cache.set(cache.clone());
        }
        scratch
    }

    pub(crate) fn keep_scratch(&self, scratch: Box<Scratch>) {
        if let Some(mut idle) = self.idle_scratch() {
            idle.push(scratch);
        }
    }
}

struct Encoder<'a, K> {
    tokenizer: &'a Tokenizer,
    /// The piece in hand, and whether it begins its document.
    text: &'a str,
    begins: bool,
    parse_special: bool,
    cache: &'a mut Cache,
    word: &'a mut word::Scratch,
    sink: &'a mut K,
}

impl<K: Sink> Visitor for Encoder<'_, K> {
    const OFFSETS: bool = K::OFFSETS;

    #[inline]
    fn words(&mut self, words: &Words, stop: &Stop) -> Result<()> {
        let Self { tokenizer, parse_special, begins, .. } = *self;
        let Self { cache, word: scratch, sink, .. } = self;
        let text = words.batch.text.as_bytes();
        let mut compute = |word: &[u8], items: &mut Vec<u32>| match K::OFFSETS {
            true => tokenizer.encode_word::<true>(word, parse_special, scratch, items, stop),
            false => tokenizer.encode_word::<false>(word, parse_special, scratch, items, stop),
        };
        let plain_start = words.unchanged_start().filter(|_| tokenizer.trim.is_none());
        let place = |word_start: usize, &[id, start, end]: &[u32; 3]| {
            let span = word_start + start as usize..word_start + end as usize;
            match plain_start {
                Some(base) => (id, base + span.start..base + span.end),
                None => (id, original_span(words, span, tokenizer.trim, begins)),
            }
        };
        cache.visit(
            text,
            words.batch.spans(),
            LONGEST_CACHED_WORD,
            &mut compute,
            #[inline(always)]
            |word, items| match K::OFFSETS {
                true => sink.place(
                    items.as_slice().as_chunks().0.iter().map(|token| place(word.start, token)),
                ),
                false => sink.push(items),
            },
        )
    }

    fn added(&mut self, index: usize, span: Range<usize>) {
        let id = self.tokenizer.added_ids[index];
        if !K::OFFSETS {
            return self.sink.push(Items::Many(&[id]));
        }
        let span = self.tokenizer.trim.map_or(span.clone(), |trim| {
            let (token, is_first) = (&self.text[span.clone()], self.begins && span.start == 0);
            trim.apply(
                span,
                token.len() - token.trim_start().len(),
                token.len() - token.trim_end().len(),
                is_first,
            )
        });
        self.sink.place([(id, span)].into_iter());
    }
}

/// The bytes of the piece in hand that a token came from.
#[inline(never)]
fn original_span(
    words: &Words,
    span: Range<usize>,
    trim: Option<Trim>,
    begins: bool,
) -> Range<usize> {
    let Some(trim) = trim else { return words.original(span) };
    let is_first = begins && words.original(span.clone()).start == 0;
    let token = &words.batch.text.as_bytes()[span.clone()];
    let is_space = |byte: &&u8| **byte == b' ';
    let (leading, trailing) =
        (token.iter().take_while(is_space), token.iter().rev().take_while(is_space));
    words.original(trim.apply(span, leading.count(), trailing.count(), is_first))
}

impl Trim {
    /// `span` without so many bytes of space at each end.
    #[inline]
    fn apply(
        self,
        span: Range<usize>,
        leading: usize,
        trailing: usize,
        is_first: bool,
    ) -> Range<usize> {
        let start = span.start
            + if self.keep_prefix_space && is_first && leading == 1 { 0 } else { leading };
        start..start.max(span.end - trailing)
    }
}

struct ChunkEncoder<K, T> {
    tokenizer: Arc<Tokenizer>,
    options: Options,
    /// Taken on the worker's own thread, since making one is slow.
    scratch: Option<Box<Scratch>>,
    finish: fn(&Tokenizer, K) -> T,
}

impl<K: Sink, T: Send + 'static> Worker for ChunkEncoder<K, T> {
    type Input = Chunk;
    type Output = T;

    fn work(&mut self, mut chunk: Chunk, stop: &Stop) -> Result<T> {
        let scratch = self.scratch.get_or_insert_with(|| self.tokenizer.take_scratch());
        scratch.segment.cuts = chunk.cuts.pop().unwrap_or_default();
        let mut sink = K::default();
        sink.expect(chunk.len());
        let mut begins = !chunk.resumes();
        chunk.for_each_document(|text, ends| {
            let edges = (std::mem::replace(&mut begins, true), ends);
            self.tokenizer.encode_piece(text, edges, self.options, scratch, stop, &mut sink)
        })?;
        if chunk.len() > LARGE_CHUNK_BYTES {
            (scratch.segment, scratch.word) = Default::default();
        }
        Ok((self.finish)(&self.tokenizer, sink))
    }
}
