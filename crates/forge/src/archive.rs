//! Unpacks a tar archive that nobody vouches for. No entry reaches outside the module or gets a
//! special mode.

use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use bunraku_base::{Log, Result, bail, error};
use tar::EntryType;

const SIZE_LIMIT: u64 = 1 << 30;
const ENTRY_LIMIT: usize = 200_000;
/// For headers, which are read into memory.
const HEADER_LIMIT: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Layout {
    /// The module is all of the archive.
    Bare,
    /// The module may be in one folder, as the Forge has it.
    Wrapped,
    /// A commit of a repository that the site deploys. It may be empty, and keeps every link.
    Checkout,
}

/// Which permissions the entries get. All but the first are as under r10k.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Modes {
    /// 0644 or 0755.
    Plain,
    /// As git checks files out.
    ByUmask,
    /// A file is no more open than its entry says, but its group may read it.
    OfRelease,
    /// Nothing is more open than its entry says.
    OfTarball,
}

impl Modes {
    /// `None` leaves it to the umask.
    fn of_file(self, entry: u32) -> Option<u32> {
        match self {
            Self::Plain if entry & 0o111 == 0 => Some(0o644),
            Self::Plain => Some(0o755),
            Self::ByUmask => None,
            Self::OfRelease => Some(entry & 0o755 | 0o640),
            Self::OfTarball => Some(entry & 0o755 | 0o600),
        }
    }
}

/// Fails a read that goes past the allowance, which the reader of the entries renews.
struct Metered<'a, R> {
    reader: R,
    allowance: &'a std::cell::Cell<u64>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        let Some(left) = self.allowance.get().checked_sub(count as u64) else {
            return Err(io::Error::other("a header is past the limit of 1 MB"));
        };
        self.allowance.set(left);
        Ok(count)
    }
}

/// The entry's path, if it stays below the folder that it is unpacked in.
fn inside(path: &Path) -> io::Result<PathBuf> {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    if !parts
        .clone()
        .all(|part| matches!(part, Component::Normal(_)))
    {
        return Err(io::Error::other(format!(
            "its entry {path:?} would lie outside the module's folder"
        )));
    }
    Ok(parts.collect())
}

fn make_folders(top: &Path, path: &Path, modes: Modes) -> io::Result<()> {
    fs::create_dir_all(top.join(path))?;
    if matches!(modes, Modes::Plain | Modes::OfRelease) {
        for folder in path.ancestors() {
            fs::set_permissions(top.join(folder), Permissions::from_mode(0o755))?;
        }
    }
    Ok(())
}

fn write_file(
    top: &Path,
    path: &Path,
    content: &mut dyn Read,
    mode: u32,
    modes: Modes,
) -> io::Result<u64> {
    let folder = path.parent().unwrap_or(path);
    if !top.join(folder).is_dir() {
        make_folders(top, folder, modes)?;
    }
    let mut file = File::options()
        .write(true)
        .create(true)
        .truncate(true)
        .mode(if mode & 0o111 == 0 { 0o666 } else { 0o777 })
        .open(top.join(path))?;
    if let Some(mode) = modes.of_file(mode) {
        file.set_permissions(Permissions::from_mode(mode))?;
    }
    io::copy(content, &mut file)
}

