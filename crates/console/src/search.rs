//! What the search for nodes takes: parts of a name, tests such as `os.family=Debian`, and facts to
//! show, such as `+kernelrelease`.

use bunraku_base::{Result, bail, error};
use bunraku_value::Value;

use crate::fact_path::{FactPath, quoted, read_quoted};
use crate::select::{Select, clause, contains, joined};

/// The longer of two that begin alike comes first.
const OPERATORS: [&str; 8] = ["!=", "!~", "<=", ">=", "=", "~", "<", ">"];
const TERM_LIMIT: usize = 20;

/// One word of a search.
pub(crate) struct Term<'t> {
    /// As it was typed.
    pub text: &'t str,
    /// The fact that it tests.
    pub fact: Option<FactPath>,
    /// On a row of `nodes`. `None` if it only asks to see its fact.
    pub condition: Option<Value>,
}

/// A node must meet all of them.
pub(crate) fn terms(search: &str) -> Result<Vec<Term<'_>>> {
    let mut terms = Vec::new();
    let mut rest = search.trim();
    while !rest.is_empty() {
        if terms.len() == TERM_LIMIT {
            bail!("a search has a limit of {TERM_LIMIT} words");
        }
        let term = read_term(rest)?;
        rest = rest[term.text.len()..].trim_start();
        terms.push(term);
    }
    Ok(terms)
}

/// The term that finds the nodes on which this fact has this value. A hash or an array has none.
pub(crate) fn term_for(path: &FactPath, value: &Value) -> Option<String> {
    let subject = path.to_string();
    let prefix = if is_reserved(&path.0) { "facts." } else { "" };
    let is_plain = |letter: char| letter.is_alphanumeric() || "._-/:".contains(letter);
    let operand = match value {
        Value::Str(text) if text.is_empty() || !text.chars().all(is_plain) => quoted(text),
        Value::Str(_) | Value::Bool(_) | Value::Int(_) | Value::Float(_) => value.to_string(),
        _ => return None,
    };
    Some(format!("{prefix}{subject}={operand}"))
}

/// Whether a fact of this path must be written with `facts.` before it.
fn is_reserved(steps: &[Value]) -> bool {
    let first = steps.first().and_then(Value::as_str);
    matches!(first, Some("class" | "environment" | "facts"))
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()))
}

fn read_term(text: &str) -> Result<Term<'_>> {
    if let Some((path, rest)) = text.strip_prefix('+').and_then(FactPath::read) {
        return Ok(Term {
            text: &text[..text.len() - rest.len()],
            fact: Some(path),
            condition: None,
        });
    }
    let test = FactPath::read(text).and_then(|(path, rest)| {
        let rest = rest.trim_start();
        let operator = OPERATORS.into_iter().find(|sign| rest.starts_with(sign))?;
        Some((path, operator, rest[operator.len()..].trim_start()))
    });
    let Some((mut path, operator, rest)) = test else {
        let (word, _) = first_word(text);
        return Ok(Term {
            text: word,
            fact: None,
            condition: Some(contains("certname", word)),
        });
    };
    let (operand, typed, rest) = if rest.starts_with('"') {
        let (operand, rest) =
            read_quoted(rest).ok_or_else(|| error!("a quote after {path} is not closed"))?;
        (operand, None, rest)
    } else {
        let (word, rest) = first_word(rest);
        (word.to_owned(), number_or_boolean(word), rest)
    };
    let (is_negated, operator) = match operator.strip_prefix('!') {
        Some(operator) => (true, operator),
        None => (false, operator),
    };
    let mut fact = None;
    let mut condition = match path.to_string().as_str() {
        "environment" => clause![operator, "report_environment", operand],
        "class" => class_test(operator, &operand)?,
        _ => {
            if path.0.len() > 1 && path.0[0].as_str() == Some("facts") {
                path.0.remove(0);
            }
            let test = fact_test(&path, operator, &operand, typed)?;
            fact = Some(path);
            test
        }
    };
    if is_negated {
        condition = clause!["not", condition];
    }
    Ok(Term {
        text: &text[..text.len() - rest.len()],
        fact,
        condition: Some(condition),
    })
}

/// Only if it would be written so: `22.10` and `007` stay text.
fn number_or_boolean(word: &str) -> Option<Value> {
    let integer = word.parse().ok().map(Value::Int);
    let float = word.parse().ok().filter(|float: &f64| float.is_finite());
    let boolean = word.parse().ok().map(Value::Bool);
    let value = integer.or(float.map(Value::Float)).or(boolean)?;
    (value.to_string() == word).then_some(value)
}

fn class_test(operator: &str, name: &str) -> Result<Value> {
    let test = match operator {
        "=" => {
            let segments: Vec<_> = name.split("::").map(capitalized).collect();
            clause!["=", "title", segments.join("::")]
        }
        "~" => clause!["~", "title", format!("(?i){name}")],
        _ => bail!("a class can be tested with =, !=, ~ and !~"),
    };
    let classes = Select::from("resources").equal("type", "Class");
    Ok(classes.when(test).has_node())
}

fn capitalized(name: &str) -> String {
    let mut letters = name.chars();
    let first = letters.next().map(|first| first.to_ascii_uppercase());
    first.into_iter().chain(letters).collect()
}

/// Nobody remembers which facts are numbers and which are text, so `=` finds both.
fn fact_test(path: &FactPath, operator: &str, text: &str, typed: Option<Value>) -> Result<Value> {
    let field = format!("facts.{path}");
    let field = field.as_str();
    let test = match (operator, typed) {
        ("=", Some(typed)) => joined(
            "or",
            &[clause!["=", field, text], clause!["=", field, typed]],
        ),
        ("=" | "~", _) => clause![operator, field, text],
        (_, Some(number @ (Value::Int(_) | Value::Float(_)))) => clause![operator, field, number],
        _ => match text.parse::<f64>() {
            Ok(number) if number.is_finite() => clause![operator, field, Value::Float(number)],
            _ => bail!("{path}{operator} needs a number, not '{text}'"),
        },
    };
    Ok(Select::from("inventory").when(test).has_node())
}

#[cfg(test)]
mod tests {
    use bunraku_value::json;

    use super::*;

    #[test]
    fn each_word_is_one_condition() {
        let found = terms(r#" web.1  os.name != "A b" cpus=4 class=a::b"#).unwrap();
        let texts: Vec<_> = found.iter().map(|term| term.text).collect();
        assert_eq!(
            texts,
            ["web.1", r#"os.name != "A b""#, "cpus=4", "class=a::b"]
        );
        let parts = [
            r#"["~","certname","(?i)web\\.1"]"#,
            r#"["not",["in","certname",["from","inventory",["extract","certname",["=","facts.os.name","A b"]]]]]"#,
            r#"["or",["=","facts.cpus","4"],["=","facts.cpus",4]]"#,
            r#"["=","title","A::B"]"#,
        ];
        for (term, part) in found.iter().zip(parts) {
            let tree = json::to_string(term.condition.as_ref().unwrap()).unwrap();
            assert!(tree.contains(part), "{tree}");
        }
        assert!(terms("a>b").is_err());
        assert!(terms("a=\"b").is_err());
    }

    #[test]
    fn a_link_finds_the_value_that_it_was_made_for() {
        let path = FactPath::parse("class").unwrap();
        let term = term_for(&path, &"a \"b\"\n".into()).unwrap();
        let tree = json::to_string(terms(&term).unwrap()[0].condition.as_ref().unwrap()).unwrap();
        assert!(
            tree.contains(r#"["=","facts.class","a \"b\"\n"]"#),
            "{tree}"
        );
    }
}
