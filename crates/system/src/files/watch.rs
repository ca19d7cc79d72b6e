//! Reading files so that it can later be told whether any of them has changed.
//!
//! A stamp alone would miss an edit within one tick of the file system's clock. So the content is
//! compared too, until the same stamp has been seen for longer than any tick. Only our own steady
//! clock counts for that, since a file server's may be off. Where the kernel tells of changes, a file
//! is looked at once in each [`Lull`].

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use bunraku_base::{Map, Result, Set, Source, read_bounded};
use parking_lot::RwLock;

use super::notices::{self, Lull};
use super::release::moved;
use super::{Release, Stamp, sorted_names};

const LONGEST_TICK: Duration = Duration::from_secs(Stamp::SETTLED_SECONDS.unsigned_abs());
/// Facts may go into the names that are looked for. Past this many, all counts as changed.
const SIGHTING_LIMIT: usize = 200_000;

/// Reads the files of one [`Release`], and remembers what it saw there and what it did not find.
/// The default reads any file, and remembers nothing.
#[derive(Default)]
pub struct Watch {
    release: Release,
    /// Locked during each read, so that no check falls between a read and its note.
    seen: Option<RwLock<Seen>>,
}

#[derive(Default)]
struct Seen {
    sightings: Map<(Aspect, PathBuf), Sighting>,
    /// Those above what was read. Its stamp shows that they are still there.
    folders: Set<PathBuf>,
    /// Each search, with the digest of what it found.
    searches: Vec<(Box<dyn Fn() -> u64 + Send + Sync>, u64)>,
    /// Something was read that can't be vouched for.
    is_spoilt: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Aspect {
    Presence,
    Content,
    /// Those in a folder.
    Names,
}

/// What is at the end of a path's links.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Presence {
    Missing,
    File,
    Folder,
    Other,
    /// The path may not be followed, or the disk has failed.
    Unknown,
}

impl Presence {
    pub fn of(path: &Path) -> Self {
        match path.metadata() {
            Ok(found) if found.is_file() => Self::File,
            Ok(found) if found.is_dir() => Self::Folder,
            Ok(_) => Self::Other,
            Err(cause) => match cause.kind() {
                ErrorKind::NotFound
                | ErrorKind::NotADirectory
                | ErrorKind::InvalidFilename
                | ErrorKind::InvalidInput => Self::Missing,
                _ => Self::Unknown,
            },
        }
    }

    pub fn exists(self) -> bool {
        !matches!(self, Self::Missing | Self::Unknown)
    }
}

struct Sighting {
    /// Taken before the read. A presence has none.
    stamp: Option<Stamp>,
    digest: u64,
    since: Instant,
    /// The stamp alone will show any change.
    is_settled: AtomicBool,
    /// The number of the last lull in which it was covered, and then found to hold.
    held_in: AtomicU64,
}

fn digest(found: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    found.hash(&mut hasher);
    hasher.finish()
}

impl Aspect {
    /// `None` if it can't be read.
    fn digest_at(self, path: &Path) -> Option<u64> {
        Some(match self {
            Self::Presence => digest(&Presence::of(path)),
            Self::Content => digest(&read_bounded(path).ok()?),
            Self::Names => digest(&sorted_names(path).ok()?),
        })
    }

    fn stamp_at(self, path: &Path) -> Option<Stamp> {
        match self {
            Self::Presence => None,
            _ => Stamp::ask(path).ok(),
        }
    }
}

impl Sighting {
    fn holds(&self, aspect: Aspect, path: &Path, lull: Option<Lull>) -> bool {
        if lull == Some(Lull(self.held_in.load(Ordering::Relaxed))) {
            return true;
        }
        let covered_in = lull.filter(|_| notices::cover(path, aspect == Aspect::Names));
        let holds = self.is_as_on_disk(aspect, path);
        if holds && let Some(Lull(number)) = covered_in {
            self.held_in.store(number, Ordering::Relaxed);
        }
        holds
    }

    fn is_as_on_disk(&self, aspect: Aspect, path: &Path) -> bool {
        if aspect.stamp_at(path) != self.stamp {
            return false;
        }
        if self.is_settled.load(Ordering::Relaxed) {
            return true;
        }
        let settles = self.stamp.is_some() && self.since.elapsed() > LONGEST_TICK;
        let holds = aspect.digest_at(path) == Some(self.digest);
        if holds && settles {
            self.is_settled.store(true, Ordering::Relaxed);
        }
        holds
    }
}

impl Seen {
    fn has(&self, aspect: Aspect, path: &Path) -> bool {
        self.sightings.contains_key(&(aspect, path.to_owned()))
    }

    fn note(&mut self, aspect: Aspect, path: &Path, stamp: Option<Stamp>, digest: u64) {
        if self.sightings.len() >= SIGHTING_LIMIT {
            self.is_spoilt = true;
            return;
        }
        let sighting = || Sighting {
            stamp,
            digest,
            since: Instant::now(),
            is_settled: AtomicBool::new(false),
            held_in: AtomicU64::new(0),
        };
        let entry = self.sightings.entry((aspect, path.to_owned()));
        self.is_spoilt |= entry.or_insert_with(sighting).digest != digest;
    }

