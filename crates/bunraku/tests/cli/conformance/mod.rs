//! Runs the catalog cases of `conformance/` that need neither root nor Puppet.
//!
//! `conformance/README.md` describes the files. `conformance/run check -v -k NAME` shows a failure
//! as a diff, and also runs the cases that need Debian's modules.

mod cases;
mod compare;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use cases::Case;

fn conformance_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../conformance")
}

/// Writes the case's files under `root`, and compiles them.
fn compile(case: &Case, root: &Path) -> Output {
    std::fs::create_dir(root.join("production")).unwrap();
    std::fs::create_dir(root.join("etc")).unwrap();
    for (name, text) in &case.files {
        let path = root.join("production").join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    std::fs::write(root.join("facts.json"), case.facts().to_string()).unwrap();

    let node = case.option("node").unwrap_or("node.example.test");
    let paths = [
        ("--facts", root.join("facts.json")),
        ("--confdir", root.join("etc")),
        ("--vardir", root.join("var")),
        ("--environmentpath", root.into()),
        ("--basemodulepath", root.join("etc")),
    ];
    let mut command = Command::new(env!("CARGO_BIN_EXE_bunraku"));
    command.args(["catalog", "compile", node]);
    for (flag, path) in paths {
        command.arg(flag).arg(path);
    }
    command
        .args(["--environment", "production", "--render-as", "json"])
        .args(case.option("settings").unwrap_or("").split_whitespace())
        .env("HOME", root)
        .env("BUNRAKU_NO_CLOUD_FACTS", "1")
        .output()
        .unwrap()
}

/// How Bunraku differs from Puppet on this case.
fn fault_of(case: &Case) -> Option<String> {
    let root = tempfile::tempdir().unwrap();
    let output = compile(case, root.path());
    let fault = compare::check(case, &output, root.path()).err()?;
    Some(format!("{}: {fault}", case.label))
}

#[test]
fn catalogs_are_those_of_puppet() {
    let mut cases = cases::below(&conformance_folder().join("catalogs"));
    // A folder that comes from `wanted` may hold cases of both kinds.
    cases.extend(cases::below(&conformance_folder().join("scenarios")));
    cases.retain(|case| case.option("modules").is_none());
    assert!(cases.len() > 700, "only {} cases were found", cases.len());

    let next = AtomicUsize::new(0);
    let work = || {
        let mut faults = Vec::new();
        while let Some(case) = cases.get(next.fetch_add(1, Ordering::Relaxed)) {
            faults.extend(fault_of(case));
        }
        faults
    };
    let faults: Vec<String> = thread::scope(|scope| {
        let cores = thread::available_parallelism().unwrap().get();
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap())
            .collect()
    });
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}
