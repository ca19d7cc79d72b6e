//! The content of fragments, of which only so much is held in memory.

use std::io::{self, Write};

use bunraku_base::{Result, error};
use bunraku_fileserving::FileQuery;
use bunraku_value::Value;

use crate::sources::{Source, gather};
use crate::types::file::Stream;
use crate::{Context, Declaration};

/// The fragments of one file, in their order.
pub struct Parts {
    parts: Vec<Part>,
    /// `ensure_newline`.
    ends_lines: bool,
}

enum Part {
    Held(Vec<u8>),
    /// It is read again whenever it is needed.
    Large(Source),
}

impl Parts {
    /// Holds up to `budget` bytes of what the sources have.
    pub fn read(
        fragments: &[&Declaration],
        ends_lines: bool,
        mut budget: usize,
        cx: &Context,
    ) -> Result<Self> {
        let query = FileQuery {
            checksum_type: "none".into(),
            ..FileQuery::default()
        };
        let mut parts = Vec::new();
        for fragment in fragments {
            if let Some(content) = fragment.get("content").and_then(Value::as_bytes) {
                parts.push(Part::Held(content.into()));
                continue;
            }
            let (source, _) = Source::first(&Source::declared(fragment)?, &query, cx)
                .map_err(|problem| problem.context(&fragment.reference))?;
            match gather(budget, |sink| source.copy_to(None, sink, cx))? {
                Some(bytes) => {
                    budget -= bytes.len();
                    parts.push(Part::Held(bytes));
                }
                None => parts.push(Part::Large(source)),
            }
        }
        Ok(Self { parts, ends_lines })
    }

    /// The bytes of each part. `None` if one is too large.
    pub fn held(&self) -> Option<Vec<Vec<u8>>> {
        let whole = |part: &Part| match part {
            Part::Held(bytes) => Some([bytes, self.ending(bytes.last())].concat()),
            Part::Large(_) => None,
        };
        self.parts.iter().map(whole).collect()
    }

    /// What is added to a part that ends in `last`.
    fn ending(&self, last: Option<&u8>) -> &'static [u8] {
        if self.ends_lines && last != Some(&b'\n') {
            b"\n"
        } else {
            b""
        }
    }
}

impl Stream for Parts {
    fn write_to(&self, sink: &mut dyn Write, cx: &Context) -> Result<()> {
        let failed = |cause| error!("cannot write the joined fragments: {cause}");
        for part in &self.parts {
            let mut watched = Watched { sink, last: None };
            match part {
                Part::Held(bytes) => watched.write_all(bytes).map_err(failed)?,
                Part::Large(source) => source.copy_to(None, &mut watched, cx)?,
            }
            let ending = self.ending(watched.last.as_ref());
            sink.write_all(ending).map_err(failed)?;
        }
        Ok(())
    }
}

/// Notes the last byte that passes.
struct Watched<'a> {
    sink: &'a mut dyn Write,
    last: Option<u8>,
}

impl Write for Watched<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.sink.write(bytes)?;
        self.last = bytes[..count].last().copied().or(self.last);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush()
    }
}
