//! The Ruby process, and the socket to it. Each message is its length in four bytes, then an array.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;

use std::time::Duration;

use bunraku_base::{Diagnostic, Result, bail, error};
use bunraku_system::signals::Signal;
use bunraku_system::{Child, Command, Environment, Stdio, network};
use bunraku_value::Value;

use crate::bytecode::Bytecode;
use crate::protocol::{FromRuby, Incoming};
use crate::wire::{self, Handles};
use crate::{Refusal, Setup, services};

/// How deep Ruby and Rust may call each other.
const DEPTH_LIMIT: usize = 200;
const MESSAGE_LIMIT: usize = 1 << 30;
/// A host that has been given more values by handle than this is not used for another compile.
const HANDLE_LIMIT: usize = 100_000;

/// Ruby's heap is made for short scripts, and would be collected every few milliseconds. Each has
/// its size for a host that may be kept, and for a run's, which then seldom collects at all.
const HEAP_SIZES: [(&str, &str, &str); 5] = [
    ("RUBY_GC_HEAP_0_INIT_SLOTS", "100000", "300000"),
    ("RUBY_GC_HEAP_1_INIT_SLOTS", "30000", "100000"),
    ("RUBY_GC_HEAP_2_INIT_SLOTS", "40000", "100000"),
    ("RUBY_GC_HEAP_3_INIT_SLOTS", "10000", "20000"),
    ("RUBY_GC_MALLOC_LIMIT", "16777216", "33554432"),
];

/// How long a host may take to end.
const ENDING_LIMIT: Duration = Duration::from_secs(10);

pub(crate) struct Link {
    /// `None` for a Ruby that has started us.
    child: Option<Child>,
    socket: BufReader<UnixStream>,
    timeout: Option<Duration>,
    handles: Handles,
    /// The errors that Ruby has been given during the outermost request. It knows each by its
    /// place.
    refusals: Vec<Diagnostic>,
    /// How many requests are running, one inside the other.
    depth: usize,
    /// Why the process is gone.
    failure: Option<Diagnostic>,
    pub bytecode: Option<Bytecode>,
}

/// Makes the request that is running fail, and so ends its process.
pub struct Hangup(UnixStream);

impl Hangup {
    pub fn hang_up(&self) {
        // It fails only if the socket is closed already.
        let _ = self.0.shutdown(Shutdown::Both);
    }
}

impl Link {
    /// The socket is Ruby's standard input at first. What plugins print goes to our standard error.
    pub fn open(program: &Path, setup: &Setup) -> io::Result<Self> {
        let timeout = setup.timeout;
        let (ours, theirs) = UnixStream::pair()?;
        set_timeout(&ours, timeout)?;
        // Ruby then waits in `poll`, as `receive` does.
        theirs.set_nonblocking(true)?;
        let our_stderr = io::stderr().as_fd().try_clone_to_owned()?;
        let mut ruby = Command::new(program);
        if let Some(settings) = &setup.settings {
            for (name, _) in std::env::vars_os() {
                let name = name.to_string_lossy();
                if settings.hides_from_plugins(&name) {
                    ruby = ruby.env_remove(&name);
                }
            }
            for (name, value) in settings.variables_for_plugins() {
                ruby = ruby.env(name, value.as_str());
            }
        }
        for (name, usual, for_a_run) in HEAP_SIZES {
            let size = if setup.sharing.is_of_a_run() {
                for_a_run
            } else {
                usual
            };
            ruby = ruby.env(name, size);
        }
        let child = ruby
            .args(["--disable-gems", "-EUTF-8", "-Ku", "-e", services::BOOT])
            .environment(Environment::Inherited)
            .isolation(setup.isolation)
            .spawn(
                OwnedFd::from(theirs).into(),
                our_stderr.into(),
                Stdio::inherit(),
            )?;
        Self::new(Some(child), ours, timeout).greeted()
    }

    /// For a Ruby that runs already, and has the other end of `socket`.
    pub fn adopt(socket: UnixStream) -> io::Result<Self> {
        Self::new(None, socket, None).greeted()
    }

    /// For a fork of this Ruby, which knows the same values by their handles.
    pub fn branch(&self, socket: UnixStream) -> Self {
        let mut link = Self::new(None, socket, None);
        link.handles = self.handles.clone();
        link
    }

    fn new(child: Option<Child>, socket: UnixStream, timeout: Option<Duration>) -> Self {
        Self {
            child,
            socket: BufReader::with_capacity(64 << 10, socket),
            timeout,
            handles: Handles::default(),
            refusals: Vec::new(),
            depth: 0,
            failure: None,
            bytecode: None,
        }
    }

    fn greeted(mut self) -> io::Result<Self> {
        self.send(services::first_sources())
            .map_err(io::Error::other)?;
        Ok(self)
    }

    /// Waits for Ruby's next word. False if it has closed the socket instead.
    pub fn has_more(&mut self) -> bool {
        self.failure.is_none() && self.socket.fill_buf().is_ok_and(|bytes| !bytes.is_empty())
    }

    pub fn hangup(&self) -> Result<Hangup> {
        let socket = self.socket.get_ref().try_clone();
        socket
            .map(Hangup)
            .map_err(|cause| error!("cannot reach Ruby: {cause}"))
    }

    pub fn is_running(&mut self) -> bool {
        self.failure.is_none() && self.child.as_mut().is_none_or(Child::is_running)
    }

    pub fn is_fit(&mut self) -> bool {
        self.handles.len() < HANDLE_LIMIT && self.is_running()
    }

