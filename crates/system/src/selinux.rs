//! SELinux labels. The policy's defaults come from libselinux, which is loaded at need.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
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
    // The magic numbers of ext2 to ext4, xfs, btrfs, tmpfs, jfs, gfs2 and zfs.
    const LABELLED: [u32; 7] = [
        0xEF53,
        0x5846_5342,
        0x9123_683E,
        0x0102_1994,
        0x3153_464A,
        0x0116_1970,
        0x2FC1_2FC1,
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

/// libselinux, and its table of default labels. Both last as long as the process.
struct Policy {
    library: Library,
    table: *mut c_void,
}

// SAFETY: the table belongs to no thread, and is only used under the lock of `POLICY`.
unsafe impl Send for Policy {}

static POLICY: LazyLock<Mutex<Option<Policy>>> = LazyLock::new(|| Mutex::new(Policy::open()));

impl Policy {
    fn open() -> Option<Self> {
        type Open = unsafe extern "C" fn(c_uint, *const c_void, c_uint) -> *mut c_void;
        const FILE_CONTEXTS: c_uint = 0;
        // SAFETY: libselinux's initializers only read its own configuration, and the signature is
        // that of selabel_open(3).
        unsafe {
            let library = Library::new("libselinux.so.1").ok()?;
            let open = library.get::<Open>(b"selabel_open\0").ok()?;
            let table = open(FILE_CONTEXTS, std::ptr::null(), 0);
            (!table.is_null()).then_some(Self { library, table })
        }
    }

    fn look_up(&self, path: &CStr, mode: c_int) -> Option<String> {
        type Lookup =
            unsafe extern "C" fn(*mut c_void, *mut *mut c_char, *const c_char, c_int) -> c_int;
        let mut context = std::ptr::null_mut();
        // SAFETY: the signature is that of selabel_lookup_raw(3), which on success gives a string
        // for us to free.
        unsafe {
            let lookup = self.library.get::<Lookup>(b"selabel_lookup_raw\0").ok()?;
            if lookup(self.table, &mut context, path.as_ptr(), mode) != 0 || context.is_null() {
                return None;
            }
            let text = CStr::from_ptr(context).to_string_lossy().into_owned();
            libc::free(context.cast());
            Some(text)
        }
    }

    /// The text of `setrans.conf`.
    fn translations(&self) -> Option<String> {
        type Locate = unsafe extern "C" fn() -> *const c_char;
        // SAFETY: the signature is that of selinux_translations_path(3), whose string stays its own.
        let path = unsafe {
            let locate = self
                .library
                .get::<Locate>(b"selinux_translations_path\0")
                .ok()?;
            CStr::from_ptr(locate().as_ref()?)
        };
        std::fs::read_to_string(path.to_str().ok()?).ok()
    }
}

/// What the policy has for `path` as it is written: no link in it is followed.
pub fn default_label(path: &Path, kind: Option<Kind>) -> Option<Label> {
    if !is_enabled() {
        return None;
    }
    let path = CString::new(path.as_os_str().as_bytes()).ok()?;
    let mode = match kind {
        Some(Kind::File) => libc::S_IFREG,
        Some(Kind::Directory) => libc::S_IFDIR,
        Some(Kind::Link) => libc::S_IFLNK,
        Some(Kind::Fifo) => libc::S_IFIFO,
        Some(Kind::Socket) => libc::S_IFSOCK,
        Some(Kind::CharacterDevice) => libc::S_IFCHR,
        Some(Kind::BlockDevice) => libc::S_IFBLK,
        None => 0,
    };
    let text = POLICY.lock().as_ref()?.look_up(&path, mode as c_int)?;
    text.contains(':').then(|| parse(&text))
}

/// A range as the kernel has it: `s0` for `SystemLow`.
pub fn raw_range(range: &str) -> String {
    let translations = POLICY.lock().as_ref().and_then(Policy::translations);
    untranslated(range, &translations.unwrap_or_default())
}

fn untranslated(range: &str, translations: &str) -> String {
    for line in translations.lines() {
        let line = line.replace(char::is_whitespace, "");
        if let Some((raw, name)) = line.split_once('=')
            && name == range
            && !raw.starts_with('#')
        {
            return raw.into();
        }
    }
    range.into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_range_may_go_by_its_name() {
        let translations = "# s1=SystemLow\ns0 = SystemLow\n";
        assert_eq!(super::untranslated("SystemLow", translations), "s0");
        assert_eq!(super::untranslated("s0:c1", translations), "s0:c1");
    }
    #[test]
    fn a_range_keeps_its_colons() {
        assert_eq!(
            super::parse("system_u:object_r:etc_t:s0:c1.c5\0"),
            ["system_u", "object_r", "etc_t", "s0:c1.c5"]
        );
    }
}
