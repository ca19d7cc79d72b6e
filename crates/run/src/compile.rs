//! A compile on this machine, without a server.

use std::sync::Arc;

use bunraku_base::{Level, Result};
use bunraku_compiler::{Compiled, Compiler, Environment, Node};
use bunraku_settings::keys;
use bunraku_site::environments;
use bunraku_store::{CatalogRecord, Store};

use crate::Context;

pub struct Compilation {
    pub compiled: Compiled,
    /// Kept for what needs its scopes afterwards: deferred calls, and `lookup --compile`.
    pub compiler: Compiler,
    /// There is one only with `storeconfigs`.
    store: Option<Arc<dyn Store>>,
}

impl Compilation {
    /// Compiles in `environment`, or in the one that the node's classifier names.
    pub fn run(cx: &Context, environment: Arc<Environment>, node: Node) -> Result<Self> {
        Self::run_with(cx, environment, node, Compiler::compile)
    }

    /// The same but quicker, for a caller that has the compiler run no code afterwards.
    pub fn run_only(cx: &Context, environment: Arc<Environment>, node: Node) -> Result<Self> {
        Self::run_with(cx, environment, node, Compiler::compile_only)
    }

    fn run_with(
        cx: &Context,
        mut environment: Arc<Environment>,
        node: Node,
        compile: fn(&mut Compiler) -> Result<Compiled>,
    ) -> Result<Self> {
        if let Some(assigned) = &node.classification.environment
            && assigned != environment.name()
        {
            let manifest = environment.options.manifest.clone();
            environment = environments::named(&cx.settings, assigned, manifest)?;
        }
        environment.list_plugins_ahead();
        let mut compiler = Compiler::new(environment, node, cx.log())?;
        let mut store = None;
        if cx.settings.get(keys::STORECONFIGS) {
            let opened = bunraku_store::open_or_create(&cx.settings, cx.log())?;
            compiler.use_store(opened.clone(), true);
            store = Some(opened);
        }
        if cx.settings.get(keys::PROFILE) {
            compiler.start_profile();
        }
        let compiled = compile(&mut compiler);
        // Also after a failure, which may have been slow to come.
        if let Some(profile) = compiler.profile() {
            cx.console.say(
                Level::Notice,
                format_args!("Profile of the compile\n{profile}\n{}", compiler.costs()),
            );
        }
        Ok(Self {
            compiled: compiled?,
            compiler,
            store,
        })
    }

    /// Stores the catalog with its exports, if `storeconfigs` is on.
    pub(crate) fn export(&self) -> Result<()> {
        let Some(store) = &self.store else {
            return Ok(());
        };
        store.save_catalog(&CatalogRecord {
            compiled: &self.compiled,
            transaction_uuid: None,
            job_id: None,
        })
    }
}
