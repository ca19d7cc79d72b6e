//! Checks the text of a heredoc against its syntax tag.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bunraku_base::{Result, Source, error};

use crate::{Options, parse_manifest, parse_template};

/// `syntax` may be compound, as in `schema+json`. A syntax that has no checker passes.
pub fn check_embedded_text(syntax: &str, text: &str) -> Result<()> {
    let source = || Source::inline("heredoc", text);
    let fault = match syntax
        .rsplit('+')
        .next()
        .unwrap_or(syntax)
        .to_ascii_lowercase()
        .as_str()
    {
        "json" => serde_json::from_str::<serde::de::IgnoredAny>(text)
            .err()
            .map(|cause| cause.to_string()),
        "base64" => STANDARD
            .decode(text.replace(['\r', '\n'], ""))
            .err()
            .map(|cause| cause.to_string()),
        "pp" => parse_manifest(&source(), Options::default())
            .err()
            .map(|cause| cause.to_string()),
        "epp" => parse_template(&source(), Options::default())
            .err()
            .map(|cause| cause.to_string()),
        _ => None,
    };
    fault.map_or(Ok(()), |cause| {
        Err(error!("this heredoc is not valid {syntax}: {cause}"))
    })
}
