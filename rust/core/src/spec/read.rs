//! Reading the file as a whole, its vocabulary and its merges.

use std::borrow::Cow;
use std::sync::Arc;

use hashbrown::HashMap;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::node::Node;
use super::pipeline;
use crate::models::Merge;
use crate::vocab::{self, Vocab};
use crate::{Error, Result, Segmenter, SpecialTokens, Tokenizer, byte_level};

/// Stored truncation and padding are left out: they are never applied unasked.
#[derive(Deserialize)]
#[serde(expecting = "the object of a tokenizer.json")]
struct File<'a> {
    #[serde(default)]
    added_tokens: Value,
    #[serde(default)]
    normalizer: Value,
    #[serde(default)]
    pre_tokenizer: Value,
    #[serde(default)]
    post_processor: Value,
    #[serde(default)]
    decoder: Value,
    /// Its two large fields are parsed once its type is known.
    #[serde(borrow)]
    model: std::collections::BTreeMap<String, &'a RawValue>,
}

#[derive(Deserialize, PartialEq, Eq, Hash)]
struct Spelling<'a>(#[serde(borrow)] Cow<'a, str>);

impl std::borrow::Borrow<str> for Spelling<'_> {
    fn borrow(&self) -> &str {
        &self.0
    }
}

type Ids<'a> = HashMap<Spelling<'a>, u32>;

impl Tokenizer {
    pub fn from_json(json: &[u8]) -> Result<Self> {
        let json = json.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(json);
        let mut file: File = serde_json::from_slice(json)
            .map_err(|error| Error::Spec(format!("this is not a tokenizer.json ({error})")))?;
        let [vocab, merges] = ["vocab", "merges"].map(|key| file.model.remove(key));
        let settings =
            file.model.iter().map(|(key, raw)| Ok((key.clone(), parse(key, Some(raw))?)));
        let settings = Value::Object(settings.collect::<Result<_>>()?);
        check_model(&Node::new("model", &settings), merges.is_some())?;

        let normalizer = pipeline::normalizer(Node::new("normalizer", &file.normalizer))?;
        let splitter = pipeline::splitter(Node::new("pre_tokenizer", &file.pre_tokenizer))?;
        pipeline::check_decoder(Node::new("decoder", &file.decoder))?;

        let mut ids: Ids = parse("vocab", vocab)?;
        let added = Node::new("added_tokens", &file.added_tokens);
        let (texts, special_ids) = read_special(&added, !normalizer.steps.is_empty(), &mut ids)?;
        let special = SpecialTokens::new(texts).map_err(|error| added.error(error))?;
        let vocab = read_vocab(&ids, &special_ids)?;
        special.texts().iter().for_each(|text| _ = ids.remove(text.as_str()));
        let merges = read_merges(merges, &ids)?;
        let frame =
            pipeline::frame(Node::new("post_processor", &file.post_processor), vocab.size())?;
        Self::new(
            Arc::new(Segmenter { special, normalizer, splitter }),
            special_ids,
            vocab,
            merges,
            frame,
        )
    }
}

fn parse<'a, T: Deserialize<'a>>(field: &str, raw: Option<&'a RawValue>) -> Result<T> {
    serde_json::from_str(raw.map_or("null", RawValue::get))
        .map_err(|error| Error::Spec(format!("model.{field}: {error} of that field")))
}

fn check_model(model: &Node, has_merges: bool) -> Result<()> {
    // Older files leave the type out.
    if !(has_merges && model.value["type"].is_null()) && model.kind() != "BPE" {
        return Err(
            model.unsupported(model.value["type"].as_str().unwrap_or("a model without merges"))
        );
    }
    model.require("dropout", &[Value::Null, json!(0.0)])?;
    model.require("continuing_subword_prefix", &[Value::Null, json!("")])?;
    model.require("end_of_word_suffix", &[Value::Null, json!("")])?;
    model.require("ignore_merges", &[Value::Null, json!(false)])
}

/// The texts and ids of the added tokens. Those that the vocabulary lacks are put in it.
fn read_special<'a>(
    added: &Node<'a>,
    normalizes: bool,
    ids: &mut Ids<'a>,
) -> Result<(Vec<String>, Vec<u32>)> {
    let read = |token: Node<'a>| {
        token.require("special", &[json!(true)])?;
        for flag in ["single_word", "lstrip", "rstrip"]
            .into_iter()
            .chain(normalizes.then_some("normalized"))
        {
            token.require(flag, &[json!(false), Value::Null])?;
        }
        let (text, next) = (token.get("content").text()?, ids.len() as u32);
        let id = *ids.entry(Spelling(text.into())).or_insert(next);
        if token.get("id").id()? != id {
            return Err(token
                .get("id")
                .error(format!("expected {id}, which is where the vocabulary puts this token")));
        }
        Ok((text.to_owned(), id))
    };
    added.items()?.into_iter().map(read).collect()
}

fn read_vocab(ids: &Ids, special_ids: &[u32]) -> Result<Vocab> {
    let error = |message: String| Error::Spec(format!("model.vocab: {message}"));
    if ids.len() > vocab::MAX_SIZE {
        return Err(error(format!("there are more than {} tokens", vocab::MAX_SIZE)));
    }
    let mut by_id = vec![None; ids.len()];
    for (Spelling(spelling), &id) in ids {
        if let Some(slot) = by_id.get_mut(id as usize) {
            *slot = Some((spelling, false));
        }
    }
    for &id in special_ids {
        if let Some(Some((_, is_special))) = by_id.get_mut(id as usize) {
            *is_special = true;
        }
    }
    let mut vocab = Vocab::default();
    for (id, entry) in by_id.into_iter().enumerate() {
        let (spelling, is_special) = entry.ok_or_else(|| {
            error(format!("no token has the id {id}. Ids must run from 0 without gaps"))
        })?;
        let bytes = if is_special {
            Some(spelling.as_bytes().into())
        } else {
            byte_level::unspell(spelling)
        };
        let bytes = bytes.filter(|bytes| !bytes.is_empty());
        vocab.push(&bytes.ok_or_else(|| error(format!("{spelling:?} is not a byte-level token")))?);
    }
    Ok(vocab)
}

/// Merges come as pairs or, in older files, as strings with a space in the middle.
fn read_merges(raw: Option<&RawValue>, ids: &Ids) -> Result<Vec<Merge>> {
    let items: Vec<&RawValue> = parse("merges", raw)?;
    if items.len() > vocab::MAX_SIZE {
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
        Error::Spec(format!(
            "model.merges[{index}]: expected two ordinary tokens that make a third"
        ))
    };
    items
        .iter()
        .enumerate()
        .map(|(index, item)| read(item.get()).ok_or_else(|| malformed(index)))
        .collect()
}
