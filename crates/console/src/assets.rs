//! The style, the script and the icon. They hold no data, so they need no login.

use std::sync::LazyLock;

use ring::digest::{Context, SHA256};

use crate::Response;

/// Each with its path and its type.
const ASSETS: [(&str, &str, &str); 3] = [
    (
        "/console.css",
        "text/css; charset=utf-8",
        concat!(
            include_str!("../assets/frame.css"),
            include_str!("../assets/parts.css"),
            include_str!("../assets/charts.css"),
        ),
    ),
    (
        "/console.js",
        "text/javascript; charset=utf-8",
        include_str!("../assets/console.js"),
    ),
    (
        "/icon.svg",
        "image/svg+xml",
        include_str!("../assets/icon.svg"),
    ),
];

/// Pages name it in the assets' addresses, so that a browser may keep those until an upgrade.
pub(crate) fn version() -> &'static str {
    static VERSION: LazyLock<String> = LazyLock::new(|| {
        let mut digest = Context::new(&SHA256);
        for (.., text) in ASSETS {
            digest.update(text.as_bytes());
        }
        hex::encode(&digest.finish().as_ref()[..6])
    });
    &VERSION
}

pub(crate) fn find(path: &str) -> Option<Response> {
    let (_, content_type, text) = ASSETS.into_iter().find(|(known, ..)| *known == path)?;
    Some(Response::new(content_type, text).with_header("cache-control", "max-age=604800"))
}
