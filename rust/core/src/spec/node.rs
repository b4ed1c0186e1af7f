//! A part of a tokenizer.json that knows its place in the file.

use std::fmt::Display;

use serde_json::Value;

use crate::{Error, Result};

const MAX_STEPS: usize = 64;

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

    pub fn at(&self, index: usize) -> Self {
        Self { value: &self.value[index], path: format!("{}[{index}]", self.path) }
    }

    /// A true or false field, or `default` where it is absent or null.
    pub fn flag(&self, key: &str, default: bool) -> Result<bool> {
        match &self.value[key] {
            Value::Null => Ok(default),
            value => value.as_bool().ok_or_else(|| self.get(key).error("expected true or false")),
        }
    }

    pub fn char(&self) -> Result<char> {
        self.text()?.parse().map_err(|_| self.error("expected one character"))
    }

    /// The items of a list. Null has none.
    pub fn items(&self) -> Result<Vec<Self>> {
        match self.value {
            Value::Null => Ok(Vec::new()),
            Value::Array(items) => Ok((0..items.len()).map(|index| self.at(index)).collect()),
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
            .ok_or_else(|| self.error("expected a whole number"))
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
            "Sequence" if self.value[key].is_null() => Err(self.get(key).error("expected a list")),
            "Sequence" => {
                let members = self.get(key).items()?.into_iter().map(|item| item.members(key));
                let members: Vec<_> =
                    members.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
                if members.len() > MAX_STEPS {
                    Err(self.unsupported(format!("a Sequence of over {MAX_STEPS}")))
                } else {
                    Ok(members)
                }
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
        self.error(format!(
            "{what} is not supported. Load this tokenizer with the tokenizers library instead"
        ))
    }

    pub fn error(&self, message: impl Display) -> Error {
        Error::Spec(format!("{}: {message}", self.path))
    }
}
