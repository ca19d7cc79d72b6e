//! A name in an open folder. Work on it can't be diverted by a link that another user plants.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};

use bunraku_base::{Diagnostic, Result, bail, error};
use rustix::fs::{self, AtFlags, CWD, Gid, Mode, OFlags, ResolveFlags, Uid};
use rustix::io::Errno;

use super::{Kind, Status};

const LINK_LIMIT: u32 = 40;
/// Opens a name itself, even a link, without the right to read it.
const HANDLE: OFlags = OFlags::PATH.union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);

pub struct Place {
    pub(crate) directory: OwnedFd,
    pub(super) name: OsString,
    path: PathBuf,
}

impl Place {
    /// `None` if the folder that would hold `path` does not exist.
    pub fn find(path: impl AsRef<Path>) -> Result<Option<Self>> {
        Self::find_from(CWD, path.as_ref(), path.as_ref().into())
    }

    /// Like [`Self::find`], but the folder must exist.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::find(path)?.ok_or_else(|| {
            let folder = path.parent().unwrap_or(path).display();
            error!(
                "cannot create {}: the folder {folder} does not exist",
                path.display()
            )
        })
    }

    /// `shown` is the path for messages, which stays the same along a chain of links.
    fn find_from(start: BorrowedFd<'_>, path: &Path, shown: PathBuf) -> Result<Option<Self>> {
        let (folder, name) = match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) if folder.as_os_str().is_empty() => (Path::new("."), name),
            (Some(folder), Some(name)) => (folder, name),
            _ => (path, OsStr::new(".")),
        };
        // Most paths hold no link at all, which the kernel can confirm in one call.
        let direct = fs::openat2(
            start,
            folder,
            HANDLE | OFlags::DIRECTORY,
            Mode::empty(),
            ResolveFlags::NO_SYMLINKS,
        );
        match direct.or_else(|_| walk(start, folder, &mut 0)) {
            Ok(directory) => Ok(Some(Self {
                directory,
                name: name.into(),
                path: shown,
            })),
            Err(cause)
                if matches!(
                    cause.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                Ok(None)
            }
            Err(cause) => Err(Diagnostic::io("reach", &shown, &cause)),
        }
    }

    /// The end of the chain of links that starts at `path`. `None` if its folder does not exist.
    pub fn find_target(path: impl AsRef<Path>) -> Result<Option<Self>> {
        match Self::find(path)? {
            Some(place) => place.follow(),
            None => Ok(None),
        }
    }

    /// The end of the chain of links that starts here. `None` if its folder does not exist.
    pub fn follow(mut self) -> Result<Option<Self>> {
        let mut owners = Vec::new();
        for _ in 0..LINK_LIMIT {
            let handle = match fs::openat(&self.directory, &self.name, HANDLE, Mode::empty()) {
                Err(Errno::NOENT) => None,
                handle => Some(self.checked("examine", handle)?),
            };
            // Where nothing is yet, what counts is who owns the folder.
            let stat = fs::fstat(handle.as_ref().unwrap_or(&self.directory));
            let status = Status::from(self.checked("examine", stat)?);
            let (Some(handle), Kind::Link) = (handle, status.kind) else {
                for owner in owners {
                    self.checked("follow", check_link(owner, status.owner))?;
                }
                return Ok(Some(self));
            };
            owners.push(status.owner);
            let target = self.checked("follow", fs::readlinkat(&handle, "", Vec::new()))?;
            let target = Path::new(OsStr::from_bytes(target.as_bytes()));
            match Self::find_from(self.directory.as_fd(), target, self.path)? {
                Some(next) => self = next,
                None => return Ok(None),
            }
        }
        bail!(
            "cannot follow {}: its links pass the limit of {LINK_LIMIT}",
            self.path.display()
        )
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A path for calls that take no folder. It stays true if a folder above is swapped.
    pub fn pinned_path(&self) -> PathBuf {
        Path::new("/proc/self/fd")
            .join(self.directory.as_raw_fd().to_string())
            .join(&self.name)
    }

    /// Names this place in an error: "cannot `action` PATH".
    pub(crate) fn checked<T, E: Into<io::Error>>(
        &self,
        action: &str,
        result: Result<T, E>,
    ) -> Result<T> {
        result.map_err(|cause| Diagnostic::io(action, &self.path, &cause.into()))
    }

    /// Another name in the same folder.
    pub fn sibling(&self, name: impl Into<OsString>) -> Result<Self> {
        let directory = self.checked("reach", self.directory.try_clone())?;
        let name = name.into();
        Ok(Self {
            directory,
            path: self.path.with_file_name(&name),
            name,
        })
    }

    /// A name inside this folder.
    pub fn child(&self, name: impl Into<OsString>) -> Result<Self> {
        let directory = fs::openat(
            &self.directory,
            &self.name,
            HANDLE | OFlags::DIRECTORY,
            Mode::empty(),
        );
        let name = name.into();
        Ok(Self {
            directory: self.checked("enter", directory)?,
            path: self.path.join(&name),
            name,
        })
    }

    /// Describes a link itself, not its target. `None` if nothing is here.
    pub fn status(&self) -> Result<Option<Status>> {
        match fs::statat(&self.directory, &self.name, AtFlags::SYMLINK_NOFOLLOW) {
            Err(Errno::NOENT) => Ok(None),
            stat => Ok(Some(self.checked("examine", stat)?.into())),
        }
    }

    pub fn reader(&self) -> Result<File> {
        let flags =
            OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        Ok(self
            .checked(
                "read",
                fs::openat(&self.directory, &self.name, flags, Mode::empty()),
            )?
            .into())
    }

    pub fn read(&self) -> Result<Vec<u8>> {
        let mut content = Vec::new();
        self.checked(
            "read",
            io::Read::read_to_end(&mut self.reader()?, &mut content),
        )?;
        Ok(content)
    }

    pub fn link_target(&self) -> Result<OsString> {
        let target = self.checked(
            "read the link",
            fs::readlinkat(&self.directory, &self.name, Vec::new()),
        )?;
        Ok(OsString::from_vec(target.into_bytes()))
    }

    /// The umask still applies.
    pub fn make_directory(&self, mode: u32) -> Result<()> {
        self.checked(
            "create the folder",
            fs::mkdirat(&self.directory, &self.name, Mode::from_raw_mode(mode)),
        )
    }

    /// Removes anything but a folder.
    pub fn remove(&self) -> Result<()> {
        self.checked(
            "remove",
            fs::unlinkat(&self.directory, &self.name, AtFlags::empty()),
        )
    }

    pub fn rename_to(&self, other: &Self) -> Result<()> {
        other.checked(
            "replace",
            fs::renameat(&self.directory, &self.name, &other.directory, &other.name),
        )
    }

    pub fn set_owner(&self, owner: Option<u32>, group: Option<u32>) -> Result<()> {
        let (owner, group) = ids(owner, group);
        let changed = fs::chownat(
            &self.directory,
            &self.name,
            owner,
            group,
            AtFlags::SYMLINK_NOFOLLOW,
        );
        self.checked("change the ownership of", changed)
    }

    pub fn set_mode(&self, mode: u32) -> Result<()> {
        use nix::sys::stat::{FchmodatFlags::NoFollowSymlink, Mode as Bits, fchmodat};
        match fchmodat(
            &self.directory,
            self.name.as_os_str(),
            Bits::from_bits_truncate(mode),
            NoFollowSymlink,
        ) {
            // The C library needs /proc for this, which a chroot may lack.
            Err(nix::Error::EOPNOTSUPP) => self.checked(
                "change the mode of",
                fs::fchmod(self.reader()?, Mode::from_raw_mode(mode)),
            ),
            changed => self.checked("change the mode of", changed),
        }
    }
}

