//! The ways to declare a variable.

use varve_types::Result;

use super::{Change, Input, Reach, Setting, Settings, Source, Variable};

type Get = fn(&Source<'_>) -> Setting;

pub(super) const fn read_only(name: &'static str, reach: Reach, get: Get) -> Variable {
    Variable { name, reach, get, change: Change::Never }
}

pub(super) const fn fixed(name: &'static str, reach: Reach, get: Get) -> Variable {
    Variable { name, reach, get, change: Change::OnlyToSame }
}

pub(super) const fn settable(
    name: &'static str,
    reach: Reach,
    get: Get,
    set: fn(&mut Settings, &Input<'_>) -> Result<()>,
) -> Variable {
    Variable { name, reach, get, change: Change::By(set) }
}

pub(super) fn text(text: impl ToString) -> Setting {
    Setting::Text(text.to_string())
}

macro_rules! switch {
    ($name:literal, $reach:expr, $($field:ident).+) => {
        settable($name, $reach, |now| Switch(now.settings.$($field).+), |to, input| input.switch().map(|on| to.$($field).+ = on))
    };
}

macro_rules! number {
    ($field:ident, $reach:expr, $least:expr, $greatest:expr) => {
        number!(stringify!($field), $reach, $field, $least, $greatest)
    };
    ($name:expr, $reach:expr, $($field:ident).+, $least:expr, $greatest:expr) => {
        settable(
            $name,
            $reach,
            |now| Number(now.settings.$($field).+),
            |to, input| input.number($least, $greatest).map(|number| to.$($field).+ = number),
        )
    };
}

pub(super) use {number, switch};
