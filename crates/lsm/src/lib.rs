//! An embeddable ordered key-value engine on a log-structured merge tree.
