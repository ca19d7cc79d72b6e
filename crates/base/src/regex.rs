//! Regular expressions in Ruby's dialect.
//!
//! This is the only file that knows the engine, Oniguruma. Compiled patterns are cached for the
//! whole process, and every search has a limit on backtracking.

use std::fmt;
use std::ops::Range;
use std::str::Chars;
use std::sync::{Arc, LazyLock};

use onig::{MatchParam, RegexOptions, Region, SearchOptions, Syntax};
use parking_lot::RwLock;

use crate::{Map, Result, Str, error};

/// Steps of backtracking that one search may take.
const BACKTRACK_LIMIT: u32 = 100_000_000;
/// When the cache holds this many patterns, it is emptied.
const CACHE_LIMIT: usize = 10_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RegexFlags {
    /// Ruby's `i`.
    pub ignore_case: bool,
    /// Ruby's `x`: blanks and comments in the pattern mean nothing.
    pub extended: bool,
    /// Ruby's `m`: a dot matches a line break.
    pub multiline: bool,
}

/// A compiled pattern, cheap to clone. Equal when source and flags are.
#[derive(Clone)]
pub struct Regex(Arc<Compiled>);

struct Compiled {
    source: Str,
    flags: RegexFlags,
    engine: onig::Regex,
}

static CACHE: LazyLock<RwLock<Map<(Str, RegexFlags), Regex>>> = LazyLock::new(RwLock::default);

impl Regex {
    pub fn new(source: &str) -> Result<Self> {
        Self::with_flags(source, RegexFlags::default())
    }

    pub fn with_flags(source: &str, flags: RegexFlags) -> Result<Self> {
        let key = (Str::from(source), flags);
        if let Some(known) = CACHE.read().get(&key) {
            return Ok(known.clone());
        }
        let mut options = RegexOptions::REGEX_OPTION_NONE;
        options.set(RegexOptions::REGEX_OPTION_IGNORECASE, flags.ignore_case);
        options.set(RegexOptions::REGEX_OPTION_EXTEND, flags.extended);
        options.set(RegexOptions::REGEX_OPTION_MULTILINE, flags.multiline);
        let engine = onig::Regex::with_options(&for_engine(source), options, Syntax::ruby())
            .map_err(|cause| {
                error!(
                    "/{source}/ is not a valid regular expression: {}",
                    cause.description()
                )
            })?;
        let regex = Self(Arc::new(Compiled {
            source: key.0.clone(),
            flags,
            engine,
        }));
        let mut cache = CACHE.write();
        if cache.len() >= CACHE_LIMIT {
            cache.clear();
        }
        cache.insert(key, regex.clone());
        Ok(regex)
    }

    pub fn source(&self) -> &Str {
        &self.0.source
    }

    pub fn flags(&self) -> RegexFlags {
        self.0.flags
    }

    pub fn is_match(&self, text: &str) -> Result<bool> {
        self.search(text, 0, None)
    }

    pub fn captures(&self, text: &str) -> Result<Option<Captures>> {
        self.captures_at(text, 0)
    }

    /// The first match at or after the byte `start`. Anchors and look-behind still see the whole
    /// text.
    pub fn captures_at(&self, text: &str, start: usize) -> Result<Option<Captures>> {
        let mut region = Region::new();
        if !text.is_char_boundary(start) || !self.search(text, start, Some(&mut region))? {
            return Ok(None);
        }
        let groups = (0..region.len()).map(|group| region.pos(group));
        Ok(Some(Captures(groups.collect())))
    }

    /// Every match, as Ruby's `scan` and `gsub` step through them.
    pub fn all_captures(&self, text: &str) -> Result<Vec<Captures>> {
        let mut all = Vec::new();
        let mut start = 0;
        while let Some(found) = self.captures_at(text, start)? {
            let range = found.whole();
            // After an empty match, move on by one character, or it would be found for ever.
            let step = if range.is_empty() {
                text[range.end..].chars().next().map_or(1, char::len_utf8)
            } else {
                0
            };
            start = range.end + step;
            all.push(found);
        }
        Ok(all)
    }

    /// The names of groups, each with the numbers that it stands for, in the pattern's order.
    pub fn group_names(&self) -> Vec<(Str, Vec<usize>)> {
        let mut names = Vec::new();
        self.0.engine.foreach_name(|name, numbers| {
            let numbers: Vec<_> = numbers.iter().map(|&number| number as usize).collect();
            names.push((Str::from(name), numbers));
            true
        });
        names.sort_by_key(|(_, numbers)| numbers.first().copied());
        names
    }

    #[allow(unsafe_code)]
    fn search(&self, text: &str, start: usize, region: Option<&mut Region>) -> Result<bool> {
        let mut limits = MatchParam::default();
        limits.set_retry_limit_in_match(BACKTRACK_LIMIT);
        // SAFETY: the pointer is that of `limits`, which is alive. The call only sets a field.
        unsafe {
            onig_sys::onig_set_retry_limit_in_search_of_match_param(
                limits.as_raw(),
                BACKTRACK_LIMIT.into(),
            )
        };
        let options = SearchOptions::SEARCH_OPTION_NONE;
        let engine = &self.0.engine;
        match engine.search_with_param(text, start, text.len(), options, region, limits) {
            Ok(found) => Ok(found.is_some()),
            Err(cause) => Err(error!(
                "/{}/ went past the limit of matching: {}",
                self.source(),
                cause.description()
            )),
        }
    }
}

