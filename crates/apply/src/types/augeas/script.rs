//! The small language of `changes` and `onlyif`.

use bunraku_base::{Diagnostic, Regex, Result, bail, error};

use super::library::Augeas;
use super::list;

/// The longer ones come first.
const OPERATORS: [&str; 7] = ["==", "!=", "=~", "<=", ">=", "<", ">"];

/// Reads the words of one line.
pub struct Words<'a> {
    rest: &'a str,
    /// What a relative path starts from.
    context: &'a str,
}

impl<'a> Words<'a> {
    pub fn new(line: &'a str, context: &'a str) -> Self {
        Self {
            rest: line.trim(),
            context,
        }
    }

    /// The next word, bare or in quotes. Within quotes a backslash escapes the quote; any other
    /// backslash is kept, with the letter after it. A quote that is not closed runs to the end.
    fn word(&mut self) -> Result<String> {
        let text = self.rest.trim_start();
        let Some(quote) = text
            .chars()
            .next()
            .filter(|first| matches!(first, '"' | '\''))
        else {
            let (word, rest) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
            self.rest = rest;
            return if word.is_empty() {
                Err(error!("an argument is missing"))
            } else {
                Ok(word.into())
            };
        };
        let mut word = String::new();
        let mut letters = text[1..].chars();
        loop {
            match letters.next() {
                Some('\\') => match letters.next() {
                    Some(escaped) if escaped == quote => word.push(escaped),
                    other => word.extend(['\\'].into_iter().chain(other)),
                },
                Some(letter) if letter != quote => word.push(letter),
                _ => break,
            }
        }
        self.rest = letters.as_str();
        Ok(word)
    }

