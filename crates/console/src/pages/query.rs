//! Any query, as a table or as CSV.

use askama::Template;
use bunraku_base::{Result, Set, bail};
use bunraku_value::{Value, hash};

use super::{Outcome, Problem, Visit};
use crate::address::{self, Address};
use crate::csv;
use crate::paging::{Pager, Window};
use crate::select::{Row, clause};
use crate::show::{amount, clipped, plain};

/// An export is made in the server's memory.
pub(super) const EXPORT_LIMIT: usize = 100_000;
const CELL_LIMIT: usize = 300;
const EXAMPLES: [(&str, &str); 8] = [
    (
        "Systems and addresses",
        "inventory[certname, facts.os.name, facts.os.release.full, facts.networking.ip] { order by certname }",
    ),
    (
        "Nodes by kernel",
        r#"facts[value, count()] { name = "kernelrelease" group by value }"#,
    ),
    (
        "Nodes by environment",
        "nodes[report_environment, count()] { group by report_environment }",
    ),
    (
        "Longest without a run",
        "nodes[certname, report_timestamp] { order by report_timestamp limit 20 }",
    ),
    (
        "Failed resources",
        r#"events[certname, resource_type, resource_title, message] { latest_report? = true and status = "failure" }"#,
    ),
    (
        "Drift that was put back",
        "events[certname, timestamp, resource_type, resource_title] { corrective_change = true }",
    ),
    (
        "Who manages a file",
        r#"resources[certname, title, file, line] { type = "File" and title ~ "motd$" }"#,
    ),
    (
        "Exported resources",
        "resources[certname, type, title] { exported = true }",
    ),
];

#[derive(Template)]
#[template(path = "query.html")]
struct QueryPage<'a> {
    address: &'a Address,
    refusal: Option<String>,
    answer: Option<Answer>,
}

struct Answer {
    columns: Vec<String>,
    /// Each cell with where it leads.
    rows: Vec<Vec<(String, Option<Address>)>>,
    pager: Pager,
}

pub(super) fn show(visit: &Visit<'_>) -> Outcome {
    let mut page = QueryPage {
        address: &visit.address,
        refusal: None,
        answer: None,
    };
    if visit.address.given("q").is_some() {
        match answer(visit) {
            Ok(answer) => page.answer = Some(answer),
            Err(error) => page.refusal = Some(error.to_string()),
        }
    }
    let status = if page.refusal.is_some() { 400 } else { 200 };
    Ok(visit.page("Query", &page).with_status(status))
}

fn answer(visit: &Visit<'_>) -> Result<Answer> {
    let window = Window::of(&visit.address, 100);
    let mut rows = ask(visit, window.offset(), window.size + 1)?;
    let pager = window.trim(&mut rows);
    let columns = columns(&rows);
    let cell = |row: &Value, column: &String| {
        let link = row
            .field(column)
            .as_str()
            .and_then(|text| match column.as_str() {
                "certname" => Some(address::node(text)),
                "report" | "latest_report_hash" => Some(address::run(text)),
                _ => None,
            });
        (clipped(&plain(row.field(column)), CELL_LIMIT), link)
    };
    let cells = |row| columns.iter().map(|column| cell(row, column)).collect();
    Ok(Answer {
        rows: rows.iter().map(cells).collect(),
        columns,
        pager,
    })
}

pub(super) fn export(visit: &Visit<'_>) -> Outcome {
    let rows = ask(visit, 0, EXPORT_LIMIT + 1).map_err(Problem::refused)?;
    if rows.len() > EXPORT_LIMIT {
        let limit = amount(EXPORT_LIMIT, "row");
        let error = bunraku_base::error!("an export has a limit of {limit}");
        return Err(Problem::refused(
            error.hint("Narrow the query, or use bunraku query."),
        ));
    }
    let columns = columns(&rows);
    let cells = |row: &Value| columns.iter().map(|name| row.field(name).clone()).collect();
    let rows: Vec<_> = rows.iter().map(cells).collect();
    Ok(csv::download("query", &columns, &rows))
}

/// A part of what the address's query gives, each row as a hash.
fn ask(visit: &Visit<'_>, offset: usize, limit: usize) -> Result<Vec<Value>> {
    let tree = bunraku_store::query::as_tree(&visit.address.get("q").into())?;
    let Some(tree) = paged(&tree, offset as i64, limit as i64)? else {
        return Ok(Vec::new());
    };
    let as_hash = |row: &Value| match row {
        Value::Hash(_) => row.clone(),
        _ => hash! { "value" => row.clone() }.into(),
    };
    Ok(visit
        .store
        .query(&tree)?
        .as_slice()
        .iter()
        .map(as_hash)
        .collect())
}

/// The query for this part of a query's rows, within its own `limit` and `offset`. `None` if the
/// part lies past them.
fn paged(tree: &Value, mut offset: i64, mut limit: i64) -> Result<Option<Value>> {
    let parts = tree.as_slice();
    if parts.first().and_then(Value::as_str) != Some("from") {
        bail!(r#"a tree must begin with "from" and its entity"#);
    }
    let skipped = offset;
    let mut kept = Vec::new();
    for part in parts {
        match part.as_slice() {
            [name, Value::Int(own @ 1..)] if name.as_str() == Some("limit") => {
                limit = limit.min(own - skipped);
            }
            [name, Value::Int(own @ 0..)] if name.as_str() == Some("offset") => {
                offset = skipped.saturating_add(*own);
            }
            [name, ..] if matches!(name.as_str(), Some("limit" | "offset")) => {
                bail!("the {name} must be a positive whole number");
            }
            _ => kept.push(part.clone()),
        }
    }
    kept.push(clause!["limit", limit]);
    if offset > 0 {
        kept.push(clause!["offset", offset]);
    }
    Ok((limit > 0).then(|| Value::from_iter(kept)))
}

/// In the order in which they first appear, but for the node's name, which leads.
fn columns(rows: &[Value]) -> Vec<String> {
    let mut seen = Set::default();
    let keys = rows
        .iter()
        .filter_map(Value::as_hash)
        .flat_map(|row| row.keys());
    let mut columns: Vec<_> = keys.filter(|key| seen.insert(*key)).map(plain).collect();
    columns.sort_by_key(|column| column != "certname");
    columns
}

#[cfg(test)]
mod tests {
    use bunraku_value::json;

    use super::*;

    #[test]
    fn a_page_lies_within_the_querys_own_limit() {
        let tree = json::parse(r#"["from","nodes",["limit",150],["offset",7]]"#, "").unwrap();
        let page = |offset| {
            let tree = paged(&tree, offset, 101).unwrap()?;
            json::to_string(&tree).ok()
        };
        assert_eq!(
            page(0).unwrap(),
            r#"["from","nodes",["limit",101],["offset",7]]"#
        );
        assert_eq!(
            page(100).unwrap(),
            r#"["from","nodes",["limit",50],["offset",107]]"#
        );
        assert_eq!(page(200), None);
    }
}
