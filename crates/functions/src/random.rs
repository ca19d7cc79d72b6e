//! Ruby's `Random`, which gives the same numbers for the same seed everywhere.

use md5::{Digest, Md5};
use rand_mt::Mt;

pub(crate) struct Random(Mt);

impl Random {
    /// `Random.new(Digest::MD5.hexdigest(text).hex)`.
    pub fn seeded_by(text: &[u8]) -> Self {
        Self::new(&Md5::digest(text))
    }

    /// The seed is a number, with its most significant byte first.
    pub fn new(seed: &[u8]) -> Self {
        let mut words: Vec<u32> = seed
            .as_rchunks()
            .1
            .iter()
            .rev()
            .copied()
            .map(u32::from_be_bytes)
            .collect();
        while words.last() == Some(&0) {
            words.pop();
        }
        Self(if words.len() < 2 {
            Mt::new(words.pop().unwrap_or(0))
        } else {
            Mt::new_with_key(words)
        })
    }

    /// `rand(bound)`, for a positive bound.
    pub fn below(&mut self, bound: u64) -> u64 {
        let limit = bound.saturating_sub(1);
        let mask = u64::MAX.checked_shr(limit.leading_zeros()).unwrap_or(0);
        loop {
            if let Some(number) = self.draw(mask, limit) {
                return number;
            }
        }
    }

    /// The high word is drawn first, and a draw is given up as soon as it is too large.
    fn draw(&mut self, mask: u64, limit: u64) -> Option<u64> {
        let mut number = 0;
        for shift in [32, 0] {
            if mask >> shift != 0 {
                number |= (u64::from(self.0.next_u32()) << shift) & mask;
                if number > limit {
                    return None;
                }
            }
        }
        Some(number)
    }
}
