//! The twins of `concat_file` and `concat_fragment`.
//!
//! A `concat_file` generates a `file` before the run. When its turn comes, it joins its fragments
//! and gives that `file` the result as its content. A fragment does nothing itself.

use std::sync::Arc;

use bunraku_base::{Diagnostic, Level, OrderedSet, Result, Str, bail, error, with_stack};
use bunraku_fileserving::FileQuery;
use bunraku_value::{Hash, Value, json, yaml};

use crate::sources::Source;
use crate::{Autorelation, Claim, Context, Declaration, Generating, Instance, Property};

/// The attributes that the generated `file` takes over.
const PASSED_ON: [&str; 16] = [
    "owner",
    "group",
    "mode",
    "replace",
    "backup",
    "selinux_ignore_defaults",
    "selrange",
    "selrole",
    "seltype",
    "seluser",
    "validate_cmd",
    "show_diff",
    "noop",
    "schedule",
    "audit",
    "loglevel",
];
const FORMATS: [&str; 6] = [
    "plain",
    "yaml",
    "json",
    "json-array",
    "json-pretty",
    "json-array-pretty",
];

struct ConcatFile {
    path: Str,
    is_absent: bool,
    is_numeric: bool,
    ends_lines: bool,
    format: &'static str,
    /// Of two values for one key, the first wins. Otherwise they are an error.
    is_forced: bool,
    may_be_empty: bool,
    /// Why there is no content. It fails this resource, so that the file is left as it is.
    problem: Option<Diagnostic>,
}

struct Fragment(Str);

/// The indexes of the run's `concat_file` and `concat_fragment` resources.
struct Members {
    files: Vec<usize>,
    fragments: Vec<usize>,
}

/// Found once in a run, as each file and each fragment asks.
fn members(cx: &Context) -> Arc<Members> {
    let all = cx.resources.all();
    let of_type = |name| {
        (0..all.len())
            .filter(|index| all[*index].type_name == name)
            .collect()
    };
    let find = || {
        Arc::new(Members {
            files: of_type("concat_file"),
            fragments: of_type("concat_fragment"),
        })
    };
    cx.with_cache(|members: &mut Option<Arc<Members>>| members.get_or_insert_with(find).clone())
}

fn belongs(fragment: &Declaration, file: &Declaration) -> bool {
    let is_target = fragment.get("target").is_some_and(|target| {
        Some(target) == file.get("path") || target.as_str() == Some(file.title())
    });
    is_target || (fragment.has("tag") && fragment.get("tag") == file.get("tag"))
}

pub fn build_file(declared: &Declaration, _cx: &Context) -> Result<Box<dyn Instance>> {
    let path = declared.name("path")?;
    if !path.starts_with('/') {
        bail!("the path must be absolute, and '{path}' is not");
    }
    Ok(Box::new(ConcatFile {
        path,
        is_absent: declared.presence(&[])? == Some("absent"),
        is_numeric: declared.choice("order", &["alpha", "numeric"])? != Some("alpha"),
        ends_lines: declared.is_set("ensure_newline")?,
        format: declared.choice("format", &FORMATS)?.unwrap_or("plain"),
        is_forced: declared.is_set("force")?,
        may_be_empty: declared.flag("create_empty_file")?.unwrap_or(true),
        problem: None,
    }))
}

pub fn build_fragment(declared: &Declaration, _cx: &Context) -> Result<Box<dyn Instance>> {
    if let Some(order) = declared.text("order")?
        && order.contains([':', '\n', '/'])
    {
        return Err(declared.invalid("order", "free of colons, slashes and line breaks"));
    }
    if let Some(content) = declared.get("content")
        && content.as_bytes().is_none()
    {
        return Err(declared.invalid("content", "a string"));
    }
    if declared.is_complete() && declared.has("content") == declared.has("source") {
        bail!("a fragment needs either content or a source");
    }
    if declared.is_complete() && !declared.has("target") && !declared.has("tag") {
        bail!("a fragment needs a target or a tag");
    }
    Ok(Box::new(Fragment(declared.name("name")?)))
}

