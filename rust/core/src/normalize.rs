//! Unicode normalisation and lowercasing, with a way back to the original offsets.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

use crate::unicode::{self, JOINS_PREVIOUS, LOWERCASE_ACTS, NFC_ACTS, NFKC_ACTS};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Nfc,
    Nfkc,
    /// One character at a time, as in `tokenizers`: a final Σ becomes σ.
    Lowercase,
}

/// A run of steps, applied in order.
#[derive(Clone, Debug, Default)]
pub struct Normalizer {
    pub steps: Vec<Step>,
}

/// What each step made of one text. Reused from text to text.
#[derive(Default)]
pub struct Normalized {
    stages: Vec<Stage>,
}

#[derive(Default)]
struct Stage {
    text: String,
    /// In order. Bytes between edits correspond one to one.
    edits: Vec<Edit>,
}

struct Edit {
    input: Range<usize>,
    output: Range<usize>,
}

impl Normalizer {
    /// Normalises `text` into `out`. [`Normalized::original`] works only with `align`.
    #[inline]
    pub fn apply(&self, text: &str, align: bool, out: &mut Normalized) {
        out.stages.resize_with(self.steps.len(), Stage::default);
        let mut input = text;
        for (step, stage) in self.steps.iter().zip(&mut out.stages) {
            step.apply(input, align, stage);
            input = &stage.text;
        }
    }
}

impl Normalized {
    /// The result, given the text that was normalised.
    #[inline]
    pub fn text<'a>(&'a self, original: &'a str) -> &'a str {
        self.stages.last().map_or(original, |stage| &stage.text)
    }

    /// The span of the original that covers all that a non-empty `span` came from.
    #[inline]
    pub fn original(&self, span: Range<usize>) -> Range<usize> {
        self.stages.iter().rfold(span, |span, stage| {
            stage.source(span.start).start..stage.source(span.end - 1).end
        })
    }
}

impl Stage {
    /// The input bytes behind one output byte.
    fn source(&self, at: usize) -> Range<usize> {
        let earlier = self.edits.partition_point(|edit| edit.output.start <= at);
        let source = match self.edits[..earlier].last() {
            Some(edit) if at < edit.output.end => return edit.input.clone(),
            Some(edit) => at - edit.output.end + edit.input.end,
            None => at,
        };
        source..source + 1
    }

    /// Notes that the text from `written` on replaces `input`, less the ends that they share.
    fn record(&mut self, text: &str, input: Range<usize>, written: usize) {
        let (old, new) = (&text[input.clone()], &self.text[written..]);
        if old == new {
            return;
        }
        // Each side keeps a character, so that nothing appears from nowhere or goes uncovered.
        let room = old.len().min(new.len()) - 1;
        let head = shared_bytes(old.chars().zip(new.chars()), room);
        let tail = shared_bytes(old.chars().rev().zip(new.chars().rev()), room - head);
        self.edits.push(Edit {
            input: input.start + head..input.end - tail,
            output: written + head..self.text.len() - tail,
        });
    }
}

/// The length of the leading characters that agree, within `most` bytes.
fn shared_bytes(pairs: impl Iterator<Item = (char, char)>, most: usize) -> usize {
    let mut length = 0;
    for (old, new) in pairs {
        if old != new || length + old.len_utf8() > most {
            break;
        }
        length += old.len_utf8();
    }
    length
}

impl Step {
    /// Copies the text that the step leaves alone, and rewrites each segment that it acts on.
    fn apply(self, text: &str, align: bool, out: &mut Stage) {
        out.text.clear();
        out.edits.clear();
        let mut copied = 0;
        while let Some(segment) = self.next_segment(text, copied) {
            out.text.push_str(&text[copied..segment.start]);
            copied = segment.end;
            let written = out.text.len();
            let chars = text[segment.clone()].chars();
            match self {
                Self::Nfc => out.text.extend(chars.nfc()),
                Self::Nfkc => out.text.extend(chars.nfkc()),
                Self::Lowercase => out.text.extend(chars.flat_map(char::to_lowercase)),
            }
            if align {
                out.record(text, segment, written);
            }
        }
        out.text.push_str(&text[copied..]);
        if self == Self::Lowercase {
            out.text.make_ascii_lowercase();
        }
    }

