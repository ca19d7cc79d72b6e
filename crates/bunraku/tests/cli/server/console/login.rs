//! Who gets in, and where the console listens.

use std::net::TcpListener;

use rustix::process::Signal;

use super::Server;

const SECRET: &str = "a secret of the proxy alone";

#[test]
fn a_link_works_once_and_nothing_shows_without_one() {
    let mut server = Server::start("", &[]);
    server.node("web1").catalog("{}").json();
    let stranger = server.stranger();
    for path in [
        "/",
        "/nodes",
        "/nodes.csv",
        "/node?name=web1",
        "/query.csv?q=nodes%7B%7D",
        "/puppet-ca/v1/certificate/web1",
        "/login",
        "/login?ticket=1-2-3",
    ] {
        let answer = stranger.get(path);
        answer.says(401, "bunraku console");
        assert!(!answer.body.contains("web1"), "{path}");
    }
    stranger.get("/console.css").says(200, "color-scheme");
    assert_eq!(
        server.sandbox.mode("var/server_data/console_key.json"),
        0o600
    );

    let link = server.login_path();
    let welcome = stranger.get(&link);
    assert_eq!(welcome.status, 303);
    assert!(welcome.head.contains("; httponly; samesite=lax\r\n"));
    stranger.get(&link).says(401, "used already");

    let visitor = server.visitor();
    visitor.get("/nodes").says(200, "web1");
    visitor
        .ask("DELETE", "/node?name=web1")
        .says(405, "only reads");
    assert_eq!(visitor.ask("POST", "/logout").status, 303);
    assert_eq!(visitor.get("/nodes").status, 401);

    // The server forgets which links were used when it stops, so none may outlive it.
    server.signal(Signal::TERM);
    server.restart();
    assert_eq!(server.stranger().get(&link).status, 401);
    server.signal(Signal::KILL);
    server.process.wait().unwrap();
    server
        .sandbox
        .run(&["console"])
        .says(1, &["no console is running"]);
}

#[test]
fn only_the_proxy_names_a_user() {
    let settings = "console_user_header = X-User\nconsole_proxy_secret_file = ROOT/secret\n\
        console_url = https://example.test/puppet\naccess_log = ROOT/access";
    let server = Server::start(settings, &[("secret", &format!("{SECRET}\r\n"))]);
    let stranger = server.stranger();
    let proxy = stranger.with(&format!("X-Bunraku-Proxy-Secret: {SECRET}"));
    let ann = proxy.with("X-User: Ann <é>");
    ann.get("/").says(200, "Signed in as Ann &#60;é&#62;");
    assert!(server.sandbox.read("access").contains("Ann <é>"));
    for refused in [
        stranger.with("X-User: ann"),
        stranger
            .with("X-User: ann")
            .with("X-Bunraku-Proxy-Secret: wrong"),
        proxy.clone(),
        proxy.with("X-User: "),
        ann.with("X-User: bob"),
    ] {
        assert_eq!(refused.get("/").status, 401, "{}", refused.headers);
    }
    let link = server.sandbox.run(&["console"]).ok();
    assert!(link.starts_with("https://example.test/puppet/login?ticket="));
    assert!(stranger.get(&server.login_path()).head.contains("; secure"));
}

#[test]
fn agents_are_served_when_there_can_be_no_console() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    for (settings, reason) in [
        (format!("console_port = {port}"), "set console_port"),
        (
            "console_user_header = X-User".into(),
            "needs console_proxy_secret_file",
        ),
    ] {
        let server = Server::start(&settings, &[]);
        server.wait_for_log(reason);
        server.node("web1").catalog("{}").json();
        server
            .sandbox
            .run(&["console"])
            .says(1, &["its log says why"]);
    }
}

#[test]
fn beyond_loopback_the_console_has_tls() {
    let server = Server::start("console_bindaddress = 0.0.0.0", &[]);
    let mut client = server.client(None);
    client.port = server.stranger().port;
    client.get("/").says(401, "Sign in");
    let link = server.sandbox.run(&["console"]).ok();
    assert!(link.starts_with(&format!("https://localhost:{}/login?", client.port)));
    assert!(client.get(&server.login_path()).head.contains("; secure"));
}
