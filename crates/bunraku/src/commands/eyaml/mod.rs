//! `eyaml`: hiera-eyaml's program, with its options and configuration files.

mod edit;
mod keys;
mod options;

use std::ffi::OsString;
use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Level, Log, Result, error};
use bunraku_eyaml::{Cipher, Layout, Options};
use bunraku_system::{Access, edit_file, terminal};

use self::options::Common;
use super::{Invocation, Subcommand};
use crate::output;

/// The release that this was held against.
const VERSION: &str = "4.2.0";
/// Its status when not exactly one input is named.
const NO_SINGLE_INPUT: u8 = 255;

#[derive(clap::Args)]
#[command(arg_required_else_help = true)]
pub struct Eyaml {
    #[command(flatten)]
    common: Common,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a private key and a public one
    Createkeys,
    /// Encrypt a text, or the DEC::PKCS7[…]! values of a file
    Encrypt(Encrypt),
    /// Decrypt the values in a text
    Decrypt(Input),
    /// Edit a file with its values decrypted, in $EDITOR
    Edit(edit::EditArguments),
    /// Encrypt every value of a file anew, as after a change of keys
    Recrypt(Recrypt),
    /// Print the version of hiera-eyaml that this stands in for
    Version,
}

#[derive(clap::Args)]
struct Input {
    /// This text
    #[arg(short, long, value_name = "TEXT")]
    string: Option<OsString>,
    /// The whole of this file
    #[arg(short, long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// The values in this file, whose plain form is DEC::PKCS7[…]!
    #[arg(short, long, value_name = "FILE")]
    eyaml: Option<PathBuf>,
    /// Standard input
    #[arg(long)]
    stdin: bool,
}

#[derive(clap::Args)]
struct Encrypt {
    #[command(flatten)]
    input: Input,
    /// A password that is typed, and not shown
    #[arg(short, long)]
    password: bool,
    /// string, block, or examples of both, which is the default
    #[arg(short, long, value_name = "FORM")]
    output: Option<String>,
    /// A key of YAML to put before it
    #[arg(short, long, value_name = "KEY")]
    label: Option<String>,
}

#[derive(clap::Args)]
struct Recrypt {
    /// The new method: pkcs7, which is the default, or gpg
    #[arg(short = 'd', long, value_name = "METHOD")]
    change_encryption: Option<String>,
    /// The file, which is replaced
    file: PathBuf,
}

impl Subcommand for Eyaml {
    const NAME: &str = "eyaml";
    const ABOUT: &str = "Make keys, and encrypt, decrypt and edit the secrets in Hiera's data";
    const IS_PROGRAM: bool = true;

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        let mut options = Options::configured()?;
        self.common.put_into(&mut options);
        if options.is_on("verbose") {
            for source in &options.sources {
                tell(format_args!("Read {}", source.display()), &options, cx);
            }
        }
        let action = self.action.filter(|_| !self.common.version);
        let inputs = match &action {
            Some(Action::Encrypt(encrypt)) => encrypt.input.count() + u8::from(encrypt.password),
            Some(Action::Decrypt(input)) => input.count(),
            _ => 1,
        };
        if inputs != 1 {
            let error =
                error!("name exactly one input, such as --string, --file, --eyaml or --stdin");
            cx.terminal.error(error);
            return Ok(NO_SINGLE_INPUT);
        }
        match action {
            Some(Action::Createkeys) => keys::create(&options, cx)?,
            Some(Action::Encrypt(encrypt)) => encrypt.run(options)?,
            Some(Action::Decrypt(input)) => decrypt(&input, &options)?,
            Some(Action::Edit(edit)) => edit.run(options, cx)?,
            Some(Action::Recrypt(recrypt)) => recrypt.run(options)?,
            Some(Action::Version) | None => {
                output::print_line(&format!("Hiera-eyaml version {VERSION}"))?;
            }
        }
        Ok(0)
    }
}

/// A notice, unless `--quiet` is given.
fn tell(message: std::fmt::Arguments<'_>, options: &Options, cx: &Invocation) {
    if !options.is_on("quiet") {
        cx.terminal.say(Level::Notice, message);
    }
}

