//! The machine: its files, programs and accounts. Every change to a file goes through [`Place`].

pub mod accounts;
pub mod checksum;
mod command;
mod place;
mod process;
mod replace;
pub mod selinux;
mod tree;

pub use command::{Command, Output};
pub use place::{Kind, Place, Status};
pub use process::OUTPUT_LIMIT;
pub use replace::{Access, Replacement, edit_file, read_file, write_private};
