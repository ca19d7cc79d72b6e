//! `identity`: the user that runs this process, as the name service knows it.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use bunraku_value::Value;

use crate::machine::Machine;
use crate::tree::record;

/// A group's entry holds all its members.
const BUFFER_SIZE: usize = 1 << 20;

pub(crate) struct Account {
    pub name: String,
    pub home: String,
    group: u32,
}

pub(super) fn resolve(_: &Machine) -> Value {
    let uid = rustix::process::getuid().as_raw();
    let account = account(uid);
    let gid = account.as_ref().map_or_else(
        || rustix::process::getgid().as_raw(),
        |account| account.group,
    );
    record! {
        "gid" => gid,
        "group" => group_name(gid),
        "privileged" => uid == 0,
        "uid" => uid,
        "user" => account.map(|account| account.name),
    }
}

pub(crate) fn account(uid: u32) -> Option<Account> {
    let mut entry = MaybeUninit::uninit();
    let mut found = std::ptr::null_mut();
    let mut buffer = Vec::<c_char>::with_capacity(BUFFER_SIZE);
    // SAFETY: the buffer has the stated room. `found` stays null, or points at the filled entry, whose texts are in it.
    unsafe {
        libc::getpwuid_r(
            uid,
            entry.as_mut_ptr(),
            buffer.as_mut_ptr(),
            BUFFER_SIZE,
            &mut found,
        );
        let text = |text| CStr::from_ptr(text).to_string_lossy().into_owned();
        found.as_ref().map(|entry| Account {
            name: text(entry.pw_name),
            home: text(entry.pw_dir),
            group: entry.pw_gid,
        })
    }
}

fn group_name(gid: u32) -> Option<String> {
    let mut entry = MaybeUninit::uninit();
    let mut found = std::ptr::null_mut();
    let mut buffer = Vec::<c_char>::with_capacity(BUFFER_SIZE);
    // SAFETY: as in `account`.
    unsafe {
        libc::getgrgid_r(
            gid,
            entry.as_mut_ptr(),
            buffer.as_mut_ptr(),
            BUFFER_SIZE,
            &mut found,
        );
        found
            .as_ref()
            .map(|entry| CStr::from_ptr(entry.gr_name).to_string_lossy().into_owned())
    }
}
