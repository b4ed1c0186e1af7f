//! tokenizer.json, the storage format.
//!
//! A component that is not implemented is refused by name and place, never skipped.

mod model;
mod node;
mod output;
mod pipeline;
mod read;
mod write;
