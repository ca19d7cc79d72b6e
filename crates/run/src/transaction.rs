//! From the settings and the environment to what a transaction is given.

use std::sync::Arc;

use bunraku_apply::{Functions, Options, RubyPlugins};
use bunraku_base::names::lowercase;
use bunraku_base::{Log, Result, Str};
use bunraku_compiler::{Compiler, Environment, Node};
use bunraku_settings::{Section, Settings, keys};
use bunraku_site::environments::native_is_on;
use bunraku_value::{Hash, Object, Value};

/// Where programs are looked for. The folders of root's tools are among them even under cron.
pub fn search_path(settings: &Settings) -> String {
    let mut path = match settings.get(keys::PATH) {
        Some(path) => path.into(),
        None => std::env::var("PATH").unwrap_or_else(|_| "/usr/local/bin:/usr/bin:/bin".into()),
    };
    for folder in ["/usr/sbin", "/sbin"] {
        if !path.split(':').any(|known| known == folder) {
            path = format!("{path}:{folder}");
        }
    }
    path
}

fn diff_command(settings: &Settings) -> Option<Vec<Str>> {
    let program = settings.get(keys::DIFF);
    let arguments = settings.get(keys::DIFF_ARGS);
    match (program.as_str(), arguments.as_str()) {
        ("diff", "-u") => None,
        ("", _) => Some(Vec::new()),
        (program, arguments) => {
            let words = [program].into_iter().chain(arguments.split_whitespace());
            Some(words.map(Str::from).collect())
        }
    }
}

pub(crate) fn options(settings: &Settings) -> Options {
    let tags = |key| -> Vec<_> {
        settings
            .get::<bunraku_settings::kind::CommaText>(key)
            .iter()
            .map(|tag| lowercase(tag))
            .collect()
    };
    let mut options = Options {
        noop: settings.get(keys::NOOP),
        show_diff: settings.get(keys::SHOW_DIFF),
        diff_command: diff_command(settings),
        default_schedules: settings.get(keys::DEFAULT_SCHEDULES),
        tags: tags(keys::TAGS),
        skip_tags: tags(keys::SKIP_TAGS),
        ignore_schedules: settings.get(keys::IGNORESCHEDULES),
        preprocess_deferred: settings.get(keys::PREPROCESS_DEFERRED),
        keep_pending_refresh: settings.get(keys::KEEP_PENDING_REFRESH),
        exclude_unchanged_resources: settings.get(keys::EXCLUDE_UNCHANGED_RESOURCES),
        trace_evaluation: settings.get(keys::EVALTRACE),
        graph_directory: None,
        state_file: Some(settings.get(keys::STATEFILE)),
        state_ttl: settings.limit(keys::STATETTL).unwrap_or_default(),
        transaction_store: None,
        client_bucket: settings.get(keys::CLIENTBUCKETDIR),
        digest_algorithm: settings.get(keys::DIGEST_ALGORITHM),
        lens_directories: vec![settings.get(keys::LIBDIR).join("augeas/lenses")],
        path: search_path(settings),
        use_twins: native_is_on(),
        jobs: settings.get(keys::JOBS).max(1),
        batch_packages: settings.get(keys::BATCH_PACKAGES),
    };
    if settings.get(keys::GRAPH) {
        options.graph_directory = Some(settings.get(keys::GRAPHDIR));
    }
    if settings.section == Section::Agent {
        options.transaction_store = Some(settings.get(keys::TRANSACTIONSTOREFILE));
    }
    options
}

/// The Ruby types and providers of an environment's modules and libraries.
pub(crate) fn plugins(environment: &Arc<Environment>, log: Arc<dyn Log>) -> RubyPlugins {
    let setup = environment.ruby_setup();
    let environment = environment.clone();
    let parse_type = move |text: &str| {
        let node = Node::local("", Hash::default());
        Compiler::new(environment.clone(), node, log.clone())?.parse_type(text)
    };
    RubyPlugins::new(setup, Arc::new(parse_type))
}

/// Makes the calls of `Deferred` values. Most catalogs have none, so a compiler is made only then.
pub(crate) struct DeferredCalls<'a> {
    compiler: Option<Compiler>,
    make_compiler: Box<dyn Fn() -> Result<Compiler> + 'a>,
}

impl<'a> DeferredCalls<'a> {
    /// `compiler` is the one that made the catalog, if that was here.
    pub fn new(
        compiler: Option<Compiler>,
        make_compiler: impl Fn() -> Result<Compiler> + 'a,
    ) -> Self {
        Self {
            compiler,
            make_compiler: Box::new(make_compiler),
        }
    }
}

impl Functions for DeferredCalls<'_> {
    fn call(&mut self, name: &str, arguments: Vec<Value>) -> Result<Value> {
        let compiler = match &mut self.compiler {
            Some(compiler) => compiler,
            empty => empty.insert((self.make_compiler)()?),
        };
        bunraku_functions::resolve_deferred(compiler, &Object::deferred(name, arguments).into())
    }
}
