//! From ids back to bytes.

use std::fmt::Display;

use crate::{Error, Result, Tokenizer};

impl Tokenizer {
    /// Appends the bytes of one id to `out`.
    #[inline]
    pub fn decode_id(&self, id: i64, skip_special: bool, out: &mut Vec<u8>) -> Result<()> {
        match usize::try_from(id).ok().and_then(|index| self.is_special.get(index)) {
            None => return Err(self.unknown_id(id)),
            Some(true) if skip_special => {}
            Some(_) => self.vocab.append_to(id as u32, out),
        }
        Ok(())
    }

    #[cold]
    pub fn unknown_id(&self, id: impl Display) -> Error {
        let last = self.vocab_size() - 1;
        Error::Input(format!(
            "id {id} is not in the vocabulary, whose ids run from 0 to {last}. Is this the tokenizer that made it?"
        ))
    }
}
