//! Charts, as SVG in the page. Widths are percentages, so that they fit any screen and their text
//! keeps its size.

use askama::Template;
use askama::filters::HtmlSafe;
use bunraku_store::fleet::{Health, Runs};

use crate::address::{self, Address};
use crate::parts::{self, machine_time, time_text};
use crate::show::number;

/// Where the columns stand, and how tall the tallest may be, in pixels.
const BASELINE: f64 = 168.0;
const PLOT_HEIGHT: f64 = 150.0;
/// One failed run among ten thousand must still show.
const THINNEST_SLICE: f64 = 3.0;
const NARROWEST_PERCENT: f64 = 0.5;
const LABELS: usize = 4;

fn percent(part: f64, whole: f64) -> String {
    format!("{:.2}%", 100.0 * part / whole.max(f64::MIN_POSITIVE))
}

/// Runs over time, as stacked columns.
#[derive(Template)]
#[template(path = "charts/runs.html")]
pub(crate) struct RunChart {
    columns: Vec<Column>,
    column_width: String,
    /// Each with its height on the chart and its figure.
    rules: Vec<(f64, String)>,
    totals: Vec<(Health, usize)>,
    time_format: &'static str,
}

struct Column {
    x: String,
    time: String,
    /// Only some columns have one.
    label: Option<String>,
    summary: String,
    slices: Vec<Slice>,
}

struct Slice {
    health: Health,
    y: String,
    height: String,
}

/// From the bottom up, so that failures stand on one line.
fn stack(runs: &Runs) -> [(Health, usize); 5] {
    [
        (Health::Failed, runs.failed),
        (Health::Cached, runs.cached),
        (Health::Pending, runs.pending),
        (Health::Changed, runs.changed),
        (Health::Unchanged, runs.unchanged),
    ]
}

/// The least round, even number that is not below `most`.
fn ceiling(most: usize) -> usize {
    let unit = 10_usize.pow(most.max(1).ilog10());
    let step = if unit == 1 { 2 } else { unit };
    most.max(1).div_ceil(step) * step
}

fn slices(runs: &Runs, top: usize) -> Vec<Slice> {
    let mut slices = Vec::new();
    let mut y = BASELINE;
    for (health, count) in stack(runs) {
        if count > 0 {
            let height = (PLOT_HEIGHT * count as f64 / top as f64).max(THINNEST_SLICE);
            y -= height;
            slices.push(Slice {
                health,
                y: format!("{y:.1}"),
                height: format!("{height:.1}"),
            });
        }
    }
    slices
}

fn summary(counts: &[(Health, usize)]) -> String {
    let present = counts.iter().filter(|(_, count)| *count > 0);
    let words: Vec<_> = present
        .map(|(health, count)| format!("{} {}", number(count), health.name()))
        .collect();
    if words.is_empty() {
        return "no runs".into();
    }
    words.join(", ")
}

impl RunChart {
    /// `time_format` is one of the script's `TIME_FORMATS`.
    pub fn new(buckets: &[Runs], time_format: &'static str) -> Self {
        let sum = |runs: &Runs| stack(runs).iter().map(|(_, count)| count).sum();
        let top = ceiling(buckets.iter().map(sum).max().unwrap_or(0));
        let whole = buckets.len() as f64;
        let label_step = (buckets.len() / LABELS).max(1);
        let column = |(place, runs): (usize, &Runs)| Column {
            x: percent(place as f64, whole),
            time: machine_time(runs.start),
            label: (place % label_step == 0).then(|| time_text(runs.start, time_format)),
            summary: summary(&stack(runs)),
            slices: slices(runs, top),
        };
        let mut totals = Vec::from_iter(buckets.first().map(stack).into_iter().flatten());
        for runs in buckets.iter().skip(1) {
            for ((_, total), (_, count)) in totals.iter_mut().zip(stack(runs)) {
                *total += count;
            }
        }
        totals.retain(|(_, total)| *total > 0);
        Self {
            columns: buckets.iter().enumerate().map(column).collect(),
            column_width: percent(0.76, whole),
            rules: vec![
                (BASELINE - PLOT_HEIGHT, number(top)),
                (BASELINE - PLOT_HEIGHT / 2.0, number(top / 2)),
                (BASELINE, "0".into()),
            ],
            totals,
            time_format,
        }
    }
}

/// The whole fleet as one bar, with a link for each health.
#[derive(Template)]
#[template(path = "charts/health.html")]
pub(crate) struct HealthChart<'a> {
    counts: &'a [(Health, usize)],
    segments: Vec<Segment>,
}

struct Segment {
    health: Health,
    x: String,
    width: String,
}

impl<'a> HealthChart<'a> {
    pub fn new(counts: &'a [(Health, usize)]) -> Self {
        let total: usize = counts.iter().map(|(_, count)| count).sum();
        let least = total as f64 * NARROWEST_PERCENT / 100.0;
        let present = counts.iter().filter(|(_, count)| *count > 0);
        let widths: Vec<_> = present
            .map(|(health, count)| (*health, (*count as f64).max(least)))
            .collect();
        let whole = widths.iter().map(|(_, width)| width).sum();
        let mut start = 0.0;
        let mut segments = Vec::new();
        for (health, width) in widths {
            segments.push(Segment {
                health,
                x: percent(start, whole),
                width: percent(width, whole),
            });
            start += width;
        }
        Self { counts, segments }
    }
}

/// Named amounts, as bars under each other.
#[derive(Template)]
#[template(path = "charts/bars.html")]
pub(crate) struct BarChart {
    pub bars: Vec<Bar>,
}

pub(crate) struct Bar {
    pub label: String,
    pub link: Option<Address>,
    pub size: f64,
    pub figure: String,
    /// Beside the figure, such as its share.
    pub aside: String,
    /// It stands for what the other bars leave over.
    pub is_rest: bool,
}

impl Bar {
    /// Of something that took so long.
    pub fn of_time(label: String, seconds: f64) -> Self {
        Self {
            label,
            link: None,
            size: seconds,
            figure: crate::show::duration(seconds),
            aside: String::new(),
            is_rest: false,
        }
    }
}

impl BarChart {
    fn width(&self, bar: &Bar) -> String {
        let longest = self.bars.iter().map(|bar| bar.size).fold(0.0, f64::max);
        percent(bar.size.max(longest * NARROWEST_PERCENT / 100.0), longest)
    }
}

impl HtmlSafe for BarChart {}
impl HtmlSafe for HealthChart<'_> {}
impl HtmlSafe for RunChart {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_failure_among_many_runs_shows() {
        let runs = Runs {
            start: jiff::Timestamp::UNIX_EPOCH,
            failed: 1,
            cached: 0,
            pending: 0,
            changed: 0,
            unchanged: 9_998,
        };
        let chart = RunChart::new(&[runs], "clock");
        assert_eq!(chart.columns[0].slices[0].height, "3.0");
        assert_eq!(chart.rules[0].1, "10,000");
        assert_eq!(chart.columns[0].summary, "1 failed, 9,998 unchanged");
        assert_eq!([0, 3, 10, 41].map(ceiling), [2, 4, 10, 50]);
    }
}
