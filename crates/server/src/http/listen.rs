//! Connections, and the server's life from its first to its last.

use std::convert::Infallible;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use bunraku_base::{Level, Record, Result, error};
use bunraku_pki::tls;
use bunraku_settings::keys;
use bunraku_system::{network, process};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use super::exchange::{Api, Connection, Front, Service};
use super::lanes::Counted;
use crate::{Ending, Server, upkeep};

const HANDSHAKE_LIMIT: Duration = Duration::from_secs(30);
/// Also how long an idle connection stays open.
const HEAD_TIME_LIMIT: Duration = Duration::from_secs(30);
const HEAD_SIZE_LIMIT: usize = 64 << 10;
/// How long a client may take none of an answer.
const STALL_LIMIT: Duration = Duration::from_secs(120);
const LINGER: Duration = Duration::from_secs(2);
/// Between two looks for room, when even the surplus is taken.
const FULL_PAUSE: Duration = Duration::from_millis(20);
pub(super) const FAULT_PAUSE: Duration = Duration::from_millis(100);
const STOP_LIMIT: Duration = Duration::from_secs(60);
const OPEN_FILES: u64 = 1 << 16;
const BACKLOG: u32 = 4096;
/// Past `max_connections`, so many more are told to come back later. The rest wait in the kernel.
const SURPLUS_LIMIT: usize = 256;

/// Serves until SIGTERM or SIGINT, and then until the requests under way are answered.
pub fn serve(server: Server) -> Result<Ending> {
    process::allow_open_files(OPEN_FILES);
    process::avoid_huge_pages();
    let failed = |cause| error!("cannot start the server's threads: {cause}");
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .max_blocking_threads(16)
        .enable_all()
        .build()
        .map_err(failed)?;
    let front = Arc::new(Front::new(Arc::new(server))?);
    upkeep::start(&front.server).map_err(failed)?;
    let outcome = runtime.block_on(accept_all(&front));
    runtime.shutdown_background();
    let stopped = front.server.stop();
    outcome.and_then(|ending| stopped.map(|()| ending))
}

/// One of the server's ports.
struct Port {
    listener: TcpListener,
    has_tls: bool,
    api: Api,
}

/// The one with TLS, the plain one, or both, and that of PuppetDB's API.
fn open_ports(server: &Server) -> Result<Vec<Port>> {
    let settings = &server.settings;
    let mut wanted = Vec::new();
    if settings.get(keys::LISTEN_WITH_TLS) {
        wanted.push((true, keys::BINDADDRESS, keys::LISTEN_PORT));
    }
    if settings.is_set(keys::PLAIN_PORT) {
        wanted.push((false, keys::PLAIN_BINDADDRESS, keys::PLAIN_PORT));
    }
    let mut ports = Vec::new();
    for (has_tls, host, port) in wanted {
        let listener =
            bind(settings.get(host).as_deref(), settings.port(port)?).map_err(|error| {
                error.hint(format!(
                    "stop the server that has it, or set {} and {}",
                    port.name(),
                    host.name()
                ))
            })?;
        let address = listener
            .local_addr()
            .map_err(|cause| error!("cannot listen: {cause}"))?;
        let name = settings.get(keys::CERTNAME);
        let manner = if has_tls { "" } else { " without TLS" };
        server.log.say(
            Level::Notice,
            format_args!("Serving{manner} as {name} on {address}"),
        );
        ports.push(Port {
            listener,
            has_tls,
            api: Api::Puppet,
        });
    }
    if ports.is_empty() {
        return Err(error!("listen_with_tls is off, and plain_port is not set"));
    }
    if crate::serves_puppetdb_api(settings) {
        // Agents matter more, and a PuppetDB may still have the port.
        match open_puppetdb_port(server) {
            Ok(port) => ports.push(port),
            Err(error) => {
                let error = error.context("PuppetDB's API is not served");
                server
                    .log
                    .warn(error.hint("set puppetdb_port, or puppetdb_api = false"));
            }
        }
    }
    Ok(ports)
}

fn open_puppetdb_port(server: &Server) -> Result<Port> {
    let host = server.settings.get(keys::BINDADDRESS);
    let listener = bind(host.as_deref(), server.settings.port(keys::PUPPETDB_PORT)?)?;
    let address = listener
        .local_addr()
        .map_err(|cause| error!("cannot listen: {cause}"))?;
    server.log.say(
        Level::Notice,
        format_args!("Answering PuppetDB's API on {address}"),
    );
    Ok(Port {
        listener,
        has_tls: true,
        api: Api::PuppetDb,
    })
}

/// The next connection to any port, and that port.
async fn accept(ports: &[Port]) -> (std::io::Result<(TcpStream, SocketAddr)>, &Port) {
    std::future::poll_fn(|cx| {
        let mut ready = ports.iter().map(|port| {
            port.listener
                .poll_accept(cx)
                .map(|accepted| (accepted, port))
        });
        ready.find(Poll::is_ready).unwrap_or(Poll::Pending)
    })
    .await
}

pub(super) fn bind(host: Option<&str>, port: u16) -> Result<TcpListener> {
    let listen = |address: SocketAddr| {
        let socket = if address.is_ipv6() {
            TcpSocket::new_v6()?
        } else {
            TcpSocket::new_v4()?
        };
        if address.is_ipv6() {
            network::accept_ipv4_too(&socket)?;
        }
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        socket.listen(BACKLOG)
    };
    let listener = match host.filter(|host| *host != "*") {
        Some(host) => (host.trim_matches(['[', ']']), port)
            .to_socket_addrs()
            .and_then(|mut all| listen(all.next().ok_or(std::io::ErrorKind::NotFound)?)),
        // Some kernels have no IPv6.
        None => listen((Ipv6Addr::UNSPECIFIED, port).into())
            .or_else(|_| listen((Ipv4Addr::UNSPECIFIED, port).into())),
    };
    listener.map_err(|cause| error!("cannot listen on port {port}: {cause}"))
}

