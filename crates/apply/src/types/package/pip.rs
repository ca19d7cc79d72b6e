//! Python's packages.

use bunraku_base::{Level, Result, Str};
use bunraku_system::Command;

use super::versions::{self, Range};
use super::{Installed, Manager, Wanted};
use crate::Context;
use crate::execute::Execute;

/// Holds its program.
pub struct Pip(pub Str);

/// No package has this version, so asking for it makes any pip name those that exist.
const NO_SUCH_VERSION: &str = "9!0dev0+x";

/// A line of `pip freeze`: `name==version`, or `name @ url@commit`.
pub(super) fn parse(line: &str) -> Option<Installed> {
    let (name, version) = match line.split_once(" @ ") {
        Some((name, url)) => (name, url.rsplit_once('/')?.1.split_once('@')?.1),
        None => line.split_once("==")?,
    };
    let version = version.trim_start_matches('=').split('#').next()?;
    (!name.contains(' ')).then(|| Installed::new(name, version))
}

/// The versions in pip's complaint about [`NO_SUCH_VERSION`].
fn offered(complaint: &str) -> Option<Vec<Str>> {
    let (_, rest) = complaint.split_once("(from versions: ")?;
    let (versions, _) = rest.split_once(')')?;
    let versions = versions
        .split(", ")
        .filter(|version| !matches!(*version, "" | "none"));
    Some(versions.map(Str::from).collect())
}

/// The version to compare, which for a package from a repository is not its state.
fn release_of(found: &Installed) -> &str {
    let release = found.release.as_deref();
    release.or(found.state.as_str()).unwrap_or_default()
}

fn is_prerelease(version: &str) -> bool {
    let public = version.split('+').next().unwrap_or_default();
    public.replace("post", "").contains(char::is_alphabetic)
}

impl Pip {
    /// `None` if pip did not get as far as to say.
    fn available_versions(&self, wanted: &Wanted, cx: &Context) -> Result<Option<Vec<Str>>> {
        let command = Command::of([&self.0, "install"])
            .arg(format!("{}=={NO_SUCH_VERSION}", wanted.name))
            .args(&wanted.install_options);
        if let Some(versions) = offered(&command.query(cx)?.error_text()) {
            return Ok(Some(versions));
        }
        // From 20.3 to 21.0, only the old resolver names them.
        let command = command.arg("--use-deprecated=legacy-resolver");
        Ok(offered(&command.query(cx)?.error_text()))
    }
}

impl Manager for Pip {
    fn program(&self) -> &str {
        &self.0
    }

    /// Without extras, in lower case, and with dashes as separators.
    fn key(&self, name: &str) -> Str {
        let bare = name.split('[').next().unwrap_or(name);
        bare.to_lowercase().replace(['_', '.'], "-").into()
    }

    fn list(&mut self, cx: &Context) -> Result<Vec<Installed>> {
        let frozen = Command::of([&self.0, "freeze", "--all"]).answer(cx)?;
        let mut packages: Vec<_> = frozen.lines().filter_map(parse).collect();
        if !frozen.contains(" @ ") && !frozen.lines().any(|line| line.starts_with("-e ")) {
            return Ok(packages);
        }
        // Only this tells the version of what came from a URL or a folder.
        let listing = Command::of([&self.0, "list", "--format=freeze"])
            .arg("--disable-pip-version-check")
            .answer(cx)?;
        for listed in listing.lines().filter_map(parse) {
            let key = self.key(&listed.name);
            match packages
                .iter_mut()
                .find(|known| self.key(&known.name) == key)
            {
                Some(known) => known.release = listed.versions().next().map(Str::from),
                None => packages.push(listed),
            }
        }
        Ok(packages)
    }

    fn latest(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<Option<Str>> {
        let Some(mut offered) = self.available_versions(wanted, cx)? else {
            return Ok(None);
        };
        if offered.is_empty() {
            cx.say(
                Level::Warning,
                format_args!("pip finds no version of {}", wanted.name),
            );
        }
        // An upgrade would not take these.
        if !wanted
            .install_options
            .iter()
            .any(|option| option == "--pre")
        {
            offered.retain(|version| !is_prerelease(version));
        }
        let installed = release_of(found);
        offered.retain(|version| versions::dotted(version, installed).is_gt());
        let newest = offered.into_iter().max_by(|a, b| versions::dotted(a, b));
        Ok(newest.or_else(|| found.state.as_str().map(Str::from)))
    }

    fn satisfies(&mut self, found: &Installed, requirement: &str, _cx: &Context) -> Result<bool> {
        let version = release_of(found);
        if let Some(range) = Range::parse(requirement) {
            return Ok(range.includes(version, versions::dotted));
        }
        let number = requirement.strip_prefix('v').unwrap_or(requirement);
        Ok(number.starts_with(char::is_numeric) && versions::dotted(version, number).is_eq())
    }

    fn install(&mut self, wanted: &Wanted, _found: &Installed, cx: &Context) -> Result<()> {
        let name = &wanted.name;
        let operand = match (&wanted.source, wanted.version()) {
            (Some(source), Some(version)) => format!("{source}@{version}#egg={name}"),
            (Some(source), None) => format!("{source}#egg={name}"),
            (None, Some(version)) => Range::parse(version).map_or_else(
                || format!("{name}=={version}"),
                |range| format!("{name}{}", range.with_commas()),
            ),
            (None, None) => name.to_string(),
        };
        let mut command = Command::of([&self.0, "install", "-q"]).args(&wanted.install_options);
        if wanted.ensure == "latest" && wanted.source.is_none() {
            command = command.arg("--upgrade");
        }
        command.arg(operand).succeed(cx)?;
        Ok(())
    }

    fn remove(&mut self, _wanted: &Wanted, found: &Installed, cx: &Context) -> Result<()> {
        cx.run(&[&self.0, "uninstall", "-y", "-q", &found.name])?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frozen_package_has_a_version_or_a_commit() {
        let table = [
            ("a==1.0", Some("1.0")),
            ("a===1.0-odd", Some("1.0-odd")),
            ("a @ git+ssh://git@host.test/a.git@0123abc", Some("0123abc")),
            ("a @ file:///srv/a", None),
            ("# Editable install with no version control (a==1.0)", None),
        ];
        for (line, version) in table {
            assert_eq!(
                parse(line),
                version.map(|version| Installed::new("a", version))
            );
        }
    }

    #[test]
    fn a_complaint_names_the_versions() {
        assert_eq!(
            offered("ERROR: no a (from versions: 1.0, 2.0rc1)\n").unwrap(),
            ["1.0", "2.0rc1"]
        );
        assert_eq!(
            offered("ERROR: no a (from versions: none)"),
            Some(Vec::new())
        );
        assert_eq!(
            ["2.0rc1", "2.0.post1", "2+cpu"].map(is_prerelease),
            [true, false, false]
        );
    }
}
