//! The catalogs of a server's known nodes, beside those that Puppet gives.

mod from_puppet;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bunraku_base::{Map, Result, Source, Str};
use bunraku_compiler::{Compiled, Compiler, Environment, Node};
use bunraku_pki::Certificate;
use bunraku_settings::{Settings, keys};
use bunraku_site::known_nodes::KnownNodes;
use bunraku_site::{environments, nodes};
use bunraku_store::Store;
use bunraku_value::{Hash, Value};
use parking_lot::Mutex;
use rayon::prelude::*;

use self::from_puppet::{PuppetCatalogs, Resources};
use crate::verdict::some_of;
use crate::{Doctor, Verdict, own_resources, unread_log};

const KEEP_PUPPET: &str = "change the code so that both agree, or keep this server on Puppet";

struct Comparison<'a> {
    settings: &'a Settings,
    verdict: &'a Verdict,
    known: KnownNodes,
    store: Option<Arc<dyn Store>>,
    from_puppet: PuppetCatalogs<'a>,
    server_facts: Hash,
    environments: Mutex<Map<Str, Arc<Environment>>>,
    /// The nodes of each fault.
    faults: Mutex<BTreeMap<String, Vec<Str>>>,
    compared: AtomicUsize,
}

pub(crate) fn check(settings: &Settings, doctor: &Doctor<'_>, verdict: &Verdict) {
    let check = verdict.check("catalogs");
    let log = unread_log();
    // Our own store is not Puppet's, and even to open it may write to it.
    let has_puppetdb = settings.get(keys::CONFDIR).join("puppetdb.conf").exists();
    let mut store = None;
    if has_puppetdb {
        match bunraku_store::open(settings, log.clone()) {
            Ok(opened) => store = Some(opened),
            Err(error) => return check.failed(&error, "mend puppetdb.conf"),
        }
    }
    let known = match known_nodes(settings, store.as_ref()) {
        Ok(known) => known,
        Err(error) => {
            let message = format_args!("no node was compiled: {}", error.message());
            return check.advise(
                message,
                "try again once agents have run against this server",
            );
        }
    };
    let mut names = Vec::from_iter(known.names().cloned());
    names.retain(|name| doctor.nodes.is_match(name).unwrap_or(true));
    let comparison = Comparison {
        settings,
        verdict,
        known,
        from_puppet: PuppetCatalogs::new(settings, &*log, store.clone()),
        store,
        server_facts: nodes::facts_of_server(settings),
        environments: Mutex::default(),
        faults: Mutex::default(),
        compared: AtomicUsize::new(0),
    };
    let done = AtomicUsize::new(0);
    names.par_iter().for_each(|name| {
        (doctor.progress)(done.fetch_add(1, Ordering::Relaxed), names.len(), name);
        let faults = comparison.faults_of(name);
        for fault in faults.unwrap_or_else(|error| vec![error.to_string()]) {
            comparison
                .faults
                .lock()
                .entry(fault)
                .or_default()
                .push(name.clone());
        }
    });
    for (fault, mut nodes) in comparison.faults.into_inner() {
        nodes.sort();
        check.unsafe_since(format_args!("{fault}; on {}", some_of(&nodes)), KEEP_PUPPET);
    }
    if let Some(fault) = comparison.from_puppet.query_fault() {
        check.failed(fault, "mend PuppetDB, and try again");
    }
    if let Some(advice) = comparison.from_puppet.advice() {
        check.advise(
            advice,
            "let this server's certificate post to /puppet/v4/catalog in auth.conf, and try again",
        );
    }
    let compared = comparison.compared.into_inner();
    check.covered(format_args!(
        "{} nodes compiled, {compared} of them beside Puppet's",
        names.len()
    ));
}

fn known_nodes(settings: &Settings, store: Option<&Arc<dyn Store>>) -> Result<KnownNodes> {
    if let Some(store) = store {
        return KnownNodes::in_store(store);
    }
    let [json, yaml] =
        [keys::SERVER_DATADIR, keys::YAMLDIR].map(|key| settings.get(key).join("facts"));
    KnownNodes::in_folder(&json).or_else(|error| KnownNodes::in_folder(&yaml).or(Err(error)))
}