    /// Of a missing path, the first missing part is noted, which stands for all below it.
    fn note_presence(&mut self, path: &Path, presence: Presence) {
        if presence == Presence::Folder && self.folders.contains(path) {
            return;
        }
        let is_missing = |above: &&Path| {
            presence == Presence::Missing && Presence::of(above) == Presence::Missing
        };
        let first_missing = path.ancestors().skip(1).take_while(is_missing).last();
        let noted = first_missing.filter(|above| above.is_absolute());
        self.note(
            Aspect::Presence,
            noted.unwrap_or(path),
            None,
            digest(&presence),
        );
    }

    fn note_read(&mut self, aspect: Aspect, path: &Path, stamp: Option<Stamp>, digest: u64) {
        self.note(aspect, path, stamp, digest);
        self.forget_presence(path);
        for folder in path.ancestors().skip(1) {
            if !self.folders.insert(folder.to_owned()) {
                break;
            }
            self.forget_presence(folder);
        }
    }

    /// For a path that is there now. If it was not, that change must still be seen.
    fn forget_presence(&mut self, path: &Path) {
        let known = self.sightings.remove(&(Aspect::Presence, path.to_owned()));
        let there = [Presence::File, Presence::Folder].map(|presence| digest(&presence));
        self.is_spoilt |= known.is_some_and(|known| !there.contains(&known.digest));
    }

    /// A failure may pass, unless the file is simply not there.
    fn note_failure(&mut self, path: &Path) {
        match Presence::of(path) {
            Presence::Missing => self.note_presence(path, Presence::Missing),
            _ => self.is_spoilt = true,
        }
    }
}

impl Watch {
    pub fn new(release: Release) -> Self {
        Self {
            release,
            seen: Some(RwLock::default()),
        }
    }

    /// One of the same kind that has seen nothing yet.
    pub fn blank(&self) -> Self {
        Self {
            release: self.release.clone(),
            seen: self.seen.as_ref().map(|_| RwLock::default()),
        }
    }

    pub fn is_on(&self) -> bool {
        self.seen.is_some()
    }

    pub fn release(&self) -> &Release {
        &self.release
    }

    pub fn presence(&self, path: &Path) -> Presence {
        let path = self.release.locate(path);
        let seen = self.seen.as_ref().map(RwLock::write);
        let presence = Presence::of(&path);
        if let Some(mut seen) = seen {
            seen.note_presence(&path, presence);
        }
        presence
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.presence(path) == Presence::File
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        self.presence(path) == Presence::Folder
    }

    pub fn read(&self, path: &Path) -> Result<Vec<u8>> {
        let path = self.release.locate(path);
        let Some(mut seen) = self.seen.as_ref().map(RwLock::write) else {
            return read_bounded(&path);
        };
        let stamp = Aspect::Content.stamp_at(&path);
        let bytes = read_bounded(&path).inspect_err(|_| seen.note_failure(&path))?;
        // It is being written, or is made anew for each reader.
        seen.is_spoilt |= stamp.is_none_or(|stamp| stamp.size != bytes.len() as u64);
        seen.note_read(Aspect::Content, &path, stamp, digest(&bytes));
        Ok(bytes)
    }

    pub fn source(&self, path: &Path) -> Result<Arc<Source>> {
        Source::decode(path, self.read(path)?)
    }

    /// Sorted. None if the folder can't be listed.
    pub fn names_in(&self, folder: &Path) -> Vec<OsString> {
        let folder = self.release.locate(folder);
        let Some(mut seen) = self.seen.as_ref().map(RwLock::write) else {
            return sorted_names(&folder).unwrap_or_default();
        };
        let stamp = Aspect::Names.stamp_at(&folder);
        match sorted_names(&folder) {
            Ok(names) => {
                seen.note_read(Aspect::Names, &folder, stamp, digest(&names));
                return names;
            }
            Err(_) if Presence::of(&folder) == Presence::Folder => seen.is_spoilt = true,
            Err(_) => seen.note_presence(&folder, Presence::of(&folder)),
        }
        Vec::new()
    }

    /// From now on, any new name in `root/inner` is a change, and so is the coming of that folder.
    pub fn expect_names(&self, root: &Path, inner: &Path) {
        let Some(seen) = &self.seen else { return };
        let folders = inner.ancestors().map(|inner| root.join(inner));
        let deepest = folders.into_iter().find(|folder| folder.is_dir());
        let deepest = deepest.as_deref().unwrap_or(root);
        if !seen.read().has(Aspect::Names, deepest) {
            self.names_in(deepest);
        }
    }

    /// What `search` finds now. Each check runs it again.
    pub fn search<T: Hash>(
        &self,
        search: impl Fn(&Release) -> Result<T> + Send + Sync + 'static,
    ) -> Result<T> {
        let seen = self.seen.as_ref().map(RwLock::write);
        let found = search(&self.release);
        if let Some(mut seen) = seen {
            let release = self.release.clone();
            let again = move || digest(&search(&release).ok());
            let known = digest(&found.as_ref().ok());
            seen.searches.push((Box::new(again), known));
        }
        found
    }

