//! Drives one tab of a headless Chromium, through the DevTools protocol on a pipe.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::super::wait_until;
use crate::sandbox::{Sandbox, words};

const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run \
    --disable-background-networking --disable-component-update --disable-sync --no-proxy-server \
    --user-data-dir=profile";

pub struct Chromium {
    process: Child,
    answers: BufReader<ChildStdout>,
    last_id: u64,
    session: Option<Value>,
    /// Scripts' errors, and whatever the page's policy blocked.
    pub complaints: Vec<Value>,
    /// Every address that a page has asked for.
    pub requests: Vec<String>,
}

impl Chromium {
    pub fn start(sandbox: &Sandbox) -> Self {
        let mut command = sandbox.tool("sh");
        // It reads commands from descriptor 3, and answers on 4.
        command.args([
            "-c",
            "exec chromium \"$@\" 3<&0 4>&1 >browser.log 2>&1",
            "sh",
        ]);
        command.args(words(FLAGS));
        if rustix::process::geteuid().is_root() {
            command.arg("--no-sandbox");
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let mut browser = Self {
            answers: BufReader::new(process.stdout.take().unwrap()),
            process,
            last_id: 0,
            session: None,
            complaints: Vec::new(),
            requests: Vec::new(),
        };
        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attachment = json!({"targetId": tab["targetId"], "flatten": true});
        browser.session =
            Some(browser.call("Target.attachToTarget", attachment)["sessionId"].take());
        for domain in ["Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser
    }

    /// Gives `null` for a command that failed, as one does while the page is replaced.
    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.last_id += 1;
        let mut command = json!({"id": self.last_id, "method": method, "params": parameters});
        if let Some(session) = &self.session {
            command["sessionId"] = session.clone();
        }
        write!(self.process.stdin.as_mut().unwrap(), "{command}\0").unwrap();
        loop {
            let mut bytes = Vec::new();
            self.answers.read_until(0, &mut bytes).unwrap();
            assert_eq!(
                bytes.pop(),
                Some(0),
                "Chromium has ended, or is not installed"
            );
            let mut message: Value = serde_json::from_slice(&bytes).unwrap();
            if message["id"] == self.last_id {
                return message["result"].take();
            }
            self.note(message);
        }
    }

    fn note(&mut self, event: Value) {
        let details = &event["params"];
        match event["method"].as_str() {
            Some("Runtime.exceptionThrown") => self.complaints.push(event),
            Some("Log.entryAdded") if details["entry"]["source"] == "security" => {
                self.complaints.push(event)
            }
            Some("Network.requestWillBeSent") => self
                .requests
                .push(details["request"]["url"].as_str().unwrap().into()),
            _ => {}
        }
    }

    pub fn evaluate(&mut self, script: &str) -> Value {
        let parameters = json!({"expression": script, "returnByValue": true});
        self.call("Runtime.evaluate", parameters)["result"]["value"].take()
    }

    #[track_caller]
    pub fn wait_until(&mut self, condition: &str) {
        let script = format!("document.readyState === 'complete' && Boolean({condition})");
        wait_until(condition, || self.evaluate(&script) == true);
    }

    #[track_caller]
    pub fn wait_for_text(&mut self, text: &str) {
        self.wait_until(&format!(
            "document.body.innerText.includes({})",
            json!(text)
        ));
    }

    /// Does what leaves the page, and waits for the next.
    #[track_caller]
    pub fn leave(&mut self, action: impl FnOnce(&mut Self)) {
        self.evaluate("window.isLeft = true");
        action(self);
        self.wait_until("!window.isLeft");
    }

    #[track_caller]
    pub fn open(&mut self, url: &str) {
        self.leave(|browser| {
            browser.call("Page.navigate", json!({"url": url}));
        });
    }

    /// Presses the key of each character. A line's end is Enter.
    pub fn press(&mut self, keys: &str) {
        for letter in keys.chars() {
            let down = match letter {
                '\n' => {
                    json!({"type": "keyDown", "key": "Enter", "text": "\r", "windowsVirtualKeyCode": 13})
                }
                _ => json!({"type": "keyDown", "key": letter, "text": letter}),
            };
            let up = json!({"type": "keyUp", "key": down["key"]});
            self.call("Input.dispatchKeyEvent", down);
            self.call("Input.dispatchKeyEvent", up);
        }
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        // Waiting closes its pipe, at which it ends.
        let _ = self.process.wait();
    }
}
