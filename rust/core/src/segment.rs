//! The front of the pipeline, shared by training and encoding: special tokens, normalise, split.

use std::ops::Range;

use crate::normalize::{self, Normalized, Normalizer};
use crate::parallel::Stop;
use crate::split::{self, Splitter};
use crate::{Result, SpecialTokens};

#[derive(Clone)]
pub struct Segmenter {
    pub special: SpecialTokens,
    pub normalizer: Normalizer,
    pub splitter: Splitter,
}

/// One thread's working memory for one segmenter.
#[derive(Default)]
pub struct Scratch {
    normalized: Normalized,
    split: split::Scratch,
}

/// A batch of words.
pub struct Words<'a> {
    /// Normalised text that holds no special token.
    pub text: &'a str,
    /// Each pair of neighbours is one word of `text`.
    pub bounds: &'a [usize],
    normalized: &'a Normalized,
    offset: usize,
}

impl Words<'_> {
    /// The bytes of the document that a span of `text` came from.
    #[inline]
    pub fn original(&self, span: Range<usize>) -> Range<usize> {
        let span = self.normalized.original(span);
        self.offset + span.start..self.offset + span.end
    }
}

/// Receives the parts of a document in order.
pub trait Visitor {
    /// Whether the visitor calls [`Words::original`].
    const OFFSETS: bool;

    fn words(&mut self, words: &Words, stop: &Stop) -> Result<()>;

    /// `index` is the token's place among the special tokens.
    fn special(&mut self, index: usize, span: Range<usize>);
}

impl Segmenter {
    /// The most text that is done sooner than a thread could help, or Ctrl-C be missed.
    /// A pattern can take quadratic time.
    pub fn small_job_bytes(&self) -> usize {
        if matches!(self.splitter, Splitter::Pattern(_)) { 4096 } else { 64 * 1024 }
    }

    #[inline]
    pub(crate) fn visit<V: Visitor>(
        &self,
        document: &str,
        parse_special: bool,
        scratch: &mut Scratch,
        stop: &Stop,
        visitor: &mut V,
    ) -> Result<()> {
        for (plain, special) in self.special.split(document, parse_special) {
            let (offset, plain) = (plain.start, &document[plain]);
            self.normalizer.apply(plain, V::OFFSETS, &mut scratch.normalized);
            let normalized = &scratch.normalized;
            let text = normalized.text(plain);
            self.splitter.split(text, &mut scratch.split, |bounds| {
                stop.check()?;
                visitor.words(&Words { text, bounds, normalized, offset }, stop)
            })?;
            if let Some((index, span)) = special {
                visitor.special(index, span);
            }
        }
        Ok(())
    }

    /// The last place where `text` can be cut, with each side then segmented alone
    /// to the same effect, whatever follows `text` and whether or not special tokens are parsed.
    pub(crate) fn last_safe_cut(&self, text: &str) -> Option<usize> {
        let Splitter::Named(grammar) = self.splitter else { return None };
        let mut out = Normalized::default();
        let mut edges = |segment: Range<usize>| {
            self.normalizer.apply(&text[segment.clone()], false, &mut out);
            let chars = out.text(&text[segment]).chars();
            chars.clone().next().zip(chars.last()).expect("no step deletes text")
        };
        // The last segment may be unfinished, and so may a special token near the end.
        let mut end = normalize::segment_start(text, text.len());
        let mut after: Option<(Range<usize>, char)> = None;
        while end > 0 {
            let start = normalize::segment_start(text, end);
            let (first, last) = edges(start..end);
            if let Some((next, next_first)) = after
                && grammar.can_cut(last, next_first)
                && next.end + self.special.reach() <= text.len()
                && !self.special.overlaps(text, start..next.end)
            {
                return Some(end);
            }
            after = Some((start..end, first));
            end = start;
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::normalize::Step;
    use crate::split::Grammar;
    use crate::testing::{awkward_text, seeded};

    impl Visitor for Vec<String> {
        const OFFSETS: bool = false;

        fn words(&mut self, words: &Words, _: &Stop) -> Result<()> {
            self.extend(words.bounds.windows(2).map(|word| words.text[word[0]..word[1]].into()));
            Ok(())
        }

        fn special(&mut self, index: usize, _: Range<usize>) {
            self.push(format!("special {index}"));
        }
    }

    proptest! {
        #![proptest_config(seeded(1500))]

        #[test]
        fn a_safe_cut_changes_nothing(
            text in awkward_text(),
            grammar in prop::sample::select(&Grammar::ALL[..]),
            steps in prop::sample::subsequence(&[Step::Nfc, Step::Nfkc, Step::Lowercase][..], 0..=2),
            special in prop::sample::subsequence(&["<s>", "s> <", "a1"][..], 0..=3),
            parse_special: bool,
        ) {
            let segmenter = Segmenter {
                special: SpecialTokens::new(special.into_iter().map(String::from).collect()).unwrap(),
                normalizer: Normalizer { steps },
                splitter: Splitter::Named(grammar),
            };
            let parts = |pieces: &[&str]| {
                let mut parts = Vec::new();
                for piece in pieces {
                    let (mut scratch, stop) = (Scratch::default(), Stop::default());
                    segmenter.visit(piece, parse_special, &mut scratch, &stop, &mut parts).unwrap();
                }
                parts
            };
            let whole = parts(&[&text]);
            let mut cuts: Vec<_> = text.char_indices().filter_map(|(seen, _)| segmenter.last_safe_cut(&text[..seen])).collect();
            cuts.dedup();
            for cut in cuts {
                prop_assert_eq!(&parts(&[&text[..cut], &text[cut..]]), &whole, "cut at {}", cut);
            }
        }
    }
}