/// Leaves out the largest number, which the kernel takes for "no change" and no file can have.
pub(super) fn ids(owner: Option<u32>, group: Option<u32>) -> (Option<Uid>, Option<Gid>) {
    let real = |id: &u32| *id != u32::MAX;
    (
        owner.filter(real).map(Uid::from_raw),
        group.filter(real).map(Gid::from_raw),
    )
}

/// Opens a folder one name at a time, and looks at who owns each link on the way.
fn walk(start: BorrowedFd<'_>, path: &Path, links: &mut u32) -> io::Result<OwnedFd> {
    let first = if path.is_absolute() { "/" } else { "." };
    let mut current = fs::openat(start, first, HANDLE, Mode::empty())?;
    for name in path
        .components()
        .filter(|part| matches!(part, Component::Normal(_) | Component::ParentDir))
    {
        let next = fs::openat(&current, name.as_os_str(), HANDLE, Mode::empty())?;
        let status = Status::from(fs::fstat(&next)?);
        current = match status.kind {
            Kind::Directory => next,
            Kind::Link if *links >= LINK_LIMIT => return Err(Errno::LOOP.into()),
            Kind::Link => {
                *links += 1;
                let target = fs::readlinkat(&next, "", Vec::new())?;
                let destination = walk(
                    current.as_fd(),
                    Path::new(OsStr::from_bytes(target.as_bytes())),
                    links,
                )?;
                check_link(status.owner, fs::fstat(&destination)?.st_uid)?;
                destination
            }
            _ => return Err(Errno::NOTDIR.into()),
        };
    }
    Ok(current)
}

fn check_link(link_owner: u32, destination_owner: u32) -> io::Result<()> {
    if may_follow(
        crate::accounts::effective_user(),
        link_owner,
        destination_owner,
    ) {
        return Ok(());
    }
    Err(io::Error::other(format!(
        "a link of user {link_owner} leads to something of user {destination_owner}, \
         so root does not follow it; if the link is meant, give it to root"
    )))
}

/// Another user's link may lead root only to what that user owns anyway.
fn may_follow(process: u32, link_owner: u32, destination_owner: u32) -> bool {
    process != 0 || link_owner == 0 || link_owner == destination_owner
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{lchown, symlink};

    use super::*;

    #[test]
    fn root_follows_a_users_link_only_to_that_users_files() {
        assert!(may_follow(0, 0, 1000) && may_follow(0, 1000, 1000) && may_follow(1000, 1001, 0));
        assert!(!may_follow(0, 1000, 0) && !may_follow(0, 1000, 1001));
    }

    #[test]
    fn links_are_judged_in_folders_and_at_the_end() {
        let yard = tempfile::tempdir().unwrap();
        let at = |name: &str| yard.path().join(name);
        std::fs::create_dir(at("real")).unwrap();
        std::fs::write(at("real/file"), "text").unwrap();
        symlink("real", at("folder")).unwrap();
        symlink("real/file", at("last")).unwrap();
        symlink("loop", at("loop")).unwrap();
        let read = |name: &str| Place::open(at(name))?.follow()?.unwrap().read();
        assert_eq!(
            (read("folder/file").unwrap(), read("last").unwrap()),
            (b"text".into(), b"text".into())
        );
        assert!(read("loop").is_err() && read("loop/file").is_err());
        // Only root can give a link away.
        if ["folder", "last"]
            .iter()
            .all(|name| lchown(at(name), Some(4242), None).is_ok())
        {
            assert!(
                read("folder/file")
                    .unwrap_err()
                    .message()
                    .contains("user 4242")
            );
            assert!(read("last").unwrap_err().message().contains("user 4242"));
        }
    }
}
