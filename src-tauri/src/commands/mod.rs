//! Everything the page may ask for. `ui/src/shell.ts` is the other side.

pub mod ready;
pub mod running;
pub mod start;

use belljar_engine::{Engine, Target};
use belljar_model::{Allowance, Problem, Profile};
use serde::Deserialize;

use crate::opened::Opened;

/// The engine, or why there is none: the window opens either way, to say so.
pub struct Backend(pub Result<Engine, Problem>);

impl Backend {
    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(Engine) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let engine = self.0.clone()?;
        tauri::async_runtime::spawn_blocking(|| work(engine))
            .await
            .map_err(|error| Problem::sandbox("get an answer from the engine", error))?
    }

    async fn profile(&self, name: String, allowances: &[Allowance]) -> Result<Profile, Problem> {
        let mut profile = self.blocking(move |engine| engine.profile(&name)).await?;
        allowances.iter().for_each(|allowance| profile.allow(allowance));
        Ok(profile)
    }
}

#[derive(Deserialize)]
pub struct Subject {
    id: usize,
    include_folder: bool,
}

impl Subject {
    fn target(&self, opened: &Opened) -> Result<Target, Problem> {
        Ok(Target { include_folder: self.include_folder, ..opened.target(self.id)? })
    }
}
