//! Semantic versions and ranges of them, in the syntax of `metadata.json`.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use bunraku_base::{Result, Str, error};

use crate::number::all_digits;
use crate::text::cut;

/// A version such as `1.2.3-rc1+build5`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SemVer(Arc<Parts>);

#[derive(Debug, PartialEq, Eq)]
struct Parts {
    numbers: [u64; 3],
    prerelease: Str,
    build: Str,
}

/// A number of a version, which may have no leading zero.
fn number(text: &str) -> Option<u64> {
    if !all_digits(text) || has_leading_zero(text) {
        return None;
    }
    text.parse().ok()
}

fn has_leading_zero(digits: &str) -> bool {
    digits.len() > 1 && digits.starts_with('0')
}

/// Splits `1.2.3-pre+build`, checking the last two parts.
fn split(text: &str) -> Option<(&str, &str, &str)> {
    let is_word = |word: &str| {
        !word.is_empty()
            && word
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    let is_prerelease_word =
        |word: &str| is_word(word) && !(all_digits(word) && has_leading_zero(word));
    let (rest, build) = cut(text, '+');
    let (numbers, pre) = cut(rest, '-');
    let valid = pre.is_none_or(|pre| pre.split('.').all(is_prerelease_word))
        && build.is_none_or(|build| build.split('.').all(is_word));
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
        // Numbers come before other words, and of two numbers the shorter is the smaller.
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
        if !prerelease.is_empty() {
            write!(f, "-{prerelease}")?;
        }
        if !build.is_empty() {
            write!(f, "+{build}")?;
        }
        Ok(())
    }
}

/// A set of versions, such as `>= 1.2.0 < 2.0.0 || 3.x`.
#[derive(Clone, Debug)]
pub struct SemVerRange(Arc<Range>);

#[derive(Debug)]
struct Range {
    written: Str,
    /// One for each alternative between `||`.
    intervals: Vec<Interval>,
}

/// The versions between two limits. A side without a limit is open.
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
    fn inclusive(version: &SemVer) -> Self {
        Self {
            version: version.clone(),
            inclusive: true,
        }
    }

    fn exclusive(version: &SemVer) -> Self {
        Self {
            version: version.clone(),
            inclusive: false,
        }
    }

    /// Whether this limit admits all that `other` admits. `inward` is how an admitted version
    /// compares with the limit: greater for a low limit, and less for a high one.
    fn admits(&self, other: &Limit, inward: Ordering) -> bool {
        let order = other.version.precedence(&self.version);
        order == inward || (order.is_eq() && (self.inclusive || !other.inclusive))
    }
}

impl Interval {
    fn between(low: Limit, high: Limit) -> Self {
        Self {
            low: Some(low),
            high: Some(high),
        }
    }

    fn above(low: Limit) -> Self {
        Self {
            low: Some(low),
            high: None,
        }
    }

    fn below(high: Limit) -> Self {
        Self {
            low: None,
            high: Some(high),
        }
    }

    fn point(version: &SemVer) -> Self {
        Self::between(Limit::inclusive(version), Limit::inclusive(version))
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
        // A range of one version asks for its very build, too.
        if self.low == self.high
            && let Some(limit) = &self.low
            && limit.version != *version
        {
            return false;
        }
        self.covers(&Self::point(version))
            && (version.0.prerelease.is_empty()
                || *self == Self::default()
                || self.low.iter().chain(&self.high).any(invites))
    }

    /// Reads a version that may be incomplete, such as `1.2` or `1.x`. Gives it with zeros for what
    /// is left out, and how many numbers were given.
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
        let is_short = words.len() < 3 && prerelease.is_empty() && build.is_empty();
        if words.len() != 3 && !is_short {
            return None;
        }
        Some((SemVer::new(numbers, prerelease, build), given.len()))
    }

    /// The versions that one comparison admits, such as `>=1.2` or `~1.2.3`.
    fn comparison(operator: &str, text: &str) -> Option<Self> {
        let (version, given) = Self::partial(text)?;
        let numbers = version.numbers();
        // The first version that differs within the first `count` numbers: 1.3.0 for 1.2.3 and 2.
        let after = |count: usize| {
            let next = [0, 1, 2].map(|at| match (at + 1).cmp(&count) {
                Ordering::Less => numbers[at],
                Ordering::Equal => numbers[at].saturating_add(1),
                Ordering::Greater => 0,
            });
            SemVer::new(next, "", "")
        };
        let up_to =
            |count| Self::between(Limit::inclusive(&version), Limit::exclusive(&after(count)));
        Some(match (operator, given) {
            ("" | "=" | "~" | "~>" | "~=" | "^" | ">=" | "<=", 0) => Self::default(),
            (">", 0) => Self::below(Limit::exclusive(&version)),
            ("", _) if text.starts_with('v') => return None,
            ("" | "=", 3) => Self::point(&version),
            ("" | "=" | "~" | "~>" | "~=", _) => up_to(given.min(2)),
            ("^", _) => up_to(if numbers[0] == 0 { given.min(2) } else { 1 }),
            (">=", _) => Self::above(Limit::inclusive(&version)),
            (">", 3) => Self::above(Limit::exclusive(&version)),
            (">", _) => Self::above(Limit::inclusive(&after(given))),
            ("<", _) => Self::below(Limit::exclusive(&version)),
            ("<=", 3) => Self::below(Limit::inclusive(&version)),
            ("<=", _) => Self::below(Limit::exclusive(&after(given))),
            _ => return None,
        })
    }

    fn parse(text: &str) -> Option<Self> {
        if let [low, "-", high] = text.split_whitespace().collect::<Vec<_>>()[..] {
            let (low, _) = Self::partial(low)?;
            let (high, _) = Self::partial(high)?;
            return Some(Self::between(
                Limit::inclusive(&low),
                Limit::inclusive(&high),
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
        let written = if text.is_empty() { "*" } else { text }.into();
        Ok(Self(Arc::new(Range { written, intervals })))
    }

    /// As in Puppet, its text has the two limits the wrong way round.
    pub(crate) fn between(min: Option<SemVer>, max: Option<SemVer>, excludes_max: bool) -> Self {
        let low = min.as_ref().map_or("0.0.0-".into(), SemVer::to_string);
        let high = max
            .as_ref()
            .map_or("Infinity.0.0".into(), SemVer::to_string);
        let written = if excludes_max {
            format!(">={high} <{low}")
        } else {
            format!("{high} - {low}")
        };
        let interval = Interval {
            low: min.as_ref().map(Limit::inclusive),
            high: max.map(|version| Limit {
                version,
                inclusive: !excludes_max,
            }),
        };
        Self(Arc::new(Range {
            written: written.into(),
            intervals: vec![interval],
        }))
    }

    pub fn exactly(version: &SemVer) -> Self {
        Self(Arc::new(Range {
            written: format!("{version} - {version}").into(),
            intervals: vec![Interval::point(version)],
        }))
    }

    pub fn includes(&self, version: &SemVer) -> bool {
        self.0
            .intervals
            .iter()
            .any(|interval| interval.includes(version))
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
        let alternatives: Vec<_> = self.0.intervals.iter().map(text).collect();
        alternatives.join(" || ")
    }

    pub fn covers(&self, other: &Self) -> bool {
        let is_covered = |other| self.0.intervals.iter().any(|own| own.covers(other));
        other.0.intervals.iter().all(is_covered)
    }
}

impl PartialEq for SemVerRange {
    fn eq(&self, other: &Self) -> bool {
        self.0.intervals == other.0.intervals
    }
}

impl fmt::Display for SemVerRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.written)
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
