//! The kinds of setting. A kind has a [`Syntax`], which takes text to the value that `$settings`
//! shows, and a Rust type, which is what [`Settings::get`](crate::Settings::get) gives.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bunraku_base::{Result, Str, error};
use bunraku_value::Value;

use crate::Setting;

pub trait Kind {
    type Value;
    const SYNTAX: Syntax;

    fn read(value: Value) -> Self::Value;
}

/// Each row is `Kind: Syntax => Rust type, the function that gives it`.
macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident: $syntax:ident => $value:ty, $read:expr;)+) => {$(
        $(#[$doc])*
        pub enum $kind {}

        impl Kind for $kind {
            type Value = $value;
            const SYNTAX: Syntax = Syntax::$syntax;

            fn read(value: Value) -> $value {
                $read(&value)
            }
        }
    )+};
}

kinds! {
    Switch: Switch => bool, Value::is_truthy;
    Text: Text => Str, text;
    /// One of the words that the table lists.
    Choice: Choice => Str, text;
    NodeName: NodeName => Str, text;
    /// Text that is `None` when it is empty or `none`.
    TextOrNone: Text => Option<Str>, optional_text;
    /// The same, and `$settings` shows `undef` for empty text.
    OptionalText: OptionalText => Option<Str>, optional_text;
    /// The same as `TextOrNone`, and `$` means nothing in it.
    Verbatim: Verbatim => Option<Str>, optional_text;
    Number: Number => i64, |value: &Value| value.as_int().unwrap_or_default();
    /// A number that counts something, so a negative one is zero.
    Count: Number => usize, |value| fitting(value).unwrap_or(0);
    /// `None` for a number that is no port.
    Port: Number => Option<u16>, fitting;
    Time: Time => Duration, duration;
    /// A time, or `unlimited`, which is `Duration::MAX`.
    Lifetime: Lifetime => Duration, duration;
    File: File => PathBuf, |value| text(value).as_str().into();
    OptionalFile: File => Option<PathBuf>, |value: &Value| value.as_str().map(PathBuf::from);
    SearchPath: SearchPath => Vec<PathBuf>, folders;
    List: List => Vec<Str>, words;
    /// A list that `$settings` shows as the text that was given, as Puppet does.
    CommaText: Text => Vec<Str>, words;
    /// The same, and `$settings` shows `undef` for empty text.
    OptionalCommaText: OptionalText => Vec<Str>, words;
}

fn text(value: &Value) -> Str {
    value.to_string().into()
}

fn optional_text(value: &Value) -> Option<Str> {
    Some(text(value)).filter(|text| !text.is_empty() && text != "none")
}

fn fitting<N: TryFrom<i64>>(value: &Value) -> Option<N> {
    value.as_int()?.try_into().ok()
}

fn duration(value: &Value) -> Duration {
    value.as_int().map_or(Duration::MAX, |seconds| {
        Duration::from_secs(seconds.unsigned_abs())
    })
}

fn folders(value: &Value) -> Vec<PathBuf> {
    text(value)
        .split(':')
        .filter(|path| !path.is_empty())
        .map(PathBuf::from)
        .collect()
}

fn words(value: &Value) -> Vec<Str> {
    value
        .as_slice()
        .iter()
        .flat_map(|part| split(&part.to_string()))
        .collect()
}

/// How a setting is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Syntax {
    Switch,
    Text,
    Verbatim,
    OptionalText,
    Choice,
    NodeName,
    Number,
    Time,
    Lifetime,
    File,
    SearchPath,
    List,
}

impl Setting {
    /// `text` has its references replaced already.
    pub(crate) fn parse(&self, text: &str) -> Result<Value> {
        let value = match self.syntax {
            Syntax::Switch => text.to_lowercase().parse::<bool>().ok().map(Value::from),
            Syntax::OptionalText | Syntax::File if text.is_empty() => Some(Value::Undef),
            Syntax::Text | Syntax::Verbatim | Syntax::OptionalText => Some(text.into()),
            Syntax::Choice if self.choices.contains(&text) => Some(text.into()),
            Syntax::NodeName if is_node_name(text) => Some(text.into()),
            Syntax::Choice | Syntax::NodeName => None,
            Syntax::Number => text.parse::<i64>().ok().map(Value::from),
            Syntax::Lifetime if text == "unlimited" => Some(f64::INFINITY.into()),
            Syntax::Time | Syntax::Lifetime => {
                bunraku_base::duration(text).map(|time| (time.as_secs() as i64).into())
            }
            Syntax::File => Some(absolute(text).into()),
            Syntax::SearchPath => {
                let folders = text.split(':').filter(|path| !path.is_empty());
                Some(folders.map(absolute).collect::<Vec<_>>().join(":").into())
            }
            Syntax::List => Some(split(text).into_iter().collect()),
        };
        value.ok_or_else(|| {
            error!(
                "the setting '{}' takes {}, not '{text}'",
                self.name,
                self.expectation()
            )
        })
    }

    fn expectation(&self) -> String {
        match self.syntax {
            Syntax::Switch => "true or false".into(),
            Syntax::Text | Syntax::Verbatim | Syntax::OptionalText => "text".into(),
            Syntax::Choice => self.choices.join(", "),
            Syntax::NodeName => "a name in lower case, without '/'".into(),
            Syntax::Number => "a whole number".into(),
            Syntax::Time => "a time such as 30s, 5m, 2h, 1d or 1y".into(),
            Syntax::Lifetime => "a time such as 30s, 5m or 1d, or unlimited".into(),
            Syntax::File => "a path".into(),
            Syntax::SearchPath => "paths with ':' between them".into(),
            Syntax::List => "words with ',' between them".into(),
        }
    }
}

fn is_node_name(text: &str) -> bool {
    let is_unfit = |letter: char| letter.is_uppercase() || letter.is_control() || letter == '/';
    !text.is_empty() && !text.contains(is_unfit)
}

fn split(text: &str) -> Vec<Str> {
    text.split(',')
        .map(str::trim)
        .filter(|part| !part.is_empty())
        .map(Str::from)
        .collect()
}

/// Resolves `~`, `.` and `..` by the text alone, since the path may not exist yet.
fn absolute(text: &str) -> String {
    let path = if let Ok(rest) = Path::new(text).strip_prefix("~")
        && let Some(home) = std::env::home_dir()
    {
        home.join(rest)
    } else {
        text.into()
    };
    bunraku_system::normalized(&path)
        .to_string_lossy()
        .into_owned()
}
