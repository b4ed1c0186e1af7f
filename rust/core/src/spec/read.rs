//! Reading the file as a whole.

use std::sync::{Arc, Mutex, OnceLock};

use serde::Deserialize;
use serde_json::Value;

use super::node::Node;
use super::pipeline::{self, PreTokenizer};
use super::{envelope, model, output};
use crate::mecab::Mecab;
use crate::tokenizer::Source;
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
    model: Option<model::Fields<'a>>,
}

fn malformed(error: impl std::fmt::Display) -> Error {
    Error::Spec(format!("this is not a tokenizer.json ({error})"))
}

impl Tokenizer {
    /// With `mecab`, the tokenizer gets those settings in place of any that it has.
    pub fn from_json(json: &[u8], mecab: Option<Mecab>) -> Result<Self> {
        let json = simdutf8::compat::from_utf8(json).map_err(malformed)?;
        let json = json.strip_prefix('\u{FEFF}').unwrap_or(json);
        let mut file: File = serde_json::from_str(json).map_err(malformed)?;
        let (own, inner) = envelope::open(file.version.as_deref().unwrap_or(""), json)?.unzip();
        if let Some(inner) = inner {
            file = serde_json::from_str(inner).map_err(malformed)?;
        }
        let source = match &mecab {
            Some(mecab) => envelope::seal(mecab, inner.unwrap_or(json)),
            None => json.into(),
        };
        file.build(mecab.or(own), Source::File(source))
    }
}

impl File<'_> {
    fn build(self, mecab: Option<Mecab>, source: Source) -> Result<Tokenizer> {
        let fields = self.model.ok_or_else(|| malformed("it has no model"))?;
        if let Some(version) = self.version.filter(|version| version != "1.0") {
            return Err(Node::new("version", &Value::Null).unsupported(version));
        }
        let added_node = Node::new("added_tokens", &self.added_tokens);
        let added =
            added_node.items()?.iter().map(pipeline::added_token).collect::<Result<Vec<_>>>()?;
        let (normalizer, PreTokenizer { prefix, splitter, marker, byte_level }) = pipeline::front(
            Node::new("normalizer", &self.normalizer),
            Node::new("pre_tokenizer", &self.pre_tokenizer),
            &added,
        )?;
        if prefix.is_some() && mecab.is_some() {
            return Err(Error::Spec("pre_tokenizer: a prefix space cannot go with MeCab".into()));
        }
        let mut decoder = output::decoder(Node::new("decoder", &self.decoder), byte_level)?;
        let (model, vocab, added_ids) = model::read(fields, &added, byte_level)?;
        let (frame, trim) = output::post_processor(
            Node::new("post_processor", &self.post_processor),
            vocab.size(),
        )?;

        let segmenter =
            Segmenter::new(added, normalizer, splitter).map_err(|error| added_node.error(error))?;
        let normalized = segmenter.added.normalized.texts();
        decoder.normalized_tokens =
            normalized.map(|(index, text)| (added_ids[index], text.into())).collect();
        Ok(Tokenizer {
            segmenter: Arc::new(Segmenter { prefix, mecab, ..segmenter }),
            added_ids,
            marker,
            vocab,
            model,
            trim,
            frame,
            decoder,
            source,
            seeded_cache: OnceLock::new(),
            idle: Mutex::default(),
        })
    }
}
