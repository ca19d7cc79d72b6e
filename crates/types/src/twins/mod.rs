//! Twins: native types that stand in for a module's Ruby type.
//!
//! A twin is used only for the releases that it matches exactly. Those are known by the SHA-256
//! digest of every Ruby file that the type is made of. So are the releases of the `*_core` modules
//! for which the built-in types stand.

pub mod anchor;
pub mod concat_file;
pub mod concat_fragment;
pub mod file_line;
pub mod ini_setting;

use bunraku_base::OrderedMap;
use sha2::{Digest, Sha256};

use crate::Description;

const KNOWN_FILES: &str = include_str!("known_files.txt");

/// Without `create_empty_file`, which is the last attribute.
const OLDER_CONCAT_FILE: Description = Description {
    attributes: concat_file::DESCRIPTION
        .attributes
        .split_at(concat_file::DESCRIPTION.attributes.len() - 1)
        .0,
    ..concat_file::DESCRIPTION
};

/// By their names in `known_files.txt`. One for older releases ends in `@` and the first of them.
/// concat's two types work together, so both are native or neither is.
const TWINS: &[(&str, &[&Description])] = &[
    ("anchor", &[&anchor::DESCRIPTION]),
    (
        "concat",
        &[&concat_file::WITH_TAG_LISTS, &concat_fragment::DESCRIPTION],
    ),
    (
        "concat@7.4",
        &[&concat_file::DESCRIPTION, &concat_fragment::DESCRIPTION],
    ),
    (
        "concat@7.0",
        &[&OLDER_CONCAT_FILE, &concat_fragment::DESCRIPTION],
    ),
    ("file_line", &[&file_line::DESCRIPTION]),
    ("ini_setting", &[&ini_setting::WITH_VALUE_LISTS]),
    ("ini_setting@5.4", &[&ini_setting::DESCRIPTION]),
];

/// Gives the content of a file below the `lib` of the first module that has it.
pub type Read<'a> = &'a dyn Fn(&str) -> Option<Vec<u8>>;

/// Each line's digest, path and twin.
fn known_files() -> impl Iterator<Item = [&'static str; 3]> {
    let lines = KNOWN_FILES.lines().filter(|line| !line.starts_with('#'));
    lines.filter_map(|line| {
        let mut words = line.split(' ');
        Some([words.next()?, words.next()?, words.next()?])
    })
}

/// Whether each file of the twin is one that it is exact for.
fn is_exact(twin: &str, read: Read<'_>) -> bool {
    let mut digests: OrderedMap<&str, Vec<&str>> = OrderedMap::default();
    for [digest, path, _] in known_files().filter(|[.., owner]| *owner == twin) {
        digests.entry(path).or_default().push(digest);
    }
    digests.iter().all(|(path, known)| {
        read(path).is_some_and(|code| known.contains(&hex::encode(Sha256::digest(code)).as_str()))
    })
}

/// The native twin of a module's type, if its files are known.
pub fn twin(name: &str, read: Read<'_>) -> Option<&'static Description> {
    TWINS.iter().find_map(|(twin, descriptions)| {
        let description = descriptions.iter().find(|one| one.name == name)?;
        is_exact(twin, read).then_some(*description)
    })
}

/// Whether a module has its own copy of this built-in type, of a release that is not known to do
/// the same. That copy is then used, as in Puppet.
pub fn is_replaced(name: &str, read: Read<'_>) -> bool {
    let file = format!("puppet/type/{name}.rb");
    known_files()
        .find(|[_, path, twin]| *path == file && twin.ends_with("_core"))
        .is_some_and(|[.., twin]| read(&file).is_some() && !is_exact(twin, read))
}

#[cfg(test)]
mod tests {
    use super::{TWINS, is_replaced, known_files};

    #[test]
    fn the_table_and_the_twins_name_each_other() {
        for (name, _) in TWINS {
            assert!(known_files().any(|[.., twin]| twin == *name), "{name}");
        }
        for [.., twin] in known_files().filter(|[.., twin]| !twin.ends_with("_core")) {
            assert!(TWINS.iter().any(|(name, _)| twin == *name), "{twin}");
        }
    }

    #[test]
    fn only_a_type_of_a_core_module_is_replaced_by_an_unknown_copy() {
        let unknown = |_: &str| Some(b"# changed".to_vec());
        assert!(is_replaced("cron", &unknown));
        assert!(!is_replaced("cron", &|_| None));
        assert!(!is_replaced("file", &unknown));
    }
    #[test]
    fn a_changed_or_missing_file_has_no_twin() {
        assert!(
            super::twin("anchor", &|_| Some(
                b"Puppet::Type.newtype(:anchor) {}".into()
            ))
            .is_none()
        );
        assert!(super::twin("anchor", &|_| None).is_none());
    }
}
