//! One Ruby process, and the calls that go back and forth.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bunraku_base::{
    Diagnostic, DiagnosticKind, Level, Log, Record, Result, Str, bail, error, with_stack,
};
use bunraku_settings::Settings;
use bunraku_system::{Isolation, Watch};
use bunraku_value::Value;
use parking_lot::MutexGuard;

use crate::link::{Hangup, Link};
use crate::protocol::{Addressee, FromRuby, Incoming};
use crate::shared::Process;
use crate::{Question, Request, Sharing, locate, services};

const INSTALL_RUBY: &str = "install Ruby 2.7 or later (apt install ruby, dnf install ruby), or name \
                            one with the setting ruby_path";

/// How to start a host.
#[derive(Clone)]
pub struct Setup {
    /// The setting that names a Ruby.
    pub program: Option<PathBuf>,
    /// How long Ruby may run without a word.
    pub timeout: Option<Duration>,
    pub environment: Str,
    /// Each module's name and folder. Their `lib` folders go on the load path.
    pub modules: Vec<(Str, PathBuf)>,
    /// Further folders for the load path, such as an agent's synced plugins.
    pub libraries: Vec<PathBuf>,
    pub settings: Option<Arc<Settings>>,
    pub sharing: Sharing,
    /// If it is on, it is told of each file that a plugin loads or looks for.
    pub watch: Arc<Watch>,
    pub isolation: Isolation,
}

impl Setup {
    /// For Ruby that belongs to no environment.
    pub fn bare(program: Option<PathBuf>) -> Self {
        Self {
            program,
            timeout: None,
            environment: "production".into(),
            modules: Vec::new(),
            libraries: Vec::new(),
            settings: None,
            sharing: Sharing::default(),
            watch: Arc::default(),
            isolation: Isolation::default(),
        }
    }

    /// The `lib` folders, in the order in which Ruby searches them.
    pub fn load_path(&self) -> impl Iterator<Item = PathBuf> {
        let of_modules = self.modules.iter().map(|(_, root)| root.join("lib"));
        let folders = self.libraries.iter().cloned().chain(of_modules);
        folders.map(|folder| self.watch.release().locate(&folder).into_owned())
    }

    /// The content of the first file on the load path that has this relative path.
    pub fn library_file(&self, path: &str) -> Option<Vec<u8>> {
        self.expect_plugins(Path::new(path).parent().unwrap_or(Path::new("")));
        let mut files = self.load_path().map(|library| library.join(path));
        self.watch.read(&files.find(|file| file.is_file())?).ok()
    }

    /// From now on, a new file in this folder of any library is a change.
    pub(crate) fn expect_plugins(&self, folder: &Path) {
        if self.watch.is_on() {
            for library in self.load_path() {
                self.watch.expect_names(&library, folder);
            }
        }
    }

    /// The file `FOLDER/NAME.rb` on the load path. `name` may come from a catalog, so it must not
    /// lead out of the folder.
    pub fn find_plugin(&self, folder: &str, name: &str) -> Option<PathBuf> {
        let is_word_byte = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
        if !name.bytes().all(is_word_byte) {
            return None;
        }
        let file = format!("{folder}/{name}.rb");
        self.load_path()
            .map(|library| library.join(&file))
            .find(|path| path.is_file())
    }
}

/// Answers what Ruby asks while a request runs.
pub type Serve<'a> = &'a mut dyn FnMut(&Question) -> Result<Value, Refusal>;

/// An error for Ruby. If Ruby lets it pass, the caller gets the same diagnostic back.
pub struct Refusal {
    pub class: ExceptionClass,
    pub diagnostic: Diagnostic,
}

/// The exception that a refusal raises in Ruby, where a plugin may rescue it.
#[derive(Clone, Copy)]
pub enum ExceptionClass {
    ParseError,
    LookupError,
    /// `break()` in a lambda.
    StopIteration,
    /// `not_found` of a lookup context.
    NotFound,
    /// No signature fits. Only a spec sees this and the next two.
    ArgumentError,
    /// An error in Puppet code.
    PreformattedError,
    DuplicateResource,
}

