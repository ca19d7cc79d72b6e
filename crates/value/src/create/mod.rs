//! `Type.new(…)`: making a value of a type from other values, as in `Integer('0x10')`.
//!
//! This file picks the conversion for a type and checks its result. The others have one family of
//! types each.

mod binary;
mod collections;
mod numbers;
mod times;
mod versions;

use std::cell::RefCell;

use bunraku_base::{Diagnostic, Map, Regex, Result, bail, error, with_stack};

pub(crate) use times::{timespan, timestamp};

use crate::{Object, Type, TypeKind as Kind, Uri, Value, format, text};

/// Turns the text of a type into the type, which takes the parser and the loaders.
pub type ParseType<'a> = &'a mut dyn FnMut(&str) -> Result<Type>;

thread_local! {
    /// What `can_create` has found since its outermost call began. An open question counts as no.
    static ANSWERS: RefCell<Map<(Type, Value), bool>> = RefCell::default();
}

impl Type {
    /// What `new` gives.
    pub fn create(&self, arguments: &[Value], parse_type: ParseType<'_>) -> Result<Value> {
        if let [only] = arguments
            && !matches!(self.resolved().kind(), Kind::Init { .. })
            && self.is_instance(only)
        {
            return Ok(only.clone());
        }
        let value = self.convert(arguments, parse_type)?;
        if !matches!(self.resolved().kind(), Kind::Init { .. }) {
            self.check(&value, "the converted value")?;
        }
        Ok(value)
    }

    /// Whether `value`, followed by `more`, is what this type's `new` takes.
    pub(crate) fn can_create(&self, value: &Value, more: &[Value]) -> bool {
        if !matches!(self.resolved().kind(), Kind::Object { .. }) {
            return with_stack(|| self.converts(value, more));
        }
        // An attribute of the type `Init[T]` in `T` itself asks the same question again.
        let question = (
            self.resolved().clone(),
            Value::from([std::slice::from_ref(value), more].concat()),
        );
        if let Some(known) = ANSWERS.with_borrow(|answers| answers.get(&question).copied()) {
            return known;
        }
        let is_outermost = ANSWERS.with_borrow(Map::is_empty);
        ANSWERS.with_borrow_mut(|answers| answers.insert(question.clone(), false));
        let answer = with_stack(|| self.converts(value, more));
        ANSWERS.with_borrow_mut(|answers| {
            if is_outermost {
                answers.clear();
            } else {
                answers.insert(question, answer);
            }
        });
        answer
    }

    fn converts(&self, value: &Value, more: &[Value]) -> bool {
        // Puppet looks at the arguments' types alone, so text counts even if it would not convert.
        match (self.resolved().kind(), value.as_str()) {
            (Kind::Binary | Kind::Hash { .. } | Kind::Regexp(_), Some(_)) => return true,
            (Kind::Timestamp(_) | Kind::Timespan(_) | Kind::Uri(_), Some(text)) => {
                return !text.is_empty();
            }
            (Kind::Integer(_), Some(text)) if crate::number::all_digits(text) => return true,
            _ => {}
        }
        let fits = |first: &[Value]| {
            let arguments = [first, more].concat();
            self.convert(&arguments, &mut |_| Ok(Type::any().clone()))
                .is_ok()
        };
        fits(std::slice::from_ref(value))
            || (more.is_empty() && value.as_array().is_some_and(|spread| fits(spread)))
    }

    fn convert(&self, arguments: &[Value], parse_type: ParseType<'_>) -> Result<Value> {
        let resolved = self.resolved();
        Ok(match (resolved.kind(), arguments) {
            (Kind::Optional(Some(inner)) | Kind::NotUndef(Some(inner)), _) => {
                with_stack(|| inner.convert(arguments, parse_type))?
            }
            (
                Kind::Init {
                    target: Some(target),
                    arguments: more,
                },
                [first],
            ) => match first {
                Value::Array(spread) if more.is_empty() && target.can_create(first, more) => target
                    .create(arguments, parse_type)
                    .or_else(|_| target.create(spread, parse_type))?,
                _ => target.create(&[arguments, more].concat(), parse_type)?,
            },
            (Kind::Integer(_), _) => numbers::integer(arguments)?,
            (Kind::Float(_), _) => numbers::float(arguments)?,
            (Kind::Numeric(_), _) => numbers::numeric(arguments)?,
            (Kind::Boolean(_), [from]) => numbers::boolean(from)?.into(),
            (Kind::String(_) | Kind::Literal(_), [from]) => {
                format::string_of(from, &Value::Default)?.into()
            }
            (Kind::String(_) | Kind::Literal(_), [from, formats]) => {
                format::string_of(from, formats)?.into()
            }
            (Kind::Array { .. } | Kind::Tuple(_), _) => collections::array(arguments)?,
            (Kind::Hash { .. } | Kind::Struct(_), _) => collections::hash(arguments)?.into(),
            (Kind::Regexp(_), [Value::Str(source)] | [Value::Str(source), Value::Bool(false)]) => {
                Regex::new(source)?.into()
            }
            (Kind::Regexp(_), [Value::Str(source), Value::Bool(true)]) => {
                Regex::new(&text::escape_regexp(source))?.into()
            }
            (Kind::Type(_), [Value::Str(source)]) => parse_type(source)?.into(),
            (Kind::Sensitive(_), [hidden]) => Value::sensitive(hidden.clone()),
            (Kind::Binary, _) => Value::Binary(binary::bytes(arguments)?.into()),
            (Kind::Timestamp(_), _) => timestamp(arguments)?.into(),
            (Kind::Timespan(_), _) => timespan(arguments)?.into(),
            (Kind::SemVer(_), _) => versions::version(arguments)?.into(),
            (Kind::SemVerRange, _) => versions::range(arguments)?.into(),
            (Kind::Uri(_), [Value::Str(text)]) if !text.is_empty() => Uri::parse(text)?.into(),
            (Kind::Uri(_), [Value::Hash(parts)]) => Uri::from_hash(parts)?.into(),
            (
                Kind::Object {
                    definition: Some(definition),
                    ..
                },
                _,
            ) => Object::new(definition, arguments)?.into(),
            (
                Kind::Object {
                    definition: None, ..
                },
                [Value::Hash(_)],
            ) => resolved.parameterize(arguments)?.into(),
            _ => return Err(unfit(&self.brief(), arguments)),
        })
    }
}

/// The error for arguments that a type cannot be made from.
fn unfit(type_name: &str, arguments: &[Value]) -> Diagnostic {
    if arguments.is_empty() {
        return error!("{type_name} can't be made from nothing");
    }
    let given: Vec<_> = arguments.iter().map(Value::described).collect();
    error!("{type_name} can't be made from {}", given.join(" and "))
}

/// The arguments in the order of `names`, whether they were given by position or in one hash.
fn by_name<const N: usize>(
    type_name: &str,
    arguments: &[Value],
    names: [&str; N],
) -> Result<[Option<Value>; N]> {
    match arguments {
        [Value::Hash(named)] => {
            let mut keys = named.keys().map(Value::to_string);
            if let Some(key) = keys.find(|key| !names.contains(&key.as_str())) {
                let known = names.join(", ");
                bail!("{type_name} can't be made from a Hash with the key '{key}', only {known}");
            }
            Ok(names.map(|name| named.get_str(name).cloned()))
        }
        _ if arguments.len() > N => Err(unfit(type_name, arguments)),
        _ => Ok(std::array::from_fn(|index| arguments.get(index).cloned())),
    }
}
