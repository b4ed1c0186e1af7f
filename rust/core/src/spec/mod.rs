//! tokenizer.json, the storage format.
//!
//! A component that is not implemented is refused by name and place, never skipped.

mod envelope;
mod model;
mod node;
mod output;
mod pipeline;
mod read;
mod recipe;
mod revise;
mod write;

pub use recipe::{MecabUse, ModelKind, Recipe};
pub(crate) use write::Learned;
