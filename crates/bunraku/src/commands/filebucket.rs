//! `filebucket`: stores files in a local bucket, and gets them back.

use std::path::Path;

use bunraku_apply::LocalBucket;
use bunraku_apply::system::{Access, edit_file, read_file};
use bunraku_base::{Result, bail, error};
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
        option("bucket", "FOLDER", "Use the bucket in this folder").short('b'),
        option("fromdate", "YYYY-MM-DD", "List nothing from before this day").short('f'),
        option("todate", "YYYY-MM-DD", "List nothing from after this day").short('t'),
    ];
    command
        .subcommand_required(true)
        .args(options.map(|option| option.global(true)))
        .subcommand(action("backup", "Store files").arg(operand("FILE").num_args(1..)))
        .subcommand(action("get", "Print stored content").arg(operand("DIGEST")))
        .subcommand(action("restore", "Write stored content to a file").args([operand("FILE"), operand("DIGEST")]))
        .subcommand(action("diff", "Compare two files or digests").args([operand("OLD"), operand("NEW")]))
        .subcommand(action("list", "List what is stored"))
}

fn run(matches: &ArgMatches, run: &mut Run) -> Result<u8> {
    let Some((action, matches)) = matches.subcommand() else { return Ok(1) };
    let bucket = LocalBucket(match text(matches, "bucket") {
        Some(folder) => folder.into(),
        None if matches.get_flag("local") => run.settings.path("clientbucketdir"),
        None => bail!(
            "this command does not reach a server's bucket; give --local, or --bucket FOLDER on the server itself"
        ),
    });
    let operand = |name| text(matches, name).unwrap_or_default();
    let stored = |digest: &str| {
        bucket.content(digest)?.ok_or_else(|| error!("{} has nothing with the digest {digest}", bucket.0.display()))
    };
    let file = |path: &str| read_file(path)?.ok_or_else(|| error!("{path} does not exist"));
    match action {
        "backup" => texts(matches, "FILE").into_iter().try_for_each(|path| {
            let whole = std::path::absolute(path).unwrap_or_else(|_| path.into());
            let digest =
                bucket.store(&run.settings.text("digest_algorithm"), &whole.to_string_lossy(), &file(path)?)?;
            output::print_line(&format!("{path}: {digest}"))
        }),
        "get" => output::print(&stored(operand("DIGEST"))?),
        "restore" => edit_file(operand("FILE"), &stored(operand("DIGEST"))?, Access::mode(0o644)),
        "diff" => {
            let content = |name: &str| if Path::new(name).exists() { file(name) } else { stored(name) };
            let (old, new) = (operand("OLD"), operand("NEW"));
            output::print(&bunraku_apply::unified_diff([old, new], &content(old)?, &content(new)?))
        }
        _ => list(&bucket, text(matches, "fromdate").unwrap_or("0"), text(matches, "todate").unwrap_or("9")),
    }
    .map(|()| 0)
}

/// Days in this form compare as text.
fn list(bucket: &LocalBucket, from: &str, to: &str) -> Result<()> {
    let mut lines = String::new();
    for (seconds, digest, path) in bucket.list()? {
        let time =
            jiff::Timestamp::from_second(seconds).unwrap_or_default().to_zoned_datetime(jiff::tz::TimeZone::system());
        if (from..=to).contains(&time.strftime("%F").to_string().as_str()) {
            lines += &format!("{digest} {} {path}\n", time.strftime("%F %T"));
        }
    }
    output::print(&lines)
}
