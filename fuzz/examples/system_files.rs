//! hosts, fstab, SSH keys, crontabs, dpkg's status, versions, and what package managers print.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| bunraku_apply::fuzzing::read_as_everything(bytes));
