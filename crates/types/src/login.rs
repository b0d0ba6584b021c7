//! How a client shows that it knows a password.

/// The random bytes with which a server makes each proof a new one.
pub type Scramble = [u8; 20];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// `mysql_native_password`
    Native,
    /// The fast path of `caching_sha2_password`.
    Sha2,
    /// Its full path, where the password itself is sent, under TLS or encrypted by RSA.
    Sha2InFull,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Proof {
    pub method: Method,
    pub scramble: Scramble,
    /// Empty if the client has no password.
    pub bytes: Vec<u8>,
}

impl Proof {
    pub const NONE: Self = Self { method: Method::Sha2, scramble: [0; 20], bytes: Vec::new() };
}
