//! The `yumrepo` type: a section in one of yum's files.

use std::ops::Range;
use std::path::{Path, PathBuf};

use bunraku_base::{Result, Str, error};
use bunraku_system::{Access, Place, edit_file, read_file};
use bunraku_types::Role;
use bunraku_value::{Value, text};

use super::provided;
use crate::{Change, Context, Declaration, Instance, Property};

const MAIN_FILE: &str = "/etc/yum.conf";
/// The properties that are true or false.
const SWITCHES: [&str; 12] = [
    "enabled",
    "gpgcheck",
    "payload_gpgcheck",
    "repo_gpgcheck",
    "enablegroups",
    "module_hotfixes",
    "keepalive",
    "protect",
    "s3_enabled",
    "sslverify",
    "skip_if_unavailable",
    "assumeyes",
];

/// The lines of a file, with their ends.
#[derive(Default)]
struct Ini(Vec<Vec<u8>>);

/// The name in a line such as `[base]`.
fn heading(line: &[u8]) -> Option<&str> {
    let text = std::str::from_utf8(line).ok()?;
    let text = text.trim_start_matches('\u{feff}');
    let (name, _) = text.strip_prefix('[')?.split_once(']')?;
    Some(name)
}

impl Ini {
    fn read(path: &Path) -> Result<Self> {
        let content = read_file(path)?.unwrap_or_default();
        let line = |line: &[u8]| [line.strip_suffix(b"\n").unwrap_or(line), b"\n"].concat();
        Ok(Self(
            content
                .split_inclusive(|byte| *byte == b'\n')
                .map(line)
                .collect(),
        ))
    }

    /// The lines of a section, from its heading up to the next.
    fn section(&self, name: &str) -> Option<Range<usize>> {
        let start = self.0.iter().position(|line| heading(line) == Some(name))?;
        let next = (start + 1..self.0.len()).find(|at| heading(&self.0[*at]).is_some());
        Some(start..next.unwrap_or(self.0.len()))
    }

    /// The lines of a setting, which go on while they are indented, and its value.
    fn setting(&self, section: &str, key: &str) -> Option<(Range<usize>, String)> {
        let lines = self.section(section)?;
        let text = |at: usize| String::from_utf8_lossy(&self.0[at]).into_owned();
        let value = |at: usize| {
            let line = text(at);
            let (name, value) = line.split_once('=')?;
            if name.trim_end() != key {
                return None;
            }
            Some(value.trim().to_owned())
        };
        let (start, mut whole) = lines.clone().rev().find_map(|at| Some((at, value(at)?)))?;
        let end = (start + 1..lines.end)
            .find(|at| !text(*at).starts_with([' ', '\t']) || text(*at).trim().is_empty())
            .unwrap_or(lines.end);
        for at in start + 1..end {
            whole.push('\n');
            whole.push_str(text(at).trim_end());
        }
        Some((start..end, whole))
    }

    /// Replaces a setting, or adds it at the end of the section. `absent` removes it.
    fn set(&mut self, section: &str, key: &str, value: &str) {
        let end = self
            .section(section)
            .map_or(self.0.len(), |lines| lines.end);
        let lines = self
            .setting(section, key)
            .map_or(end..end, |(lines, _)| lines);
        if value == "absent" {
            self.0.drain(lines);
        } else {
            let line = format!("{key}={value}\n");
            self.0.splice(lines, [line.into_bytes()]);
        }
    }
}

/// The folders for `.repo` files that exist.
fn folders() -> Result<Vec<PathBuf>> {
    let configured = Ini::read(MAIN_FILE.as_ref())?
        .setting("main", "reposdir")
        .map(|(_, folders)| folders);
    let folders = configured
        .as_deref()
        .unwrap_or("/etc/yum.repos.d /etc/yum/repos.d")
        .split([' ', ',', '\n']);
    Ok(folders
        .map(PathBuf::from)
        .filter(|folder| folder.is_dir())
        .collect())
}

/// Every file that may define a repository.
fn files() -> Result<Vec<PathBuf>> {
    let entries = folders()?
        .into_iter()
        .filter_map(|folder| folder.read_dir().ok())
        .flatten()
        .flatten();
    let mut files: Vec<_> = entries
        .map(|entry| entry.path())
        .filter(|path| path.extension() == Some("repo".as_ref()) && path.is_file())
        .collect();
    files.sort();
    Ok([MAIN_FILE.into()].into_iter().chain(files).collect())
}

/// A property's name in the file.
fn key(property: &str) -> &str {
    if property == "descr" {
        "name"
    } else {
        property
    }
}

