//! The letters that a class gains where case is ignored, by Ruby's rules.
//!
//! The engine's rules are wider. By them `[\W]` would match `k`, since it holds the Kelvin sign.

use std::cell::LazyCell;
use std::sync::LazyLock;

use super::dialect::Rewritten;
use super::{RegexFlags, compile};
use crate::OrderedMap;

/// No later letter has a case.
const LAST_CASED: char = '\u{1e943}';

/// Letters that differ only by case.
struct Family {
    letters: Vec<char>,
    /// Their form of several letters, such as `ss` for `ß`.
    long_fold: Option<String>,
}

static ALL_FAMILIES: LazyLock<Vec<Family>> = LazyLock::new(|| families('A'..=LAST_CASED));
/// Enough for a class that holds only ASCII, and much quicker to make.
static ASCII_FAMILIES: LazyLock<Vec<Family>> =
    LazyLock::new(|| families(('A'..='z').chain(['ſ', '\u{212a}'])));

fn only(mut letters: impl ExactSizeIterator<Item = char>) -> Option<char> {
    letters.next().filter(|_| letters.len() == 0)
}

/// The form that all cases of a letter share.
pub(super) fn fold(letter: char) -> String {
    let small = only(letter.to_lowercase()).unwrap_or(letter);
    small.to_uppercase().flat_map(char::to_lowercase).collect()
}

fn families(letters: impl Iterator<Item = char>) -> Vec<Family> {
    let mut by_fold = OrderedMap::<String, Vec<char>>::default();
    // The dotless i is a case of `I` only in Turkish.
    for letter in letters.filter(|letter| *letter != 'ı' && has_other_case(*letter)) {
        by_fold.entry(fold(letter)).or_default().push(letter);
    }
    let family = |(fold, letters): (String, _)| Family {
        letters,
        long_fold: Some(fold).filter(|fold| fold.chars().count() > 1),
    };
    by_fold.into_iter().map(family).collect()
}

fn has_other_case(letter: char) -> bool {
    // Title case, as in `ǅ`, is neither of the two. These tests are much quicker than a conversion.
    let may_have_case = letter.is_lowercase() || letter.is_uppercase() || letter < '\u{2000}';
    may_have_case && !(letter.to_lowercase().eq([letter]) && letter.to_uppercase().eq([letter]))
}

#[derive(Default)]
pub(super) struct Folding {
    pub other_cases: String,
    /// The shortest first, as Ruby tries them.
    pub long_folds: Vec<&'static str>,
}

impl Folding {
    /// `crossing` are those of the `members` that may bring in a letter from the other side of
    /// ASCII's border. `may_be_one_letter` says that an intersection may have left just one.
    pub fn of(
        members: &str,
        crossing: &str,
        is_wide: bool,
        may_be_one_letter: bool,
    ) -> Rewritten<Self> {
        let class = |members| {
            let pattern = format!("[{members}]");
            compile(&pattern, &pattern, RegexFlags::default()).map_err(|_| "a class is not valid")
        };
        let members = class(members)?;
        let crossing = class(crossing)?;
        let holds =
            |class: &onig::Regex, letter: char| class.is_match(letter.encode_utf8(&mut [0; 4]));
        let families: &'static [Family] = if is_wide {
            &ALL_FAMILIES
        } else {
            &ASCII_FAMILIES
        };
        let is_one_letter = LazyCell::new(|| {
            let mut held = (char::MIN..=char::MAX).filter(|letter| holds(&members, *letter));
            may_be_one_letter && held.nth(1).is_none()
        });
        let mut folding = Self::default();
        for family in families {
            let letters = family.letters.iter().copied();
            let (held, others): (Vec<_>, Vec<_>) = letters.partition(|one| holds(&members, *one));
            if !held.is_empty() {
                folding.long_folds.extend(family.long_fold.as_deref());
            }
            for other in others {
                let brings =
                    |one: &char| one.is_ascii() == other.is_ascii() || holds(&crossing, *one);
                // Ruby notes a letter of Latin-1 where it never looks, so `[éa]` lacks `É`.
                // But it reads a class of one letter as that letter.
                let is_latin = matches!(other, '\u{80}'..='\u{ff}');
                if held.iter().any(brings) && (!is_latin || *is_one_letter) {
                    folding.other_cases.push(other);
                }
            }
        }
        folding.long_folds.sort_by_key(|fold| fold.chars().count());
        Ok(folding)
    }
}
