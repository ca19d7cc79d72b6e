//! The commands, actions and options of Puppet's programs that Bunraku lacks, each with what to do.

use bunraku_base::{Diagnostic, error};

const NO_DUMP: &str = "'parser validate' and 'epp validate' check the syntax";
const NO_TERMINUS: &str = "'catalog compile', 'facts', 'node show' and 'query' give such data";
const NO_FORMS: &str = "its output has only one form";
const NO_TOKENS: &str = "give git a credential helper, or use --private-key";
const USE_SYSTEMD: &str = "use systemctl, or 'puppetserver foreground'";

/// The command, or nothing for the program itself; the word; and what to do instead.
const UNSUPPORTED: &[(&str, &str, &str)] = &[
    ("", "device", "keep a Puppet for devices"),
    (
        "",
        "doc",
        "'describe', 'config --help' and 'strings' give such references",
    ),
    ("", "report", "the agent sends each report by itself"),
    ("", "script", "use 'apply', or 'plan run'"),
    ("agent", "--fqdn", "--certname names the node"),
    ("agent", "-f", "--certname names the node"),
    ("apply", "--parseonly", NO_DUMP),
    ("bolt", "guide", "docs/plans.md is the manual"),
    (
        "bolt",
        "module generate-types",
        "types are read from the modules, so leave this step out",
    ),
    ("bolt", "project migrate", "run it once with Bolt itself"),
    (
        "ca",
        "enable",
        "every server checks the whole revocation list",
    ),
    (
        "catalog",
        "apply",
        "use 'apply --catalog FILE', or 'agent --use_cached_catalog'",
    ),
    (
        "catalog",
        "download",
        "'agent --test --noop' shows what a new catalog would do",
    ),
    ("catalog", "find", NO_TERMINUS),
    ("catalog", "info", NO_TERMINUS),
    ("catalog", "save", NO_TERMINUS),
    ("catalog", "select", NO_TERMINUS),
    ("catalog", "--terminus", NO_TERMINUS),
    ("epp", "dump", NO_DUMP),
    ("epp", "--render-as", NO_FORMS),
    (
        "facter",
        "--hocon",
        "JSON, which --json prints, is valid HOCON",
    ),
    ("facter", "--http-debug", "use --debug"),
    ("facter", "--timing", "'time facter NAME' times a run"),
    ("facter", "-t", "'time facter NAME' times a run"),
    ("facts", "info", NO_TERMINUS),
    ("facts", "save", "'facts upload' sends them to the server"),
    ("facts", "--terminus", NO_TERMINUS),
    ("facts", "--timing", "'time facter NAME' times a run"),
    ("generate", "--render-as", NO_FORMS),
    (
        "lookup",
        "--trusted",
        "what the node's certificate said is used in any case",
    ),
    (
        "module",
        "changes",
        "'module upgrade' and 'uninstall' stop at local changes, and name them",
    ),
    ("node", "find", NO_TERMINUS),
    ("node", "info", NO_TERMINUS),
    ("node", "status", "use 'node show'"),
    ("node", "--terminus", NO_TERMINUS),
    (
        "node",
        "--render-as",
        "'node list' and 'node show' take --format json",
    ),
    ("parser", "dump", NO_DUMP),
    (
        "parser",
        "--render-as",
        "'check --format json' gives mistakes as data",
    ),
    ("plugin", "--render-as", NO_FORMS),
    (
        "puppetserver",
        "prune",
        "the store drops old reports by itself, after report_ttl",
    ),
    ("puppetserver", "start", USE_SYSTEMD),
    ("puppetserver", "stop", USE_SYSTEMD),
    (
        "r10k",
        "--no-force",
        "what was edited by hand stays in the release before",
    ),
    ("r10k", "--oauth-token", NO_TOKENS),
    ("r10k", "--github-app-id", NO_TOKENS),
    (
        "resource",
        "--edit",
        "print it to a file, edit that, and 'apply' it",
    ),
    (
        "resource",
        "-e",
        "print it to a file, edit that, and 'apply' it",
    ),
    ("resource", "--param", "every property is shown"),
    ("resource", "-p", "every property is shown"),
    ("ssl", "--target", "keep a Puppet for devices"),
];

/// The error for a line with one of these. `words` follow the program's name.
pub fn refusal(words: &[&str]) -> Option<Diagnostic> {
    let (first, rest) = words.split_first()?;
    let actions = || rest.iter().copied().filter(|word| !word.starts_with('-'));
    let is_given = |word: &str| {
        if word.starts_with('-') {
            return rest
                .iter()
                .any(|given| given.split('=').next() == Some(word));
        }
        // `facts info` is the action in Puppet too, and no query for a fact.
        word.split(' ').eq(actions().take(word.split(' ').count()))
    };
    let (command, word, cure) = UNSUPPORTED
        .iter()
        .find(|(command, word, _)| match *command {
            "" => first == word,
            command => *first == command && is_given(word),
        })?;
    let line = format!("{command} {word}");
    Some(error!("'{}' is not supported", line.trim_start()).hint(*cure))
}