struct Repository {
    name: Str,
    ensure: Option<&'static str>,
    wanted: Vec<Property>,
    target: Option<Str>,
    /// The file that has the section, or will have it.
    file: Option<(PathBuf, Ini)>,
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let attributes = bunraku_types::describe("yumrepo")
        .into_iter()
        .flat_map(|description| description.attributes);
    let mut wanted = Vec::new();
    let properties = attributes
        .filter(|attribute| attribute.role == Role::Property && attribute.name != "ensure");
    for name in properties.map(|attribute| attribute.name) {
        let Some(mut value) = declared.text(name)? else {
            continue;
        };
        if value != "absent" && SWITCHES.contains(&name) {
            value = text::capitalize(&value).into();
            if !matches!(value.as_str(), "True" | "False" | "Yes" | "No" | "0" | "1") {
                return Err(declared.invalid(name, "true, false, yes, no, 0, 1 or absent"));
            }
        }
        wanted.push(Property {
            is_sensitive: name.ends_with("password"),
            ..Property::new(name, value)
        });
    }
    let implied = if wanted.is_empty() {
        None
    } else {
        Some("present")
    };
    let ensure = declared.presence(&[])?.or(implied);
    let target = declared.text("target")?.filter(|path| path != "absent");
    let repository = Repository {
        name: declared.name("name")?,
        ensure,
        wanted,
        target,
        file: None,
    };
    provided::either(repository, declared, cx)
}

pub fn existing(_cx: &Context) -> Result<Vec<Declaration>> {
    let mut found = Vec::new();
    for path in files()? {
        let names = Ini::read(&path)?
            .0
            .into_iter()
            .filter_map(|line| heading(&line).filter(|name| *name != "main").map(Str::from));
        found.extend(names.map(|name| Declaration::new("yumrepo", &name)));
    }
    Ok(found)
}

impl Repository {
    /// Chooses the file for a new repository, and gives its lines with the heading added.
    fn new_section(&self) -> Result<(PathBuf, Ini)> {
        let own = folders()?
            .pop()
            .map(|folder| folder.join(format!("{}.repo", self.name.replace("/", "_"))));
        let path = self
            .target
            .as_deref()
            .map(PathBuf::from)
            .or(own)
            .unwrap_or_else(|| MAIN_FILE.into());
        let mut ini = Ini::read(&path)?;
        ini.0.push(format!("[{}]\n", self.name).into_bytes());
        Ok((path, ini))
    }
}

impl Instance for Repository {
    fn name(&self) -> Option<Str> {
        Some(self.name.clone())
    }

    fn provider(&self) -> Option<&str> {
        Some("inifile")
    }

    fn properties(&mut self, _cx: &Context) -> Result<Vec<Property>> {
        let mut paths = files()?;
        paths.extend(self.target.as_deref().map(PathBuf::from));
        // The last file that has the section wins.
        for path in paths {
            let ini = Ini::read(&path)?;
            if ini.section(&self.name).is_some() {
                self.file = Some((path, ini));
            }
        }
        Ok([Property::new("ensure", self.ensure)]
            .into_iter()
            .chain(self.wanted.clone())
            .collect())
    }

    fn retrieve(&mut self, property: &str, _cx: &Context) -> Result<Value> {
        Ok(match &self.file {
            Some(_) if property == "ensure" => "present".into(),
            file => file
                .as_ref()
                .and_then(|(_, ini)| ini.setting(&self.name, key(property)))
                .map_or("absent".into(), |(_, value)| value.into()),
        })
    }

    fn sync(&mut self, change: Change, _cx: &Context) -> Result<()> {
        if self.file.is_none() {
            self.file = Some(self.new_section()?);
        }
        let (_, ini) = self
            .file
            .as_mut()
            .ok_or_else(|| error!("the repository has no file"))?;
        if change.property == "ensure" && change.should() == "absent" {
            ini.0.drain(ini.section(&self.name).unwrap_or_default());
            return Ok(());
        }
        let is_due =
            |property: &&Property| change.property == "ensure" || property.name == change.property;
        for property in self.wanted.iter().filter(is_due) {
            ini.set(
                &self.name,
                key(&property.name),
                property.desired.as_str().unwrap_or_default(),
            );
        }
        Ok(())
    }

    fn flush(&mut self, _cx: &Context) -> Result<()> {
        let Some((path, ini)) = &self.file else {
            return Ok(());
        };
        let content = ini.0.concat();
        if content.trim_ascii().is_empty() {
            Place::open(path)?.remove()
        } else {
            edit_file(path, &content, Access::mode(0o644))
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_setting_may_span_lines() {
        let mut ini = super::Ini(
            "[a]\nurl = one\n  two\n\n[b]\nurl=b\n"
                .split_inclusive('\n')
                .map(Vec::from)
                .collect(),
        );
        assert_eq!(ini.setting("a", "url").unwrap().1, "one\n  two");
        ini.set("a", "url", "absent");
        ini.set("a", "name", "A");
        assert_eq!(ini.0.concat(), b"[a]\n\nname=A\n[b]\nurl=b\n");
    }
}
