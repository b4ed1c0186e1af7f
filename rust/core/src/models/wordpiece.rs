//! WordPiece: the longest token that fits, again and again.

use super::Output;
use super::trie::{ROOTS, Trie};
use crate::unicode;
use crate::vocab::Vocab;

const FIRST: u32 = ROOTS[0];
const LATER: u32 = ROOTS[1];

pub struct WordPiece {
    trie: Trie,
    pub unknown: u32,
    /// What marks a token that goes on a word, such as `##`.
    pub prefix: String,
    /// A word of more characters is unknown.
    pub max_chars: usize,
}

impl WordPiece {
    pub fn new(vocab: &Vocab, unknown: u32, prefix: String, max_chars: usize) -> Self {
        let mut trie = Trie::with_room_for(2 * vocab.size());
        for (id, token) in vocab.model_tokens() {
            trie.insert(FIRST, token, id);
            if let Some(rest) = token.strip_prefix(prefix.as_bytes()) {
                trie.insert(LATER, rest, id);
            }
        }
        Self { trie, unknown, prefix, max_chars }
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
        let (mut start, mut root) = (0, FIRST);
        while start < word.len() {
            let mut longest = None;
            self.trie.prefixes(root, unicode::code_points_with_ends(word, start), |id, end| {
                if out.allows(id) {
                    longest = Some((id, end));
                }
            });
            let (id, end) = longest?;
            out.push(id, start..end);
            (start, root) = (end, LATER);
        }
        Some(())
    }
}
