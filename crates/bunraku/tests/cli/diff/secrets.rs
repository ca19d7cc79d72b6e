//! What eyaml decrypts, and what Hiera makes `Sensitive`.

use super::{DIFF, changes, two_versions};
use crate::sandbox::Sandbox;

const KEY: &str = include_str!("../../../../hiera/testdata/test_only_key.pem");
const HIERARCHY: &str = "version: 5
hierarchy: [{name: a, lookup_key: eyaml_lookup_key, path: a, options: {pkcs7_private_key: ROOT/key}}]";
const WRAPPED: &str = "lookup_options: {secret: {convert_to: Sensitive}}";
/// The two secrets, and each as eyaml has encrypted it.
const PLAIN: [&str; 2] = ["zq1:xj\"first", "zq2:xj\"other"];
const SEALED: &str = include_str!("sealed.txt");

/// `$s` is the secret. The old side has the first, and the new side the one at `later`.
fn site(old: &str, new: &str, is_sealed: bool, later: usize) -> Sandbox {
    let code = |rest: &str| format!("$s = lookup('secret').unwrap\n{rest}");
    let sandbox = two_versions(&code(old), &code(new), &[("key", KEY)]);
    for (side, index) in [("old", 0), ("new", later)] {
        let data = if is_sealed {
            format!("secret: {}", SEALED.lines().nth(index).unwrap())
        } else {
            format!("{WRAPPED}\nsecret: '{}'", PLAIN[index])
        };
        sandbox.write(&format!("{side}/hiera.yaml"), HIERARCHY);
        sandbox.write(&format!("{side}/data/a"), &data);
    }
    sandbox
}

#[track_caller]
fn shows_no_secret(sandbox: &Sandbox, status: i32) {
    let outcomes = ["--html page.html", "--format json"]
        .map(|flags| sandbox.run_line(&format!("{DIFF} {flags}")));
    assert_eq!(outcomes[0].status, status, "{outcomes:#?}");
    let all = format!("{outcomes:?}{}", sandbox.read("page.html")).to_lowercase();
    // Parts of the secrets, the start of their Base64, and that of the MD5 of each.
    for trace in [
        "zq1", "zq2", "xj\\", "enexo", "eneyo", "0af34295", "a4de1891",
    ] {
        assert!(!all.contains(trace), "{trace} in {outcomes:#?}");
    }
}

#[test]
fn no_secret_of_hiera_shows_whatever_the_code_does_with_it() {
    let table = [
        ("file { '/f': content => \"a\\nkey=${s}\\n\" }", 2),
        ("file { '/f': content => $s.split(':').join(\"\\n\") }", 2),
        ("file { '/f': content => String([$s.upcase], '%p') }", 2),
        ("file { '/f': content => String(Binary($s, '%s')) }", 2),
        (
            "file { '/f': content => inline_template('<%= {1 => @s}.to_json %>') }",
            2,
        ),
        ("notify { [md5($s), $s[0, 3]]: }", 2),
        (
            "notify { 'n': message => $s.split(':')[1].length }  notify { $s.split(':')[0]: }",
            2,
        ),
        ("notify { 'a': } -> notify { $s[0, 3]: } -> Notify[a]", 1),
        ("service { 's': ensure => $s[0, 3] }", 1),
        ("fail($s.upcase)", 1),
        ("if $s =~ /^(zq.)/ { fail($1) }", 1),
        ("inline_epp(\"<%= ${s} %>\")", 1),
    ];
    for (code, status) in table {
        for is_sealed in [true, false] {
            shows_no_secret(&site("", code, is_sealed, 1), status);
            shows_no_secret(&site(code, "", is_sealed, 1), 2);
            if status == 2 {
                shows_no_secret(&site(code, code, is_sealed, 1), 2);
            }
        }
    }
}

