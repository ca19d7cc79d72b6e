//! Answers a query.

use bunraku_base::{Result, error};
use bunraku_store::query::{as_tree, usual_fields};
use bunraku_store::{OwnStore, Page, QueryError};
use bunraku_value::{Value, hash, json};

use super::endpoint::{Endpoint, Form};
use super::event_counts;
use super::options::Options;
use crate::Server;
use crate::http::{Failure, Outcome, Request, Response};

/// How many steps `/pdb/query/v4` has.
const ROOT_LENGTH: usize = 3;

/// Each parameter that adds fields to whole rows, the entities that have those, and the fields.
const INCLUSIONS: [(&str, &[&str], &[&str]); 2] = [
    (
        "include_facts_expiration",
        &["nodes"],
        &["expires_facts", "expires_facts_updated"],
    ),
    (
        "include_package_inventory",
        &["factsets"],
        &["package_inventory"],
    ),
];

pub(super) fn answer(server: &Server, request: &Request) -> Outcome {
    let store = server.store.own()?;
    let steps = request.target.steps.iter().skip(ROOT_LENGTH);
    let steps: Vec<_> = steps.map(String::as_str).collect();
    if steps.is_empty() {
        return answer_at_root(store, request);
    }
    let nowhere = || Failure::missing(error!("there is no route {}", request.target.path));
    let endpoint = Endpoint::at(&steps).ok_or_else(nowhere)?;
    let options = Options::read(request, endpoint.entity, endpoint.form).map_err(Failure::bad)?;
    if let Some(parent) = &endpoint.parent {
        let key = Value::from_iter(["extract", parent.tests[0].0]);
        if rows(store, parent, vec![key])?.is_empty() {
            return unknown(parent);
        }
    }
    let mut clauses = Vec::from_iter(options.structure("query").map_err(Failure::bad)?);
    clauses.extend(options.distinct().map_err(Failure::bad)?);
    let found = match endpoint.form {
        Form::Rows => {
            let tree = tree(&endpoint, clauses);
            let Page { mut rows, total } = page(store, tree.as_slice(), &options)?;
            if endpoint.entity == "fact-names" {
                rows = rows
                    .iter()
                    .filter_map(|row| row.get("name").cloned())
                    .collect();
            }
            return respond_with_page(Page { rows, total }, &options);
        }
        Form::EventCounts | Form::AggregateEventCounts => {
            let ask = |extract| rows(store, &endpoint, [&[extract], &clauses[..]].concat());
            let page = event_counts::answer(endpoint.form, &options, &ask)?;
            return respond_with_page(page, &options);
        }
        Form::Row => {
            let tree = tree(&endpoint, Vec::new());
            page(store, tree.as_slice(), &options)?.rows.pop()
        }
        Form::Data(field) => {
            let row = rows(store, &endpoint, vec![Value::from_iter(["extract", field])])?.pop();
            row.and_then(|row| row.get(field)?.get("data").cloned())
        }
    };
    match found {
        Some(value) => respond(&value, &options),
        None => unknown(&endpoint),
    }
}

/// The query names its entity itself.
fn answer_at_root(store: &dyn OwnStore, request: &Request) -> Outcome {
    let options = Options::read(request, "", Form::Rows).map_err(Failure::bad)?;
    let query = options
        .get("query")
        .ok_or_else(|| error!("the parameter 'query' is missing"));
    let tree = query.and_then(as_tree).map_err(Failure::bad)?;
    if options.is_true("ast_only") {
        return respond(&tree, &options);
    }
    respond_with_page(page(store, tree.as_slice(), &options)?, &options)
}

fn tree(endpoint: &Endpoint<'_>, clauses: Vec<Value>) -> Value {
    let mut tree = vec!["from".into(), endpoint.entity.into()];
    tree.extend(clauses);
    let state = endpoint.takes_any_state.then_some(("node_state", "any"));
    for (field, value) in endpoint.tests.iter().copied().chain(state) {
        tree.push(Value::from_iter(["=", field, value]));
    }
    tree.into()
}

impl From<QueryError> for Failure {
    fn from(error: QueryError) -> Self {
        match error {
            QueryError::Refused(reason) => Self::bad(reason),
            QueryError::Failed(reason) => reason.into(),
        }
    }
}

fn rows(
    store: &dyn OwnStore,
    endpoint: &Endpoint<'_>,
    clauses: Vec<Value>,
) -> Result<Vec<Value>, Failure> {
    Ok(store.page(&tree(endpoint, clauses), false)?.rows)
}

/// The parameters count before the clauses of the tree.
fn page(store: &dyn OwnStore, tree: &[Value], options: &Options) -> Result<Page, Failure> {
    let (head, clauses) = tree.split_at(tree.len().min(2));
    let paging = options.paging().map_err(Failure::bad)?;
    let mut whole = [head, &paging, clauses].concat();
    whole.extend(inclusion(tree, options).map_err(Failure::bad)?);
    Ok(store.page(&whole.into(), options.is_true("include_total"))?)
}

/// The `extract` that gives the fields which a parameter adds, unless the tree has its own.
fn inclusion(tree: &[Value], options: &Options) -> Result<Option<Value>> {
    let entity = tree.get(1).and_then(Value::as_str).unwrap_or_default();
    let is_extract = |clause: &Value| clause.as_slice().first() == Some(&"extract".into());
    for (parameter, entities, more) in INCLUSIONS {
        if options.is_true(parameter) && entities.contains(&entity) && !tree.iter().any(is_extract)
        {
            let fields = [&usual_fields(entity)?[..], more].concat();
            return Ok(Some(
                vec!["extract".into(), Value::from_iter(fields)].into(),
            ));
        }
    }
    Ok(None)
}

fn respond(value: &Value, options: &Options) -> Outcome {
    if options.is_true("pretty") {
        Ok(Response::encoded_json(json::to_pretty(value)?))
    } else {
        Response::json(value)
    }
}

fn respond_with_page(Page { rows, total }: Page, options: &Options) -> Outcome {
    let mut response = respond(&rows.into(), options)?;
    response
        .headers
        .extend(total.map(|total| ("x-records", total.to_string())));
    Ok(response)
}

/// The answer for a row that does not exist, in the words that PuppetDB's clients look for.
fn unknown(row: &Endpoint<'_>) -> Outcome {
    let noun = row.entity.trim_end_matches('s');
    let (_, name) = row.tests[0];
    let answer = hash! { "error" => format!("No information is known about {noun} {name}") };
    Ok(Response {
        status: 404,
        ..Response::json(&answer.into())?
    })
}
