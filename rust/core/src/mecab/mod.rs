//! MeCab's cuts. MeCab itself runs outside, so text takes two passes.
//!
//! The first gathers the [`Passages`] that MeCab must read, and turns its replies into [`Cuts`].
//! The second is the ordinary one, in which those cuts are added to the splitter's.

mod cuts;
mod passages;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use cuts::Cuts;
pub use passages::{Passages, Reader};

use crate::unicode::{self, HOLDS_JAPANESE};

/// How a tokenizer uses MeCab.
#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Mecab {
    /// Whether every cut counts, as in Japanese BERT, or only those beside kana or Han.
    pub all_cuts: bool,
    /// Whether MeCab reads each line alone. Only then can a document be streamed.
    pub by_line: bool,
    /// Whether a cut inside a grapheme is ignored.
    pub whole_graphemes: bool,
    /// Whether to lowercase each word after MeCab has seen its case.
    pub lowercase: bool,
    /// Which dictionaries. That is for whoever runs MeCab to read.
    pub dictionary: Value,
}

impl Mecab {
    /// The settings of every model but Japanese BERT.
    pub(crate) fn beside_japanese(dictionary: Value) -> Self {
        Self { all_cuts: false, by_line: true, whole_graphemes: true, lowercase: false, dictionary }
    }

    /// Whether MeCab may be needed for `text`, which is not yet normalised.
    #[inline]
    pub fn may_cut(&self, text: &str) -> bool {
        self.all_cuts || find_japanese(text, 0).is_some()
    }

    /// As `may_cut`, for JSON, which can spell a character as `\u732b`.
    pub(crate) fn may_cut_json(&self, json: &str) -> bool {
        let is_suspect = |at: usize| {
            let code = json.get(at + 2..at + 6).and_then(|hex| u32::from_str_radix(hex, 16).ok());
            // Halves of a pair are not characters.
            code.and_then(char::from_u32).is_none_or(|c| unicode::actions(c) & HOLDS_JAPANESE != 0)
        };
        self.may_cut(json) || memchr::memmem::find_iter(json.as_bytes(), br"\u").any(is_suspect)
    }

    /// Whether MeCab finds the same words on the two sides of a cut, whatever lies across it.
    pub(crate) fn can_cut(&self, before: char, after: char) -> bool {
        self.by_line && (is_line_end(before) || is_line_end(after))
    }
}

fn is_line_end(c: char) -> bool {
    matches!(c, '\n' | '\r')
}

/// The next character that is kana or Han, or that normalising turns into some.
#[inline]
fn find_japanese(text: &str, from: usize) -> Option<usize> {
    const BLOCK: usize = 32;
    const LOWEST_LEAD: u8 = 0xE2;
    let bytes = text.as_bytes();
    let is_japanese = |&at: &usize| {
        bytes[at] >= LOWEST_LEAD
            && unicode::decode(&bytes[at..])
                .is_some_and(|(code, _)| unicode::actions(code) & HOLDS_JAPANESE != 0)
    };
    let search = |start: usize, block: &[u8]| {
        let highest = block.iter().fold(0, |highest, &byte| byte.max(highest));
        (highest >= LOWEST_LEAD).then(|| (start..start + block.len()).find(is_japanese)).flatten()
    };
    let (blocks, rest) = bytes[from..].as_chunks::<BLOCK>();
    let mut blocks = blocks.iter().zip((from..).step_by(BLOCK));
    blocks
        .find_map(|(block, start)| search(start, block))
        .or_else(|| search(bytes.len() - rest.len(), rest))
}

#[cfg(test)]
mod tests {
    use unicode_normalization::UnicodeNormalization;

    use super::*;
    use crate::unicode::JAPANESE;

    #[test]
    fn the_search_misses_nothing_that_is_or_becomes_japanese() {
        for c in '\0'..=char::MAX {
            let expected = c.nfkc().chain([c]).any(|c| unicode::actions(c) & JAPANESE != 0);
            assert_eq!(find_japanese(c.encode_utf8(&mut [0; 4]), 0).is_some(), expected, "{c:?}");
        }
        for at in 0..100 {
            assert_eq!(find_japanese(&format!("猫{}猫’", "a".repeat(at)), 3), Some(3 + at));
        }
    }
}
