//! What the tools for designing a vocabulary need of the core.

use std::sync::Arc;

use pyo3::prelude::*;
use subword_core::encode::Usage;
use subword_core::prune::Choice;

use crate::errors::to_python;
use crate::input::Input;
use crate::job::watch;
use crate::tokenizer::Tokenizer;

#[pyfunction]
pub fn usage(
    py: Python,
    tokenizers: Vec<Bound<Tokenizer>>,
    input: Input,
    threads: Option<usize>,
    progress: Py<PyAny>,
) -> PyResult<(u64, Vec<Vec<u64>>)> {
    let cores: Vec<_> = tokenizers.iter().map(|one| Arc::clone(&one.get().core)).collect();
    let chunks = tokenizers[0].get().chunks(input, false, threads)?;
    let all = watch(py, threads, Some(&progress), |watch| Usage::of(&cores, chunks, watch))?;
    Ok((all[0].bytes, all.into_iter().map(|usage| usage.uses).collect()))
}

#[pyfunction]
pub fn only(
    py: Python,
    tokenizer: &Tokenizer,
    kept: Vec<u32>,
    merges: usize,
) -> PyResult<Tokenizer> {
    py.detach(|| tokenizer.core.only(&kept, merges)).map(Tokenizer::from).map_err(to_python)
}

#[pyfunction]
pub fn choose_by_use(
    py: Python,
    tokenizer: &Tokenizer,
    uses: Vec<u64>,
    wanted: Vec<u32>,
    size: usize,
) -> PyResult<(Vec<u32>, usize)> {
    let choice = py.detach(|| tokenizer.core.choose_by_use(&uses, &wanted, size));
    choice.map(|Choice { kept, lost_chars }| (kept, lost_chars)).map_err(to_python)
}

#[pyfunction]
pub fn defects(py: Python, tokenizer: &Tokenizer, long_chars: usize) -> PyResult<String> {
    let defects = py.detach(|| tokenizer.core.defects(long_chars)).map_err(to_python)?;
    Ok(serde_json::to_string(&defects).expect("defects are valid JSON"))
}
