//! Catalogs that an agent would refuse.

use super::{DIFF, two_versions};

const LAMP: (&str, &str) = (
    "modules/m/lib/puppet/type/lamp.rb",
    "Puppet::Type.newtype(:lamp) do
       ensurable
       newparam(:name)
       newproperty(:color) { newvalues(:red, /^#/) }
       newparam(:socket) { newvalues(:a); validate { |value| raise 'no' unless File.exist?(value) } }
     end",
);
const BULB: (&str, &str) = (
    "modules/m/lib/puppet/type/bulb.rb",
    "require 'puppet/resource_api'
     Puppet::ResourceApi.register_type(name: 'bulb', docs: '', attributes: {
       name: {type: 'String', desc: '', behaviour: :namevar}, watts: {type: 'Integer[1]', desc: ''}})",
);
const PROVIDER: (&str, &str) = ("modules/m/lib/puppet/provider/service/own.rb", "");

#[test]
fn a_node_fails_if_its_agent_would_refuse_the_catalog() {
    let table = [
        (
            "service { 's': ensure => runing }",
            "Service[s]: ensure must be running or stopped",
        ),
        ("file { '/f': mode => 644 }", "mode must be a string"),
        ("resources { 'hots': }", "no resource type 'hots'"),
        ("resources { 'notify': purge => true }", "can't be purged"),
        ("exec { 'x': }", "without a path"),
        ("file { ['/a/b', '/a//b']: }", "the same path as File[/a/b]"),
        (
            "notify { 'n': schedule => nightly }",
            "no Schedule[nightly]",
        ),
        ("notify { 'n': noop => 1 }", "noop must be"),
        (
            "service { 's': provider => sytemd }",
            "did you mean 'systemd'",
        ),
        (
            "package { 'p': ensure => purged, provider => gem }",
            "gem can't do",
        ),
        ("lamp { 'l': ensure => presnet }", "Lamp[l]: ensure"),
        ("lamp { 'l': color => [red, blue] }", "Lamp[l]: color"),
        ("bulb { 'b': watts => 0 }", "Bulb[b]: watts"),
    ];
    for (code, cause) in table {
        two_versions("", code, &[LAMP, BULB])
            .run_line(DIFF)
            .says(1, &["would refuse the catalog", cause, "site.pp:1"]);
    }
    let on_systemd = two_versions("", "service { 's': enable => manual }", &[]);
    on_systemd.write("facts/a.json", r#"{"service_provider": "systemd"}"#);
    on_systemd
        .run_line(DIFF)
        .says(1, &["systemd can't do enable => manual"]);
    let (code, _) = table[0];
    two_versions(code, code, &[])
        .run_line(DIFF)
        .says(1, &["refused under old too"]);
    two_versions(code, "", &[])
        .run_line(DIFF)
        .says(2, &["0 failed"]);
}

#[test]
fn what_some_agent_would_take_passes() {
    let code = "Exec { path => '/bin' } exec { 'x': }
        @service { 'unrealized': ensure => runing }
        service { 's': provider => own, ensure => paused; 't': provider => launchd }
        file { '/f': mode => Deferred('join', [['06', '44']]), schedule => daily }
        lamp { 'l': ensure => present, color => '#fff', socket => '/only/there' }
        bulb { 'b': watts => 40 } mount { 'swap': name => '-', ensure => present }";
    two_versions("", code, &[LAMP, BULB, PROVIDER])
        .run_line(DIFF)
        .says(2, &["0 failed"]);
    let windows = two_versions("", "file { 'C:/a': ensure => file }", &[]);
    windows.write("facts/a.json", r#"{"kernel": "windows"}"#);
    windows.run_line(DIFF).says(2, &["0 failed"]);
}

#[test]
fn a_node_on_windows_fails_by_the_rules_of_windows() {
    for (code, cause) in [
        ("file { 'relative': }", "must be absolute"),
        ("exec { 'foo.exe': }", "without a path"),
        ("package { 'a': ensure => latest }", "provider windows"),
    ] {
        let sandbox = two_versions("", code, &[]);
        sandbox.write("facts/a.json", r#"{"kernel": "windows"}"#);
        sandbox.run_line(DIFF).says(1, &[cause]);
    }
}
