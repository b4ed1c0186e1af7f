//! A trie over characters, kept as one hash table of edges.
//!
//! It takes a third as many steps as one over bytes in Japanese, and needs no sorting to build.

use hashbrown::HashMap;

use crate::unicode;

/// The node under an edge that no token continues.
const LEAF: u32 = 0;
const NO_TOKEN: u32 = u32::MAX;

/// Two tries can share the table.
pub const ROOTS: [u32; 2] = [1, 2];

pub struct Trie {
    /// From a node and a code point, to the next node and the token that ends there.
    edges: HashMap<u64, (u32, u32)>,
    nodes: u32,
}

#[inline(always)]
fn key(node: u32, code: u32) -> u64 {
    u64::from(node) << 32 | u64::from(code)
}

impl Trie {
    pub fn with_room_for(tokens: usize) -> Self {
        Self { edges: HashMap::with_capacity(tokens * 3 / 2), nodes: ROOTS[1] }
    }

    /// Adds a token, which is valid UTF-8. Of two that are equal, the later stays.
    pub fn insert(&mut self, root: u32, token: &[u8], id: u32) {
        let (mut node, mut rest) = (root, token);
        while let Some((code, width)) = unicode::decode(rest) {
            let edge = self.edges.entry(key(node, code)).or_insert((LEAF, NO_TOKEN));
            rest = &rest[width..];
            if rest.is_empty() {
                edge.1 = id;
            } else if edge.0 == LEAF {
                self.nodes += 1;
                edge.0 = self.nodes;
            }
            node = edge.0;
        }
    }

    /// Calls `found` with each token that `chars` begins with, shortest first.
    /// Each character comes with where it ends, and so does each token.
    #[inline(always)]
    pub fn prefixes(
        &self,
        root: u32,
        chars: impl Iterator<Item = (u32, usize)>,
        mut found: impl FnMut(u32, usize),
    ) {
        let mut node = root;
        for (code, end) in chars {
            let Some(&(next, id)) = self.edges.get(&key(node, code)) else { return };
            if id != NO_TOKEN {
                found(id, end);
            }
            if next == LEAF {
                return;
            }
            node = next;
        }
    }
}
