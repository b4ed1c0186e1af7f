//! Carrying errors between the core and Python.

use pyo3::exceptions::{PyRuntimeError, PyUnicodeEncodeError};
use pyo3::prelude::*;
use subword_core::Error;

pyo3::import_exception!(subword.errors, InputError);
pyo3::import_exception!(subword.errors, OptionError);
pyo3::import_exception!(subword.errors, LoadError);

pub fn to_python(error: Error) -> PyErr {
    match error {
        Error::Input(message) => InputError::new_err(message),
        Error::Option(message) => OptionError::new_err(message),
        Error::Spec(message) => LoadError::new_err(message),
        Error::Stopped => PyRuntimeError::new_err(error.to_string()),
        Error::Caller(error) => *error.downcast().expect("callbacks fail with a PyErr"),
    }
}

pub fn to_core(error: PyErr) -> Error {
    Error::Caller(Box::new(error))
}

/// Settings that the Python side has checked and written as JSON.
pub fn from_json<T: serde::de::DeserializeOwned>(json: &str) -> PyResult<T> {
    serde_json::from_str(json).map_err(|error| OptionError::new_err(error.to_string()))
}

pub fn type_name(object: &Bound<PyAny>) -> String {
    object.get_type().name().map_or_else(|_| "another type".into(), |name| name.to_string())
}

/// Rewords the failure to make UTF-8 of `what`, which was read from `offset` on.
#[cold]
pub fn name_surrogate(py: Python, error: PyErr, what: &str, offset: usize) -> PyErr {
    let start = error.value(py).getattr("start").and_then(|start| start.extract::<usize>());
    match start {
        Ok(start) if error.is_instance_of::<PyUnicodeEncodeError>(py) => {
            InputError::new_err(format!(
                "{what} has a lone surrogate at position {}, which is not a character. \
             Decode its source with the right encoding, or use text.encode(errors=\"replace\").decode()",
                offset + start
            ))
        }
        _ => error,
    }
}
