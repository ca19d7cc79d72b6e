//! The figures of a run, for `last_run_summary.yaml` and `--summarize`.

use bunraku_base::PUPPET_VERSION;
use bunraku_value::{Hash, Value, hash};

use super::{Report, label};

impl Report {
    /// `run_mode` is `user` or `agent`.
    pub fn summary(&self, run_mode: &str) -> Hash {
        let initial_environment = self
            .initial_environment
            .as_ref()
            .unwrap_or(&self.environment);
        let mut summary = hash! {
            "version" => hash! {
                "config" => self.configuration_version.clone(),
                "puppet" => PUPPET_VERSION,
            },
            "application" => hash! {
                "run_mode" => run_mode,
                "initial_environment" => initial_environment,
                "converged_environment" => &self.environment,
            },
        };
        for (group, mut figures) in self.metrics() {
            figures.sort_by_key(|(name, _)| *name);
            if group == "time" {
                figures.push(("last_run", jiff::Timestamp::now().as_second().into()));
            }
            summary.insert(group, figures.into_iter().collect::<Hash>());
        }
        summary
    }

    /// The summary for a person, without the figures that are zero.
    pub fn summary_text(&self, run_mode: &str) -> String {
        let mut text = String::new();
        for (group, figures) in self.summary(run_mode).iter() {
            let lines: String = figures
                .as_hash()
                .into_iter()
                .flat_map(|figures| figures.iter())
                .filter_map(line)
                .collect();
            if !lines.is_empty() {
                text += &format!("{}:\n{lines}", label(group.as_str().unwrap_or_default()));
            }
        }
        text
    }
}

fn line((name, figure): (&Value, &Value)) -> Option<String> {
    let figure = match figure {
        Value::Int(count) if *count != 0 => count.to_string(),
        Value::Float(seconds) => format!("{seconds:.2}"),
        Value::Str(text) => text.to_string(),
        _ => return None,
    };
    Some(format!("{:>24}: {figure}\n", label(name.as_str()?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_has_failed_until_it_has_completed() {
        let mut report = Report::new("node".into(), "production".into(), "id".into());
        assert_eq!(report.status(), "failed");
        report.transaction_completed = true;
        report.add_resource(None);
        assert_eq!((report.status(), report.exit_status()), ("unchanged", 0));
        let summary = Value::from(report.summary("user"));
        assert_eq!(
            summary.get("resources").unwrap().get("total"),
            Some(&Value::Int(1))
        );
        assert!(
            report
                .summary_text("user")
                .contains("Resources:\n                   Total: 1\n")
        );
    }
}
