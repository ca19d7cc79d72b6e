//! The kernel's interfaces and their addresses.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::net::IpAddr;

use bunraku_base::OrderedMap;

pub(super) struct Binding {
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

pub(super) fn by_interface() -> OrderedMap<String, Vec<Binding>> {
    let mut links = OrderedMap::<_, Vec<_>>::default();
    let mut first = std::ptr::null_mut();
    // SAFETY: on success `first` starts a list of valid entries, which is read and then freed once.
    unsafe {
        if libc::getifaddrs(&mut first) != 0 {
            return links;
        }
        for entry in std::iter::successors(first.as_ref(), |entry| entry.ifa_next.as_ref()) {
            let binding = address(entry.ifa_addr).zip(address(entry.ifa_netmask));
            let name = CStr::from_ptr(entry.ifa_name)
                .to_string_lossy()
                .into_owned();
            links
                .entry(name)
                .or_default()
                .extend(binding.map(|(address, netmask)| Binding { address, netmask }));
        }
        libc::freeifaddrs(first);
    }
    links
}

/// # Safety
/// `socket` is null, or an address as long as its family says.
unsafe fn address(socket: *const libc::sockaddr) -> Option<IpAddr> {
    // SAFETY: the caller's promise.
    unsafe {
        match i32::from(socket.as_ref()?.sa_family) {
            libc::AF_INET => Some(
                socket
                    .cast::<libc::sockaddr_in>()
                    .read_unaligned()
                    .sin_addr
                    .s_addr
                    .to_ne_bytes()
                    .into(),
            ),
            libc::AF_INET6 => Some(
                socket
                    .cast::<libc::sockaddr_in6>()
                    .read_unaligned()
                    .sin6_addr
                    .s6_addr
                    .into(),
            ),
            _ => None,
        }
    }
}
