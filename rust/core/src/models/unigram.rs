//! Unigram: the cut whose tokens have the highest total score.

use super::trie::Trie;
use super::{Output, fall_back};
use crate::vocab::Vocab;
use crate::{Error, Result};

/// How far below the rarest token an unknown character scores.
const UNKNOWN_PENALTY: f64 = 10.0;

/// Marks a step over a character that is no token.
const UNKNOWN: u32 = u32::MAX;

pub struct Unigram {
    trie: Trie,
    scores: Vec<f64>,
    unknown_score: f64,
    pub unknown: Option<u32>,
    /// All `None` without byte fallback.
    fallback_ids: [Option<u32>; 256],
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
    from: u32,
    id: u32,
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
        let fallback_ids = if byte_fallback { vocab.fallback_ids() } else { [None; 256] };
        Ok(Self { trie, scores, unknown_score, unknown, fallback_ids })
    }

    pub fn encode<const OFFSETS: bool>(
        &self,
        word: &[u8],
        lattice: &mut Lattice,
        out: &mut Output<OFFSETS>,
    ) -> Result<()> {
        let Lattice { steps, path } = lattice;
        self.find_best_steps(word, steps, out);
        path.clear();
        path.extend(
            std::iter::successors(Some(word.len() as u32), |&end| Some(steps[end as usize].from))
                .take_while(|&end| end > 0),
        );
        // Unknown characters in a row are one token. `done` is where that would start.
        let (mut done, mut start) = (0, 0);
        for end in path.iter().rev().map(|&end| end as usize) {
            let id = steps[end].id;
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
        let result = self.push_unknown(word, done, start, out);
        if lattice.steps.capacity() > 1 << 20 {
            *lattice = Lattice::default();
        }
        result
    }

    /// Viterbi. Among equal scores the earliest start wins, as in `tokenizers`.
    #[inline]
    fn find_best_steps<const OFFSETS: bool>(
        &self,
        word: &[u8],
        steps: &mut Vec<Step>,
        out: &Output<OFFSETS>,
    ) {
        steps.clear();
        steps.resize(word.len() + 1, Step { score: f64::NEG_INFINITY, from: 0, id: UNKNOWN });
        steps[0].score = 0.0;
        let mut from = 0;
        while let Some(&lead) = word.get(from) {
            let (so_far, width) = (steps[from].score, lead.leading_ones().max(1) as usize);
            let mut offer = |id: u32, length: usize, score: f64| {
                let (step, best) = (
                    Step { score: score + so_far, from: from as u32, id },
                    &mut steps[from + length],
                );
                *best = std::hint::select_unpredictable(step.score > best.score, step, *best);
            };
            let mut char_is_token = false;
            self.trie.prefixes(&word[from..], |id, length| {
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
