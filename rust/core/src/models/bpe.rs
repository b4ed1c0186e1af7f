//! BPE: a word starts as its bytes or its characters, and merges apply in the order learned.

use std::ops::Range;

use hashbrown::HashMap;

use super::merger::Merger;
use super::ranks::{NO_MERGE, Ranks};
use super::shortcuts::{Joins, sure_chars};
use super::{Output, fall_back};
use crate::parallel::Stop;
use crate::vocab::Vocab;
use crate::words::{Cache, Items};
use crate::{Result, unicode};

#[derive(Clone, Copy, PartialEq)]
pub struct Merge {
    pub left: u32,
    pub right: u32,
    /// The token that the merge makes.
    pub id: u32,
}

impl Merge {
    pub fn map(self, mut new_id: impl FnMut(u32) -> u32) -> Self {
        Self { left: new_id(self.left), right: new_id(self.right), id: new_id(self.id) }
    }
}

pub(super) const NO_TOKEN: u32 = u32::MAX;

/// Longer parts of a word are not worth remembering.
const LONGEST_CACHED_PART: usize = 128;
const PARTS_IN_A_BATCH: usize = 64;

/// How a word is spelled before any merge. What it cannot spell is dropped, as in `tokenizers`.
#[derive(Clone, Copy, Default)]
pub struct Alphabet {
    pub byte_level: bool,
    /// Whether a character that is no token is spelled as `<0xE5>` and the like.
    pub byte_fallback: bool,
    pub unknown: Option<u32>,
    /// Whether unknown symbols in a row are one.
    pub fuse_unknown: bool,
}

pub struct Bpe {
    /// A merge's index is its rank, and the lowest applies first.
    pub merges: Vec<Merge>,
    pub alphabet: Alphabet,
    pub(super) ranks: Ranks,
    /// The bytes' own tokens, or their fallback tokens.
    pub(super) byte_ids: [Option<u32>; 256],
    has_every_byte: bool,
    /// By code point: the token that a character starts as.
    char_ids: Vec<u32>,
    joins: Option<Joins>,
    /// With `ignore_merges`, a word that is a token is that token.
    pub whole_words: Option<HashMap<Box<[u8]>, u32>>,
}

#[derive(Default)]
pub struct Scratch {
    merger: Merger,
    /// The parts of words, without offsets and with.
    parts: [Cache; 2],
    bounds: Vec<usize>,
}

impl Bpe {
    pub fn new(vocab: &Vocab, merges: Vec<Merge>, alphabet: Alphabet, ignore_merges: bool) -> Self {
        let mut byte_ids = if alphabet.byte_fallback && !alphabet.byte_level {
            vocab.fallback_ids()
        } else {
            [None; 256]
        };
        let mut chars = Vec::new();
        for (id, token) in vocab.model_tokens().filter(|(_, token)| token.len() <= 4) {
            if let ([byte], true) = (token, alphabet.byte_level) {
                byte_ids[*byte as usize] = Some(id);
            }
            let code = str::from_utf8(token).ok().and_then(|text| text.parse::<char>().ok());
            chars.extend(code.map(|c| (c, id)));
        }
        let mut model = Self {
            ranks: Ranks::new(&merges),
            joins: Joins::new(vocab, &merges, alphabet.byte_level),
            whole_words: ignore_merges
                .then(|| vocab.model_tokens().map(|(id, token)| (token.into(), id)).collect()),
            has_every_byte: (0..=255)
                .all(|byte| byte_ids[byte as usize].is_some() || !unicode::occurs(byte)),
            merges,
            alphabet,
            byte_ids,
            char_ids: Vec::new(),
        };
        if alphabet.byte_level {
            chars = sure_chars(&model, vocab, chars);
        }
        model
            .char_ids
            .resize(chars.iter().map(|&(c, _)| c as usize + 1).max().unwrap_or(0), NO_TOKEN);
        chars.into_iter().for_each(|(c, id)| model.char_ids[c as usize] = id);
        model
    }

