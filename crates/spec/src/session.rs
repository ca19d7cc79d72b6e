//! Answers one RSpec process, for as long as it runs.

use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use bunraku_base::{
    CollectedLog, DiagnosticKind, Level, Log, Map, PUPPET_VERSION, Record, Result, Set, Source,
    Str, bail, error,
};
use bunraku_catalog::Reference;
use bunraku_compiler::{Classification, Compiled, Compiler, Environment, FunctionOrigin, Node};
use bunraku_ruby::protocol::Topic;
use bunraku_ruby::{Host, Question, Refusal, RunProcess, Setup};
use bunraku_settings::Settings;
use bunraku_value::{Hash, Value, hash};

use crate::catalogs::{self, KeptCatalog};
use crate::questions::{CatalogQuestion, EnvironmentRequest, Example, SuiteQuestion};
use crate::{environments, failure};

const FACT_TIMEOUT: Duration = Duration::from_secs(30);
/// That of a main thread. Deeper recursion gets more as it goes.
const STACK_SIZE: usize = 8 << 20;

/// Serves the Ruby at the other end of `socket` until it closes that.
pub fn serve(socket: UnixStream) -> Result<()> {
    Session::new(RunProcess::adopt(socket)?, environments::bare_settings())?.run()
}

/// What a compile says, for the specs that look at Puppet's log.
#[derive(Default)]
struct Messages(CollectedLog);

impl Log for Messages {
    fn write(&self, record: Record) {
        self.0.write(record);
    }

    fn enabled(&self, level: Level) -> bool {
        level != Level::Debug
    }
}

impl Messages {
    fn take(&self) -> Value {
        let described = |record: Record| {
            hash! {
                "level" => record.level.name(),
                "message" => record.diagnostic.message(),
                "source" => record.source.as_str(),
            }
        };
        self.0.take().into_iter().map(described).collect()
    }
}

struct Session {
    /// The compile that answers what plugins ask between compiles. It goes first, since its end is
    /// a request to Ruby.
    open: Option<Compiler>,
    /// What `open` is made from when a plugin asks and there is none.
    latest: Option<(Arc<Environment>, Node)>,
    environments: Vec<Arc<Environment>>,
    facts: Map<usize, Hash>,
    catalogs: Map<usize, KeptCatalog>,
    /// The resources that Ruby has been told of, for coverage.
    counted: Set<Reference>,
    messages: Arc<Messages>,
    settings: Settings,
    host: Rc<Host>,
    process: RunProcess,
}

impl Session {
    fn new(process: RunProcess, settings: Settings) -> Result<Self> {
        let setup = Setup {
            settings: Some(settings.clone().into()),
            sharing: process.sharing(),
            ..Setup::bare(None)
        };
        Ok(Self {
            open: None,
            latest: None,
            environments: Vec::new(),
            facts: Map::default(),
            catalogs: Map::default(),
            counted: Set::default(),
            messages: Arc::default(),
            settings,
            host: Host::attending(setup)?.into(),
            process,
        })
    }

    fn run(mut self) -> Result<()> {
        let messages = self.messages.clone();
        loop {
            let host = self.host.clone();
            if !host.attend(&*messages, &mut |question| self.answer(question))? {
                return Ok(());
            }
        }
    }

    fn answer(&mut self, question: &Question) -> Result<Value, Refusal> {
        let answer = match &question.topic {
            Topic::Suite(arguments) => match SuiteQuestion::read(&question.name, arguments) {
                Some(question) => self.answer_of_suite(question).map_err(Refusal::from),
                None => bail!("'{}' does not take these arguments", question.name),
            },
            Topic::Run(_) => {
                let error = error!("'{}', which only a run of an agent has", question.name);
                Err(error.of_kind(DiagnosticKind::Unsupported).into())
            }
            _ => self.compiler()?.answer_spec(question),
        };
        answer.map_err(failure::of_call)
    }

