//! A file for each section, and the frame around them all.

mod certificates;
mod changes;
mod facts;
mod failures;
mod node;
mod node_table;
mod nodes;
mod overview;
mod query;
mod run;

use askama::Template;
use bunraku_base::Diagnostic;
use bunraku_settings::Settings;
use bunraku_store::Store;
use jiff::Timestamp;

use crate::address::Address;
use crate::{Certificates, Response, User};

/// What a page is made from.
pub(crate) struct Visit<'a> {
    pub address: Address,
    pub user: &'a User,
    pub store: &'a dyn Store,
    pub settings: &'a Settings,
    /// This server's name.
    pub server: String,
    pub certificates: &'a Certificates,
    pub now: Timestamp,
}

type Outcome = Result<Response, Problem>;
type Page = fn(&Visit<'_>) -> Outcome;

/// An entry of the navigation.
struct Section {
    name: &'static str,
    /// What follows `g` on the keyboard.
    key: char,
    /// By their addresses. The entry leads to the first.
    pages: &'static [(&'static str, Page)],
}

const SECTIONS: &[Section] = &[
    Section {
        name: "Overview",
        key: 'o',
        pages: &[("", overview::show)],
    },
    Section {
        name: "Failures",
        key: 'f',
        pages: &[("failures", failures::list), ("failure", failures::show)],
    },
    Section {
        name: "Changes",
        key: 'c',
        pages: &[("changes", changes::list), ("change", changes::show)],
    },
    Section {
        name: "Nodes",
        key: 'n',
        pages: &[
            ("nodes", nodes::list),
            ("nodes.csv", nodes::export),
            ("node", node::show),
            ("run", run::show),
        ],
    },
    Section {
        name: "Facts",
        key: 'a',
        pages: &[("facts", facts::list), ("fact", facts::show)],
    },
    Section {
        name: "Query",
        key: 'q',
        pages: &[("query", query::show), ("query.csv", query::export)],
    },
    Section {
        name: "Certificates",
        key: 'e',
        pages: &[("certificates", certificates::list)],
    },
];

impl Section {
    fn has(&self, page: &str) -> bool {
        self.pages.iter().any(|(name, _)| *name == page)
    }
}

#[derive(Template)]
#[template(path = "frame.html")]
struct Frame<'a> {
    visit: &'a Visit<'a>,
    title: &'a str,
    /// What a template has made, and so escaped.
    content: String,
}

impl Visit<'_> {
    fn page(&self, title: &str, content: &impl Template) -> Response {
        Response::page(&Frame {
            visit: self,
            title,
            content: content.to_string(),
        })
    }
}

/// Why there is no page.
#[derive(Template)]
#[template(path = "problem.html")]
struct Problem {
    status: u16,
    heading: &'static str,
    detail: String,
    hints: Vec<String>,
}

impl Problem {
    fn missing(heading: &'static str, detail: impl Into<String>) -> Self {
        Self {
            status: 404,
            heading,
            detail: detail.into(),
            hints: Vec::new(),
        }
    }

    /// Of what the user typed.
    fn refused(reason: Diagnostic) -> Self {
        Self {
            status: 400,
            heading: "This can't be answered",
            ..reason.into()
        }
    }
}

impl From<Diagnostic> for Problem {
    fn from(error: Diagnostic) -> Self {
        Self {
            status: 500,
            heading: "The store could not answer",
            detail: error.message().into(),
            hints: error.hints().to_vec(),
        }
    }
}

pub(crate) fn answer(visit: &Visit<'_>) -> Response {
    let mut pages = SECTIONS.iter().flat_map(|section| section.pages);
    let outcome = match pages.find(|(name, _)| *name == visit.address.page) {
        Some((_, page)) => page(visit),
        None => Err(Problem::missing(
            "There is no such page",
            "Some of the address may have been lost when it was copied.",
        )),
    };
    outcome.unwrap_or_else(|problem| {
        let page = visit.page(problem.heading, &problem);
        page.with_status(problem.status)
    })
}

#[derive(Template)]
#[template(path = "signed_out.html")]
struct SignedOut<'a> {
    refusal: Option<&'a str>,
}

/// How to get a login, and why the last try failed.
pub(crate) fn signed_out(refusal: Option<&str>) -> Response {
    Response::page(&SignedOut { refusal }).with_status(401)
}
