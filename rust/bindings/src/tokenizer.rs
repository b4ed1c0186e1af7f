use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1};
use pyo3::buffer::{Element, PyBuffer};
use pyo3::exceptions::{PyOverflowError, PyTypeError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyDict, PyInt, PyList, PyString};
use subword_core::encode::{self, Count, Ids, Options, Sink};
use subword_core::listing;

use crate::errors::{name_surrogate, to_core, to_python, type_name};
use crate::input::{Chunks, Input};
use crate::job::watch;

/// Below this, encoding is over sooner than the GIL could change hands.
const HOLD_GIL_BYTES: usize = 4096;

#[pyclass(frozen, module = "subword._core")]
pub struct Tokenizer {
    core: Arc<subword_core::Tokenizer>,
    /// One object for each id, so that a list of ids allocates nothing per item.
    ints: PyOnceLock<Vec<Py<PyInt>>>,
    pieces: PyOnceLock<Vec<Py<PyString>>>,
}

impl From<subword_core::Tokenizer> for Tokenizer {
    fn from(core: subword_core::Tokenizer) -> Self {
        Self { core: Arc::new(core), ints: PyOnceLock::new(), pieces: PyOnceLock::new() }
    }
}

impl Tokenizer {
    fn encode_text<K: Sink>(&self, text: &Bound<PyAny>, options: Options) -> PyResult<K> {
        let py = text.py();
        let Ok(text) = text.cast::<PyString>() else {
            let kind = type_name(text);
            return Err(PyTypeError::new_err(format!(
                "the text must be a str, not {kind}. For many texts, use encode_batch"
            )));
        };
        if text.code_point_len()? > self.core.segmenter().small_job_bytes() {
            return self.encode_input(py, Input::of_text(text)?, options, None, None);
        }
        let text = text.to_str().map_err(|error| name_surrogate(py, error, "the text", 0))?;
        let mut sink = K::default();
        let mut encode = || self.core.encode(text, options, &mut sink);
        if text.len() < HOLD_GIL_BYTES { encode() } else { py.detach(encode) }
            .map_err(to_python)?;
        Ok(sink)
    }

    fn encode_input<K: Sink>(
        &self,
        py: Python,
        input: Input,
        options: Options,
        threads: Option<usize>,
        progress: Option<&Py<PyAny>>,
    ) -> PyResult<K> {
        let chunks = Chunks::new(input, self.core.segmenter())?;
        let mut all = K::default();
        let append = |sink| {
            all.append(sink);
            Ok(())
        };
        watch(py, threads, progress, |watch| {
            self.core.encode_chunks(chunks, options, watch, |_, sink| sink, append)
        })?;
        Ok(all)
    }

    /// A list of the objects that `make` gives for `ids`, each made once for the tokenizer.
    fn list_of<'py, T>(
        &self,
        py: Python<'py>,
        ids: &[u32],
        objects: &PyOnceLock<Vec<Py<T>>>,
        make: impl Fn(u32) -> Bound<'py, T>,
    ) -> PyResult<Bound<'py, PyList>> {
        let objects = objects.get_or_init(py, || {
            (0..self.core.vocab_size() as u32).map(|id| make(id).unbind()).collect()
        });
        PyList::new(py, ids.iter().map(|&id| objects[id as usize].as_any()))
    }

    fn id_list<'py>(&self, py: Python<'py>, ids: &[u32]) -> PyResult<Bound<'py, PyList>> {
        self.list_of(py, ids, &self.ints, |id| PyInt::new(py, id))
    }

    /// Decodes `ids` if it is a flat array of `T`.
    fn decode_array<T: Element + Into<i64>>(
        &self,
        ids: &Bound<PyAny>,
        skip_special: bool,
        out: &mut Vec<u8>,
    ) -> PyResult<bool> {
        let is_native =
            |buffer: &PyBuffer<T>| buffer.dimensions() == 1 && buffer.format().count_bytes() == 1;
        let Some(buffer) = PyBuffer::<T>::get(ids).ok().filter(is_native) else { return Ok(false) };
        for id in buffer.to_vec(ids.py())? {
            self.core.decode_id(id.into(), skip_special, out).map_err(to_python)?;
        }
        Ok(true)
    }

    #[inline]
    fn decode_item(
        &self,
        item: &Bound<PyAny>,
        skip_special: bool,
        out: &mut Vec<u8>,
    ) -> PyResult<()> {
        match item.extract() {
            Ok(id) => self.core.decode_id(id, skip_special, out).map_err(to_python),
            Err(error) if PyErr::is_instance_of::<PyOverflowError>(&error, item.py()) => {
                Err(to_python(self.core.unknown_id(item)))
            }
            Err(_) => {
                let kind = type_name(item);
                Err(PyTypeError::new_err(format!(
                    "an id must be an int, not {kind}. For many rows of ids, use decode_batch"
                )))
            }
        }
    }
}

#[pymethods]
impl Tokenizer {
    #[new]
    fn from_json(py: Python, json: &[u8]) -> PyResult<Self> {
        py.detach(|| subword_core::Tokenizer::from_json(json)).map(Self::from).map_err(to_python)
    }

