//! A call while its type is being worked out.

use varve_types::{Collation, Datum, NumberStyle, Result, Rounding, SqlType};

use crate::derivation::{self, Derivation};
use crate::typing::{max_chars, string_type};
use crate::{Coercibility, Expr, Kind, Settings, style};

pub(super) struct Binding {
    pub name: &'static str,
    pub args: Vec<Expr>,
    pub settings: Settings,
    /// At first, whether any argument is.
    pub nullable: bool,
    pub coercibility: Coercibility,
    /// What the function reads and compares its strings in.
    pub collation: Option<Collation>,
    pub style: NumberStyle,
}

impl Binding {
    pub fn new(name: &'static str, args: Vec<Expr>, settings: Settings) -> Binding {
        let nullable = args.iter().any(|arg| arg.nullable);
        Binding {
            name,
            args,
            settings,
            nullable,
            coercibility: Coercibility::Coercible,
            collation: None,
            style: NumberStyle::default(),
        }
    }

    pub fn never_null(&mut self, ty: SqlType) -> Result<SqlType> {
        self.nullable = false;
        Ok(ty)
    }

    pub fn maybe_null(&mut self, ty: SqlType) -> Result<SqlType> {
        self.nullable = true;
        Ok(ty)
    }

    /// A result with the most decimals that any of these arguments has, if they all have a fixed number.
    pub fn keeping_decimals(&mut self, ty: SqlType, positions: impl IntoIterator<Item = usize>) -> SqlType {
        self.style = style::derived(&ty, self.at(positions), 0);
        ty
    }

    pub fn integer(&mut self) -> Result<SqlType> {
        Ok(SqlType::BIGINT)
    }

    pub fn maybe_integer(&mut self) -> Result<SqlType> {
        self.maybe_null(SqlType::BIGINT)
    }

    /// An integer that depends on the characters of the first argument.
    pub fn measure(&mut self) -> Result<SqlType> {
        self.collation = self.args[0].ty.collation();
        self.integer()
    }

    /// Turns hexadecimal literals into numbers.
    pub fn take_numbers(&mut self) {
        self.args = self.args.drain(..).map(Expr::into_number).collect();
    }

    /// The argument as an integer, if it is an exact number that is known before execution. NULL is zero.
    pub fn known_integer(&self, index: usize) -> Option<i128> {
        let Kind::Const(value) = &self.args[index].kind else { return None };
        match value.as_datum() {
            Datum::Null => Some(0),
            value => Some(value.as_decimal()?.to_integer(Rounding::HalfAwayFromZero)),
        }
    }

    /// The most that an argument can count to.
    pub fn known_count(&self, index: usize) -> u64 {
        self.known_integer(index).map_or(u64::MAX, |count| count.max(0) as u64)
    }

    /// Positions may run on past the last argument.
    fn at(&self, positions: impl IntoIterator<Item = usize>) -> Vec<&Expr> {
        positions.into_iter().map_while(|position| self.args.get(position)).collect()
    }

    /// The most characters in these arguments together.
    pub fn chars(&self, positions: impl IntoIterator<Item = usize>) -> u64 {
        let args = self.at(positions);
        // Among bytes, a character may count as several.
        let binary = args.iter().any(|arg| arg.ty.collation() == Some(Collation::Binary));
        let collation = if binary { Collation::Binary } else { Collation::DEFAULT };
        args.iter().map(|arg| max_chars(arg, collation)).sum()
    }

    /// The most bytes in an argument's text.
    pub fn bytes(&self, position: usize) -> u64 {
        max_chars(&self.args[position], Collation::Binary)
    }

    /// A string whose collation derives from these arguments. As in MySQL, any computed string may be NULL.
    pub fn string(&mut self, sources: impl IntoIterator<Item = usize>, chars: u64) -> Result<SqlType> {
        let sources: Vec<_> = sources.into_iter().take_while(|&source| source < self.args.len()).collect();
        let Derivation { collation, coercibility } =
            derivation::for_result(self.name, &self.at(sources.clone()), self.settings)?;
        let args = self.args.iter_mut().enumerate().filter(|(at, _)| sources.binary_search(at).is_ok());
        derivation::recode(self.name, Some(collation), args.map(|(_, arg)| arg))?;
        (self.collation, self.coercibility) = (Some(collation), coercibility);
        self.maybe_null(string_type(chars, collation))
    }

    pub fn part_of_first(&mut self) -> Result<SqlType> {
        self.string([0], self.chars([0]))
    }

    /// Text in the connection's collation, made from the arguments' bytes.
    pub fn ascii(&mut self, chars: u64) -> Result<SqlType> {
        self.maybe_null(string_type(chars, self.settings.collation))
    }

    /// Has the arguments read and compared in `collation`.
    pub fn compare_in(&mut self, collation: Option<Collation>) -> Result<()> {
        self.collation = collation;
        derivation::recode(self.name, collation, &mut self.args)
    }

    pub fn binary(&mut self, bytes: u64) -> Result<SqlType> {
        self.maybe_null(string_type(bytes, Collation::Binary))
    }

    /// A string that the server supplies.
    pub fn system_string(&mut self, chars: u32) -> Result<SqlType> {
        self.coercibility = Coercibility::SystemConstant;
        self.maybe_null(SqlType::VarChar { chars, collation: Collation::SYSTEM })
    }
}
