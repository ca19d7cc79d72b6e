//! `eyaml`, with scripts for editors.

use std::process::Command;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::sandbox::{Outcome, Sandbox, words};

const HIERA: &str = "version: 5\nhierarchy:\n- { name: a, lookup_key: eyaml_lookup_key, \
    datadir: ROOT, path: data, options: { pkcs7_private_key: ROOT/keys/private_key.pkcs7.pem } }";

fn command(sandbox: &Sandbox, line: &str) -> Command {
    let mut command = sandbox.program("eyaml", &words(line));
    command
        .env("TMPDIR", sandbox.path("tmp"))
        .env("EDITOR", sandbox.path("editor"))
        .env_remove("EYAML_CONFIG");
    command
}

fn eyaml(sandbox: &Sandbox, line: &str) -> Outcome {
    sandbox.finish(&mut command(sandbox, line))
}

/// With keys, and with the marked values of `plain` encrypted in the file `data`.
fn with_data(plain: &str) -> Sandbox {
    let sandbox = Sandbox::new(&[("plain", plain), ("etc/hiera.yaml", HIERA)]);
    std::fs::create_dir(sandbox.path("tmp")).unwrap();
    eyaml(&sandbox, "createkeys").ok();
    sandbox.write("data", &eyaml(&sandbox, "encrypt -e plain").ok());
    sandbox
}

fn edit(sandbox: &Sandbox, script: &str) -> Outcome {
    sandbox.write("editor", &format!("#!/bin/sh\n{script}\n"));
    eyaml(sandbox, "edit data")
}

fn is_tidy(sandbox: &Sandbox) -> bool {
    sandbox.path("tmp").read_dir().unwrap().next().is_none()
}

#[test]
fn hiera_reads_what_is_encrypted_and_new_keys_replace_no_old_ones() {
    let plain = "a: DEC::PKCS7[één]!\nb: >\n  DEC::PKCS7[two\nlines]!\n";
    let sandbox = with_data(plain);
    assert_eq!(sandbox.mode("keys/private_key.pkcs7.pem"), 0o600);
    eyaml(&sandbox, "createkeys").says(1, &["exists, and stays"]);
    assert!(!sandbox.read("data").contains("DEC:"));
    assert_eq!(eyaml(&sandbox, "decrypt -e data").ok(), plain);
    assert_eq!(
        sandbox.run_line("lookup b --render-as s").ok(),
        "two\nlines\n"
    );
    eyaml(&sandbox, "encrypt").says(255, &["exactly one input"]);
}

#[test]
fn recrypting_reaches_every_value_or_none() {
    let sandbox = with_data("a: DEC::PKCS7[one]!\nb: >\n  DEC::PKCS7[two]!\n");
    sandbox.write("data", &sandbox.read("data").replace('\n', "\r\n"));
    sandbox.write(
        ".eyaml/config.yaml",
        "pkcs7_private_key: new/private\npkcs7_public_key: new/public",
    );
    eyaml(&sandbox, "createkeys").ok();
    let before = sandbox.read("data");
    eyaml(&sandbox, "recrypt data").says(1, &["data: line 1", "another key"]);
    assert_eq!(sandbox.read("data"), before);
    eyaml(
        &sandbox,
        "recrypt data --pkcs7-private-key keys/private_key.pkcs7.pem",
    )
    .ok();
    assert_eq!(
        eyaml(&sandbox, "decrypt -f data").ok(),
        "a: one\r\nb: >\r\n  two\r\n"
    );
}

#[test]
fn an_edit_keeps_untouched_values_byte_for_byte() {
    let sandbox = with_data("# | own\na: DEC::PKCS7[one]!\n");
    let awkward = eyaml(&sandbox, "encrypt -s x]!y -o string -l b").ok();
    let block = eyaml(&sandbox, "encrypt -s three -o block -l c").ok();
    let kept = awkward + &block.replace("ENC[PKCS7,", "ENC[");
    sandbox.write("data", &(sandbox.read("data") + &kept));
    sandbox.set_mode("data", 0o640);
    edit(&sandbox, r#"sed -i 's/\[one/[uno/' "$1""#).says(0, &["stay encrypted"]);
    let after = sandbox.read("data");
    assert!(
        after.starts_with("# | own\na: ENC[") && after.ends_with(&kept),
        "{after}"
    );
    eyaml(&sandbox, "decrypt -f data").says(0, &["a: uno\nb: x]!y\n"]);
    assert_eq!(sandbox.mode("data"), 0o640);
    assert!(is_tidy(&sandbox));
}

#[test]
fn an_edit_that_goes_wrong_changes_nothing() {
    let sandbox = with_data("a: DEC::PKCS7[one]!\n");
    let before = sandbox.read("data");
    for (script, said) in [
        (r#"echo 'b: 1' >>"$1"; exit 3"#, "the editor failed"),
        (r#": >"$1""#, "empty"),
        (
            r#"echo 'b: DEC::PKCS7[secret]' >>"$1""#,
            "line 5: this DEC:: has no ']!'",
        ),
        (r#"echo 'b: DEC::ROT13[secret]!' >>"$1""#, "not supported"),
    ] {
        let outcome = edit(&sandbox, script);
        outcome.says(1, &[said]);
        assert!(!outcome.stderr.contains("secret"));
        assert_eq!(sandbox.read("data"), before);
        assert!(is_tidy(&sandbox));
    }
    edit(&sandbox, r#"echo 'b: 1' >>"$1"; echo 'c: 2' >>data"#).says(1, &["data.edited"]);
    assert_eq!(sandbox.read("data"), format!("{before}c: 2\n"));
    assert_eq!(sandbox.read("data.edited"), format!("{before}b: 1\n"));
}

#[test]
fn no_signal_leaves_plain_text_behind() {
    let sandbox = with_data("a: DEC::PKCS7[one]!\n");
    let before = sandbox.read("data");
    let script =
        "#!/bin/sh\ncp \"$1\" \"$1~\"; touch started\nwhile [ -e \"$1\" ]; do sleep 0.05; done\n";
    sandbox.write("editor", script);
    let wait_until = |holds: &dyn Fn() -> bool| {
        let start = Instant::now();
        while !holds() {
            assert!(start.elapsed() < Duration::from_secs(60));
            std::thread::sleep(Duration::from_millis(10));
        }
    };
    for signal in [Signal::INT, Signal::TERM, Signal::HUP, Signal::KILL] {
        let mut process = command(&sandbox, "edit data").spawn().unwrap();
        wait_until(&|| std::fs::remove_file(sandbox.path("started")).is_ok());
        assert!(!is_tidy(&sandbox));
        kill_process(Pid::from_child(&process), signal).unwrap();
        assert!(!process.wait().unwrap().success());
        if signal == Signal::KILL {
            wait_until(&|| is_tidy(&sandbox));
        }
        assert!(is_tidy(&sandbox));
        assert_eq!(sandbox.read("data"), before);
    }
}
