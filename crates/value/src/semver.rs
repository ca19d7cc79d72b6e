//! Semantic versions and ranges of them, in the syntax of `metadata.json`.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use bunraku_base::{Result, Str, error};

use crate::number::all_digits;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SemVer(Arc<Parts>);

#[derive(Debug, PartialEq, Eq)]
struct Parts {
    numbers: [u64; 3],
    prerelease: Str,
    build: Str,
}

fn number(text: &str) -> Option<u64> {
    (all_digits(text) && (text == "0" || !text.starts_with('0'))).then(|| text.parse().ok())?
}

/// Splits `1.2.3-pre+build`, checking the last two parts.
fn split(text: &str) -> Option<(&str, &str, &str)> {
    let is_word = |word: &str| {
        !word.is_empty()
            && word
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    let (rest, build) = text
        .split_once('+')
        .map_or((text, None), |(rest, build)| (rest, Some(build)));
    let (numbers, pre) = rest
        .split_once('-')
        .map_or((rest, None), |(numbers, pre)| (numbers, Some(pre)));
    let padded = pre
        .into_iter()
        .flat_map(|pre| pre.split('.'))
        .any(|word| all_digits(word) && word.len() > 1 && word.starts_with('0'));
    let valid = !padded
        && pre
            .into_iter()
            .chain(build)
            .flat_map(|words| words.split('.'))
            .all(is_word);
    valid.then_some((numbers, pre.unwrap_or(""), build.unwrap_or("")))
}

impl SemVer {
    fn new(numbers: [u64; 3], prerelease: &str, build: &str) -> Self {
        Self(Arc::new(Parts {
            numbers,
            prerelease: prerelease.into(),
            build: build.into(),
        }))
    }

    pub fn parse(text: &str) -> Result<Self> {
        let parsed = split(text).and_then(|(numbers, prerelease, build)| {
            let numbers: Vec<u64> = numbers.split('.').map(number).collect::<Option<_>>()?;
            Some(Self::new(numbers.try_into().ok()?, prerelease, build))
        });
        parsed.ok_or_else(|| {
            error!("'{text}' is not a semantic version").hint("write three numbers, as in '1.2.0'")
        })
    }

    /// Major, minor and patch.
    pub fn numbers(&self) -> [u64; 3] {
        self.0.numbers
    }

    /// The order of releases, in which the build does not count.
    pub fn precedence(&self, other: &Self) -> Ordering {
        fn words(version: &SemVer) -> impl Iterator<Item = (bool, usize, &str)> {
            let rank = |word| {
                if all_digits(word) {
                    (false, str::len(word), word)
                } else {
                    (true, 0, word)
                }
            };
            version.0.prerelease.split('.').map(rank)
        }
        let release = |version: &Self| (version.numbers(), version.0.prerelease.is_empty());
        release(self)
            .cmp(&release(other))
            .then_with(|| words(self).cmp(words(other)))
    }
}

impl fmt::Display for SemVer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Parts {
            numbers: [major, minor, patch],
            prerelease,
            build,
        } = &*self.0;
        write!(f, "{major}.{minor}.{patch}")?;
        let mut suffixes = [('-', prerelease), ('+', build)]
            .into_iter()
            .filter(|(_, text)| !text.is_empty());
        suffixes.try_for_each(|(mark, text)| write!(f, "{mark}{text}"))
    }
}

#[derive(Clone, Debug)]
pub struct SemVerRange(Arc<(Str, Vec<Interval>)>);

#[derive(Clone, Debug, Default, PartialEq)]
struct Interval {
    low: Option<Limit>,
    high: Option<Limit>,
}

#[derive(Clone, Debug, PartialEq)]
struct Limit {
    version: SemVer,
    inclusive: bool,
}

impl Limit {
    /// Whether all that `other` admits is admitted here; `inward` is the order in which versions pass the limit.
    fn admits(&self, other: &Limit, inward: Ordering) -> bool {
        let order = other.version.precedence(&self.version);
        order == inward || (order.is_eq() && (self.inclusive || !other.inclusive))
    }
}

