//! Looks into downloaded Debian packages, to learn whether their order can matter.

use std::path::{Path, PathBuf};

use bunraku_base::{Map, Result, Set, Str};
use bunraku_system::Command;

use crate::Context;
use crate::execute::Execute;

const ARCHIVES: &str = "/var/cache/apt/archives";
/// A file in one of these may change what apt or dpkg do with the next package.
const MANAGERS_FOLDERS: [&str; 4] = ["etc/apt/", "etc/dpkg/", "usr/lib/apt/", "var/lib/apt/"];
/// The maintainer scripts that an installation runs. Triggers and alternatives need one of them.
const SCRIPTS: [&str; 3] = ["config", "preinst", "postinst"];

/// The package and its file, from a line of `--print-uris`: `'URI' FILE SIZE DIGEST`.
fn location(line: &str) -> Option<(&str, PathBuf)> {
    let (uri, rest) = line.strip_prefix('\'')?.split_once("' ")?;
    let file = rest.split(' ').next()?;
    let (name, _) = file.split_once('_')?;
    // A local file is used where it is.
    Some(match uri.strip_prefix("file:") {
        Some(path) => (name, path.replace("%2b", "+").replace("%7e", "~").into()),
        None => (name, Path::new(ARCHIVES).join(file)),
    })
}

/// From the output of `dpkg-deb --info`, which lists the control files with their sizes.
fn has_script(info: &str) -> bool {
    let rows = info.lines().filter(|line| line.contains(" bytes,"));
    rows.flat_map(str::split_whitespace)
        .any(|word| SCRIPTS.contains(&word))
}

/// All but the folders in the output of `dpkg-deb --contents`.
fn files(contents: &str) -> impl Iterator<Item = &str> {
    let rows = contents.lines().filter(|line| !line.starts_with('d'));
    rows.filter_map(|line| line.split_once(" ./")?.1.split(" -> ").next())
}

/// The output of `dpkg-deb --contents`. `None` if the package has a script, or can't be read.
fn contents_if_scriptless(path: &Path, cx: &Context) -> Option<String> {
    let ask = |option| Command::of(["dpkg-deb", option]).arg(path).answer(cx).ok();
    if has_script(&ask("--info")?) {
        return None;
    }
    ask("--contents")
}

/// The names of those among `planned`, each `name=version`, that only put files in place: none of
/// the managers' own, and none that another of them has too.
pub(super) fn inert(planned: &[String], cx: &Context) -> Result<Set<Str>> {
    let locations = Command::of(["apt-get", "download", "--print-uris"])
        .args(planned)
        .answer(cx)?;
    let mut inert = Set::default();
    let mut owners = Map::<Str, &str>::default();
    for (name, path) in locations.lines().filter_map(location) {
        let Some(contents) = contents_if_scriptless(&path, cx) else {
            continue;
        };
        inert.insert(Str::from(name));
        for file in files(&contents) {
            if MANAGERS_FOLDERS
                .iter()
                .any(|folder| file.starts_with(folder))
            {
                inert.remove(name);
            }
            if let Some(other) = owners.insert(file.into(), name) {
                inert.remove(name);
                inert.remove(other);
            }
        }
    }
    Ok(inert)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remote_package_is_in_the_cache() {
        let remote = "'http://mirror.test/a_1_all.deb' a_2%3a1_all.deb 7 SHA256:0";
        assert_eq!(
            location(remote),
            Some(("a", Path::new(ARCHIVES).join("a_2%3a1_all.deb")))
        );
        let local = "'file:/srv/./a_1%2bb1.deb' a_1+b1_all.deb 7 SHA256:0";
        assert_eq!(location(local), Some(("a", "/srv/./a_1+b1.deb".into())));
    }
}
