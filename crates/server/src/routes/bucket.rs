//! The file bucket. Content is reached by its digest alone, and nothing lists it.

use bunraku_base::error;
use bunraku_fileserving::{LocalBucket, unified_diff};
use bunraku_settings::keys;
use bunraku_system::checksum::Digester;

use super::Route;
use crate::Server;
use crate::http::{Content, Failure, Lane, Outcome, Request, Response};

const PATH: &str = "/puppet/v3/file_bucket_file/";

pub(super) const ROUTES: &[Route] = &[
    Route::new("GET HEAD POST", PATH, Lane::Files, fetch),
    Route::new("PUT", PATH, Lane::Files, keep).with_large_bodies(),
];

struct Entry<'r> {
    algorithm: &'r str,
    digest: &'r str,
    /// Where the node had the file. It may be empty.
    path: &'r str,
}

fn entry(request: &Request) -> Result<Entry<'_>, Failure> {
    super::environment_name(request)?;
    if request.parameter("list_all").is_some() {
        return Err(Failure(
            403,
            error!("the bucket of a server cannot be listed"),
        ));
    }
    let mut parts = request.key.splitn(3, '/');
    let [algorithm, digest, path] = [(); 3].map(|()| parts.next().unwrap_or_default());
    check_digest(algorithm, digest)?;
    Ok(Entry {
        algorithm,
        digest,
        path,
    })
}

fn check_digest(algorithm: &str, digest: &str) -> Result<(), Failure> {
    // A "lite" digest would let one file take the place of another that starts alike.
    let length = Digester::new(algorithm).map(|digester| digester.hex_length());
    if algorithm.ends_with("lite")
        || length != Some(digest.len())
        || !digest.bytes().all(|digit| digit.is_ascii_hexdigit())
    {
        return Err(Failure::bad(error!(
            "'{algorithm}/{}' is not a digest",
            digest.escape_debug()
        )));
    }
    Ok(())
}

fn fetch(server: &Server, request: &Request) -> Outcome {
    let entry = entry(request)?;
    let bucket = LocalBucket(server.settings.get(keys::BUCKETDIR));
    let missing = |digest: &str| Failure::missing(error!("the bucket has no file {digest}"));
    let content = |digest: &str| bucket.content(digest)?.ok_or_else(|| missing(digest));
    // The agent then sends the file again, which records its path.
    if !entry.path.is_empty() && !bucket.has_path(entry.digest, entry.path)? {
        return Err(missing(entry.digest));
    }
    let Some(other) = request.parameter("diff_with") else {
        return Ok(Response::binary(Content::Bytes(content(entry.digest)?)));
    };
    check_digest(entry.algorithm, other)?;
    let changes = unified_diff(
        [entry.digest, other],
        &content(entry.digest)?,
        &content(other)?,
    );
    Ok(Response::binary(Content::Bytes(changes.into())))
}

fn keep(server: &Server, request: &Request) -> Outcome {
    let entry = entry(request)?;
    let folder = server.settings.get(keys::BUCKETDIR);
    bunraku_system::create_folders(&folder, 0o750)?;
    // Under its true digest, whichever one the path claims.
    LocalBucket(folder).store(entry.algorithm, entry.path, &request.body[..])?;
    Ok(Response::binary(Content::Bytes(Vec::new())))
}
