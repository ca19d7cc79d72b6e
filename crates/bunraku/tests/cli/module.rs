//! `module`, against a mock Forge.

use crate::mock_forge::{MockForge, Release, release};
use crate::sandbox::{Outcome, Sandbox};

#[test]
fn the_list_names_versions_and_unmet_needs() {
    let web = r#"{"name": "a-web", "version": "1.2.3",
        "dependencies": [{"name": "a/db", "version_requirement": "2.x"}]}"#;
    let sandbox = Sandbox::new(&[
        ("modules/web/metadata.json", web),
        (
            "modules/db/metadata.json",
            r#"{"name": "a-db", "version": "1.0.0"}"#,
        ),
        ("modules/bare/manifests/init.pp", ""),
    ]);
    let list = "ROOT/modules\n├── bare (???)\n├── a-db (v1.0.0)\n\
        └── a-web (v1.2.3)\n    └── a-db (v1.0.0)\n";
    sandbox.run_line("module list --tree").says(
        0,
        &[list, "needs a-db (2.x), but a-db (v1.0.0) is installed"],
    );
}

const RELEASES: &[Release] = &[
    release("a-lib", "1.0.0", ""),
    release("a-lib", "1.10.0", ""),
    release("a-lib", "1.2.0", ""),
    release("a-lib", "2.0.0", ""),
    release("a-lib", "3.0.0-rc1", ""),
    release("a-db", "1.0.0", "a/lib 1.x"),
    release("a-web", "1.0.0", "a/lib >= 1.2.0"),
    release("a-site", "1.0.0", "a-web 1.x, a-db 1.x"),
    release("a-site", "2.0.0", "a-lib 2.x, a-db 1.x"),
    release("a-loop", "1.0.0", "a-loop 1.x"),
    release("a-lost", "1.0.0", "a-nowhere 1.x"),
    release("a-corrupt", "1.0.0", "a-lib 1.x"),
    release("a-elsewhere", "1.0.0", ""),
    release("b-lib", "1.0.0", ""),
];

/// A sandbox whose settings name a Forge of its own.
struct Site {
    sandbox: Sandbox,
    forge: MockForge,
}

impl Site {
    fn new(mirror: &str) -> Self {
        let forge = MockForge::start(RELEASES, mirror);
        let settings = format!(
            "[main]\nmodule_repository = {}\nforge_authorization = secret\n",
            forge.url
        );
        Self {
            sandbox: Sandbox::new(&[("etc/puppet.conf", &settings)]),
            forge,
        }
    }

    fn module(&self, line: &str) -> Outcome {
        self.sandbox
            .run_line(&format!("module {line} --modulepath ROOT/modules"))
    }

    /// All that is in a folder of modules, each with the version in its manifest.
    fn versions(&self, folder: &str) -> String {
        let Ok(entries) = std::fs::read_dir(self.sandbox.path(folder)) else {
            return String::new();
        };
        let mut all = Vec::new();
        for entry in entries.map(Result::unwrap) {
            let manifest =
                std::fs::read_to_string(entry.path().join("manifests/init.pp")).unwrap_or_default();
            let version = manifest.trim_start_matches('#').trim_end();
            all.push(format!("{}{version}", entry.file_name().display()));
        }
        all.sort();
        all.join(", ")
    }

    /// The repository `own.git` has the tag v1, and a later commit on its default branch.
    fn make_repository(&self) {
        self.sandbox.write(
            "own.git/metadata.json",
            &release("me-own", "1.0.0", "a-lib 1.x")
                .metadata()
                .to_string(),
        );
        self.sandbox
            .write("own.git/.gitattributes", "manifests export-ignore\n");
        let script = r##"
            cd own.git
            git init -q
            git config user.name t
            git config user.email t@example.test
            mkdir manifests
            for version in v1 head; do
              echo "# $version" >manifests/init.pp
              git add .
              git commit -qm m
              git tag v1 || :
            done"##;
        let mut shell = self.sandbox.tool("sh");
        self.sandbox.finish(shell.args(["-ec", script])).ok();
    }
}

