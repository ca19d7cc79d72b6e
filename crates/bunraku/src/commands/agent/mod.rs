//! `agent`.

mod daemon;
mod once;
mod watchdog;

use bunraku_agent::{Disabled, SslDir};
use bunraku_base::{Level, Result};
use bunraku_pki::fingerprint;
use clap::ArgMatches;

use super::{Command, Run, option, switch, text};
use crate::output;
use crate::settings::Section;

pub const COMMAND: Command = Command {
    name: "agent",
    about: "Get this node's catalog from a server and apply it, once or at intervals",
    section: Section::Agent,
    prints_data: false,
    is_program: false,
    define,
    run,
};

/// What `--test` sets.
const TEST: [(&str, &str); 5] = [
    ("onetime", "true"),
    ("daemonize", "false"),
    ("usecacheonfailure", "false"),
    ("splay", "false"),
    ("show_diff", "true"),
];

fn define(command: clap::Command) -> clap::Command {
    let disable =
        option("disable", "REASON", "Keep the agent from running").allow_hyphen_values(false);
    command.args([
        switch("test", "Run once in the foreground with diffs and detailed exit codes, and use no cached catalog")
            .short('t'),
        switch("detailed-exitcodes", "Exit with 2 after changes, 4 after failures and 6 after both"),
        disable.num_args(0..=1).default_missing_value("reason not specified"),
        switch("enable", "Let the agent run again").conflicts_with("disable"),
        switch("fingerprint", "Print the fingerprint of the certificate, or of the request"),
        option("digest", "NAME", "The digest for --fingerprint").default_value("SHA256"),
        switch("detached", "Leave the terminal's session").hide(true),
        option("job-id", "ID", "Goes into the catalog request and the report"),
    ])
}

fn run(matches: &ArgMatches, run: &mut Run) -> Result<u8> {
    if let Some(reason) = text(matches, "disable") {
        return Disabled::of(&run.settings).disable(reason).map(|()| 0);
    }
    if matches.get_flag("enable") {
        return Disabled::of(&run.settings).enable().map(|()| 0);
    }
    if matches.get_flag("fingerprint") {
        return print_fingerprint(
            SslDir(&run.settings),
            text(matches, "digest").unwrap_or_default(),
        )
        .map(|()| 0);
    }
    let is_test = matches.get_flag("test");
    if is_test {
        for (name, value) in TEST {
            if !(run.settings.is_flag(name) && name == "show_diff") {
                run.settings.set(name, value);
            }
        }
        run.log.show(Level::Info);
    }
    if matches.get_flag("detached") {
        // It fails only for a process that leads its group already.
        let _ = rustix::process::setsid();
    }
    if run.settings.flag("daemonize") {
        return daemon::detach(run).map(|()| 0);
    }
    if !run.settings.flag("onetime") {
        return daemon::serve(run).map(|()| 0);
    }
    Ok(match once::run(run, text(matches, "job-id"))? {
        Some(status) if is_test || matches.get_flag("detailed-exitcodes") => status,
        status => u8::from(status.is_none()),
    })
}

fn print_fingerprint(ssl: SslDir<'_>, digest: &str) -> Result<()> {
    let der = match ssl.certificate()? {
        Some(certificate) => certificate.der.to_vec(),
        None => ssl.request()?.ok_or_else(|| ssl.missing("hostcert"))?.der,
    };
    output::print_line(&format!(
        "({}) {}",
        digest.to_uppercase(),
        fingerprint(digest, &der)?
    ))
}
