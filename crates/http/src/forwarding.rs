//! Plain HTTP through a proxy. The library would ask for a tunnel, which an ordinary proxy opens
//! only to port 443. So the request goes to the proxy itself, with the whole address in it.

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ureq::unversioned::transport::{Buffers, ConnectionDetails, Connector, NextTimeout, Transport};

/// The first step of making a connection. It leaves all but plain HTTP with a proxy to the next.
#[derive(Debug)]
pub(crate) struct Forwarding;

impl Connector for Forwarding {
    type Out = Forwarded;

    fn connect(
        &self,
        details: &ConnectionDetails<'_>,
        _: Option<()>,
    ) -> Result<Option<Forwarded>, ureq::Error> {
        let Some(proxy) = details.config.proxy().filter(|_| !details.needs_tls()) else {
            return Ok(None);
        };
        let direct = ureq::Agent::config_builder().proxy(None).build();
        let to_proxy = ConnectionDetails {
            uri: proxy.uri(),
            addrs: details
                .resolver
                .resolve(proxy.uri(), &direct, details.timeout)?,
            config: &direct,
            current_time: details.current_time.clone(),
            run_connector: details.run_connector.clone(),
            register_shutdown: details.register_shutdown.clone(),
            ..*details
        };
        let login = proxy
            .username()
            .map(|user| format!("{user}:{}", proxy.password().unwrap_or_default()));
        let authority = details
            .uri
            .authority()
            .map(ToString::to_string)
            .unwrap_or_default();
        Ok(Some(Forwarded {
            proxy: (details.run_connector)(&to_proxy)?,
            origin: format!("http://{authority}"),
            authorization: login.map(|login| STANDARD.encode(login)),
            has_sent_head: false,
        }))
    }
}

/// A connection to the proxy, for one request.
pub(crate) struct Forwarded {
    proxy: Box<dyn Transport>,
    origin: String,
    authorization: Option<String>,
    has_sent_head: bool,
}

impl std::fmt::Debug for Forwarded {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} through a proxy", self.origin)
    }
}

impl Forwarded {
    /// `start` begins with the request's first line.
    fn addressed(&self, start: &[u8]) -> std::io::Result<Vec<u8>> {
        let after = |byte: u8| start.iter().position(|&one| one == byte).map(|at| at + 1);
        let (Some(path), Some(headers)) = (after(b' '), after(b'\n')) else {
            return Err(std::io::Error::other("the request has no first line"));
        };
        let mut rewritten = [
            &start[..path],
            self.origin.as_bytes(),
            &start[path..headers],
        ]
        .concat();
        if let Some(login) = &self.authorization {
            write!(rewritten, "Proxy-Authorization: Basic {login}\r\n")?;
        }
        rewritten.extend(&start[headers..]);
        Ok(rewritten)
    }
}

impl Transport for Forwarded {
    fn buffers(&mut self) -> &mut dyn Buffers {
        self.proxy.buffers()
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), ureq::Error> {
        if self.has_sent_head {
            return self.proxy.transmit_output(amount, timeout);
        }
        self.has_sent_head = true;
        let start = self.proxy.buffers().output()[..amount].to_vec();
        let room = self.proxy.buffers().output().len();
        for piece in self.addressed(&start)?.chunks(room) {
            self.proxy.buffers().output()[..piece.len()].copy_from_slice(piece);
            self.proxy.transmit_output(piece.len(), timeout)?;
        }
        Ok(())
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, ureq::Error> {
        self.proxy.await_input(timeout)
    }

    /// Where a second request would begin is not known here, so the connection is not used again.
    fn is_open(&mut self) -> bool {
        !self.has_sent_head
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn each_request_names_its_whole_address_to_the_proxy() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://me:word@{}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map(Result::unwrap);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let echo = head[..2].join("|");
                write!(
                    stream,
                    "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{echo}",
                    echo.len()
                )
                .unwrap();
            }
        });
        let config = ureq::Agent::config_builder().proxy(ureq::Proxy::new(&address).ok());
        let tls = bunraku_pki::tls::unverified("").unwrap();
        let agent = crate::transport::agent(config.build(), tls.into(), None);
        for url in ["http://files.test:81/a?b", "http://files.test:81/c"] {
            let echo = agent
                .get(url)
                .call()
                .unwrap()
                .body_mut()
                .read_to_string()
                .unwrap();
            assert_eq!(
                echo,
                format!("GET {url} HTTP/1.1|Proxy-Authorization: Basic bWU6d29yZA==")
            );
        }
    }
}
