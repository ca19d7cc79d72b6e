//! Debian packages from files, and the database that apt shares.
//!
//! dpkg's database is read directly, which is far quicker than asking `dpkg-query`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bunraku_base::{Diagnostic, Level, OrderedMap, Result, Str, error};
use bunraku_system::{Command, Place, Status};

use super::apt_batch::Present;
use super::{Installed, Manager, Wanted};
use crate::Context;
use crate::execute::Execute;

pub struct Dpkg;

#[derive(Default)]
pub(super) struct Entry {
    /// Such as `install ok installed`.
    status: Str,
    version: Str,
    provides: Str,
}

impl Entry {
    /// The names of the virtual packages that it stands for.
    fn virtual_names(&self) -> impl Iterator<Item = &str> {
        let provides = self.provides.split(',');
        provides.filter_map(|one| one.split_whitespace().next())
    }
}

#[derive(Default, PartialEq, Eq, Hash)]
pub(super) struct Key {
    name: Str,
    architecture: Str,
}

type Database = OrderedMap<Key, Entry>;

/// The database, with the status that its file and its journal had when it was read.
#[derive(Default)]
struct Cached(Option<([Option<Status>; 2], Arc<Database>)>);

/// Adds the paragraphs of a status file to `database`. A later one replaces an earlier one.
pub(super) fn parse(text: &[u8], database: &mut Database) {
    let mut key = Key::default();
    let mut entry = Entry::default();
    let mut start = 0;
    // The two extra ends close a last line and a last paragraph that lack their line breaks.
    for end in memchr::memchr_iter(b'\n', text).chain([text.len(), text.len()]) {
        let line = text.get(start..end).unwrap_or_default();
        start = end + 1;
        if line.is_empty() && !key.name.is_empty() {
            database.insert(std::mem::take(&mut key), std::mem::take(&mut entry));
        } else if matches!(line.first(), Some(b'P' | b'A' | b'S' | b'V')) {
            let fields = [
                ("Package: ", &mut key.name),
                ("Architecture: ", &mut key.architecture),
                ("Status: ", &mut entry.status),
                ("Version: ", &mut entry.version),
                ("Provides: ", &mut entry.provides),
            ];
            for (label, field) in fields {
                if let Some(value) = line.strip_prefix(label.as_bytes()) {
                    *field = String::from_utf8_lossy(value).trim().into();
                }
            }
        }
    }
}

fn database(cx: &Context) -> Result<Arc<Database>> {
    let folder =
        std::env::var_os("DPKG_ADMINDIR").map_or_else(|| "/var/lib/dpkg".into(), PathBuf::from);
    let status = Place::open(folder.join("status"))?;
    let journal = Place::open(folder.join("updates"))?;
    let signature = [status.status()?, journal.status()?].map(|status| {
        status.map(|status| Status {
            accessed: 0,
            ..status
        })
    });
    cx.with_cache(|cached: &mut Cached| {
        if let Some((_, database)) = cached.0.as_ref().filter(|(known, _)| *known == signature) {
            return Ok(database.clone());
        }
        let read =
            |path: &Path| std::fs::read(path).map_err(|cause| Diagnostic::io("read", path, &cause));
        let mut database = Database::default();
        parse(&read(status.path())?, &mut database);
        // What an interrupted dpkg had not yet merged.
        let names = journal.names().unwrap_or_default();
        let updates = names
            .iter()
            .filter(|name| name.as_encoded_bytes().iter().all(u8::is_ascii_digit));
        for name in updates {
            parse(&read(&journal.path().join(name))?, &mut database);
        }
        let database = Arc::new(database);
        cached.0 = Some((signature, database.clone()));
        Ok(database)
    })
}

fn installed(name: &str, entry: &Entry) -> Installed {
    let state = match entry.status.rsplit(' ').next().unwrap_or_default() {
        "not-installed" => "purged",
        "config-files" | "half-installed" | "unpacked" | "half-configured" => "absent",
        _ => &entry.version,
    };
    Installed {
        is_held: entry.status.starts_with("hold"),
        ..Installed::new(name, state)
    }
}

/// The entries that a name stands for, with their architectures. It may be a pattern, and may end
/// in `:architecture`.
fn matching<'a>(
    database: &'a Database,
    name: &'a str,
) -> impl Iterator<Item = (&'a Key, &'a Entry)> {
    let (name, architecture) = name.split_once(':').unwrap_or((name, ""));
    let pattern = glob::Pattern::new(name)
        .ok()
        .filter(|_| name.contains(['*', '?', '[']));
    database.iter().filter(move |(key, _)| {
        let is_named =
            key.name == name || pattern.as_ref().is_some_and(|one| one.matches(&key.name));
        is_named && (architecture.is_empty() || key.architecture == architecture)
    })
}

/// Orders the entries of one name, so that the one that speaks for the name is last.
fn rank(package: &Installed) -> (bool, bool) {
    (
        package.is_present(),
        package.state.as_str() != Some("purged"),
    )
}

