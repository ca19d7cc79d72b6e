//! Each kind of file that people write, in each way that they save it.

use crate::sandbox::{Outcome, Sandbox};

struct Kind {
    path: &'static str,
    /// With an accent, and the same in each form.
    text: &'static str,
    line: &'static str,
    result: &'static str,
}

const fn kind(
    path: &'static str,
    text: &'static str,
    line: &'static str,
    result: &'static str,
) -> Kind {
    Kind {
        path,
        text,
        line,
        result,
    }
}

const COMPILE: &str = "catalog compile n --facts facts.json --render-as json";
const LOOKUP: &str = "lookup k --facts facts.json --render-as json";
const FACTS: &str = "facts show a b --render-as json";
const HIERARCHY: &str = "version: 5\nhierarchy:\n- {name: é, path: a.yaml}\n\
    - {name: b, path: a.json, data_hash: json_data}\n- {name: c, path: a.conf, data_hash: hocon_data}\n";

#[rustfmt::skip]
const KINDS: [Kind; 14] = [
    kind("environments/production/manifests/a.pp", "# c\nnotify { 'é':\n  message => 1,\n}\n", COMPILE, r#""title":"é""#),
    kind("environments/production/environment.conf", "# c\nmodulepath = é\n", "module list", "production/é ("),
    kind("etc/data/a.yaml", "k: |\n  é\n  b\n", LOOKUP, r#""é\nb\n""#),
    kind("etc/data/a.json", "{\"k\":\n\"é\"}\n", LOOKUP, "\"é\""),
    kind("etc/data/a.conf", "# c\nk = é\n", LOOKUP, "\"é\""),
    kind("etc/hiera.yaml", HIERARCHY, "lookup k --facts facts.json --default none --explain", "é"),
    kind("etc/puppet.conf", "[main]\nserver = é\n", "config print server ca_server", "ca_server = é\nserver = é\n"),
    kind("facts.json", "{\"a\":\n\"é\"}\n", "catalog compile n --facts facts.json --code notice([$a])", "[é]"),
    kind("modules/m/facts.d/a.txt", "a=é\nb=2\n", FACTS, r#"{"a":"é","b":"2"}"#),
    kind("modules/m/facts.d/a.yaml", "a: é\nb: 2\n", FACTS, r#"{"a":"é","b":2}"#),
    kind("modules/m/metadata.json", "{\"name\": \"a-m\", \"summary\": \"é\",\n\"version\": \"1.0.0\"}\n", "module list", "a-m (v1.0.0)"),
    kind("inventory.yaml", "targets:\n- {name: a, uri: a}\nvars:\n  k: é\n", "bolt inventory show -t a --detail --format json", "\"é\""),
    kind("bolt-project.yaml", "# é\ninventoryfile: other.yaml\n", "bolt inventory show -t all --format json", "\"other\""),
    kind("Puppetfile", "# é\nmod 'a',\n  local: true\nmod 'b', type: 'tarball', source: 'é'\n", "module install", "Error: é: No such file"),
];

fn run(kind: &Kind, bytes: &[u8]) -> Outcome {
    let beside = [
        ("etc/hiera.yaml", HIERARCHY),
        ("facts.json", "{}"),
        ("bolt-project.yaml", ""),
        ("other.yaml", "targets: [other]"),
    ];
    let sandbox = Sandbox::new(&beside);
    sandbox.write(kind.path, "");
    std::fs::write(sandbox.path(kind.path), bytes).unwrap();
    match kind.line.strip_prefix("bolt ") {
        Some(line) => {
            sandbox.finish(&mut sandbox.program("bolt", &line.split(' ').collect::<Vec<_>>()))
        }
        None => sandbox.run_line(kind.line),
    }
}

fn output(kind: &Kind, bytes: &[u8]) -> String {
    let Outcome { stdout, stderr, .. } = run(kind, bytes);
    stdout + &stderr
}

#[test]
fn line_ends_byte_order_marks_and_blank_lines_change_nothing() {
    for kind in &KINDS {
        let text = kind.text;
        let windows = kind.text.replace('\n', "\r\n");
        for form in [
            text.into(),
            format!("\u{feff}{windows}"),
            format!("\n\r\n{text}\n\n"),
        ] {
            let said = output(kind, form.as_bytes());
            assert!(
                said.contains(kind.result) && !said.contains("Warning"),
                "{}: {form:?} gave {said}",
                kind.path
            );
        }
    }
}

#[test]
fn a_form_that_cannot_be_read_is_named() {
    for kind in &KINDS {
        let utf16: Vec<u8> = format!("\u{feff}{}", kind.text)
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        let latin1: Vec<u8> = kind.text.chars().map(|letter| letter as u8).collect();
        for said in [output(kind, &utf16), output(kind, &latin1)] {
            assert!(said.contains("not UTF-8"), "{}: {said}", kind.path);
        }
        let said = output(kind, kind.text.replace('\n', "\r").as_bytes());
        assert!(
            said.contains(kind.result) || said.contains("CR alone"),
            "{}: {said}",
            kind.path
        );
    }
    let slips = [
        (&KINDS[2], "k:\n\ta: 1", "tabs"),
        (&KINDS[2], "k:\u{a0}1\nb: 2", "no-break space"),
        (&KINDS[6], "server = a # b", "not a comment"),
    ];
    slips.iter().for_each(|(kind, text, cause)| {
        assert!(output(kind, text.as_bytes()).contains(cause), "{text}")
    });
}

#[test]
fn a_template_keeps_its_line_ends_and_loses_its_byte_order_mark() {
    // The last is beyond what runs in process.
    let table = [
        ("epp", "<% $a = 'é' -%>\n<%= $a %>\n"),
        ("template", "<% a = 'é' -%>\n<%= a %>\n"),
        ("template", "<% require 'set' -%>\né\n"),
    ];
    for ((function, text), (end, shown)) in table
        .into_iter()
        .flat_map(|row| [(row, ("\n", r"\n")), (row, ("\r\n", r"\r\n"))])
    {
        let template = format!("\u{feff}{}", text.replace('\n', end));
        let code = format!("notify {{ n: message => {function}('ROOT/t.epp') }}");
        crate::language::compile(&code, &[("t.epp", &template)], "")
            .says(0, &[&format!(r#""message":"é{shown}""#)]);
    }
}

#[test]
fn standard_input_may_have_a_byte_order_mark() {
    let sandbox = Sandbox::new(&[("a.pp", "\u{feff}notice(1)\r\n")]);
    sandbox
        .finish(
            sandbox
                .command(&["apply"])
                .stdin(std::fs::File::open(sandbox.path("a.pp")).unwrap()),
        )
        .ok();
}
