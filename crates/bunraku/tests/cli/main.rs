//! End-to-end runs of the binary, linked as one test program.
#![allow(clippy::unwrap_used)]

mod sandbox;

mod apply;
mod config;
mod facter;
mod lookup;
mod module;
