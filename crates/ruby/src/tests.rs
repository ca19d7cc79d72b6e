//! These run the machine's own Ruby.

use std::time::Duration;

use bunraku_base::{CollectedLog, DiagnosticKind, Regex, Result, bail};
use bunraku_value::{Type, Value, hash};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::protocol::{FromRuby, PluginFile, Rendered};
use crate::wire::{self, Handles};
use crate::{Host, Request, Setup, Sharing};

fn setup() -> Setup {
    let timeout = Some(Duration::from_secs(60));
    Setup {
        program: None,
        timeout,
        environment: "test".into(),
        modules: vec![],
        libraries: vec![],
        settings: None,
        sharing: Sharing::default(),
        watch: Default::default(),
        isolation: bunraku_system::Isolation::None,
    }
}

/// Runs `body` as a legacy function, in which `args` are the arguments.
fn run(setup: Setup, body: &str, arguments: Vec<Value>) -> Result<Value> {
    run_expecting(setup, body, &arguments)
}

fn run_expecting<R: FromRuby>(setup: Setup, body: &str, arguments: &[Value]) -> Result<R> {
    let folder = tempfile::tempdir().unwrap();
    let log = CollectedLog::default();
    let file = folder.path().join("f.rb");
    let head = "Puppet::Parser::Functions.newfunction(:f, type: :rvalue) do |args|";
    std::fs::write(&file, format!("{head}\n{body}\nend\n")).unwrap();
    let request = Request::CallLegacyFunction {
        function: PluginFile {
            name: "f",
            file: &file,
        },
        arguments,
        scope: 0,
    };
    let host = Host::start(setup, "the test", &log)?;
    host.call(request, &log, &mut |question| {
        bail!("refused {}", question.name)
    })
}

#[test]
fn a_reply_of_the_wrong_shape_is_an_error() {
    assert!(run_expecting::<Rendered>(setup(), "['text', {}]", &[]).is_ok());
    for body in [
        "nil",
        "'text'",
        "['text']",
        "['text', []]",
        "['text', {}, 1]",
    ] {
        let error = run_expecting::<Rendered>(setup(), body, &[]).err().unwrap();
        assert!(error.message().contains("wrong shape"), "{body}: {error}");
    }
}

#[test]
fn values_come_back_as_they_went() {
    let numbers = [
        0,
        122,
        123,
        -1,
        -124,
        1 << 30,
        -(1 << 30),
        i64::MAX,
        i64::MIN,
    ]
    .map(Value::Int);
    let others = [
        1e300.into(),
        "né".into(),
        Value::RawStr([0xff, 0].into()),
        Value::Binary([1, 2].into()),
        Value::Symbol("é".into()),
        Value::sensitive(vec![Value::Undef].into()),
        hash! { 1 => true, Value::Default => false }.into(),
        Type::builtin("Integer").into(),
    ];
    let values = [&numbers[..], &others].concat();
    assert_eq!(run(setup(), "args", values.clone()).unwrap(), values.into());
}

#[test]
fn odd_objects_become_plain_and_sharing_is_kept() {
    let result = run(
        setup(),
        "a = [1]; [a, a, Hash.new { 1 }, Class.new(String).new('s'), 'é'.encode('ISO-8859-1'), \
         /a/]",
        vec![],
    )
    .unwrap();
    let [first, second, rest @ ..] = result.as_slice() else {
        panic!("{result:?}")
    };
    assert_eq!(
        first.as_array().unwrap().identity(),
        second.as_array().unwrap().identity()
    );
    assert_eq!(
        rest,
        [
            hash! {}.into(),
            "s".into(),
            "é".into(),
            Regex::new("a").unwrap().into()
        ]
    );
}

#[test]
fn faults_are_named() {
    for (body, expected) in [
        ("raise 'no such rack'", "f.rb:2"),
        ("exit 3", "exit(3)"),
        (
            "Process.kill('KILL', Process.pid)",
            "the Ruby process ended",
        ),
        ("a = []; a << a", "holds itself"),
        ("2**100_000", "more digits than the limit"),
        ("Puppet::Indirector", "does not have this part"),
        ("require 'puppet/face'", "does not have this part"),
        ("lookupvar('x')", "refused scope.variable"),
        (
            "setvar(1, 2)",
            "'scope.assign' with arguments that it does not take",
        ),
    ] {
        let error = run(setup(), body, vec![]).unwrap_err().to_string();
        assert!(error.contains(expected), "{body}: {error}");
    }
}

#[test]
fn a_plugin_that_hangs_is_given_up() {
    let error = run(
        Setup {
            timeout: Some(Duration::from_secs(2)),
            ..setup()
        },
        "sleep",
        vec![],
    )
    .unwrap_err();
    assert!(error.message().contains("past the limit of 2 s"), "{error}");
}

#[test]
fn without_ruby_the_error_says_how_to_get_it() {
    let setup = Setup {
        program: Some("/no/such/ruby".into()),
        ..setup()
    };
    let error = run(setup, "1", vec![]).unwrap_err();
    assert_eq!(error.kind(), DiagnosticKind::RubyUnavailable);
    let text = error.to_string();
    assert!(text.contains("the test needs Ruby"), "{text}");
    assert!(text.contains("apt install ruby"), "{text}");
}

#[test]
fn code_that_anyone_can_write_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    assert!(crate::check_not_world_writable(&folder.path().join("f.rb")).is_ok());
    std::fs::set_permissions(
        folder.path(),
        std::os::unix::fs::PermissionsExt::from_mode(0o777),
    )
    .unwrap();
    assert!(crate::check_not_world_writable(&folder.path().join("f.rb")).is_err());
}

/// Marshal's tags, and a few small numbers.
const LIKELY_BYTES: &[u8] = b"0TFi:;@I\"l[{U+\x00\x01\x04\x06\x07\xfa\xff";

proptest! {
    #![proptest_config(Config {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn what_the_reader_accepts_survives_another_trip(
        bytes in prop::collection::vec(prop::sample::select(LIKELY_BYTES), 0..24)
    ) {
        if let Ok(value) = wire::read(&[&[4, 8], &bytes[..]].concat(), &Handles::default()) {
            let mut again = Vec::new();
            wire::write(&mut again, &value, &mut Handles::default()).unwrap();
            prop_assert_eq!(wire::read(&again, &Handles::default()).unwrap(), value);
        }
    }
}
