//! Getting MeCab's cuts from `subword.mecab.Analyzer`, always on the calling thread.

use std::collections::VecDeque;
use std::sync::Arc;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use subword_core::corpus::Chunk;
use subword_core::mecab::{Cuts, Passages, Reader};
use subword_core::parallel::all_cores;
use subword_core::{Result, Segmenter};

use crate::errors::{to_core, to_python};

/// How many bytes of chunks may wait for each byte that MeCab may be ahead by.
const CHUNK_BYTES_PER_REQUEST_BYTE: usize = 4;

/// What even an empty chunk counts as.
const CHUNK_OVERHEAD: usize = 1024;

/// Segmenters that use MeCab with one dictionary, and what runs MeCab for them.
pub struct Cutter {
    pub readers: Vec<Reader>,
    pub analyzer: Py<PyAny>,
}

impl Cutter {
    pub fn new(segmenter: &Arc<Segmenter>, analyzer: Py<PyAny>) -> Self {
        Self { readers: vec![Reader::of_all(segmenter)], analyzer }
    }

    pub fn clone_ref(&self, py: Python) -> Self {
        Self { readers: self.readers.clone(), analyzer: self.analyzer.clone_ref(py) }
    }

    /// The first reader's cuts of one short text, made in this process.
    pub fn cut_text(&self, py: Python, text: &str, parse_special: bool) -> PyResult<Cuts> {
        if !self.readers[0].mecab().may_cut(text) {
            return Ok(Cuts::default());
        }
        let mut passages = Passages::new(&self.readers, parse_special);
        passages.add_document(text).map_err(to_python)?;
        let reply =
            |request: &[u8]| self.analyzer.bind(py).call_method1(intern!(py, "reply"), (request,));
        Ok(cuts_of(&passages, reply)?.swap_remove(0))
    }
}

fn cuts_of<'py>(
    passages: &Passages,
    reply: impl Fn(&[u8]) -> PyResult<Bound<'py, PyAny>>,
) -> PyResult<Vec<Cuts>> {
    let replies =
        passages.requests().iter().map(|request| Ok(reply(request.as_bytes())?.extract()?));
    let replies = replies.collect::<PyResult<Vec<PyBackedBytes>>>()?;
    passages.cuts(replies.iter().map(|reply| &reply[..])).map_err(to_python)
}

/// Chunks with their cuts. It reads ahead, to keep MeCab's processes busy.
pub struct CutChunks<'a, I> {
    chunks: I,
    cutter: Option<&'a Cutter>,
    parse_special: bool,
    threads: Option<usize>,
    /// `subword.mecab.Job` and how far it may be ahead, once there is work for one.
    job: Option<(Py<PyAny>, usize)>,
    waiting: VecDeque<(Chunk, Passages<'a>)>,
    request_bytes: usize,
    chunk_bytes: usize,
}

impl<'a, I: Iterator<Item = Result<Chunk>>> CutChunks<'a, std::iter::Fuse<I>> {
    /// With no `cutter`, chunks pass straight through.
    pub fn new(
        chunks: I,
        cutter: Option<&'a Cutter>,
        parse_special: bool,
        threads: Option<usize>,
    ) -> Self {
        let (job, waiting, request_bytes, chunk_bytes) = Default::default();
        Self {
            chunks: chunks.fuse(),
            cutter,
            parse_special,
            threads,
            job,
            waiting,
            request_bytes,
            chunk_bytes,
        }
    }
}

impl<'a, I: Iterator<Item = Result<Chunk>>> CutChunks<'a, I> {
    fn next_chunk(&mut self, cutter: &'a Cutter) -> Result<Option<Chunk>> {
        while self.may_read_ahead()
            && let Some(chunk) = self.chunks.next().transpose()?
        {
            let mut passages = Passages::new(&cutter.readers, self.parse_special);
            passages.add_chunk(&chunk)?;
            for request in passages.requests() {
                Python::attach(|py| self.submit(py, cutter, request)).map_err(to_core)?;
            }
            self.chunk_bytes += chunk.len() + CHUNK_OVERHEAD;
            self.waiting.push_back((chunk, passages));
        }
        let Some((mut chunk, passages)) = self.waiting.pop_front() else { return Ok(None) };
        self.chunk_bytes -= chunk.len() + CHUNK_OVERHEAD;
        self.request_bytes -= passages.requests().iter().map(String::len).sum::<usize>();
        let cuts = match (&self.job, passages.requests()) {
            (Some((job, _)), [_, ..]) => {
                let collect =
                    |py: Python| cuts_of(&passages, |_| job.bind(py).call_method0("next_reply"));
                Python::attach(collect).map_err(to_core)?
            }
            _ => passages.cuts(std::iter::empty())?,
        };
        chunk.cuts.extend(cuts);
        Ok(Some(chunk))
    }

    fn may_read_ahead(&self) -> bool {
        let lead = self.job.as_ref().map_or(0, |&(_, lead)| lead);
        self.waiting.front().is_none_or(|(_, passages)| {
            !passages.requests().is_empty()
                && self.request_bytes < lead
                && self.chunk_bytes < lead * CHUNK_BYTES_PER_REQUEST_BYTE
        })
    }

    fn submit(&mut self, py: Python, cutter: &Cutter, request: &str) -> PyResult<()> {
        let (job, _) = match &mut self.job {
            Some(job) => job,
            none => {
                let job = cutter.analyzer.call_method1(
                    py,
                    "start",
                    (self.threads.unwrap_or_else(all_cores),),
                )?;
                let lead = job.getattr(py, "lead_bytes")?.extract(py)?;
                none.insert((job, lead))
            }
        };
        self.request_bytes += request.len();
        job.call_method1(py, "submit", (request.as_bytes(),)).map(drop)
    }
}

impl<I: Iterator<Item = Result<Chunk>>> Iterator for CutChunks<'_, I> {
    type Item = Result<Chunk>;

    fn next(&mut self) -> Option<Self::Item> {
        match self.cutter {
            Some(cutter) => self.next_chunk(cutter).transpose(),
            None => self.chunks.next(),
        }
    }
}
