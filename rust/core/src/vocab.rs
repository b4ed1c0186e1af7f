//! Every token, by id.

use std::borrow::Cow;
use std::fmt::Write;

use crate::byte_level::{self, BYTE_OF_ID};

/// The most ids in a vocabulary.
pub const MAX_SIZE: usize = 1 << 24;

/// The most ids that may have no token.
pub const MAX_GAPS: usize = 1 << 20;

/// Byte strings laid end to end.
#[derive(Clone)]
pub struct Strings {
    bytes: Vec<u8>,
    /// String `index` is `bytes[bounds[index]..bounds[index + 1]]`.
    bounds: Vec<usize>,
}

impl Default for Strings {
    fn default() -> Self {
        Self { bytes: Vec::new(), bounds: vec![0] }
    }
}

impl Strings {
    #[inline]
    pub fn get(&self, index: u32) -> &[u8] {
        &self.bytes[self.bounds[index as usize]..self.bounds[index as usize + 1]]
    }

    pub fn push(&mut self, string: &[u8]) {
        self.bytes.extend_from_slice(string);
        self.bounds.push(self.bytes.len());
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// A token of a byte-level model, held as the bytes that its spelling stands for.
    Bytes,
    /// A token of any other model.
    Text,
    /// A token that the model cannot make, held as it is spelled.
    Verbatim,
    /// An id with no token.
    Missing,
}

#[derive(Clone, Default)]
pub struct Vocab {
    tokens: Strings,
    kinds: Vec<Kind>,
    /// By id: whether it is a control token.
    pub is_special: Vec<bool>,
}

impl Vocab {
    /// The 256 bytes, in GPT-2's order.
    pub fn of_bytes() -> Self {
        let mut vocab = Self::default();
        BYTE_OF_ID.iter().for_each(|&byte| _ = vocab.push(&[byte], Kind::Bytes));
        vocab
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.kinds.len()
    }

    #[inline]
    pub fn token(&self, id: u32) -> &[u8] {
        self.tokens.get(id)
    }

    #[inline]
    pub fn kind(&self, id: usize) -> Kind {
        self.kinds.get(id).copied().unwrap_or(Kind::Missing)
    }

    /// The tokens that the model can make.
    pub fn model_tokens(&self) -> impl Iterator<Item = (u32, &[u8])> + Clone {
        let ids = (0..self.size() as u32)
            .filter(|&id| matches!(self.kinds[id as usize], Kind::Bytes | Kind::Text));
        ids.map(|id| (id, self.token(id)))
    }

    /// The ids of the tokens `<0x00>` to `<0xFF>`.
    pub fn fallback_ids(&self) -> [Option<u32>; 256] {
        let mut ids = [None; 256];
        for (id, token) in self.model_tokens() {
            if let Some(byte) =
                fallback_byte(token).filter(|_| !token[3..].iter().any(u8::is_ascii_lowercase))
            {
                ids[byte as usize] = Some(id);
            }
        }
        ids
    }

    /// Adds a token, and returns its id.
    pub fn push(&mut self, token: &[u8], kind: Kind) -> u32 {
        self.tokens.push(token);
        self.kinds.push(kind);
        self.is_special.push(false);
        self.size() as u32 - 1
    }

    pub fn push_special(&mut self, text: &str) -> u32 {
        let id = self.push(text.as_bytes(), Kind::Verbatim);
        self.is_special[id as usize] = true;
        id
    }

    /// A token as tokenizer.json spells it.
    pub fn spelling(&self, id: u32) -> Cow<'_, str> {
        match self.kinds[id as usize] {
            Kind::Bytes => byte_level::spell(self.token(id)).collect(),
            _ => String::from_utf8_lossy(self.token(id)),
        }
    }

    /// A token for reading: its text, with `<0xE5>` for a byte that is only part of a character.
    pub fn piece(&self, id: u32) -> String {
        let mut piece = String::new();
        for part in self.token(id).utf8_chunks() {
            piece += part.valid();
            part.invalid().iter().for_each(|byte| _ = write!(piece, "<0x{byte:02X}>"));
        }
        piece
    }
}

/// The byte that a token such as `<0xE5>` stands for.
#[inline]
pub fn fallback_byte(token: &[u8]) -> Option<u8> {
    let &[b'<', b'0', b'x', high, low, b'>'] = token else { return None };
    Some((char::from(high).to_digit(16)? * 16 + char::from(low).to_digit(16)?) as u8)
}
