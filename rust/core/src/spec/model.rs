//! Reading the model, with its vocabulary and merges.

use std::borrow::{Borrow, Cow};
use std::collections::BTreeMap;

use hashbrown::HashMap;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::node::Node;
use crate::added::AddedToken;
use crate::models::{Alphabet, Bpe, Merge, Model, Unigram, WordPiece};
use crate::vocab::{self, Kind, Vocab};
use crate::{Error, Result, byte_level};

#[derive(Deserialize, PartialEq, Eq, Hash)]
struct Spelling<'a>(#[serde(borrow)] Cow<'a, str>);

impl Borrow<str> for Spelling<'_> {
    fn borrow(&self) -> &str {
        &self.0
    }
}

type Ids<'a> = HashMap<Spelling<'a>, u32>;

/// The model's fields, unparsed: the shape of the large ones depends on its type.
pub type Fields<'a> = BTreeMap<String, &'a RawValue>;

/// The model, the vocabulary with the added tokens in it, and their ids.
pub fn read(
    mut fields: Fields,
    added: &[AddedToken],
    byte_level: bool,
) -> Result<(Model, Vocab, Vec<u32>)> {
    let [vocab, merges] = ["vocab", "merges"].map(|key| fields.remove(key));
    let settings = fields.iter().map(|(key, raw)| Ok((key.clone(), parse(key, Some(raw))?)));
    let settings = Value::Object(settings.collect::<Result<_>>()?);
    let node = Node::new("model", &settings);
    // Older files leave the type out.
    let kind = node.value["type"].as_str().unwrap_or(match vocab.map(RawValue::get) {
        _ if merges.is_some() => "BPE",
        Some(vocab) if vocab.starts_with('[') => "Unigram",
        _ if node.value.get("continuing_subword_prefix").is_some() => "WordPiece",
        _ => "a model with no type",
    });

    match kind {
        "BPE" => {
            node.require("dropout", &[Value::Null, json!(0.0), json!(0)])?;
            node.require("continuing_subword_prefix", &[Value::Null, json!("")])?;
            node.require("end_of_word_suffix", &[Value::Null, json!("")])?;
            let ids: Ids = parse("vocab", vocab)?;
            let merges = read_merges(merges, &ids)?;
            let (vocab, added_ids) =
                build_vocab(by_id(&ids)?, ids.len(), added, byte_level.then_some(&merges))?;
            if merges
                .iter()
                .any(|merge| [merge.left, merge.right].iter().any(|&id| vocab.token(id).is_empty()))
            {
                return Err(Error::Spec("model.merges: a merge has an empty side".into()));
            }
            let alphabet = Alphabet {
                byte_level,
                byte_fallback: node.flag("byte_fallback", false)?,
                // A byte-level model may name one that it lacks and never needs.
                unknown: unknown_id(&node, &ids).map(Some).or_else(|error| {
                    if byte_level || node.value["unk_token"].is_null() {
                        Ok(None)
                    } else {
                        Err(error)
                    }
                })?,
                fuse_unknown: node.flag("fuse_unk", false)?,
            };
            let model = Bpe::new(&vocab, merges, alphabet, node.flag("ignore_merges", false)?);
            Ok((Model::Bpe(model.into()), vocab, added_ids))
        }
        "WordPiece" | "Unigram" if byte_level => {
            Err(node.unsupported(format!("{kind} after ByteLevel")))
        }
        "WordPiece" => {
            let ids: Ids = parse("vocab", vocab)?;
            let (vocab, added_ids) = build_vocab(by_id(&ids)?, ids.len(), added, None)?;
            let prefix = node.get("continuing_subword_prefix").text()?.into();
            let max_chars = node.get("max_input_chars_per_word").id()? as usize;
            let model = WordPiece::new(&vocab, unknown_id(&node, &ids)?, prefix, max_chars)?;
            Ok((Model::WordPiece(model), vocab, added_ids))
        }
        "Unigram" => {
            let entries: Vec<(Spelling, f64)> = parse("vocab", vocab)?;
            let spellings = entries.iter().map(|(spelling, _)| Some(&*spelling.0)).collect();
            let (vocab, added_ids) = build_vocab(spellings, entries.len(), added, None)?;
            let unknown = node.get("unk_id");
            let unknown_id = (!unknown.value.is_null()).then(|| unknown.id()).transpose()?;
            if entries.is_empty() || unknown_id.is_some_and(|id| id as usize >= entries.len()) {
                return Err(unknown.error("this id is not in the vocabulary"));
            }
            let scores = entries.iter().map(|&(_, score)| score).collect();
            let model =
                Unigram::new(&vocab, scores, unknown_id, node.flag("byte_fallback", false)?)?;
            Ok((Model::Unigram(model.into()), vocab, added_ids))
        }
        other => Err(node.unsupported(other)),
    }
}

fn parse<'a, T: Deserialize<'a>>(field: &str, raw: Option<&'a RawValue>) -> Result<T> {
    serde_json::from_str(raw.map_or("null", RawValue::get))
        .map_err(|error| Error::Spec(format!("model.{field}: {error} of that field")))
}

