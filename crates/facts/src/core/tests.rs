use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bunraku_base::CollectedLog;
use bunraku_value::json;
use tempfile::TempDir;

use super::*;
use crate::tree::query;

/// Asserts dotted facts, as JSON, of a machine that has only these files.
#[track_caller]
pub(super) fn check(files: &[(&str, &str)], metadata_url: Option<&str>, expected: &[(&str, &str)]) {
    let root = TempDir::new().unwrap();
    let metadata_url = metadata_url.map(String::from);
    let machine = Machine::new(root.path(), Duration::from_secs(60), metadata_url);
    for (path, text) in files {
        std::fs::create_dir_all(machine.path(path).parent().unwrap()).unwrap();
        let mode = if text.starts_with("#!") { 0o755 } else { 0o644 };
        bunraku_system::write_private(&machine.path(path), text.as_bytes(), mode).unwrap();
    }
    let config = Config {
        blocked: vec!["networking".into()],
        ..Config::default()
    };
    let mut facts = resolve(
        &machine,
        &config,
        &Cache::open("".into(), &[]),
        &CollectedLog::default(),
    );
    let legacy = crate::legacy::derive(&facts);
    facts.make_mut().extend(legacy.into_map());
    for (name, value) in expected {
        assert_eq!(
            json::to_string(&query(&facts, name).cloned().into())
                .unwrap()
                .replace('"', ""),
            *value,
            "{name}"
        );
    }
}

#[test]
fn distributions() {
    let ubuntu = "NAME='Ubuntu'\r\nID='ubuntu'\r\nID_LIKE=debian\r\nVERSION_ID=\"24.04\"\r\nVERSION_CODENAME=noble\r\n";
    let expected = [
        ("osfamily", "Debian"),
        ("os.release", "{full:24.04,major:24.04}"),
        ("lsbdistcodename", "noble"),
    ];
    check(&[("/etc/os-release", ubuntu)], None, &expected);
    check(
        &[
            (
                "/usr/lib/os-release",
                "NAME=\"Red Hat Enterprise Linux\"\nID=rhel\nVERSION_ID=9",
            ),
            (
                "/etc/redhat-release",
                "Red Hat Enterprise Linux release 9.4 (Plow)\n",
            ),
            (
                "/etc/selinux/config",
                "# SELINUX= can be\nSELINUX=enforcing\nSELINUXTYPE=targeted",
            ),
            (
                "/proc/self/mounts",
                "selinuxfs /sys/fs/selinux selinuxfs rw 0 0",
            ),
            ("/sys/fs/selinux/enforce", "0"),
        ],
        None,
        &[
            ("os.name", "RedHat"),
            ("os.release.minor", "4"),
            ("os.distro.id", "RedHatEnterprise"),
            ("os.distro.codename", "Plow"),
            ("selinux_config_mode", "enforcing"),
            ("os.selinux.current_mode", "permissive"),
        ],
    );
}

#[test]
fn hardware() {
    check(
        &[
            (
                "/proc/meminfo",
                "MemTotal:  4096 kB\nMemAvailable: 1024 kB\nSwapTotal: 0 kB\nSwapFree: 0 kB",
            ),
            ("/proc/uptime", "4000.5 1.0"),
            (
                "/proc/cpuinfo",
                "processor\t: 0\nmodel name\t: A\ncpu MHz\t: 2445.4\nphysical id\t: 0\n\nprocessor\t: 1",
            ),
            (
                "/proc/self/mounts",
                "/dev/sda1 /my\\040disk ext4 rw,noatime 0 0\nproc /proc proc rw 0 0",
            ),
            ("/sys/block/sda/device/model", "Disk  \n"),
            ("/sys/block/sda/size", "4096"),
            ("/sys/block/sda/sda1/dev", "8:1"),
            (
                "/run/udev/data/b8:1",
                "E:ID_FS_UUID_ENC=no\nE:ID_FS_UUID=ab-cd\nE:ID_FS_TYPE=ext4",
            ),
            ("/sys/class/dmi/id/sys_vendor", "QEMU"),
            ("/sys/class/dmi/id/chassis_type", "23"),
        ],
        None,
        &[
            ("memory.system.capacity", "75.00%"),
            ("memorysize_mb", "4.0"),
            ("memory.swap", "null"),
            ("uptime", "1:06 hours"),
            ("processorcount", "2"),
            ("processors.speed", "2.45 GHz"),
            (
                "disks",
                "{sda:{model:Disk,size:2.00 MiB,size_bytes:2097152}}",
            ),
            (
                "partitions",
                "{/dev/sda1:{filesystem:ext4,mount:/my disk,uuid:ab-cd}}",
            ),
            ("mountpoints./my disk.options", "[rw,noatime]"),
            ("mountpoints./proc", "null"),
            ("virtual", "kvm"),
            ("hypervisors", "{kvm:{}}"),
            ("chassistype", "Rack Mount Chassis"),
        ],
    );
}

