//! A resource as the catalog declares it, with checked access to its attributes.

use bunraku_base::names::lowercase;
use bunraku_base::{Diagnostic, Location, OrderedMap, Result, Str, bail, error};
use bunraku_catalog::{FileMetadata, Reference, Resource};
use bunraku_value::Value;

use crate::values::{self, text_of};
use crate::{AttributeDescription, Description, accepts};

#[derive(Clone, Debug)]
pub struct Declaration {
    pub reference: Reference,
    /// In lower case.
    pub type_name: Str,
    pub tags: Vec<Str>,
    pub parameters: OrderedMap<Str, Value>,
    /// The attributes that are, or hold, a secret.
    pub sensitive: Vec<Str>,
    /// Attributes that hold a `Deferred`. They join `parameters` when the resource's turn comes.
    pub deferred: Vec<(Str, Value)>,
    /// For a file that a recursion made: what the listing said about its source.
    pub metadata: Option<Box<FileMetadata>>,
    /// For a resource that a Ruby type generated: the number of its object in the Ruby process.
    pub handle: Option<i64>,
    /// Of a native type. It supplies the aliases and defaults of values.
    pub description: Option<&'static Description>,
    location: Option<Location>,
}

impl From<Resource> for Declaration {
    fn from(resource: Resource) -> Self {
        let Resource {
            reference,
            location,
            tags,
            mut parameters,
            sensitive_parameters: mut sensitive,
            ..
        } = resource;
        let mut deferred = Vec::new();
        parameters.retain(|name, value| {
            if values::holds_secret(value) && !sensitive.contains(name) {
                sensitive.push(name.clone());
            }
            let is_deferred = values::holds_deferred(value);
            if is_deferred {
                deferred.push((name.clone(), value.clone()));
            }
            !is_deferred
        });
        let type_name = lowercase(&reference.type_name);
        Self {
            reference,
            description: crate::describe(&type_name),
            type_name,
            tags,
            parameters: parameters.into(),
            sensitive,
            deferred,
            metadata: None,
            handle: None,
            location,
        }
    }
}