    fn answer_of_suite(&mut self, question: SuiteQuestion) -> Result<Value> {
        Ok(match question {
            SuiteQuestion::Environment(request) => self.add_environment(&request)?,
            SuiteQuestion::KeepFacts { number, facts } => {
                self.facts.insert(number, facts);
                Value::Undef
            }
            SuiteQuestion::Compile {
                number,
                example,
                only_exported,
                module,
            } => {
                let coverable = self.keep_catalog(number, &example, only_exported, module);
                self.report(&example, coverable)
            }
            SuiteQuestion::Open(example) => {
                let opened = self.keep_open(&example);
                self.report(&example, opened)
            }
            SuiteQuestion::Function(name) => self
                .compiler()?
                .function_origin(&name)?
                .map(origin_data)
                .into(),
            SuiteQuestion::Outcome {
                function,
                signature,
                result,
            } => {
                self.compiler()?
                    .ruby_outcome(&function, signature, result)?;
                Value::Undef
            }
            SuiteQuestion::Log => self.messages.take(),
            SuiteQuestion::MachineFacts => machine_facts(&*self.messages).into(),
            SuiteQuestion::Branch(path) => self.branch(&path)?,
            SuiteQuestion::Catalog(number, question) => self.answer_of_catalog(number, question)?,
        })
    }

    fn answer_of_catalog(&mut self, number: usize, question: CatalogQuestion) -> Result<Value> {
        let kept = self.catalogs.get_mut(&number);
        let kept = kept.ok_or_else(|| error!("there is no catalog {number}"))?;
        Ok(match question {
            CatalogQuestion::Find(reference) => kept.find(&reference)?,
            CatalogQuestion::Resource(index) => kept.resource(index)?,
            CatalogQuestion::References => kept.references(),
            CatalogQuestion::Outline => kept.outline(),
            CatalogQuestion::Validate => {
                let environment = kept.environment.clone();
                let mut compiler =
                    Compiler::new(environment, Node::default(), self.messages.clone())?;
                kept.validate(&mut compiler)?
            }
            CatalogQuestion::Relate(automatic) => {
                kept.relate(&automatic);
                Value::Undef
            }
            CatalogQuestion::Cycles => kept.cycles(),
            CatalogQuestion::Precedes(first, second) => {
                kept.relations().precedes(first, second).into()
            }
            CatalogQuestion::Notifies(first, second) => {
                kept.relations().notifies(first, second).into()
            }
        })
    }

    fn compiler(&mut self) -> Result<&mut Compiler> {
        let compiler = match (self.open.take(), self.latest.clone()) {
            (Some(open), _) => open,
            (None, Some((environment, node))) => {
                Compiler::new(environment, node, self.messages.clone())?
            }
            (None, None) => bail!("there is no environment yet"),
        };
        Ok(self.open.insert(compiler))
    }

    fn add_environment(&mut self, request: &EnvironmentRequest) -> Result<Value> {
        let options = environments::options(request, &self.settings)?;
        let environment = environments::open(options, &self.process)?;
        let setup = environment.ruby_setup();
        let text = |path: PathBuf| Value::from(&*path.to_string_lossy());
        let modules = setup.modules.iter().cloned();
        let modules: Hash = modules.map(|(name, root)| (name, text(root))).collect();
        let load_path: Value = setup.load_path().map(text).collect();
        let number = self.environments.len();
        self.host = Host::attending(setup)?.into();
        self.latest = Some((environment.clone(), Node::default()));
        self.environments.push(environment);
        Ok(hash! { "number" => number, "modules" => modules, "load_path" => load_path }.into())
    }

    fn compile(&mut self, example: &Example) -> Result<(Compiler, Compiled, Node)> {
        self.open = None;
        self.messages.0.take();
        let (Some(shared), Some(facts)) = (
            self.environments.get(example.environment),
            self.facts.get(&example.facts),
        ) else {
            bail!("the example's environment or facts are not known");
        };
        let node = node_of(example, facts);
        self.latest = Some((shared.clone(), node.clone()));
        let code = Source::inline("spec", example.code.as_str());
        let environment = if environments::defines_alias(&code) {
            environments::open(shared.options.clone(), &self.process)?
        } else {
            shared.clone()
        };
        let mut compiler = Compiler::new(environment, node.clone(), self.messages.clone())?;
        for name in &example.stubs {
            compiler.use_stub(name)?;
        }
        for (module, file) in example.module_configs.iter() {
            compiler.use_module_config(module.to_string().into(), file.as_str().map(PathBuf::from));
        }
        let compiled = compiler.compile_code(code)?;
        Ok((compiler, compiled, node))
    }

