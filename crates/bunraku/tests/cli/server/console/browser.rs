//! The console in Chromium, on the real agents of `examples/fleet`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::chromium::Chromium;
use crate::sandbox::Sandbox;

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/fleet");
const BACKGROUND: &str = "getComputedStyle(document.body).backgroundColor";

struct Example(Child);

impl Example {
    /// Gives the link that it prints too.
    fn start(sandbox: &Sandbox) -> (Self, String) {
        std::fs::create_dir(sandbox.path("tmp")).unwrap();
        let mut command = sandbox.tool(EXAMPLE);
        // On a busy machine, a round of all agents may take longer than the example's own limit.
        command.args(["--node_silence", "1h"]);
        command.env("BUNRAKU", env!("CARGO_BIN_EXE_bunraku"));
        command.env("TMPDIR", sandbox.path("tmp"));
        let mut example = Self(command.stdout(Stdio::piped()).spawn().unwrap());
        let lines = BufReader::new(example.0.stdout.as_mut().unwrap()).lines();
        let mut lines = lines.map(Result::unwrap);
        let link = lines.find(|line| line.contains("/login?")).unwrap();
        (example, link.trim().into())
    }
}

impl Drop for Example {
    fn drop(&mut self) {
        let _ = kill_process(Pid::from_child(&self.0), Signal::TERM);
        let _ = self.0.wait();
    }
}

#[test]
#[ignore = "needs chromium"]
fn the_example_fleet_is_explored_in_a_browser() {
    let sandbox = Sandbox::new(&[]);
    let (example, link) = Example::start(&sandbox);
    let (base, _) = link.split_once("login?").unwrap();
    let mut browser = Chromium::start(&sandbox);
    browser.open(base);
    browser.wait_for_text("Sign in to Bunraku");
    browser.open(&link);
    browser.wait_for_text("5 of 36 nodes need attention");
    assert_eq!(browser.evaluate("location.href"), base);

    let pages = follow_the_keys(&mut browser);
    fit_a_phone(&mut browser, base, &pages);
    turn_dark(&mut browser, base);

    // It keeps itself current, and what is being typed stays.
    browser.open(&format!("{base}nodes?health=failed"));
    browser.wait_for_text("3 nodes");
    browser.press("/half");
    let scratch = sandbox.path("tmp").read_dir().unwrap().next().unwrap();
    let scratch = scratch.unwrap().path();
    std::fs::remove_file(scratch.join("nodes/db01.ams.example.net/files/locked")).unwrap();
    browser.wait_for_text("2 nodes");
    assert_eq!(browser.evaluate("document.activeElement.value"), "half");

    drop(example);
    assert!(!scratch.exists());
    browser.wait_for_text("Offline since");
    assert_eq!(browser.complaints, Vec::<serde_json::Value>::new());
    browser
        .requests
        .retain(|url| !url.starts_with(base) && !url.starts_with("data:"));
    assert_eq!(browser.requests, Vec::<String>::new());
}

/// Goes through the console without a mouse, and gives the addresses on the way.
fn follow_the_keys(browser: &mut Chromium) -> Vec<String> {
    let mut pages = Vec::new();
    for (keys, text) in [
        ("gf", "$megabytes must be Integer"),
        ("j\n", "One cause on 3 nodes"),
        ("j\n", "This node failed in its last run"),
        ("j\n", "the table 'orders' is locked"),
        ("gc", "Drift"),
        ("/nginx.conf\n", "19 nodes"),
        ("j\n", "On the latest node"),
        ("gn", "36 nodes"),
        ("/db datacenter=fra\n", "3 nodes"),
        ("ga", "kernelrelease"),
        ("j\n", "os.name="),
        ("gq", "Examples"),
        ("j\n", "facts.networking.ip"),
        ("ge", "bunraku ca sign --certname laptop.example.org"),
        ("go", "Needs attention"),
    ] {
        browser.leave(|browser| browser.press(keys));
        browser.wait_for_text(text);
        pages.push(browser.evaluate("location.href").as_str().unwrap().into());
    }
    browser.press("?");
    browser.wait_until("document.querySelector('dialog').open");
    pages
}

fn fit_a_phone(browser: &mut Chromium, base: &str, pages: &[String]) {
    let phone = json!({"width": 360, "height": 740, "deviceScaleFactor": 2, "mobile": true});
    browser.call("Emulation.setDeviceMetricsOverride", phone);
    let node = format!("{base}node?name=web03.fra.example.net");
    let run = pages.iter().find(|page| page.contains("/run?")).unwrap();
    let tabs = [
        format!("{node}&tab=facts"),
        format!("{node}&tab=classes"),
        format!("{node}&tab=resources"),
        format!("{run}&tab=log"),
        format!("{run}&tab=time"),
        format!("{base}fact?name=os.name"),
    ];
    for page in pages.iter().chain(&tabs) {
        browser.open(page);
        assert_eq!(
            browser.evaluate("document.documentElement.scrollWidth"),
            360,
            "{page}"
        );
    }
    browser.call("Emulation.clearDeviceMetricsOverride", json!({}));
}

fn turn_dark(browser: &mut Chromium, base: &str) {
    let prefer = |scheme| json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
    browser.call("Emulation.setEmulatedMedia", prefer("dark"));
    let dark = browser.evaluate(BACKGROUND);
    assert_eq!(dark, "rgb(17, 19, 24)");
    browser.call("Emulation.setEmulatedMedia", prefer("light"));
    assert_ne!(browser.evaluate(BACKGROUND), dark);
    browser.press("t");
    browser.open(base);
    assert_eq!(browser.evaluate(BACKGROUND), dark);
}
