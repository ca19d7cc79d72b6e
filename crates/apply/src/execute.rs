//! Running a provider's programs: on the run's search path, and with a line in the debug log.

use bunraku_base::{Level, Result};
use bunraku_system::{Command, Output, Streams};

use crate::Context;
use crate::excerpt::close_gap;

/// Methods for a [`Command`] inside a transaction.
pub(crate) trait Execute: Sized {
    /// For a program that does something. Any exit status is a result.
    fn run(&self, cx: &Context) -> Result<Output>;

    /// Like [`Self::run`], and the program must exit with 0.
    fn succeed(&self, cx: &Context) -> Result<String>;

    /// For a program whose output will be parsed, so its standard error is kept apart.
    fn query(&self, cx: &Context) -> Result<Output>;

    /// Like [`Self::query`], and the program must exit with 0.
    fn answer(&self, cx: &Context) -> Result<String>;
}

impl Execute for Command {
    fn run(&self, cx: &Context) -> Result<Output> {
        let mut output = execute(self.clone().drop_excess_output(), cx)?;
        close_gap(&mut output, cx);
        Ok(output)
    }

    fn succeed(&self, cx: &Context) -> Result<String> {
        self.require_success(self.run(cx)?)
    }

    fn query(&self, cx: &Context) -> Result<Output> {
        execute(self.clone().streams(Streams::Separate), cx)
    }

    fn answer(&self, cx: &Context) -> Result<String> {
        self.require_success(self.query(cx)?)
    }
}

fn execute(command: Command, cx: &Context) -> Result<Output> {
    cx.say(Level::Debug, format_args!("running '{}'", command.shown()));
    command.search_path(&cx.options.path).execute()
}
