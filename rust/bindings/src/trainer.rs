use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use subword_core::train::{self, Report};

use crate::counts::Counts;
use crate::errors::{from_json, to_python};
use crate::job::watch;
use crate::tokenizer::Tokenizer;

type Outcome = PyResult<(Tokenizer, String)>;

#[pyclass(frozen, module = "subword._core")]
pub struct Trainer(Arc<train::Trainer>);

#[pymethods]
impl Trainer {
    #[new]
    fn new(settings: &str, shard_bytes: usize) -> PyResult<Self> {
        let trainer = train::Trainer::new(from_json(settings)?, from_json(settings)?, shard_bytes);
        Ok(Self(Arc::new(trainer.map_err(to_python)?)))
    }

    fn new_counts(&self, analyzer: Option<Py<PyAny>>, threads: Option<usize>) -> Counts {
        Counts::new(self.0.counting(), analyzer, threads)
    }

    #[getter]
    fn work(&self) -> usize {
        self.0.work()
    }

    fn train(&self, py: Python, counts: &mut Counts, progress: Py<PyAny>) -> Outcome {
        let (trainer, words) = (Arc::clone(&self.0), counts.take());
        watch(py, counts.threads, Some(&progress), |watch| trainer.train(words, watch)).map(outcome)
    }

    fn train_unigram(&self, py: Python, counts: &mut Counts, choose: &Bound<PyAny>) -> Outcome {
        let (trainer, words) = (Arc::clone(&self.0), counts.take());
        let mut job =
            watch(py, counts.threads, None, |watch| trainer.prepare_unigram(words, watch))?;
        let [words, candidates] = [&mut job.words, &mut job.candidates]
            .map(|table| PyBytes::new(py, std::mem::take(table).as_bytes()));
        let pieces = choose.call1((words, candidates))?.extract()?;
        job.finish(pieces).map(outcome).map_err(to_python)
    }
}

#[pyclass(frozen, module = "subword._core")]
pub struct Extender(Arc<train::Extender>);

#[pymethods]
impl Extender {
    #[new]
    fn new(base: &Tokenizer, settings: &str, shard_bytes: usize) -> PyResult<Self> {
        let extender =
            train::Extender::new(Arc::clone(&base.core), from_json(settings)?, shard_bytes);
        Ok(Self(Arc::new(extender.map_err(to_python)?)))
    }

    fn new_counts(&self, analyzer: Option<Py<PyAny>>, threads: Option<usize>) -> PyResult<Counts> {
        Ok(Counts::new(self.0.counting().map_err(to_python)?, analyzer, threads))
    }

    #[getter]
    fn work(&self) -> usize {
        self.0.work()
    }

    fn train(&self, py: Python, counts: &mut Counts, progress: Py<PyAny>) -> Outcome {
        let (extender, words) = (Arc::clone(&self.0), counts.take());
        watch(py, counts.threads, Some(&progress), |watch| extender.train(words, watch))
            .map(outcome)
    }
}

fn outcome((tokenizer, report): (subword_core::Tokenizer, Report)) -> (Tokenizer, String) {
    (tokenizer.into(), serde_json::to_string(&report).expect("a report is valid JSON"))
}
