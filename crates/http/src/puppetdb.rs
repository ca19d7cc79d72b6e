//! Queries and commands to PuppetDB, configured as its own client tools are.

use std::path::PathBuf;
use std::time::Duration;

use bunraku_base::{Result, Source, bail, error};
use bunraku_pki::{Certificate, Identity, PrivateKey, Revocation, Trust, tls};
use bunraku_value::{Hash, Value, hash, json};
use rustls::ClientConfig;

use crate::transport::{self, explain};
use crate::{Response, form};

pub struct PuppetDb {
    /// Tried in order, until one answers.
    pub server_urls: Vec<String>,
    pub cacert: Option<PathBuf>,
    /// The files of a certificate and of its key.
    pub identity: Option<(PathBuf, PathBuf)>,
    /// The file of a token, for a PuppetDB that takes those.
    pub token: Option<PathBuf>,
    pub connect_timeout: Duration,
    pub read_timeout: Duration,
}

impl PuppetDb {
    /// The rows for a query in PQL or as a tree.
    pub fn query(&self, query: &Value) -> Result<Value> {
        let body = format!("{{\"query\":{}}}", json::to_string(query)?);
        self.post(&self.server_urls, "query/v4", &body)
    }

    /// Submits a command about `node`, such as `replace_facts`, to the first of `servers` that
    /// takes it. Gives the answer, which holds the command's `uuid`.
    pub fn submit(
        &self,
        servers: &[String],
        command: &str,
        version: u8,
        node: &str,
        payload: &str,
    ) -> Result<Value> {
        let query = form(&[
            ("command", command),
            ("version", &version.to_string()),
            ("certname", node),
        ]);
        self.post(servers, &format!("cmd/v1?{query}"), payload)
    }

    /// Removes all that it holds of `node`.
    pub fn delete(&self, node: &str) -> Result<()> {
        let command = hash! {
            "command" => "delete",
            "version" => 1,
            "payload" => hash! { "certname" => node },
        };
        let body = json::to_string(&command.into())?;
        self.post(&self.server_urls, "admin/v1/cmd", &body)?;
        Ok(())
    }

    /// The rows of a route below `/pdb/query/v4`, such as `nodes`, for these parameters.
    pub fn rows_at(&self, route: &str, parameters: Hash) -> Result<Value> {
        let body = json::to_string(&parameters.into())?;
        self.post(&self.server_urls, &format!("query/v4/{route}"), &body)
    }

    fn post(&self, servers: &[String], path: &str, body: &str) -> Result<Value> {
        let token = self
            .token
            .as_ref()
            .map(|path| Source::read_with(path, |text| Ok(text.trim().to_owned())))
            .transpose()?;
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None)
            .timeout_connect(Some(self.connect_timeout))
            .timeout_per_read(Some(self.read_timeout));
        let client = transport::agent(config.build(), self.tls()?.into(), None);
        let mut failures = Vec::new();
        for server in servers {
            let url = format!("{}/pdb/{path}", server.trim_end_matches('/'));
            let mut request = client.post(&url).content_type("application/json");
            if let Some(token) = &token {
                request = request.header("X-Authentication", token);
            }
            let answer = request
                .send(body)
                .map_err(|cause| explain(cause).context(&url));
            let response = answer.map(|answer| Response::new(url, answer));
            // Every server would refuse a faulty query.
            let is_final = response
                .as_ref()
                .is_ok_and(|response| response.status() == 400);
            match response.and_then(|response| response.success()?.json(|rows| Ok(rows.clone()))) {
                Ok(rows) => return Ok(rows),
                Err(error) if is_final => return Err(error),
                Err(error) => failures.push(error.to_string()),
            }
        }
        Err(error!("no PuppetDB answered: {}", failures.join("; ")))
    }

    fn tls(&self) -> Result<ClientConfig> {
        let identity = match &self.identity {
            Some((certificate, key)) => Some(Identity {
                certificate: Source::read_with(certificate, Certificate::from_pem)?,
                key: Source::read_with(key, PrivateKey::from_pem)?,
            }),
            None => None,
        };
        let Some(cacert) = &self.cacert else {
            if identity.is_some() {
                bail!("PuppetDB's 'cert' and 'key' need a 'cacert' too");
            }
            return tls::for_the_web(&[], "");
        };
        let authorities = Source::read_with(cacert, Certificate::all_from_pem)?;
        tls::for_servers(
            &Trust {
                authorities,
                lists: Vec::new(),
                revocation: Revocation::Off,
            },
            identity.as_ref(),
            "",
        )
    }
}
