//! Ruby's `Random`, which gives the same numbers for the same seed everywhere.

use md5::{Digest, Md5};
use rand_mt::Mt;

pub(crate) struct Random(Mt);

impl Random {
    /// `Random.new(Digest::MD5.hexdigest(text).hex)`.
    pub fn seeded_by(text: &[u8]) -> Self {
        let seed = u128::from_be_bytes(Md5::digest(text).into());
        let words = (128 - seed.leading_zeros()).div_ceil(32);
        Self(if words < 2 {
            Mt::new(seed as u32)
        } else {
            Mt::new_with_key((0..words).map(|at| (seed >> (32 * at)) as u32))
        })
    }

    /// `rand(bound)`, for a positive bound.
    pub fn below(&mut self, bound: u64) -> u64 {
        let limit = bound.saturating_sub(1);
        let mask = u64::MAX.checked_shr(limit.leading_zeros()).unwrap_or(0);
        loop {
            // The high word is drawn first, and a draw is given up as soon as it is too large.
            let drawn = [32, 0].into_iter().filter(|shift| mask >> shift != 0).try_fold(0, |number, shift| {
                Some((number | u64::from(self.0.next_u32()) << shift) & mask).filter(|number| *number <= limit)
            });
            if let Some(number) = drawn {
                return number;
            }
        }
    }
}
