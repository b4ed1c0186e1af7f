//! What BPE can skip, proved for each vocabulary when it is loaded.

use super::bpe::{Bpe, Merge};
use super::ranks::NO_MERGE;
use crate::unicode::{self, is_continuation};
use crate::vocab::{Vocab, fallback_byte};

const PAIR_BITS: u32 = 19;

/// The pairs of characters that some merge may join. Between any others, a word can be cut.
pub struct Joins {
    /// A bit for the hash of two code points.
    pairs: Vec<u64>,
    /// A bit for the two bytes that meet, where the merge has only part of a character.
    bytes: Vec<u64>,
}

fn pair_bit(left: u32, right: u32) -> usize {
    ((u64::from(left) << 32 | u64::from(right)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
        >> (64 - PAIR_BITS)) as usize
}

fn byte_bit(left: u8, right: u8) -> usize {
    usize::from(left) << 8 | usize::from(right)
}

impl Joins {
    /// Nothing, if a merge takes in a fallback token, whose spelling is not its text.
    pub fn new(vocab: &Vocab, merges: &[Merge], byte_level: bool) -> Option<Self> {
        let mut joins = Self { pairs: vec![0; 1 << (PAIR_BITS - 6)], bytes: vec![0; 1 << 10] };
        for merge in merges {
            let (left, right) = (vocab.token(merge.left), vocab.token(merge.right));
            if !byte_level && (fallback_byte(left).is_some() || fallback_byte(right).is_some()) {
                return None;
            }
            let last_start = left.iter().rposition(|&byte| !is_continuation(byte));
            let whole =
                |bytes: &[u8]| unicode::decode(bytes).filter(|&(_, width)| width <= bytes.len());
            let (bits, bit) =
                match (last_start.and_then(|start| whole(&left[start..])), whole(right)) {
                    _ if is_continuation(*right.first()?) => continue,
                    (Some((last, _)), Some((first, _))) => {
                        (&mut joins.pairs, pair_bit(last, first))
                    }
                    _ => (&mut joins.bytes, byte_bit(*left.last()?, right[0])),
                };
            bits[bit / 64] |= 1 << (bit % 64);
        }
        Some(joins)
    }

    /// Makes `bounds` the edges of up to `most` parts of `word`, from `start` on.
    #[inline]
    pub fn find_cuts(&self, word: &[u8], start: usize, most: usize, bounds: &mut Vec<usize>) {
        let has = |bits: &[u64], bit: usize| bits[bit / 64] >> (bit % 64) & 1;
        bounds.clear();
        bounds.resize(most.min(word.len() - start) + 1, start);
        let mut chars = unicode::code_points_with_ends(word, start);
        let (mut last, mut at) = chars.next().expect("the word goes on");
        let mut filled = 1;
        for (code, end) in chars {
            bounds[filled] = at;
            filled += 1
                - (has(&self.pairs, pair_bit(last, code))
                    | has(&self.bytes, byte_bit(word[at - 1], word[at])))
                    as usize;
            if filled > most {
                return;
            }
            (last, at) = (code, end);
        }
        bounds[filled] = word.len();
        bounds.truncate(filled + 1);
    }
}

/// Those of a byte-level model's `chars` that are sure to become their tokens, whatever is
/// beside them. Starting from these skips two thirds of the merges in Japanese.
///
/// If merges always apply in rising order of rank, a character is sure unless, before it is whole,
/// some merge can join its first part to what precedes it or its last part to what follows.
pub fn sure_chars(model: &Bpe, vocab: &Vocab, mut chars: Vec<(char, u32)>) -> Vec<(char, u32)> {
    // By token: the last rank that makes it, and the first that joins it to another character on each side.
    let mut made = vec![0; vocab.size()];
    let mut taken = vec![[NO_MERGE; 2]; vocab.size()];
    model.merges.iter().zip(0..).for_each(|(merge, rank)| made[merge.id as usize] = rank);
    let mut in_order = true;
    for (merge, rank) in model.merges.iter().zip(0..) {
        let (left, right) = (merge.left as usize, merge.right as usize);
        in_order &= made[left].max(made[right]) <= rank;
        if !is_continuation(vocab.token(merge.right)[0]) {
            taken[right][0] = taken[right][0].min(rank);
            taken[left][1] = taken[left][1].min(rank);
        }
    }
    chars.retain(|&(c, _)| c.is_ascii() || in_order && is_sure(model, c, &taken));
    chars
}

fn is_sure(model: &Bpe, c: char, taken: &[[u32; 2]]) -> bool {
    let parts = c
        .encode_utf8(&mut [0; 4])
        .bytes()
        .map(|byte| model.byte_ids[byte as usize])
        .collect::<Option<Vec<u32>>>();
    let Some(mut parts) = parts else { return false };
    while let Some(((rank, id), at)) =
        parts.windows(2).map(|pair| model.ranks.get(pair[0], pair[1])).zip(0..).min()
    {
        let (first, last) = (parts[0] as usize, parts[parts.len() - 1] as usize);
        if rank == NO_MERGE || taken[first][0] < rank || taken[last][1] < rank {
            return false;
        }
        parts[at] = id;
        parts.remove(at + 1);
    }
    true
}
