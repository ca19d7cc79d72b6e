//! The server's file bucket.

use std::fs::File;

use bunraku_base::{Result, Str, error};
use bunraku_fileserving::{BucketAddress, LocalBucket, RemoteBuckets};
use bunraku_http::{Address, Request, Service};
use bunraku_system::{Place, checksum};

use crate::RemoteFiles;
use crate::files::BYTES;

impl RemoteFiles<'_> {
    /// `path` is empty in a request for content.
    fn bucket_url(&self, bucket: &BucketAddress, checksum: &str, path: &str) -> Result<String> {
        let port = match bucket.port {
            Some(port) => port,
            None => self.servers.address(Service::Main)?.port,
        };
        let host = match &bucket.server {
            Some(host) => host,
            None => &self.servers.address(Service::Main)?.host,
        };
        let (algorithm, digest) = checksum::split(checksum);
        let mut key = format!("/puppet/v3/file_bucket_file/{algorithm}/{digest}");
        if !path.is_empty() {
            key = format!("{key}/{path}");
        }
        Ok(Address::parse(host, port)?.url(&key, &[("environment", &self.environment)]))
    }
}

impl RemoteBuckets for RemoteFiles<'_> {
    fn store(
        &self,
        bucket: &BucketAddress,
        path: &str,
        checksum: &str,
        content: &File,
    ) -> Result<()> {
        let client = &self.servers.client;
        let url = self.bucket_url(bucket, checksum, path)?;
        if client
            .send(Request::head(url.clone(), BYTES))?
            .found()?
            .is_some()
        {
            return Ok(());
        }
        let upload = Request::put(url, BYTES).with_file(BYTES, content);
        client.send(upload)?.success()?.discard()
    }
}

/// This machine's bucket or the server's, for a caller that takes either.
pub enum Bucket<'a> {
    Local(LocalBucket),
    Remote(RemoteFiles<'a>),
}

impl Bucket<'_> {
    /// Gives the content's digest.
    pub fn store(&self, algorithm: &str, path: &str, file: &Place) -> Result<Str> {
        let content = file.reader()?;
        match self {
            Self::Local(bucket) => bucket.store(algorithm, path, content),
            Self::Remote(files) => {
                let checksum = checksum::of_place(algorithm, file)?.unwrap_or_default();
                files.store(&BucketAddress::default(), path, &checksum, &content)?;
                let (_, digest) = checksum::split(&checksum);
                Ok(digest.into())
            }
        }
    }

    pub fn content(&self, algorithm: &str, digest: &str) -> Result<Vec<u8>> {
        match self {
            Self::Local(bucket) => bucket.content(digest)?.ok_or_else(|| {
                error!(
                    "{} has nothing with the digest {digest}",
                    bucket.0.display()
                )
            }),
            Self::Remote(files) => {
                let checksum = format!("{{{algorithm}}}{digest}");
                let url = files.bucket_url(&BucketAddress::default(), &checksum, "")?;
                let response = files.servers.client.send(Request::get(url, BYTES))?;
                let mut content = Vec::new();
                response.success()?.copy_to(&mut content)?;
                Ok(content)
            }
        }
    }
}
