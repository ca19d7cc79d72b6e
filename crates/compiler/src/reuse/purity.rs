//! Which functions may be given an earlier result.

use bunraku_base::{Set, Str};

/// From the first line with one of these on, an instance variable belongs to an object that stays.
const LASTING_WORDS: [&str; 4] = ["create_function", "newfunction", "self", "module"];

pub enum Purity {
    /// Those that someone has vouched for.
    Named(Set<Str>),
    /// `generate`, and Ruby that shows no sign of state and has given the same result twice.
    Observed,
}

impl Purity {
    pub(super) fn allows(&self, function: &str) -> bool {
        match self {
            Self::Named(names) => names.contains(function),
            Self::Observed => true,
        }
    }
}

/// Whether Ruby code, outside whole-line comments, names a variable that outlives a call, or asks
/// for a cache. The instance variables of plain classes above the function belong to objects that a
/// call makes.
pub(crate) fn may_have_state(code: &str) -> bool {
    let lines: Vec<_> = code
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'))
        .collect();
    let is_lasting = |line: &&str| LASTING_WORDS.iter().any(|word| line.contains(word));
    let lasting = &lines[lines.iter().position(is_lasting).unwrap_or(0)..];
    names_variable(&lines, b'$')
        || names_variable(lasting, b'@')
        || lines
            .iter()
            .any(|line| line.contains("cache_param") || line.contains("@@"))
}

fn names_variable(lines: &[&str], sigil: u8) -> bool {
    let mut pairs = lines.iter().flat_map(|line| line.as_bytes().windows(2));
    pairs.any(|pair| pair[0] == sigil && matches!(pair[1], b'a'..=b'z' | b'_'))
}

#[cfg(test)]
mod tests {
    #[test]
    fn state_is_seen_wherever_it_outlives_a_call() {
        for (code, expected) in [
            ("# @param $x\ncreate_function { a =~ /b$/ && $1 }", false),
            (
                "class A\n def initialize = @a = 1\nend\ncreate_function { A.new }",
                false,
            ),
            (
                "class A\n def self.count = @a += 1\nend\ncreate_function { A.count }",
                true,
            ),
            ("class A\n @@a = 1\nend\ncreate_function { }", true),
            ("create_function do\n def f = @seen ||= {}\nend", true),
            ("$count = 0\nnewfunction { }", true),
            ("create_function { dispatch(:f) { cache_param } }", true),
        ] {
            assert_eq!(super::may_have_state(code), expected, "{code}");
        }
    }
}
