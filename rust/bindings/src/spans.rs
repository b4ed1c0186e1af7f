//! The tokens of one text, as lists that are built when they are first used.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyTuple};
use subword_core::encode::{self, NO_WORD};

use crate::lists::uncollected;
use crate::tokenizer::Tokenizer;

/// Making and freeing a tuple for each token took longer than encoding. So the
/// tuple for a span that starts early enough, and is short enough, is made once.
const SHARED_STARTS: i64 = 2048;
const SHARED_LENGTHS: i64 = 16;
static SHARED_SPANS: PyOnceLock<Vec<PyOnceLock<Py<PyTuple>>>> = PyOnceLock::new();

#[pyclass(frozen, module = "subword._core")]
pub struct Spans {
    tokenizer: Py<Tokenizer>,
    spans: encode::Spans,
    lists: [PyOnceLock<Py<PyList>>; 4],
}

type List<'py> = PyResult<Bound<'py, PyList>>;

impl Spans {
    pub fn new(tokenizer: Py<Tokenizer>, spans: encode::Spans) -> Self {
        Self { tokenizer, spans, lists: [const { PyOnceLock::new() }; 4] }
    }

    fn list<'py>(
        &self,
        py: Python<'py>,
        index: usize,
        build: impl FnOnce() -> List<'py>,
    ) -> List<'py> {
        Ok(self.lists[index].get_or_try_init(py, || build().map(Bound::unbind))?.bind(py).clone())
    }
}

#[pymethods]
impl Spans {
    #[getter]
    fn ids<'py>(&self, py: Python<'py>) -> List<'py> {
        self.list(py, 0, || self.tokenizer.get().id_list(py, &self.spans.tokens.ids))
    }

    #[getter]
    fn pieces<'py>(&self, py: Python<'py>) -> List<'py> {
        self.list(py, 1, || self.tokenizer.get().piece_list(py, &self.spans.tokens.ids))
    }

    #[getter]
    fn offsets<'py>(&self, py: Python<'py>) -> List<'py> {
        let shared = SHARED_SPANS.get_or_init(py, || {
            (0..SHARED_STARTS * SHARED_LENGTHS).map(|_| PyOnceLock::new()).collect()
        });
        let tuple = |&[start, end, _]: &[i64; 3]| {
            let fresh =
                || PyTuple::new(py, [start, end]).expect("two integers make a tuple").unbind();
            match start < SHARED_STARTS && (0..SHARED_LENGTHS).contains(&(end - start)) {
                true => shared[(start * SHARED_LENGTHS + end - start) as usize]
                    .get_or_init(py, fresh)
                    .clone_ref(py),
                false => fresh(),
            }
        };
        let places = &self.spans.places;
        self.list(py, 2, || {
            uncollected(py, places.len(), || PyList::new(py, places.iter().map(tuple)))
        })
    }

    #[getter]
    fn word_ids<'py>(&self, py: Python<'py>) -> List<'py> {
        self.list(py, 3, || {
            PyList::new(
                py,
                self.spans.places.iter().map(|&[.., word]| (word != NO_WORD).then_some(word)),
            )
        })
    }
}