#[test]
fn versions_are_chosen_so_that_every_requirement_holds() {
    // Commands, of which all but the last must work. Then its status, what it says, and what is
    // installed in the end.
    let table = [
        (
            "install a/lib",
            0,
            "Installed a-lib 2.0.0 in ROOT/modules/lib",
            "lib 2.0.0",
        ),
        (
            "install a-lib -v 3.0.0-rc1",
            0,
            "Installed",
            "lib 3.0.0-rc1",
        ),
        (
            "install a-site",
            0,
            "Installed a-db",
            "db 1.0.0, lib 1.10.0, site 1.0.0, web 1.0.0",
        ),
        (
            "install a-site --version 2.0.0",
            1,
            "a-db 1.0.0 needs a-lib 1.x",
            "",
        ),
        (
            "install a-site --ignore-dependencies",
            0,
            "Installed",
            "site 2.0.0",
        ),
        ("install a-loop", 0, "Installed", "loop 1.0.0"),
        ("install a-lost", 1, "has no module a-nowhere", ""),
        ("install a-corrupt", 1, "digest", ""),
        ("install ../lib", 1, "not the full name", ""),
        (
            "install a-lib -v 1.0.0; install a-db",
            0,
            "Installed",
            "db 1.0.0, lib 1.0.0",
        ),
        (
            "install a-lib -v 1.0.0; install a-web",
            0,
            "Replaced a-lib 1.0.0 with 1.10.0",
            "lib 1.10.0, web 1.0.0",
        ),
        ("install a-lib; install a-db", 1, "will not do", "lib 2.0.0"),
        (
            "install b-lib; install a-db",
            1,
            "another module is in ROOT/modules/lib",
            "lib 1.0.0",
        ),
        (
            "install a-lib; install a-lib",
            0,
            "nothing changed",
            "lib 2.0.0",
        ),
        (
            "install a-lib; install a-lib -v 1.0.0",
            1,
            "already installed",
            "lib 2.0.0",
        ),
        (
            "install a-lib; install a-lib -v 1.0.0 --force",
            0,
            "Replaced",
            "lib 1.0.0",
        ),
        (
            "install a-lib -v 1.0.0; upgrade a-lib",
            0,
            "Replaced",
            "lib 2.0.0",
        ),
        (
            "install a-lib -v 1.0.0; install a-db; upgrade lib",
            0,
            "Replaced",
            "db 1.0.0, lib 1.10.0",
        ),
        (
            "install a-db; upgrade a-lib",
            0,
            "nothing changed",
            "db 1.0.0, lib 1.10.0",
        ),
        ("upgrade a-lib", 1, "not installed", ""),
        (
            "install a-db; uninstall a-lib",
            1,
            "needed by a-db 1.0.0",
            "db 1.0.0, lib 1.10.0",
        ),
        (
            "install a-db; uninstall a-db --render-as json",
            0,
            r#""from":"1.0.0","to":null"#,
            "lib 1.10.0",
        ),
    ];
    for (lines, status, said, installed) in table {
        let site = Site::new("");
        let (earlier, last) = lines.rsplit_once(';').unwrap_or(("", lines));
        for line in earlier.split_terminator(';') {
            site.module(line).ok();
        }
        site.module(last).says(status, &[said]);
        assert_eq!(site.versions("modules"), installed, "{lines}");
    }
}

#[test]
fn local_changes_are_given_up_only_on_request() {
    for file in ["manifests/init.pp", "manifests/added.pp"] {
        let site = Site::new("");
        site.module("install a-lib -v 1.0.0").ok();
        site.sandbox.write(&format!("modules/lib/{file}"), "mine");
        for line in ["upgrade a-lib", "uninstall a-lib", "install a-web"] {
            site.module(line).says(1, &["has local changes", file]);
        }
        assert_eq!(site.sandbox.read(&format!("modules/lib/{file}")), "mine");
        site.module("upgrade a-lib --ignore-changes").ok();
        assert_eq!(site.versions("modules"), "lib 2.0.0");
    }
}

#[test]
fn a_module_comes_from_an_archive_or_git_with_what_it_needs() {
    let site = Site::new("");
    std::fs::write(
        site.sandbox.path("x.tar.gz"),
        release("me-packed", "0.1.0", "a-lib 1.2.x").tarball(),
    )
    .unwrap();
    site.module(&format!("install x.tar.gz --sha256 {}", "0".repeat(64)))
        .says(1, &["digest"]);
    site.module("install x.tar.gz").ok();
    std::fs::write(
        site.sandbox.path("y.tgz"),
        release("ownerless", "0.1.0", "a-db 1.x").tarball(),
    )
    .unwrap();
    site.module("install y.tgz --target-dir other")
        .says(0, &["Installed ownerless", "dependencies are left out"]);
    site.make_repository();
    site.module("install own.git --ref nothing")
        .says(1, &["no branch, tag or commit 'nothing'"]);
    site.module("install own.git --ref --upload-pack=x")
        .says(1, &["not the name of a branch"]);
    site.module("install own.git --ref v1").ok();
    site.module("install own.git --as tip").ok();
    assert_eq!(
        site.versions("modules"),
        "lib 1.2.0, own v1, packed 0.1.0, tip head"
    );
}

