//! Replacing a file so that it is wholly old or wholly new: an exclusive temporary file gets the
//! content, owner and mode, and is then renamed.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Write};

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use bunraku_base::{Result, bail, error};
use parking_lot::Mutex;
use rustix::fs::{self, AtFlags, FlockOperation, Mode, OFlags, XattrFlags};
use rustix::rand::{GetRandomFlags, getrandom};

use super::place::ids;
use super::{Kind, Place, Status, create_folders};

/// With the dot, programs that read a whole `conf.d` skip it.
const TEMPORARY_PREFIX: &str = ".bunraku-";
const RANDOM_BYTES: usize = 12;
/// How the temporary files of this process begin. [`sweep`] passes them over, since another thread
/// may have made one and not locked it yet.
static OWN_PREFIX: OnceLock<String> = OnceLock::new();

/// Who owns a file, and its permissions. `None` leaves the owner or group as it comes.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub owner: Option<u32>,
    pub group: Option<u32>,
    pub mode: u32,
}

impl Access {
    pub fn mode(mode: u32) -> Self {
        Self {
            owner: None,
            group: None,
            mode,
        }
    }

    pub fn of(status: &Status) -> Self {
        Self {
            owner: Some(status.owner),
            group: Some(status.group),
            mode: status.mode,
        }
    }
}

/// New content on its way to a place. It vanishes unless it is installed.
pub struct Replacement {
    file: File,
    temporary: Place,
    installed: bool,
}

impl Replacement {
    /// Starts an empty, private file beside `place`.
    pub fn beside(place: &Place) -> Result<Self> {
        sweep(place);
        let temporary = temporary_beside(place)?;
        let flags =
            OFlags::RDWR | OFlags::CREATE | OFlags::EXCL | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let file = fs::openat(
            &temporary.directory,
            &temporary.name,
            flags,
            Mode::from_raw_mode(0o600),
        );
        let file = File::from(place.checked("write", file)?);
        // The lock tells other runs not to sweep this file away. Not every file system has locks.
        let _ = fs::flock(&file, FlockOperation::NonBlockingLockExclusive);
        Ok(Self {
            file,
            temporary,
            installed: false,
        })
    }

    pub fn place(&self) -> &Place {
        &self.temporary
    }

    pub fn file(&mut self) -> &mut File {
        &mut self.file
    }

    pub fn set_access(&self, place: &Place, access: Access) -> Result<()> {
        let now = Status::from(place.checked("write", fs::fstat(&self.file))?);
        let (owner, group) = ids(
            access.owner.filter(|id| *id != now.owner),
            access.group.filter(|id| *id != now.group),
        );
        if owner.is_some() || group.is_some() {
            place.checked("set the ownership of", fs::fchown(&self.file, owner, group))?;
        }
        place.checked(
            "set the mode of",
            fs::fchmod(&self.file, Mode::from_raw_mode(access.mode)),
        )
    }

    /// The kernel runs no file that is open for writing, and a validator may want to.
    pub fn close_for_writing(&mut self) -> Result<()> {
        self.file = self.temporary.reader()?;
        let _ = fs::flock(&self.file, FlockOperation::NonBlockingLockExclusive);
        Ok(())
    }

    /// Waits until the content is on the disk, then puts it in its place.
    pub fn install(self, place: &Place) -> Result<()> {
        place.checked("write", self.file.sync_data())?;
        self.rename_to(place)
    }

    fn rename_to(mut self, place: &Place) -> Result<()> {
        self.temporary.rename_to(place)?;
        self.installed = true;
        Ok(())
    }

    /// ACLs and the SELinux label are extended attributes.
    fn copy_attributes(&self, old: &File) -> io::Result<()> {
        let mut names = vec![0; 1 << 16];
        let mut value = vec![0; 1 << 16];
        let length = fs::flistxattr(old, &mut names[..]).unwrap_or(0);
        let kept =
            |name: &&[u8]| !name.is_empty() && !matches!(*name, b"security.ima" | b"security.evm");
        for name in names[..length].split(|byte| *byte == 0).filter(kept) {
            let length = fs::fgetxattr(old, name, &mut value[..])?;
            match fs::fsetxattr(&self.file, name, &value[..length], XattrFlags::empty()) {
                Err(rustix::io::Errno::NOTSUP) => {}
                copied => copied?,
            }
        }
        Ok(())
    }
}

impl Drop for Replacement {
    fn drop(&mut self) {
        if !self.installed {
            let _ = self.temporary.remove();
        }
    }
}