    /// If this succeeds, [`end_request`](Self::end_request) must follow.
    pub fn begin_request(
        &mut self,
        handler: &str,
        arguments: Vec<Value>,
        timeout: Option<Duration>,
    ) -> Result<()> {
        if self.depth >= DEPTH_LIMIT {
            bail!(
                "Ruby plugins and Puppet code call each other deeper than the limit of \
                 {DEPTH_LIMIT}"
            );
        }
        if self.depth == 0 && timeout != self.timeout {
            set_timeout(self.socket.get_ref(), timeout).map_err(|cause| self.lost(&cause))?;
            self.timeout = timeout;
        }
        self.send(vec!["call".into(), handler.into(), arguments.into()])?;
        self.depth += 1;
        Ok(())
    }

    pub fn end_request(&mut self) {
        self.depth -= 1;
        if self.depth == 0 {
            self.refusals.clear();
            self.handles.end_loans();
            // A compile's process may exit without ending its Ruby.
            self.bytecode.iter_mut().for_each(Bytecode::save);
        }
    }

    /// Answers a question. A value that can't be sent becomes a refusal.
    pub fn answer(&mut self, answer: Result<Value, Refusal>) -> Result<()> {
        let refusal = match answer {
            Ok(value) => match self.send(vec!["ok".into(), value]) {
                Ok(()) => return Ok(()),
                Err(unsent) => Refusal::from(unsent),
            },
            Err(refusal) => refusal,
        };
        self.send(vec![
            "error".into(),
            refusal.class.name().into(),
            refusal.diagnostic.message().into(),
            self.refusals.len().into(),
        ])?;
        self.refusals.push(refusal.diagnostic);
        Ok(())
    }

    /// The error that Ruby was given under this number.
    pub fn refusal(&self, number: usize) -> Diagnostic {
        let known = self.refusals.get(number).cloned();
        known.unwrap_or_else(|| {
            error!("a plugin raised an error again that it kept from an earlier call")
        })
    }

    pub fn receive(&mut self) -> Result<Incoming> {
        self.check_is_running()?;
        // One who waits in `read` is also woken, for nothing, when the other side reads.
        if self.socket.buffer().is_empty() {
            network::await_input(self.socket.get_ref(), self.timeout)
                .map_err(|cause| self.lost(&cause))?;
        }
        let mut length = [0; 4];
        self.read_exact(&mut length)?;
        let length = u32::from_be_bytes(length) as usize;
        if length > MESSAGE_LIMIT {
            return Err(self.give_up(too_large("from")));
        }
        let mut frame = vec![0; length];
        self.read_exact(&mut frame)?;
        let message = wire::read(&frame, &self.handles).map_err(|error| self.give_up(error))?;
        Incoming::from_ruby(&message)
            .ok_or_else(|| self.give_up(error!("Ruby sent a message of an unknown kind")))
    }

    fn send(&mut self, fields: Vec<Value>) -> Result<()> {
        self.check_is_running()?;
        let mut frame = vec![0; 4];
        wire::write(&mut frame, &fields.into(), &mut self.handles)?;
        let length = frame.len() - 4;
        if length > MESSAGE_LIMIT {
            return Err(too_large("for"));
        }
        frame[..4].copy_from_slice(&(length as u32).to_be_bytes());
        let sent = self.socket.get_mut().write_all(&frame);
        sent.map_err(|cause| self.lost(&cause))
    }

    fn read_exact(&mut self, buffer: &mut [u8]) -> Result<()> {
        self.socket
            .read_exact(buffer)
            .map_err(|cause| self.lost(&cause))
    }

    fn check_is_running(&self) -> Result<()> {
        match &self.failure {
            Some(reason) => Err(reason.clone()),
            None => Ok(()),
        }
    }

    /// Gives the process up, after the socket has failed.
    fn lost(&mut self, cause: &io::Error) -> Diagnostic {
        if matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) {
            let seconds = self.timeout.unwrap_or_default().as_secs_f64();
            let error = error!("Ruby ran past the limit of {seconds} s");
            return self.give_up(error.hint("the setting plugin_timeout raises it"));
        }
        // It closed the socket, so it has ended or is about to. The pause lets its own status be
        // the one that shows, not that of our kill.
        std::thread::sleep(Duration::from_millis(20));
        let status = match self.child.as_mut().map(Child::try_wait) {
            Some(Ok(Some(status))) => status.to_string(),
            _ => cause.to_string(),
        };
        self.give_up(error!("the Ruby process ended ({status})"))
    }

    /// Ends the process. Every later use fails with the first reason.
    fn give_up(&mut self, reason: Diagnostic) -> Diagnostic {
        if let Some(child) = &mut self.child {
            child.stop(Signal::Kill);
        }
        self.failure.get_or_insert(reason).clone()
    }

    /// Ruby ends by itself when the socket closes, and first runs its `at_exit` blocks and finalizers.
    pub fn end(&mut self) {
        let socket = self.socket.get_mut();
        let is_ending = self.failure.is_none()
            && self.child.is_some()
            && socket.shutdown(Shutdown::Write).is_ok()
            && socket.set_read_timeout(Some(ENDING_LIMIT)).is_ok();
        // Its end of the socket stays open until the process is gone.
        if is_ending {
            let _ = io::copy(&mut socket.take(MESSAGE_LIMIT as u64), &mut io::sink());
        }
        self.give_up(error!("the run's Ruby process has ended"));
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.end();
    }
}

fn set_timeout(socket: &UnixStream, timeout: Option<Duration>) -> io::Result<()> {
    socket.set_read_timeout(timeout)?;
    socket.set_write_timeout(timeout)
}

/// `direction` is `for` or `from`.
fn too_large(direction: &str) -> Diagnostic {
    let megabytes = MESSAGE_LIMIT >> 20;
    error!("a value {direction} Ruby is larger than the limit of {megabytes} MB")
}
