//! Bounds the parameter values that a client sends ahead of an execution: for its connection, and for the server.

use varve_sql::Reservation;
use varve_wire::{Bindings, errors};

/// What all of one connection's statements hold.
pub(crate) struct LongData {
    bytes: usize,
    memory: Reservation,
}

impl LongData {
    pub fn new(memory: Reservation) -> Self {
        Self { bytes: 0, memory }
    }

    /// The command has no reply, so a refusal waits for the execution.
    pub fn append(&mut self, bindings: &mut Bindings, param: u16, data: &[u8], max_bytes: usize) {
        let total = self.bytes + data.len();
        match if total > max_bytes { Err(errors::packet_too_large()) } else { self.memory.cover(total) } {
            Ok(()) => self.bytes += bindings.append(param, data),
            Err(error) => bindings.refuse(error),
        }
    }

    #[inline]
    pub fn reset(&mut self, bindings: &mut Bindings) {
        self.bytes -= bindings.reset();
        if self.bytes == 0 {
            self.memory.release();
        }
    }
}
