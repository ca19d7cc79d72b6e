use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;

use bunraku_base::{CollectedLog, Log, Result, Str, bail};
use bunraku_value::{Hash, Value, json, yaml};
use tempfile::TempDir;

use crate::{Batch, Hiera, Host, Merge, Query, Request, Setup, Store};

const TWO_LEVELS: (&str, &str) = (
    "hiera.yaml",
    "version: 5\nhierarchy: [{name: l, paths: [high.yaml, low.yaml]}]",
);

struct Site {
    folder: TempDir,
    hiera: Hiera,
    variables: RefCell<Hash>,
    batches: RefCell<Vec<usize>>,
    log: CollectedLog,
}

impl Site {
    fn new(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        let root = folder.path().to_owned();
        for (name, text) in files {
            std::fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
            std::fs::write(
                root.join(name),
                text.replace("ROOT", root.to_str().unwrap()),
            )
            .unwrap();
        }
        let setup = Setup {
            global_config: Some(root.join("etc/hiera.yaml")),
            environment: Some(root),
            ..Setup::default()
        };
        let variables = yaml::parse("{os: {name: Debian}, teams: [ops, dev]}", "")
            .unwrap()
            .as_hash()
            .unwrap()
            .clone();
        let hiera = Hiera::new(Arc::new(Store::new(setup, &Default::default())));
        Self {
            folder,
            hiera,
            variables: variables.into(),
            batches: RefCell::default(),
            log: CollectedLog::default(),
        }
    }

    /// The value as JSON, "none", or the error.
    fn ask(&self, key: &str, merge: &str) -> String {
        let found = Merge::from_value(&yaml::parse(merge, "").unwrap()).and_then(|merge| {
            self.hiera.lookup(
                &mut &*self,
                key,
                &Request {
                    merge,
                    ..Request::default()
                },
            )
        });
        match found {
            Ok(found) => found.map_or("none".into(), |found| {
                json::to_string(&found.value).unwrap()
            }),
            Err(error) => format!("error: {error}"),
        }
    }

    /// Rows of key, merge and answer. An answer that starts with `!` is a part of an error.
    fn check(&self, rows: &[(&str, &str, &str)]) {
        for (key, merge, expected) in rows {
            let answer = self.ask(key, merge);
            match expected.strip_prefix('!') {
                Some(part) => assert!(
                    answer.starts_with("error") && answer.contains(part),
                    "{key}: {answer}"
                ),
                None => assert_eq!(answer, *expected, "{key} with {merge}"),
            }
        }
    }
}

impl Host for &Site {
    fn variable(&mut self, name: &str) -> Option<Value> {
        self.variables
            .borrow()
            .get_str(name.trim_start_matches("::"))
            .cloned()
    }

    fn unknown_variable(&mut self, name: &str) -> Result<()> {
        bail!("unknown variable {name}")
    }

    fn calling_class(&mut self) -> Option<Str> {
        Some("shop::cart".into())
    }

    fn module_root(&mut self, name: &str) -> Option<PathBuf> {
        Some(self.folder.path().join("modules").join(name)).filter(|root| root.exists())
    }

    fn convert(&mut self, data_type: &Value, value: Value, _: &[Value]) -> Result<Value> {
        Ok(format!("{data_type}({value})").into())
    }

    /// A backend that has the key `known` at each address that ends in `b`.
    fn call_backend(&mut self, batch: &Batch<'_>) -> Result<Vec<Option<Value>>> {
        self.batches.borrow_mut().push(batch.contexts.len());
        let Query::Key(key) = batch.query else {
            return Ok(vec![Some(yaml::parse("whole: '%{os.name}'", "")?)]);
        };
        let mut answers = Vec::new();
        for context in batch.contexts {
            let uri = context.options().get_str("uri").unwrap().to_string();
            let has_it = key.as_slice()[0] == "known".into() && uri.ends_with('b');
            let text = format!("{uri} %{{lookup('whole')}}").into();
            answers.push(
                has_it
                    .then(|| self.hiera.interpolate(self, &text))
                    .transpose()?,
            );
            if has_it && batch.stop_at_first {
                break;
            }
        }
        Ok(answers)
    }

    fn is_strict(&self) -> bool {
        true
    }

    fn log(&self) -> &dyn Log {
        &self.log
    }
}