impl ExceptionClass {
    pub fn name(self) -> &'static str {
        match self {
            Self::ParseError => "Puppet::ParseError",
            Self::LookupError => "Puppet::DataBinding::LookupError",
            Self::StopIteration => "StopIteration",
            Self::NotFound => "Puppet::LookupContext::NotFound",
            Self::ArgumentError => "ArgumentError",
            Self::PreformattedError => "Puppet::PreformattedError",
            Self::DuplicateResource => "Puppet::Resource::Catalog::DuplicateResourceError",
        }
    }
}

impl From<Diagnostic> for Refusal {
    fn from(diagnostic: Diagnostic) -> Self {
        Self {
            class: ExceptionClass::ParseError,
            diagnostic,
        }
    }
}

/// A running Ruby. Unless it is a run's, it is ended when this is dropped.
pub struct Host {
    setup: Setup,
    process: Arc<Process>,
}

impl Host {
    /// A Ruby that does not start, as one that is too old does not, is passed over for the next.
    /// `purpose` names what needs Ruby, for the error when none will do.
    pub fn start(setup: Setup, purpose: &str, log: &dyn Log) -> Result<Self> {
        if let Some(process) = setup.sharing.running() {
            let host = Self { setup, process };
            return host.introduce(log).map(|()| host);
        }
        let mut first_failure = None;
        for program in locate::candidates(setup.program.as_deref()) {
            match Self::start_program(&program, setup.clone(), purpose, log) {
                Ok(host) => return Ok(host),
                Err(failure) => first_failure = first_failure.or(Some(failure)),
            }
        }
        let failure = first_failure.unwrap_or_else(|| no_ruby(&setup, purpose));
        Err(failure
            .of_kind(DiagnosticKind::RubyUnavailable)
            .hint(INSTALL_RUBY))
    }

    fn start_program(program: &Path, setup: Setup, purpose: &str, log: &dyn Log) -> Result<Self> {
        let link = Link::open(program, &setup)
            .map_err(|cause| Diagnostic::io("start", program, &cause))?;
        let process = Process::new(link);
        let host = Self { setup, process };
        if let Err(error) = host.introduce(log) {
            let subject = format!(
                "{purpose} needs Ruby, and {} did not start",
                program.display()
            );
            return Err(error.context(subject));
        }
        host.setup.sharing.offer(&host.process);
        Ok(host)
    }

    /// Tells Ruby where its plugins are.
    fn introduce(&self, log: &dyn Log) -> Result<()> {
        let request = Request::Start {
            logs_debug: log.enabled(Level::Debug),
            environment: &self.setup.environment,
            modules: &self.setup.modules,
            load_path: &self.setup.load_path().collect::<Vec<_>>(),
            is_watched: self.setup.watch.is_on(),
        };
        self.call_alone(request, log)
    }

    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// The same process, for another release of the same plugins.
    pub fn moved(&self, setup: Setup, log: &dyn Log) -> Result<Self> {
        let process = self.process.clone();
        let host = Self { setup, process };
        host.introduce(log).map(|()| host)
    }

    /// For another thread, since a request that is running holds the host.
    pub fn hangup(&self) -> Result<Hangup> {
        self.link().hangup()
    }

    /// Whether it is still worth keeping for other work.
    pub fn is_fit(&self) -> bool {
        self.link().is_fit()
    }

    /// Runs a request, and has `serve` answer what Ruby asks meanwhile. The variant of [`Request`]
    /// says what `R` is.
    pub fn call<R: FromRuby>(
        &self,
        request: Request<'_>,
        log: &dyn Log,
        serve: Serve<'_>,
    ) -> Result<R> {
        let (handler, arguments) = request.encode();
        let _turn = self.process.turn.lock();
        self.link()
            .begin_request(handler, arguments, self.setup.timeout)?;
        let reply = with_stack(|| self.await_reply(log, serve));
        self.link().end_request();
        in_shape(&reply?, handler)
    }

