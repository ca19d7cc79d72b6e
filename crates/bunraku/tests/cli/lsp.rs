//! `lsp`, driven over its standard input and output as an editor would.

use std::io::BufReader;
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const INIT: &str = "my modules/queue/manifests/init.pp";
const VHOST: &str = "my modules/queue/manifests/vhost.pp";
const VHOST_TEXT: &str = "# @summary One host.\n# @param quota In megabytes.\n\
    define queue::vhost ($mode = 1, Integer $quota) { }";

struct Editor {
    sandbox: Sandbox,
    server: Child,
    output: BufReader<ChildStdout>,
}

impl Editor {
    fn start() -> Self {
        let sandbox = Sandbox::new(&[
            (INIT, "class queue { }"),
            (VHOST, VHOST_TEXT),
            (
                "my modules/queue/manifests/service.pp",
                "class queue::service ($port = 1) {\n  $own = 2\n}",
            ),
            (
                "my modules/queue/manifests/level.pp",
                "define queue::level (Optional[Enum[low]] $to) { }",
            ),
            ("my modules/queue/templates/a.epp", "<%- | $entries | -%>"),
            (
                "my modules/queue/lib/puppet/functions/loud.rb",
                "\n# Shouts.\nPuppet::Functions.create_function(:loud) do\nend",
            ),
            (
                "my modules/queue/lib/puppet/type/lane.rb",
                "Puppet::Type.newtype(:lane) do\n  newparam(:speed) { desc 'How fast.'; newvalues(:slow) }\nend",
            ),
        ]);
        let mut server = sandbox
            .command(&["lsp", "--stdio"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut editor = Self {
            sandbox,
            output: BufReader::new(server.stdout.take().unwrap()),
            server,
        };
        let answer = editor.ask("initialize", json!({ "capabilities": {} }));
        assert_eq!(answer["result"]["capabilities"]["hoverProvider"], true);
        editor.tell("initialized", json!({}));
        editor
    }

    fn uri(&self, name: &str) -> String {
        format!("file://{}", self.sandbox.path(name).display()).replace(' ', "%20")
    }

    fn send(&mut self, message: impl Into<Message>) {
        let input = self.server.stdin.as_mut().unwrap();
        message.into().write(input).unwrap();
    }

    fn tell(&mut self, method: &str, params: Value) {
        self.send(Notification::new(method.into(), params));
    }

    fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let message = json!(Message::read(&mut self.output).unwrap().unwrap());
            if is_wanted(&message) {
                return message;
            }
        }
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(Request::new(1.into(), method.into(), params));
        self.wait_for(|message| message["id"] == 1)
    }

    fn open(&mut self, name: &str, text: &str) {
        self.tell(
            "textDocument/didOpen",
            json!({ "textDocument": { "uri": self.uri(name), "text": text } }),
        );
    }

    fn diagnostics(&mut self, name: &str) -> Value {
        let uri = self.uri(name);
        self.wait_for(|message| message["params"]["uri"] == uri)["params"]["diagnostics"].take()
    }

    /// `^` marks the cursor in the body of the class.
    fn at_cursor(&mut self, method: &str, body: &str) -> Value {
        let code = body.replace('^', "");
        self.open(
            INIT,
            &format!("class queue (String $user = 'é') {{\n{code}\n}}"),
        );
        let (before_cursor, _) = body.split_once('^').unwrap();
        let position = json!({ "line": 1, "character": before_cursor.encode_utf16().count() });
        let params = json!({ "textDocument": { "uri": self.uri(INIT) }, "position": position });
        self.ask(method, params)["result"].take()
    }

    fn leave(mut self) {
        assert_eq!(
            self.ask("textDocument/rename", json!({}))["error"]["code"],
            -32601
        );
        self.ask("shutdown", Value::Null);
        self.tell("exit", Value::Null);
        assert!(self.server.wait().unwrap().success());
    }
}

#[test]
fn findings_follow_unsaved_edits_in_any_open_file() {
    let mut editor = Editor::start();
    editor.open(
        INIT,
        "class queue {\r\n  queue::vhost { '🎭': qouta => 1 }\r\n}",
    );
    let found = editor.diagnostics(INIT);
    assert_eq!(found[0]["code"], "unknown-attribute");
    assert_eq!(found[0]["severity"], 1);
    assert_eq!(
        found[0]["range"],
        json!({ "start": { "line": 1, "character": 23 }, "end": { "line": 1, "character": 28 } })
    );
    editor.open(VHOST, VHOST_TEXT);
    assert_eq!(editor.diagnostics(VHOST), json!([]));
    let change = json!([{ "text": "define queue::vhost ($qouta) { }" }]);
    editor.tell(
        "textDocument/didChange",
        json!({ "textDocument": { "uri": editor.uri(VHOST) }, "contentChanges": change }),
    );
    assert_eq!(editor.diagnostics(INIT), json!([]));
    editor.tell(
        "textDocument/didClose",
        json!({ "textDocument": { "uri": editor.uri(VHOST) } }),
    );
    assert_eq!(editor.diagnostics(INIT), found);
    editor.leave();
}

