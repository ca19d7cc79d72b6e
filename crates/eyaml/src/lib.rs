//! The work of the program `eyaml`: making keys, and encrypting and editing values. Decrypting one
//! value is `hiera`'s.
//!
//! `pieces` splits a file into its values and the text between them. A [`Cipher`] turns the values
//! with `pkcs7` or `gpg`, as the [`Options`] say. An [`Edit`] shows a file's plain text in a
//! [`Scratch`] folder, and takes it back.

mod cipher;
mod edit;
mod gpg;
mod options;
mod pieces;
mod pkcs7;
mod scratch;

pub use cipher::Cipher;
pub use edit::Edit;
pub use options::Options;
pub use pieces::{Layout, Sealed};
pub use pkcs7::KeyPair;
pub use scratch::Scratch;
