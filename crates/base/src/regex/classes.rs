//! Character classes, such as `[^a-z\d]`, and what they match where case is ignored.

use super::dialect::{Charset, Rewritten, Translator};
use super::escapes::{Escape, quoted};
use super::folding::Folding;
use crate::with_stack;

/// The engine's own takes in every symbol, and Ruby's only those of ASCII.
pub(super) const POSIX_PUNCTUATION: &str = r"[\p{P}$+<=>^`|~]";
const NOTHING: &str = "[a&&b]";
const NESTING_LIMIT: usize = 100;

/// A member of a class that stands for many letters.
pub(super) struct Set {
    /// As the engine writes it.
    pub text: String,
    /// It is known to hold nothing but ASCII.
    pub is_ascii: bool,
    /// Whether its `k` brings in the Kelvin sign where case is ignored, and its `ſ` brings in `s`.
    pub folds_across_ascii: bool,
}

impl Set {
    fn negated(self, is_negated: bool) -> Self {
        if !is_negated {
            return self;
        }
        Self {
            text: format!("[^{}]", self.text),
            is_ascii: false,
            ..self
        }
    }
}

#[derive(Default)]
pub(super) struct Class {
    is_negated: bool,
    /// What stands between its brackets, as the engine writes it.
    members: String,
    /// The same, without the sets that do not fold across ASCII.
    crossing: String,
    /// Those that it names one by one, or as the ends of ranges.
    letters: Vec<char>,
    has_sets: bool,
    /// It may hold more than ASCII, before it is negated.
    is_wide: bool,
    /// It holds `\D`, perhaps in an inner class.
    has_non_digits: bool,
}

/// What a `-` would follow.
#[derive(Clone, Copy, PartialEq)]
enum Latest {
    /// The class's start, `&&`, or a whole range.
    Nothing,
    Letter,
    /// The `-` of a range.
    Dash,
    Set,
}

impl Class {
    pub fn of(set: Set, is_negated: bool) -> Self {
        let mut class = Self {
            is_negated,
            ..Self::default()
        };
        class.add_set(set);
        class
    }

    pub fn text(&self) -> String {
        self.bracketed(&self.members)
    }

    fn bracketed(&self, members: &str) -> String {
        format!("[{}{members}]", if self.is_negated { "^" } else { "" })
    }

    fn push(&mut self, text: &str) {
        self.members.push_str(text);
        self.crossing.push_str(text);
    }

    fn add_letter(&mut self, letter: char) {
        self.push(&quoted(letter.encode_utf8(&mut [0; 4])));
        self.letters.push(letter);
        self.is_wide |= !letter.is_ascii();
    }

    fn add_set(&mut self, set: Set) {
        self.members += &set.text;
        self.crossing += if set.folds_across_ascii {
            &set.text
        } else {
            NOTHING
        };
        self.has_sets = true;
        self.is_wide |= !set.is_ascii;
    }

    fn add_class(&mut self, inner: &Self) -> Rewritten<()> {
        // By a fault of Ruby's, that would match every letter past ASCII too.
        if inner.is_negated && inner.has_non_digits {
            return Err("\\D is not supported in a negated class inside another");
        }
        self.has_non_digits |= inner.has_non_digits;
        self.members += &inner.text();
        self.crossing += &inner.bracketed(&inner.crossing);
        self.has_sets = true;
        self.is_wide |= inner.is_wide || inner.is_negated;
        Ok(())
    }

    /// Ruby reads `[s]` as `s`.
    pub fn only_letter(&self) -> Option<char> {
        match self.letters[..] {
            [letter] if !self.has_sets && !self.is_negated => Some(letter),
            _ => None,
        }
    }

    /// Whether the engine's way to ignore case gives what Ruby's does.
    pub fn folds_as_in_the_engine(&self) -> bool {
        let is_one_letter = self.letters.iter().all(|one| *one == self.letters[0]);
        !self.has_sets && (!self.is_wide || (is_one_letter && !self.is_negated))
    }

