//! What in a statement depends on the connection's character sets: string literals and separators.

use varve_expr::{self as build, Aggregate, Expr, Settings};
use varve_syntax::ast::{Call, Text, TextForm};
use varve_types::{Result, invalid_string};

use super::Dialect;
use crate::charsets::charset_named;

impl Dialect {
    pub(super) fn settings(self) -> Settings {
        let Dialect { sql_mode, collation, division_digits, group_concat_max_len, week_mode, locale, .. } =
            self;
        Settings { sql_mode, collation, division_digits, group_concat_max_len, week_mode, locale }
    }

    pub(super) fn string(self, text: &[u8]) -> Expr {
        build::string(self.literal(text).into_owned(), self.collation)
    }

    /// An introducer says what the bytes are, and converts nothing.
    pub(super) fn text_literal(self, text: &Text<'_>) -> Result<Expr> {
        Ok(match (text.charset.map(charset_named).transpose()?, text.form) {
            (None, TextForm::Quoted) => self.string(&text.bytes),
            (None, _) => build::hex_literal(text.bytes.to_vec()),
            (Some(charset), TextForm::Quoted) => {
                build::string(self.as_sent(&text.bytes).into_owned(), charset.default_collation())
            }
            (Some(charset), _) => match invalid_string(&text.bytes, charset) {
                Some(invalid) => return Err(invalid),
                None => build::string(text.bytes.to_vec(), charset.default_collation()),
            },
        })
    }

    /// Any aggregate, from the bound arguments of its call.
    pub(super) fn aggregate(self, call: &Call<'_>, args: Vec<Expr>) -> Result<Aggregate> {
        let Some(how) = &call.concatenation else {
            return Aggregate::new(&call.name, args, call.distinct, self.settings());
        };
        let separator = self.literal(&how.separator);
        Aggregate::group_concat(args, how.values, &how.order, &separator, call.distinct, self.settings())
    }
}
