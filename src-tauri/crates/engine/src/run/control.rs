//! The handle with which a front end steers a run.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use belljar_model::{Limit, Stream};
use belljar_sandbox::TerminalSize;
use tokio::sync::mpsc;

pub(super) enum Order {
    Stop,
    Pause,
    Resume,
    Extend(Duration),
    Resize(TerminalSize),
    /// From the output reader.
    Reached(Limit),
    /// From the recorder: nothing may go on that can't be recorded.
    Interrupt,
}

/// Acts on the whole process tree. Once the run is over, every method does nothing.
#[derive(Clone)]
pub struct Control {
    pub(super) orders: mpsc::UnboundedSender<Order>,
    /// None marks the end of the input.
    pub(super) input: mpsc::Sender<Option<Vec<u8>>>,
    pub(super) closed_outputs: Arc<[AtomicBool; 3]>,
}

impl Control {
    pub(super) fn order(&self, order: Order) {
        let _ = self.orders.send(order);
    }

    pub fn stop(&self) {
        self.order(Order::Stop);
    }

    pub fn pause(&self) {
        self.order(Order::Pause);
    }

    pub fn resume(&self) {
        self.order(Order::Resume);
    }

    /// Adds to the limits on both wall time and CPU time.
    pub fn extend(&self, by: Duration) {
        self.order(Order::Extend(by));
    }

    pub fn resize(&self, size: TerminalSize) {
        self.order(Order::Resize(size));
    }

    /// Gives the program input. Waits while it is not reading.
    pub async fn write(&self, bytes: Vec<u8>) {
        let _ = self.input.send(Some(bytes)).await;
    }

    /// Closes an output whose reader has gone, so that the program gets SIGPIPE as it would outside.
    pub fn close_output(&self, stream: Stream) {
        self.closed_outputs[stream as usize].store(true, Ordering::Relaxed);
    }

    /// Ends an input that is a pipe.
    pub async fn close_input(&self) {
        let _ = self.input.send(None).await;
    }
}
