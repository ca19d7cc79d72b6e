//! The types that Puppet's agent ships, a file for each.

pub mod augeas;
pub mod cron;
pub mod exec;
pub mod file;
pub mod filebucket;
pub mod group;
pub mod host;
pub mod mount;
pub mod notify;
pub mod package;
pub mod resources;
pub mod schedule;
pub mod scheduled_task;
pub mod selboolean;
pub mod selmodule;
pub mod service;
pub mod ssh_authorized_key;
pub mod sshkey;
pub mod stage;
pub mod tidy;
pub mod user;
pub mod yumrepo;
pub mod zfs;
pub mod zone;
pub mod zpool;

use std::sync::{Arc, OnceLock};

use bunraku_catalog::schema::TypeSchema;

use crate::Description;

const BUILTIN: &[&Description] = &[
    &augeas::DESCRIPTION,
    &cron::DESCRIPTION,
    &exec::DESCRIPTION,
    &file::DESCRIPTION,
    &filebucket::DESCRIPTION,
    &group::DESCRIPTION,
    &host::DESCRIPTION,
    &mount::DESCRIPTION,
    &notify::DESCRIPTION,
    &package::DESCRIPTION,
    &resources::DESCRIPTION,
    &schedule::DESCRIPTION,
    &scheduled_task::DESCRIPTION,
    &selboolean::DESCRIPTION,
    &selmodule::DESCRIPTION,
    &service::DESCRIPTION,
    &ssh_authorized_key::DESCRIPTION,
    &sshkey::DESCRIPTION,
    &stage::DESCRIPTION,
    &tidy::DESCRIPTION,
    &user::DESCRIPTION,
    &yumrepo::DESCRIPTION,
    &zfs::DESCRIPTION,
    &zone::DESCRIPTION,
    &zpool::DESCRIPTION,
];

/// The schema of a type that Puppet's agent ships, by its name in lower case.
pub fn builtin_schema(name: &str) -> Option<Arc<TypeSchema>> {
    static SCHEMAS: [OnceLock<Option<Arc<TypeSchema>>>; BUILTIN.len()] =
        [const { OnceLock::new() }; BUILTIN.len()];
    let (description, schema) = BUILTIN
        .iter()
        .zip(&SCHEMAS)
        .find(|(description, _)| description.name == name)?;
    schema
        .get_or_init(|| description.schema().ok().map(Arc::new))
        .clone()
}

/// In alphabetical order.
pub fn builtin_names() -> impl Iterator<Item = &'static str> {
    BUILTIN.iter().map(|description| description.name)
}

/// A built-in type, by its name in lower case.
pub fn describe(name: &str) -> Option<&'static Description> {
    BUILTIN
        .iter()
        .copied()
        .find(|description| description.name == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_is_taken_whole_only_where_the_pattern_would() {
        for name in ["file", "package", "sshkey"] {
            let pattern = &builtin_schema(name).unwrap().title_patterns[0];
            for title in ["/a", "/", "/\n", "/a/", "a\nb", "C:/", "C:/\n", "a@b", ""] {
                let group = pattern
                    .pattern
                    .captures(title)
                    .unwrap()
                    .and_then(|found| found.get(title, 1));
                assert!(
                    !pattern.takes_whole(title) || group == Some(title),
                    "{name} {title:?}"
                );
            }
            assert_eq!(pattern.takes_whole("/a"), name != "sshkey");
        }
    }

    #[test]
    fn every_builtin_has_a_namevar_and_no_attribute_twice() {
        for name in builtin_names() {
            let schema = builtin_schema(name).unwrap();
            assert!(
                schema
                    .attributes
                    .iter()
                    .any(|attribute| attribute.is_namevar),
                "{name}"
            );
            let names: bunraku_base::Set<_> = schema
                .attributes
                .iter()
                .map(|attribute| &attribute.name)
                .collect();
            assert_eq!(names.len(), schema.attributes.len(), "{name}");
        }
        assert!(builtin_schema("no_such_type").is_none());
    }

    #[test]
    fn a_title_loses_its_trailing_slashes() {
        let pattern = &builtin_schema("file").unwrap().title_patterns[0].pattern;
        for (title, path) in [
            ("/srv/a//", "/srv/a"),
            ("/", "/"),
            ("C:/", "C:/"),
            ("/a\nb", "/a\nb"),
        ] {
            assert_eq!(
                pattern.captures(title).unwrap().unwrap().get(title, 1),
                Some(path)
            );
        }
    }
}
