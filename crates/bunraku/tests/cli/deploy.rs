//! `deploy` and `r10k`, from repositories in the sandbox.

use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::time::Instant;

use rustix::process::{Pid, Signal, kill_process_group};

use crate::mock_forge::{MockForge, Release, release};
use crate::sandbox::{Outcome, Sandbox, words};

const CONFIG: &str =
    "{cachedir: ROOT/cache, sources: {main: {remote: ROOT/control, basedir: ROOT/live}}}";
const WEB: &str = "mod 'web', git: 'ROOT/web', branch: 'production'";

struct Site(Sandbox);

impl Site {
    /// Its environment and its module both say `one`.
    fn deployed() -> Self {
        let site = Self(Sandbox::new(&[("r10k.yaml", CONFIG)]));
        for name in ["control", "web"] {
            site.git(".", &format!("init -q -b production {name}"));
        }
        site.push("control", "Puppetfile", WEB);
        site.release("one");
        site.deploy("").ok();
        site
    }

    fn git(&self, repository: &str, line: &str) {
        let line = format!("-C {repository} -c user.name=a -c user.email=a@example.test {line}");
        self.0.finish(self.0.tool("git").args(words(&line))).ok();
    }

    fn push(&self, repository: &str, file: &str, text: &str) {
        self.0.write(&format!("{repository}/{file}"), text);
        self.git(repository, "add -A");
        self.git(repository, "commit -qm change");
    }

    fn release(&self, text: &str) {
        self.push("web", "sign", text);
        self.push("control", "sign", text);
    }

    fn deploy(&self, line: &str) -> Outcome {
        self.0.run_line(&format!("deploy {line}"))
    }

    /// What the environment and its module say, if they agree.
    #[track_caller]
    fn live(&self) -> String {
        let own = self.0.read("live/production/sign");
        assert_eq!(own, self.0.read("live/production/modules/web/sign"));
        own
    }

    fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = self.0.path(folder).read_dir().unwrap();
        let mut names =
            Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
        names.sort();
        names
    }
}

#[test]
fn a_rollback_has_the_old_modules_and_a_noop_changes_nothing() {
    let site = Site::deployed();
    site.deploy("--rollback production")
        .says(1, &["production"]);
    site.release("two");
    site.deploy("--noop")
        .says(0, &["Would deploy the environment production"]);
    assert_eq!(site.live(), "one");
    site.deploy("production").ok();
    assert_eq!(site.live(), "two");
    site.deploy("").says(0, &["Up to date: production"]);
    site.deploy("--rollback production").ok();
    assert_eq!(site.live(), "one");
}

#[test]
fn a_fault_names_its_place_and_changes_nothing() {
    let site = Site::deployed();
    site.release("two");
    for (puppetfile, cause) in [
        ("mod 'db', git: 'ROOT/none'", "the module db"),
        ("mod 'web', git: 'ROOT/web', tag: 'v9'", "'v9'"),
        ("mod 'web', git: '--upload-pack=touch ROOT/run'", "web"),
        (
            "mod 'web', git: 'ROOT/web', ref: '--output=ROOT/run'",
            "web",
        ),
        ("\nraise 'no shop'", "no shop"),
        ("\n\nmod 'web' git", "Puppetfile:3"),
        (
            "mod 'web', git: 'ROOT/web', install_path: '../../../../..'",
            "Puppetfile:1",
        ),
        (
            "moduledir 'ROOT/out'\nmod 'web', git: 'ROOT/web'",
            "inside the environment",
        ),
    ] {
        site.push("control", "Puppetfile", puppetfile);
        site.deploy("")
            .says(1, &["the branch production of the source main", cause]);
        assert_eq!(site.live(), "one");
    }
    std::fs::rename(site.0.path("control"), site.0.path("gone")).unwrap();
    site.deploy("").says(1, &["the source main"]);
    assert_eq!(site.live(), "one");
    assert!(!site.0.path("run").exists() && !site.0.path("out").exists());
}

#[test]
fn a_branchs_name_is_only_a_name() {
    let site = Site::deployed();
    for name in ["--help", "a/b.c", "$(x)"] {
        site.git("control", &format!("update-ref refs/heads/{name} HEAD"));
    }
    site.deploy("").ok();
    assert_eq!(
        site.names_in("live"),
        [".bunraku", "__help", "__x_", "a_b_c", "production"]
    );
    assert_eq!(site.names_in("live/.bunraku/modules").len(), 1);
    site.deploy("--rollback ../live/production")
        .says(1, &["no deploy has made"]);
}

#[test]
fn a_file_of_the_sites_own_stays_private_in_each_release() {
    let site = Site::deployed();
    site.0.write("live/production/keys/private.pem", "key");
    site.0.set_mode("live/production/keys/private.pem", 0o600);
    for round in 0..7 {
        site.release(&round.to_string());
        site.deploy("").ok();
    }
    assert_eq!(site.0.read("live/production/keys/private.pem"), "key");
    assert_eq!(site.0.mode("live/production/keys/private.pem"), 0o600);
    assert_eq!(site.names_in("live/.bunraku/releases/production").len(), 5);
    assert_eq!(site.names_in("live/.bunraku/modules").len(), 5);
}

#[test]
fn a_forge_module_is_fetched_once_and_its_version_recorded() {
    const RELEASES: &[Release] = &[release("a-db", "1.0.0", ""), release("a-db", "1.1.0", "")];
    let forge = MockForge::start(RELEASES, "");
    let site = Site::deployed();
    site.push("control", "Puppetfile", "mod 'a-db'");
    site.git("control", "branch other");
    site.deploy(&format!("--module_repository {}", forge.url))
        .ok();
    assert_eq!(site.names_in("live/other/modules"), ["db"]);
    assert_eq!(site.names_in("live/production/modules"), ["db"]);
    assert!(
        site.0
            .read("live/other/.r10k-deploy.json")
            .contains(r#""version": "1.1.0""#)
    );
    let requests = forge.requests.lock();
    assert_eq!(
        requests
            .iter()
            .filter(|line| line.contains("/files/"))
            .count(),
        1
    );
}

#[test]
fn deploys_at_once_take_turns() {
    let site = Site::deployed();
    site.release("two");
    let outcomes = std::thread::scope(|scope| {
        [(); 4]
            .map(|()| scope.spawn(|| site.deploy("").ok()))
            .map(|one| one.join().unwrap())
    });
    assert_eq!(
        outcomes
            .iter()
            .filter(|said| said.contains("is now at"))
            .count(),
        1
    );
    assert_eq!(site.live(), "two");
}

#[test]
fn a_deploy_that_is_killed_at_any_moment_leaves_a_whole_release() {
    let site = Site::deployed();
    site.0.write("live/production/key", "kept");
    site.release("two");
    let start = Instant::now();
    site.deploy("").ok();
    let whole = start.elapsed();
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..30 {
        let (old, new) = (site.live(), round.to_string());
        site.release(&new);
        if round % 10 == 9 {
            std::fs::remove_dir_all(site.0.path("cache")).unwrap();
        }
        let mut command = site.0.command(&["deploy"]);
        let mut deploy = command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .unwrap();
        std::thread::sleep(whole.mul_f64(random.f64() * 1.2));
        kill_process_group(Pid::from_child(&deploy), Signal::KILL).unwrap();
        deploy.wait().unwrap();
        assert!([old, new.clone()].contains(&site.live()), "round {round}");
        if random.bool() {
            site.deploy("").ok();
            assert_eq!(site.live(), new);
        }
        assert_eq!(site.0.read("live/production/key"), "kept");
    }
}
