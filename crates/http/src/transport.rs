//! Puts our own TLS set-up under the HTTP library, whose own cannot check revocation.

use std::io::{Read, Write};
use std::net::IpAddr;
use std::sync::Arc;

use bunraku_base::{Diagnostic, error};
use bunraku_pki::tls;
use rustls::pki_types::ServerName;
use rustls::{ClientConfig, ClientConnection, StreamOwned};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{
    Buffers, ConnectProxyConnector, ConnectionDetails, Connector, Either, LazyBuffers, NextTimeout,
    TcpConnector, Transport, TransportAdapter,
};

use crate::forwarding::Forwarding;
use crate::source::FromSource;

pub(crate) fn agent(
    config: ureq::config::Config,
    tls: Arc<ClientConfig>,
    source: Option<IpAddr>,
) -> ureq::Agent {
    let connector =
        ().chain(Forwarding)
            .chain(ConnectProxyConnector::default())
            .chain(FromSource(source))
            .chain(TcpConnector::default())
            .chain(Tls(tls));
    ureq::Agent::with_parts(config, connector, DefaultResolver::default())
}

/// The last step of making a connection.
#[derive(Debug)]
struct Tls(Arc<ClientConfig>);

impl<Plain: Transport> Connector<Plain> for Tls {
    type Out = Either<Plain, Secured>;

    fn connect(
        &self,
        details: &ConnectionDetails<'_>,
        plain: Option<Plain>,
    ) -> Result<Option<Self::Out>, ureq::Error> {
        let Some(plain) = plain else { return Ok(None) };
        if !details.needs_tls() {
            return Ok(Some(Either::A(plain)));
        }
        let host = details
            .uri
            .host()
            .unwrap_or_default()
            .trim_matches(['[', ']'])
            .to_owned();
        let name = ServerName::try_from(host).map_err(std::io::Error::other)?;
        let mut connection =
            ClientConnection::new(self.0.clone(), name).map_err(std::io::Error::other)?;
        let mut socket = TransportAdapter::new(plain.boxed(), details.current_time.clone());
        socket.set_timeout(details.timeout);
        connection.complete_io(&mut socket)?;
        let buffers = LazyBuffers::new(
            details.config.input_buffer_size(),
            details.config.output_buffer_size(),
        );
        Ok(Some(Either::B(Secured {
            buffers,
            stream: StreamOwned::new(connection, socket),
        })))
    }
}

/// A connection under TLS.
struct Secured {
    buffers: LazyBuffers,
    stream: StreamOwned<ClientConnection, TransportAdapter>,
}

impl std::fmt::Debug for Secured {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("TLS")
    }
}

impl Transport for Secured {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), ureq::Error> {
        self.stream.sock.set_timeout(timeout);
        Ok(self.stream.write_all(&self.buffers.output()[..amount])?)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, ureq::Error> {
        self.stream.sock.set_timeout(timeout);
        let count = self.stream.read(self.buffers.input_append_buf())?;
        self.buffers.input_appended(count);
        Ok(count > 0)
    }

    fn is_open(&mut self) -> bool {
        self.stream.sock.get_mut().is_open()
    }

    fn is_tls(&self) -> bool {
        true
    }
}

/// Says why no answer came, in an operator's words.
pub(crate) fn explain(cause: ureq::Error) -> Diagnostic {
    match cause {
        ureq::Error::Timeout(_) => error!("the server did not answer in time")
            .hint("http_connect_timeout and http_read_timeout are the limits"),
        ureq::Error::Io(cause) => explain_io(&cause),
        other => error!("{other}"),
    }
}

fn explain_io(cause: &std::io::Error) -> Diagnostic {
    if let Some(refusal) = cause.get_ref().and_then(|inner| inner.downcast_ref()) {
        return error!("{}", tls::explain(refusal));
    }
    if cause.kind() == std::io::ErrorKind::UnexpectedEof {
        return error!("the server closed the connection before its answer was whole")
            .hint("see the server's log");
    }
    error!("{cause}").hint("check the server's name and port, and that it is running")
}