impl Declaration {
    pub fn new(type_name: &str, title: &str) -> Self {
        Self {
            reference: Reference::new(type_name, title),
            description: crate::describe(&lowercase(type_name)),
            type_name: lowercase(type_name),
            tags: vec![lowercase(type_name)],
            parameters: OrderedMap::default(),
            sensitive: Vec::new(),
            deferred: Vec::new(),
            metadata: None,
            handle: None,
            location: None,
        }
    }

    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.set(name, value.into());
        self
    }

    /// `undef` removes the attribute.
    pub fn set(&mut self, name: &str, value: Value) {
        if values::holds_secret(&value) && !self.is_sensitive(name) {
            self.sensitive.push(name.into());
        }
        match value {
            Value::Undef => self.parameters.shift_remove(name),
            Value::Sensitive(secret) => self.parameters.insert(name.into(), Value::clone(&secret)),
            value => self.parameters.insert(name.into(), value),
        };
    }

    /// File and line alone: the manifest's text, which a message would quote, may hold a secret.
    pub fn location(&self) -> Option<Location> {
        let location = self.location.as_ref()?;
        Some(Location::Line {
            file: location.file().cloned().unwrap_or_default(),
            line: location.line(),
        })
    }

    pub fn title(&self) -> &Str {
        &self.reference.title
    }

    /// Whether no attribute is still deferred. Checks that involve several attributes must wait
    /// for this.
    pub fn is_complete(&self) -> bool {
        self.deferred.is_empty()
    }

    pub fn is_sensitive(&self, name: &str) -> bool {
        self.sensitive.iter().any(|sensitive| sensitive == name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.parameters.get(name).filter(|value| !value.is_undef())
    }

    /// "`name` must be `expectation`", with the value unless it is a secret.
    pub fn invalid(&self, name: &str, expectation: &str) -> Diagnostic {
        match self.get(name) {
            Some(value) if !self.is_sensitive(name) => {
                let accepts = self.attribute(name).map(|attribute| &attribute.accepts);
                let valid = match accepts.map_or(&[][..], |accepts| accepts.words()) {
                    [] => format!("It must be {expectation}"),
                    words => format!("Valid values are {}", words.join(", ")),
                };
                let given = match value.as_str() {
                    Some(text) => format!("{text:?}"),
                    None => values::shown(value).to_string(),
                };
                error!("{name} must be {expectation}, not {}", values::shown(value)).phrased_whole(
                    format_args!(
                        "Parameter {name} failed on {}: Invalid value {given}. {valid}.",
                        self.reference
                    ),
                )
            }
            _ => error!("{name} must be {expectation}"),
        }
    }

    /// Whether its type, in the release at hand, has this feature.
    pub fn type_has(&self, feature: &str) -> bool {
        let features = self.description.map_or(&[][..], |known| known.features);
        features.iter().any(|known| known.name == feature)
    }

    pub fn attribute(&self, name: &str) -> Option<&'static AttributeDescription> {
        self.description?.attribute(name)
    }

    /// A string, or a number or Boolean as text. Of an array, the first element. An alias is
    /// resolved, and the default stands in for no value.
    pub fn text(&self, name: &str) -> Result<Option<Str>> {
        let attribute = self.attribute(name);
        let Some(value) = self.get(name).and_then(|value| value.as_slice().first()) else {
            return Ok(attribute.and_then(|known| known.default).map(Str::from));
        };
        let text = text_of(value).ok_or_else(|| self.invalid(name, "a string"))?;
        let meant = attribute.and_then(|known| known.unalias(&text));
        Ok(Some(meant.map_or(text, Str::from)))
    }

    /// The value of an attribute that its description limits to some words, as [`Self::text`] has it.
    pub fn word(&self, name: &str) -> Result<Option<&'static str>> {
        match self.attribute(name).map(|known| known.accepts) {
            Some(accepts::Accepts::Words(words)) => self.choice(name, words),
            _ => bail!("the description of {name} lists no words"),
        }
    }

    /// One value or an array of them, flattened and without aliases.
    pub fn texts(&self, name: &str) -> Result<Vec<Str>> {
        let attribute = self.attribute(name);
        let elements = self.get(name).map(Value::flattened).unwrap_or_default();
        let texts = elements
            .iter()
            .filter(|element| !element.is_undef())
            .map(|element| {
                let text = text_of(element)?;
                let meant = attribute.and_then(|known| known.unalias(&text));
                Some(meant.map_or(text, Str::from))
            });
        texts
            .collect::<Option<_>>()
            .ok_or_else(|| self.invalid(name, "a string or an array of strings"))
    }

    /// The namevar, or else `name`, or else the title.
    pub fn name(&self, namevar: &str) -> Result<Str> {
        Ok(self
            .text(namevar)?
            .or(self.text("name")?)
            .unwrap_or_else(|| self.title().clone()))
    }

    /// A name that will be handed to a program, which must not take it for an option.
    pub fn operand(&self, namevar: &str) -> Result<Str> {
        let name = self.name(namevar)?;
        if name.is_empty() || name.starts_with('-') {
            bail!(
                "the {namevar} '{name}' is empty or begins with a dash, \
                 so a program would take it for an option"
            );
        }
        Ok(name)
    }

    pub fn flag(&self, name: &str) -> Result<Option<bool>> {
        let Some(word) = self.text(name)? else {
            return Ok(None);
        };
        let flag = accepts::boolean(&word).ok_or_else(|| self.invalid(name, "true or false"))?;
        Ok(Some(flag))
    }

    /// A flag that is off unless the resource or the description says otherwise.
    pub fn is_set(&self, name: &str) -> Result<bool> {
        Ok(self.flag(name)?.unwrap_or(false))
    }

    pub fn integer(&self, name: &str) -> Result<Option<i64>> {
        self.text(name)?
            .map(|digits| {
                digits
                    .parse()
                    .map_err(|_| self.invalid(name, "a whole number"))
            })
            .transpose()
    }

    pub fn choice(&self, name: &str, choices: &[&'static str]) -> Result<Option<&'static str>> {
        let Some(word) = self.text(name)? else {
            return Ok(None);
        };
        let chosen = choices.iter().find(|choice| **choice == word.as_str());
        match chosen {
            Some(choice) => Ok(Some(choice)),
            None => Err(self.invalid(name, &format!("one of {}", choices.join(", ")))),
        }
    }

    pub fn absolute_path(&self, name: &str) -> Result<Option<Str>> {
        match self.text(name)? {
            Some(path) if !path.starts_with('/') => Err(self.invalid(name, "an absolute path")),
            path => Ok(path),
        }
    }

    /// `ensure` of a type that is present or absent. Setting any of `properties` implies present.
    pub fn presence(&self, properties: &[&str]) -> Result<Option<&'static str>> {
        let implied = properties
            .iter()
            .any(|name| self.has(name))
            .then_some("present");
        Ok(self.choice("ensure", &["present", "absent"])?.or(implied))
    }

    /// The text of each secret in its attributes.
    pub fn secrets(&self) -> Vec<Str> {
        let mut secrets = Vec::new();
        for value in self.sensitive.iter().filter_map(|name| self.get(name)) {
            values::collect_secrets(value, !values::holds_secret(value), &mut secrets);
        }
        secrets
    }

    /// `text` without this resource's secrets. Very short ones stay, as hiding them would hide ordinary words.
    pub fn redact(&self, mut text: String) -> String {
        for secret in &self.secrets() {
            let secret = secret.trim();
            if secret.len() > 3 {
                text = text.replace(secret, "[redacted]");
            }
        }
        text
    }

    /// `problem` at this resource's place, without its secrets.
    pub fn locate(&self, problem: Diagnostic) -> Diagnostic {
        if self.sensitive.is_empty() {
            return problem.at(self.location());
        }
        Diagnostic::new(self.redact(problem.to_string())).at(self.location())
    }
}
