//! The file server and the file bucket.

use super::Server;

/// The SHA-256 of `a=1`.
const DIGEST: &str = "c22fea5d7428e5cf47ef6354c97c9223c95d6dcdc3e0d2300ff79056b1ff3d85";

#[test]
fn plugins_are_merged_and_large_files_arrive_whole() {
    let large = "0123456789".repeat(100_000);
    let server = Server::start(
        "vendormoduledir = ROOT/vendored",
        &[
            ("vendored/core/lib/facter/c.rb", ""),
            ("environments/production/modules/z/lib/facter/a.rb", "a=1"),
            ("modules/m/lib/facter/a.rb", "hidden"),
            ("modules/m/lib/facter/b.rb", ""),
            ("modules/m/lib/.git/HEAD", ""),
            ("modules/m/files/large", &large),
        ],
    );
    let node = server.node("web");
    let listed = |mount| {
        let tree = node
            .get(&format!("file_metadatas/{mount}?recurse=true&ignore=.git"))
            .json();
        tree.as_slice()
            .iter()
            .map(|entry| entry.get("relative_path").unwrap().to_string())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        listed("plugins").join(" "),
        ". facter facter/a.rb facter/b.rb"
    );
    assert_eq!(listed("pluginfacts").join(" "), ".");
    node.get("file_metadata/plugins/facter/a.rb")
        .says(200, DIGEST);
    assert_eq!(node.get("file_content/plugins/facter/a.rb").body, "a=1");
    assert!(node.get("file_content/modules/m/large").body == large);
    node.get("file_metadata/modules/m/none")
        .says(404, "no file modules/m/none");
}

#[test]
fn no_name_from_a_request_leaves_its_folder() {
    let server = Server::start(
        "",
        &[
            (
                "etc/fileserver.conf",
                "\u{feff}[own]\r\n  path ROOT/nodes/%H\r\n\r\n\
                 [site] # café\r\n  path ROOT/nodes/%d\r\n",
            ),
            ("nodes/web/key", "of web"),
            ("nodes/db/key", "secret"),
            ("modules/m/files/a", ""),
        ],
    );
    let node = server.node("web");
    node.get("file_content/own/key").says(200, "of web");
    let table = [
        "file_content/own/../db/key",
        "file_content/own/%2e%2e%2fdb/key",
        "file_content/own/%252e%252e/db/key",
        "file_content/site/db/key",
        "file_content/modules/m/../../../nodes/db/key",
        "file_metadatas/modules/..?recurse=true",
        "/puppet/v3/file_content/modules/m/a?environment=../environments/production",
        "file_bucket_file/sha256/..%2f..%2fnodes%2fdb%2fkey",
        "file_bucket_file/sha256/aaaaaaaa",
        "/puppet-ca/v1/certificate/..%2fca_key",
        "/puppet-ca/v1/certificate_request/%2e%2e/ca_crt",
    ];
    for address in table {
        let answer = node.get(address);
        assert!(answer.status >= 400, "{address}: {answer:?}");
        assert!(!answer.body.contains("secret"), "{address}: {answer:?}");
    }
}

#[test]
fn a_backup_is_reached_only_by_its_true_digest() {
    let server = Server::start("", &[]);
    let node = server.node("web");
    let address = format!("file_bucket_file/sha256/{DIGEST}");
    node.ask(&format!("PUT {address}//etc/a"), "forged")
        .says(200, "");
    node.get(&address).says(404, "");
    node.ask(&format!("PUT {address}//etc/a"), "a=1")
        .says(200, "");
    node.get(&format!("{address}/etc/a")).says(200, "a=1");
    node.get(&format!("{address}/etc/b")).says(404, "");
    node.get(&format!("{address}?list_all=true"))
        .says(403, "cannot be listed");
}
