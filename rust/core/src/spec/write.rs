//! Writing a tokenizer.json, one token or merge to a line so that two files can be compared.

use serde_json::{Value, json};

use super::envelope;
use super::recipe::{MecabUse, ModelKind, Recipe};
use crate::Tokenizer;
use crate::models::Merge;
use crate::tokenizer::Source;
use crate::vocab::{Kind, Vocab};

/// What was learned, to go with a recipe.
pub(crate) struct Learned<'a> {
    pub vocab: &'a Vocab,
    /// In the order of the recipe's special tokens.
    pub special_ids: &'a [u32],
    pub merges: &'a [Merge],
    /// Unigram's, by id.
    pub scores: &'a [f64],
}

impl Tokenizer {
    pub fn to_json(&self) -> String {
        match &self.source {
            Source::File(json) => json.clone(),
            Source::Base(base) => base.json_of_extension(&self.vocab, self.model.merges()),
            Source::Recipe(recipe) => recipe.to_json(Learned {
                vocab: &self.vocab,
                special_ids: &self.added_ids,
                merges: self.model.merges(),
                scores: &[],
            }),
        }
    }
}

impl Recipe {
    pub(crate) fn to_json(&self, learned: Learned) -> String {
        let Learned { vocab, special_ids, merges, scores } = learned;
        let added = self.special_tokens.iter().zip(special_ids).map(|(text, id)| {
            json!({
                "id": id, "content": text, "single_word": false, "lstrip": false,
                "rstrip": false, "normalized": false, "special": true,
            })
        });
        let head = json!({
            "version": "1.0",
            "truncation": null,
            "padding": null,
            "added_tokens": Value::from_iter(added),
            "normalizer": self.normalizer(),
            "pre_tokenizer": self.pre_tokenizer(),
            "post_processor": self.post_processor(special_ids),
            "decoder": self.decoder(),
            "model": self.model_settings(special_ids),
        });
        let scores: Vec<_> = scores.iter().map(|score| json!(score).to_string()).collect();
        let entries = match self.model {
            ModelKind::ByteBpe | ModelKind::CharBpe => Entries::Bpe(merges),
            ModelKind::WordPiece => Entries::WordPiece,
            ModelKind::Unigram => Entries::Unigram(scores.iter().map(String::as_str).collect()),
        };
        let out = write(&head, vocab, entries);
        match self.mecab {
            Some(MecabUse::Always) => envelope::seal(&self.mecab_settings(), &out),
            _ => out,
        }
    }

    fn model_settings(&self, special_ids: &[u32]) -> Value {
        let unknown = &self.roles.unk;
        match self.model {
            ModelKind::ByteBpe | ModelKind::CharBpe => {
                let of_chars = self.model == ModelKind::CharBpe;
                json!({
                    "type": "BPE", "dropout": null,
                    "unk_token": unknown.as_ref().filter(|_| of_chars),
                    "continuing_subword_prefix": null, "end_of_word_suffix": null, "fuse_unk": false,
                    "byte_fallback": of_chars && self.byte_fallback,
                    "ignore_merges": self.ignore_merges,
                })
            }
            ModelKind::WordPiece => json!({
                "type": "WordPiece", "unk_token": unknown, "continuing_subword_prefix": "##",
                "max_input_chars_per_word": self.longest_word(),
            }),
            ModelKind::Unigram => json!({
                "type": "Unigram", "unk_id": self.id_of(unknown, special_ids),
                "byte_fallback": self.byte_fallback,
            }),
        }
    }
}

/// What a model lists besides its tokens.
pub(super) enum Entries<'a> {
    Bpe(&'a [Merge]),
    WordPiece,
    /// The scores, in JSON.
    Unigram(Vec<&'a str>),
}

/// `head` is all of the file but the model's long fields, and it ends with the model.
pub(super) fn write(head: &Value, vocab: &Vocab, entries: Entries) -> String {
    let mut out = format!("{head:#}");
    out.truncate(out.len() - "\n  }\n}".len());

    let quote = |id| serde_json::to_string(&vocab.spelling(id)).expect("a string is valid JSON");
    let quoted: Vec<String> = (0..vocab.size() as u32).map(quote).collect();
    let present = (0..quoted.len()).filter(|&id| vocab.kind(id) != Kind::Missing);
    if let Entries::Unigram(scores) = &entries {
        write_field(&mut out, "vocab", ["[", "]"], present, |out, id| {
            out.extend(["[", &quoted[id], ", ", scores[id], "]"])
        });
    } else {
        write_field(&mut out, "vocab", ["{", "}"], present, |out, id| {
            out.extend([&quoted[id], ": ", itoa::Buffer::new().format(id)])
        });
    }
    if let Entries::Bpe(merges) = entries {
        write_field(&mut out, "merges", ["[", "]"], merges.iter(), |out, merge| {
            let [left, right] = [merge.left, merge.right].map(|id| &quoted[id as usize]);
            out.extend(["[", left, ", ", right, "]"])
        });
    }
    out + "\n  }\n}\n"
}

fn write_field<T>(
    out: &mut String,
    name: &str,
    [open, close]: [&str; 2],
    items: impl Iterator<Item = T>,
    write: impl Fn(&mut String, T),
) {
    out.extend([",\n    \"", name, "\": ", open]);
    for (index, item) in items.enumerate() {
        *out += if index == 0 { "\n      " } else { ",\n      " };
        write(out, item);
    }
    out.extend(["\n    ", close]);
}