impl Place {
    /// Makes this a link, in one step, whatever but a folder is here.
    pub fn replace_with_link(&self, target: &OsStr, owner: u32, group: u32) -> Result<()> {
        let temporary = temporary_beside(self)?;
        self.checked(
            "create the link",
            fs::symlinkat(target, &temporary.directory, &temporary.name),
        )?;
        let install = || {
            let made = temporary.status()?;
            if made.is_none_or(|made| made.owner != owner || made.group != group) {
                temporary.set_owner(Some(owner), Some(group))?;
            }
            temporary.rename_to(self)
        };
        let installed = install();
        if installed.is_err() {
            let _ = temporary.remove();
        }
        installed
    }

    /// No rename replaces a mount point, such as /etc/hosts in a container. And a user may be allowed
    /// to write to a file, but not to its folder, or not to give another file its owner and group.
    fn can_be_replaced(&self, old: &Status) -> bool {
        let attempt = || Replacement::beside(self)?.set_access(self, Access::of(old));
        !self.is_mount_point() && (crate::accounts::is_root() || attempt().is_ok())
    }

    /// Whether the file has other names, in a folder where no other user can have planted this one.
    fn is_hard_link(&self) -> bool {
        let is_ours = |owner| owner == 0 || owner == crate::accounts::effective_user();
        let file = fs::statat(&self.directory, &self.name, AtFlags::SYMLINK_NOFOLLOW);
        file.is_ok_and(|file| file.st_nlink > 1 && Status::from(file).kind == Kind::File)
            && fs::fstat(&self.directory)
                .is_ok_and(|folder| is_ours(folder.st_uid) && folder.st_mode & 0o022 == 0)
    }

    fn overwrite(&self, content: &[u8]) -> Result<()> {
        let flags = OFlags::WRONLY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let opened = fs::openat(&self.directory, &self.name, flags, Mode::empty());
        let mut file = File::from(self.checked("write", opened)?);
        self.checked("write", file.write_all(content))?;
        self.checked("write", file.set_len(content.len() as u64))
    }

    /// Replaces the content. A file keeps its owner, mode and attributes; a new one gets `access`.
    pub fn rewrite(&self, content: &[u8], access: Access) -> Result<()> {
        let old = self.status()?.filter(|status| status.kind == Kind::File);
        if old.is_some_and(|old| !self.can_be_replaced(&old)) {
            return self.overwrite(content);
        }
        let mut replacement = Replacement::beside(self)?;
        self.checked("write", replacement.file.write_all(content))?;
        replacement.set_access(self, old.as_ref().map_or(access, Access::of))?;
        if old.is_some() {
            self.checked(
                "keep the attributes of",
                replacement.copy_attributes(&self.reader()?),
            )?;
        } else {
            crate::selinux::apply_default(replacement.place(), self.path(), Kind::File)?;
        }
        replacement.install(self)
    }
}

fn temporary_beside(place: &Place) -> Result<Place> {
    let mut random = [0; RANDOM_BYTES];
    place.checked(
        "name a temporary file for",
        getrandom(&mut random, GetRandomFlags::empty()),
    )?;
    let (own, rest) = random.split_at(4);
    let own = OWN_PREFIX.get_or_init(|| format!("{TEMPORARY_PREFIX}{}", hex::encode(own)));
    place.sibling(format!("{own}{}", hex::encode(rest)))
}

/// Removes the temporary files that a killed run left in this folder. It does so only now and then,
/// since listing the folder for each of a thousand files would be slow.
fn sweep(place: &Place) {
    const INTERVAL: Duration = Duration::from_secs(10);
    static SWEPT: Mutex<BTreeMap<PathBuf, Instant>> = Mutex::new(BTreeMap::new());
    let Ok(folder) = place.sibling(".") else {
        return;
    };
    {
        let mut swept = SWEPT.lock();
        if swept
            .get(folder.path())
            .is_some_and(|when| when.elapsed() < INTERVAL)
        {
            return;
        }
        // A server writes to ever more folders.
        if swept.len() >= 10_000 {
            swept.clear();
        }
        swept.insert(folder.path().into(), Instant::now());
    }
    let is_temporary = |name: &OsStr| {
        let foreign = name
            .to_str()
            .filter(|name| OWN_PREFIX.get().is_none_or(|own| !name.starts_with(own)));
        let random = foreign.and_then(|name| name.strip_prefix(TEMPORARY_PREFIX));
        random.is_some_and(|random| random.len() == RANDOM_BYTES * 2 && hex::decode(random).is_ok())
    };
    let names = folder
        .names()
        .unwrap_or_default()
        .into_iter()
        .filter(|name| is_temporary(name));
    for stale in names.filter_map(|name| place.sibling(name).ok()) {
        if stale
            .reader()
            .is_ok_and(|file| fs::flock(file, FlockOperation::NonBlockingLockExclusive).is_ok())
        {
            let _ = stale.remove();
        }
    }
}

