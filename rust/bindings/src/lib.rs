//! `subword._core`: conversions, releasing the GIL and checking signals.
//!
//! `python/subword/_core.pyi` documents what is exported.

mod errors;
mod input;
mod job;
mod tokenizer;
mod trainer;

#[pyo3::pymodule]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::tokenizer::{IdReader, Spans, Tokenizer};
    #[pymodule_export]
    use crate::trainer::Trainer;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const CHUNK_BYTES: usize = subword_core::corpus::CHUNK_BYTES;

    #[pyfunction]
    fn printable(text: &str) -> String {
        subword_core::listing::printable(text)
    }
}
