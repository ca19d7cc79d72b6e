//! The web console of a server on loopback.

mod browser;
mod chromium;
mod login;
mod pages;

use std::io::{Read, Write};
use std::net::TcpStream;

use super::client::Answer;
use super::{Server, wait_for};

/// A client of the console that speaks HTTP itself.
#[derive(Clone)]
struct Visitor {
    port: u16,
    /// Lines that each request has.
    headers: String,
}

impl Server {
    /// Without a login.
    fn stranger(&self) -> Visitor {
        self.wait_for_log("The console is at");
        let key_file = self.sandbox.read("var/server_data/console_key.json");
        let key_file: serde_json::Value = serde_json::from_str(&key_file).unwrap();
        let (_, port) = key_file["socket"]
            .as_str()
            .unwrap()
            .rsplit_once(':')
            .unwrap();
        Visitor {
            port: port.parse().unwrap(),
            headers: String::new(),
        }
    }

    /// The part of a new link from `/login` on.
    fn login_path(&self) -> String {
        self.wait_for_log("The console is at");
        let link = self.sandbox.run(&["console"]).ok();
        link[link.find("/login?").unwrap()..].trim().into()
    }

    fn visitor(&self) -> Visitor {
        let stranger = self.stranger();
        let answer = stranger.get(&self.login_path());
        let (_, rest) = answer.head.split_once("set-cookie: ").unwrap();
        stranger.with(&format!("Cookie: {}", rest.split(';').next().unwrap()))
    }
}

impl Visitor {
    fn with(&self, header: &str) -> Self {
        Self {
            port: self.port,
            headers: format!("{}{header}\r\n", self.headers),
        }
    }

    fn get(&self, path: &str) -> Answer {
        self.ask("GET", path)
    }

    fn ask(&self, method: &str, path: &str) -> Answer {
        let mut socket = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        let headers = &self.headers;
        let request = format!(
            "{method} {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n{headers}\r\n"
        );
        socket.write_all(request.as_bytes()).unwrap();
        let mut text = String::new();
        socket.read_to_string(&mut text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Answer {
            status: head[9..12].parse().unwrap(),
            head: head.to_ascii_lowercase(),
            body: body.into(),
        }
    }

    /// The page, once it has this text.
    fn wait_for(&self, path: &str, text: &str) -> Answer {
        wait_for(text, || {
            let answer = self.get(path);
            answer.body.contains(text).then_some(answer)
        })
    }
}
