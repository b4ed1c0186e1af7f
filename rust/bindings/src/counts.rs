//! Gathering the word counts that a trainer learns from.

use pyo3::prelude::*;
use pyo3::types::PyString;
use subword_core::Result;
use subword_core::corpus::{CHUNK_BYTES, Chunk, Sample};
use subword_core::count::{self, Counting, WordCounts};

use crate::errors::{name_surrogate, to_python};
use crate::input::{Chunks, Input};
use crate::job::watch;
use crate::mecab::{CutChunks, Cutter};

#[pyclass(module = "subword._core")]
pub struct Counts {
    counting: Counting,
    cutter: Option<Cutter>,
    pub threads: Option<usize>,
    samples: Vec<Sample>,
    /// For each source, those of each thread.
    sources: Vec<Vec<WordCounts>>,
}

impl Counts {
    pub fn new(counting: Counting, analyzer: Option<Py<PyAny>>, threads: Option<usize>) -> Self {
        let cutter = analyzer.map(|analyzer| Cutter::new(&counting.segmenter, analyzer));
        Self { counting, cutter, threads, samples: Vec::new(), sources: Vec::new() }
    }

    pub fn take(&mut self) -> Vec<WordCounts> {
        self.sources.drain(..).flatten().collect()
    }

    fn add_source(
        &mut self,
        py: Python,
        chunks: impl Iterator<Item = Result<Chunk>> + Send,
        progress: Py<PyAny>,
    ) -> PyResult<(u64, bool)> {
        let chunks = CutChunks::new(chunks, self.cutter.as_ref(), true, self.threads);
        let counts =
            watch(py, self.threads, Some(&progress), |watch| self.counting.count(chunks, watch))?;
        let bytes = counts.iter().map(|counts| counts.text_bytes).sum();
        let has_words = counts.iter().any(|counts| counts.distinct() > 0);
        self.sources.push(counts);
        Ok((bytes, has_words))
    }
}

#[pymethods]
impl Counts {
    fn count(&mut self, py: Python, input: Input, progress: Py<PyAny>) -> PyResult<(u64, bool)> {
        self.add_source(py, Chunks::new(input, &self.counting.segmenter)?, progress)
    }

    fn draw_sample(
        &mut self,
        py: Python,
        input: Input,
        budget: usize,
        seed: u64,
        progress: Py<PyAny>,
    ) -> PyResult<u64> {
        let segmenter = &self.counting.segmenter;
        let mut chunks = Chunks::new(input, segmenter)?;
        let mut sample = Sample::new(segmenter.clone(), budget, seed, self.samples.len() as u64);
        watch(py, None, Some(&progress), |watch| {
            chunks.try_for_each(|chunk| {
                sample.add(&chunk?)?;
                watch.poll_if_due(sample.text_bytes)
            })
        })?;
        let bytes = sample.text_bytes;
        self.samples.push(sample);
        Ok(bytes)
    }

    fn shrink_samples(&mut self, budgets: Vec<usize>) {
        self.samples.iter_mut().zip(budgets).for_each(|(sample, budget)| sample.shrink(budget));
    }

    fn count_sample(&mut self, py: Python, progress: Py<PyAny>) -> PyResult<(u64, bool)> {
        let chunks = self.samples.remove(0).into_chunks(CHUNK_BYTES);
        self.add_source(py, chunks, progress)
    }

    fn add_words(&mut self, py: Python, words: &Bound<PyAny>) -> PyResult<u64> {
        let mut counts = WordCounts::default();
        for (index, item) in words.try_iter()?.enumerate() {
            let (word, count): (Bound<PyString>, u64) = item?.extract()?;
            let word = word
                .to_str()
                .map_err(|error| name_surrogate(py, error, &format!("item {index} of words"), 0))?;
            counts.add_word(word, count, &self.counting.segmenter).map_err(to_python)?;
        }
        let bytes = counts.weight();
        self.sources.push(vec![counts]);
        Ok(bytes)
    }

    fn mix(&mut self, py: Python, factors: Vec<u64>, unit: u64) -> PyResult<()> {
        py.detach(|| count::mix(&mut self.sources, &factors, unit)).map_err(to_python)
    }
}
