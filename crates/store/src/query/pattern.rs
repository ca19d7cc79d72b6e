//! PostgreSQL's regular expressions, rewritten as Ruby's.
//!
//! Only whether a text matches is ever asked, so greed plays no part.

use bunraku_base::{Regex, Result, bail, error};

const WORD: &str = "[[:alnum:]_]";
const WORD_START: &str = r"\b(?=[[:alnum:]_])";
const WORD_END: &str = r"\b(?<=[[:alnum:]_])";

#[derive(Default)]
struct Rewriter<'p> {
    rest: &'p str,
    out: String,
    ignores_case: bool,
    is_literal: bool,
    /// Blanks and comments mean nothing.
    is_expanded: bool,
    /// `.` and `[^a]` match no line break.
    stays_in_line: bool,
    /// `^` and `$` match at each line.
    anchors_lines: bool,
}

/// Matches anywhere in a text.
pub(super) fn compile(pattern: &str) -> Result<Regex> {
    wrapped(pattern, "", "")
}

/// Matches only a whole text.
pub(super) fn compile_whole(pattern: &str) -> Result<Regex> {
    wrapped(pattern, r"\A", r"\z")
}

/// If what [`compile`] gave is nothing but ASCII text, that text in lower case.
pub(crate) fn plain_text(compiled: &Regex) -> Option<String> {
    let source = compiled.source();
    let inner = source
        .strip_prefix("(?m:")
        .or(source.strip_prefix("(?mi:"))?;
    let mut letters = inner.strip_suffix(')')?.chars();
    let mut text = String::new();
    while let Some(letter) = letters.next() {
        text.push(match letter {
            '\\' => letters.next().filter(char::is_ascii_punctuation)?,
            '-' | '_' => letter,
            _ if letter.is_ascii_alphanumeric() => letter.to_ascii_lowercase(),
            _ => return None,
        });
    }
    Some(text)
}

/// Letters, digits and hyphens with which every text that matches starts, if there are any.
pub(crate) fn plain_start(compiled: &Regex) -> Option<&str> {
    let source = compiled.source();
    let rest = source.strip_prefix(r"(?m:\A")?;
    let end = rest.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-')?;
    // What follows may make the last letter optional.
    let end = if &rest[end..] == ")" {
        end
    } else {
        end.checked_sub(1)?
    };
    (end > 0 && !source.contains('|')).then(|| &rest[..end])
}

fn wrapped(pattern: &str, before: &str, after: &str) -> Result<Regex> {
    let mut rewriter = Rewriter {
        rest: pattern,
        ..Rewriter::default()
    };
    let compiled = rewriter.rewrite().and_then(|()| {
        let case = if rewriter.ignores_case { "i" } else { "" };
        Regex::new(&format!("{before}(?m{case}:{}){after}", rewriter.out))
    });
    compiled.map_err(|error| error.context(format_args!("the pattern '{pattern}'")))
}

fn literal(letter: char) -> String {
    if letter.is_ascii_punctuation() && letter != '_' {
        format!("\\{letter}")
    } else {
        letter.into()
    }
}

