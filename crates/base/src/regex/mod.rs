//! Regular expressions in Ruby's dialect.
//!
//! This is the only module that knows the engine, Oniguruma, for which `dialect` rewrites each
//! pattern. Compiled patterns are cached for the whole process, and every search has a limit on
//! backtracking.

mod classes;
mod dialect;
mod escapes;
mod folding;
mod seams;

use std::fmt;
use std::ops::Range;

use std::sync::{Arc, LazyLock, OnceLock};

use onig::{MatchParam, RegexOptions, Region, SearchOptions, Syntax};
use parking_lot::RwLock;

use crate::{Diagnostic, Map, Result, Str, error};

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

impl RegexFlags {
    /// The letters of those that are on, or of those that are off.
    pub fn letters(self, on: bool) -> String {
        let all = [
            ('m', self.multiline),
            ('i', self.ignore_case),
            ('x', self.extended),
        ];
        let chosen = all.into_iter().filter(|(_, state)| *state == on);
        chosen.map(|(letter, _)| letter).collect()
    }
}

/// A compiled pattern, cheap to clone. Equal when source and flags are.
#[derive(Clone)]
pub struct Regex(Arc<Compiled>);

struct Compiled {
    source: Str,
    flags: RegexFlags,
    engine: onig::Regex,
    /// The pattern for text beyond ASCII, if that is another. It is compiled at first need.
    for_unicode_text: Option<(String, OnceLock<Result<onig::Regex>>)>,
    seams: seams::Seams,
}

fn invalid(source: &str, cause: &str) -> Diagnostic {
    error!("/{source}/ is not a valid regular expression: {cause}")
}

/// `pattern` is `source` in the engine's dialect.
fn compile(source: &str, pattern: &str, flags: RegexFlags) -> Result<onig::Regex> {
    let mut options = RegexOptions::REGEX_OPTION_NONE;
    options.set(RegexOptions::REGEX_OPTION_IGNORECASE, flags.ignore_case);
    options.set(RegexOptions::REGEX_OPTION_EXTEND, flags.extended);
    options.set(RegexOptions::REGEX_OPTION_MULTILINE, flags.multiline);
    onig::Regex::with_options(pattern, options, Syntax::ruby())
        .map_err(|cause| invalid(source, cause.description()))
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
        let translation = dialect::translate(source, flags).map_err(|why| invalid(source, why))?;
        let regex = Self(Arc::new(Compiled {
            source: key.0.clone(),
            flags,
            engine: compile(source, &translation.pattern, flags)?,
            for_unicode_text: translation
                .for_unicode_text
                .map(|pattern| (pattern, OnceLock::new())),
            seams: translation.seams,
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

    fn engine_for(&self, text: &str) -> Result<&onig::Regex> {
        if let Some(letter) = self.0.seams.doubtful_letter(text) {
            let source = self.source();
            let form = folding::fold(letter);
            return Err(error!(
                "/{source}/ ignores case, and might match '{letter}' with the parts of '{form}' \
                 that a repeat or a group joins, which is not supported"
            )
            .hint("spell out the cases, as in [sS], and do not ignore case"));
        }
        match &self.0.for_unicode_text {
            Some((pattern, engine)) if !text.is_ascii() => {
                let engine = engine.get_or_init(|| compile(self.source(), pattern, self.flags()));
                engine.as_ref().map_err(Diagnostic::clone)
            }
            _ => Ok(&self.0.engine),
        }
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
        let engine = self.engine_for(text)?;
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
    fn a_class_ignores_case_as_in_ruby() {
        assert!(!matches(r"(?i)[\W]", "skSK") && matches(r"(?i)[\W]", "ſ"));
        assert!(!matches(r"(?i)[\w]", "ſ") && matches(r"(?i)[a-z]", "ſ"));
        assert!(!matches(r"(?i)\A[\D]\z", "ss") && matches(r"(?i)\Aé[\D]\z", "éss"));
        assert!(matches("(?i)[é&&[^a]]", "É") && !matches("(?i)[éb&&[^a]]", "É"));
        assert!(matches(r"(?i)\p{Lu}", "a") && !matches(r"(?i)\P{Lu}", "a"));
    }

    #[test]
    fn a_long_fold_across_a_seam_is_refused() {
        let search = |pattern: &str, text| Regex::new(&format!("(?i){pattern}"))?.is_match(text);
        for pattern in ["s{2}", "[S]{2,}", "(?:sas){2}", "s(?:s)", "s{1}s", "sss"] {
            assert!(search(pattern, "aß").is_err(), "{pattern}");
            assert!(search(pattern, "ésssassas").unwrap(), "{pattern}");
        }
        for pattern in ["ss", "stras+|strasse", r"\w{2}", "(?:st)?ra{1,2}"] {
            assert!(search(pattern, "Straße").unwrap(), "{pattern}");
        }
    }

    #[test]
    fn what_the_engine_reads_otherwise_is_rewritten() {
        assert!(matches("[(?u)]", "u") && matches(r"\y\u{61 62}", "yab"));
        assert!(matches("(?x) a # [ \n b", "ab") && matches("(?=a)*^?b", "b"));
        assert!(matches(r"(?a)é\b", "éa") && !matches("(?a)[[:alpha:]]", "é"));
        assert!(matches("[[:punct:]]", "$") && !matches("[[:punct:]]", "€"));
        for refused in [
            r"[a[^\D]]",
            r"[\w-a]",
            r"[a-\d]",
            r"\x{61}",
            r"\xe9",
            "a{2,1}",
            "[]",
            "(?#",
        ] {
            assert!(Regex::new(refused).is_err(), "{refused}");
        }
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
