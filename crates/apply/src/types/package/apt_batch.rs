//! Which packages apt can install at once, with the result that it would reach one by one.
//!
//! A batch could differ in three ways. One by one, a package that an earlier one depends on is
//! already there when it is evaluated, so it has no event and is marked as automatic. Where a
//! dependency leaves a choice, apt prefers what the same command installs anyway. And a package's
//! scripts, pins and sources may change what becomes of the next.

use std::cmp::Ordering;

use bunraku_base::{Map, Set, Str};

use super::{Batch, versions};

/// What is installed: each package's version, and the virtual names, which have none.
pub(super) type Present = Map<Str, Option<Str>>;

/// The `name=version` of each package in the output of `apt-get --simulate`. `None` if it does more
/// than install packages of the machine's own architecture.
pub(super) fn planned(simulation: &str) -> Option<Vec<String>> {
    let mut planned = Vec::new();
    for line in simulation.lines() {
        match line.split_once(' ') {
            Some(("Remv" | "Purg", _)) => return None,
            Some(("Inst", rest)) => {
                let name = rest.split(' ').next().filter(|name| !name.contains(':'))?;
                planned.push(format!(
                    "{name}={}",
                    rest.split_once('(')?.1.split(' ').next()?
                ));
            }
            _ => {}
        }
    }
    Some(planned)
}

/// One way to meet a dependency, such as `libc6:any (>= 2.36)`.
#[derive(Clone, Copy)]
struct Alternative<'a> {
    name: &'a str,
    bound: Option<&'a str>,
}

impl<'a> Alternative<'a> {
    fn parse(text: &'a str) -> Self {
        let name = text
            .trim()
            .split([' ', ':', '('])
            .next()
            .unwrap_or_default();
        Self {
            name,
            bound: text
                .split_once('(')
                .map(|(_, bound)| bound.trim().trim_end_matches(')')),
        }
    }

    fn is_met(&self, present: &Present) -> bool {
        match (present.get(self.name), self.bound) {
            (Some(_), None) => true,
            (Some(Some(version)), Some(bound)) => {
                let (operator, limit) =
                    bound.split_at(bound.find(|letter| !"<=>".contains(letter)).unwrap_or(0));
                let order = versions::debian(version, limit.trim());
                let sign = match order {
                    Ordering::Less => '<',
                    Ordering::Equal => '=',
                    Ordering::Greater => '>',
                };
                operator.contains(sign)
            }
            _ => false,
        }
    }
}

/// A dependency, which any one of its alternatives meets.
struct Need<'a> {
    alternatives: Vec<Alternative<'a>>,
    /// It is only recommended or suggested.
    is_optional: bool,
}

/// What apt knows of one package.
#[derive(Default)]
struct Record<'a> {
    needs: Vec<Need<'a>>,
    provides: Vec<&'a str>,
}

/// From the output of `apt-cache show`.
fn records(shown: &str) -> Map<&str, Record<'_>> {
    let mut records = Map::<_, Record>::default();
    let mut name = "";
    for (field, value) in shown.lines().filter_map(|line| line.split_once(": ")) {
        let groups = value
            .split(',')
            .map(|group| group.split('|').map(Alternative::parse).collect::<Vec<_>>());
        if field == "Package" {
            name = value;
        }
        let record = records.entry(name).or_default();
        match field {
            "Depends" | "Pre-Depends" | "Recommends" | "Suggests" => {
                let is_optional = matches!(field, "Recommends" | "Suggests");
                record.needs.extend(groups.map(|alternatives| Need {
                    alternatives,
                    is_optional,
                }));
            }
            "Provides" => record
                .provides
                .extend(groups.flatten().map(|virtual_package| virtual_package.name)),
            _ => {}
        }
    }
    records
}

/// What the packages of a batch bring along.
#[derive(Default)]
struct Brought<'a> {
    surely: Set<&'a str>,
    /// Whether recommendations are installed is a matter of apt's settings.
    perhaps: Set<&'a str>,
    /// A later package might change what is chosen for one of these.
    has_choice: bool,
}

