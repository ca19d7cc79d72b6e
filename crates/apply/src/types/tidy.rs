//! The `tidy` type, which generates a `file` for each thing to remove.

use std::path::Path;

use bunraku_base::{Level, Result, Set, Str, bail};
use bunraku_fileserving::{FileQuery, Patterns, local};
use bunraku_system::{Kind, Status};

use super::file::clean_path;

use crate::{Context, Declaration, Instance};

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
    age: Option<u64>,
    size: Option<u64>,
    clock: &'static str,
    removes_folders: bool,
}

/// A number with a unit, of which the first letter counts.
fn amount(
    declared: &Declaration,
    name: &str,
    units: &[(char, u64)],
    default: char,
) -> Result<Option<u64>> {
    let Some(text) = declared.text(name)? else {
        return Ok(None);
    };
    let (digits, unit) = text.split_at(
        text.find(|letter: char| !letter.is_ascii_digit())
            .unwrap_or(text.len()),
    );
    let unit = units
        .iter()
        .find(|(letter, _)| *letter == unit.chars().next().unwrap_or(default).to_ascii_lowercase());
    let amount = digits
        .parse::<u64>()
        .ok()
        .zip(unit)
        .and_then(|(count, (_, scale))| count.checked_mul(*scale));
    let letters: Vec<String> = units.iter().map(|(letter, _)| letter.to_string()).collect();
    amount.map(Some).ok_or_else(|| {
        declared.invalid(
            name,
            &format!("a number with one of the units {}", letters.join(", ")),
        )
    })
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
    } else if !matches.is_empty() && recurse_limit == Some(0) {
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
        (status.kind != Kind::Directory || self.removes_folders)
            && self
                .patterns
                .as_ref()
                .is_none_or(|patterns| patterns.matches(&name))
            && (is_old
                || self.size.is_some_and(|size| status.size >= size)
                || self.age.or(self.size).is_none())
    }
}

impl Instance for Tidy {
    fn is_depthfirst(&self) -> bool {
        true
    }

    fn generate(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        let now = jiff::Timestamp::now().as_second();
        let mut doomed = Vec::new();
        local::visit(
            Path::new(self.path.as_str()),
            &self.query,
            &mut |relative, place, status| {
                let path = place.path().to_string_lossy().into_owned();
                if self.selects(place.path(), status, now)
                    && cx.resources.get("File", &path).is_none()
                {
                    let names = if status.kind == Kind::Directory {
                        place.names()?
                    } else {
                        Vec::new()
                    };
                    doomed.push((path, names));
                }
                Ok(relative == "." || status.kind != Kind::Directory || !place.is_mount_point())
            },
        )?;
        // A folder comes after what is in it, and goes only if all of that does.
        doomed.sort_by(|a, b| b.0.cmp(&a.0));
        let mut going = Set::default();
        let mut files = Vec::new();
        for (path, names) in doomed {
            let contents: Vec<String> = names
                .iter()
                .map(|name| Path::new(&path).join(name).to_string_lossy().into())
                .collect();
            if contents.iter().all(|inner| going.contains(inner)) {
                let requirements: bunraku_value::Value = contents
                    .iter()
                    .map(|inner| format!("File[{inner}]"))
                    .collect();
                let mut file = Declaration::new("file", &path)
                    .with("ensure", "absent")
                    .with("force", true)
                    .with("require", requirements);
                for name in ["noop", "schedule", "loglevel"] {
                    file.set(
                        name,
                        cx.declaration()
                            .and_then(|declared| declared.get(name))
                            .cloned()
                            .into(),
                    );
                }
                files.push(file);
                going.insert(path);
            }
        }
        if !files.is_empty() {
            cx.say(Level::Notice, format_args!("{} to remove", files.len()));
        }
        Ok(files)
    }
}
