//! The catalog as Puppet's JSON.
//!
//! A server writes a catalog for every request, so the text is written directly, with no tree of
//! values in between. Reading goes through the general JSON parser.

use std::ops::Range;

use bunraku_base::{Location, Map, OrderedMap, Result, Str, bail, error};
use bunraku_value::json::{self, write_str, write_value};
use bunraku_value::{Hash, Value, rich};

use crate::{Catalog, FileMetadata, InlinedFiles, Kind, Reference, Resource};

/// In the order of [`Kind`]'s variants.
const KINDS: [(Kind, &str); 4] = [
    (Kind::CompilableType, "compilable_type"),
    (Kind::DefinedType, "defined_type"),
    (Kind::Class, "class"),
    (Kind::Unknown, "unknown"),
];

impl Catalog {
    /// With rich data, such as `Deferred` and `Binary`, in the `__ptype` form.
    pub fn to_json(&self) -> Result<String> {
        self.write(rich::to_rich_data)
    }

    /// For a reader that knows no rich data, which becomes its text.
    pub fn to_plain_json(&self) -> Result<String> {
        self.write(rich::to_data)
    }

    fn write(&self, encode: fn(&Value) -> Value) -> Result<String> {
        let out = &mut String::with_capacity(self.resources.len() * 1024 + 512);
        write_list(key(out, "{", "tags"), &self.tags);
        write_str(key(out, ",", "name"), &self.name);
        write_value(key(out, ",", "version"), &self.version)?;
        write_value(key(out, ",", "code_id"), &self.code_id.as_ref().into())?;
        write_value(key(out, ",", "catalog_uuid"), &self.uuid.as_ref().into())?;
        key(out, ",", "catalog_format").push('2');
        write_str(key(out, ",", "environment"), &self.environment);
        key(out, ",", "resources").push('[');
        let names = self.write_resources(out, encode)?;
        key(out, "],", "edges").push('[');
        self.write_edges(out, &names)?;
        write_list(key(out, "],", "classes"), &self.classes);
        if !self.files.single.is_empty() {
            let metadata = hash_of(&self.files.single, FileMetadata::to_value);
            write_value(key(out, ",", "metadata"), &metadata)?;
        }
        if !self.files.recursive.is_empty() {
            let tree = |tree: &Vec<_>| tree.iter().map(FileMetadata::to_value).collect();
            let metadata = hash_of(&self.files.recursive, |sources| hash_of(sources, tree));
            write_value(key(out, ",", "recursive_metadata"), &metadata)?;
        }
        out.push('}');
        Ok(std::mem::take(out))
    }

    fn write_resources(
        &self,
        out: &mut String,
        encode: fn(&Value) -> Value,
    ) -> Result<Vec<WrittenName>> {
        let mut names = Vec::with_capacity(self.resources.len());
        let mut last_location = None;
        for (index, resource) in self.resources.iter().enumerate() {
            if index > 0 {
                out.push(',');
            }
            names.push(WrittenName {
                type_name: write_and_find(key(out, "{", "type"), &resource.reference.type_name),
                title: write_and_find(key(out, ",", "title"), &resource.reference.title),
            });
            write_list(key(out, ",", "tags"), &resource.tags);
            if let Some(location) = &resource.location {
                write_location(out, location, &mut last_location);
            }
            write_attributes(out, resource, encode)
                .map_err(|problem| problem.at(resource.location.clone()))?;
            out.push('}');
        }
        Ok(names)
    }

    fn write_edges(&self, out: &mut String, names: &[WrittenName]) -> Result<()> {
        for (index, &(source, target)) in self.edges.iter().enumerate() {
            let (Some(source), Some(target)) = (names.get(source), names.get(target)) else {
                bail!("an edge leads out of the catalog");
            };
            if index > 0 {
                out.push(',');
            }
            source.repeat(key(out, "{", "source"));
            target.repeat(key(out, ",", "target"));
            out.push('}');
        }
        Ok(())
    }

    /// Errors name `file`, which may be empty.
    pub fn from_json(text: &str, file: &str) -> Result<Self> {
        let data = json::parse(text, file)?;
        Self::from_value(&data).map_err(|problem| {
            if file.is_empty() {
                problem
            } else {
                problem.context(file)
            }
        })
    }

