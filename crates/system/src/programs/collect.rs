//! Feeding a program and reading its output on one thread, until it ends or meets a limit.

use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionbio};

use super::{Child, Command, ExecutionError, OUTPUT_LIMIT, Output, Streams, start};
use crate::signals::Signal;

/// The longest time between two looks at the process, its deadline and the stop flag.
const TICK: Duration = Duration::from_millis(50);
/// A program that has closed its output is usually about to end, so the first look comes soon.
const FIRST_PAUSE: Duration = Duration::from_micros(50);
/// The most that a pipe can hold. One read takes no more, so endless output can't outlast a limit.
const PIPE_CAPACITY: usize = 1 << 20;

/// Our ends of a program's pipes. Each becomes `None` when it is closed.
struct Pipes<'a> {
    stdin: Option<PipeWriter>,
    unwritten: &'a [u8],
    stdout: Option<PipeReader>,
    stderr: Option<PipeReader>,
}

/// Sees the output so far, and says whether the program is to be stopped.
type Stop<'a> = &'a mut dyn FnMut(&Output) -> bool;

pub(super) fn run(command: &Command, stop: Option<Stop<'_>>) -> Result<Output, ExecutionError> {
    let (mut child, mut pipes) = start_with_pipes(command)?;
    let outcome = watch(command, &mut child, &mut pipes, stop);
    let signal = command.stop_signal.unwrap_or(Signal::Terminate);
    match outcome {
        Ok(_) => {}
        // The caller is about to exit, and the program should have cleaned up by then.
        Err(ExecutionError::Interrupted) => {
            drop(pipes);
            child.stop(signal);
        }
        // The program may ignore the signal, so only a thread of its own waits for it.
        Err(_) => {
            child.signal(signal);
            let _ = std::thread::Builder::new().spawn(move || child.wait());
        }
    }
    outcome
}

fn start_with_pipes(command: &Command) -> io::Result<(Child, Pipes<'_>)> {
    let (stdout, their_stdout) = io::pipe()?;
    ioctl_fionbio(&stdout, true)?;
    let mut pipes = Pipes {
        stdin: None,
        unwritten: command.input.as_deref().unwrap_or_default(),
        stdout: Some(stdout),
        stderr: None,
    };
    let their_stderr = if command.streams == Streams::Combined {
        their_stdout.try_clone()?
    } else {
        let (ours, theirs) = io::pipe()?;
        ioctl_fionbio(&ours, true)?;
        pipes.stderr = Some(ours);
        theirs
    };
    let their_stdin = if command.input.is_some() {
        let (theirs, ours) = io::pipe()?;
        ioctl_fionbio(&ours, true)?;
        pipes.stdin = Some(ours);
        theirs.into()
    } else {
        Stdio::null()
    };
    let child = start::start(
        command,
        their_stdin,
        their_stdout.into(),
        their_stderr.into(),
    )?;
    Ok((child, pipes))
}

/// Ends with the process, not with its output, which a daemon that it started may hold for ever.
fn watch(
    command: &Command,
    child: &mut Child,
    pipes: &mut Pipes<'_>,
    mut stop: Option<Stop<'_>>,
) -> Result<Output, ExecutionError> {
    let start = Instant::now();
    let may_block = command.timeout.is_none() && stop.is_none();
    let mut output = Output::default();
    let mut pause = FIRST_PAUSE;
    loop {
        // Looked at before the read, so that nothing that it printed last is missed.
        let exit = if may_block && pipes.are_closed() {
            Some(child.wait()?)
        } else {
            child.try_wait()?
        };
        pipes.write();
        pipes.read(command, &mut output)?;
        let awaits_output = command.waits_for_end_of_output && !pipes.are_closed();
        if let Some(exit) = exit
            && !awaits_output
        {
            drop_middle(&mut output, limit(command));
            return Ok(Output { exit, ..output });
        }
        if stop.as_mut().is_some_and(|stop| stop(&output)) {
            return Err(ExecutionError::Interrupted);
        }
        if let Some(timeout) = command.timeout
            && start.elapsed() >= timeout
        {
            return Err(ExecutionError::TimedOut(timeout));
        }
        if !pipes.are_closed() {
            pipes.wait_until_ready()?;
        } else if !may_block {
            std::thread::sleep(pause);
            pause = (pause * 2).min(TICK);
        }
    }
}

impl Pipes<'_> {
    fn are_closed(&self) -> bool {
        self.stdin.is_none() && self.stdout.is_none() && self.stderr.is_none()
    }

    /// Returns after one [`TICK`] at the latest.
    fn wait_until_ready(&self) -> io::Result<()> {
        let readers = self.stdout.iter().chain(&self.stderr);
        let mut watched: Vec<_> = readers
            .map(|pipe| PollFd::new(pipe, PollFlags::IN))
            .collect();
        if let Some(pipe) = &self.stdin {
            watched.push(PollFd::new(pipe, PollFlags::OUT));
        }
        let tick = Timespec::try_from(TICK).unwrap_or_default();
        match poll(&mut watched, Some(&tick)) {
            Ok(_) | Err(Errno::INTR) => Ok(()),
            Err(cause) => Err(cause.into()),
        }
    }

    /// Writes as much of the input as the pipe takes now.
    fn write(&mut self) {
        let Some(pipe) = &mut self.stdin else { return };
        match pipe.write(self.unwritten) {
            Ok(count) => self.unwritten = &self.unwritten[count..],
            Err(cause)
                if matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            // The program has closed its input. Its status says whether it did its work.
            Err(_) => self.unwritten = &[],
        }
        if self.unwritten.is_empty() {
            self.stdin = None;
        }
    }

    /// Reads what is in the pipes now.
    fn read(&mut self, command: &Command, output: &mut Output) -> Result<(), ExecutionError> {
        let limit = limit(command);
        let streams = [
            (&mut self.stdout, &mut output.stdout),
            (&mut self.stderr, &mut output.stderr),
        ];
        for (pipe, bytes) in streams {
            let known = bytes.len();
            read_available(pipe, bytes)?;
            if bytes.len() > limit && !command.drops_excess_output {
                return Err(ExecutionError::TooMuchOutput(limit));
            }

            if command.streams == Streams::SeparateAndInterleaved {
                output.interleaved.extend(&bytes[known..]);
            }
        }
        // With some slack, so that the end is not moved after every read.
        if output.stdout.len().max(output.stderr.len()) > limit.saturating_add(limit / 2) {
            drop_middle(output, limit);
        }
        Ok(())
    }
}

fn limit(command: &Command) -> usize {
    command.output_limit.unwrap_or(OUTPUT_LIMIT)
}

/// Shortens each stream that is longer than `limit` to its start and its end.
fn drop_middle(output: &mut Output, limit: usize) {
    let half = limit / 2;
    if output.stdout.len() > limit {
        output.gap = Some(half);
    }
    for bytes in [&mut output.stdout, &mut output.stderr] {
        if bytes.len() > limit {
            bytes.drain(half..bytes.len() - half);
        }
    }
}

fn read_available(pipe: &mut Option<PipeReader>, bytes: &mut Vec<u8>) -> io::Result<()> {
    let Some(reader) = pipe else { return Ok(()) };
    match reader.take(PIPE_CAPACITY as u64).read_to_end(bytes) {
        Ok(count) if count < PIPE_CAPACITY => *pipe = None,
        Err(cause) if cause.kind() != ErrorKind::WouldBlock => return Err(cause),
        _ => {}
    }
    Ok(())
}
