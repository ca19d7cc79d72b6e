//! Connections from the address that `sourceaddress` names, which the HTTP library can't make.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{IpAddr, TcpStream};

use bunraku_base::{Result, error};
use bunraku_settings::{Settings, keys};
use bunraku_system::network;
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, Either, LazyBuffers, NextTimeout, Transport,
};

pub(crate) fn source_address(settings: &Settings) -> Result<Option<IpAddr>> {
    let Some(text) = settings.get(keys::SOURCEADDRESS) else {
        return Ok(None);
    };
    let address = text.parse();
    Ok(Some(address.map_err(|_| {
        error!("sourceaddress takes an IP address, not '{text}'")
    })?))
}

/// Without an address, it leaves the connection to the next step.
#[derive(Debug)]
pub(crate) struct FromSource(pub Option<IpAddr>);

impl<Earlier: Transport> Connector<Earlier> for FromSource {
    type Out = Either<Earlier, Bound>;

    fn connect(
        &self,
        details: &ConnectionDetails<'_>,
        earlier: Option<Earlier>,
    ) -> Result<Option<Self::Out>, ureq::Error> {
        let (Some(source), None) = (self.0, &earlier) else {
            return Ok(earlier.map(Either::A));
        };
        let timeout = details.timeout.not_zero().map(|time| *time);
        let mut failure = io::Error::other("the host has no address of sourceaddress's kind");
        for destination in details
            .addrs
            .iter()
            .filter(|one| one.is_ipv4() == source.is_ipv4())
        {
            match network::connect_from(source, *destination, timeout) {
                Ok(stream) => {
                    let config = details.config;
                    let buffers =
                        LazyBuffers::new(config.input_buffer_size(), config.output_buffer_size());
                    return Ok(Some(Either::B(Bound { stream, buffers })));
                }
                Err(cause) => {
                    failure = io::Error::new(cause.kind(), format!("from {source}: {cause}"))
                }
            }
        }
        Err(failure.into())
    }
}

#[derive(Debug)]
pub(crate) struct Bound {
    stream: TcpStream,
    buffers: LazyBuffers,
}

fn failed(cause: io::Error, timeout: NextTimeout) -> ureq::Error {
    match cause.kind() {
        ErrorKind::WouldBlock | ErrorKind::TimedOut => ureq::Error::Timeout(timeout.reason),
        _ => cause.into(),
    }
}

impl Transport for Bound {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), ureq::Error> {
        self.stream
            .set_write_timeout(timeout.for_write().not_zero().map(|time| *time))?;
        let sent = self.stream.write_all(&self.buffers.output()[..amount]);
        sent.map_err(|cause| failed(cause, timeout))
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, ureq::Error> {
        self.stream
            .set_read_timeout(timeout.for_read().not_zero().map(|time| *time))?;
        let read = self.stream.read(self.buffers.input_append_buf());
        let count = read.map_err(|cause| failed(cause, timeout))?;
        self.buffers.input_appended(count);
        Ok(count > 0)
    }

    /// An idle connection has nothing to read, not even its end.
    fn is_open(&mut self) -> bool {
        let stream = &self.stream;
        let peeked = stream
            .set_nonblocking(true)
            .and_then(|()| stream.peek(&mut [0]));
        peeked.is_err_and(|cause| cause.kind() == ErrorKind::WouldBlock)
            && stream.set_nonblocking(false).is_ok()
    }
}
