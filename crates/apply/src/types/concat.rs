//! The twins of `concat_file` and `concat_fragment`. The first generates a `file`, and gives it its content.

use std::sync::Arc;

use bunraku_base::{Diagnostic, Level, Result, Str, bail, error, with_stack};
use bunraku_fileserving::FileQuery;
use bunraku_value::{Hash, Value, json, yaml};

use crate::sources::Source;
use crate::{Autorelation, Claim, Context, Declaration, Instance, Property};

const PASSED_ON: &str = "owner group mode replace backup selinux_ignore_defaults selrange selrole seltype seluser \
    validate_cmd show_diff noop schedule audit loglevel";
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
    is_forced: bool,
    may_be_empty: bool,
    /// Why there is no content. It fails this resource, so that the file is left as it is.
    problem: Option<Diagnostic>,
}

struct Fragment(Str);

/// The places of the run's files and fragments.
fn members(cx: &Context) -> Arc<[Vec<usize>; 2]> {
    #[derive(Default)]
    struct Members(Option<Arc<[Vec<usize>; 2]>>);
    let all = cx.resources.all();
    let of_type = |name| {
        (0..all.len())
            .filter(|index| all[*index].type_name == name)
            .collect()
    };
    cx.with_cache(|members: &mut Members| {
        members
            .0
            .get_or_insert_with(|| Arc::new(["concat_file", "concat_fragment"].map(of_type)))
            .clone()
    })
}

fn belongs(fragment: &Declaration, file: &Declaration) -> bool {
    let target = fragment.get("target");
    target.is_some()
        && (target == file.get("path") || target.and_then(Value::as_str) == Some(file.title()))
        || fragment.has("tag") && fragment.get("tag") == file.get("tag")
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
    if declared
        .text("order")?
        .is_some_and(|order| order.contains([':', '\n', '/']))
    {
        return Err(declared.invalid("order", "free of colons, slashes and line breaks"));
    } else if declared
        .get("content")
        .is_some_and(|content| content.as_bytes().is_none())
    {
        return Err(declared.invalid("content", "a string"));
    } else if declared.is_complete() && declared.has("content") == declared.has("source") {
        bail!("a fragment needs either content or a source");
    } else if declared.is_complete() && !declared.has("target") && !declared.has("tag") {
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

    fn autorelations(&mut self, cx: &Context) -> Result<Vec<Autorelation>> {
        let is_orphan = |own: &&Declaration| {
            !members(cx)[0]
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

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Number(u128),
    Text(String),
}

impl ConcatFile {
    fn piece(&self, fragment: &Declaration, cx: &Context) -> Result<Vec<u8>> {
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
        piece.extend((self.ends_lines && !piece.ends_with(b"\n")).then_some(b'\n'));
        Ok(piece)
    }

    fn content(&self, fragments: &[&Declaration], cx: &Context) -> Result<Value> {
        let mut pieces = Vec::new();
        for fragment in fragments {
            let key = format!(
                "{}___{}",
                fragment.text("order")?.as_deref().unwrap_or("10"),
                fragment.name("name")?
            );
            let rank = |part: &str| match part.parse() {
                Ok(number) if self.is_numeric && !part.starts_with('+') => Rank::Number(number),
                _ => Rank::Text(part.into()),
            };
            let (order, name) = key
                .split_once(if self.is_numeric { "___" } else { "__" })
                .unwrap_or_default();
            pieces.push(([rank(order), rank(name)], self.piece(fragment, cx)?));
        }
        pieces.sort_by(|a, b| a.0.cmp(&b.0));
        if pieces.windows(2).any(|pair| {
            matches!(
                (&pair[0].0[0], &pair[1].0[0]),
                (Rank::Number(_), Rank::Text(_))
            )
        }) {
            bail!(
                "some fragments have a number as their order and some a word; order => alpha can sort both"
            );
        }
        if self.format == "plain" {
            return Ok(Value::from_bytes(
                pieces.into_iter().flat_map(|(_, piece)| piece).collect(),
            ));
        }
        let parse = if self.format == "yaml" {
            yaml::parse
        } else {
            json::parse
        };
        let mut documents = pieces
            .iter()
            .map(|(_, piece)| parse(&String::from_utf8_lossy(piece), "a fragment"));
        let data = match self.format.contains("array") {
            true => documents.collect::<Result<Value>>()?,
            false => documents.try_fold(Hash::default().into(), |merged, next| {
                self.merge(merged, next?)
            })?,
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
            (Value::Array(first), Value::Array(second)) => Ok(first
                .iter()
                .chain(second.iter())
                .cloned()
                .collect::<bunraku_base::OrderedSet<_>>()
                .into_iter()
                .collect()),
            (Value::Hash(mut first), Value::Hash(second)) => {
                for (key, new) in second.iter() {
                    let merged = match (first.get(key), new) {
                        (None, _) => new.clone(),
                        (Some(old @ Value::Hash(_)), Value::Hash(_))
                        | (Some(old @ Value::Array(_)), Value::Array(_)) => {
                            self.merge(old.clone(), new.clone())?
                        }
                        (Some(old), _) if old == new || self.is_forced => old.clone(),
                        _ => {
                            bail!(
                                "two fragments give the key '{key}' different values; force => true keeps the first"
                            )
                        }
                    };
                    first.insert(key.clone(), merged);
                }
                Ok(first.into())
            }
            _ => bail!("only hashes merge with hashes, and arrays with arrays"),
        })
    }
}

impl Instance for ConcatFile {
    fn claim(&self) -> Claim {
        Claim::file(self.path.as_str())
    }

    fn name(&self) -> Option<Str> {
        Some(self.path.clone())
    }

    fn generate(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        let mut file = Declaration::new("file", &self.path)
            .with("ensure", if self.is_absent { "absent" } else { "file" });
        for name in PASSED_ON.split(' ') {
            file.set(
                name,
                cx.declaration()
                    .and_then(|declared| declared.get(name))
                    .cloned()
                    .into(),
            );
        }
        Ok(vec![file])
    }

    fn reads(&self, cx: &Context) -> Vec<usize> {
        let is_own = |fragment: &usize| {
            cx.declaration()
                .is_some_and(|own| belongs(&cx.resources.all()[*fragment], own))
        };
        members(cx)[1].iter().copied().filter(is_own).collect()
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
        // They are complete unless this resource is about to be skipped.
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

    fn properties(&mut self, _cx: &Context) -> Result<Vec<Property>> {
        self.problem.take().map_or(Ok(Vec::new()), Err)
    }
}
