//! Dates and times as people write them.

use std::fmt;

use varve_types::temporal::days_in_month;

use super::convention::Way;
use super::number::is_digits;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const FILLERS: [&str; 7] = ["t", "st", "nd", "rd", "th", "of", "at"];

#[derive(Clone, Copy, PartialEq)]
pub enum DateOrder {
    DayMonthYear,
    MonthDayYear,
    YearMonthDay,
}

impl Way for DateOrder {
    const ALL: &[Self] = &[Self::DayMonthYear, Self::MonthDayYear, Self::YearMonthDay];
    const FLAG: &str = "--date-order";

    fn name(self) -> &'static str {
        ["dmy", "mdy", "ymd"][self as usize]
    }

    fn description(self) -> &'static str {
        ["the day first", "the month first", "the year first"][self as usize]
    }
}

#[derive(PartialEq)]
pub struct Date {
    year: u32,
    month: u32,
    day: u32,
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:04}-{:02}-{:02}", self.year, self.month, self.day)
    }
}

/// The year that ends in `short`, of the hundred from `first`.
pub fn full_year(short: u32, first: u32) -> u32 {
    first + (short + 100 - first % 100) % 100
}

#[derive(Clone, Copy, Default)]
struct Part {
    value: u32,
    /// None, for a month's name.
    digits: usize,
}

/// Three parts, whose order may not be known yet.
pub struct WrittenDate([Part; 3]);

impl WrittenDate {
    pub fn read(text: &str) -> Option<WrittenDate> {
        let number = |digits: &str| Some(Part { value: digits.parse().ok()?, digits: digits.len() });
        let compact = text.strip_suffix('T').unwrap_or(text).trim_end();
        if compact.len() == 8 && is_digits(compact) && !compact.starts_with('0') {
            return Some(WrittenDate([
                number(&compact[..4])?,
                number(&compact[4..6])?,
                number(&compact[6..])?,
            ]));
        }
        let is_separator =
            |it: char| it.is_whitespace() || matches!(it, '-' | '/' | '.' | ',' | '\u{2010}'..='\u{2013}');
        let (mut parts, mut count, mut rest) = ([Part::default(); 3], 0, text);
        while !rest.is_empty() {
            let (digits, after) = split_while(rest, u8::is_ascii_digit);
            let (word, after) =
                if digits.is_empty() { split_while(rest, u8::is_ascii_alphabetic) } else { ("", after) };
            let abbreviates = |name: &&str| word.len() >= 3 && strip_word(name, word).is_some();
            let part = match MONTHS.iter().position(abbreviates) {
                _ if !digits.is_empty() => Some(number(digits)?),
                Some(month) => Some(Part { value: month as u32 + 1, digits: 0 }),
                None if WEEKDAYS.iter().any(abbreviates) => None,
                None if FILLERS.iter().any(|filler| filler.eq_ignore_ascii_case(word)) => None,
                None => return None,
            };
            if let Some(part) = part {
                *parts.get_mut(count)? = part;
                count += 1;
            }
            rest = after.trim_start_matches(is_separator);
        }
        (count == 3).then_some(WrittenDate(parts))
    }

    /// The order that its own form shows, which says nothing of the file's other dates.
    pub fn evident_order(&self, declared: Option<DateOrder>) -> Option<DateOrder> {
        match self.0.map(|part| part.digits) {
            [4, _, _] => Some(DateOrder::YearMonthDay),
            [0, _, _] => Some(DateOrder::MonthDayYear),
            [2, 0, 1 | 2] if declared == Some(DateOrder::YearMonthDay) => declared,
            [_, 0, _] => Some(DateOrder::DayMonthYear),
            _ => None,
        }
    }

    pub fn has_short_year(&self) -> bool {
        self.0.iter().all(|part| part.digits <= 2)
    }

    /// A year of two digits is one of the hundred from `first_year`.
    pub fn in_order(&self, order: DateOrder, first_year: u32) -> Option<Date> {
        let [a, b, c] = self.0;
        let (year, month, day) = match order {
            DateOrder::DayMonthYear => (c, b, a),
            DateOrder::MonthDayYear => (c, a, b),
            DateOrder::YearMonthDay => (a, b, c),
        };
        let full = match (year.digits, month.digits, day.digits) {
            (4, 0..=2, 1 | 2) => year.value,
            (2, 0..=2, 1 | 2) => full_year(year.value, first_year),
            _ => return None,
        };
        // MySQL can hold zero for a month or a day, and writes it in this form.
        let least = u32::from([a, b, c].map(|part| part.digits) != [4, 2, 2]);
        let (month, day) = (Some(month.value).filter(|it| (least..=12).contains(it))?, day.value);
        let days = if month == 0 { 31 } else { days_in_month(full, month) };
        (least..=days).contains(&day).then_some(Date { year: full, month, day })
    }
}

/// The date's text, and the time's if there is one.
pub fn split_time(text: &str) -> (&str, Option<&str>) {
    let Some((before, _)) = text.split_once(':') else { return (text, None) };
    let date = before.trim_end_matches(|it: char| it.is_ascii_digit());
    (date, Some(&text[date.len()..]))
}

#[derive(Default)]
pub struct Time<'a> {
    pub hours: u32,
    minutes: u32,
    seconds: u32,
    /// The digits of a second, up to the last that is not zero.
    pub fraction: &'a str,
    /// East of UTC.
    pub offset_minutes: Option<i32>,
}

