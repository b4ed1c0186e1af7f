//! The bytes of every token, by id.

use crate::byte_level::BYTE_OF_ID;

/// The most ids in a vocabulary.
pub const MAX_SIZE: usize = 1 << 24;

#[derive(Clone)]
pub struct Vocab {
    bytes: Vec<u8>,
    /// Token `id` is `bytes[bounds[id]..bounds[id + 1]]`.
    bounds: Vec<usize>,
}

impl Default for Vocab {
    fn default() -> Self {
        Self { bytes: Vec::new(), bounds: vec![0] }
    }
}

impl Vocab {
    /// The 256 bytes, in GPT-2's order.
    pub fn of_bytes() -> Self {
        Self { bytes: BYTE_OF_ID.to_vec(), bounds: (0..=256).collect() }
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.bounds.len() - 1
    }

    #[inline]
    pub fn token(&self, id: u32) -> &[u8] {
        &self.bytes[self.bounds[id as usize]..self.bounds[id as usize + 1]]
    }

    #[inline]
    pub fn append_to(&self, id: u32, out: &mut Vec<u8>) {
        let (start, token) = (self.bounds[id as usize], self.token(id));
        // A copy of fixed size is two instructions, where one of any size is a call.
        match self.bytes[start..].first_chunk::<16>() {
            Some(padded) if token.len() <= 16 => {
                let length = out.len() + token.len();
                out.extend_from_slice(padded);
                out.truncate(length);
            }
            _ => out.extend_from_slice(token),
        }
    }

    pub fn tokens(&self) -> impl Iterator<Item = (u32, &[u8])> {
        (0..self.size() as u32).map(|id| (id, self.token(id)))
    }

    /// Adds a token, and returns its id.
    pub fn push(&mut self, token: &[u8]) -> u32 {
        self.bytes.extend_from_slice(token);
        self.close()
    }

    /// Adds the token made of two others, and returns its id.
    pub fn push_joined(&mut self, left: u32, right: u32) -> u32 {
        for id in [left as usize, right as usize] {
            self.bytes.extend_from_within(self.bounds[id]..self.bounds[id + 1]);
        }
        self.close()
    }

    fn close(&mut self) -> u32 {
        self.bounds.push(self.bytes.len());
        self.size() as u32 - 1
    }
}
