//! A small Puppet server on loopback, with a CA of its own.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

use bunraku_pki::tls::provider;
use parking_lot::Mutex;
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig, ServerConnection, StreamOwned};

const SERVER_SERIAL: u64 = 2;

pub struct Authority {
    pub pem: String,
    der: CertificateDer<'static>,
    issuer: Issuer<'static, KeyPair>,
}

impl Authority {
    fn new() -> Self {
        let key = KeyPair::generate().unwrap();
        let mut params = CertificateParams::default();
        params
            .distinguished_name
            .push(DnType::CommonName, "Test CA");
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let certificate = params.self_signed(&key).unwrap();
        Self {
            pem: certificate.pem(),
            der: certificate.der().clone(),
            issuer: Issuer::new(params, key),
        }
    }

    /// A revocation list that was issued in this year.
    pub fn revocations(&self, year: i32, revokes_the_server: bool) -> String {
        let this_update = rcgen::date_time_ymd(year, 1, 1);
        let server = rcgen::RevokedCertParams {
            serial_number: SERVER_SERIAL.into(),
            revocation_time: this_update,
            reason_code: None,
            invalidity_date: None,
        };
        let revoked_certs = if revokes_the_server {
            vec![server]
        } else {
            Vec::new()
        };
        let params = rcgen::CertificateRevocationListParams {
            this_update,
            next_update: rcgen::date_time_ymd(2999, 1, 1),
            crl_number: 1.into(),
            issuing_distribution_point: None,
            revoked_certs,
            key_identifier_method: rcgen::KeyIdMethod::Sha256,
        };
        params.signed_by(&self.issuer).unwrap().pem().unwrap()
    }

    fn tls(&self, checks_clients: bool) -> ServerConfig {
        let key = KeyPair::generate().unwrap();
        let mut params = CertificateParams::new(["127.0.0.1".into(), "localhost".into()]).unwrap();
        params.serial_number = Some(SERVER_SERIAL.into());
        let mut roots = RootCertStore::empty();
        roots.add(self.der.clone()).unwrap();
        let clients = if checks_clients {
            WebPkiClientVerifier::builder_with_provider(roots.into(), provider())
                .allow_unauthenticated()
                .build()
                .unwrap()
        } else {
            WebPkiClientVerifier::no_client_auth()
        };
        let chain = vec![params.signed_by(&key, &self.issuer).unwrap().der().clone()];
        let key = PrivatePkcs8KeyDer::from(key.serialize_der()).into();
        ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_client_cert_verifier(clients)
            .with_single_cert(chain, key)
            .unwrap()
    }
}

/// A request that the server got.
#[derive(Clone, Debug)]
pub struct Seen {
    /// The request line and the headers.
    pub head: String,
    pub body: String,
    pub had_certificate: bool,
}

/// The answer to each request whose first line holds `part`.
struct Answer {
    part: String,
    status: String,
    body: String,
}

#[derive(Default)]
struct State {
    /// The newest that fits counts.
    answers: Vec<Answer>,
    seen: Vec<Seen>,
}

#[derive(Clone)]
pub struct MockServer {
    pub port: u16,
    pub authority: Arc<Authority>,
    state: Arc<Mutex<State>>,
}

impl MockServer {
    /// It signs every request, takes reports, and has no plugins.
    pub fn start() -> Self {
        Self::start_checking(true)
    }

    pub fn start_checking(clients: bool) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let server = Self {
            port,
            authority: Authority::new().into(),
            state: Arc::default(),
        };
        server.answer("certificate/ca", "200 OK", &server.authority.pem);
        server.answer(
            "certificate_revocation_list",
            "200 OK",
            &server.authority.revocations(2020, false),
        );
        for (part, body) in [("PUT ", "{}"), ("/node/", "{}"), ("/file_metadatas/", "[]")] {
            server.answer(part, "200 OK", body);
        }
        let own = server.clone();
        let tls = Arc::new(server.authority.tls(clients));
        std::thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let connection = ServerConnection::new(tls.clone()).unwrap();
                // A client that refuses our certificate hangs up, which is no fault here.
                let _ = own.serve(StreamOwned::new(connection, socket));
            }
        });
        server
    }

    /// `status` may go on with headers.
    pub fn answer(&self, part: &str, status: &str, body: &str) {
        self.state.lock().answers.push(Answer {
            part: part.into(),
            status: status.into(),
            body: body.into(),
        });
    }

    /// The last request whose first line holds `part`.
    pub fn last(&self, part: &str) -> Option<Seen> {
        let state = self.state.lock();
        state
            .seen
            .iter()
            .rfind(|seen| seen.head.lines().next().unwrap().contains(part))
            .cloned()
    }

    fn serve(&self, stream: StreamOwned<ServerConnection, TcpStream>) -> std::io::Result<()> {
        let mut reader = BufReader::new(stream);
        let mut head = String::new();
        while reader.read_line(&mut head)? > 2 {}
        let length = head
            .lines()
            .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let mut body = String::new();
        reader
            .by_ref()
            .take(length.unwrap_or(0))
            .read_to_string(&mut body)?;
        let mut stream = reader.into_inner();
        let line = head.lines().next().unwrap_or("none").to_owned();
        if line.contains("certificate_request") {
            let request = rcgen::CertificateSigningRequestParams::from_pem(&body).unwrap();
            self.answer(
                "certificate/node",
                "200 OK",
                &request.signed_by(&self.authority.issuer).unwrap().pem(),
            );
        }
        let mut state = self.state.lock();
        let had_certificate = stream.conn.peer_certificates().is_some();
        if !head.is_empty() {
            state.seen.push(Seen {
                head,
                body,
                had_certificate,
            });
        }
        let answer = state
            .answers
            .iter()
            .rfind(|answer| line.contains(&answer.part));
        let status = answer.map_or("404 Not Found", |answer| &answer.status);
        let body = answer.map_or("", |answer| &answer.body);
        let headers = format!(
            "Connection: close\r\nContent-Type: application/json\r\nContent-Length: {}",
            body.len()
        );
        write!(stream, "HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}")?;
        stream.flush()
    }
}
