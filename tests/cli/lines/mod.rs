//! Reading code by its syntax, and the lines that a run acts from.

mod attribution;
mod bash;
mod joining;
mod node;
mod python;
mod reading;
mod showing;
mod upgrades;
