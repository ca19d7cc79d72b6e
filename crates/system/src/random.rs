//! Random numbers that need not be secret. Only kernels from before 2014 have none to give, and
//! there the values merely repeat.

use bunraku_base::Str;

/// Evenly from zero up to, but without, `bound`.
pub fn below(bound: u64) -> u64 {
    getrandom::u64()
        .unwrap_or(0)
        .checked_rem(bound)
        .unwrap_or(0)
}

/// A UUID of version 4, for a transaction or a catalog.
pub fn uuid() -> Str {
    let mut bytes = [0; 16];
    let _ = getrandom::fill(&mut bytes);
    uuid::Builder::from_random_bytes(bytes)
        .into_uuid()
        .to_string()
        .into()
}
