//! The console's port. Its connections are counted apart, so that browsers take no agent's place.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;

use bunraku_base::{Level, Result, error};
use bunraku_console::Console;
use bunraku_settings::{Settings, keys};
use hyper::http::request::Parts;
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, watch};
use tokio::time::sleep;

use super::exchange::{Connection, Front, Service};
use super::listen::{FAULT_PAUSE, bind, converse};
use super::{Content, Lane, Outcome, Response};
use crate::Server;

const CONNECTION_LIMIT: usize = 256;

/// Serves the console until the server stops. If that can't be, agents are served all the same.
pub(super) fn start(front: &Arc<Front>, stopping: watch::Receiver<()>) {
    let server = &front.server;
    if !server.settings.get(keys::CONSOLE) {
        return;
    }
    match ConsolePort::open(server) {
        Ok(port) => {
            tokio::spawn(port.accept_all(front.clone(), stopping));
        }
        Err(error) => server.log.warn(error.context("There is no console")),
    }
}

struct ConsolePort {
    listener: TcpListener,
    has_tls: bool,
    console: Arc<Console>,
}

impl ConsolePort {
    fn open(server: &Server) -> Result<Self> {
        let settings = &server.settings;
        let host = settings.get(keys::CONSOLE_BINDADDRESS);
        let listener = bind(Some(&host), settings.port(keys::CONSOLE_PORT)?)
            .map_err(|error| error.hint("set console_port, or console = false"))?;
        let mut socket = listener
            .local_addr()
            .map_err(|cause| error!("cannot listen: {cause}"))?;
        // No login crosses a network in the clear.
        let has_tls = !socket.ip().to_canonical().is_loopback();
        let url = url(settings, socket, has_tls)?;
        match socket {
            _ if !socket.ip().is_unspecified() => {}
            SocketAddr::V4(_) => socket.set_ip(Ipv4Addr::LOCALHOST.into()),
            SocketAddr::V6(_) if host == "*" => socket.set_ip(Ipv4Addr::LOCALHOST.into()),
            SocketAddr::V6(_) => socket.set_ip(Ipv6Addr::LOCALHOST.into()),
        }
        let console = Console::open(settings, server.store.clone(), &url, socket)?;
        server.log.say(
            Level::Notice,
            format_args!("The console is at {url}, and 'bunraku console' signs you in"),
        );
        Ok(Self {
            listener,
            has_tls,
            console: Arc::new(console),
        })
    }

    async fn accept_all(self, front: Arc<Front>, mut stopping: watch::Receiver<()>) {
        let room = Arc::new(Semaphore::new(CONNECTION_LIMIT));
        loop {
            let next = async {
                (
                    room.clone().acquire_owned().await,
                    self.listener.accept().await,
                )
            };
            let (place, accepted) = tokio::select! {
                _ = stopping.changed() => return,
                next = next => next,
            };
            let Ok((stream, address)) = accepted else {
                sleep(FAULT_PAUSE).await;
                continue;
            };
            let connection = Connection {
                address: address.ip().to_canonical(),
                chain: Vec::new(),
                credentials: front.server.credentials(),
                is_surplus: false,
                service: Service::Console(self.console.clone()),
            };
            let talk = converse(
                front.clone(),
                stream,
                connection,
                self.has_tls,
                stopping.clone(),
            );
            tokio::spawn(async move {
                talk.await;
                drop(place);
            });
        }
    }
}

/// Where browsers find the console.
fn url(settings: &Settings, socket: SocketAddr, has_tls: bool) -> Result<String> {
    match settings.get(keys::CONSOLE_URL) {
        Some(url) if url.starts_with("http://") || url.starts_with("https://") => {
            Ok(format!("{}/", url.trim_end_matches('/')))
        }
        Some(url) => Err(error!(
            "console_url must begin with https:// or http://, not '{url}'"
        )),
        None if has_tls => {
            let name = settings.get(keys::CERTNAME);
            Ok(format!("https://{name}:{}/", socket.port()))
        }
        None => Ok(format!("http://{socket}/")),
    }
}

impl Front {
    /// Notes in `user_name` who asked, for the logs.
    pub(super) async fn answer_browser(
        &self,
        console: &Arc<Console>,
        head: Parts,
        user_name: &mut Option<String>,
    ) -> Outcome {
        let headers = head.headers.iter().map(|(name, value)| {
            let value = String::from_utf8_lossy(value.as_bytes());
            (name.to_string(), value.into_owned())
        });
        let request = bunraku_console::Request {
            method: head.method.to_string(),
            path: head.uri.path().into(),
            query: head.uri.query().unwrap_or_default().into(),
            headers: headers.collect(),
        };
        let Some(user) = console.user(&request) else {
            // Strangers get no place in the lane.
            return Ok(converted(console.answer(
                &request,
                None,
                &Default::default(),
            )));
        };
        let name = user_name.insert(user.name().into());
        let server = self.server.clone();
        let console = console.clone();
        let work = move || {
            let certificates = server.certificate_view.current();
            Ok(converted(console.answer(
                &request,
                Some(&user),
                &certificates,
            )))
        };
        self.lanes.run(Lane::Queries, name, work).await
    }
}

fn converted(answer: bunraku_console::Response) -> Response {
    Response {
        status: answer.status,
        headers: answer.headers,
        content: Content::Bytes(answer.body),
    }
}
