use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};
use subword_core::count::WordCounts;
use subword_core::parallel::Watch;
use subword_core::train::{self, Report};

use crate::errors::{from_json, name_surrogate, to_python};
use crate::input::{Chunks, Input};
use crate::job::watch;
use crate::mecab::{CutChunks, Cutter};
use crate::tokenizer::Tokenizer;

#[pyclass(module = "subword._core")]
pub struct Trainer {
    trainer: Arc<train::Trainer>,
    cutter: Option<Cutter>,
    threads: Option<usize>,
    counts: Vec<WordCounts>,
}

#[pymethods]
impl Trainer {
    #[new]
    fn new(
        settings: &str,
        analyzer: Option<Py<PyAny>>,
        threads: Option<usize>,
        shard_bytes: usize,
    ) -> PyResult<Self> {
        let trainer = train::Trainer::new(from_json(settings)?, from_json(settings)?, shard_bytes);
        let trainer = Arc::new(trainer.map_err(to_python)?);
        let cutter = analyzer.map(|analyzer| Cutter::new(trainer.segmenter(), analyzer));
        Ok(Self { trainer, cutter, threads, counts: Vec::new() })
    }

    fn count(&mut self, py: Python, input: Input, progress: Py<PyAny>) -> PyResult<u64> {
        let mut chunks = Chunks::new(input, self.trainer.segmenter())?;
        let cut_chunks = CutChunks::new(&mut chunks, self.cutter.as_ref(), true, self.threads);
        let count = |watch: &mut Watch| self.trainer.count(cut_chunks, watch);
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
            counts.add_word(word, count, self.trainer.segmenter()).map_err(to_python)?;
        }
        let bytes = counts.weight();
        self.counts = vec![counts];
        Ok(bytes)
    }

    #[getter]
    fn has_words(&self) -> bool {
        self.counts.iter().any(|counts| counts.distinct() > 0)
    }

    #[getter]
    fn work(&self) -> usize {
        self.trainer.work()
    }

    fn train(&mut self, py: Python, progress: Py<PyAny>) -> PyResult<(Tokenizer, String)> {
        let (trainer, counts) = (Arc::clone(&self.trainer), std::mem::take(&mut self.counts));
        watch(py, self.threads, Some(&progress), |watch| trainer.train(counts, watch)).map(outcome)
    }

    fn train_unigram(
        &mut self,
        py: Python,
        choose: &Bound<PyAny>,
    ) -> PyResult<(Tokenizer, String)> {
        let (trainer, counts) = (Arc::clone(&self.trainer), std::mem::take(&mut self.counts));
        let mut job =
            watch(py, self.threads, None, |watch| trainer.prepare_unigram(counts, watch))?;
        let [words, candidates] = [&mut job.words, &mut job.candidates]
            .map(|table| PyBytes::new(py, std::mem::take(table).as_bytes()));
        let pieces = choose.call1((words, candidates))?.extract()?;
        job.finish(pieces).map(outcome).map_err(to_python)
    }
}

fn outcome((tokenizer, report): (subword_core::Tokenizer, Report)) -> (Tokenizer, String) {
    (tokenizer.into(), serde_json::to_string(&report).expect("a report is valid JSON"))
}
