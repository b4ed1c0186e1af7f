//! Splitting by a user's regular expression.
//!
//! The pattern is saved in tokenizer.json, where `tokenizers` reads it as
//! Oniguruma does. So it is read that way here, and what the two engines cannot
//! agree on is refused.

use fancy_regex::{Regex, RegexBuilder};

use super::{BATCH, MAX_BOUNDS};
use crate::{Error, Result};

const MAX_PATTERN_BYTES: usize = 64 * 1024;

/// Steps back per search. Unmatched text costs a few per byte, so this is generous.
const BACKTRACK_LIMIT: usize = 50_000_000;

#[derive(Clone)]
pub struct Pattern {
    source: String,
    builder: std::sync::Arc<RegexBuilder>,
}

/// One thread's copy of the pattern. A shared one would contend for its caches.
pub struct Search {
    regex: Regex,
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
        let builder = builder_for(&translate(source).map_err(|reason| bad(reason.into()))?);
        builder.build().map_err(|error| bad(describe(&error)))?;
        Ok(Self { source: source.into(), builder: builder.into() })
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub(super) fn search(&self) -> Search {
        Search { regex: self.builder.build().expect("it was built before") }
    }
}

impl Search {
    /// Adds the edges of matches after `bounds[0]`, and returns how many bounds there then are.
    pub fn fill(&self, text: &str, bounds: &mut [usize; MAX_BOUNDS]) -> Result<usize> {
        let (mut from, mut filled) = (bounds[0], 1);
        while filled < BATCH && bounds[filled - 1] < text.len() {
            let found = self.regex.find_from_pos(text, from).map_err(|error| {
                Error::Input(format!(
                    "the pattern gave up on this text ({error}). Remove nested repeats from it, or use a named split"
                ))
            })?;
            let span = found.map_or(text.len()..text.len(), |found| found.range());
            for edge in [span.start, span.end] {
                if edge > bounds[filled - 1] {
                    bounds[filled] = edge;
                    filled += 1;
                }
            }
            let step = text[span.end..].chars().next().filter(|_| span.is_empty());
            from = span.end + step.map_or(0, char::len_utf8);
        }
        Ok(filled)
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

/// Respells the word classes, where Oniguruma leaves out the zero-width joiners
/// and, outside brackets, takes in Latin-1's superscripts and fractions.
fn translate(source: &str) -> std::result::Result<String, &'static str> {
    let word_set = |negated: bool, in_brackets: bool| {
        let (not, extra) =
            (if negated { "^" } else { "" }, if in_brackets { "" } else { "¹²³¼½¾" });
        format!(r"[{not}[\w--[\u200C\u200D]]{extra}]")
    };
    let word = word_set(false, false);
    let mut out = String::new();
    let (mut rest, mut depth) = (source, 0usize);
    while let Some(first) = rest.chars().next() {
        refuse_disagreement(rest, depth > 0)?;
        let escaped = rest[first.len_utf8()..].chars().next().filter(|_| first == '\\');
        let (token, after) = rest.split_at(first.len_utf8() + escaped.map_or(0, char::len_utf8));
        match token {
            r"\w" | r"\W" => out += &word_set(token == r"\W", depth > 0),
            r"\b" if depth == 0 => {
                out += &format!("(?:(?<!{word})(?={word})|(?<={word})(?!{word}))")
            }
            r"\B" if depth == 0 => {
                out += &format!("(?:(?<!{word})(?!{word})|(?<={word})(?={word}))")
            }
            // A bracket that comes first in a set is one of its members.
            "]" if out.ends_with('[') && !out.ends_with(r"\[") || out.ends_with("[^") => {
                out += r"\]"
            }
            _ => {
                depth =
                    (depth + usize::from(token == "[")).saturating_sub(usize::from(token == "]"));
                out += token;
            }
        }
        rest = after;
    }
    Ok(out)
}

/// Refuses syntax at the head of `rest` that `tokenizers` would reject or read another way.
fn refuse_disagreement(rest: &str, in_brackets: bool) -> std::result::Result<(), &'static str> {
    let starts = |heads: &[&str]| heads.iter().any(|head| rest.starts_with(head));
    let flags = rest.strip_prefix("(?").filter(|_| !in_brackets).unwrap_or_default();
    let flags = &flags[..flags.find(|c: char| !c.is_ascii_alphabetic() && c != '-').unwrap_or(0)];
    if flags.starts_with('P') {
        Err("tokenizers has no (?P...) groups. Write (?<name>...) or (?:...)")
    } else if flags.contains(|c| !"ix-".contains(c)) {
        Err(r"tokenizers agrees only on the flags i and x. For any character, write [\s\S]")
    } else if starts(&[r"\p", r"\P"]) && !rest[2..].starts_with('{') {
        Err(r"tokenizers needs braces around a property, as in \p{L}")
    } else if starts(&[r"\U", r"\u{"]) {
        Err(r"tokenizers needs a code point written as \x{1F600}")
    } else if in_brackets && starts(&["[:"]) {
        Err(r"tokenizers reads classes such as [:alpha:] differently. Use a property, as in \p{L}")
    } else if in_brackets && starts(&["--", "~~"]) {
        Err("tokenizers has no -- or ~~ in a set. Escape the signs, or write [a&&[^b]]")
    } else {
        Ok(())
    }
}
