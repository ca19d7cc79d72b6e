//! A file resource's attributes, checked.

use bunraku_base::{Level, Result, Str, bail};
use bunraku_fileserving::FileQuery;
use bunraku_system::checksum::{self, Digester};
use bunraku_value::Value;

use super::mode::Mode;
use crate::sources::Source;
use crate::{Context, Declaration};

/// The attributes for the parts of an SELinux label, in the label's order.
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
        match self {
            Self::Absent => "absent",
            Self::Present => "present",
            Self::File => "file",
            Self::Directory => "directory",
            Self::Link => "link",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recurse {
    No,
    Yes,
    /// Only what the source has.
    Remote,
}

/// The command that must accept new content before it is installed.
#[derive(Clone, Debug)]
pub struct Validation {
    pub command: Str,
    /// What stands for the file's path in the command.
    pub placeholder: Str,
}

/// What the manifest asks of a file.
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
    /// What to ask of a source, and how to walk a folder.
    pub query: FileQuery,
    pub recurse: Recurse,
    pub purge: bool,
    /// `sourceselect => all`.
    pub all_sources: bool,
    pub replace: bool,
    pub force: bool,
    pub show_diff: bool,
    pub is_secret: bool,
    pub validation: Option<Validation>,
    pub staging_location: Option<Str>,
}

/// The absolute `path` without `.`, `..` and needless slashes.
pub fn clean_path(path: &Str) -> Str {
    let is_needless = |name: &str| matches!(name, "" | "." | "..");
    if !path.split('/').skip(1).any(is_needless) {
        return path.clone();
    }
    let mut names = Vec::new();
    for name in path.split('/') {
        match name {
            ".." => {
                names.pop();
            }
            "" | "." => {}
            name => names.push(name),
        }
    }
    format!("/{}", names.join("/")).into()
}

impl Wanted {
    pub fn new(declared: &Declaration, cx: &Context) -> Result<Self> {
        let path = path(declared)?;
        declared.choice("provider", &["posix"])?;
        let mut target = declared.text("target")?;
        let ensure = ensure(declared, &mut target)?;
        let content = declared
            .get("content")
            .and_then(|content| content.as_slice().first())
            .map(Value::unwrapped);
        if content.is_some_and(|content| content.as_bytes().is_none()) {
            return Err(declared.invalid("content", "a string or a Binary"));
        }
        let validation = validation(declared)?;
        let [user, role, kind, range] = LABEL_PARTS.map(|part| declared.text(part));
        let wanted = Self {
            path,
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
            mode: mode(declared)?,
            label: [user?, role?, kind?, range?],
            ignores_default_label: declared.is_set("selinux_ignore_defaults")?,
            backup: backup(declared)?,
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
        let given = [self.content.is_some(), has_source, self.target.is_some()];
        if given.into_iter().filter(|is_given| *is_given).count() > 1 {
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
        self.check_checksum(declared)?;
        if self.groups.iter().any(|group| group.is_empty()) {
            return Err(declared.invalid("group", "a name or a number"));
        }
        if let Some(name) = &self.backup
            && !name.starts_with('.')
            && name != "puppet"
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

    fn check_checksum(&self, declared: &Declaration) -> Result<()> {
        let kind = self.query.checksum_type.as_str();
        if kind == "none" && !self.sources.is_empty() {
            bail!("a source can't be compared with checksum => none");
        }
        if matches!(kind, "none" | "mtime" | "ctime") && self.content.is_some() {
            bail!("content can't be compared with checksum => {kind}");
        }
        if let Some(value) = &self.checksum_value
            && let Some(digester) = Digester::new(kind)
            && (value.len() != digester.hex_length() || hex::decode(value.as_str()).is_err())
        {
            return Err(declared.invalid("checksum_value", &format!("a {kind} digest")));
        }
        Ok(())
    }
}

fn path(declared: &Declaration) -> Result<Str> {
    let path = declared.name("path")?;
    let is_absolute = path.starts_with('/');
    // Until a deferred path is known, the title stands in for it.
    let is_deferred = declared.deferred.iter().any(|(name, _)| name == "path");
    if (!is_absolute && !is_deferred) || path.contains('\0') {
        bail!(
            "the path must be absolute, and '{}' is not",
            path.escape_debug()
        );
    }
    Ok(if is_absolute { clean_path(&path) } else { path })
}

/// A value of `ensure` that is no keyword is a link's target, and replaces `target`.
fn ensure(declared: &Declaration, target: &mut Option<Str>) -> Result<Option<Ensure>> {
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
            *target = Some(other.into());
            Some(Ensure::Link)
        }
    };
    Ok(ensure)
}

fn mode(declared: &Declaration) -> Result<Option<Mode>> {
    let Some(value) = declared.get("mode") else {
        return Ok(None);
    };
    let text = value.as_slice().first().and_then(Value::as_str);
    match text.and_then(Mode::parse) {
        Some(mode) => Ok(Some(mode)),
        None => Err(declared.invalid("mode", "a string such as '0644' or 'u=rw,go=r'")),
    }
}

fn backup(declared: &Declaration) -> Result<Option<Str>> {
    let name = declared.text("backup")?;
    Ok(match name.as_deref() {
        Some("false") => None,
        Some("true") => Some(".puppet-bak".into()),
        _ => name,
    })
}

fn validation(declared: &Declaration) -> Result<Option<Validation>> {
    let command = declared.text("validate_cmd")?;
    let placeholder = declared.text("validate_replacement")?;
    Ok(command.map(|command| Validation {
        command,
        placeholder: placeholder.unwrap_or_else(|| "%".into()),
    }))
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
