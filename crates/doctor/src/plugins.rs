//! Whether there will be a Ruby for plugins, with their gems and with the report processors.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bunraku_base::Result;
use bunraku_ruby::{Host, Request, find_ruby};
use bunraku_settings::{Settings, keys};
use bunraku_site::environments;
use bunraku_system::{Command, Environment, Streams, glob, which};

use crate::verdict::{Check, some_of};
use crate::{Verdict, unread_log};

/// Puppet's and OpenVox's packages bring this Ruby, and take it away with them.
const BUNDLED: &str = "/opt/puppetlabs/puppet";
const OWN_PROCESSORS: &str = "lib/ruby/vendor_ruby/puppet/reports";
/// Bunraku does their work itself.
const BUILT_IN_GEMS: &str = "deep_merge hiera hiera-eyaml hiera-eyaml-gpg highline hocon optimist \
    puppet-resource_api r10k ruby_gpg semantic_puppet";
const BUILT_IN_PROCESSORS: [&str; 5] = ["http", "log", "none", "puppetdb", "store"];

/// The gems whose specifications match, but for those that `is_owned` passes.
fn gems_in(pattern: &str, is_owned: impl Fn(&str) -> bool) -> BTreeSet<String> {
    let name = |file: PathBuf| {
        let file = file.to_str().filter(|file| !is_owned(file))?;
        let parts = Path::new(file).file_stem()?.to_str()?.split('-');
        let words =
            parts.take_while(|part| !part.starts_with(|first: char| first.is_ascii_digit()));
        Some(Vec::from_iter(words).join("-"))
    };
    glob(pattern)
        .unwrap_or_default()
        .into_iter()
        .filter_map(name)
        .collect()
}

fn require_gems(mut gems: BTreeSet<String>, ruby: Option<&Path>, holder: &str, check: Check<'_>) {
    gems.retain(|gem| !BUILT_IN_GEMS.split(' ').any(|known| known == gem));
    if let Some(ruby) = ruby {
        let listing = Command::new(ruby)
            .args(["-e", "puts Gem::Specification.map(&:name)"])
            .environment(Environment::Inherited)
            .streams(Streams::Separate);
        let installed = listing
            .execute()
            .map(|output| output.text())
            .unwrap_or_default();
        gems.retain(|gem| !installed.lines().any(|line| line == gem));
    }
    if !gems.is_empty() {
        let gems = Vec::from_iter(gems);
        check.unsafe_since(
            format_args!(
                "{holder} has gems that the machine's Ruby lacks: {}",
                some_of(&gems)
            ),
            format_args!(
                "install the package ruby, and run: /usr/bin/gem install {}",
                gems.join(" ")
            ),
        );
    }
}

/// The Ruby that plugins will have once Puppet's package is gone.
fn lasting_ruby(settings: &Settings) -> Option<PathBuf> {
    let ruby = find_ruby(settings.get(keys::RUBY_PATH).as_deref())?;
    if !ruby
        .canonicalize()
        .is_ok_and(|real| real.starts_with(BUNDLED))
    {
        return Some(ruby);
    }
    which("ruby", "/usr/local/bin:/usr/bin")
}

pub(crate) fn check_agents_ruby(settings: &Settings, verdict: &Verdict) {
    let check = verdict.check("ruby");
    let ruby = lasting_ruby(settings);
    match &ruby {
        Some(ruby) => check.covered(format_args!("plugins have {}", ruby.display())),
        None => check.advise(
            "without Puppet's package, this machine has no Ruby for plugins",
            "install Ruby 2.7 or later; the package with links does that",
        ),
    }
    let mut owned = String::new();
    for package in ["puppet-agent", "openvox-agent"] {
        for query in [["dpkg-query", "-L"], ["rpm", "-ql"]] {
            let files = Command::of(query).arg(package).execute();
            owned += &files.map(|output| output.text()).unwrap_or_default();
        }
    }
    let pattern = format!("{BUNDLED}/lib/ruby/{{gems/*,vendor_gems}}/specifications/*.gemspec");
    let added = gems_in(&pattern, |file| owned.lines().any(|line| line == file));
    require_gems(added, ruby.as_deref(), "Puppet's own Ruby", check);
}

pub(crate) fn check_servers_ruby(settings: &Settings, verdict: &Verdict) {
    if let Some(home) = settings.puppetserver_gem_home() {
        let gems = gems_in(
            &format!("{}/specifications/*.gemspec", home.display()),
            |_| false,
        );
        require_gems(
            gems,
            lasting_ruby(settings).as_deref(),
            "Puppet Server",
            verdict.check("ruby"),
        );
    }
    let check = verdict.check("report processors");
    let processors = settings.get(keys::REPORTS);
    for name in processors
        .iter()
        .filter(|name| !BUILT_IN_PROCESSORS.contains(&name.as_str()))
    {
        if let Err(error) = load_processor(name, settings) {
            let cure = format!(
                "put it in lib/puppet/reports of a module of the environment {}",
                settings.get(keys::ENVIRONMENT)
            );
            check.failed(&error.context(name), &cure);
        } else if Path::new(&format!("{BUNDLED}/{OWN_PROCESSORS}/{name}.rb")).exists() {
            let message = format!(
                "{name} is in the folder of Puppet's own Ruby, where the machine's does not look"
            );
            check.unsafe_since(message, "move it to lib/puppet/reports of a module");
        }
    }
    check.covered(some_of(&processors));
}

fn load_processor(processor: &str, settings: &Settings) -> Result<()> {
    let log = unread_log();
    let setup = environments::current(settings, None)?.ruby_setup();
    Host::start(setup, "it", &*log)?.call_alone(Request::LoadProcessor(processor), &*log)
}
