//! `event-counts` and `aggregate-event-counts`.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use bunraku_base::{Result, Str, bail, error};
use bunraku_store::Page;
use bunraku_value::{Hash, Value, hash};

use super::endpoint::Form;
use super::options::Options;
use crate::http::Failure;

/// Each status of an event, and the field that counts it.
const COUNTS: [(&str, &str); 4] = [
    ("failure", "failures"),
    ("success", "successes"),
    ("noop", "noops"),
    ("skipped", "skips"),
];

/// The values of the fields that name a subject.
type Subject = Vec<Option<Str>>;
/// In the order of [`COUNTS`].
type Counts = [i64; 4];
/// Gives the events that the request wants, in the shape of an `extract`.
type Ask<'a> = &'a dyn Fn(Value) -> Result<Vec<Value>, Failure>;

pub(super) fn answer(form: Form<'_>, options: &Options, ask: Ask<'_>) -> Result<Page, Failure> {
    let missing = || Failure::bad(error!("the parameter 'summarize_by' is missing"));
    let kinds = options.get("summarize_by").ok_or_else(missing)?.to_string();
    if form == Form::EventCounts {
        let subjects = count(&kinds, options, ask)?;
        return page(&kinds, subjects, options).map_err(Failure::bad);
    }
    let mut rows = Vec::new();
    for kind in kinds.split(',') {
        let subjects = count(kind, options, ask)?;
        let mut row = hash! { "summarize_by" => kind, "total" => subjects.len() };
        for (place, (_, name)) in COUNTS.into_iter().enumerate() {
            let having = subjects
                .iter()
                .filter(|(_, counts)| counts[place] > 0)
                .count();
            row.insert(name, having);
        }
        rows.push(row.into());
    }
    Ok(Page { rows, total: None })
}

fn fields_of(kind: &str) -> Result<&'static [&'static str]> {
    Ok(match kind {
        "certname" => &["certname"],
        "containing_class" => &["containing_class"],
        "resource" => &["resource_type", "resource_title"],
        _ => bail!("'summarize_by' takes certname, containing_class or resource"),
    })
}

fn count(kind: &str, options: &Options, ask: Ask<'_>) -> Result<Vec<(Subject, Counts)>, Failure> {
    let fields = fields_of(kind).map_err(Failure::bad)?;
    let counts_nodes = match options.get("count_by").map(Value::as_str) {
        None | Some(Some("resource")) => false,
        Some(Some("certname")) => true,
        _ => {
            return Err(Failure::bad(error!(
                "'count_by' takes resource or certname"
            )));
        }
    };
    let mut groups: Vec<Value> = fields
        .iter()
        .chain(&["status"])
        .map(|&name| name.into())
        .collect();
    if counts_nodes && kind != "certname" {
        groups.push("certname".into());
    }
    let columns = [&groups[..], &[Value::from_iter(["function", "count"])]].concat();
    groups.insert(0, "group_by".into());
    let mut subjects = BTreeMap::<Subject, Counts>::new();
    for row in ask(vec!["extract".into(), columns.into(), groups.into()].into())? {
        let text = |field: &&str| row.get(field).and_then(Value::as_str).map(Str::from);
        let counts = subjects
            .entry(fields.iter().map(text).collect())
            .or_default();
        let status = text(&"status").unwrap_or_default();
        if let Some(place) = COUNTS.iter().position(|(known, _)| status == *known) {
            let events = row.get("count").and_then(Value::as_int).unwrap_or(0);
            counts[place] += if counts_nodes { 1 } else { events };
        }
    }
    let passes = counts_filter(options).map_err(Failure::bad)?;
    Ok(subjects
        .into_iter()
        .filter(|(_, counts)| passes(counts))
        .collect())
}

fn place_of(field: &str) -> Option<usize> {
    COUNTS.iter().position(|(_, name)| *name == field)
}

fn counts_filter(options: &Options) -> Result<impl Fn(&Counts) -> bool> {
    let wrong =
        || error!("'counts_filter' compares one count with a number, as [\">\", \"failures\", 0]");
    let filter = options.structure("counts_filter")?;
    let test = match filter.as_ref().map(Value::as_slice) {
        None => None,
        Some([Value::Str(operator), Value::Str(field), Value::Int(bound)]) => {
            let holds: fn(Ordering) -> bool = match operator.as_str() {
                "=" => Ordering::is_eq,
                "<" => Ordering::is_lt,
                ">" => Ordering::is_gt,
                "<=" => Ordering::is_le,
                ">=" => Ordering::is_ge,
                _ => return Err(wrong()),
            };
            Some((place_of(field).ok_or_else(wrong)?, holds, *bound))
        }
        Some(_) => return Err(wrong()),
    };
    Ok(move |counts: &Counts| {
        test.is_none_or(|(place, holds, bound)| holds(counts[place].cmp(&bound)))
    })
}

fn page(kind: &str, mut subjects: Vec<(Subject, Counts)>, options: &Options) -> Result<Page> {
    let fields = fields_of(kind)?;
    // The sort is stable, so the key that counts most comes last.
    for (field, direction) in options.order()?.iter().rev() {
        let of_counts = place_of(field);
        let of_subject = fields.iter().position(|name| name == field);
        if of_counts.or(of_subject).is_none() {
            bail!(
                "these counts cannot be ordered by '{}'",
                field.escape_debug()
            );
        }
        let key = |(subject, counts): &(Subject, Counts)| {
            (
                of_counts.map(|place| counts[place]),
                of_subject.map(|place| subject[place].clone()),
            )
        };
        if direction == "desc" {
            subjects.sort_by_key(|entry| std::cmp::Reverse(key(entry)));
        } else {
            subjects.sort_by_key(key);
        }
    }
    let total = options.is_true("include_total").then_some(subjects.len());
    let names: &[&str] = if fields.len() == 2 {
        &["type", "title"]
    } else {
        &["title"]
    };
    let row = |(subject, counts): (Subject, Counts)| {
        let subject: Hash = names.iter().copied().zip(subject).collect();
        let mut row = hash! { "subject_type" => kind, "subject" => subject };
        for ((_, name), count) in COUNTS.into_iter().zip(counts) {
            row.insert(name, count);
        }
        Value::from(row)
    };
    let page = subjects
        .into_iter()
        .skip(options.count("offset")?.unwrap_or(0));
    let page = page.take(options.count("limit")?.unwrap_or(usize::MAX));
    Ok(Page {
        rows: page.map(row).collect(),
        total,
    })
}