    pub fn is_byte_level(&self) -> bool {
        self.alphabet.byte_level
    }

    #[inline(always)]
    fn char_id(&self, code: u32) -> Option<u32> {
        self.char_ids.get(code as usize).copied().filter(|&id| id != NO_TOKEN)
    }

    pub fn encode<const OFFSETS: bool>(
        &self,
        word: &[u8],
        scratch: &mut Scratch,
        out: &mut Output<OFFSETS>,
        stop: &Stop,
    ) -> Result<()> {
        if let Some(&id) = self
            .whole_words
            .as_ref()
            .and_then(|words| words.get(word))
            .filter(|&&id| out.allows(id))
        {
            out.push(id, 0..word.len());
            return Ok(());
        }
        let is_short_and_plain = word.len() < 16 && word.is_ascii();
        match &self.joins {
            Some(joins) if !is_short_and_plain && out.allow_special && self.can_spell(word) => {
                self.encode_parts(word, joins, scratch, out, stop)
            }
            _ => self.encode_whole(word, &mut scratch.merger, out, stop),
        }
    }

    /// Unknown text is fused or dropped, so its neighbours could meet across any cut.
    fn can_spell(&self, word: &[u8]) -> bool {
        self.has_every_byte
            || match self.alphabet.byte_level {
                true => fall_back(&self.byte_ids, word).is_some(),
                false => unicode::code_points(word).all(|code| self.char_id(code).is_some()),
            }
    }

    /// Cuts the word wherever no merge can cross. A Japanese clause is nearly always new, but its parts are not.
    fn encode_parts<const OFFSETS: bool>(
        &self,
        word: &[u8],
        joins: &Joins,
        scratch: &mut Scratch,
        out: &mut Output<OFFSETS>,
        stop: &Stop,
    ) -> Result<()> {
        let Scratch { merger, parts, bounds } = scratch;
        let Output { items, is_special, spelled_special, .. } = out;
        let mut encode_part = |part: &[u8], items: &mut Vec<u32>| {
            let mut out = Output::<OFFSETS> {
                items,
                is_special,
                allow_special: true,
                spelled_special: false,
            };
            self.encode_whole(part, merger, &mut out, stop)?;
            *spelled_special |= out.spelled_special;
            Ok(!out.spelled_special)
        };
        let mut start = 0;
        while start < word.len() {
            joins.find_cuts(word, start, PARTS_IN_A_BATCH, bounds);
            if bounds[..] == [0, word.len()] {
                return encode_part(word, items).map(drop);
            }
            let take = |part: Range<usize>, found: Items| match OFFSETS {
                true => items.extend(found.as_slice().as_chunks().0.iter().flat_map(
                    |&[id, start, end]| [id, part.start as u32 + start, part.start as u32 + end],
                )),
                false => found.append_to(items),
            };
            let spans = bounds.windows(2).map(|part| part[0]..part[1]);
            parts[usize::from(OFFSETS)].visit(
                word,
                spans,
                LONGEST_CACHED_PART,
                &mut encode_part,
                take,
            )?;
            start = bounds[bounds.len() - 1];
        }
        Ok(())
    }

    fn encode_whole<const OFFSETS: bool>(
        &self,
        word: &[u8],
        merger: &mut Merger,
        out: &mut Output<OFFSETS>,
        stop: &Stop,
    ) -> Result<()> {
        self.spell(word, merger, out, true);
        if out.allow_special {
            merger.merge(
                #[inline(always)]
                |left, right| self.ranks.get(left, right),
                stop,
            )?;
        } else {
            merger.merge(|left, right| self.allowed_merge(left, right, out), stop)?;
        }
        merger.drain::<OFFSETS>(|id, span, merged| match merged {
            true => out.push(id, span),
            false => out.push_stand_in(id, span),
        });
        Ok(())
    }

