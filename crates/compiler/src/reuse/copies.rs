//! Two environments with the same Ruby code, such as two versions of one site. A result from one
//! holds for the other as long as the function has reached no file that differs between them.

use std::path::{Path, PathBuf};

use bunraku_base::{Set, Str};
use bunraku_ruby::protocol::Reach;
use parking_lot::Mutex;

use crate::Environment;

pub(crate) struct Copies {
    /// Those of the two environments.
    serials: [usize; 2],
    /// Each with a slash at its end.
    folders: [String; 2],
    /// Places that one side reaches by a link or by `..`, where the other reaches another.
    unshared: Set<PathBuf>,
    /// The functions whose results hold for their own side only. `None` stands for all.
    bound: Mutex<Set<Option<Str>>>,
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    match (a.metadata(), b.metadata()) {
        (Ok(first), Ok(second)) if first.is_file() && second.is_file() => {
            first.len() == second.len()
                && std::fs::read(a)
                    .is_ok_and(|bytes| std::fs::read(b).is_ok_and(|other| other == bytes))
        }
        (Ok(first), Ok(second)) => first.is_dir() && second.is_dir(),
        (first, second) => first.is_err() && second.is_err(),
    }
}

fn is_same_tree(a: &Path, b: &Path) -> bool {
    let names = |root: &Path| -> Vec<PathBuf> {
        let entries = walkdir::WalkDir::new(root)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .flatten();
        entries
            .filter_map(|entry| Some(entry.path().strip_prefix(root).ok()?.to_owned()))
            .collect()
    };
    let inside = names(a);
    inside == names(b)
        && inside
            .iter()
            .all(|name| is_same_file(&a.join(name), &b.join(name)))
}

/// The highest folder that holds `own` and not `other`, or else `own` itself.
fn branch(own: &Path, other: &Path) -> PathBuf {
    own.ancestors()
        .take_while(|folder| !other.starts_with(folder))
        .last()
        .unwrap_or(own)
        .to_owned()
}

impl Copies {
    /// Nothing unless they have the same modules, with the same Ruby.
    pub fn of(sides: [&Environment; 2]) -> Option<Self> {
        let [a, b] = sides;
        let [first, second] = sides.map(|side| {
            let modules = side
                .modules()
                .iter()
                .map(|(name, root)| (name.clone(), root.to_owned()));
            std::iter::once((Str::new(), side.options.folder.clone()))
                .chain(modules)
                .collect::<Vec<_>>()
        });
        let mut pairs = first.iter().zip(&second);
        if first.len() != second.len() || pairs.any(|((one, _), (other, _))| one != other) {
            return None;
        }
        let mut unshared = Set::default();
        for ((_, one), (_, other)) in first.iter().zip(&second) {
            if one == other {
                continue;
            }
            let reals = [real(one), real(other)];
            if reals[0] != reals[1] && !is_same_tree(&one.join("lib"), &other.join("lib")) {
                return None;
            }
            for [one, other] in [[one, other], reals.each_ref()] {
                if one != other {
                    unshared.extend([branch(one, other), branch(other, one)]);
                }
            }
        }
        let folders = sides.map(|side| format!("{}/", side.options.folder.display()));
        Some(Self {
            serials: [a.serial, b.serial],
            folders,
            unshared,
            bound: Mutex::default(),
        })
    }

    /// Its own folder, then the other's.
    fn folders(&self, environment: &Environment) -> Option<[&str; 2]> {
        let own = self
            .serials
            .iter()
            .position(|&serial| serial == environment.serial)?;
        Some([&self.folders[own], &self.folders[1 - own]])
    }

    pub fn folder_of(&self, environment: &Environment) -> Option<&str> {
        self.folders(environment).map(|[own, _]| own)
    }

    /// Whether the function's results hold for their own side only.
    pub fn is_bound(&self, function: &Str) -> bool {
        let bound = self.bound.lock();
        bound.contains(&None) || bound.contains(&Some(function.clone()))
    }

    /// Binds the function's results to their own side, unless the other would find the same there.
    pub fn note_reached(&self, environment: &Environment, function: Option<&Str>, reach: &Reach) {
        if function.is_some_and(|function| self.is_bound(function)) {
            return;
        }
        let Some([own, other]) = self.folders(environment) else {
            return;
        };
        let is_unshared = |path: &str| {
            self.unshared
                .iter()
                .any(|place| Path::new(path).starts_with(place))
        };
        let is_same = match reach {
            Reach::File(path) => match path.strip_prefix(own) {
                Some(inside) => {
                    is_same_file(Path::new(path.as_str()), &Path::new(other).join(inside))
                }
                None => !is_unshared(path),
            },
            Reach::Folder(pattern) => {
                let start = pattern
                    .split(['*', '?', '[', '{'])
                    .next()
                    .unwrap_or_default();
                let may_match = |place: &PathBuf| place.to_string_lossy().starts_with(start);
                !is_unshared(start) && !self.unshared.iter().any(may_match)
            }
            Reach::Anything => false,
        };
        if !is_same {
            self.bound.lock().insert(function.cloned());
        }
    }
}
