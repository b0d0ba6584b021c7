//! The character set in which a client wants its results.

use std::borrow::Cow;

use varve_types::{Charset, Collation};

/// `character_set_results`. With `None`, each string goes in the character set that it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ResultText(pub Option<Collation>);

impl Default for ResultText {
    fn default() -> Self {
        ResultText(Some(Collation::DEFAULT))
    }
}

impl ResultText {
    /// What a string of this collation is sent as.
    #[inline]
    pub fn collation_for(self, own: Collation) -> Collation {
        self.0.filter(|_| own != Collation::Binary).unwrap_or(own)
    }

    /// A name or a message.
    #[inline]
    pub(crate) fn encode(self, text: &str) -> Cow<'_, [u8]> {
        self.collation_for(Collation::DEFAULT).charset().convert(text.as_bytes(), Charset::Utf8mb4).text
    }
}
