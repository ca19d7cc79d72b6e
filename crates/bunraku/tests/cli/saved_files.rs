//! Each kind of file that people write, in each way that they save it.

use crate::sandbox::{Outcome, Sandbox, words};

struct Kind {
    path: &'static str,
    /// It has an accent, so that its encoding matters.
    text: &'static str,
    /// A command that reads the file, and a part of what it then prints.
    line: &'static str,
    result: &'static str,
}

const COMPILE: &str = "catalog compile n --facts facts.json --render-as json";
const LOOKUP: &str = "lookup k --facts facts.json --render-as json";
const FACTS: &str = "facts show a b --render-as json";
const HIERARCHY: &str = "version: 5\nhierarchy:\n- {name: é, path: a.yaml}\n\
    - {name: b, path: a.json, data_hash: json_data}\n\
    - {name: c, path: a.conf, data_hash: hocon_data}\n";

const KINDS: [Kind; 14] = [
    Kind {
        path: "environments/production/manifests/a.pp",
        text: "# c\nnotify { 'é':\n  message => 1,\n}\n",
        line: COMPILE,
        result: r#""title":"é""#,
    },
    Kind {
        path: "environments/production/environment.conf",
        text: "# c\nmodulepath = é\n",
        line: "module list",
        result: "production/é (",
    },
    Kind {
        path: "etc/data/a.yaml",
        text: "k: |\n  é\n  b\n",
        line: LOOKUP,
        result: r#""é\nb\n""#,
    },
    Kind {
        path: "etc/data/a.json",
        text: "{\"k\":\n\"é\"}\n",
        line: LOOKUP,
        result: "\"é\"",
    },
    Kind {
        path: "etc/data/a.conf",
        text: "# c\nk = é\n",
        line: LOOKUP,
        result: "\"é\"",
    },
    Kind {
        path: "etc/hiera.yaml",
        text: HIERARCHY,
        line: "lookup k --facts facts.json --default none --explain",
        result: "é",
    },
    Kind {
        path: "etc/puppet.conf",
        text: "[main]\nserver = é\n",
        line: "config print server ca_server",
        result: "ca_server = é\nserver = é\n",
    },
    Kind {
        path: "facts.json",
        text: "{\"a\":\n\"é\"}\n",
        line: "catalog compile n --facts facts.json --code notice([$a])",
        result: "[é]",
    },
    Kind {
        path: "modules/m/facts.d/a.txt",
        text: "a=é\nb=2\n",
        line: FACTS,
        result: r#"{"a":"é","b":"2"}"#,
    },
    Kind {
        path: "modules/m/facts.d/a.yaml",
        text: "a: é\nb: 2\n",
        line: FACTS,
        result: r#"{"a":"é","b":2}"#,
    },
    Kind {
        path: "modules/m/metadata.json",
        text: "{\"name\": \"a-m\", \"summary\": \"é\",\n\"version\": \"1.0.0\"}\n",
        line: "module list",
        result: "a-m (v1.0.0)",
    },
    Kind {
        path: "inventory.yaml",
        text: "targets:\n- {name: a, uri: a}\nvars:\n  k: é\n",
        line: "bolt inventory show -t a --detail --format json",
        result: "\"é\"",
    },
    Kind {
        path: "bolt-project.yaml",
        text: "# é\ninventoryfile: other.yaml\n",
        line: "bolt inventory show -t all --format json",
        result: "\"other\"",
    },
    Kind {
        path: "Puppetfile",
        text: "# é\nmod 'a',\n  local: true\nmod 'b', type: 'tarball', source: 'é'\n",
        line: "module install",
        result: "Error: é: No such file",
    },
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
        Some(line) => sandbox.finish(&mut sandbox.program("bolt", &words(line))),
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
                said.contains(kind.result),
                "{}: {form:?} gave {said}",
                kind.path
            );
            assert!(
                !said.contains("Warning"),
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
    for (kind, text, cause) in slips {
        assert!(output(kind, text.as_bytes()).contains(cause), "{text}");
    }
}

#[test]
fn a_template_keeps_its_line_ends_and_loses_its_byte_order_mark() {
    // The last is beyond what runs in process.
    let table = [
        ("epp", "<% $a = 'é' -%>\n<%= $a %>\n"),
        ("template", "<% a = 'é' -%>\n<%= a %>\n"),
        ("template", "<% require 'set' -%>\né\n"),
    ];
    for (function, text) in table {
        for (end, shown) in [("\n", r"\n"), ("\r\n", r"\r\n")] {
            let template = format!("\u{feff}{}", text.replace('\n', end));
            let code = format!("notify {{ n: message => {function}('ROOT/t.epp') }}");
            crate::language::compile(&code, &[("t.epp", &template)], "")
                .says(0, &[&format!(r#""message":"é{shown}""#)]);
        }
    }
}

#[test]
fn standard_input_may_have_a_byte_order_mark() {
    let sandbox = Sandbox::new(&[("a.pp", "\u{feff}notice(1)\r\n")]);
    let manifest = std::fs::File::open(sandbox.path("a.pp")).unwrap();
    sandbox
        .finish(sandbox.command(&["apply"]).stdin(manifest))
        .ok();
}
