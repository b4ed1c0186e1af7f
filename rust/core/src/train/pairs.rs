//! The counts of pairs over all shards, and the queue that finds the best.

use std::collections::BinaryHeap;

use hashbrown::HashMap;

use super::alphabet::Step;
use super::ratios::Ratios;
use super::shard::{Group, List};

const SHORTLIST: usize = 2048;

/// Two symbols, left and right.
pub type Pair = (u32, u32);

#[derive(Clone, Copy)]
pub struct Entry {
    pub count: u64,
    pub kind: Kind,
}

#[derive(Clone, Copy)]
pub enum Kind {
    /// A pair in the words. Its lists, one to a shard, start at this index.
    Listed(u32),
    /// A step of the alphabet, which makes this symbol.
    Makes(u32),
}

#[derive(Default)]
pub struct Pairs {
    /// Pairs rarer than this are forgotten. Counts only fall, so they cannot win while the best is above it.
    floor: u64,
    entries: HashMap<u64, Entry>,
    lists: Vec<List>,
    /// A count and then two token ids, inverted so that the smallest win ties.
    /// A count here may be too high, and is corrected when it reaches the top.
    queue: BinaryHeap<u128>,
    /// What ranks below the `bar` waits here, which keeps the queue small enough for the cache.
    reserve: Vec<u128>,
    bar: u128,
    /// Takes the place of `queue` under a ratio score. A pair's index there is that of its lists, by shard.
    pub ratios: Option<Ratios>,
    shards: usize,
    /// By symbol: its token id, or the pairs that wait for it to have one.
    ids: Vec<Result<u32, Vec<Pair>>>,
    symbol_of_id: Vec<u32>,
    /// By neighbour, while a section is read: its weight, and where its lists go.
    sums: Vec<(u64, Option<u32>)>,
    seen: Vec<u32>,
}

fn key((left, right): Pair) -> u64 {
    u64::from(left) << 32 | u64::from(right)
}

impl Pairs {
    pub fn new(ids: &[Option<u32>], shards: usize) -> Self {
        let mut pairs = Self { shards, ..Self::default() };
        for id in ids {
            let symbol = pairs.add_symbol();
            id.inspect(|&id| pairs.name(symbol, id));
        }
        pairs
    }

    /// Forgets all pairs, apart from the steps that are still to take.
    pub fn reset(&mut self, floor: u64, steps: &[Step]) {
        self.floor = floor;
        self.entries.clear();
        self.lists.clear();
        self.queue.clear();
        self.reserve.clear();
        self.bar = u128::MAX;
        self.ids.iter_mut().filter_map(|id| id.as_mut().err()).for_each(Vec::clear);
        for step in steps {
            if step.count >= floor && self.ids[step.makes as usize].is_err() {
                self.insert(
                    (step.left, step.right),
                    Entry { count: step.count, kind: Kind::Makes(step.makes) },
                );
            }
        }
    }

    /// A new symbol, which has no id until it is named.
    pub fn add_symbol(&mut self) -> u32 {
        self.ids.push(Err(Vec::new()));
        self.sums.push((0, None));
        self.ids.len() as u32 - 1
    }

    /// Gives a symbol its token id, which lets its pairs compete.
    pub fn name(&mut self, symbol: u32, id: u32) {
        self.symbol_of_id.resize(self.symbol_of_id.len().max(id as usize + 1), 0);
        self.symbol_of_id[id as usize] = symbol;
        for pair in
            std::mem::replace(&mut self.ids[symbol as usize], Ok(id)).err().unwrap_or_default()
        {
            self.offer(pair, self.entries[&key(pair)].count);
        }
    }

    /// The best pair, its token ids and its entry, if any is at or above the floor.
    pub fn best(&mut self) -> Option<(Pair, Pair, Entry)> {
        if let Some(ratios) = &mut self.ratios {
            let pair = ratios.best()?;
            let id = |symbol: u32| self.ids[symbol as usize].clone().ok();
            return Some((pair, id(pair.0).zip(id(pair.1))?, self.entries[&key(pair)]));
        }
        loop {
            if self.queue.peek().is_none_or(|&top| top < self.bar) {
                self.lower_bar();
            }
            let mut top = self.queue.peek_mut()?;
            let ids = (!(*top >> 32) as u32, !*top as u32);
            let pair = (self.symbol_of_id[ids.0 as usize], self.symbol_of_id[ids.1 as usize]);
            let entry = self.entries[&key(pair)];
            if entry.count == (*top >> 64) as u64 {
                return Some((pair, ids, entry));
            } else if entry.count >= self.floor {
                *top = rank(entry.count, ids);
            } else {
                std::collections::binary_heap::PeekMut::pop(top);
                self.entries.remove(&key(pair));
            }
        }
    }

