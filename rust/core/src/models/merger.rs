//! Applying merges to one word: the lowest rank first, and the leftmost among equals.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*, u32x16};

use super::ranks::NO_MERGE;
use crate::Result;
use crate::parallel::Stop;

/// Up to this many pairs, their ranks stay in vector registers.
const LANES: usize = 32;

/// Stands at both ends of a word and merges with nothing, so that the loop needs no branch there.
const EDGE: Symbol = Symbol { id: u32::MAX, merged: 0, previous: 0, next: 0 };

#[derive(Clone, Copy)]
struct Symbol {
    id: u32,
    /// The token that it would make with the next.
    merged: u32,
    previous: u32,
    next: u32,
}

/// One thread's working memory for merging.
pub struct Merger {
    level: Level,
    symbols: Vec<Symbol>,
    /// Where each starting symbol is in the word, if offsets are wanted.
    spans: Vec<[u32; 2]>,
}

impl Default for Merger {
    fn default() -> Self {
        Self { level: Level::new(), symbols: vec![EDGE], spans: Vec::new() }
    }
}

/// The rank of the pair that starts at each symbol.
trait Queue {
    fn set(&mut self, at: u32, rank: u32);
    /// Where the lowest rank is.
    fn lowest(&mut self) -> Option<u32>;
}

impl Merger {
    #[inline(always)]
    pub fn push<const OFFSETS: bool>(&mut self, id: u32, span: Range<usize>) {
        let at = self.symbols.len() as u32;
        self.symbols.push(Symbol { id, merged: 0, previous: at - 1, next: at + 1 });
        if OFFSETS {
            self.spans.push([span.start as u32, span.end as u32]);
        }
    }

    pub fn stretch_last(&mut self, end: usize) {
        if let Some(span) = self.spans.last_mut() {
            span[1] = end as u32;
        }
    }

    /// Merges the symbols that were pushed. `merge_of` gives a pair's rank and token.
    #[inline]
    pub fn merge(&mut self, merge_of: impl Fn(u32, u32) -> (u32, u32), stop: &Stop) -> Result<()> {
        self.symbols.push(EDGE);
        let symbols = &mut self.symbols[..];
        match symbols.len() - 1 {
            ..=2 => Ok(()),
            3..=LANES => {
                dispatch!(self.level, simd => merge(merge_of, symbols, Lanes::new(simd), |_| Ok(())))
            }
            pairs => merge(merge_of, symbols, Heap::new(pairs), |_| stop.check()),
        }
    }

    /// As `merge`, and returns the ids at the start and after each merge, with the rank of that.
    pub fn trace(
        mut self,
        merge_of: impl Fn(u32, u32) -> (u32, u32),
    ) -> Result<Vec<(Vec<u32>, Option<u32>)>> {
        let mut live: Vec<_> =
            self.symbols.iter().map(|symbol| symbol.id).zip(0..).skip(1).collect();
        let ids = |live: &[(u32, u32)]| live.iter().map(|&(id, _)| id).collect();
        let mut stages = vec![(ids(&live), None)];
        self.symbols.push(EDGE);
        let queue = Heap::new(self.symbols.len());
        merge(&merge_of, &mut self.symbols, queue, |at| {
            let left = live.partition_point(|&(_, place)| place < at);
            let (rank, merged) = merge_of(live[left].0, live.remove(left + 1).0);
            live[left].0 = merged;
            stages.push((ids(&live), Some(rank)));
            Ok(())
        })?;
        Ok(stages)
    }

    /// Calls `take` with each token, its span, and whether a merge made it. The merger is then empty.
    #[inline]
    pub fn drain<const OFFSETS: bool>(&mut self, mut take: impl FnMut(u32, Range<usize>, bool)) {
        let mut at = 1;
        while at < self.symbols.len() - 1 {
            let Symbol { id, next, .. } = self.symbols[at];
            let next = next as usize;
            let span = if OFFSETS {
                self.spans[at - 1][0] as usize..self.spans[next - 2][1] as usize
            } else {
                0..0
            };
            take(id, span, next > at + 1);
            at = next;
        }
        self.symbols.truncate(1);
        self.spans.clear();
    }
}

#[inline(always)]
fn merge(
    merge_of: impl Fn(u32, u32) -> (u32, u32),
    symbols: &mut [Symbol],
    mut queue: impl Queue,
    mut before_merge: impl FnMut(u32) -> Result<()>,
) -> Result<()> {
    for at in 1..symbols.len() - 2 {
        look_up(&merge_of, symbols, &mut queue, at as u32, at as u32 + 1);
    }
    while let Some(at) = queue.lowest() {
        before_merge(at)?;
        let Symbol { merged, previous, next: absorbed, .. } = symbols[at as usize];
        let next = symbols[absorbed as usize].next;
        (symbols[at as usize].id, symbols[at as usize].next, symbols[next as usize].previous) =
            (merged, next, at);
        queue.set(absorbed, NO_MERGE);
        look_up(&merge_of, symbols, &mut queue, at, next);
        look_up(&merge_of, symbols, &mut queue, previous, at);
    }
    Ok(())
}

#[inline(always)]
fn look_up(
    merge_of: &impl Fn(u32, u32) -> (u32, u32),
    symbols: &mut [Symbol],
    queue: &mut impl Queue,
    left: u32,
    right: u32,
) {
    let (rank, merged) = merge_of(symbols[left as usize].id, symbols[right as usize].id);
    symbols[left as usize].merged = merged;
    queue.set(left, rank);
}

/// Each rank with its position in the low bits, so that one minimum finds both.
struct Lanes<S: Simd> {
    keys: [u32x16<S>; 2],
    positions: [u32x16<S>; 2],
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let low = u32x16::from_slice(simd, &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);
        Self { keys: [u32x16::splat(simd, NO_MERGE * LANES as u32); 2], positions: [low, low + 16] }
    }
}

impl<S: Simd> Queue for Lanes<S> {
    #[inline(always)]
    fn set(&mut self, at: u32, rank: u32) {
        for half in 0..2 {
            let key = u32x16::splat(self.keys[half].simd, rank * LANES as u32 + at);
            self.keys[half] = self.positions[half].simd_eq(at).select(key, self.keys[half]);
        }
    }

    #[inline(always)]
    fn lowest(&mut self) -> Option<u32> {
        let key = self.keys[0].min(self.keys[1]).reduce_min();
        (key < NO_MERGE * LANES as u32).then_some(key % LANES as u32)
    }
}

/// Entries stay in the heap when their rank changes, and are skipped when they surface.
struct Heap {
    current: Vec<u32>,
    entries: BinaryHeap<Reverse<u64>>,
}

impl Heap {
    fn new(pairs: usize) -> Self {
        Self { current: vec![NO_MERGE; pairs], entries: BinaryHeap::new() }
    }
}

impl Queue for Heap {
    fn set(&mut self, at: u32, rank: u32) {
        self.current[at as usize] = rank;
        if rank != NO_MERGE {
            self.entries.push(Reverse(u64::from(rank) << 32 | u64::from(at)));
        }
    }

    fn lowest(&mut self) -> Option<u32> {
        let mut entries = std::iter::from_fn(|| self.entries.pop());
        entries
            .find(|&Reverse(entry)| self.current[entry as u32 as usize] == (entry >> 32) as u32)
            .map(|Reverse(entry)| entry as u32)
    }
}
