//! `query`: asks the server's store, as `puppetdb_query()` does.

use bunraku_base::Result;
use bunraku_settings::Section;

use super::{Invocation, Subcommand};
use crate::output::{Format, RenderAs};

const EXAMPLE: &str =
    r#"Example: bunraku query 'inventory[certname] { facts.os.family = "Debian" }'"#;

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
        let rows = cx.server_store()?.query(&self.query.into())?;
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
