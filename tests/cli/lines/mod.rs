//! Reading code by its syntax, and the lines that a run acts from.

mod attribution;
mod node;
mod reading;
mod showing;
