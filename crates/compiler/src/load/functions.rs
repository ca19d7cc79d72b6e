//! What a function's name stands for.

use std::sync::Arc;

use bunraku_base::{Result, Str, error};

use crate::function::{Function, Native};
use crate::{Compiler, PluginKind};

const FUNCTION_PLUGINS: [PluginKind; 2] = [PluginKind::Function, PluginKind::LegacyFunction];

impl Compiler {
    pub(crate) fn function(&mut self, name: &str) -> Result<Function> {
        if let Some(found) = self.find_function(name)? {
            return Ok(found);
        }
        let modules = self.environment.modules();
        let builtins = (self.environment.options.library.builtins)().map(|builtin| -> &str { builtin.name });
        let known = builtins.chain(FUNCTION_PLUGINS.into_iter().flat_map(|kind| modules.plugin_names(kind)));
        let error = error!("unknown function '{name}'").suggest(name, known);
        Err(if name.contains("::") { self.say_where_expected(error, "functions", name) } else { error })
    }

    pub(crate) fn find_function(&mut self, name: &str) -> Result<Option<Function>> {
        if let Some(known) = self.loaded.functions.get(name) {
            return Ok(Some(known.clone()));
        }
        let name = Str::from(name);
        let found = match self.environment.functions.get(&name) {
            Some(known) => Some(known),
            None => self.load_function(&name)?.map(|found| self.environment.functions.keep(name.clone(), found)),
        };
        self.loaded.functions.extend(found.clone().map(|found| (name, found)));
        Ok(found)
    }

    fn load_function(&mut self, name: &Str) -> Result<Option<Function>> {
        if let Some(builtin) = (self.environment.options.library.builtins)().find(|builtin| builtin.name == name) {
            let signatures = self.parse_signatures(builtin.signatures)?;
            return Ok(Some(Function::Builtin(Arc::new(Native { declaration: builtin, signatures }))));
        }
        if let Some(code) = self.loaded.site_functions.get(name) {
            return Ok(Some(Function::Language(code.clone())));
        }
        if let Some(plugin) = self.load_plugin_function(name)? {
            return Ok(Some(plugin));
        }
        Ok(self.lone_definition("functions", name)?.map(Function::Language))
    }

    fn load_plugin_function(&mut self, name: &str) -> Result<Option<Function>> {
        let environment = self.environment.clone();
        let Some((_, _, file)) = environment.modules().plugin(&FUNCTION_PLUGINS, name) else { return Ok(None) };
        let ruby = std::fs::read(&file).ok().filter(|_| environment.options.native);
        match ruby.and_then(|ruby| (environment.options.library.twin)(name, &ruby)) {
            Some(twin) => {
                let signatures = self.parse_signatures(twin.signatures)?;
                Ok(Some(Function::Twin(Arc::new(Native { declaration: twin, signatures }))))
            }
            None => {
                Err(error!("the function '{name}' is written in Ruby ({}), which is not supported", file.display()))
            }
        }
    }
}
