//! The server's files and its file bucket.

use std::io::Write;

use bunraku_apply::{BucketAddress, FileQuery, FileServer, RemoteBuckets};
use bunraku_base::{Result, Str, bail, error};
use bunraku_catalog::FileMetadata;

use crate::http::{Request, Response};
use crate::server::{Address, port};
use crate::{Servers, Service};

const BYTES: &str = "application/octet-stream";

pub struct RemoteFiles<'a> {
    pub servers: &'a Servers<'a>,
    pub environment: Str,
    /// Of a static catalog.
    pub code_id: Option<Str>,
}

impl RemoteFiles<'_> {
    /// The address of a `puppet:` URL's file at `endpoint`.
    fn url(&self, endpoint: &str, source: &str, query: &[(&str, &str)]) -> Result<String> {
        let rest = source
            .strip_prefix("puppet:")
            .ok_or_else(|| error!("'{source}' is not a puppet: address"))?;
        let (host, path) = rest.strip_prefix("//").map_or(("", rest), |rest| {
            rest.split_once('/').unwrap_or((rest, ""))
        });
        let address = match host {
            "" => self.servers.address(Service::Main)?.clone(),
            host => Address::parse(host, port(self.servers.client.settings, "serverport")?)?,
        };
        let query = [query, &[("environment", &self.environment)]].concat();
        Ok(address.url(
            &format!("/puppet/v3/{endpoint}/{}", path.trim_start_matches('/')),
            &query,
        ))
    }

    pub(crate) fn describe(
        &self,
        endpoint: &str,
        url: &str,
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
        let url = self.url(endpoint, url, &[more, &common].concat())?;
        self.servers
            .client
            .send(Request::new("GET", url, "application/json"))?
            .found()
    }

    fn bucket_url(&self, bucket: &BucketAddress, checksum: &str, path: &str) -> Result<String> {
        let (kind, digest) = bunraku_system::checksum::split(checksum);
        let usual = || self.servers.address(Service::Main);
        let port = bucket
            .port
            .map_or_else(|| usual().map(|address| address.port), Ok)?;
        let address = Address::parse(
            bucket
                .server
                .as_ref()
                .map_or_else(|| usual().map(|address| &address.host), Ok)?,
            port,
        )?;
        let key = if path.is_empty() {
            format!("{kind}/{digest}")
        } else {
            format!("{kind}/{digest}/{path}")
        };
        Ok(address.url(
            &format!("/puppet/v3/file_bucket_file/{key}"),
            &[("environment", &self.environment)],
        ))
    }

    /// A backup, by a checksum such as `{sha256}…`.
    pub fn restore(
        &self,
        bucket: &BucketAddress,
        checksum: &str,
        sink: &mut dyn Write,
    ) -> Result<()> {
        self.servers
            .client
            .send(Request::new(
                "GET",
                self.bucket_url(bucket, checksum, "")?,
                BYTES,
            ))?
            .success()?
            .copy_to(sink)
    }
}

impl FileServer for RemoteFiles<'_> {
    fn metadata(&self, url: &str, query: &FileQuery) -> Result<Option<FileMetadata>> {
        self.describe("file_metadata", url, query, &[])?
            .map(|found| Ok(found.json(FileMetadata::from_value)?.0))
            .transpose()
    }

    fn tree(&self, url: &str, query: &FileQuery) -> Result<Option<Vec<FileMetadata>>> {
        let max_files = query.max_files.to_string();
        let depth = query.recurse_limit.map(|depth| depth.to_string());
        let mut more = vec![("recurse", "true"), ("max_files", &max_files)];
        more.extend(depth.as_deref().map(|depth| ("recurselimit", depth)));
        more.extend(
            query
                .ignore
                .iter()
                .map(|pattern| ("ignore", pattern.as_str())),
        );
        let Some(found) = self.describe("file_metadatas", url, query, &more)? else {
            return Ok(None);
        };
        let (tree, _) = found.json(|list| {
            list.as_slice()
                .iter()
                .map(FileMetadata::from_value)
                .map(inside_its_tree)
                .collect()
        })?;
        Ok(Some(tree))
    }

    fn content(&self, url: &str, content_uri: Option<&str>, sink: &mut dyn Write) -> Result<()> {
        let url = match content_uri.zip(self.code_id.as_deref()) {
            Some((uri, code_id)) => {
                let uri = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
                self.url("static_file_content", &uri, &[("code_id", code_id)])?
            }
            None => self.url("file_content", url, &[])?,
        };
        self.servers
            .client
            .send(Request::new("GET", url, BYTES))?
            .success()?
            .copy_to(sink)
    }
}

fn inside_its_tree(metadata: Result<FileMetadata>) -> Result<FileMetadata> {
    let metadata = metadata?;
    match metadata.relative_path.as_deref() {
        Some(path) if path.starts_with('/') || path.split('/').any(|part| part == "..") => {
            bail!("the path {path:?} leads out of its folder")
        }
        _ => Ok(metadata),
    }
}

impl RemoteBuckets for RemoteFiles<'_> {
    fn store(
        &self,
        bucket: &BucketAddress,
        path: &str,
        checksum: &str,
        content: &[u8],
    ) -> Result<()> {
        let client = &self.servers.client;
        let url = self.bucket_url(bucket, checksum, path)?;
        if client
            .send(Request::new("HEAD", url.clone(), BYTES))?
            .found()?
            .is_some()
        {
            return Ok(());
        }
        client
            .send(Request::new("PUT", url, BYTES).with_body(BYTES, content))?
            .success()?
            .copy_to(&mut std::io::sink())
    }
}
