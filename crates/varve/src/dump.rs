//! `varve dump`.

use std::error::Error;

use clap::Args;

#[derive(Args)]
pub struct Arguments {}

pub fn run(_: Arguments) -> Result<(), Box<dyn Error>> {
    Err("varve dump is not supported".into())
}
