use super::*;
use crate::arbitrary::for_many_values;
use crate::{Refused, Value, hash};

#[test]
fn reads_rubys_dialect() {
    for (text, compact) in [
        (
            "\u{feff} [1, -0, 1e3, 2.5E-1, null]\r\n",
            "[1,0,1000.0,0.25,null]",
        ),
        (
            r#"/* a */ {"a": 1, // b
            "b": "\q\/\u00e9\ud83d\ude00\u0001", "a": {}}"#,
            r#"{"a":{},"b":"q/é😀\u0001"}"#,
        ),
        ("[1e20, 1e-7]", "[1.0e+20,1.0e-07]"),
    ] {
        assert_eq!(to_string(&parse(text, "").unwrap()).unwrap(), compact);
    }
}

#[test]
fn errors_name_the_line_and_the_cause() {
    for (text, cause) in [
        ("[1,\n]", "expected a value (f:2)"),
        ("{\n\n'a': 1}", "double quotes (f:3)"),
        ("[01]", "',' or ']'"),
        ("\"a", "the text ends"),
        ("\"\\ud800\"", "surrogate"),
        (&"9".repeat(10_001), "limit"),
        (&"[".repeat(100_000), "limit"),
    ] {
        let message = parse(text, "f").unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_document_knows_its_lines_and_keeps_what_it_can() {
    let text = format!("{{\"a\": 1,\n\"b\": {}}}", "9".repeat(10_001));
    let document = parse_document(&text, "f").unwrap();
    let hash = document.value.as_hash().unwrap();
    assert_eq!(document.lines(hash), [1, 2]);
    assert!(hash.get_str("b").unwrap().as_opaque::<Refused>().is_some());
}

#[test]
fn pretty_output_is_rubys() {
    let value = Value::from(
        hash! { 1 => vec![Value::Undef, Vec::new().into()], "s" => Value::sensitive("x".into()) },
    );
    let expected = "{\n  \"1\": [\n    null,\n    [\n\n    ]\n  ],\n  \"s\": \"Sensitive [value \
                    redacted]\"\n}";
    assert_eq!(to_pretty(&value).unwrap(), expected);
    assert!(to_string(&f64::NAN.into()).is_err());
}

#[test]
fn what_is_written_reads_back() {
    for_many_values(|value| {
        for text in [to_string(value).unwrap(), to_pretty(value).unwrap()] {
            assert_eq!(&parse(&text, "").unwrap(), value, "{text}");
        }
    });
}

#[test]
fn every_sign_is_escaped_wherever_it_stands() {
    for sign in (0..=0x17f).filter_map(char::from_u32) {
        for place in 0..18 {
            let text = format!("{}{sign}é tail of text", " ".repeat(place));
            let written = super::to_string(&text.as_str().into()).unwrap();
            assert!(!written.contains(|letter| letter < ' '));
            assert_eq!(
                super::parse(&written, "").unwrap().as_str(),
                Some(text.as_str())
            );
        }
    }
}