    fn allowed_merge<const OFFSETS: bool>(
        &self,
        left: u32,
        right: u32,
        out: &Output<OFFSETS>,
    ) -> (u32, u32) {
        let (rank, id) = self.ranks.get(left, right);
        (if out.allows(id) { rank } else { NO_MERGE }, id)
    }

    /// The word's ids at the start, and after each merge with the rank of that.
    pub fn trace(&self, word: &[u8], barred: &[bool]) -> Result<Vec<(Vec<u32>, Option<u32>)>> {
        let (mut merger, mut unused) = (Merger::default(), Vec::new());
        let mut out = Output::without(barred, &mut unused);
        self.spell(word, &mut merger, &mut out, false);
        merger.trace(|left, right| self.allowed_merge(left, right, &out))
    }

    /// By id: the two tokens that last merge into a token, if merging its own text leads to it.
    /// Wherever a token is made, it is made by those same steps.
    pub fn last_merges(&self, vocab: &Vocab) -> Vec<Option<[u32; 2]>> {
        let (mut merger, mut parts) = (Merger::default(), Vec::new());
        let mut last_merges = vec![None; vocab.size()];
        for (id, token) in vocab.model_tokens() {
            let mut push =
                |start: Option<u32>| merger.push::<false>(start.unwrap_or(NO_TOKEN), 0..0);
            match self.alphabet.byte_level {
                true => token.iter().for_each(|&byte| push(self.byte_ids[byte as usize])),
                false => unicode::code_points(token).for_each(|code| push(self.char_id(code))),
            }
            let short_of_it = |left, right| match self.ranks.get(left, right) {
                (_, made) if made == id => (NO_MERGE, made),
                merge => merge,
            };
            merger.merge(short_of_it, &Stop::default()).expect("nothing stops it");
            parts.clear();
            merger.drain::<false>(|part, _, _| parts.push(part));
            if let [left, right] = parts[..]
                && self.ranks.get(left, right).0 != NO_MERGE
            {
                last_merges[id as usize] = Some([left, right]);
            }
        }
        last_merges
    }

    /// Gives the merger the word's starting symbols. With `shortcut`, a byte-level model's may be whole characters.
    #[inline]
    fn spell<const OFFSETS: bool>(
        &self,
        word: &[u8],
        merger: &mut Merger,
        out: &mut Output<OFFSETS>,
        shortcut: bool,
    ) {
        if self.alphabet.byte_level && self.has_every_byte && word.is_ascii() {
            let ids = word.iter().map(|&byte| self.byte_ids[byte as usize].unwrap_or_default());
            return ids.zip(0..).for_each(|(id, at)| merger.push::<OFFSETS>(id, at..at + 1));
        }
        let (mut start, mut unknown_end) = (0, None);
        let mut push_unknown = |merger: &mut Merger, span: Range<usize>| match self.alphabet.unknown
        {
            Some(_)
                if unknown_end.replace(span.end) == Some(span.start)
                    && self.alphabet.fuse_unknown =>
            {
                merger.stretch_last(span.end)
            }
            Some(id) => merger.push::<OFFSETS>(id, span),
            None => {}
        };
        let by_char = shortcut || !self.alphabet.byte_level;
        for (code, end) in unicode::code_points_with_ends(word, 0) {
            if let Some(id) = self.char_id(code).filter(|&id| by_char && out.allows(id)) {
                out.spelled_special |= out.is_special[id as usize];
                merger.push::<OFFSETS>(id, start..end);
            } else if self.alphabet.byte_level
                || fall_back(&self.byte_ids, &word[start..end]).is_some()
            {
                for (&byte, at) in word[start..end].iter().zip(start..) {
                    match self.byte_ids[byte as usize] {
                        Some(id) => merger.push::<OFFSETS>(id, at..at + 1),
                        None => push_unknown(merger, at..at + 1),
                    }
                }
            } else {
                push_unknown(merger, start..end);
            }
            start = end;
        }
    }
}
