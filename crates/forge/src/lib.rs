//! Getting modules from a Forge, an archive or git. Knows nothing of environments, settings or terminals.

mod api;
mod archive;
mod git;
mod installed;
mod installer;
mod metadata;
mod parallel;
mod project;
mod puppetfile;
mod resolve;
mod staging;
mod sync;

pub use api::Forge;
pub use git::GitSource;
pub use installer::{Installer, Options, Wanted};
pub use puppetfile::Puppetfile;
pub use staging::Change;

/// An address without the user and password that it may hold.
fn without_login(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else {
        return url.into();
    };
    let login = rest
        .split('/')
        .next()
        .and_then(|authority| authority.rfind('@'));
    format!("{scheme}://{}", &rest[login.map_or(0, |at| at + 1)..])
}
