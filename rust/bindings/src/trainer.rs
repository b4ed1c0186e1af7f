use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyString;
use subword_core::count::WordCounts;
use subword_core::normalize::{Normalizer, Step};
use subword_core::parallel::Watch;
use subword_core::split::{self, Grammar, Splitter};
use subword_core::{AddedToken, Error, Segmenter, train};

use crate::errors::{name_surrogate, to_python};
use crate::input::{Chunks, Input};
use crate::job::watch;
use crate::tokenizer::Tokenizer;

/// `subword.settings.Settings`
#[derive(FromPyObject)]
struct Settings {
    split: Option<String>,
    pattern: Option<String>,
    normalize: Option<String>,
    lowercase: bool,
    special_tokens: Vec<String>,
    merges: usize,
    whole_chars: bool,
    min_count: u64,
    max_token_bytes: Option<usize>,
}

pub fn splitter(name: Option<&str>, pattern: Option<&str>) -> subword_core::Result<Splitter> {
    let named = Grammar::ALL.into_iter().find(|grammar| Some(grammar.name()) == name);
    let pattern = pattern.or(named.map(Grammar::pattern));
    Ok(split::Step::isolating(
        pattern.ok_or_else(|| Error::Option("give a named split or a pattern".into()))?,
    )?
    .into())
}

impl Settings {
    fn segmenter(&self) -> subword_core::Result<Segmenter> {
        let splitter = splitter(self.split.as_deref(), self.pattern.as_deref())?;
        let form = self
            .normalize
            .as_deref()
            .map(|form| if form == "nfkc" { Step::Nfkc } else { Step::Nfc });
        let steps = form.into_iter().chain(self.lowercase.then_some(Step::Lowercase)).collect();
        let special = self.special_tokens.iter().cloned().map(AddedToken::special).collect();
        Segmenter::new(special, Normalizer { steps }, splitter)
    }
}

#[pyclass(module = "subword._core")]
pub struct Trainer {
    segmenter: Arc<Segmenter>,
    trainer: Arc<train::Trainer>,
    threads: Option<usize>,
    counts: Vec<WordCounts>,
}

#[pymethods]
impl Trainer {
    #[new]
    fn new(settings: Settings, threads: Option<usize>, shard_bytes: usize) -> PyResult<Self> {
        let segmenter = Arc::new(settings.segmenter().map_err(to_python)?);
        let Settings { merges, whole_chars, min_count, max_token_bytes, .. } = settings;
        let max_token_bytes = max_token_bytes.unwrap_or(usize::MAX);
        let options =
            train::Options { merges, whole_chars, min_count, max_token_bytes, shard_bytes };
        let trainer = train::Trainer::new(Arc::clone(&segmenter), options).map_err(to_python)?;
        Ok(Self { segmenter, trainer: Arc::new(trainer), threads, counts: Vec::new() })
    }

    fn count(&mut self, py: Python, input: Input, progress: Py<PyAny>) -> PyResult<u64> {
        let mut chunks = Chunks::new(input, &self.segmenter)?;
        let count =
            |watch: &mut Watch| WordCounts::from_chunks(&mut chunks, &self.segmenter, watch);
        self.counts = watch(py, self.threads, Some(&progress), count)?;
        Ok(chunks.bytes)
    }

    fn add_words(&mut self, py: Python, words: &Bound<PyAny>) -> PyResult<u64> {
        let mut counts = WordCounts::default();
        for (index, item) in words.try_iter()?.enumerate() {
            let (word, count): (Bound<PyString>, u64) = item?.extract()?;
            let word = word
                .to_str()
                .map_err(|error| name_surrogate(py, error, &format!("item {index} of words"), 0))?;
            counts.add_word(word, count, &self.segmenter).map_err(to_python)?;
        }
        let bytes = counts.weight();
        self.counts = vec![counts];
        Ok(bytes)
    }

    #[getter]
    fn has_words(&self) -> bool {
        self.counts.iter().any(|counts| counts.distinct() > 0)
    }

    fn train(&mut self, py: Python, progress: Py<PyAny>) -> PyResult<(Tokenizer, Vec<u64>, usize)> {
        let (trainer, counts) = (Arc::clone(&self.trainer), std::mem::take(&mut self.counts));
        let trained =
            watch(py, self.threads, Some(&progress), |watch| trainer.train(counts, watch))?;
        Ok((trained.tokenizer.into(), trained.merge_counts, trained.distinct_words))
    }
}
