//! What a function's name stands for. In order: one that a manifest defines, a built-in one, a
//! module's Ruby or its twin, and a file in `functions/`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bunraku_base::{Result, Str, error};

use crate::environment::CodeFolder;
use crate::function::{Function, Native, Twin};
use crate::ruby::RubyFunction;
use crate::{Compiler, Environment, PluginKind};

const FUNCTION_PLUGINS: [PluginKind; 2] = [PluginKind::Function, PluginKind::LegacyFunction];

/// The built-in functions that Puppet writes against the legacy interface.
const LEGACY_IN_PUPPET: [&str; 15] = [
    "create_resources",
    "digest",
    "fail",
    "file",
    "fqdn_rand",
    "generate",
    "inline_template",
    "md5",
    "realize",
    "sha1",
    "sha256",
    "shellquote",
    "sprintf",
    "tagged",
    "template",
];

impl Compiler {
    /// As `find_function`, with an error that suggests a name.
    pub(crate) fn function(&mut self, name: &str) -> Result<Function> {
        if let Some(found) = self.find_function(name)? {
            return Ok(found);
        }
        let modules = self.environment.modules();
        let builtins =
            (self.environment.options.library.builtins)().map(|builtin| -> &str { builtin.name });
        let known = builtins.chain(
            FUNCTION_PLUGINS
                .into_iter()
                .flat_map(|kind| modules.plugin_names(kind)),
        );
        let error = error!("unknown function '{name}'")
            .of_unknown_name(name)
            .suggest(name, known)
            .phrased_whole(format_args!(
                "Evaluation Error: Unknown function: '{name}'."
            ));
        Err(if name.contains("::") {
            self.environment
                .say_where_expected(error, CodeFolder::Functions, name)
        } else {
            error
        })
    }

    /// Asks this compile's table, then the environment's, and only then the disk.
    pub(crate) fn find_function(&mut self, name: &str) -> Result<Option<Function>> {
        if let Some(known) = self.loaded.functions.get(name) {
            return Ok(Some(known.clone()));
        }
        // A name from `call()` or a plugin becomes part of a path.
        if !name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_:-".contains(&byte))
        {
            return Ok(None);
        }
        // The main manifest of a spec differs from compile to compile, so the environment keeps
        // nothing of it.
        if let Some(code) = self.loaded.site_functions.get(name) {
            return Ok(Some(Function::Language(code.clone())));
        }
        let name = Str::from(name);
        let found = match self.environment.functions.get(&name) {
            Some(known) => known,
            None => match self.load_function(&name)? {
                Some(new) => self.environment.functions.keep(name.clone(), new),
                None => return Ok(None),
            },
        };
        self.loaded.functions.insert(name, found.clone());
        Ok(Some(found))
    }

    /// A legacy function that a spec has defined takes the place of any but a modern one.
    pub fn use_stub(&mut self, name: &str) -> Result<()> {
        let gives_way = match self.find_function(name)? {
            Some(Function::Ruby(ruby) | Function::Twin(_, ruby)) => ruby.is_legacy(),
            Some(Function::Builtin(_)) => LEGACY_IN_PUPPET.contains(&name),
            Some(Function::Language(_)) => false,
            None => true,
        };
        if gives_way {
            self.loaded
                .functions
                .insert(name.into(), Function::Ruby(RubyFunction::stub(name).into()));
        }
        Ok(())
    }

    fn load_function(&mut self, name: &Str) -> Result<Option<Function>> {
        // Puppet has it only with PuppetDB's package, so a site without that may have its own.
        let gives_way = name == "puppetdb_query" && !self.environment.options.tasks;
        if gives_way && let Some(plugin) = self.load_plugin_function(name)? {
            return Ok(Some(plugin));
        }
        if let Some(builtin) =
            (self.environment.options.library.builtins)().find(|builtin| builtin.name == name)
        {
            let signatures = self.parse_signatures(builtin.signatures)?;
            return Ok(Some(Function::Builtin(Arc::new(Native {
                declaration: builtin,
                signatures,
            }))));
        }
        if let Some(plugin) = self.load_plugin_function(name)? {
            return Ok(Some(plugin));
        }
        Ok(self
            .lone_definition(CodeFolder::Functions, name)?
            .map(Function::Language))
    }

    fn load_plugin_function(&mut self, name: &str) -> Result<Option<Function>> {
        let environment = self.environment.clone();
        let Some((kind, file)) = environment.function_plugin(name) else {
            return Ok(None);
        };
        let twin = environment.twin_of(name, &file);
        let file = environment.locate(&file).into_owned();
        let ruby = Arc::new(RubyFunction::new(name, kind, file));
        let Some(declaration) = twin else {
            return Ok(Some(Function::Ruby(ruby)));
        };
        let signatures = self.parse_signatures(declaration.signatures)?;
        let native = Arc::new(Native {
            declaration,
            signatures,
        });
        Ok(Some(Function::Twin(native, ruby)))
    }
}

impl Environment {
    /// The environment's own `lib` and the agent's synced plugins come before the modules.
    fn function_plugin(&self, name: &str) -> Option<(PluginKind, PathBuf)> {
        let mut libraries = self.options.libraries.clone();
        if !name.contains("::") || name.starts_with("environment::") {
            libraries.insert(0, self.options.folder.join("lib"));
        }
        for library in &libraries {
            for kind in FUNCTION_PLUGINS {
                let file = kind.file(library, name);
                if self.files.is_file(&file) {
                    return Some((kind, file));
                }
            }
        }
        let (kind, _, file) = self.modules().plugin(&FUNCTION_PLUGINS, name)?;
        Some((kind, file))
    }

    fn twin_of(&self, name: &str, file: &Path) -> Option<&'static Twin> {
        if !self.options.native {
            return None;
        }
        let read_helper = |path: &str| self.files.read(&file.with_file_name(path)).ok();
        (self.options.library.twin)(name, &self.files.read(file).ok()?, &read_helper)
    }
}
