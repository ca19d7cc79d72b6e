//! The modules that a Puppetfile declares.

mod statements;

use std::path::{Component, Path, PathBuf};

use bunraku_base::{Result, Source, Str, bail, error};
use bunraku_value::Value;

use self::statements::Statement;
use crate::metadata::{Need, short_name};
use crate::{GitSource, Wanted};

/// Stands for the branch that the Puppetfile itself is on. No branch can have this name.
pub(crate) const CONTROL_BRANCH: &str = ":control_branch";
/// The newest release, whatever is installed.
pub(crate) const LATEST: &str = ":latest";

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
    pub(crate) forge: Option<Str>,
    pub(crate) modules: Vec<Declared>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Declared {
    pub name: Str,
    /// The folder of modules that it goes to, from that of the Puppetfile.
    pub folder: PathBuf,
    pub wanted: Wanted,
    pub excludes_spec: bool,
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

    fn wanted(&self, name: Str) -> Result<Wanted> {
        let kind = self.text("type");
        let source = self.text("git").or_else(|| self.text("source"));
        let version = self
            .arguments
            .get(1)
            .and_then(text)
            .or_else(|| self.text("version"));
        let implied = if self.option("git").is_some() {
            "git"
        } else {
            "forge"
        };
        Ok(match (kind.as_deref().unwrap_or(implied), source) {
            ("git", Some(url)) => {
                let reference = ["ref", "commit", "tag", "branch", "version"]
                    .into_iter()
                    .find_map(|key| self.text(key));
                Wanted::Git(GitSource {
                    url,
                    references: reference
                        .into_iter()
                        .chain(self.text("default_branch"))
                        .collect(),
                })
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
        })
    }
}

impl Puppetfile {
    pub fn parse(source: &Source) -> Result<Self> {
        source.check_line_ends()?;
        let mut puppetfile = Self::default();
        let mut folder = PathBuf::from("modules");
        for statement in statements::read(source)? {
            puppetfile
                .add(&statement, &mut folder)
                .map_err(|error| error.at(statement.location))?;
        }
        Ok(puppetfile)
    }

    /// The folder that each module is installed in, from that of the Puppetfile.
    pub fn module_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.modules
            .iter()
            .map(|module| module.folder.join(module.name.as_str()))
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
            "moduledir" => *folder = first.as_str().into(),
            _ if statement.option("local").is_some_and(Value::is_truthy) => {}
            _ => {
                let own_folder = statement
                    .text("install_path")
                    .map(|path| PathBuf::from(path.as_str()));
                let is_inside = |path: &Path| {
                    path.components()
                        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
                };
                if own_folder.as_deref().is_some_and(|path| !is_inside(path)) {
                    bail!("install_path must be a relative path below the Puppetfile's folder");
                }
                let name = short_name(&first)?;
                let folder = own_folder.unwrap_or_else(|| folder.clone());
                if self
                    .modules
                    .iter()
                    .any(|other| other.name == name && other.folder == folder)
                {
                    bail!("the module {name} is declared twice");
                }
                let excludes_spec = statement
                    .option("exclude_spec")
                    .is_some_and(Value::is_truthy);
                self.modules.push(Declared {
                    name,
                    folder,
                    wanted: statement.wanted(first)?,
                    excludes_spec,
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
            excludes_spec: false,
        }];
        let table = [
            "mod 'a/b', :git => 'u', :tag => 'v1'",
            "# café\r\n\r\nmod \"a-b\", # why\r\n  git: 'u',\r\n\r\n  ref: \"v1\"\r\n",
            "mod('b', {\n 'git' => 'u', branch:\n 'v1',\n});",
            "=begin\nmod 'x'\n=end\nmod 'own', local: true; mod 'b', type: :git, source: 'u', version: 'v1'",
        ];
        table
            .iter()
            .for_each(|text| assert_eq!(parse(text).unwrap().modules, expected, "{text}"));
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
