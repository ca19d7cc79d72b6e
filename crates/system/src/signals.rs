//! Sending and receiving signals.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use bunraku_base::{Diagnostic, Result, error};
use rustix::process::{Pid, Signal as Raw, kill_process};
use signal_hook::flag;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    ChildEnded,
    HangUp,
    Interrupt,
    Kill,
    Terminate,
    User1,
    User2,
}

/// The two that ask a program to stop: Ctrl-C, and what `kill` and systemd send.
pub const STOP_SIGNALS: [Signal; 2] = [Signal::Interrupt, Signal::Terminate];

impl From<Signal> for Raw {
    fn from(signal: Signal) -> Self {
        match signal {
            Signal::ChildEnded => Self::CHILD,
            Signal::HangUp => Self::HUP,
            Signal::Interrupt => Self::INT,
            Signal::Kill => Self::KILL,
            Signal::Terminate => Self::TERM,
            Signal::User1 => Self::USR1,
            Signal::User2 => Self::USR2,
        }
    }
}

impl Signal {
    fn number(self) -> i32 {
        Raw::from(self).as_raw()
    }
}

pub(crate) fn pid(process: u32) -> Option<Pid> {
    Pid::from_raw(i32::try_from(process).ok()?)
}

pub fn send(process: u32, signal: Signal) -> std::io::Result<()> {
    let pid = pid(process).ok_or(std::io::ErrorKind::InvalidInput)?;
    Ok(kill_process(pid, signal.into())?)
}

fn cannot_listen(cause: std::io::Error) -> Diagnostic {
    error!("cannot listen for signals: {cause}")
}

/// Passes each of these signals to `deliver`, on a thread of its own.
pub fn listen(signals: &[Signal], mut deliver: impl FnMut(Signal) + Send + 'static) -> Result<()> {
    let wanted = signals.to_vec();
    let numbers = signals.iter().map(|signal| signal.number());
    let mut incoming = signal_hook::iterator::Signals::new(numbers).map_err(cannot_listen)?;
    let forward = move || {
        for number in incoming.forever() {
            if let Some(signal) = wanted.iter().find(|signal| signal.number() == number) {
                deliver(*signal);
            }
        }
    };
    std::thread::Builder::new()
        .spawn(forward)
        .map_err(cannot_listen)?;
    Ok(())
}

/// What a second request to stop does, when the first has not ended the process yet.
#[derive(Clone, Copy)]
pub enum SecondSignal {
    /// The signal ends the process, as if nothing listened.
    Kills,
    ExitsWith(i32),
}

/// Sets `stop` at the first of the [`STOP_SIGNALS`], so that the work can end in good order.
pub fn flag_stop(stop: &Arc<AtomicBool>, second: SecondSignal) -> Result<()> {
    for number in STOP_SIGNALS.map(Signal::number) {
        // This handler runs first, so it finds the flag set only by an earlier signal.
        let registered = match second {
            SecondSignal::Kills => flag::register_conditional_default(number, stop.clone()),
            SecondSignal::ExitsWith(status) => {
                flag::register_conditional_shutdown(number, status, stop.clone())
            }
        };
        registered.map_err(cannot_listen)?;
        flag::register(number, stop.clone()).map_err(cannot_listen)?;
    }
    Ok(())
}
