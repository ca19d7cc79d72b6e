//! Resource types and data types that modules declare in Ruby.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use bunraku_base::{Level, Log, Result, Str, error, names};
use bunraku_catalog::schema::{Attribute, TitlePattern, TypeSchema};
use bunraku_ruby::Host;
use bunraku_value::{Object, Type, Value};

use super::{TypeCache, path_value};
use crate::{Compiler, Environment, PluginKind};

impl Environment {
    fn type_cache(&self) -> Option<MutexGuard<'_, TypeCache>> {
        let open = || {
            let folder = self.options.plugin_cache.as_ref()?;
            let programs = [
                bunraku_ruby::find_ruby(self.options.ruby.as_deref())?,
                std::env::current_exe().ok()?,
            ];
            let of_modules = self.modules().iter().map(|(_, root)| root.join("lib"));
            TypeCache::open(
                folder,
                self.own_libraries().chain(of_modules).collect(),
                &programs,
            )
            .map(Mutex::new)
        };
        Some(
            self.type_cache
                .get_or_init(open)
                .as_ref()?
                .lock()
                .unwrap_or_else(PoisonError::into_inner),
        )
    }

    pub(crate) fn save_type_cache(&self, log: &dyn Log) {
        if let Some(Err(cause)) = self
            .type_cache
            .get()
            .and_then(|_| Some(self.type_cache()?.save()))
        {
            log.say(
                Level::Debug,
                format_args!("Resource types are not kept in plugin_cache: {cause}"),
            );
        }
    }

    /// Brings a new host to where it would be without the cache.
    pub(super) fn load_spared_types(&self, host: &Host, log: &dyn Log) -> Result<()> {
        let spared = self
            .type_cache
            .get()
            .and_then(|_| Some(self.type_cache()?.spared.clone()));
        spared.into_iter().flatten().try_for_each(|name| {
            let mut refuse =
                |question: &str, _: &[Value]| Err(super::questions::unknown(question).into());
            host.call("types.schema", &[name, false.into()], log, &mut refuse)
                .map(drop)
        })
    }

    fn has_providers(&self, type_name: &str) -> bool {
        self.modules().has_providers(type_name)
            || self
                .own_libraries()
                .any(|library| library.join("puppet/provider").join(type_name).is_dir())
    }
}

impl Compiler {
    pub(crate) fn ruby_schema(&mut self, name: &str, file: &Path) -> Result<TypeSchema> {
        bunraku_ruby::check_not_world_writable(file)?;
        let schema = self.declared_schema(name, file)?;
        let list = |name| {
            schema
                .get(name)
                .map_or(&[][..], Value::as_slice)
                .iter()
                .map(Value::as_slice)
        };
        let attributes = list("attributes").filter_map(|attribute| {
            let [Value::Str(name), is_property, is_namevar] = attribute else {
                return None;
            };
            Some(Attribute {
                name: name.clone(),
                is_property: is_property.is_truthy(),
                is_namevar: is_namevar.is_truthy(),
            })
        });
        let title_patterns = list("title_patterns").filter_map(|pattern| {
            let [Value::Regexp(pattern), names] = pattern else {
                return None;
            };
            Some(TitlePattern {
                pattern: pattern.clone(),
                attributes: names
                    .as_slice()
                    .iter()
                    .map(|name| name.to_string().into())
                    .collect(),
            })
        });
        let mut attributes: Vec<_> = attributes.collect();
        if self.environment.has_providers(name)
            && attributes
                .iter()
                .all(|attribute| attribute.name != "provider")
        {
            attributes.push(Attribute {
                name: "provider".into(),
                is_property: false,
                is_namevar: false,
            });
        }
        Ok(TypeSchema {
            name: name.into(),
            attributes,
            isomorphic: schema.get("isomorphic").is_some_and(Value::is_truthy),
            title_patterns: title_patterns.collect(),
        })
    }

    fn declared_schema(&mut self, name: &str, file: &Path) -> Result<Value> {
        let environment = self.environment.clone();
        // A host that is running loads the type in any case: other plugins may lean on what that brings.
        if self.started_host().is_none()
            && let Some(mut cache) = environment.type_cache()
            && let Some(known) = cache.get(file)
        {
            cache.spared.push(name.into());
            return Ok(known);
        }
        self.note_ruby(
            format_args!("resource type {name}"),
            "its attributes are declared in Ruby",
        );
        let request = [name.into(), environment.type_cache().is_some().into()];
        let reply = self.ask_ruby(
            format_args!("the resource type '{name}'"),
            Some(file),
            "types.schema",
            &request,
        )?;
        if let ([schema, Value::Array(loaded)], Some(mut cache)) =
            (reply.as_slice(), environment.type_cache())
        {
            cache.add(file, schema, loaded);
        }
        Ok(reply.as_slice().first().cloned().into())
    }

    pub(crate) fn ruby_data_type(&mut self, name: &Str) -> Result<Option<Type>> {
        let Some((_, _, file)) = self
            .environment
            .modules()
            .plugin(&[PluginKind::DataType], name)
        else {
            return Ok(None);
        };
        bunraku_ruby::check_not_world_writable(&file)?;
        self.note_ruby(format_args!("data type {name}"), "it is declared in Ruby");
        let subject = format_args!("the data type '{name}'");
        let interface = self.ask_ruby(
            subject,
            Some(&file),
            "data_types.interface",
            &[name.into(), path_value(&file)],
        )?;
        let alias = self.new_alias(name, &names::capitalize_segments(name), |this| {
            this.parse_type(&format!("Object[{{{interface}}}]"))
        });
        alias
            .map(Some)
            .map_err(|error| error!("the interface in {}: {}", file.display(), error.message()))
    }

    /// Nothing unless the object's type declares this function or derived attribute, and has a Ruby file.
    pub(crate) fn call_ruby_method(
        &mut self,
        object: &Object,
        method: &str,
        arguments: &[Value],
    ) -> Result<Option<Value>> {
        let definition = object.definition();
        let declares = |part| {
            definition
                .description()
                .get_str(part)
                .is_some_and(|members| members.get(method).is_some())
        };
        let name = names::canonical(definition.name());
        let plugin = (declares("functions") || declares("attributes")).then(|| {
            self.environment
                .modules()
                .plugin(&[PluginKind::DataType], &name)
        });
        let Some((_, _, file)) = plugin.flatten() else {
            return Ok(None);
        };
        let request = [
            Value::Object(object.clone()),
            method.into(),
            arguments.to_vec().into(),
        ];
        self.ask_ruby(
            format_args!("{}.{method}", definition.name()),
            Some(&file),
            "data_types.invoke",
            &request,
        )
        .map(Some)
    }
}
