//! Checks the text of a heredoc against its syntax tag.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bunraku_base::{Result, Source, bail};

use crate::{Options, parse_manifest, parse_template};

/// `syntax` may be compound, as in `schema+json`. A syntax that has no checker passes.
pub fn check_embedded_text(syntax: &str, text: &str) -> Result<()> {
    let source = || Source::inline("heredoc", text);
    let last = syntax.rsplit('+').next().unwrap_or(syntax);
    let options = Options::default();
    let fault = match last.to_ascii_lowercase().as_str() {
        "json" => fault_of(serde_json::from_str::<serde::de::IgnoredAny>(text)),
        "base64" => fault_of(STANDARD.decode(text.replace(['\r', '\n'], ""))),
        "pp" => fault_of(parse_manifest(&source(), options)),
        "epp" => fault_of(parse_template(&source(), options)),
        _ => None,
    };
    if let Some(cause) = fault {
        bail!("this heredoc is not valid {syntax}: {cause}");
    }
    Ok(())
}

fn fault_of<T>(result: Result<T, impl ToString>) -> Option<String> {
    result.err().map(|cause| cause.to_string())
}
