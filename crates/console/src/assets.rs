//! The style, the script and the icon. They hold no data, so they need no login.

use std::sync::LazyLock;

use ring::digest::{Context, SHA256};

use crate::Response;

struct Asset {
    path: &'static str,
    content_type: &'static str,
    text: &'static str,
}

const ASSETS: [Asset; 3] = [
    Asset {
        path: "/console.css",
        content_type: "text/css; charset=utf-8",
        text: concat!(
            include_str!("../assets/frame.css"),
            include_str!("../assets/parts.css"),
            include_str!("../assets/charts.css"),
        ),
    },
    Asset {
        path: "/console.js",
        content_type: "text/javascript; charset=utf-8",
        text: include_str!("../assets/console.js"),
    },
    Asset {
        path: "/icon.svg",
        content_type: "image/svg+xml",
        text: include_str!("../assets/icon.svg"),
    },
];

/// Pages name it in the assets' addresses, so that a browser may keep those until an upgrade.
pub(crate) fn version() -> &'static str {
    static VERSION: LazyLock<String> = LazyLock::new(|| {
        let mut digest = Context::new(&SHA256);
        for asset in ASSETS {
            digest.update(asset.text.as_bytes());
        }
        hex::encode(&digest.finish().as_ref()[..6])
    });
    &VERSION
}

pub(crate) fn find(path: &str) -> Option<Response> {
    let asset = ASSETS.into_iter().find(|asset| asset.path == path)?;
    Some(
        Response::new(asset.content_type, asset.text)
            .with_header("cache-control", "max-age=604800"),
    )
}