/// Writes the files and folders, and answers with the links. Since none of those is made yet, none
/// can be followed.
fn extract(reader: &mut dyn Read, top: &Path, modes: Modes) -> io::Result<Vec<(PathBuf, PathBuf)>> {
    let allowance = HEADER_LIMIT.into();
    let mut links = Vec::new();
    let mut size = 0_u64;
    let mut archive = tar::Archive::new(Metered {
        reader,
        allowance: &allowance,
    });
    make_folders(top, Path::new(""), modes)?;
    for (count, entry) in archive.entries()?.enumerate() {
        let mut entry = entry?;
        size = size.saturating_add(entry.size());
        if count >= ENTRY_LIMIT || size > SIZE_LIMIT {
            return Err(io::Error::other(format!(
                "it is past the limit of {ENTRY_LIMIT} entries or {} MB",
                SIZE_LIMIT >> 20
            )));
        }
        allowance.set(entry.size() + HEADER_LIMIT);
        let path = inside(&entry.path()?)?;
        let target = entry.link_name()?.unwrap_or_default().into_owned();
        let mode = entry.header().mode()?;
        match entry.header().entry_type() {
            EntryType::Directory => {
                make_folders(top, &path, modes)?;
                if modes == Modes::OfTarball {
                    let own = Permissions::from_mode(mode & 0o755 | 0o700);
                    fs::set_permissions(top.join(path), own)?;
                }
            }
            EntryType::Regular | EntryType::Continuous => {
                if write_file(top, &path, &mut entry, mode, modes)? != entry.size() {
                    return Err(io::Error::other(format!(
                        "it ends in the middle of {path:?}"
                    )));
                }
            }
            EntryType::Link if inside(&target)? == path => {}
            EntryType::Link => {
                size += write_file(
                    top,
                    &path,
                    &mut File::open(top.join(inside(&target)?))?,
                    mode,
                    modes,
                )?
            }
            EntryType::Symlink => {
                make_folders(top, path.parent().unwrap_or(&path), modes)?;
                links.push((top.join(path), target));
            }
            EntryType::XGlobalHeader => {}
            _ => {
                return Err(io::Error::other(format!(
                    "its entry {path:?} is no file, folder or link"
                )));
            }
        }
    }
    Ok(links)
}

/// Whether a link only goes up within the module and then down. Through other such links, it stays
/// inside.
pub(crate) fn stays_inside(link: &Path, target: &Path, root: &Path) -> bool {
    let Ok(below) = link.strip_prefix(root) else {
        return false;
    };
    let parts = target
        .components()
        .filter(|part| *part != Component::CurDir);
    let ups = parts
        .clone()
        .take_while(|part| *part == Component::ParentDir)
        .count();
    ups < below.components().count()
        && parts
            .skip(ups)
            .all(|part| matches!(part, Component::Normal(_)))
}

/// Unpacks, with or without gzip, into `top`, which it makes. Answers with the module's folder.
pub(crate) fn unpack(
    archive: &[u8],
    top: &Path,
    layout: Layout,
    modes: Modes,
    log: &dyn Log,
) -> Result<PathBuf> {
    let links = match archive {
        [0x1f, 0x8b, ..] => extract(&mut flate2::read::MultiGzDecoder::new(archive), top, modes),
        mut plain => extract(&mut plain, top, modes),
    };
    // The library quotes what it could not read, which may be any bytes.
    let printable = |cause: io::Error| cause.to_string().replace(char::is_control, "");
    let links = links.map_err(|cause| error!("cannot unpack the archive: {}", printable(cause)))?;
    let children: Vec<PathBuf> = fs::read_dir(top)
        .into_iter()
        .flatten()
        .flatten()
        .map(|child| child.path())
        .collect();
    let root = match &children[..] {
        _ if layout == Layout::Checkout => top.into(),
        [] => bail!("the archive is empty"),
        [only] if layout == Layout::Wrapped && only.is_dir() => only.clone(),
        _ if layout == Layout::Bare || top.join("metadata.json").exists() => top.into(),
        _ => children
            .iter()
            .find(|child| child.join("metadata.json").exists())
            .map_or(top, PathBuf::as_path)
            .into(),
    };
    for (link, target) in links {
        let name = link.strip_prefix(top).unwrap_or(&link);
        if layout == Layout::Checkout || stays_inside(&link, &target, &root) {
            bunraku_system::create_link(&target, &link)
                .map_err(|cause| error!("cannot make the link {name:?}: {cause}"))?;
        } else {
            log.warn(error!(
                "the link {name:?} is left out, since it leads outside its module"
            ));
        }
    }
    Ok(root)
}

#[cfg(test)]
mod tests {
    use bunraku_base::CollectedLog;

    use super::*;