impl Interval {
    fn new(low: Option<(&SemVer, bool)>, high: Option<(&SemVer, bool)>) -> Self {
        let limit = |(version, inclusive): (&SemVer, bool)| Limit {
            version: version.clone(),
            inclusive,
        };
        Self {
            low: low.map(limit),
            high: high.map(limit),
        }
    }

    fn point(version: &SemVer) -> Self {
        Self::new(Some((version, true)), Some((version, true)))
    }

    fn covers(&self, other: &Self) -> bool {
        let admits = |own: &Option<Limit>, other: &Option<Limit>, inward| {
            own.as_ref().is_none_or(|own| {
                other
                    .as_ref()
                    .is_some_and(|other| own.admits(other, inward))
            })
        };
        admits(&self.low, &other.low, Ordering::Greater)
            && admits(&self.high, &other.high, Ordering::Less)
    }

    fn intersection(self, other: Self) -> Self {
        let tighter = |a: Option<Limit>, b: Option<Limit>, inward| match (a, b) {
            (Some(a), Some(b)) => Some(if a.admits(&b, inward) { b } else { a }),
            (a, b) => a.or(b),
        };
        Self {
            low: tighter(self.low, other.low, Ordering::Greater),
            high: tighter(self.high, other.high, Ordering::Less),
        }
    }

    /// A prerelease is only included where a limit names a prerelease of the same version.
    fn includes(&self, version: &SemVer) -> bool {
        let invites = |limit: &Limit| {
            !limit.version.0.prerelease.is_empty() && limit.version.numbers() == version.numbers()
        };
        let exact = self.low.as_ref().filter(|_| self.low == self.high);
        self.covers(&Self::point(version))
            && exact.is_none_or(|limit| limit.version == *version)
            && (version.0.prerelease.is_empty()
                || *self == Self::default()
                || self.low.iter().chain(&self.high).any(invites))
    }

    /// The version with zeros for what is left out, and how many numbers were given.
    fn partial(text: &str) -> Option<(SemVer, usize)> {
        let (numbers, prerelease, build) = split(text.strip_prefix('v').unwrap_or(text))?;
        let read = |word| {
            if matches!(word, "x" | "X" | "*") {
                Some(None)
            } else {
                number(word).map(Some)
            }
        };
        let words: Vec<_> = numbers.split('.').map(read).collect::<Option<_>>()?;
        let given: Vec<u64> = words.iter().map_while(|word| *word).collect();
        let numbers = [0, 1, 2].map(|at| given.get(at).copied().unwrap_or(0));
        (words.len() == 3 || (words.len() < 3 && prerelease.is_empty() && build.is_empty()))
            .then(|| (SemVer::new(numbers, prerelease, build), given.len()))
    }

    fn comparison(operator: &str, text: &str) -> Option<Self> {
        let (version, given) = Self::partial(text)?;
        let numbers = version.numbers();
        let after = |count: usize| {
            let bump = |at: usize| {
                if at + 1 == count {
                    numbers[at].saturating_add(1)
                } else {
                    numbers[at]
                }
            };
            SemVer::new(
                [0, 1, 2].map(|at| if at < count { bump(at) } else { 0 }),
                "",
                "",
            )
        };
        let up_to = |count| Self::new(Some((&version, true)), Some((&after(count), false)));
        Some(match (operator, given) {
            ("" | "=" | "~" | "~>" | "~=" | "^" | ">=" | "<=", 0) => Self::default(),
            (">", 0) => Self::new(None, Some((&version, false))),
            ("", _) if text.starts_with('v') => return None,
            ("" | "=", 3) => Self::point(&version),
            ("" | "=" | "~" | "~>" | "~=", _) => up_to(given.min(2)),
            ("^", _) => up_to(if numbers[0] == 0 { given.min(2) } else { 1 }),
            (">=", _) | (">", 3) => Self::new(Some((&version, operator == ">=")), None),
            (">", _) => Self::new(Some((&after(given), true)), None),
            ("<", _) | ("<=", 3) => Self::new(None, Some((&version, operator == "<="))),
            ("<=", _) => Self::new(None, Some((&after(given), false))),
            _ => return None,
        })
    }

