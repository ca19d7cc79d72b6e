//! Who may ask what. The first rule that matches a request decides, and no rule means no.

mod defaults;
mod file;
mod puppetdb;
mod read;
#[cfg(test)]
mod tests;

use bunraku_base::{Log, Regex, Result, Str, error};
use bunraku_settings::{Settings, keys};

use crate::http::{Peer, Target};

pub struct Rules {
    all: Vec<Rule>,
    /// `allow-header-cert-info`: a proxy's headers say who asks, and no certificate does.
    pub trusts_headers: bool,
}

struct Rule {
    name: Str,
    order: i64,
    path: Path,
    /// With none, any.
    methods: Vec<String>,
    /// Each parameter, and the values of which it must have one.
    parameters: Vec<(String, Vec<String>)>,
    is_public: bool,
    allowed: Vec<Who>,
    denied: Vec<Who>,
}

enum Path {
    Prefix(Str),
    Pattern(Regex),
}

/// An entry of `allow` or `deny`.
enum Who {
    Anyone,
    /// `$1` stands for the first group of the path's pattern.
    Name(Str),
    /// With its leading dot.
    Domain(Str),
    Pattern(Regex),
    /// Each extension, and the values of which it must have one.
    Extensions(Vec<(String, Vec<String>)>),
}

impl Rules {
    /// Those of `auth.conf`, or the default ones. What the setting `metrics_allow` says comes
    /// first.
    pub fn load(settings: &Settings, log: &dyn Log) -> Result<Self> {
        let Self {
            all: mut rules,
            trusts_headers,
        } = match file::find(settings, log)? {
            Some(source) => read::rules(&source)?,
            None => Self {
                all: defaults::rules()?,
                trusts_headers: false,
            },
        };
        if trusts_headers {
            let warning = error!(
                "With allow-header-cert-info, whoever reaches this server may claim any name"
            );
            log.warn(warning.hint("let only the proxy reach its ports"));
        }
        rules.sort_by(|a, b| (a.order, &a.name).cmp(&(b.order, &b.name)));
        // No auth.conf of Puppet Server knows this route.
        let path = Path::Pattern(Regex::new("^/bunraku/v1/disabled/([^/]+)$")?);
        let only_itself = Rule {
            allowed: vec![Who::Name("$1".into())],
            ..Rule::new("only the node itself", path)
        };
        rules.insert(0, only_itself);
        let monitors = settings.get(keys::METRICS_ALLOW);
        if !monitors.is_empty() {
            let allowed = monitors
                .iter()
                .map(|name| read::name(name))
                .collect::<Result<_>>()?;
            rules.insert(
                0,
                Rule {
                    allowed,
                    ..Rule::new("metrics_allow", Path::Prefix("/metrics".into()))
                },
            );
        }
        Ok(Self {
            all: rules,
            trusts_headers,
        })
    }

    pub fn check(&self, method: &str, target: &Target, peer: Option<&Peer>) -> Result<()> {
        for rule in &self.all {
            let Some(groups) = rule.groups(method, target)? else {
                continue;
            };
            if rule.admits(peer, &groups)? {
                return Ok(());
            }
            let who = peer.map_or("a client without a certificate".into(), |peer| {
                peer.name().escape_debug().to_string()
            });
            return Err(error!(
                "the rule '{}' does not let {who} {method} {}",
                rule.name, target.path
            ));
        }
        Err(error!("no rule lets anyone {method} {}", target.path))
    }
}

impl Rule {
    fn new(name: &str, path: Path) -> Self {
        Self {
            name: name.into(),
            order: 0,
            path,
            methods: Vec::new(),
            parameters: Vec::new(),
            is_public: false,
            allowed: Vec::new(),
            denied: Vec::new(),
        }
    }

    fn admits(&self, peer: Option<&Peer>, groups: &[&str]) -> Result<bool> {
        if self.is_public {
            return Ok(true);
        }
        let Some(peer) = peer else { return Ok(false) };
        let is_among = |list: &[Who]| -> Result<bool> {
            for who in list {
                if who.includes(peer, groups)? {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        Ok(!is_among(&self.denied)? && is_among(&self.allowed)?)
    }

    /// If the rule is about this request: what the groups of its pattern took from the path.
    fn groups<'t>(&self, method: &str, target: &'t Target) -> Result<Option<Vec<&'t str>>> {
        let has = |(name, values): &(String, Vec<String>)| {
            let mut given = target.parameters(name).peekable();
            given.peek().is_some() && given.all(|value| values.iter().any(|wanted| wanted == value))
        };
        let is_method = self.methods.is_empty()
            || self
                .methods
                .iter()
                .any(|known| known.eq_ignore_ascii_case(method));
        if !is_method || !self.parameters.iter().all(has) {
            return Ok(None);
        }
        Ok(match &self.path {
            Path::Prefix(start) if target.path.starts_with(start.as_str()) => Some(Vec::new()),
            Path::Prefix(_) => None,
            Path::Pattern(pattern) => pattern.captures(&target.path)?.map(|found| {
                found
                    .groups(&target.path)
                    .map(Option::unwrap_or_default)
                    .collect()
            }),
        })
    }
}

impl Who {
    /// A certificate that may use the CA's command line.
    fn administrator() -> Self {
        Self::Extensions(vec![("pp_cli_auth".into(), vec!["true".into()])])
    }

    fn includes(&self, peer: &Peer, groups: &[&str]) -> Result<bool> {
        Ok(match self {
            Self::Anyone => true,
            Self::Name(name) => substituted(name, groups) == peer.name(),
            Self::Domain(domain) => peer.name().ends_with(&substituted(domain, groups)),
            Self::Pattern(pattern) => pattern.is_match(peer.name())?,
            Self::Extensions(wanted) => wanted.iter().all(|(name, values)| {
                peer.extension(name)
                    .is_some_and(|held| values.contains(held))
            }),
        })
    }
}

/// What comes from the path is plain text: it is never read as a wildcard, or as another `$1`.
fn substituted(template: &str, groups: &[&str]) -> String {
    let mut pieces = template.split('$');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let number = piece.get(..1).and_then(|digit| digit.parse::<usize>().ok());
        match number.and_then(|number| groups.get(number)) {
            Some(group) => text.extend([group, &piece[1..]]),
            None => text.extend(["$", piece]),
        }
    }
    text
}
