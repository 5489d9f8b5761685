//! Reading code by its syntax, and the lines that a run acts from.

mod attribution;
mod reading;
mod showing;
