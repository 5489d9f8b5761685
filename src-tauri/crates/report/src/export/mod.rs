//! A run as a file to send.

mod activity;
mod changes;
mod code;
mod document;
mod html;
mod markdown;
mod name;
mod outline;
mod output;
mod sarif;
mod text;

use std::{
    io::{self, Write},
    path::Path,
};

use belljar_model::{
    ExportFormat, Problem, ProblemCode,
    text::{InertJson, count},
};
use belljar_safe_fs::OutputFile;
use belljar_secrets::{ProjectSecrets, Redactor};
use belljar_store::{Store, StoredRun};

pub(crate) use self::document::word;
pub use self::{name::export_name, output::Transcript};

/// Exports a run. It writes the whole file or none of it. `-` is standard output.
pub fn export(store: &Store, id: &str, format: ExportFormat, output: &Path) -> Result<(), Problem> {
    let mut run = store.open_run(id)?;
    let failed = |error: io::Error| OutputFile::problem(output, &error);
    let mut destination = OutputFile::open(output, Path::new(&run.report.info.path)).map_err(failed)?;
    // Commands, output and files are stored as they were. The rest was redacted as it was recorded.
    let redactor = ProjectSecrets::load(&run.folder)?.as_ref().and_then(Redactor::new);
    redactor.iter().for_each(|redactor| _ = redactor.all(&mut run.report.info.command));
    let document = || -> Result<_, Problem> {
        // The earlier run may have been deleted.
        let earlier = run.report.info.from.as_ref().and_then(|from| store.open_run(from).ok());
        let mut document = outline::of(&run, earlier.as_ref().map(|earlier| &earlier.report.info))?;
        redactor.iter().for_each(|redactor| document.edit_texts(&|text| redactor.text(text)));
        Ok(document)
    };
    let written = match format {
        ExportFormat::Html => destination.write_all(html::render(&document()?).as_bytes()),
        ExportFormat::Markdown => destination.write_all(markdown::render(&document()?).as_bytes()),
        ExportFormat::Sarif => writeln!(InertJson(&mut destination), "{:#}", sarif::log(&run)?),
        ExportFormat::Jsonl => events(&run, redactor.as_ref(), &mut destination)?,
    };
    match written.and_then(|()| destination.finish()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(failed(error)),
        _ => Ok(()),
    }
}

/// One finding with all of its evidence, as inert text. Findings are numbered from 1, in the report's order.
pub fn finding_text(run: &StoredRun, number: usize) -> Result<String, Problem> {
    let (id, findings) = (&run.report.info.id, &run.report.findings);
    let Some(finding) = number.checked_sub(1).and_then(|index| findings.get(index)) else {
        let has = count(findings.len() as u64, "finding", "findings");
        let message = format!("There is no finding {number}: the run {id} has {has}.");
        return Err(Problem::new(
            ProblemCode::BadOption,
            message,
            format!("`belljar show {id} --all` lists them."),
        ));
    };
    let mut evidence = outline::whole_finding(run, number, finding)?;
    let redactor = ProjectSecrets::load(&run.folder)?.as_ref().and_then(Redactor::new);
    redactor.iter().for_each(|redactor| evidence.edit_texts(&|text| redactor.text(text)));
    Ok(text::render(&evidence))
}

/// Writes the events as JSON lines. The outer error is of reading, and the inner one of writing.
fn events(
    run: &StoredRun,
    redactor: Option<&Redactor>,
    to: &mut impl Write,
) -> Result<io::Result<()>, Problem> {
    let mut written = Ok(());
    run.events(0, |mut event| {
        redactor.iter().for_each(|redactor| redactor.exported(&mut event.detail));
        written = serde_json::to_writer(InertJson(&mut *to), &event)
            .map_err(io::Error::from)
            .and_then(|()| writeln!(to));
        written.is_ok()
    })?;
    Ok(written)
}
