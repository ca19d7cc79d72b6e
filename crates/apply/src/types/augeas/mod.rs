//! The `augeas` type.
//!
//! The changes are first made without saving, to learn whether any file would differ, and then for
//! real. `script` reads the changes and conditions, and `library` is the binding of libaugeas.

mod library;
mod script;

use std::path::Path;

use bunraku_base::{Level, Result, Str, bail, str_format};
use bunraku_system::read_file;
use bunraku_value::Value;

use self::library::Augeas;
use self::script::Words;
use crate::{Announcement, Change, Context, Declaration, Instance, Property, diff};

const BUNDLED_LENSES: &str = "/opt/puppetlabs/puppet/share/augeas/lenses/dist";

struct Edit {
    name: Str,
    context: Str,
    changes: Vec<Str>,
    onlyif: Option<Str>,
    root: Str,
    load_path: Vec<Str>,
    /// `lens` and `incl`: the only lens and the only file to load.
    only: Option<(Str, Str)>,
    is_forced: bool,
    checks_types: bool,
    shows_diff: bool,
}

pub fn build(declared: &Declaration, _cx: &Context) -> Result<Box<dyn Instance>> {
    let lens = declared.text("lens")?;
    let file = declared.text("incl")?;
    if lens.is_some() != file.is_some() && declared.is_complete() {
        bail!("lens and incl go together");
    }
    declared.choice("provider", &["augeas"])?;
    let default_context = || str_format!("/files{}", file.as_deref().unwrap_or_default());
    let changes = match declared.get("changes").and_then(Value::as_str) {
        Some(lines) => lines.lines().map(Str::from).collect(),
        None => declared.texts("changes")?,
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
        root: declared.text("root")?.unwrap_or_else(|| "/".into()),
        load_path: declared.texts("load_path")?,
        only: lens.zip(file),
        is_forced: declared.is_set("force")?,
        checks_types: declared.is_set("type_check")?,
        shows_diff: declared.flag("show_diff")?.unwrap_or(true)
            && !declared.is_sensitive("changes"),
    }))
}

/// What the tree says went wrong with files.
fn complaints(augeas: &Augeas) -> Result<String> {
    let mut lines = Vec::new();
    for error in augeas.matches("/augeas//error")? {
        let details = ["", "/message", "/line"]
            .map(|part| augeas.get(&format!("{error}{part}")).ok().flatten());
        let file = error
            .trim_start_matches("/augeas/files")
            .trim_end_matches("/error");
        lines.push(format!(
            "{file}: {}",
            details.into_iter().flatten().collect::<Vec<_>>().join(", ")
        ));
    }
    Ok(lines.join("; "))
}

impl Edit {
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
        augeas.set("/augeas/context", None, Some(&self.context))?;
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
        if self.only.is_some() && !complaints(&augeas)?.is_empty() {
            cx.say(
                Level::Warning,
                format_args!("Augeas could not load {}", complaints(&augeas)?),
            );
        }
        Ok(augeas)
    }

    /// Makes the changes and saves with `mode`, which is `noop` or `overwrite`. Returns the nodes
    /// of the files that change.
    fn save(&self, augeas: &Augeas, mode: &str, cx: &Context) -> Result<Vec<String>> {
        for (index, line) in self.changes.iter().enumerate() {
            if line.trim().is_empty() {
                continue;
            }
            let is_secret = cx
                .declaration()
                .is_some_and(|declared| declared.is_sensitive("changes"));
            let shown = || {
                if is_secret {
                    format!("change {}", index + 1)
                } else {
                    format!("'{}'", line.trim())
                }
            };
            Words::new(line, &self.context)
                .change(augeas)
                .map_err(|problem| problem.context(shown()))?;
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
        let holds = |condition: &Str| {
            Words::new(condition, &self.context)
                .holds(&augeas)
                .map_err(|problem| problem.context("onlyif"))
        };
        if self.onlyif.as_ref().map(holds).transpose()? == Some(false) {
            return Ok(false);
        } else if self.is_forced {
            return Ok(true);
        }
        let changed = self.save(&augeas, "noop", cx)?;
        if self.shows_diff && cx.options.show_diff {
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
                Ok(new) => diff::show(
                    &path,
                    &read_file(&path)?.unwrap_or_default(),
                    new.as_bytes(),
                    cx,
                ),
                Err(problem) => cx.say(Level::Info, format_args!("no diff for {path}: {problem}")),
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
