//! `puppetdb.conf`.

use std::path::Path;
use std::time::Duration;

use bunraku_base::{Location, Log, Result, Source, bail, error};

pub(super) struct Conf {
    pub server_urls: Vec<String>,
    pub submit_only_urls: Vec<String>,
    pub timeout: Duration,
    pub broadcasts: bool,
    pub least_successes: usize,
    pub tolerates_failure: bool,
    pub has_edges: bool,
}

impl Conf {
    pub fn read(file: &Path, log: &dyn Log) -> Result<Self> {
        let mut conf = Self {
            server_urls: vec!["https://puppetdb:8081".into()],
            submit_only_urls: Vec::new(),
            timeout: Duration::from_secs(30),
            broadcasts: false,
            least_successes: 1,
            tolerates_failure: false,
            has_edges: true,
        };
        let source = Source::read_lines(file)?;
        for (line, number) in source.text().lines().map(str::trim).zip(1..) {
            if line.is_empty() || line.starts_with(['#', ';', '[']) {
                continue;
            }
            let place = || Location::Line {
                file: source.name().clone(),
                line: number,
            };
            let (name, value) = line
                .split_once('=')
                .ok_or_else(|| error!("expected 'name = value'").at(place()))?;
            if !conf
                .set(name.trim(), value.trim())
                .map_err(|error| error.at(place()))?
            {
                log.warn(
                    error!("the setting '{}' has no effect in Bunraku", name.trim()).at(place()),
                );
            }
        }
        Ok(conf)
    }

    /// Says whether it is honoured.
    fn set(&mut self, name: &str, value: &str) -> Result<bool> {
        let urls = || {
            value
                .split(',')
                .map(str::trim)
                .filter(|url| !url.is_empty())
                .map(String::from)
                .collect::<Vec<_>>()
        };
        let switch = || {
            value
                .parse::<bool>()
                .map_err(|_| error!("{name} takes true or false"))
        };
        let number = || {
            value
                .parse::<u16>()
                .map_err(|_| error!("{name} takes a whole number"))
        };
        match name {
            "server_urls" if urls().is_empty() => bail!("server_urls names no server"),
            "server_urls" => self.server_urls = urls(),
            "submit_only_server_urls" => self.submit_only_urls = urls(),
            "server_url_timeout" => self.timeout = Duration::from_secs(number()?.into()),
            "command_broadcast" => self.broadcasts = switch()?,
            "min_successful_submissions" => self.least_successes = number()?.into(),
            "soft_write_failure" => self.tolerates_failure = switch()?,
            "include_catalog_edges" => self.has_edges = switch()?,
            // These facts are kept out for a reason, so they must not be sent.
            "fact_names_blocklist" | "fact_names_blocklist_regex" if !value.is_empty() => {
                bail!("{name} is not supported")
            }
            "sticky_read_failover" | "include_unchanged_resources" => return Ok(!switch()?),
            "verify_client_certificate" => return switch(),
            _ => return Ok(false),
        }
        Ok(true)
    }
}
