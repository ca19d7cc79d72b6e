//! Which packages dnf can install at once, with the result that it would reach one by one.
//!
//! They can if each only puts its own files in place, and no two of them bring along the same
//! package. Then none is installed earlier than it would be, and none sways what dnf chooses for
//! another. Versions are not compared, so a need may seem to lead to more packages than it does.

use std::path::Path;

use bunraku_base::{Map, Set, Str};

use super::Batch;

/// What rpm is to print of each package's file.
pub(super) const FORMAT: &str = "=name\n%{NAME}\n=needs\n[%{REQUIRENAME}\n][%{RECOMMENDNAME}\n]\
    =offers\n[%{PROVIDENAME}\n][%{FILENAMES}\n]=follows\n[%{SUPPLEMENTNAME}\n]\
    =scripts\n[%{PRETRANSPROG}\n][%{PREINPROG}\n][%{POSTINPROG}\n][%{POSTTRANSPROG}\n]\
    [%{TRIGGERSCRIPTPROG}\n][%{FILETRIGGERSCRIPTPROG}\n][%{TRANSFILETRIGGERSCRIPTPROG}\n]";

/// Offers that may change what becomes of the next package: the managers' own files, and accounts.
const SWAYING_OFFERS: [&str; 9] = [
    "/etc/dnf/",
    "/etc/yum",
    "/etc/rpm/",
    "/etc/distro.repos.d/",
    "/usr/lib/rpm/",
    "/usr/share/dnf5/",
    "/usr/lib/sysusers.d/",
    "dnf-command(",
    "dnf5-command(",
];

/// The folders in which dnf 4 and dnf 5 keep what they have downloaded.
const CACHES: [&str; 2] = ["/var/cache/dnf/*/packages", "/var/cache/libdnf5/*/packages"];

const HARMLESS_HEADINGS: [&str; 3] = [
    "Installing dependencies:",
    "Installing weak dependencies:",
    "Upgrading:",
];

/// The `name-version.architecture` of each package in the table of `dnf install --assumeno`. `None`
/// if it does more than install and upgrade.
pub(super) fn planned(output: &str) -> Option<Vec<String>> {
    let (table, _) = output
        .split_once("\nInstalling:\n")?
        .1
        .split_once("\nTransaction Summary")?;
    let (rows, headings): (Vec<_>, Vec<_>) = table
        .lines()
        .filter(|line| !line.is_empty())
        .partition(|line| line.starts_with(' '));
    // A long name pushes the rest of its row to the next line.
    let words: Vec<_> = rows.into_iter().flat_map(str::split_whitespace).collect();
    let (rows, rest) = words.as_chunks();
    let is_harmless = headings
        .iter()
        .all(|heading| HARMLESS_HEADINGS.contains(heading));
    let name = |[name, architecture, version, _repository, _size, _unit]: &[&str; 6]| {
        format!("{name}-{version}.{architecture}")
    };
    if !is_harmless || !rest.is_empty() || words.contains(&"replacing") {
        return None;
    }
    Some(rows.iter().map(name).collect())
}

/// Where the package at a URL is, once dnf has downloaded it.
pub(super) fn downloaded_file(url: &str) -> Option<String> {
    if let Some(path) = url.strip_prefix("file://") {
        return Path::new(path).is_file().then(|| path.into());
    }
    let name = glob::Pattern::escape(url.rsplit_once('/')?.1);
    let searches = CACHES
        .iter()
        .filter_map(|cache| glob::glob(&format!("{cache}/{name}")).ok());
    let path = searches.flatten().find_map(Result::ok)?;
    path.to_str().map(Into::into)
}

/// What rpm lists for one package.
#[derive(Default)]
struct Record<'a> {
    needs: Set<&'a str>,
    offers: Set<&'a str>,
    /// Whatever offers one of these brings the package along.
    follows: Set<&'a str>,
    has_scripts: bool,
}

/// `libc.so.6()(64bit)` is a name, `a >= 1` has one, and `(a or perl(B))` has two.
fn capabilities(line: &str) -> impl Iterator<Item = &str> {
    let words = line
        .split(' ')
        .take(if line.starts_with('(') { usize::MAX } else { 1 });
    words.map(|word| {
        let word = word.trim_start_matches('(');
        let unmatched = word
            .matches(')')
            .count()
            .saturating_sub(word.matches('(').count());
        word.get(..word.len() - unmatched).unwrap_or(word)
    })
}

/// From the output of rpm in [`FORMAT`].
fn records(shown: &str) -> Map<&str, Record<'_>> {
    let mut records = Map::<_, Record>::default();
    let mut name = "";
    let mut field = "";
    for line in shown.lines().filter(|line| !line.is_empty()) {
        if let Some(next) = line.strip_prefix('=') {
            field = next;
        } else if field == "name" {
            name = line;
        } else {
            let record = records.entry(name).or_default();
            match field {
                "needs" => record.needs.extend(capabilities(line)),
                "offers" => record.offers.extend(capabilities(line)),
                "follows" => record.follows.extend(capabilities(line)),
                "scripts" => record.has_scripts = true,
                _ => {}
            }
        }
    }
    records
}

