//! What a type or provider in Ruby may ask of the run.

use bunraku_base::{Result, bail};
use bunraku_catalog::Reference;
use bunraku_system::{Access, edit_file, read_file};
use bunraku_value::{Hash, Value};

use super::link::{Link, description, from_ruby};
use crate::sources::Source;
use crate::types::table::back_up;
use crate::{Context, FileQuery};

/// By its name, or by a dotted path into it. Plugins see legacy facts even where manifests do not.
pub fn fact(facts: &Hash, name: &str) -> Value {
    let dig = || {
        let mut parts = name.split('.');
        let root = facts.get_str(parts.next()?)?;
        parts.try_fold(root, |value, part| {
            value
                .get(part)
                .or_else(|| value.as_array()?.get(part.parse::<usize>().ok()?))
        })
    };
    let legacy = || bunraku_facts::legacy_facts(facts).get_str(name).cloned();
    facts
        .get_str(name)
        .or_else(dig)
        .cloned()
        .or_else(legacy)
        .unwrap_or_default()
}

pub fn answer(link: &Link, question: &str, arguments: &[Value], cx: &Context) -> Result<Value> {
    let all = cx.resources.all();
    Ok(match (question, arguments) {
        ("fact", [name]) => fact(cx.services.facts, &from_ruby(name).to_string()),
        ("type.parse", [Value::Str(text)]) => (link.parse_type)(text)?.into(),
        ("catalog.find", [Value::Str(type_name), Value::Str(title)]) => cx
            .resources
            .find(&Reference::new(type_name, title))
            .map(|index| description(&all[index], Some(index)))
            .into(),
        ("catalog.resources", [Value::Int(known)]) => all
            .iter()
            .enumerate()
            .skip(*known as usize)
            .map(|(index, declared)| description(declared, Some(index)))
            .collect(),
        ("catalog.amend", [Value::Int(index), Value::Str(name), value]) => {
            cx.amend(*index as usize, name, from_ruby(value));
            Value::Undef
        }
        ("source.metadata", [Value::Str(source)]) => {
            let found = Source::parse(source)?.metadata(&FileQuery::default(), cx)?;
            found
                .map(|file| {
                    vec![
                        file.kind.name().into(),
                        file.checksum.into(),
                        file.mode.into(),
                        file.owner.into(),
                        file.group.into(),
                    ]
                })
                .into()
        }
        ("source.content", [Value::Str(source)]) => {
            let source = Source::parse(source)?;
            let mut content = Vec::new();
            let found = source
                .metadata(&FileQuery::default(), cx)?
                .map(|_| source.copy_to(None, &mut content, cx))
                .transpose()?;
            found.map(|()| vec![Value::from_bytes(content)]).into()
        }
        ("file.read", [Value::Str(path)]) => {
            read_file(path.as_str())?.map(Value::from_bytes).into()
        }
        ("file.backup", [Value::Str(path)]) => {
            back_up(path, &read_file(path.as_str())?.unwrap_or_default(), cx)
                .map(|()| Value::Undef)?
        }
        ("file.write", [Value::Str(path), content, Value::Int(mode)])
            if let Some(content) = content.as_bytes() =>
        {
            edit_file(path.as_str(), content, Access::mode(*mode as u32 & 0o7777))
                .map(|()| Value::Undef)?
        }
        _ => bail!(
            "a type or provider asked for '{question}', which exists only while a catalog is compiled"
        ),
    })
}
