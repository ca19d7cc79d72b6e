//! The address of a target.

use bunraku_base::{Result, Str, bail};
use bunraku_value::Hash;
use percent_encoding::percent_decode_str;

/// What stands before `mark`, and what after it if it is there.
fn split_off(text: &str, mark: char) -> (&str, Option<&str>) {
    match text.split_once(mark) {
        Some((before, after)) => (before, Some(after)),
        None => (text, None),
    }
}

/// An IPv6 address needs brackets only if a port follows.
fn host_and_port(address: &str) -> (&str, Option<&str>) {
    let enclosed = address
        .strip_prefix('[')
        .and_then(|inner| inner.split_once(']'));
    match enclosed {
        Some((host, after)) => (host, after.strip_prefix(':')),
        None if address.matches(':').count() > 1 => (address, None),
        None => split_off(address, ':'),
    }
}

/// The parts of `transport://user:password@host:port`, by the names of the options that they
/// replace.
///
/// This is no URL: the scheme may be missing, an IPv6 address may be bare, and the host goes to
/// `ssh` as it is written, since it may be an alias of ssh's own configuration.
pub(super) fn parse_uri(uri: &str) -> Result<Hash> {
    let mut parts = Hash::default();
    let mut rest = uri;
    if let Some((transport, after)) = uri.split_once("://") {
        parts.insert("transport", transport);
        rest = after;
    }
    let mut address = rest.split(['/', '?']).next().unwrap_or_default();
    if let Some((login, after)) = address.rsplit_once('@') {
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (user, password) = split_off(login, ':');
        parts.insert("user", decoded(user));
        parts.insert("password", password.map(decoded));
        address = after;
    }
    let (host, port) = host_and_port(address);
    parts.insert("host", host);
    if let Some(port) = port {
        let Ok(number) = port.parse::<u16>() else {
            bail!("'{port}' in the address of {host} is not a port");
        };
        parts.insert("port", u32::from(number));
    }
    parts
        .make_mut()
        .retain(|_, part| !part.is_undef() && part.as_str() != Some(""));
    Ok(parts)
}

/// The URI as it may be shown.
pub(super) fn without_password(uri: &str) -> Str {
    let Some((login, address)) = uri.rsplit_once('@') else {
        return uri.into();
    };
    let user_start = login.find("://").map_or(0, |at| at + "://".len());
    let (scheme, credentials) = login.split_at(user_start);
    let (user, _password) = split_off(credentials, ':');
    format!("{scheme}{user}@{address}").into()
}