impl Instance for Fragment {
    fn claim(&self) -> Claim {
        Claim::Nothing
    }

    fn name(&self) -> Option<Str> {
        Some(self.0.clone())
    }

    /// It has none. This is the moment to warn of a fragment that belongs to no file.
    fn autorelations(&mut self, cx: &Context) -> Result<Vec<Autorelation>> {
        let is_orphan = |own: &&Declaration| {
            !members(cx)
                .files
                .iter()
                .any(|file| belongs(own, &cx.resources.all()[*file]))
        };
        if let Some(own) = cx.declaration().filter(is_orphan) {
            cx.say(
                Level::Warning,
                format_args!(
                    "no concat has the path or title '{}'",
                    own.text("target")?.unwrap_or_default()
                ),
            );
        }
        Ok(Vec::new())
    }
}

/// What fragments are sorted by. Numbers come before words.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Number(u128),
    Text(String),
}

/// A fragment's content, and its place among the others.
struct Piece {
    order: Rank,
    name: Rank,
    bytes: Vec<u8>,
}

impl ConcatFile {
    fn bytes(&self, fragment: &Declaration, cx: &Context) -> Result<Vec<u8>> {
        let mut piece = fragment
            .get("content")
            .and_then(Value::as_bytes)
            .unwrap_or_default()
            .to_vec();
        if !fragment.has("content") {
            let sources = fragment
                .texts("source")?
                .iter()
                .map(|text| Source::parse(text))
                .collect::<Result<Vec<_>>>()?;
            let (source, _) = Source::first(&sources, &FileQuery::default(), cx)
                .map_err(|problem| problem.context(&fragment.reference))?;
            source.copy_to(None, &mut piece, cx)?;
        }
        if self.ends_lines && !piece.ends_with(b"\n") {
            piece.push(b'\n');
        }
        Ok(piece)
    }

    fn rank(&self, text: &str) -> Rank {
        match text.parse() {
            Ok(number) if self.is_numeric && !text.starts_with('+') => Rank::Number(number),
            _ => Rank::Text(text.into()),
        }
    }

    fn piece(&self, fragment: &Declaration, cx: &Context) -> Result<Piece> {
        let order = fragment.text("order")?;
        let order = order.as_deref().unwrap_or("10");
        // The module joins the two and splits them again, so an order's underscores matter.
        let key = format!("{order}___{}", fragment.name("name")?);
        let separator = if self.is_numeric { "___" } else { "__" };
        let (order, name) = key.split_once(separator).unwrap_or_default();
        Ok(Piece {
            order: self.rank(order),
            name: self.rank(name),
            bytes: self.bytes(fragment, cx)?,
        })
    }

    fn content(&self, fragments: &[&Declaration], cx: &Context) -> Result<Value> {
        let mut pieces = Vec::new();
        for fragment in fragments {
            pieces.push(self.piece(fragment, cx)?);
        }
        pieces.sort_by(|a, b| (&a.order, &a.name).cmp(&(&b.order, &b.name)));
        let is_numbered = |piece: &Piece| matches!(piece.order, Rank::Number(_));
        if pieces.iter().any(is_numbered) && !pieces.iter().all(is_numbered) {
            bail!(
                "some fragments have a number as their order and some a word; \
                 order => alpha can sort both"
            );
        }
        if self.format == "plain" {
            let bytes = pieces.into_iter().flat_map(|piece| piece.bytes);
            return Ok(Value::from_bytes(bytes.collect()));
        }
        self.structured_content(&pieces)
    }

    /// Reads each piece as YAML or JSON, and writes them as one array or merged into one value.
    fn structured_content(&self, pieces: &[Piece]) -> Result<Value> {
        let parse = if self.format == "yaml" {
            yaml::parse
        } else {
            json::parse
        };
        let documents = pieces
            .iter()
            .map(|piece| parse(&String::from_utf8_lossy(&piece.bytes), "a fragment"));
        let data = if self.format.contains("array") {
            documents.collect::<Result<Value>>()?
        } else {
            let mut merged = Hash::default().into();
            for document in documents {
                merged = self.merge(merged, document?)?;
            }
            merged
        };
        let write = match self.format {
            "yaml" => yaml::to_string,
            "json" | "json-array" => json::to_string,
            _ => json::to_pretty,
        };
        write(&data).map(Value::from)
    }