    /// Each entry is a path, a type, a mode and a link's target. They are written raw, as the
    /// library refuses some.
    fn archive(entries: &[(&str, EntryType, u32, &str)]) -> Vec<u8> {
        let mut builder = tar::Builder::new(Vec::new());
        for (path, kind, mode, target) in [("m/metadata.json", EntryType::Regular, 0o600, "")]
            .iter()
            .chain(entries)
        {
            let mut header = tar::Header::new_old();
            header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
            header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
            header.set_entry_type(*kind);
            header.set_mode(*mode);
            header.set_size(if path.ends_with("huge") {
                SIZE_LIMIT + 1
            } else {
                0
            });
            header.set_cksum();
            builder.append(&header, io::empty()).unwrap();
        }
        builder.into_inner().unwrap()
    }

    #[test]
    fn nothing_is_written_outside_the_folder() {
        use EntryType::*;
        let yard = tempfile::tempdir().unwrap();
        let absolute = yard.path().join("escaped").display().to_string();
        let table: [(&[_], &str); 7] = [
            (&[("m/../../escaped", Regular, 0o644, "")], "outside"),
            (&[(&absolute, Regular, 0o644, "")], "outside"),
            (&[("m/hard", Link, 0o644, "../escaped")], "outside"),
            (
                &[
                    ("m/here", Symlink, 0o777, "."),
                    ("m/here/up", Symlink, 0o777, ".."),
                ],
                "cannot make the link",
            ),
            (&[("m/device", Char, 0o666, "")], "no file, folder or link"),
            (&[("m/huge", Regular, 0o644, "")], "limit"),
            (
                &[
                    ("m/out", Symlink, 0o777, "../.."),
                    ("m/out/escaped", Regular, 0o644, ""),
                ],
                "",
            ),
        ];
        for (entries, cause) in table {
            let outcome = unpack(
                &archive(entries),
                &yard.path().join("top"),
                Layout::Wrapped,
                Modes::Plain,
                &CollectedLog::default(),
            );
            let said = outcome
                .err()
                .map(|error| error.to_string())
                .unwrap_or_default();
            assert!(
                said.contains(cause) && said.is_empty() == cause.is_empty(),
                "{entries:?}: {said}"
            );
            fs::remove_dir_all(yard.path().join("top")).unwrap();
            assert_eq!(fs::read_dir(yard.path()).unwrap().count(), 0, "{entries:?}");
        }
    }

    #[test]
    fn a_deploy_opens_no_file_that_its_archive_keeps_closed() {
        let entries = [
            ("m/d", EntryType::Directory, 0o2770, ""),
            ("m/d/key", EntryType::Regular, 0o4600, ""),
        ];
        for (modes, expected) in [
            (Modes::OfRelease, [0o755, 0o640]),
            (Modes::OfTarball, [0o750, 0o600]),
        ] {
            let yard = tempfile::tempdir().unwrap();
            let log = CollectedLog::default();
            let root = unpack(
                &archive(&entries),
                yard.path(),
                Layout::Wrapped,
                modes,
                &log,
            )
            .unwrap();
            let mode = |name| root.join(name).metadata().unwrap().permissions().mode() & 0o7777;
            assert_eq!(["d", "d/key"].map(mode), expected);
        }
    }

    #[test]
    fn modes_are_safe_and_links_stay_inside() {
        use EntryType::*;
        let yard = tempfile::tempdir().unwrap();
        let log = CollectedLog::default();
        let entries = [
            ("m/d", Directory, 0o3777, ""),
            ("m/d/tool", Regular, 0o6777, ""),
            ("m/d/open", Regular, 0o666, ""),
            ("m/d/up", Symlink, 0o777, ".."),
            ("m/d/above", Symlink, 0o777, "../.."),
            ("m/d/around", Symlink, 0o777, "up/.."),
            ("m/d/absolute", Symlink, 0o777, "/"),
        ];
        let root = unpack(
            &archive(&entries),
            &yard.path().join("top"),
            Layout::Wrapped,
            Modes::Plain,
            &log,
        )
        .unwrap();
        let mode = |name| root.join(name).metadata().unwrap().permissions().mode() & 0o7777;
        assert_eq!(
            ["", "d", "d/tool", "d/open", "d/up/metadata.json"].map(mode),
            [0o755, 0o755, 0o755, 0o644, 0o644]
        );
        assert_eq!(
            (
                fs::read_dir(root.join("d")).unwrap().count(),
                log.take().len()
            ),
            (3, 3)
        );
    }
}
