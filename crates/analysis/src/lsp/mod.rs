//! A language server: the findings of `check`, definitions, hovers and completion.

mod completion;
mod cursor;
mod protocol;
mod symbols;
mod workspace;

use std::io::{BufRead, Write};

use bunraku_base::{Result, error};
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};

use crate::Setup;
use cursor::Cursor;
use workspace::Workspace;

/// Serves one editor until it leaves. True if it said goodbye first, as the protocol wants.
pub fn serve(
    setup: Setup,
    input: impl BufRead + Send + 'static,
    mut output: impl Write,
) -> Result<bool> {
    let broken = |cause: std::io::Error| error!("the link to the editor failed: {cause}");
    let (sender, messages) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let mut input = input;
        std::iter::from_fn(|| Message::read(&mut input).transpose())
            .all(|message| sender.send(message).is_ok())
    });
    let mut workspace = Workspace::new(setup);
    let mut is_shut_down = false;
    let mut was_typing = false;
    let mut send = |message: Message| message.write(&mut output).map_err(broken);
    loop {
        let waiting = messages.try_recv().ok();
        // While keys are being typed, only the last state is worth checking.
        if !(was_typing && is_typing(&waiting)) {
            workspace
                .notifications()
                .into_iter()
                .try_for_each(|notification| send(notification.into()))?;
        }
        let message = waiting.or_else(|| messages.recv().ok());
        was_typing = is_typing(&message);
        let Some(message) = message else {
            return Ok(is_shut_down);
        };
        match message.map_err(broken)? {
            Message::Request(request) => {
                is_shut_down |= request.method == "shutdown";
                send(answer(&workspace, request).into())?;
            }
            Message::Notification(notification) if notification.method == "exit" => {
                return Ok(is_shut_down);
            }
            Message::Notification(notification) => take(&mut workspace, &notification),
            Message::Response(_) => {}
        }
    }
}

fn is_typing(message: &Option<std::io::Result<Message>>) -> bool {
    matches!(message, Some(Ok(Message::Notification(sent))) if sent.method == "textDocument/didChange")
}

fn take(workspace: &mut Workspace, Notification { method, params }: &Notification) {
    let document = &params["textDocument"];
    let uri = document["uri"].as_str().unwrap_or_default();
    let last_change = || params["contentChanges"].as_array()?.last()?["text"].as_str();
    match method.as_str() {
        "textDocument/didOpen" => workspace.edit(uri, document["text"].as_str()),
        "textDocument/didChange" if last_change().is_some() => workspace.edit(uri, last_change()),
        "textDocument/didClose" => workspace.edit(uri, None),
        "textDocument/didSave" | "workspace/didChangeWatchedFiles" => workspace.forget_disk(),
        _ => {}
    }
}

fn answer(workspace: &Workspace, Request { id, method, params }: Request) -> Response {
    let at_cursor = |ask: fn(&Cursor<'_>) -> Option<Value>| {
        let path = protocol::path(params["textDocument"]["uri"].as_str()?)?;
        let (project, file) = workspace.file(&path)?;
        ask(&Cursor::new(
            project,
            file,
            protocol::offset(file.source.text(), &params["position"])?,
        ))
    };
    let result = match method.as_str() {
        "initialize" => Some(json!({
            "serverInfo": { "name": "bunraku", "version": env!("CARGO_PKG_VERSION") },
            "capabilities": {
                "textDocumentSync": { "openClose": true, "change": 1, "save": true },
                "definitionProvider": true,
                "hoverProvider": true,
                "completionProvider": { "triggerCharacters": [":", "$"] },
            },
        })),
        "shutdown" => None,
        "textDocument/definition" => at_cursor(|cursor| {
            let (source, span) = symbols::at(cursor)?.place?;
            Some(
                json!({ "uri": protocol::uri(source.name()), "range": protocol::range(&source, span) }),
            )
        }),
        "textDocument/hover" => at_cursor(|cursor| {
            let text = Some(symbols::at(cursor)?.description).filter(|text| !text.is_empty())?;
            Some(json!({ "contents": { "kind": "markdown", "value": text } }))
        }),
        "textDocument/completion" => at_cursor(completion::at).or(Some(json!([]))),
        _ => {
            return Response::new_err(
                id,
                ErrorCode::MethodNotFound as i32,
                format!("'{method}' is not supported"),
            );
        }
    };
    Response::new_ok(id, result)
}
