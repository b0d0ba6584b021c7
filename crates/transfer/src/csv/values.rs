//! Turns a cell into a literal for its column.
//!
//! The server rounds a fraction to an integer, or to fewer digits of a second, without a word, and takes a number for
//! an ENUM's position. Such losses are caught here. Ranges, lengths and keys are left to the server.

use std::fmt::Display;
use std::io::Write;

use super::convention::{Convention, Doubt};
use super::formula::unguarded;
use super::layout::Layout;
use super::number::{DecimalMark, Number, is_digits};
use super::records::Cell;
use super::table::{Column, Kind};
use super::temporal::{DateOrder, Time, WrittenDate, full_year, split_time};
use super::{ImportOptions, shown};
use crate::quote;

/// NULL in any file, if it has no quotes.
pub const NULL_MARK: &str = "\\N";

/// The digits after the mark in a number that could have either.
const GROUP_DIGITS: usize = 3;

const SHORT_YEAR: &str =
    "has a year of two digits; --years-from 1950, for example, puts it between 1950 and 2049";

pub struct Values<'a> {
    options: &'a ImportOptions,
    decimal_mark: Convention<DecimalMark>,
    date_order: Convention<DateOrder>,
    is_comma_separated: bool,
    quotes_all: bool,
    /// Every value of the file has given its evidence.
    pub has_seen_all: bool,
    /// The first line of each thing that is worth a note.
    trimmed_line: Option<u64>,
    offset_line: Option<u64>,
    assumed_point: Option<(u64, String)>,
}

fn invalid<T>(problem: impl Into<String>) -> Result<T, Doubt> {
    Err(Doubt::Invalid(problem.into()))
}

fn push(out: &mut Vec<u8>, literal: impl Display) {
    write!(out, "{literal}").expect("a vector takes any write");
}

impl<'a> Values<'a> {
    pub fn new(options: &'a ImportOptions, layout: &Layout) -> Self {
        Values {
            options,
            decimal_mark: Convention::new(options.decimal_mark),
            date_order: Convention::new(options.date_order),
            is_comma_separated: layout.delimiter == b',',
            quotes_all: layout.quotes_all,
            has_seen_all: false,
            trimmed_line: None,
            offset_line: None,
            assumed_point: None,
        }
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        let comma = self.decimal_mark.finding().filter(|(mark, _)| *mark == DecimalMark::Comma);
        let notes = [
            comma.map(|(_, note)| note),
            self.date_order.finding().map(|(_, note)| note),
            self.assumed_point.as_ref().map(|(line, text)| {
                format!("{text} on line {line} is read with a decimal point, as is usual between commas; see --decimal")
            }),
            self.trimmed_line.map(|line| {
                format!("dropped the spaces around text without quotes, first on line {line}; see --keep-spaces")
            }),
            self.offset_line.filter(|_| self.options.time_zone.is_none()).map(|line| {
                format!("moved times with an offset to the server's time zone, first on line {line}; see --time-zone")
            }),
        ];
        notes.into_iter().flatten()
    }

    /// Appends nothing if it fails.
    pub fn push(
        &mut self,
        out: &mut Vec<u8>,
        cell: Cell<'_>,
        column: &Column,
        line: u64,
    ) -> Result<(), Doubt> {
        let is_literal = cell.is_quoted && column.is_string();
        let text = match is_literal || (self.options.keeps_spaces && column.is_string()) {
            true => cell.text,
            false => cell.text.trim(),
        };
        // A writer that quotes everything has quoted its word for NULL too.
        let may_be_null =
            !is_literal || (self.quotes_all && text == self.options.null.as_deref().unwrap_or("NULL"));
        if may_be_null && self.is_null(text, column)? {
            out.extend_from_slice(match text {
                _ if column.takes_null => b"NULL",
                "" if column.can_be_empty() => b"''",
                _ if column.has_default => b"DEFAULT",
                _ => return invalid("is no value, and the column is NOT NULL with no default"),
            });
            return Ok(());
        }
        if text.len() < cell.text.len() && column.is_string() {
            self.trimmed_line.get_or_insert(line);
        }
        let text = unguarded(text);
        match column.kind {
            Kind::Exact | Kind::Float | Kind::Double | Kind::Bit => {
                self.push_number(out, text, column, line)?
            }
            Kind::Date | Kind::DateTime | Kind::Timestamp => self.push_date(out, text, column, line)?,
            Kind::Year => push(out, self.year(text)?),
            Kind::Time => push_time(out, text, column)?,
            Kind::Binary => push_bytes(out, text)?,
            Kind::Enum if text.is_empty() && column.takes_null && !column.can_be_empty() => push(out, "NULL"),
            Kind::Enum | Kind::Set
                if text.trim().parse::<u64>().is_ok() && !column.has_member(text.trim()) =>
            {
                return invalid(format!("is not in {}", column.sql_type));
            }
            Kind::Text | Kind::Enum | Kind::Set | Kind::Json => quote::push_string(out, text.as_bytes()),
        }
        Ok(())
    }

    fn is_null(&self, text: &str, column: &Column) -> Result<bool, Doubt> {
        Ok(match (text, self.options.null.as_deref()) {
            (NULL_MARK, _) => true,
            (_, Some(null)) if text == null => true,
            ("", null) => null.is_none() || !column.can_be_empty(),
            ("NULL", _) if !column.is_string() => true,
            ("NULL", None) if column.takes_null => {
                return invalid(
                    "may be text or no value; pass --null NULL for no value, or --null '' for text",
                );
            }
            _ => false,
        })
    }

