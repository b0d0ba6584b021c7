//! Time zones. Their rules come from the system's zone files, or failing those from a built-in copy.

use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::tz::{self, Offset};

use super::{DAY, DateRules, DateTime, SECOND};

static SYSTEM: LazyLock<tz::TimeZone> =
    LazyLock::new(|| tz::TimeZone::try_system().unwrap_or(tz::TimeZone::UTC));

#[derive(Clone, Debug, Default)]
pub enum TimeZone {
    #[default]
    System,
    /// Seconds east of UTC.
    Offset(i32),
    Named(tz::TimeZone),
}

/// The seconds of `+05:30`, from −13:59 to +14:00.
pub(super) fn read_offset(text: &[u8]) -> Option<i32> {
    let [sign @ (b'+' | b'-'), rest @ ..] = text else { return None };
    let (hours, minutes) = str::from_utf8(rest).ok()?.split_once(':')?;
    let number = |digits: &str| digits.parse::<u8>().ok().filter(|_| !digits.starts_with('+')).map(i32::from);
    let minutes = number(hours)? * 60 + number(minutes).filter(|&minutes| minutes < 60)?;
    Some(if *sign == b'-' { -minutes } else { minutes })
        .filter(|it| (-839..=840).contains(it))
        .map(|it| it * 60)
}

fn timestamp(instant: i64) -> Timestamp {
    Timestamp::from_second(instant.div_euclid(SECOND)).unwrap_or(Timestamp::MAX)
}

impl TimeZone {
    pub const fn utc() -> TimeZone {
        TimeZone::Offset(0)
    }

    /// `SYSTEM`, an offset, or a name such as `Europe/Paris`.
    pub fn named(name: &[u8]) -> Option<TimeZone> {
        if name.eq_ignore_ascii_case(b"SYSTEM") {
            return Some(TimeZone::System);
        }
        read_offset(name).map(TimeZone::Offset).or_else(|| {
            let rules = tz::TimeZone::get(str::from_utf8(name).ok()?).ok()?;
            (!rules.is_unknown()).then_some(TimeZone::Named(rules))
        })
    }

    pub fn name(&self) -> String {
        match self {
            TimeZone::System => "SYSTEM".to_owned(),
            TimeZone::Offset(seconds) => {
                let (sign, minutes) = (if *seconds < 0 { '-' } else { '+' }, seconds.abs() / 60);
                format!("{sign}{:02}:{:02}", minutes / 60, minutes % 60)
            }
            TimeZone::Named(rules) => rules.iana_name().unwrap_or("UTC").to_owned(),
        }
    }

    /// What the system's zone calls itself at present, such as `CET`.
    pub fn system_abbreviation() -> String {
        SYSTEM.to_offset_info(Timestamp::now()).abbreviation().to_owned()
    }

    /// How many microseconds the zone's clocks are ahead of UTC at an instant.
    fn lead(&self, instant: i64) -> i64 {
        let of = |rules: &tz::TimeZone| Offset::seconds(rules.to_offset(timestamp(instant)));
        SECOND
            * i64::from(match self {
                TimeZone::System => of(&SYSTEM),
                TimeZone::Offset(seconds) => *seconds,
                TimeZone::Named(rules) => of(rules),
            })
    }

    /// What the clocks show at an instant, which is in microseconds since 1970.
    pub fn local(&self, instant: i64) -> Option<DateTime> {
        DateTime::from_micros(instant + self.lead(instant))
    }

    /// The first instant at which the clocks show `local`. If they skip it, the instant of the skip.
    pub fn instant(&self, local: DateTime) -> i64 {
        let shown = local.to_micros();
        let (before, after) = (self.lead(shown - DAY), self.lead(shown + DAY));
        let fits = |lead: &i64| before == after || self.lead(shown - lead) == *lead;
        if let Some(lead) = [before, after].into_iter().find(fits) {
            return shown - lead;
        }
        let (mut early, mut late) = ((shown - after).div_euclid(SECOND), (shown - before).div_euclid(SECOND));
        while late - early > 1 {
            let middle = early.midpoint(late);
            *(if self.lead(middle * SECOND) == before { &mut early } else { &mut late }) = middle;
        }
        late * SECOND
    }

    /// Whether the clocks jump over `local`.
    pub fn skips(&self, local: DateTime) -> bool {
        self.local(self.instant(local)) != Some(local)
    }

    /// What `other`'s clocks show when this zone's show `local`. `None` unless both are real dates.
    pub fn convert(&self, local: DateTime, other: &TimeZone) -> Option<DateTime> {
        other.local(self.instant(Some(local).filter(|it| it.obeys(DateRules::REAL) && it.year > 0)?))
    }
}
