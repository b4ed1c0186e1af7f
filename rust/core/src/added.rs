//! Added tokens: those that are found in the text itself, before the model sees it.

use std::ops::Range;

use aho_corasick::{AhoCorasick, Input, MatchKind};

use crate::normalize::Normalizer;
use crate::unicode::{self, WORD};
use crate::{Error, Result};

/// The longest added token, in bytes.
const MAX_BYTES: usize = 1024;

#[derive(Clone, Default)]
pub struct AddedToken {
    pub text: String,
    /// A control token, which text becomes only when asked.
    pub special: bool,
    /// It is found only where no word character is beside it.
    pub single_word: bool,
    /// It takes in the whitespace on its left.
    pub lstrip: bool,
    pub rstrip: bool,
    /// It is found after normalising, not before.
    pub normalized: bool,
}

impl AddedToken {
    pub fn special(text: String) -> Self {
        Self { text, special: true, ..Self::default() }
    }
}

pub struct AddedTokens {
    pub all: Vec<AddedToken>,
    pub(crate) raw: Finder,
    pub(crate) normalized: Finder,
}

/// Where two tokens overlap, the leftmost and then the longest wins.
pub(crate) struct Finder {
    /// Each token as it is looked for, and its index among all.
    tokens: Vec<(AddedToken, usize)>,
    automaton: Option<AhoCorasick>,
    all_special: bool,
}

/// A token's index among all, and its span.
type Found = (usize, Range<usize>);

impl AddedTokens {
    pub fn new(all: Vec<AddedToken>, normalizer: &Normalizer) -> Result<Self> {
        if all.iter().any(|token| !(1..=MAX_BYTES).contains(&token.text.len())) {
            return Err(Error::Option(format!(
                "a special or added token must be 1 to {MAX_BYTES} bytes long"
            )));
        }
        let (mut normalized, raw): (Vec<_>, _) =
            all.iter().cloned().zip(0..).partition(|(token, _)| token.normalized);
        for (token, _) in &mut normalized {
            token.text = normalizer.normalize(&token.text)?;
        }
        normalized.retain(|(token, _)| !token.text.is_empty());
        Ok(Self { all, raw: Finder::new(raw)?, normalized: Finder::new(normalized)? })
    }
}

impl Finder {
    fn new(tokens: Vec<(AddedToken, usize)>) -> Result<Self> {
        let texts = tokens.iter().map(|(token, _)| &token.text);
        let automaton = (!tokens.is_empty())
            .then(|| AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(texts))
            .transpose()
            .map_err(|error| Error::Option(format!("too many added tokens: {error}")))?;
        let all_special = tokens.iter().all(|(token, _)| token.special);
        Ok(Self { tokens, automaton, all_special })
    }

    /// Each token's index among all, and its text as it is looked for.
    pub fn texts(&self) -> impl Iterator<Item = (usize, &str)> {
        self.tokens.iter().map(|(token, index)| (*index, token.text.as_str()))
    }

    pub fn is_empty(&self) -> bool {
        self.tokens.is_empty()
    }

    /// The length in bytes of the longest token.
    pub fn reach(&self) -> usize {
        self.automaton.as_ref().map_or(0, AhoCorasick::max_pattern_len)
    }

    /// Each stretch of ordinary text, perhaps empty, with the token that ends it.
    #[inline(always)]
    pub fn split(
        &self,
        text: &str,
        parse_special: bool,
    ) -> impl Iterator<Item = (Range<usize>, Option<Found>)> {
        let automaton = self.automaton.as_ref().filter(|_| parse_special || !self.all_special);
        let (mut next, mut searched) = (Some(0), 0);
        std::iter::from_fn(move || {
            let from = next?;
            let found = automaton.and_then(|automaton| {
                self.find(automaton, text, from, &mut searched, parse_special)
            });
            next = found.as_ref().map(|(_, span)| span.end);
            Some((from..found.as_ref().map_or(text.len(), |(_, span)| span.start.max(from)), found))
        })
    }

    /// The next token after `searched`. Whitespace before `from` is already taken.
    fn find(
        &self,
        automaton: &AhoCorasick,
        text: &str,
        from: usize,
        searched: &mut usize,
        parse_special: bool,
    ) -> Option<Found> {
        let is_word = |c: char| unicode::class(c) & WORD != 0;
        loop {
            let found = automaton.find(Input::new(text).range(*searched..))?;
            let (token, index) = &self.tokens[found.pattern()];
            let (before, after) = (&text[..found.start()], &text[found.end()..]);
            *searched = found.end();
            if token.special && !parse_special
                || token.single_word && (before.ends_with(is_word) || after.starts_with(is_word))
            {
                continue;
            }
            // A token of whitespace may lie in what the last one took in.
            let is_taken = found.end() <= from;
            if is_taken && token.lstrip {
                continue;
            }
            let free = from.min(found.start());
            let start =
                if token.lstrip { free + before[free..].trim_end().len() } else { found.start() };
            let end = match token.rstrip {
                true if is_taken => from,
                true => text.len() - after.trim_start().len(),
                false => found.end(),
            };
            return Some((*index, start..end));
        }
    }

    /// Whether a token is spelled over any part of `span`.
    pub fn overlaps(&self, text: &str, span: Range<usize>) -> bool {
        let Some(automaton) = &self.automaton else { return false };
        let near = &text.as_bytes()[..text.len().min(span.end + self.reach())];
        let mut from = span.start.saturating_sub(self.reach());
        // Of the tokens that start at one place, the longest is found, and it reaches furthest.
        while let Some(found) = automaton.find(Input::new(near).range(from..)) {
            if found.end() > span.start {
                return found.start() < span.end;
            }
            from = found.start() + 1;
        }
        false
    }

    /// Whether, in any text, a token could span or look across a cut between two characters.
    pub fn may_bridge(&self, before: char, after: char) -> bool {
        let pair = String::from_iter([before, after]);
        self.tokens.iter().any(|(token, _)| {
            let looks_out = token.single_word || token.lstrip || token.rstrip;
            token.text.contains(&pair)
                || looks_out && (token.text.ends_with(before) || token.text.starts_with(after))
        })
    }
}
