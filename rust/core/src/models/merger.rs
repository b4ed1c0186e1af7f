//! Applying merges to one word: the lowest rank first, and the leftmost among equals.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::Merge;
use crate::Result;
use crate::parallel::Stop;

/// The rank of a pair that has no merge. Real ranks are lower, and leave room for a position.
pub const NO_MERGE: u32 = i32::MAX as u32 / SCANNED as u32;

/// Up to this many symbols, scanning all ranks beats a heap.
const SCANNED: usize = 64;

/// One thread's working memory for merging.
#[derive(Default)]
pub struct Merger {
    ids: Vec<u32>,
    /// Where each starting symbol is in the word, if offsets are wanted.
    spans: Vec<[u32; 2]>,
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
    #[inline(always)]
    pub fn push<const OFFSETS: bool>(&mut self, id: u32, span: Range<usize>) {
        self.ids.push(id);
        if OFFSETS {
            self.spans.push([span.start as u32, span.end as u32]);
        }
    }

    pub fn stretch_last(&mut self, end: usize) {
        if let Some(span) = self.spans.last_mut() {
            span[1] = end as u32;
        }
    }

    /// Merges the symbols that were pushed. `rank` gives an index of `merges`, or `NO_MERGE`.
    #[inline]
    pub fn merge(
        &mut self,
        merges: &[Merge],
        rank: impl Fn(u32, u32) -> u32,
        stop: &Stop,
    ) -> Result<()> {
        let Self { ids, links, scan, heap, .. } = self;
        links.clear();
        links.extend((0..ids.len() as u32).map(|at| [at.wrapping_sub(1), at + 1]));
        match ids.len() {
            0 | 1 => Ok(()),
            2..=SCANNED => merge(merges, rank, ids, links, scan, stop),
            _ => merge(merges, rank, ids, links, heap, stop),
        }
    }

    /// Calls `take` with each token, its span, and whether a merge made it. The merger is then empty.
    #[inline]
    pub fn drain<const OFFSETS: bool>(&mut self, mut take: impl FnMut(u32, Range<usize>, bool)) {
        let mut at = 0;
        while at < self.ids.len() {
            let next = self.links[at][1] as usize;
            let span = if OFFSETS {
                self.spans[at][0] as usize..self.spans[next - 1][1] as usize
            } else {
                0..0
            };
            take(self.ids[at], span, next > at + 1);
            at = next;
        }
        // An enormous word's memory is given back.
        if self.ids.capacity() > 1 << 20 {
            *self = Self::default();
        }
        self.ids.clear();
        self.spans.clear();
    }
}

#[inline]
fn merge(
    merges: &[Merge],
    rank_of: impl Fn(u32, u32) -> u32,
    ids: &mut [u32],
    links: &mut [[u32; 2]],
    ranks: &mut impl Ranks,
    stop: &Stop,
) -> Result<()> {
    let end = ids.len() as u32;
    ranks.reset(ids.len());
    for (pair, at) in ids.windows(2).zip(0..) {
        ranks.set(at, rank_of(pair[0], pair[1]));
    }
    while let Some((rank, at)) = ranks.lowest() {
        stop.check()?;
        let id = merges[rank as usize].id;
        let [previous, absorbed] = links[at as usize];
        let next = links[absorbed as usize][1];
        (ids[at as usize], links[at as usize][1]) = (id, next);
        ranks.set(absorbed, NO_MERGE);
        if next < end {
            links[next as usize][0] = at;
            ranks.set(at, rank_of(id, ids[next as usize]));
        } else {
            ranks.set(at, NO_MERGE);
        }
        if previous < end {
            ranks.set(previous, rank_of(ids[previous as usize], id));
        }
    }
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
