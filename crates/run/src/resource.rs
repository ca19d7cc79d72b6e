//! `resource`: looking at this machine's resources, and changing one.

use std::sync::Arc;

use bunraku_apply::{Declaration, Transaction, inspect};
use bunraku_base::Result;
use bunraku_catalog::{Catalog, Kind, Report, Resource};
use bunraku_compiler::{Compiler, Environment};
use bunraku_settings::keys;
use bunraku_site::nodes;
use bunraku_system::random;
use bunraku_value::Hash;

use crate::local::Local;
use crate::transaction::DeferredCalls;
use crate::{Context, facts};

/// This machine, with the types and providers of an environment.
pub struct Machine<'a> {
    cx: &'a Context,
    environment: Arc<Environment>,
    local: Local<'a>,
}

impl<'a> Machine<'a> {
    pub fn new(cx: &'a Context, environment: Arc<Environment>) -> Result<Self> {
        let facts = facts::gather(
            &cx.settings,
            &facts::module_roots(&environment),
            &*cx.console,
        )?;
        Self::with_facts(cx, environment, facts)
    }

    /// With the built-in types and core facts alone, so that a custom fact may ask it.
    pub fn bare(cx: &'a Context) -> Result<Self> {
        let mut settings = cx.settings.clone();
        settings.set(keys::LIBDIR, "$vardir/no_plugins");
        let environment = crate::agent::synced_plugins_only(&settings)?;
        Self::with_facts(cx, environment, facts::core(&settings, &*cx.console))
    }

    fn with_facts(cx: &'a Context, environment: Arc<Environment>, facts: Hash) -> Result<Self> {
        let mut local = Local::new(cx, &environment, facts)?;
        // The state belongs to the agent's runs.
        local.options.state_file = None;
        Ok(Self {
            cx,
            environment,
            local,
        })
    }

    /// The current state of `one`, or of every resource of the type.
    pub fn inspect(&self, type_name: &str, one: Option<Declaration>) -> Result<Vec<Declaration>> {
        inspect(
            type_name,
            one,
            &self.local.options,
            self.local.services(&*self.cx.console),
        )
    }

    /// Applies a catalog of this one resource.
    pub fn change(&self, declared: &Declaration) -> Result<Report> {
        let resource = Resource {
            reference: declared.reference.clone(),
            kind: Kind::CompilableType,
            exported: false,
            location: None,
            tags: declared.tags.clone(),
            parameters: declared.parameters.clone().into(),
            sensitive_parameters: declared.sensitive.clone(),
        };
        let environment = self.environment.name();
        let catalog = Catalog {
            resources: vec![resource],
            environment: environment.clone(),
            ..Catalog::default()
        };
        let name = self.cx.settings.get(keys::CERTNAME);
        let mut functions = DeferredCalls::new(None, || {
            let node = nodes::local(&self.cx.settings, &name, self.local.facts.clone())?;
            Compiler::new(self.environment.clone(), node, self.cx.log())
        });
        let services = self.local.services(&*self.cx.console);
        let transaction = Transaction::new(catalog, &self.local.options, services, &mut functions)?;
        let mut report = Report::new(name.clone(), environment.clone(), random::uuid());
        transaction.run(&mut report)?;
        Ok(report)
    }
}
