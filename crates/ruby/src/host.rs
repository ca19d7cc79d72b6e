//! One Ruby process, and the calls that go back and forth.

use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bunraku_base::{
    Diagnostic, DiagnosticKind, Level, Location, Log, Result, Str, bail, error, with_stack,
};
use bunraku_value::{Hash, Value};

use crate::wire::{self, Handles};
use crate::{find_ruby, services};

/// How deep Ruby and Rust may call each other.
const DEPTH_LIMIT: usize = 200;
const MESSAGE_LIMIT: usize = 1 << 30;
/// A host that has been given more values by handle than this is not used for another compile.
const HANDLE_LIMIT: usize = 100_000;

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
    /// `Puppet[name]`.
    pub settings: Settings,
}

pub type Settings = Arc<dyn Fn(&str) -> Option<Value> + Send + Sync>;

/// Answers what Ruby asks while a request runs: the question's name, and its arguments.
pub type Serve<'a> = &'a mut dyn FnMut(&str, &[Value]) -> Result<Value, Refusal>;

/// An error for Ruby. If Ruby lets it pass, the caller gets the same diagnostic back.
pub struct Refusal {
    /// The class of the exception.
    pub class: &'static str,
    pub diagnostic: Diagnostic,
}

impl From<Diagnostic> for Refusal {
    fn from(diagnostic: Diagnostic) -> Self {
        Self {
            class: "Puppet::ParseError",
            diagnostic,
        }
    }
}

pub struct Host {
    pub(crate) setup: Setup,
    link: Mutex<Link>,
}

/// Never locked while a question is served, since that may call Ruby again.
struct Link {
    child: Child,
    socket: BufReader<UnixStream>,
    handles: Handles,
    refusals: Vec<Diagnostic>,
    depth: usize,
    /// Why the process is gone.
    failure: Option<Diagnostic>,
}

impl Host {
    /// `purpose` names what needs Ruby, for the error when there is none.
    pub fn start(setup: Setup, purpose: &str, log: &dyn Log) -> Result<Self> {
        let Some(program) = find_ruby(setup.program.as_deref()) else {
            let place = setup
                .program
                .as_ref()
                .map_or("on this machine".into(), |path| {
                    format!("at {}", path.display())
                });
            return Err(error!("{purpose} needs Ruby, and there is none {place}").of_kind(DiagnosticKind::RubyUnavailable)
                .hint("install Ruby 3.1 or later (apt install ruby, dnf install ruby), or name one with the setting ruby_path"));
        };
        let link = Link::open(&program, setup.timeout)
            .map_err(|cause| Diagnostic::io("start", &program, &cause))?;
        let host = Self {
            setup,
            link: Mutex::new(link),
        };
        let text = |path: &PathBuf| Value::from(path.to_string_lossy().as_ref());
        let modules: Hash = host
            .setup
            .modules
            .iter()
            .map(|(name, root)| (name, text(root)))
            .collect();
        let arguments = [
            log.enabled(Level::Debug).into(),
            (&host.setup.environment).into(),
            modules.into(),
            host.setup.libraries.iter().map(text).collect(),
        ];
        host.call("process.start", &arguments, log, &mut |question, _| {
            bail!("Ruby asked '{question}' too early")
        })
        .map_err(|error| {
            error
                .of_kind(DiagnosticKind::RubyUnavailable)
                .context(format_args!(
                    "{purpose} needs Ruby, and {} did not start",
                    program.display()
                ))
        })?;
        Ok(host)
    }

    fn link(&self) -> MutexGuard<'_, Link> {
        self.link.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether it is still worth keeping for other work.
    pub fn is_fit(&self) -> bool {
        let mut link = self.link();
        link.failure.is_none()
            && link.handles.len() < HANDLE_LIMIT
            && matches!(link.child.try_wait(), Ok(None))
    }

    /// Runs the Ruby handler `file.method`.
    pub fn call(
        &self,
        request: &str,
        arguments: &[Value],
        log: &dyn Log,
        serve: Serve<'_>,
    ) -> Result<Value> {
        {
            let mut link = self.link();
            if link.depth >= DEPTH_LIMIT {
                bail!(
                    "Ruby plugins and Puppet code call each other deeper than the limit of {DEPTH_LIMIT}"
                );
            }
            link.send(&["call".into(), request.into(), arguments.to_vec().into()])?;
            link.depth += 1;
        }
        let result = with_stack(|| self.await_answer(log, serve));
        let mut link = self.link();
        link.depth -= 1;
        if link.depth == 0 {
            link.refusals.clear();
        }
        result
    }

