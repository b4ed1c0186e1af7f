//! The named splits, one character at a time.
//!
//! This is the plain twin of `masks`, and it also takes the words that are too long for a window.

use crate::unicode::{self, LETTER, MARK, NUMBER, SPACE};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grammar {
    /// Qwen 3.5's: marks stay with their letters, and digits are single.
    Default,
    Gpt2,
    Gpt4,
    /// GPT-4's with single digits. It has no name of its own in `train`.
    Qwen2,
    Whitespace,
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Letter,
    Number,
    Newline,
    /// Whitespace other than CR and LF.
    Blank,
    Other,
}

use Class::{Blank, Letter, Newline, Number, Other};

impl Class {
    fn is_space(self) -> bool {
        matches!(self, Newline | Blank)
    }
}

impl Grammar {
    pub const ALL: [Self; 5] =
        [Self::Default, Self::Gpt2, Self::Gpt4, Self::Qwen2, Self::Whitespace];

    pub fn name(self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::Gpt2 => "gpt2",
            Self::Gpt4 => "gpt4",
            Self::Qwen2 => "qwen2",
            Self::Whitespace => "whitespace",
        }
    }

    pub fn pattern(self) -> &'static str {
        match self {
            Self::Default => {
                r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
            }
            Self::Gpt2 => {
                r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
            }
            Self::Gpt4 => {
                r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
            }
            Self::Qwen2 => {
                r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
            }
            Self::Whitespace => r" ?\S+|\s+(?!\S)|\s+",
        }
    }

    /// Whether this is of GPT-4's family, where newlines end words and any sign may lead letters.
    #[inline(always)]
    pub(super) fn is_modern(self) -> bool {
        matches!(self, Self::Default | Self::Gpt4 | Self::Qwen2)
    }

    /// The class bits that make a character a letter.
    #[inline(always)]
    pub(super) fn letter_bits(self) -> u8 {
        if self == Self::Default { LETTER | MARK } else { LETTER }
    }

    #[inline(always)]
    fn class(self, c: char) -> Class {
        match unicode::class(c) {
            bits if bits & SPACE != 0 => {
                if matches!(c, '\r' | '\n') {
                    Newline
                } else {
                    Blank
                }
            }
            _ if self == Self::Whitespace => Other,
            bits if bits & self.letter_bits() != 0 => Letter,
            bits if bits & NUMBER != 0 => Number,
            _ => Other,
        }
    }

    /// The length of the contraction, such as `'ll`, that `text` starts with.
    #[inline(always)]
    pub(super) fn contraction(self, text: &[u8]) -> Option<usize> {
        if self == Self::Whitespace || text.first() != Some(&b'\'') {
            return None;
        }
        let letter = |at: usize| match text.get(at) {
            Some(byte) if self.is_modern() => byte.to_ascii_lowercase(),
            byte => byte.copied().unwrap_or(0),
        };
        match (letter(1), letter(2)) {
            (b's' | b't' | b'm' | b'd', _) => Some(2),
            (b'r' | b'v', b'e') | (b'l', b'l') => Some(3),
            // The long s, ſ, is an s when case is ignored.
            (0xC5, 0xBF) if self.is_modern() => Some(3),
            _ => None,
        }
    }

    /// The end of the word that begins at `start`.
    pub(super) fn word_end(self, text: &str, start: usize) -> usize {
        let text = &text[start..];
        if let Some(length) = self.contraction(text.as_bytes()) {
            return start + length;
        }
        let run_end = |from: usize, class: Class| {
            text[from..].find(|c| self.class(c) != class).map_or(text.len(), |length| from + length)
        };
        let mut chars = text.chars();
        let first = chars.next().expect("a word is not empty");
        let (own, next) = (self.class(first), chars.next().map(|c| self.class(c)));
        // The first character may only lead a run of another class.
        let class = match next {
            Some(Letter) if self.is_modern() && matches!(own, Blank | Other) => Letter,
            Some(Number) if self.is_modern() => own,
            Some(next) if first == ' ' && !next.is_space() => next,
            _ => own,
        };
        start
            + match class {
                Blank | Newline => self.space_end(text),
                Number if self.is_modern() => {
                    let most = if self == Self::Gpt4 { 3 } else { 1 };
                    let digits = text.chars().take(most).take_while(|&c| self.class(c) == Number);
                    digits.map(char::len_utf8).sum()
                }
                Other if self.is_modern() => run_end(run_end(first.len_utf8(), Other), Newline),
                _ => run_end(first.len_utf8(), class),
            }
    }

    /// The length of the word of whitespace that `text` starts with.
    fn space_end(self, text: &str) -> usize {
        let run = &text[..text.find(|c| !self.class(c).is_space()).unwrap_or(text.len())];
        if let Some(newline) = run.rfind(['\r', '\n']).filter(|_| self.is_modern()) {
            return newline + 1;
        }
        match run.char_indices().next_back() {
            Some((last, _)) if last > 0 && run.len() < text.len() => last,
            _ => run.len(),
        }
    }

    /// Whether text can be cut between two characters and each side split alone,
    /// with the same words, whatever comes before and after.
    pub fn can_cut(self, before: char, after: char) -> bool {
        match (self.class(before), self.class(after)) {
            (Number, Number) => matches!(self, Self::Default | Self::Qwen2),
            (Letter, Letter) => false,
            (Letter | Number, _) | (Other, Number | Blank) => true,
            (Other, Newline) => !self.is_modern(),
            (Newline, after) => self.is_modern() && !after.is_space(),
            (Other, Letter | Other) | (Blank, _) => false,
        }
    }
}
