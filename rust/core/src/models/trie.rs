//! A double-array trie over bytes.
//!
//! A step is one load, and nodes are placed depth first, so a word's path lies in few cache lines.

use std::ops::Range;

use crate::{Error, Result};

const NO_TOKEN: u32 = u32::MAX;

/// Where the children of every leaf would be. Nothing is there.
const NO_CHILDREN: usize = 0;

/// A label that UTF-8 never has.
const UNUSED: u32 = 0xFF;

const MAX_NODES: usize = (1 << 24) - 512;

/// How far back to look for room. Further would pack tighter and build slower.
const SEARCH_WINDOW: usize = 1024;

#[derive(Clone, Copy)]
struct Node {
    /// The byte that leads here in the low 8 bits, and the base above them.
    /// The child for a byte is at the base plus that byte. No two nodes share a base.
    link: u32,
    /// The token that ends here.
    id: u32,
}

pub struct Trie {
    nodes: Vec<Node>,
    root: usize,
}

struct Builder {
    nodes: Vec<Node>,
    base_is_taken: Vec<bool>,
    /// Every slot before this one is in use or given up on.
    first_free: usize,
}

impl Trie {
    /// The tokens are UTF-8. Of two that are equal, the higher id stays.
    pub fn new<'a>(tokens: impl Iterator<Item = (u32, &'a [u8])>) -> Result<Self> {
        // Comparing the first eight bytes as a number settles most of the order.
        let head = |token: &[u8]| {
            token
                .iter()
                .zip((0..8).rev())
                .map(|(&byte, place)| u64::from(byte) << (8 * place))
                .sum::<u64>()
        };
        let mut tokens: Vec<_> = tokens.map(|(id, token)| (head(token), token, id)).collect();
        tokens.sort_unstable();

        let mut builder = Builder { nodes: Vec::new(), base_is_taken: Vec::new(), first_free: 512 };
        let mut root = NO_CHILDREN;
        // The tokens under a node, their shared length, and the node.
        let mut pending: Vec<(Range<usize>, usize, Option<usize>)> =
            vec![(0..tokens.len(), 0, None)];
        let mut children: Vec<(u8, Range<usize>)> = Vec::new();
        while let Some((under, depth, node)) = pending.pop() {
            let mut id = NO_TOKEN;
            for index in under {
                match (tokens[index].1.get(depth), children.last_mut()) {
                    (None, _) => id = tokens[index].2,
                    (Some(byte), Some((label, range))) if byte == label => range.end += 1,
                    (Some(&byte), _) => children.push((byte, index..index + 1)),
                }
            }
            let base = builder.place(&children)?;
            match node {
                Some(node) => {
                    builder.nodes[node] =
                        Node { link: builder.nodes[node].link | (base as u32) << 8, id }
                }
                None => root = base,
            }
            pending.extend(
                children
                    .drain(..)
                    .rev()
                    .map(|(label, range)| (range, depth + 1, Some(base + usize::from(label)))),
            );
        }
        Ok(Self { nodes: builder.nodes, root })
    }

    /// Calls `found` with the id and length of each token that `text` begins with, shortest first.
    #[inline(always)]
    pub fn prefixes(&self, text: &[u8], mut found: impl FnMut(u32, usize)) {
        self.walk(text, |id, length| {
            if id != NO_TOKEN {
                found(id, length);
            }
        });
    }

    /// The id and length of the longest token that `text` begins with.
    #[inline(always)]
    pub fn longest(&self, text: &[u8]) -> Option<(u32, usize)> {
        let mut longest = (NO_TOKEN, 0);
        self.walk(text, |id, length| {
            longest = std::hint::select_unpredictable(id != NO_TOKEN, (id, length), longest)
        });
        (longest.0 != NO_TOKEN).then_some(longest)
    }

    #[inline(always)]
    fn walk(&self, text: &[u8], mut visit: impl FnMut(u32, usize)) {
        let mut base = self.root;
        for (&byte, length) in text.iter().zip(1..) {
            match self.nodes.get(base + usize::from(byte)) {
                Some(node) if node.link as u8 == byte => {
                    visit(node.id, length);
                    base = (node.link >> 8) as usize;
                }
                _ => return,
            }
        }
    }
}

impl Builder {
    /// Finds slots for a node's children, and returns their base.
    fn place(&mut self, children: &[(u8, Range<usize>)]) -> Result<usize> {
        let labels = || children.iter().map(|&(label, _)| usize::from(label));
        let Some(first) = labels().next() else { return Ok(NO_CHILDREN) };
        let is_free =
            |nodes: &[Node], slot: usize| nodes.get(slot).is_none_or(|node| node.link == UNUSED);
        self.first_free = self.first_free.max(self.nodes.len().saturating_sub(SEARCH_WINDOW));
        while !is_free(&self.nodes, self.first_free) {
            self.first_free += 1;
        }
        let fits = |&base: &usize| {
            labels().all(|label| is_free(&self.nodes, base + label))
                && self.base_is_taken.get(base) != Some(&true)
        };
        let base = (self.first_free - first..MAX_NODES).find(fits);
        let base = base.ok_or_else(|| {
            Error::Spec(format!("model.vocab: the tokens need more than {MAX_NODES} trie nodes"))
        })?;
        // A slot that even a lone child could not take would be tried again and again.
        if children.len() == 1 {
            self.first_free = self.first_free.max((base + first).saturating_sub(8));
        }

        let size = self.nodes.len().max(base + 256);
        self.nodes.resize(size, Node { link: UNUSED, id: NO_TOKEN });
        self.base_is_taken.resize(size, false);
        self.base_is_taken[base] = true;
        labels().for_each(|label| self.nodes[base + label].link = label as u32);
        Ok(base)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(100))]

        #[test]
        fn finds_what_a_search_of_all_tokens_does(tokens in prop::collection::btree_set("[\0ab猫犬]{1,11}|.{1,2}", 0..600)) {
            let numbered = || (0..).zip(tokens.iter().map(String::as_bytes));
            let trie = Trie::new(numbered()).unwrap();
            for text in tokens.iter().map(|token| format!("{token}a猫")) {
                let mut found = Vec::new();
                trie.prefixes(text.as_bytes(), |id, length| found.push((id, length)));
                let expected = numbered().filter(|(_, token)| text.as_bytes().starts_with(token));
                prop_assert_eq!(&found, &expected.map(|(id, token)| (id, token.len())).collect::<Vec<_>>());
                prop_assert_eq!(trie.longest(text.as_bytes()), found.pop());
            }
        }
    }
}
