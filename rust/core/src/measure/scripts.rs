//! What a document or a token is written in.

use unicode_script::{Script, UnicodeScript};

use crate::unicode::{self, LETTER};

/// How a document's words can be found.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Writing {
    /// By Unicode's word boundaries.
    #[default]
    Spaced,
    /// It has kana, so by MeCab.
    Japanese,
    /// It is mostly Han with no kana, so by MeCab if the documents around it are Japanese.
    Han,
    /// It is mostly Thai or the like, so not at all.
    Unspaced,
}

impl Writing {
    pub fn of(text: &str) -> Self {
        if text.is_ascii() {
            return Self::Spaced;
        }
        let (mut letters, mut han, mut unspaced) = (0, 0, 0);
        for c in text.chars().filter(|&c| unicode::class(c) & LETTER != 0) {
            letters += c.len_utf8();
            // All of these scripts come after Sinhala, and looking one up is slow.
            match if c < '\u{E00}' { Script::Latin } else { c.script() } {
                Script::Hiragana | Script::Katakana => return Self::Japanese,
                Script::Han => han += c.len_utf8(),
                Script::Thai
                | Script::Lao
                | Script::Khmer
                | Script::Myanmar
                | Script::Tibetan
                | Script::Tai_Le
                | Script::New_Tai_Lue
                | Script::Tai_Tham
                | Script::Tai_Viet
                | Script::Balinese
                | Script::Javanese
                | Script::Yi => unspaced += c.len_utf8(),
                _ => {}
            }
        }
        match 2 * (han + unspaced) > letters {
            true if han > unspaced => Self::Han,
            true => Self::Unspaced,
            false => Self::Spaced,
        }
    }

    pub fn is_mecabs(self) -> bool {
        matches!(self, Self::Japanese | Self::Han)
    }
}

/// The script of a token's first letter or mark, or a name for what it has instead.
pub fn script_of(token: &[u8]) -> &'static str {
    let Ok(text) = str::from_utf8(token) else { return "Partial" };
    let scripts = text.chars().map(|c| c.script());
    let mut scripts = scripts
        .filter(|script| !matches!(script, Script::Common | Script::Inherited | Script::Unknown));
    let is_kana = |script| matches!(script, Script::Hiragana | Script::Katakana);
    match scripts.next() {
        Some(first) if is_kana(first) || first == Script::Han && scripts.any(is_kana) => "Kana",
        Some(first) => first.full_name(),
        None if text.contains(char::is_numeric) => "Digits",
        None if text.trim().is_empty() => "Whitespace",
        None => "Symbols",
    }
}
