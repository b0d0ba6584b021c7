//! MySQL's client/server protocol, with no knowledge of SQL.
//!
//! Bytes from a [`Socket`] gather in an [`Inbox`], which cuts them into messages. Replies are
//! encoded into an [`Outbox`] and sent together. Only [`Client`] ever blocks, and every decoder
//! treats its input as untrusted: a malformed message is an error, never a panic.

mod client;
mod column;
mod command;
mod compression;
pub mod copy;
pub mod dump;
mod encoding;
pub mod errors;
mod flags;
mod frame;
mod handshake;
mod keys;
mod layers;
mod params;
pub mod reply;
mod row;
mod socket;
mod text;

pub use client::{
    Answer, Cells, Client, ClientError, ClientLogin, DumpStream, Endpoint, Response, Statement, TlsMode,
};
pub use column::Column;
pub use command::Command;
pub use compression::Compression;
pub use dump::{DumpRequest, Registration};
pub use flags::{Capabilities, ServerStatus};
pub use frame::{Inbox, Message, Outbox, Passage, Received};
pub use handshake::{Credentials, Handshake, Host, Progress};
pub use keys::{CertificateFiles, KeyError, Keys};
pub use params::Bindings;
pub use row::RowFormat;
pub use socket::{Cipher, Socket};
pub use text::ResultText;
