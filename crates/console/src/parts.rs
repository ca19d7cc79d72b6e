//! The pieces that several pages show. Each is a template, which has escaped what it holds.

use std::borrow::Borrow;

use askama::Template;
use askama::filters::HtmlSafe;
use bunraku_base::Str;
use bunraku_store::fleet::{Cause, Change, ChangeKind, Failure, Health};
use bunraku_value::Value;
use jiff::Timestamp;

use crate::address::{self, Address};
use crate::select::Row;
use crate::show::{self, amount, clipped, number};

/// Of a message in a list. The run's own page has all of it.
const MESSAGE_LIMIT: usize = 600;

/// A state as a shape, a colour and a word.
#[derive(Template)]
#[template(
    ext = "html",
    source = r##"<span class="badge {{ kind }}"><svg aria-hidden="true"><use href="#i-{{ kind }}"/></svg>{{ label }}</span>"##
)]
pub(crate) struct Badge {
    pub kind: &'static str,
    pub label: &'static str,
}

pub(crate) fn label(health: impl Borrow<Health>) -> &'static str {
    match health.borrow() {
        Health::Failed => "Failed",
        Health::Cached => "Cached catalog",
        Health::Disabled => "Disabled",
        Health::Silent => "Silent",
        Health::Unreported => "No report",
        Health::Pending => "Pending",
        Health::Changed => "Changed",
        Health::Unchanged => "Unchanged",
    }
}

pub(crate) fn badge(health: &Health) -> Badge {
    Badge {
        kind: health.name(),
        label: label(health),
    }
}

pub(crate) fn change_badge(kind: &ChangeKind) -> Badge {
    let (kind, label) = match kind {
        ChangeKind::Intended => ("changed", "Intended"),
        ChangeKind::Drift => ("drift", "Drift"),
        ChangeKind::Pending => ("pending", "Pending"),
    };
    Badge { kind, label }
}

/// A time, which the script rewrites for the browser's zone if it has a `format`.
#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<time datetime="{{ time }}" data-time="{{ time }}" data-format="{{ format }}">{{ text }}</time>"#
)]
pub(crate) struct Moment {
    time: String,
    format: &'static str,
    text: String,
}

/// As the script reads it.
pub(crate) fn machine_time(time: Timestamp) -> String {
    time.strftime("%FT%TZ").to_string()
}

/// In UTC, for a browser without the script. `format` is one of the script's `TIME_FORMATS`.
pub(crate) fn time_text(time: Timestamp, format: &str) -> String {
    let pattern = match format {
        "clock" => "%H:%M",
        "second" => "%T",
        "day" => "%b %-d",
        "date" => "%b %-d, %Y",
        "minute" => "%b %-d, %H:%M UTC",
        _ => "%b %-d, %Y, %T UTC",
    };
    time.strftime(pattern).to_string()
}

pub(crate) fn at(time: &Timestamp, format: &'static str) -> Moment {
    Moment {
        time: machine_time(*time),
        format,
        text: time_text(*time, format),
    }
}

pub(crate) fn ago(time: &Timestamp) -> Moment {
    Moment {
        time: machine_time(*time),
        format: "relative",
        text: show::relative(*time, Timestamp::now()),
    }
}

/// Such as `site.pp:12`, or nothing.
pub(crate) fn location(file: &Option<Str>, line: &Option<i64>) -> String {
    match (file, line) {
        (Some(file), Some(line)) => format!("{file}:{line}"),
        (Some(file), None) => file.to_string(),
        (None, _) => String::new(),
    }
}

/// The same, of a row that has `file` and `line`.
pub(crate) fn location_in(row: &Value) -> String {
    let file = row.field("file").as_str().map(Str::from);
    location(&file, &row.field("line").as_int())
}

/// The place in the code, from its environment on. All of it shows on hovering.
#[derive(Template)]
#[template(
    ext = "html",
    source = r#"{% if !whole.is_empty() %}<code class="place" title="{{ whole }}">{{ self::from_environment(whole) }}</code>{% endif %}"#
)]
pub(crate) struct Place {
    whole: String,
}

fn from_environment(path: &str) -> &str {
    path.split_once("/environments/")
        .map_or(path, |(_, short)| short)
}

pub(crate) fn place(whole: impl AsRef<str>) -> Place {
    Place {
        whole: whole.as_ref().into(),
    }
}

