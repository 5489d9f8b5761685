//! Hands a Preview to the user's own browser.

use std::{io, process::Stdio, time::Duration};

use belljar_model::{Preview, Problem, ProblemCode};
use tokio::{process::Command, time::timeout};

/// An opener may last as long as the browser that it started, so one that has not failed by then has worked.
const FAILS_WITHIN: Duration = Duration::from_secs(3);

pub async fn open(preview: &Preview) -> Result<(), Problem> {
    let opened = match run(Command::new("xdg-open").arg(&preview.url)).await {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            run(Command::new("gio").args(["open", &preview.url])).await
        }
        other => other,
    };
    opened.map_err(|error| {
        Problem::new(
            ProblemCode::Preview,
            format!("Could not open your browser: {error}."),
            "Copy the address, and paste it into a browser.",
        )
    })
}

async fn run(opener: &mut Command) -> io::Result<()> {
    let mut child = opener.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let Ok(status) = timeout(FAILS_WITHIN, child.wait()).await else { return Ok(()) };
    match status? {
        status if status.success() => Ok(()),
        status => Err(io::Error::other(format!("the desktop's opener ended with {status}"))),
    }
}
