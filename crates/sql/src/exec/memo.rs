//! What a statement makes once, on whichever of its threads needs it first.

use std::sync::Arc;

use parking_lot::Mutex;
use varve_types::Result;

use super::Env;

type Slot<T> = Arc<Mutex<Option<Arc<T>>>>;

/// By the address of what each is made from.
pub(super) struct Memo<T>(Mutex<Vec<(usize, Slot<T>)>>);

impl<T> Default for Memo<T> {
    #[inline]
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Memo<T> {
    fn slot<S>(&self, source: &S) -> Slot<T> {
        let (mut slots, address) = (self.0.lock(), std::ptr::from_ref(source).addr());
        match slots.iter().find(|(of, _)| *of == address) {
            Some((_, slot)) => Arc::clone(slot),
            None => Arc::clone(&slots.push_mut((address, Slot::default())).1),
        }
    }

    /// `None` while it is being made, too.
    pub fn get<S>(&self, source: &S) -> Option<Arc<T>> {
        self.slot(source).try_lock()?.clone()
    }

    /// Other threads wait meanwhile. That cannot deadlock, since `make` needs only what lies under `source` in the plan.
    pub fn get_or_make<S>(
        &self,
        source: &S,
        env: Env<'_, '_>,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let slot = self.slot(source);
        let mut made = slot.try_lock().unwrap_or_else(|| env.state.connection.signal.idle(|| slot.lock()));
        match &*made {
            Some(made) => Ok(Arc::clone(made)),
            None => Ok(Arc::clone(made.insert(make()?.into()))),
        }
    }
}
