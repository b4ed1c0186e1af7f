//! The steps by which a model arrives at the tokens of each word.

use std::ops::Range;

use crate::mecab::Cuts;
use crate::models::Model;
use crate::parallel::Stop;
use crate::segment::{self, Visitor, Words};
use crate::{Result, Tokenizer};

/// How many other cuts are shown for Unigram.
const RUNNERS_UP: usize = 3;

/// A word as the model gets it, and the stages that lead to its tokens, which are the last.
pub struct Word {
    pub text: String,
    pub stages: Vec<Stage>,
}

pub struct Stage {
    pub ids: Vec<u32>,
    /// BPE: the merge that led here.
    pub rank: Option<u32>,
    /// Unigram: the total score. The stages are then the runners-up, worst first.
    pub score: Option<f64>,
}

impl Stage {
    fn of(ids: Vec<u32>) -> Self {
        Self { ids, rank: None, score: None }
    }
}

impl Tokenizer {
    pub fn explain(&self, text: &str, cuts: Option<Cuts>) -> Result<Vec<Word>> {
        let mut scratch = segment::Scratch::default();
        scratch.cuts = cuts.unwrap_or_default();
        let mut explainer = Explainer { tokenizer: self, words: Vec::new() };
        self.segmenter.visit(text, false, &mut scratch, &Stop::default(), &mut explainer)?;
        Ok(explainer.words)
    }

    fn explain_word(&self, word: &[u8]) -> Result<Word> {
        let mut buffer = Vec::new();
        let word = self.respelled(word, &mut buffer);
        let mut barred = self.vocab.is_special.clone();
        let ids = self.encode_without(word, &barred)?;

        let mut stages = match &self.model {
            Model::WordPiece(_) => Vec::new(),
            Model::Bpe(model) => {
                let trace = model.trace(word, &barred)?.into_iter();
                trace.map(|(ids, rank)| Stage { rank, ..Stage::of(ids) }).collect()
            }
            // Any other cut lacks one of the best one's tokens.
            Model::Unigram(model) => {
                let scored =
                    |ids: Vec<u32>| Stage { score: Some(model.score(&ids)), ..Stage::of(ids) };
                let mut stages: Vec<Stage> = Vec::new();
                for &id in &ids {
                    let was_barred = std::mem::replace(&mut barred[id as usize], true);
                    let other = self.encode_without(word, &barred).ok();
                    barred[id as usize] = was_barred;
                    let is_new = |other: &Vec<u32>| stages.iter().all(|stage| stage.ids != *other);
                    let other = other.filter(|other| !model.gives_up(other) && *other != ids);
                    stages.extend(other.filter(is_new).map(scored));
                }
                stages.sort_by(|a, b| a.score.unwrap_or(0.0).total_cmp(&b.score.unwrap_or(0.0)));
                stages.drain(..stages.len().saturating_sub(RUNNERS_UP));
                stages.push(scored(ids.clone()));
                stages
            }
        };
        // With `ignore_merges`, a word can be a token that its merges do not reach.
        if stages.last().is_none_or(|stage| stage.ids != ids) {
            stages = vec![Stage::of(ids)];
        }
        Ok(Word { text: String::from_utf8_lossy(word).into(), stages })
    }
}

struct Explainer<'a> {
    tokenizer: &'a Tokenizer,
    words: Vec<Word>,
}

impl Visitor for Explainer<'_> {
    const OFFSETS: bool = false;

    fn words(&mut self, words: &Words, _: &Stop) -> Result<()> {
        for span in words.batch.spans() {
            self.words.push(self.tokenizer.explain_word(&words.batch.text.as_bytes()[span])?);
        }
        Ok(())
    }

    fn added(&mut self, index: usize, _: Range<usize>) {
        let id = self.tokenizer.added_ids[index];
        self.words.push(Word { text: self.tokenizer.piece(id), stages: vec![Stage::of(vec![id])] });
    }
}
