//! Resource types and data types that modules declare in Ruby.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bunraku_base::{Level, Log, Result, Str, error, names};
use bunraku_catalog::schema::{Attribute, TypeSchema};
use bunraku_ruby::protocol::{FromRuby, PluginFile, Schema, SchemaReply};
use bunraku_ruby::{Host, Request};
use bunraku_value::{Hash, Object, Type, Value};
use parking_lot::{Mutex, MutexGuard};

use super::TypeCache;
use super::questions::out_of_place;
use crate::{Compiler, Environment, Flow, PluginKind, Unwind};

impl Environment {
    /// Nothing without the setting `plugin_cache`, or without Ruby.
    fn type_cache(&self) -> Option<MutexGuard<'_, TypeCache>> {
        let open = || {
            let folder = self.options.plugin_cache.as_ref()?;
            let programs = [
                bunraku_ruby::find_ruby(self.options.ruby.as_deref())?,
                std::env::current_exe().ok()?,
            ];
            let of_modules = self.modules().iter().map(|(_, root)| root.join("lib"));
            let libraries = self.own_libraries().chain(of_modules).collect();
            TypeCache::open(folder, libraries, &programs).map(Mutex::new)
        };
        Some(self.type_cache.get_or_init(open).as_ref()?.lock())
    }

    /// As `type_cache`, if something has needed it.
    fn opened_type_cache(&self) -> Option<MutexGuard<'_, TypeCache>> {
        Some(self.type_cache.get()?.as_ref()?.lock())
    }

    pub(crate) fn save_type_cache(&self, log: &dyn Log) {
        if let Some(mut cache) = self.opened_type_cache()
            && let Err(cause) = cache.save()
        {
            log.say(
                Level::Debug,
                format_args!("Resource types are not kept in plugin_cache: {cause}"),
            );
        }
    }

    /// Brings a new host to where it would be without the cache.
    pub(super) fn load_spared_types(&self, host: &Host, log: &dyn Log) -> Result<()> {
        let spared = self.opened_type_cache().map(|cache| cache.spared.clone());
        for name in spared.iter().flatten() {
            let request = Request::TypeSchema {
                name,
                lists_files: false,
            };
            host.call::<SchemaReply>(request, log, &mut |question| {
                Err(out_of_place(question).into())
            })?;
        }
        Ok(())
    }

    /// A provider of this type whose code declares an attribute. Reading the files spares most
    /// compiles from starting Ruby.
    fn provider_with_attributes(&self, type_name: &str) -> Option<PathBuf> {
        let declares = |file: &PathBuf| {
            let code = self.files.read(file).unwrap_or_default();
            let code = String::from_utf8_lossy(&code);
            code.contains("newparam") || code.contains("newproperty")
        };
        self.provider_folders(type_name)
            .flat_map(|folder| {
                let names = self.files.names_in(&folder).into_iter();
                names.map(move |name| folder.join(name))
            })
            .filter(|file| self.files.is_file(file))
            .find(declares)
    }

    fn provider_folders(&self, type_name: &str) -> impl Iterator<Item = PathBuf> {
        let own = self
            .own_libraries()
            .map(move |library| library.join("puppet/provider").join(type_name));
        let of_modules = self.modules().provider_folders(type_name).iter().cloned();
        own.filter(|folder| self.files.is_folder(folder))
            .chain(of_modules)
    }
}