/// The first names of a group of nodes, and a link to all.
#[derive(Template)]
#[template(path = "parts/names.html")]
pub(crate) struct Names<'a> {
    first: &'a [Str],
    more: usize,
    all: Address,
}

pub(crate) fn names(first: &[Str], count: usize, all: Address) -> Names<'_> {
    let first = &first[..first.len().min(3)];
    Names {
        first,
        more: count.saturating_sub(first.len()),
        all,
    }
}

/// What failed, what it said, and where it is in the code.
#[derive(Template)]
#[template(path = "parts/cause.html")]
pub(crate) struct CauseText<'a> {
    cause: &'a Cause,
    link: Option<Address>,
}

pub(crate) fn cause(cause: &Cause) -> CauseText<'_> {
    CauseText { cause, link: None }
}

pub(crate) fn subject(cause: &Cause) -> &str {
    cause.resource.as_deref().unwrap_or("No new catalog")
}

/// One cause of failure, with its nodes.
#[derive(Template)]
#[template(path = "parts/failure.html")]
pub(crate) struct FailureRow<'a> {
    count: usize,
    cause: CauseText<'a>,
    names: Names<'a>,
}

pub(crate) fn failure(failure: &Failure) -> FailureRow<'_> {
    let link = address::to("failure").with("id", &failure.id);
    FailureRow {
        count: failure.count,
        names: names(&failure.nodes, failure.count, link.clone()),
        cause: CauseText {
            cause: &failure.cause,
            link: Some(link),
        },
    }
}

/// One change, with its nodes.
#[derive(Template)]
#[template(path = "parts/change.html")]
pub(crate) struct ChangeRow<'a> {
    change: &'a Change,
    link: Address,
    names: Names<'a>,
}

/// `since` is as the timeline's address has it.
pub(crate) fn change<'a>(change: &'a Change, since: &str) -> ChangeRow<'a> {
    let link = address::to("change")
        .with("id", &change.id)
        .with("since", since);
    ChangeRow {
        change,
        names: names(&change.nodes, change.count, link.clone()),
        link,
    }
}

/// A message without what tells a reader nothing: the end of each digest, and the folders above
/// the environment in each place in the code.
pub(crate) fn brief(message: &str) -> String {
    let shorten = |word: &str| match word.split_once('}') {
        Some((kind @ ("'{sha256" | "'{md5"), digest)) if digest.len() > 12 => {
            format!("{kind}}}{}'", clipped(digest, 8))
        }
        _ if word.starts_with("(/") => format!("({}", from_environment(&word[1..])),
        _ => word.to_owned(),
    };
    let words: Vec<_> = message.split(' ').map(shorten).collect();
    clipped(&words.join(" "), MESSAGE_LIMIT)
}

/// One of several views of a page.
pub(crate) struct Choice {
    pub label: String,
    pub address: Address,
    pub is_current: bool,
}

/// Links of which one is chosen.
#[derive(Template)]
#[template(path = "parts/choices.html")]
pub(crate) struct Choices {
    pub label: &'static str,
    /// `tabs` or `switch`.
    pub look: &'static str,
    pub choices: Vec<Choice>,
}

/// A switch between values of one parameter, each of which has its label.
pub(crate) fn switch(
    address: &Address,
    parameter: &'static str,
    current: &str,
    values: &[(&str, &str)],
) -> Choices {
    let choice = |(value, label): &(&str, &str)| Choice {
        label: (*label).into(),
        address: address.with(parameter, value),
        is_current: *value == current,
    };
    Choices {
        label: parameter,
        look: "switch",
        choices: values.iter().map(choice).collect(),
    }
}

/// A field for the parameter `q`, which keeps the address's other parameters.
#[derive(Template)]
#[template(path = "parts/search.html")]
pub(crate) struct SearchField<'a> {
    address: &'a Address,
    prompt: &'a str,
}

pub(crate) fn search_field<'a>(address: &'a Address, prompt: &'a str) -> SearchField<'a> {
    SearchField { address, prompt }
}

impl HtmlSafe for Badge {}
impl HtmlSafe for CauseText<'_> {}
impl HtmlSafe for ChangeRow<'_> {}
impl HtmlSafe for Choices {}
impl HtmlSafe for FailureRow<'_> {}
impl HtmlSafe for Moment {}
impl HtmlSafe for Names<'_> {}
impl HtmlSafe for Place {}
impl HtmlSafe for SearchField<'_> {}
