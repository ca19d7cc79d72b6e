//! The `augeas` type.
//!
//! The changes are first made without saving, to learn whether any file would differ, and then for
//! real. `script` and `list` read the changes and conditions, and
//! `library` is the binding of libaugeas.

mod library;
mod list;
mod script;

use std::path::Path;

use bunraku_base::{Diagnostic, Level, Result, Str, bail, error, str_format};
use bunraku_fileserving::unified_diff;
use bunraku_system::read_file;
use bunraku_value::Value;

use self::library::Augeas;
use self::script::Words;
use crate::{Announcement, Change, Context, Declaration, Instance, Property, diff};

const BUNDLED_LENSES: &str = "/opt/puppetlabs/puppet/share/augeas/lenses/dist";

struct Edit {
    name: Str,
    context: Str,
    /// `None` is an error, but only once the changes are due.
    changes: Option<Vec<Str>>,
    onlyif: Option<Str>,
    root: Str,
    load_path: Vec<Str>,
    /// `lens` and `incl`: the only lens and the only file to load.
    only: Option<(Str, Str)>,
    is_forced: bool,
    checks_types: bool,
    shows_diff: bool,
    /// Whether any attribute is a secret.
    is_secret: bool,
}

pub fn build(declared: &Declaration, _cx: &Context) -> Result<Box<dyn Instance>> {
    let lens = declared.text("lens")?;
    let file = declared.text("incl")?;
    let default_context = || str_format!("/files{}", file.as_deref().unwrap_or_default());
    let changes = match declared.get("changes").map(Value::unwrapped) {
        Some(Value::Str(lines)) => Some(lines.lines().map(Str::from).collect()),
        Some(_) => Some(declared.texts("changes")?),
        None => None,
    };

    Ok(Box::new(Edit {
        name: declared.name("name")?,
        context: declared
            .text("context")?
            .filter(|context| !context.is_empty())
            .unwrap_or_else(default_context),
        changes,
        onlyif: declared
            .text("onlyif")?
            .filter(|condition| !condition.trim().is_empty()),
        root: declared.text("root")?.unwrap_or_default(),
        load_path: declared.texts("load_path")?,
        only: lens.zip(file),
        is_forced: declared.is_set("force").unwrap_or(true),
        checks_types: declared.is_set("type_check")?,
        shows_diff: declared.is_set("show_diff")?,
        is_secret: !declared.sensitive.is_empty(),
    }))
}

/// What the tree says went wrong with files.
fn complaints(augeas: &Augeas) -> Result<String> {
    let mut complaints = Vec::new();
    for node in augeas.matches("/augeas//error")? {
        let part = |name: &str| augeas.get(&format!("{node}{name}")).ok().flatten();
        let kind = part("").unwrap_or_default();
        // A lens's own message quotes the file, which may hold secrets.
        let cause = match kind.as_str() {
            "put_failed" => "its lens can't write the changed tree; augtool shows why".into(),
            _ if kind.starts_with("parse") => "its lens can't read it".into(),
            _ => format!("{kind}, {}", part("/message").unwrap_or_default()),
        };
        let file = node.trim_start_matches("/augeas/files");
        let file = file.trim_end_matches("/error");
        let line = part("/line").map(|line| format!(":{line}"));
        complaints.push(format!("{file}{}: {cause}", line.unwrap_or_default()));
    }
    Ok(complaints.join("; "))
}

/// If the catalog has secrets, another resource may have put one beside the changed lines, so only
/// those are shown.
fn show_diff(path: &str, old: &[u8], new: &[u8], cx: &Context) {
    let all = cx.resources.all();
    if all
        .iter()
        .all(|one| one.sensitive.is_empty() && one.is_complete())
    {
        return diff::show(path, old, new, cx);
    }
    let diff = unified_diff([path, path], old, new);
    let changed: Vec<_> = diff.lines().filter(|line| !line.starts_with(' ')).collect();
    cx.say(cx.level(), format_args!("\n{}", changed.join("\n")));
}

impl Edit {
    /// `problem`, at one of the changes or at the condition. Its text may quote any part of that.
    fn blame(&self, problem: Diagnostic, place: &str, line: &str) -> Diagnostic {
        if self.is_secret {
            return error!("{place} failed; the cause is not shown, as it may quote a secret");
        }
        problem.context(format_args!("{place}, '{}'", line.trim()))
    }

    /// The folders in which to look for lenses, joined by colons.
    fn lens_path(&self, cx: &Context) -> String {
        let known = cx
            .options
            .lens_directories
            .iter()
            .map(AsRef::as_ref)
            .chain([Path::new(BUNDLED_LENSES)]);
        let folders = self.load_path.iter().map(Str::as_str).chain(
            known
                .filter(|folder| folder.is_dir())
                .filter_map(Path::to_str),
        );
        folders.collect::<Vec<_>>().join(":")
    }