    fn await_answer(&self, log: &dyn Log, serve: Serve<'_>) -> Result<Value> {
        loop {
            let message = self.link().receive()?;
            let (kind, fields) = message
                .as_slice()
                .split_first()
                .ok_or_else(|| error!("Ruby sent an empty message"))?;
            match (kind.as_str(), fields) {
                (Some("ok"), [value]) => return Ok(value.clone()),
                (Some("error"), [report]) => return Err(self.link().diagnostic(report)),
                (Some("tell"), [Value::Str(news), Value::Array(arguments)]) => {
                    drop(serve(news, arguments))
                }
                (Some("log"), fields) => services::log(fields, log),
                (Some("call"), [Value::Str(question), Value::Array(arguments)]) => {
                    let answer = match services::answer(self, question, arguments) {
                        Some(answer) => answer.map_err(Refusal::from),
                        None => serve(question, arguments),
                    };
                    self.link().reply(answer)?;
                }
                _ => {
                    return Err(self
                        .link()
                        .give_up(error!("Ruby sent a message of an unknown kind")));
                }
            }
        }
    }
}

impl Link {
    /// The socket is Ruby's standard input at first. What plugins print goes to our standard error.
    fn open(program: &std::path::Path, timeout: Option<Duration>) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(timeout)?;
        ours.set_write_timeout(timeout)?;
        let child = Command::new(program)
            .args(["--disable-gems", "-EUTF-8", "-Ku", "-e", services::BOOT])
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::from(io::stderr().as_fd().try_clone_to_owned()?))
            .spawn()?;
        let (handles, refusals) = Default::default();
        let mut link = Self {
            child,
            socket: BufReader::with_capacity(64 << 10, ours),
            handles,
            refusals,
            depth: 0,
            failure: None,
        };
        link.send(&services::first_sources())
            .map_err(io::Error::other)?;
        Ok(link)
    }

    fn send(&mut self, fields: &[Value]) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let mut frame = vec![0; 4];
        wire::write(&mut frame, &fields.to_vec().into(), &mut self.handles)?;
        let length = frame.len() - 4;
        if length > MESSAGE_LIMIT {
            bail!(
                "a value for Ruby is larger than the limit of {} MB",
                MESSAGE_LIMIT >> 20
            );
        }
        frame[..4].copy_from_slice(&(length as u32).to_be_bytes());
        self.socket
            .get_mut()
            .write_all(&frame)
            .map_err(|cause| self.lost(&cause))
    }

    fn reply(&mut self, answer: Result<Value, Refusal>) -> Result<()> {
        let refusal = match answer.and_then(|value| Ok(self.send(&["ok".into(), value])?)) {
            Ok(()) => return Ok(()),
            Err(refusal) => refusal,
        };
        self.send(&[
            "error".into(),
            refusal.class.into(),
            refusal.diagnostic.message().into(),
            self.refusals.len().into(),
        ])?;
        self.refusals.push(refusal.diagnostic);
        Ok(())
    }

    fn receive(&mut self) -> Result<Value> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let mut length = [0; 4];
        self.socket
            .read_exact(&mut length)
            .map_err(|cause| self.lost(&cause))?;
        let length = u32::from_be_bytes(length) as usize;
        if length > MESSAGE_LIMIT {
            return Err(self.give_up(error!(
                "a value from Ruby is larger than the limit of {} MB",
                MESSAGE_LIMIT >> 20
            )));
        }
        let mut frame = vec![0; length];
        self.socket
            .read_exact(&mut frame)
            .map_err(|cause| self.lost(&cause))?;
        wire::read(&frame, &self.handles).map_err(|error| self.give_up(error))
    }

    /// From Ruby's report of an exception. The error's own place is left for the code that called the plugin.
    fn diagnostic(&self, report: &Value) -> Diagnostic {
        let field = |name| report.get(name).filter(|value| !value.is_undef());
        if let Some(ours) =
            field("token").and_then(|token| self.refusals.get(token.as_int()? as usize))
        {
            return ours.clone();
        }
        let line = field("line").and_then(Value::as_int).unwrap_or_default() as u32;
        let place = field("file").map(|file| Location::Line {
            file: file.to_string().into(),
            line,
        });
        let error = Diagnostic::new(field("message").map(Value::to_string).unwrap_or_default())
            .related(place, "raised in Ruby");
        field("hint")
            .into_iter()
            .fold(error, |error, hint| error.hint(hint.to_string()))
    }

    fn lost(&mut self, cause: &io::Error) -> Diagnostic {
        if matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) {
            let seconds = self
                .socket
                .get_ref()
                .read_timeout()
                .ok()
                .flatten()
                .unwrap_or_default()
                .as_secs_f64();
            return self.give_up(
                error!("Ruby ran past the limit of {seconds} s")
                    .hint("the setting plugin_timeout raises it"),
            );
        }
        // It closed the socket, so it has ended or is about to. The pause lets its own status be the one that shows.
        std::thread::sleep(Duration::from_millis(20));
        let status = self
            .child
            .try_wait()
            .ok()
            .flatten()
            .map_or_else(|| cause.to_string(), |status| status.to_string());
        self.give_up(error!("the Ruby process ended ({status})"))
    }

    fn give_up(&mut self, reason: Diagnostic) -> Diagnostic {
        self.stop();
        self.failure.get_or_insert(reason).clone()
    }

    fn stop(&mut self) {
        // Both fail only if the process is gone already.
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.stop();
    }
}
