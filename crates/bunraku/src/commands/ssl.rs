//! `ssl`: this node's key and certificate.

use bunraku_agent::{Enrolment, SslDir};
use bunraku_base::{Level, Log, Result};
use bunraku_pki::{Certificate, fingerprint};
use clap::ArgMatches;

use super::{Command, Run, switch};
use crate::output;
use crate::settings::Section;

pub const COMMAND: Command = Command {
    name: "ssl",
    about: "Manage this node's key and certificate",
    section: Section::Agent,
    prints_data: false,
    is_program: false,
    define,
    run,
};

fn define(command: clap::Command) -> clap::Command {
    let action = |name, about| clap::Command::new(name).about(about);
    command.subcommand_required(true).subcommands([
        action(
            "bootstrap",
            "Make a key, ask for a certificate, and wait until it is signed",
        ),
        action(
            "generate_request",
            "Make a key and a request, without sending it",
        ),
        action("submit_request", "Make a key and send a request"),
        action("download_cert", "Fetch the signed certificate"),
        action("verify", "Check the key, the certificate and its chain"),
        action("show", "Describe the certificate"),
        action("clean", "Remove the key, the request and the certificate").arg(switch(
            "localca",
            "Also remove the CA bundle and its revocation lists",
        )),
    ])
}

fn run(matches: &ArgMatches, run: &mut Run) -> Result<u8> {
    let Some((action, matches)) = matches.subcommand() else {
        return Ok(1);
    };
    let settings = &run.settings;
    let log = &*run.log;
    let enrolment = Enrolment { settings, log };
    let ssl = SslDir(settings);
    let name = settings.text("certname");
    let message = match action {
        "bootstrap" => enrolment
            .complete(settings.duration("waitforcert"))
            .map(|_| format!("{name} is enrolled"))?,
        "generate_request" => {
            enrolment.generate_request(&enrolment.key()?)?;
            format!("Wrote a request to {}", settings.text("hostcsr"))
        }
        "submit_request" => {
            let trust = enrolment.trust()?;
            let key = enrolment.key()?;
            enrolment.submit(&trust, &key)?;
            match enrolment.download(&trust, key) {
                Ok(_) => format!("{name} is enrolled"),
                Err(waiting) => format!("Sent the request; {waiting}"),
            }
        }
        "download_cert" => enrolment
            .download(&enrolment.trust()?, enrolment.key()?)
            .map(|_| format!("{name} is enrolled"))?,
        "verify" => {
            let certificate = ssl.credentials()?.1.certificate;
            format!(
                "The certificate of {name} is good until {}",
                certificate.not_after
            )
        }
        "show" => {
            return output::print(&describe(
                &ssl.certificate()?.ok_or_else(|| ssl.missing("hostcert"))?,
            )?)
            .map(|()| 0);
        }
        _ => {
            enrolment.check_may_clean()?;
            let removed = ssl.clean(matches.get_flag("localca"))?;
            removed.iter().for_each(|path| {
                log.say(Level::Notice, format_args!("Removed {}", path.display()))
            });
            return Ok(0);
        }
    };
    log.say(Level::Notice, format_args!("{message}"));
    Ok(0)
}

fn describe(certificate: &Certificate) -> Result<String> {
    let alt_names =
        Vec::from_iter(certificate.alt_names.iter().map(ToString::to_string)).join(", ");
    let fields = [
        ("Subject", certificate.subject.clone()),
        ("Issuer", certificate.issuer.clone()),
        ("Serial Number", certificate.serial.clone()),
        ("Not Before", certificate.not_before.to_string()),
        ("Not After", certificate.not_after.to_string()),
        ("Alternative Names", alt_names),
        ("SHA256", fingerprint("SHA256", &certificate.der)?),
    ];
    let extensions = certificate
        .extensions
        .iter()
        .map(|(name, value)| (name.as_str(), value.clone()));
    let shown = fields
        .into_iter()
        .chain(extensions)
        .filter(|(_, value)| !value.is_empty());
    Ok(shown
        .map(|(name, value)| format!("{name}: {}\n", value.replace(char::is_control, "?")))
        .collect())
}
