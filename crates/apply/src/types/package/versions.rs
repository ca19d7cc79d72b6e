//! How each packaging system orders versions, and ranges of them.

use std::cmp::Ordering;

pub type Compare = fn(&str, &str) -> Ordering;

fn split_while(text: &str, belongs: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|letter| !belongs(letter)).unwrap_or(text.len()))
}

fn numerically(a: &str, b: &str) -> Ordering {
    let a = a.trim_start_matches('0');
    let b = b.trim_start_matches('0');
    (a.len(), a).cmp(&(b.len(), b))
}

/// The parts of `epoch:version-release`.
struct Parts<'a> {
    epoch: Option<&'a str>,
    version: &'a str,
    release: Option<&'a str>,
}

fn parts(text: &str) -> Parts<'_> {
    let (epoch, rest) = match text.split_once(':') {
        Some((epoch, rest)) => (Some(epoch), rest),
        None => (None, text),
    };
    let (version, release) = match rest.rsplit_once('-') {
        Some((version, release)) => (version, Some(release)),
        None => (rest, None),
    };
    Parts {
        epoch,
        version,
        release,
    }
}

pub fn debian(a: &str, b: &str) -> Ordering {
    let a = parts(a);
    let b = parts(b);
    numerically(a.epoch.unwrap_or("0"), b.epoch.unwrap_or("0"))
        .then_with(|| debian_part(a.version, b.version))
        .then_with(|| debian_part(a.release.unwrap_or_default(), b.release.unwrap_or_default()))
}

fn debian_part<'a>(mut a: &'a str, mut b: &'a str) -> Ordering {
    // A tilde comes before the end, and letters before other signs.
    let weights = |text: &str| -> Vec<i32> {
        let weight = |byte: u8| {
            if byte == b'~' {
                -1
            } else {
                i32::from(byte) + if byte.is_ascii_alphabetic() { 0 } else { 256 }
            }
        };
        text.bytes().map(weight).chain([0]).collect()
    };
    while !a.is_empty() || !b.is_empty() {
        let [(a_text, a_rest), (b_text, b_rest)] =
            [a, b].map(|text| split_while(text, |letter| !letter.is_ascii_digit()));
        let [(a_number, a_rest), (b_number, b_rest)] =
            [a_rest, b_rest].map(|text| split_while(text, |letter| letter.is_ascii_digit()));
        match weights(a_text)
            .cmp(&weights(b_text))
            .then_with(|| numerically(a_number, b_number))
        {
            Ordering::Equal => {
                a = a_rest;
                b = b_rest;
            }
            decided => return decided,
        }
    }
    Ordering::Equal
}

/// An epoch or a release that `wanted` leaves out does not count.
pub fn rpm(have: &str, wanted: &str) -> Ordering {
    let have = parts(have);
    let wanted = parts(wanted);
    let epoch = wanted.epoch.map_or(Ordering::Equal, |epoch| {
        numerically(have.epoch.unwrap_or("0"), epoch)
    });
    let release = || {
        wanted.release.map_or(Ordering::Equal, |release| {
            rpm_part(have.release.unwrap_or_default(), release)
        })
    };
    epoch
        .then_with(|| rpm_part(have.version, wanted.version))
        .then_with(release)
}

/// For ranges, as in Puppet: no epoch is epoch 0, and `1.0-1` is above `1.0`.
pub fn rpm_strictly(a: &str, b: &str) -> Ordering {
    let a = parts(a);
    let b = parts(b);
    numerically(a.epoch.unwrap_or("0"), b.epoch.unwrap_or("0"))
        .then_with(|| rpm_part(a.version, b.version))
        .then_with(|| rpm_part(a.release.unwrap_or_default(), b.release.unwrap_or_default()))
}

/// A piece of a version. The variants are in rpm's order.
#[derive(PartialEq, Eq, PartialOrd, Ord, Clone, Copy)]
enum Segment<'a> {
    Tilde,
    End,
    Caret,
    Word(&'a str),
    /// With its length, so that it compares by value.
    Number(usize, &'a str),
}

fn segments(mut text: &str) -> Vec<Segment<'_>> {
    let mut found = Vec::new();
    while let Some(first) = text.chars().next() {
        let (run, rest) = match first {
            '0'..='9' => split_while(text, |letter| letter.is_ascii_digit()),
            'a'..='z' | 'A'..='Z' => split_while(text, |letter| letter.is_ascii_alphabetic()),
            _ => text.split_at(first.len_utf8()),
        };
        let digits = run.trim_start_matches('0');
        found.extend(match first {
            '0'..='9' => Some(Segment::Number(digits.len(), digits)),
            '~' => Some(Segment::Tilde),
            '^' => Some(Segment::Caret),
            'a'..='z' | 'A'..='Z' => Some(Segment::Word(run)),
            _ => None,
        });
        text = rest;
    }
    found
}

fn rpm_part(a: &str, b: &str) -> Ordering {
    segments(a)
        .into_iter()
        .chain([Segment::End])
        .cmp(segments(b).into_iter().chain([Segment::End]))
}

