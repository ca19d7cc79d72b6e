//! Failures by cause, and the nodes of one cause.

use askama::Template;
use bunraku_store::fleet::Failure;

use super::node_table::NodeTable;
use super::{Outcome, Problem, Visit};
use crate::paging::{Pager, Window};
use crate::parts;
use crate::show::amount;

#[derive(Template)]
#[template(path = "failures.html")]
struct Failures {
    failures: Vec<Failure>,
    pager: Pager,
}

#[derive(Template)]
#[template(path = "failure.html")]
struct OneFailure {
    failure: Failure,
    table: NodeTable,
    pager: Pager,
}

pub(super) fn list(visit: &Visit<'_>) -> Outcome {
    let window = Window::of(&visit.address, 25);
    let fleet = visit.store.fleet()?;
    let all = fleet.failures(window.offset() + window.size + 1)?;
    let mut failures = all.into_iter().skip(window.offset()).collect();
    let pager = window.trim(&mut failures);
    if failures.is_empty() && window.offset() > 0 {
        return Ok(crate::Response::redirect("./failures"));
    }
    Ok(visit.page("Failures", &Failures { failures, pager }))
}

pub(super) fn show(visit: &Visit<'_>) -> Outcome {
    let fleet = visit.store.fleet()?;
    let id = visit.address.get("id");
    let Some(failure) = fleet.failure(id)? else {
        return Err(Problem::missing(
            "No node fails for this cause now",
            "Each node that did has run again since, or is no longer active.",
        ));
    };
    let window = Window::of(&visit.address, 50).within(failure.count);
    let names = fleet.failing_nodes(id, window.offset(), window.size)?;
    let page = OneFailure {
        table: NodeTable::of_names(visit, &names)?,
        pager: window.pager(failure.count),
        failure,
    };
    Ok(visit.page(parts::subject(&page.failure.cause), &page))
}
