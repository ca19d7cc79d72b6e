//! What a server keeps between compiles, and that it never serves from what has changed.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};

use super::client::Answer;
use super::{SITE, Server, wait_until};

const ENVIRONMENT: &str = "environments/production";
/// `V` stands for a digit, so that an edit keeps a file's size.
const FILES: &[(&str, &str)] = &[
    ("manifests/a.pp", "notify { 'a V': }"),
    ("manifests/deep/b.pp", "notify { 'b V': }"),
    ("environment.conf", "modulepath = first*:modulesV:modules"),
    (
        "first1/m/manifests/init.pp",
        "class m { notify { 'first V': } }",
    ),
    (
        "modules1/n/manifests/init.pp",
        "class n { notify { 'other n V': } }",
    ),
    (
        "modules/n/manifests/init.pp",
        "class n(M::Size $size = 0) { notify { \"n V ${size}\": } }",
    ),
    (
        "modules/m/manifests/late.pp",
        "class m::late { notify { 'late V': } }",
    ),
    ("modules/m/types/size.pp", "type M::Size = Integer[0, V]"),
    (
        "modules/m/functions/word.pp",
        "function m::word() { 'language V' }",
    ),
    (
        "modules/m/lib/puppet/functions/m/word.rb",
        "Puppet::Functions.create_function(:'m::word') { def word; 'ruby V'; end }",
    ),
    (
        "modules/m/lib/puppet/parser/functions/old.rb",
        "Puppet::Parser::Functions.newfunction(:old, type: :rvalue) { |_| 'old V' }",
    ),
    ("modules/a/lib/puppet_x/helper.rb", "HELPED = 'hiding V'"),
    ("modules/m/lib/puppet_x/helper.rb", "HELPED = 'helper V'"),
    ("modules/m/lib/optional.rb", "OPTIONAL = V"),
    ("modules/m/files/read", "read V"),
    ("modules/m/templates/t.erb", "erb <%= V %>"),
    ("modules/m/templates/t.epp", "epp <%= V %>"),
    (
        "modules/m/hiera.yaml",
        "version: 5\nhierarchy: [{name: a, path: V.yaml}]",
    ),
    ("modules/m/data/1.yaml", "m::own: V"),
    (
        "hiera.yaml",
        "version: 5\nhierarchy: [{name: a, globs: [V/*.yaml, nodes/web.yaml, common.yaml]}]",
    ),
    ("data/1/x.yaml", "key: globbed V"),
    ("data/nodes/web.yaml", "key: node V\nn::size: V"),
    ("data/common.yaml", "key: common V"),
];
/// These are always there, and use the others if they can.
const FRAME: &[(&str, &str)] = &[
    ("manifests/site.pp", "include m\n['n', 'm::late'].each |$name| { if defined($name) { include $name } }"),
    (
        "modules/m/manifests/init.pp",
        "class m {
           notify { \"${lookup('key', undef, undef, 'no key')}, ${lookup('m::own', undef, undef, 0)}\": }
           notify { [m::helped(), m::any('m::word'), m::any('old')]: }
           if find_template('m/t.erb') { notify { template('m/t.erb'): } }
           if find_template('m/t.epp') { notify { epp('m/t.epp'): } }
         }",
    ),
    (
        "modules/m/lib/puppet/functions/m/any.rb",
        "Puppet::Functions.create_function(:'m::any') do
           def any(name); call_function(name); rescue StandardError; \"no #{name}\"; end
         end",
    ),
    (
        "modules/m/lib/puppet/functions/m/helped.rb",
        "%w[puppet_x/helper optional].each { |name| begin; require name; rescue LoadError; end }
         text = File.read(File.join(__dir__, '../../../../files/read')) rescue 'unread'
         Puppet::Functions.create_function(:'m::helped') do
           define_method(:helped) { [defined?(HELPED) && HELPED, defined?(OPTIONAL) && OPTIONAL, text].inspect }
         end",
    ),
];

struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }
}

/// Writes a whole release, and makes the environment a link to it in one step.
fn deploy(server: &Server, number: usize, files: &BTreeMap<&str, String>) {
    let sandbox = &server.sandbox;
    for (name, text) in files {
        sandbox.write(&format!("release{number}/{name}"), text);
    }
    std::os::unix::fs::symlink(
        sandbox.path(&format!("release{number}")),
        sandbox.path("next"),
    )
    .unwrap();
    std::fs::rename(sandbox.path("next"), sandbox.path(ENVIRONMENT)).unwrap();
}

/// The notes of a catalog, or nothing if there is none.
fn outcome(answer: &Answer) -> Option<Vec<String>> {
    (answer.status != 500).then(|| answer.notes())
}

