//! RAND with a seed, which gives MySQL's own sequence.

use std::cell::RefCell;

use varve_types::Datum;

use super::arguments::{Arguments, Outcome, optional};
use crate::Kind;

const MODULUS: u64 = 0x3FFF_FFFF;

struct Generator(u64, u64);

impl Generator {
    fn new(seed: u32) -> Generator {
        let (first, second) =
            (seed.wrapping_mul(0x1_0001).wrapping_add(55_555_555), seed.wrapping_mul(0x1000_0001));
        Generator(u64::from(first) % MODULUS, u64::from(second) % MODULUS)
    }

    fn next(&mut self) -> f64 {
        self.0 = (self.0 * 3 + self.1) % MODULUS;
        self.1 = (self.0 + self.1 + 33) % MODULUS;
        self.0 as f64 / MODULUS as f64
    }
}

/// How far each call with a constant seed has gone in the present statement, by its argument's address.
#[derive(Default)]
pub struct RandomSequences(RefCell<foldhash::HashMap<(usize, u32), Generator>>);

impl RandomSequences {
    #[inline]
    pub fn clear(&mut self) {
        self.0.get_mut().clear();
    }
}

pub(super) fn rand<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let [argument] = args.exprs else { return Ok(Datum::Double(fastrand::f64())) };
    let seed = optional(args.integer(0))?.unwrap_or(0) as u32;
    if !argument.is_constant() || argument.any(&|expr| matches!(expr.kind, Kind::Outer(_))) {
        return Ok(Datum::Double(Generator::new(seed).next()));
    }
    let mut sequences = args.cx.session.random_sequences().0.borrow_mut();
    let sequence = sequences.entry((std::ptr::from_ref(argument).addr(), seed));
    Ok(Datum::Double(sequence.or_insert_with(|| Generator::new(seed)).next()))
}
