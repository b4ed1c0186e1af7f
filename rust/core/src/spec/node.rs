//! A part of a tokenizer.json that knows its place in the file.

use std::fmt::Display;

use serde_json::Value;

use crate::{Error, Result};

pub struct Node<'a> {
    pub value: &'a Value,
    path: String,
}

impl<'a> Node<'a> {
    pub fn new(path: &str, value: &'a Value) -> Self {
        Self { value, path: path.into() }
    }

    /// A field, which is null if it is absent.
    pub fn get(&self, key: &str) -> Self {
        Self { value: &self.value[key], path: format!("{}.{key}", self.path) }
    }

    /// The items of a list. Null has none.
    pub fn items(&self) -> Result<Vec<Self>> {
        let item = |(index, value)| Self { value, path: format!("{}[{index}]", self.path) };
        match self.value {
            Value::Null => Ok(Vec::new()),
            Value::Array(items) => Ok(items.iter().enumerate().map(item).collect()),
            _ => Err(self.error("expected a list")),
        }
    }

    pub fn text(&self) -> Result<&'a str> {
        self.value.as_str().ok_or_else(|| self.error("expected a string"))
    }

    pub fn id(&self) -> Result<u32> {
        self.value
            .as_u64()
            .and_then(|id| id.try_into().ok())
            .ok_or_else(|| self.error("expected an id"))
    }

    /// The component's type, or "null" where there is no component.
    pub fn kind(&self) -> &'a str {
        self.value["type"].as_str().unwrap_or(if self.value.is_null() {
            "null"
        } else {
            "a component with no type"
        })
    }

    /// The component itself, or the members of the Sequence that it is, however nested.
    pub fn members(self, key: &str) -> Result<Vec<Self>> {
        match self.kind() {
            "null" => Ok(Vec::new()),
            "Sequence" => {
                let members = self.get(key).items()?.into_iter().map(|item| item.members(key));
                Ok(members.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
            }
            _ => Ok(vec![self]),
        }
    }

    /// Refuses a field unless it has one of the `supported` values.
    pub fn require(&self, key: &str, supported: &[Value]) -> Result<()> {
        let field = self.get(key);
        if supported.contains(field.value) { Ok(()) } else { Err(field.unsupported(field.value)) }
    }

    pub fn unsupported(&self, what: impl Display) -> Error {
        self.error(format!("{what} is not supported. subword runs byte-level BPE; load this one with the tokenizers library"))
    }

    pub fn error(&self, message: impl Display) -> Error {
        Error::Spec(format!("{}: {message}", self.path))
    }
}
