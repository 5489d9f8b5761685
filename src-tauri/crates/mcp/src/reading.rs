//! The tools that read a finished run, a page at a time.

use std::io::{self, Read, Seek, SeekFrom};

use belljar_engine::Engine;
use belljar_model::{ChangeDetail, Detail, OutputChannel, Problem, ProblemCode};
use belljar_report::{
    CodeSummary, NO_READING,
    text_diff::{self, TextDiff},
};
use belljar_store::StoredRun;
use serde_json::{Value, json};

use crate::{
    paging::{self, ListPage, TextPage},
    reply::ToolReply,
    running::ToolCall,
    tools::{self, PagedParams},
};

type ToolResult = Result<ToolReply, Problem>;

impl ToolCall {
    pub async fn read<T: PagedParams + Send + 'static>(
        &self,
        args: T,
        tool: fn(&Engine, &StoredRun, T) -> ToolResult,
    ) -> ToolResult {
        let id = self.scope.run(args.run())?;
        self.pool.engine().blocking(move |engine| tool(&engine, &engine.store.open_run(&id)?, args)).await
    }
}

pub fn output(_: &Engine, run: &StoredRun, args: tools::ReadOutput) -> ToolResult {
    let mut page = TextPage::new(args.offset, 0);
    let wanted = if args.stream == tools::OutputStream::Stderr {
        OutputChannel::Stderr
    } else {
        OutputChannel::Stdout
    };
    run.output(|output| {
        if output.stream == wanted {
            page.add(output.chunk.as_bytes());
        }
        page.room() > 0
    })?;
    let (text, next) = page.text();
    Ok(ToolReply::new(json!({"next_offset": next}), json!({"text": text})))
}

pub fn findings(_: &Engine, run: &StoredRun, args: tools::ReadFindings) -> ToolResult {
    let (findings, next) = paging::list(&run.report.findings, args.offset);
    Ok(ToolReply::new(
        json!({"total": run.report.findings.len(), "next_offset": next}),
        json!({"findings": findings}),
    ))
}

pub fn code(_: &Engine, run: &StoredRun, args: tools::ReadCode) -> ToolResult {
    let (report, summary) = (&run.report, CodeSummary::of(&run.report.code));
    let all: Vec<Value> = match args.list {
        tools::CodeList::Packages => summary.rows.iter().map(crate::code::row).collect(),
        tools::CodeList::Risky => summary.risky.iter().map(|place| json!(place)).collect(),
        tools::CodeList::Skipped => report.code.skipped.iter().map(|file| json!(file)).collect(),
        tools::CodeList::Indicators => report.indicators.iter().map(|it| json!(it)).collect(),
    };
    // An empty list would say that the code can do nothing.
    if all.is_empty() && report.code.packages.is_empty() {
        return Err(Problem::new(ProblemCode::BadRun, NO_READING, "Run the project again."));
    }
    let (items, next) = paging::list(&all, args.offset);
    Ok(ToolReply::new(json!({"total": all.len(), "next_offset": next}), json!({"items": items})))
}

pub fn changes(_: &Engine, run: &StoredRun, args: tools::ReadChanges) -> ToolResult {
    let all = run.changes()?;
    let chosen = text_diff::select(&all, args.path.as_slice());
    let brief = |detail: &&ChangeDetail| {
        let mut change = json!(detail.change);
        change["size"] = json!(detail.after.as_ref().map(|after| after.size));
        change["by"] = json!(detail.by.as_ref().map(|by| &by.name));
        change
    };
    let (changes, next) = paging::list(chosen.iter().map(brief), args.offset);
    Ok(ToolReply::new(json!({"total": chosen.len(), "next_offset": next}), json!({"changes": changes})))
}

pub fn diff(_: &Engine, run: &StoredRun, args: tools::ReadDiff) -> ToolResult {
    let all = run.changes()?;
    let chosen = text_diff::select(&all, args.path.as_slice());
    let mut page = TextPage::new(args.offset, 0);
    let fold_hint = args.path.is_none().then_some("Give it as `path` to see them.");
    // The only failure is that the page is full.
    let _ = TextDiff { fold_hint, ..TextDiff::default() }.write(&mut page, &all, &chosen);
    let (text, next) = page.text();
    Ok(ToolReply::new(json!({"changes": chosen.len(), "next_offset": next}), json!({"text": text})))
}

pub fn file(engine: &Engine, run: &StoredRun, args: tools::ReadFile) -> ToolResult {
    let mut file = engine.store.open_file(run, &args.path)?;
    let mut read = || -> io::Result<_> {
        let size = file.metadata()?.len();
        let mut page = TextPage::new(args.offset, file.seek(SeekFrom::Start(args.offset.min(size)))?);
        io::copy(&mut (&file).take(page.room() as u64), &mut page)?;
        Ok((size, page.text()))
    };
    let (size, (text, next)) = read().map_err(|error| Problem::unreadable(&args.path, &error))?;
    Ok(ToolReply::new(json!({"size": size, "next_offset": next}), json!({"text": text})))
}

pub fn events(_: &Engine, run: &StoredRun, args: tools::ReadEvents) -> ToolResult {
    let (mut page, mut next, kinds) = (ListPage::default(), None, json!(args.kinds));
    let kinds = kinds.as_array().filter(|kinds| !kinds.is_empty());
    run.events(args.offset.min(i64::MAX as u64), |event| {
        let is_noise = kinds.is_none() && matches!(event.detail, Detail::Output(_) | Detail::Sample(_));
        if is_noise || (event.routine.is_some() && !args.routine) {
            return true;
        }
        let shown = json!(event);
        if kinds.is_none_or(|kinds| kinds.contains(&shown["kind"])) && !page.add(shown) {
            next = Some(event.seq - 1);
        }
        next.is_none()
    })?;
    Ok(ToolReply::new(
        json!({"total": run.report.counts.events, "next_offset": next}),
        json!({"events": page.items}),
    ))
}
