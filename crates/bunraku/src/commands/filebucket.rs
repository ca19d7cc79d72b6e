//! `filebucket`: stores files in this machine's bucket or the server's, and gets them back.

use std::path::Path;

use bunraku_agent::{Client, RemoteFiles, Servers, SslDir};
use bunraku_apply::{BucketAddress, LocalBucket, RemoteBuckets};
use bunraku_base::{Result, Str, bail, error};
use bunraku_system::{Access, checksum, edit_file, read_file};
use clap::{Arg, ArgMatches};

use super::{Command, Run, option, switch, text, texts};
use crate::output;
use crate::settings::Section;

pub const COMMAND: Command = Command {
    name: "filebucket",
    about: "Store files in a bucket, and get them back",
    section: Section::User,
    prints_data: true,
    is_program: false,
    define,
    run,
};

fn define(command: clap::Command) -> clap::Command {
    let action = |name, about| clap::Command::new(name).about(about);
    let operand = |name| Arg::new(name).required(true);
    let options = [
        switch("local", "Use this machine's bucket, in clientbucketdir").short('l'),
        switch("remote", "Use the server's bucket, which is the default").short('r'),
        option("bucket", "FOLDER", "Use the bucket in this folder").short('b'),
        option(
            "fromdate",
            "YYYY-MM-DD",
            "List nothing from before this day",
        )
        .short('f'),
        option("todate", "YYYY-MM-DD", "List nothing from after this day").short('t'),
    ];
    command
        .subcommand_required(true)
        .args(options.map(|option| option.global(true)))
        .subcommand(action("backup", "Store files").arg(operand("FILE").num_args(1..)))
        .subcommand(action("get", "Print stored content").arg(operand("DIGEST")))
        .subcommand(
            action("restore", "Write stored content to a file")
                .args([operand("FILE"), operand("DIGEST")]),
        )
        .subcommand(
            action("diff", "Compare two files or digests").args([operand("OLD"), operand("NEW")]),
        )
        .subcommand(action("list", "List what is stored"))
}

enum Bucket<'a> {
    Local(LocalBucket),
    Remote(RemoteFiles<'a>),
}

impl Bucket<'_> {
    /// Answers with the digest.
    fn store(&self, algorithm: &str, path: &str, content: &[u8]) -> Result<Str> {
        match self {
            Self::Local(bucket) => bucket.store(algorithm, path, content),
            Self::Remote(files) => {
                let checksum = checksum::of_bytes(algorithm, content);
                files
                    .store(&BucketAddress::default(), path, &checksum, content)
                    .map(|()| checksum::split(&checksum).1.into())
            }
        }
    }

    fn content(&self, algorithm: &str, digest: &str) -> Result<Vec<u8>> {
        match self {
            Self::Local(bucket) => bucket.content(digest)?.ok_or_else(|| {
                error!(
                    "{} has nothing with the digest {digest}",
                    bucket.0.display()
                )
            }),
            Self::Remote(files) => {
                let mut content = Vec::new();
                files
                    .restore(
                        &BucketAddress::default(),
                        &format!("{{{algorithm}}}{digest}"),
                        &mut content,
                    )
                    .map(|()| content)
            }
        }
    }
}

fn run(matches: &ArgMatches, run: &mut Run) -> Result<u8> {
    let Some((action, matches)) = matches.subcommand() else {
        return Ok(1);
    };
    let settings = &run.settings;
    let servers = &mut None;
    let bucket = match text(matches, "bucket") {
        Some(folder) => Bucket::Local(LocalBucket(folder.into())),
        None if matches.get_flag("local") => {
            Bucket::Local(LocalBucket(settings.path("clientbucketdir")))
        }
        None => {
            let (trust, identity) = SslDir(settings)
                .credentials()
                .map_err(|problem| problem.hint("--local uses this machine's bucket"))?;
            let servers = servers.insert(Servers::new(Client::identified(
                settings, &*run.log, &trust, &identity,
            )?));
            Bucket::Remote(RemoteFiles {
                servers,
                environment: settings.text("environment"),
                code_id: None,
            })
        }
    };
    let algorithm = settings.text("digest_algorithm");
    let operand = |name| text(matches, name).unwrap_or_default();
    let file = |path: &str| read_file(path)?.ok_or_else(|| error!("{path} does not exist"));
    match (action, &bucket) {
        ("backup", _) => texts(matches, "FILE").into_iter().try_for_each(|path| {
            let whole = std::path::absolute(path).unwrap_or_else(|_| path.into());
            output::print_line(&format!(
                "{path}: {}",
                bucket.store(&algorithm, &whole.to_string_lossy(), &file(path)?)?
            ))
        }),
        ("get", _) => output::print(&bucket.content(&algorithm, operand("DIGEST"))?),
        ("restore", _) => edit_file(
            operand("FILE"),
            &bucket.content(&algorithm, operand("DIGEST"))?,
            Access::mode(0o644),
        ),
        ("diff", _) => {
            let content = |name: &str| {
                if Path::new(name).exists() {
                    file(name)
                } else {
                    bucket.content(&algorithm, name)
                }
            };
            let old = operand("OLD");
            let new = operand("NEW");
            output::print(&bunraku_apply::unified_diff(
                [old, new],
                &content(old)?,
                &content(new)?,
            ))
        }
        (_, Bucket::Local(bucket)) => list(
            bucket,
            text(matches, "fromdate").unwrap_or("0"),
            text(matches, "todate").unwrap_or("9"),
        ),
        (_, Bucket::Remote(_)) => {
            bail!("a server does not list its bucket; use --bucket FOLDER on the server itself")
        }
    }
    .map(|()| 0)
}

/// Days in this form compare as text.
fn list(bucket: &LocalBucket, from: &str, to: &str) -> Result<()> {
    let mut lines = String::new();
    for (seconds, digest, path) in bucket.list()? {
        let time = jiff::Timestamp::from_second(seconds)
            .unwrap_or_default()
            .to_zoned_datetime(jiff::tz::TimeZone::system());
        if (from..=to).contains(&time.strftime("%F").to_string().as_str()) {
            lines += &format!("{digest} {} {path}\n", time.strftime("%F %T"));
        }
    }
    output::print(&lines)
}