    /// Has Ruby run these requests one after the other, without waiting for us in between.
    /// `attend` is given the position of each, and must take its [`Reply`].
    pub fn call_each<'r>(
        &self,
        requests: impl Iterator<Item = Request<'r>>,
        log: &dyn Log,
        mut attend: impl FnMut(usize, Reply<'_>),
    ) -> Result<()> {
        let (handlers, calls): (Vec<_>, Vec<Value>) = requests
            .map(Request::encode)
            .map(|(handler, arguments)| (handler, vec![handler.into(), arguments.into()].into()))
            .unzip();
        let _turn = self.process.turn.lock();
        self.link()
            .begin_request("process.serve_each", calls, self.setup.timeout)?;
        for (position, handler) in handlers.into_iter().enumerate() {
            attend(
                position,
                Reply {
                    host: self,
                    handler,
                },
            );
        }
        let end = self.await_reply(log, &mut too_early);
        self.link().end_request();
        end.map(drop)
    }

    /// As [`call`](Self::call), for a request during which the caller has nothing to answer.
    pub fn call_alone<R: FromRuby>(&self, request: Request<'_>, log: &dyn Log) -> Result<R> {
        self.call(request, log, &mut too_early)
    }

    fn link(&self) -> MutexGuard<'_, Link> {
        self.process.link.lock()
    }

    fn await_reply(&self, log: &dyn Log, serve: Serve<'_>) -> Result<Value> {
        loop {
            if let Some(reply) = self.take_message(log, serve)? {
                return Ok(reply);
            }
        }
    }

    /// For a Ruby that has started us, and so asks while no request runs. `setup` must share it.
    pub fn attending(setup: Setup) -> Result<Self> {
        let process = setup.sharing.running();
        let process = process.ok_or_else(|| error!("the Ruby process has ended"))?;
        Ok(Self { setup, process })
    }

    /// Has `serve` answer such a Ruby's next question. False once that Ruby has gone.
    pub fn attend(&self, log: &dyn Log, serve: Serve<'_>) -> Result<bool> {
        if !self.link().has_more() {
            return Ok(false);
        }
        match self.take_message(log, serve)? {
            Some(_) => bail!("Ruby sent a reply to no request"),
            None => Ok(true),
        }
    }

    /// Gives a reply, and deals with any other message.
    fn take_message(&self, log: &dyn Log, serve: Serve<'_>) -> Result<Option<Value>> {
        let message = self.link().receive()?;
        let answer = match message {
            Incoming::Reply(value) => return Ok(Some(value)),
            Incoming::Raised(error) => return Err(error),
            Incoming::Refused(number) => return Err(self.link().refusal(number)),
            Incoming::Log {
                level,
                message,
                source,
            } => {
                if log.enabled(level) {
                    let record = Record::new(level, Diagnostic::new(message));
                    log.write(Record { source, ..record });
                }
                return Ok(None);
            }

            Incoming::Ask(Ok(Addressee::Caller(question))) => serve(&question),
            Incoming::Ask(Ok(Addressee::Host(question))) => {
                let bytecode = &mut self.link().bytecode;
                services::answer(&self.setup, bytecode, question).map_err(Refusal::from)
            }
            Incoming::Ask(Err(malformed)) => Err(malformed.into()),
        };
        self.link().answer(answer)?;
        Ok(None)
    }
}

/// The reply to one request of [`Host::call_each`].
#[must_use]
pub struct Reply<'a> {
    host: &'a Host,
    handler: &'static str,
}

impl Reply<'_> {
    /// Waits for it, as [`Host::call`] does.
    pub fn take<R: FromRuby>(self, log: &dyn Log, serve: Serve<'_>) -> Result<R> {
        in_shape(&self.host.await_reply(log, serve)?, self.handler)
    }
}

/// The reply is not shown in the error, since it may hold a secret.
fn in_shape<R: FromRuby>(reply: &Value, handler: &str) -> Result<R> {
    R::from_ruby(reply).ok_or_else(|| error!("Ruby's reply to '{handler}' has the wrong shape"))
}

fn too_early(question: &Question) -> Result<Value, Refusal> {
    bail!("Ruby asked '{}' too early", question.name)
}

fn no_ruby(setup: &Setup, purpose: &str) -> Diagnostic {
    let place = match &setup.program {
        Some(path) => format!("at {}", path.display()),
        None => "on this machine".into(),
    };
    error!("{purpose} needs Ruby, and there is none {place}")
}
