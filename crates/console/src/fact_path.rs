//! The way to a part of a fact, as queries write it: `os.release.major`, `disks[0]`,
//! `mountpoints."/".size`.

use std::fmt;

use bunraku_value::Value;

/// Names, and indexes into arrays.
#[derive(Clone, PartialEq)]
pub(crate) struct FactPath(pub Vec<Value>);

impl FactPath {
    /// Reads one from the start of `text`, and gives what follows it too.
    pub fn read(text: &str) -> Option<(Self, &str)> {
        let (name, mut rest) = read_name(text)?;
        let mut steps = vec![name];
        loop {
            if let Some(after) = rest.strip_prefix('.') {
                let (name, after) = read_name(after)?;
                steps.push(name);
                rest = after;
            } else if let Some(after) = rest.strip_prefix('[') {
                let (index, after) = after.split_once(']')?;
                steps.push(Value::Int(index.parse::<u32>().ok()?.into()));
                rest = after;
            } else {
                return Some((Self(steps), rest));
            }
        }
    }

    /// The whole of `text`.
    pub fn parse(text: &str) -> Option<Self> {
        let (path, rest) = Self::read(text)?;
        rest.is_empty().then_some(path)
    }

    pub fn child(&self, step: Value) -> Self {
        let mut child = self.clone();
        child.0.push(step);
        child
    }
}

fn read_name(text: &str) -> Option<(Value, &str)> {
    if text.starts_with('"') {
        let (name, rest) = read_quoted(text)?;
        return Some((name.into(), rest));
    }
    let ends = |letter: char| letter.is_whitespace() || ".[\"=!<>~".contains(letter);
    let (name, rest) = text.split_at(text.find(ends).unwrap_or(text.len()));
    (!name.is_empty()).then(|| (name.into(), rest))
}

/// Reads what [`quoted`] writes from the start of `text`, and gives what follows it too.
pub(crate) fn read_quoted(text: &str) -> Option<(String, &str)> {
    let mut letters = text.strip_prefix('"')?.chars();
    let mut content = String::new();
    loop {
        match letters.next()? {
            '"' => return Some((content, letters.as_str())),
            '\\' => content.push(match letters.next()? {
                'n' => '\n',
                'r' => '\r',
                other => other,
            }),
            other => content.push(other),
        }
    }
}

/// In double quotes, and on one line, since a search field holds no more.
pub(crate) fn quoted(text: &str) -> String {
    let escaped = text
        .replace('\\', r"\\")
        .replace('"', "\\\"")
        .replace('\n', r"\n")
        .replace('\r', r"\r");
    format!("\"{escaped}\"")
}

impl fmt::Display for FactPath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (place, step) in self.0.iter().enumerate() {
            let dot = if place == 0 { "" } else { "." };
            let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_-".contains(letter);
            match step.as_str() {
                None => write!(out, "[{step}]")?,
                Some(name) if !name.is_empty() && name.chars().all(is_plain) => {
                    write!(out, "{dot}{name}")?
                }
                Some(name) => write!(out, "{dot}{}", quoted(name))?,
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_written_is_read_again() {
        for text in ["os.name", "disks[0].size", r#"mounts."/a.b \"c\"".size"#] {
            assert_eq!(FactPath::parse(text).unwrap().to_string(), text);
        }
        for text in ["", "a.", "a[b]", "a[1", "\"a", "a b"] {
            assert!(FactPath::parse(text).is_none(), "{text}");
        }
    }
}
