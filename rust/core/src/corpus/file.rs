//! Reading a file's bytes as UTF-8, without its byte-order mark and with CRLF as LF.

use std::sync::Arc;

use super::chunk::{Chunk, Documents, Origin};
use super::framer::Framer;
use crate::{Error, Result, Segmenter};

pub struct FileReader {
    framer: Framer,
    /// The end of the last block, if it was part of a character.
    partial: Vec<u8>,
    /// Whether the last block ended in a CR, which is held until the next byte is known.
    held_cr: bool,
    started: bool,
}

impl FileReader {
    /// With a `field`, the file is JSON Lines.
    pub fn new(
        name: &str,
        field: Option<&str>,
        documents: Documents,
        segmenter: Arc<Segmenter>,
        chunk_bytes: usize,
    ) -> Self {
        let origin = Origin::Line { file: name.into(), line: 1 };
        let framer = Framer::new(segmenter, documents, field.map(Arc::from), origin, chunk_bytes);
        Self { framer, partial: Vec::new(), held_cr: false, started: false }
    }

    /// Takes the next block of the file, which may end anywhere.
    pub fn push(&mut self, mut block: &[u8]) -> Result<Option<Chunk>> {
        self.framer.pending.reserve(block.len() + 4);
        while let (false, [byte, rest @ ..]) = (self.partial.is_empty(), block) {
            let mut joined = std::mem::take(&mut self.partial);
            joined.push(*byte);
            self.decode(&joined)?;
            block = rest;
        }
        self.decode(block)?;
        self.framer.cut()
    }

    pub fn finish(mut self) -> Result<Chunk> {
        if !self.partial.is_empty() {
            let message = "the file ends inside a character. It is cut off, or it is not UTF-8: \
                           if so, name its encoding with --encoding (encoding= in Python)";
            return Err(Error::Input(message.into()).at(self.framer.describe_end()));
        }
        if self.held_cr {
            self.framer.pending.push('\r');
        }
        Ok(self.framer.finish())
    }

    fn decode(&mut self, bytes: &[u8]) -> Result<()> {
        // Setting a split character aside first means that good text is checked once.
        let tail = bytes.len().saturating_sub(3);
        let split = (tail..bytes.len()).find(|&at| {
            bytes[at].leading_ones() as usize > bytes.len() - at && matches!(bytes[at], 0xC2..=0xF4)
        });
        let (whole, partial) = bytes.split_at(split.unwrap_or(bytes.len()));
        match simdutf8::compat::from_utf8(whole) {
            Ok(text) => self.append(text),
            Err(error) => {
                let (good, bad) = whole.split_at(error.valid_up_to());
                self.append(&String::from_utf8_lossy(good));
                let message = format!(
                    "byte 0x{:02X} is not UTF-8. If this is text, name its encoding with --encoding \
                     (encoding= in Python), such as cp932 for Shift_JIS or utf-16",
                    bad[0]
                );
                return Err(Error::Input(message).at(self.framer.describe_end()));
            }
        }
        self.partial.extend(partial);
        Ok(())
    }

    fn append(&mut self, mut text: &str) {
        if text.is_empty() {
            return;
        }
        if !std::mem::replace(&mut self.started, true) {
            text = text.strip_prefix('\u{FEFF}').unwrap_or(text);
        }
        let out = &mut self.framer.pending;
        if self.held_cr && !text.starts_with('\n') {
            out.push('\r');
        }
        self.held_cr = text.ends_with('\r');
        let mut copied = 0;
        for at in memchr::memchr_iter(b'\r', text.as_bytes()) {
            if matches!(text.as_bytes().get(at + 1), Some(b'\n') | None) {
                out.push_str(&text[copied..at]);
                copied = at + 1;
            }
        }
        out.push_str(&text[copied..]);
    }
}
