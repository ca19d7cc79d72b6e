//! The server's files.

use std::io::Write;

use bunraku_base::{Result, Str, bail, error};
use bunraku_catalog::FileMetadata;
use bunraku_fileserving::{FileQuery, FileServer};
use bunraku_http::{Address, Request, Response, Servers, Service};
use bunraku_settings::keys;
use bunraku_value::Value;
use percent_encoding::percent_decode_str;

pub(crate) const BYTES: &str = "application/octet-stream";

pub struct RemoteFiles<'a> {
    pub servers: &'a Servers<'a>,
    pub environment: Str,
    /// Of a static catalog.
    pub code_id: Option<Str>,
}

impl RemoteFiles<'_> {
    /// The address of a `puppet:` URL's file at `endpoint`. Such a URL is not percent-encoded, so
    /// it is cut as text.
    fn url(&self, endpoint: &str, source: &str, query: &[(&str, &str)]) -> Result<String> {
        let rest = source
            .strip_prefix("puppet:")
            .ok_or_else(|| error!("'{source}' is not a puppet: address"))?;
        let (host, path) = match rest.strip_prefix("//") {
            Some(rest) => rest.split_once('/').unwrap_or((rest, "")),
            None => ("", rest),
        };
        let address = match host {
            "" => self.servers.address(Service::Main)?.clone(),
            host => Address::parse(host, self.servers.client.settings.port(keys::SERVERPORT)?)?,
        };
        let path = format!("/puppet/v3/{endpoint}/{}", path.trim_start_matches('/'));
        let query = [query, &[("environment", &self.environment)]].concat();
        Ok(address.url(&path, &query))
    }

    /// Asks for metadata, with `more` parameters than the query has.
    pub(crate) fn describe(
        &self,
        endpoint: &str,
        source: &str,
        query: &FileQuery,
        more: &[(&str, &str)],
    ) -> Result<Option<Response>> {
        let common = [
            (
                "links",
                if query.follows_links {
                    "follow"
                } else {
                    "manage"
                },
            ),
            ("checksum_type", &query.checksum_type),
            ("source_permissions", &query.source_permissions),
        ];
        let url = self.url(endpoint, source, &[more, &common].concat())?;
        self.servers
            .client
            .send(Request::get(url, "application/json"))?
            .found()
    }
}

impl FileServer for RemoteFiles<'_> {
    fn metadata(&self, url: &str, query: &FileQuery) -> Result<Option<FileMetadata>> {
        let Some(found) = self.describe("file_metadata", url, query, &[])? else {
            return Ok(None);
        };
        found.json(FileMetadata::from_value).map(Some)
    }

    fn tree(&self, url: &str, query: &FileQuery) -> Result<Option<Vec<FileMetadata>>> {
        let max_files = query.max_files.to_string();
        let depth = query.recurse_limit.map(|depth| depth.to_string());
        let mut more = vec![("recurse", "true"), ("max_files", &max_files)];
        if let Some(depth) = &depth {
            more.push(("recurselimit", depth));
        }
        more.extend(
            query
                .ignore
                .iter()
                .map(|pattern| ("ignore", pattern.as_str())),
        );
        let Some(found) = self.describe("file_metadatas", url, query, &more)? else {
            return Ok(None);
        };
        let tree = found.json(|list| list.as_slice().iter().map(tree_entry).collect())?;
        Ok(Some(tree))
    }

    fn content(&self, url: &str, content_uri: Option<&str>, sink: &mut dyn Write) -> Result<()> {
        let url = match content_uri.zip(self.code_id.as_deref()) {
            Some((uri, code_id)) => {
                let uri = percent_decode_str(uri).decode_utf8_lossy();
                self.url("static_file_content", &uri, &[("code_id", code_id)])?
            }
            None => self.url("file_content", url, &[])?,
        };
        let response = self.servers.client.send(Request::get(url, BYTES))?;
        response.success()?.copy_to(sink)
    }
}

/// A server must not be able to write outside the folder that it was asked about.
fn tree_entry(data: &Value) -> Result<FileMetadata> {
    let metadata = FileMetadata::from_value(data)?;
    if let Some(path) = metadata.relative_path.as_deref()
        && (path.starts_with('/') || path.split('/').any(|part| part == ".."))
    {
        bail!("the path {path:?} leads out of its folder");
    }
    Ok(metadata)
}
