//! What the manifest asks of a file.

use bunraku_base::{Level, Result, Str, bail};
use bunraku_fileserving::FileQuery;
use bunraku_system::checksum::Digester;
use bunraku_types::builtin::file::{self, Ensure, Mode};
use bunraku_value::Value;

use crate::sources::Source;
use crate::{Context, Declaration};

/// The attributes for the parts of an SELinux label, in the label's order.
pub const LABEL_PARTS: [&str; 4] = ["seluser", "selrole", "seltype", "selrange"];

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

/// Of a property with several values, any will do, and the first is set.
#[derive(Clone, Debug)]
pub struct Wanted {
    pub path: Str,
    pub ensures: Vec<Ensure>,
    /// A string or a `Binary`.
    pub content: Option<Value>,
    /// `None` without the attribute. An empty list is a source that can't be found.
    pub sources: Option<Vec<Source>>,
    /// Only with a source.
    pub checksum_value: Option<Str>,
    pub targets: Vec<Str>,
    pub owners: Vec<Str>,
    pub groups: Vec<Str>,
    pub modes: Vec<Mode>,
    pub label: [Vec<Str>; 4],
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

impl Wanted {
    pub fn new(declared: &Declaration, cx: &Context) -> Result<Self> {
        declared.choice("provider", &["posix"])?;
        // Puppet keeps only the last of several.
        let content = declared
            .get("content")
            .and_then(|content| content.as_slice().last());
        let mut targets = file::targets(declared)?;
        targets.retain(|target| target != "notlink");
        let [user, role, kind, range] = LABEL_PARTS.map(|part| declared.texts(part));
        let wanted = Self {
            path: file::path(declared)?,
            ensures: file::ensures(declared)?,
            content: content.map(Value::unwrapped).cloned(),
            sources: if declared.has("source") {
                Some(Source::declared(declared)?)
            } else {
                None
            },
            checksum_value: declared
                .text("checksum_value")?
                .filter(|_| declared.has("source")),
            targets,
            owners: owners(declared)?,
            groups: declared.texts("group")?,
            modes: declared
                .texts("mode")?
                .iter()
                .filter_map(|text| Mode::parse(text))
                .collect(),
            label: [user?, role?, kind?, range?],
            ignores_default_label: declared.is_set("selinux_ignore_defaults")?,
            backup: backup(declared)?,
            query: query(declared, cx)?,
            recurse: match declared.word("recurse")? {
                Some("true") => Recurse::Yes,
                Some("remote") => Recurse::Remote,
                _ => Recurse::No,
            },
            purge: declared.is_set("purge")?,
            all_sources: declared.word("sourceselect")? == Some("all"),
            replace: declared.is_set("replace")?,
            force: declared.is_set("force")?,
            show_diff: declared.is_set("show_diff")?,
            is_secret: declared.is_sensitive("content") || declared.is_sensitive("source"),
            validation: validation(declared)?,
            staging_location: declared.text("staging_location")?,
        };
        wanted.check(declared, cx)?;
        Ok(wanted)
    }

    /// What is made if nothing that will do is there.
    pub fn ensure(&self) -> Option<Ensure> {
        self.ensures.first().copied()
    }

    /// The content, if it is a checksum, as `resource file` prints it.
    pub fn content_checksum(&self) -> Option<&str> {
        let text = self.content.as_ref()?.as_str()?;
        let (kind, digest) = text.strip_prefix('{')?.split_once('}')?;
        let is_digest = digest.len() == Digester::new(kind)?.hex_length()
            && digest.bytes().all(|digit| digit.is_ascii_hexdigit());
        is_digest.then_some(text)
    }

    /// Whether the path itself is to be a link.
    pub fn is_link(&self) -> bool {
        match self.ensure() {
            Some(Ensure::Link) => true,
            Some(Ensure::Present) => !self.targets.is_empty(),
            _ => false,
        }
    }

    /// The checks that need the settings or the other resources, and the warnings.
    fn check(&self, declared: &Declaration, cx: &Context) -> Result<()> {
        file::check_digest(declared, &self.query.checksum_type)?;
        if let Some(name) = &self.backup
            && !name.starts_with('.')
            && name != "puppet"
            && cx.resources.get("Filebucket", name).is_none()
        {
            bail!("backup names Filebucket[{name}], which is not in the catalog");
        }
        if self.content_checksum().is_some() {
            cx.say(
                Level::Warning,
                format_args!(
                    "the content is a checksum, which Puppet would look up in a filebucket. It is \
                     written as text, unless the file has that checksum"
                ),
            );
        }
        if self.recurse != Recurse::No {
            return Ok(());
        }
        if self.query.recurse_limit.is_some() {
            cx.say(
                Level::Warning,
                format_args!("recurselimit has no effect without recurse"),
            );
        }
        if !self.targets.is_empty()
            && matches!(self.ensure(), Some(Ensure::File | Ensure::Directory))
        {
            cx.say(
                Level::Warning,
                format_args!("target has no effect without ensure => link"),
            );
        }
        Ok(())
    }
}

/// `owner => false` leaves the owner alone.
fn owners(declared: &Declaration) -> Result<Vec<Str>> {
    match declared.get("owner") {
        Some(Value::Bool(false)) => Ok(Vec::new()),
        _ => declared.texts("owner"),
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
    let command = match declared.get("validate_cmd") {
        Some(Value::Bool(false)) => None,
        _ => declared.text("validate_cmd")?,
    };
    let placeholder = declared.text("validate_replacement")?.unwrap_or_default();
    Ok(command.map(|command| Validation {
        command,
        placeholder,
    }))
}

fn query(declared: &Declaration, cx: &Context) -> Result<FileQuery> {
    let limit = declared.integer("recurselimit")?;
    Ok(FileQuery {
        follows_links: declared.word("links")? == Some("follow"),
        checksum_type: declared
            .text("checksum")?
            .unwrap_or_else(|| cx.options.digest_algorithm.clone()),
        source_permissions: declared.text("source_permissions")?.unwrap_or_default(),
        recurse_limit: limit.and_then(|levels| levels.try_into().ok()),
        max_files: declared.integer("max_files")?.unwrap_or_default(),
        ignore: declared.texts("ignore")?,
    })
}
