//! `eyaml edit`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use bunraku_base::{Log, Result, bail, error};
use bunraku_eyaml::{Cipher, Edit, Options, Scratch};
use bunraku_system::signals::{self, Signal};
use bunraku_system::{Command, Environment, Isolation, Stdio, is_executable, write_private};

use super::{Invocation, confirm, read, tell, write};

const USUAL_EDITORS: [&str; 4] = [
    "/usr/bin/sensible-editor",
    "/usr/bin/editor",
    "/usr/bin/vim",
    "/usr/bin/vi",
];

#[derive(clap::Args)]
pub struct EditArguments {
    /// Leave out the lines of help at the top
    #[arg(long)]
    no_preamble: bool,
    /// Leave the values encrypted, so that the public key is enough to add one
    #[arg(short = 'd', long)]
    no_decrypt: bool,
    /// The file, which is made if there is none
    file: PathBuf,
}

impl EditArguments {
    pub fn run(self, mut options: Options, cx: &Invocation) -> Result<()> {
        options.turn_on_if("no_preamble", self.no_preamble);
        options.turn_on_if("no_decrypt", self.no_decrypt);
        options.set_if_given("file", self.file.to_str());
        let file = &self.file;
        let before = content(file)?;
        let cipher = Cipher::new(&options);
        let edit = Edit::new(&cipher, before.as_deref().unwrap_or(b"---"))
            .map_err(|error| error.context(file.display()))?;
        let sealed = edit.still_sealed();
        if sealed > 0 && !options.is_on("no_decrypt") {
            cx.terminal.warn(error!(
                "Values that stay encrypted, since they are binary or hold ']!' or a DEC:: mark: {sealed}"
            ));
        }
        let Some(after) = run_editor(&edit, cx)? else {
            tell(format_args!("Nothing has changed"), &options, cx);
            return Ok(());
        };
        if content(file)? != before {
            let aside = file.with_added_extension("edited");
            write(&aside, &after, 0o600)?;
            let error = error!("{} was changed during the edit, and stays", file.display());
            return Err(error.hint(format!("your version is in {}, encrypted", aside.display())));
        }
        write(file, &after, 0o644)
    }
}

fn content(file: &Path) -> Result<Option<Vec<u8>>> {
    if file.exists() {
        read(file).map(Some)
    } else {
        Ok(None)
    }
}

/// The file's new content, if it has changed.
fn run_editor(edit: &Edit<'_>, cx: &Invocation) -> Result<Option<Vec<u8>>> {
    let scratch = Scratch::new()?;
    let editor_id = Arc::new(AtomicU32::new(0));
    leave_at_a_signal(scratch.path().into(), editor_id.clone())?;
    let copy = scratch.path().join("eyaml_edit.yaml");
    let editor = editor()?
        .arg(&copy)
        .environment(Environment::Inherited)
        .isolation(Isolation::None);
    write_private(&copy, &edit.text(), 0o600)?;
    loop {
        let failed = |cause| error!("cannot run the editor: {cause}");
        let mut running = editor
            .spawn(Stdio::inherit(), Stdio::inherit(), Stdio::inherit())
            .map_err(failed)?;
        editor_id.store(running.id(), Ordering::SeqCst);
        let status = running.wait().map_err(failed)?;
        editor_id.store(0, Ordering::SeqCst);
        if !status.success() {
            bail!("the editor failed ({status}), so nothing is changed");
        }
        match edit.finish(&read(&copy)?) {
            Err(fault) if std::io::stdin().is_terminal() => {
                cx.terminal.error(fault);
                if !confirm("Go back to the editor?")? {
                    bail!("nothing is changed");
                }
            }
            outcome => return outcome,
        }
    }
}

/// The plain text is gone before this process is, so whoever waits for it finds none.
fn leave_at_a_signal(folder: PathBuf, editor_id: Arc<AtomicU32>) -> Result<()> {
    let stops = [Signal::Interrupt, Signal::Terminate, Signal::HangUp];
    signals::listen(&stops, move |_| {
        let _ = std::fs::remove_dir_all(&folder);
        // Zero, for no editor, names no process.
        let _ = signals::send(editor_id.load(Ordering::SeqCst), Signal::Terminate);
        std::process::exit(1);
    })
}

/// `EDITOR` is a program, or a line for the shell.
fn editor() -> Result<Command> {
    let Some(line) = std::env::var("EDITOR")
        .ok()
        .filter(|line| !line.trim().is_empty())
    else {
        let usual = USUAL_EDITORS
            .into_iter()
            .find(|path| is_executable(Path::new(path)));
        return usual
            .map(Command::new)
            .ok_or_else(|| error!("there is no editor").hint("set EDITOR"));
    };
    if line.contains('/') && is_executable(Path::new(&line)) {
        return Ok(Command::new(line));
    }
    Ok(Command::of([
        "/bin/sh",
        "-c",
        &format!("{line} \"$@\""),
        "sh",
    ]))
}
