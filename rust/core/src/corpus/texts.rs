//! Packing short strings into chunks, and cutting long ones.

use std::sync::Arc;

use super::chunk::{Chunk, Documents, Origin, Records};
use super::framer::Framer;
use crate::{Result, Segmenter};

/// Bounds a chunk of empty strings.
const MAX_PACKED: usize = 1 << 16;

/// A series of strings that can be read a part at a time, so that none is copied whole.
pub trait Texts {
    /// Moves to the next string, and returns whether there is one.
    fn advance(&mut self) -> Result<bool>;

    /// Appends up to `chars` more of the current string, and returns whether any is left.
    fn read(&mut self, chars: usize, out: &mut String) -> Result<bool>;
}

pub struct TextPacker {
    segmenter: Arc<Segmenter>,
    documents: Documents,
    chunk_bytes: usize,
    /// How many strings have been read to their end.
    seen: usize,
    /// Cuts the current string, if that is long.
    long: Option<Framer>,
}

impl TextPacker {
    pub fn new(documents: Documents, segmenter: Arc<Segmenter>, chunk_bytes: usize) -> Self {
        Self { segmenter, documents, chunk_bytes, seen: 0, long: None }
    }

    pub fn next_chunk(&mut self, texts: &mut impl Texts) -> Result<Option<Chunk>> {
        let chars = self.chunk_bytes.div_ceil(2);
        let (mut text, mut ends) = (String::new(), Vec::new());
        let origin = Origin::Item(self.seen);
        while self.long.is_none()
            && text.len() < self.chunk_bytes
            && ends.len() < MAX_PACKED
            && texts.advance()?
        {
            let start = text.len();
            if texts.read(chars, &mut text)? {
                let mut framer = Framer::new(
                    Arc::clone(&self.segmenter),
                    self.documents,
                    None,
                    Origin::Item(self.seen),
                    self.chunk_bytes,
                );
                framer.pending = text.split_off(start);
                self.long = Some(framer);
            } else {
                ends.push(text.len());
                self.seen += 1;
            }
        }
        if !ends.is_empty() {
            return Ok(Some(Chunk {
                text,
                records: Records::Packed(ends),
                documents: self.documents,
                origin,
            }));
        }

        let Some(framer) = &mut self.long else { return Ok(None) };
        while texts.read(chars, &mut framer.pending)? {
            if let Some(chunk) = framer.cut()? {
                return Ok(Some(chunk));
            }
        }
        self.seen += 1;
        Ok(self.long.take().map(Framer::finish))
    }
}
