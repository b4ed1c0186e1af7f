//! Which tokens an extension may add.

use std::borrow::Cow;
use std::str::Utf8Error;
use std::sync::atomic::{AtomicU64, Ordering};

use hashbrown::HashSet;

use super::engine::Rules;
use super::extension::Settings;
use crate::models::Merge;
use crate::vocab::{Kind, Vocab, fallback_byte};
use crate::{Tokenizer, byte_level};

pub struct Growth<'a> {
    settings: &'a Settings,
    /// The old tokens, then the new.
    pub vocab: Vocab,
    pub merges: Vec<Merge>,
    pub counts: Vec<u64>,
    /// The old tokens, and whatever tokenizer.json would spell as it does one of them.
    taken: HashSet<Cow<'a, [u8]>>,
    marker: char,
    /// Llama 2 has no split, yet none of its tokens goes on into the next word.
    keeps_words_apart: bool,
    done: &'a AtomicU64,
}

impl<'a> Growth<'a> {
    pub fn new(start: &'a Tokenizer, settings: &'a Settings, done: &'a AtomicU64) -> Self {
        let (vocab, marker) = (&start.vocab, start.space_marker());
        let ids = 0..vocab.size() as u32;
        let mut taken: HashSet<_> = ids.clone().map(|id| Cow::from(vocab.token(id))).collect();
        let is_byte_level = start.model.is_byte_level();
        if is_byte_level {
            let added = ids.filter(|&id| vocab.kind(id as usize) == Kind::Verbatim);
            taken.extend(
                added.filter_map(|id| byte_level::unspell(&vocab.spelling(id))).map(Cow::from),
            );
        }
        let keeps_words_apart =
            !is_byte_level && !vocab.model_tokens().any(|(_, token)| joins_words(token, marker));
        let (vocab, merges, counts) = (vocab.clone(), Vec::new(), Vec::new());
        Self { settings, vocab, merges, counts, taken, marker, keeps_words_apart, done }
    }

    fn refuses(&self, token: &[u8], sides: [&[u8]; 2], kind: Kind) -> bool {
        let Settings { options, keep_ascii, .. } = self.settings;
        let is_plain = |text: &str| {
            text.chars().all(|c| c.is_ascii() || kind == Kind::Text && c == self.marker)
        };
        options.max_token_bytes.is_some_and(|most| token.len() > most)
            || *keep_ascii && str::from_utf8(token).is_ok_and(is_plain)
            // From an old token that breaks a character, the way to whole ones leads through more.
            || options.whole_chars && is_ragged(token) && !sides.into_iter().any(is_ragged)
            || self.keeps_words_apart && joins_words(token, self.marker)
            || kind == Kind::Text && fallback_byte(token).is_some()
            || self.taken.contains(token)
    }
}

/// Whether it is several bytes, but neither whole characters nor the start of one.
fn is_ragged(token: &[u8]) -> bool {
    let is_start = |error: Utf8Error| error.valid_up_to() == 0 && error.error_len().is_none();
    token.len() > 1 && str::from_utf8(token).is_err_and(|error| !is_start(error))
}

fn joins_words(token: &[u8], marker: char) -> bool {
    str::from_utf8(token).is_ok_and(|text| text.trim_start_matches(marker).contains(marker))
}

impl Rules for Growth<'_> {
    fn join(&mut self, left: u32, right: u32, count: u64) -> Option<u32> {
        let sides = [left, right].map(|id| self.vocab.token(id));
        let (token, kind) = (sides.concat(), self.vocab.kind(left as usize));
        if self.refuses(&token, sides, kind) {
            return None;
        }
        let id = self.vocab.push(&token, kind);
        self.merges.push(Merge { left, right, id });
        self.counts.push(count);
        self.done.store(self.merges.len() as u64, Ordering::Relaxed);
        Some(id)
    }
}