/// Rewrites a pattern so that the engine reads it as Ruby does.
///
/// Ruby's `\w`, `\d` and `\s` match ASCII only, unless the option `u` is on. The engine's always
/// match Unicode, and it knows neither that option nor `d`, which turns it off.
fn for_engine(source: &str) -> String {
    let mut pattern = String::with_capacity(source.len());
    let mut letters = source.chars();
    let mut is_unicode = false;
    // For each open group, whether `u` was on outside it.
    let mut outer = Vec::new();
    while let Some(letter) = letters.next() {
        let escaped = if letter == '\\' { letters.next() } else { None };
        match (letter, escaped) {
            ('(', _) => match GroupOptions::take(&mut letters) {
                None => {
                    outer.push(is_unicode);
                    pattern.push('(');
                }
                Some(options) => {
                    if options.opens_group {
                        outer.push(is_unicode);
                    }
                    is_unicode = options.is_unicode().unwrap_or(is_unicode);
                    options.write_for_engine(&mut pattern);
                }
            },
            (')', _) => {
                is_unicode = outer.pop().unwrap_or(is_unicode);
                pattern.push(')');
            }
            (_, Some('w')) if !is_unicode => pattern.push_str("[a-zA-Z0-9_]"),
            (_, Some('W')) if !is_unicode => pattern.push_str("[^a-zA-Z0-9_]"),
            (_, Some('d')) if !is_unicode => pattern.push_str("[0-9]"),
            (_, Some('D')) if !is_unicode => pattern.push_str("[^0-9]"),
            (_, Some('s')) if !is_unicode => pattern.push_str(r"[\x20\t\r\n\f\v]"),
            (_, Some('S')) if !is_unicode => pattern.push_str(r"[^\x20\t\r\n\f\v]"),
            (_, Some('u')) if letters.as_str().starts_with('{') => pattern.push_str(r"\x"),
            _ => {
                pattern.push(letter);
                pattern.extend(escaped);
            }
        }
    }
    pattern
}

/// The options in `(?iu:…)` or `(?iu)`.
struct GroupOptions<'a> {
    letters: &'a str,
    /// True for `(?iu:…)`. The other form changes the options of the group that it stands in.
    opens_group: bool,
}

impl<'a> GroupOptions<'a> {
    /// Takes the options that follow a `(`, with their `:` or `)`, if there are any.
    fn take(after_paren: &mut Chars<'a>) -> Option<Self> {
        let text = after_paren.as_str().strip_prefix('?')?;
        let (letters, rest) = text.split_at(text.find(|flag| !"imxdu-".contains(flag))?);
        if letters.is_empty() {
            return None;
        }
        *after_paren = rest.strip_prefix([':', ')'])?.chars();
        Some(Self {
            letters,
            opens_group: rest.starts_with(':'),
        })
    }

    /// `None` if the options have neither `u` nor `d`. Of the two, the last one counts.
    fn is_unicode(&self) -> Option<bool> {
        let at = self.letters.rfind(['d', 'u'])?;
        Some(self.letters[at..].starts_with('u'))
    }

    fn write_for_engine(&self, pattern: &mut String) {
        let known = self.letters.replace(['d', 'u'], "");
        if self.opens_group {
            pattern.extend(["(?", &known, ":"]);
        } else if !known.is_empty() {
            pattern.extend(["(?", &known, ")"]);
        }
    }
}

impl PartialEq for Regex {
    fn eq(&self, other: &Self) -> bool {
        self.source() == other.source() && self.flags() == other.flags()
    }
}

impl Eq for Regex {}

impl std::hash::Hash for Regex {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.source().hash(state);
    }
}

impl fmt::Debug for Regex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "/{}/", self.source())
    }
}

/// Where a match and its groups lie in the text that was searched.
#[derive(Clone, Debug)]
pub struct Captures(Vec<Option<(usize, usize)>>);

impl Captures {
    pub fn whole(&self) -> Range<usize> {
        self.range(0).unwrap_or_default()
    }

    /// `None` for a group that took no part in the match.
    pub fn range(&self, group: usize) -> Option<Range<usize>> {
        let (start, end) = (*self.0.get(group)?)?;
        Some(start..end)
    }

    pub fn get<'t>(&self, text: &'t str, group: usize) -> Option<&'t str> {
        text.get(self.range(group)?)
    }

    /// The whole match, then each group.
    pub fn groups<'t>(&self, text: &'t str) -> impl ExactSizeIterator<Item = Option<&'t str>> {
        (0..self.0.len()).map(move |group| self.get(text, group))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(pattern: &str, text: &str) -> bool {
        Regex::new(pattern).unwrap().is_match(text).unwrap()
    }

    #[test]
    fn shorthand_classes_are_ascii() {
        assert!(matches(r"\A[\w-]+\z", "a-b_1"));
        assert!(!matches(r"\A\w+\z", "né"));
        assert!(matches(r"\A[[:alpha:]]+\z", "né"));
        assert!(matches(r"\A(?u:\w)(?iu)\wA\z", "ééa") && !matches(r"((?u))\w", "é"));
        assert!(matches(r"\A\\d\z", r"\d"));
    }

    #[test]
    fn empty_matches_step_over_whole_characters() {
        let all = Regex::new("x*").unwrap().all_captures("éx").unwrap();
        assert_eq!(
            all.iter().map(Captures::whole).collect::<Vec<_>>(),
            [0..0, 2..3, 3..3]
        );
    }
}
