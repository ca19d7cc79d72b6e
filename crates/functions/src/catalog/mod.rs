//! Functions that act on the compile: its classes, resources, variables, files and data.

pub mod backends;
pub mod classes;
pub mod control;
pub mod data;
pub mod files;
pub mod generate;
pub mod messages;
pub mod resources;
pub mod store;
pub mod templates;
