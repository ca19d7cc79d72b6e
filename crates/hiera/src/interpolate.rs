//! `%{variable}` and `%{function('argument')}` in data and in `hiera.yaml`.

use bunraku_base::{Result, Str, bail, error, str_format, with_stack};
use bunraku_value::{Hash, Value};

use crate::key::Key;
use crate::session::Search;

/// Text costs one step of the work limit for this many bytes.
const BYTES_PER_STEP: usize = 64;

impl Search<'_> {
    /// Always copies arrays and hashes, as Puppet does: `to_yaml` would show it if two lookups
    /// shared one.
    pub fn interpolate(&mut self, value: &Value) -> Result<Value> {
        match value {
            Value::Str(text) if text.contains("%{") => self.step(
                || format!("Interpolating {text:?}"),
                |search| search.expand(text),
            ),
            Value::Array(array) => with_stack(|| {
                array
                    .iter()
                    .map(|element| self.interpolate(element))
                    .collect()
            }),
            Value::Hash(hash) => {
                let entries = hash
                    .iter()
                    .map(|(key, value)| Ok((self.interpolate(key)?, self.interpolate(value)?)));
                with_stack(|| entries.collect::<Result<Hash>>()).map(Value::Hash)
            }
            other => Ok(other.clone()),
        }
    }

    /// For the paths in `hiera.yaml`, which cannot use `alias` and so stay text.
    pub fn interpolate_text(&mut self, text: &Str) -> Result<Str> {
        match self.interpolate(&text.into())? {
            Value::Str(text) => Ok(text),
            _ => Ok(Str::new()),
        }
    }

    /// Fills in each `%{…}` of one string.
    fn expand(&mut self, subject: &str) -> Result<Value> {
        let mut out = String::new();
        let mut rest = subject;
        while let Some((before, open)) = rest.split_once("%{")
            && let Some((expression, after)) = open.split_once('}')
        {
            out.push_str(before);
            rest = after;
            let is_whole = expression.len() + "%{}".len() == subject.len();
            let expression = expression.trim();
            if matches!(expression, "" | "::" | "\"\"" | "''" | "\"::\"" | "'::'") {
                continue;
            }
            let call = as_call(expression);
            if call.is_some() && self.resolving.is_some() {
                bail!(
                    "hiera.yaml may interpolate variables, but not a function as in \
                     %{{{expression}}}"
                );
            }
            let (name, value) = match call.unwrap_or(("scope", expression)) {
                ("scope", name) => (str_format!("${name}"), self.variable(name)?),
                ("literal", text) => (text.into(), text.into()),
                ("lookup" | "hiera", key) => (key.into(), self.inner_lookup(key)?),
                ("alias", key) if is_whole => return self.inner_lookup(key),
                ("alias", key) => {
                    let error = error!("alias('{key}') must be the whole string");
                    return Err(error.hint("use lookup() to put a value inside text"));
                }
                (unknown, _) => {
                    let error = error!("Hiera has no interpolation function '{unknown}'");
                    return Err(
                        error.suggest(unknown, ["lookup", "hiera", "alias", "literal", "scope"])
                    );
                }
            };
            // What is filled in may hold interpolations of its own.
            let value = self.guarded(name, |search| search.interpolate(&value))?;
            let text = value.to_s().to_string();
            out.push_str(&text);
            self.spend(1 + text.len() / BYTES_PER_STEP)?;
        }
        out.push_str(rest);
        Ok(out.into())
    }

    /// A lookup from within data, for which a missing key is the empty string.
    fn inner_lookup(&mut self, key: &str) -> Result<Value> {
        self.spend(1)?;
        Ok(match self.first_of(&[key], None)? {
            Some(found) => found.value,
            None => "".into(),
        })
    }

    /// The value of a dotted variable name; undef where a part is missing.
    pub fn variable(&mut self, name: &str) -> Result<Value> {
        let key = Key::parse(name)?;
        let root = self.root_variable(&key.root)?;
        Ok(key.dig(&root)?.cloned().unwrap_or_default())
    }

    fn root_variable(&mut self, name: &Str) -> Result<Value> {
        if let Some(resolving) = &self.resolving {
            if let Some((bound, value)) = &resolving.bound
                && bound == name
            {
                return Ok(value.clone());
            }
            let value = self.scope_variable(name);
            if let Some(resolving) = &mut self.resolving
                && !resolving.variables.iter().any(|(known, _)| known == name)
            {
                resolving.variables.push((name.clone(), value.clone()));
            }
            return Ok(value.unwrap_or_default());
        }
        let given = |values: &Option<Hash>| values.as_ref()?.get_str(name).cloned();
        let value = given(&self.mode.overrides)
            .or_else(|| self.scope_variable(name))
            .or_else(|| given(&self.mode.defaults));
        let may_be_unset = self.mode.version_3 && name.starts_with("calling_");
        if value.is_none() && !may_be_unset {
            self.host.unknown_variable(name)?;
        }
        Ok(value.unwrap_or_default())
    }

    /// A variable of the calling scope, or one of those that version 3 adds.
    pub fn scope_variable(&mut self, name: &str) -> Option<Value> {
        match name {
            _ if !self.mode.version_3 => self.host.variable(name),
            "calling_class" => self.host.calling_class().map(Value::from),
            "calling_class_path" => Some(self.host.calling_class()?.replace("::", "/").into()),
            "calling_module" => self.host.variable("module_name"),
            _ => self.host.variable(name),
        }
    }
}

/// The name and the argument of `name('argument')`.
fn as_call(expression: &str) -> Option<(&str, &str)> {
    let (name, quoted) = expression.strip_suffix(')')?.split_once('(')?;
    let unquote = |quote| {
        quoted
            .strip_prefix(quote)?
            .strip_suffix(quote)
            .filter(|inside| !inside.contains(quote))
    };
    let argument = unquote('\'')
        .or_else(|| unquote('"'))
        .filter(|argument| !argument.is_empty())?;
    let is_name = !name.is_empty()
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_name.then_some((name, argument))
}
