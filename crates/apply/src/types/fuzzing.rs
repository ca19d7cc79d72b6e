//! Lets the fuzzer reach the readers of system files and of what tools print.

use super::cron::crontab::Crontab;
use super::{host, mount, package, selinux, ssh_authorized_key, sshkey};

/// Reads `bytes` as each kind of file, and edits it in memory.
pub fn read_as_everything(bytes: &[u8]) {
    for format in [
        &host::FORMAT,
        &mount::FORMAT,
        &sshkey::FORMAT,
        &ssh_authorized_key::FORMAT,
    ] {
        let _ = format.table("file", bytes).content();
    }
    let mut crontab = Crontab::parse(bytes);
    let job = crontab.find("name", |_| true);
    crontab.replace("name", job);
    let _ = crontab.content();
    let _ = selinux::packaged_version(bytes, "name");
    package::fuzzing::read_as_everything(bytes);
}