fn unknown_id(model: &Node, ids: &Ids) -> Result<u32> {
    let node = model.get("unk_token");
    ids.get(node.text()?)
        .copied()
        .ok_or_else(|| node.error(format!("{} is not in the vocabulary", node.value)))
}

fn vocab_error(message: String) -> Error {
    Error::Spec(format!("model.vocab: {message}"))
}

fn by_id<'a>(ids: &'a Ids) -> Result<Vec<Option<&'a str>>> {
    let size = ids.values().max().map_or(0, |&id| id as usize + 1);
    if size == 0 || size > ids.len() + vocab::MAX_GAPS {
        return Err(vocab_error(format!("there are {} tokens, but ids for {size}", ids.len())));
    }
    let mut spellings = vec![None; size];
    for (Spelling(spelling), &id) in ids {
        if spellings[id as usize].replace(&**spelling).is_some() {
            return Err(vocab_error(format!("two tokens have the id {id}")));
        }
    }
    Ok(spellings)
}

/// As in `tokenizers`, an added token has the model's id for its text, or else the next from `count` up,
/// whatever id the file gives it. A byte-level model comes with its `merges`.
fn build_vocab<'a>(
    mut spellings: Vec<Option<&'a str>>,
    count: usize,
    added: &'a [AddedToken],
    merges: Option<&Vec<Merge>>,
) -> Result<(Vocab, Vec<u32>)> {
    let mut id_of_added: HashMap<&str, Option<usize>> =
        added.iter().map(|token| (&*token.text, None)).collect();
    for (id, spelling) in spellings.iter().enumerate() {
        if let Some(slot) = spelling.and_then(|spelling| id_of_added.get_mut(spelling)) {
            *slot = Some(id);
        }
    }
    let model_kind = if merges.is_some() { Kind::Bytes } else { Kind::Text };
    let mut kinds: Vec<_> =
        spellings.iter().map(|spelling| spelling.map_or(Kind::Missing, |_| model_kind)).collect();
    let (mut next, mut added_ids) = (count, Vec::new());
    for token in added {
        let id = *id_of_added.entry(&token.text).or_default().get_or_insert_with(|| {
            next += 1;
            next - 1
        });
        spellings.resize(spellings.len().max(id + 1), None);
        kinds.resize(spellings.len(), Kind::Missing);
        if spellings[id].replace(&token.text).is_some_and(|other| other != token.text) {
            return Err(vocab_error(format!(
                "the added token {:?} would share the id {id}",
                token.text
            )));
        }
        // Its text is not a spelling of bytes, unless the model uses it as one.
        let is_byte = byte_level::unspell(&token.text).is_some_and(|bytes| bytes.len() == 1);
        if kinds[id] == Kind::Missing || merges.is_some() && !is_byte {
            kinds[id] = Kind::Verbatim;
        }
        added_ids.push(id as u32);
    }
    merges.into_iter().flatten().for_each(|merge| kinds[merge.id as usize] = Kind::Bytes);
    if spellings.len() > vocab::MAX_SIZE {
        return Err(vocab_error(format!("there are more than {} ids", vocab::MAX_SIZE)));
    }

    let mut vocab = Vocab::default();
    for (spelling, kind) in spellings.into_iter().map(Option::unwrap_or_default).zip(kinds) {
        match (kind == Kind::Bytes).then(|| byte_level::unspell(spelling)) {
            Some(Some(bytes)) => vocab.push(&bytes, kind),
            Some(None) => vocab.push(spelling.as_bytes(), Kind::Verbatim),
            None => vocab.push(spelling.as_bytes(), kind),
        };
    }
    for (token, &id) in added.iter().zip(&added_ids) {
        // A byte's own token must stay in reach of any text.
        let is_byte = vocab.kind(id as usize) == Kind::Bytes && vocab.token(id).len() == 1;
        vocab.is_special[id as usize] = token.special && !is_byte;
    }
    Ok((vocab, added_ids))
}

/// Merges come as pairs or, in older files, as strings with a space in the middle.
fn read_merges(raw: Option<&RawValue>, ids: &Ids) -> Result<Vec<Merge>> {
    let items: Vec<&RawValue> = parse("merges", raw)?;
    if items.len() >= vocab::MAX_SIZE {
        return Err(Error::Spec(format!("model.merges: there are more than {}", vocab::MAX_SIZE)));
    }
    let mut joined = String::new();
    let mut merge = |left: &str, right: &str| {
        joined.clear();
        joined.extend([left, right]);
        Some(Merge {
            left: *ids.get(left)?,
            right: *ids.get(right)?,
            id: *ids.get(joined.as_str())?,
        })
    };
    let mut read = |item: &str| match item.starts_with('"') {
        true => serde_json::from_str::<Spelling>(item)
            .ok()?
            .0
            .split_once(' ')
            .and_then(|(left, right)| merge(left, right)),
        false => serde_json::from_str::<[Spelling; 2]>(item)
            .ok()
            .and_then(|[left, right]| merge(&left.0, &right.0)),
    };
    let malformed = |index| {
        Error::Spec(format!("model.merges[{index}]: expected two tokens that make a third"))
    };
    items
        .iter()
        .enumerate()
        .map(|(index, item)| read(item.get()).ok_or_else(|| malformed(index)))
        .collect()
}
