//! A row of the table, and the macro that makes rows and keys from one declaration.

use std::marker::PhantomData;

use crate::kind::Syntax;
use crate::{ignored, keys};

/// What is known of a setting, whatever its type.
#[derive(Debug)]
pub struct Setting {
    pub name: &'static str,
    pub(crate) syntax: Syntax,
    /// The values that it may take, if it is a choice.
    pub(crate) choices: &'static [&'static str],
    pub(crate) default: &'static str,
    /// Its comment in the table. A setting without effect has none.
    pub(crate) comment: &'static str,
}

impl Setting {
    pub fn named(name: &str) -> Option<&'static Self> {
        [keys::TABLE, ignored::TABLE].into_iter().find_map(|table| {
            let index = table
                .binary_search_by_key(&name, |setting| setting.name)
                .ok()?;
            Some(table[index])
        })
    }

    pub(crate) fn all() -> impl Iterator<Item = &'static Self> {
        keys::TABLE.iter().chain(ignored::TABLE).copied()
    }

    pub(crate) fn is_honoured(&self) -> bool {
        !self.comment.is_empty()
    }

    /// Whether it is true or false, so that its flag needs no value and has a `--no-` form.
    pub fn is_switch(&self) -> bool {
        self.syntax == Syntax::Switch
    }

    pub fn help(&self) -> &'static str {
        if self.is_honoured() {
            self.comment.trim()
        } else {
            "Has no effect"
        }
    }
}

/// Names a setting whose values are of the [`Kind`](crate::kind::Kind) `K`.
pub struct Key<K> {
    pub(crate) setting: &'static Setting,
    kind: PhantomData<K>,
}

impl<K> Key<K> {
    pub(crate) const fn new(setting: &'static Setting) -> Self {
        Self {
            setting,
            kind: PhantomData,
        }
    }

    pub const fn name(self) -> &'static str {
        self.setting.name
    }
}

// By hand, since a derived one would need `K` to be `Copy`.
impl<K> Clone for Key<K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K> Copy for Key<K> {}

/// A setting's name is that of its key, in lower case.
pub(crate) const fn lowercase<const LENGTH: usize>(key: &str) -> [u8; LENGTH] {
    let mut name = [0; LENGTH];
    name.copy_from_slice(key.as_bytes());
    name.make_ascii_lowercase();
    name
}

/// Makes a `Key` of each row, and `TABLE`, the list of them all.
macro_rules! settings {
    ($(
        $(#[doc = $comment:literal])*
        $key:ident: $kind:ident $([$($choice:literal),+])? = $default:literal;
    )+) => {
        $(
            $(#[doc = $comment])*
            pub const $key: Key<$kind> = Key::new(&Setting {
                name: const {
                    const KEY: &str = stringify!($key);
                    const NAME: &[u8; KEY.len()] = &$crate::key::lowercase(KEY);
                    match str::from_utf8(NAME) {
                        Ok(name) => name,
                        Err(_) => KEY,
                    }
                },
                syntax: <$kind as Kind>::SYNTAX,
                choices: &[$($($choice),+)?],
                default: $default,
                comment: concat!($($comment),*),
            });
        )+

        pub(crate) const TABLE: &[&Setting] = &[$($key.setting),+];
    };
}
pub(crate) use settings;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tables_are_sorted_and_only_honoured_settings_have_a_comment() {
        for pair in keys::TABLE.windows(2).chain(ignored::TABLE.windows(2)) {
            assert!(
                pair[0].name < pair[1].name,
                "{} is out of order",
                pair[1].name
            );
        }
        assert!(keys::TABLE.iter().all(|setting| setting.is_honoured()));
        assert!(!ignored::TABLE.iter().any(|setting| setting.is_honoured()));
        assert_eq!(
            Setting::named("show_diff").unwrap().name,
            keys::SHOW_DIFF.name()
        );
    }
}
