//! A safe binding of libaugeas, which is loaded only when a catalog needs it.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use bunraku_base::{Result, bail, error};
use libloading::{Library, Symbol};

/// Flags of `aug_init`, as in augeas.h.
pub const TYPE_CHECK: c_uint = 1 << 2;
pub const NO_LOAD: c_uint = 1 << 5;
pub const NO_AUTOLOAD: c_uint = 1 << 6;

type Handle = *mut c_void;
type Text = *const c_char;

/// An open Augeas tree.
pub struct Augeas {
    library: &'static Library,
    handle: Handle,
}

/// A failure is not remembered, as a package may bring the library later in the run.
pub fn library() -> Option<&'static Library> {
    static LIBRARY: OnceLock<Library> = OnceLock::new();
    // SAFETY: libaugeas and libxml2 run no code of consequence when they are loaded.
    let load = |name| unsafe { Library::new(name) }.ok();
    LIBRARY.get().or_else(|| {
        let loaded = [
            "/opt/puppetlabs/puppet/lib/libaugeas.so.0",
            "libaugeas.so.0",
        ]
        .into_iter()
        .find_map(load)?;
        Some(LIBRARY.get_or_init(|| loaded))
    })
}

fn c_text(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| error!("Augeas can't take text with a NUL byte"))
}

/// # Safety
/// `text` is null or a C string.
unsafe fn copied(text: Text) -> Option<String> {
    if text.is_null() {
        return None;
    }
    // SAFETY: the caller's promise.
    let text = unsafe { CStr::from_ptr(text) };
    Some(text.to_string_lossy().into_owned())
}

/// Copies a string that libaugeas has handed over, and frees it.
///
/// # Safety
/// `text` is null, or a C string from `malloc` that nothing else uses.
unsafe fn taken(text: *mut c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    unsafe {
        let copy = copied(text);
        libc::free(text.cast());
        copy
    }
}

/// Calls a function of augeas.h on the handle. The types given are those of that header.
macro_rules! call {
    ($augeas:expr, $name:literal -> $result:ty $(, $argument:expr => $kind:ty)*) => {
        // SAFETY: the handle is live, and each pointer outlives the call.
        unsafe {
            $augeas.function::<unsafe extern "C" fn(Handle $(, $kind)*) -> $result>($name)?(
                $augeas.handle $(, $argument)*
            )
        }
    };
}

impl Augeas {
    pub fn open(root: &str, load_path: &str, flags: c_uint) -> Result<Self> {
        let library = library().ok_or_else(|| error!("libaugeas is not installed"))?;
        let mut augeas = Self {
            library,
            handle: null_mut(),
        };
        let root = c_text(root)?;
        let load_path = c_text(load_path)?;
        // SAFETY: the signature is that of aug_init.
        augeas.handle = unsafe {
            augeas.function::<unsafe extern "C" fn(Text, Text, c_uint) -> Handle>("aug_init")?(
                root.as_ptr(),
                load_path.as_ptr(),
                flags,
            )
        };
        if augeas.handle.is_null() {
            bail!("Augeas could not start; a lens may have a fault");
        }
        Ok(augeas)
    }