    fn push_number(
        &mut self,
        out: &mut Vec<u8>,
        text: &str,
        column: &Column,
        line: u64,
    ) -> Result<(), Doubt> {
        if column.kind == Kind::Exact && text.len() <= 18 && is_digits(text) && !text.is_empty() {
            out.extend_from_slice(text.as_bytes());
            return Ok(());
        }
        let read = |mark| Number::read(text, mark);
        let number = match self.decimal_mark.read(text, line, read) {
            // Files with decimal commas seldom have commas between cells. That is enough if the column agrees: it has
            // room for 1.234, or none for 1,234 as a fraction.
            Err(Doubt::Undecided(_))
                if self.has_seen_all
                    && self.is_comma_separated
                    && text.contains('.') == (column.scale >= GROUP_DIGITS) =>
            {
                self.assumed_point.get_or_insert_with(|| (line, shown(text)));
                read(DecimalMark::Point)
            }
            other => other?,
        };
        let Some(number) = number else {
            let Some(truth) = truth(text, column) else { return invalid("is not a number") };
            push(out, u8::from(truth));
            return Ok(());
        };
        if let Kind::Float | Kind::Double = column.kind {
            let double: f64 = number.to_string().parse().expect("a number is written as digits");
            let stored = if column.kind == Kind::Float { (double as f32).into() } else { double };
            if stored.is_infinite() || (stored == 0.0 && !number.is_zero()) {
                return invalid(format!("is out of the range of {}", column.sql_type));
            }
            push(out, format_args!("{double:e}"));
        } else if number.scale() > column.scale {
            return invalid(format!("would be rounded to fit {}", column.sql_type));
        } else if number.looks_shortened() {
            return invalid(
                "may have lost digits to a spreadsheet's exponent; save it with all of its digits",
            );
        } else if column.kind == Kind::Bit && number.is_negative {
            return invalid(format!("is out of the range of {}", column.sql_type));
        } else {
            push(out, number);
        }
        Ok(())
    }

    fn year(&self, text: &str) -> Result<u32, Doubt> {
        match (text.parse().ok().filter(|_| is_digits(text)), text.len(), self.options.first_year) {
            (Some(year @ (0 | 100..)), 4, _) => Ok(year),
            (Some(short), 2, Some(first)) => Ok(full_year(short, first)),
            (Some(_), 2, None) => invalid(SHORT_YEAR),
            _ => invalid("is not a year"),
        }
    }

    fn push_date(&mut self, out: &mut Vec<u8>, text: &str, column: &Column, line: u64) -> Result<(), Doubt> {
        let (date, time) = split_time(text);
        let time = time.map_or(Some(Time::default()), Time::read).filter(|time| time.hours < 24);
        let (written, time) = match (WrittenDate::read(date), time) {
            (Some(written), Some(time)) => (written, time),
            (Some(_), None) => return invalid("has a time or a time zone that cannot be read"),
            _ if text.split(['.', ',']).next().is_some_and(|days| days.len() == 5 && is_digits(days)) => {
                return invalid(
                    "is not a date; if it is a spreadsheet's count of days, format it as a date there",
                );
            }
            _ => return invalid("is not a date"),
        };
        let first_year = match self.options.first_year {
            None if written.has_short_year() => return invalid(SHORT_YEAR),
            first_year => first_year.unwrap_or(0),
        };
        let read = |order| written.in_order(order, first_year);
        let date = match written.evident_order(self.options.date_order) {
            Some(order) => read(order),
            None => self.date_order.read(text, line, read)?,
        };
        let Some(date) = date else { return invalid("is not a day in the calendar") };
        match column.kind {
            Kind::Date if time.is_midnight() => push(out, format_args!("'{date}'")),
            Kind::Date => return invalid("has a time, which a DATE would lose"),
            _ => push(out, format_args!("'{date} {}'", fitting(&time, column)?)),
        }
        if column.kind == Kind::DateTime && time.offset_minutes.is_some() {
            self.offset_line.get_or_insert(line);
        }
        Ok(())
    }
}

fn truth(text: &str, column: &Column) -> Option<bool> {
    let is_flag = column.sql_type.starts_with("tinyint(1)") || column.sql_type == "bit(1)";
    match text.to_ascii_lowercase().as_str() {
        "true" if column.scale == 0 => Some(true),
        "false" if column.scale == 0 => Some(false),
        "yes" | "y" | "t" if is_flag => Some(true),
        "no" | "n" | "f" if is_flag => Some(false),
        _ => None,
    }
}

fn fitting<'a>(time: &'a Time<'a>, column: &Column) -> Result<&'a Time<'a>, Doubt> {
    match time.fraction.len() <= column.scale {
        true => Ok(time),
        false => invalid(format!("would be rounded to fit {}", column.sql_type)),
    }
}

fn push_time(out: &mut Vec<u8>, text: &str, column: &Column) -> Result<(), Doubt> {
    let (sign, size) = text.strip_prefix(['-', '\u{2212}']).map_or(("", text), |size| ("-", size));
    let Some(time) = Time::read(size).filter(|time| time.offset_minutes.is_none()) else {
        return invalid("is not a time such as 13:05:00 or 1:05 PM");
    };
    push(out, format_args!("'{sign}{}'", fitting(&time, column)?));
    Ok(())
}

/// Hexadecimal digits after `0x`, or else the text's own bytes.
fn push_bytes(out: &mut Vec<u8>, text: &str) -> Result<(), Doubt> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let byte = |pair: &[u8]| Some((digit(pair[0])? << 4 | digit(*pair.get(1)?)?) as u8);
    let bytes: Option<Vec<u8>> = match text.strip_prefix("0x") {
        Some(digits) => digits.as_bytes().chunks(2).map(byte).collect(),
        None => Some(text.into()),
    };
    let Some(bytes) = bytes else { return invalid("starts with 0x, but is not pairs of hexadecimal digits") };
    out.extend_from_slice(b"_binary");
    quote::push_string(out, &bytes);
    Ok(())
}