/// One line of standard input, which need not be a terminal. `None` at its end.
fn ask(prompt: &str, is_secret: bool) -> Result<Option<String>> {
    let answer = if std::io::stdin().is_terminal() {
        terminal::ask(prompt, is_secret)
    } else {
        std::io::stdin().lines().next().transpose()
    };
    answer.map_err(|cause| error!("cannot read standard input: {cause}"))
}

fn confirm(question: &str) -> Result<bool> {
    let answer = ask(&format!("{question} (y/N): "), false)?.unwrap_or_default();
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

fn read(file: &Path) -> Result<Vec<u8>> {
    std::fs::read(file).map_err(|cause| Diagnostic::io("read", file, &cause))
}

/// In one step. A file that exists keeps its owner and mode.
fn write(file: &Path, content: &[u8], mode: u32) -> Result<()> {
    let file = std::path::absolute(file).map_err(|cause| Diagnostic::io("write", file, &cause))?;
    edit_file(file, content, Access::mode(mode))
}

fn print_line(mut text: Vec<u8>) -> Result<()> {
    if !text.ends_with(b"\n") {
        text.push(b'\n');
    }
    output::print(&text)
}

impl Input {
    fn count(&self) -> u8 {
        let given = [
            self.string.is_some(),
            self.file.is_some(),
            self.eyaml.is_some(),
            self.stdin,
        ];
        given.into_iter().map(u8::from).sum()
    }

    fn path(&self) -> Option<&Path> {
        self.file.as_deref().or(self.eyaml.as_deref())
    }

    fn read(&self) -> Result<Vec<u8>> {
        if let Some(text) = &self.string {
            return Ok(text.as_encoded_bytes().into());
        }
        if let Some(file) = self.path() {
            return read(file);
        }
        let mut bytes = Vec::new();
        std::io::stdin()
            .read_to_end(&mut bytes)
            .map_err(|cause| error!("cannot read standard input: {cause}"))?;
        Ok(bytes)
    }

    /// Adds the file's name to an error that names a line.
    fn locate(&self, error: Diagnostic) -> Diagnostic {
        match self.path() {
            Some(file) => error.context(file.display()),
            None => error,
        }
    }
}

fn decrypt(input: &Input, options: &Options) -> Result<()> {
    let cipher = Cipher::new(options);
    let text = input.read()?;
    let plain = match input.eyaml {
        Some(_) => cipher.decrypt_to_marks(&text),
        None => cipher.decrypt(&text),
    };
    print_line(plain.map_err(|error| input.locate(error))?)
}

impl Encrypt {
    fn run(self, mut options: Options) -> Result<()> {
        options.set_if_given("output", self.output.as_deref());
        options.set_if_given("label", self.label.as_deref());
        options.set_if_given("file", self.input.path().and_then(Path::to_str));
        let cipher = Cipher::new(&options);
        let plain = if self.password {
            let typed = ask("Enter password: ", true)?;
            typed
                .ok_or_else(|| error!("no password was typed"))?
                .into_bytes()
        } else {
            self.input.read()?
        };
        if self.input.eyaml.is_some() {
            let encrypted = cipher.encrypt_marks(&plain);
            return print_line(encrypted.map_err(|error| self.input.locate(error))?);
        }
        let mut sealed = cipher.seal(&plain, options.text("encrypt_method"), Layout::Inline)?;
        let string = String::from_utf8_lossy(&sealed.to_bytes()).into_owned();
        sealed.layout = Layout::Block("  ".into());
        let block = String::from_utf8_lossy(&sealed.to_bytes()).into_owned();
        output::print_line(&match (options.text("output"), options.get("label")) {
            ("examples", Some(label)) => format!("{label}: {string}\n\nOR\n\n{label}: {block}"),
            ("examples", None) => format!("string: {string}\n\nOR\n\nblock: {block}"),
            ("block", Some(label)) => format!("{label}: {block}"),
            ("block", None) => block.trim_start_matches(">\n").into(),
            ("string", Some(label)) => format!("{label}: {string}"),
            _ => string,
        })
    }
}

impl Recrypt {
    fn run(self, mut options: Options) -> Result<()> {
        options.set_if_given("change_encryption", self.change_encryption.as_deref());
        options.set_if_given("file", self.file.to_str());
        let method = options.text("change_encryption");
        let content = Cipher::new(&options).recrypt(&read(&self.file)?, method);
        let content = content.map_err(|error| error.context(self.file.display()))?;
        write(&self.file, &content, 0o644)
    }
}
