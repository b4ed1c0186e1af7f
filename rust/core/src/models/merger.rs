//! Applying merges to one word: the lowest rank first, and the leftmost among equals.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Bpe;
use crate::Result;
use crate::parallel::Stop;

/// The rank of a pair that has no merge. Real ranks are lower, and leave room for a position.
pub const NO_MERGE: u32 = i32::MAX as u32 / SCANNED as u32;

/// Up to this many symbols, scanning all ranks beats a heap.
const SCANNED: usize = 64;

/// One thread's working memory for merging.
#[derive(Default)]
pub struct Merger {
    pub(super) ids: Vec<u32>,
    /// The previous and next symbol that is still there.
    links: Vec<[u32; 2]>,
    scan: Scan,
    heap: Heap,
}

/// The rank of the pair that starts at each symbol.
trait Ranks {
    fn reset(&mut self, symbols: usize);
    fn set(&mut self, at: u32, rank: u32);
    /// The lowest rank and where it is.
    fn lowest(&mut self) -> Option<(u32, u32)>;
}

impl Merger {
    /// Merges `ids` in place.
    #[inline]
    pub(super) fn merge(&mut self, model: &Bpe, stop: &Stop) -> Result<()> {
        let Self { ids, links, scan, heap } = self;
        match ids.len() {
            0 | 1 => Ok(()),
            2..=SCANNED => merge(model, ids, links, scan, stop),
            _ => merge(model, ids, links, heap, stop),
        }
    }
}

#[inline]
fn merge(
    model: &Bpe,
    ids: &mut Vec<u32>,
    links: &mut Vec<[u32; 2]>,
    ranks: &mut impl Ranks,
    stop: &Stop,
) -> Result<()> {
    let end = ids.len() as u32;
    links.clear();
    links.extend((0..end).map(|at| [at.wrapping_sub(1), at + 1]));
    ranks.reset(ids.len());
    for (pair, at) in ids.windows(2).zip(0..) {
        ranks.set(at, model.rank(pair[0], pair[1]));
    }
    while let Some((rank, at)) = ranks.lowest() {
        stop.check()?;
        let id = model.merges()[rank as usize].id;
        let [previous, absorbed] = links[at as usize];
        let next = links[absorbed as usize][1];
        (ids[at as usize], links[at as usize][1]) = (id, next);
        ranks.set(absorbed, NO_MERGE);
        if next < end {
            links[next as usize][0] = at;
            ranks.set(at, model.rank(id, ids[next as usize]));
        } else {
            ranks.set(at, NO_MERGE);
        }
        if previous < end {
            ranks.set(previous, model.rank(ids[previous as usize], id));
        }
    }
    let (mut at, mut kept) = (0, 0);
    while at < end {
        ids[kept] = ids[at as usize];
        kept += 1;
        at = links[at as usize][1];
    }
    ids.truncate(kept);
    Ok(())
}

/// Each rank with its position in the low bits, so that one minimum finds both.
#[derive(Default)]
struct Scan(Vec<u32>);

impl Ranks for Scan {
    #[inline(always)]
    fn reset(&mut self, symbols: usize) {
        self.0.clear();
        self.0.resize(symbols.next_multiple_of(8), NO_MERGE * SCANNED as u32);
    }

    #[inline(always)]
    fn set(&mut self, at: u32, rank: u32) {
        self.0[at as usize] = rank * SCANNED as u32 + at;
    }

    #[inline(always)]
    fn lowest(&mut self) -> Option<(u32, u32)> {
        let lowest = self.0.iter().copied().min()?;
        let (rank, at) = (lowest / SCANNED as u32, lowest % SCANNED as u32);
        (rank != NO_MERGE).then_some((rank, at))
    }
}

/// Entries stay in the heap when their rank changes, and are skipped when they surface.
#[derive(Default)]
struct Heap {
    current: Vec<u32>,
    entries: BinaryHeap<Reverse<u64>>,
}

impl Ranks for Heap {
    fn reset(&mut self, symbols: usize) {
        self.current.clear();
        self.current.resize(symbols, NO_MERGE);
        self.entries.clear();
    }

    fn set(&mut self, at: u32, rank: u32) {
        self.current[at as usize] = rank;
        if rank != NO_MERGE {
            self.entries.push(Reverse(u64::from(rank) << 32 | u64::from(at)));
        }
    }

    fn lowest(&mut self) -> Option<(u32, u32)> {
        let mut entries = std::iter::from_fn(|| self.entries.pop())
            .map(|Reverse(entry)| ((entry >> 32) as u32, entry as u32));
        entries.find(|&(rank, at)| self.current[at as usize] == rank)
    }
}
