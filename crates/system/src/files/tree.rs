//! Listing and removing what is below a folder.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use bunraku_base::{Result, bail};
use rustix::fs::{self, AtFlags, Dir, StatxAttributes, StatxFlags};

use super::{Kind, Place, Status};

/// Each level holds a folder open.
const DEPTH_LIMIT: usize = 256;

impl Place {
    /// The names in this folder, sorted.
    pub fn names(&self) -> Result<Vec<OsString>> {
        let mut names = Vec::new();
        for entry in self.checked("list", Dir::new(self.reader()?))? {
            let entry = self.checked("list", entry)?;
            if !matches!(entry.file_name().to_bytes(), b"." | b"..") {
                names.push(OsStr::from_bytes(entry.file_name().to_bytes()).into());
            }
        }
        names.sort();
        Ok(names)
    }

    /// Calls `visit` for all that is below, parents first, each with its depth from 1. For a
    /// folder, `visit` answers whether to go into it.
    pub fn descend(
        &self,
        follow: bool,
        visit: &mut dyn FnMut(&Self, Status, usize) -> Result<bool>,
    ) -> Result<()> {
        self.descend_from(1, follow, visit)
    }

    fn descend_from(
        &self,
        depth: usize,
        follow: bool,
        visit: &mut dyn FnMut(&Self, Status, usize) -> Result<bool>,
    ) -> Result<()> {
        self.check_depth(depth)?;
        for name in self.names()? {
            let child = self.child(name)?;
            let Some(child) = (if follow { child.follow()? } else { Some(child) }) else {
                continue;
            };
            let Some(status) = child.status()? else {
                continue;
            };
            if visit(&child, status, depth)? && status.kind == Kind::Directory {
                child.descend_from(depth + 1, follow, visit)?;
            }
        }
        Ok(())
    }

    fn check_depth(&self, depth: usize) -> Result<()> {
        if depth > DEPTH_LIMIT {
            bail!(
                "{} is deeper than the limit of {DEPTH_LIMIT} folders",
                self.path().display()
            );
        }
        Ok(())
    }

    /// Whether another file system, or a bind mount, begins here.
    pub fn is_mount_point(&self) -> bool {
        let own = fs::statx(
            &self.directory,
            &self.name,
            AtFlags::SYMLINK_NOFOLLOW,
            StatxFlags::empty(),
        );
        if let Ok(own) = own
            && own
                .stx_attributes_mask
                .contains(StatxAttributes::MOUNT_ROOT)
        {
            return own.stx_attributes.contains(StatxAttributes::MOUNT_ROOT);
        }
        // Before Linux 5.8, only another device tells.
        match (self.status(), fs::fstat(&self.directory)) {
            (Ok(Some(own)), Ok(folder)) => own.device != Status::from(folder).device,
            _ => false,
        }
    }

    /// Fails if this folder, or anything below it, is a mount point.
    pub fn check_removable(&self) -> Result<()> {
        self.refuse_mount_point()?;
        self.descend(false, &mut |place, _, _| {
            place.refuse_mount_point()?;
            Ok(true)
        })
    }

    fn refuse_mount_point(&self) -> Result<()> {
        if self.is_mount_point() {
            bail!(
                "{} is a mount point, and deleting never crosses one; unmount it first",
                self.path().display()
            );
        }
        Ok(())
    }

    /// Removes a folder with all that is in it, or nothing if a mount point is among it.
    pub fn remove_tree(&self) -> Result<()> {
        self.check_removable()?;
        self.remove_from(1)
    }

    fn remove_from(&self, depth: usize) -> Result<()> {
        self.check_depth(depth)?;
        self.refuse_mount_point()?;
        for name in self.names()? {
            let child = self.child(name)?;
            match child.status()? {
                Some(status) if status.kind == Kind::Directory => child.remove_from(depth + 1)?,
                Some(_) => child.remove()?,
                None => {}
            }
        }
        self.checked(
            "remove",
            fs::unlinkat(&self.directory, &self.name, AtFlags::REMOVEDIR),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mount_point_is_not_removable() {
        assert!(
            Place::open("/proc")
                .unwrap()
                .check_removable()
                .unwrap_err()
                .message()
                .contains("mount point")
        );
        Place::open(tempfile::tempdir().unwrap().path())
            .unwrap()
            .check_removable()
            .unwrap();
    }
}
