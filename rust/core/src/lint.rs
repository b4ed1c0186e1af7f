//! Finding what is wrong with a vocabulary.

use hashbrown::{HashMap, HashSet};
use serde::Serialize;

use crate::models::{Model, Output};
use crate::parallel::Stop;
use crate::probe::Probe;
use crate::vocab::Kind;
use crate::{Result, Tokenizer, unicode};

/// All but the first two are lists of ids.
#[derive(Default, Serialize)]
pub struct Defects {
    pub missing_bytes: Vec<u8>,
    /// Whether text that the vocabulary lacks vanishes, for want of bytes and an unknown token.
    pub drops_text: bool,
    /// BPE's merges do not lead to these.
    pub unmerged: Vec<u32>,
    /// Unigram prefers other tokens for the text of these.
    pub outscored: Vec<u32>,
    /// The normaliser changes the text of these, or the split cuts it.
    pub cut_apart: Vec<u32>,
    pub straddling: Vec<u32>,
    /// Each has the text of one with a lower id.
    pub duplicates: Vec<u32>,
    /// The same merge for these is listed twice.
    pub merged_twice: Vec<u32>,
    pub long: Vec<u32>,
    /// Tokens of the model, other than bytes and the unknown token.
    pub learned: Vec<u32>,
}

impl Tokenizer {
    pub fn defects(&self, long_chars: usize) -> Result<Defects> {
        let Self { model, vocab, .. } = self;
        let mut found = Defects { missing_bytes: self.missing_bytes(), ..Defects::default() };
        found.drops_text = matches!(model, Model::Bpe(_))
            && model.byte_ids().is_none()
            && model.unknown().is_none();

        let mut first_ids = HashMap::with_capacity(vocab.size());
        let ids = (0..vocab.size() as u32).filter(|&id| vocab.kind(id as usize) != Kind::Missing);
        let repeats = |&id: &u32| *first_ids.entry(vocab.token(id)).or_insert(id) != id;
        found.duplicates = ids.clone().filter(repeats).collect();
        let mut pairs = HashSet::with_capacity(model.merges().len());
        let twice = model.merges().iter().filter(|merge| !pairs.insert((merge.left, merge.right)));
        found.merged_twice = twice.map(|merge| merge.id).collect();

        let bytes = model.byte_ids().into_iter().flatten().flatten();
        let given: HashSet<_> =
            self.added_ids.iter().chain(bytes).copied().chain(model.unknown()).collect();
        found.learned = ids.filter(|id| !given.contains(id)).collect();
        let last_merges =
            if let Model::Bpe(bpe) = model { bpe.last_merges(vocab) } else { Vec::new() };
        let (mut probe, mut scratch, mut items) =
            (Probe::new(self), Default::default(), Vec::new());
        for &id in &found.learned {
            let (token, kind) = (vocab.token(id), vocab.kind(id as usize));
            let text = str::from_utf8(token).ok();
            found.straddling.extend(unicode::straddles(token).then_some(id));
            let is_long = token.len() >= long_chars
                && unicode::count_chars(&self.bare_token(id)) >= long_chars;
            found.long.extend(is_long.then_some(id));
            let is_made = match model {
                Model::Bpe(_) => {
                    last_merges[id as usize].is_some()
                        || kind == Kind::Text && unicode::count_chars(token) == 1
                }
                Model::WordPiece(_) => true,
                Model::Unigram(_) => {
                    items.clear();
                    let mut out = Output::without(&vocab.is_special, &mut items);
                    model.encode(token, &mut scratch, &mut out, &Stop::default()).is_ok()
                        && items.len() == 1
                }
            };
            let may_be_word = self.ignores_merges() && kind != Kind::Verbatim && text.is_some();
            match text {
                _ if !is_made && matches!(model, Model::Unigram(_)) => found.outscored.push(id),
                _ if !is_made && !may_be_word => found.unmerged.push(id),
                Some(text) if !probe.meets(text, !is_made)? => found.cut_apart.push(id),
                _ => {}
            }
        }
        Ok(found)
    }

    fn missing_bytes(&self) -> Vec<u8> {
        let Some(byte_ids) = self.model.byte_ids() else { return Vec::new() };
        let mut missing: Vec<_> =
            (0..=255).filter(|&byte| byte_ids[byte as usize].is_none()).collect();
        // A character of one byte needs no fallback if it is a token.
        missing.retain(|&byte| self.vocab.model_tokens().all(|(_, token)| token != [byte]));
        missing
    }
}
