//! The file of a tokenizer that is like another, but with fewer tokens or more.
//!
//! It is the old one with a new vocabulary, so every other component stays as it was written.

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
        let merges: Vec<_> = merges.filter(is_whole).collect();

        let mut vocab = Vocab::default();
        for &id in kept {
            // BPE lists its added tokens too, which keeps them in their places among the others.
            // Another model would then find them in words.
            let kind = match (self.vocab.kind(id as usize), &self.model) {
                (Kind::Verbatim, Model::WordPiece(_) | Model::Unigram(_)) => Kind::Missing,
                (kind, _) => kind,
            };
            vocab.push(self.vocab.token(id), kind);
        }
        let json = self.to_json();
        let (mut head, old_vocab) = self.open(&json);
        renumber(&mut head, &new_ids)?;
        let entries = match &self.model {
            Model::Bpe(_) => Entries::Bpe(&merges),
            Model::WordPiece(_) => Entries::WordPiece,
            Model::Unigram(model) => {
                let scores = scores(old_vocab, model.unknown);
                Entries::Unigram(
                    kept.iter().map_while(|&id| scores.get(id as usize).copied()).collect(),
                )
            }
        };
        Self::from_json(write(&head, &vocab, entries).as_bytes(), self.segmenter.mecab.clone())
    }

    /// The file of a tokenizer that has all of this one's ids, and more.
    pub(super) fn json_of_extension(&self, vocab: &Vocab, merges: &[Merge]) -> String {
        let json = write(&self.open(&self.to_json()).0, vocab, Entries::Bpe(merges));
        self.segmenter.mecab().map(|mecab| envelope::seal(mecab, &json)).unwrap_or(json)
    }

    /// Its segmenter with MeCab, for counting words. That has no space to put before a document.
    pub(crate) fn segmenter_with(&self, mecab: Mecab) -> Result<Segmenter> {
        let (head, added) = (self.open(&self.to_json()).0, self.segmenter.added.all.clone());
        let node = |name| Node::new(name, &head[name]);
        let (normalizer, rest) =
            pipeline::front(node("normalizer"), node("pre_tokenizer"), &added)?;
        Ok(Segmenter { mecab: Some(mecab), ..Segmenter::new(added, normalizer, rest.splitter)? })
    }

    /// Its `json` less the vocabulary and the merges, with the model last; and that vocabulary.
    fn open<'a>(&self, json: &'a str) -> (Value, &'a RawValue) {
        let fields = |json| serde_json::from_str::<Fields>(json).expect(READ_BEFORE);
        // Only a field that reading skipped can fail here, and it is dropped.
        let parse = |fields: Fields| {
            let parsed =
                |(key, raw): (_, &RawValue)| Some((key, serde_json::from_str(raw.get()).ok()?));
            Value::Object(fields.into_iter().filter_map(parsed).collect())
        };
        let mut file = fields(json);
        if self.segmenter.mecab.is_some() {
            file = fields(file["tokenizer"].get());
        }
        let mut model = fields(file.shift_remove("model").expect(READ_BEFORE).get());
        let vocab = model.shift_remove("vocab").expect(READ_BEFORE);
        model.shift_remove("merges");
        let mut head = parse(file);
        head["model"] = parse(model);
        head["model"]["type"] = Value::from(match self.model {
            Model::Bpe(_) => "BPE",
            Model::WordPiece(_) => "WordPiece",
            Model::Unigram(_) => "Unigram",
        });
        // The ids that a file gives its added tokens need not be those that they get.
        let added = head.get_mut("added_tokens").and_then(Value::as_array_mut);
        for (token, &id) in added.into_iter().flatten().zip(&self.added_ids) {
            token["id"] = id.into();
        }
        (head, vocab)
    }
}

/// Mends each id that a file has outside its vocabulary.
fn renumber(head: &mut Value, new_ids: &[u32]) -> Result<()> {
    let new_id =
        |id: &Value| new_ids.get(id.as_u64()? as usize).copied().filter(|&id| id != DROPPED);
    if head.pointer("/padding/pad_id").is_some_and(|id| new_id(id).is_none()) {
        head["padding"] = Value::Null;
    }
    let mut ids = Vec::new();
    find_ids(head, false, &mut ids);
    for id in ids {
        let missing = || Error::Option(format!("this tokenizer needs its id {id}. Keep more"));
        *id = new_id(id).ok_or_else(missing)?.into();
    }
    Ok(())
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
