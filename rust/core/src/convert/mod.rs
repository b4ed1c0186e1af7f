//! The formats that hold only a vocabulary. A tokenizer that one would change is refused.

mod tiktoken;
mod vocab_txt;

pub use vocab_txt::{JapaneseBert, PYTHON_SPACES};

use crate::{AddedToken, Tokenizer};

impl Tokenizer {
    fn has_ordinary_added_tokens(&self) -> bool {
        let normalizes = !self.segmenter.normalizer.steps.is_empty();
        let is_plain = |token: &AddedToken| {
            token.special
                && !(token.lstrip
                    || token.rstrip
                    || token.single_word
                    || token.normalized && normalizes)
        };
        !self.segmenter.added.all.iter().all(is_plain)
    }
}
