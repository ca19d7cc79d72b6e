//! The facts that nodes have, and how the values of one are spread.

use askama::Template;
use bunraku_base::Result;
use bunraku_store::fleet::Spread;
use bunraku_value::Value;

use super::{Outcome, Problem, Visit};
use crate::address::{self, Address};
use crate::chart::{Bar, BarChart};
use crate::fact_path::FactPath;
use crate::paging::{Pager, Window};
use crate::parts;
use crate::search::term_for;
use crate::select::{Row, Select, clause};
use crate::show::{amount, clipped, number, plain, share};

/// These have a chart on the first page, if any node has them.
const FEATURED: [&str; 6] = [
    "os.name",
    "os.release.major",
    "kernelrelease",
    "virtual",
    "processors.count",
    "clientversion",
];
/// Names of interfaces and mounts can make very many paths. So many are read for one page.
const PATH_LIMIT: usize = 20_000;
const SMALL_CHARTS: usize = 6;
const BARS_IN_SMALL: usize = 4;
const BARS_IN_LARGE: usize = 50;
const LABEL_LIMIT: usize = 120;
/// A longer value would make a link that proxies refuse.
const LINKED_LIMIT: usize = 500;

/// The names of facts, or the parts of a structured one.
#[derive(Template)]
#[template(path = "facts.html")]
struct Index<'a> {
    address: &'a Address,
    title: String,
    above: Option<(String, Address)>,
    spreads: Vec<(String, BarChart)>,
    noun: &'static str,
    total: usize,
    is_cut: bool,
    paths: Vec<String>,
    pager: Pager,
}

#[derive(Template)]
#[template(path = "fact.html")]
struct OneFact {
    path: String,
    above: (String, Address),
    export: Address,
    having: usize,
    chart: BarChart,
}

/// The list of the nodes that have this value.
pub(super) fn nodes_with(path: &FactPath, value: &Value) -> Option<Address> {
    let term = term_for(path, value).filter(|term| term.len() <= LINKED_LIMIT)?;
    Some(address::to("nodes").with("q", term))
}

fn paths(visit: &Visit<'_>, select: Select) -> Result<Vec<FactPath>> {
    let rows = select.rows(visit.store, "path", 0, PATH_LIMIT)?;
    let path = |row: &Value| FactPath(row.field("path").as_slice().to_vec());
    Ok(rows.iter().map(path).collect())
}

impl<'a> Index<'a> {
    /// Lists those of `paths` that the search finds.
    fn new(visit: &'a Visit<'_>, title: String, noun: &'static str, paths: &[FactPath]) -> Self {
        let filter = visit.address.get("q").trim().to_lowercase();
        let mut texts: Vec<_> = paths.iter().map(FactPath::to_string).collect();
        texts.retain(|text| text.to_lowercase().contains(&filter));
        texts.sort();
        texts.dedup();
        let total = texts.len();
        let (texts, pager) = Window::of(&visit.address, 300).cut(texts);
        Self {
            address: &visit.address,
            title,
            above: None,
            spreads: Vec::new(),
            noun,
            total,
            is_cut: paths.len() >= PATH_LIMIT,
            paths: texts,
            pager,
        }
    }

    /// A search, or a later page, wants the list and no charts.
    fn add_charts(&mut self, visit: &Visit<'_>, paths: &[FactPath]) -> Result<()> {
        if visit.address.given("q").is_some() || visit.address.given("page").is_some() {
            return Ok(());
        }
        for path in paths.iter().take(SMALL_CHARTS) {
            let spread = spread(visit, path, BARS_IN_SMALL)?;
            if !spread.values.is_empty() {
                self.spreads.push((path.to_string(), chart(path, &spread)));
            }
        }
        Ok(())
    }
}

pub(super) fn list(visit: &Visit<'_>) -> Outcome {
    let paths = if visit.address.given("q").is_some() {
        paths(visit, Select::from("fact_paths"))?
    } else {
        let rows = visit.store.query(&"fact_names {}".into())?;
        // PuppetDB gives bare names.
        let name = |row: &Value| FactPath(vec![row.get("name").unwrap_or(row).clone()]);
        rows.as_slice().iter().map(name).collect()
    };
    let mut index = Index::new(visit, "Facts".into(), "fact", &paths);
    let featured: Vec<_> = FEATURED.into_iter().filter_map(FactPath::parse).collect();
    index.add_charts(visit, &featured)?;
    Ok(visit.page("Facts", &index))
}

