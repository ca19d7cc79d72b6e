//! The common part of the types that manage one line of a file, such as `host`.
//!
//! A type gives a [`Format`], which turns lines into [`Record`]s and back, and an [`Entry`] is the
//! resource for one record. A line that is not understood is kept byte for byte.

use std::sync::Arc;

use bunraku_base::{Map, OrderedMap, Result, Str, bail};
use bunraku_fileserving::LocalBucket;
use bunraku_system::{Access, Place, Status, edit_file, read_file};
use bunraku_value::Value;

use crate::{Autorelation, Change, Claim, Context, Declaration, Instance, Property};

/// Lines that begin like this are dropped on reading. Puppet does the same, so headers do not pile
/// up when both write a file.
const HEADER_MARK: &[u8] = b"# HEADER";
pub const HEADER: &str =
    "# HEADER: Bunraku manages some of the entries here. It keeps the others, and comments.\n";

/// One line, parsed. The fields are named after the type's properties.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Record {
    pub name: Str,
    pub fields: OrderedMap<&'static str, Value>,
}

impl Record {
    /// Leaves out the fields that are empty.
    pub fn new<const N: usize>(name: &str, fields: [(&'static str, Value); N]) -> Self {
        Self {
            name: name.into(),
            fields: fields
                .into_iter()
                .filter(|(_, value)| !is_nothing(value))
                .collect(),
        }
    }

    /// A field as text, unless it is absent. The elements of an array are joined by `separator`.
    pub fn text(&self, field: &str, separator: &str) -> Option<String> {
        let value = self
            .fields
            .get(field)
            .filter(|value| value.as_str() != Some("absent"))?;
        let parts: Vec<_> = value.as_slice().iter().map(Value::to_string).collect();
        Some(parts.join(separator))
    }

    pub fn required(&self, field: &str) -> Result<String> {
        let Some(text) = self.text(field, "") else {
            bail!("an entry can't be written without its {field}")
        };
        Ok(text)
    }
}

fn is_nothing(value: &Value) -> bool {
    value.is_undef() || value.as_slice().is_empty() || matches!(value.as_str(), Some("" | "absent"))
}

/// How the lines of one kind of file are read and written.
pub struct Format {
    /// Reads a line, which is never blank or a comment. `None` if it is not understood.
    pub parse: fn(&str) -> Option<Record>,
    pub render: fn(&Record) -> Result<String>,
    /// The mode of a new file.
    pub mode: u32,
}

/// A line's bytes, and its record if it is one.
type Line<'a> = (&'a [u8], Option<Record>);

/// Each file as it was last parsed.
#[derive(Default)]
struct Parsed(Map<Str, (Option<Status>, Arc<Vec<Record>>)>);

/// The lines of `content` without their ends, and without a generated header.
pub fn lines(content: &[u8]) -> impl Iterator<Item = &[u8]> {
    let all = content
        .split_inclusive(|byte| *byte == b'\n')
        .map(|line| line.strip_suffix(b"\n").unwrap_or(line));
    all.filter(|line| !line.starts_with(HEADER_MARK))
}

/// Stores `content` in the local bucket, the first time in a run that `path` is about to change.
pub fn back_up(path: &str, content: &[u8], cx: &Context) -> Result<()> {
    #[derive(Default)]
    struct Kept(bunraku_base::Set<Str>);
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

impl Format {
    fn lines<'a>(&self, content: &'a [u8]) -> Vec<Line<'a>> {
        let record = |line: &[u8]| {
            let text = std::str::from_utf8(line)
                .ok()?
                .trim_start_matches('\u{feff}')
                .trim();
            if text.is_empty() || text.starts_with('#') {
                return None;
            }
            (self.parse)(text)
        };
        lines(content).map(|line| (line, record(line))).collect()
    }

    /// The records in a file, which is parsed again only if it has changed.
    pub fn records(&self, path: &Str, cx: &Context) -> Result<Arc<Vec<Record>>> {
        let place = Place::find(path.as_str())?
            .map(Place::follow)
            .transpose()?
            .flatten();
        let status = place
            .map(|place| place.status())
            .transpose()?
            .flatten()
            .map(|status| Status {
                accessed: 0,
                ..status
            });
        cx.with_cache(|parsed: &mut Parsed| {
            if let Some((_, records)) = parsed.0.get(path).filter(|(known, _)| *known == status) {
                return Ok(records.clone());
            }
            let content = read_file(path.as_str())?.unwrap_or_default();
            let lines = self.lines(&content).into_iter();
            let records: Vec<_> = lines.filter_map(|(_, record)| record).collect();
            let records = Arc::new(records);
            parsed.0.insert(path.clone(), (status, records.clone()));
            Ok(records)
        })
    }

    /// `content` with `new` in the place of the last record called `name`, or at the end.
    pub(super) fn edited(
        &self,
        content: &[u8],
        name: &str,
        new: Option<Record>,
    ) -> Result<Vec<u8>> {
        let mut lines = self.lines(content);
        let at = lines
            .iter()
            .rposition(|(_, record)| record.as_ref().is_some_and(|old| old.name == name));
        let replaced = match at {
            Some(at) => at..at + 1,
            None => lines.len()..lines.len(),
        };
        lines.splice(replaced, new.map(|record| (&[][..], Some(record))));
        let mut edited = Vec::from(HEADER);
        for (bytes, record) in lines {
            // Every record is written anew, as Puppet does. One that differs only by trailing
            // blanks stays as it is.
            let text = record.map(|record| (self.render)(&record)).transpose()?;
            match text {
                Some(text) if text.as_bytes() != bytes.trim_ascii_end() => {
                    edited.extend(text.as_bytes())
                }
                _ => edited.extend(bytes),
            }
            edited.push(b'\n');
        }
        Ok(edited)
    }
}

