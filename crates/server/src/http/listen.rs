//! Connections, and the server's life from its first to its last.

use std::convert::Infallible;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use bunraku_base::{Level, Record, Result, error};
use bunraku_pki::tls;
use bunraku_settings::keys;
use bunraku_system::{network, process};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use super::exchange::{Connection, Front};
use super::lanes::Counted;
use crate::{Server, upkeep};

const HANDSHAKE_LIMIT: Duration = Duration::from_secs(30);
/// Also how long an idle connection stays open.
const HEAD_TIME_LIMIT: Duration = Duration::from_secs(30);
const HEAD_SIZE_LIMIT: usize = 64 << 10;
/// How long a client may take none of an answer.
const STALL_LIMIT: Duration = Duration::from_secs(120);
const LINGER: Duration = Duration::from_secs(2);
/// Between two looks for room, when even the surplus is taken.
const FULL_PAUSE: Duration = Duration::from_millis(20);
const FAULT_PAUSE: Duration = Duration::from_millis(100);
const STOP_LIMIT: Duration = Duration::from_secs(60);
const OPEN_FILES: u64 = 1 << 16;
const BACKLOG: u32 = 4096;
/// Past `max_connections`, so many more are told to come back later. The rest wait in the kernel.
const SURPLUS_LIMIT: usize = 256;

/// Serves until SIGTERM or SIGINT, and then until the requests under way are answered.
pub fn serve(server: Server) -> Result<()> {
    process::allow_open_files(OPEN_FILES);
    process::avoid_huge_pages();
    let failed = |cause| error!("cannot start the server's threads: {cause}");
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .max_blocking_threads(16)
        .enable_all()
        .build()
        .map_err(failed)?;
    let front = Arc::new(Front::new(Arc::new(server))?);
    let server = front.server.clone();
    std::thread::Builder::new()
        .name("upkeep".into())
        .spawn(move || upkeep::run(&server))
        .map_err(failed)?;
    let outcome = runtime.block_on(accept_all(&front));
    runtime.shutdown_background();
    front.server.environments.flush(None);
    outcome
}

fn bind(server: &Server) -> Result<TcpListener> {
    let host = server.settings.get(keys::BINDADDRESS);
    let port = server.settings.port(keys::LISTEN_PORT)?;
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
    let listener = match host.as_deref().filter(|host| *host != "*") {
        Some(host) => (host.trim_matches(['[', ']']), port)
            .to_socket_addrs()
            .and_then(|mut all| listen(all.next().ok_or(std::io::ErrorKind::NotFound)?)),
        // Some kernels have no IPv6.
        None => listen((Ipv6Addr::UNSPECIFIED, port).into())
            .or_else(|_| listen((Ipv4Addr::UNSPECIFIED, port).into())),
    };
    listener.map_err(|cause| {
        error!("cannot listen on port {port}: {cause}")
            .hint("stop the server that has it, or set listen_port and bindaddress")
    })
}

async fn accept_all(front: &Arc<Front>) -> Result<()> {
    let server = &front.server;
    let listener = bind(&front.server)?;
    let watch = |kind| signal(kind).map_err(|cause| error!("cannot watch for signals: {cause}"));
    let mut terminate = watch(SignalKind::terminate())?;
    let mut interrupt = watch(SignalKind::interrupt())?;
    let mut hang_up = watch(SignalKind::hangup())?;
    let address = listener
        .local_addr()
        .map_err(|cause| error!("cannot listen: {cause}"))?;
    server.log.say(
        Level::Notice,
        format_args!(
            "Serving as {} on {address}",
            server.settings.get(keys::CERTNAME)
        ),
    );
    let limit = server.settings.get(keys::MAX_CONNECTIONS).max(1);
    let open = &server.metrics.connections;
    let stopping = watch::Sender::new(());
    loop {
        let has_room = (open.get() as usize) < limit.saturating_add(SURPLUS_LIMIT);
        let accepted = tokio::select! {
            _ = terminate.recv() => break,
            _ = interrupt.recv() => break,
            _ = hang_up.recv() => {
                if let Err(error) = server.reload() {
                    server.log.write(Record::new(Level::Error, error));
                }
                continue;
            }
            () = sleep(FULL_PAUSE), if !has_room => continue,
            accepted = listener.accept(), if has_room => accepted,
        };
        match accepted {
            Ok((stream, address)) => {
                let is_surplus = open.get() as usize >= limit;
                let counted = Counted::new(open);
                let address = address.ip().to_canonical();
                let talk = converse(
                    front.clone(),
                    stream,
                    address,
                    is_surplus,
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
    }
    drop(listener);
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
    Ok(())
}

/// One connection, from its handshake to its close.
async fn converse(
    front: Arc<Front>,
    stream: TcpStream,
    address: IpAddr,
    is_surplus: bool,
    mut stopping: watch::Receiver<()>,
) {
    let log = &*front.server.log;
    let _ = stream.set_nodelay(true);
    let _ = network::limit_stall(&stream, STALL_LIMIT);
    let credentials = front.server.credentials();
    let handshake = timeout(
        HANDSHAKE_LIMIT,
        TlsAcceptor::from(credentials.tls.config.clone())
            .accept(stream)
            .into_fallible(),
    );
    let handshake = tokio::select! {
        ended = handshake => ended,
        _ = stopping.changed() => return,
    };
    let mut stream = match handshake {
        Ok(Ok(stream)) => stream,
        Ok(Err((cause, mut socket))) => {
            if let Some(refusal) = cause.get_ref().and_then(|inner| inner.downcast_ref()) {
                log.say(
                    Level::Warning,
                    format_args!(
                        "{address}: no connection: {}",
                        tls::explain_to_server(refusal)
                    ),
                );
            }
            return linger(&mut socket).await;
        }
        Err(_) => return,
    };
    let chain = stream
        .get_ref()
        .1
        .peer_certificates()
        .unwrap_or_default()
        .to_vec();
    let front = &*front;
    let connection = &Connection {
        address,
        chain,
        credentials,
        is_surplus,
    };
    {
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
        let mut talk = pin!(builder.serve_connection(TokioIo::new(&mut stream), service));
        tokio::select! {
            _ = talk.as_mut() => {}
            _ = stopping.changed() => {
                talk.as_mut().graceful_shutdown();
                let _ = talk.await;
            }
        }
    }
    let _ = timeout(LINGER, stream.shutdown()).await;
    linger(stream.get_mut().0).await;
}

/// Closing on a request that is still coming would reset the connection, and the client would miss
/// the refusal.
async fn linger(socket: &mut TcpStream) {
    let _ = socket.shutdown().await;
    let _ = timeout(LINGER, tokio::io::copy(socket, &mut tokio::io::sink())).await;
}