    fn parse(text: &str) -> Option<Self> {
        if let [low, "-", high] = text.split_whitespace().collect::<Vec<_>>()[..] {
            return Some(Self::new(
                Some((&Self::partial(low)?.0, true)),
                Some((&Self::partial(high)?.0, true)),
            ));
        }
        let mut interval = Self::default();
        let mut words = text.split_whitespace();
        while let Some(word) = words.next() {
            let version = word.trim_start_matches(['<', '>', '=', '~', '^']);
            let operator = &word[..word.len() - version.len()];
            let version = if version.is_empty() {
                words.next()?
            } else {
                version
            };
            interval = interval.intersection(Self::comparison(operator, version)?);
        }
        Some(interval)
    }
}

impl SemVerRange {
    pub fn parse(text: &str) -> Result<Self> {
        let intervals = text.split("||").map(Interval::parse).collect::<Option<_>>();
        let intervals =
            intervals.ok_or_else(|| error!("'{text}' is not a range of semantic versions"))?;
        Ok(Self(Arc::new((
            if text.is_empty() { "*" } else { text }.into(),
            intervals,
        ))))
    }

    pub fn exactly(version: &SemVer) -> Self {
        Self(Arc::new((
            format!("{version} - {version}").into(),
            vec![Interval::point(version)],
        )))
    }

    pub fn includes(&self, version: &SemVer) -> bool {
        self.0.1.iter().any(|interval| interval.includes(version))
    }

    /// With every limit spelt out, as `%p` shows it.
    pub fn normalized(&self) -> String {
        let limit = |sign: char, limit: &Limit| {
            format!(
                "{sign}{}{}",
                if limit.inclusive { "=" } else { "" },
                limit.version
            )
        };
        let text = |interval: &Interval| match (&interval.low, &interval.high) {
            (None, None) => "*".into(),
            (Some(low), Some(high)) if low == high && low.inclusive => low.version.to_string(),
            (Some(low), Some(high)) if low.version.precedence(&high.version).is_ge() => {
                "<0.0.0".into()
            }
            (Some(low), Some(high)) => format!("{} {}", limit('>', low), limit('<', high)),
            (Some(low), None) => limit('>', low),
            (None, Some(high)) => limit('<', high),
        };
        self.0.1.iter().map(text).collect::<Vec<_>>().join(" || ")
    }

    pub fn covers(&self, other: &Self) -> bool {
        other
            .0
            .1
            .iter()
            .all(|other| self.0.1.iter().any(|own| own.covers(other)))
    }
}

impl PartialEq for SemVerRange {
    fn eq(&self, other: &Self) -> bool {
        self.0.1 == other.0.1
    }
}

impl fmt::Display for SemVerRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_pick_their_versions() {
        let versions = ["0.2.5", "0.3.0", "1.2.3", "1.3.0", "2.0.0-rc1", "2.0.0"];
        for (range, wanted) in [
            ("> 1.2.3 < 2.0.0", "1.3.0"),
            ("<=1.2", "0.2.5 0.3.0 1.2.3"),
            ("~1.2 || ^0.2.3", "0.2.5 1.2.3"),
            ("1.x", "1.2.3 1.3.0"),
            ("0.3 - 1.2.3", "0.3.0 1.2.3"),
            (">=2.0.0-rc0", "2.0.0-rc1 2.0.0"),
        ] {
            let parsed = SemVerRange::parse(range).unwrap();
            let found: Vec<_> = versions
                .into_iter()
                .filter(|one| parsed.includes(&SemVer::parse(one).unwrap()))
                .collect();
            assert_eq!(found.join(" "), wanted, "{range}");
        }
    }
}
