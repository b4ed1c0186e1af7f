//! Drawing chunks from Python's files and strings, always on the calling thread.

use std::sync::Arc;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyIterator, PySlice, PyString, PyTuple};
use subword_core::corpus::{CHUNK_BYTES, Chunk, Documents, FileReader, TextPacker, Texts};
use subword_core::{Result, Segmenter};

use crate::errors::{name_surrogate, to_core, to_python};

/// `subword.corpus.Input`
#[derive(FromPyObject)]
pub struct Input<'py> {
    files: Bound<'py, PyAny>,
    texts: Bound<'py, PyAny>,
    documents: String,
    chunk_bytes: usize,
}

impl<'py> Input<'py> {
    pub fn of_text(text: &Bound<'py, PyString>) -> PyResult<Self> {
        let (files, texts) = (PyTuple::empty(text.py()), PyTuple::new(text.py(), [text])?);
        Ok(Self {
            files: files.into_any(),
            texts: texts.into_any(),
            documents: "whole".into(),
            chunk_bytes: CHUNK_BYTES,
        })
    }
}

/// The chunks of an input's files, then those of its texts.
pub struct Chunks {
    segmenter: Arc<Segmenter>,
    chunk_bytes: usize,
    files: Py<PyIterator>,
    /// The file in hand, and its blocks of bytes.
    file: Option<(FileReader, Py<PyIterator>)>,
    packer: TextPacker,
    texts: TextCursor,
    /// How much text has been handed out.
    pub bytes: u64,
}

struct TextCursor {
    /// Nothing once it has run out, since not every iterator stays that way.
    source: Option<Py<PyIterator>>,
    seen: usize,
    current: Option<Py<PyString>>,
    read: usize,
}

fn documents(name: &str) -> Documents {
    match name {
        "lines" => Documents::Lines,
        "paragraphs" => Documents::Paragraphs,
        _ => Documents::Whole,
    }
}

impl Chunks {
    pub fn new(input: Input, segmenter: &Arc<Segmenter>) -> PyResult<Self> {
        let Input { files, texts, chunk_bytes, .. } = &input;
        Ok(Self {
            segmenter: Arc::clone(segmenter),
            chunk_bytes: *chunk_bytes,
            files: files.try_iter()?.unbind(),
            file: None,
            packer: TextPacker::new(
                documents(&input.documents),
                Arc::clone(segmenter),
                *chunk_bytes,
            ),
            texts: TextCursor {
                source: Some(texts.try_iter()?.unbind()),
                seen: 0,
                current: None,
                read: 0,
            },
            bytes: 0,
        })
    }

    fn next_chunk(&mut self, py: Python) -> PyResult<Option<Chunk>> {
        loop {
            py.check_signals()?;
            if let Some((mut reader, blocks)) = self.file.take() {
                let Some(block) = blocks.bind(py).clone().next().transpose()? else {
                    return reader.finish().map(Some).map_err(to_python);
                };
                let chunk = reader.push(block.cast::<PyBytes>()?.as_bytes()).map_err(to_python)?;
                self.file = Some((reader, blocks));
                if chunk.is_some() {
                    return Ok(chunk);
                }
            } else if let Some(file) = self.files.bind(py).clone().next() {
                let (name, field, cut, blocks): (String, Option<String>, String, Bound<PyAny>) =
                    file?.extract()?;
                let segmenter = Arc::clone(&self.segmenter);
                let reader = FileReader::new(
                    &name,
                    field.as_deref(),
                    documents(&cut),
                    segmenter,
                    self.chunk_bytes,
                );
                self.file = Some((reader, blocks.try_iter()?.unbind()));
            } else {
                return self
                    .packer
                    .next_chunk(&mut Attached(py, &mut self.texts))
                    .map_err(to_python);
            }
        }
    }
}

impl Iterator for Chunks {
    type Item = Result<Chunk>;

    fn next(&mut self) -> Option<Self::Item> {
        let chunk = Python::attach(|py| self.next_chunk(py)).map_err(to_core).transpose()?;
        Some(chunk.inspect(|chunk| self.bytes += chunk.len() as u64))
    }
}

struct Attached<'a>(Python<'a>, &'a mut TextCursor);

impl Texts for Attached<'_> {
    fn advance(&mut self) -> Result<bool> {
        self.1.advance(self.0).map_err(to_core)
    }

    fn read(&mut self, chars: usize, out: &mut String) -> Result<bool> {
        self.1.read(self.0, chars, out).map_err(to_core)
    }
}

impl TextCursor {
    fn advance(&mut self, py: Python) -> PyResult<bool> {
        let Some(item) = self.source.as_ref().and_then(|source| source.bind(py).clone().next())
        else {
            self.source = None;
            return Ok(false);
        };
        let item = item?;
        let Ok(text) = item.cast::<PyString>() else {
            let kind = item.get_type().name()?;
            return Err(PyTypeError::new_err(format!(
                "item {} of texts is {kind}, but each must be a str",
                self.seen
            )));
        };
        (self.current, self.read) = (Some(text.clone().unbind()), 0);
        self.seen += 1;
        Ok(true)
    }

    fn read(&mut self, py: Python, chars: usize, out: &mut String) -> PyResult<bool> {
        let text = self.current.as_ref().expect("advance comes first").bind(py);
        let (start, length) = (self.read, text.code_point_len()?);
        self.read = length.min(start + chars);
        // `to_str` would leave a copy in UTF-8 inside each of the caller's strings.
        let bytes = if self.read - start == length {
            text.encode_utf8()
        } else {
            py.check_signals()?;
            text.get_item(PySlice::new(py, start as isize, self.read as isize, 1))?
                .cast::<PyString>()?
                .encode_utf8()
        };
        let bytes = bytes.map_err(|error| {
            name_surrogate(py, error, &format!("item {} of texts", self.seen - 1), start)
        })?;
        out.push_str(simdutf8::basic::from_utf8(bytes.as_bytes()).expect("Python made it"));
        Ok(self.read < length)
    }
}