    /// For what also depends on files that were read in another way.
    pub fn spoil(&self) {
        if let Some(seen) = &self.seen {
            seen.write().is_spoilt = true;
        }
    }

    /// Whether reading everything again would give the same.
    pub fn holds(&self) -> bool {
        let Some(seen) = self.seen.as_ref().map(RwLock::read) else {
            return true;
        };
        let lull = Lull::current();
        let mut sightings = seen.sightings.iter();
        !seen.is_spoilt
            && seen.searches.iter().all(|(again, known)| again() == *known)
            && sightings.all(|((aspect, path), sighting)| sighting.holds(*aspect, path, lull))
    }

    /// A watch for `release`, if all that was seen below `from` is the same below `to`, and all
    /// else is as it was.
    pub fn moved(&self, from: &Path, to: &Path, release: Release) -> Option<Self> {
        let old = self.seen.as_ref()?.read();
        if old.is_spoilt || !old.searches.is_empty() {
            return None;
        }
        let mut seen = Seen::default();
        for ((aspect, path), sighting) in &old.sightings {
            let path = moved(path, from, to);
            let stamp = aspect.stamp_at(&path);
            if aspect.digest_at(&path)? != sighting.digest {
                return None;
            }
            seen.note(*aspect, &path, stamp, sighting.digest);
        }
        Some(Self {
            release,
            seen: Some(seen.into()),
        })
    }
}

#[cfg(test)]
mod tests {
    use std::{fs, io};

    use super::*;

    /// Whether a watch that has looked around in a folder still holds after `change`.
    fn survives(change: impl FnOnce(&Path) -> io::Result<()>) -> bool {
        let yard = tempfile::tempdir().unwrap();
        let root = yard.path();
        fs::create_dir(root.join("listed")).unwrap();
        fs::write(root.join("read"), "one").unwrap();
        std::os::unix::fs::symlink(root.join("target"), root.join("dangling")).unwrap();
        let watch = Watch::new(Release::default());
        assert_eq!(watch.read(&root.join("read")).unwrap(), b"one");
        assert!(watch.names_in(&root.join("listed")).is_empty());
        for name in ["missing", "deep/er/missing", "dangling"] {
            assert!(!watch.is_file(&root.join(name)));
        }
        assert!(watch.holds());
        change(root).unwrap();
        let holds = watch.holds();
        assert_eq!(watch.holds(), holds);
        holds
    }

    #[test]
    fn what_was_read_listed_or_missed_is_watched() {
        assert!(survives(|root| fs::write(root.join("other"), "")));
        assert!(!survives(|root| fs::remove_file(root.join("read"))));
        assert!(!survives(|root| fs::create_dir(root.join("deep"))));
        for name in ["read", "listed/new", "missing", "target"] {
            assert!(
                !survives(|root| fs::write(root.join(name), "two")),
                "{name}"
            );
        }
    }

    #[test]
    fn a_file_that_was_missed_and_is_then_read_is_a_change() {
        let yard = tempfile::tempdir().unwrap();
        let watch = Watch::new(Release::default());
        let [missed, read] = ["a/missed", "a/read"].map(|name| yard.path().join(name));
        assert!(!watch.is_file(&missed));
        fs::create_dir(yard.path().join("a")).unwrap();
        fs::write(&read, "").unwrap();
        watch.read(&read).unwrap();
        assert!(!watch.holds());
    }

    #[test]
    fn an_edit_that_leaves_the_stamp_is_seen() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "two").unwrap();
        let watch = Watch::new(Release::default());
        // As if "one" had been read under the stamp that the file has now.
        let stamp = Stamp::ask(file.path()).ok();
        let mut seen = watch.seen.as_ref().unwrap().write();
        seen.note(
            Aspect::Content,
            file.path(),
            stamp,
            digest(&b"one".to_vec()),
        );
        drop(seen);
        assert!(!watch.holds());
    }

    #[test]
    fn a_release_stays_when_its_link_is_swapped() {
        let yard = tempfile::tempdir().unwrap();
        let root = yard.path().canonicalize().unwrap();
        let [first, second, link] = ["v[1]", "v2", "link"].map(|name| root.join(name));
        for (folder, text) in [(&first, "one"), (&second, "two")] {
            fs::create_dir(folder).unwrap();
            fs::write(folder.join("same"), "").unwrap();
            fs::write(folder.join("own"), text).unwrap();
        }
        std::os::unix::fs::symlink(&first, &link).unwrap();
        let watch = Watch::new(Release::of(&link));
        fs::remove_file(&link).unwrap();
        std::os::unix::fs::symlink(&second, &link).unwrap();
        let follow = || watch.moved(&first, &second, Release::of(&link));

        watch.read(&link.join("same")).unwrap();
        assert!(follow().is_some_and(|moved| moved.holds()));
        assert_eq!(watch.read(&link.join("own")).unwrap(), b"one");
        assert!(follow().is_none());
        let found = watch.release().glob(&format!("{}/o*", link.display()));
        assert_eq!(found.unwrap(), [link.join("own")]);
    }
}
