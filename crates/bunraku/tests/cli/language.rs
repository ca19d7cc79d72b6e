//! Compiling manifests. `conformance` holds far more of the language against Puppet.

use crate::sandbox::{Outcome, Sandbox};

/// Compiles `code` as the main manifest, beside these files.
pub fn compile(code: &str, files: &[(&str, &str)], flags: &str) -> Outcome {
    let sandbox = Sandbox::new(files);
    sandbox.write("environments/production/manifests/site.pp", code);
    sandbox.write(
        "facts.json",
        r#"{"os": {"family": "Debian"}, "gap": [null]}"#,
    );
    sandbox.run_line(&format!(
        "catalog compile n.example.test --facts facts.json --render-as json {flags}"
    ))
}

/// Each resource after the three that every catalog has, with its parameters.
pub fn resources(outcome: Outcome) -> String {
    let catalog = bunraku_value::json::parse(&outcome.ok(), "catalog").unwrap();
    let mut described = Vec::new();
    for resource in &catalog.get("resources").unwrap().as_slice()[3..] {
        let field = |name| resource.get(name).cloned().unwrap_or_default();
        let reference = format!("{}[{}]", field("type"), field("title"));
        described.push(format!("{reference}{}", field("parameters")));
    }
    described.join(" ")
}

#[test]
fn init_of_an_object_type_that_holds_itself_ends() {
    let code = "type Chain = Object[{ attributes => { 'link' => Init[Chain] } }]
        notify { String([1, [[[[[[[[1]]]]]]]], {link => 1}].any |$value| { $value =~ Init[Chain] }): }";
    assert_eq!(resources(compile(code, &[], "")), "Notify[false]");
}

#[test]
fn a_patch_that_a_built_in_function_misses_brings_a_warning() {
    let patch = "Puppet::Functions.create_function(:patch) do
        def patch; Array.class_eval { def partition(*); 'patched'; end }; end
    end";
    let files = [("modules/m/lib/puppet/functions/patch.rb", patch)];
    compile("patch()", &files, "")
        .says(0, &["patch.rb redefines", "built-in function partition()"]);
}

#[test]
fn code_gives_the_resources_that_puppet_gives() {
    let table = [
        (
            "define d { notify { \"in ${title}\": } } d { 'a': } notify { 'b': }",
            "D[a] Notify[b] Notify[in a]",
        ),
        (
            "class a($x = 1) inherits b { } class b { } include a",
            "Class[B] Class[A]{x => 1}",
        ),
        (
            "File { mode => '1' } file { default: owner => 'o'; '/a/': mode => undef }",
            "File[/a/]{path => /a, owner => o}",
        ),
        (
            "@user { ['a', 'b']: } User <| title == 'B' |> { groups +> 'g' }",
            "User[b]{groups => g}",
        ),
        (
            "notify { ['a', 'b']: } Notify['a'] -> Package <| |> ~> Notify['b']",
            "Notify[a]{notify => [Notify[b]]} Notify[b]",
        ),
        (
            "file { 'c': path => '/c' } File['/c'] -> File['/c']",
            "File[c]{path => /c, before => [File[/c]]}",
        ),
        (
            "define d { file { '/a': } } d { 'x': noop => true }",
            "D[x]{noop => true} File[/a]{noop => true}",
        ),
        (
            "node /^(n)\\./ { notify { $1: } } node default { }",
            "Node[__node_regexp__n.] Notify[n]",
        ),
        (
            "create_resources('notify', { 80 => {} })",
            "Notify[80]{name => 80}",
        ),
        (
            "function f($a, *$b) { [1, 2].each |$c| { return([$a, $b, $c]) } } \
             notify { \"${f(0)}\": }",
            "Notify[[0, [], 1]]",
        ),
        (
            "notify { \"${with(1, 2) |$x| { $x }} ${'abc'['1']} ${/a/} ${facts[gap] == ['']}\": }",
            "Notify[1 b /a/ true]",
        ),
        (
            "type A = Optional[Nope] class c(A $a = undef, Optional $b = 1) { } include c",
            "Class[C]{b => 1}",
        ),
        (
            "define d($r) { notify { \"${r}\": } } d { 'a': r => File['/x'] }",
            "D[a]{r => File[/x]} Notify[File[/x]]",
        ),
        (
            "\u{feff}notify { 'é':\r\n  message => inline_epp('<%= 1 -%>\r\n'),\r\n}\r\n",
            "Notify[é]{message => 1}",
        ),
    ];
    for (code, expected) in table {
        assert_eq!(resources(compile(code, &[], "")), expected, "{code}");
    }
}

