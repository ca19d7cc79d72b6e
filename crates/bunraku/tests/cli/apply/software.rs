//! What packages and services do with odd states, odd names and modules' providers.

use super::machine;

/// Refuses, like the real one, a name that stands for several versions.
const RPM: &str = r#"#!/bin/sh
case $1 in
  -qa) cat ROOT/rpms ;;
  -q) grep "^$2 " ROOT/rpms ;;
  -e) mark "$@"; [ $2 != kernel ] ;;
esac
"#;
/// An upgrade of one package upgrades all.
const DNF: &str = r#"#!/bin/sh
case $2 in
  check-update) [ ! -e ROOT/down ] || exit 1
                printf '%s.noarch 2-1 base\n' client server; exit 100 ;;
  *) mark "$@"; sed -i 's/ 1-1/ 2-1/' ROOT/rpms ;;
esac
"#;

fn machine_with_dnf(installed: &str) -> crate::sandbox::Sandbox {
    machine(&[("bin/rpm", RPM), ("bin/dnf", DNF), ("rpms", installed)])
}

#[test]
fn only_install_only_removes_several_versions() {
    let machine = machine_with_dnf("kernel 0 1-1\nkernel 0 2-1\n");
    let code = "package { kernel: provider => dnf, ensure => absent, uninstall_options => '-x'";
    machine.apply(&format!("{code} }}")).says(4, &[]);
    assert_eq!(machine.marks(), "-e kernel");
    machine
        .apply(&format!("{code}, install_only => true }}"))
        .says(2, &[]);
    assert_eq!(machine.marks(), "-e kernel-1-1 kernel-2-1");
}

#[test]
fn a_package_that_another_has_upgraded_still_notifies() {
    let machine = machine_with_dnf("client 0 1-1\nserver 0 1-1\n");
    let code = "package { [client, server]: provider => dnf, ensure => latest }
        exec { 'mark restart': refreshonly => true, subscribe => Package[server] }";
    machine.apply(code).says(2, &[]);
    assert_eq!(
        machine.marks(),
        "-y upgrade client,-y upgrade server,restart"
    );
}

#[test]
fn a_mirror_that_is_down_is_a_warning() {
    let machine = machine_with_dnf("client 0 1-1\n");
    machine.write("down", "");
    machine
        .apply("package { client: provider => dnf, ensure => latest }")
        .says(0, &["cannot check for updates"]);
}

#[test]
fn a_name_that_looks_like_an_option_fails_only_its_resource() {
    let table = [
        "package { '--force': provider => dnf }",
        "package { p: provider => dnf, source => '-o' }",
        "service { '--all': provider => openrc, ensure => running }",
    ];
    for code in table {
        let machine = machine_with_dnf("");
        for program in ["bin/rc-service", "bin/rc-update"] {
            machine.write(program, "#!/bin/sh\nmark \"$@\"\n");
        }
        machine
            .apply(&format!("{code} exec {{ 'mark next': }}"))
            .says(6, &["take it for an option"]);
        assert_eq!(machine.marks(), "next");
    }
}

#[test]
fn a_services_command_may_be_an_array_of_words() {
    let machine = machine(&[]);
    let code = "service { s: provider => base, ensure => running, enable => mask,
        start => [mark, 'a; b'], status => 'ROOT/not-installed-yet' }";
    machine.apply(code).says(2, &["taken for stopped"]);
    assert_eq!(machine.marks(), "a; b");
}

#[test]
fn a_modules_provider_manages_a_service() {
    let provider = "Puppet::Type.type(:service).provide(:own) do
        has_feature :flaggable
        commands mark: 'mark'
        %i[start stop enable disable mask].each { |verb| define_method(verb) { mark(verb) } }
        def status = resource[:name].to_sym
        def enabled? = :false
        def flags = 'old'
        define_method(:flags=) { |flags| mark(flags) }
      end";
    let machine = machine(&[("modules/m/lib/puppet/provider/service/own.rb", provider)]);
    let code = "service { default: provider => own, ensure => running;
        stopped: enable => true; running: enable => mask, flags => new }";
    machine.apply(code).says(2, &[]);
    assert_eq!(machine.marks(), "start,enable,mask,new");
}

#[test]
fn a_modules_package_provider_gets_the_default_of_allow_virtual() {
    let provider = |name: &str, more: &str| {
        format!(
            "require 'puppet/provider/package'
            Puppet::Type.type(:package).provide(:{name}, parent: Puppet::Provider::Package) do
              has_feature :virtual_packages
              commands mark: 'mark'
              def self.instances = []
              def query = nil
              def install = mark(resource.allow_virtual? ? 'virtual' : 'real')
              {more}
            end"
        )
    };
    let strict = provider("strict", "def self.defaultto_allow_virtual = false");
    let machine = machine(&[
        (
            "modules/m/lib/puppet/provider/package/plain.rb",
            &provider("plain", ""),
        ),
        ("modules/m/lib/puppet/provider/package/strict.rb", &strict),
    ]);
    machine
        .apply("package { a: provider => plain; b: provider => strict }")
        .says(2, &[]);
    assert_eq!(machine.marks(), "virtual,real");
}
