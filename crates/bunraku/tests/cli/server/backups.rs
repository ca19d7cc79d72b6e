//! `backup` and `restore`, also when they are killed or the disk is full.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use super::{CONF, SITE, Server, launch};
use crate::sandbox::{Sandbox, words};

const KILLS: u32 = 12;
const EXPORTS: &str = "@@notify { $trusted['certname']: message => Sensitive('é') }";
const QUERIES: [&str; 4] = [
    "nodes { order by certname }",
    "facts { order by certname, name }",
    "resources[certname, type, title, exported, parameters, resource] { order by certname, type, title }",
    "reports { order by certname }",
];

/// A running server with three nodes, one of them revoked, and a bucket.
fn site(settings: &str) -> Server {
    let files = [
        (SITE, EXPORTS),
        ("etc/eyaml/key.pem", "secret"),
        ("elsewhere", "behind a link"),
    ];
    let server = Server::start(&format!("storeconfigs = true\n{settings}"), &files);
    let sandbox = &server.sandbox;
    // Relative, so that it fits another sandbox too.
    let conf = sandbox
        .read("etc/puppet.conf")
        .replace("ROOT/ca", "$confdir/ca-elsewhere");
    std::os::unix::fs::symlink("../ca", sandbox.path("etc/ca-elsewhere")).unwrap();
    sandbox.write("etc/puppet.conf", &conf);
    std::os::unix::fs::symlink("../elsewhere", sandbox.path("etc/linked")).unwrap();
    for name in ["web", "db", "old"] {
        let node = server.node(name);
        node.catalog(r#"{"rack": "ü"}"#).says(200, "");
        let line = format!("PUT /puppet/v3/report/{name}?environment=production");
        node.ask(&line, &node.report_body()).says(200, "");
    }
    sandbox.run_line("ca revoke --certname old").ok();
    for number in 0..20 {
        let content = (0..100).map(|line| hex::encode(Sha256::digest([number, line])));
        sandbox.write(
            &format!("var/bucket/{number}/contents"),
            &content.collect::<String>(),
        );
    }
    server
}

/// Each file below `folder`, with its mode and digest.
fn files(sandbox: &Sandbox, folder: impl AsRef<Path>) -> BTreeMap<PathBuf, (u32, String)> {
    let mut found = BTreeMap::new();
    let entries = sandbox
        .path("")
        .join(&folder)
        .read_dir()
        .into_iter()
        .flatten();
    for entry in entries.map(Result::unwrap) {
        let name = folder.as_ref().join(entry.file_name());
        if entry.path().is_dir() {
            found.extend(files(sandbox, name));
        } else if entry.file_name() != "bunraku" {
            let digest = hex::encode(Sha256::digest(std::fs::read(entry.path()).unwrap()));
            found.insert(name.clone(), (sandbox.mode(name), digest));
        }
    }
    found
}

fn answers(sandbox: &Sandbox, flags: &str) -> [String; 4] {
    QUERIES.map(|query| {
        sandbox
            .run(&[vec!["query", query], words(flags)].concat())
            .ok()
    })
}

#[track_caller]
fn assert_same_files(original: &Sandbox, restored: &Sandbox) {
    for folder in ["etc", "ssl", "var/bucket"] {
        let [original, restored] = [original, restored].map(|sandbox| {
            let mut found = files(sandbox, folder);
            found.retain(|name, _| !name.ends_with("serial"));
            found
        });
        assert_eq!(original, restored);
    }
}

fn restore_line(original: &Sandbox) -> String {
    format!("restore {}", original.path("backup").display())
}

/// Kills the command after a part of `longest` that `round` and `BUNRAKU_TEST_SEED` choose.
fn kill_at_random(mut command: Command, longest: Duration, round: u32) {
    let seed = std::env::var("BUNRAKU_TEST_SEED").unwrap_or_default();
    let part = Sha256::digest(format!("{seed} {round}"))[0];
    let mut process = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    std::thread::sleep(longest * u32::from(part) / 255);
    process.kill().unwrap();
    process.wait().unwrap();
}

fn time_of(sandbox: &Sandbox, line: &str) -> Duration {
    let start = Instant::now();
    sandbox.run_line(line).ok();
    start.elapsed()
}

#[test]
fn a_running_server_comes_back_on_an_empty_machine() {
    let server = site("");
    let original = &server.sandbox;
    original.run_line("backup backup").ok();
    assert_eq!(original.mode("backup"), 0o600);
    let sandbox = Sandbox::new(&[
        (SITE, "Notify <<| |>>"),
        ("etc/puppet.conf", "# As a package brings it\n[server]\n"),
    ]);
    sandbox.run_line(&restore_line(original)).ok();
    assert_same_files(original, &sandbox);
    assert_eq!(answers(original, ""), answers(&sandbox, ""));
    sandbox
        .run_line(&restore_line(original))
        .says(1, &["holds a CA already"]);

    let later = super::enrol(&server.client(None), "later").unwrap();
    let (process, port) = launch(&sandbox);
    let restored = Server {
        sandbox,
        process,
        port,
    };
    restored
        .node("monitor")
        .catalog("{}")
        .says(200, r#""title":"db""#);
    let newest = super::enrol(&restored.client(None), "newest").unwrap();
    let [later, newest] =
        [later, newest].map(|each| each.certificate.serial.parse::<u64>().unwrap());
    assert!(newest > later + 1000);
}

#[test]
fn a_refused_damaged_or_unwritable_restore_changes_nothing() {
    let server = site("");
    let original = &server.sandbox;
    original.run_line("backup backup").ok();
    let whole = std::fs::read(original.path("backup")).unwrap();
    let refuses = |files_there: &[(&str, &str)], content: &[u8], said: &str| {
        let sandbox = Sandbox::new(files_there);
        std::fs::write(sandbox.path("backup"), content).unwrap();
        let before = files(&sandbox, "");
        sandbox.run_line("restore backup").says(1, &[said]);
        assert_eq!(files(&sandbox, ""), before);
    };
    for place in [0, 40, whole.len() / 2, whole.len() - 6] {
        let mut flipped = whole.clone();
        flipped[place] ^= 0x10;
        refuses(&[], &flipped, "backup: it ");
        refuses(&[], &whole[..place], "backup: it ");
    }
    refuses(
        &[("var/server_data/store.sqlite3", "")],
        &whole,
        "there is a store",
    );
    refuses(
        &[("etc/ca-elsewhere/ca_key.pem", "a key")],
        &whole,
        "holds a CA",
    );
    refuses(
        &[("ssl/private_keys/localhost.pem", "a key")],
        &whole,
        "another ROOT/ssl/private_keys",
    );

    // A limit on the size of files stands in for a full disk: of the bucket, and of the store.
    let with_little_room = |sandbox: &Sandbox, line: &str, blocks: u32| {
        let inner = sandbox.command(&words(line));
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\"");
        let mut limited = sandbox.tool("sh");
        limited
            .args(["-c", &script, "sh"])
            .arg(inner.get_program())
            .args(inner.get_args());
        sandbox
            .finish(limited.env("HOME", sandbox.path("")))
            .says(1, &["Error"]);
    };
    for blocks in [5, 40] {
        let sandbox = Sandbox::new(&[]);
        with_little_room(&sandbox, &restore_line(original), blocks);
        assert_eq!(files(&sandbox, ""), BTreeMap::new());
        with_little_room(original, "backup backup", blocks);
        assert!(std::fs::read(original.path("backup")).unwrap() == whole);
    }
    original
        .run_line("backup etc/puppet.conf")
        .says(1, &["is no backup"]);
}

#[test]
fn other_settings_stay_and_say_where_things_go() {
    let server = site("");
    server.sandbox.run_line("backup backup").ok();
    let conf = format!("{CONF}store_file = ROOT/other/store\nstoreconfigs = true\n");
    let sandbox = Sandbox::new(&[("etc/puppet.conf", &conf)]);
    sandbox
        .run_line(&restore_line(&server.sandbox))
        .says(0, &["puppet.conf.restored"]);
    assert_eq!(sandbox.read("etc/puppet.conf"), conf);
    assert_eq!(
        sandbox.read("ca/ca_key.pem"),
        server.sandbox.read("ca/ca_key.pem")
    );
    assert_eq!(sandbox.mode("other/store"), 0o600);
    assert_eq!(answers(&server.sandbox, ""), answers(&sandbox, ""));
}

#[test]
fn a_killed_backup_of_a_busy_server_leaves_a_whole_one() {
    let server = site("");
    let original = &server.sandbox;
    let longest = time_of(original, "backup backup");
    let is_done = AtomicBool::new(false);
    let mut restored = Vec::new();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for number in (0..500).take_while(|_| !is_done.load(Ordering::Relaxed)) {
                server
                    .node(&format!("n{number}"))
                    .catalog("{}")
                    .says(200, "");
            }
        });
        for round in 0..KILLS {
            kill_at_random(original.command(&["backup", "backup"]), longest * 2, round);
            original.run_line("restore --check backup").ok();
            if round % 4 == 3 {
                let sandbox = Sandbox::new(&[]);
                sandbox.run_line(&restore_line(original)).ok();
                restored.push(sandbox);
            }
        }
        is_done.store(true, Ordering::Relaxed);
    });
    for sandbox in restored {
        // The CA's files are of one moment.
        let issued = sandbox
            .read("etc/ca-elsewhere/inventory.txt")
            .lines()
            .count();
        assert_eq!(files(&sandbox, "etc/ca-elsewhere/signed").len(), issued);
        sandbox.run_line("node list").says(0, &["web", "db"]);
    }
    original.run_line("backup backup").ok();
    let mut names = files(original, "").into_keys();
    assert!(!names.any(|name| name.to_string_lossy().starts_with(".bunraku-")));
}

