//! Bounds the work and the memory of all of a run's searches together.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use belljar_model::Doubt;

/// How many bytes may be unpacked beyond what the data that was sent has earned. It ends a compression bomb.
const SPARE_BYTES: usize = 128 << 20;
/// How many bytes may be unpacked for each that is sent.
const RATIO: usize = 128;
const MOST_MEMORY: usize = 256 << 20;

#[derive(Default)]
pub struct Budget {
    spent: AtomicUsize,
    memory: AtomicUsize,
}

/// Memory that a decoder is taken to use, until this is dropped.
pub struct Reservation(Arc<Budget>, usize);

impl Budget {
    /// How much of the spare bytes has been used.
    pub fn spent(&self) -> usize {
        self.spent.load(Relaxed)
    }

    /// Even a short message earns enough to be searched after a bomb has used up the rest.
    pub fn earn(&self, sent: usize) {
        self.spent.update(Relaxed, Relaxed, |spent| spent.saturating_sub((sent + 128) * RATIO));
    }

    pub fn spend(&self, bytes: usize) -> Result<(), Doubt> {
        let spent = self.spent.update(Relaxed, Relaxed, |spent| SPARE_BYTES.min(spent + bytes));
        if spent + bytes > SPARE_BYTES {
            return Err(Doubt::new(
                "It takes far more decoding than its size allows, as a compression bomb does.",
            ));
        }
        Ok(())
    }

    pub fn reserve(self: &Arc<Self>, bytes: usize) -> Result<Reservation, Doubt> {
        let reservation = Reservation(self.clone(), bytes);
        if self.memory.fetch_add(bytes, Relaxed) + bytes > MOST_MEMORY {
            return Err(Doubt::new("Too much encoded or compressed data was being sent at once."));
        }
        Ok(reservation)
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.0.memory.fetch_sub(self.1, Relaxed);
    }
}