#[test]
fn mistakes_are_named_with_their_place_and_cure() {
    let table = [
        (
            "\nfile { '/a': soruce => 1 }",
            &["site.pp:2", "did you mean 'source'?"][..],
        ),
        (
            "file { '/a': }\nfile { '/a/': }",
            &["site.pp:1", "site.pp:2", "both stand for"],
        ),
        (
            "notice($::osfamily)",
            &["$facts['os']['family']", "include_legacy_facts"],
        ),
        (
            "class c(Hash[String, Array[Integer]] $v) { } class { 'c': v => { a => ['x'] } }",
            &["$v['a'][0]"],
        ),
        (
            "class a inherits a { } include a",
            &["inherits from itself"],
        ),
        ("function f() { f() } f()", &["limit"]),
        ("define d { d { \"${title}x\": } } d { 'x': }", &["limit"]),
        ("[1].each |$facts| { notice(1) }", &["reserved"]),
        ("$t = 'file' $t { '/a': }", &["Resource[$name]"]),
        (
            "define d { } @d { 'a': nope => 1 }",
            &["no parameter 'nope'"],
        ),
        ("notice(\"\\u{d800}\")", &["not a Unicode character"]),
    ];
    for (code, parts) in table {
        compile(code, &[], "").says(1, parts);
    }
}

#[test]
fn modules_hiera_and_type_sets_load_by_name() {
    let files = [
        (
            "modules/shop/manifests/init.pp",
            "class shop(Shop::Price $price) { notify { epp('shop/t', { p => $price }): } }",
        ),
        (
            "modules/shop/types/init_typeset.pp",
            "type Shop = TypeSet[{ types => { Price => Integer[0] } }]",
        ),
        ("modules/shop/templates/t.epp", "<% |$p| %>costs <%= $p %>"),
        ("etc/hiera.yaml", "version: 5"),
    ];
    let with_price = |price| {
        compile(
            "include shop",
            &[&files[..], &[("etc/data/common.yaml", price)]].concat(),
            "",
        )
    };
    assert_eq!(
        resources(with_price("shop::price: 3")),
        "Class[Shop]{price => 3} Notify[costs 3]"
    );
    with_price("\nshop::price: -1").says(1, &["$price", "common.yaml:2"]);
}

#[test]
fn a_classifier_adds_classes_and_variables() {
    let classifier = [(
        "enc",
        "#!/bin/sh\necho \"{classes: {c: {p: $1}}, parameters: {site: north}}\"",
    )];
    let outcome = compile(
        "class c($p) { notify { $site: } }",
        &classifier,
        "--node_terminus exec --external_nodes ROOT/enc",
    );
    assert_eq!(
        resources(outcome),
        "Class[C]{p => n.example.test} Notify[north]"
    );
}

#[test]
fn validate_names_every_file_with_a_mistake() {
    let sandbox = Sandbox::new(&[
        ("m/good.pp", "include a"),
        ("m/one.pp", "class {"),
        ("m/two.pp", "\n$a::b = 1"),
    ]);
    assert_eq!(sandbox.run_line("parser validate m/good.pp").ok(), "");
    sandbox
        .run_line("parser validate m")
        .says(1, &["one.pp:1", "two.pp:2"]);
}

