//! The `tidy` type, which generates a `file` for each thing to remove.

use std::path::Path;

use bunraku_base::{Diagnostic, Level, Result, Set, Str};
use bunraku_fileserving::{FileQuery, local};
use bunraku_system::Patterns;
use bunraku_system::{Kind, Place, Status};
use bunraku_types::builtin::file::clean_path;
use bunraku_types::builtin::tidy;
use bunraku_value::Value;

use crate::{Context, Declaration, Generating, Instance};

/// The metaparameters that each removal takes over, beside `require`.
const PASSED_ON: [&str; 7] = [
    "before",
    "notify",
    "subscribe",
    "noop",
    "schedule",
    "loglevel",
    "audit",
];

struct Tidy {
    path: Str,
    query: FileQuery,
    patterns: Option<Patterns>,
    /// In seconds.
    age: Option<u64>,
    /// In bytes.
    size: Option<u64>,
    /// Which of a file's times gives its age.
    clock: &'static str,
    removes_folders: bool,
}

/// Something that matches the criteria.
struct Candidate {
    path: String,
    /// The paths directly inside, if it is a folder.
    contents: Vec<String>,
}

pub fn build(declared: &Declaration, _cx: &Context) -> Result<Box<dyn Instance>> {
    let written = declared.name("path")?;
    let written = Path::new(written.as_str());
    let path =
        std::path::absolute(written).map_err(|cause| Diagnostic::io("find", written, &cause))?;
    let matches = declared.texts("matches")?;
    Ok(Box::new(Tidy {
        path: clean_path(&path.to_string_lossy().as_ref().into()),
        query: FileQuery {
            recurse_limit: tidy::depth(declared)?,
            max_files: declared.integer("max_files")?.unwrap_or_default(),
            ..FileQuery::default()
        },
        // An empty list matches nothing.
        patterns: declared
            .has("matches")
            .then(|| Patterns::new(&matches).matching_dots()),
        age: tidy::age(declared)?,
        size: tidy::size(declared)?,
        clock: declared.word("type")?.unwrap_or_default(),
        removes_folders: declared.is_set("rmdirs")?,
    }))
}

impl Tidy {
    fn selects(&self, path: &Path, status: &Status, now: i64) -> bool {
        let time = match self.clock {
            "mtime" => status.modified.0,
            "ctime" => status.changed.0,
            _ => status.accessed,
        };
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_old = self.age.is_some_and(|age| {
            u64::try_from(now.saturating_sub(time)).is_ok_and(|since| since >= age)
        });
        let is_large = self.size.is_some_and(|size| status.size >= size);
        let has_limits = self.age.is_some() || self.size.is_some();
        if status.kind == Kind::Directory && !self.removes_folders {
            return false;
        }
        if let Some(patterns) = &self.patterns
            && !patterns.matches(&name)
        {
            return false;
        }
        is_old || is_large || !has_limits
    }

    /// What matches and is not managed by a `file` resource. Mounts below the path are not entered.
    fn candidates(&self, cx: &Context) -> Result<Vec<Candidate>> {
        let now = jiff::Timestamp::now().as_second();
        let mut found = Vec::new();
        let root = Path::new(self.path.as_str());
        local::visit(root, &self.query, &mut |relative, place, status| {
            let is_folder = status.kind == Kind::Directory;
            if is_folder || self.selects(place.path(), status, now) {
                found.push(place.path().to_owned());
            }
            Ok(relative == "." || !is_folder || !place.is_mount_point())
        })?;
        let mut candidates = Vec::new();
        for path in found {
            // As in Puppet, a folder's atime is that after it has been listed.
            let Some(status) = Status::of(&path)? else {
                continue;
            };
            let text = path.to_string_lossy().into_owned();
            if !self.selects(&path, &status, now) || cx.resources.get("File", &text).is_some() {
                continue;
            }
            let mut contents = Vec::new();
            if status.kind == Kind::Directory {
                for name in Place::open(&path)?.names()? {
                    contents.push(path.join(name).to_string_lossy().into());
                }
            }
            candidates.push(Candidate {
                path: text,
                contents,
            });
        }
        Ok(candidates)
    }
}

impl Candidate {
    /// The `file` resource that removes it, after its contents.
    fn removal(&self, cx: &Context) -> Declaration {
        let of_tidy = |name| cx.declaration().and_then(|tidy| tidy.get(name));
        let mut requirements = of_tidy("require").map(Value::flattened).unwrap_or_default();
        for inner in &self.contents {
            requirements.push(format!("File[{inner}]").into());
        }
        let mut file = Declaration::new("file", &self.path)
            .with("ensure", "absent")
            .with("force", true)
            .with("require", requirements);
        for name in PASSED_ON {
            file.set(name, of_tidy(name).cloned().into());
        }
        file
    }
}

impl Generating for Tidy {
    fn is_depthfirst(&self) -> bool {
        true
    }

    fn generate(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        let mut candidates = self.candidates(cx)?;
        // A folder comes after what is in it, and goes only if all of that does.
        candidates.sort_by(|a, b| b.path.cmp(&a.path));
        let mut going = Set::default();
        let mut files = Vec::new();
        for candidate in candidates {
            if candidate.contents.iter().all(|inner| going.contains(inner)) {
                files.push(candidate.removal(cx));
                going.insert(candidate.path);
            }
        }
        if !files.is_empty() {
            cx.say(Level::Notice, format_args!("{} to remove", files.len()));
        }
        Ok(files)
    }
}

impl Instance for Tidy {
    fn generating(&mut self) -> Option<&mut dyn Generating> {
        Some(self)
    }
}
