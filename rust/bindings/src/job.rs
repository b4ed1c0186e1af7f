//! Running a long job with the GIL released.

use pyo3::prelude::*;
use subword_core::Result;
use subword_core::parallel::Watch;

use crate::errors::{to_core, to_python};

/// Runs `job`, while this thread answers Ctrl-C and calls `progress` with the work done.
pub fn watch<T: Send>(
    py: Python,
    threads: Option<usize>,
    progress: Option<&Py<PyAny>>,
    job: impl FnOnce(&mut Watch) -> Result<T> + Send,
) -> PyResult<T> {
    let report = |py: Python, done: u64| {
        py.check_signals()?;
        progress.map(|progress| progress.call1(py, (done,))).transpose().map(drop)
    };
    py.detach(|| {
        let mut poll = |done| Python::attach(|py| report(py, done)).map_err(to_core);
        job(&mut Watch::new(threads, &mut poll))
    })
    .map_err(to_python)
}