    /// Moves the best part of the reserve to the queue.
    fn lower_bar(&mut self) {
        self.reserve.extend(self.queue.drain());
        let left = self.reserve.len().saturating_sub(SHORTLIST.max(self.reserve.len() / 16));
        self.bar = if left == 0 { 0 } else { *self.reserve.select_nth_unstable(left).1 };
        self.queue.extend(self.reserve.drain(left..));
    }

    /// Removes the pair that `best` gave.
    pub fn remove_best(&mut self, pair: Pair) {
        self.queue.pop();
        if let Some(entry) = self.entries.remove(&key(pair)) {
            self.recount(Entry { count: 0, ..entry });
        }
    }

    #[inline]
    fn recount(&mut self, entry: Entry) {
        if let (Some(ratios), Kind::Listed(lists)) = (&mut self.ratios, entry.kind) {
            ratios.set_count(lists as usize / self.shards, entry.count);
        }
    }

    pub fn list(&self, index: usize) -> List {
        self.lists[index].clone()
    }

    /// Takes in one section of every shard's report. For each neighbour, `new` is the
    /// pair that it is now in and `old` the pair that this replaces, if any.
    pub fn absorb<'a>(
        &mut self,
        sections: impl Iterator<Item = &'a [Group]> + Clone,
        new: impl Fn(u32) -> Pair,
        old: impl Fn(u32) -> Option<Pair>,
    ) {
        let mut seen = std::mem::take(&mut self.seen);
        for group in sections.clone().flatten() {
            let (sum, _) = &mut self.sums[group.neighbour as usize];
            if *sum == 0 {
                seen.push(group.neighbour);
            }
            *sum += group.weight;
        }
        let first_list = self.lists.len();
        for &neighbour in &seen {
            let count = std::mem::take(&mut self.sums[neighbour as usize].0);
            if let Some(entry) = old(neighbour).and_then(|pair| self.entries.get_mut(&key(pair))) {
                entry.count -= count;
                let entry = *entry;
                self.recount(entry);
            }
            if count >= self.floor {
                let lists = u32::try_from(self.lists.len()).expect("fewer than 2^32 lists");
                self.lists.resize(self.lists.len() + self.shards, 0..0);
                self.sums[neighbour as usize].1 = Some(lists);
                self.insert(new(neighbour), Entry { count, kind: Kind::Listed(lists) });
            }
        }
        if self.lists.len() > first_list {
            for (shard, section) in sections.enumerate() {
                for group in section {
                    if let (_, Some(lists)) = self.sums[group.neighbour as usize] {
                        self.lists[lists as usize + shard] = group.list.clone();
                    }
                }
            }
            seen.iter().for_each(|&neighbour| self.sums[neighbour as usize].1 = None);
        }
        seen.clear();
        self.seen = seen;
    }

    fn insert(&mut self, pair: Pair, entry: Entry) {
        self.entries.insert(key(pair), entry);
        match &mut self.ratios {
            Some(ratios) => ratios.insert(pair, entry.count),
            None => self.offer(pair, entry.count),
        }
    }

    fn offer(&mut self, pair: Pair, count: u64) {
        let mut ids = [0; 2];
        for (id, symbol) in ids.iter_mut().zip([pair.0, pair.1]) {
            match &mut self.ids[symbol as usize] {
                Ok(known) => *id = *known,
                Err(waiting) => return waiting.push(pair),
            }
        }
        if count >= self.floor {
            match rank(count, ids.into()) {
                rank if rank < self.bar => self.reserve.push(rank),
                rank => self.queue.push(rank),
            }
        }
    }
}

pub fn rank(count: u64, (left, right): Pair) -> u128 {
    u128::from(count) << 64 | u128::from(!key((left, right)))
}
