//! Reading the file as a whole.

use std::sync::{Arc, Mutex, OnceLock};

use serde::Deserialize;
use serde_json::Value;

use super::node::Node;
use super::pipeline::{self, PreTokenizer};
use super::{model, output};
use crate::{Error, Result, Segmenter, Tokenizer};

/// Stored truncation and padding are left out: they are never applied unasked.
#[derive(Deserialize)]
#[serde(expecting = "the object of a tokenizer.json")]
struct File<'a> {
    version: Option<String>,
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
    #[serde(borrow)]
    model: model::Fields<'a>,
}

impl Tokenizer {
    pub fn from_json(json: &[u8]) -> Result<Self> {
        let malformed = |error: &dyn std::fmt::Display| {
            Error::Spec(format!("this is not a tokenizer.json ({error})"))
        };
        let json = simdutf8::compat::from_utf8(json).map_err(|error| malformed(&error))?;
        let json = json.strip_prefix('\u{FEFF}').unwrap_or(json);
        let file: File = serde_json::from_str(json).map_err(|error| malformed(&error))?;

        if let Some(version) = file.version.filter(|version| version != "1.0") {
            return Err(Node::new("version", &Value::Null).unsupported(version));
        }
        let added_node = Node::new("added_tokens", &file.added_tokens);
        let added =
            added_node.items()?.iter().map(pipeline::added_token).collect::<Result<Vec<_>>>()?;
        let mut normalizer = pipeline::normalizer(Node::new("normalizer", &file.normalizer))?;
        let mut pre_tokenizer =
            PreTokenizer::read(Node::new("pre_tokenizer", &file.pre_tokenizer))?;
        if added.iter().all(|token| !token.normalized) {
            pre_tokenizer.take_over_spacing(&mut normalizer);
        }
        let PreTokenizer { prefix, splitter, marker, byte_level } = pre_tokenizer;
        let mut decoder = output::decoder(Node::new("decoder", &file.decoder), byte_level)?;
        let (model, vocab, added_ids) = model::read(file.model, &added, byte_level)?;
        let (frame, trim) = output::post_processor(
            Node::new("post_processor", &file.post_processor),
            vocab.size(),
        )?;

        let segmenter =
            Segmenter::new(added, normalizer, splitter).map_err(|error| added_node.error(error))?;
        let normalized = segmenter.added.normalized.texts();
        decoder.normalized_tokens =
            normalized.map(|(index, text)| (added_ids[index], text.into())).collect();
        let segmenter = Arc::new(Segmenter { prefix, ..segmenter });
        let (source, idle) = (Some(json.into()), Mutex::default());
        Ok(Self {
            segmenter,
            added_ids,
            marker,
            vocab,
            model,
            trim,
            frame,
            decoder,
            source,
            seeded_cache: OnceLock::new(),
            idle,
        })
    }
}