impl<'a> Brought<'a> {
    /// Adds `name` and all that its unmet dependencies lead to.
    fn add(&mut self, name: &'a str, records: &Map<&'a str, Record<'a>>, present: &Present) {
        let virtual_names: Set<&str> = records
            .values()
            .flat_map(|record| &record.provides)
            .copied()
            .collect();
        let mut open = vec![(name, false)];
        while let Some((name, is_doubtful)) = open.pop() {
            let is_new = if is_doubtful {
                self.perhaps.insert(name)
            } else {
                self.surely.insert(name)
            };
            if !is_new {
                continue;
            }
            let Some(record) = records.get(name) else {
                continue;
            };
            for need in &record.needs {
                if need.alternatives.iter().any(|one| one.is_met(present)) {
                    continue;
                }
                for (place, one) in need.alternatives.iter().enumerate() {
                    let is_planned = records.contains_key(one.name);
                    self.has_choice |= is_planned && place > 0 || virtual_names.contains(one.name);
                    if is_planned {
                        open.push((one.name, is_doubtful || need.is_optional));
                    }
                }
            }
        }
    }
}

/// `shown` describes all that installing `names` would install. A package is inert if it only puts
/// its own files in place.
pub(super) fn choose(
    names: &[Str],
    shown: &str,
    present: &Present,
    is_inert: &dyn Fn(&str) -> bool,
) -> Batch {
    let records = records(shown);
    // An upgrade runs the scripts of the old version.
    let is_harmless = |name: &&str| is_inert(name) && !matches!(present.get(*name), Some(Some(_)));
    let mut batch = Batch::default();
    for name in names {
        let mut brought = Brought::default();
        brought.add(name, &records, present);
        let mut all = brought.surely.iter().chain(&brought.perhaps);
        if brought.has_choice || !records.contains_key(name.as_str()) || !all.all(is_harmless) {
            batch.alone.push(name.clone());
        }
    }
    let mut brought = Brought::default();
    for name in names {
        if brought.surely.contains(name.as_str()) {
            continue;
        } else if brought.perhaps.contains(name.as_str()) || batch.alone.contains(name) {
            break;
        }
        brought.add(name, &records, present);
        batch.together.push(name.clone());
    }
    batch
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_ends_where_it_could_change_the_result() {
        let present = [("old", Some("1.0")), ("virtual", None)];
        let present: Present = present
            .into_iter()
            .map(|(name, version)| (name.into(), version.map(Str::from)))
            .collect();
        // What a, b and c say of themselves, and which of them go together.
        let table = [
            (["", "", ""], "a b c"),
            (["", "Depends: a", "Pre-Depends: lib:any (>= 1)"], "a b c"),
            (["Depends: b", "", ""], "a c"),
            (["Depends: lib", "", ""], "a b c"),
            (["Recommends: b", "", ""], "a"),
            (["", "Depends: other | c", ""], "a"),
            (["", "", "Depends: scripted"], "a b"),
            (["Depends: lib | other", "", ""], "a b c"),
            (["Depends: mailer", "", "Provides: mailer"], ""),
            (
                [
                    "Depends: virtual | c, old (<< 2) | c",
                    "",
                    "Provides: virtual",
                ],
                "a b c",
            ),
            (["Depends: old (>= 2) | c", "", ""], ""),
        ];
        for ([a, b, c], expected) in table {
            let shown = format!(
                "Package: a\n{a}\n\nPackage: b\n{b}\n\nPackage: c\n{c}\n\n\
                 Package: lib\nDepends: lib\n\nPackage: scripted\n"
            );
            assert_eq!(
                choose(
                    &["a", "b", "c", "unplanned"].map(Str::from),
                    &shown,
                    &present,
                    &|name| name != "scripted"
                )
                .together
                .join(" "),
                expected,
                "{shown}"
            );
        }
    }

    #[test]
    fn a_plan_that_removes_anything_is_no_batch() {
        let plan = "Reading lists...\nInst a (1:2 Debian [all])\n\
                    Inst b [1] (2 local [amd64]) []\nConf a (1:2 Debian)\n";
        assert_eq!(planned(plan).unwrap(), ["a=1:2", "b=2"]);
        assert_eq!(planned(&format!("Remv c [1]\n{plan}")), None);
    }
}