    /// A class with the other cases spelt out, and the longer texts that it matches too.
    pub fn folded(&self) -> Rewritten<(String, Vec<&'static str>)> {
        let may_be_one_letter = !self.is_negated && self.members.contains("&&");
        let folding = Folding::of(
            &self.members,
            &self.crossing,
            self.is_wide,
            may_be_one_letter,
        )?;
        let members = format!("[{}]{}", self.members, folding.other_cases);
        let long_folds = if self.is_negated {
            Vec::new()
        } else {
            folding.long_folds
        };
        Ok((format!("(?-i:{})", self.bracketed(&members)), long_folds))
    }
}

impl Translator<'_> {
    /// Takes what follows a `[`.
    pub fn class(&mut self) -> Rewritten<Class> {
        self.nested_class(0)
    }

    fn nested_class(&mut self, depth: usize) -> Rewritten<Class> {
        if depth > NESTING_LIMIT {
            return Err("its classes nest deeper than the limit");
        }
        let mut class = Class {
            is_negated: self.eat("^"),
            ..Class::default()
        };
        let mut latest = Latest::Nothing;
        // A `]` at the start is a member.
        while class.members.is_empty() || !self.eat("]") {
            let letter = self.next_letter().ok_or("a class is not closed")?;
            let is_last = self.rest.starts_with(']') || self.rest.starts_with("&&");
            let member = match letter {
                '-' if latest == Latest::Set && !is_last => {
                    return Err("a range in a class starts at a set, such as \\w");
                }
                '-' if latest == Latest::Letter && !is_last => {
                    class.push("-");
                    latest = Latest::Dash;
                    continue;
                }
                '&' if self.eat("&") => {
                    class.push("&&");
                    latest = Latest::Nothing;
                    continue;
                }
                '[' if let Some(set) = self.posix_bracket() => Escape::Set(set),
                '[' => {
                    class.add_class(&with_stack(|| self.nested_class(depth + 1))?)?;
                    continue;
                }
                '\\' => {
                    class.has_non_digits |= self.rest.starts_with('D');
                    self.escape(true)?
                }
                _ => Escape::Letters(letter.into()),
            };
            latest = class.add(member, latest)?;
        }
        Ok(class)
    }

    /// Takes the rest of `[:alpha:]` or `[:^alpha:]`.
    fn posix_bracket(&mut self) -> Option<Set> {
        let inside = self.rest.strip_prefix(':')?;
        let is_negated = inside.starts_with('^');
        let inside = &inside[usize::from(is_negated)..];
        let after = inside.trim_start_matches(|letter: char| letter.is_ascii_lowercase());
        let name = &inside[..inside.len() - after.len()];
        self.rest = after.strip_prefix(":]")?;
        let mut text = match name {
            "punct" => POSIX_PUNCTUATION.into(),
            _ => format!("[[:{name}:]]"),
        };
        let is_ascii = self.options.charset == Charset::Ascii;
        if is_ascii {
            text = format!("[{text}&&[[:ascii:]]]");
        }
        let set = Set {
            text,
            is_ascii,
            folds_across_ascii: !is_ascii && !matches!(name, "word" | "ascii"),
        };
        Some(set.negated(is_negated))
    }
}

impl Class {
    /// Gives what the next member follows.
    fn add(&mut self, member: Escape, mut latest: Latest) -> Rewritten<Latest> {
        match member {
            Escape::Letters(letters) => {
                for letter in letters.chars() {
                    self.add_letter(letter);
                    latest = if latest == Latest::Dash {
                        Latest::Nothing
                    } else {
                        Latest::Letter
                    };
                }
                return Ok(latest);
            }
            _ if latest == Latest::Dash => {
                return Err("a range in a class ends at a set, such as \\w");
            }
            Escape::Set(set) => self.add_set(set),
            Escape::Property { set, is_negated } => self.add_set(set.negated(is_negated)),
            Escape::Anchor(_) | Escape::Other(_) => return Err("a class can't hold this escape"),
        }
        Ok(Latest::Set)
    }
}
