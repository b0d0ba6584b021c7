//! Views and their definitions.

use varve_store::CheckOption;
use varve_types::access::Privileges;
use varve_types::{Level, Result};

use super::types::{ENUM, LONGTEXT, exact};
use super::{NAME, OBJECT, Rows, SystemTable, yes_or_no};
use crate::bind::view_shape;
use crate::directory::Object;
use crate::show::create::security_text;
use crate::show::with_databases;

pub(super) static VIEWS: SystemTable = SystemTable {
    name: "VIEWS",
    columns: &[
        OBJECT,
        &[
            ("VIEW_DEFINITION", LONGTEXT),
            ("CHECK_OPTION", ENUM),
            ("IS_UPDATABLE", ENUM),
            ("DEFINER", exact(288)),
            ("SECURITY_TYPE", exact(7)),
            ("CHARACTER_SET_CLIENT", NAME),
            ("COLLATION_CONNECTION", NAME),
        ],
    ],
    rows: |_, rows| rows.describe_each(&rows.selection(), describe),
};

fn describe(object: &Object, rows: &mut Rows<'_>) -> Result<()> {
    let Object::View(view) = object else { return Ok(()) };
    let (def, state) = (view.def(), rows.state);
    let qualified = rows.needs(&["VIEW_DEFINITION"]).then(|| with_databases(def, state)).flatten();
    let may_show =
        state.rights().on_table(&def.database, &def.name).has_all(Privileges::SELECT | Privileges::SHOW_VIEW)
            || state.is_definer(&def.definer);
    let shape =
        view_shape(view, state).inspect_err(|fault| state.diagnostics.push(Level::Warning, fault.clone()));
    rows.object(object).cells(&[
        &if may_show { qualified.as_deref().unwrap_or(&def.query) } else { "" },
        &match def.check_option {
            CheckOption::None => "NONE",
            CheckOption::Local => "LOCAL",
            CheckOption::Cascaded => "CASCADED",
        },
        &yes_or_no(shape.is_ok_and(|shape| shape.is_updatable)),
        &def.definer,
        &security_text(def.security),
        &def.collation.charset().name(),
        &def.collation.name(),
    ]);
    rows.end_row()
}
