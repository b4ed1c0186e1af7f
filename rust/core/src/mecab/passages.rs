//! What MeCab is given to read, and finding its words in the text again.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;

use super::{Cuts, Mecab, find_japanese};
use crate::corpus::Chunk;
use crate::normalize::Normalized;
use crate::unicode::{self, JAPANESE, JOINS_GRAPHEME};
use crate::{Error, Result, Segmenter};

/// MeCab counts spaces in 16 bits, and crashes when a path's cost passes 2^31.
const LONGEST_PASSAGE: usize = 60_000;

/// MeCab takes quadratic time over a run of one kind of character.
const LONGEST_RUN: usize = 512;

/// How many characters MeCab sees beyond a seam, so that in real text the seam changes no word.
const MARGIN: usize = 48;

/// About 20 ms of work: enough to repay sending it to another process.
const REQUEST_BYTES: usize = 128 * 1024;

/// A segmenter that uses MeCab, and the documents that it will be given.
#[derive(Clone)]
pub struct Reader {
    pub segmenter: Arc<Segmenter>,
    pub wants: fn(&str) -> bool,
}

impl Reader {
    pub fn of_all(segmenter: &Arc<Segmenter>) -> Self {
        Self { segmenter: Arc::clone(segmenter), wants: |_| true }
    }

    pub fn mecab(&self) -> &Mecab {
        self.segmenter.mecab().expect("a reader uses MeCab")
    }
}

/// The passages of some documents, for readers that share a dictionary.
pub struct Passages<'a> {
    readers: &'a [Reader],
    parse_special: bool,
    /// Each is passages with NUL between them. Its reply has a space after each word too.
    requests: Vec<String>,
    count: usize,
    /// For each reader: its passages, and how much normalised text has gone by.
    places: Vec<(Vec<Place>, usize)>,
    normalized: Normalized,
}

struct Place {
    passage: usize,
    /// This counts through all the reader's normalised text.
    start: usize,
    /// The part of the passage that is not margin.
    own: Range<usize>,
}

impl<'a> Passages<'a> {
    /// `parse_special` must be as in the second pass.
    pub fn new(readers: &'a [Reader], parse_special: bool) -> Self {
        let (requests, count, normalized) = Default::default();
        let places = readers.iter().map(|_| Default::default()).collect();
        Self { readers, parse_special, requests, count, places, normalized }
    }

    pub fn add_chunk(&mut self, chunk: &Chunk) -> Result<()> {
        if self.readers.iter().any(|reader| chunk.may_need(reader.mecab())) {
            chunk.for_each_document(|document, _| self.add_document(document))?;
        }
        Ok(())
    }

    pub fn add_document(&mut self, document: &str) -> Result<()> {
        let Self { readers, parse_special, requests, count, places, normalized } = self;
        let mut shared = HashMap::new();
        let mut index_of = |passage: &str| {
            let index = match readers.len() {
                1 => *count,
                _ => *shared.entry(passage.to_owned()).or_insert(*count),
            };
            if index == *count {
                append(requests, passage);
                *count += 1;
            }
            index
        };
        let readers = readers.iter().zip(places).filter(|(reader, _)| (reader.wants)(document));
        for (reader, (places, length)) in readers {
            reader.segmenter.for_each_stretch(document, *parse_special, normalized, |text| {
                for_each_unit(reader.mecab(), text, |unit| {
                    for (seen, own) in windows(&text[unit.clone()]) {
                        let start = unit.start + seen.start;
                        let passage = &text[start..start + seen.len()];
                        if reader.mecab().may_cut(passage) {
                            places.push(Place {
                                passage: index_of(passage),
                                start: *length + start,
                                own,
                            });
                        }
                    }
                });
                *length += text.len();
            })?;
        }
        Ok(())
    }

    pub fn requests(&self) -> &[String] {
        &self.requests
    }

    /// For each reader, the edges of the words in MeCab's replies, which come one for each request.
    pub fn cuts<'r>(&self, replies: impl Iterator<Item = &'r [u8]>) -> Result<Vec<Cuts>> {
        let passages = self.requests.iter().flat_map(|request| request.split('\0'));
        let replies = replies.flat_map(|reply| reply.split(|&byte| byte == 0));
        let answered: Vec<_> = passages.zip(replies).collect();
        let cuts_of = |(reader, (places, _)): (&Reader, &(Vec<Place>, usize))| {
            let mut cuts = Vec::with_capacity(places.iter().map(|place| place.own.len() / 4).sum());
            let mecab = reader.mecab();
            for Place { passage, start, own } in places {
                let &(passage, words) = answered.get(*passage)?;
                find_edges(passage, words, |at| {
                    if own.contains(&at) && counts(mecab, passage, at) {
                        cuts.push(start + at);
                    }
                })?;
            }
            Some(Cuts::new(cuts))
        };
        self.readers.iter().zip(&self.places).map(cuts_of).collect::<Option<_>>().ok_or_else(|| {
            Error::Option(
                "MeCab's words are not those of the text. Is its dictionary in UTF-8?".into(),
            )
        })
    }
}