#[test]
fn a_puppetfile_is_installed_whole_or_not_at_all() {
    let site = Site::new("");
    site.make_repository();
    let declared = "moduledir 'external'\nmod 'a/db'\nmod 'a-lib', '1.0.0'\n\
        mod 'own', git: 'own.git', tag: 'v1'\n";
    site.sandbox.write("Puppetfile", declared);
    site.module("install").ok();
    site.forge.requests.lock().clear();
    site.module("install").says(0, &["nothing changed"]);
    assert!(site.forge.requests.lock().is_empty());
    let newer = declared
        .replace("'1.0.0'", ":latest")
        .replace("tag: 'v1'", "branch: 'gone', default_branch: 'v1'");
    site.sandbox.write(
        "Puppetfile",
        &format!("{newer}mod 'a-corrupt'\nmod 'a-web', '9.0.0'"),
    );
    site.module("install")
        .says(1, &["a-corrupt 1.0.0: ", "no release of a-web 9.0.0"]);
    assert_eq!(site.versions("external"), "db 1.0.0, lib 1.0.0, own v1");
    site.sandbox.write("Puppetfile", &newer);
    site.module("install --puppetfile Puppetfile").ok();
    assert_eq!(site.versions("external"), "db 1.0.0, lib 2.0.0, own v1");
}

#[test]
fn a_project_gets_its_dependencies_and_keeps_their_versions() {
    let site = Site::new("");
    site.make_repository();
    let project = |lib| {
        format!(
            "module-install: {{forge: {{baseurl: '{}'}}}}\n\
             modules: [a-web, {{git: own.git, ref: v1}}, {lib}]",
            site.forge.url
        )
    };
    site.sandbox.write(
        "bolt-project.yaml",
        &project("{name: a/lib, version_requirement: 1.2.0}"),
    );
    site.sandbox
        .finish(&mut site.sandbox.program("bolt", &["module", "install"]))
        .ok();
    site.sandbox.write("bolt-project.yaml", &project(""));
    site.module("install").says(0, &["nothing changed"]);
    assert_eq!(site.versions(".modules"), "lib 1.2.0, own v1, web 1.0.0");
    site.module("install --force").ok();
    assert_eq!(site.versions(".modules"), "lib 1.10.0, own v1, web 1.0.0");
    let puppetfile = site.sandbox.read("Puppetfile");
    assert!(puppetfile.contains("mod 'a/lib', '1.10.0'"));
}

#[test]
fn a_project_loses_only_the_modules_that_were_installed_for_it() {
    let site = Site::new("");
    site.make_repository();
    std::fs::rename(site.sandbox.path("own.git"), site.sandbox.path("o'wn.git")).unwrap();
    let list = |modules: &str| {
        site.sandbox
            .write("bolt-project.yaml", &format!("modules: [{modules}]"))
    };
    list(r#"a-site, {git: "o'wn.git", ref: v1}"#);
    site.module("install").ok();
    site.module("install").says(0, &["nothing changed"]);
    site.sandbox.write(".modules/mine/tasks/a.sh", "");
    site.sandbox.write(".modules/own/tasks/a.sh", "");
    list("a-db");
    site.module("install")
        .says(0, &["mine is not listed", "own is not listed"]);
    assert_eq!(
        site.versions(".modules"),
        "db 1.0.0, lib 1.10.0, mine, own v1"
    );
    site.sandbox.write("Puppetfile", "mod 'a-db'");
    let mut bolt = site
        .sandbox
        .program("bolt", &["module", "install", "--no-resolve"]);
    site.sandbox.finish(&mut bolt).ok();
    assert_eq!(site.versions(".modules"), "db 1.0.0, mine, own v1");
}

#[test]
fn a_module_is_listed_in_a_project_only_once_it_is_installed() {
    let site = Site::new("");
    let project = format!(
        "# ours\nmodule-install: {{forge: {{baseurl: '{}'}}}}\n",
        site.forge.url
    );
    site.sandbox.write("bolt-project.yaml", &project);
    let add = |name| {
        let mut bolt = site.sandbox.program("bolt", &["module", "add", name]);
        site.sandbox.finish(&mut bolt)
    };
    add("a-none").says(1, &["none"]);
    add("a-web").ok();
    add("a/web").says(0, &["nothing changed"]);
    assert_eq!(site.versions(".modules"), "lib 2.0.0, web 1.0.0");
    assert_eq!(
        site.sandbox.read("bolt-project.yaml"),
        project + "modules:\n  - a-web\n"
    );
}

#[test]
fn the_key_goes_only_to_the_forge_that_it_is_for() {
    let other = MockForge::start(RELEASES, "");
    let site = Site::new(&other.url);
    site.module("install a-elsewhere").ok();
    site.sandbox
        .write("Puppetfile", &format!("forge '{}'\nmod 'a-lib'", other.url));
    site.module("install").ok();
    let have_key = |forge: &MockForge| -> Vec<bool> {
        let requests = forge.requests.lock();
        requests
            .iter()
            .map(|line| line.ends_with("bearer secret"))
            .collect()
    };
    assert_eq!(have_key(&site.forge), [true; 2]);
    assert_eq!(have_key(&other), [false; 6]);
}
