//! `query`: asks the server's store, as `puppetdb_query()` does.

use std::time::Duration;

use bunraku_base::Result;
use bunraku_settings::{Section, keys};

use super::{Invocation, Subcommand};
use crate::output::{Format, RenderAs};

const EXAMPLE: &str = r#"On another machine, name the server with --server.

Example: bunraku query 'inventory[certname] { facts.os.family = "Debian" }'"#;
const TIMEOUT: Duration = Duration::from_secs(120);

#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Query {
    /// In PQL, or as a tree in JSON
    query: String,
    #[command(flatten)]
    render_as: RenderAs,
}

impl Subcommand for Query {
    const NAME: &str = "query";
    const ABOUT: &str = "Ask a server's store about nodes, facts and resources";
    const SECTION: Section = Section::Server;

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        let query = self.query.into();
        let rows = if cx.settings.is_flag(keys::SERVER) {
            let host = cx.settings.get(keys::SERVER);
            let port = cx.settings.port(keys::PUPPETDB_PORT)?;
            let urls = vec![format!("https://{host}:{port}")];
            bunraku_store::client(&cx.settings, urls, TIMEOUT).query(&query)?
        } else {
            cx.server_store()?.query(&query)?
        };
        // Ruby's indented JSON spreads an empty array over three lines.
        let default = if rows.as_slice().is_empty() {
            Format::Json
        } else {
            Format::Console
        };
        self.render_as.or(default).print(&rows)?;
        Ok(0)
    }
}
