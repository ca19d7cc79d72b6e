//! Tables for a spreadsheet.

use bunraku_value::Value;

use crate::Response;
use crate::show::plain;

/// A file to save. The byte order mark makes Excel read it as UTF-8.
pub(crate) fn download(name: &str, columns: &[String], rows: &[Vec<Value>]) -> Response {
    let mut text = String::from('\u{feff}');
    let head: Vec<Value> = columns.iter().map(|name| name.as_str().into()).collect();
    for row in std::iter::once(&head).chain(rows) {
        let cells: Vec<_> = row.iter().map(cell).collect();
        text += &cells.join(",");
        text += "\r\n";
    }
    let disposition = format!("attachment; filename=\"{name}.csv\"");
    Response::new("text/csv; charset=utf-8", text).with_header("content-disposition", disposition)
}

fn cell(value: &Value) -> String {
    if matches!(value, Value::Int(_) | Value::Float(_) | Value::Bool(_)) {
        return value.to_string();
    }
    let mut quoted = String::from('"');
    // Where a list's separator is not the comma, a spreadsheet overlooks the quotes and splits the
    // text at these, so each part must be harmless by itself.
    for part in plain(value).split_inclusive([';', '\t', '\r', '\n']) {
        if may_be_formula(part) {
            quoted.push('\'');
        }
        quoted += &part.replace('"', "\"\"");
    }
    quoted + "\""
}

fn may_be_formula(text: &str) -> bool {
    let is_skipped = |letter: char| letter.is_whitespace() || letter.is_control() || letter == '"';
    text.trim_start_matches(is_skipped)
        .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cell_is_a_formula() {
        for (text, expected) in [
            ("web1", r#""web1""#),
            ("a \"b\", c", r#""a ""b"", c""#),
            ("=1+1", r#""'=1+1""#),
            (" @SUM(A1)", r#""' @SUM(A1)""#),
            ("a;=1", r#""a;'=1""#),
            ("\t+1", "\"\t'+1\""),
            ("a\n-1", "\"a\n'-1\""),
        ] {
            assert_eq!(cell(&text.into()), expected);
        }
        assert_eq!(cell(&Value::Int(-1)), "-1");
        assert_eq!(cell(&Value::Undef), r#""""#);
    }
}