fn edit_at_random(server: &Server, seed: u64) {
    let sandbox = &server.sandbox;
    let node = server.node("web");
    let mut dice = Dice(seed);
    let all = FRAME
        .iter()
        .chain(FILES.iter().filter(|(name, _)| !name.starts_with("first")));
    let mut files: BTreeMap<_, _> = all
        .map(|(name, text)| (*name, text.replace('V', "2")))
        .collect();
    deploy(server, 0, &files);
    let mut distinct = std::collections::BTreeSet::new();
    for step in 1..=70 {
        let (name, text) = FILES[dice.below(FILES.len())];
        let path = format!("{ENVIRONMENT}/{name}");
        let text = text.replace('V', &(1 + dice.below(3)).to_string());
        match dice.below(8) {
            0 | 1 if files.remove(name).is_some() => {
                std::fs::remove_file(sandbox.path(&path)).unwrap()
            }
            2 => {
                files.insert(name, text);
                deploy(server, step, &files);
            }
            way => {
                if way == 3 {
                    sandbox.write(&path, &text[..text.len() / 2]);
                    node.catalog("{}");
                }
                sandbox.write(&path, &text);
                files.insert(name, text);
            }
        }
        let answer = node.catalog("{}");
        let served = outcome(&answer);
        let fresh = sandbox.run_line("catalog compile web --facts facts.json");
        let status = if fresh.status == 0 { 200 } else { 500 };
        let fresh = Answer {
            status,
            body: fresh.stdout,
            head: fresh.stderr,
        };
        assert_eq!(
            served,
            outcome(&fresh),
            "seed {seed}, step {step}, {name}: {:.300} {}",
            answer.body,
            fresh.head
        );
        // Without a fitting alias every later compile would fail, and show nothing.
        if served.is_none() {
            let (alias, text) = ("modules/m/types/size.pp", "type M::Size = Integer");
            sandbox.write(&format!("{ENVIRONMENT}/{alias}"), text);
            files.insert(alias, text.into());
            // That module hides the one with the alias.
            files.retain(|name, _| !name.starts_with("first"));
            let _ = std::fs::remove_dir_all(sandbox.path(&format!("{ENVIRONMENT}/first1")));
        }
        distinct.insert(served);
    }
    assert!(distinct.len() > 12, "the edits hardly showed: {distinct:?}");
}

/// `BUNRAKU_TEST_SEED` chooses other edits.
#[test]
fn after_any_edit_a_catalog_is_that_of_a_new_process() {
    let seed = std::env::var("BUNRAKU_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
    let server = Server::start("", &[("facts.json", "{}")]);
    std::fs::remove_dir(server.sandbox.path(ENVIRONMENT)).unwrap();
    let other = server.node("other");
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                other.catalog("{}");
            }
        });
        let edits = scope.spawn(|| edit_at_random(&server, seed)).join();
        is_done.store(true, Ordering::Relaxed);
        edits.unwrap();
    });
}

#[test]
fn a_compile_keeps_its_release_under_the_links_own_name() {
    let server = swapping_server("[lookup('key'), template('m/t.erb'), file('m/f')]");
    let node = server.node("web");
    for release in ["one", "two"] {
        let expected = ["data", "environments/production/m", "file", "class"];
        assert_eq!(
            node.catalog("{}").notes(),
            expected.map(|word| format!("{word} {release}"))
        );
    }
}

#[test]
fn what_opens_files_by_itself_after_a_swap_brings_another_compile() {
    let program = "generate('/bin/cat', find_file('m/f'))";
    for reader in ["m::read(find_file('m/f'))", program] {
        let server = swapping_server(&format!("[lookup('key'), {reader}]"));
        let notes = server.node("web").catalog("{}").notes();
        assert_eq!(notes, ["data two", "file two", "class two"]);
    }
}

/// Its first compile swaps the environment's link, and then declares a note for each of `titles`.
fn swapping_server(titles: &str) -> Server {
    let site = format!(
        "generate('/bin/ln', '-sfn', 'ROOT/two', 'ROOT/environments/production')
        notify {{ {titles}: }} include m"
    );
    let function =
        "Puppet::Functions.create_function(:'m::read') { def read(path); File.read(path); end }";
    let server = Server::start("", &[]);
    for release in ["one", "two"] {
        for (name, text) in [
            ("manifests/site.pp", site.clone()),
            ("hiera.yaml", "version: 5".into()),
            ("data/common.yaml", format!("key: data {release}")),
            (
                "modules/m/templates/t.erb",
                format!("<%= file[/environments.*?m/] %> {release}"),
            ),
            ("modules/m/files/f", format!("file {release}")),
            ("modules/m/lib/puppet/functions/m/read.rb", function.into()),
            (
                "modules/m/manifests/init.pp",
                format!("class m {{ notify {{ 'class {release}': }} }}"),
            ),
        ] {
            server.sandbox.write(&format!("{release}/{name}"), &text);
        }
    }
    std::fs::remove_dir(server.sandbox.path(ENVIRONMENT)).unwrap();
    std::os::unix::fs::symlink(server.sandbox.path("one"), server.sandbox.path(ENVIRONMENT))
        .unwrap();
    server
}

#[test]
fn a_half_written_manifest_is_not_kept_for_ever() {
    let class = "environments/production/modules/m/manifests/init.pp";
    let server = Server::start(
        "environment_timeout = unlimited",
        &[(SITE, "include m include"), (class, "")],
    );
    let node = server.node("web");
    node.catalog("{}").says(500, "site.pp");
    server.sandbox.write(SITE, "include m");
    node.catalog("{}").says(500, "class 'm'");
    server.sandbox.write(class, "class m { notify { whole");
    node.catalog("{}").says(500, "init.pp");
    server.sandbox.write(class, "class m { notify { whole: } }");
    assert_eq!(node.catalog("{}").notes(), ["whole"]);
}

