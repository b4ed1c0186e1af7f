//! Unigram: the cut whose tokens have the highest total score.

use super::trie::Trie;
use super::{Output, fall_back};
use crate::vocab::Vocab;
use crate::{Error, Result};

/// How far below the rarest token an unknown character scores.
const UNKNOWN_PENALTY: f64 = 10.0;

/// How often, in a long word, to see whether the path so far is settled.
const STRETCH_BYTES: usize = 1024;

/// Marks a step over a character that is no token.
const UNKNOWN: u32 = u32::MAX;

pub struct Unigram {
    trie: Trie,
    scores: Vec<f64>,
    unknown_score: f64,
    /// The most bytes in one step.
    longest: usize,
    pub unknown: Option<u32>,
    /// All `None` without byte fallback.
    pub(super) fallback_ids: [Option<u32>; 256],
}

/// One thread's working memory.
#[derive(Default)]
pub struct Lattice {
    /// By byte position: the best way to get there.
    steps: Vec<Step>,
    /// The ends of the best path's tokens, last first.
    path: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Step {
    score: f64,
    /// Where the last token starts, above its id. Choosing between whole steps would stall on
    /// loading what was just stored in parts.
    link: u64,
}

impl Step {
    fn from(self) -> u32 {
        (self.link >> 32) as u32
    }
}

impl Unigram {
    pub fn new(
        vocab: &Vocab,
        scores: Vec<f64>,
        unknown: Option<u32>,
        byte_fallback: bool,
    ) -> Result<Self> {
        let trie = Trie::new(vocab.model_tokens())?;
        let unknown_score = scores.iter().copied().fold(f64::INFINITY, f64::min) - UNKNOWN_PENALTY;
        let longest = vocab.model_tokens().map(|(_, token)| token.len()).fold(4, usize::max);
        let fallback_ids = if byte_fallback { vocab.fallback_ids() } else { [None; 256] };
        Ok(Self { trie, scores, unknown_score, longest, unknown, fallback_ids })
    }

    /// Whether any of `ids` stands for text that the vocabulary lacks.
    pub fn gives_up(&self, ids: &[u32]) -> bool {
        ids.iter().any(|&id| Some(id) == self.unknown || self.fallback_ids.contains(&Some(id)))
    }

    /// The total score of the tokens that the text spells.
    pub fn score(&self, ids: &[u32]) -> f64 {
        ids.iter().filter(|&&id| !self.gives_up(&[id])).map(|&id| self.scores[id as usize]).sum()
    }

    pub fn encode<const OFFSETS: bool>(
        &self,
        word: &[u8],
        lattice: &mut Lattice,
        out: &mut Output<OFFSETS>,
    ) -> Result<()> {
        let Lattice { steps, path } = lattice;
        // Unknown characters in a row are one token. `done` is where that would start.
        let (mut done, mut start, mut score) = (0, 0, 0.0);
        while start < word.len() {
            let base = start;
            let length = self.find_best_steps(&word[base..], score, steps, out);
            score = steps[length].score;
            path.clear();
            path.extend(
                std::iter::successors(Some(length as u32), |&end| Some(steps[end as usize].from()))
                    .take_while(|&end| end > 0),
            );
            for &end in path.iter().rev() {
                let (id, end) = (steps[end as usize].link as u32, base + end as usize);
                if id == UNKNOWN || Some(id) == self.unknown {
                    out.spelled_special |= id != UNKNOWN && out.is_special[id as usize];
                } else {
                    if done < start {
                        self.push_unknown(word, done, start, out)?;
                    }
                    out.push(id, start..end);
                    done = end;
                }
                start = end;
            }
        }
        self.push_unknown(word, done, start, out)
    }

    /// Viterbi, from a path with the given `score`. Among equal scores the earliest start wins, as in `tokenizers`.
    ///
    /// Returns how much of `text` it covered. To bound memory, it stops early where no token can cross.
    #[inline]
    fn find_best_steps<const OFFSETS: bool>(
        &self,
        text: &[u8],
        score: f64,
        steps: &mut Vec<Step>,
        out: &Output<OFFSETS>,
    ) -> usize {
        let unreached = Step { score: f64::NEG_INFINITY, link: UNKNOWN.into() };
        steps.clear();
        steps.push(Step { score, ..unreached });
        let (mut from, mut furthest) = (0, 0);
        loop {
            let goal = text.len().min(from + STRETCH_BYTES);
            steps.resize(text.len().min(goal + self.longest) + 1, unreached);
            let steps = &mut steps[..];
            while from < goal {
                let (so_far, width) =
                    (steps[from].score, text[from].leading_ones().max(1) as usize);
                let mut offer = |id: u32, length: usize, score: f64| {
                    let (score, best) = (score + so_far, &mut steps[from + length]);
                    let (link, is_better) =
                        ((from as u64) << 32 | u64::from(id), score > best.score);
                    best.link = std::hint::select_unpredictable(is_better, link, best.link);
                    best.score = if is_better { score } else { best.score };
                    furthest = furthest.max(from + length);
                };
                let mut char_is_token = false;
                self.trie.prefixes(&text[from..], |id, length| {
                    if out.allows(id) {
                        char_is_token |= length == width;
                        offer(id, length, self.scores[id as usize]);
                    }
                });
                if !char_is_token {
                    offer(UNKNOWN, width, self.unknown_score);
                }
                from += width;
            }
            if from == furthest {
                return from;
            }
        }
    }

    #[inline]
    fn push_unknown<const OFFSETS: bool>(
        &self,
        word: &[u8],
        start: usize,
        end: usize,
        out: &mut Output<OFFSETS>,
    ) -> Result<()> {
        match (fall_back(&self.fallback_ids, &word[start..end]), self.unknown) {
            (Some(ids), _) => ids.for_each(|id| out.push_stand_in(id, start..end)),
            (None, Some(id)) => out.push_stand_in(id, start..end),
            (None, None) => {
                let text = String::from_utf8_lossy(&word[start..end]);
                return Err(Error::Input(format!(
                    "this tokenizer has no token for {text:?}, and no unknown token. Set model.unk_id in its tokenizer.json"
                )));
            }
        }
        Ok(())
    }
}
