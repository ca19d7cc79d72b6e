//! Which proxy to use. As in Puppet, the environment's variables come before the settings.

use bunraku_base::{Result, error};
use bunraku_settings::{Settings, keys};
use ureq::Proxy;
use ureq::http::Uri;

/// In lower case, or else in capitals.
fn variable(name: &str) -> Option<String> {
    [name.into(), name.to_uppercase()]
        .into_iter()
        .find_map(|name| std::env::var(name).ok().filter(|text| !text.is_empty()))
}

pub(crate) fn for_uri(settings: &Settings, uri: &Uri) -> Result<Option<Proxy>> {
    let exceptions = variable("no_proxy").unwrap_or_else(|| settings.get(keys::NO_PROXY).into());
    let port = uri
        .port_u16()
        .unwrap_or(if uri.scheme_str() == Some("https") {
            443
        } else {
            80
        });
    if is_exception(&exceptions, uri.host().unwrap_or_default(), port) {
        return Ok(None);
    }
    let proxy = match (variable("http_proxy"), settings.get(keys::HTTP_PROXY_HOST)) {
        (Some(url), _) => Proxy::new(&url),
        (None, Some(host)) => {
            let mut builder = Proxy::builder(ureq::ProxyProtocol::Http).host(&host);
            builder = builder.port(settings.port(keys::HTTP_PROXY_PORT)?);
            if let Some(user) = settings.get(keys::HTTP_PROXY_USER) {
                let password = settings.get(keys::HTTP_PROXY_PASSWORD).unwrap_or_default();
                builder = builder.username(&user).password(&password);
            }
            builder.build()
        }
        (None, None) => return Ok(None),
    };
    let is_http = |proxy: &Proxy| proxy.protocol() == ureq::ProxyProtocol::Http;
    // The address is not shown, since it may hold a password.
    let proxy = proxy
        .ok()
        .filter(is_http)
        .ok_or_else(|| error!("the proxy must be given as http://HOST:PORT"))?;
    Ok(Some(proxy))
}

/// An entry stands for a host and all below it, and may name a port.
fn is_exception(exceptions: &str, host: &str, port: u16) -> bool {
    let mut entries = exceptions
        .split([',', ' '])
        .filter(|entry| !entry.is_empty());
    entries.any(|entry| {
        let (pattern, wanted_port) = match entry.rsplit_once(':') {
            Some((pattern, port)) => (pattern, port.parse::<u16>().ok()),
            None => (entry, None),
        };
        covers(pattern, host) && wanted_port.is_none_or(|wanted| wanted == port)
    })
}

fn covers(pattern: &str, host: &str) -> bool {
    let domain = pattern.trim_start_matches(['*', '.']);
    pattern == "*"
        || host
            .strip_suffix(domain)
            .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// Makes the proxy at this address that of the settings.
pub fn use_proxy(address: &str, settings: &mut Settings) -> Result<()> {
    let url = url::Url::parse(address)
        .map_err(|cause| error!("the proxy's address is not valid: {cause}"))?;
    let decoded = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy();
    settings.set(keys::HTTP_PROXY_HOST, url.host_str().unwrap_or_default());
    settings.set(
        keys::HTTP_PROXY_PORT,
        &url.port_or_known_default().unwrap_or(80).to_string(),
    );
    settings.set(keys::HTTP_PROXY_USER, &decoded(url.username()));
    settings.set(
        keys::HTTP_PROXY_PASSWORD,
        &decoded(url.password().unwrap_or_default()),
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::is_exception;

    #[test]
    fn exceptions_cover_whole_labels_and_ports() {
        let covered = |host, port| is_exception("localhost, *.a.test,b.test:8140", host, port);
        assert!(covered("localhost", 1) && covered("x.a.test", 1) && covered("x.b.test", 8140));
        assert!(!covered("xa.test", 1) && !covered("b.test", 443));
        assert!(is_exception("*", "any", 1));
    }
}
