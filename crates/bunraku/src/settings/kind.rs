//! The kinds of value that settings take.

use std::path::{Component, Path, PathBuf};

use bunraku_base::{Result, Str, error};
use bunraku_value::Value;

use super::Setting;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Switch,
    Text,
    /// Text in which `$` means nothing.
    Verbatim,
    /// Text that is undef when empty.
    Optional,
    LowerCase,
    Number,
    Time,
    /// A time, or `unlimited`.
    Lifetime,
    File,
    /// Folders with `:` between them.
    SearchPath,
    List,
    OneOf(&'static [&'static str]),
}

impl Kind {
    pub fn describe(self) -> String {
        match self {
            Self::Switch => "true or false".into(),
            Self::Text | Self::Verbatim | Self::Optional => "text".into(),
            Self::LowerCase => "a name in lower case, without '/'".into(),
            Self::Number => "a whole number".into(),
            Self::Time => "a time such as 30s, 5m, 2h, 1d or 1y".into(),
            Self::Lifetime => "a time such as 30s, 5m or 1d, or unlimited".into(),
            Self::File => "a path".into(),
            Self::SearchPath => "paths with ':' between them".into(),
            Self::List => "words with ',' between them".into(),
            Self::OneOf(words) => words.join(", "),
        }
    }
}

impl Setting {
    pub(super) fn read(&self, text: &str) -> Result<Value> {
        let value = match self.kind {
            Kind::Switch => text.to_lowercase().parse::<bool>().ok().map(Value::from),
            Kind::Optional | Kind::File if text.is_empty() => Some(Value::Undef),
            Kind::Text | Kind::Verbatim | Kind::Optional => Some(text.into()),
            Kind::LowerCase => {
                let is_fit =
                    |letter: char| !letter.is_uppercase() && !letter.is_control() && letter != '/';
                (!text.is_empty() && text.chars().all(is_fit)).then(|| text.into())
            }
            Kind::Number => text.parse::<i64>().ok().map(Value::from),
            Kind::Lifetime if text == "unlimited" => Some(f64::INFINITY.into()),
            Kind::Time | Kind::Lifetime => {
                bunraku_base::duration(text).map(|time| (time.as_secs() as i64).into())
            }
            Kind::File => Some(absolute(text).into()),
            Kind::SearchPath => Some(
                text.split(':')
                    .filter(|path| !path.is_empty())
                    .map(absolute)
                    .collect::<Vec<_>>()
                    .join(":")
                    .into(),
            ),
            Kind::List => Some(split(text).into_iter().collect()),
            Kind::OneOf(words) => words.contains(&text).then(|| text.into()),
        };
        value.ok_or_else(|| {
            error!(
                "the setting '{}' takes {}, not '{text}'",
                self.name,
                self.kind.describe()
            )
        })
    }
}

pub(super) fn split(text: &str) -> Vec<Str> {
    text.split(',')
        .map(str::trim)
        .filter(|part| !part.is_empty())
        .map(Str::from)
        .collect()
}

/// Resolves `~`, `.` and `..` by the text alone, since the path may not exist yet.
fn absolute(text: &str) -> String {
    let path = match (
        Path::new(text).strip_prefix("~"),
        text.starts_with('~').then(std::env::home_dir).flatten(),
    ) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => std::path::absolute(text).unwrap_or_else(|_| text.into()),
    };
    let mut clean = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            _ = clean.pop()
        } else {
            clean.push(component)
        }
    }
    clean.to_string_lossy().into_owned()
}
