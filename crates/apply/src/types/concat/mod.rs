//! The twins of `concat_file` and `concat_fragment`.
//!
//! A `concat_file` generates a `file` before the run. When its turn comes, it joins its fragments
//! and gives that `file` the result as its content. A fragment does nothing itself.

mod merge;
mod parts;

use std::sync::Arc;

use bunraku_base::{Diagnostic, Level, Result, Str, bail, error};
use bunraku_types::builtin::file::clean_path;
use bunraku_types::twins::concat_file::TAG_LISTS;
use bunraku_value::Value;

use self::parts::Parts;
use super::file::FileStreams;
use crate::{Autorelation, Claim, Context, Declaration, Functions, Generating, Instance, Property};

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
/// How much of its fragments' sources a file holds in memory: as text, and as data to merge.
const TEXT_BUDGET: usize = 1 << 20;
const DATA_LIMIT: usize = 256 << 20;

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
    let has_tag = |(own, files): (&Value, &Value)| {
        own == files || file.type_has(TAG_LISTS) && files.as_slice().contains(own)
    };
    is_target
        || fragment
            .get("tag")
            .zip(file.get("tag"))
            .is_some_and(has_tag)
}

pub fn build_file(declared: &Declaration, _cx: &Context) -> Result<Box<dyn Instance>> {
    Ok(Box::new(ConcatFile {
        path: declared.name("path")?,
        is_absent: declared.word("ensure")? == Some("absent"),
        is_numeric: declared.word("order")? == Some("numeric"),
        ends_lines: declared.is_set("ensure_newline")?,
        format: declared.word("format")?.unwrap_or_default(),
        is_forced: declared.is_set("force")?,
        // Older releases lack the attribute.
        may_be_empty: declared.flag("create_empty_file")? != Some(false),
        problem: None,
    }))
}

pub fn build_fragment(declared: &Declaration, _cx: &Context) -> Result<Box<dyn Instance>> {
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

impl ConcatFile {
    fn rank(&self, text: &str) -> Rank {
        match text.parse() {
            Ok(number) if self.is_numeric && !text.starts_with('+') => Rank::Number(number),
            _ => Rank::Text(text.into()),
        }
    }

    /// The order and the name.
    fn ranks(&self, fragment: &Declaration) -> Result<(Rank, Rank)> {
        let order = fragment.text("order")?.unwrap_or_default();
        // The module joins the two and splits them again, so an order's underscores matter.
        let key = format!("{order}___{}", fragment.name("name")?);
        let separator = if self.is_numeric { "___" } else { "__" };
        let (order, name) = key.split_once(separator).unwrap_or_default();
        Ok((self.rank(order), self.rank(name)))
    }

    fn sorted<'d>(&self, fragments: &[&'d Declaration]) -> Result<Vec<&'d Declaration>> {
        let mut ranked = Vec::new();
        for fragment in fragments {
            ranked.push((self.ranks(fragment)?, *fragment));
        }
        ranked.sort_by(|a, b| a.0.cmp(&b.0));
        let numbered = ranked
            .iter()
            .filter(|((order, _), _)| matches!(order, Rank::Number(_)));
        if (1..ranked.len()).contains(&numbered.count()) {
            bail!(
                "some fragments have a number as their order and some a word; \
                 order => alpha can sort both"
            );
        }
        Ok(ranked.into_iter().map(|(_, fragment)| fragment).collect())
    }

    /// Gives the generated file, which is the resource `file`, its content.
    fn fill(&self, file: usize, fragments: &[&Declaration], cx: &Context) -> Result<()> {
        let content = match self.content(fragments, cx)? {
            Some(content) if content.as_str() == Some("") && !self.may_be_empty => {
                cx.amend(file, "ensure", "absent".into());
                return Ok(());
            }
            Some(content) => content,
            // A stream takes the place of this empty text.
            None => "".into(),
        };
        let is_secret =
            |one: &&Declaration| one.is_sensitive("content") || one.is_sensitive("source");
        if fragments.iter().any(is_secret) {
            cx.amend(file, "content", Value::sensitive(content));
        } else {
            cx.amend(file, "content", content);
        }
        Ok(())
    }

    /// The file's `content`. `None` if it is too large for that, and the file has got a stream.
    fn content(&self, fragments: &[&Declaration], cx: &Context) -> Result<Option<Value>> {
        let is_text = self.format == "plain";
        let budget = if is_text { TEXT_BUDGET } else { DATA_LIMIT };
        let parts = Parts::read(&self.sorted(fragments)?, self.ends_lines, budget, cx)?;
        match parts.held() {
            Some(pieces) if is_text => Ok(Some(Value::from_bytes(pieces.concat()))),
            Some(pieces) => self.structured_content(&pieces).map(Some),
            None if is_text => {
                let path = clean_path(&self.path);
                cx.with_cache(|streams: &mut FileStreams| streams.0.insert(path, Arc::new(parts)));
                Ok(None)
            }
            None => bail!(
                "the fragments are past the limit of {} MB for merging",
                DATA_LIMIT >> 20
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

    fn eval_generate(&mut self, _: &mut dyn Functions, cx: &Context) -> Result<Vec<Declaration>> {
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
            self.problem = self.fill(index, &fragments, cx).err();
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
