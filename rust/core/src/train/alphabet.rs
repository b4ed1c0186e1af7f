//! The symbols that words are spelled in before any merge.
//!
//! With `whole_chars`, a merge either builds one character from its bytes or
//! joins whole characters. Neither kind changes the counts of the other. So words
//! are spelled in characters, a third as many symbols in Japanese, and the merges
//! that build characters are [`Step`]s whose counts are known in advance.

use hashbrown::HashMap;

use super::inventory::count_chars;
use super::words::{GAP, Symbol};
use crate::byte_level::ID_OF_BYTE;
use crate::count::{WordCounts, unmark};
use crate::unicode;

pub struct Alphabet<P> {
    /// Each symbol's token id. A symbol that a step makes has none yet.
    pub ids: Vec<Option<u32>>,
    pub steps: Vec<Step>,
    pub speller: P,
}

/// Spells a word in starting symbols, of which there is at most one for each byte.
pub trait Speller: Sync {
    /// One thread's working memory.
    type Scratch: Default;

    fn spell<S: Symbol>(&self, word: &[u8], scratch: &mut Self::Scratch, out: &mut Vec<S>);
}

pub struct Bytes;

impl Speller for Bytes {
    type Scratch = ();

    #[inline]
    fn spell<S: Symbol>(&self, word: &[u8], (): &mut (), out: &mut Vec<S>) {
        out.extend(word.iter().map(|&byte| S::new(symbol_of_byte(byte))));
    }
}

/// The symbol of each character, by code point.
pub struct Chars(Vec<u32>);

impl Speller for Chars {
    type Scratch = ();

    #[inline]
    fn spell<S: Symbol>(&self, word: &[u8], (): &mut (), out: &mut Vec<S>) {
        out.extend(unicode::code_points(word).map(|code| S::new(self.0[code as usize])));
    }
}

/// The characters that a model starts from. Any other is a gap.
pub struct Letters {
    /// By code point.
    symbols: Vec<u32>,
    /// What is added to a symbol that does not begin its word.
    later: u32,
}

impl Speller for Letters {
    type Scratch = ();

    #[inline]
    fn spell<S: Symbol>(&self, word: &[u8], (): &mut (), out: &mut Vec<S>) {
        let (is_rest, word) = unmark(word);
        let mut shift = if is_rest { self.later } else { 0 };
        out.extend(unicode::code_points(word).map(|code| {
            let symbol = self.symbols.get(code as usize).copied().unwrap_or(GAP);
            let own = std::mem::replace(&mut shift, self.later);
            S::new(if symbol == GAP { GAP } else { symbol + own })
        }));
    }
}

/// A merge that gives an id to a symbol of the alphabet.
#[derive(Clone, Copy)]
pub struct Step {
    pub left: u32,
    pub right: u32,
    pub makes: u32,
    pub count: u64,
}

fn symbol_of_byte(byte: u8) -> u32 {
    u32::from(ID_OF_BYTE[byte as usize]) + 1
}

impl Alphabet<Bytes> {
    pub fn of_bytes() -> Self {
        let ids = [None].into_iter().chain((0..256).map(Some)).collect();
        Self { ids, steps: Vec::new(), speller: Bytes }
    }

    /// Characters rarer than `min_count` can never be tokens, so they are spelled as gaps.
    pub fn of_whole_chars(words: &WordCounts, min_count: u64) -> Alphabet<Chars> {
        let mut alphabet = Self::of_bytes();
        let mut step_of_pair = HashMap::new();
        let counts = count_chars(words, false);
        let mut symbols: Vec<u32> = (0..0x80).map(symbol_of_byte).collect();
        symbols.resize(counts.len().max(0x80), GAP);
        for (code, &count) in counts.iter().enumerate().filter(|&(_, &count)| count > 0) {
            let c = char::from_u32(code as u32).expect("words are valid UTF-8");
            let made =
                c.encode_utf8(&mut [0; 4]).bytes().map(symbol_of_byte).reduce(|left, right| {
                    let step = *step_of_pair
                        .entry((left, right))
                        .or_insert_with(|| alphabet.add_step(left, right));
                    alphabet.steps[step].count += count;
                    alphabet.steps[step].makes
                });
            symbols[code] = made.filter(|_| count / words.unit() >= min_count).unwrap_or(GAP);
        }
        Alphabet { ids: alphabet.ids, steps: alphabet.steps, speller: Chars(symbols) }
    }

    fn add_step(&mut self, left: u32, right: u32) -> usize {
        self.steps.push(Step { left, right, makes: self.ids.len() as u32, count: 0 });
        self.ids.push(None);
        self.steps.len() - 1
    }
}

impl Alphabet<Letters> {
    /// `ids` are those of `chars` and then, for WordPiece, those of their later forms.
    pub fn of_letters(chars: &[char], ids: &[u32]) -> Self {
        let mut symbols = vec![GAP; chars.last().map_or(0, |&c| c as usize + 1)];
        chars.iter().zip(1..).for_each(|(&c, symbol)| symbols[c as usize] = symbol);
        let speller = Letters { symbols, later: (ids.len() - chars.len()) as u32 };
        let ids = [None].into_iter().chain(ids.iter().copied().map(Some)).collect();
        Self { ids, steps: Vec::new(), speller }
    }
}
