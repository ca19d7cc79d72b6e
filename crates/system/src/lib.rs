//! The machine. Whatever needs more of Unix than the standard library gives is here, so this crate
//! is the seam for other platforms. It knows nothing of Puppet's language or settings.
//!
//! - [`Command`] is the one way to run a program, and [`which`] the one way to find it.
//! - [`Place`] reaches a file without following links that another user may have planted.
//!   [`edit_file`], [`write_private`] and [`Replacement`] replace a file in one step.
//! - [`PidLock`] and [`FolderLock`] keep other processes out.
//! - [`Watch`] and [`Kept`] tell whether what was read is still so.

pub mod accounts;
pub mod checksum;
pub mod dns;
mod files;
mod host_name;
pub mod kernel;
pub mod network;
pub mod process;
mod programs;
pub mod random;
pub mod selinux;
pub mod signals;
pub mod terminal;

pub use files::{
    Access, DiskSpace, FolderLock, Kept, Kind, LockAttempt, Patterns, PidLock, Place, Presence,
    Release, Replacement, Stamp, Status, Watch, create_folders, create_link, edit_file,
    edit_managed_file, exchange, glob, is_world_writable, may_read, may_write, moved, normalized,
    open_log, private_temporary_folder, read_file, read_own_file, remove_if_present, sorted_names,
    sync_file_system, sync_folder, write_private,
};
pub use host_name::HostName;
pub use programs::{
    Child, Command, Environment, ExecutionError, Isolation, OUTPUT_LIMIT, Output, Stdio, Streams,
    is_executable, may_execute, which, which_in,
};