    /// The next span that the step may change and that can be rewritten on its own.
    /// ASCII capitals are left for one pass at the end.
    fn next_segment(self, text: &str, from: usize) -> Option<Range<usize>> {
        let acts = match self {
            Self::Nfc => NFC_ACTS,
            Self::Nfkc => NFKC_ACTS,
            Self::Lowercase => LOWERCASE_ACTS,
        };
        let (at, found) = find_non_ascii(text, from, acts)?;
        let end = at + found.len_utf8();
        Some(match self {
            Self::Lowercase => at..end,
            _ => from + segment_start(&text[from..], end - from)..segment_end(text, at),
        })
    }
}

/// The first non-ASCII character at or after `from` that has one of the `wanted` properties.
fn find_non_ascii(text: &str, from: usize, wanted: u8) -> Option<(usize, char)> {
    let mut at = from;
    loop {
        while text.as_bytes()[at..].first_chunk::<16>().is_some_and(|bytes| bytes.is_ascii()) {
            at += 16;
        }
        let start = at;
        for (offset, c) in text[start..].char_indices().take(16) {
            if !c.is_ascii() && unicode::properties(c) & wanted != 0 {
                return Some((start + offset, c));
            }
            at += c.len_utf8();
        }
        if at == text.len() {
            return None;
        }
    }
}

/// Whether text can be cut before `c` and each side normalised alone, by any steps.
pub fn starts_segment(c: char) -> bool {
    unicode::properties(c) & JOINS_PREVIOUS == 0
}

/// The start of the segment that holds the character before `end`.
pub fn segment_start(text: &str, end: usize) -> usize {
    text[..end].rfind(starts_segment).unwrap_or(0)
}

/// The end of the segment that holds the character at `start`.
pub fn segment_end(text: &str, start: usize) -> usize {
    let next = text[start..].char_indices().skip(1).find(|&(_, c)| starts_segment(c));
    next.map_or(text.len(), |(offset, _)| start + offset)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{awkward_text, seeded};

    fn run(steps: &[Step], text: &str) -> Normalized {
        let mut out = Normalized::default();
        Normalizer { steps: steps.to_vec() }.apply(text, true, &mut out);
        out
    }

    fn lowercase(chars: impl Iterator<Item = char>) -> String {
        chars.flat_map(char::to_lowercase).collect()
    }

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn equals_the_library_on_whole_text(text in awkward_text()) {
            let normalized = |steps| run(steps, &text).text(&text).to_owned();
            prop_assert_eq!(normalized(&[Step::Nfc]), text.nfc().collect::<String>());
            prop_assert_eq!(normalized(&[Step::Nfkc]), text.nfkc().collect::<String>());
            prop_assert_eq!(normalized(&[Step::Lowercase]), lowercase(text.chars()));
            prop_assert_eq!(normalized(&[Step::Nfkc, Step::Lowercase]), lowercase(text.nfkc()));
        }

        #[test]
        fn spans_are_in_order_and_cover_the_original(text in awkward_text()) {
            let out = run(&[Step::Nfkc, Step::Lowercase], &text);
            let mut last = 0..0;
            for (at, c) in out.text(&text).char_indices() {
                let span = out.original(at..at + c.len_utf8());
                prop_assert!(text.get(span.clone()).is_some_and(|source| !source.is_empty()));
                prop_assert!(last.start <= span.start && span.start <= last.end);
                last = span;
            }
            prop_assert_eq!(last.end, text.len());
        }
    }

    /// Safe cuts rest on this: no step turns a segment's start into part of the one before.
    #[test]
    fn every_step_keeps_segment_starts() {
        for c in ('\0'..=char::MAX).filter(|&c| starts_segment(c)) {
            for first in [c.nfc().next(), c.nfkc().next(), c.to_lowercase().next()] {
                assert!(first.is_some_and(starts_segment), "{c:?}");
            }
        }
    }
}