#[test]
fn a_plugin_that_decrypts_and_remembers_shows_nothing() {
    let backend = "Puppet::Functions.create_function(:own) do
      def own(key, options, context)
        context.not_found unless key == 'secret'
        $kept ||= call_function('eyaml_lookup_key', key, options, context)
      end
    end";
    let sandbox = site("", "notify { 'n': message => $s.upcase }", true, 1);
    sandbox.write("modules/m/lib/puppet/functions/own.rb", backend);
    sandbox.write(
        "new/hiera.yaml",
        &HIERARCHY.replace("eyaml_lookup_key", "own"),
    );
    for number in 0..20 {
        sandbox.write(&format!("facts/n{number}.json"), "{}");
    }
    shows_no_secret(&sandbox, 2);
}

#[test]
fn a_failed_lookup_does_not_quote_what_was_to_be_sensitive() {
    for lookup in [
        "lookup('secret', Any, hash)",
        "lookup('secret.a')",
        "lookup('secret', Hash)",
    ] {
        let sandbox = site("", "", false, 1);
        sandbox.write("new/manifests/site.pp", &format!("notice({lookup})"));
        sandbox.write("etc/hiera.yaml", "version: 5");
        sandbox.write("etc/data/common.yaml", "secret: zq1");
        shows_no_secret(&sandbox, 1);
    }
}

#[test]
fn the_other_lines_of_a_file_with_a_secret_still_show() {
    let code = |port| {
        format!(
            "class c(Pattern[/^zq/] $p) {{ file {{ '/f': content => \"{port} key=${{p}}\\n${{md5($p)}}\" }} }}
             class {{ 'c': p => $s }}"
        )
    };
    let found = |later| {
        changes(&site(&code(80), &code(81), true, later).run_line(&format!("{DIFF} --format json")))
    };
    let start = "changed; changed File[/f] content 80 key=[redacted]\n[redacted] 81 key=";
    assert_eq!(found(0), format!("{start}[redacted]\n[redacted]"));
    assert_eq!(
        found(1),
        format!("{start}[another secret]\n[another secret]")
    );
}

#[test]
fn a_change_that_only_the_real_secret_leads_to_is_found() {
    let code = |mode| format!("if $s =~ /^zq/ {{ file {{ '/f': mode => '{mode}' }} }}");
    let outcome =
        site(&code("0600"), &code("0644"), true, 0).run_line(&format!("{DIFF} --format json"));
    assert_eq!(
        changes(&outcome),
        "changed; changed File[[redacted] at manifests/site.pp:2] mode [redacted] [redacted]"
    );
}

#[test]
fn code_that_fails_with_a_stand_in_is_still_compared() {
    let code = |port| format!("notify {{ 'n': message => Integer($s[2]) + {port} }}");
    let sandbox = site(&code(80), &code(81), true, 0);
    sandbox.run_line(DIFF).says(
        2,
        &[
            "~ Notify[[redacted] at manifests/site.pp:2] message",
            "fails with stand-ins",
        ],
    );
}

#[test]
fn without_the_key_a_stand_in_follows_the_ciphertext() {
    let code =
        "class c(String[1, 20] $p) { exec { '/x': cwd => \"/${p}\" } } class { 'c': p => $s }";
    for (later, status) in [(0, 0), (1, 2)] {
        let sandbox = site(code, code, true, later);
        std::fs::remove_file(sandbox.path("key")).unwrap();
        sandbox.run_line(DIFF).says(status, &["no private key"]);
    }
    let damaged = site("", "", true, 0);
    damaged.write("new/data/a", "secret: ENC[PKCS7,AAAA]");
    damaged.run_line(DIFF).says(1, &["1 failed"]);
}

#[test]
fn an_exported_secret_does_not_show_on_its_collector() {
    let code = |port| {
        format!(
            "if $role == 'web' {{ Notify <<| |>> }}
             else {{ @@notify {{ 'n': message => \"{port} ${{lookup('secret').upcase}}\" }} }}"
        )
    };
    let sandbox = site("", "", true, 1);
    sandbox.write("old/manifests/site.pp", &code(80));
    sandbox.write("new/manifests/site.pp", &code(81).replace(".upcase", ""));
    sandbox.write("facts/b.json", r#"{"role": "db"}"#);
    shows_no_secret(&sandbox, 2);
    sandbox
        .run_line(DIFF)
        .says(2, &["~ Notify[n] message", "+ \"81 ["]);
}
