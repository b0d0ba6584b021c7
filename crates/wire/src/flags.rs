//! The two sets of bits that both sides exchange.

/// What one side of a connection can do. After the handshake: what both can.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Capabilities(pub(crate) u32);

impl Capabilities {
    const LONG_PASSWORD: Self = Self(1);
    pub const FOUND_ROWS: Self = Self(1 << 1);
    const LONG_FLAG: Self = Self(1 << 2);
    pub(crate) const CONNECT_WITH_DB: Self = Self(1 << 3);
    pub(crate) const ZLIB: Self = Self(1 << 5);
    pub const IGNORE_SPACE: Self = Self(1 << 8);
    pub const LOCAL_FILES: Self = Self(1 << 7);
    pub(crate) const PROTOCOL_41: Self = Self(1 << 9);
    pub const INTERACTIVE: Self = Self(1 << 10);
    pub(crate) const TLS: Self = Self(1 << 11);
    const TRANSACTIONS: Self = Self(1 << 13);
    pub(crate) const SECURE_CONNECTION: Self = Self(1 << 15);
    pub const MULTI_STATEMENTS: Self = Self(1 << 16);
    pub const MULTI_RESULTS: Self = Self(1 << 17);
    pub const PS_MULTI_RESULTS: Self = Self(1 << 18);
    pub(crate) const PLUGIN_AUTH: Self = Self(1 << 19);
    pub(crate) const CONNECT_ATTRS: Self = Self(1 << 20);
    pub(crate) const LONG_AUTH_RESPONSE: Self = Self(1 << 21);
    pub const SESSION_TRACK: Self = Self(1 << 23);
    /// A result ends in an OK packet, and nothing separates its columns from its rows.
    pub const DEPRECATE_EOF: Self = Self(1 << 24);
    pub(crate) const ZSTD: Self = Self(1 << 26);

    pub(crate) const SUPPORTED: Self = Self(
        Self::PLAIN.0
            | Self::TLS.0
            | Self::ZLIB.0
            | Self::ZSTD.0
            | Self::IGNORE_SPACE.0
            | Self::INTERACTIVE.0
            | Self::SESSION_TRACK.0,
    );
    /// Those that leave the stream of packets, and the session, as they are.
    pub(crate) const PLAIN: Self = Self(
        Self::LONG_PASSWORD.0
            | Self::FOUND_ROWS.0
            | Self::LONG_FLAG.0
            | Self::CONNECT_WITH_DB.0
            | Self::LOCAL_FILES.0
            | Self::PROTOCOL_41.0
            | Self::TRANSACTIONS.0
            | Self::SECURE_CONNECTION.0
            | Self::MULTI_STATEMENTS.0
            | Self::MULTI_RESULTS.0
            | Self::PS_MULTI_RESULTS.0
            | Self::PLUGIN_AUTH.0
            | Self::CONNECT_ATTRS.0
            | Self::LONG_AUTH_RESPONSE.0
            | Self::DEPRECATE_EOF.0,
    );

    #[inline]
    pub fn has(self, flag: Self) -> bool {
        self.0 & flag.0 == flag.0
    }

    #[must_use]
    pub fn with(self, flag: Self, on: bool) -> Self {
        Self(if on { self.0 | flag.0 } else { self.0 & !flag.0 })
    }
}

/// The state of a connection, as every reply reports it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ServerStatus(pub(crate) u16);

impl ServerStatus {
    pub const IN_TRANSACTION: Self = Self(1);
    pub const AUTOCOMMIT: Self = Self(1 << 1);
    pub const MORE_RESULTS: Self = Self(1 << 3);
    pub const CURSOR_EXISTS: Self = Self(1 << 6);
    pub const LAST_ROW_SENT: Self = Self(1 << 7);
    pub const NO_BACKSLASH_ESCAPES: Self = Self(1 << 9);
    /// The result holds the OUT parameters of a prepared CALL.
    pub const OUT_PARAMETERS: Self = Self(1 << 12);
    pub const READ_ONLY_TRANSACTION: Self = Self(1 << 13);
    pub(crate) const SESSION_CHANGED: Self = Self(1 << 14);

    #[inline]
    pub fn has(self, flag: Self) -> bool {
        self.0 & flag.0 == flag.0
    }

    #[inline]
    #[must_use]
    pub fn with(self, flag: Self, on: bool) -> Self {
        Self(if on { self.0 | flag.0 } else { self.0 & !flag.0 })
    }
}
