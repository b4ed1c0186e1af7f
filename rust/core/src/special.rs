//! Finding special tokens in text.

use std::ops::Range;

use aho_corasick::{AhoCorasick, Input, MatchKind};

use crate::{Error, Result};

/// The longest special token, in bytes.
const MAX_BYTES: usize = 1024;

type Found = (usize, Range<usize>);

/// A list of special tokens. Where two overlap, the leftmost and then the longest wins.
#[derive(Clone, Default)]
pub struct SpecialTokens {
    texts: Vec<String>,
    matcher: Option<AhoCorasick>,
}

impl SpecialTokens {
    pub fn new(texts: Vec<String>) -> Result<Self> {
        if texts.iter().any(|text| !(1..=MAX_BYTES).contains(&text.len())) {
            return Err(Error::Option(format!(
                "a special token must be 1 to {MAX_BYTES} bytes long"
            )));
        }
        let matcher = (!texts.is_empty())
            .then(|| AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&texts))
            .transpose()
            .map_err(|error| Error::Option(format!("too many special tokens: {error}")))?;
        Ok(Self { texts, matcher })
    }

    pub fn texts(&self) -> &[String] {
        &self.texts
    }

    /// The length in bytes of the longest token.
    pub fn reach(&self) -> usize {
        self.matcher.as_ref().map_or(0, AhoCorasick::max_pattern_len)
    }

    /// Each stretch of ordinary text, perhaps empty, with the token that ends it:
    /// its index in the list, and its span. Without `parse`, all text is ordinary.
    #[inline]
    pub fn split(
        &self,
        text: &str,
        parse: bool,
    ) -> impl Iterator<Item = (Range<usize>, Option<Found>)> {
        let matcher = self.matcher.as_ref().filter(|_| parse);
        let mut next = Some(0);
        std::iter::from_fn(move || {
            let from = next?;
            let found = matcher.and_then(|matcher| matcher.find(Input::new(text).range(from..)));
            next = found.map(|found| found.end());
            let plain = from..found.map_or(text.len(), |found| found.start());
            Some((plain, found.map(|found| (found.pattern().as_usize(), found.range()))))
        })
    }

    /// Whether a token is spelled over any part of `span`.
    pub fn overlaps(&self, text: &str, span: Range<usize>) -> bool {
        let Some(matcher) = &self.matcher else { return false };
        let near = &text.as_bytes()[..text.len().min(span.end + self.reach())];
        let mut from = span.start.saturating_sub(self.reach());
        // Of the tokens that start at one place, the longest is found, and it reaches furthest.
        while let Some(found) = matcher.find(Input::new(near).range(from..)) {
            if found.end() > span.start {
                return found.start() < span.end;
            }
            from = found.start() + 1;
        }
        false
    }
}