#[test]
fn what_a_backend_made_of_a_file_for_one_node_reaches_no_other() {
    let hierarchy = "version: 5
hierarchy: [{name: a, data_hash: f, path: x, options: {node: '%{trusted.certname}'}}]";
    let blocks = [
        "{ 'who' => options['node'] }",
        "{ 'who' => closure_scope['trusted']['certname'] }",
        "context.interpolate({ 'who' => '%{trusted.certname}' })",
    ];
    for block in blocks {
        let backend = format!(
            "Puppet::Functions.create_function(:f) do
               def f(options, context)
                 path = options['path']
                 context.cached_file_data(path) {{ |_| {block} }}
               end
             end"
        );
        let hierarchy = if block.contains("options") {
            hierarchy.into()
        } else {
            hierarchy.replace("%{trusted.certname}", "any")
        };
        let files = [
            (SITE, "notify { lookup('who'): }"),
            ("environments/production/hiera.yaml", &hierarchy),
            ("environments/production/data/x", ""),
            ("modules/m/lib/puppet/functions/f.rb", &backend),
        ];
        let server = Server::start("", &files);
        for name in ["web", "db"] {
            assert_eq!(server.node(name).catalog("{}").notes(), [name], "{block}");
        }
    }
}

#[test]
fn a_type_that_fails_to_load_fails_every_compile() {
    let half = "Puppet::Type.newtype(:half) { newparam(:name); raise 'broken' }";
    let server = Server::start(
        "",
        &[
            (SITE, "half { a: }"),
            ("modules/m/lib/puppet/type/half.rb", half),
        ],
    );
    let node = server.node("web");
    for _ in 0..2 {
        node.catalog("{}").says(500, "broken");
    }
}

#[test]
fn the_longest_unused_environments_and_rubies_go() {
    let function = "Puppet::Functions.create_function(:pid) { def pid; Process.pid.to_s; end }";
    let server = Server::start(
        "max_environments = 3\nmax_idle_rubies = 2",
        &[("modules/m/lib/puppet/functions/pid.rb", function)],
    );
    let node = server.node("web");
    let ruby_of = |name: &str| {
        server.sandbox.write(
            &format!("environments/{name}/manifests/site.pp"),
            "notify { pid(): }",
        );
        let line = format!("POST /puppet/v3/catalog/web?environment={name}");
        node.ask(&line, &node.catalog_form("{}")).notes().concat()
    };
    let rubies = ["a", "b", "a", "c", "a", "d", "e"].map(ruby_of);
    assert_eq!([&rubies[2], &rubies[4]], [&rubies[0]; 2]);
    let is_running = |pid: &String| std::path::Path::new("/proc").join(pid).exists();
    wait_until("the end of the others", || {
        !rubies[..5].iter().any(is_running)
    });
    assert!(rubies[5..].iter().all(is_running));
    server
        .administrator()
        .get("/metrics")
        .says(200, "bunraku_environments 3\n");
}

#[test]
fn a_watched_plugin_may_load_gems() {
    let function = "begin; require 'no_such_library'; rescue LoadError; require 'minitest'; end
        Puppet::Functions.create_function(:gem_name) { def gem_name; Minitest.name; end }";
    let files = [
        (SITE, "notify { gem_name(): }"),
        ("modules/m/lib/puppet/functions/gem_name.rb", function),
    ];
    let server = Server::start("", &files);
    assert_eq!(server.node("web").catalog("{}").notes(), ["Minitest"]);
}

#[test]
fn a_backend_that_has_missed_a_key_finds_it_once_its_file_has_it() {
    let backend = "require 'yaml'
        Puppet::Functions.create_function(:by_name) do
          def by_name(key, options, context)
            path = \"#{options['path']}/#{key.sub('::', '/')}.yaml\"
            context.not_found unless File.exist?(path)
            data = context.cached_file_data(path) { |text| YAML.safe_load(text) }
            context.not_found unless data.key?(key)
            data[key]
          end
        end";
    let hierarchy = "version: 5\nhierarchy: [{name: a, lookup_key: by_name, path: keys}]";
    let server = Server::start(
        "",
        &[
            (SITE, "notify { lookup('a::b', undef, undef, 'none'): }"),
            (
                "environments/production/lib/puppet/functions/by_name.rb",
                backend,
            ),
            ("environments/production/hiera.yaml", hierarchy),
            ("environments/production/data/keys/other", ""),
        ],
    );
    let node = server.node("web");
    let path = "environments/production/data/keys/a/b.yaml";
    for (text, expected) in [("", "none"), ("a::c: one", "none"), ("a::b: two", "two")] {
        if !text.is_empty() {
            server.sandbox.write(path, text);
        }
        for _ in 0..3 {
            assert_eq!(node.catalog("{}").notes(), [expected]);
        }
    }
}