    fn keep_open(&mut self, example: &Example) -> Result<Value> {
        let (compiler, ..) = self.compile(example)?;
        self.open = Some(compiler);
        Ok(Value::Undef)
    }

    /// Gives the resources that count for coverage, but for those that Ruby knows already.
    fn keep_catalog(
        &mut self,
        number: usize,
        example: &Example,
        only_exported: bool,
        module: Option<Str>,
    ) -> Result<Value> {
        let (mut compiler, compiled, node) = self.compile(example)?;
        let mut catalog = catalogs::chosen_part(compiled, only_exported);
        catalogs::resolve_deferred(&mut compiler, &mut catalog.resources)?;
        let kept = KeptCatalog::new(catalog, compiler, node);
        let mut new = Vec::new();
        for reference in kept.coverable(module.as_deref()) {
            if !self.counted.contains(reference) {
                self.counted.insert(reference.clone());
                new.push(Value::from(reference.to_text()));
            }
        }
        self.catalogs.insert(number, kept);
        Ok(new.into())
    }

    /// What Ruby is told of a compile.
    fn report(&self, example: &Example, outcome: Result<Value>) -> Value {
        let mut report = match outcome {
            Ok(result) => hash! { "result" => result },
            Err(error) => hash! { "failure" => failure::of_compile(&error, &example.node) },
        };
        report.insert("log", self.messages.take());
        report.into()
    }

    fn branch(&self, path: &str) -> Result<Value> {
        let socket =
            UnixStream::connect(path).map_err(|cause| error!("cannot reach {path}: {cause}"))?;
        let process = self
            .process
            .branch(socket)
            .ok_or_else(|| error!("the Ruby process has ended"))?;
        let settings = self.settings.clone();
        // If this fails, its socket closes, and the fork says so.
        let work = move || {
            Session::new(process, settings)
                .and_then(Session::run)
                .is_ok()
        };
        let thread = std::thread::Builder::new().stack_size(STACK_SIZE);
        thread
            .spawn(work)
            .map_err(|cause| error!("cannot start a thread: {cause}"))?;
        Ok(Value::Undef)
    }
}

fn origin_data(origin: FunctionOrigin) -> Hash {
    match origin {
        FunctionOrigin::Ruby { file, is_legacy } => hash! {
            "kind" => if is_legacy { "legacy" } else { "modern" },
            "file" => file.to_string_lossy().as_ref(),
        },
        FunctionOrigin::Builtin => hash! { "kind" => "builtin" },
        FunctionOrigin::Language => hash! { "kind" => "language" },
    }
}

fn node_of(example: &Example, facts: &Hash) -> Node {
    let mut trusted = Node::trusted("remote", &example.node, example.extensions.clone());
    trusted.insert("external", example.external.clone());
    let mut server_facts = hash! { "serverversion" => PUPPET_VERSION };
    for (name, fact) in [
        ("servername", "networking.fqdn"),
        ("serverip", "networking.ip"),
    ] {
        if let Some(value) = bunraku_facts::query(facts, fact) {
            server_facts.insert(name, value.clone());
        }
    }
    Node {
        name: example.node.clone(),
        facts: facts.clone(),
        trusted,
        server_facts,
        classification: Classification {
            parameters: example.parameters.clone(),
            ..Classification::default()
        },
    }
}

/// The core facts, for the specs of custom facts and providers. No cloud is asked.
fn machine_facts(log: &dyn Log) -> Hash {
    let options = bunraku_facts::Options {
        config: bunraku_facts::Config::default(),
        external_dirs: Vec::new(),
        custom_dirs: Vec::new(),
        timeout: FACT_TIMEOUT,
        puppet: None,
        ruby: None,
        run_setup: None,
        native: true,
        cloud: false,
    };
    bunraku_facts::gather(&options, log).with_legacy()
}
