use std::fmt::Write;
use std::sync::{Arc, Mutex};

use crate::models::{Bpe, Merge};
use crate::vocab::Vocab;
use crate::{Result, Segmenter, byte_level, encode};

/// An immutable tokenizer. `encode`, `decode` and `spec` hold what it does.
pub struct Tokenizer {
    pub(crate) segmenter: Arc<Segmenter>,
    /// In the order of the segmenter's special tokens.
    pub(crate) special_ids: Vec<u32>,
    /// By id.
    pub(crate) is_special: Vec<bool>,
    /// A special token's bytes are its text.
    pub(crate) vocab: Vocab,
    pub(crate) model: Bpe,
    pub(crate) frame: Frame,
    /// Working memory that no call is using.
    #[expect(clippy::vec_box, reason = "taking one out must not copy it")]
    pub(crate) idle: Mutex<Vec<Box<encode::Scratch>>>,
}

/// The ids that a model expects around a document.
#[derive(Default)]
pub(crate) struct Frame {
    pub before: Vec<u32>,
    pub after: Vec<u32>,
    /// The post-processor that they were read from.
    pub spec: serde_json::Value,
}

impl Tokenizer {
    pub(crate) fn new(
        segmenter: Arc<Segmenter>,
        special_ids: Vec<u32>,
        vocab: Vocab,
        merges: Vec<Merge>,
        frame: Frame,
    ) -> Result<Self> {
        let mut is_special = vec![false; vocab.size()];
        special_ids.iter().for_each(|&id| is_special[id as usize] = true);
        let model = Bpe::new(&vocab, merges, &is_special)?;
        Ok(Self { segmenter, special_ids, is_special, vocab, model, frame, idle: Mutex::default() })
    }

    pub fn segmenter(&self) -> &Arc<Segmenter> {
        &self.segmenter
    }

    pub fn vocab_size(&self) -> usize {
        self.vocab.size()
    }

    pub fn special_tokens(&self) -> impl Iterator<Item = (&str, u32)> {
        self.segmenter
            .special
            .texts()
            .iter()
            .map(String::as_str)
            .zip(self.special_ids.iter().copied())
    }

    /// The two sides of each merge, in order.
    pub fn merges(&self) -> impl ExactSizeIterator<Item = (&[u8], &[u8])> {
        self.model
            .merges()
            .iter()
            .map(|merge| (self.vocab.token(merge.left), self.vocab.token(merge.right)))
    }

    /// A token as tokenizer.json spells it.
    pub fn spelling(&self, id: u32) -> String {
        match self.is_special[id as usize] {
            true => self.piece(id),
            false => byte_level::spell(self.vocab.token(id)).collect(),
        }
    }

    /// A token for reading: its text, with `<0xE5>` for a byte that is only part of a character.
    pub fn piece(&self, id: u32) -> String {
        let mut piece = String::new();
        for part in self.vocab.token(id).utf8_chunks() {
            piece += part.valid();
            part.invalid().iter().for_each(|byte| _ = write!(piece, "<0x{byte:02X}>"));
        }
        piece
    }
}