#[test]
fn a_killed_restore_starts_no_server_and_can_be_run_again() {
    let server = site("");
    let original = &server.sandbox;
    original.run_line("backup backup").ok();
    let line = restore_line(original);
    let longest = time_of(&Sandbox::new(&[]), &line);
    let expected = answers(original, "");
    let mut cut_short = 0;
    // On a busy machine, many kills come too early or too late.
    for round in 0..20 * KILLS {
        let sandbox = Sandbox::new(&[]);
        kill_at_random(sandbox.command(&words(&line)), longest, round);
        if sandbox.path("etc/unfinished-restore").exists() {
            cut_short += 1;
            sandbox
                .run_line("server")
                .says(1, &["a restore has not finished"]);
            kill_at_random(sandbox.command(&words(&line)), longest, !round);
        }
        let again = sandbox.run_line(&line);
        if again.status != 0 {
            again.says(1, &["holds a CA already"]);
        }
        assert_same_files(original, &sandbox);
        assert_eq!(answers(&sandbox, ""), expected);
        if cut_short == KILLS {
            return;
        }
    }
    assert_eq!(cut_short, KILLS);
}

#[test]
#[ignore = "needs an empty database in BUNRAKU_TEST_POSTGRES, as .ci/postgres makes"]
fn a_backup_moves_between_sqlite_and_postgres() {
    let url = format!(
        "--store_url {}",
        std::env::var("BUNRAKU_TEST_POSTGRES").unwrap()
    );
    let server = site("");
    let original = &server.sandbox;
    original.run_line("backup backup").ok();
    let expected = answers(original, "");
    let line = format!("{} {url}", restore_line(original));

    let on_postgres = Sandbox::new(&[]);
    // This makes the tables, which is no use of the store yet.
    on_postgres.run_line(&format!("node list {url}")).ok();
    let longest = time_of(&Sandbox::new(&[]), &restore_line(original));
    for round in 0..KILLS {
        kill_at_random(on_postgres.command(&words(&line)), longest, round);
    }
    let last = on_postgres.run_line(&line);
    assert!(
        last.status == 0 || last.stderr.contains("holds a CA"),
        "{last:?}"
    );
    assert_eq!(answers(&on_postgres, &url), expected);

    let second = Sandbox::new(&[]);
    second.run_line(&line).says(1, &["there is a store"]);
    assert_eq!(files(&second, ""), BTreeMap::new());
    second.run_line(&format!("{line} --without-store")).ok();

    second.run_line(&format!("backup backup {url}")).ok();
    let on_sqlite = Sandbox::new(&[]);
    on_sqlite.run_line(&restore_line(&second)).ok();
    assert_eq!(answers(&on_sqlite, ""), expected);
}

#[test]
fn a_cleaned_node_leaves_nothing_behind() {
    let server = site("reports = store");
    let sandbox = &server.sandbox;
    let files_of = |node: &str| {
        let names = files(sandbox, "").into_keys();
        let is_its = |name: &PathBuf| {
            name.iter()
                .any(|step| Path::new(step).file_stem().unwrap() == node)
        };
        names.filter(is_its).count()
    };
    let before = files_of("db");
    assert!(before >= 3 && files_of("web") == before);
    sandbox.run_line("node clean Web").says(0, &["Cleaned web"]);
    assert_eq!((files_of("web"), files_of("db")), (0, before));
    for answer in answers(sandbox, "") {
        assert!(
            answer.contains(r#""db""#) && !answer.contains(r#""web""#),
            "{answer}"
        );
    }
    assert!(!sandbox.run_line("node list --all").ok().contains("web"));
    sandbox
        .run_line("node clean web")
        .says(0, &["nothing is known"]);
    sandbox
        .run_line("node clean ../ca")
        .says(1, &["cannot be the name"]);
}
