//! Sessions, and the binding, planning and execution of statements.
