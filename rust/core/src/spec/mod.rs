//! tokenizer.json, the storage format.
//!
//! A component that is not implemented is refused by name and place, never skipped.

mod node;
mod pipeline;
mod read;
mod write;