    /// Reads a catalog from JSON that is already parsed.
    pub fn from_value(data: &Value) -> Result<Self> {
        let Some(resources) = data.get("resources").and_then(Value::as_array) else {
            bail!("this is not a catalog: it has no list of resources");
        };
        let resources = resources
            .iter()
            .map(read_resource)
            .collect::<Result<Vec<_>>>()?;
        let edges = read_edges(data, &resources)?;
        let tree = |tree: &Value| {
            tree.as_slice()
                .iter()
                .map(FileMetadata::from_value)
                .collect()
        };
        Ok(Self {
            name: text(data, "name").unwrap_or_default(),
            version: data.get("version").cloned().unwrap_or_default(),
            code_id: text(data, "code_id"),
            uuid: text(data, "catalog_uuid"),
            environment: text(data, "environment").unwrap_or_default(),
            tags: texts(data, "tags"),
            classes: texts(data, "classes"),
            edges,
            files: InlinedFiles {
                single: map_of(data.get("metadata"), FileMetadata::from_value)?,
                recursive: map_of(data.get("recursive_metadata"), |trees| {
                    map_of(Some(trees), tree)
                })?,
            },
            resources,
        })
    }
}

/// The catalog's edges, with each end as an index into `resources`.
fn read_edges(data: &Value, resources: &[Resource]) -> Result<Vec<(usize, usize)>> {
    let indexes: Map<&Reference, usize> = resources
        .iter()
        .enumerate()
        .map(|(index, resource)| (&resource.reference, index))
        .collect();
    let end = |edge: &Value, field: &str| -> Result<usize> {
        let name = edge.get(field).and_then(Value::as_str).unwrap_or_default();
        match Reference::parse(name).and_then(|reference| indexes.get(&reference)) {
            Some(index) => Ok(*index),
            None => bail!(
                "an edge of the catalog has the {field} '{name}', which is not among its resources"
            ),
        }
    };
    list(data, "edges")
        .iter()
        .map(|edge| Ok((end(edge, "source")?, end(edge, "target")?)))
        .collect()
}

/// Appends the punctuation `before` and then `"name":`. Gives `out` back, for the value.
#[inline(always)]
fn key<'a>(out: &'a mut String, before: &str, name: &str) -> &'a mut String {
    out.push_str(before);
    out.push('"');
    out.push_str(name);
    out.push_str("\":");
    out
}

fn write_list(out: &mut String, texts: &[Str]) {
    out.push('[');
    for (index, text) in texts.iter().enumerate() {
        if index > 0 {
            out.push(',');
        }
        write_str(out, text);
    }
    out.push(']');
}

/// Where a resource's type and title stand in the output, escaped and without their quotes.
struct WrittenName {
    type_name: Range<usize>,
    title: Range<usize>,
}

impl WrittenName {
    /// Appends `"Type[title]"`.
    fn repeat(&self, out: &mut String) {
        out.push('"');
        out.extend_from_within(self.type_name.clone());
        out.push('[');
        out.extend_from_within(self.title.clone());
        out.push_str("]\"");
    }
}

/// Appends a string. Gives the place of what stands between its quotes.
fn write_and_find(out: &mut String, text: &str) -> Range<usize> {
    let start = out.len();
    write_str(out, text);
    start + 1..out.len() - 1
}

/// Appends the file and the line. One declaration often makes many resources, so `last` is the
/// location before, with its place in the output.
fn write_location<'l>(
    out: &mut String,
    location: &'l Location,
    last: &mut Option<(&'l Location, Range<usize>)>,
) {
    if let Some((earlier, written)) = last
        && earlier.is_same_span(location)
    {
        out.extend_from_within(written.clone());
        return;
    }
    let start = out.len();
    if let Some(file) = location.file() {
        write_str(key(out, ",", "file"), file);
    }
    key(out, ",", "line").push_str(itoa::Buffer::new().format(location.line()));
    *last = Some((location, start..out.len()));
}

/// All of a resource that follows its location.
fn write_attributes(
    out: &mut String,
    resource: &Resource,
    encode: fn(&Value) -> Value,
) -> Result<()> {
    key(out, ",", "exported").push_str(if resource.exported { "true" } else { "false" });
    write_str(key(out, ",", "kind"), KINDS[resource.kind as usize].1);
    for (index, (name, value)) in resource.parameters.iter().enumerate() {
        out.push_str(if index == 0 { ",\"parameters\":{" } else { "," });
        write_str(out, name);
        out.push(':');
        match value {
            Value::Str(text) => write_str(out, text),
            Value::Bool(_) | Value::Int(_) => write_value(out, value)?,
            _ => write_value(out, &encode(value))?,
        }
    }
    if !resource.parameters.is_empty() {
        out.push('}');
    }
    if !resource.sensitive_parameters.is_empty() {
        write_list(
            key(out, ",", "sensitive_parameters"),
            &resource.sensitive_parameters,
        );
    }
    Ok(())
}

