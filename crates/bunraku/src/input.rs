//! What commands take besides their arguments.

use std::path::PathBuf;
use std::sync::Arc;

use bunraku_base::{Result, Source, error};

pub fn standard_input() -> Result<Arc<Source>> {
    let text = std::io::read_to_string(std::io::stdin())
        .map_err(|cause| error!("cannot read standard input: {cause}"))?;
    Ok(Source::inline(
        "standard input",
        text.trim_start_matches('\u{feff}'),
    ))
}

pub fn absolute(path: &str) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|cause| error!("'{path}' is not a path: {cause}"))
}

pub fn absolute_if_given(path: Option<&str>) -> Result<Option<PathBuf>> {
    path.map(absolute).transpose()
}
