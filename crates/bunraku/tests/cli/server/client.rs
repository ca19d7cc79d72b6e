//! A node that speaks HTTP itself, so that it can say what no agent would.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;

use bunraku_pki::{Identity, Trust, tls};
use bunraku_value::{Value, json};
use rustls::{ClientConfig, ClientConnection, StreamOwned};

#[derive(Clone)]
pub struct Client {
    pub name: String,
    pub port: u16,
    pub tls: Arc<ClientConfig>,
}

pub struct Connection(pub BufReader<StreamOwned<ClientConnection, TcpStream>>);

/// The status is 0 if no answer came.
#[derive(Debug, Default)]
pub struct Answer {
    pub status: u16,
    pub head: String,
    pub body: String,
}

fn encode(text: &str) -> String {
    let mut encoded = String::new();
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() {
            encoded.push(byte.into());
        } else {
            encoded += &format!("%{byte:02X}");
        }
    }
    encoded
}

impl Client {
    pub fn new(port: u16, trust: &Trust, identity: Option<&Identity>) -> Self {
        let name = identity
            .map(|identity| identity.certificate.name.clone())
            .unwrap_or_default();
        Self {
            name,
            port,
            tls: tls::for_servers(trust, identity, "").unwrap().into(),
        }
    }

    pub fn connect(&self) -> std::io::Result<Connection> {
        let tls = ClientConnection::new(self.tls.clone(), "localhost".try_into().unwrap());
        let socket = TcpStream::connect(("127.0.0.1", self.port))?;
        socket.set_nodelay(true)?;
        let stream = StreamOwned::new(tls.unwrap(), socket);
        Ok(Connection(BufReader::new(stream)))
    }

    /// `line` is the method and the address. An address without a leading slash is below
    /// `/puppet/v3`, in the environment `production`.
    pub fn ask(&self, line: &str, body: &str) -> Answer {
        self.connect()
            .map(|mut connection| connection.ask(line, body))
            .unwrap_or_default()
    }

    pub fn get(&self, address: &str) -> Answer {
        self.ask(&format!("GET {address}"), "")
    }

    pub fn catalog_form(&self, facts: &str) -> String {
        let facts = encode(&encode(&format!(
            r#"{{"name": "{}", "values": {facts}}}"#,
            self.name
        )));
        format!(
            "facts_format=application/json&static_catalog=true&checksum_type=sha256&facts={facts}"
        )
    }

    pub fn catalog(&self, facts: &str) -> Answer {
        self.ask(
            &format!("POST catalog/{}", self.name),
            &self.catalog_form(facts),
        )
    }

    pub fn report_body(&self) -> String {
        let report = serde_json::json!({
            "host": self.name,
            "time": "2030-01-01T00:00:00Z",
            "status": "changed",
            "environment": "production",
            "logs": [{"level": "notice", "source": "Puppet", "message": "one\ntwo"}],
        });
        report.to_string()
    }
}

impl Connection {
    pub fn ask(&mut self, line: &str, body: &str) -> Answer {
        let (method, address) = line.split_once(' ').unwrap();
        let joint = if address.contains('?') { '&' } else { '?' };
        let address = if address.starts_with('/') {
            address.into()
        } else {
            format!("/puppet/v3/{address}{joint}environment=production")
        };
        let kind = if body.starts_with('{') {
            "application/json"
        } else {
            "application/x-www-form-urlencoded"
        };
        let length = body.len();
        let headers =
            format!("Host: localhost\r\nContent-Type: {kind}\r\nContent-Length: {length}");
        self.send(&format!(
            "{method} {address} HTTP/1.1\r\n{headers}\r\n\r\n{body}"
        ))
    }

    pub fn send(&mut self, request: &str) -> Answer {
        self.exchange(request).unwrap_or_default()
    }

    fn exchange(&mut self, request: &str) -> Option<Answer> {
        self.0.get_mut().write_all(request.as_bytes()).ok()?;
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if self.0.read_line(&mut head).ok()? == 0 {
                return None;
            }
        }
        head.make_ascii_lowercase();
        let length = head
            .lines()
            .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        self.0.read_exact(&mut body).ok()?;
        Some(Answer {
            status: head[9..12].parse().ok()?,
            head,
            body: String::from_utf8_lossy(&body).into(),
        })
    }
}

impl Answer {
    #[track_caller]
    pub fn says(&self, status: u16, part: &str) {
        assert!(
            self.status == status && self.body.contains(part),
            "expected {status} and {part:?} in {self:#?}"
        );
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        self.says(200, "");
        json::parse(&self.body, "").unwrap()
    }

    /// The titles of a catalog's `notify` resources.
    #[track_caller]
    pub fn notes(&self) -> Vec<String> {
        let catalog = self.json();
        let resources = catalog.get("resources").unwrap().as_slice();
        resources
            .iter()
            .filter(|resource| resource.get("type") == Some(&"Notify".into()))
            .map(|resource| resource.get("title").unwrap().to_string())
            .collect()
    }
}
