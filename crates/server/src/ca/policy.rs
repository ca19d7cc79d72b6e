//! What a request may ask for.

use bunraku_base::{Result, bail, error, names};
use bunraku_pki::{AltName, Claims, Request, oid};
use bunraku_settings::{Settings, keys};

/// What a request that was sent as `name` asks for.
pub(super) fn claims_of(name: &str, request: &Request) -> Result<Claims> {
    let claims = request.claims()?;
    check_name(name)?;
    if claims.name != name {
        bail!(
            "the request is sent as {name}, but has the name '{}' inside",
            claims.name.escape_debug()
        );
    }
    Ok(claims)
}

pub(super) fn check_name(name: &str) -> Result<()> {
    let is_fit = |byte: u8| byte.is_ascii_graphic() && !byte.is_ascii_uppercase() && byte != b'*';
    // A classifier or a policy program would take a leading dash for an option.
    if !names::is_fit_for_a_file(name) || name.starts_with('-') || !name.bytes().all(is_fit) {
        let error = error!("'{}' cannot be the name of a node", name.escape_debug());
        return Err(error.hint(
            "use printable ASCII in lower case, without spaces, '/' or '*', \
             and start with no '.' or '-'",
        ));
    }
    if name == "ca" {
        bail!("the name 'ca' stands for the CA itself");
    }
    Ok(())
}

/// Fails if the settings do not let the CA grant these names and extensions.
pub(super) fn check_claims(settings: &Settings, claims: &Claims) -> Result<()> {
    let name = &claims.name;
    let own = AltName::Dns(claims.name.clone());
    let is_unfit = |host: &str| {
        host.is_empty()
            || !host
                .bytes()
                .all(|byte| byte.is_ascii_graphic() && byte != b'*')
    };
    if let Some(unfit) = claims
        .alt_names
        .iter()
        .find(|each| matches!(each, AltName::Dns(host) if is_unfit(host)))
    {
        bail!("{name} asks for the name {unfit}, which is a wildcard or no name at all");
    }
    let others: Vec<_> = claims
        .alt_names
        .iter()
        .filter(|each| **each != own)
        .map(AltName::to_string)
        .collect();
    if !others.is_empty() && !settings.get(keys::ALLOW_SUBJECT_ALT_NAMES) {
        let error = error!(
            "{name} asks for more names than its own: {}",
            others.join(", ")
        );
        return Err(error.hint(
            "if it may have them, sign it with 'bunraku ca sign --allow_subject_alt_names'",
        ));
    }
    for (dotted, _) in &claims.extensions {
        if !oid::is_puppets(dotted) {
            bail!("{name} asks for the extension {dotted}, which is none of Puppet's");
        }
        if oid::is_authorization(dotted) && !settings.get(keys::ALLOW_AUTHORIZATION_EXTENSIONS) {
            let error = error!(
                "{name} asks for the extension {}, which gives rights",
                oid::short(dotted)
            );
            return Err(error.hint(
                "if it may have them, sign it with \
                 'bunraku ca sign --allow_authorization_extensions'",
            ));
        }
    }
    Ok(())
}
