//! Cutting text into the words that merges never cross.

mod dialect;
mod grammar;
mod pattern;
mod window;

use fearless_simd::{Level, Simd, dispatch};

pub use grammar::Grammar;
pub use pattern::Pattern;

use crate::Result;

/// How many words are gathered before they are handed on.
const BATCH: usize = 128;

/// The most positions in one slice of bounds.
pub const MAX_BOUNDS: usize = 256;

#[derive(Clone)]
pub enum Splitter {
    Named(Grammar),
    Pattern(Box<Pattern>),
}

/// One thread's working memory for splitting with one splitter.
pub struct Scratch {
    level: Level,
    bounds: [usize; MAX_BOUNDS],
    search: Option<pattern::Search>,
}

impl Default for Scratch {
    fn default() -> Self {
        Self { level: Level::new(), bounds: [0; MAX_BOUNDS], search: None }
    }
}

impl Splitter {
    /// A splitter for a regular expression: a scanner if one implements it.
    pub fn from_pattern(pattern: &str) -> Result<Self> {
        match Grammar::ALL.into_iter().find(|grammar| grammar.pattern() == pattern) {
            Some(grammar) => Ok(Self::Named(grammar)),
            None => Ok(Self::Pattern(Box::new(Pattern::new(pattern)?))),
        }
    }

    pub fn pattern(&self) -> &str {
        match self {
            Self::Named(grammar) => grammar.pattern(),
            Self::Pattern(pattern) => pattern.source(),
        }
    }

    /// Hands `take` the words of `text` in batches. Each pair of neighbouring
    /// bounds is one non-empty word, and together the words are the whole text.
    #[inline]
    pub fn split(
        &self,
        text: &str,
        scratch: &mut Scratch,
        mut take: impl FnMut(&[usize]) -> Result<()>,
    ) -> Result<()> {
        let Scratch { level, bounds, search } = scratch;
        let mut start = 0;
        while start < text.len() {
            bounds[0] = start;
            let filled = match self {
                Self::Named(grammar) => scan_with(*level, *grammar, text, bounds),
                Self::Pattern(pattern) => {
                    search.get_or_insert_with(|| pattern.search()).fill(text, bounds)?
                }
            };
            take(&bounds[..filled])?;
            start = bounds[filled - 1];
        }
        Ok(())
    }
}

fn scan_with(
    level: Level,
    grammar: Grammar,
    text: &str,
    bounds: &mut [usize; MAX_BOUNDS],
) -> usize {
    dispatch!(level, simd => scan(simd, grammar, text, bounds))
}

/// Adds word ends after `bounds[0]`, and returns how many bounds there then are.
#[inline(always)]
fn scan<S: Simd>(simd: S, grammar: Grammar, text: &str, bounds: &mut [usize; MAX_BOUNDS]) -> usize {
    let (mut start, mut filled) = (bounds[0], 1);
    while filled < BATCH && start < text.len() {
        let mut cuts = window::cuts(simd, grammar, text, start);
        if cuts == 0 {
            start = grammar.word_end(text, start);
            bounds[filled] = start;
            filled += 1;
            continue;
        }
        let (found, last) = (cuts.count_ones() as usize, cuts.ilog2() as usize);
        // Sixteen at a time, spare ones included: a branch per word would mispredict.
        for group in bounds[filled..filled + 64].as_chunks_mut::<16>().0 {
            for bound in group {
                *bound = start + cuts.trailing_zeros() as usize;
                cuts &= cuts.wrapping_sub(1);
            }
            if cuts == 0 {
                break;
            }
        }
        filled += found;
        start += last;
    }
    filled
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{awkward_text, seeded};

    /// The portable code, and every instruction set that this processor has.
    fn levels() -> Vec<Level> {
        let best = Level::new();
        let mut levels = vec![Level::fallback(), Level::baseline(), best];
        #[cfg(target_arch = "x86_64")]
        levels.extend(
            [best.as_sse4_2().map(Level::Sse4_2), best.as_avx2().map(Level::Avx2)]
                .into_iter()
                .flatten(),
        );
        levels
    }

    fn word_ends(splitter: &Splitter, text: &str, scratch: &mut Scratch) -> Vec<usize> {
        let mut ends = Vec::new();
        let gather = |bounds: &[usize]| {
            ends.extend(&bounds[1..]);
            Ok(())
        };
        splitter.split(text, scratch, gather).unwrap();
        ends
    }

    #[test]
    fn scanners_equal_their_patterns_at_every_window_offset() {
        for grammar in Grammar::ALL {
            let regex = fancy_regex::Regex::new(grammar.pattern()).unwrap();
            proptest!(seeded(150), |(text in awkward_text())| {
                for shift in 0..=64 {
                    let text = "x".repeat(shift) + &text;
                    let expected: Vec<_> = regex.find_iter(&text).map(|m| m.unwrap().end()).collect();
                    for level in levels() {
                        let mut scratch = Scratch { level, ..Scratch::default() };
                        let ends = word_ends(&Splitter::Named(grammar), &text, &mut scratch);
                        prop_assert_eq!(&ends, &expected, "{:?} on {:?}", grammar, text);
                    }
                    for (&start, &end) in [0].iter().chain(&expected).zip(&expected) {
                        prop_assert_eq!(grammar.word_end(&text, start), end);
                    }
                }
            });
        }
    }

    #[test]
    fn a_pattern_keeps_unmatched_text_and_cuts_at_empty_matches() {
        let ends = |pattern, text| {
            word_ends(&Splitter::from_pattern(pattern).unwrap(), text, &mut Scratch::default())
        };
        assert_eq!(ends(r"\d+", "ab12c"), [2, 4, 5]);
        assert_eq!(ends(r"(?=[A-Z])", "oneTwoThree"), [3, 6, 11]);
        assert_eq!(ends(r"\d", &"a1".repeat(300)), (1..=600).collect::<Vec<_>>());
    }
}
