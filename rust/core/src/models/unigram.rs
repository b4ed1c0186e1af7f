//! Unigram: the cut whose tokens have the highest total score.

use super::trie::{ROOTS, Trie};
use super::{Output, fall_back};
use crate::vocab::Vocab;
use crate::{Error, Result, unicode};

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
    codes: Vec<u32>,
    /// By character position: the best way to get there.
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
    pub fn new(vocab: &Vocab, scores: Vec<f64>, unknown: Option<u32>, byte_fallback: bool) -> Self {
        let mut trie = Trie::with_room_for(vocab.size());
        vocab.model_tokens().for_each(|(id, token)| trie.insert(ROOTS[0], token, id));
        let unknown_score = scores.iter().copied().fold(f64::INFINITY, f64::min) - UNKNOWN_PENALTY;
        let fallback_ids = if byte_fallback { vocab.fallback_ids() } else { [None; 256] };
        Self { trie, scores, unknown_score, unknown, fallback_ids }
    }

    pub fn encode<const OFFSETS: bool>(
        &self,
        word: &[u8],
        lattice: &mut Lattice,
        out: &mut Output<OFFSETS>,
    ) -> Result<()> {
        lattice.codes.clear();
        lattice.codes.extend(unicode::code_points(word));
        self.find_best_steps(lattice, out);

        let Lattice { codes, steps, path } = lattice;
        path.clear();
        path.extend(
            std::iter::successors(Some(codes.len() as u32), |&end| Some(steps[end as usize].from))
                .take_while(|&end| end > 0),
        );
        // Unknown characters in a row are one token. `done` is where that would start.
        let (mut done, mut start) = (0, 0);
        for &chars in path.iter().rev() {
            let Step { from, id, .. } = steps[chars as usize];
            let end = start
                + codes[from as usize..chars as usize]
                    .iter()
                    .map(|&code| unicode::width(code))
                    .sum::<usize>();
            if id == UNKNOWN || Some(id) == self.unknown {
                out.spelled_special |= id != UNKNOWN && out.is_special[id as usize];
            } else {
                self.push_unknown(word, done, start, out)?;
                out.push(id, start..end);
                done = end;
            }
            start = end;
        }
        let result = self.push_unknown(word, done, start, out);
        if lattice.codes.capacity() > 1 << 20 {
            *lattice = Lattice::default();
        }
        result
    }

    /// Viterbi. Among equal scores the earliest start wins, as in `tokenizers`.
    #[inline]
    fn find_best_steps<const OFFSETS: bool>(
        &self,
        Lattice { codes, steps, .. }: &mut Lattice,
        out: &Output<OFFSETS>,
    ) {
        steps.clear();
        steps.resize(codes.len() + 1, Step { score: f64::NEG_INFINITY, from: 0, id: UNKNOWN });
        steps[0].score = 0.0;
        for from in 0..codes.len() {
            let so_far = steps[from].score;
            let mut offer = |id: u32, end: usize, score: f64| {
                let step = Step { score: score + so_far, from: from as u32, id };
                steps[end] = std::hint::select_unpredictable(
                    step.score > steps[end].score,
                    step,
                    steps[end],
                );
            };
            let mut char_is_token = false;
            self.trie.prefixes(
                ROOTS[0],
                codes[from..].iter().copied().zip(from + 1..),
                |id, end| {
                    if out.allows(id) {
                        char_is_token |= end == from + 1;
                        offer(id, end, self.scores[id as usize]);
                    }
                },
            );
            if !char_is_token {
                offer(UNKNOWN, from + 1, self.unknown_score);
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
