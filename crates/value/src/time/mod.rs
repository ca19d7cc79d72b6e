//! Points and lengths of time, to the nanosecond.
//!
//! `strftime` and `strptime` write and read a [`Timestamp`], with the zones of `zone`.
//! `span_format` does both for a [`Timespan`].

mod span_format;
mod strftime;
mod strptime;
mod zone;

use std::fmt;

use bunraku_base::{Result, bail};

use crate::Value;

const NANOS_PER_SECOND: i128 = 1_000_000_000;

/// Defines a type that counts nanoseconds, as both kinds of time do.
macro_rules! nanoseconds {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub struct $name {
            // Not one `i128`, whose alignment would make every value larger.
            seconds: i64,
            nanos: u32,
        }

        impl $name {
            pub fn from_nanos(nanos: i128) -> Result<Self> {
                let Ok(seconds) = i64::try_from(nanos.div_euclid(NANOS_PER_SECOND)) else {
                    bail!("this {} is past the limit of 64 bits of seconds", stringify!($name));
                };
                Ok(Self { seconds, nanos: nanos.rem_euclid(NANOS_PER_SECOND) as u32 })
            }

            /// From a value of this type, or a number of seconds.
            pub fn from_value(value: &Value) -> Option<Self> {
                match value {
                    Value::$name(same) => Some(*same),
                    Value::Int(seconds) => Some(Self { seconds: *seconds, nanos: 0 }),
                    Value::Float(seconds) => Self::from_nanos((seconds * 1e9) as i128).ok(),
                    _ => None,
                }
            }

            pub fn nanos(self) -> i128 {
                i128::from(self.seconds) * NANOS_PER_SECOND + i128::from(self.nanos)
            }

            pub fn whole_seconds(self) -> i64 {
                self.seconds
            }

            pub fn seconds(self) -> f64 {
                self.nanos() as f64 / 1e9
            }
        }
    };
}

nanoseconds! {
    /// Counted from the start of 1970, in UTC.
    Timestamp
}

nanoseconds! {
    /// May be negative.
    Timespan
}

impl Timestamp {
    pub fn now() -> Self {
        let now = jiff::Timestamp::now();
        Self {
            seconds: now.as_second(),
            nanos: now.subsec_nanosecond().unsigned_abs(),
        }
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.strftime("%FT%T.%N %Z", None) {
            Ok(text) => f.write_str(&text),
            Err(_) => write!(f, "{}", self.seconds),
        }
    }
}

impl fmt::Display for Timespan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.strftime(span_format::FORMATS[0]).unwrap_or_default())
    }
}
