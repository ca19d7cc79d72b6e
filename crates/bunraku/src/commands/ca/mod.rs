//! `ca`: the certificate authority. It works on the CA's files, whether or not the server runs.

mod delete;
mod list;
mod prune;

use std::path::PathBuf;
use std::time::Duration;

use bunraku_base::{Log, Result, error};
use bunraku_pki::AltName;
use bunraku_server::ca::{Authority, Generate, Import, Refusal, State};
use bunraku_settings::{Section, Settings, keys};

use super::{Invocation, Subcommand};

/// As `puppetserver ca` has it: nothing failed, but there was nothing to sign or to revoke.
const NOTHING_TO_DO: u8 = 24;

#[derive(clap::Args)]
pub struct Ca {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a root CA, an intermediate one that signs, and the server's certificate
    Setup(Setup),
    /// Show the requests that wait
    List(list::List),
    /// Sign requests
    Sign(Sign),
    /// Revoke certificates; the server refuses them at once
    Revoke(Nodes),
    /// Revoke and forget names, so that they can enrol again
    Clean(Nodes),
    /// Make keys and certificates in the ssldir
    Generate(GenerateArguments),
    /// Take over a CA that was made elsewhere, and make the server's certificate
    Import(ImportArguments),
    /// Make the CA last for --ca_ttl from now; no node has to enrol again
    Renew,
    /// Shorten the revocation list
    Prune(prune::PruneArguments),
    /// Remove the CA's copies of certificates, without revoking them
    Delete(delete::Delete),
    /// Move the CA to the folder that Puppet 7 and later use, and leave a link
    Migrate,
}

#[derive(clap::Args)]
struct Nodes {
    /// The nodes
    #[arg(
        long = "certname",
        value_name = "NAME[,NAME]",
        value_delimiter = ',',
        required = true
    )]
    names: Vec<String>,
}

#[derive(clap::Args)]
struct AltNames {
    /// More names, each a host, DNS:host or IP:address
    #[arg(long, value_name = "NAME[,NAME]")]
    subject_alt_names: Option<String>,
}

#[derive(clap::Args)]
struct Lifetime {
    /// How long it lasts, such as 90d; by default the setting ca_ttl
    #[arg(long, value_name = "TIME")]
    ttl: Option<String>,
}

#[derive(clap::Args)]
struct ServerNames {
    /// The server's name; by default the setting certname
    #[arg(long = "certname", value_name = "NAME", value_delimiter = ',')]
    names: Vec<String>,
    #[command(flatten)]
    alt_names: AltNames,
}

#[derive(clap::Args)]
struct Setup {
    #[command(flatten)]
    server: ServerNames,
    /// The name of the root
    #[arg(long, value_name = "NAME")]
    root_ca_name: Option<String>,
}

#[derive(clap::Args)]
struct ImportArguments {
    /// The CA's key
    #[arg(long, value_name = "FILE")]
    private_key: PathBuf,
    /// Its certificate, and those above it up to the root
    #[arg(long, value_name = "FILE")]
    cert_bundle: PathBuf,
    /// Their revocation lists
    #[arg(long, value_name = "FILE")]
    crl_chain: PathBuf,
    #[command(flatten)]
    server: ServerNames,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("which").args(["names", "all"]).required(true))]
struct Sign {
    /// The nodes
    #[arg(long = "certname", value_name = "NAME[,NAME]", value_delimiter = ',')]
    names: Vec<String>,
    /// Every request that waits
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    lifetime: Lifetime,
}

#[derive(clap::Args)]
struct GenerateArguments {
    #[command(flatten)]
    nodes: Nodes,
    #[command(flatten)]
    alt_names: AltNames,
    #[command(flatten)]
    lifetime: Lifetime,
    /// Give it the right to manage certificates
    #[arg(long)]
    ca_client: bool,
    /// Has no effect
    #[arg(long, hide = true)]
    force: bool,
}

impl Subcommand for Ca {
    const NAME: &str = "ca";
    const ABOUT: &str = "List, sign and revoke the certificates of nodes, and care for the CA";
    const SECTION: Section = Section::Server;
    const PRINTS_DATA: bool = false;

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        match self.action {
            Action::Setup(setup) => setup.run(cx),
            Action::List(list) => list.run(&existing_authority(cx)?),
            Action::Sign(sign) => sign.run(cx),
            Action::Revoke(nodes) => revoke(&nodes.names, cx),
            Action::Clean(nodes) => clean(&nodes.names, cx),
            Action::Generate(generate) => generate.run(cx),
            Action::Import(import) => import.run(cx),
            Action::Renew => renew(cx),
            Action::Prune(prune) => prune.run(cx),
            Action::Delete(delete) => delete.run(cx),
            Action::Migrate => {
                let defaults = Settings::new(Self::NAME, Self::SECTION);
                existing_authority(cx)?.migrate(&defaults.get(keys::CADIR))?;
                Ok(0)
            }
        }
    }
}

fn existing_authority(cx: &Invocation) -> Result<Authority<'_>> {
    Authority::new(&cx.settings, cx.log()).require()
}

