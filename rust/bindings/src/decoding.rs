//! Taking ids from Python.

use pyo3::buffer::{Element, PyBuffer};
use pyo3::exceptions::{PyOverflowError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyList;
use subword_core::listing;

use crate::errors::{to_core, to_python, type_name};
use crate::tokenizer::Tokenizer;

/// The integers of a list, an array or any iterable. `too_large` gives the error for one past 64 bits.
pub fn extract_ids(
    ids: &Bound<PyAny>,
    too_large: impl Fn(&Bound<PyAny>) -> PyErr,
) -> PyResult<Vec<i64>> {
    let extract = |item: &Bound<PyAny>| {
        item.extract().map_err(|error: PyErr| {
            match error.is_instance_of::<PyOverflowError>(item.py()) {
                true => too_large(item),
                false => PyTypeError::new_err(format!(
                    "an id must be an int, not {}. For many rows of ids, use decode_batch",
                    type_name(item)
                )),
            }
        })
    };
    if let Ok(list) = ids.cast::<PyList>() {
        let mut ids = Vec::with_capacity(list.len());
        // A tuple lends its items, which spares two calls for each.
        for item in list.to_tuple().iter_borrowed() {
            ids.push(extract(&item)?);
        }
        return Ok(ids);
    }
    let array = from_array::<i32>(ids)
        .or_else(|| from_array::<i64>(ids))
        .or_else(|| from_array::<u32>(ids))
        .or_else(|| from_array::<u16>(ids));
    array.map_or_else(|| ids.try_iter()?.map(|item| extract(&item?)).collect(), Ok)
}

/// The items of `ids`, if it is a flat array of `T` in this machine's byte order.
fn from_array<T: Element + Into<i64>>(ids: &Bound<PyAny>) -> Option<Vec<i64>> {
    let buffer = PyBuffer::<T>::get(ids)
        .ok()
        .filter(|buffer| buffer.dimensions() == 1 && buffer.format().count_bytes() == 1)?;
    Some(buffer.to_vec(ids.py()).ok()?.into_iter().map(Into::into).collect())
}

#[pyclass(module = "subword._core")]
pub struct IdReader {
    /// A `Tokenizer`, or anything else with its `decode`.
    engine: Py<PyAny>,
    skip_special: bool,
    reader: listing::IdReader,
}

#[pymethods]
impl IdReader {
    #[new]
    fn new(engine: Py<PyAny>, name: String, skip_special: bool) -> Self {
        Self { engine, skip_special, reader: listing::IdReader::new(name) }
    }

    fn push(&mut self, py: Python, block: &[u8]) -> PyResult<Vec<u8>> {
        let (engine, skip_special) = (self.engine.bind(py), self.skip_special);
        let decode = |ids: &[i64]| match engine.cast::<Tokenizer>() {
            Ok(tokenizer) => tokenizer.get().core.decode(ids, skip_special, false),
            Err(_) => engine
                .call_method1("decode", (ids, skip_special, false))
                .and_then(|text| text.extract())
                .map_err(to_core),
        };
        self.reader.push(block, decode).map_err(to_python)
    }
}