    /// Opens a tree and loads the files that this resource needs.
    fn open(&self, cx: &Context) -> Result<Augeas> {
        let mut flags = library::NO_LOAD;
        if self.only.is_some() {
            flags |= library::NO_AUTOLOAD;
        }
        if self.checks_types {
            flags |= library::TYPE_CHECK;
        }
        let augeas = Augeas::open(&self.root, &self.lens_path(cx), flags)?;

        let file = self
            .context
            .strip_prefix("/files")
            .map(|file| file.trim_end_matches('/'))
            .filter(|file| !file.is_empty());
        if let Some((lens, file)) = &self.only {
            augeas.set("/augeas/load/Xfm/lens", None, Some(lens))?;
            augeas.set("/augeas/load/Xfm/incl", None, Some(file))?;
        } else if let Some(file) = file.filter(|file| !file.contains(['"', '*', '['])) {
            // Loading every file that has a lens is slow, and a context within one file needs only
            // the lens of that file.
            let is_within = format!(r#""{file}/" =~ glob(incl) + regexp("/.*")"#);
            let fitting = augeas.matches(&format!("/augeas/load/*[{is_within}]"))?;
            if !fitting.is_empty() {
                let is_outside = is_within.replacen("=~", "!~", 1);
                augeas.remove(&format!("/augeas/load/*[{is_outside}]"))?;
            }
        }
        augeas.load()?;
        if self.only.is_some() {
            let complaints = complaints(&augeas)?;
            if !complaints.is_empty() {
                cx.say(
                    Level::Warning,
                    format_args!("Augeas could not load {complaints}"),
                );
            }
        }
        Ok(augeas)
    }

    /// Makes the changes and saves with `mode`, which is `noop` or `overwrite`. Returns the nodes
    /// of the files that change.
    fn save(&self, augeas: &Augeas, mode: &str, cx: &Context) -> Result<Vec<String>> {
        let Some(changes) = &self.changes else {
            bail!("it has no changes to make");
        };
        for (number, line) in (1..).zip(changes) {
            if line.trim().is_empty() {
                continue;
            }
            let blame = |problem| self.blame(problem, &format!("change {number}"), line);
            let refusal = Words::new(line, &self.context)
                .change(augeas)
                .map_err(blame)?;
            let is_first_attempt = mode == "noop" || self.is_forced;
            if let Some(refusal) = refusal
                && is_first_attempt
            {
                cx.report(Level::Warning, blame(refusal).context("left out"));
            }
        }
        augeas.set("/augeas/save", None, Some(mode))?;
        if !augeas.save()? {
            bail!("Augeas could not save {}", complaints(augeas)?);
        }
        augeas
            .matches("/augeas/events/saved")?
            .iter()
            .map(|event| Ok(augeas.get(event)?.unwrap_or_default()))
            .collect()
    }

    /// Whether the changes are to be made. Shows their diff on the way.
    fn is_due(&self, cx: &Context) -> Result<bool> {
        let augeas = self.open(cx)?;
        if let Some(condition) = &self.onlyif {
            let holds = Words::new(condition, &self.context).holds(&augeas);
            if !holds.map_err(|problem| self.blame(problem, "onlyif", condition))? {
                return Ok(false);
            }
        }
        if self.is_forced {
            return Ok(true);
        }
        let changed = self.save(&augeas, "noop", cx)?;
        if self.shows_diff && !self.is_secret && cx.options.show_diff {
            self.show_diffs(&augeas, &changed, cx)?;
        }
        Ok(!changed.is_empty())
    }

    fn show_diffs(&self, augeas: &Augeas, changed: &[String], cx: &Context) -> Result<()> {
        for node in changed {
            let path = format!(
                "{}{}",
                self.root.trim_end_matches('/'),
                node.strip_prefix("/files").unwrap_or(node)
            );
            match augeas.preview(node) {
                Ok(new) => show_diff(
                    &path,
                    &read_file(&path)?.unwrap_or_default(),
                    new.as_bytes(),
                    cx,
                ),
                // The library's message may quote the file.
                Err(_) => cx.say(Level::Info, format_args!("no diff can be made for {path}")),
            }
        }
        Ok(())
    }
}

impl Instance for Edit {
    fn name(&self) -> Option<Str> {
        Some(self.name.clone())
    }

    fn provider(&self) -> Option<&str> {
        Some("augeas")
    }

    fn why_unsuitable(&mut self, _cx: &Context) -> Result<Option<String>> {
        if library::library().is_some() {
            return Ok(None);
        }
        let why = "libaugeas is not installed (libaugeas0 on Debian, augeas-libs on Red Hat)";
        Ok(Some(why.into()))
    }

    fn properties(&mut self, _cx: &Context) -> Result<Vec<Property>> {
        Ok(vec![Property::new("returns", 0)])
    }

    fn retrieve(&mut self, _property: &str, cx: &Context) -> Result<Value> {
        Ok(if self.is_due(cx)? {
            "need_to_run".into()
        } else {
            0.into()
        })
    }

    fn announce(&mut self, _change: Change, _cx: &Context) -> Result<Announcement> {
        Ok(Announcement {
            message: Some("made its changes".into()),
            ..Announcement::default()
        })
    }

    fn sync(&mut self, _change: Change, cx: &Context) -> Result<()> {
        self.save(&self.open(cx)?, "overwrite", cx)?;
        Ok(())
    }
}