    fn to_json<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, py.detach(|| self.core.to_json()).as_bytes())
    }

    #[getter]
    fn vocab_size(&self) -> usize {
        self.core.vocab_size()
    }

    #[getter]
    fn merge_total(&self) -> usize {
        self.core.merges().len()
    }

    fn vocab<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let vocab = PyDict::new(py);
        (0..self.core.vocab_size() as u32)
            .try_for_each(|id| vocab.set_item(self.core.spelling(id), id))?;
        Ok(vocab)
    }

    fn merges(&self) -> Vec<(&[u8], &[u8])> {
        self.core.merges().collect()
    }

    fn special_tokens(&self) -> Vec<(&str, u32)> {
        self.core.special_tokens().collect()
    }

    fn encode<'py>(
        &self,
        text: &Bound<'py, PyAny>,
        add_special_tokens: bool,
        parse_special: bool,
    ) -> PyResult<Bound<'py, PyList>> {
        let sink: Ids = self.encode_text(text, Options { add_special_tokens, parse_special })?;
        self.id_list(text.py(), &sink.ids)
    }

    fn count(
        &self,
        text: &Bound<PyAny>,
        add_special_tokens: bool,
        parse_special: bool,
    ) -> PyResult<u64> {
        Ok(self.encode_text::<Count>(text, Options { add_special_tokens, parse_special })?.tokens)
    }

    fn tokenize(
        this: Bound<Self>,
        text: &Bound<PyAny>,
        add_special_tokens: bool,
        parse_special: bool,
    ) -> PyResult<Spans> {
        let spans = this.get().encode_text(text, Options { add_special_tokens, parse_special })?;
        Ok(Spans { tokenizer: this.unbind(), spans })
    }

    #[expect(clippy::type_complexity, reason = "two arrays")]
    fn encode_all<'py>(
        &self,
        py: Python<'py>,
        input: Input,
        add_special_tokens: bool,
        parse_special: bool,
        threads: Option<usize>,
    ) -> PyResult<(Bound<'py, PyArray1<u32>>, Bound<'py, PyArray1<i64>>)> {
        let Ids { ids, ends } = self.encode_input(
            py,
            input,
            Options { add_special_tokens, parse_special },
            threads,
            None,
        )?;
        let bounds: Vec<i64> = [0].into_iter().chain(ends).map(|end| end as i64).collect();
        Ok((ids.into_pyarray(py), bounds.into_pyarray(py)))
    }

    fn count_all(
        &self,
        py: Python,
        input: Input,
        add_special_tokens: bool,
        parse_special: bool,
        threads: Option<usize>,
        progress: Py<PyAny>,
    ) -> PyResult<(u64, u64, u64)> {
        let options = Options { add_special_tokens, parse_special };
        let Count { tokens, bytes, documents } =
            self.encode_input(py, input, options, threads, Some(&progress))?;
        Ok((tokens, bytes, documents))
    }

    fn write_all(
        &self,
        write: Bound<PyAny>,
        input: Input,
        add_special_tokens: bool,
        parse_special: bool,
        threads: Option<usize>,
        pieces: bool,
    ) -> PyResult<()> {
        let (py, write) = (write.py(), write.unbind());
        let chunks = Chunks::new(input, self.core.segmenter())?;
        let style = if pieces { listing::PIECES } else { listing::IDS };
        let mut mid_line = false;
        let take = |lines| {
            let text = style.join(&lines, &mut mid_line);
            Python::attach(|py| write.call1(py, (PyBytes::new(py, &text),)).map(drop))
                .map_err(to_core)
        };
        let options = Options { add_special_tokens, parse_special };
        watch(py, threads, None, |watch| {
            self.core.encode_chunks(chunks, options, watch, style.format, take)
        })
    }

    fn decode<'py>(
        &self,
        ids: &Bound<'py, PyAny>,
        skip_special: bool,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let mut out = Vec::with_capacity(256);
        if let Ok(list) = ids.cast::<PyList>() {
            list.iter().try_for_each(|item| self.decode_item(&item, skip_special, &mut out))?;
        } else if !(self.decode_array::<i32>(ids, skip_special, &mut out)?
            || self.decode_array::<i64>(ids, skip_special, &mut out)?
            || self.decode_array::<u32>(ids, skip_special, &mut out)?
            || self.decode_array::<u16>(ids, skip_special, &mut out)?)
        {
            ids.try_iter()?
                .try_for_each(|item| self.decode_item(&item?, skip_special, &mut out))?;
        }
        Ok(PyBytes::new(ids.py(), &out))
    }
}

#[pyclass(frozen, module = "subword._core")]
pub struct Spans {
    tokenizer: Py<Tokenizer>,
    spans: encode::Spans,
}

#[pymethods]
impl Spans {
    fn ids<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        self.tokenizer.get().id_list(py, &self.spans.ids)
    }

    fn pieces<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let tokenizer = self.tokenizer.get();
        tokenizer.list_of(py, &self.spans.ids, &tokenizer.pieces, |id| {
            PyString::new(py, &tokenizer.core.piece(id))
        })
    }

    fn offsets(&self) -> &[(usize, usize)] {
        &self.spans.offsets
    }

    fn word_ids(&self) -> &[Option<usize>] {
        &self.spans.word_ids
    }
}

#[pyclass(module = "subword._core")]
pub struct IdReader {
    tokenizer: Py<Tokenizer>,
    reader: listing::IdReader,
}

#[pymethods]
impl IdReader {
    #[new]
    fn new(tokenizer: Py<Tokenizer>, name: String, skip_special: bool) -> Self {
        Self { tokenizer, reader: listing::IdReader::new(name, skip_special) }
    }

    fn push(&mut self, block: &[u8]) -> PyResult<Vec<u8>> {
        self.reader.push(&self.tokenizer.get().core, block).map_err(to_python)
    }

    fn finish(&mut self) -> PyResult<Vec<u8>> {
        self.reader.finish(&self.tokenizer.get().core).map_err(to_python)
    }
}
