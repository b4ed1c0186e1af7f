//! The command line's text form of tokens: one line to a document.

use crate::encode::Ids;
use crate::{Error, Result, Tokenizer};

/// Text for some documents, the first and last of which may be incomplete.
pub struct Lines {
    text: Vec<u8>,
    /// Whether the text starts with an item, which needs a separator if its line has one already.
    starts_with_item: bool,
}

/// How the items of a line are written.
#[derive(Clone, Copy)]
pub struct Style {
    open: &'static str,
    separator: &'static str,
    close: &'static str,
    /// Formats the documents of one chunk.
    pub format: fn(&Tokenizer, Ids) -> Lines,
}

/// Ids with spaces between.
pub const IDS: Style = Style {
    open: "",
    separator: " ",
    close: "\n",
    format: |_, ids| {
        IDS.lines(&ids, |id, out| out.extend_from_slice(itoa::Buffer::new().format(id).as_bytes()))
    },
};

/// A JSON array of pieces.
pub const PIECES: Style = Style {
    open: "[",
    separator: ", ",
    close: "]\n",
    format: |tokenizer, ids| PIECES.lines(&ids, |id, out| write_quoted(&tokenizer.piece(id), out)),
};

impl Style {
    /// Leaves out what precedes the first item, which depends on the chunk before.
    #[inline(always)]
    fn lines(self, Ids { ids, ends }: &Ids, write: impl Fn(u32, &mut Vec<u8>)) -> Lines {
        let mut text = Vec::with_capacity(6 * ids.len());
        let mut start = 0;
        let unfinished = (ends.last().copied().unwrap_or(0) < ids.len()).then_some(ids.len());
        for (index, end) in ends.iter().copied().chain(unfinished).enumerate() {
            if index > 0 {
                text.extend_from_slice(self.open.as_bytes());
            }
            for (place, &id) in ids[start..end].iter().enumerate() {
                if place > 0 {
                    text.extend_from_slice(self.separator.as_bytes());
                }
                write(id, &mut text);
            }
            if index < ends.len() {
                text.extend_from_slice(self.close.as_bytes());
            }
            start = end;
        }
        Lines { text, starts_with_item: !ids.is_empty() && ends.first() != Some(&0) }
    }

    /// The finished text of `lines`. `mid_line` tracks whether the output so far ends inside a line.
    pub fn join(self, lines: &Lines, mid_line: &mut bool) -> Vec<u8> {
        let Some(&last) = lines.text.last() else { return Vec::new() };
        let lead = match (std::mem::replace(mid_line, last != b'\n'), lines.starts_with_item) {
            (false, _) => self.open,
            (true, true) => self.separator,
            (true, false) => "",
        };
        [lead.as_bytes(), &lines.text].concat()
    }
}

/// A JSON string in which nothing can act on a terminal.
fn write_quoted(piece: &str, out: &mut Vec<u8>) {
    out.push(b'"');
    for c in piece.chars() {
        match c {
            '"' | '\\' => out.extend([b'\\', c as u8]),
            '\n' => out.extend(b"\\n"),
            '\t' => out.extend(b"\\t"),
            c if acts_on_terminal(c) => out.extend(format!("\\u{:04x}", c as u32).bytes()),
            c => out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    out.push(b'"');
}

/// Control characters, line separators, and the marks that reorder the text around them.
fn acts_on_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// `text` with whatever could act on a terminal spelled out, apart from newlines and tabs.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            c if acts_on_terminal(c) && !matches!(c, '\n' | '\t') => {
                out += &format!("\\u{:04x}", c as u32)
            }
            c => out.push(c),
        }
    }
    out
}

/// Decodes lines of ids, which arrive in blocks that may end anywhere.
pub struct IdReader {
    name: String,
    skip_special: bool,
    line: usize,
    /// The digits so far of an id that may go on in the next block.
    id: Option<i64>,
    mid_line: bool,
}

impl IdReader {
    pub fn new(name: String, skip_special: bool) -> Self {
        Self { name, skip_special, line: 1, id: None, mid_line: false }
    }

    /// The bytes for the next block. Brackets and commas count as spaces, so JSON arrays work too.
    pub fn push(&mut self, tokenizer: &Tokenizer, block: &[u8]) -> Result<Vec<u8>> {
        let mut out = Vec::new();
        self.read(tokenizer, block, &mut out)
            .map_err(|error| error.at(format!("{}, line {}", self.name, self.line)))?;
        self.mid_line = block.last().map_or(self.mid_line, |&last| last != b'\n');
        Ok(out)
    }

    pub fn finish(&mut self, tokenizer: &Tokenizer) -> Result<Vec<u8>> {
        self.push(tokenizer, if self.mid_line { b"\n" } else { b"" })
    }

    fn read(&mut self, tokenizer: &Tokenizer, block: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let not_ids = || {
            Error::Input("this is not a line of ids. Give whole numbers with spaces between, as `subword encode` prints them".into())
        };
        for &byte in block {
            match byte {
                b'0'..=b'9' => {
                    let id = self.id.unwrap_or(0);
                    // Eighteen digits cannot overflow, and are far past any id.
                    self.id = Some(
                        (id < 10i64.pow(17))
                            .then(|| 10 * id + i64::from(byte - b'0'))
                            .ok_or_else(not_ids)?,
                    );
                }
                b' ' | b'\t' | b'\r' | b'\n' | b',' | b'[' | b']' => {
                    if let Some(id) = self.id.take() {
                        tokenizer.decode_id(id, self.skip_special, out)?;
                    }
                    if byte == b'\n' {
                        out.push(b'\n');
                        self.line += 1;
                    }
                }
                _ => return Err(not_ids()),
            }
        }
        Ok(())
    }
}
