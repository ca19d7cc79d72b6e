//! Which values an attribute takes.

use bunraku_value::Value;

use crate::values::text_of;

/// The rule for one value. Of an array, it is the rule for each element.
#[derive(Clone, Copy, Debug)]
pub enum Accepts {
    Anything,
    /// These words and their aliases, exactly as written.
    Words(&'static [&'static str]),
    /// Anything, and these words have a meaning of their own, as `latest` has beside a version.
    WordsOrAnything(&'static [&'static str]),
    /// `true`, `false`, `yes` and `no`: Puppet's `Parameter::Boolean`.
    Boolean,
    /// The attribute's aliases, and whatever passes the test.
    Tested {
        /// Completes "… must be", as in "an absolute path".
        expectation: &'static str,
        test: fn(&Value) -> bool,
    },
}

impl Accepts {
    /// Where Puppet takes no `yes` and no `no`.
    pub const TRUE_OR_FALSE: Self = Self::Words(&["true", "false"]);

    pub const ABSOLUTE_PATH: Self = Self::Tested {
        expectation: "an absolute path",
        test: |value| value.as_str().is_some_and(|path| path.starts_with('/')),
    };

    pub const STRING: Self = Self::Tested {
        expectation: "a string",
        test: Value::is_string,
    };

    pub const ONE_WORD: Self = Self::Tested {
        expectation: "one word, without white space",
        test: |value| {
            let word = value.as_str().unwrap_or_default();
            !word.is_empty() && !word.contains(|letter: char| letter.is_ascii_whitespace())
        },
    };

    /// Ruby plugins see these as symbols.
    pub fn words(self) -> &'static [&'static str] {
        match self {
            Self::Words(words) | Self::WordsOrAnything(words) => words,
            _ => &[],
        }
    }

    pub(crate) fn allows(self, value: &Value) -> bool {
        match self {
            Self::Anything | Self::WordsOrAnything(_) => true,
            Self::Words(words) => text_of(value).is_some_and(|word| words.contains(&word.as_str())),
            Self::Boolean => Self::Words(&["true", "false", "yes", "no"]).allows(value),
            Self::Tested { test, .. } => test(value.unwrapped()),
        }
    }

    pub(crate) fn expectation(self) -> String {
        match self {
            Self::Anything | Self::WordsOrAnything(_) => "anything".into(),
            Self::Words([first, second]) => format!("{first} or {second}"),
            Self::Words(words) => format!("one of {}", words.join(", ")),
            Self::Boolean => "true or false".into(),
            Self::Tested { expectation, .. } => expectation.into(),
        }
    }
}

pub(crate) fn boolean(word: &str) -> Option<bool> {
    let is = |other: &str| word.eq_ignore_ascii_case(other);
    if is("true") || is("yes") {
        Some(true)
    } else if is("false") || is("no") {
        Some(false)
    } else {
        None
    }
}
