//! Errors about resource groups.

use varve_types::errors;

errors! {
    group_option_out_of_range(option, least, most) = 1210, "HY000", "{option} must be between {least} and {most}";
    too_many_groups(limit) = 3170, "HY000", "A server can have at most {limit} resource groups";
    group_exists(name) = 3650, "HY000", "Resource Group '{name}' exists";
    unknown_group(name) = 3651, "HY000", "Resource Group '{name:.192}' does not exist.";
    invalid_cpu(id) = 3652, "HY000", "Invalid cpu id {id}";
    invalid_cpu_range(first, last) = 3653, "HY000", "Invalid VCPU range {first}-{last}";
    invalid_thread_priority(value, kind, name, least, most) = 3654, "HY000",
        "Invalid thread priority value {value} for {kind} resource group {name}. Allowed range is [{least}, {most}].";
    default_group_is_fixed(operation) = 3655, "HY000", "{operation} operation is disallowed on default resource groups.";
    group_is_busy(name) = 3656, "HY000", "Resource group {name} is busy.";
    group_is_disabled(name) = 3657, "HY000", "Resource group {name} is disabled.";
    invalid_thread_id(id) = 3660, "HY000", "Invalid thread id ({id}).";
    cannot_bind_group(name, id, reason) = 3661, "HY000",
        "Unable to bind resource group {name} with thread id ({id}).({reason}).";
    system_group_for_account(name) = 3661, "HY000", "The system resource group {name} can't be given to an account.";
    force_without_disable() = 3662, "HY000", "Option FORCE invalid as DISABLE option is not specified.";
}