impl Rewriter<'_> {
    fn take(&mut self, start: &str) -> bool {
        let after = self.rest.strip_prefix(start);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn next(&mut self) -> Option<char> {
        let letter = self.rest.chars().next()?;
        self.rest = &self.rest[letter.len_utf8()..];
        Some(letter)
    }

    /// What comes before `end`, which is taken too.
    fn until(&mut self, end: &str) -> Result<String> {
        let found = self.rest.split_once(end);
        let (text, rest) = found.ok_or_else(|| error!("a '{end}' is missing"))?;
        self.rest = rest;
        Ok(text.into())
    }

    fn options(&mut self) -> Result<()> {
        self.is_literal = self.take("***=");
        if self.is_literal {
            return Ok(());
        }
        self.take("***:");
        let letters = self.rest.strip_prefix("(?").unwrap_or_default();
        if !letters.starts_with(|letter: char| letter.is_ascii_alphabetic()) {
            return Ok(());
        }
        self.rest = letters;
        for option in self.until(")")?.chars() {
            match option {
                'i' | 'c' => self.ignores_case = option == 'i',
                'x' | 't' => self.is_expanded = option == 'x',
                'q' => self.is_literal = true,
                'n' | 'm' | 's' | 'p' | 'w' => {
                    self.stays_in_line = matches!(option, 'n' | 'm' | 'p');
                    self.anchors_lines = matches!(option, 'n' | 'm' | 'w');
                }
                _ => bail!("the option '{option}' is not supported"),
            }
        }
        Ok(())
    }

    fn rewrite(&mut self) -> Result<()> {
        self.options()?;
        let mut can_repeat = false;
        let mut open_groups = 0usize;
        while let Some(letter) = self.next() {
            let is_bound = letter == '{' && self.rest.starts_with(|c: char| c.is_ascii_digit());
            let piece = match letter {
                _ if self.is_literal => literal(letter),
                _ if self.is_expanded && letter.is_whitespace() => continue,
                '#' if self.is_expanded => {
                    self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest);
                    continue;
                }
                '(' if self.take("?#") => {
                    self.until(")")?;
                    continue;
                }
                _ if is_bound || matches!(letter, '*' | '+' | '?') => {
                    if !std::mem::take(&mut can_repeat) {
                        bail!("its '{letter}' has nothing to repeat");
                    }
                    self.repetition(letter)?;
                    continue;
                }
                '(' => {
                    open_groups += 1;
                    self.group()?
                }
                ')' if open_groups == 0 => bail!("a '(' is missing"),
                ')' => {
                    open_groups -= 1;
                    ")".into()
                }
                '|' => "|".into(),
                '^' if self.anchors_lines => "^".into(),
                '$' if self.anchors_lines => "$".into(),
                '^' => r"\A".into(),
                '$' => r"\z".into(),
                '.' if self.stays_in_line => r"[^\n]".into(),
                '.' => ".".into(),
                '[' => self.brackets()?,
                '\\' => self.escape()?,
                _ => literal(letter),
            };
            can_repeat = !matches!(letter, '(' | '|' | '^' | '$');
            self.out += &piece;
        }
        Ok(())
    }

    fn repetition(&mut self, first: char) -> Result<()> {
        self.out.push(first);
        if first == '{' {
            let bounds = self.until("}")?;
            let (least, most) = bounds.split_once(',').unwrap_or((&bounds, ""));
            match (least.parse::<u8>(), most.parse::<u8>()) {
                (Ok(least), Ok(most)) if least <= most => {}
                (Ok(_), _) if most.is_empty() => {}
                _ => bail!("'{{{bounds}}}' is no count of repetitions up to 255"),
            }
            self.out += &format!("{bounds}}}");
        }
        self.take("?");
        Ok(())
    }

    fn group(&mut self) -> Result<String> {
        let kinds = ["?:", "?=", "?!", "?<=", "?<!"];
        match kinds.into_iter().find(|kind| self.take(kind)) {
            Some(kind) => Ok(format!("({kind}")),
            None if self.rest.starts_with('?') => {
                bail!("PostgreSQL has no such group, and takes options only at the start")
            }
            None => Ok("(".into()),
        }
    }

    fn brackets(&mut self) -> Result<String> {
        if self.take("[:<:]]") {
            return Ok(WORD_START.into());
        }
        if self.take("[:>:]]") {
            return Ok(WORD_END.into());
        }
        let is_negated = self.take("^");
        let mut members = String::new();
        loop {
            let letter = self.next().ok_or_else(|| error!("a ']' is missing"))?;
            members += &match letter {
                ']' if !members.is_empty() => break,
                '[' if self.take(":") => format!("[:{}:]", self.until(":]")?),
                '[' if self.rest.starts_with(['.', '=']) => {
                    bail!("collating elements are not supported")
                }
                '\\' => self.escape()?,
                '-' if !members.is_empty() && !self.rest.starts_with(']') => "-".into(),
                _ => literal(letter),
            };
        }
        Ok(match (is_negated, self.stays_in_line) {
            (false, _) => format!("[{members}]"),
            (true, false) => format!("[^{members}]"),
            (true, true) => format!("[^\\n{members}]"),
        })
    }

    /// What follows a backslash.
    fn escape(&mut self) -> Result<String> {
        let letter = self
            .next()
            .ok_or_else(|| error!("it ends with a backslash"))?;
        Ok(match letter {
            'a'
            | 'e'
            | 'f'
            | 'n'
            | 'r'
            | 't'
            | 'v'
            | 'd'
            | 'D'
            | 's'
            | 'S'
            | 'A'
            | 'c'
            | '0'..='9' => format!("\\{letter}"),
            'w' => WORD.into(),
            'W' => "[^[:alnum:]_]".into(),
            'b' => r"\x08".into(),
            'B' => r"\\".into(),
            'm' => WORD_START.into(),
            'M' => WORD_END.into(),
            'y' => r"\b".into(),
            'Y' => r"\B".into(),
            'Z' => r"\z".into(),
            'u' => self.numbered_letter(4)?,
            'U' | 'x' => self.numbered_letter(8)?,
            _ if letter.is_ascii_alphabetic() => bail!("PostgreSQL has no escape '\\{letter}'"),
            _ => literal(letter),
        })
    }

    fn numbered_letter(&mut self, most_digits: usize) -> Result<String> {
        let digits = self.rest.bytes().take(most_digits);
        let (digits, rest) = self
            .rest
            .split_at(digits.take_while(u8::is_ascii_hexdigit).count());
        self.rest = rest;
        let letter = u32::from_str_radix(digits, 16)
            .ok()
            .and_then(char::from_u32);
        letter
            .map(literal)
            .ok_or_else(|| error!("'{digits}' is the number of no character"))
    }
}

