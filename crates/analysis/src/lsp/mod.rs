//! A language server: the findings of `check`, definitions, hovers and completion.
//!
//! The `workspace` holds the open documents, and checks them again after each edit. A request is
//! about a `cursor`: `symbols` says what the name there stands for, and `completion` what could be
//! typed. `protocol` converts between our places and the editor's.

mod completion;
mod cursor;
mod protocol;
mod symbols;
mod workspace;

use std::io::{self, BufRead, Write};
use std::sync::mpsc::{self, Receiver};

use bunraku_base::{Result, error};
use gen_lsp_types::{
    CompletionOptions, Contents, DefinitionProvider, Hover, HoverProvider, InitializeResult,
    Location, LspNotificationMethod, LspRequestMethod, Save, ServerCapabilities, ServerInfo,
    TextDocumentPositionParams, TextDocumentSync, TextDocumentSyncKind, TextDocumentSyncOptions,
};
use lsp_server::{ErrorCode, Message, Notification, Request, Response};

use crate::Setup;
use cursor::Cursor;
use protocol::DocumentEvent;
use workspace::Workspace;

/// Serves one editor until it leaves. True if it sent `shutdown` first, as the protocol wants.
pub fn serve(
    setup: Setup,
    input: impl BufRead + Send + 'static,
    mut output: impl Write,
) -> Result<bool> {
    let broken = |cause: io::Error| error!("the link to the editor failed: {cause}");
    let messages = read_ahead(input);
    let mut workspace = Workspace::new(setup);
    let mut is_shut_down = false;
    let mut was_typing = false;
    let mut send = |message: Message| message.write(&mut output).map_err(broken);
    loop {
        let waiting = messages.try_recv().ok();
        // While keys are being typed, only the last state is worth checking.
        if !(was_typing && is_typing(&waiting)) {
            for notification in workspace.notifications() {
                send(notification.into())?;
            }
        }
        let message = waiting.or_else(|| messages.recv().ok());
        was_typing = is_typing(&message);
        let Some(message) = message else {
            return Ok(is_shut_down);
        };
        match message.map_err(broken)? {
            Message::Request(request) => {
                is_shut_down |=
                    LspRequestMethod::from(&*request.method) == LspRequestMethod::Shutdown;
                send(answer(&workspace, request).into())?;
            }
            Message::Notification(sent) if method_of(&sent) == LspNotificationMethod::Exit => {
                return Ok(is_shut_down);
            }
            Message::Notification(sent) => take(&mut workspace, &sent),
            Message::Response(_) => {}
        }
    }
}

/// Reads messages on a thread of their own, so that the server can see whether another is waiting.
fn read_ahead(mut input: impl BufRead + Send + 'static) -> Receiver<io::Result<Message>> {
    let (sender, messages) = mpsc::channel();
    std::thread::spawn(move || {
        while let Some(message) = Message::read(&mut input).transpose() {
            if sender.send(message).is_err() {
                break;
            }
        }
    });
    messages
}

fn method_of(notification: &Notification) -> LspNotificationMethod<'_> {
    notification.method.as_str().into()
}

fn is_typing(message: &Option<io::Result<Message>>) -> bool {
    let Some(Ok(Message::Notification(sent))) = message else {
        return false;
    };
    method_of(sent) == LspNotificationMethod::TextDocumentDidChange
}

/// Acts on a notification. One that is unknown or malformed is dropped, since it has no answer.
fn take(workspace: &mut Workspace, notification: &Notification) {
    use LspNotificationMethod::*;
    match (
        method_of(notification),
        DocumentEvent::read(&notification.params),
    ) {
        (TextDocumentDidOpen, Some(event)) => workspace.edit(event.uri(), event.opened_text()),
        (TextDocumentDidChange, Some(event)) if event.changed_text().is_some() => {
            workspace.edit(event.uri(), event.changed_text());
        }
        (TextDocumentDidClose, Some(event)) => workspace.edit(event.uri(), None),
        (TextDocumentDidSave | WorkspaceDidChangeWatchedFiles, _) => workspace.forget_disk(),
        _ => {}
    }
}

fn answer(workspace: &Workspace, Request { id, method, params }: Request) -> Response {
    let cursor = || cursor_at(workspace, serde_json::from_value(params).ok()?);
    match LspRequestMethod::from(&*method) {
        LspRequestMethod::Initialize => Response::new_ok(id, introduction()),
        LspRequestMethod::Shutdown => Response::new_ok(id, ()),
        LspRequestMethod::TextDocumentDefinition => {
            Response::new_ok(id, cursor().and_then(definition))
        }
        LspRequestMethod::TextDocumentHover => Response::new_ok(id, cursor().and_then(hover)),
        LspRequestMethod::TextDocumentCompletion => {
            let items = cursor().and_then(|cursor| completion::at(&cursor));
            Response::new_ok(id, items.unwrap_or_default())
        }
        _ => {
            let message = format!("'{method}' is not supported");
            Response::new_err(id, ErrorCode::MethodNotFound as i32, message)
        }
    }
}

/// What this server is, and what it can do.
fn introduction() -> InitializeResult {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::Full),
        save: Some(Save::Bool(true)),
        ..Default::default()
    };
    let completion = CompletionOptions {
        trigger_characters: Some([":", "$", ".", "'", "\""].map(String::from).into()),
        ..Default::default()
    };
    InitializeResult {
        server_info: Some(ServerInfo {
            name: "bunraku".into(),
            version: Some(env!("CARGO_PKG_VERSION").into()),
        }),
        capabilities: ServerCapabilities {
            text_document_sync: Some(TextDocumentSync::Options(sync)),
            definition_provider: Some(DefinitionProvider::Bool(true)),
            hover_provider: Some(HoverProvider::Bool(true)),
            completion_provider: Some(completion),
            ..Default::default()
        },
    }
}

fn cursor_at(workspace: &Workspace, place: TextDocumentPositionParams) -> Option<Cursor<'_>> {
    let path = protocol::path(&place.text_document.uri)?;
    let (project, file) = workspace.file(&path)?;
    let offset = protocol::offset(file.source.text(), place.position);
    Some(Cursor::new(project, file, offset))
}

fn definition(cursor: Cursor<'_>) -> Option<Location> {
    let (source, span) = symbols::at(&cursor)?.place?;
    Some(Location {
        uri: protocol::uri(source.name())?,
        range: protocol::range(&source, span),
    })
}

fn hover(cursor: Cursor<'_>) -> Option<Hover> {
    let text = symbols::at(&cursor)?.description;
    if text.is_empty() {
        return None;
    }
    Some(Hover {
        contents: Contents::MarkupContent(protocol::markdown(text)),
        range: None,
    })
}
