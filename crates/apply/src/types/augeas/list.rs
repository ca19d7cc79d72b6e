//! The array that a condition compares with, such as `['a', "b\tc"]`.

use bunraku_base::{Result, error};

pub fn parse(text: &str) -> Result<Vec<String>> {
    elements(text).ok_or_else(|| error!("an array of quoted strings is missing"))
}

fn elements(text: &str) -> Option<Vec<String>> {
    let mut rest = text.trim().strip_prefix('[')?.trim_start();
    let mut elements = Vec::new();
    while rest != "]" {
        elements.push(quoted(&mut rest)?);
        rest = rest.trim_start();
        if rest != "]" {
            rest = rest.strip_prefix(',')?.trim_start();
        }
    }
    Some(elements)
}

fn next_letter(rest: &mut &str) -> Option<char> {
    let letter = rest.chars().next()?;
    *rest = &rest[letter.len_utf8()..];
    Some(letter)
}

/// Takes a string from the start of `rest`. Its escapes are Ruby's.
fn quoted(rest: &mut &str) -> Option<String> {
    let quote = next_letter(rest).filter(|first| matches!(first, '"' | '\''))?;
    let mut text = String::new();
    loop {
        match next_letter(rest)? {
            '\\' if rest.starts_with([quote, '\\']) => text.push(next_letter(rest)?),
            '\\' if quote == '"' => text += &escape(rest)?,
            '\\' => return None,
            letter if letter == quote => return Some(text),
            letter => text.push(letter),
        }
    }
}

/// Takes what follows a backslash between double quotes.
fn escape(rest: &mut &str) -> Option<String> {
    if let Some(inner) = rest.strip_prefix("u{") {
        let codes;
        (codes, *rest) = inner.split_once('}')?;
        let letters = codes.split_whitespace();
        return letters.map(|mut code| coded(&mut code, 16, 6)).collect();
    }
    if rest.starts_with(|first: char| first.is_digit(8)) {
        return coded(rest, 8, 3).map(String::from);
    }
    let letter = match next_letter(rest)? {
        'x' => coded(rest, 16, 2)?,
        'u' => coded(rest, 16, 4)?,
        'a' => '\x07',
        'b' => '\x08',
        'e' => '\x1b',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        's' => ' ',
        't' => '\t',
        'v' => '\x0b',
        _ => return None,
    };
    Some(letter.into())
}

/// Takes the number of a letter, of up to `most` digits.
fn coded(rest: &mut &str, radix: u32, most: usize) -> Option<char> {
    let digits = rest.chars().take(most);
    let length = digits.take_while(|digit| digit.is_digit(radix)).count();
    let digits;
    (digits, *rest) = rest.split_at(length);
    char::from_u32(u32::from_str_radix(digits, radix).ok()?)
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn strings_are_quoted_and_have_rubys_escapes() {
        let list = r#" [ 'it\'s' ,"a\tb\x41\101\u{e9 41}", ]"#;
        assert_eq!(parse(list).unwrap(), ["it's", "a\tbAAéA"]);
        assert!(parse("[]").unwrap().is_empty());
        for malformed in ["[a]", "['a' 'b']", "['a'", "'a'", r#"["\q"]"#] {
            assert!(parse(malformed).is_err(), "{malformed}");
        }
    }
}
