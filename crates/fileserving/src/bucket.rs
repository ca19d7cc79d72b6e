//! File buckets: content by its digest, with the paths that had it.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Result, Str, bail};
use bunraku_system::{Access, Place, Replacement, checksum, create_folders, read_file};
use parking_lot::Mutex;

/// How many digits of a digest each become a level of folders.
const FOLDER_LEVELS: usize = 8;

/// The server and port of a `filebucket` resource. What is missing is the agent's own.
#[derive(Clone, Debug, Default)]
pub struct BucketAddress {
    pub server: Option<Str>,
    pub port: Option<u16>,
}

pub trait RemoteBuckets: Sync {
    /// Stores the former content of `path`, unless the bucket has it. `checksum` names its kind, as
    /// in `{sha256}…`.
    fn store(
        &self,
        bucket: &BucketAddress,
        path: &str,
        checksum: &str,
        content: &File,
    ) -> Result<()>;
}

/// A bucket in a folder of this machine, in Puppet's layout.
pub struct LocalBucket(pub PathBuf);

pub struct BucketEntry {
    pub path: String,
    /// When it was stored, in seconds since 1970.
    pub time: i64,
    pub digest: String,
}

impl LocalBucket {
    fn folder(&self, digest: &str) -> Result<PathBuf> {
        if digest.len() < FOLDER_LEVELS || !digest.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            bail!("'{digest}' is not a digest");
        }
        let mut folder = self.0.clone();
        folder.extend(digest.chars().take(FOLDER_LEVELS).map(String::from));
        Ok(folder.join(digest))
    }

    /// Gives the content's digest. The content passes in pieces, so it may be of any size.
    pub fn store(&self, algorithm: &str, path: &str, mut content: impl Read) -> Result<Str> {
        // The copy is digested, and not the original, which may change meanwhile.
        create_shared(&self.0)?;
        let mut copy = Replacement::beside(&Place::open(self.0.join("contents"))?)?;
        io::copy(&mut content, copy.file())
            .map_err(|cause| Diagnostic::io("write to", &self.0, &cause))?;
        let checksum = checksum::of_place(algorithm, copy.place())?.unwrap_or_default();
        let (_, digest) = checksum::split(&checksum);
        let folder = self.folder(digest)?;
        create_shared(&folder)?;
        let contents = Place::open(folder.join("contents"))?;
        if checksum::of_place(algorithm, &contents)?.as_ref() != Some(&checksum) {
            copy.set_access(&contents, Access::mode(0o440))?;
            copy.install(&contents)?;
        }
        // Two jobs, or two nodes, may store the same content for different paths.
        static LISTING: Mutex<()> = Mutex::new(());
        let _listing = LISTING.lock();
        let mut paths = read_file(folder.join("paths"))?.unwrap_or_default();
        if !path.is_empty() && !lists(&paths, path) {
            paths.extend(path.as_bytes());
            paths.push(b'\n');
            Place::open(folder.join("paths"))?.rewrite(&paths, Access::mode(0o640))?;
        }
        Ok(digest.into())
    }

    pub fn content(&self, digest: &str) -> Result<Option<Vec<u8>>> {
        read_file(self.folder(digest)?.join("contents"))
    }

    /// Whether that content was stored from this path.
    pub fn has_path(&self, digest: &str, path: &str) -> Result<bool> {
        let paths = read_file(self.folder(digest)?.join("paths"))?;
        Ok(lists(&paths.unwrap_or_default(), path))
    }

    /// By path, then by time.
    pub fn list(&self) -> Result<Vec<BucketEntry>> {
        let mut entries = Vec::new();
        let Some(root) = Place::find_target(&self.0)? else {
            return Ok(entries);
        };
        if root.status()?.is_none() {
            return Ok(entries);
        }
        root.descend(false, &mut |place, status, _| {
            if place.path().ends_with("paths") {
                let digest = place
                    .path()
                    .parent()
                    .and_then(Path::file_name)
                    .unwrap_or_default();
                for path in String::from_utf8_lossy(&place.read()?).lines() {
                    entries.push(BucketEntry {
                        path: path.into(),
                        time: status.modified.0,
                        digest: digest.to_string_lossy().into_owned(),
                    });
                }
            }
            Ok(true)
        })?;
        entries.sort_by(|a, b| (&a.path, a.time).cmp(&(&b.path, b.time)));
        Ok(entries)
    }
}

/// Whether the content of a `paths` file has this line.
fn lists(paths: &[u8], path: &str) -> bool {
    paths
        .split(|byte| *byte == b'\n')
        .any(|known| known == path.as_bytes())
}

/// Makes a folder and those above it. The group may write to them whatever the umask is.
fn create_shared(folder: &Path) -> Result<()> {
    let missing = folder.ancestors().take_while(|above| !above.exists());
    let missing = Vec::from_iter(missing);
    create_folders(folder, 0o770)?;
    for new in missing {
        let new = Place::open(new)?;
        if let Some(status) = new.status()? {
            new.set_mode(status.mode | 0o770)?;
        }
    }
    Ok(())
}