async fn accept_all(front: &Arc<Front>) -> Result<Ending> {
    let server = &front.server;
    let watch = |kind| signal(kind).map_err(|cause| error!("cannot watch for signals: {cause}"));
    let mut terminate = watch(SignalKind::terminate())?;
    let mut interrupt = watch(SignalKind::interrupt())?;
    let mut hang_up = watch(SignalKind::hangup())?;
    let ports = open_ports(server)?;
    let limit = server.settings.get(keys::MAX_CONNECTIONS).max(1);
    let open = &server.metrics.connections;
    let stopping = watch::Sender::new(());
    super::console::start(front, stopping.subscribe());
    process::tell_ready();
    let ending = loop {
        let has_room = (open.get() as usize) < limit.saturating_add(SURPLUS_LIMIT);
        let (accepted, port) = tokio::select! {
            _ = terminate.recv() => break Ending::Stopped,
            _ = interrupt.recv() => break Ending::Stopped,
            _ = hang_up.recv() => {
                match server.reload().and_then(|()| server.is_outdated()) {
                    Ok(true) => break Ending::Outdated,
                    Ok(false) => {}
                    Err(error) => server.log.write(Record::new(Level::Error, error)),
                }
                continue;
            }
            () = sleep(FULL_PAUSE), if !has_room => continue,
            accepted = accept(&ports), if has_room => accepted,
        };
        match accepted {
            Ok((stream, address)) => {
                let is_surplus = open.get() as usize >= limit;
                let counted = Counted::new(open);
                let connection = Connection {
                    service: Service::Routes(port.api),
                    address: address.ip().to_canonical(),
                    chain: Vec::new(),
                    credentials: server.credentials(),
                    is_surplus,
                };
                let talk = converse(
                    front.clone(),
                    stream,
                    connection,
                    port.has_tls,
                    stopping.subscribe(),
                );
                tokio::spawn(async move {
                    talk.await;
                    drop(counted);
                });
            }
            Err(cause) => {
                server.log.say(
                    Level::Warning,
                    format_args!("Cannot take a connection: {cause}"),
                );
                sleep(FAULT_PAUSE).await;
            }
        }
    };
    drop(ports);
    server.log.say(
        Level::Notice,
        format_args!("Stopping, once the requests under way are answered"),
    );
    stopping.send_replace(());
    if timeout(STOP_LIMIT, stopping.closed()).await.is_err() {
        server.log.say(
            Level::Warning,
            format_args!("Cutting {} connections after {STOP_LIMIT:?}", open.get()),
        );
    }
    Ok(ending)
}

/// One connection, from its handshake to its close.
pub(super) async fn converse(
    front: Arc<Front>,
    mut stream: TcpStream,
    mut connection: Connection,
    has_tls: bool,
    mut stopping: watch::Receiver<()>,
) {
    let _ = stream.set_nodelay(true);
    let _ = network::limit_stall(&stream, STALL_LIMIT);
    if !has_tls {
        answer_requests(&front, &mut stream, &connection, stopping).await;
        return linger(&mut stream).await;
    }
    let config = match connection.service {
        Service::Routes(Api::Puppet) => &connection.credentials.tls.for_agents,
        _ => &connection.credentials.tls.for_others,
    };
    let acceptor = TlsAcceptor::from(config.clone());
    let handshake = timeout(HANDSHAKE_LIMIT, acceptor.accept(stream).into_fallible());
    let handshake = tokio::select! {
        ended = handshake => ended,
        _ = stopping.changed() => return,
    };
    let mut stream = match handshake {
        Ok(Ok(stream)) => stream,
        Ok(Err((cause, mut socket))) => {
            if let Some(refusal) = cause.get_ref().and_then(|inner| inner.downcast_ref()) {
                let address = connection.address;
                let reason = tls::explain_to_server(refusal);
                front
                    .server
                    .log
                    .warn(error!("{address}: no connection: {reason}"));
            }
            return linger(&mut socket).await;
        }
        Err(_) => return,
    };
    let (_, session) = stream.get_ref();
    connection.chain = session.peer_certificates().unwrap_or_default().to_vec();
    answer_requests(&front, &mut stream, &connection, stopping.clone()).await;
    let _ = timeout(LINGER, stream.shutdown()).await;
    linger(stream.get_mut().0).await;
}

async fn answer_requests(
    front: &Front,
    stream: &mut (impl AsyncRead + AsyncWrite + Unpin),
    connection: &Connection,
    mut stopping: watch::Receiver<()>,
) {
    let service = service_fn(|request| async move {
        Ok::<_, Infallible>(front.exchange(connection, request).await)
    });
    let mut builder = http1::Builder::new();
    builder
        .timer(TokioTimer::new())
        .header_read_timeout(HEAD_TIME_LIMIT)
        .max_buf_size(HEAD_SIZE_LIMIT)
        .max_header_size(HEAD_SIZE_LIMIT)
        .title_case_headers(true);
    let mut talk = pin!(builder.serve_connection(TokioIo::new(stream), service));
    tokio::select! {
        _ = talk.as_mut() => {}
        _ = stopping.changed() => {
            talk.as_mut().graceful_shutdown();
            let _ = talk.await;
        }
    }
}

/// Closing on a request that is still coming would reset the connection, and the client would miss
/// the refusal.
async fn linger(socket: &mut TcpStream) {
    let _ = socket.shutdown().await;
    let _ = timeout(LINGER, tokio::io::copy(socket, &mut tokio::io::sink())).await;
}
