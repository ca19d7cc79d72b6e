//! `filebucket`: stores files in this machine's bucket or the server's, and gets them back.

use std::path::{Path, PathBuf};

use bunraku_agent::{Bucket, RemoteFiles, enrolled_servers};
use bunraku_base::{Result, bail, error};
use bunraku_fileserving::{LocalBucket, unified_diff};
use bunraku_settings::keys;
use bunraku_system::{Access, Kind, Place, edit_file};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{Invocation, Subcommand};
use crate::input::absolute;
use crate::output;

#[derive(clap::Args)]
pub struct Filebucket {
    /// Use this machine's bucket, in clientbucketdir
    #[arg(short, long, global = true)]
    local: bool,
    /// Use the server's bucket, which is the default
    #[arg(short, long, global = true)]
    remote: bool,
    /// Use the bucket in this folder
    #[arg(short, long, global = true, value_name = "FOLDER")]
    bucket: Option<PathBuf>,
    /// List nothing from before this day
    #[arg(short, long, global = true, value_name = "YYYY-MM-DD")]
    fromdate: Option<String>,
    /// List nothing from after this day
    #[arg(short, long, global = true, value_name = "YYYY-MM-DD")]
    todate: Option<String>,
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Store files
    Backup {
        #[arg(value_name = "FILE", required = true)]
        files: Vec<String>,
    },
    /// Print stored content
    Get { digest: String },
    /// Write stored content to a file
    Restore { file: PathBuf, digest: String },
    /// Compare two files or digests
    Diff { old: String, new: String },
    /// List what is stored
    List,
}

impl Subcommand for Filebucket {
    const NAME: &str = "filebucket";
    const ABOUT: &str = "Store files in a bucket, and get them back";

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        let settings = &cx.settings;
        let servers;
        let bucket = if let Some(folder) = &self.bucket {
            Bucket::Local(LocalBucket(folder.clone()))
        } else if self.local {
            Bucket::Local(LocalBucket(settings.get(keys::CLIENTBUCKETDIR)))
        } else {
            servers = enrolled_servers(settings, cx.log())
                .map_err(|error| error.hint("--local uses this machine's bucket"))?;
            Bucket::Remote(RemoteFiles {
                servers: &servers,
                environment: settings.get(keys::ENVIRONMENT),
                code_id: None,
            })
        };
        self.act(&bucket, &settings.get(keys::DIGEST_ALGORITHM))?;
        Ok(0)
    }
}

impl Filebucket {
    fn act(&self, bucket: &Bucket<'_>, algorithm: &str) -> Result<()> {
        match &self.action {
            Action::Backup { files } => {
                for file in files {
                    let content = regular_file(file)?;
                    let digest =
                        bucket.store(algorithm, &absolute(file)?.to_string_lossy(), &content)?;
                    output::print_line(&format!("{file}: {digest}"))?;
                }
                Ok(())
            }
            Action::Get { digest } => output::print(&bucket.content(algorithm, digest)?),
            Action::Restore { file, digest } => edit_file(
                file,
                &bucket.content(algorithm, digest)?,
                Access::mode(0o644),
            ),
            Action::Diff { old, new } => {
                let content = |name: &str| {
                    if Path::new(name).exists() {
                        regular_file(name)?.read()
                    } else {
                        bucket.content(algorithm, name)
                    }
                };
                output::print(&unified_diff([old, new], &content(old)?, &content(new)?))
            }
            Action::List => self.list(bucket),
        }
    }

    fn list(&self, bucket: &Bucket<'_>) -> Result<()> {
        let Bucket::Local(bucket) = bucket else {
            bail!("a server does not list its bucket; use --bucket FOLDER on the server itself")
        };
        let mut lines = String::new();
        for entry in bucket.list()? {
            let time = Timestamp::from_second(entry.time)
                .unwrap_or_default()
                .to_zoned_datetime(TimeZone::system());
            // Days in this form compare as text.
            let day = time.strftime("%F").to_string();
            let is_too_early = self.fromdate.as_ref().is_some_and(|first| day < *first);
            let is_too_late = self.todate.as_ref().is_some_and(|last| day > *last);
            if !is_too_early && !is_too_late {
                lines += &format!(
                    "{} {} {}\n",
                    entry.digest,
                    time.strftime("%F %T"),
                    entry.path
                );
            }
        }
        output::print(&lines)
    }
}

/// The file at the end of `path`'s links.
fn regular_file(path: &str) -> Result<Place> {
    let missing = || error!("{path} does not exist");
    let place = Place::find_target(path)?.ok_or_else(missing)?;
    match place.status()?.ok_or_else(missing)?.kind {
        Kind::File => Ok(place),
        other => bail!("{path} is a {}, not a file", other.name()),
    }
}