/// Removes the configuration that is left of the packages that `name` stands for.
pub(super) fn purge_leftovers(name: &str, cx: &Context) -> Result<()> {
    let database = database(cx)?;
    let leftovers: Vec<_> = matching(&database, name)
        .filter(|(_, entry)| entry.status.ends_with(" config-files"))
        .map(|(key, _)| format!("{}:{}", key.name, key.architecture))
        .collect();
    if !leftovers.is_empty() {
        unattended("dpkg")
            .arg("--purge")
            .args(leftovers)
            .succeed(cx)?;
    }
    Ok(())
}

pub(super) fn present(cx: &Context) -> Result<Present> {
    let mut present = Present::default();
    for (key, entry) in database(cx)?.iter() {
        if !entry.status.ends_with(" installed") {
            continue;
        }
        for virtual_name in entry.virtual_names() {
            present.entry(virtual_name.into()).or_default();
        }
        present.insert(key.name.clone(), Some(entry.version.clone()));
    }
    Ok(present)
}

/// A command in an environment that keeps Debian's tools from asking questions.
pub fn unattended(program: &str) -> Command {
    Command::new(program)
        .env("APT_LISTBUGS_FRONTEND", "none")
        .env("APT_LISTCHANGES_FRONTEND", "none")
        .env("DEBIAN_FRONTEND", "noninteractive")
}

/// Does `work` with the hold lifted, and leaves the mark as the manifest wants it. A failure loses
/// no hold.
pub fn unheld(
    wanted: &Wanted,
    found: &Installed,
    work: impl FnOnce() -> Result<String>,
    cx: &Context,
) -> Result<()> {
    if found.is_held {
        Dpkg.hold(&found.name, false, cx)?;
    }
    let outcome = work();
    let is_kept = wanted.mark == Some("hold") || found.is_held && outcome.is_err();
    let held = if is_kept {
        Dpkg.hold(&found.name, true, cx)
    } else {
        Ok(())
    };
    outcome.and(held)
}

fn source(wanted: &Wanted) -> Result<&Str> {
    wanted
        .source
        .as_ref()
        .ok_or_else(|| error!("the provider dpkg needs a source to install from"))
}

impl Manager for Dpkg {
    fn program(&self) -> &str {
        "dpkg"
    }

    fn list(&mut self, cx: &Context) -> Result<Vec<Installed>> {
        let mut packages: Vec<_> = database(cx)?
            .iter()
            .filter(|(_, entry)| !entry.status.ends_with(" not-installed"))
            .map(|(key, entry)| installed(&key.name, entry))
            .collect();
        packages.sort_by_key(rank);
        Ok(packages)
    }

    fn query(&mut self, wanted: &Wanted, cx: &Context) -> Result<Option<Installed>> {
        let database = database(cx)?;
        let named = matching(&database, &wanted.name);
        let found = named
            .map(|(_, entry)| installed(&wanted.name, entry))
            .max_by_key(rank);
        if !wanted.allows_virtual || found.as_ref().is_some_and(Installed::is_present) {
            return Ok(found);
        }
        let provides = |entry: &Entry| entry.virtual_names().any(|name| name == wanted.name);
        let mut providers = database
            .iter()
            .filter(|(_, entry)| provides(entry))
            .map(|(key, entry)| installed(&key.name, entry));
        Ok(providers.find(Installed::is_present).or(found))
    }

    fn latest(&mut self, wanted: &Wanted, _found: &Installed, cx: &Context) -> Result<Option<Str>> {
        let shown = Command::of(["dpkg-deb", "--show", source(wanted)?]).answer(cx)?;
        let (name, version) = shown.trim().split_once('\t').unwrap_or_default();
        if name != wanted.name {
            cx.say(
                Level::Warning,
                format_args!("the source holds the package {name}, not {}", wanted.name),
            );
        }
        Ok(Some(version.into()))
    }

    fn install(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<()> {
        let configuration = if wanted.replaces_configuration {
            "--force-confnew"
        } else {
            "--force-confold"
        };
        let command = unattended("dpkg").args([configuration, "-i", source(wanted)?]);
        unheld(wanted, found, || command.succeed(cx), cx)
    }

    fn remove(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<()> {
        let action = if wanted.ensure == "purged" {
            "--purge"
        } else {
            "-r"
        };
        unattended("dpkg").args([action, &found.name]).succeed(cx)?;
        Ok(())
    }

    fn hold(&mut self, name: &str, is_held: bool, cx: &Context) -> Result<()> {
        let selection = format!("{name} {}\n", if is_held { "hold" } else { "install" });
        Command::of(["dpkg", "--set-selections"])
            .input(selection)
            .succeed(cx)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_journal_overrides_the_status_file() {
        let mut database = Database::default();
        parse(
            b"Package: a\nStatus: hold ok installed\nDescription: caf\xe9\n Version: no\n\
              Version: 1:2\n\nPackage: b\nStatus: install ok installed\nVersion: 1\n",
            &mut database,
        );
        parse(
            b"Package: b\nStatus: deinstall ok config-files\nVersion: 1",
            &mut database,
        );
        let all: Vec<_> = database
            .iter()
            .map(|(key, entry)| installed(&key.name, entry))
            .collect();
        assert_eq!(
            all,
            [
                Installed {
                    is_held: true,
                    ..Installed::new("a", "1:2")
                },
                Installed::new("b", "absent")
            ]
        );
    }
}
