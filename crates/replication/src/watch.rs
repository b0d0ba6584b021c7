//! Waits for a peer's answer without sleeping, for as long as answers come sooner than a thread could be woken.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

const LONGEST: Duration = Duration::from_micros(150);
/// After watching in vain, so many answers are slept for.
const REST: u32 = 256;

#[derive(Default)]
pub(crate) struct Watch {
    rest: AtomicU32,
}

impl Watch {
    /// False if the caller must wait in the usual way.
    pub fn until<E>(&self, mut is_over: impl FnMut() -> Result<bool, E>) -> Result<bool, E> {
        if self.rest.fetch_update(Relaxed, Relaxed, |rest| rest.checked_sub(1)).is_ok() {
            return Ok(false);
        }
        let start = Instant::now();
        while start.elapsed() < LONGEST {
            std::thread::yield_now();
            if is_over()? {
                return Ok(true);
            }
        }
        self.rest.store(REST, Relaxed);
        Ok(false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_rests_after_watching_in_vain() {
        let watch = Watch::default();
        assert_eq!(watch.until(|| Ok::<_, ()>(false)), Ok(false));
        (0..REST).for_each(|_| assert_eq!(watch.until(|| Err("it looked")), Ok(false)));
        assert_eq!(watch.rest.load(Relaxed), 0);
    }
}
