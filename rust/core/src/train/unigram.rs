//! Our side of Unigram training: sentencepiece gets word counts and candidates, and chooses among them.
//!
//! The candidates are the tokens of a longer run of BPE. From word counts, sentencepiece's own search
//! misses whole words such as " from", and first writes out each word as often as it occurs.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use super::engine::{self, Goal};
use super::inventory::Inventory;
use super::vocabulary::Vocabulary;
use super::{Report, Trainer};
use crate::count::WordCounts;
use crate::parallel::Stop;
use crate::{Error, Result, Tokenizer, vocab};

/// More were slower and compressed no better.
const CANDIDATES_PER_PIECE: usize = 3;

/// What sentencepiece would rewrite, skip or cut at. It is given stand-ins for these.
const UNSAFE: [char; 8] = [' ', '\t', '\n', '\r', '\0', '▁', '▅', '<'];

/// A longer word is given in parts, to bound its lattice.
const LONGEST_WORD: usize = 1024;

/// Counts are scaled down to about this total, since sentencepiece's sums overflow.
const MOST_WEIGHT: u64 = 1 << 48;

pub struct UnigramJob {
    trainer: Arc<Trainer>,
    report: Report,
    chars: Vec<char>,
    stand_ins: Vec<char>,
    /// Each has lines of a text, a tab and its count. The words are sorted.
    pub words: String,
    pub candidates: String,
}

impl UnigramJob {
    pub(super) fn new(trainer: &Arc<Trainer>, counts: WordCounts, stop: &Stop) -> Result<Self> {
        let unused = AtomicU64::default();
        let mut vocabulary = Vocabulary::new(trainer, &unused);
        let Inventory { kept, coverage } = Inventory::new(trainer, &counts, &vocabulary);
        let mut is_kept = vec![false; char::MAX as usize + 1];
        kept.iter().for_each(|&c| is_kept[c as usize] = true);
        let free = ('\u{E000}'..=char::MAX).filter(|&c| !is_kept[c as usize]);
        let stand_ins: Vec<_> = free.take(UNSAFE.len()).collect();
        if stand_ins.len() < UNSAFE.len() {
            return Err(Error::Input("the corpus has nearly every code point. Is it text?".into()));
        }
        let scale = (counts.weight() / counts.unit()).div_ceil(MOST_WEIGHT).max(1);
        let write = |table: &mut String, (text, count): (&[u8], u64)| {
            let text = str::from_utf8(text).expect("words are valid UTF-8");
            for part in text.split(|c| !is_kept[c as usize]) {
                let mut chars = part.chars().map(|c| swap(c, &UNSAFE, &stand_ins)).peekable();
                while chars.peek().is_some() {
                    table.extend(chars.by_ref().take(LONGEST_WORD));
                    _ = writeln!(table, "\t{}", count.div_ceil(scale));
                }
            }
        };

        let (mut words, mut candidates) = (String::new(), String::new());
        let mut sorted: Vec<_> = counts.part(0, 1).collect();
        sorted.sort_unstable();
        // sentencepiece takes whole counts, so in a mix each fraction is carried to the next word.
        let (unit, mut carried) = (counts.unit(), 0);
        for (word, count) in sorted {
            write(&mut words, (word, (carried + count) / unit));
            carried = (carried + count) % unit;
        }

        let wanted = trainer.work() - kept.len();
        let (distinct_words, characters) = (counts.distinct(), Some(coverage));
        let merges = (CANDIDATES_PER_PIECE * wanted).min(vocab::MAX_SIZE);
        let goal =
            Goal { merges, min_count: trainer.options.min_count, score: trainer.options.score };
        engine::run(counts, vocabulary.add_chars(&kept), &mut vocabulary, goal, stop)?;
        vocabulary.merged_tokens().for_each(|token| write(&mut candidates, token));

        let report = Report { distinct_words, wanted, characters, ..Report::default() };
        Ok(Self { trainer: Arc::clone(trainer), report, chars: kept, stand_ins, words, candidates })
    }

    /// Makes the tokenizer from sentencepiece's pieces and their scores.
    pub fn finish(self, mut pieces: Vec<(String, f64)>) -> Result<(Tokenizer, Report)> {
        let Self { trainer, mut report, chars, stand_ins, .. } = self;
        let mut missing = BTreeSet::from_iter(chars);
        pieces.retain_mut(|(piece, _)| {
            *piece = piece.chars().map(|c| swap(c, &stand_ins, &UNSAFE)).collect();
            if let Ok(c) = piece.parse() {
                return missing.remove(&c);
            }
            // The best come first, and the worst make room for any missing characters.
            let has_room = report.learned < report.wanted;
            report.learned += usize::from(has_room);
            has_room
        });
        // sentencepiece rounds its coverage, so it drops characters rarer than 1 in 30 million.
        let lowest = pieces.iter().map(|&(_, score)| score).fold(0.0, f64::min);
        pieces.extend(missing.into_iter().map(|c| (c.into(), lowest - 1.0)));
        let unused = AtomicU64::default();
        let mut vocabulary = Vocabulary::new(&trainer, &unused);
        vocabulary.add_pieces(&pieces);
        Ok((vocabulary.finish(&mut report)?, report))
    }
}

fn swap(c: char, old: &[char], new: &[char]) -> char {
    old.iter().position(|&old| old == c).map_or(c, |index| new[index])
}
