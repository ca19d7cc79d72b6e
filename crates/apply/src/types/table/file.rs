//! A file of records. It is parsed again only if it has changed, and read again before each edit.

use std::sync::Arc;

use bunraku_base::{Map, Result, Set, Str, str_format};
use bunraku_fileserving::LocalBucket;
use bunraku_system::{Place, Status, read_file};

use super::{Format, Record};
use crate::Context;

/// Lines that begin like this are dropped on reading. Puppet does the same, so headers do not pile
/// up when both write a file.
const HEADER_MARK: &[u8] = b"# HEADER";
const HEADER: &str =
    "# HEADER: Bunraku manages some of the entries here. It keeps the others, and comments.\n";

#[derive(Clone)]
struct Line {
    bytes: Vec<u8>,
    record: Option<Record>,
}

/// The lines of one file.
#[derive(Clone)]
pub struct Table {
    format: &'static Format,
    lines: Vec<Arc<Line>>,
    /// How many lines have been moved to the top in this run.
    moved_to_top: usize,
}

/// A file as it was last read or written.
struct Known {
    status: Option<Status>,
    content: Vec<u8>,
    table: Arc<Table>,
}

#[derive(Default)]
struct KnownFiles(Map<Str, Known>);

/// The lines of `content` without their ends, a generated header, or empty lines at the end.
pub fn lines(content: &[u8]) -> Vec<&[u8]> {
    let all = content.split(|byte| *byte == b'\n');
    let mut lines: Vec<_> = all.filter(|line| !line.starts_with(HEADER_MARK)).collect();
    while lines.pop_if(|line| line.is_empty()).is_some() {}
    lines
}

/// A file with a header and these lines. As in Puppet, one without lines gets an empty one.
pub fn with_header(lines: &[Vec<u8>]) -> Vec<u8> {
    [HEADER.as_bytes(), &lines.join(&b'\n'), b"\n"].concat()
}

/// Stores `content` in the local bucket, the first time in a run that `path` is about to change.
pub fn back_up(path: &str, content: &[u8], cx: &Context) -> Result<()> {
    #[derive(Default)]
    struct Kept(Set<Str>);
    let is_first = cx.with_cache(|kept: &mut Kept| kept.0.insert(path.into()));
    if is_first && !content.is_empty() && cx.options.client_bucket.is_absolute() {
        LocalBucket(cx.options.client_bucket.clone()).store(
            &cx.options.digest_algorithm,
            path,
            content,
        )?;
    }
    Ok(())
}

/// What changes whenever the file's content does.
fn status(path: &str) -> Result<Option<Status>> {
    let Some(place) = Place::find_target(path)? else {
        return Ok(None);
    };
    Ok(place.status()?.map(|status| Status {
        accessed: 0,
        ..status
    }))
}

impl Format {
    fn record(&self, bytes: &[u8]) -> Option<Record> {
        let text = String::from_utf8_lossy(bytes);
        let text = text.trim_start_matches('\u{feff}');
        if text.trim_ascii().is_empty() || text.trim_ascii_start().starts_with('#') {
            return None;
        }
        let mut record = (self.parse)(text)?;
        record.keeps_line |= text.as_bytes() != bytes;
        Some(record)
    }

    /// A record without a name is called `PATH:unnamed-1`, and so on.
    pub fn table(&'static self, path: &str, content: &[u8]) -> Table {
        let mut unnamed = 0;
        let mut parsed = Vec::new();
        for bytes in lines(content) {
            let mut record = self.record(bytes);
            if let Some(record) = &mut record
                && record.name.is_empty()
            {
                unnamed += 1;
                record.name = str_format!("{path}:unnamed-{unnamed}");
            }
            let bytes = bytes.to_vec();
            parsed.push(Arc::new(Line { bytes, record }));
        }
        Table {
            format: self,
            lines: parsed,
            moved_to_top: 0,
        }
    }

    /// What `pick` says of the file, if this run has read it in this format.
    fn recall<T>(
        &self,
        path: &str,
        cx: &Context,
        pick: impl FnOnce(&Known) -> Option<T>,
    ) -> Option<T> {
        cx.with_cache(|files: &mut KnownFiles| {
            let known = files.0.get(path)?;
            if !std::ptr::eq(known.table.format, self) {
                return None;
            }
            pick(known)
        })
    }

    /// The table in `content`, which was just read from `path`.
    fn table_in(&'static self, path: &str, content: &[u8], cx: &Context) -> Arc<Table> {
        let if_same = |known: &Known| (known.content == content).then(|| known.table.clone());
        let known = self.recall(path, cx, if_same);
        known.unwrap_or_else(|| Arc::new(self.table(path, content)))
    }