    /// # Safety
    /// `T` is the function's type.
    unsafe fn function<T>(&self, name: &str) -> Result<Symbol<'static, T>> {
        // SAFETY: the caller's promise.
        unsafe { self.library.get(name.as_bytes()) }
            .map_err(|_| error!("this libaugeas has no {name}"))
    }

    /// Turns a negative status into the error that the library reports.
    fn checked(&self, status: c_int) -> Result<c_int> {
        if status >= 0 {
            return Ok(status);
        }
        if call!(self, "aug_error" -> c_int) == 0 {
            bail!("Augeas can't do that at this path");
        }
        let texts = [
            call!(self, "aug_error_message" -> Text),
            call!(self, "aug_error_details" -> Text),
        ];
        // SAFETY: both functions give a C string or null.
        let texts = texts.map(|text| unsafe { copied(text) });
        let texts: Vec<_> = texts.into_iter().flatten().collect();
        bail!("{}", texts.join(": "))
    }

    pub fn get(&self, path: &str) -> Result<Option<String>> {
        let path = c_text(path)?;
        let mut value = null();
        let status =
            call!(self, "aug_get" -> c_int, path.as_ptr() => Text, &mut value => *mut Text);
        if status != 1 {
            return Ok(None);
        }
        // SAFETY: after a match, the value is a C string of the tree's, or null.
        Ok(unsafe { copied(value) })
    }

    pub fn matches(&self, path: &str) -> Result<Vec<String>> {
        let path = c_text(path)?;
        let mut found = null_mut();
        let status = call!(
            self,
            "aug_match" -> c_int,
            path.as_ptr() => Text,
            &mut found => *mut *mut *mut c_char
        );
        let count = self.checked(status)?;
        // SAFETY: aug_match gives `count` strings in an array, all of which are ours to free.
        unsafe {
            let take = |index| taken(*found.add(index));
            let paths = (0..count as usize).filter_map(take).collect();
            libc::free(found.cast());
            Ok(paths)
        }
    }

    /// `None` clears the value. With `below`, it is set there under each match of `path`.
    pub fn set(&self, path: &str, below: Option<&str>, value: Option<&str>) -> Result<()> {
        let path = c_text(path)?;
        let below = below.map(c_text).transpose()?;
        let value = value.map(c_text).transpose()?;
        let value = value.as_deref().map_or(null(), CStr::as_ptr);
        let status = match &below {
            Some(below) => {
                call!(
                    self,
                    "aug_setm" -> c_int,
                    path.as_ptr() => Text,
                    below.as_ptr() => Text,
                    value => Text
                )
            }
            None => call!(self, "aug_set" -> c_int, path.as_ptr() => Text, value => Text),
        };
        self.checked(status)?;
        Ok(())
    }

    pub fn remove(&self, path: &str) -> Result<()> {
        let path = c_text(path)?;
        self.checked(call!(self, "aug_rm" -> c_int, path.as_ptr() => Text))?;
        Ok(())
    }

    pub fn insert(&self, path: &str, label: &str, is_before: bool) -> Result<()> {
        let path = c_text(path)?;
        let label = c_text(label)?;
        let status = call!(
            self,
            "aug_insert" -> c_int,
            path.as_ptr() => Text,
            label.as_ptr() => Text,
            is_before.into() => c_int
        );
        self.checked(status)?;
        Ok(())
    }

    pub fn relocate(&self, path: &str, destination: &str) -> Result<()> {
        let path = c_text(path)?;
        let destination = c_text(destination)?;
        let status =
            call!(self, "aug_mv" -> c_int, path.as_ptr() => Text, destination.as_ptr() => Text);
        self.checked(status)?;
        Ok(())
    }

    pub fn rename(&self, path: &str, label: &str) -> Result<()> {
        let path = c_text(path)?;
        let label = c_text(label)?;
        let status =
            call!(self, "aug_rename" -> c_int, path.as_ptr() => Text, label.as_ptr() => Text);
        self.checked(status)?;
        Ok(())
    }

    /// With a value, a node is made if nothing matches.
    pub fn define(&self, name: &str, path: &str, value: Option<&str>) -> Result<()> {
        let name = c_text(name)?;
        let path = c_text(path)?;
        let status = match value.map(c_text).transpose()? {
            Some(value) => {
                call!(
                    self,
                    "aug_defnode" -> c_int,
                    name.as_ptr() => Text,
                    path.as_ptr() => Text,
                    value.as_ptr() => Text,
                    null_mut() => *mut c_int
                )
            }
            None => {
                call!(self, "aug_defvar" -> c_int, name.as_ptr() => Text, path.as_ptr() => Text)
            }
        };
        self.checked(status)?;
        Ok(())
    }

    pub fn load(&self) -> Result<()> {
        self.checked(call!(self, "aug_load" -> c_int))?;
        Ok(())
    }

    /// Whether it worked. The tree says why not.
    pub fn save(&self) -> Result<bool> {
        Ok(call!(self, "aug_save" -> c_int) == 0)
    }

    /// The text that saving would give the file at `path` in the tree.
    pub fn preview(&self, path: &str) -> Result<String> {
        let path = c_text(path)?;
        let mut text = null_mut();
        let status = call!(
            self,
            "aug_preview" -> c_int,
            path.as_ptr() => Text,
            &mut text => *mut *mut c_char
        );
        self.checked(status)?;
        // SAFETY: aug_preview gives a C string that is ours to free.
        Ok(unsafe { taken(text) }.unwrap_or_default())
    }

    fn close(&self) -> Result<()> {
        call!(self, "aug_close" -> ());
        Ok(())
    }
}

impl Drop for Augeas {
    fn drop(&mut self) {
        let _ = self.close();
    }
}
