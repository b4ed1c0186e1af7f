use std::borrow::Cow;
use std::sync::{Arc, Mutex, OnceLock};

use crate::Segmenter;
use crate::decode::Decoder;
use crate::encode::{self, Marker, Trim};
use crate::frame::Frame;
use crate::models::{Alphabet, Bpe, Merge, Model};
use crate::vocab::{Kind, Vocab};
use crate::words::Cache;

/// An immutable tokenizer. `encode`, `decode`, `spec` and `convert` hold what it does.
pub struct Tokenizer {
    pub(crate) segmenter: Arc<Segmenter>,
    /// In the order of the segmenter's added tokens.
    pub(crate) added_ids: Vec<u32>,
    pub(crate) marker: Option<Marker>,
    pub(crate) vocab: Vocab,
    pub(crate) model: Model,
    pub(crate) trim: Option<Trim>,
    pub(crate) frame: Frame,
    pub(crate) decoder: Decoder,
    /// The tokenizer.json that it was read from, if any.
    pub(crate) source: Option<String>,
    pub(crate) seeded_cache: OnceLock<Cache>,
    /// Working memory that no call is using.
    #[expect(clippy::vec_box, reason = "taking one out must not copy it")]
    pub(crate) idle: Mutex<Vec<Box<encode::Scratch>>>,
}

impl Tokenizer {
    /// Byte-level BPE with no frame, which is the shape that `to_json` can write afresh.
    pub(crate) fn of_bytes(
        segmenter: Arc<Segmenter>,
        added_ids: Vec<u32>,
        vocab: Vocab,
        merges: Vec<Merge>,
        ignore_merges: bool,
    ) -> Self {
        let alphabet = Alphabet { byte_level: true, ..Alphabet::default() };
        let model = Model::Bpe(Bpe::new(&vocab, merges, alphabet, ignore_merges).into());
        let (frame, decoder) = (Frame::default(), Decoder::of_bytes());
        Self {
            segmenter,
            added_ids,
            marker: None,
            vocab,
            model,
            trim: None,
            frame,
            decoder,
            source: None,
            seeded_cache: OnceLock::new(),
            idle: Mutex::default(),
        }
    }

    pub fn segmenter(&self) -> &Arc<Segmenter> {
        &self.segmenter
    }

    pub fn frame(&self) -> &Frame {
        &self.frame
    }

    pub fn model_name(&self) -> &'static str {
        self.model.name()
    }

    pub fn unknown_token_id(&self) -> Option<u32> {
        self.model.unknown()
    }

    /// One more than the highest id.
    pub fn vocab_size(&self) -> usize {
        self.vocab.size()
    }

    /// Each token as tokenizer.json spells it, with its id.
    pub fn spellings(&self) -> impl Iterator<Item = (Cow<'_, str>, u32)> {
        let ids = (0..self.vocab.size()).filter(|&id| self.vocab.kind(id) != Kind::Missing);
        ids.map(|id| (self.vocab.spelling(id as u32), id as u32))
    }

    pub fn special_tokens(&self) -> impl Iterator<Item = (&str, u32)> {
        let added = self.segmenter.added.all.iter().zip(&self.added_ids);
        added.filter(|(token, _)| token.special).map(|(token, &id)| (token.text.as_str(), id))
    }

    /// The two sides of each merge, in order.
    pub fn merges(&self) -> impl ExactSizeIterator<Item = (&[u8], &[u8])> {
        self.model
            .merges()
            .iter()
            .map(|merge| (self.vocab.token(merge.left), self.vocab.token(merge.right)))
    }

    pub fn piece(&self, id: u32) -> String {
        self.vocab.piece(id)
    }
}
