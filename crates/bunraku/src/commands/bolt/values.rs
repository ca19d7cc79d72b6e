//! From the words on Bolt's command line to values.

use std::path::Path;
use std::sync::Arc;

use bunraku_base::{Result, Source, bail, error};
use bunraku_plan::{Failure, Fallible, Session};
use bunraku_value::{Hash, Type, TypeKind, Value, json};

use super::arguments::{Options, Parameters};
use crate::input::standard_input;

/// `@FILE` is that file's text, and `-` is standard input.
pub(super) fn contents(argument: &str) -> Result<String> {
    Ok(match argument.strip_prefix('@') {
        Some(file) => Source::read(Path::new(file))?.text().to_owned(),
        None if argument == "-" => standard_input()?.text().to_owned(),
        None => argument.to_owned(),
    })
}

/// Words of the form `name=value`, each value as text.
pub(super) fn pairs(words: &[String]) -> Result<Hash> {
    let mut pairs = Hash::default();
    for word in words {
        let (name, value) = word
            .split_once('=')
            .ok_or_else(|| error!("'{word}' is not of the form name=value"))?;
        pairs.insert(name, value);
    }
    Ok(pairs)
}

impl Options {
    /// From `--targets`, `--query` or `--rerun`. `None` without them.
    pub fn named_targets(&self, session: &Arc<Session>) -> Fallible<Option<Value>> {
        let names = match (&self.targets[..], &self.query, &self.rerun) {
            ([], None, None) => return Ok(None),
            ([], Some(query), None) => session.query_certnames(query)?,
            ([], None, Some(wanted)) => session.project.rerun_targets(wanted)?,
            (arguments, None, None) => {
                let texts = arguments.iter().map(|argument| contents(argument));
                let texts = texts.collect::<Result<Vec<_>>>()?;
                let words = texts.iter().flat_map(|text| text.split_whitespace());
                words.map(|word| word.trim_matches(',')).collect()
            }
            _ => {
                let message = "give only one of --targets, --query and --rerun";
                return Err(Failure::new("bolt/cli-error", message));
            }
        };
        // A plan gets them as one string, as from Bolt.
        let words: Vec<_> = names.as_slice().iter().map(Value::to_string).collect();
        Ok(Some(if words.is_empty() {
            names
        } else {
            words.join(",").into()
        }))
    }
}

impl Parameters {
    /// `type_of` gives the data type of a parameter, if it has one.
    pub fn read(&self, mut type_of: impl FnMut(&str) -> Result<Option<Type>>) -> Result<Hash> {
        let mut given = pairs(&self.words)?;
        if let Some(argument) = &self.params {
            let whole = json::parse(&contents(argument)?, "--params")?;
            if !given.is_empty() {
                bail!("give parameters as name=value or with --params, not both");
            }
            given = whole
                .as_hash()
                .cloned()
                .ok_or_else(|| error!("--params must be a JSON object"))?;
        }
        for (name, value) in given.make_mut() {
            let wanted = type_of(&name.to_string())?;
            if let Some(fitting) = self.fitting_reading(value, wanted.as_ref()) {
                *value = fitting;
            }
        }
        Ok(given)
    }

    /// The first reading of `value` that the type takes: as JSON if it was a word, then as it is,
    /// and then either of those as a `Sensitive`.
    fn fitting_reading(&self, value: &Value, wanted: Option<&Type>) -> Option<Value> {
        let mut readings = Vec::new();
        if self.params.is_none()
            && let Some(Ok(parsed)) = value.as_str().map(|word| json::parse(word, ""))
        {
            readings.push(parsed);
        }
        readings.push(value.clone());
        let Some(wanted) = wanted else {
            return readings.into_iter().next();
        };
        if !matches!(wanted.kind(), TypeKind::Any) {
            let secrets: Vec<_> = readings.iter().cloned().map(Value::sensitive).collect();
            readings.extend(secrets);
        }
        readings
            .into_iter()
            .find(|reading| wanted.is_instance(reading))
    }
}
