//! The window's engine and its live runs.

use belljar_engine::{Engine, LiveRuns};
use belljar_model::{Frontend, Problem};
use belljar_store::{ReaderCache, RunChanges, Timeline};

/// Holds the engine, or the reason why there is none: the window opens either way, to say so.
pub struct AppEngine(Result<LiveRuns, Problem>);

impl AppEngine {
    pub fn new(engine: Result<Engine, Problem>) -> Self {
        Self(engine.map(|engine| LiveRuns::new(engine, Frontend::Window)))
    }

    pub fn live_runs(&self) -> Result<&LiveRuns, Problem> {
        self.0.as_ref().map_err(Clone::clone)
    }

    pub fn get(&self) -> Result<&Engine, Problem> {
        self.live_runs().map(LiveRuns::engine)
    }

    pub async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(Engine) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        self.get()?.blocking(work).await
    }

    /// [`ReaderCache::with_timeline`], on a thread that may block.
    pub async fn with_timeline<T: Send + 'static>(
        &self,
        readers: &ReaderCache,
        run: String,
        query: impl FnOnce(&mut Timeline) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let readers = readers.clone();
        self.blocking(move |engine| readers.with_timeline(&engine.store, &run, query)).await
    }

    /// [`ReaderCache::with_changes`], on a thread that may block.
    pub async fn with_changes<T: Send + 'static>(
        &self,
        readers: &ReaderCache,
        run: String,
        query: impl FnOnce(&RunChanges) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let readers = readers.clone();
        self.blocking(move |engine| readers.with_changes(&engine.store, &run, query)).await
    }
}
