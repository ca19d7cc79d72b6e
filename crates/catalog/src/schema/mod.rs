//! What the compiler must know of a resource type: its attributes, and how a title names it.
//!
//! A [`TypeSchema`] holds that for any type, a module's Ruby type too. A built-in type gets its
//! schema from a static [`Description`], which also has the text of its manual. `twins` says when
//! a native type may stand in for a module's.

mod accounts;
mod commands;
mod description;
mod files;
mod module_types;
mod other_systems;
mod software;
mod structure;
mod system_files;
mod twins;

use std::sync::{Arc, OnceLock};

use bunraku_base::{Regex, Str};

pub use description::{AttributeDescription, Description, Role};
pub use twins::twin;

const BUILTIN: [&Description; 25] = [
    &system_files::AUGEAS,
    &system_files::CRON,
    &commands::EXEC,
    &files::FILE,
    &files::FILEBUCKET,
    &accounts::GROUP,
    &system_files::HOST,
    &system_files::MOUNT,
    &commands::NOTIFY,
    &software::PACKAGE,
    &structure::RESOURCES,
    &structure::SCHEDULE,
    &other_systems::SCHEDULED_TASK,
    &system_files::SELBOOLEAN,
    &system_files::SELMODULE,
    &software::SERVICE,
    &accounts::SSH_AUTHORIZED_KEY,
    &accounts::SSHKEY,
    &structure::STAGE,
    &files::TIDY,
    &accounts::USER,
    &software::YUMREPO,
    &other_systems::ZFS,
    &other_systems::ZONE,
    &other_systems::ZPOOL,
];

/// The schema of a type that Puppet's agent ships, by its name in lower case.
pub fn builtin(name: &str) -> Option<Arc<TypeSchema>> {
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

/// The manual of a built-in type.
pub fn describe(name: &str) -> Option<&'static Description> {
    BUILTIN
        .into_iter()
        .find(|description| description.name == name)
}

/// The attributes that every resource has.
pub const METAPARAMETERS: [&str; 11] = [
    "alias",
    "audit",
    "before",
    "loglevel",
    "noop",
    "notify",
    "require",
    "schedule",
    "stage",
    "subscribe",
    "tag",
];

#[derive(Clone, Debug)]
pub struct TypeSchema {
    /// In lower case.
    pub name: Str,
    /// Without the metaparameters.
    pub attributes: Vec<Attribute>,
    /// Whether two resources with the same namevars are the same thing. Not so for `exec`.
    pub isomorphic: bool,
    /// How a title sets the namevars. If empty, the title is the only namevar.
    pub title_patterns: Vec<TitlePattern>,
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: Str,
    pub is_property: bool,
    pub is_namevar: bool,
}

#[derive(Clone, Debug)]
pub struct TitlePattern {
    pub pattern: Regex,
    /// The attribute that each group sets.
    pub attributes: Vec<Str>,
}

impl TitlePattern {
    /// Whether the pattern's one group is sure to be the whole title. False if that is not known.
    ///
    /// This spares nearly every resource a search with the regular expression.
    pub fn takes_whole(&self, title: &str) -> bool {
        match self.pattern.source().as_str() {
            "(?m)(.*)" | "(?m-ix:(.*))" => true,
            "(.*)" => self.pattern.flags().multiline,
            files::PATH_IN_TITLE => !title.is_empty() && !title.ends_with(['/', '\n']),
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_is_taken_whole_only_where_the_pattern_would() {
        for name in ["file", "package", "sshkey"] {
            let pattern = &builtin(name).unwrap().title_patterns[0];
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
            let schema = builtin(name).unwrap();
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
        assert!(builtin("no_such_type").is_none());
    }

    #[test]
    fn a_title_loses_its_trailing_slashes() {
        let pattern = &builtin("file").unwrap().title_patterns[0].pattern;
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
