//! SELinux labels. The policy's defaults come from libselinux, which is loaded at need.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::LazyLock;

use bunraku_base::Result;
use libloading::Library;
use parking_lot::Mutex;
use rustix::fs::{XattrFlags, lgetxattr, lsetxattr};

use crate::{Kind, Place};

const ATTRIBUTE: &str = "security.selinux";

/// User, role, type and range.
pub type Label = [String; 4];

pub fn is_enabled() -> bool {
    static ENABLED: LazyLock<bool> =
        LazyLock::new(|| Path::new("/sys/fs/selinux/enforce").exists());
    *ENABLED
}

fn parse(text: &str) -> Label {
    let mut parts = text.trim_end_matches('\0').splitn(4, ':');
    std::array::from_fn(|_| parts.next().unwrap_or_default().to_owned())
}

/// `None` without SELinux, and on a file system that stores no labels.
pub fn label(place: &Place) -> Option<Label> {
    // The magic numbers of ext2 to ext4, xfs, btrfs, tmpfs, jfs, gfs2, zfs and f2fs.
    const LABELLED: [u32; 8] = [
        0xEF53,
        0x5846_5342,
        0x9123_683E,
        0x0102_1994,
        0x3153_464A,
        0x0116_1970,
        0x2FC1_2FC1,
        0xF2F5_2010,
    ];
    if !is_enabled()
        || !LABELLED.contains(&(rustix::fs::fstatfs(&place.directory).ok()?.f_type as u32))
    {
        return None;
    }
    let mut text = [0; 4096];
    let length = lgetxattr(place.pinned_path(), ATTRIBUTE, &mut text).ok()?;
    Some(parse(&String::from_utf8_lossy(&text[..length])))
}

pub fn set_label(place: &Place, label: &Label) -> Result<()> {
    let text = format!("{}\0", label.join(":").trim_end_matches(':'));
    place.checked(
        "label",
        lsetxattr(
            place.pinned_path(),
            ATTRIBUTE,
            text.as_bytes(),
            XattrFlags::empty(),
        ),
    )
}

/// Gives `place` the label that the policy has for `path`.
pub(crate) fn apply_default(place: &Place, path: &Path, kind: Kind) -> Result<()> {
    if label(place).is_some()
        && let Some(default) = default_label(path, Some(kind))
    {
        set_label(place, &default)?;
    }
    Ok(())
}

pub fn default_label(path: &Path, kind: Option<Kind>) -> Option<Label> {
    type Lookup = unsafe extern "C" fn(*const c_char, libc::mode_t, *mut *mut c_char) -> c_int;
    // SAFETY: libselinux's initializers only read its own configuration.
    static LIBRARY: LazyLock<Mutex<Option<Library>>> =
        LazyLock::new(|| Mutex::new(unsafe { Library::new("libselinux.so.1") }.ok()));
    if !is_enabled() {
        return None;
    }
    let library = LIBRARY.lock();
    let path = CString::new(path.as_os_str().as_bytes()).ok()?;
    let mode = match kind {
        Some(Kind::File) => libc::S_IFREG,
        Some(Kind::Directory) => libc::S_IFDIR,
        Some(Kind::Link) => libc::S_IFLNK,
        _ => 0,
    };
    let mut context = std::ptr::null_mut();
    // SAFETY: the signature is that of matchpathcon(3), which on success gives a string for us to
    // free.
    unsafe {
        let lookup = library.as_ref()?.get::<Lookup>(b"matchpathcon\0").ok()?;
        if lookup(path.as_ptr(), mode, &mut context) != 0 || context.is_null() {
            return None;
        }
        let text = CStr::from_ptr(context).to_string_lossy().into_owned();
        libc::free(context.cast());
        text.contains(':').then(|| parse(&text))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_range_keeps_its_colons() {
        assert_eq!(
            super::parse("system_u:object_r:etc_t:s0:c1.c5\0"),
            ["system_u", "object_r", "etc_t", "s0:c1.c5"]
        );
    }
}
