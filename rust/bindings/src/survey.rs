//! Feeding a survey: chunks, MeCab's cuts for them, and the tokens of engines that run in Python.

use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use subword_core::Result;
use subword_core::corpus::Chunk;
use subword_core::encode::Spans;
use subword_core::measure::{self, Entrant, Survey, Work};
use subword_core::mecab::Cuts;

use crate::errors::{to_core, to_python};
use crate::input::{Chunks, Input, documents_of};
use crate::job::watch;
use crate::mecab::{CutChunks, Cutter};
use crate::tokenizer::Tokenizer;

/// The sums as JSON, and each tokenizer's count of each id.
type Outcome<'py> = (String, Vec<Bound<'py, PyArray1<u64>>>);

#[pyfunction]
pub fn survey<'py>(
    py: Python<'py>,
    engines: Vec<Bound<'py, PyAny>>,
    words: &Tokenizer,
    input: Input,
    threads: Option<usize>,
    progress: Py<PyAny>,
) -> PyResult<Outcome<'py>> {
    let (mut entrants, mut foreign, mut crews) = (Vec::new(), Vec::new(), Crews::default());
    for (index, engine) in engines.iter().enumerate() {
        let own = engine.cast::<Tokenizer>().ok().map(Bound::get);
        let (tokenizer, vocab_size) =
            (own.map(|own| Arc::clone(&own.core)), engine.getattr("vocab_size")?.extract()?);
        let unknown = engine.getattr("unknown_id")?.extract()?;
        entrants.push(Entrant { tokenizer, vocab_size, unknown });
        foreign.push(own.is_none().then(|| engine.clone().unbind()));
        if let Some(cutter) = own.and_then(Tokenizer::cutter) {
            crews.join(py, index, cutter.clone_ref(py))?;
        }
    }
    let survey = Arc::new(Survey { entrants, words: Arc::clone(words.core.segmenter()) });
    let analyzer = words.cutter().expect("words come from MeCab").analyzer.clone_ref(py);
    crews.join(py, engines.len(), Cutter { readers: vec![survey.words_reader()], analyzer })?;

    let mut chunks: Box<dyn Iterator<Item = Result<Chunk>> + Send> =
        Box::new(Chunks::of_whole_documents(input)?);
    for (cutter, _) in &crews.0 {
        chunks = Box::new(CutChunks::new(chunks, Some(cutter), false, threads));
    }
    let to_work = |mut chunk: Chunk| {
        let mut cuts: Vec<_> = (0..=foreign.len()).map(|_| Cuts::default()).collect();
        let places = crews.0.iter().flat_map(|(_, places)| places);
        places.zip(chunk.cuts.drain(..)).for_each(|(&place, own)| cuts[place] = own);
        let tokens_from =
            |engine| Python::attach(|py| tokens_from(py, engine, &chunk)).map_err(to_core);
        let given = foreign.iter().map(|engine| engine.as_ref().map(tokens_from).transpose());
        Ok(Work { given: given.collect::<Result<_>>()?, cuts, chunk })
    };
    let work = chunks.map(|chunk| to_work(chunk?));
    let sums = watch(py, threads, Some(&progress), |watch| survey.run(work, watch))?;
    let json = serde_json::to_string(&sums).expect("sums are valid JSON");
    Ok((json, sums.tallies.into_iter().map(|tally| tally.uses.into_pyarray(py)).collect()))
}

/// One cutter for each dictionary, so that MeCab reads a text once, with the places of its readers.
#[derive(Default)]
struct Crews(Vec<(Cutter, Vec<usize>)>);

impl Crews {
    fn join(&mut self, py: Python, place: usize, new: Cutter) -> PyResult<()> {
        let key = |cutter: &Cutter| cutter.analyzer.bind(py).getattr("key");
        for (cutter, places) in &mut self.0 {
            if key(cutter)?.eq(key(&new)?)? {
                cutter.readers.extend(new.readers);
                places.push(place);
                return Ok(());
            }
        }
        self.0.push((new, vec![place]));
        Ok(())
    }
}

fn tokens_from(py: Python, engine: &Py<PyAny>, chunk: &Chunk) -> PyResult<(Spans, Vec<bool>)> {
    type Array<'py, T> = PyReadonlyArray1<'py, T>;
    let answer =
        engine.bind(py).call_method1("survey", (documents_of(py, chunk).map_err(to_python)?,))?;
    let ((ids, bounds), places, came_back): ((Array<u32>, Array<i64>), Array<i64>, _) =
        answer.extract()?;
    let mut spans = Spans::default();
    spans.tokens.ids = ids.as_slice()?.into();
    spans.tokens.ends = bounds.as_slice()?[1..].iter().map(|&end| end as usize).collect();
    spans.places = places.as_slice()?.as_chunks().0.into();
    Ok((spans, came_back))
}

#[pyfunction]
pub fn scripts_of<'py>(
    py: Python<'py>,
    tokens: Vec<PyBackedBytes>,
) -> (Vec<&'static str>, Bound<'py, PyArray1<u8>>) {
    let mut names = Vec::new();
    let code = |token: &PyBackedBytes| {
        let name = measure::script_of(token);
        names.iter().position(|&known| known == name).unwrap_or_else(|| {
            names.push(name);
            names.len() - 1
        }) as u8
    };
    let codes: Vec<_> = tokens.iter().map(code).collect();
    (names, codes.into_pyarray(py))
}

#[pyfunction]
pub fn writing_of(text: &str) -> String {
    format!("{:?}", measure::Writing::of(text))
}
