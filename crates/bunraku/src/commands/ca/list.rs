//! `ca list`, in the form of `puppetserver ca list`.

use bunraku_base::Result;
use bunraku_base::names::capitalize_segments;
use bunraku_pki::{AltName, fingerprint};
use bunraku_server::ca::{Authority, State, Status, time_text};
use bunraku_value::{Hash, Value, json};

use crate::output::{self, TextOrJson};

#[derive(clap::Args)]
pub struct List {
    /// Show signed and revoked certificates too
    #[arg(long, conflicts_with = "names")]
    all: bool,
    /// The nodes
    #[arg(long = "certname", value_name = "NAME[,NAME]", value_delimiter = ',')]
    names: Vec<String>,
    /// The form of the output
    #[arg(long)]
    format: Option<TextOrJson>,
}

struct Listing {
    /// Those that are shown, each as a group.
    states: &'static [State],
    statuses: Vec<Status>,
    /// The names that were asked for and that the CA does not know.
    missing: Vec<String>,
}

impl List {
    pub fn run(self, authority: &Authority<'_>) -> Result<u8> {
        let mut listing = Listing {
            states: &State::ALL,
            statuses: Vec::new(),
            missing: Vec::new(),
        };
        if self.names.is_empty() {
            listing.statuses = authority.statuses()?;
            if !self.all {
                listing.states = &[State::Requested];
            }
        }
        for name in self.names {
            match authority.status(&name)? {
                Some(status) => listing.statuses.push(status),
                None => listing.missing.push(name),
            }
        }
        output::print_line(&match self.format {
            Some(TextOrJson::Json) => listing.to_json()?,
            _ => listing.to_text()?,
        })?;
        Ok(u8::from(!listing.missing.is_empty()))
    }
}

impl Listing {
    fn in_state(&self, state: State) -> impl Iterator<Item = &Status> {
        self.statuses
            .iter()
            .filter(move |status| status.state == state)
    }

    fn to_json(&self) -> Result<String> {
        let mut groups = Hash::default();
        for &state in self.states {
            let group: Value = self
                .in_state(state)
                .map(Status::to_value)
                .collect::<Result<_>>()?;
            groups.insert(state.name(), group);
        }
        if !self.missing.is_empty() {
            groups.insert("missing", self.missing.iter().cloned().collect::<Value>());
        }
        json::to_string(&groups.into())
    }

    fn to_text(&self) -> Result<String> {
        let mut text = String::new();
        for &state in self.states {
            let Some(width) = self.in_state(state).map(|status| status.name.len()).max() else {
                continue;
            };
            text += &format!("{} Certificates:\n", capitalize_segments(state.name()));
            for status in self.in_state(state) {
                text += &describe(status, width)?;
            }
        }
        if !self.missing.is_empty() {
            text += &format!(
                "Missing Certificates:\n    {}\n",
                self.missing.join("\n    ")
            );
        }
        if text.is_empty() {
            text += "No request waits. --all shows the certificates too.";
        }
        Ok(text)
    }
}

/// Whoever sent the request wrote its names, so they are escaped.
fn describe(status: &Status, width: usize) -> Result<String> {
    let name = status.name.escape_debug().to_string();
    let digest = fingerprint("SHA256", &status.der)?;
    let mut line = format!("    {name:width$}   (SHA256)  {digest}");
    let quoted = |name: &AltName| format!("\"{name}\"");
    let alt_names: Vec<_> = status.alt_names.iter().map(quoted).collect();
    let rights: Vec<_> = status
        .rights
        .iter()
        .map(|(name, text)| format!("{name}: {}", text.escape_debug()))
        .collect();
    for (what, list) in [
        ("alt names", alt_names),
        ("authorization extensions", rights),
    ] {
        if !list.is_empty() {
            line += &format!("\t{what}: [{}]", list.join(", "));
        }
    }
    // At the end, where programs that read Puppet's fields do not look.
    if let Some(certificate) = &status.certificate {
        let start = time_text(certificate.not_before);
        let end = time_text(certificate.not_after);
        line += &format!("\tvalid: {start} to {end}");
    }
    if status.has_expired() {
        line += "\texpired";
    }
    Ok(line + "\n")
}
