//! PostgreSQL's `to_char()` for times, which queries call `to_string()`.

use bunraku_base::{Result, bail};
use jiff::Timestamp;

/// Each word of a format, longer ones first, and the same for `strftime`.
#[rustfmt::skip]
const WORDS: [(&str, &str); 25] = [
    ("MONTH", "%B"), ("HH24", "%H"), ("HH12", "%I"), ("YYYY", "%Y"), ("IYYY", "%G"),
    ("MON", "%b"), ("DAY", "%A"), ("DDD", "%j"), ("HH", "%I"), ("MI", "%M"), ("SS", "%S"),
    ("MS", "%3f"), ("US", "%6f"), ("YY", "%y"), ("MM", "%m"), ("DD", "%d"), ("DY", "%a"),
    ("IW", "%V"), ("ID", "%u"), ("AM", "%p"), ("PM", "%p"), ("TZ", "UTC"), ("OF", "+00"),
    ("Q", "%q"), ("D", "%w"),
];

/// Words that PostgreSQL has and we lack. They are looked for first, as others start alike.
#[rustfmt::skip]
const UNSUPPORTED: [&str; 14] = [
    "SSSS", "IDDD", "DDTH", "TZH", "TZM", "A.M.", "P.M.", "FF", "CC", "RM", "TM", "AD", "BC", "WW",
];

/// The longest name of a day or a month, to which all are filled.
const NAME_WIDTH: usize = 9;

/// In UTC.
pub(super) fn format(moment: Timestamp, form: &str) -> Result<String> {
    let mut text = String::new();
    let mut rest = form;
    let mut is_filled = true;
    while let Some(letter) = rest.chars().next() {
        let starts = |word: &str| {
            let start = rest.get(..word.len());
            start.is_some_and(|start| start.eq_ignore_ascii_case(word))
        };
        let is_unsupported = UNSUPPORTED.into_iter().any(starts);
        let word = WORDS.iter().find(|(word, _)| starts(word));
        let length = match word {
            _ if is_unsupported => bail!("to_string() does not support '{rest}' in a format"),
            _ if starts("FM") => {
                is_filled = false;
                2
            }
            Some((word, directive)) => {
                text += &part(moment, &rest[..word.len()], directive, is_filled);
                is_filled = true;
                word.len()
            }
            None if "YIJW".contains(letter.to_ascii_uppercase()) => {
                bail!("to_string() does not support '{rest}' in a format")
            }
            None if letter == '"' => {
                let quoted = rest[1..].split('"').next().unwrap_or_default();
                text += quoted;
                rest.len().min(quoted.len() + 2)
            }
            None => {
                text.push(letter);
                letter.len_utf8()
            }
        };
        rest = &rest[length..];
    }
    Ok(text)
}

/// A name takes the case in which its word is `written`.
fn part(moment: Timestamp, written: &str, directive: &str, is_filled: bool) -> String {
    let text = moment.strftime(directive).to_string();
    if let Ok(number) = text.parse::<u32>()
        && directive != "+00"
    {
        return match directive {
            // PostgreSQL's Sunday is 1.
            "%w" => (number + 1).to_string(),
            _ if is_filled => text,
            _ => number.to_string(),
        };
    }
    let text = if written == written.to_uppercase() {
        text.to_uppercase()
    } else if written == written.to_lowercase() {
        text.to_lowercase()
    } else {
        text
    };
    if is_filled && matches!(directive, "%A" | "%B") {
        format!("{text:NAME_WIDTH$}")
    } else {
        text
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn times_are_written_as_in_postgresql() {
        let format = |form| super::format("2030-03-03T04:05:06.007Z".parse().unwrap(), form);
        for (form, expected) in [
            ("YYYY-MM-DD\"T\"HH24:MI:SS.MS", "2030-03-03T04:05:06.007"),
            ("Day|FMDAY|dy|D", "Sunday   |SUNDAY|sun|1"),
            ("FMDD Mon, HH12 am", "3 Mar, 04 am"),
        ] {
            assert_eq!(format(form).unwrap(), expected);
        }
        assert!(format("J").is_err());
    }
}
