//! What a file's attributes mean together.

use bunraku_base::{Diagnostic, Result, Str, bail};

use super::{CHECKSUMS, clean_path, split_source};
use crate::Declaration;

/// What is to be at a file's path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ensure {
    Absent,
    Present,
    File,
    Directory,
    Link,
}

impl Ensure {
    const ALL: [Self; 5] = [
        Self::Absent,
        Self::Present,
        Self::File,
        Self::Directory,
        Self::Link,
    ];

    /// As a manifest has it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Absent => "absent",
            Self::Present => "present",
            Self::File => "file",
            Self::Directory => "directory",
            Self::Link => "link",
        }
    }

    fn named(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|known| known.name() == word)
    }
}

/// The clean, absolute path. Until a deferred one is known, the title stands in for it.
pub fn path(declared: &Declaration) -> Result<Str> {
    let path = declared.name("path")?;
    let is_absolute = path.starts_with('/');
    let is_deferred = declared.deferred.iter().any(|(name, _)| name == "path");
    if (!is_absolute && !is_deferred) || path.contains('\0') {
        return Err(not_absolute(declared, &path));
    }
    Ok(if is_absolute { clean_path(&path) } else { path })
}

pub(crate) fn not_absolute(declared: &Declaration, path: &str) -> Diagnostic {
    let shown = path.escape_debug();
    let error = bunraku_base::error!("the path must be absolute, and '{shown}' is not");
    error.phrased_whole(format_args!(
        "Parameter path failed on {}: File paths must be fully qualified, not '{shown}'",
        declared.reference
    ))
}

/// Any of these will do, and the first is made. A `target` or `content` implies one.
pub fn ensures(declared: &Declaration) -> Result<Vec<Ensure>> {
    let words = declared.texts("ensure")?;
    if !words.is_empty() {
        let meaning = |word: &Str| Ensure::named(word).unwrap_or(Ensure::Link);
        return Ok(words.iter().map(meaning).collect());
    }
    Ok(if has_value(declared, "target") {
        vec![Ensure::Link]
    } else if has_value(declared, "content") {
        vec![Ensure::File]
    } else {
        Vec::new()
    })
}

/// Where a link may point: `target`, or else a value of `ensure` that is no keyword. So
/// `ensure => symlink` with a `target` is a link to that target.
pub fn targets(declared: &Declaration) -> Result<Vec<Str>> {
    if declared.has("target") {
        return declared.texts("target");
    }
    let words = declared.texts("ensure")?;
    let last = words
        .into_iter()
        .rfind(|word| Ensure::named(word).is_none());
    Ok(Vec::from_iter(last))
}

/// Refuses a `checksum_value` that is no digest of this kind.
pub fn check_digest(declared: &Declaration, kind: &str) -> Result<()> {
    let digits = match kind.trim_end_matches("lite") {
        "md5" => 32,
        "sha1" => 40,
        "sha224" => 56,
        "sha256" => 64,
        "sha384" => 96,
        "sha512" => 128,
        _ => return Ok(()),
    };
    if let Some(value) = declared.text("checksum_value")?
        && (value.len() != digits || hex::decode(value.as_str()).is_err())
    {
        return Err(declared.invalid("checksum_value", &format!("a {kind} digest")));
    }
    Ok(())
}

/// An empty array leaves a property unmanaged.
fn has_value(declared: &Declaration, name: &str) -> bool {
    declared
        .get(name)
        .is_some_and(|value| !value.as_slice().is_empty())
}

pub(super) fn check(declared: &Declaration) -> Result<()> {
    path(declared)?;
    if declared.texts("ensure")?.iter().any(Str::is_empty) {
        let expectation = "file, directory, link, present, absent or a link's target";
        return Err(declared.invalid("ensure", expectation));
    }
    if declared
        .get("ignore")
        .is_some_and(|value| value.as_f64().is_some())
    {
        return Err(declared.invalid("ignore", "a string or an array of strings"));
    }
    for name in ["type", "ctime", "mtime"] {
        if declared.has(name) {
            bail!("{name} can be audited, but not set");
        }
    }
    for source in declared.texts("source")? {
        split_source(&source)?;
    }
    let has_source = declared.has("source");
    let has_content = has_value(declared, "content");
    let given = [has_content, has_source, !targets(declared)?.is_empty()];
    if given.into_iter().filter(|is_given| *is_given).count() > 1 {
        let error = bunraku_base::error!("only one of content, source and target may be given");
        return Err(error.phrased("You cannot specify more than one of content, source, target"));
    }
    if declared.word("recurse")? == Some("remote") && !has_source && declared.is_complete() {
        bail!("recurse => remote needs a source");
    }
    match declared.text("checksum")?.as_deref() {
        Some("none") if has_source => bail!("a source can't be compared with checksum => none"),
        Some(kind @ ("none" | "mtime" | "ctime")) if has_content => {
            bail!("content can't be compared with checksum => {kind}")
        }
        // With a source, an unknown kind fails only this resource.
        Some(kind) if has_content && !CHECKSUMS.contains(&kind) => {
            Err(declared.invalid("checksum", &format!("one of {}", CHECKSUMS.join(", "))))
        }
        Some(kind) => check_digest(declared, kind),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::builtin::file::DESCRIPTION;
    use crate::testing::refusal;

    #[test]
    fn a_target_wins_over_one_in_ensure() {
        let link = Declaration::new("file", "/l").with("ensure", "symlink");
        assert_eq!(ensures(&link).unwrap(), [Ensure::Link]);
        assert_eq!(targets(&link).unwrap(), ["symlink"]);
        assert_eq!(targets(&link.with("target", "/t")).unwrap(), ["/t"]);
    }

    #[test]
    fn what_no_machine_could_apply_is_refused() {
        let table = [
            ("mode", 644.into(), "a string such as"),
            ("source", "ftp://me:secret@host/a".into(), "not 'host/a'"),
            ("recurse", "remote".into(), "needs a source"),
            ("mtime", "1".into(), "audited"),
            ("max_files", (-2).into(), "-1 or more"),
        ];
        for (name, value, cause) in table {
            assert!(
                refusal(&DESCRIPTION, "/f", &[(name, value)]).contains(cause),
                "{name}"
            );
        }
        let both = [("ensure", "/t".into()), ("content", "a".into())];
        assert!(refusal(&DESCRIPTION, "/f", &both).contains("only one"));
        assert!(refusal(&DESCRIPTION, "f", &[]).contains("absolute"));
        assert_eq!(refusal(&DESCRIPTION, "/f", &[("ensure", false.into())]), "");
    }
}
