//! The queue for WordPiece's ratio scores.
//!
//! A ratio rises when the count of either symbol falls, so a lazy heap of plain counts will not do.
//! Each symbol lists its pairs, and they are offered again when it loses count. Only pairs above
//! a cut-off are in the heap, which keeps most of those offers cheap.

use std::collections::BinaryHeap;

use serde::Deserialize;

use super::pairs::Pair;

/// About how many pairs the heap is filled with.
const SHORTLIST: usize = 1 << 12;

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Score {
    Frequency,
    /// pair / (left × right)
    Likelihood,
    /// pair / (left + right)
    Sum,
}

/// A score's bits and then the two symbols, inverted so that the smallest win ties.
type Rank = u128;

/// Symbols must be in the order of their ids.
pub struct Ratios {
    score: Score,
    min_count: u64,
    /// By symbol: its count, and the indexes of its pairs.
    symbol_counts: Vec<u64>,
    pairs_of: Vec<Vec<u32>>,
    /// By index: each pair and its count, which is zero once it has left.
    pairs: Vec<(Pair, u64)>,
    /// Every pair that ranks at `cut_off` or above is here with at least its rank.
    heap: BinaryHeap<(Rank, u32)>,
    cut_off: Rank,
}

impl Ratios {
    pub fn new(score: Score, min_count: u64, symbol_counts: Vec<u64>) -> Self {
        let pairs_of = vec![Vec::new(); symbol_counts.len()];
        let (pairs, heap) = Default::default();
        Self { score, min_count, symbol_counts, pairs_of, pairs, heap, cut_off: Rank::MAX }
    }

    /// Adds a pair under the next index.
    pub fn insert(&mut self, pair: Pair, count: u64) {
        let index = self.pairs.len();
        self.pairs.push((pair, count));
        self.pairs_of[pair.0 as usize].push(index as u32);
        if pair.0 != pair.1 {
            self.pairs_of[pair.1 as usize].push(index as u32);
        }
        self.offer(index as u32);
    }

    pub fn set_count(&mut self, index: usize, count: u64) {
        self.pairs[index].1 = count;
    }

    /// Notes that a pair was merged into a new symbol so many times. It comes before the new pairs.
    pub fn merged(&mut self, (left, right): Pair, times: u64) {
        self.symbol_counts.push(times);
        self.pairs_of.push(Vec::new());
        self.symbol_counts[left as usize] -= times;
        self.symbol_counts[right as usize] -= times;
        for symbol in [left, right] {
            let mut own = std::mem::take(&mut self.pairs_of[symbol as usize]);
            own.retain(|&index| self.offer(index));
            self.pairs_of[symbol as usize] = own;
        }
    }

    pub fn best(&mut self) -> Option<Pair> {
        loop {
            let is_bloated = self.heap.len() > SHORTLIST.max(self.pairs.len() / 4) * 2;
            if self.heap.is_empty() || is_bloated {
                self.refill();
            }
            let &(offered, index) = self.heap.peek()?;
            if self.rank(index) == Some(offered) {
                return Some(self.pairs[index as usize].0);
            }
            self.heap.pop();
            // If its rank has risen, it was offered again then.
            if self.rank(index) < Some(offered) {
                self.offer(index);
            }
        }
    }

    /// Starts the heap afresh with the best pairs.
    fn refill(&mut self) {
        let indexes = 0..self.pairs.len() as u32;
        let mut ranks: Vec<_> =
            indexes.filter_map(|index| Some((self.rank(index)?, index))).collect();
        let left_out = ranks.len().saturating_sub(SHORTLIST.max(ranks.len() / 64));
        self.cut_off = if left_out == 0 { 0 } else { ranks.select_nth_unstable(left_out).1.0 };
        self.heap = ranks.split_off(left_out).into();
    }

    /// Returns whether the pair can still be merged.
    #[inline]
    fn offer(&mut self, index: u32) -> bool {
        let rank = self.rank(index);
        self.heap.extend(rank.filter(|&rank| rank >= self.cut_off).map(|rank| (rank, index)));
        rank.is_some()
    }

    /// Division rounds the same way on every processor, and positive floats order as their bits do.
    #[inline]
    fn rank(&self, index: u32) -> Option<Rank> {
        let ((left, right), count) = self.pairs[index as usize];
        let [of_left, of_right] =
            [left, right].map(|symbol| self.symbol_counts[symbol as usize] as f64);
        let divisor =
            if self.score == Score::Sum { of_left + of_right } else { of_left * of_right };
        let score = count as f64 / divisor;
        (count >= self.min_count).then(|| super::pairs::rank(score.to_bits(), (left, right)))
    }
}