/// The content of the regular file at the end of `path`'s links. `None` if nothing is there.
pub fn read_file(path: impl AsRef<Path>) -> Result<Option<Vec<u8>>> {
    let Some(place) = Place::find_target(&path)? else {
        return Ok(None);
    };
    match place.status()? {
        Some(status) if status.kind == Kind::File => place.read().map(Some),
        Some(status) => bail!(
            "{} is a {}, not a file",
            path.as_ref().display(),
            status.kind.name()
        ),
        None => Ok(None),
    }
}

/// Rewrites the file at the end of `path`'s links.
pub fn edit_file(path: impl AsRef<Path>, content: &[u8], access: Access) -> Result<()> {
    target_of(path.as_ref())?.rewrite(content, access)
}

/// As [`edit_file`], for a file that Puppet writes in place: its other hard links change too.
pub fn edit_managed_file(path: impl AsRef<Path>, content: &[u8], access: Access) -> Result<()> {
    let place = target_of(path.as_ref())?;
    if place.is_hard_link() {
        return place.overwrite(content);
    }
    place.rewrite(content, access)
}

fn target_of(path: &Path) -> Result<Place> {
    let place = Place::open(path)?.follow()?;
    place.ok_or_else(|| {
        error!(
            "{} is a link into a folder that does not exist",
            path.display()
        )
    })
}

/// Writes one of our own files, such as a report, and makes its folder. The file is never more open
/// than `mode`. It does not wait for the disk.
pub fn write_private(path: &Path, content: &[u8], mode: u32) -> Result<()> {
    if Place::find(path)?.is_none()
        && let Some(folder) = path.parent()
    {
        create_folders(folder, 0o755)?;
    }
    let place = Place::open(path)?
        .follow()?
        .ok_or_else(|| error!("{} is a link to nowhere", path.display()))?;
    if place
        .status()?
        .is_some_and(|status| status.kind == Kind::CharacterDevice)
    {
        // /dev/null is how people turn such a file off.
        return place.checked("write", std::fs::write(path, content));
    }
    let mut replacement = Replacement::beside(&place)?;
    place.checked("write", replacement.file.write_all(content))?;
    replacement.set_access(&place, Access::mode(mode))?;
    replacement.rename_to(&place)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn temporary_files_are_private_unpredictable_and_never_stay() {
        let yard = tempfile::tempdir().unwrap();
        std::fs::write(
            yard.path()
                .join(format!("{TEMPORARY_PREFIX}{}", "ab".repeat(RANDOM_BYTES))),
            "stale",
        )
        .unwrap();
        std::fs::write(yard.path().join(".bunraku-notes"), "someone's").unwrap();
        let place = Place::open(yard.path().join("file")).unwrap();
        let first = Replacement::beside(&place).unwrap();
        let second = Replacement::beside(&place).unwrap();
        assert_ne!(first.place().path(), second.place().path());
        assert_eq!(first.place().status().unwrap().unwrap().mode, 0o600);
        first.install(&place).unwrap();
        drop(second);
        assert_eq!(
            Place::open(yard.path()).unwrap().names().unwrap(),
            [".bunraku-notes", "file"]
        );
    }

    #[test]
    fn a_managed_hard_link_stays_one_unless_it_may_have_been_planted() {
        use std::os::unix::fs::PermissionsExt;

        for (mode, expected) in [(0o755, "new"), (0o777, "older")] {
            let yard = tempfile::tempdir().unwrap();
            let [first, second] = ["first", "second"].map(|name| yard.path().join(name));
            std::fs::write(&first, "older").unwrap();
            std::fs::hard_link(&first, &second).unwrap();
            std::fs::set_permissions(&yard, std::fs::Permissions::from_mode(mode)).unwrap();
            edit_managed_file(&first, b"new", Access::mode(0o644)).unwrap();
            assert_eq!(std::fs::read_to_string(first).unwrap(), "new");
            assert_eq!(std::fs::read_to_string(second).unwrap(), expected);
        }
    }

    #[test]
    fn an_edit_keeps_the_mode_and_the_link() {
        let yard = tempfile::tempdir().unwrap();
        let real = yard.path().join("real");
        let link = yard.path().join("link");
        edit_file(&real, b"old", Access::mode(0o640)).unwrap();
        std::os::unix::fs::symlink("real", &link).unwrap();
        edit_file(&link, b"new", Access::mode(0o666)).unwrap();
        assert_eq!(read_file(&real).unwrap().unwrap(), b"new");
        assert_eq!(
            Place::open(real).unwrap().status().unwrap().unwrap().mode,
            0o640
        );
    }
}