impl Record<'_> {
    /// Whether it only puts its own files in place.
    fn is_inert(&self) -> bool {
        let sways = |offer: &&str| SWAYING_OFFERS.iter().any(|start| offer.starts_with(start));
        !self.has_scripts && !self.offers.iter().any(sways)
    }

    fn brings(&self, other: &Self) -> bool {
        !self.needs.is_disjoint(&other.offers) || !other.follows.is_disjoint(&self.offers)
    }
}

/// The packages that answer to `name`, and all that they bring along beside `earlier` ones.
fn closure<'a>(name: &str, records: &Map<&'a str, Record<'a>>, earlier: &[Str]) -> Set<&'a str> {
    let answering = records
        .iter()
        .filter(|(_, record)| record.offers.contains(name));
    let mut open: Vec<_> = answering.map(|(name, _)| *name).collect();
    let mut closure: Set<&str> = open.iter().copied().collect();
    while let Some(one) = open.pop() {
        for (other, record) in records {
            let is_there = earlier.iter().any(|name| name == other);
            if !is_there && records[one].brings(record) && closure.insert(*other) {
                open.push(*other);
            }
        }
    }
    closure
}

/// `shown` describes all that installing `names` would install.
pub(super) fn choose(names: &[Str], shown: &str, is_installed: &dyn Fn(&str) -> bool) -> Batch {
    let records = records(shown);
    // An upgrade runs the scripts of the old version.
    let is_harmless = |name: &&str| records[name].is_inert() && !is_installed(name);
    let harmless: Set<&str> = records.keys().copied().filter(is_harmless).collect();
    let mut batch = Batch::default();
    for name in names {
        if !records.contains_key(name.as_str())
            || !closure(name, &records, &[]).is_subset(&harmless)
        {
            batch.alone.push(name.clone());
        }
    }
    let mut brought = Set::default();
    for name in names {
        let own = closure(name, &records, &batch.together);
        if batch.alone.contains(name) || !own.is_disjoint(&brought) {
            break;
        }
        batch.together.push(name.clone());
        brought.extend(own);
    }
    batch
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_ends_where_two_packages_meet() {
        // What a, b and c say of themselves, and which of them go together.
        let table = [
            (["", "", ""], "a b c"),
            (
                [
                    "=needs,lib.so()(64bit),/there",
                    "=needs,a >= 1",
                    "=needs,a,b",
                ],
                "a b c",
            ),
            (["=needs,b", "", ""], "a"),
            (
                [
                    "=needs,(other or (perl(C) >= 1 with x))",
                    "",
                    "=offers,perl(C) = 2",
                ],
                "a b",
            ),
            (["=needs,(x if perl(C))", "", "=offers,perl(C)"], "a b"),
            (["=needs,lib", "", "=needs,lib.so()(64bit)"], "a b"),
            (["", "=needs,/bin/c", "=offers,/bin/c"], "a b"),
            (["", "", "=scripts,/bin/sh"], "a b"),
            (["", "", "=follows,(b and x)"], "a b"),
            (
                ["", "=needs,x,=name,x,=offers,x,/etc/yum.repos.d/x.repo", ""],
                "a",
            ),
            (["=offers,c", "", ""], "a b"),
        ];
        for (fields, expected) in table {
            let described = ["a", "b", "c", "lib"]
                .into_iter()
                .zip(fields.into_iter().chain(["=offers,lib.so()(64bit)"]));
            let shown: String = described
                .map(|(name, more)| {
                    format!("=name,{name},=offers,{name} = 1,{more},").replace(',', "\n")
                })
                .collect();
            let names = ["a", "b", "c", "unplanned"].map(Str::from);
            assert_eq!(
                choose(&names, &shown, &|_| false).together.join(" "),
                expected,
                "{fields:?}"
            );
        }
    }

    #[test]
    fn a_plan_that_removes_anything_is_no_batch() {
        let plan = "Dependencies resolved.\n====\n \
            Package Arch Version Repository Size\n====\nInstalling:\n \
            a  noarch  2:1-1  base  6.1 k\n a-long-name\n     x86_64  1-2  base  10 M\n\
            Upgrading:\n b i686 3-1 base 1 k\n\
            MORE\nTransaction Summary\n====\nInstall  2 Packages\n";
        assert_eq!(
            planned(&plan.replace("MORE", "")).unwrap(),
            ["a-2:1-1.noarch", "a-long-name-1-2.x86_64", "b-3-1.i686"]
        );
        for more in [
            "Removing:\n c noarch 1-1 @base 0 k",
            "     replacing  c.noarch 1-1\n replacing d.noarch 1-1",
            " c",
        ] {
            assert_eq!(planned(&plan.replace("MORE", more)), None, "{more}");
        }
        assert_eq!(planned("\nTransaction Summary\nInstalling:\n"), None);
    }
}
