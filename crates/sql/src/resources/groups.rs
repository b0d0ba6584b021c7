//! The server's resource groups. As in MySQL they are not in the binary log, so they have a file of their own.

use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use varve_store::{Group, GroupDef, SmallFile, Store};
use varve_types::{Collation, Error, Result};

pub(crate) const FILE_NAME: &str = "resource-groups.json";

pub(super) const MAX_GROUPS: usize = 1024;

pub(crate) struct Groups {
    pub of_users: Arc<Group>,
    pub of_system: Arc<Group>,
    /// Those that the server may use, ascending.
    pub cpus: Vec<usize>,
    /// In the order of their making.
    made: RwLock<Vec<Arc<Group>>>,
    file: SmallFile,
    /// Held from judging a change, of a group or of who is in it, to making it.
    pub(super) changing: Mutex<()>,
}

impl Groups {
    pub fn load(store: &Store) -> Result<Self> {
        let file = store.small_file(FILE_NAME);
        let made: Vec<GroupDef> = file.load()?.unwrap_or_default();
        store.scheduler().set_has_rival_groups(!made.is_empty());
        let default = |name: &str, is_system| {
            Group::new(GroupDef { name: name.into(), is_system, ..GroupDef::default() })
        };
        let no_cpus = |error| Error::new(1105, "HY000", format!("Cannot list the usable CPUs: {error}"));
        Ok(Self {
            of_users: default("USR_default", false),
            of_system: default("SYS_default", true),
            cpus: varve_store::usable_cpus().map_err(no_cpus)?,
            made: made.into_iter().map(Group::new).collect::<Vec<_>>().into(),
            file,
            changing: Mutex::new(()),
        })
    }

    pub fn all(&self) -> Vec<Arc<Group>> {
        [&self.of_users, &self.of_system].into_iter().chain(&*self.made.read()).cloned().collect()
    }

    pub fn named(&self, name: &str) -> Option<Arc<Group>> {
        let made = self.made.read();
        [&self.of_users, &self.of_system].into_iter().chain(&*made).find(|it| is_named(it, name)).cloned()
    }

    pub fn is_default(&self, group: &Group) -> bool {
        [self.of_users.serial, self.of_system.serial].contains(&group.serial)
    }

    /// Gives a group, which may be new, its definition. Without one it is dropped.
    pub(super) fn keep(&self, group: &Arc<Group>, def: Option<GroupDef>, store: &Store) -> Result<()> {
        let mut made = self.made.read().clone();
        match (made.iter().position(|it| Arc::ptr_eq(it, group)), &def) {
            (Some(at), None) => drop(made.remove(at)),
            (Some(_), Some(_)) => {}
            (None, _) => made.push(Arc::clone(group)),
        }
        let def_of = |it: &Arc<Group>| {
            def.clone().filter(|_| Arc::ptr_eq(it, group)).unwrap_or_else(|| GroupDef::clone(&it.def()))
        };
        store.blocking(|| self.file.save(&made.iter().map(def_of).collect::<Vec<_>>()))?;
        // The statements that wait for a place in a group that is dropped go ahead.
        group
            .redefine(def.unwrap_or_else(|| GroupDef { max_statements: 0, ..GroupDef::clone(&group.def()) }));
        store.scheduler().set_has_rival_groups(!made.is_empty());
        *self.made.write() = made;
        Ok(())
    }
}

/// Case and accents do not count, but spaces at the end do.
pub(super) fn is_named(group: &Group, name: &str) -> bool {
    let own = &group.def().name;
    own.chars().count() == name.chars().count()
        && Collation::SYSTEM.compare(own.as_bytes(), name.as_bytes()).is_eq()
}
