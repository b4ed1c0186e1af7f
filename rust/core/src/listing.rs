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

/// Parses lines of ids, which arrive in blocks that may end anywhere.
pub struct IdReader {
    name: String,
    line: usize,
    /// The digits so far of an id that may go on in the next block.
    id: Option<i64>,
    /// The ids so far of the unfinished line, once it has begun.
    ids: Option<Vec<i64>>,
}

impl IdReader {
    pub fn new(name: String) -> Self {
        Self { name, line: 1, id: None, ids: None }
    }

    /// The text of each line that the block finishes. Brackets and commas count
    /// as spaces, so JSON arrays work too. An empty block ends the input.
    pub fn push(
        &mut self,
        block: &[u8],
        mut decode: impl FnMut(&[i64]) -> Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let block = if block.is_empty() && self.ids.is_some() { b"\n" } else { block };
        let mut out = Vec::new();
        for line in block.split_inclusive(|&byte| byte == b'\n') {
            let read = self.read(line).and_then(|ids| ids.map(|ids| decode(&ids)).transpose());
            if let Some(text) =
                read.map_err(|error| error.at(format!("{}, line {}", self.name, self.line)))?
            {
                out.extend(text);
                out.push(b'\n');
                self.line += 1;
            }
        }
        Ok(out)
    }

    /// The line's ids, if this is its end.
    fn read(&mut self, part: &[u8]) -> Result<Option<Vec<i64>>> {
        let not_ids = || {
            Error::Input("this is not a line of ids. Give whole numbers with spaces between, as `subword encode` prints them".into())
        };
        let ids = self.ids.get_or_insert_with(|| Vec::with_capacity(part.len() / 3));
        for &byte in part {
            match (byte, self.id.unwrap_or(0)) {
                // Eighteen digits cannot overflow, and are far past any id.
                (b'0'..=b'9', id @ ..100_000_000_000_000_000) => {
                    self.id = Some(10 * id + i64::from(byte - b'0'))
                }
                (b' ' | b'\t' | b'\r' | b'\n' | b',' | b'[' | b']', _) => {
                    ids.extend(self.id.take())
                }
                _ => return Err(not_ids()),
            }
        }
        Ok(self.ids.take_if(|_| part.ends_with(b"\n")))
    }
}
