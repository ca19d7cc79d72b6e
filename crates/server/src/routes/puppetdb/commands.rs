//! Commands, as a Puppet Server or a dashboard sends them. Each is stored before it is answered.

use std::io::Read;

use bunraku_base::{Result, bail, error};
use bunraku_settings::keys;
use bunraku_store::Command;
use bunraku_system::random;
use bunraku_value::{Value, hash, json};
use flate2::bufread::MultiGzDecoder;

use crate::http::{Failure, Outcome, Request, Response};
use crate::{Server, upkeep};

pub(super) fn submit(server: &Server, request: &Request) -> Outcome {
    let command = read(server, request).map_err(Failure::bad)?;
    server.store.own()?.submit(&[command])?;
    let mut answer = hash! { "uuid" => random::uuid() };
    if request.parameter("secondsToWaitForCompletion").is_some() {
        answer.insert("processed", true);
        answer.insert("timed_out", false);
    }
    Response::json(&answer.into())
}

fn read(server: &Server, request: &Request) -> Result<Command> {
    let body = json::parse(&text(server, request)?, "the command")?;
    // Older clients say in the body what others say in the address.
    let (name, version, payload) = match request.parameter("command") {
        Some(name) => {
            let version = request
                .parameter("version")
                .and_then(|text| text.parse().ok());
            (Some(name), version, Some(&body))
        }
        None => (
            body.get("command").and_then(Value::as_str),
            body.get("version").and_then(Value::as_int),
            body.get("payload"),
        ),
    };
    let (Some(name), Some(version), Some(payload)) = (name, version, payload) else {
        bail!("a command needs the parameters 'command' and 'version'");
    };
    let command = Command::parse(name, version, payload.clone())?;
    if request
        .parameter("certname")
        .is_some_and(|named| named != command.node())
    {
        bail!("the parameter 'certname' names another node than the command does");
    }
    Ok(command)
}

fn text(server: &Server, request: &Request) -> Result<String> {
    let limit = (server.settings.get(keys::MAX_REQUEST_SIZE).max(1) as u64).saturating_mul(1 << 20);
    let mut text = String::new();
    let read = match request.header("content-encoding") {
        "gzip" => {
            let unpacked = MultiGzDecoder::new(&request.body[..]);
            unpacked
                .take(limit.saturating_add(1))
                .read_to_string(&mut text)
        }
        _ => (&request.body[..]).read_to_string(&mut text),
    };
    if read.map_err(|cause| error!("cannot read the command: {cause}"))? as u64 > limit {
        bail!("the command is larger than the setting max_request_size allows");
    }
    Ok(text)
}

/// `delete` removes a node, and `clean` all that is too old.
pub(super) fn administer(server: &Server, request: &Request) -> Outcome {
    let body = request.json()?;
    let payload = body.get("payload").unwrap_or(&Value::Undef);
    let name = body.get("command").and_then(Value::as_str);
    match (name, payload.get("certname").and_then(Value::as_str)) {
        (Some("delete"), Some(node)) => {
            server.store.forget(node)?;
            Response::json(&hash! { "deleted" => node }.into())
        }
        (Some("clean"), _) if payload.as_array().is_some_and(|tasks| tasks.is_empty()) => {
            upkeep::tidy_store(server)?;
            Response::json(&hash! { "ok" => true }.into())
        }
        _ => Err(Failure::bad(error!(
            "the commands here are 'delete' with a certname, and 'clean' with an empty list"
        ))),
    }
}