#[test]
fn merges() {
    let high = "list: [a, --b]\nmap: {x: {p: [2], q: ~}, y: 1}\nrules: [{a: 1}]\nmixed: {a: \
                1}\nports: {1: a}\nnew: {n: {l: [a, --a, b, --c, d]}}";
    let low = "list: [b, a, [c]]\nmap: {z: 1, x: {p: [3], q: 4}}\nrules: [{b: 2}]\nmixed: \
               [1]\nports: {2: b}\nnew: {}";
    Site::new(&[TWO_LEVELS, ("data/high.yaml", high), ("data/low.yaml", low)]).check(&[
        ("list", "", r#"["a","--b"]"#),
        ("list", "unique", r#"["a","--b","b","c"]"#),
        (
            "list",
            "{strategy: deep, knockout_prefix: '--'}",
            r#"["a",["c"]]"#,
        ),
        ("map", "hash", r#"{"z":1,"x":{"p":[2],"q":null},"y":1}"#),
        ("map.x", "deep", r#"{"p":[3,2],"q":4}"#),
        (
            "map.x.p",
            "{strategy: deep, sort_merged_arrays: true}",
            "[2,3]",
        ),
        (
            "rules",
            "{strategy: deep, merge_hash_arrays: true}",
            r#"[{"b":2,"a":1}]"#,
        ),
        (
            "list",
            "{strategy: deep, sort_merged_arrays: true}",
            "!cannot sort",
        ),
        ("ports", "hash", "!not strings"),
        (
            "new.n.l",
            "{strategy: deep, knockout_prefix: '--'}",
            r#"["b","d"]"#,
        ),
        ("mixed", "hash", "!low.yaml:4"),
        (
            "list",
            "{strategy: deep, knockout_prefx: x}",
            "!did you mean",
        ),
        ("map.x.p.5", "", "none"),
        ("map.y.z", "", "!not a hash"),
        ("map..y", "", "!dotted key"),
    ]);
}

#[test]
fn interpolation() {
    let doubling: String = (1..40)
        .map(|n| format!("d{n}: \"%{{lookup('d{0}')}}%{{lookup('d{0}')}}\"\n", n - 1))
        .collect();
    let data = r#"
date: 2030-01-02
symbol: ::1
text:
  - "%{os.name}/%{ ::teams.1 }"
  - "%{teams}"
  - "%%{}{x}"
  - "%{literal('%')}{x}"
  - "%{os.no}%{lookup('no')}"
port: 80
alias: "%{alias('port')}"
inside: "a %{alias('port')}"
loop: "%{lookup('loop')}"
unknown: "%{nothing}"
d0: "a long text that doubles at every step, and so comes to the limit well before the test grows slow"
"#;
    let data = data.replace("slow", &"slow".repeat(10_000)) + &doubling;
    Site::new(&[("hiera.yaml", "version: 5"), ("data/common.yaml", &data)]).check(&[
        (
            "text",
            "",
            r#"["Debian/dev","[\"ops\", \"dev\"]","%{x}","%{x}",""]"#,
        ),
        ("alias", "", "80"),
        ("inside", "", "!whole string"),
        ("loop", "", "!loop -> loop"),
        ("unknown", "", "!unknown variable nothing"),
        ("date", "", "!common.yaml:2"),
        ("symbol", "", "!common.yaml:3"),
        ("d39", "", "!limit"),
    ]);
}

#[test]
fn layers_and_their_options() {
    let module = "version: 5\ndefault_hierarchy: [{name: d, path: d.yaml}]";
    let site = Site::new(&[
        (
            "etc/hiera.yaml",
            ":hierarchy: ['%{calling_class_path}']\n:yaml:\n  :datadir: ROOT/old",
        ),
        ("old/shop/cart.yaml", "m::list: [global]"),
        ("hiera.yaml", "version: 5"),
        (
            "data/common.yaml",
            "m::list: [environment]\npin: 1\nlookup_options: {'^p': {convert_to: Sensitive}}",
        ),
        ("modules/m/hiera.yaml", module),
        (
            "modules/m/data/common.yaml",
            "m::list: [module]\nforeign: 1\nlookup_options: {m::list: {merge: unique}}",
        ),
        ("modules/m/data/d.yaml", "m::list: [default]\nm::last: 1"),
        (
            "modules/old/hiera.yaml",
            "version: 4\nhierarchy: [{name: common, backend: json}]",
        ),
        ("modules/old/data/common.json", r#"{"old::a": 4}"#),
    ]);
    site.check(&[
        ("m::list", "", r#"["global","environment","module"]"#),
        ("m::list", "first", r#"["global"]"#),
        ("m::last", "", "1"),
        ("old::a", "", "4"),
        ("pin", "", r#""Sensitive(1)""#),
        ("foreign", "", "none"),
        ("lookup_options", "", "none"),
    ]);
    assert_eq!(site.log.take().len(), 1);
    site.hiera.start_explaining(false);
    site.ask("pin", "");
    assert!(
        site.hiera
            .take_explanation()
            .to_string()
            .contains("Found key: \"pin\" value: 1")
    );
}

#[test]
fn locations_follow_variables() {
    let config = "version: 5\nhierarchy:\n- {name: r, path: '%{role}.yaml'}\n- {name: g, glob: \
                  '{z,a}/**/*.yaml'}\n- {name: m, mapped_paths: [teams, team, '../%{team}.yaml']}";
    let names = [
        "data/web",
        "data/z/1",
        "data/a/deep/2",
        "data/a/top",
        "data/a/.hidden",
        "dev",
    ];
    let files = names.map(|name| (format!("{name}.yaml"), format!("seen: {name}")));
    let files: Vec<_> = files
        .iter()
        .map(|(name, text)| (&**name, &**text))
        .chain([("hiera.yaml", config)])
        .collect();
    let site = Site::new(&files);
    site.check(&[(
        "seen",
        "unique",
        r#"["data/z/1","data/a/deep/2","data/a/top","dev"]"#,
    )]);
    site.variables.borrow_mut().insert("role", "web");
    site.check(&[("seen", "", r#""data/web""#)]);
}

#[test]
fn a_backend_is_asked_once_for_a_level_and_may_look_up() {
    let config = "version: 5\nhierarchy:\n- {name: h, data_hash: f}\n- {name: k, lookup_key: g, \
                  uris: [a, 1b, 2b]}";
    let site = Site::new(&[("hiera.yaml", config)]);
    site.check(&[("whole", "", r#""Debian""#)]);
    site.batches.take();
    site.check(&[
        ("known", "", r#""1b Debian""#),
        ("known", "unique", r#"["1b Debian","2b Debian"]"#),
    ]);
    assert_eq!(site.batches.take(), [3, 2]);
    let site = Site::new(&[("hiera.yaml", &config.replace("lookup_key", "data_dig"))]);
    site.check(&[("known.2.x", "", r#""1b Debian""#)]);
}

#[test]
fn faults_of_the_configuration_name_their_line() {
    for (rest, cause) in [
        ("heirarchy: []", "hiera.yaml:2); did you mean 'hierarchy'"),
        (
            "hierarchy:\n- name: x\n  path: a\n  glob: b",
            "both path and glob",
        ),
        ("hierarchy:\n- name: x\n- name: x", "hiera.yaml:4"),
        ("hierarchy:\n- {name: x, paths: a}", "takes a list"),
        (
            "hierarchy:\n- {name: x, path: \"%{lookup('a')}\"}",
            "not a function",
        ),
        ("defaults: {datadir: d}", "no backend"),
        ("default_hierarchy: []", "only a module"),
    ] {
        Site::new(&[("hiera.yaml", &format!("version: 5\n{rest}"))]).check(&[(
            "key",
            "",
            &format!("!{cause}"),
        )]);
    }
}

#[test]
fn hocon() {
    let config = (
        "hiera.yaml",
        "version: 5\nhierarchy: [{name: h, data_hash: hocon_data, path: a.conf}]",
    );
    let data = "a { b = 1, c: two words } // c\na.d = [1.5, \"\\t\"]\ne = ${a} { b = 2 }\nl = \
                [1]\nl += ${a.b}${?no}\ns = \"\"\"x\"\"\"\ns = ${s}/y";
    Site::new(&[config, ("data/a.conf", data)]).check(&[
        ("e", "", r#"{"b":2,"d":[1.5,"\t"],"c":"two words"}"#),
        ("l", "", "[1,1]"),
        ("s", "", r#""x/y""#),
    ]);
    for (data, cause) in [
        ("a = 1\nb = [", "!a.conf:2"),
        ("a = ${b}\nb = ${a}", "!limit"),
        ("a = ${b.c}", "!no value"),
    ] {
        Site::new(&[config, ("data/a.conf", data)]).check(&[("a", "", cause)]);
    }
}

#[test]
fn eyaml() {
    let level =
        "{name: e, lookup_key: eyaml_lookup_key, path: s, options: {pkcs7_private_key: ROOT/key}}";
    let site = Site::new(&[
        ("hiera.yaml", &format!("version: 5\nhierarchy: [{level}]")),
        ("key", include_str!("../testdata/test_only_key.pem")),
        ("data/s", include_str!("../testdata/secrets.eyaml")),
    ]);
    site.check(&[
        ("secret", "", r#""on Debian\n""#),
        ("plain", "", r#""x""#),
        ("cut", "", "!cut short"),
        ("gpg", "", "!GPG"),
    ]);
}

#[test]
fn a_value_for_gpg_needs_a_keyring() {
    let config = "version: 5\nhierarchy:\n- {name: l, lookup_key: eyaml_lookup_key, path: a.eyaml}";
    let data = "a: ENC[GPG,AAAA]\nb: ENC[KMS,AAAA]";
    Site::new(&[("hiera.yaml", config), ("data/a.eyaml", data)]).check(&[
        ("a", "", "!names no keyring"),
        ("b", "", "!KMS is not supported"),
    ]);
}