fn read_resource(data: &Value) -> Result<Resource> {
    let (Some(type_name), Some(title)) = (text(data, "type"), text(data, "title")) else {
        bail!("a resource of the catalog lacks its type or its title");
    };
    let reference = Reference::new(&type_name, &title);
    let kind = KINDS
        .iter()
        .find(|(_, name)| Some(*name) == data.get("kind").and_then(Value::as_str));
    let line = data
        .get("line")
        .and_then(Value::as_int)
        .and_then(|line| u32::try_from(line).ok());
    Ok(Resource {
        kind: kind.map_or(Kind::Unknown, |(kind, _)| *kind),
        exported: data.get("exported").is_some_and(Value::is_truthy),
        location: line.map(|line| Location::Line {
            file: text(data, "file").unwrap_or_default(),
            line,
        }),
        tags: texts(data, "tags"),
        parameters: map_of(data.get("parameters"), read_parameter)
            .map_err(|problem| problem.context(&reference))?
            .into(),
        sensitive_parameters: texts(data, "sensitive_parameters"),
        reference,
    })
}

/// Decodes a parameter's rich data.
///
/// Reading a catalog loads no code, so a data type that only the environment defines cannot be
/// decoded. Such a value stays as it was written, unless it holds something that must be decoded.
fn read_parameter(value: &Value) -> Result<Value> {
    let mut unknown_type = |name: &str| Err(error!("the type {name} is not known here"));
    match rich::from_rich_data(value, &mut unknown_type) {
        Err(_) if !value.any_part(&is_needed_by_agents) => Ok(value.clone()),
        decoded => decoded,
    }
}

fn is_needed_by_agents(part: &Value) -> bool {
    matches!(
        part.get("__ptype").and_then(Value::as_str),
        Some("Sensitive" | "Deferred" | "Binary")
    )
}

fn text(data: &Value, name: &str) -> Option<Str> {
    if let Some(Value::Str(text)) = data.get(name) {
        Some(text.clone())
    } else {
        None
    }
}

fn list<'a>(data: &'a Value, name: &str) -> &'a [Value] {
    data.get(name)
        .and_then(Value::as_array)
        .map_or(&[], |elements| elements)
}

fn texts(data: &Value, name: &str) -> Vec<Str> {
    list(data, name)
        .iter()
        .filter_map(Value::as_str)
        .map(Str::from)
        .collect()
}

fn map_of<T>(
    data: Option<&Value>,
    read: impl Fn(&Value) -> Result<T>,
) -> Result<OrderedMap<Str, T>> {
    let entries = data
        .and_then(Value::as_hash)
        .into_iter()
        .flat_map(|entries| entries.iter());
    entries
        .map(|(name, value)| Ok((name.as_str().unwrap_or_default().into(), read(value)?)))
        .collect()
}

fn hash_of<T>(entries: &OrderedMap<Str, T>, write: impl Fn(&T) -> Value) -> Value {
    entries
        .iter()
        .map(|(name, entry)| (name, write(entry)))
        .collect::<Hash>()
        .into()
}

#[cfg(test)]
mod tests {
    use super::*;

    const CATALOG: &str = concat!(
        r#"{"tags":["a"],"name":"n","version":1,"code_id":"c","catalog_uuid":null,"#,
        r#""catalog_format":2,"environment":"production","resources":["#,
        r#"{"type":"Class","title":"main","tags":[],"exported":false,"kind":"unknown"},"#,
        r#"{"type":"File","title":"/a[1]","tags":["file"],"file":"site.pp","line":3,"#,
        r#""exported":false,"kind":"compilable_type","#,
        r#""parameters":{"content":{"__ptype":"Binary","__pvalue":"AAH/"},"mode":"0600"},"#,
        r#""sensitive_parameters":["content"]}],"#,
        r#""edges":[{"source":"Class[main]","target":"File[/a[1]]"}],"classes":["a"],"#,
        r#""metadata":{"/a[1]":{"path":"/p","relative_path":null,"links":"manage","#,
        r#""owner":0,"group":0,"mode":420,"checksum":{"type":"md5","value":"{md5}0"},"#,
        r#""type":"file","destination":null,"content_uri":"u"}}}"#,
    );

    #[test]
    fn a_catalog_survives_the_wire() {
        let catalog = Catalog::from_json(CATALOG, "").unwrap();
        assert_eq!(
            *catalog.resources[1].parameters.get("content").unwrap(),
            Value::Binary([0, 1, 255].into())
        );
        assert_eq!(catalog.to_json().unwrap(), CATALOG);
    }

    #[test]
    fn half_a_catalog_is_refused() {
        let dangling = CATALOG.replace("Class[main]", "Class[Gone]");
        for text in [
            &CATALOG[..200],
            "{}",
            "[]",
            r#"{"resources":[{"type":"File"}]}"#,
            &dangling,
        ] {
            assert!(
                Catalog::from_json(text, "catalog.json")
                    .unwrap_err()
                    .to_string()
                    .contains("catalog.json"),
                "{text}"
            );
        }
    }
}
