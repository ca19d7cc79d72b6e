//! `ssl`: this node's key and certificate.

use bunraku_base::Result;
use bunraku_enrolment::{Enrolment, SslDir};
use bunraku_pki::{Certificate, fingerprint};
use bunraku_settings::{Section, keys};

use super::{Invocation, Subcommand};
use crate::output;

#[derive(clap::Args)]
pub struct Ssl {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
#[command(rename_all = "snake_case")]
enum Action {
    /// Make a key, ask for a certificate, and wait until it is signed
    Bootstrap,
    /// Make a key and a request, without sending it
    GenerateRequest,
    /// Make a key and send a request
    SubmitRequest,
    /// Fetch the signed certificate
    DownloadCert,
    /// Check the key, the certificate and its chain
    Verify,
    /// Describe the certificate
    Show,
    /// Remove the key, the request and the certificate
    Clean {
        /// Also remove the CA bundle and its revocation lists
        #[arg(long)]
        localca: bool,
    },
}

impl Subcommand for Ssl {
    const NAME: &str = "ssl";
    const ABOUT: &str = "Manage this node's key and certificate";
    const SECTION: Section = Section::Agent;
    const PRINTS_DATA: bool = false;

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        let settings = &cx.settings;
        let enrolment = Enrolment {
            settings,
            log: cx.log(),
        };
        let ssl = SslDir(settings);
        let name = settings.get(keys::CERTNAME);
        let say_enrolled = || cx.notice(format_args!("{name} is enrolled"));
        match self.action {
            Action::Bootstrap => {
                enrolment.complete(settings.get(keys::WAITFORCERT))?;
                say_enrolled();
            }
            Action::GenerateRequest => {
                enrolment.generate_request(&enrolment.key()?)?;
                let file = settings.get(keys::HOSTCSR);
                cx.notice(format_args!("Wrote a request to {}", file.display()));
            }
            Action::SubmitRequest => {
                let trust = enrolment.trust()?;
                let key = enrolment.key()?;
                enrolment.submit(&trust, &key)?;
                match enrolment.download(&trust, key) {
                    Ok(_) => say_enrolled(),
                    Err(waiting) => cx.notice(format_args!("Sent the request; {waiting}")),
                }
            }
            Action::DownloadCert => {
                enrolment.download(&enrolment.trust()?, enrolment.key()?)?;
                say_enrolled();
            }
            Action::Verify => {
                let (_, identity) = ssl.credentials()?;
                let end = identity.certificate.not_after;
                cx.notice(format_args!(
                    "The certificate of {name} is good until {end}"
                ));
            }
            Action::Show => {
                let certificate = ssl
                    .certificate()?
                    .ok_or_else(|| ssl.missing(keys::HOSTCERT))?;
                output::print(&describe(&certificate)?)?;
            }
            Action::Clean { localca } => {
                enrolment.check_may_clean()?;
                for path in ssl.clean(localca)? {
                    cx.notice(format_args!("Removed {}", path.display()));
                }
            }
        }
        settings.apply_ownership()?;
        Ok(0)
    }
}

fn describe(certificate: &Certificate) -> Result<String> {
    let alt_names: Vec<_> = certificate
        .alt_names
        .iter()
        .map(ToString::to_string)
        .collect();
    let mut fields = vec![
        ("Subject", certificate.subject.clone()),
        ("Issuer", certificate.issuer.clone()),
        ("Serial Number", certificate.serial.clone()),
        ("Not Before", certificate.not_before.to_string()),
        ("Not After", certificate.not_after.to_string()),
        ("Alternative Names", alt_names.join(", ")),
        ("SHA256", fingerprint("SHA256", &certificate.der)?),
    ];
    for (name, value) in &certificate.extensions {
        fields.push((name, value.clone()));
    }
    let mut text = String::new();
    for (name, value) in fields {
        if !value.is_empty() {
            text += &format!("{name}: {}\n", value.replace(char::is_control, "?"));
        }
    }
    Ok(text)
}
