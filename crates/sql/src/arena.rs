//! Arenas that each thread reuses, so that a statement seldom calls the allocator and an idle
//! connection holds no memory for its next one.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

use bumpalo::Bump;

const INITIAL_BYTES: usize = 32 << 10;
const MAX_KEPT_BYTES: usize = 1 << 20;
const MAX_KEPT_ARENAS: usize = 6;

thread_local! {
    static IDLE: RefCell<Vec<Bump>> = const { RefCell::new(Vec::new()) };
}

/// An arena on loan from its thread.
pub(crate) struct Arena(Bump);

impl Arena {
    #[inline]
    pub fn new() -> Self {
        Self(IDLE.with_borrow_mut(Vec::pop).unwrap_or_else(|| Bump::with_capacity(INITIAL_BYTES)))
    }

    #[inline]
    pub fn used_bytes(&self) -> usize {
        self.0.allocated_bytes() - self.0.chunk_capacity()
    }
}

impl Deref for Arena {
    type Target = Bump;

    #[inline]
    fn deref(&self) -> &Bump {
        &self.0
    }
}

impl DerefMut for Arena {
    #[inline]
    fn deref_mut(&mut self) -> &mut Bump {
        &mut self.0
    }
}

impl Drop for Arena {
    #[inline]
    fn drop(&mut self) {
        self.0.reset();
        if self.0.allocated_bytes() <= MAX_KEPT_BYTES {
            IDLE.with_borrow_mut(|idle| {
                if idle.len() < MAX_KEPT_ARENAS {
                    idle.push(std::mem::take(&mut self.0));
                }
            });
        }
    }
}