    fn merge(&self, first: Value, second: Value) -> Result<Value> {
        let is_empty = |value: &Value| {
            value.is_undef()
                || value.as_slice().is_empty()
                || value.as_hash().is_some_and(|hash| hash.is_empty())
        };
        with_stack(|| match (first, second) {
            (first, second) if is_empty(&second) => Ok(first),
            (first, second) if is_empty(&first) => Ok(second),
            (Value::Array(first), Value::Array(second)) => {
                let distinct: OrderedSet<_> = first.iter().chain(second.iter()).cloned().collect();
                Ok(distinct.into_iter().collect())
            }
            (Value::Hash(mut first), Value::Hash(second)) => {
                for (key, new) in second.iter() {
                    let merged = match first.get(key) {
                        Some(old) => self.merge_entry(key, old, new)?,
                        None => new.clone(),
                    };
                    first.insert(key.clone(), merged);
                }
                Ok(first.into())
            }
            _ => bail!("only hashes merge with hashes, and arrays with arrays"),
        })
    }

    /// The value for a key that two fragments have.
    fn merge_entry(&self, key: &Value, old: &Value, new: &Value) -> Result<Value> {
        match (old, new) {
            (Value::Hash(_), Value::Hash(_)) | (Value::Array(_), Value::Array(_)) => {
                self.merge(old.clone(), new.clone())
            }
            _ if old == new || self.is_forced => Ok(old.clone()),
            _ => bail!(
                "two fragments give the key '{key}' different values; \
                 force => true keeps the first"
            ),
        }
    }
}

impl Generating for ConcatFile {
    fn generate(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        let mut file = Declaration::new("file", &self.path)
            .with("ensure", if self.is_absent { "absent" } else { "file" });
        for name in PASSED_ON {
            let value = cx.declaration().and_then(|declared| declared.get(name));
            file.set(name, value.cloned().into());
        }
        Ok(vec![file])
    }

    fn reads(&self, cx: &Context) -> Vec<usize> {
        let is_own = |fragment: &usize| {
            cx.declaration()
                .is_some_and(|own| belongs(&cx.resources.all()[*fragment], own))
        };
        members(cx)
            .fragments
            .iter()
            .copied()
            .filter(is_own)
            .collect()
    }

    fn eval_generate(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        let file = Declaration::new("file", &self.path);
        let index = cx
            .resources
            .find(&file.reference)
            .ok_or_else(|| error!("its file could not be generated"))?;
        let fragments: Vec<_> = self
            .reads(cx)
            .into_iter()
            .map(|fragment| &cx.resources.all()[fragment])
            .collect();
        // A fragment still has a deferred value only if this resource is about to be skipped.
        if !self.is_absent && fragments.iter().all(|fragment| fragment.is_complete()) {
            match self.content(&fragments, cx) {
                Ok(content) if content.as_str() == Some("") && !self.may_be_empty => {
                    cx.amend(index, "ensure", "absent".into())
                }
                Ok(content) if fragments.iter().any(|one| one.is_sensitive("content")) => {
                    cx.amend(index, "content", Value::sensitive(content))
                }
                Ok(content) => cx.amend(index, "content", content),
                Err(problem) => self.problem = Some(problem),
            }
        }
        Ok(vec![file])
    }
}

impl Instance for ConcatFile {
    fn generating(&mut self) -> Option<&mut dyn Generating> {
        Some(self)
    }

    fn claim(&self) -> Claim {
        Claim::file(self.path.as_str())
    }

    fn name(&self) -> Option<Str> {
        Some(self.path.clone())
    }

    fn properties(&mut self, _cx: &Context) -> Result<Vec<Property>> {
        match self.problem.take() {
            Some(problem) => Err(problem),
            None => Ok(Vec::new()),
        }
    }
}
