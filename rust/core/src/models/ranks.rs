//! The merge for each pair of tokens, in a table with no collisions.
//!
//! Half of all look-ups miss, in no pattern. Here each is two loads and no branch.

use std::cmp::Reverse;
use std::hint::select_unpredictable;

use super::Merge;

/// The rank of a pair that has no merge. Real ranks are lower, and there is room for a position beside it.
pub const NO_MERGE: u32 = 1 << 24;

const MIX: u64 = 0x9E37_79B9_7F4A_7C15;

#[derive(Clone, Copy)]
#[repr(align(16))]
struct Slot {
    hash: u64,
    rank: u32,
    id: u32,
}

/// Pairs fall into small buckets by their hash.
#[derive(Clone, Copy, Default)]
#[repr(align(4))]
struct Bucket {
    /// Sends the bucket's pairs to free slots.
    displacement: u16,
    /// A bit for each of its pairs. Most other pairs are turned away by this, which spares the cache their slots.
    members: u16,
}

fn member_bit(hash: u64) -> u16 {
    1 << (hash >> 32 & 15)
}

pub struct Ranks {
    seed: u64,
    buckets: Vec<Bucket>,
    slots: Vec<Slot>,
}

/// The place of `hash` among `size`, by its high bits.
#[inline(always)]
fn scale(hash: u64, size: usize) -> usize {
    ((u128::from(hash) * size as u128) >> 64) as usize
}

impl Ranks {
    /// Of two merges of one pair, the later counts, as in `tokenizers`.
    pub fn new(merges: &[Merge]) -> Self {
        let seeds = std::iter::successors(Some(MIX), |seed| Some(seed.wrapping_mul(MIX)));
        seeds
            .into_iter()
            .find_map(|seed| Self::with_seed(merges, seed))
            .expect("the seeds never end")
    }

    fn with_seed(merges: &[Merge], seed: u64) -> Option<Self> {
        let empty = Slot { hash: 0, rank: NO_MERGE, id: 0 };
        let mut table = Self {
            seed,
            buckets: vec![Bucket::default(); merges.len() / 2 + 1],
            slots: vec![empty; merges.len() * 5 / 4 + 8],
        };
        let slot = |(merge, rank): (&Merge, u32)| Slot {
            hash: table.hash(merge.left, merge.right),
            rank,
            id: merge.id,
        };
        let mut entries: Vec<Slot> = merges.iter().zip(0..).map(slot).collect();
        entries.sort_unstable_by_key(|entry| (entry.hash, Reverse(entry.rank)));
        entries.dedup_by_key(|entry| entry.hash);
        let bucket_count = table.buckets.len();
        let mut buckets: Vec<_> = entries
            .chunk_by(|a, b| scale(a.hash, bucket_count) == scale(b.hash, bucket_count))
            .collect();
        buckets.sort_by_key(|bucket| Reverse(bucket.len()));

        let mut places = Vec::new();
        for bucket in buckets {
            let displacement = (0..=u16::MAX).find(|&displacement| {
                places.clear();
                bucket.iter().all(|entry| {
                    let place = table.place(entry.hash, displacement);
                    let is_free = table.slots[place].rank == NO_MERGE && !places.contains(&place);
                    places.push(place);
                    is_free
                })
            })?;
            let members = bucket.iter().fold(0, |members, entry| members | member_bit(entry.hash));
            table.buckets[scale(bucket[0].hash, bucket_count)] = Bucket { displacement, members };
            places.iter().zip(bucket).for_each(|(&place, &entry)| table.slots[place] = entry);
        }
        Some(table)
    }

    /// The seed is odd, so no two pairs share a hash.
    #[inline(always)]
    fn hash(&self, left: u32, right: u32) -> u64 {
        (u64::from(left) << 32 | u64::from(right)).wrapping_mul(self.seed)
    }

    #[inline(always)]
    fn place(&self, hash: u64, displacement: u16) -> usize {
        scale((hash.rotate_left(32) ^ u64::from(displacement)).wrapping_mul(MIX), self.slots.len())
    }

    /// The rank of the pair's merge or `NO_MERGE`, and the token that a merge makes.
    #[inline(always)]
    pub fn get(&self, left: u32, right: u32) -> (u32, u32) {
        let hash = self.hash(left, right);
        let Bucket { displacement, members } = self.buckets[scale(hash, self.buckets.len())];
        let slot = self.slots[select_unpredictable(
            members & member_bit(hash) != 0,
            self.place(hash, displacement),
            0,
        )];
        (select_unpredictable(slot.hash == hash, slot.rank, NO_MERGE), slot.id)
    }
}
