//! MySQL's values, conversions, collations and errors; key and row encodings.
