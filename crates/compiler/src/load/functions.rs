//! What a function's name stands for.

use std::path::PathBuf;
use std::sync::Arc;

use bunraku_base::{Result, Str, error};

use crate::function::{Function, Native};
use crate::ruby::RubyFunction;
use crate::{Compiler, Environment, PluginKind};

const FUNCTION_PLUGINS: [PluginKind; 2] = [PluginKind::Function, PluginKind::LegacyFunction];

impl Compiler {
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
        let error = error!("unknown function '{name}'").suggest(name, known);
        Err(if name.contains("::") {
            self.say_where_expected(error, "functions", name)
        } else {
            error
        })
    }

    pub(crate) fn find_function(&mut self, name: &str) -> Result<Option<Function>> {
        if let Some(known) = self.loaded.functions.get(name) {
            return Ok(Some(known.clone()));
        }
        if !name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_:-".contains(&byte))
        {
            return Ok(None);
        }
        let name = Str::from(name);
        let found = match self.environment.functions.get(&name) {
            Some(known) => Some(known),
            None => self
                .load_function(&name)?
                .map(|found| self.environment.functions.keep(name.clone(), found)),
        };
        self.loaded
            .functions
            .extend(found.clone().map(|found| (name, found)));
        Ok(found)
    }

    fn load_function(&mut self, name: &Str) -> Result<Option<Function>> {
        if let Some(code) = self.loaded.site_functions.get(name) {
            return Ok(Some(Function::Language(code.clone())));
        }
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
            .lone_definition("functions", name)?
            .map(Function::Language))
    }

    fn load_plugin_function(&mut self, name: &str) -> Result<Option<Function>> {
        let environment = self.environment.clone();
        let Some((kind, file)) = environment.function_plugin(name) else {
            return Ok(None);
        };
        let text = std::fs::read(&file)
            .ok()
            .filter(|_| environment.options.native);
        let ruby = Arc::new(RubyFunction::new(name, kind, file));
        Ok(Some(
            match text.and_then(|text| (environment.options.library.twin)(name, &text)) {
                Some(twin) => {
                    let signatures = self.parse_signatures(twin.signatures)?;
                    Function::Twin(
                        Arc::new(Native {
                            declaration: twin,
                            signatures,
                        }),
                        ruby,
                    )
                }
                None => Function::Ruby(ruby),
            },
        ))
    }
}

impl Environment {
    /// The environment's own `lib` and the agent's synced plugins come before the modules.
    fn function_plugin(&self, name: &str) -> Option<(PluginKind, PathBuf)> {
        let is_own = !name.contains("::") || name.starts_with("environment::");
        let libraries = is_own
            .then(|| self.options.folder.join("lib"))
            .into_iter()
            .chain(self.options.libraries.iter().cloned());
        let mut files = libraries
            .flat_map(|library| FUNCTION_PLUGINS.map(|kind| (kind, kind.file(&library, name))));
        files.find(|(_, file)| file.is_file()).or_else(|| {
            self.modules()
                .plugin(&FUNCTION_PLUGINS, name)
                .map(|(kind, _, file)| (kind, file))
        })
    }
}
