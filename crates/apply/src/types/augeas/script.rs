//! The small language of `changes` and `onlyif`.

use bunraku_base::{Regex, Result, bail, error};

use super::library::Augeas;

/// Reads the words of one line.
pub struct Words<'a> {
    rest: &'a str,
    /// What a relative path starts from.
    context: &'a str,
}

impl<'a> Words<'a> {
    pub fn new(line: &'a str, context: &'a str) -> Self {
        Self {
            rest: line,
            context,
        }
    }

    /// The next word, bare or in quotes. Within quotes a backslash escapes the quote; any other
    /// backslash is kept, with the letter after it.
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
            match letters
                .next()
                .ok_or_else(|| error!("a quote is not closed"))?
            {
                '\\' => match letters.next() {
                    Some(escaped) if escaped == quote => word.push(escaped),
                    other => word.extend(['\\'].into_iter().chain(other)),
                },
                letter if letter == quote => break,
                letter => word.push(letter),
            }
        }
        self.rest = letters.as_str();
        Ok(word)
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

    /// Such as `['a', "b"]`.
    fn list(&mut self) -> Result<Vec<String>> {
        self.rest = self
            .rest
            .trim()
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'))
            .ok_or_else(|| error!("an array is missing"))?;
        let mut elements = Vec::new();
        while !self.rest.trim().is_empty() {
            elements.push(self.word()?);
            self.rest = self.rest.trim_start().trim_start_matches(',');
        }
        Ok(elements)
    }

    /// Carries out the line as one of `changes`.
    pub fn change(mut self, augeas: &Augeas) -> Result<()> {
        match self.word()?.as_str() {
            "set" => augeas.set(&self.path()?, None, Some(&self.word()?)),
            "setm" => augeas.set(&self.path()?, Some(&self.word()?), Some(&self.word()?)),
            "clear" => augeas.set(&self.path()?, None, None),
            "clearm" => augeas.set(&self.path()?, Some(&self.word()?), None),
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
        let verb = self.word()?;
        let path = self.path()?;
        let test = self.word()?;
        let found = match verb.as_str() {
            "get" => {
                return compare(
                    &augeas.get(&path)?.unwrap_or_default(),
                    &test,
                    &self.word()?,
                );
            }
            "match" => augeas.matches(&path)?,
            "values" => augeas
                .matches(&path)?
                .iter()
                .map(|path| Ok(augeas.get(path)?.unwrap_or_default()))
                .collect::<Result<_>>()?,
            other => bail!("a condition begins with get, match or values, not '{other}'"),
        };
        match test.as_str() {
            "size" => compare(&found.len().to_string(), &self.word()?, &self.word()?),
            "include" => Ok(found.contains(&self.word()?)),
            "not_include" => Ok(!found.contains(&self.word()?)),
            "==" | "!=" => Ok((found == self.list()?) == (test == "==")),
            other => bail!("'{other}' is not a test"),
        }
    }
}

/// Two numbers are ordered as numbers.
fn compare(found: &str, operator: &str, given: &str) -> Result<bool> {
    let numbers = found.parse::<f64>().ok().zip(given.parse::<f64>().ok());
    let order = numbers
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
            r#"set a/*[. = "b ]"]/c  '"it\'s"' /abs/ ['x y', "z"]"#,
            "/files/f/",
        );
        assert_eq!(
            [words.word(), words.path(), words.word(), words.path()].map(Result::unwrap),
            ["set", r#"/files/f/a/*[. = "b ]"]/c"#, r#""it's""#, "/abs"]
        );
        assert_eq!(words.list().unwrap(), ["x y", "z"]);
        assert!(Words::new("a[b", "").path().is_err() && Words::new("'a", "").word().is_err());
    }
}
