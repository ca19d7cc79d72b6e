//! A Forge on loopback, with the routes of version 3 of the API that installing needs.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use sha2::Digest;

/// Small, so that every list has several pages.
const PAGE: usize = 2;

/// A name, a version, and its dependencies as `name range`, with commas between.
pub type Release = (&'static str, &'static str, &'static str);

pub struct MockForge {
    pub url: String,
    /// Each request's path, and its credentials after a blank.
    pub requests: Arc<Mutex<Vec<String>>>,
}

pub fn metadata((name, version, needs): Release) -> String {
    let need = |(name, range)| format!(r#"{{"name": "{name}", "version_requirement": "{range}"}}"#);
    let needs: Vec<_> = needs
        .split(',')
        .filter_map(|one| one.trim().split_once(' '))
        .map(need)
        .collect();
    format!(
        r#"{{"name": "{name}", "version": "{version}", "dependencies": [{}]}}"#,
        needs.join(",")
    )
}

pub fn tarball(release: Release) -> Vec<u8> {
    let mut builder = tar::Builder::new(flate2::write::GzEncoder::new(
        Vec::new(),
        flate2::Compression::fast(),
    ));
    for (name, text) in [
        ("metadata.json", metadata(release)),
        ("manifests/init.pp", format!("# {}\n", release.1)),
    ] {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        header.set_mode(0o644);
        builder
            .append_data(
                &mut header,
                format!("{}-{}/{name}", release.0, release.1),
                text.as_bytes(),
            )
            .unwrap();
    }
    builder.into_inner().unwrap().finish().unwrap()
}

/// The archive of `a-corrupt` is not the one that is listed, and that of `a-elsewhere` is at `mirror`.
fn answer(path: &str, releases: &[Release], mirror: &str) -> Option<Vec<u8>> {
    let file = |(name, version, _): Release| format!("/v3/files/{name}-{version}.tar.gz");
    let Some(query) = path.strip_prefix("/v3/releases?") else {
        let release = releases.iter().find(|release| file(**release) == path)?;
        return Some(tarball(if release.0 == "a-corrupt" {
            (release.0, release.1, "a-x 1.x")
        } else {
            *release
        }));
    };
    let field = |name| query.split('&').find_map(|pair| pair.strip_prefix(name));
    let module = field("module=")?;
    let offset = field("offset=").map_or(0, |text| text.parse().unwrap());
    let own: Vec<_> = releases
        .iter()
        .filter(|release| release.0 == module)
        .collect();
    let describe = |release: &&Release| {
        let digest = hex::encode(sha2::Sha256::digest(tarball(**release)));
        let host = if module == "a-elsewhere" { mirror } else { "" };
        format!(
            r#"{{"metadata": {}, "file_uri": "{host}{}", "file_sha256": "{digest}", "deleted_at": null}}"#,
            metadata(**release),
            file(**release)
        )
    };
    let results: Vec<_> = own.iter().skip(offset).take(PAGE).map(describe).collect();
    let next = format!(r#""/v3/releases?module={module}&offset={}""#, offset + PAGE);
    let next = if offset + PAGE < own.len() {
        &next
    } else {
        "null"
    };
    Some(
        format!(
            r#"{{"pagination": {{"next": {next}}}, "results": [{}]}}"#,
            results.join(",")
        )
        .into(),
    )
}

impl MockForge {
    pub fn start(releases: &'static [Release], mirror: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mirror = mirror.to_owned();
        let forge = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let requests = forge.requests.clone();
        let serve = move |mut stream: TcpStream| {
            let head: Vec<_> = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let path = head[0].split(' ').nth(1).unwrap();
            let credentials = head.iter().find_map(|line| {
                line.to_lowercase()
                    .strip_prefix("authorization: ")
                    .map(String::from)
            });
            requests
                .lock()
                .unwrap()
                .push(format!("{path} {}", credentials.unwrap_or_default()));
            let (status, body) =
                answer(path, releases, &mirror).map_or((404, Vec::new()), |body| (200, body));
            write!(
                stream,
                "HTTP/1.1 {status} X\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
                body.len()
            )
            .unwrap();
            stream.write_all(&body).unwrap();
        };
        std::thread::spawn(move || listener.incoming().flatten().for_each(serve));
        forge
    }
}
