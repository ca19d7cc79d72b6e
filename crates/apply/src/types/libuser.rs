//! libuser's tools, such as `luseradd`. They can add a local account whose name a directory such as
//! LDAP also knows, which `useradd` refuses.

use bunraku_base::{Diagnostic, Level, Result};
use bunraku_system::{Command, private_temporary_folder};

use crate::Context;
use crate::execute::Execute;

/// The machine's own configuration may send libuser to the directory.
const CONFIGURATION: &str = "\
[defaults]
modules = files shadow
create_modules = files shadow
crypt_style = sha512

[import]
default_useradd = /etc/default/useradd
login_defs = /etc/login.defs

[groupdefaults]
LU_GROUPNAME = %n

[userdefaults]
LU_GIDNUMBER = %u
LU_USERNAME = %n
";

pub fn is_installed(cx: &Context) -> bool {
    cx.missing(&["luseradd", "lgroupadd"]).is_none()
}

/// For an account that is to be local, and that only a directory has.
pub fn warn_that_it_is_missing(cx: &Context) {
    let message = format_args!("forcelocal needs libuser, so the directory's entry counts instead");
    cx.say(Level::Warning, message);
}

/// Runs one of the tools on the local files alone.
pub fn run(command: Command, cx: &Context) -> Result<()> {
    let folder = private_temporary_folder("bunraku-libuser");
    let folder =
        folder.map_err(|cause| Diagnostic::io("write to", &std::env::temp_dir(), &cause))?;
    let path = folder.path().join("libuser.conf");
    std::fs::write(&path, CONFIGURATION).map_err(|cause| Diagnostic::io("write", &path, &cause))?;
    command.env("LIBUSER_CONF", &path).succeed(cx)?;
    Ok(())
}

/// Runs a tool of the shadow suite on one account, or with `is_local` libuser's form of that tool.
pub fn run_on_account(
    program: &str,
    options: &[String],
    account: &str,
    is_local: bool,
    cx: &Context,
) -> Result<()> {
    let command = |program: &str| Command::new(program).args(options).arg(account);
    if is_local {
        return run(command(&format!("l{program}")), cx);
    }
    command(program).succeed(cx)?;
    Ok(())
}
