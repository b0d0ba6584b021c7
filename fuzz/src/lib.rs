//! Fuzz targets: each takes any bytes, and panics if the code under it does or breaks a promise.
//!
//! `inputs/` has a folder for each, with its seeds and with every input that has ever found a fault.

mod events;
mod packets;
mod parser;

/// Says whether the input was well formed.
pub type Target = fn(&[u8]) -> bool;

pub const TARGETS: &[(&str, Target)] =
    &[("events", events::run), ("packets", packets::run), ("parser", parser::run)];

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    #[test]
    fn kept_inputs_pass() {
        for (name, target) in super::TARGETS {
            let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("inputs").join(name);
            let inputs = fs::read_dir(folder).unwrap().map(|entry| fs::read(entry.unwrap().path()).unwrap());
            assert!(inputs.filter(|input| target(input)).count() > 0, "no seed of {name} is well formed");
        }
    }
}
