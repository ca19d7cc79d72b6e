//! The form in which a native type is declared, once, for all that reads it.

use bunraku_base::{Regex, Result};
use bunraku_catalog::schema::{Attribute, TitlePattern, TypeSchema};

use crate::{Accepts, Declaration};

#[derive(Debug)]
pub struct Description {
    pub name: &'static str,
    pub summary: &'static str,
    /// Whether two resources with the same namevars are the same thing.
    pub isomorphic: bool,
    /// Regular expressions for the title, each with the attributes that its groups set.
    pub title_patterns: &'static [(&'static str, &'static [&'static str])],
    /// The native providers.
    pub providers: &'static [&'static str],
    pub features: &'static [Feature],
    /// Properties stand in the order in which they are applied.
    pub attributes: &'static [AttributeDescription],
    /// What an attribute's own rule can't say, such as which attributes exclude each other. An
    /// attribute that is still deferred looks absent to it.
    pub rules: fn(&Declaration) -> Result<()>,
}

/// Something that only some providers can do.
#[derive(Debug)]
pub struct Feature {
    pub name: &'static str,
    /// A Ruby provider that has all these methods has the feature. If there are none, it must say so.
    pub methods: &'static [&'static str],
}

impl Feature {
    pub const fn new(name: &'static str, methods: &'static [&'static str]) -> Self {
        Self { name, methods }
    }
}

#[derive(Debug)]
pub struct AttributeDescription {
    pub name: &'static str,
    pub role: Role,
    pub summary: &'static str,
    pub accepts: Accepts,
    /// Each other spelling of a value, and the value.
    pub aliases: &'static [(&'static str, &'static str)],
    /// Only a default that depends on nothing else.
    pub default: Option<&'static str>,
    pub matching: Matching,
    /// The attribute has no effect under a provider that lacks this feature.
    pub feature: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A parameter that identifies the thing on the machine.
    Namevar,
    /// Read from the machine, compared and changed.
    Property,
    /// Only says how the work is done.
    Parameter,
}

/// What an array means as the value of a property.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matching {
    /// Any element is in sync, and the first is what gets set.
    Any,
    /// The whole list, in its order.
    List,
    /// The whole list, in any order.
    Set,
}

pub const fn namevar(name: &'static str, summary: &'static str) -> AttributeDescription {
    AttributeDescription::new(name, Role::Namevar, summary)
}

pub const fn property(name: &'static str, summary: &'static str) -> AttributeDescription {
    AttributeDescription::new(name, Role::Property, summary)
}

pub const fn parameter(name: &'static str, summary: &'static str) -> AttributeDescription {
    AttributeDescription::new(name, Role::Parameter, summary)
}

impl AttributeDescription {
    const fn new(name: &'static str, role: Role, summary: &'static str) -> Self {
        Self {
            name,
            role,
            summary,
            accepts: Accepts::Anything,
            aliases: &[],
            default: None,
            matching: Matching::Any,
            feature: None,
        }
    }

    pub const fn accepts(self, accepts: Accepts) -> Self {
        Self { accepts, ..self }
    }

    pub const fn words(self, words: &'static [&'static str]) -> Self {
        self.accepts(Accepts::Words(words))
    }

    pub const fn aliases(self, aliases: &'static [(&'static str, &'static str)]) -> Self {
        Self { aliases, ..self }
    }

    pub const fn default(self, default: &'static str) -> Self {
        Self {
            default: Some(default),
            ..self
        }
    }

    pub const fn matching(self, matching: Matching) -> Self {
        Self { matching, ..self }
    }

    pub const fn needs(self, feature: &'static str) -> Self {
        Self {
            feature: Some(feature),
            ..self
        }
    }

    /// The value for which `word` is an alias.
    pub fn unalias(&self, word: &str) -> Option<&'static str> {
        let found = self.aliases.iter().find(|(alias, _)| *alias == word);
        found.map(|(_, value)| *value)
    }
}

impl Description {
    /// What a description says unless it says otherwise.
    pub const PLAIN: Self = Self {
        name: "",
        summary: "",
        isomorphic: true,
        title_patterns: &[],
        providers: &[],
        features: &[],
        attributes: &[],
        rules: |_| Ok(()),
    };

    pub fn attribute(&self, name: &str) -> Option<&'static AttributeDescription> {
        self.attributes
            .iter()
            .find(|attribute| attribute.name == name)
    }

    pub fn schema(&self) -> Result<TypeSchema> {
        let attributes = self.attributes.iter().map(|attribute| Attribute {
            name: attribute.name.into(),
            is_property: attribute.role == Role::Property,
            is_namevar: attribute.role == Role::Namevar,
        });
        let title_patterns = self.title_patterns.iter().map(|(source, names)| {
            let attributes = names.iter().map(|name| (*name).into()).collect();
            Ok(TitlePattern {
                pattern: Regex::new(source)?,
                attributes,
            })
        });
        Ok(TypeSchema {
            name: self.name.into(),
            attributes: attributes.collect(),
            isomorphic: self.isomorphic,
            title_patterns: title_patterns.collect::<Result<_>>()?,
        })
    }
}
