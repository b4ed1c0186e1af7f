//! Taking one field from a line of JSON, without building the rest.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;

use super::chunk::is_blank;
use crate::{Error, Result};

/// The most field names to list in a message.
const FIELDS_SHOWN: usize = 10;

/// The text in `field`, or nothing for a blank line.
pub fn text_of<'a>(line: &'a str, field: &str) -> Result<Option<Cow<'a, str>>> {
    // Files that were joined end to end keep their byte-order marks.
    let line = line.strip_prefix('\u{FEFF}').unwrap_or(line);
    if is_blank(line) {
        return Ok(None);
    }
    let mut parser = serde_json::Deserializer::from_str(line);
    match (parser.deserialize_map(Field(field)), parser.end()) {
        (Ok(Some(text)), Ok(())) => Ok(Some(text)),
        _ => Err(Error::Input(diagnose(line.trim_end(), field))),
    }
}

fn diagnose(line: &str, field: &str) -> String {
    const SHAPE: &str = "JSON Lines has one object to a line";
    match serde_json::from_str(line) {
        Ok(Value::Object(object)) if object.contains_key(field) => {
            format!(
                "the field {field:?} is not a string. Mend the line, or choose another field with --field (field= in Python)"
            )
        }
        Ok(Value::Object(object)) => {
            let names: Vec<_> = object.keys().take(FIELDS_SHOWN).collect();
            format!(
                "there is no field {field:?}, only {names:?}. Choose one with --field (field= in Python)"
            )
        }
        Ok(_) => format!("this is not a JSON object. {SHAPE}"),
        Err(error)
            if ["surrogate", "end of hex escape"]
                .iter()
                .any(|cause| error.to_string().contains(cause)) =>
        {
            format!(
                "the escape before byte {} is a lone surrogate, which is not a character. Remove it",
                error.column()
            )
        }
        Err(error) => {
            let reason = error.to_string().replace(" at line 1 column ", " at byte ");
            format!("this is not valid JSON ({reason}). {SHAPE}")
        }
    }
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

struct Field<'a>(&'a str);

impl<'de> Visitor<'de> for Field<'_> {
    type Value = Option<Cow<'de, str>>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'de>>(
        self,
        mut object: M,
    ) -> std::result::Result<Self::Value, M::Error> {
        let mut text = None;
        while let Some(Text(name)) = object.next_key()? {
            if name == self.0 {
                text = Some(object.next_value::<Text>()?.0);
            } else {
                object.next_value::<IgnoredAny>()?;
            }
        }
        Ok(text)
    }
}
