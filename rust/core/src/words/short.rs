//! An open-addressed table for words of up to 15 bytes, which are their own keys.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::hints::{prefetch, reserve_large};

const MIN_SLOTS: usize = 1024;

/// A word's first 15 bytes, padded with zeros, then its length (16 for any longer word).
/// All zeros marks an empty slot.
#[derive(Clone, Copy, Default)]
pub struct Key([u64; 2]);

/// For each length, the bytes of a key to keep from the text, and the length in its place.
static SHAPES: [(u128, u128); 17] = {
    let mut shapes = [(0, 16 << 120); 17];
    let mut length = 0;
    while length < 16 {
        shapes[length] = ((1 << (8 * length)) - 1, (length as u128) << 120);
        length += 1;
    }
    shapes
};

impl Key {
    #[inline(always)]
    pub fn new(text: &[u8], word: Range<usize>) -> Self {
        let rest = &text[word.start..];
        let bytes = match rest.first_chunk() {
            Some(&bytes) => u128::from_le_bytes(bytes),
            None => load_tail(text, rest.len()),
        };
        let (keep, length) = SHAPES[(word.end - word.start).min(16)];
        let key = bytes & keep | length;
        Self([key as u64, (key >> 64) as u64].map(u64::to_le))
    }

    /// Whether the key holds all of its word.
    #[inline(always)]
    pub fn is_whole(self) -> bool {
        self.len() < 16
    }

    /// One branch, where the derived `==` has two.
    #[inline(always)]
    fn equals(self, other: Self) -> bool {
        (self.0[0] ^ other.0[0]) | (self.0[1] ^ other.0[1]) == 0
    }

    #[inline(always)]
    fn is_empty(self) -> bool {
        self.0[1] == 0
    }

    #[inline(always)]
    fn len(self) -> usize {
        (u64::from_le(self.0[1]) >> 56) as usize
    }
}

/// The last `length` bytes of `text`, where that is 1 to 15.
#[inline]
fn load_tail(text: &[u8], length: usize) -> u128 {
    match text.last_chunk() {
        Some(&bytes) => u128::from_le_bytes(bytes) >> (8 * (16 - length)),
        None => {
            text[text.len() - length..].iter().rfold(0, |key, &byte| key << 8 | u128::from(byte))
        }
    }
}

/// Aligned, so that none lies across two cache lines.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Slot<V> {
    key: Key,
    value: V,
}

pub struct ShortWords<V> {
    /// A power of two of them, at most five eighths in use. They are in order of hash,
    /// so growing and absorbing run through memory front to back.
    slots: Vec<Slot<V>>,
    len: usize,
    seeds: [u64; 2],
}

impl<V: Copy + Default> Default for ShortWords<V> {
    fn default() -> Self {
        Self { slots: vec![Default::default(); MIN_SLOTS], len: 0, seeds: process_seeds() }
    }
}

impl<V: Copy> Clone for ShortWords<V> {
    fn clone(&self) -> Self {
        let mut slots = Vec::new();
        reserve_large(&mut slots, self.slots.len());
        slots.extend_from_slice(&self.slots);
        Self { slots, ..*self }
    }
}

/// Random, so that no text is slow every time, but the same for all tables.
fn process_seeds() -> [u64; 2] {
    static SEED: AtomicU64 = AtomicU64::new(0);
    let fresh = std::hash::RandomState::new().hash_one(0) | 1;
    let seed = SEED
        .compare_exchange(0, fresh, Ordering::Relaxed, Ordering::Relaxed)
        .err()
        .unwrap_or(fresh);
    [seed, seed.wrapping_mul(GOLDEN_RATIO)]
}

const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;

impl<V: Copy + Default> ShortWords<V> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn slots(&self) -> usize {
        self.slots.len()
    }

    /// Makes room for so many `more` words, and gives access to the table.
    #[inline(always)]
    pub fn with_room(&mut self, more: usize) -> Table<'_, V> {
        if 8 * (self.len + more) > 5 * self.slots.len() {
            self.grow((self.len + more) * 8 / 5 + 1);
        }
        let shift = 64 - self.slots.len().trailing_zeros();
        Table { slots: &mut self.slots, len: &mut self.len, seeds: self.seeds, shift }
    }

    #[cold]
    fn grow(&mut self, least: usize) {
        // Small tables grow faster, since each step costs fresh pages.
        let leap = if self.slots.len() < 1 << 16 { 8 * self.slots.len() } else { 0 };
        let (mut slots, size) = (Vec::new(), least.next_power_of_two().max(leap));
        reserve_large(&mut slots, size);
        slots.resize(size, Slot::default());
        let old = std::mem::replace(&mut self.slots, slots);
        self.len = 0;
        self.with_room(0).insert_all(&old, |value, old| *value = old);
    }

    pub fn absorb(&mut self, other: &Self, combine: impl Fn(&mut V, V)) {
        // The tables mostly overlap, so growth is put off until probes would get long.
        let more = if 8 * (self.len + other.len) > 7 * self.slots.len() { other.len } else { 0 };
        self.with_room(more).insert_all(&other.slots, combine);
    }

    /// Those of empty slots too.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.slots.iter_mut().map(|slot| &mut slot.value)
    }

    pub fn iter(&self, slots: Range<usize>) -> impl Iterator<Item = (&[u8], V)> {
        let used = self.slots[slots].iter().filter(|slot| !slot.key.is_empty());
        used.map(|Slot { key, value }| (&bytemuck::bytes_of(&key.0)[..key.len()], *value))
    }
}

/// A table that cannot grow, so home slots stay valid and its fields stay in registers.
pub struct Table<'a, V> {
    slots: &'a mut [Slot<V>],
    len: &'a mut usize,
    seeds: [u64; 2],
    shift: u32,
}

impl<V: Copy> Table<'_, V> {
    #[inline(always)]
    fn home(&self, key: Key) -> usize {
        let product = u128::from(key.0[0] ^ self.seeds[0]) * u128::from(key.0[1] ^ self.seeds[1]);
        ((product as u64 ^ (product >> 64) as u64).wrapping_mul(GOLDEN_RATIO) >> self.shift)
            as usize
    }

    /// Starts loading the key's home slot, and returns its index.
    #[inline(always)]
    pub fn prefetch(&self, key: Key) -> usize {
        let home = self.home(key);
        prefetch(self.slots, home);
        home
    }

    #[inline(always)]
    pub fn value(&mut self, key: Key, home: usize) -> &mut V {
        let mut at = home;
        while !self.slots[at].key.equals(key) {
            if self.slots[at].key.is_empty() {
                self.slots[at].key = key;
                *self.len += 1;
                break;
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
        &mut self.slots[at].value
    }

    fn insert_all(mut self, slots: &[Slot<V>], combine: impl Fn(&mut V, V)) {
        for &Slot { key, value } in slots.iter().filter(|slot| !slot.key.is_empty()) {
            combine(self.value(key, self.home(key)), value);
        }
    }
}
