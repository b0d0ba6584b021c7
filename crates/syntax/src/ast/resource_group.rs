//! Statements about resource groups.

#[derive(Clone, Debug, PartialEq)]
pub struct GroupStatement {
    pub name: String,
    pub action: GroupAction,
}

#[derive(Clone, Debug, PartialEq)]
pub enum GroupAction {
    Create {
        is_system: bool,
        options: GroupOptions,
    },
    Alter {
        options: GroupOptions,
        force: bool,
    },
    Drop {
        force: bool,
    },
    /// With no ids, for the session itself.
    Set {
        connections: Vec<u64>,
    },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct GroupOptions {
    /// The first and the last of each range.
    pub cpus: Option<Vec<(u64, u64)>>,
    pub thread_priority: Option<i64>,
    pub is_enabled: Option<bool>,
    pub priority: Option<GroupPriority>,
    pub cpu_share: Option<u64>,
    pub max_statements: Option<u64>,
    pub max_queued: Option<u64>,
    pub queue_timeout_millis: Option<u64>,
    pub query_memory_bytes: Option<u64>,
    pub run_time_millis: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroupPriority {
    Low,
    Normal,
    High,
}
