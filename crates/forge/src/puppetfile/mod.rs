//! The modules that a Puppetfile declares.

mod statements;

use std::path::{Component, Path, PathBuf};

use bunraku_base::{Log, OrderedSet, Result, Source, Str, bail, error};
use bunraku_value::Value;

use self::statements::Statement;
use crate::metadata::{Need, short_name};
use crate::{GitSource, Wanted};

/// Stands for the branch that the Puppetfile itself is on. No branch can have this name.
pub(crate) const CONTROL_BRANCH: &str = ":control_branch";
/// The newest release, whatever is installed.
pub(crate) const LATEST: &str = ":latest";

const MODULEDIR: &str = "modules";

/// The options of a git module that say the same thing. As in r10k, the last one written counts.
const REFERENCES: &[&str] = &["ref", "commit", "tag", "branch", "version"];
const ADDRESSES: &[&str] = &["git", "source"];

const OPTIONS: [&str; 12] = [
    "git",
    "ref",
    "commit",
    "tag",
    "branch",
    "default_branch",
    "install_path",
    "local",
    "type",
    "source",
    "version",
    "exclude_spec",
];

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Puppetfile {
    pub forge: Option<Str>,
    pub modules: Vec<Declared>,
    /// The folders of the modules that are part of the repository itself.
    pub local: Vec<PathBuf>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Declared {
    pub name: Str,
    /// The folder of modules that it goes to, from that of the Puppetfile.
    pub folder: PathBuf,
    pub wanted: Wanted,
    /// `None` leaves it to the command.
    pub excludes_spec: Option<bool>,
    /// Whether the last of a git module's references is its `default_branch`.
    pub(crate) has_default_branch: bool,
}

impl Declared {
    /// From the Puppetfile's folder.
    pub fn path(&self) -> PathBuf {
        self.folder.join(self.name.as_str())
    }

    /// What r10k tries for a git module, in order: its own reference, `branch_override`, and its
    /// `default_branch` or else `default_ref`. `None` is no git module.
    pub fn source_for_r10k(
        &self,
        control_branch: Option<&Str>,
        branch_override: Option<&Str>,
        default_ref: Option<&str>,
    ) -> Result<Option<GitSource>> {
        let Wanted::Git(source) = &self.wanted else {
            return Ok(None);
        };
        let mut references = source.references.clone();
        let last = if self.has_default_branch {
            references.pop()
        } else {
            default_ref.map(Str::from)
        };
        references.extend(branch_override.cloned());
        references.extend(last);
        let real = |name: Str| match name.as_str() {
            CONTROL_BRANCH => control_branch.cloned(),
            _ => Some(name),
        };
        let references = Vec::from_iter(references.into_iter().filter_map(real));
        if references.is_empty() {
            return Err(
                error!("the module {} names no branch, tag or commit", self.name)
                    .hint("give it a ref or a default_branch, or set git.default_ref in r10k.yaml"),
            );
        }
        Ok(Some(GitSource {
            url: source.url.clone(),
            references,
        }))
    }
}

fn cleaned(path: &str) -> PathBuf {
    Path::new(path)
        .components()
        .filter(|part| *part != Component::CurDir)
        .collect()
}

fn text(value: &Value) -> Option<Str> {
    match value {
        Value::Symbol(name) if matches!(name.as_str(), "latest" | "control_branch") => {
            Some(format!(":{name}").into())
        }
        Value::Symbol(text) | Value::Str(text) => Some(text.clone()),
        _ => None,
    }
}

impl Statement {
    fn option(&self, name: &str) -> Option<&Value> {
        self.options
            .iter()
            .rfind(|(key, _)| key == name)
            .map(|(_, value)| value)
    }

    fn text(&self, name: &str) -> Option<Str> {
        self.option(name).and_then(text)
    }

    /// Those of `names` that it has, in the order in which they first come.
    fn written(&self, names: &[&str]) -> OrderedSet<&str> {
        let keys = self.options.iter().map(|(key, _)| key.as_str());
        keys.filter(|key| names.contains(key)).collect()
    }

    fn last_of(&self, names: &[&str]) -> Result<Option<Str>> {
        let Some(key) = self.written(names).pop() else {
            return Ok(None);
        };
        let text = self.text(key);
        if text.is_none() && self.option(key).is_some_and(Value::is_truthy) {
            bail!("its {key} must be a string");
        }
        Ok(text)
    }

    fn is_from_git(&self) -> bool {
        self.option("git").is_some() || self.text("type").is_some_and(|kind| kind == "git")
    }

    fn warn_of_conflicts(&self, log: &dyn Log) {
        for names in [REFERENCES, ADDRESSES] {
            let keys = Vec::from_iter(self.written(names));
            if let [_, .., last] = keys[..]
                && self.is_from_git()
            {
                let warning = error!("of the options {}, only {last} counts", keys.join(", "));
                log.warn(warning.at(self.location.clone()));
            }
        }
    }

    fn wanted(&self, name: Str) -> Result<Wanted> {
        let kind = if self.is_from_git() {
            Some("git".into())
        } else {
            self.text("type")
        };
        let version = self
            .arguments
            .get(1)
            .and_then(text)
            .or_else(|| self.text("version"));
        Ok(
            match (kind.as_deref().unwrap_or("forge"), self.last_of(ADDRESSES)?) {
                ("git", Some(url)) => {
                    let mut references = Vec::from_iter(self.last_of(REFERENCES)?);
                    references.extend(self.last_of(&["default_branch"])?);
                    Wanted::Git(GitSource { url, references })
                }
                ("tarball", Some(location)) => Wanted::Archive {
                    location,
                    sha256: version.filter(|digest| digest != LATEST),
                },
                ("forge", source) => {
                    let name = source.unwrap_or(name);
                    Need::new(
                        &name,
                        version.as_deref().filter(|version| *version != LATEST),
                    )?;
                    Wanted::Forge {
                        name,
                        versions: version,
                    }
                }
                ("git" | "tarball", None) => bail!("it needs a source"),
                (other, _) => bail!("modules of the type {other} are not supported"),
            },
        )
    }
}

impl Puppetfile {
    /// Reads one of plain values. Nothing is run.
    pub fn parse(source: &Source) -> Result<Self> {
        source.check_line_ends()?;
        Self::of(statements::read(source)?, Path::new(MODULEDIR))
    }

    /// Reads any, in Ruby if need be. `moduledir` holds until the file names another.
    pub fn load(
        path: &Path,
        moduledir: Option<&Path>,
        ruby: Option<&Path>,
        log: &dyn Log,
    ) -> Result<Self> {
        let source = Source::read(path)?;
        source.check_line_ends()?;
        let statements = match statements::read(&source) {
            Ok(plain) => plain,
            Err(unread) => statements::run(&source, ruby, log)
                .map_err(|error| error.at(unread.location().cloned()))?,
        };
        for statement in &statements {
            statement.warn_of_conflicts(log);
        }
        Self::of(statements, moduledir.unwrap_or(Path::new(MODULEDIR)))
    }

    fn of(statements: Vec<Statement>, moduledir: &Path) -> Result<Self> {
        let mut puppetfile = Self::default();
        let mut folder = moduledir.to_owned();
        for statement in statements {
            puppetfile
                .add(&statement, &mut folder)
                .map_err(|error| error.at(statement.location))?;
        }
        Ok(puppetfile)
    }

    /// The folder that each module is installed in, from that of the Puppetfile.
    pub fn module_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.modules.iter().map(Declared::path)
    }

    /// The folders of all its modules, with the local ones.
    pub(crate) fn listed(&self) -> impl Iterator<Item = PathBuf> {
        self.module_folders().chain(self.local.iter().cloned())
    }

    /// Whether `folder` holds one of its modules, and is not the Puppetfile's own.
    fn manages(&self, folder: &Path) -> bool {
        !folder.as_os_str().is_empty() && self.listed().any(|one| one.parent() == Some(folder))
    }

    /// Whether `path` lies anywhere in one of its modules, or in a folder of them.
    pub fn covers(&self, path: &Path) -> bool {
        self.listed().any(|one| path.starts_with(one))
            || path.ancestors().any(|above| self.manages(above))
    }

    /// Whether `path` lies directly in a folder of its modules, and is none of them.
    pub fn has_dropped(&self, path: &Path) -> bool {
        let is_hidden = path
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        path.parent().is_some_and(|folder| self.manages(folder))
            && !is_hidden
            && !self.listed().any(|one| one.starts_with(path))
    }

    fn add(&mut self, statement: &Statement, folder: &mut PathBuf) -> Result<()> {
        let first = statement
            .arguments
            .first()
            .and_then(text)
            .ok_or_else(|| error!("{} needs a string", statement.call))?;
        if let Some((unknown, _)) = statement
            .options
            .iter()
            .find(|(key, _)| !OPTIONS.contains(&key.as_str()))
        {
            return Err(error!("the option {unknown} is not supported").suggest(unknown, OPTIONS));
        }
        match statement.call.as_str() {
            "forge" => self.forge = Some(first),
            "moduledir" => *folder = cleaned(&first),
            _ => {
                let own_folder = statement.text("install_path").map(|path| cleaned(&path));
                let is_inside = |path: &Path| {
                    path.components()
                        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
                };
                if own_folder.as_deref().is_some_and(|path| !is_inside(path)) {
                    bail!("install_path must be a relative path below the Puppetfile's folder");
                }
                let name = short_name(&first)?;
                // Other content than modules keeps its `spec`.
                let excludes_spec = statement.option("exclude_spec").map(Value::is_truthy);
                let excludes_spec = excludes_spec.or(own_folder.is_some().then_some(false));
                let folder = own_folder.unwrap_or_else(|| folder.clone());
                if statement.option("local").is_some_and(Value::is_truthy) {
                    if statement.is_from_git() {
                        bail!("the module {name} is both local and from git: take out one of them");
                    }
                    self.local.push(folder.join(name.as_str()));
                    return Ok(());
                }
                if self
                    .modules
                    .iter()
                    .any(|other| other.name == name && other.folder == folder)
                {
                    bail!("the module {name} is declared twice");
                }
                self.modules.push(Declared {
                    name,
                    folder,
                    wanted: statement.wanted(first)?,
                    excludes_spec,
                    has_default_branch: statement.text("default_branch").is_some(),
                });
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Puppetfile> {
        Puppetfile::parse(&Source::file("Puppetfile", text))
    }

    #[test]
    fn each_way_to_write_a_module_means_the_same() {
        let source = GitSource {
            url: "u".into(),
            references: vec!["v1".into()],
        };
        let expected = [Declared {
            name: "b".into(),
            folder: "modules".into(),
            wanted: Wanted::Git(source),
            excludes_spec: None,
            has_default_branch: false,
        }];
        let table = [
            "mod 'a/b', :git => 'u', :tag => 'v1'",
            "mod 'b', git: 'other', source: 'u', ref: 'v2', tag: 'v3', branch: 'v1'",
            "mod 'b', git: 'u', branch: 'a', tag: 'v1', branch: 'b', type: 'forge'",
            "mod 'b', \\\n  git: 'u', \\\r\n  ref: 'v1'",
            "# café\r\n\r\nmod \"a-b\", # why\r\n  git: 'u',\r\n\r\n  ref: \"v1\"\r\n",
            "mod('b', {\n 'git' => 'u', branch:\n 'v1',\n});",
            "=begin\nmod 'x'\n=end\nmod 'own', local: true; mod 'b', type: :git, source: 'u', version: 'v1'",
        ];
        for text in table {
            assert_eq!(parse(text).unwrap().modules, expected, "{text}");
        }
    }

    #[test]
    fn what_is_not_understood_is_refused_at_its_line() {
        let table = [
            (
                "mod 'b',\n git: \"#{base}/b\"",
                "interpolation (Puppetfile:2)",
            ),
            (
                "mod 'a-b'\n  :git => 'u'",
                "comma at the end of the line before (Puppetfile:2)",
            ),
            ("mod 'a-b' if ENV['X']", "end of the line (Puppetfile:1)"),
            ("\nmod 'b', svn: 'u'", "svn is not supported (Puppetfile:2)"),
            ("mod 'a-b'\nmod 'c-b'", "twice (Puppetfile:2)"),
            ("mod 'b', git: 'u', tag: true", "tag must be a string"),
            ("mod 'b', git: 'u', local: true", "both local and from git"),
            ("mod 'stdlib'", "not the full name"),
            ("mod 'a/..', git: 'u'", "not the name of a module"),
            (
                "mod 'b', git: 'u', install_path: '../up'",
                "below the Puppetfile's folder",
            ),
            ("mod('a-b',", "expected"),
        ];
        for (text, cause) in table {
            let said = parse(text).unwrap_err().to_string();
            assert!(said.contains(cause), "{text}: {said}");
        }
    }
}
