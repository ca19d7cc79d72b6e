//! The form in which a native type is declared, once, for the compiler and for the manual.

use bunraku_base::{Regex, Result};

use super::{Attribute, TitlePattern, TypeSchema};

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
    /// Properties stand in the order in which they are applied.
    pub attributes: &'static [AttributeDescription],
}

#[derive(Debug)]
pub struct AttributeDescription {
    pub name: &'static str,
    pub role: Role,
    pub summary: &'static str,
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

pub const fn namevar(name: &'static str, summary: &'static str) -> AttributeDescription {
    AttributeDescription {
        name,
        role: Role::Namevar,
        summary,
    }
}

pub const fn property(name: &'static str, summary: &'static str) -> AttributeDescription {
    AttributeDescription {
        name,
        role: Role::Property,
        summary,
    }
}

pub const fn parameter(name: &'static str, summary: &'static str) -> AttributeDescription {
    AttributeDescription {
        name,
        role: Role::Parameter,
        summary,
    }
}

impl Description {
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
