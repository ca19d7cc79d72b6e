//! The machine's name and domain.

use std::ffi::{CStr, CString};

pub struct HostName {
    pub host: String,
    pub domain: Option<String>,
}

impl HostName {
    /// From the kernel; if that knows no domain, from the resolver, and then from `resolv.conf`.
    pub fn find() -> Self {
        let kernel_name = crate::kernel::node_name();
        if let Some((host, domain)) = kernel_name.split_once('.') {
            return Self {
                host: host.into(),
                domain: Some(domain.into()),
            };
        }
        let resolved = canonical(&kernel_name)
            .and_then(|name| Some(name.strip_prefix(&format!("{kernel_name}."))?.into()));
        let domain = resolved
            .or_else(|| configured_domain(&std::fs::read_to_string("/etc/resolv.conf").ok()?));
        Self {
            host: kernel_name,
            domain,
        }
    }

    pub fn fqdn(&self) -> String {
        self.domain.as_ref().map_or_else(
            || self.host.clone(),
            |domain| format!("{}.{domain}", self.host),
        )
    }
}

fn configured_domain(resolv_conf: &str) -> Option<String> {
    let first = |keyword| {
        resolv_conf.lines().find_map(|line| {
            let mut words = line.split_whitespace();
            words
                .next()
                .filter(|word| *word == keyword)
                .and(words.next())
                .filter(|name| !name.starts_with('.'))
        })
    };
    first("domain")
        .or_else(|| first("search"))
        .map(String::from)
}

#[allow(unsafe_code)]
fn canonical(name: &str) -> Option<String> {
    let name = CString::new(name).ok()?;
    let mut found = std::ptr::null_mut();
    // SAFETY: all zeros is a valid `addrinfo`. On success `found` is a list that is read, then
    // freed once.
    unsafe {
        let hints = libc::addrinfo {
            ai_flags: libc::AI_CANONNAME,
            ai_socktype: libc::SOCK_STREAM,
            ..std::mem::zeroed()
        };
        if libc::getaddrinfo(name.as_ptr(), std::ptr::null(), &hints, &mut found) != 0 {
            return None;
        }
        let canonical = (*found).ai_canonname;
        let text = (!canonical.is_null())
            .then(|| CStr::from_ptr(canonical).to_string_lossy().into_owned());
        libc::freeaddrinfo(found);
        text
    }
}

#[cfg(test)]
mod tests {
    use super::configured_domain;

    #[test]
    fn the_domain_comes_before_the_search_list() {
        assert_eq!(
            configured_domain("search a.test b.test\r\ndomain c.test\r\n").unwrap(),
            "c.test"
        );
        assert_eq!(
            configured_domain("# domain x\nsearch a.test b.test").unwrap(),
            "a.test"
        );
        assert_eq!(configured_domain("search ."), None);
    }
}
