//! Settings as flags, which may stand anywhere on the line.
//!
//! There are some 300 settings, each with up to four spellings, and a parser of them all would take
//! longer to build than a small run takes. So the line is first searched for words that look like
//! settings, and the parser is given only those.

use bunraku_settings::{Setting, Settings, keys};
use clap::{Arg, ArgAction, ArgMatches};

const SHORT_FLAGS: [(char, &str); 5] = [
    ('w', keys::WAITFORCERT.name()),
    ('E', keys::ENVIRONMENT.name()),
    ('o', keys::ONETIME.name()),
    ('D', keys::DAEMONIZE.name()),
    ('l', keys::LOGDEST.name()),
];

/// The settings that a command line seems to name, in order. The parser has the last word.
#[derive(Default)]
pub struct Flags(Vec<Mention>);

struct Mention {
    /// As on the line, without the dashes before it.
    spelling: String,
    setting: &'static Setting,
    /// Whether it is the `--no-` form.
    is_negated: bool,
    short: Option<char>,
}

impl Flags {
    pub fn among(words: &[&str]) -> Self {
        let mut flags = Self::default();
        for word in words {
            if let Some(long) = word.strip_prefix("--") {
                flags.mention(long.split('=').next().unwrap_or(long));
            } else if word.starts_with('-') {
                for (short, name) in SHORT_FLAGS {
                    if word.contains(short) {
                        flags.mention(name);
                    }
                }
            }
        }
        flags
    }

    fn mention(&mut self, spelling: &str) {
        let name = spelling.replace('-', "_");
        let negated =
            || Setting::named(name.strip_prefix("no_")?).filter(|setting| setting.is_switch());
        let Some(setting) = Setting::named(&name).or_else(negated) else {
            return;
        };
        // Its last place counts, since of `--noop` and `--no-noop` the later wins.
        self.0.retain(|earlier| earlier.spelling != spelling);
        self.0.push(Mention {
            spelling: spelling.into(),
            setting,
            is_negated: setting.name != name,
            short: SHORT_FLAGS
                .iter()
                .find(|(_, name)| *name == spelling)
                .map(|(short, _)| *short),
        });
    }

    /// Whether the word after this one is the value of a setting.
    pub fn takes_value(&self, word: &str) -> bool {
        let Some(spelling) = word.strip_prefix("--") else {
            return false;
        };
        self.0
            .iter()
            .any(|mention| mention.spelling == spelling && !mention.setting.is_switch())
    }

    /// Where a command has an option with a setting's name, as `ca` has `--certname`, the option
    /// counts.
    pub fn yield_to(&mut self, command: &clap::Command) {
        let is_own = |spelling: &str| {
            command
                .get_arguments()
                .any(|own| own.get_long() == Some(spelling))
        };
        self.0.retain(|mention| !is_own(&mention.spelling));
        for mention in &mut self.0 {
            let is_taken = |short: &mut char| {
                command
                    .get_arguments()
                    .any(|own| own.get_short() == Some(*short))
            };
            mention.short.take_if(is_taken);
        }
        for inner in command.get_subcommands() {
            self.yield_to(inner);
        }
    }

    pub fn arguments(&self) -> impl Iterator<Item = Arg> {
        self.0.iter().map(Mention::argument)
    }

    /// Sets those that the parser has found.
    pub fn apply(&self, matches: &ArgMatches, settings: &mut Settings) {
        for mention in &self.0 {
            let given = matches.get_many::<String>(&mention.id());
            let given: Vec<_> = given.into_iter().flatten().map(String::as_str).collect();
            let Some(last) = given.last() else { continue };
            // The log may go to several places.
            if mention.setting.name == keys::LOGDEST.name() {
                settings.set_flag(mention.setting, &given.join(","));
            } else {
                settings.set_flag(mention.setting, last);
            }
        }
    }
}

impl Mention {
    /// With the dashes, so that it is no id of a command's own.
    fn id(&self) -> String {
        format!("--{}", self.spelling)
    }

    fn argument(&self) -> Arg {
        let argument = Arg::new(self.id())
            .long(&self.spelling)
            .short(self.short)
            .global(true)
            .action(ArgAction::Append)
            .value_name("VALUE")
            .help(self.setting.help());
        if self.is_negated {
            argument.num_args(0).default_missing_value("false")
        } else if self.setting.is_switch() {
            argument
                .num_args(0..=1)
                .require_equals(true)
                .default_missing_value("true")
        } else {
            argument.allow_hyphen_values(true)
        }
    }
}
