//! WordPiece: the longest token that fits, again and again.

use super::Output;
use super::trie::Trie;
use crate::vocab::Vocab;
use crate::{Result, unicode};

pub struct WordPiece {
    /// All tokens, and those with the prefix less that.
    first: Trie,
    later: Trie,
    pub unknown: u32,
    /// What marks a token that goes on a word, such as `##`.
    pub prefix: String,
    /// A word of more characters is unknown.
    pub max_chars: usize,
}

impl WordPiece {
    pub fn new(vocab: &Vocab, unknown: u32, prefix: String, max_chars: usize) -> Result<Self> {
        let later = vocab
            .model_tokens()
            .filter_map(|(id, token)| Some((id, token.strip_prefix(prefix.as_bytes())?)));
        Ok(Self {
            first: Trie::new(vocab.model_tokens())?,
            later: Trie::new(later)?,
            unknown,
            prefix,
            max_chars,
        })
    }

    #[inline]
    pub fn encode<const OFFSETS: bool>(&self, word: &[u8], out: &mut Output<OFFSETS>) {
        let before = out.items.len();
        let too_long = word.len() > self.max_chars && unicode::count_chars(word) > self.max_chars;
        if too_long || self.cover(word, out).is_none() {
            out.items.truncate(before);
            out.push_stand_in(self.unknown, 0..word.len());
        }
    }

    /// Adds tokens until the word is covered, or fails where none fits.
    #[inline]
    fn cover<const OFFSETS: bool>(&self, word: &[u8], out: &mut Output<OFFSETS>) -> Option<()> {
        let (mut start, mut trie) = (0, &self.first);
        while start < word.len() {
            let (mut id, mut length) = trie.longest(&word[start..])?;
            while !out.allows(id) {
                (id, length) = trie.longest(&word[start..start + length - 1])?;
            }
            out.push(id, start..start + length);
            (start, trie) = (start + length, &self.later);
        }
        Some(())
    }
}