/// A piece of the version of a gem or a Python package. The variants are in their order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Piece<'a> {
    Development,
    Prerelease(&'a str),
    Zero,
    Post,
    /// With its length, so that it compares by value.
    Number(usize, &'a str),
}

fn piece<'a>(segment: Option<&Segment<'a>>) -> Piece<'a> {
    match segment.copied() {
        Some(Segment::Word("dev")) => Piece::Development,
        Some(Segment::Word("post")) => Piece::Post,
        Some(Segment::Word(word)) => Piece::Prerelease(word),
        Some(Segment::Number(length @ 1.., digits)) => Piece::Number(length, digits),
        _ => Piece::Zero,
    }
}

/// The order of gems and Python packages. Missing numbers are zero, and a word other than `post`
/// marks a prerelease.
pub fn dotted(a: &str, b: &str) -> Ordering {
    let a = segments(a);
    let b = segments(b);
    (0..a.len().max(b.len()))
        .map(|index| piece(a.get(index)).cmp(&piece(b.get(index))))
        .find(|order| order.is_ne())
        .unwrap_or(Ordering::Equal)
}

/// Bounds that all hold, each an operator and a version.
pub struct Range<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Range<'a> {
    /// Puppet's form, such as `>=1.0 <2.0`. `None` for all else, which is taken as a version.
    pub fn parse(text: &'a str) -> Option<Self> {
        let bound = |word: &'a str| {
            let (operator, version) = split_while(word, |letter| "<>=".contains(letter));
            let is_valid = matches!(operator, "<" | "<=" | ">" | ">=")
                && !version.is_empty()
                && !version.contains(',');
            is_valid.then_some((operator, version))
        };
        let bounds: Vec<_> = text.split_whitespace().map(bound).collect::<Option<_>>()?;
        (!bounds.is_empty()).then_some(Self(bounds))
    }

    /// Also RubyGems' own form, such as `~> 1.2, != 1.2.5`. `None` for a plain version.
    pub fn parse_for_gem(text: &'a str) -> Option<Self> {
        let mut bounds = Vec::new();
        let mut rest = text.trim();
        while !rest.is_empty() {
            let operator = [">=", "<=", "!=", "~>", ">", "<", "="]
                .into_iter()
                .find(|operator| rest.starts_with(operator))?;
            let (version, after) = split_while(rest[operator.len()..].trim_start(), |letter| {
                !matches!(letter, ' ' | ',')
            });
            bounds.push((operator, version));
            rest = after.trim_start_matches([' ', ',']);
        }
        (!bounds.is_empty()).then_some(Self(bounds))
    }

    pub fn includes(&self, version: &str, compare: Compare) -> bool {
        self.0.iter().all(|&(operator, bound)| {
            let order = compare(version, bound);
            match operator {
                ">=" => order.is_ge(),
                "<=" => order.is_le(),
                ">" => order.is_gt(),
                "<" => order.is_lt(),
                "!=" => order.is_ne(),
                "~>" => {
                    let stem = bound.rsplit_once('.').map_or(bound, |(stem, _)| stem);
                    order.is_ge() && format!("{version}.").starts_with(&format!("{stem}."))
                }
                _ => order.is_eq(),
            }
        })
    }

    pub fn with_commas(&self) -> String {
        self.0
            .iter()
            .map(|(operator, bound)| format!("{operator}{bound}"))
            .collect::<Vec<_>>()
            .join(",")
    }

    pub fn best<'v>(
        &self,
        versions: impl Iterator<Item = &'v str>,
        compare: Compare,
    ) -> Option<&'v str> {
        versions
            .filter(|version| self.includes(version, compare))
            .max_by(|a, b| compare(a, b))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_system_has_its_order() {
        let table: [(Compare, &[&str]); 3] = [
            (
                debian,
                &[
                    "1.0~rc1", "1.0", "1.0-1", "1.0a", "1.0+b1", "1.9", "1.10", "1:0.1",
                ],
            ),
            (
                rpm,
                &[
                    "0:1.0~rc1-1",
                    "0:1.0-1",
                    "0:1.0-1.el9",
                    "0:1.0^git-1",
                    "0:1.0a-1",
                    "0:1.0.1-1",
                    "1:0.1-1",
                ],
            ),
            (
                dotted,
                &[
                    "1.0.dev1",
                    "1.0a1",
                    "1.0rc1",
                    "1.0",
                    "1.0.post1",
                    "1.0.1",
                    "1.10",
                ],
            ),
        ];
        for (compare, ascending) in table {
            for pair in ascending.windows(2) {
                assert!(
                    compare(pair[0], pair[1]).is_lt() && compare(pair[1], pair[0]).is_gt(),
                    "{pair:?}"
                );
            }
        }
        assert!(rpm("2:1.0-5.el9", "1.0").is_eq() && dotted("1.0", "1.0.0").is_eq());
    }

    #[test]
    fn a_range_picks_its_highest() {
        let best = |range| {
            Range::parse_for_gem(range)
                .unwrap()
                .best(["1.2", "1.10", "2.0"].into_iter(), dotted)
        };
        assert_eq!(
            [best(">=1.0 <2.0"), best("~> 1.1, != 1.10"), best(">2.0")],
            [Some("1.10"), Some("1.2"), None]
        );
        for text in ["1.0", ">= 1.0", "=1.0", ">=1,<2"] {
            assert!(Range::parse(text).is_none(), "{text}");
        }
        let up_to = Range::parse("<=1.5").unwrap();
        assert!(up_to.includes("1.4-1", rpm_strictly) && !up_to.includes("1.5-1", rpm_strictly));
    }
}
