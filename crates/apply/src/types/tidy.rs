//! The `tidy` type, which generates a `file` for each thing to remove.

use std::path::Path;

use bunraku_base::{Level, Result, Set, Str, bail};
use bunraku_fileserving::{FileQuery, Patterns, local};
use bunraku_system::{Kind, Status};
use bunraku_value::Value;

use super::file::clean_path;
use crate::{Context, Declaration, Generating, Instance};

const SECONDS: [(char, u64); 5] = [
    ('s', 1),
    ('m', 60),
    ('h', 3600),
    ('d', 86_400),
    ('w', 604_800),
];
const BYTES: [(char, u64); 5] = [
    ('b', 1),
    ('k', 1 << 10),
    ('m', 1 << 20),
    ('g', 1 << 30),
    ('t', 1 << 40),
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

/// Reads an attribute such as `2w` or `10kb`. Only the unit's first letter counts.
fn amount(
    declared: &Declaration,
    name: &str,
    units: &[(char, u64)],
    default: char,
) -> Result<Option<u64>> {
    let Some(text) = declared.text(name)? else {
        return Ok(None);
    };
    let end = text
        .find(|letter: char| !letter.is_ascii_digit())
        .unwrap_or(text.len());
    let (digits, unit) = text.split_at(end);
    let unit = unit.chars().next().unwrap_or(default).to_ascii_lowercase();
    if let Some((_, scale)) = units.iter().find(|(letter, _)| *letter == unit)
        && let Ok(count) = digits.parse::<u64>()
        && let Some(amount) = count.checked_mul(*scale)
    {
        return Ok(Some(amount));
    }
    let letters: Vec<String> = units.iter().map(|(letter, _)| letter.to_string()).collect();
    let expected = format!("a number with one of the units {}", letters.join(", "));
    Err(declared.invalid(name, &expected))
}

pub fn build(declared: &Declaration, _cx: &Context) -> Result<Box<dyn Instance>> {
    let path = declared.name("path")?;
    let recurse_limit = match declared.text("recurse")?.as_deref() {
        None | Some("false") => Some(0),
        Some("true" | "inf") => None,
        Some(depth) => Some(
            depth
                .parse()
                .map_err(|_| declared.invalid("recurse", "true, false or a depth"))?,
        ),
    };
    let matches = declared.texts("matches")?;
    if !path.starts_with('/') {
        bail!("the path must be absolute, and '{path}' is not");
    }
    if !matches.is_empty() && recurse_limit == Some(0) {
        bail!("matches needs recurse, as it is about the names in a folder");
    }
    let patterns = (!matches.is_empty()).then(|| Patterns::new(&matches).matching_dots());
    Ok(Box::new(Tidy {
        path: clean_path(&path),
        query: FileQuery {
            recurse_limit,
            max_files: declared.integer("max_files")?.unwrap_or(0),
            ..FileQuery::default()
        },
        patterns,
        age: amount(declared, "age", &SECONDS, 'd')?,
        size: amount(declared, "size", &BYTES, 'k')?,
        clock: declared
            .choice("type", &["atime", "mtime", "ctime"])?
            .unwrap_or("atime"),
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
            age == 0 || u64::try_from(now.saturating_sub(time)).is_ok_and(|since| since >= age)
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
        let mut candidates = Vec::new();
        let root = Path::new(self.path.as_str());
        local::visit(root, &self.query, &mut |relative, place, status| {
            let path = place.path().to_string_lossy().into_owned();
            let is_folder = status.kind == Kind::Directory;
            if self.selects(place.path(), status, now) && cx.resources.get("File", &path).is_none()
            {
                let mut contents = Vec::new();
                if is_folder {
                    for name in place.names()? {
                        contents.push(Path::new(&path).join(name).to_string_lossy().into());
                    }
                }
                candidates.push(Candidate { path, contents });
            }
            Ok(relative == "." || !is_folder || !place.is_mount_point())
        })?;
        Ok(candidates)
    }
}

impl Candidate {
    /// The `file` resource that removes it, after its contents.
    fn removal(&self, cx: &Context) -> Declaration {
        let contents = self.contents.iter();
        let requirements: Value = contents.map(|inner| format!("File[{inner}]")).collect();
        let mut file = Declaration::new("file", &self.path)
            .with("ensure", "absent")
            .with("force", true)
            .with("require", requirements);
        for name in ["noop", "schedule", "loglevel"] {
            let value = cx.declaration().and_then(|tidy| tidy.get(name));
            file.set(name, value.cloned().into());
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
