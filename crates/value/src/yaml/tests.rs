use super::*;
use crate::arbitrary::for_many_values;
use crate::{Refused, Value, hash, json};

#[test]
fn reads_as_psych_does() {
    for (text, expected) in [
        (
            "[yEs, Off, ~, nUll, y, 'no', ~~]",
            r#"[true,false,null,null,"y","no","~~"]"#,
        ),
        (
            "[0755, 089, -0x10, 0b11, 1_000, 1__0, '1', 0o7]",
            r#"[493,"089",-16,3,1000,"1__0","1","0o7"]"#,
        ),
        (
            "[1., .5, 1e3, 1.0e+3, 1.10, 1.2.3, .]",
            r#"[1.0,0.5,"1e3",1000.0,1.1,"1.2.3","."]"#,
        ),
        (
            "- 12:30\n- 1:30.5\n- 80:80\n- 80,443",
            r#"[45000,5430.0,"80:80",80443]"#,
        ),
        (
            "[!!str 1, !!int '2', !!float 3, !x 4, !!binary aGk=]",
            r#"["1",2,3.0,4,"hi"]"#,
        ),
        (
            "- &a {a: 1}\n- {a: 0, <<: [*a, {a: 2, b: 2}]}\n- <<: x",
            r#"[{"a":1},{"a":1,"b":2},{"<<":"x"}]"#,
        ),
        (
            "\u{feff}a: |\r\n  é\r\nb: 2\r\n---\n[",
            r#"{"a":"é\n","b":2}"#,
        ),
        ("# nothing\n", "null"),
    ] {
        assert_eq!(
            json::to_string(&parse(text, "").unwrap()).unwrap(),
            expected,
            "{text}"
        );
    }
    assert_eq!(parse("::1", "").unwrap(), Value::Symbol(":1".into()));
}

#[test]
fn errors_name_the_line_and_the_cause() {
    let doubling: String = (1..60)
        .map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1))
        .collect();
    let deepening: String = (1..600)
        .map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1))
        .collect();
    for (text, cause) in [
        ("a:\n\tb: 1", "(f:2); indent with spaces"),
        ("a: 1\nb: %{x}", "(f:2); if this is text"),
        ("a: *b", "*b"),
        (
            "\n\na: 2030-01-31 10:00:00 +01:00",
            "date, which data may not hold (f:3)",
        ),
        ("a: !ruby/object:File {}", "Ruby object"),
        ("a: 1\nb: \u{1}", "(f:2)"),
        ("a: 2021-02-30", "date"),
        ("a: 0x_", "no digits"),
        (&format!("a: {}", "9".repeat(10_001)), "limit"),
        (&"[".repeat(100_000), "limit"),
        (&format!("a0: &a0 [x]\n{doubling}"), "limit"),
        (&format!("a0: &a0 [x]\n{deepening}"), "limit"),
    ] {
        let message = parse(text, "f").unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_document_that_breaks_off_is_an_error() {
    for text in ["{!,", "\"\\", "a: |\n !]\n{!a,", "a: \"b\\"] {
        let message = parse(text, "f").unwrap_err().to_string();
        assert!(message.contains("not valid YAML"), "{text}: {message}");
    }
    // The end of the file may come within a block scalar.
    assert_eq!(parse("|\n !]", "f").unwrap(), "!]".into());
}

#[test]
fn a_date_spoils_only_its_own_key() {
    let text = "--- !ruby/object:A\nport: 80\n\nuntil: 2031-02-03\n";
    assert_eq!(
        parse_saved(text, "f").unwrap(),
        hash! { "port" => 80, "until" => "2031-02-03" }.into()
    );
    let document = parse_document(&text.replace("!ruby/object:A", ""), "f").unwrap();
    let hash = document.value.as_hash().unwrap();
    assert_eq!(
        (hash.get_str("port"), document.lines(hash)),
        (Some(&80.into()), &[2, 4][..])
    );
    assert!(
        hash.get_str("until")
            .unwrap()
            .as_opaque::<Refused>()
            .is_some()
    );
}

/// Each text is Ruby's own output.
#[test]
fn writes_as_psych_does() {
    for text in [
        "---\n",
        "--- a\n",
        "---\na:\n- 1\n- - b: {}\n    c:\n! '': :d\n? - 1\n: ''\n",
        "---\n- &2 []\n- &1\n  a: 1\n- *1\n- *2\n",
        "---\n- \"y\"\n- 'true'\n- '089'\n- \"/a\"\n- 'a: b'\n- \"\\U0001F600\"\n- !!str '<<'\n- \
         'a\n\n  '\n- |-\n  a\n  b\n",
        "---\n- |+\n  a\n  b\n\n...\n",
        &format!("---\nkey: {}\n  word\n", ["word"; 16].join(" ")),
    ] {
        assert_eq!(to_string(&parse(text, "").unwrap()).unwrap(), text);
    }
    let value = hash! { "a" => hash! { "b" => "one two three four" } }.into();
    let narrow = to_string_with(
        &value,
        Options {
            indentation: Some(4),
            line_width: Some(12),
        },
    )
    .unwrap();
    assert_eq!(
        narrow,
        "---\na:\n    b: >-\n        one two\n        three\n        four\n"
    );
    assert!(
        !to_string(&Value::sensitive("hush".into()))
            .unwrap_err()
            .to_string()
            .contains("hush")
    );
}

#[test]
fn objects_are_written_piece_by_piece() {
    let mut writer = Writer::new(Options::default());
    writer.begin_object("A::B");
    writer.field("logs").begin_list();
    writer.end();
    writer.field("time").str("2020-01-02T03:04:05+00:00");
    writer.end();
    assert_eq!(
        writer.finish(),
        "--- !ruby/object:A::B\nlogs: []\ntime: '2020-01-02T03:04:05+00:00'\n"
    );
}

#[test]
fn what_is_written_reads_back() {
    for_many_values(|value| {
        let text = to_string(value).unwrap();
        match parse(&text, "") {
            Ok(read) => assert_eq!(&read, value, "{text}"),
            // Psych writes `0x_` without quotes, and cannot read that either.
            Err(error) => assert!(error.message().contains("no digits"), "{text}"),
        }
    });
}
