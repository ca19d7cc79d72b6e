//! One Ruby process for all the parts of a node's run, as in Puppet: its facts, its functions and
//! its providers.

use std::os::unix::net::UnixStream;
use std::sync::{Arc, Weak};

use bunraku_base::{Result, error};
use parking_lot::{Mutex, ReentrantMutex};

use crate::link::Link;

/// A Ruby process, which several hosts may use.
pub(crate) struct Process {
    /// Held for the whole of a request, so that other threads wait for its end.
    pub turn: ReentrantMutex<()>,
    /// Never locked while a question is served, since that may call Ruby again.
    pub link: Mutex<Link>,
}

impl Process {
    pub fn new(link: Link) -> Arc<Self> {
        Arc::new(Self {
            turn: ReentrantMutex::new(()),
            link: Mutex::new(link),
        })
    }
}

type Slot = Mutex<Option<Arc<Process>>>;

/// Owns the process of a run, which the first host to need it starts. Dropping this ends it.
#[derive(Default)]
pub struct RunProcess(Arc<Slot>);

impl RunProcess {
    /// A Ruby that has started us, as RSpec does, and has the other end of `socket`.
    pub fn adopt(socket: UnixStream) -> Result<Self> {
        let link = Link::adopt(socket).map_err(|cause| error!("cannot reach Ruby: {cause}"))?;
        Ok(Self::of(link))
    }

    /// A fork of that Ruby, which will have the other end of `socket`.
    pub fn branch(&self, socket: UnixStream) -> Option<Self> {
        let process = self.0.lock().clone()?;
        let link = process.link.lock().branch(socket);
        Some(Self::of(link))
    }

    fn of(link: Link) -> Self {
        Self(Arc::new(Mutex::new(Some(Process::new(link)))))
    }

    /// For [`Setup::sharing`](crate::Setup::sharing).
    pub fn sharing(&self) -> Sharing {
        Sharing(Arc::downgrade(&self.0))
    }

    /// The next host starts a new process, and so loads its plugins anew.
    pub fn end(&self) {
        if let Some(process) = self.0.lock().take() {
            process.link.lock().end();
        }
    }
}

impl Drop for RunProcess {
    fn drop(&mut self) {
        self.end();
    }
}

/// Leads a host to the process of a run. By default there is none, and it starts its own.
#[derive(Clone, Default)]
pub struct Sharing(Weak<Slot>);

impl Sharing {
    pub(crate) fn is_of_a_run(&self) -> bool {
        self.0.strong_count() > 0
    }

    pub(crate) fn running(&self) -> Option<Arc<Process>> {
        let process = self.0.upgrade()?.lock().clone()?;
        let is_running = process.link.lock().is_running();
        is_running.then_some(process)
    }

    pub(crate) fn offer(&self, process: &Arc<Process>) {
        if let Some(slot) = self.0.upgrade() {
            *slot.lock() = Some(process.clone());
        }
    }
}
