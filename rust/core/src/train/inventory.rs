//! Which characters get tokens, in a model that starts from characters.

use std::cmp::Reverse;

use rayon::prelude::*;
use serde::Serialize;

use super::Trainer;
use super::vocabulary::Vocabulary;
use crate::count::{WordCounts, unmark};
use crate::unicode;

pub struct Inventory {
    /// In order of code point.
    pub kept: Vec<char>,
    pub coverage: Coverage,
}

#[derive(Clone, Copy, Serialize)]
pub struct Coverage {
    /// Numbers of distinct characters.
    pub seen: usize,
    pub kept: usize,
    /// The share of the text's characters that are kept ones.
    pub coverage: f64,
}

impl Inventory {
    /// All characters are kept, if `vocab_size` has room. Otherwise the commonest are.
    pub fn new(trainer: &Trainer, words: &WordCounts, vocabulary: &Vocabulary) -> Self {
        let counts = count_chars(words, true);
        let count = |c: &char| counts[*c as usize];
        let chars = (0..counts.len() as u32).filter_map(char::from_u32);
        let mut chars: Vec<_> = chars.filter(|c| count(c) > 0 && vocabulary.admits(*c)).collect();
        let (seen, total) = (chars.len(), chars.iter().map(count).sum::<u64>());
        let room = trainer.room().map_or(seen, |room| room / trainer.ids_per_char());
        if room < seen {
            chars.sort_by_key(|c| Reverse(count(c)));
            // Bytes lose nothing, so with them half of the room is better spent on longer tokens.
            chars.truncate(if trainer.has_bytes() { room.div_ceil(2) } else { room });
            chars.sort_unstable();
        }
        let covered: u64 = chars.iter().map(count).sum();
        let coverage = if total == 0 { 1.0 } else { covered as f64 / total as f64 };
        Self { coverage: Coverage { seen, kept: chars.len(), coverage }, kept: chars }
    }
}

/// The count of each character, by code point. Skipping ASCII is much faster on English.
pub fn count_chars(words: &WordCounts, with_ascii: bool) -> Vec<u64> {
    let parts = rayon::current_num_threads();
    let count_part = |part| {
        let mut counts = Vec::new();
        let words = words.part(part, parts).filter(|(word, _)| with_ascii || !word.is_ascii());
        words.for_each(|(word, count)| {
            let codes = unicode::code_points(unmark(word).1);
            for code in codes.filter(|&code| with_ascii || code >= 0x80) {
                if counts.len() <= code as usize {
                    counts.resize(code as usize + 1, 0);
                }
                counts[code as usize] += count;
            }
        });
        counts
    };
    let add = |mut sum: Vec<u64>, more: Vec<u64>| {
        sum.resize(sum.len().max(more.len()), 0);
        sum.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
        sum
    };
    (0..parts).into_par_iter().map(count_part).reduce_with(add).unwrap_or_default()
}
