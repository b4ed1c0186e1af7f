//! Our side of Unigram training: word counts go to sentencepiece, and its pieces come back.

use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use super::inventory::Inventory;
use super::vocabulary::Vocabulary;
use super::{Report, Trainer};
use crate::count::WordCounts;
use crate::{Error, Result, Tokenizer};

/// What sentencepiece would rewrite, skip or cut at. It is given stand-ins for these.
const UNSAFE: [char; 8] = [' ', '\t', '\n', '\r', '\0', '▁', '▅', '<'];

/// A longer word is given in parts, to bound its lattice.
const LONGEST_WORD: usize = 1024;

/// sentencepiece's own limit on a piece, in characters.
const LONGEST_PIECE: usize = 16;

pub struct UnigramJob {
    trainer: Arc<Trainer>,
    report: Report,
    stand_ins: Vec<char>,
    /// A sorted line for each word, with a tab and its count.
    pub table: String,
    /// The most pieces to learn, single characters included, and the most characters in one.
    pub pieces: usize,
    pub longest_piece: usize,
}

impl UnigramJob {
    pub(super) fn new(trainer: Arc<Trainer>, counts: &WordCounts) -> Result<Self> {
        let unused = AtomicU64::default();
        let Inventory { kept, coverage } =
            Inventory::new(&trainer, counts, &Vocabulary::new(&trainer, &unused));
        let mut is_kept = vec![false; char::MAX as usize + 1];
        kept.iter().for_each(|&c| is_kept[c as usize] = true);
        let free = ('\u{E000}'..=char::MAX).filter(|&c| !is_kept[c as usize]);
        let stand_ins: Vec<_> = free.take(UNSAFE.len()).collect();
        if stand_ins.len() < UNSAFE.len() {
            return Err(Error::Input("the corpus has nearly every code point. Is it text?".into()));
        }

        let mut words: Vec<_> = counts.part(0, 1).collect();
        words.sort_unstable();
        let (mut table, mut all_chars, mut all_bytes) = (String::new(), 0, 0);
        for (word, count) in words {
            let word = str::from_utf8(word).expect("words are valid UTF-8");
            for part in word.split(|c| !is_kept[c as usize]) {
                let mut chars = part.chars().map(|c| swap(c, &UNSAFE, &stand_ins)).peekable();
                while chars.peek().is_some() {
                    table.extend(chars.by_ref().take(LONGEST_WORD));
                    _ = writeln!(table, "\t{}", count.min(i64::MAX as u64));
                }
            }
            (all_chars, all_bytes) = (all_chars + word.chars().count(), all_bytes + word.len());
        }

        // The limit is in bytes, so this is a guess. `finish` drops any piece that is too long.
        let char_bytes = (all_bytes + all_chars / 2) / all_chars.max(1);
        let longest = trainer.options.max_token_bytes.unwrap_or(usize::MAX) / char_bytes.max(1);
        let report = Report {
            distinct_words: counts.distinct(),
            wanted: trainer.work() - kept.len(),
            characters: Some(coverage),
            ..Report::default()
        };
        let (pieces, longest_piece) = (trainer.work(), longest.clamp(1, LONGEST_PIECE));
        Ok(Self { trainer, report, stand_ins, table, pieces, longest_piece })
    }

    /// Makes the tokenizer from sentencepiece's pieces and their scores.
    pub fn finish(self, mut pieces: Vec<(String, f64)>) -> Result<(Tokenizer, Report)> {
        let Self { trainer, mut report, stand_ins, .. } = self;
        let unused = AtomicU64::default();
        let mut vocabulary = Vocabulary::new(&trainer, &unused);
        pieces.retain_mut(|(piece, _)| {
            *piece = piece.chars().map(|c| swap(c, &stand_ins, &UNSAFE)).collect();
            let is_char = piece.chars().count() == 1;
            let is_kept = is_char || vocabulary.allows(piece.as_bytes(), piece.len());
            report.learned += usize::from(is_kept && !is_char);
            is_kept
        });
        vocabulary.add_pieces(&pieces);
        Ok((vocabulary.finish(&mut report)?, report))
    }
}

fn swap(c: char, old: &[char], new: &[char]) -> char {
    old.iter().position(|&old| old == c).map_or(c, |index| new[index])
}
