//! What the headers of an HTTP answer say about its content.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bunraku_base::str_format;
use bunraku_catalog::{FileKind, FileMetadata};
use bunraku_system::{accounts, checksum};
use jiff::Timestamp;
use jiff::fmt::rfc2822;

/// Without a digest the date decides, and without a date the content is always new.
pub fn metadata(headers: &[(String, String)], wanted: &str) -> FileMetadata {
    let header = |name: &str| {
        headers
            .iter()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.as_str())
    };
    let checksum = |name: &str| {
        let value = match name {
            "md5" if header("x-checksum-md5").is_none() => {
                hex::encode(STANDARD.decode(header("content-md5")?).ok()?)
            }
            "mtime" => {
                let date = header("last-modified").and_then(|date| rfc2822::parse(date).ok());
                let modified = date.map_or_else(Timestamp::now, |date| date.timestamp());
                checksum::time_text(modified.as_second())
            }
            _ => header(&format!("x-checksum-{name}"))?.to_ascii_lowercase(),
        };
        Some(str_format!("{{{name}}}{value}"))
    };
    FileMetadata {
        path: "/dev/null".into(),
        relative_path: None,
        kind: FileKind::File,
        follows_links: false,
        owner: accounts::effective_user(),
        group: accounts::effective_group(),
        mode: 0o644,
        checksum: [wanted, "sha256", "sha1", "md5", "mtime"]
            .into_iter()
            .find_map(checksum)
            .unwrap_or_default(),
        destination: None,
        source: None,
        content_uri: None,
    }
}
