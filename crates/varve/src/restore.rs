//! `varve restore`.

use std::error::Error;

use clap::Args;

#[derive(Args)]
pub struct Arguments {}

pub fn run(_: Arguments) -> Result<(), Box<dyn Error>> {
    Err("varve restore is not supported".into())
}
