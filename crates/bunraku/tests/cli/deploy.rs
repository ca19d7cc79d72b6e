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

    fn releases(&self) -> usize {
        let names = self.names_in("live");
        names
            .iter()
            .filter(|name| name.starts_with(".bunraku-production-"))
            .count()
    }

    fn r10k(&self, line: &str) -> Outcome {
        self.0.finish(&mut self.0.program("r10k", &words(line)))
    }

    fn r10k_under_umask(&self, umask: &str, line: &str) {
        self.r10k("version").ok();
        let script = format!("umask {umask}; exec ./r10k {line}");
        let mut shell = self.0.tool("sh");
        shell.env("HOME", self.0.path("")).args(["-c", &script]);
        self.0.finish(&mut shell).ok();
    }

    /// Adds these keys to `r10k.yaml`.
    fn configure(&self, keys: &str) {
        self.0.write(
            "r10k.yaml",
            &CONFIG.replacen('{', &format!("{{{keys}, "), 1),
        );
    }

    fn push_link(&self, repository: &str, link: &str, target: &str) {
        std::os::unix::fs::symlink(target, self.0.path(repository).join(link)).unwrap();
        self.git(repository, "add -A");
        self.git(repository, "commit -qm link");
    }

    fn has(&self, path: &str) -> bool {
        self.0.path("live").join(path).exists()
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
    let mut names = site.names_in("live");
    names.retain(|name| !name.starts_with(".bunraku"));
    assert_eq!(names, ["__help", "__x_", "a_b_c", "production"]);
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
    assert_eq!(site.releases(), 5);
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
fn a_relative_link_leads_where_it_would_from_a_plain_folder() {
    let site = Site::deployed();
    site.0.write("shared/c.yaml", "shared");
    site.git(".", "clone -q web db");
    site.push(
        "control",
        "Puppetfile",
        &format!("{WEB}\n{}", WEB.replace("web", "db")),
    );
    site.push_link("control", "out", "../../shared/c.yaml");
    site.push_link("web", "sibling", "../db/sign");
    site.push_link("web", "out", "../../../../shared/c.yaml");
    site.deploy("").ok();
    let read = |path: &str| site.0.read(&format!("live/production/{path}"));
    assert_eq!(
        ["out", "modules/web/out", "modules/web/sibling"].map(read),
        ["shared", "shared", "one"]
    );
    assert!(site.0.path("live/production/modules/db").is_symlink());
    site.push_link("control", "through", "modules/db/../../sign");
    site.deploy("").ok();
    assert_eq!(read("through"), "one");
    site.deploy("").says(0, &["Up to date"]);
}

#[test]
fn modules_outlast_their_puppetfile_unless_the_environment_is_purged() {
    let site = Site::deployed();
    for puppetfile in ["", &format!("moduledir 'other'\n{WEB}")] {
        site.push("control", "Puppetfile", puppetfile);
        site.deploy("").ok();
        assert_eq!(site.live(), "one");
    }
    site.git("control", "mv Puppetfile Renamed");
    site.git("control", "commit -qm rename");
    site.deploy("").ok();
    assert_eq!(site.live(), "one");
    site.0.write("live/production/key", "kept");
    site.configure("deploy: {purge_levels: [environment], purge_allowlist: [/key, /other]}");
    site.deploy("").ok();
    assert_eq!(
        ["key", "other/web", "modules/web"].map(|path| site.has(&format!("production/{path}"))),
        [true, true, false]
    );
}

#[test]
fn a_reference_is_chosen_as_r10k_does() {
    let site = Site::deployed();
    site.git("web", "tag v1");
    site.release("two");
    let declare = |options: &str| {
        site.push(
            "control",
            "Puppetfile",
            &format!("mod 'web', git: 'ROOT/web'{options}"),
        )
    };
    declare(", tag: 'v1', branch: 'production'");
    site.deploy("").says(0, &["only branch counts"]);
    assert_eq!(site.live(), "two");
    declare("");
    site.deploy("").says(1, &["names no branch, tag or commit"]);
    site.r10k("puppetfile check --puppetfile control/Puppetfile")
        .says(1, &["names no branch"]);
    site.0
        .run_line("module install --puppetfile control/Puppetfile --target-dir ROOT/own")
        .ok();
    assert_eq!(site.0.read("own/web/sign"), "two");
    site.configure("git: {default_ref: v1}");
    declare(", branch: 'gone', default_branch: 'lost'");
    site.deploy("").says(1, &["'gone' or 'lost'"]);
    declare(", default_branch: 'production'");
    site.r10k("deploy environment -m --default-branch-override v1")
        .ok();
    assert_eq!(site.0.read("live/production/modules/web/sign"), "one");
}

#[test]
fn only_a_source_leaves_out_branches() {
    let site = Site::deployed();
    site.configure("git: {repositories: [{remote: ROOT/control, ignore_branch_prefixes: [pro]}]}");
    site.deploy("").ok();
    assert_eq!(site.live(), "one");
}

#[test]
fn what_is_new_follows_the_umask_and_the_rest_keeps_its_mode() {
    let site = Site::deployed();
    std::fs::remove_dir_all(site.0.path("live")).unwrap();
    site.r10k_under_umask("022", "deploy environment -m");
    site.git("control", "branch closed");
    site.r10k_under_umask("027", "deploy environment -m");
    let modes = |top: &str| {
        [
            "",
            "Puppetfile",
            "sign",
            "modules/web/..",
            "modules/web/sign",
        ]
        .map(|path| site.0.mode(format!("live/{top}/{path}")))
    };
    assert_eq!(modes("closed"), [0o750, 0o640, 0o640, 0o750, 0o640]);
    assert_eq!(modes("production"), [0o755, 0o644, 0o644, 0o755, 0o644]);
    site.release("two");
    site.git("control", "branch -f closed");
    site.r10k_under_umask("022", "deploy environment -m");
    assert_eq!(modes("closed"), [0o750, 0o640, 0o644, 0o750, 0o644]);
    site.r10k_under_umask(
        "027",
        "puppetfile install --puppetfile control/Puppetfile --moduledir own",
    );
    assert_eq!(site.0.mode("own/web/sign"), 0o640);
}

#[test]
fn a_file_that_was_added_to_a_module_stays_and_reaches_no_new_environment() {
    let site = Site::deployed();
    site.0
        .write("live/production/modules/web/files/key", "kept");
    site.git("control", "branch new");
    site.deploy("new").ok();
    for round in ["two", "three"] {
        site.release(round);
        site.deploy("").ok();
        assert_eq!(site.live(), round);
        assert_eq!(site.0.read("live/production/modules/web/files/key"), "kept");
    }
    assert!(!site.has("new/modules/web/files/key"));
    site.deploy("").says(0, &["Up to date: new, production"]);
}

#[test]
fn a_module_that_moves_into_the_repository_is_the_repositorys() {
    let site = Site::deployed();
    site.push("control", "Puppetfile", &WEB.replacen("web", "db", 1));
    site.push("control", "modules/web/sign", "ours");
    site.r10k("deploy environment").ok();
    assert_eq!(site.0.read("live/production/modules/web/sign"), "ours");
    site.0.write("live/production/modules/web/key", "kept");
    site.r10k("deploy environment -m").ok();
    assert_eq!(site.0.read("live/production/modules/web/key"), "kept");
}

#[test]
fn types_that_cannot_be_generated_fail_every_deploy() {
    let site = Site::deployed();
    site.configure("deploy: {generate_types: true, puppet_path: ROOT/none}");
    site.deploy("").says(1, &["generate_types"]);
    site.deploy("--noop").ok();
    if !std::path::Path::new("/opt/puppetlabs/bin/puppet").exists() {
        site.configure("deploy: {generate_types: true}");
        site.deploy("").says(1, &["generate_types", "puppet_path"]);
    }
}

#[test]
fn nothing_is_tidied_while_a_record_cannot_be_read() {
    let site = Site::deployed();
    site.git("control", "branch other");
    site.release("two");
    site.deploy("production").ok();
    site.0.write("live/production/.r10k-deploy.json", "{");
    site.deploy("other").says(0, &["no old release is removed"]);
    assert_eq!(site.releases(), 2);
    assert_eq!(site.live(), "two");
}

#[test]
fn a_puppetfile_purges_beside_its_modules_and_never_its_own_folder() {
    let site = Site::deployed();
    site.0.write(
        "Puppetfile",
        &format!("{WEB}\n{}", WEB.replacen("web", "db", 1)),
    );
    site.r10k("puppetfile install").ok();
    site.r10k("puppetfile install --module-exclude-regex .")
        .ok();
    assert_eq!(site.names_in("modules"), ["db", "web"]);
    site.r10k("puppetfile install --module-exclude-regex ^w")
        .ok();
    assert_eq!(site.names_in("modules"), ["db"]);
    site.r10k("puppetfile purge --moduledir ROOT").ok();
    assert_eq!(site.live(), "one");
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
