//! `ca prune`.

use bunraku_base::Result;
use bunraku_server::ca::{Prune, Pruned};

use super::{Invocation, existing_authority};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("entries").args(["serials", "names"]).multiple(true))]
pub struct PruneArguments {
    /// Remove repeated entries, as happens in any case
    #[arg(long)]
    remove_duplicates: bool,
    /// Remove the entries of certificates that have expired
    #[arg(long)]
    remove_expired: bool,
    /// Remove the entries that --serial or --certname name, which makes them valid again
    #[arg(long, requires = "entries")]
    remove_entries: bool,
    /// Serial numbers, in hexadecimal
    #[arg(long = "serial", value_name = "NUMBER[,NUMBER]", value_delimiter = ',')]
    #[arg(requires = "remove_entries", value_parser = serial_number)]
    serials: Vec<u128>,
    /// Nodes; of each, the newest revoked certificate counts
    #[arg(long = "certname", value_name = "NAME[,NAME]", value_delimiter = ',')]
    #[arg(requires = "remove_entries")]
    names: Vec<String>,
}

fn serial_number(text: &str) -> Result<u128, std::num::ParseIntError> {
    u128::from_str_radix(text.to_lowercase().trim_start_matches("0x"), 16)
}

impl PruneArguments {
    pub fn run(self, cx: &Invocation) -> Result<u8> {
        let Pruned { before, after } = existing_authority(cx)?.prune(&Prune {
            expired: self.remove_expired,
            serials: self.serials,
            names: self.names,
        })?;
        let removed = before - after;
        cx.notice(format_args!(
            "Removed {removed} of the revocation list's {before} entries"
        ));
        Ok(0)
    }
}
