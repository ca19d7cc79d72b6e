//! Checks a declaration against its type's description.

use bunraku_base::{Diagnostic, Level, Result, error};
use bunraku_catalog::schema::METAPARAMETERS;
use bunraku_value::Value;

use crate::values::text_of;
use crate::{Accepts, AttributeDescription, Declaration, Description};

/// For a resource of any type.
pub fn validate_metaparameters(declared: &Declaration) -> Result<()> {
    let noop = declared.get("noop");
    if noop.is_some_and(|noop| !Accepts::TRUE_OR_FALSE.allows(noop)) {
        return Err(declared.invalid("noop", "true or false"));
    }
    let level = declared.text("loglevel")?;
    if level.is_some_and(|name| name != "verbose" && Level::from_name(&name).is_none()) {
        return Err(declared.invalid("loglevel", "a level such as info, notice, warning or err"));
    }
    Ok(())
}

impl AttributeDescription {
    pub fn allows(&self, value: &Value) -> bool {
        let is_alias = |one: &Value| text_of(one).is_some_and(|word| self.unalias(&word).is_some());
        let elements = value.as_slice();
        elements
            .iter()
            .all(|one| self.accepts.allows(one) || is_alias(one))
    }
}

impl Description {
    /// Refuses what an agent would refuse before it applies anything, whatever the machine.
    pub fn validate(&self, declared: &Declaration) -> Result<()> {
        for name in declared.parameters.keys() {
            self.validate_attribute(declared, name)?;
        }
        self.validate_audit(declared)?;
        (self.rules)(declared)
    }

    /// Refuses one attribute, whatever the others are.
    pub fn validate_attribute(&self, declared: &Declaration, name: &str) -> Result<()> {
        match (self.attribute(name), declared.get(name)) {
            (Some(attribute), Some(value)) if !attribute.allows(value) => {
                Err(declared.invalid(name, &attribute.accepts.expectation()))
            }
            (None, _) if name != "name" && !METAPARAMETERS.contains(&name) => {
                Err(self.no_such_attribute(name))
            }
            _ => Ok(()),
        }
    }

    /// Whether it has a value that is not among an attribute's words, which a module's provider
    /// may have added to.
    pub fn has_unknown_word(&self, declared: &Declaration) -> bool {
        declared.parameters.iter().any(|(name, value)| {
            self.attribute(name).is_some_and(|known| {
                matches!(known.accepts, Accepts::Words(_)) && !known.allows(value)
            })
        })
    }

    fn validate_audit(&self, declared: &Declaration) -> Result<()> {
        let audited = declared.texts("audit")?;
        if audited == ["all"] {
            return Ok(());
        }
        let is_known = |name: &str| {
            self.attribute(name).is_some() || name == "name" || METAPARAMETERS.contains(&name)
        };
        match audited.iter().find(|name| !is_known(name)) {
            Some(name) => Err(self.no_such_attribute(name).context("audit")),
            None => Ok(()),
        }
    }

    fn no_such_attribute(&self, name: &str) -> Diagnostic {
        let own = self.attributes.iter().map(|attribute| attribute.name);
        error!("it has no attribute '{name}'").suggest(name, own.chain(METAPARAMETERS))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{builtin_names, describe};

    fn refusal(declared: &Declaration) -> Option<String> {
        let own = || describe(&declared.type_name).unwrap().validate(declared);
        let outcome = validate_metaparameters(declared).and_then(|()| own());
        outcome.err().map(|problem| problem.to_string())
    }

    #[test]
    fn a_value_is_refused_with_what_was_expected() {
        let notify =
            |name: &str, value: &str| refusal(&Declaration::new("notify", "a").with(name, value));
        assert_eq!(notify("withpath", "true"), None);
        assert_eq!(
            notify("withpath", "yes").unwrap(),
            "withpath must be true or false, not 'yes'"
        );
        assert_eq!(
            notify("noop", "no").unwrap(),
            "noop must be true or false, not 'no'"
        );
        assert_eq!(
            notify("mesage", "a").unwrap(),
            "it has no attribute 'mesage'; did you mean 'message'?"
        );
    }

    #[test]
    fn every_default_alias_and_feature_is_one_that_its_type_knows() {
        for description in builtin_names().filter_map(describe) {
            for attribute in description.attributes {
                let place = format!("{}.{}", description.name, attribute.name);
                let aliased = attribute.aliases.iter().map(|(_, value)| *value);
                for value in aliased.chain(attribute.default) {
                    assert!(attribute.allows(&value.into()), "{place}: {value}");
                }
                let is_listed = |name| description.features.iter().any(|known| known.name == name);
                assert!(attribute.feature.is_none_or(is_listed), "{place}");
            }
        }
    }
}