/// Calls `visit` with each part of `text` that MeCab reads with no thought of the rest.
fn for_each_unit(mecab: &Mecab, text: &str, mut visit: impl FnMut(Range<usize>)) {
    if !mecab.by_line {
        return visit(0..text.len());
    }
    let (bytes, mut done) = (text.as_bytes(), 0);
    while done < text.len()
        && let Some(at) = if mecab.all_cuts { Some(done) } else { find_japanese(text, done) }
    {
        let start = memchr::memrchr2(b'\n', b'\r', &bytes[done..at]).map_or(done, |n| done + n + 1);
        let end = memchr::memchr2(b'\n', b'\r', &bytes[at..]).map_or(text.len(), |n| at + n);
        visit(start..end);
        done = end + 1;
    }
}

/// Bounded spans that cover `text`, each with the part of it that is its own. Most texts need one.
fn windows(text: &str) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let start = Some(done).filter(|&done| done < text.len())?;
        done += next_seam(&text[start..]);
        let from = text[..start].char_indices().nth_back(MARGIN).map_or(0, |(at, _)| at);
        let to = text[done..].char_indices().nth(MARGIN).map_or(text.len(), |(at, _)| done + at);
        // The edge of the last word has no later window to belong to.
        Some((from..to, start - from..done - from + usize::from(done == text.len())))
    })
}

/// How much of `text` MeCab can take at once.
fn next_seam(text: &str) -> usize {
    if text.len() <= LONGEST_RUN {
        return text.len();
    }
    let (mut last_kind, mut run) = (0, 0);
    for (at, c) in text.char_indices() {
        let kind = match c {
            ' ' | '\t' | '\n' => 1,
            'ぁ'..='ゟ' => 2,
            'ァ'..='ヿ' | 'ㇰ'..='ㇿ' | 'ｦ'..='ﾟ' => 3,
            '一'..='龥' => 4,
            _ => 5,
        };
        run = if std::mem::replace(&mut last_kind, kind) == kind { run + 1 } else { 0 };
        if run == LONGEST_RUN {
            return at;
        } else if at >= LONGEST_PASSAGE {
            let sentence_end = text[..at].rfind(['。', '\n']).filter(|&end| end > at / 2);
            return sentence_end.unwrap_or(at);
        }
    }
    text.len()
}

fn append(requests: &mut Vec<String>, passage: &str) {
    // MeCab would stop at a NUL.
    let cleaned = passage.contains('\0').then(|| passage.replace('\0', " "));
    let passage = cleaned.as_deref().unwrap_or(passage);
    match requests.last_mut().filter(|request| request.len() < REQUEST_BYTES) {
        Some(request) => request.extend(["\0", passage]),
        None => requests.push(passage.into()),
    }
}

/// Calls `add` with each place where one of `words` starts or ends. MeCab leaves out the gaps.
fn find_edges(passage: &str, words: &[u8], mut add: impl FnMut(usize)) -> Option<()> {
    let (text, mut at) = (passage.as_bytes(), 0);
    for word in words.split(|&byte| byte == b' ') {
        let end_of_last = at;
        while !text.get(at..at + word.len())?.iter().eq(word) {
            at += 1;
        }
        if at > end_of_last {
            add(at);
        }
        at += word.len();
        add(at);
    }
    Some(())
}

/// Whether a tokenizer keeps a cut that MeCab makes.
#[inline]
fn counts(mecab: &Mecab, passage: &str, at: usize) -> bool {
    let Some((before, after)) = passage.split_at_checked(at) else { return false };
    let beside = [before.chars().next_back(), after.chars().next()];
    let actions = beside.into_iter().flatten().fold(0, |all, c| all | unicode::actions(c));
    let is_japanese = actions & JAPANESE != 0;
    (is_japanese || mecab.all_cuts)
        && (!mecab.whole_graphemes
            || is_japanese && actions & JOINS_GRAPHEME == 0
            || unicode::is_grapheme_boundary(passage, at))
}