impl Compiler {
    pub(crate) fn ruby_schema(&mut self, name: &str, file: &Path) -> Result<TypeSchema> {
        bunraku_ruby::check_not_world_writable(&self.environment.locate(file))?;
        let Schema {
            mut attributes,
            isomorphic,
            title_patterns,
        } = self.declared_schema(name, file)?;
        // In Puppet a type gains this attribute with its first provider, and none has loaded here.
        if self.environment.provider_folders(name).next().is_some()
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
            isomorphic,
            title_patterns,
        })
    }

    /// A built-in type's schema, with the attributes that modules' providers add to it.
    pub(crate) fn with_added_attributes(
        &mut self,
        builtin: Arc<TypeSchema>,
    ) -> Result<Arc<TypeSchema>> {
        let Some(file) = self.environment.provider_with_attributes(&builtin.name) else {
            return Ok(builtin);
        };
        bunraku_ruby::check_not_world_writable(&file)?;
        let mut extended = TypeSchema::clone(&builtin);
        let is_new = |one: &Attribute| {
            builtin
                .attributes
                .iter()
                .all(|known| known.name != one.name)
        };
        let declared = self.declared_schema(&builtin.name, &file)?.attributes;
        extended
            .attributes
            .extend(declared.into_iter().filter(is_new));
        Ok(Arc::new(extended))
    }

    fn declared_schema(&mut self, name: &str, file: &Path) -> Result<Schema> {
        let environment = self.environment.clone();
        // A host that is running loads the type in any case: other plugins may lean on what that
        // brings.
        if !self.ruby.lease.has_host()
            && let Some(mut cache) = environment.type_cache()
            && let Some(known) = cache.get(file).as_ref().and_then(Schema::from_ruby)
        {
            cache.spared.push(name.into());
            return Ok(known);
        }
        self.profiler.note_ruby(
            format_args!("resource type {name}"),
            "its attributes are declared in Ruby",
        );
        let request = Request::TypeSchema {
            name,
            lists_files: environment.type_cache().is_some(),
        };
        let subject = format_args!("the resource type '{name}'");
        let reply: SchemaReply = self
            .ask_ruby(subject, Some(file), request)
            .map_err(Unwind::into_diagnostic)?;
        if let Some(loaded) = &reply.files
            && let Some(mut cache) = environment.type_cache()
        {
            cache.add(file, &reply.as_sent, loaded);
        }
        Ok(reply.schema)
    }

    /// For the parameters of each of some resources of a module's type, why every agent would refuse
    /// them. It is `None` where that is not certain.
    pub fn refusals_in_ruby(&mut self, name: &str, resources: &[Hash]) -> Result<Vec<Option<Str>>> {
        let subject = format_args!("the resource type '{name}'");
        self.ask_ruby(subject, None, Request::TypeRefusals { name, resources })
            .map_err(Unwind::into_diagnostic)
    }

    pub(crate) fn ruby_data_type(&mut self, name: &Str) -> Result<Option<Type>> {
        let Some((_, _, file)) = self
            .environment
            .modules()
            .plugin(&[PluginKind::DataType], name)
        else {
            return Ok(None);
        };
        let file = self.environment.locate(&file).into_owned();
        bunraku_ruby::check_not_world_writable(&file)?;
        self.profiler
            .note_ruby(format_args!("data type {name}"), "it is declared in Ruby");
        let subject = format_args!("the data type '{name}'");
        let request = Request::DataTypeInterface(PluginFile { name, file: &file });
        let interface: Option<Str> = self
            .ask_ruby(subject, Some(&file), request)
            .map_err(Unwind::into_diagnostic)?;
        // A type without an interface is an object without attributes.
        let interface = interface.unwrap_or_default();
        let alias = self.new_alias(name, &names::capitalize_segments(name), |this| {
            this.parse_type(&format!("Object[{{{interface}}}]"))
        });
        alias
            .map(Some)
            .map_err(|error| error!("the interface in {}: {}", file.display(), error.message()))
    }

    /// Nothing unless the object's type declares this function or derived attribute, and has a Ruby
    /// file.
    pub(crate) fn call_ruby_method(
        &mut self,
        object: &Object,
        method: &str,
        arguments: &[Value],
    ) -> Flow<Option<Value>> {
        let definition = object.definition();
        let declares = |part| {
            definition
                .description()
                .get_str(part)
                .is_some_and(|members| members.get(method).is_some())
        };
        if !declares("functions") && !declares("attributes") {
            return Ok(None);
        }
        let name = names::canonical(definition.name());
        let modules = self.environment.modules();
        let Some((_, _, file)) = modules.plugin(&[PluginKind::DataType], &name) else {
            return Ok(None);
        };
        let request = Request::InvokeMethod {
            object,
            method,
            arguments,
        };
        let subject = format_args!("{}.{method}", definition.name());
        self.ask_ruby(subject, Some(&file), request).map(Some)
    }
}
