//! A tokenizer like another, but with fewer tokens or more.
//!
//! Its file is the old one with a new vocabulary, so every other component stays as it was written.

use indexmap::IndexMap;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::envelope;
use super::node::Node;
use super::pipeline;
use super::write::{Entries, write};
use crate::mecab::Mecab;
use crate::models::{Merge, Model};
use crate::vocab::{Kind, Vocab};
use crate::{Error, Result, Segmenter, Tokenizer};

const DROPPED: u32 = u32::MAX;
const READ_BEFORE: &str = "this file was read before";

type Fields<'a> = IndexMap<String, &'a RawValue>;

impl Tokenizer {
    /// Only the `kept` ids, which ascend, and those of the first so many `merges` that they can do.
    pub fn only(&self, kept: &[u32], merges: usize) -> Result<Self> {
        let mut new_ids = vec![DROPPED; self.vocab_size()];
        kept.iter().zip(0..).for_each(|(&old, new)| new_ids[old as usize] = new);
        let merges = self.model.merges().iter().take(merges);
        let merges = merges.map(|merge| merge.map(|id| new_ids[id as usize]));
        let is_whole = |merge: &Merge| ![merge.left, merge.right, merge.id].contains(&DROPPED);
        self.revised(&new_ids, &[] as &[&[u8]], &merges.filter(is_whole).collect::<Vec<_>>())
    }

    /// With more `tokens` after the last id, and more `merges` after the last.
    pub(crate) fn plus(&self, tokens: &[impl AsRef<[u8]>], merges: &[Merge]) -> Result<Self> {
        let same_ids = Vec::from_iter(0..self.vocab_size() as u32);
        self.revised(&same_ids, tokens, &[self.model.merges(), merges].concat())
    }

    /// Its segmenter with MeCab, for counting words. That has no space to put before a document.
    pub(crate) fn segmenter_with(&self, mecab: Mecab) -> Result<Segmenter> {
        let (head, added) = (open(&self.to_json())?.0, self.segmenter.added.all.clone());
        let node = |name| Node::new(name, &head[name]);
        let (normalizer, rest) =
            pipeline::front(node("normalizer"), node("pre_tokenizer"), &added)?;
        Ok(Segmenter { mecab: Some(mecab), ..Segmenter::new(added, normalizer, rest.splitter)? })
    }

    fn revised(
        &self,
        new_ids: &[u32],
        more: &[impl AsRef<[u8]>],
        merges: &[Merge],
    ) -> Result<Self> {
        let json = self.to_json();
        let (mut head, old_vocab) = open(&json)?;
        self.renumber(&mut head, new_ids)?;

        let kept = || (0..new_ids.len()).filter(|&id| new_ids[id] != DROPPED);
        let mut vocab = Vocab::default();
        for id in kept() {
            // BPE lists its added tokens too, or they would be numbered after any new ones. The
            // other models would then find them in words.
            let kind = match (self.vocab.kind(id), &self.model) {
                (Kind::Verbatim, Model::WordPiece(_) | Model::Unigram(_)) => Kind::Missing,
                (kind, _) => kind,
            };
            vocab.push(self.vocab.token(id as u32), kind);
        }
        let kind = if self.model.is_byte_level() { Kind::Bytes } else { Kind::Text };
        more.iter().for_each(|token| _ = vocab.push(token.as_ref(), kind));

        let (name, entries) = match &self.model {
            Model::Bpe(_) => ("BPE", Entries::Bpe(merges)),
            Model::WordPiece(_) => ("WordPiece", Entries::WordPiece),
            Model::Unigram(model) => {
                let scores = scores(old_vocab, model.unknown);
                (
                    "Unigram",
                    Entries::Unigram(kept().map_while(|id| scores.get(id).copied()).collect()),
                )
            }
        };
        head["model"]["type"] = name.into();
        Self::from_json(write(&head, &vocab, entries).as_bytes(), self.segmenter.mecab.clone())
    }

    /// Mends each id that the file has outside its vocabulary.
    fn renumber(&self, head: &mut Value, new_ids: &[u32]) -> Result<()> {
        // The ids that a file gives its added tokens need not be those that they get.
        let added = head.get_mut("added_tokens").and_then(Value::as_array_mut);
        for (token, &id) in added.into_iter().flatten().zip(&self.added_ids) {
            token["id"] = id.into();
        }
        let is_kept = |id: &Value| {
            id.as_u64().and_then(|id| new_ids.get(id as usize)).is_some_and(|&id| id != DROPPED)
        };
        if head.pointer("/padding/pad_id").is_some_and(|id| !is_kept(id)) {
            head["padding"] = Value::Null;
        }
        let mut ids = Vec::new();
        find_ids(head, false, &mut ids);
        for id in ids {
            if !is_kept(id) {
                return Err(Error::Option(format!("the tokenizer cannot do without its id {id}")));
            }
            *id = new_ids[id.as_u64().unwrap_or_default() as usize].into();
        }
        Ok(())
    }
}

/// Gathers the numbers under the keys that hold ids.
fn find_ids<'a>(value: &'a mut Value, holds_ids: bool, ids: &mut Vec<&'a mut Value>) {
    match value {
        Value::Number(_) if holds_ids => ids.push(value),
        Value::Array(items) => items.iter_mut().for_each(|item| find_ids(item, holds_ids, ids)),
        Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| {
            find_ids(
                field,
                matches!(&**key, "id" | "ids" | "cls" | "sep" | "pad_id" | "unk_id"),
                ids,
            )
        }),
        _ => {}
    }
}

/// A file less its vocabulary and merges, with the model last; and that vocabulary.
fn open(json: &str) -> Result<(Value, &RawValue)> {
    let fields = |json| serde_json::from_str::<Fields>(json).expect(READ_BEFORE);
    let parse = |fields: Fields| {
        let parsed =
            fields.into_iter().map(|(key, raw)| Ok((key, serde_json::from_str(raw.get())?)));
        let parsed = parsed.collect::<serde_json::Result<_>>();
        parsed.map(Value::Object).map_err(|error| Error::Spec(format!("tokenizer.json: {error}")))
    };
    let mut file = fields(json);
    let version =
        file.get("version").and_then(|raw| serde_json::from_str::<String>(raw.get()).ok());
    if let Some((_, inner)) = envelope::open(&version.unwrap_or_default(), json)? {
        file = fields(inner);
    }
    let mut model = fields(file.shift_remove("model").expect(READ_BEFORE).get());
    let vocab = model.shift_remove("vocab").expect(READ_BEFORE);
    model.shift_remove("merges");
    let mut head = parse(file)?;
    head["model"] = parse(model)?;
    Ok((head, vocab))
}

/// Unigram's scores as they were written, since reading a number and writing it can change it.
///
/// An unknown character scores a fixed step below the lowest. So the unknown token, whose
/// own score is not used, takes the lowest, and dropping tokens cannot raise that.
fn scores(vocab: &RawValue, unknown: Option<u32>) -> Vec<&str> {
    let entries: Vec<(IgnoredAny, &RawValue)> =
        serde_json::from_str(vocab.get()).expect(READ_BEFORE);
    let mut scores: Vec<_> = entries.into_iter().map(|(_, score)| score.get()).collect();
    let values = scores.iter().map(|&score| (score.parse::<f64>().expect(READ_BEFORE), score));
    if let Some((id, (_, lowest))) = unknown.zip(values.min_by(|a, b| a.0.total_cmp(&b.0))) {
        scores[id as usize] = lowest;
    }
    scores
}
