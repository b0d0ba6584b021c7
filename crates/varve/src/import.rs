//! `varve import`.

use std::error::Error;

use clap::Args;

#[derive(Args)]
pub struct Arguments {}

pub fn run(_: Arguments) -> Result<(), Box<dyn Error>> {
    Err("varve import is not supported".into())
}
