//! `backup` and `restore`: a server in one file, and back.

use bunraku_backup::StoreChoice;
use bunraku_base::Result;
use bunraku_settings::Section;

use super::{Invocation, Subcommand};
use crate::input::absolute;

#[derive(clap::Args)]
pub struct Backup {
    /// The file to write. It holds private keys, so only its owner may read it
    file: String,
}

impl Subcommand for Backup {
    const NAME: &str = "backup";
    const ABOUT: &str =
        "Copy a server's settings, CA, keys, bucket and store to a file, while it runs";
    const SECTION: Section = Section::Server;
    const PRINTS_DATA: bool = false;

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        bunraku_backup::save(&cx.settings, &absolute(&self.file)?, cx.log())?;
        Ok(0)
    }
}

#[derive(clap::Args)]
pub struct Restore {
    /// What 'backup' has written
    file: String,
    /// Only read it through, and say whether it is sound
    #[arg(long)]
    check: bool,
    /// Leave the store as it is, such as a database that has outlived its server
    #[arg(long)]
    without_store: bool,
}

impl Subcommand for Restore {
    const NAME: &str = "restore";
    const ABOUT: &str = "Bring a backup back, where there is no CA and no store";
    const SECTION: Section = Section::Server;
    const PRINTS_DATA: bool = false;

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        let file = &self.file;
        let backup = bunraku_backup::Restore::check(&absolute(file)?, &cx.settings, cx.log())?;
        if self.check {
            cx.notice(format_args!("{file} is sound"));
            return Ok(0);
        }
        let store = if self.without_store {
            StoreChoice::Leave
        } else {
            StoreChoice::Restore
        };
        backup.run(&cx.settings, store)?;
        cx.notice(format_args!(
            "Restored {file}; deploy the code, and start the server"
        ));
        Ok(0)
    }
}