    /// The file as it is now.
    pub fn read(&'static self, path: &str, cx: &Context) -> Result<Arc<Table>> {
        let status = status(path)?;
        let if_untouched = |known: &Known| (known.status == status).then(|| known.table.clone());
        if let Some(table) = self.recall(path, cx, if_untouched) {
            return Ok(table);
        }
        let content = read_file(path)?.unwrap_or_default();
        let table = self.table_in(path, &content, cx);
        let known = Known {
            status,
            content,
            table: table.clone(),
        };
        cx.with_cache(|files: &mut KnownFiles| files.0.insert(path.into(), known));
        Ok(table)
    }

    /// The file as this run last saw it, which costs no system call.
    pub fn last_read(&'static self, path: &str, cx: &Context) -> Result<Arc<Table>> {
        match self.recall(path, cx, |known| Some(known.table.clone())) {
            Some(table) => Ok(table),
            None => self.read(path, cx),
        }
    }

    /// Backs the file up, lets `change` edit its table, and has `write` store the new content.
    pub fn edit(
        &'static self,
        path: &str,
        change: impl FnOnce(&mut Table) -> Result<()>,
        write: &dyn Fn(&str, &[u8]) -> Result<()>,
        cx: &Context,
    ) -> Result<()> {
        let old = read_file(path)?.unwrap_or_default();
        let mut table = Table::clone(&self.table_in(path, &old, cx));
        change(&mut table)?;
        back_up(path, &old, cx)?;
        let content = table.content();
        write(path, &content)?;
        let known = Known {
            status: status(path)?,
            content,
            table: Arc::new(table),
        };
        cx.with_cache(|files: &mut KnownFiles| files.0.insert(path.into(), known));
        Ok(())
    }
}

impl Table {
    pub fn records(&self) -> impl DoubleEndedIterator<Item = &Record> {
        self.lines.iter().filter_map(|line| line.record.as_ref())
    }

    /// Of several records with one name, the last counts.
    pub fn find(&self, name: &str) -> Option<&Record> {
        self.records().rfind(|record| record.name == name)
    }

    fn position(&self, name: &str) -> Option<usize> {
        let is_named = |record: &Record| record.name == name;
        let mut lines = self.lines.iter();
        lines.rposition(|line| line.record.as_ref().is_some_and(is_named))
    }

    fn line(&self, record: &Record) -> Result<Arc<Line>> {
        Ok(Arc::new(Line {
            bytes: self.format.line(record)?.into_bytes(),
            record: Some(Record {
                keeps_line: true,
                ..record.clone()
            }),
        }))
    }

    /// Puts the record in the place of the one with its name, or at the end.
    pub fn put(&mut self, record: &Record) -> Result<()> {
        let line = self.line(record)?;
        match self.position(&record.name) {
            Some(at) => self.lines[at] = line,
            None => self.lines.push(line),
        }
        Ok(())
    }

    pub fn put_at_top(&mut self, record: &Record) -> Result<()> {
        let at = self.moved_to_top.min(self.lines.len());
        self.lines.insert(at, self.line(record)?);
        self.moved_to_top += 1;
        Ok(())
    }

    pub fn remove(&mut self, name: &str) {
        if let Some(at) = self.position(name) {
            self.lines.remove(at);
        }
    }

    pub fn content(&self) -> Vec<u8> {
        let written = |line: &Arc<Line>| {
            let record = line.record.as_ref().filter(|record| !record.keeps_line);
            let anew = record.and_then(|record| self.format.line(record).ok());
            anew.map_or_else(|| line.bytes.clone(), String::into_bytes)
        };
        with_header(&self.lines.iter().map(written).collect::<Vec<_>>())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::host::FORMAT;

    #[test]
    fn what_is_not_understood_is_never_lost() {
        let old = b"# HEADER: old\n# caf\xe9\r\n\nnonsense\n192.0.2.1  a1  b # why\n\
            192.0.2.3  c1 # caf\xe9\n192.0.2.2 gone\n\n";
        let mut table = FORMAT.table("hosts", old);
        table.remove("gone");
        let kept = b"# caf\xe9\r\n\nnonsense\n192.0.2.1\ta1\tb\t# why\n192.0.2.3  c1 # caf\xe9\n";
        assert_eq!(table.content(), [HEADER.as_bytes(), kept].concat());
    }
}