    /// The longest run of letters that pass the test. It needs no space after it.
    fn run_of(&mut self, test: fn(char) -> bool) -> &'a str {
        let text = self.rest.trim_start();
        let end = text.find(|letter| !test(letter)).unwrap_or(text.len());
        self.rest = &text[end..];
        &text[..end]
    }

    /// A command, a test or a comparison.
    fn token(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let mut operators = OPERATORS.into_iter();
        if let Some(operator) = operators.find(|operator| text.starts_with(operator)) {
            self.rest = &text[operator.len()..];
            return operator;
        }
        self.run_of(|letter| letter.is_ascii_alphanumeric() || letter == '_')
    }

    /// The next path, which ends at a space outside brackets and quotes. A relative one is put
    /// below the context.
    fn path(&mut self) -> Result<String> {
        let text = self.rest.trim_start();
        let mut depth = 0_usize;
        let mut quote = None;
        let mut is_escaped = false;
        let ends = |&(_, letter): &(usize, char)| {
            match letter {
                _ if std::mem::take(&mut is_escaped) => return false,
                '\\' => is_escaped = true,
                '"' | '\'' if quote.is_none() => quote = Some(letter),
                _ if quote.is_some() => quote = quote.filter(|open| *open != letter),
                '[' => depth += 1,
                ']' => depth = depth.saturating_sub(1),
                _ => return depth == 0 && letter.is_whitespace(),
            }
            false
        };
        let (path, rest) = text.split_at(
            text.char_indices()
                .find(ends)
                .map_or(text.len(), |(at, _)| at),
        );
        self.rest = rest;
        let unquoted = ['"', '\'']
            .into_iter()
            .find_map(|quote| path.strip_prefix(quote)?.strip_suffix(quote))
            .unwrap_or(path);
        match unquoted.trim_end_matches('/') {
            _ if path.is_empty() || depth > 0 => {
                bail!("a path is missing, or a bracket in it is not closed")
            }
            "" => Ok("/".into()),
            path if path.starts_with(['/', '$']) => Ok(path.into()),
            path => Ok(format!("{}/{path}", self.context.trim_end_matches('/'))),
        }
    }

    /// Carries out the line as one of `changes`. Puppet goes on after a `set` or `clearm` that Augeas
    /// refuses, and manifests rely on that, so such a refusal is returned as a warning.
    pub fn change(mut self, augeas: &Augeas) -> Result<Option<Diagnostic>> {
        match self.token() {
            "set" => Ok(augeas.set(&self.path()?, None, Some(&self.word()?)).err()),
            "clearm" => Ok(augeas.set(&self.path()?, Some(&self.word()?), None).err()),
            command => {
                self.strict_change(command, augeas)?;
                Ok(None)
            }
        }
    }

    fn strict_change(&mut self, command: &str, augeas: &Augeas) -> Result<()> {
        match command {
            "setm" => augeas.set(&self.path()?, Some(&self.word()?), Some(&self.word()?)),
            "clear" => augeas.set(&self.path()?, None, None),
            "rm" | "remove" => augeas.remove(&self.path()?),
            "mv" | "move" => augeas.relocate(&self.path()?, &self.path()?),
            "rename" => augeas.rename(&self.path()?, &self.word()?),
            "defvar" => augeas.define(&self.word()?, &self.path()?, None),
            "defnode" => augeas.define(&self.word()?, &self.path()?, Some(&self.word()?)),
            "touch" => {
                let path = self.path()?;
                if augeas.matches(&path)?.is_empty() {
                    augeas.set(&path, None, None)
                } else {
                    Ok(())
                }
            }
            "ins" | "insert" => match (self.word()?, self.word()?.as_str()) {
                (label, place @ ("before" | "after")) => {
                    augeas.insert(&self.path()?, &label, place == "before")
                }
                (_, other) => bail!("a node goes before or after another, not '{other}'"),
            },
            other => bail!("'{other}' is not a command"),
        }
    }

    /// Evaluates the line as an `onlyif`.
    pub fn holds(mut self, augeas: &Augeas) -> Result<bool> {
        let verb = self.token();
        if !matches!(verb, "get" | "match" | "values") {
            bail!("a condition begins with get, match or values, not '{verb}'");
        }
        let path = self.path()?;
        let test = self.token();
        if verb == "get" {
            let value = augeas.get(&path)?.unwrap_or_default();
            return compare(&value, test, &self.word()?);
        }
        // A node may have no value, which no string equals.
        let mut found = Vec::new();
        for node in augeas.matches(&path)? {
            found.push(if verb == "values" {
                augeas.get(&node)?
            } else {
                Some(node)
            });
        }
        match test {
            // Puppet knows the size only of a match.
            "size" if verb == "values" => Ok(false),
            "size" => {
                let operator = self.token();
                let digits = self.run_of(|letter| letter.is_ascii_digit());
                let size = digits.parse::<usize>().unwrap_or(0);
                compare(&found.len().to_string(), operator, &size.to_string())
            }
            "include" => Ok(found.contains(&Some(self.word()?))),
            "not_include" => Ok(!found.contains(&Some(self.word()?))),
            "==" | "!=" => {
                let given = list::parse(self.rest)?.into_iter().map(Some);
                Ok(given.eq(found) == (test == "=="))
            }
            other => bail!("'{other}' is not a test"),
        }
    }
}

/// Digits, with or without a sign and a fraction.
fn number(text: &str) -> Option<f64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    if !unsigned.split('.').all(is_digits) {
        return None;
    }
    text.parse().ok()
}

/// Two numbers are ordered as numbers.
fn compare(found: &str, operator: &str, given: &str) -> Result<bool> {
    let order = number(found)
        .zip(number(given))
        .and_then(|(found, given)| found.partial_cmp(&given))
        .unwrap_or_else(|| found.cmp(given));
    Ok(match operator {
        "==" => found == given,
        "!=" => found != given,
        "=~" => Regex::new(given)?.is_match(found)?,
        "<" => order.is_lt(),
        "<=" => order.is_le(),
        ">" => order.is_gt(),
        ">=" => order.is_ge(),
        other => bail!("'{other}' is not a comparison"),
    })
}

#[cfg(test)]
mod tests {
    use super::Words;

    #[test]
    fn brackets_and_quotes_hold_a_word_together() {
        let mut words = Words::new(
            r#"set a/*[. = "b ]"]/c  '"it\'s"' /abs/ size>=2"#,
            "/files/f/",
        );
        assert_eq!(
            [words.word(), words.path(), words.word(), words.path()].map(Result::unwrap),
            ["set", r#"/files/f/a/*[. = "b ]"]/c"#, r#""it's""#, "/abs"]
        );
        assert_eq!(
            [words.token(), words.token(), words.token()],
            ["size", ">=", "2"]
        );
        assert!(Words::new("a[b", "").path().is_err());
    }
}
