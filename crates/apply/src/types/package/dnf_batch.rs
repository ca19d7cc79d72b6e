//! Which packages dnf can install at once, with the result that it would reach one by one.
//!
//! They can if no two of them bring along the same package. Then none is installed earlier than it
//! would be, and none sways what dnf chooses for another. Versions are not compared, so a need may
//! seem to lead to more packages than it does.

use bunraku_base::{Map, Set, Str};

/// What `repoquery` is to print of each package.
pub(super) const FORMAT: &str = "=name\n%{name}\n=needs\n%{requires}\n%{recommends}\n\
    =offers\n%{provides}\n=follows\n%{supplements}\n";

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

/// The capabilities that dnf lists for one package.
#[derive(Default)]
struct Record<'a> {
    needs: Set<&'a str>,
    offers: Set<&'a str>,
    /// Whatever offers one of these brings the package along.
    follows: Set<&'a str>,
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

/// From the output of `repoquery` in [`FORMAT`].
fn records(shown: &str) -> Map<&str, Record<'_>> {
    let mut records = Map::<_, Record>::default();
    let mut name = "";
    let mut field = "";
    for line in shown.lines().filter(|line| !line.is_empty()) {
        match (line.strip_prefix('='), field) {
            (Some(next), _) => field = next,
            (_, "name") => name = line,
            (_, "needs") => records
                .entry(name)
                .or_default()
                .needs
                .extend(capabilities(line)),
            (_, "offers") => records
                .entry(name)
                .or_default()
                .offers
                .extend(capabilities(line)),
            (_, "follows") => records
                .entry(name)
                .or_default()
                .follows
                .extend(capabilities(line)),
            _ => {}
        }
    }
    records
}

/// Whether the name is like `epel-release`. Later packages may come from the repository that such a
/// package adds, so it ends a batch.
fn may_add_a_repository(name: &str) -> bool {
    name.split('-')
        .any(|word| matches!(word, "release" | "repo" | "repos"))
}

/// Picks, from the start of `names`, the packages that go in one command. `shown` describes all
/// that installing `names` would install, and `exists` says whether the machine has a file.
pub(super) fn choose(names: &[Str], shown: &str, exists: &dyn Fn(&str) -> bool) -> Vec<Str> {
    let records = records(shown);
    let brings = |one: &Record, other: &Record| {
        // Any package may hold a missing file.
        one.needs
            .iter()
            .any(|need| other.offers.contains(need) || need.starts_with('/') && !exists(need))
            || !other.follows.is_disjoint(&one.offers)
    };
    let mut chosen = Vec::<Str>::new();
    let mut brought = Set::default();
    for name in names
        .iter()
        .take_while(|name| records.contains_key(name.as_str()))
    {
        let answers_to_it = |(_, record): &(&&str, &Record)| record.offers.contains(name.as_str());
        let mut open: Vec<_> = records
            .iter()
            .filter(answers_to_it)
            .map(|(name, _)| *name)
            .collect();
        let mut own: Set<&str> = open.iter().copied().collect();
        while let Some(one) = open.pop() {
            // What was asked for earlier is there in either case.
            let others = records
                .iter()
                .filter(|(other, _)| !chosen.iter().any(|earlier| earlier == *other));
            let reached = others.filter(|(_, other)| brings(&records[one], other));
            for (other, _) in reached {
                if own.insert(*other) {
                    open.push(*other);
                }
            }
        }
        if !own.is_disjoint(&brought) {
            break;
        }
        chosen.push(name.clone());
        if own.iter().any(|name| may_add_a_repository(name)) {
            break;
        }
        brought.extend(own);
    }
    chosen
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
            (["", "=needs,/missing", ""], "a b"),
            (["", "", "=follows,(b and x)"], "a b"),
            (
                ["", "=needs,x-release,=name,x-release,=offers,x-release", ""],
                "a b",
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
                choose(&names, &shown, &|path| path == "/there").join(" "),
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