/// A resource that is one record.
pub struct Entry {
    pub format: &'static Format,
    pub target: Str,
    pub ensure: Option<&'static str>,
    /// Only the fields that are managed.
    pub wanted: Record,
    pub title: Option<Str>,
    pub automatic: Vec<Autorelation>,
    /// As it was found, then as it has been changed.
    pub record: Option<Record>,
}

impl Entry {
    /// The `fields` are in the order of the type's properties.
    pub fn new(
        format: &'static Format,
        target: Str,
        name: Str,
        fields: Vec<(&'static str, Option<Value>)>,
    ) -> Result<Self> {
        let fields: OrderedMap<_, _> = fields
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .collect();
        let breaks = |part: &Value| {
            part.as_str()
                .is_some_and(|text| text.contains(['\n', '\r']))
        };
        if breaks(&Value::from(&name)) || fields.values().any(|value| value.any_part(&breaks)) {
            bail!("an entry is one line, so none of its parts can hold a line break");
        }
        Ok(Self {
            format,
            target,
            ensure: None,
            wanted: Record { name, fields },
            title: None,
            automatic: Vec::new(),
            record: None,
        })
    }

    /// An entry of which any field is managed is present, unless the manifest says otherwise.
    pub fn ensured(self, declared: &Declaration) -> Result<Self> {
        let implied = if self.wanted.fields.is_empty() {
            None
        } else {
            Some("present")
        };
        Ok(Self {
            ensure: declared.presence(&[])?.or(implied),
            ..self
        })
    }

    /// Sets every managed field, making the record if there is none.
    pub fn fill(&mut self) {
        let record = self.record.get_or_insert_with(|| self.wanted.clone());
        record.fields.extend(self.wanted.fields.clone());
    }

    /// Backs the file up and returns its new content. The file is read again, as other resources
    /// may have changed it.
    pub fn content(&self, cx: &Context) -> Result<Vec<u8>> {
        let old = read_file(self.target.as_str())?.unwrap_or_default();
        let new = self
            .format
            .edited(&old, &self.wanted.name, self.record.clone())?;
        back_up(&self.target, &old, cx)?;
        cx.with_cache(|parsed: &mut Parsed| parsed.0.remove(&self.target));
        Ok(new)
    }
}

impl Instance for Entry {
    fn claim(&self) -> Claim {
        Claim::file(self.target.as_str())
    }

    fn name(&self) -> Option<Str> {
        Some(self.wanted.name.clone())
    }

    fn title(&self) -> Option<Str> {
        self.title.clone()
    }

    fn provider(&self) -> Option<&str> {
        Some("parsed")
    }

    fn autorelations(&mut self, _cx: &Context) -> Result<Vec<Autorelation>> {
        Ok(self.automatic.clone())
    }

    fn properties(&mut self, cx: &Context) -> Result<Vec<Property>> {
        self.record = self
            .format
            .records(&self.target, cx)?
            .iter()
            .rfind(|record| record.name == self.wanted.name)
            .cloned();
        let fields = self
            .wanted
            .fields
            .iter()
            .map(|(name, value)| Property::new(name, value.clone()));
        let mut properties = vec![Property::new("ensure", self.ensure)];
        properties.extend(fields);
        Ok(properties)
    }

    fn retrieve(&mut self, property: &str, _cx: &Context) -> Result<Value> {
        Ok(match (&self.record, property) {
            (Some(_), "ensure") => "present".into(),
            (Some(_), "target") => Value::from(&self.target),
            (record, _) => record
                .as_ref()
                .and_then(|record| record.fields.get(property))
                .cloned()
                .unwrap_or_else(|| "absent".into()),
        })
    }

    fn in_sync(&mut self, change: Change, _cx: &Context) -> Result<bool> {
        Ok(change.current == change.desired
            || is_nothing(change.current) && is_nothing(change.desired))
    }

    fn sync(&mut self, change: Change, _cx: &Context) -> Result<()> {
        match (change.property, change.should()) {
            ("ensure", "absent") => self.record = None,
            _ => self.fill(),
        }
        Ok(())
    }

    fn flush(&mut self, cx: &Context) -> Result<()> {
        edit_file(
            self.target.as_str(),
            &self.content(cx)?,
            Access::mode(self.format.mode),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::super::host::FORMAT;
    use super::*;

    #[test]
    fn what_is_not_understood_is_never_lost() {
        let old =
            b"# HEADER: old\n# caf\xe9\r\n\nnonsense\n192.0.2.1  a  b # why\r\n192.0.2.2 gone";
        let new = FORMAT.edited(old, "gone", None).unwrap();
        assert_eq!(
            new,
            [
                HEADER.as_bytes(),
                b"# caf\xe9\r\n\nnonsense\n192.0.2.1\ta\tb\t# why\n"
            ]
            .concat()
        );
    }
}