impl<'a> Time<'a> {
    pub fn read(text: &'a str) -> Option<Time<'a>> {
        let (hours, rest) = split_while(text, u8::is_ascii_digit);
        let (minutes, rest) = sixtieths(rest.strip_prefix(':')?)?;
        let mut time = Time { hours: hours.parse().ok()?, minutes, ..Time::default() };
        let mut rest = rest;
        if let Some(after) = rest.strip_prefix(':') {
            (time.seconds, rest) = sixtieths(after)?;
            if let Some(after) = rest.strip_prefix(['.', ',']) {
                (time.fraction, rest) = split_while(after, u8::is_ascii_digit);
                time.fraction = time.fraction.trim_end_matches('0');
            }
        }
        rest = rest.trim_start();
        for (word, hours) in [("am", 0), ("a.m.", 0), ("pm", 12), ("p.m.", 12)] {
            if let Some(after) = strip_word(rest, word) {
                time.hours = Some(time.hours).filter(|it| (1..=12).contains(it))? % 12 + hours;
                rest = after.trim_start();
                break;
            }
        }
        if !rest.is_empty() {
            time.offset_minutes = Some(offset_minutes(rest)?);
        }
        Some(time)
    }

    pub fn is_midnight(&self) -> bool {
        (self.hours, self.minutes, self.seconds, self.fraction) == (0, 0, 0, "")
    }
}

impl fmt::Display for Time<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:02}:{:02}:{:02}", self.hours, self.minutes, self.seconds)?;
        if !self.fraction.is_empty() {
            write!(f, ".{}", self.fraction)?;
        }
        self.offset_minutes.map_or(Ok(()), |offset| {
            write!(
                f,
                "{}{:02}:{:02}",
                if offset < 0 { '-' } else { '+' },
                offset.abs() / 60,
                offset.abs() % 60
            )
        })
    }
}

/// Names such as EST and IST are left out, since each means several things.
fn offset_minutes(text: &str) -> Option<i32> {
    let signed = ["z", "utc", "gmt"].iter().find_map(|name| strip_word(text, name)).unwrap_or(text);
    if signed.is_empty() {
        return Some(0);
    }
    let (digits, rest) = split_while(signed.strip_prefix(['+', '-', '\u{2212}'])?, u8::is_ascii_digit);
    let (hours, minutes) = match (digits.len(), rest) {
        (4, "") => digits.split_at(2),
        (1 | 2, "") => (digits, "00"),
        (1 | 2, _) => (digits, rest.strip_prefix(':')?),
        _ => return None,
    };
    let (minutes, _) = sixtieths(minutes).filter(|(_, rest)| rest.is_empty())?;
    let size = hours.parse::<i32>().ok()? * 60 + minutes as i32;
    Some(if signed.starts_with('+') { size } else { -size })
}

fn sixtieths(text: &str) -> Option<(u32, &str)> {
    let (digits, rest) = split_while(text, u8::is_ascii_digit);
    Some((digits.parse().ok().filter(|&value| digits.len() == 2 && value < 60)?, rest))
}

fn split_while(text: &str, is_wanted: fn(&u8) -> bool) -> (&str, &str) {
    text.split_at(text.bytes().take_while(is_wanted).count())
}

fn strip_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    text.split_at_checked(word.len())
        .filter(|(start, _)| start.eq_ignore_ascii_case(word))
        .map(|(_, rest)| rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every date that the text can be.
    fn dates(text: &str) -> String {
        let Some(written) = WrittenDate::read(text) else { return String::new() };
        let orders = written.evident_order(None).map_or(DateOrder::ALL.to_vec(), |order| vec![order]);
        let readings = orders.into_iter().filter_map(|order| written.in_order(order, 1950));
        readings.map(|date| date.to_string()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_date_has_the_readings_that_the_calendar_allows() {
        for text in [
            "2025-03-04",
            "2025/3/4",
            "20250304",
            "4 Mar 2025",
            "04-MAR-25",
            "04MAR2025",
            "Tue, March 4th, 2025",
        ] {
            assert_eq!(dates(text), "2025-03-04", "{text}");
        }
        assert_eq!(dates("03/04/2025"), "2025-04-03 2025-03-04");
        assert_eq!(dates("29. 2. 2024"), "2024-02-29");
        assert_eq!(dates("31/01/24"), "2024-01-31 2031-01-24");
        assert_eq!(dates("12/31/50"), "1950-12-31");
        assert_eq!(dates("0000-00-00"), "0000-00-00");
        for text in [
            "29/02/2025",
            "2025-13-01",
            "0/1/2025",
            "45720",
            "03042025",
            "Mar 2025",
            "1/2/3",
            "1 2 2025 4",
            "4 Mär 2025",
        ] {
            assert_eq!(dates(text), "", "{text}");
        }
    }

    #[test]
    fn times_are_brought_to_one_form() {
        let read = |text| Time::read(text).map(|time| time.to_string());
        for (text, time) in [
            ("9:05", "09:05:00"),
            ("12:00:01 AM", "00:00:01"),
            ("12:30\u{202F}p.m.", "12:30:00"),
            ("1:02:03,250pm", "13:02:03.25"),
            ("838:59:59.000", "838:59:59"),
            ("10:00:00Z", "10:00:00+00:00"),
            ("10:00:00 -0330", "10:00:00-03:30"),
            ("10:00 GMT+2", "10:00:00+02:00"),
        ] {
            assert_eq!(read(text).as_deref(), Some(time));
        }
        for text in ["13:00 PM", "10:60", "10:5", "10:30.5", "1030", "10:00 EST", "10:00+1:0"] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
