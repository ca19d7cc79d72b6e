//! Resource types and data types that modules declare in Ruby.

use std::path::Path;

use bunraku_base::{Result, Str, error, names};
use bunraku_catalog::schema::{Attribute, TitlePattern, TypeSchema};
use bunraku_value::{Object, Type, Value};

use super::path_value;
use crate::{Compiler, PluginKind};

impl Compiler {
    pub(crate) fn ruby_schema(&mut self, name: &str, file: &Path) -> Result<TypeSchema> {
        bunraku_ruby::check_not_world_writable(file)?;
        self.note_ruby(format_args!("resource type {name}"), "its attributes are declared in Ruby");
        let schema =
            self.ask_ruby(format_args!("the resource type '{name}'"), Some(file), "types.schema", &[name.into()])?;
        let list = |name| schema.get(name).map_or(&[][..], Value::as_slice).iter().map(Value::as_slice);
        let attributes = list("attributes").filter_map(|attribute| {
            let [Value::Str(name), is_property, is_namevar] = attribute else { return None };
            Some(Attribute {
                name: name.clone(),
                is_property: is_property.is_truthy(),
                is_namevar: is_namevar.is_truthy(),
            })
        });
        let title_patterns = list("title_patterns").filter_map(|pattern| {
            let [Value::Regexp(pattern), names] = pattern else { return None };
            Some(TitlePattern {
                pattern: pattern.clone(),
                attributes: names.as_slice().iter().map(|name| name.to_string().into()).collect(),
            })
        });
        Ok(TypeSchema {
            name: name.into(),
            attributes: attributes.collect(),
            isomorphic: schema.get("isomorphic").is_some_and(Value::is_truthy),
            title_patterns: title_patterns.collect(),
        })
    }

    pub(crate) fn ruby_data_type(&mut self, name: &Str) -> Result<Option<Type>> {
        let Some((_, _, file)) = self.environment.modules().plugin(&[PluginKind::DataType], name) else {
            return Ok(None);
        };
        bunraku_ruby::check_not_world_writable(&file)?;
        self.note_ruby(format_args!("data type {name}"), "it is declared in Ruby");
        let subject = format_args!("the data type '{name}'");
        let interface =
            self.ask_ruby(subject, Some(&file), "data_types.interface", &[name.into(), path_value(&file)])?;
        let alias = self.new_alias(name, &names::capitalize_segments(name), |this| {
            this.parse_type(&format!("Object[{{{interface}}}]"))
        });
        alias.map(Some).map_err(|error| error!("the interface in {}: {}", file.display(), error.message()))
    }

    /// Nothing unless the object's type declares this function or derived attribute, and has a Ruby file.
    pub(crate) fn call_ruby_method(
        &mut self,
        object: &Object,
        method: &str,
        arguments: &[Value],
    ) -> Result<Option<Value>> {
        let definition = object.definition();
        let declares =
            |part| definition.description().get_str(part).is_some_and(|members| members.get(method).is_some());
        let name = names::canonical(definition.name());
        let plugin = (declares("functions") || declares("attributes"))
            .then(|| self.environment.modules().plugin(&[PluginKind::DataType], &name));
        let Some((_, _, file)) = plugin.flatten() else { return Ok(None) };
        let request = [Value::Object(object.clone()), method.into(), arguments.to_vec().into()];
        self.ask_ruby(format_args!("{}.{method}", definition.name()), Some(&file), "data_types.invoke", &request)
            .map(Some)
    }
}
