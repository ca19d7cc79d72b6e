//! The kernel's interfaces, and the options of sockets that the standard library lacks.

use std::io;
use std::net::{IpAddr, SocketAddr, TcpStream};
use std::os::fd::AsFd;
use std::time::Duration;

use bunraku_base::OrderedMap;
use nix::sys::socket::SockaddrStorage;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use rustix::net::sockopt;
use socket2::{Domain, Socket, Type};

/// Waits until a read would not.
pub fn await_input(socket: &impl AsFd, timeout: Option<Duration>) -> io::Result<()> {
    let timeout = timeout.and_then(|time| Timespec::try_from(time).ok());
    let mut sockets = [PollFd::new(socket, PollFlags::IN)];
    match retry_on_intr(|| poll(&mut sockets, timeout.as_ref()))? {
        0 => Err(io::ErrorKind::TimedOut.into()),
        _ => Ok(()),
    }
}

/// An address of an interface.
pub struct Binding {
    pub address: IpAddr,
    pub netmask: IpAddr,
}

impl Binding {
    pub fn network(&self) -> IpAddr {
        match (self.address, self.netmask) {
            (IpAddr::V4(address), IpAddr::V4(mask)) => (address & mask).into(),
            (IpAddr::V6(address), IpAddr::V6(mask)) => (address & mask).into(),
            (address, _) => address,
        }
    }
}

/// Every interface by name, in the kernel's order, even one without an address.
pub fn interfaces() -> OrderedMap<String, Vec<Binding>> {
    let mut interfaces = OrderedMap::<_, Vec<_>>::default();
    let Ok(entries) = nix::ifaddrs::getifaddrs() else {
        return interfaces;
    };
    for entry in entries {
        let bindings = interfaces.entry(entry.interface_name).or_default();
        if let Some(address) = entry.address.and_then(ip_address)
            && let Some(netmask) = entry.netmask.and_then(ip_address)
        {
            bindings.push(Binding { address, netmask });
        }
    }
    interfaces
}

fn ip_address(socket: SockaddrStorage) -> Option<IpAddr> {
    match socket.as_sockaddr_in() {
        Some(v4) => Some(v4.ip().into()),
        None => Some(socket.as_sockaddr_in6()?.ip().into()),
    }
}

/// Lets an IPv6 socket take IPv4 connections too, whatever the machine's default is.
pub fn accept_ipv4_too(socket: impl AsFd) -> std::io::Result<()> {
    Ok(sockopt::set_ipv6_v6only(socket, false)?)
}

/// Has the kernel close a connection whose peer takes none of our data for this long.
pub fn limit_stall(socket: impl AsFd, limit: Duration) -> std::io::Result<()> {
    let milliseconds = u32::try_from(limit.as_millis()).unwrap_or(u32::MAX);
    Ok(sockopt::set_tcp_user_timeout(socket, milliseconds)?)
}

/// Opens a connection whose own end has the address `source`.
pub fn connect_from(
    source: IpAddr,
    destination: SocketAddr,
    timeout: Option<Duration>,
) -> std::io::Result<TcpStream> {
    let socket = Socket::new(Domain::for_address(destination), Type::STREAM, None)?;
    socket.bind(&SocketAddr::new(source, 0).into())?;
    match timeout {
        Some(timeout) => socket.connect_timeout(&destination.into(), timeout)?,
        None => socket.connect(&destination.into())?,
    }
    socket.set_tcp_nodelay(true)?;
    Ok(socket.into())
}
