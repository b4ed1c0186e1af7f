//! The one encoding pipeline: special tokens, normalise, split, model, frame.

mod cache;
mod sink;

use std::ops::Range;
use std::sync::Arc;

pub(crate) use cache::Cache;
pub use sink::{Count, Ids, Sink, Spans};

use crate::corpus::Chunk;
use crate::parallel::{Stop, Watch, Worker};
use crate::segment::{self, Visitor, Words};
use crate::{Result, Tokenizer};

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
    segment: segment::Scratch,
    cache: Cache,
}

impl Tokenizer {
    /// Encodes one short document on the calling thread.
    pub fn encode<K: Sink>(&self, text: &str, options: Options, sink: &mut K) -> Result<()> {
        let mut scratch = self.take_scratch();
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
        let new_worker = || ChunkEncoder {
            tokenizer: Arc::clone(self),
            options,
            scratch: self.take_scratch(),
            finish,
        };
        for worker in watch.map(chunks, self.segmenter.small_job_bytes(), new_worker, take)? {
            self.keep_scratch(worker.scratch);
        }
        Ok(())
    }

    /// Encodes part of a document, which may be its beginning, its end, both or neither.
    fn encode_piece<K: Sink>(
        &self,
        text: &str,
        (begins, ends): (bool, bool),
        options: Options,
        scratch: &mut Scratch,
        stop: &Stop,
        sink: &mut K,
    ) -> Result<()> {
        if begins && options.add_special_tokens {
            sink.frame(&self.frame.before);
        }
        let mut encoder = Encoder { tokenizer: self, cache: &mut scratch.cache, sink };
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
                sink.frame(&self.frame.after);
            }
            sink.end_document();
        }
        Ok(())
    }

    // Neither of these waits for the lock: after a fork, its holder may not exist.
    fn take_scratch(&self) -> Box<Scratch> {
        self.idle.try_lock().ok().and_then(|mut idle| idle.pop()).unwrap_or_default()
    }

    fn keep_scratch(&self, scratch: Box<Scratch>) {
        if let Ok(mut idle) = self.idle.try_lock() {
            idle.push(scratch);
        }
    }
}

struct Encoder<'a, K> {
    tokenizer: &'a Tokenizer,
    cache: &'a mut Cache,
    sink: &'a mut K,
}

impl<K: Sink> Visitor for Encoder<'_, K> {
    const OFFSETS: bool = K::OFFSETS;

    #[inline]
    fn words(&mut self, words: &Words, stop: &Stop) -> Result<()> {
        let Self { tokenizer, cache, sink } = self;
        cache.encode(&tokenizer.model, words, stop, |word, ids| {
            sink.push(ids);
            if K::OFFSETS {
                let mut end = word.start;
                sink.place_word(ids.as_slice().iter().map(|&id| {
                    let start = end;
                    end += tokenizer.vocab.token(id).len();
                    words.original(start..end)
                }));
            }
        })
    }

    fn special(&mut self, index: usize, span: Range<usize>) {
        self.sink.push(cache::WordIds::Many(&self.tokenizer.special_ids[index..=index]));
        self.sink.place_word([span].into_iter());
    }
}

struct ChunkEncoder<K, T> {
    tokenizer: Arc<Tokenizer>,
    options: Options,
    scratch: Box<Scratch>,
    finish: fn(&Tokenizer, K) -> T,
}

impl<K: Sink, T: Send + 'static> Worker for ChunkEncoder<K, T> {
    type Output = T;

    fn work(&mut self, chunk: Chunk, stop: &Stop) -> Result<T> {
        let mut sink = K::default();
        let mut begins = !chunk.resumes();
        chunk.for_each_document(|text, ends| {
            let edges = (std::mem::replace(&mut begins, true), ends);
            self.tokenizer.encode_piece(
                text,
                edges,
                self.options,
                &mut self.scratch,
                stop,
                &mut sink,
            )
        })?;
        Ok((self.finish)(&self.tokenizer, sink))
    }
}