pub(super) fn show(visit: &Visit<'_>) -> Outcome {
    let name = visit.address.get("name");
    let missing = || Problem::missing("There is no such fact", format!("No node has '{name}'."));
    let path = FactPath::parse(name).ok_or_else(missing)?;
    let above = match &path.0[..path.0.len() - 1] {
        [] => ("Facts".into(), address::to("facts")),
        steps => {
            let parent = FactPath(steps.to_vec()).to_string();
            (parent.clone(), address::fact(&parent))
        }
    };
    let mut parts = paths(
        visit,
        Select::from("fact_paths").equal("name", path.0[0].clone()),
    )?;
    parts.retain(|part| part.0.len() > path.0.len() && part.0.starts_with(&path.0));
    // The spread of a whole array says more than that of each place in it.
    let is_hash = parts.iter().any(|part| part.0[path.0.len()].is_string());
    if is_hash {
        let mut index = Index::new(visit, path.to_string(), "part", &parts);
        index.above = Some(above);
        index.add_charts(visit, &shallowest_leaves(&parts))?;
        return Ok(visit.page(name, &index));
    }
    let spread = spread(visit, &path, BARS_IN_LARGE)?;
    if spread.values.is_empty() {
        return Err(missing());
    }
    let query = format!("inventory[certname, facts.{path}] {{ order by certname }}");
    let page = OneFact {
        path: path.to_string(),
        above,
        export: address::to("query.csv").with("q", query),
        having: having(&spread),
        chart: chart(&path, &spread),
    };
    Ok(visit.page(name, &page))
}

/// The first few of the paths that lead to no further part.
fn shallowest_leaves(paths: &[FactPath]) -> Vec<FactPath> {
    let mut sorted: Vec<_> = paths.iter().collect();
    sorted.sort_by_cached_key(|path| (path.0.len(), path.to_string()));
    sorted.dedup();
    let parents: bunraku_base::Set<&[Value]> = paths
        .iter()
        .map(|path| &path.0[..path.0.len() - 1])
        .collect();
    sorted.retain(|path| !parents.contains(path.0.as_slice()));
    sorted.into_iter().take(SMALL_CHARTS).cloned().collect()
}

fn spread(visit: &Visit<'_>, path: &FactPath, limit: usize) -> Result<Spread> {
    if !visit.store.is_puppetdb() {
        return visit.store.fleet()?.spread(&path.0, limit);
    }
    let rows = visit.store.query(&clause![
        "from",
        "fact_contents",
        clause![
            "extract",
            clause!["value", clause!["function", "count"]],
            clause!["=", "path", Value::from_iter(path.0.clone())],
            clause!["group_by", "value"],
        ],
    ])?;
    let counted = |row: &Value| {
        let count = row.field("count").as_int().unwrap_or(0);
        (row.field("value").clone(), count as usize)
    };
    let mut values: Vec<_> = rows.as_slice().iter().map(counted).collect();
    values.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let having: usize = values.iter().map(|(_, count)| count).sum();
    let rest = values.split_off(limit.min(values.len()));
    Ok(Spread {
        values,
        others: rest.iter().map(|(_, count)| count).sum(),
        missing: Select::from("nodes")
            .count(visit.store)?
            .saturating_sub(having),
    })
}

fn having(spread: &Spread) -> usize {
    spread.others + spread.values.iter().map(|(_, count)| count).sum::<usize>()
}

fn chart(path: &FactPath, spread: &Spread) -> BarChart {
    let total = having(spread) + spread.missing;
    let bar = |label: &str, count: usize| Bar {
        label: clipped(label, LABEL_LIMIT),
        link: None,
        size: count as f64,
        figure: number(count),
        aside: share(count, total),
        is_rest: true,
    };
    let mut bars = Vec::new();
    for (value, count) in &spread.values {
        let text = plain(value);
        bars.push(Bar {
            link: nodes_with(path, value),
            is_rest: false,
            ..bar(if text.is_empty() { "(empty)" } else { &text }, *count)
        });
    }
    for (label, count) in [
        ("Other values", spread.others),
        ("Without it", spread.missing),
    ] {
        if count > 0 {
            bars.push(bar(label, count));
        }
    }
    BarChart { bars }
}
