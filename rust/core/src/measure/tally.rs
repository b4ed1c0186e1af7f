//! One tokenizer's sums.

use std::ops::Range;

use hashbrown::HashMap;
use serde::Serialize;

use super::Entrant;
use super::line::Line;

/// Longer tokens are counted with those of this many characters.
const LONGEST: usize = 16;

#[derive(Serialize)]
pub struct Tally {
    /// By id.
    #[serde(skip)]
    pub uses: Vec<u64>,
    #[serde(skip)]
    unknown: Option<u32>,
    /// By how many solid characters a token adds to those before it.
    lengths: [u64; LONGEST + 1],
    /// How often each solid character was under an unknown token, or under none.
    lost: HashMap<char, u64>,
    pub(super) round_trips: u64,
    /// By [`Writing`](super::Writing).
    by_writing: [WordSums; 4],
}

/// How tokens sit against words. Cuts are those inside a line.
#[derive(Clone, Copy, Default, Serialize)]
struct WordSums {
    tokens: u64,
    crossing_tokens: u64,
    continued_words: u64,
    token_cuts: u64,
    word_cuts: u64,
    shared_cuts: u64,
}

impl Tally {
    pub(super) fn new(entrant: &Entrant) -> Self {
        let (lengths, lost, round_trips, by_writing) = Default::default();
        let (uses, unknown) = (vec![0; entrant.vocab_size], entrant.unknown);
        Self { uses, unknown, lengths, lost, round_trips, by_writing }
    }

    /// Adds the tokens of a line, whose spans are in order. Returns whether any of it was lost.
    pub(super) fn count(&mut self, line: &Line, ids: &[u32], places: &[[i64; 3]]) -> bool {
        self.by_writing[line.writing as usize].count(line, places);
        let mut any_lost = false;
        let mut lose = |span: Range<usize>| {
            any_lost = true;
            line.solids[span].iter().for_each(|&c| *self.lost.entry(c).or_default() += 1);
        };
        // How far any token reaches, in code points, and how far losses have been counted.
        let (mut reach, mut lost_until) = (0, 0);
        for (&id, &[start, end, _]) in ids.iter().zip(places) {
            self.uses[id as usize] += 1;
            let (covered, own) = (line.position(reach), line.position(start)..line.position(end));
            self.lengths[own.end.saturating_sub(own.start.max(covered)).min(LONGEST)] += 1;
            if covered < own.start {
                lose(covered..own.start);
            }
            if Some(id) == self.unknown && own.start.max(lost_until) < own.end {
                lose(own.start.max(lost_until)..own.end);
                lost_until = own.end;
            }
            reach = reach.max(end);
        }
        if line.position(reach) < line.solids.len() {
            lose(line.position(reach)..line.solids.len());
        }
        any_lost
    }

    pub(super) fn add(&mut self, other: Self) {
        add_all(&mut self.uses, &other.uses);
        add_all(&mut self.lengths, &other.lengths);
        other.lost.into_iter().for_each(|(c, count)| *self.lost.entry(c).or_default() += count);
        self.round_trips += other.round_trips;
        self.by_writing.iter_mut().zip(other.by_writing).for_each(|(sum, own)| sum.add(own));
    }
}

impl WordSums {
    fn count(&mut self, line: &Line, places: &[[i64; 3]]) {
        let length = line.solids.len();
        self.tokens += places.len() as u64;
        self.word_cuts += u64::from(line.words_before(length).saturating_sub(1));

        let (mut reach, mut last_cut, mut cuts, mut shared) = (0, 0, 0, 0);
        let mut cut = |position: usize| {
            if last_cut < position && position < length {
                (last_cut, cuts) = (position, cuts + 1);
                shared += u64::from(line.starts_word(position));
            }
        };
        // How many words have had a token, and how many have been seen to have a second or not.
        let (mut touched, mut judged) = (0, 0);
        for &[start, end, _] in places {
            let (from, to) = (line.position(start), line.position(end));
            if start < reach && start < end {
                // This cut is inside a character.
                self.token_cuts += 1;
            } else {
                cut(line.position(reach));
                cut(from);
            }
            reach = reach.max(end);
            if from < to {
                let words = line.words_before(from + 1) - 1..line.words_before(to);
                self.crossing_tokens += u64::from(words.len() > 1);
                let again = words.start.max(judged)..words.end.min(touched);
                self.continued_words += again.len() as u64;
                (touched, judged) = (touched.max(words.end), judged.max(again.end));
            }
        }
        cut(line.position(reach));
        self.token_cuts += cuts;
        self.shared_cuts += shared;
    }

    fn add(&mut self, other: Self) {
        self.tokens += other.tokens;
        self.crossing_tokens += other.crossing_tokens;
        self.continued_words += other.continued_words;
        self.token_cuts += other.token_cuts;
        self.word_cuts += other.word_cuts;
        self.shared_cuts += other.shared_cuts;
    }
}

pub(super) fn add_all(sums: &mut [u64], more: &[u64]) {
    sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
}
