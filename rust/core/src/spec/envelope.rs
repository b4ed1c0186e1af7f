//! The tokenizer.json of a tokenizer that needs MeCab.
//!
//! It is an ordinary one inside an envelope. Some libraries skip a component that they do not
//! know, or take only the vocabulary, but none can load a file that has no model.

use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use crate::mecab::Mecab;
use crate::{Error, Result};

/// Other libraries quote the version when they refuse the file, so it says what to do.
const FORMAT: &str = "needs MeCab, so load it with subword; format ";
const VERSION: &str = "1";

#[derive(Deserialize)]
struct Envelope<'a> {
    mecab: Mecab,
    #[serde(borrow)]
    tokenizer: &'a RawValue,
}

pub fn seal(mecab: &Mecab, tokenizer: &str) -> String {
    let (version, mecab, tokenizer) =
        (json!([FORMAT, VERSION].concat()), json!(mecab), tokenizer.trim_end());
    format!("{{\n\"version\": {version},\n\"mecab\": {mecab},\n\"tokenizer\": {tokenizer}\n}}\n")
}

/// MeCab's settings and the ordinary tokenizer.json, if a file of this `version` is an envelope.
pub(super) fn open<'a>(version: &str, json: &'a str) -> Result<Option<(Mecab, &'a str)>> {
    match version.strip_prefix(FORMAT) {
        None => Ok(None),
        Some(VERSION) => {
            let Envelope { mecab, tokenizer } = serde_json::from_str(json).map_err(|error| {
                Error::Spec(format!("its MeCab settings are damaged ({error})"))
            })?;
            Ok(Some((mecab, tokenizer.get())))
        }
        Some(other) => Err(Error::Spec(format!(
            "it has format version {other}, and this subword reads version {VERSION}. Upgrade subword"
        ))),
    }
}
