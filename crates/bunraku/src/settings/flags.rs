//! Settings as flags, which may stand anywhere on the line.

use bunraku_base::{Map, Str};
use clap::{Arg, ArgAction, ArgMatches};

use super::{Kind, Setting, find};

const SHORT: [(char, &str); 4] = [
    ('E', "environment"),
    ('o', "onetime"),
    ('D', "daemonize"),
    ('l', "logdest"),
];

/// The settings that a command line seems to name, in order. The parser has the last word.
#[derive(Default)]
pub struct Flags(Vec<Mention>);

struct Mention {
    spelling: String,
    setting: &'static Setting,
    negated: bool,
}

impl Flags {
    pub fn among(words: &[&str]) -> Self {
        let mut flags = Self::default();
        for word in words.iter().filter(|word| word.starts_with('-')) {
            match word.strip_prefix("--") {
                Some(long) => flags.mention(long.split('=').next().unwrap_or(long)),
                None => SHORT
                    .iter()
                    .filter(|(short, _)| word.contains(*short))
                    .for_each(|(_, name)| flags.mention(name)),
            }
        }
        flags
    }

    fn mention(&mut self, spelling: &str) {
        let name = spelling.replace('-', "_");
        let negation =
            || find(name.strip_prefix("no_")?).filter(|setting| setting.kind == Kind::Switch);
        if let Some(setting) = find(&name).or_else(negation) {
            self.0.retain(|earlier| earlier.spelling != spelling);
            self.0.push(Mention {
                spelling: spelling.into(),
                setting,
                negated: setting.name != name,
            });
        }
    }

    /// Whether the word after this one is the value of a setting.
    pub fn takes_value(&self, word: &str) -> bool {
        self.0.iter().any(|mention| {
            word.strip_prefix("--") == Some(&mention.spelling)
                && mention.setting.kind != Kind::Switch
        })
    }

    /// Where a command has an option with a setting's name, as `ca` has `--certname`, the option counts.
    pub fn yield_to(&mut self, command: &clap::Command) {
        self.0.retain(|mention| {
            !command
                .get_arguments()
                .any(|own| own.get_long() == Some(&mention.spelling))
        });
        command
            .get_subcommands()
            .for_each(|inner| self.yield_to(inner));
    }

    pub fn arguments(&self) -> impl Iterator<Item = Arg> {
        self.0.iter().map(
            |Mention {
                 spelling,
                 setting,
                 negated,
             }| {
                let short = SHORT
                    .iter()
                    .find(|(_, name)| name == spelling)
                    .map(|(short, _)| *short);
                let argument = Arg::new(format!("--{spelling}"))
                    .long(spelling)
                    .short(short)
                    .global(true);
                let argument = argument
                    .action(ArgAction::Append)
                    .value_name("VALUE")
                    .help(setting.help);
                match setting.kind {
                    Kind::Switch if *negated => argument.num_args(0).default_missing_value("false"),
                    Kind::Switch => argument
                        .num_args(0..=1)
                        .require_equals(true)
                        .default_missing_value("true"),
                    _ => argument.allow_hyphen_values(true),
                }
            },
        )
    }

    pub fn values(&self, matches: &ArgMatches) -> Map<&'static str, Str> {
        let values = self.0.iter().filter_map(
            |Mention {
                 spelling, setting, ..
             }| {
                let given = crate::commands::texts(matches, &format!("--{spelling}"));
                let last = *given.last()?;
                Some((
                    setting.name,
                    if setting.name == "logdest" {
                        given.join(",").into()
                    } else {
                        last.into()
                    },
                ))
            },
        );
        values.collect()
    }
}
