//! Models turn one word into ids.

mod bpe;
mod merger;

pub use bpe::{Bpe, Merge};
pub use merger::Merger;
