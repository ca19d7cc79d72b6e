//! `agent`.

use bunraku_agent::Disabled;
use bunraku_base::{Level, Result};
use bunraku_enrolment::SslDir;
use bunraku_pki::fingerprint;
use bunraku_run::agent::{daemon, run_once};
use bunraku_settings::{Section, Settings, keys};
use bunraku_system::process;

use super::{Invocation, Subcommand};
use crate::output;

#[derive(clap::Args)]
pub struct Agent {
    /// Run once in the foreground with diffs and detailed exit codes, and use no cached catalog
    #[arg(short, long)]
    test: bool,
    /// Exit with 2 after changes, 4 after failures and 6 after both
    #[arg(long)]
    detailed_exitcodes: bool,
    /// Keep the agent from running
    #[arg(long, value_name = "REASON", num_args = 0..=1)]
    #[arg(default_missing_value = "reason not specified")]
    disable: Option<String>,
    /// Let the agent run again
    #[arg(long, conflicts_with = "disable")]
    enable: bool,
    /// Print the fingerprint of the certificate, or of the request
    #[arg(long)]
    fingerprint: bool,
    /// The digest for --fingerprint
    #[arg(long, value_name = "NAME", default_value = "SHA256")]
    digest: String,
    /// Leave the terminal's session
    #[arg(long, hide = true)]
    detached: bool,
    /// Goes into the catalog request and the report
    #[arg(long, value_name = "ID")]
    job_id: Option<String>,
}

impl Subcommand for Agent {
    const NAME: &str = "agent";
    const ABOUT: &str = "Get this node's catalog from a server and apply it, once or at intervals";
    const SECTION: Section = Section::Agent;
    const PRINTS_DATA: bool = false;
    const USUAL_FLAGS: &[&str] = &[
        "--noop",
        "--no-noop",
        "--show_diff",
        "--tags",
        "--skip_tags",
        "--jobs",
        "--server",
        "--onetime",
        "--no-daemonize",
    ];

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        if let Some(reason) = &self.disable {
            Disabled::of(&cx.settings).disable(reason)?;
        } else if self.enable {
            Disabled::of(&cx.settings).enable()?;
        } else if self.fingerprint {
            print_fingerprint(SslDir(&cx.settings), &self.digest)?;
        } else {
            return self.start(cx);
        }
        Ok(0)
    }
}

impl Agent {
    fn start(self, cx: &mut Invocation) -> Result<u8> {
        if self.test {
            set_for_test(&mut cx.settings);
            cx.terminal.show(Level::Info);
        }
        if self.detached {
            process::start_session();
        }
        // Puppet takes the lock of a process with any other name for one that was left behind.
        process::set_name(c"puppet-bunraku");
        if !cx.settings.get(keys::DAEMONIZE) {
            cx.terminal.default_to_syslog(&cx.settings)?;
        }
        let mut cx = cx.for_run();
        if cx.settings.get(keys::DAEMONIZE) {
            daemon::detach(&cx)?;
            Ok(0)
        } else if cx.settings.get(keys::ONETIME) {
            let outcome = run_once(&cx, self.job_id.as_deref())?;
            Ok(outcome.exit_status(self.test || self.detailed_exitcodes))
        } else {
            daemon::serve(&mut cx)?;
            Ok(0)
        }
    }
}

fn set_for_test(settings: &mut Settings) {
    settings.set(keys::ONETIME, "true");
    settings.set(keys::DAEMONIZE, "false");
    settings.set(keys::USECACHEONFAILURE, "false");
    settings.set(keys::SPLAY, "false");
    if !settings.is_flag(keys::SHOW_DIFF) {
        settings.set(keys::SHOW_DIFF, "true");
    }
}

fn print_fingerprint(ssl: SslDir<'_>, digest: &str) -> Result<()> {
    let der = match ssl.certificate()? {
        Some(certificate) => certificate.der.to_vec(),
        None => {
            ssl.request()?
                .ok_or_else(|| ssl.missing(keys::HOSTCERT))?
                .der
        }
    };
    let fingerprint = fingerprint(digest, &der)?;
    output::print_line(&format!("({}) {fingerprint}", digest.to_uppercase()))
}