#[cfg(test)]
mod tests {
    use super::{compile, plain_start, plain_text};

    #[test]
    fn patterns_mean_what_they_do_in_postgresql() {
        for (pattern, text, expected) in [
            (r"\yweb\y", "a web b", true),
            (r"\bweb", "a web", false),
            (r"\mweb\M", "webs", false),
            ("[[:<:]]db", "my db", true),
            ("^b$", "a\nb", false),
            ("(?n)^b$", "a\nb", true),
            ("a.b", "a\nb", true),
            ("(?i)WEB", "web", true),
            ("***=a.*", "a.*", true),
            ("***=a.*", "ab", false),
            ("^a{2}?$", "", false),
            ("a{,2}", "b", false),
            ("[]a[&&b-]", "[", true),
            (r"^[\w.]+$", "é.a", true),
            (r"\x41\Z", "A", true),
        ] {
            let found = compile(pattern).unwrap().is_match(text).unwrap();
            assert_eq!(found, expected, "{pattern}");
        }
        for pattern in [
            "*a", "a++", r"a\z", "a(?i)b", "(?<n>a)", "(a", "a)(b", "[a", "a{3,2}",
        ] {
            assert!(compile(pattern).is_err(), "{pattern}");
        }
    }

    #[test]
    fn a_plain_start_is_one_that_every_match_has() {
        let start = |pattern| plain_start(&compile(pattern).unwrap()).map(String::from);
        assert_eq!(start("^web").as_deref(), Some("web"));
        assert_eq!(start("^webs?1").as_deref(), Some("web"));
        for pattern in ["web", "^web|db", "^w*", "(?i)^web", "^(web)"] {
            assert_eq!(start(pattern), None, "{pattern}");
        }
    }

    #[test]
    fn only_a_pattern_without_syntax_is_plain_text() {
        let plain = |pattern| plain_text(&compile(pattern).unwrap());
        assert_eq!(plain(r"(?i)Web-1\.a").as_deref(), Some("web-1.a"));
        for pattern in ["a.b", "a|b", "ab?", r"\d", "^a", "[a]", "é"] {
            assert_eq!(plain(pattern), None, "{pattern}");
        }
    }
}
