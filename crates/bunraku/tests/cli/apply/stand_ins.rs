//! Reaches the native code that runs only beside a real module or a real systemd.
//!
//! A twin stands in for a module's Ruby only if the files have known digests, and the systemd
//! provider is suitable only if `/proc/1/comm` says so. The tests hold nobody else's code and need
//! no root, and a program that runs as root should have no switch that lifts those checks. So these
//! tests run a copy of the program in which a few constants are replaced: the digests are that of a
//! file of ours, and `/proc/1/comm` and systemd's folders are in the sandbox.
//! All of its code is the same.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use sha2::{Digest, Sha256};

use super::machine;
use crate::sandbox::Sandbox;

/// The content of each module's file. If Ruby is asked in place of the twin, the test fails.
const STAND_IN: &str = "raise 'the native twin was not used'\n";

/// Each file below `modules`, and one of its known digests.
const KNOWN_FILES: [(&str, &str); 8] = [
    (
        "concat/lib/puppet/type/concat_file.rb",
        "7872760598bf35c8e3b285d89daecc4fa29c727a456e47118626a2c58f9c0d6f",
    ),
    (
        "concat/lib/puppet/type/concat_fragment.rb",
        "ee003b5d10550f6104fde62ad46f5296ce9361a6a4c1e5ef6d973333f30585ef",
    ),
    (
        "stdlib/lib/puppet/type/file_line.rb",
        "dfb1994b5990629dc686599b8f98b9b13adbbc3f6716fd591a136004e34ecdb7",
    ),
    (
        "stdlib/lib/puppet/provider/file_line/ruby.rb",
        "fc3b7ec393c50f9820af8c4b7159b7da5a6154aa17a80060b51182fe41a0e994",
    ),
    (
        "inifile/lib/puppet/type/ini_setting.rb",
        "e8b4b45ba30c40b720e7e037ce24504a347fe9200a58dd2b3ae5fc9090a79d77",
    ),
    (
        "inifile/lib/puppet/provider/ini_setting/ruby.rb",
        "0cbab12d3eaae8b7f9956e06c0e654d68970ab3dafe83db215aa2446af49ea64",
    ),
    (
        "inifile/lib/puppet/util/ini_file.rb",
        "39d2317cc9a8d4c82f43ff6fb7ba4e1d163778afd83e410af20e4b12fad6f77e",
    ),
    (
        "inifile/lib/puppet/util/ini_file/section.rb",
        "011eea8fd211437b67dfa5c931093e1ff96cd0a231cb2e75b2b2aa83db8d4411",
    ),
];

/// Takes the program, its copy, and pairs of texts of equal length.
///
/// Another process writes the copy: a file that this one had open for writing could be inherited by
/// another test's child, and could then not be run.
const REPLACE: &str = r##"
    program, copy, *texts = ARGV
    bytes = File.binread(program)
    texts.each_slice(2) { |old, new| bytes.gsub!(old, new) or abort "the program lacks #{old}" }
    File.binwrite("#{copy}.#{Process.pid}", bytes, perm: 0o755)
    File.rename("#{copy}.#{Process.pid}", copy)
"##;

static COPY: LazyLock<PathBuf> = LazyLock::new(|| {
    let copy = Path::new(env!("CARGO_TARGET_TMPDIR")).join("bunraku-with-stand-ins");
    let mut ruby = Command::new("ruby");
    ruby.args(["-e", REPLACE, env!("CARGO_BIN_EXE_bunraku")])
        .arg(&copy);
    ruby.args(["/proc/1/comm", "./proc1/comm"]);
    ruby.args(["/run/systemd/units", "./running_services"]);
    ruby.args(["/run/systemd/system", "./links_to_services"]);
    for (_, digest) in KNOWN_FILES {
        ruby.arg(digest).arg(hex::encode(Sha256::digest(STAND_IN)));
    }
    assert!(ruby.status().unwrap().success());
    copy
});

/// Like [`machine`], but it seems to have concat, stdlib and inifile, and to run systemd.
pub fn machine_with_stand_ins(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = machine(files);
    symlink(&*COPY, sandbox.path("bunraku")).unwrap();
    sandbox.write("proc1/comm", "systemd\n");
    for (file, _) in KNOWN_FILES {
        sandbox.write(&format!("modules/{file}"), STAND_IN);
    }
    sandbox
}

#[test]
fn the_real_program_takes_no_stand_in_for_a_known_file() {
    let machine = machine(&[
        ("modules/stdlib/lib/puppet/type/file_line.rb", STAND_IN),
        (
            "modules/stdlib/lib/puppet/provider/file_line/ruby.rb",
            STAND_IN,
        ),
    ]);
    machine
        .apply("file_line { a: path => 'ROOT/out/file', line => a }")
        .says(1, &["the native twin was not used"]);
}
