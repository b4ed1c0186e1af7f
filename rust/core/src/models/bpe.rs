//! Byte-level BPE: a word starts as its bytes, and merges apply in the order learned.

use hashbrown::HashMap;

use super::merger::{Merger, NO_MERGE};
use crate::parallel::Stop;
use crate::vocab::Vocab;
use crate::{Error, Result, unicode};

#[derive(Clone, Copy)]
pub struct Merge {
    pub left: u32,
    pub right: u32,
    /// The token that the merge makes.
    pub id: u32,
}

const NO_TOKEN: u32 = u32::MAX;

pub struct Bpe {
    /// A merge's index is its rank, and the lowest applies first.
    merges: Vec<Merge>,
    ranks: HashMap<u64, u32>,
    byte_ids: [u32; 256],
    /// By code point: the token that a character is sure to become, whatever is beside it.
    /// Starting from these skips two thirds of the merges in Japanese.
    char_ids: Vec<u32>,
}

fn key(left: u32, right: u32) -> u64 {
    u64::from(left) << 32 | u64::from(right)
}

impl Bpe {
    /// `is_special` marks the ids that text must never be given.
    pub fn new(vocab: &Vocab, merges: Vec<Merge>, is_special: &[bool]) -> Result<Self> {
        let mut byte_ids = [NO_TOKEN; 256];
        for (id, token) in vocab.tokens() {
            if let ([byte], false) = (token, is_special[id as usize]) {
                byte_ids[*byte as usize] = id;
            }
        }
        if let Some(byte) = byte_ids.iter().position(|&id| id == NO_TOKEN) {
            return Err(Error::Spec(format!(
                "model.vocab: a vocabulary without the byte 0x{byte:02X} is not supported"
            )));
        }
        let ranks = merges
            .iter()
            .zip(0..)
            .map(|(merge, rank)| (key(merge.left, merge.right), rank))
            .collect();
        let mut model = Self { merges, ranks, byte_ids, char_ids: Vec::new() };
        model.char_ids = model.find_sure_chars(vocab).unwrap_or_default();
        Ok(model)
    }

    pub fn merges(&self) -> &[Merge] {
        &self.merges
    }

    #[inline(always)]
    pub(super) fn rank(&self, left: u32, right: u32) -> u32 {
        self.ranks.get(&key(left, right)).copied().unwrap_or(NO_MERGE)
    }

    /// The ids of one word, which is valid UTF-8.
    pub fn encode<'a>(
        &self,
        mut word: &[u8],
        merger: &'a mut Merger,
        stop: &Stop,
    ) -> Result<&'a [u32]> {
        merger.ids.clear();
        while let Some((code, width)) = unicode::decode(word) {
            let (bytes, rest) = word.split_at(width);
            match self.char_ids.get(code as usize) {
                Some(&id) if id != NO_TOKEN => merger.ids.push(id),
                _ => merger.ids.extend(bytes.iter().map(|&byte| self.byte_ids[byte as usize])),
            }
            word = rest;
        }
        merger.merge(self, stop)?;
        Ok(&merger.ids)
    }

    /// Builds `char_ids`, if merges always apply in rising order of rank.
    ///
    /// A character is then sure to become its token unless, before that, some merge
    /// can join its first part to what precedes it or its last part to what follows.
    fn find_sure_chars(&self, vocab: &Vocab) -> Option<Vec<u32>> {
        let mut made = vec![false; vocab.size()];
        self.byte_ids.iter().for_each(|&id| made[id as usize] = true);
        // By token: the lowest rank that joins it to a character that starts on that side.
        let mut taken = vec![[NO_MERGE; 2]; vocab.size()];
        for (merge, rank) in self.merges.iter().zip(0..) {
            let [left, right, id] = [merge.left, merge.right, merge.id].map(|id| id as usize);
            if !made[left] || !made[right] || std::mem::replace(&mut made[id], true) {
                return None;
            }
            if !unicode::is_continuation(vocab.token(merge.right)[0]) {
                taken[right][0] = taken[right][0].min(rank);
                taken[left][1] = taken[left][1].min(rank);
            }
        }

        let mut char_ids = Vec::new();
        for (id, token) in
            vocab.tokens().filter(|&(id, token)| token.len() <= 4 && made[id as usize])
        {
            let Some((code, _)) = unicode::decode(token).filter(|&(_, width)| width == token.len())
            else {
                continue;
            };
            if str::from_utf8(token).is_ok() && self.is_sure(token, &taken) {
                char_ids.resize(char_ids.len().max(code as usize + 1), NO_TOKEN);
                char_ids[code as usize] = id;
            }
        }
        Some(char_ids)
    }

    /// Whether a character's bytes merge into one token before either end can be `taken`.
    fn is_sure(&self, bytes: &[u8], taken: &[[u32; 2]]) -> bool {
        let mut parts: Vec<u32> = bytes.iter().map(|&byte| self.byte_ids[byte as usize]).collect();
        while let Some((rank, at)) =
            parts.windows(2).map(|pair| self.rank(pair[0], pair[1])).zip(0..).min()
        {
            let (first, last) = (parts[0] as usize, parts[parts.len() - 1] as usize);
            if rank == NO_MERGE || taken[first][0] < rank || taken[last][1] < rank {
                return false;
            }
            parts[at] = self.merges[rank as usize].id;
            parts.remove(at + 1);
        }
        true
    }
}
