//! A Forge on loopback, with the routes of version 3 of the API that installing needs.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

use flate2::Compression;
use flate2::write::GzEncoder;
use parking_lot::Mutex;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

/// Small, so that every list has several pages.
const PAGE: usize = 2;

#[derive(Clone, Copy)]
pub struct Release {
    name: &'static str,
    version: &'static str,
    /// Each as `name range`, with commas between.
    dependencies: &'static str,
}

pub const fn release(
    name: &'static str,
    version: &'static str,
    dependencies: &'static str,
) -> Release {
    Release {
        name,
        version,
        dependencies,
    }
}

impl Release {
    pub fn metadata(self) -> Value {
        let dependencies: Vec<_> = self
            .dependencies
            .split(',')
            .filter_map(|one| one.trim().split_once(' '))
            .map(|(name, range)| json!({"name": name, "version_requirement": range}))
            .collect();
        json!({"name": self.name, "version": self.version, "dependencies": dependencies})
    }

    /// Its manifest holds its version, as a comment.
    pub fn tarball(self) -> Vec<u8> {
        let files = [
            ("metadata.json", self.metadata().to_string()),
            ("manifests/init.pp", format!("# {}\n", self.version)),
        ];
        let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
        for (name, text) in files {
            let mut header = tar::Header::new_gnu();
            header.set_size(text.len() as u64);
            header.set_mode(0o644);
            let path = format!("{}-{}/{name}", self.name, self.version);
            builder
                .append_data(&mut header, path, text.as_bytes())
                .unwrap();
        }
        builder.into_inner().unwrap().finish().unwrap()
    }

    fn file_path(self) -> String {
        format!("/v3/files/{}-{}.tar.gz", self.name, self.version)
    }
}

/// What the Forge has. The archive of `a-corrupt` is not the one that is listed, and that of
/// `a-elsewhere` is at `mirror`.
struct Shelves {
    releases: &'static [Release],
    mirror: String,
}

impl Shelves {
    fn answer(&self, path: &str) -> Option<Vec<u8>> {
        match path.strip_prefix("/v3/releases?") {
            Some(query) => Some(self.page(query)?.to_string().into()),
            None => self.archive(path),
        }
    }

    fn archive(&self, path: &str) -> Option<Vec<u8>> {
        let mut release = *self
            .releases
            .iter()
            .find(|release| release.file_path() == path)?;
        if release.name == "a-corrupt" {
            release.dependencies = "a-x 1.x";
        }
        Some(release.tarball())
    }

    fn page(&self, query: &str) -> Option<Value> {
        let field = |name| query.split('&').find_map(|pair| pair.strip_prefix(name));
        let module = field("module=")?;
        let offset = field("offset=").map_or(0, |text| text.parse().unwrap());
        let mut rest = self
            .releases
            .iter()
            .filter(|release| release.name == module)
            .skip(offset);
        let results: Vec<_> = rest
            .by_ref()
            .take(PAGE)
            .map(|release| self.describe(*release))
            .collect();
        let has_more = rest.next().is_some();
        let next =
            has_more.then(|| format!("/v3/releases?module={module}&offset={}", offset + PAGE));
        Some(json!({"pagination": {"next": next}, "results": results}))
    }

    fn describe(&self, release: Release) -> Value {
        let host = if release.name == "a-elsewhere" {
            &self.mirror
        } else {
            ""
        };
        json!({
            "metadata": release.metadata(),
            "file_uri": format!("{host}{}", release.file_path()),
            "file_sha256": hex::encode(Sha256::digest(release.tarball())),
            "deleted_at": null,
        })
    }
}

pub struct MockForge {
    pub url: String,
    /// Each request's path, and its credentials after a blank.
    pub requests: Arc<Mutex<Vec<String>>>,
}

impl MockForge {
    pub fn start(releases: &'static [Release], mirror: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let shelves = Shelves {
            releases,
            mirror: mirror.into(),
        };
        let forge = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let requests = forge.requests.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                serve(stream, &shelves, &requests);
            }
        });
        forge
    }
}

fn serve(mut stream: TcpStream, shelves: &Shelves, requests: &Mutex<Vec<String>>) {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let path = head[0].split(' ').nth(1).unwrap();
    let headers = head.join("\n").to_lowercase();
    let credentials = headers
        .lines()
        .find_map(|line| line.strip_prefix("authorization: "));
    requests
        .lock()
        .push(format!("{path} {}", credentials.unwrap_or_default()));

    let answer = shelves.answer(path);
    let status = if answer.is_some() { 200 } else { 404 };
    let body = answer.unwrap_or_default();
    let headers = format!("Content-Length: {}\r\nConnection: close", body.len());
    write!(stream, "HTTP/1.1 {status} X\r\n{headers}\r\n\r\n").unwrap();
    stream.write_all(&body).unwrap();
}