impl Comparison<'_> {
    fn faults_of(&self, name: &Str) -> Result<Vec<String>> {
        let node = self.node(name)?;
        let environment = self.environment_of(&node)?;
        let theirs = self.from_puppet.catalog(&node, environment.name());
        let (ours, theirs): (Compiled, _) = match (self.compile(&environment, &node), theirs) {
            (Err(_), Some(Err(_))) => {
                self.compared.fetch_add(1, Ordering::Relaxed);
                let cure = "mend its code, and try again";
                let message = format_args!("{name} does not compile, with Puppet either");
                self.verdict.check("catalogs").advise(message, cure);
                return Ok(Vec::new());
            }
            (Err(error), _) => return Err(error.context("Bunraku fails")),
            (Ok(_), Some(Err(error))) => {
                return Err(error.context("Puppet fails, and Bunraku does not"));
            }
            (Ok(ours), theirs) => (ours, theirs.transpose()?),
        };
        if *name == self.settings.get(keys::CERTNAME) {
            own_resources::check(&ours.catalog, self.verdict);
        }
        let Some(theirs) = theirs else {
            return Ok(Vec::new());
        };
        self.compared.fetch_add(1, Ordering::Relaxed);
        let first = theirs.in_same_form(&ours)?;
        let mut faults = differences(&first, &theirs.resources);
        if !faults.is_empty() {
            // What depends on the time or on chance differs between two of our own compiles too.
            let second = theirs.in_same_form(&self.compile(&environment, &node)?)?;
            faults = &faults - &differences(&first, &second);
        }
        let in_words = |fault: Difference| format!("{fault} in {}", theirs.origin.name());
        Ok(faults.into_iter().map(in_words).collect())
    }

    /// Cached facts lack what the node's certificate says, which the CA still has.
    fn node(&self, name: &str) -> Result<Node> {
        let mut node = self.known.node(self.settings, &self.server_facts, name)?;
        let signed = self
            .settings
            .get(keys::SIGNEDDIR)
            .join(format!("{name}.pem"));
        if self.store.is_none() && signed.exists() {
            let extensions = Source::read_with(&signed, Certificate::from_pem)?.extensions;
            node.trusted
                .insert("extensions", Hash::from_iter(extensions));
        }
        Ok(node)
    }

    fn environment_of(&self, node: &Node) -> Result<Arc<Environment>> {
        let asked = || {
            node.facts
                .get_str("agent_specified_environment")?
                .as_str()
                .map(Str::from)
        };
        let name = node.classification.environment.clone().or_else(asked);
        let name = name.filter(|name| environments::exists(self.settings, name));
        let name = name.unwrap_or_else(|| self.settings.get(keys::ENVIRONMENT));
        let mut loaded = self.environments.lock();
        if let Some(known) = loaded.get(&name) {
            return Ok(known.clone());
        }
        let environment = environments::named(self.settings, &name, None)?;
        loaded.insert(name, environment.clone());
        Ok(environment)
    }

    fn compile(&self, environment: &Arc<Environment>, node: &Node) -> Result<Compiled> {
        let mut compiler = Compiler::new(environment.clone(), node.clone(), unread_log())?;
        if let Some(store) = &self.store {
            compiler.use_store(store.clone(), self.settings.get(keys::STORECONFIGS));
        }
        compiler.compile()
    }
}

/// The start of a sentence that ends with "in Puppet Server's catalog". It holds no value, which
/// may be a secret.
type Difference = String;

fn differences(ours: &Resources, theirs: &Resources) -> BTreeSet<Difference> {
    let mut found = BTreeSet::new();
    for resource in ours.keys().chain(theirs.keys()) {
        match (ours.get(resource), theirs.get(resource)) {
            (Some(ours), Some(theirs)) => {
                let names = ours.keys().chain(theirs.keys());
                let differing = names.filter(|name: &&Value| ours.get(*name) != theirs.get(*name));
                found.extend(differing.map(|name| format!("{name} of {resource} is different")));
            }
            (Some(_), None) => {
                found.insert(format!("{resource} is missing"));
            }
            _ => {
                found.insert(format!("{resource} is only"));
            }
        }
    }
    found
}