#[test]
fn virt_what_is_believed_before_the_firmware() {
    for (answer, kind, layers) in [
        ("redhat kvm", "kvm", "{kvm:{}}"),
        ("ovirt kvm", "ovirt", "null"),
        (
            "xen xen-hvm",
            "xenhvm",
            "{xen:{context:pv,privileged:false}}",
        ),
    ] {
        let script = format!("#!/bin/sh\nprintf '%s\\n' {answer}");
        let files = [
            ("/sbin/virt-what", &*script),
            ("/sys/class/dmi/id/product_name", "Bochs"),
        ];
        check(&files, None, &[("virtual", kind), ("hypervisors", layers)]);
    }
}

/// A metadata service on loopback, and the paths that it was asked for.
fn mock_service() -> (String, Arc<Mutex<Vec<String>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let asked = Arc::new(Mutex::new(Vec::new()));
    let record = asked.clone();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> = BufReader::new(&stream)
                .lines()
                .map(Result::unwrap)
                .take_while(|line| !line.is_empty())
                .collect();
            let path = head[0].split(' ').nth(1).unwrap();
            let body = match path.trim_start_matches("/latest/meta-data/") {
                "" => "ami-id\niam/\npublic-keys/",
                "iam/" => "security-credentials/",
                "public-keys/" => "0=name",
                "public-keys/0/" => "key",
                _ if path.contains("recursive") => {
                    r#"{"instance": {"zone": "a/b", "account": {"token": "hush"}}}"#
                }
                _ => "x",
            };
            record.lock().unwrap().push(path.to_owned());
            write!(
                stream,
                "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
                body.len()
            )
            .unwrap();
        }
    });
    (url, asked)
}

#[test]
fn only_a_virtual_machine_asks_for_metadata_and_never_for_credentials() {
    let (url, asked) = mock_service();
    check(
        &[("/sys/class/dmi/id/sys_vendor", "Dell Inc.")],
        Some(&url),
        &[("cloud", "null"), ("ec2_metadata", "null")],
    );
    assert!(asked.lock().unwrap().is_empty());
    let expected = [
        ("cloud.provider", "aws"),
        ("ec2_metadata", "{ami-id:x,iam:{},public-keys:{0:{key:x}}}"),
    ];
    check(
        &[("/sys/class/dmi/id/bios_vendor", "Amazon EC2")],
        Some(&url),
        &expected,
    );
    assert!(!asked.lock().unwrap().concat().contains("credentials"));
    let expected = [("gce", "{instance:{zone:b,account:{}}}")];
    check(
        &[("/sys/class/dmi/id/bios_vendor", "Google")],
        Some(&url),
        &expected,
    );
}

#[test]
fn a_fact_that_hangs_is_named_and_the_next_is_resolved() {
    let machine = Machine::new("/".as_ref(), Duration::from_millis(500), None);
    let log = CollectedLog::default();
    let hangs: Resolver = |_| {
        loop {
            std::thread::park()
        }
    };
    let facts = resolve_each(
        vec![("stuck", hangs), ("next", |_| 1.into())],
        &machine,
        &log,
    );
    assert_eq!(facts, bunraku_value::hash! { "next" => 1 });
    assert!(log.take()[0].diagnostic.message().contains("stuck"));
}
