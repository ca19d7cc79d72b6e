//! A safe view of libyaml's parser, the one that Psych uses.
//!
//! `unsafe-libyaml` is archived, but its safe port cannot take its place: `libyaml-safer` 0.3
//! panics on some documents, such as `{!,` and one that ends at a backslash within double quotes.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use bunraku_base::{Diagnostic, Result, Str, error};

use crate::document::place;

/// How a scalar is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Quoting {
    Plain,
    Single,
    Double,
    /// `|`.
    Literal,
    /// `>`.
    Folded,
}

pub(super) enum Kind {
    Scalar {
        text: Str,
        /// Whether the text may mean something else than a string: it has a tag, or no quotes.
        plain: bool,
        quoting: Quoting,
    },
    Alias,
    Sequence,
    Mapping,
    /// Of a collection, a document or the text.
    End,
    /// Of the text or a document.
    Start,
}

pub(super) struct Event {
    pub kind: Kind,
    /// The anchor that the node defines, or that an alias refers to.
    pub anchor: Option<Str>,
    pub tag: Option<Str>,
    pub line: u32,
}

pub(super) struct Parser<'a> {
    /// The parser points at itself, so it stays on the heap and is only reached through this.
    raw: *mut unsafe_libyaml::yaml_parser_t,
    text: &'a str,
    file: &'a str,
    owns: PhantomData<unsafe_libyaml::yaml_parser_t>,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, file: &'a str) -> Self {
        let raw = Box::into_raw(Box::<unsafe_libyaml::yaml_parser_t>::new_uninit()).cast();
        // SAFETY: `raw` has room for a parser, whose set-up cannot fail, and `text` outlives it.
        unsafe {
            let _ = unsafe_libyaml::yaml_parser_initialize(raw);
            unsafe_libyaml::yaml_parser_set_encoding(raw, unsafe_libyaml::YAML_UTF8_ENCODING);
            unsafe_libyaml::yaml_parser_set_input_string(raw, text.as_ptr(), text.len() as u64);
        }
        Self {
            raw,
            text,
            file,
            owns: PhantomData,
        }
    }

    pub fn next(&mut self) -> Result<Event> {
        let mut slot = MaybeUninit::uninit();
        // SAFETY: the parser is set up. A successful call fills the event, whose type tells which
        // member of the union is valid, and its texts are copied before it is freed.
        unsafe {
            if unsafe_libyaml::yaml_parser_parse(self.raw, slot.as_mut_ptr()).fail {
                return Err(self.problem());
            }
            let raw: &unsafe_libyaml::yaml_event_t = slot.assume_init_ref();
            let none = std::ptr::null_mut();
            let (kind, anchor, tag) = match raw.type_ {
                unsafe_libyaml::YAML_SCALAR_EVENT => {
                    let scalar = raw.data.scalar;
                    let bytes = std::slice::from_raw_parts(scalar.value, scalar.length as usize);
                    let text = str::from_utf8(bytes).unwrap_or_default().into();
                    let quoting = match scalar.style {
                        unsafe_libyaml::YAML_SINGLE_QUOTED_SCALAR_STYLE => Quoting::Single,
                        unsafe_libyaml::YAML_DOUBLE_QUOTED_SCALAR_STYLE => Quoting::Double,
                        unsafe_libyaml::YAML_LITERAL_SCALAR_STYLE => Quoting::Literal,
                        unsafe_libyaml::YAML_FOLDED_SCALAR_STYLE => Quoting::Folded,
                        _ => Quoting::Plain,
                    };
                    let kind = Kind::Scalar {
                        text,
                        plain: !scalar.quoted_implicit,
                        quoting,
                    };
                    (kind, scalar.anchor, scalar.tag)
                }
                unsafe_libyaml::YAML_ALIAS_EVENT => (Kind::Alias, raw.data.alias.anchor, none),
                unsafe_libyaml::YAML_SEQUENCE_START_EVENT => (
                    Kind::Sequence,
                    raw.data.sequence_start.anchor,
                    raw.data.sequence_start.tag,
                ),
                unsafe_libyaml::YAML_MAPPING_START_EVENT => (
                    Kind::Mapping,
                    raw.data.mapping_start.anchor,
                    raw.data.mapping_start.tag,
                ),
                unsafe_libyaml::YAML_STREAM_START_EVENT
                | unsafe_libyaml::YAML_DOCUMENT_START_EVENT => (Kind::Start, none, none),
                _ => (Kind::End, none, none),
            };
            let event = Event {
                kind,
                anchor: copy(anchor),
                tag: copy(tag),
                line: raw.start_mark.line as u32 + 1,
            };
            unsafe_libyaml::yaml_event_delete(slot.as_mut_ptr());
            Ok(event)
        }
    }

    /// The error at which the parser has stopped.
    fn problem(&self) -> Diagnostic {
        // SAFETY: the parser is set up and at rest, and its messages are static C strings or null.
        let (parser, problem, context) = unsafe {
            let parser = &*self.raw;
            (
                parser,
                copy(parser.problem.cast()),
                copy(parser.context.cast()),
            )
        };
        let problem = problem.unwrap_or_default();
        if parser.error == unsafe_libyaml::YAML_READER_ERROR {
            let before = self.text.bytes().take(parser.problem_offset as usize);
            let line = before.filter(|&byte| byte == b'\n').count() as u32 + 1;
            return error!("this is not valid YAML: {problem}").at(place(self.file, line));
        }
        let mark = parser.problem_mark;
        let mut error = error!(
            "this is not valid YAML: {problem} at column {}",
            mark.column + 1
        )
        .at(place(self.file, mark.line as u32 + 1));
        if let Some(context) = context
            && parser.context_mark.line != mark.line
        {
            error = error.related(
                place(self.file, parser.context_mark.line as u32 + 1),
                context.as_str(),
            );
        }
        self.with_hints(error, mark.line as usize, mark.column as usize)
    }

    /// Adds the cure for the usual mistakes. `line` and `column` count from zero.
    fn with_hints(&self, mut error: Diagnostic, line: usize, column: usize) -> Diagnostic {
        let mut lines_so_far = self.text.lines().take(line + 1);
        if let Some(index) = lines_so_far.position(|text| text.contains(":\u{a0}")) {
            error = error.hint(format!(
                "on line {}, a no-break space follows a colon; type a plain one",
                index + 1
            ));
        }
        let text = self.text.lines().nth(line).unwrap_or_default();
        match text.chars().nth(column) {
            Some('\t') => error.hint("indent with spaces, not tabs"),
            Some('%' | '@' | '`' | ':') => error.hint("if this is text, put it in quotes"),
            _ => error,
        }
    }
}

/// # Safety
/// `text` is null or ends with a zero byte.
unsafe fn copy(text: *const u8) -> Option<Str> {
    if text.is_null() {
        return None;
    }
    // SAFETY: the caller's promise.
    let text = unsafe { CStr::from_ptr(text.cast()) };
    Some(text.to_string_lossy().as_ref().into())
}

impl Drop for Parser<'_> {
    fn drop(&mut self) {
        // SAFETY: `new` allocated and set up the parser, and nothing else frees it.
        unsafe {
            unsafe_libyaml::yaml_parser_delete(self.raw);
            drop(Box::from_raw(self.raw));
        }
    }
}
