//! Splitting by a regular expression.

use std::ops::Range;

use fancy_regex::{Regex, RegexBuilder};

use super::dialect::translate;
use crate::{Error, Result};

const MAX_PATTERN_BYTES: usize = 64 * 1024;

/// Steps back per search. Unmatched text costs a few per byte, so this is generous.
const BACKTRACK_LIMIT: usize = 50_000_000;

/// How most patterns end: whitespace, less its last character if text follows. The look-ahead
/// would need the backtracking engine, which is slow and overflows on long runs, so it is done here.
const SPACE_TAIL: &str = r"|\s+(?!\S)|\s+";

pub struct Pattern {
    source: String,
    builder: Box<RegexBuilder>,
    shared: Search,
}

/// A compiled pattern.
pub struct Search {
    regex: Regex,
    has_space_tail: bool,
}

impl Pattern {
    pub fn new(source: &str) -> Result<Self> {
        if source.is_empty() || source.len() > MAX_PATTERN_BYTES {
            return Err(Error::Option(format!(
                "a pattern must be 1 to {MAX_PATTERN_BYTES} bytes long"
            )));
        }
        let bad = |reason: String| {
            Error::Option(format!("the pattern '{source}' cannot be used: {reason}"))
        };
        // The source goes first so that positions in the message are the user's own.
        builder_for(source).build().map_err(|error| bad(describe(&error)))?;
        let translated = translate(source).map_err(|reason| bad(reason.into()))?;
        let head = translated.strip_suffix(SPACE_TAIL).filter(|head| !head.ends_with('\\'));
        let builder =
            builder_for(&head.map_or(translated.clone(), |head| format!(r"{head}|(\s+)")));
        let regex = builder.build().map_err(|error| bad(describe(&error)))?;
        let shared = Search { regex, has_space_tail: head.is_some() };
        Ok(Self { source: source.into(), builder: builder.into(), shared })
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub(super) fn shared(&self) -> &Search {
        &self.shared
    }

    /// A copy for one thread, which then does not contend for the caches of the shared one.
    pub(super) fn copy(&self) -> Search {
        Search {
            regex: self.builder.build().expect("it was built before"),
            has_space_tail: self.shared.has_space_tail,
        }
    }
}

impl Search {
    fn find(&self, text: &str, from: usize) -> fancy_regex::Result<Option<Range<usize>>> {
        let Some(found) = self.regex.find_from_pos(text, from)? else { return Ok(None) };
        let mut span = found.range();
        if self.has_space_tail
            && span.end < text.len()
            && let Some((last @ 1.., c)) = found.as_str().char_indices().next_back()
            && c.is_whitespace()
            && let Some(groups) = self.regex.captures_from_pos(text, span.start)?
            && groups.get(groups.len() - 1).is_some()
        {
            span.end = span.start + last;
        }
        Ok(Some(span))
    }

    /// Calls `visit` with each match, apart from an empty one where the last ended.
    pub fn for_each(
        &self,
        text: &str,
        mut visit: impl FnMut(Range<usize>) -> Result<()>,
    ) -> Result<()> {
        let gave_up = |error| {
            Error::Input(format!(
                "the pattern gave up on this text ({error}). Remove nested repeats and look-arounds from it, or use a named split"
            ))
        };
        let (mut from, mut last_end) = (0, None);
        while from <= text.len()
            && let Some(span) = self.find(text, from).map_err(gave_up)?
        {
            let step = || text[span.end..].chars().next().map_or(1, char::len_utf8);
            from = span.end + if span.is_empty() { step() } else { 0 };
            if last_end.replace(span.end) != Some(span.end) {
                visit(span)?;
            }
        }
        Ok(())
    }
}

fn builder_for(pattern: &str) -> RegexBuilder {
    let mut builder = RegexBuilder::new(pattern);
    builder.oniguruma_mode(true).multi_line(true).backtrack_limit(BACKTRACK_LIMIT);
    builder
}

/// The error with its causes, which hold the useful part.
fn describe(error: &fancy_regex::Error) -> String {
    match error {
        fancy_regex::Error::CompileError(inner) => match &**inner {
            fancy_regex::CompileError::InnerError(inner) if inner.syntax_error().is_some() => {
                let report = inner.syntax_error().map(ToString::to_string).unwrap_or_default();
                report.lines().last().unwrap_or_default().trim_start_matches("error: ").into()
            }
            _ => error.to_string(),
        },
        _ => error.to_string(),
    }
}
