//! A file resource's attributes, checked.

use bunraku_base::{Level, Result, Str, bail};
use bunraku_fileserving::FileQuery;
use bunraku_system::checksum::{self, Digester};
use bunraku_value::Value;

use super::mode::Mode;
use crate::sources::Source;
use crate::{Context, Declaration};

pub const LABEL_PARTS: [&str; 4] = ["seluser", "selrole", "seltype", "selrange"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ensure {
    Absent,
    Present,
    File,
    Directory,
    Link,
}

impl Ensure {
    pub fn name(self) -> &'static str {
        ["absent", "present", "file", "directory", "link"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recurse {
    No,
    Yes,
    /// Only what the source has.
    Remote,
}

#[derive(Clone, Debug)]
pub struct Wanted {
    pub path: Str,
    pub ensure: Option<Ensure>,
    /// A string or a `Binary`.
    pub content: Option<Value>,
    pub sources: Vec<Source>,
    pub checksum_value: Option<Str>,
    pub target: Option<Str>,
    /// Any of these will do, and the first is set.
    pub owners: Vec<Str>,
    pub groups: Vec<Str>,
    pub mode: Option<Mode>,
    pub label: [Option<Str>; 4],
    pub ignores_default_label: bool,
    /// A suffix, or the name of a bucket.
    pub backup: Option<Str>,
    pub query: FileQuery,
    pub recurse: Recurse,
    pub purge: bool,
    pub all_sources: bool,
    pub replace: bool,
    pub force: bool,
    pub show_diff: bool,
    pub is_secret: bool,
    /// The command, and what stands for the file in it.
    pub validation: Option<(Str, Str)>,
    pub staging_location: Option<Str>,
}

/// Without `.`, `..` and needless slashes.
pub fn clean_path(path: &Str) -> Str {
    let is_needless = |name: &str| matches!(name, "" | "." | "..");
    if !path.split('/').skip(1).any(is_needless) {
        return path.clone();
    }
    let mut names = Vec::new();
    for name in path.split('/') {
        match name {
            ".." => drop(names.pop()),
            name => names.extend((!is_needless(name)).then_some(name)),
        }
    }
    format!("/{}", names.join("/")).into()
}

impl Wanted {
    pub fn new(declared: &Declaration, cx: &Context) -> Result<Self> {
        let path = declared.name("path")?;
        let is_path_deferred = declared.deferred.iter().any(|(name, _)| name == "path");
        if !path.starts_with('/') && !is_path_deferred || path.contains('\0') {
            bail!(
                "the path must be absolute, and '{}' is not",
                path.escape_debug()
            );
        }
        declared.choice("provider", &["posix"])?;
        let mut target = declared.text("target")?;
        let ensure = match declared.text("ensure")?.as_deref() {
            None if target.is_some() => Some(Ensure::Link),
            None => declared.has("content").then_some(Ensure::File),
            Some("absent" | "false") => Some(Ensure::Absent),
            Some("present") => Some(Ensure::Present),
            Some("file") => Some(Ensure::File),
            Some("directory") => Some(Ensure::Directory),
            Some("link") => Some(Ensure::Link),
            Some("") => {
                return Err(declared.invalid(
                    "ensure",
                    "file, directory, link, present, absent or a link's target",
                ));
            }
            Some(other) => {
                target = Some(other.into());
                Some(Ensure::Link)
            }
        };
        let mode = declared.get("mode").map(|mode| {
            let parsed = mode
                .as_slice()
                .first()
                .and_then(|mode| Mode::parse(mode.as_str()?));
            parsed.ok_or_else(|| declared.invalid("mode", "a string such as '0644' or 'u=rw,go=r'"))
        });
        let content = declared
            .get("content")
            .and_then(|content| content.as_slice().first())
            .map(Value::unwrapped);
        if content.is_some_and(|content| content.as_bytes().is_none()) {
            return Err(declared.invalid("content", "a string or a Binary"));
        }
        let validation = declared
            .text("validate_cmd")?
            .zip(declared.text("validate_replacement")?.or(Some("%".into())));
        let [user, role, kind, range] = LABEL_PARTS.map(|part| declared.text(part));
        let wanted = Self {
            path: if path.starts_with('/') {
                clean_path(&path)
            } else {
                path
            },
            ensure,
            content: content.cloned(),
            sources: declared
                .texts("source")?
                .iter()
                .map(|text| Source::parse(text))
                .collect::<Result<_>>()?,
            checksum_value: declared.text("checksum_value")?,
            target: target.filter(|target| target != "notlink"),
            owners: declared.texts("owner")?,
            groups: declared.texts("group")?,
            mode: mode.transpose()?,
            label: [user?, role?, kind?, range?],
            ignores_default_label: declared.is_set("selinux_ignore_defaults")?,
            backup: declared
                .text("backup")?
                .filter(|name| name != "false")
                .map(|name| {
                    if name == "true" {
                        ".puppet-bak".into()
                    } else {
                        name
                    }
                }),
            query: query(declared, cx)?,
            recurse: match declared.choice("recurse", &["true", "false", "remote"])? {
                Some("true") => Recurse::Yes,
                Some("remote") => Recurse::Remote,
                _ => Recurse::No,
            },
            purge: declared.is_set("purge")?,
            all_sources: declared.choice("sourceselect", &["first", "all"])? == Some("all"),
            replace: declared.flag("replace")?.unwrap_or(true),
            force: declared.is_set("force")?,
            show_diff: declared.flag("show_diff")?.unwrap_or(true),
            is_secret: declared.is_sensitive("content") || declared.is_sensitive("source"),
            validation,
            staging_location: declared.absolute_path("staging_location")?,
        };
        wanted.check(declared, cx)?;
        Ok(wanted)
    }

    fn check(&self, declared: &Declaration, cx: &Context) -> Result<()> {
        let has_source = !self.sources.is_empty();
        if [self.content.is_some(), has_source, self.target.is_some()]
            .into_iter()
            .filter(|given| *given)
            .count()
            > 1
        {
            bail!("only one of content, source and target may be given");
        }
        if let Some(name) = ["type", "ctime", "mtime"]
            .into_iter()
            .find(|name| declared.has(name))
        {
            bail!("{name} can be audited, but not set");
        }
        if self.recurse == Recurse::Remote && !has_source && declared.is_complete() {
            bail!("recurse => remote needs a source");
        }
        match self.query.checksum_type.as_str() {
            "none" if has_source => bail!("a source can't be compared with checksum => none"),
            kind @ ("none" | "mtime" | "ctime") if self.content.is_some() => {
                bail!("content can't be compared with checksum => {kind}")
            }
            kind => {
                let fits = |value: &Str, digester: Digester| {
                    value.len() == digester.hex_length() && hex::decode(value.as_str()).is_ok()
                };
                if self
                    .checksum_value
                    .as_ref()
                    .zip(
                        self.checksum_value
                            .as_ref()
                            .and_then(|_| Digester::new(kind)),
                    )
                    .is_some_and(|(value, digester)| !fits(value, digester))
                {
                    return Err(declared.invalid("checksum_value", &format!("a {kind} digest")));
                }
            }
        }
        if self.groups.iter().any(|group| group.is_empty()) {
            return Err(declared.invalid("group", "a name or a number"));
        }
        if let Some(name) = self
            .backup
            .as_ref()
            .filter(|name| !name.starts_with('.') && *name != "puppet")
            && cx.resources.get("Filebucket", name).is_none()
        {
            bail!("backup names Filebucket[{name}], which is not in the catalog");
        }
        if self.recurse == Recurse::No && self.query.recurse_limit.is_some() {
            cx.say(
                Level::Warning,
                format_args!("recurselimit has no effect without recurse"),
            );
        }
        Ok(())
    }
}

fn query(declared: &Declaration, cx: &Context) -> Result<FileQuery> {
    let limit = declared
        .integer("recurselimit")?
        .map(usize::try_from)
        .transpose();
    Ok(FileQuery {
        follows_links: declared.choice("links", &["follow", "manage"])? == Some("follow"),
        checksum_type: declared
            .choice("checksum", &checksum::NAMES)?
            .map_or_else(|| cx.options.digest_algorithm.clone(), Into::into),
        source_permissions: declared
            .choice(
                "source_permissions",
                &["use", "use_when_creating", "ignore"],
            )?
            .unwrap_or("ignore")
            .into(),
        recurse_limit: limit.map_err(|_| declared.invalid("recurselimit", "0 or more"))?,
        max_files: declared.integer("max_files")?.unwrap_or(0),
        ignore: declared.texts("ignore")?,
    })
}