#[test]
fn epp_renders_with_values() {
    let arguments = [
        "epp",
        "render",
        "-e",
        "<%= $a + 1 %>",
        "--values",
        "{a => 1}",
    ];
    assert_eq!(Sandbox::new(&[]).run(&arguments).ok(), "2\n");
}

#[test]
fn the_example_changes_things_and_then_has_nothing_to_do() {
    let mut example =
        std::process::Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/run"));
    example
        .env("BUNRAKU", env!("CARGO_BIN_EXE_bunraku"))
        .env("BUNRAKU_NO_CLOUD_FACTS", "1");
    Sandbox::new(&[]).finish(&mut example).says(
        0,
        &["listening on port 8080", "nothing changed", "+listen 9090;"],
    );
}

/// If more than twelve queries test an attribute, an index answers them.
#[test]
fn many_collectors_find_what_few_do() {
    let code = "define d { @notify { 'inner': } } d { 'd': tag => 'outer' }
        @notify { 'a': message => ['X', 'y']; 'B': ; 'c': message => 'z'; 'e': ; 'f': ; \
          'never': message => 1 }
        Integer[1, COUNT].each |$n| { Notify <| title == \"t${n}\" or tag == \
          \"t${n}\" or message == \"t${n}\" |> }
        Notify <| message == 'x' or title == 'b' or tag == 'OUTER' or message == '1' |>
        Notify <| tag == 'late' and title != 'f' |> { withpath => true }
        Notify <| title == 'e' and tag == 'notify' |> { tag => 'late', message => 'new' }
        Notify <| message == 'new' |> -> Notify <| message == 'Z' |>";
    for count in ["1", "40"] {
        assert_eq!(
            resources(compile(&code.replace("COUNT", count), &[], "")),
            "D[d]{tag => outer} Notify[a]{message => [X, y]} Notify[B] Notify[c]{message => z} \
             Notify[e]{tag => late, message => new, withpath => true, before => [Notify[c]]} \
             Notify[inner]{tag => outer}"
        );
    }
}

#[test]
fn a_collector_sees_what_a_later_one_changes() {
    let code = "define d { @notify { 'inner': } } d { 'd': }
        @notify { 'a': message => 1.0; 'b': message => [true]; 'c': message => 'true'; 'e': ; \
          'never': message => 2 }
        Integer[1, COUNT].each |$n| { Notify <| tag == \"t${n}\" or message == \"t${n}\" |> }
        Notify <| message == 1 or message == true |>
        Notify <| message == 'third' |> { withpath => true }
        Notify <| message == 'second' |> { message => 'third' }
        Notify <| title == 'e' |> { message => 'second' }
        Notify <| tag == 'late' |>
        define late { D <| |> { tag => 'late' } } late { 'l': }";
    for count in ["1", "40"] {
        assert_eq!(
            resources(compile(&code.replace("COUNT", count), &[], "--strict off")),
            "D[d]{tag => late} Notify[a]{message => 1.0} Notify[b]{message => [true]} \
             Notify[e]{message => third, withpath => true} Late[l] Notify[inner]{tag => late}"
        );
    }
}

#[test]
fn a_default_sees_only_the_parameters_before_it() {
    let class = "class c($a = 1, $b = [$a, $c], $c = 3, $tag = 't', $d = $b) { }";
    let code = format!("{class} class {{ 'c': c => 4, a => undef }}");
    assert_eq!(
        resources(compile(&code, &[], "")),
        "Class[C]{c => 4, a => 1, b => [1, 4], tag => t, d => [1, 4]}"
    );
    compile(&format!("{class} include c"), &[], "").says(1, &["uses '$c' before"]);
}

#[test]
fn generate_does_not_wait_for_a_daemon_that_holds_its_output() {
    // The daemon ends when the sandbox is removed, or by itself after half a minute.
    let program = "#!/bin/sh
        (for n in $(seq 300); do [ -e ROOT/start ] || exit; sleep 0.1; done; printf late) &
        printf early";
    let outcome = compile(
        "notify { generate('ROOT/start'): }",
        &[("start", program)],
        "",
    );
    assert_eq!(resources(outcome), "Notify[early]");
}

#[test]
fn a_patch_that_a_template_sets_off_indirectly_is_an_error() {
    let patch = "Puppet::Functions.create_function(:patch) do
        def patch; String.class_eval { def center(*); 'patched'; end }; end
    end";
    let files = [("modules/m/lib/puppet/functions/patch.rb", patch)];
    let code = r#"function relay() { patch() }
        inline_template('<%= "a".center(3) %><% scope.call_function("relay", []) %>')"#;
    compile(code, &files, "").says(1, &["halfway through a template", "call relay() once"]);
}

#[test]
fn a_late_append_keeps_what_arrows_have_added() {
    let code = "Notify <| title == c |> { message => x }
        Notify[a, b] { before +> Notify[c] }
        notify { a: ; b: before => [Notify[c]]; [c, d]: }
        Notify[a, b] -> Notify[d]";
    assert_eq!(
        resources(compile(code, &[], "")),
        "Notify[a]{before => [Notify[d], Notify[c]]} \
         Notify[b]{before => [Notify[c], Notify[d], Notify[c]]} Notify[c]{message => x} Notify[d]"
    );
}

#[test]
fn a_star_in_brackets_makes_one_key_of_an_array() {
    let code = "$h = {a => 1, [a] => 2} notify { \"${h[*[a]]} ${'b' =~ Enum[*[a, b]]}\": }";
    assert_eq!(resources(compile(code, &[], "")), "Notify[2 true]");
}

#[test]
fn an_array_of_one_attribute_gives_an_array() {
    let code =
        "notify { a: message => m } notify { \"${Notify[a][[message]]} ${Notify[a][message]}\": }";
    assert_eq!(
        resources(compile(code, &[], "")),
        "Notify[a]{message => m} Notify[[m] m]"
    );
}

#[test]
fn a_reference_in_text_must_be_spelt_as_puppet_finds_it() {
    let requiring = |text: &str| {
        let code = format!("class a::b {{ }} include a::b notify {{ n: require => '{text}' }}");
        compile(&code, &[], "")
    };
    for text in ["Class[a::b]", "class[A::B]", "Class[a::B]"] {
        requiring(text).ok();
    }
    for text in ["Class[A::b]", "Class[::a::b]", "CLASS[a::b]"] {
        let stderr = requiring(text).stderr;
        assert!(stderr.contains("write 'Class[A::B]'"), "{text}: {stderr}");
    }
}

#[test]
fn no_relationship_names_the_main_class() {
    for code in [
        "notify { n: require => Class[main] }",
        "notify { n: before => 'Class[main]' }",
        "notify { n: } -> Class[main]",
    ] {
        let stderr = compile(code, &[], "").stderr;
        assert!(
            stderr.contains("cannot name Class[Main]"),
            "{code}: {stderr}"
        );
    }
}

#[test]
fn a_modulepath_leaves_a_linked_environment_from_the_link() {
    let sandbox = Sandbox::new(&[
        ("shared/z/manifests/init.pp", "class z { }"),
        ("far/away/one/environment.conf", "modulepath = ../../shared"),
        ("far/away/one/manifests/site.pp", "include z"),
        ("environments/other/environment.conf", ""),
        ("facts.json", "{}"),
    ]);
    let link = sandbox.path("environments/linked");
    std::os::unix::fs::symlink(sandbox.path("far/away/one"), link).unwrap();
    let line = "catalog compile n --environment linked --facts facts.json --render-as json";
    assert_eq!(resources(sandbox.run_line(line)), "Class[Z]");
}
