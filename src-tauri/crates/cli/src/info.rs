//! `belljar profiles` and `belljar doctor`.

use std::io::Write;

use belljar_engine::Engine;
use belljar_model::{
    LayerState, Problem, Profile,
    text::{self, inert},
    units::{show_duration, show_size},
};

use crate::complain;

/// Writes to standard output, which may be closed.
fn print(text: &str) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

pub fn profiles(engine: &Engine, json: bool) -> Result<u8, Problem> {
    let list = engine.profiles();
    if json {
        crate::print_json(&list.profiles)?;
    } else {
        crate::print(|out| {
            list.profiles.iter().try_for_each(|profile| writeln!(out, "{}", describe(profile)))?;
            writeln!(out, "Your own profiles go in {}", inert(&text::from_os(engine.profile_folder())))
        })?;
    }
    list.problems.iter().for_each(complain);
    Ok(u8::from(!list.problems.is_empty()))
}

fn describe(profile: &Profile) -> String {
    let limits = profile.limits;
    format!(
        "{}\n  {}\n  Sees     {}\n  Reaches  {}\n  Limits   {}, {} of CPU, {} of memory, {} processes, {} of disk, {} of output\n",
        inert(&profile.name),
        inert(&profile.summary),
        inert(&profile.sees),
        inert(&profile.reaches),
        show_duration(limits.time_ms),
        show_duration(limits.cpu_ms),
        show_size(limits.memory_bytes),
        limits.processes,
        show_size(limits.disk_bytes),
        show_size(limits.output_bytes),
    )
}

pub async fn doctor(engine: &Engine, json: bool) -> u8 {
    let diagnosis = engine.doctor().await;
    if json {
        print(&serde_json::to_string_pretty(&diagnosis).unwrap_or_default());
    } else {
        for check in &diagnosis.checks {
            let state = match check.state {
                LayerState::On => "ok",
                LayerState::Partial => "partial",
                LayerState::Off => "OFF",
            };
            print(&format!("{state:<8}{:<12}{}", check.name, inert(&check.detail)));
            check.remedy.iter().for_each(|remedy| print(&format!("{:<20}{}", "", inert(remedy))));
        }
        print(if diagnosis.ok {
            "\nBelljar can run code on this system."
        } else {
            "\nBelljar can't run code here until this is fixed."
        });
    }
    u8::from(!diagnosis.ok)
}
