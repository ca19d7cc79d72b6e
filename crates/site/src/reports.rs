//! The report processors that the setting `reports` names.

use bunraku_base::{Diagnostic, Level, Log, Record, Result, bail, names};
use bunraku_catalog::report::yaml_of;

use bunraku_http::WebClient;
use bunraku_ruby::protocol::Topic;
use bunraku_ruby::{Host, Request, Setup};
use bunraku_settings::{Settings, keys};
use bunraku_system::{create_folders, write_private};
use bunraku_value::{Hash, Value};
use jiff::Timestamp;

/// One report, and what its processors need.
pub struct Processing<'a> {
    pub settings: &'a Settings,
    pub log: &'a dyn Log,
    pub node: &'a str,
    /// As an agent sends it.
    pub report: &'a Value,
    /// The Ruby and the modules for the processors that modules bring. It is asked for only then.
    pub ruby_setup: &'a dyn Fn() -> Result<Setup>,
    /// What `Facter.value` gives in those.
    pub facts: &'a Hash,
    /// Where those look for programs.
    pub search_path: &'a str,
}

impl Processing<'_> {
    pub fn run(&self, processor: &str) -> Result<()> {
        match processor {
            "none" => Ok(()),
            "store" => self.store(),
            "log" => {
                self.write_to_log();
                Ok(())
            }
            "http" => self.post(),
            _ => self.run_in_ruby(processor),
        }
    }

    fn store(&self) -> Result<()> {
        if !names::is_fit_for_a_file(self.node) {
            bail!("'{}' can't name a folder", self.node);
        }
        let folder = self.settings.get(keys::REPORTDIR).join(self.node);
        create_folders(&folder, 0o750)?;
        let name = Timestamp::now().strftime("%Y%m%d%H%M.yaml").to_string();
        write_private(&folder.join(name), yaml_of(self.report)?.as_bytes(), 0o640)
    }

    fn write_to_log(&self) {
        let Some(entries) = self.report.get("logs") else {
            return;
        };
        for entry in entries.as_slice() {
            // A node must not forge lines of the server's log.
            let text = |key| {
                let text = entry.get(key).map(Value::to_string).unwrap_or_default();
                text.replace(char::is_control, " ")
            };
            let level = Level::from_name(&text("level")).unwrap_or(Level::Notice);
            let mut record = Record::new(level, Diagnostic::new(text("message")));
            record.source = format!("//{}/{}", self.node, text("source")).into();
            self.log.write(record);
        }
    }

    fn post(&self) -> Result<()> {
        let url = self.settings.get(keys::REPORTURL);
        let body = yaml_of(self.report)?;
        WebClient::new(self.settings, self.log).post(&url, "application/x-yaml", body.as_bytes())
    }

    fn run_in_ruby(&self, processor: &str) -> Result<()> {
        let setup = (self.ruby_setup)()?;
        let host = Host::start(setup, "a processor that is not built in", self.log)?;
        let path = self.search_path;
        host.call_alone::<()>(Request::StartResources { path }, self.log)?;
        let request = Request::ProcessReport {
            processor,
            report: self.report,
            yaml: yaml_of(self.report)?,
        };
        host.call(request, self.log, &mut |question| match &question.topic {
            Topic::Fact(name) => Ok(bunraku_facts::value_of(self.facts, name)),
            Topic::FactNames => Ok(self.facts.keys().cloned().collect()),
            _ => bail!("a report processor can't ask '{}'", question.name),
        })
    }
}
