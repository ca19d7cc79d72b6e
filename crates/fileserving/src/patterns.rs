//! Shell patterns for the names of files, as `ignore` and `matches` take them.

use bunraku_base::Str;

pub struct Patterns {
    patterns: Vec<glob::Pattern>,
    wildcards_match_dots: bool,
}

impl Patterns {
    pub fn new(texts: &[Str]) -> Self {
        let compile = |text: &Str| {
            let mut text = text.replace("[^", "[!");
            while text.contains("**") {
                text = text.replace("**", "*");
            }
            // An unclosed bracket matches nothing.
            glob::Pattern::new(&text).ok()
        };
        Self {
            patterns: texts.iter().filter_map(compile).collect(),
            wildcards_match_dots: false,
        }
    }

    /// Lets a wildcard match the dot at the start of a name.
    pub fn matching_dots(self) -> Self {
        Self {
            wildcards_match_dots: true,
            ..self
        }
    }

    pub fn matches(&self, name: &str) -> bool {
        let options = glob::MatchOptions {
            require_literal_leading_dot: !self.wildcards_match_dots,
            ..glob::MatchOptions::new()
        };
        self.patterns
            .iter()
            .any(|pattern| pattern.matches_with(name, options))
    }
}