#[test]
fn names_lead_to_their_definitions_and_explain_themselves() {
    let mut editor = Editor::start();
    let table = [
        (
            "queue::vh^ost { 'a': }",
            "manifests/vhost.pp:2",
            "One host.",
        ),
        (
            "queue::vhost { 'a': qu^ota => 1 }",
            "manifests/vhost.pp:2",
            "Integer $quota\n```\n\nIn megabytes.",
        ),
        (
            "include queue::serv^ice",
            "manifests/service.pp:0",
            "class queue::service ($port = 1)\n",
        ),
        (
            "notice(Class['queue::serv^ice'], Queue::Vhost['a'])",
            "manifests/service.pp:0",
            "class queue::service",
        ),
        (
            "notice(\"${queue::service::o^wn}\")",
            "manifests/service.pp:1",
            "$own = 2",
        ),
        (
            "notice('🎭', $us^er)",
            "manifests/init.pp:0",
            "String $user = 'é'",
        ),
        (
            "[1].each |$user| { notice($us^er) }",
            "manifests/init.pp:1",
            "$user|",
        ),
        ("notice('a'.lo^ud)", "functions/loud.rb:2", "Shouts."),
        ("lane { 'a': sp^eed => 1 }", "type/lane.rb:1", "How fast."),
        ("notice(epp('queue/^a.epp'))", "templates/a.epp:0", ""),
        ("notice(upc^ase('a'))", "", "upcase("),
    ];
    for (body, place, hover) in table {
        let found = editor.at_cursor("textDocument/definition", body);
        if place.is_empty() {
            assert_eq!(found["uri"], Value::Null, "{body}");
        } else {
            let uri = found["uri"].as_str().unwrap();
            let shown = format!("{uri}:{}", found["range"]["start"]["line"]);
            assert!(shown.contains("my%20modules"), "{body}: {found}");
            assert!(shown.ends_with(place), "{body}: {found}");
        }
        let found = editor.at_cursor("textDocument/hover", body);
        let explanation = found["contents"]["value"].as_str().unwrap_or_default();
        assert!(explanation.contains(hover), "{body}: {found}");
    }
    editor.leave();
}

#[test]
fn parameters_are_offered_in_unfinished_code() {
    let mut editor = Editor::start();
    let table = [
        ("queue::vhost { 'a': ^", "quota => ", "port => "),
        (
            "queue::vhost { 'a': mode => { 'b' => [1] }, qu^ }",
            "quota => ",
            "mode => ",
        ),
        (
            "queue::vhost { 'a': quota => 1; 'b': ^ mode => 1 }",
            "quota => ",
            "mode => ",
        ),
        ("class { 'queue::service': ^ }", "port => ", "quota => "),
        ("file { '/a': mode => '0644', ^ }", "owner => ", "mode => "),
        ("File['/a'] { ^ }", "owner => ", "quota => "),
        ("Lane <| title == 'a' |> { ^ }", "speed => ", "owner => "),
        ("notice(epp('queue/a.epp', { '^' }))", "entries", "require"),
        ("include queue::s^", "queue::service", "queue::vhost"),
        ("notice($queue::service::^)", "queue::service::own", "user"),
        ("notice($u^)", "user", "port"),
        ("queue::vhost { 'a': quota => ^ }", "", "mode => "),
        ("notice(upc^)", "upcase", "String"),
        ("$user.lo^", "loud", "lane"),
        ("la^", "lane", "Lane"),
        ("$user =~ Opt^", "Optional", "upcase"),
        ("require => Queue::^", "Queue::Vhost", "queue::vhost"),
        ("notice('up^')", "", "upcase"),
        ("service { 'a': ensure => ^ }", "'running'", "upcase"),
        ("service { 'a': enable => 'm^' }", "mask", "true"),
        (
            "file { '/a': mode => '0644', force => t^ }",
            "true",
            "'true'",
        ),
        ("service { 'a': ensure => pi^ }", "upcase", "'running'"),
        ("lane { 'a': speed => [^] }", "'slow'", "upcase"),
        ("queue::level { 'a': to => ^ }", "'low'", "true"),
        ("notice($facts['^'])", "networking", "family"),
        ("notice(\"${facts['os'][^]}\")", "'family'", "'os'"),
        ("notice(fact('os.release.m^'))", "major", "family"),
        ("notice($facts.dig('os', '^'))", "release", "os"),
        ("notice($trusted['c^", "certname", "os"),
        ("queue::vhost { 'a': # ^", "", "mode => "),
    ];
    for (body, offered, withheld) in table {
        let found = editor.at_cursor("textDocument/completion", body);
        let texts: Vec<_> = found
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item["textEdit"]["newText"].as_str().unwrap())
            .collect();
        assert_eq!(
            texts.contains(&offered),
            !offered.is_empty(),
            "{body}: {texts:?}"
        );
        assert!(!texts.contains(&withheld), "{body}: {texts:?}");
    }
    editor.leave();
}
