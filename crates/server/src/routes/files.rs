//! The file server.

use std::io::Read;

use bunraku_base::{Diagnostic, Result, error};
use bunraku_catalog::FileMetadata;
use bunraku_fileserving::{FileQuery, local};
use bunraku_settings::keys;
use bunraku_site::programs;
use bunraku_types::builtin::file::CHECKSUMS;

use super::{Route, environment, environment_name};
use crate::Server;
use crate::compile::is_code_id;
use crate::files::Files;
use crate::http::{Content, Failure, Lane, Outcome, Request, Response};

/// A larger file is read as it is sent.
const READ_AT_ONCE: u64 = 64 << 10;

pub(super) const ROUTES: &[Route] = &[
    Route::new(
        "GET POST",
        "/puppet/v3/file_metadata/",
        Lane::Files,
        metadata,
    ),
    Route::new("GET POST", "/puppet/v3/file_metadatas/", Lane::Files, tree),
    Route::new("GET POST", "/puppet/v3/file_content/", Lane::Files, content),
    Route::new(
        "GET",
        "/puppet/v3/static_file_content/",
        Lane::Files,
        static_content,
    ),
];

fn look_up<T>(
    server: &Server,
    request: &Request,
    find: impl FnOnce(&Files<'_>) -> Result<Option<T>>,
) -> Result<T, Failure> {
    let environment = environment(server, request)?;
    let found = find(&Files {
        server,
        environment: &environment,
        node: request.peer_name(),
    })?;
    found.ok_or_else(|| {
        Failure::missing(error!(
            "the environment '{}' has no file {}",
            environment.name(),
            request.key
        ))
    })
}

fn query(server: &Server, request: &Request) -> Result<FileQuery, Failure> {
    let checksum_type = request
        .parameter("checksum_type")
        .map_or_else(|| server.settings.get(keys::DIGEST_ALGORITHM), Into::into);
    if !CHECKSUMS.contains(&checksum_type.as_str()) {
        return Err(Failure::bad(error!(
            "checksum_type must be one of {}",
            CHECKSUMS.join(", ")
        )));
    }
    let recurses = matches!(
        request.parameter("recurse"),
        Some("true" | "remote" | "inf")
    );
    Ok(FileQuery {
        follows_links: request.parameter("links") == Some("follow"),
        checksum_type,
        source_permissions: request
            .parameter("source_permissions")
            .unwrap_or("ignore")
            .into(),
        recurse_limit: if recurses {
            request
                .parameter("recurselimit")
                .and_then(|limit| limit.parse().ok())
        } else {
            Some(0)
        },
        max_files: request
            .parameter("max_files")
            .and_then(|limit| limit.parse().ok())
            .unwrap_or(0),
        ignore: request
            .target
            .parameters("ignore")
            .map(Into::into)
            .collect(),
    })
}

fn metadata(server: &Server, request: &Request) -> Outcome {
    let query = query(server, request)?;
    Response::json(
        &look_up(server, request, |files| {
            files.metadata(&request.key, &query)
        })?
        .to_value(),
    )
}

fn tree(server: &Server, request: &Request) -> Outcome {
    let query = query(server, request)?;
    Response::json(
        &look_up(server, request, |files| files.tree(&request.key, &query))?
            .iter()
            .map(FileMetadata::to_value)
            .collect(),
    )
}

fn content(server: &Server, request: &Request) -> Outcome {
    let opened = |path: std::path::PathBuf| Ok(local::open(&path)?.map(|opened| (path, opened)));
    let (path, (mut file, length)) = look_up(server, request, |files| {
        files.find(&request.key)?.map_or(Ok(None), opened)
    })?;
    if length > READ_AT_ONCE {
        return Ok(Response::binary(Content::File(file, length)));
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)
        .map_err(|cause| Diagnostic::io("read", &path, &cause))?;
    Ok(Response::binary(Content::Bytes(bytes)))
}

/// A file as it was at the `code_id` of a static catalog.
fn static_content(server: &Server, request: &Request) -> Outcome {
    let settings = &server.settings;
    let environment = environment_name(request)?;
    let code_id = request.parameter("code_id").filter(|id| is_code_id(id));
    let code_id =
        code_id.ok_or_else(|| Failure::bad(error!("the request needs a valid 'code_id'")))?;
    let names: Vec<_> = request.key.split('/').collect();
    if request.key.starts_with('-')
        || !matches!(
            names[..],
            [_, _, "files" | "lib" | "scripts" | "tasks", _, ..]
        )
    {
        return Err(Failure(
            403,
            error!("only a module's files, lib, scripts and tasks are served"),
        ));
    }
    let program = settings
        .get(keys::CODE_CONTENT_COMMAND)
        .ok_or_else(|| error!("the server has no code_content_command"))?;
    let arguments = [environment, code_id, &request.key];
    let command = programs::command(program, &arguments, settings.limit(keys::COMPILE_TIMEOUT));
    Ok(Response::binary(Content::Bytes(programs::output(
        &command,
    )?)))
}