/// Acts on every name, even after a failure. A failure's status wins over [`NOTHING_TO_DO`].
fn for_each_name(names: &[String], cx: &Invocation, act: impl Fn(&str) -> Result<u8>) -> u8 {
    let mut has_failed = false;
    let mut status = 0;
    for name in names {
        match act(name) {
            Ok(own_status) => status = status.max(own_status),
            Err(error) => {
                cx.terminal.error(error);
                has_failed = true;
            }
        }
    }
    if has_failed { 1 } else { status }
}

impl Lifetime {
    fn parse(&self) -> Result<Option<Duration>> {
        let Some(text) = &self.ttl else {
            return Ok(None);
        };
        let ttl = bunraku_base::duration(text)
            .ok_or_else(|| error!("--ttl takes a time such as 3600, 90d or 2y, not '{text}'"))?;
        Ok(Some(ttl))
    }
}

impl ServerNames {
    fn put_into(&self, settings: &mut Settings) -> Result<()> {
        if let Some(name) = self.names.first() {
            bunraku_settings::check(keys::CERTNAME.name(), name)?;
            settings.set(keys::CERTNAME, name);
        }
        if let Some(names) = &self.alt_names.subject_alt_names {
            settings.set(keys::DNS_ALT_NAMES, names);
        }
        Ok(())
    }
}

impl ImportArguments {
    fn run(self, cx: &mut Invocation) -> Result<u8> {
        self.server.put_into(&mut cx.settings)?;
        let authority = Authority::new(&cx.settings, cx.log());
        authority.import(&Import {
            private_key: &self.private_key,
            bundle: &self.cert_bundle,
            lists: &self.crl_chain,
        })?;
        authority.equip_server()?;
        Ok(0)
    }
}

fn renew(cx: &Invocation) -> Result<u8> {
    if existing_authority(cx)?.extend(cx.settings.get(keys::CA_TTL))? {
        return Ok(0);
    }
    let warning = error!("the CA lasts longer than ca_ttl from now already");
    cx.terminal
        .warn(warning.hint("give a longer time, such as --ca_ttl 25y"));
    Ok(NOTHING_TO_DO)
}

impl Setup {
    fn run(self, cx: &mut Invocation) -> Result<u8> {
        self.server.put_into(&mut cx.settings)?;
        let root_name = self.root_ca_name.unwrap_or_else(|| {
            let uuid = bunraku_system::random::uuid();
            format!(
                "Puppet Root CA: {}",
                uuid.rsplit('-').next().unwrap_or_default()
            )
        });
        let authority = Authority::new(&cx.settings, cx.log());
        authority.set_up(Some(&root_name))?;
        authority.equip_server()?;
        Ok(0)
    }
}

impl Sign {
    fn run(self, cx: &Invocation) -> Result<u8> {
        let authority = existing_authority(cx)?;
        let ttl = self.lifetime.parse()?;
        let mut names = self.names;
        if self.all {
            let statuses = authority.statuses()?.into_iter();
            let waiting = statuses.filter(|status| status.state == State::Requested);
            names.extend(waiting.map(|status| status.name));
        }
        if names.is_empty() {
            cx.terminal.warn(error!("no request waits to be signed"));
            return Ok(NOTHING_TO_DO);
        }
        Ok(for_each_name(&names, cx, |name| {
            authority.sign(name, ttl)?;
            Ok(0)
        }))
    }
}

fn revoke(names: &[String], cx: &Invocation) -> Result<u8> {
    let authority = existing_authority(cx)?;
    Ok(for_each_name(names, cx, |name| {
        match authority.revoke(name) {
            Ok(()) => Ok(0),
            Err(Refusal::Conflict(reason)) => {
                cx.terminal.warn(reason);
                Ok(NOTHING_TO_DO)
            }
            Err(other) => Err(other.into()),
        }
    }))
}

fn clean(names: &[String], cx: &Invocation) -> Result<u8> {
    let authority = existing_authority(cx)?;
    Ok(for_each_name(names, cx, |name| {
        let was_signed = authority.clean(name)?;
        Ok(if was_signed { 0 } else { NOTHING_TO_DO })
    }))
}

impl GenerateArguments {
    fn run(self, cx: &Invocation) -> Result<u8> {
        let authority = existing_authority(cx)?;
        let mut alt_names = Vec::new();
        if let Some(list) = &self.alt_names.subject_alt_names {
            for name in list.split(',') {
                alt_names.push(AltName::parse(name.trim())?);
            }
        }
        let ttl = self
            .lifetime
            .parse()?
            .unwrap_or(cx.settings.get(keys::CA_TTL));
        Ok(for_each_name(&self.nodes.names, cx, |name| {
            let wanted = Generate {
                name,
                alt_names: alt_names.clone(),
                is_administrator: self.ca_client,
                ttl,
            };
            let files = authority.generate(&wanted)?;
            cx.notice(format_args!(
                "Wrote {} and {}",
                files.private_key.display(),
                files.certificate.display()
            ));
            Ok(0)
        }))
    }
}
