//! The errors of the protocol itself, with MySQL's numbers.

use varve_types::Error;

pub(crate) fn bad_handshake() -> Error {
    Error::new(1043, "08S01", "Bad handshake")
}

pub(crate) fn unknown_command() -> Error {
    Error::new(1047, "08S01", "Unknown command")
}

pub fn packet_too_large() -> Error {
    Error::new(1153, "08S01", "Got a packet bigger than 'max_allowed_packet' bytes")
}

pub(crate) fn out_of_order() -> Error {
    Error::new(1156, "08S01", "Got packets out of order")
}

pub fn read_failed() -> Error {
    Error::new(1158, "08S01", "Got an error reading communication packets")
}

pub fn read_timeout() -> Error {
    Error::new(1159, "08S01", "Got timeout reading communication packets")
}

pub fn write_failed() -> Error {
    Error::new(1160, "08S01", "Got an error writing communication packets")
}

pub(crate) fn wrong_arguments(command: &str) -> Error {
    Error::new(1210, "HY000", format!("Incorrect arguments to {command}"))
}

pub fn unknown_statement(id: u32, command: &str) -> Error {
    Error::new(1243, "HY000", format!("Unknown prepared statement handler ({id}) given to {command}"))
}

pub(crate) fn invalid_name() -> Error {
    Error::new(1300, "HY000", "Invalid utf8mb4 character string")
}

pub fn no_open_cursor(id: u32) -> Error {
    Error::new(1421, "HY000", format!("The statement ({id}) has no open cursor."))
}

pub fn cursor_failed(cause: &std::io::Error) -> Error {
    Error::new(1030, "HY000", format!("Cannot keep the rows of a cursor: {cause}"))
}

pub fn cannot_keep_command(cause: impl std::fmt::Display) -> Error {
    Error::new(1041, "HY000", format!("Cannot keep a long command until all of it has arrived: {cause}"))
}

pub(crate) fn value_of_wrong_type(column: &str) -> Error {
    Error::new(1815, "HY000", format!("Internal error: a value does not have the type of column '{column}'"))
}

pub(crate) fn malformed_packet() -> Error {
    Error::new(1835, "HY000", "Malformed communication packet.")
}

pub(crate) fn tls_failed(cause: impl std::fmt::Display) -> Error {
    Error::new(2026, "HY000", format!("SSL connection error: {cause}"))
}

pub(crate) fn password_needs_protection() -> Error {
    Error::new(
        2061,
        "HY000",
        "The server wants the password itself: use TLS, or allow fetching its public key",
    )
}

pub fn idle_too_long() -> Error {
    let message = "The client was disconnected by the server because of inactivity. See wait_timeout and \
                   interactive_timeout for configuring this behavior.";
    Error::new(4031, "HY000", message)
}
