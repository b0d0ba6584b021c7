//! Typed expressions and the function library.
