//! `ca delete`.

use bunraku_base::text::counted;
use bunraku_base::{Log, Result, error};
use bunraku_server::ca::{State, Status};

use super::{Invocation, NOTHING_TO_DO, existing_authority};

#[derive(clap::Args)]
#[group(required = true, multiple = true)]
pub struct Delete {
    /// Those that have expired
    #[arg(long)]
    expired: bool,
    /// Those that are revoked
    #[arg(long)]
    revoked: bool,
    /// Those of these nodes
    #[arg(long = "certname", value_name = "NAME[,NAME]", value_delimiter = ',')]
    names: Vec<String>,
    /// All of them
    #[arg(long, conflicts_with_all = ["expired", "revoked", "names"])]
    all: bool,
}

impl Delete {
    pub fn run(self, cx: &Invocation) -> Result<u8> {
        let authority = existing_authority(cx)?;
        let mut names = self.names.clone();
        if self.all || self.expired || self.revoked {
            let mut signed = authority.certificate_statuses()?;
            signed.retain(|status| self.chooses(status) && !self.names.contains(&status.name));
            names.extend(signed.into_iter().map(|status| status.name));
        }
        let mut count = 0;
        for name in &names {
            let shown = name.escape_debug();
            if authority.delete_certificate(name)? {
                cx.notice(format_args!("Deleted the certificate of {shown}"));
                count += 1;
            } else {
                cx.terminal
                    .warn(error!("the CA has no certificate for '{shown}'"));
            }
        }
        cx.notice(format_args!("{} deleted.", counted(count, "certificate")));
        Ok(if count < names.len() {
            NOTHING_TO_DO
        } else {
            0
        })
    }

    fn chooses(&self, status: &Status) -> bool {
        self.all
            || (self.expired && status.has_expired())
            || (self.revoked && status.state == State::Revoked)
    }
}
