//! Builds the tables in `profiles` into the binaries. They go in as JSON, which is several times quicker to read.

use std::{error::Error, fs};

use proc_macro::TokenStream;

/// `table!("routine.toml")` is that file, read as whatever type is expected. The caller needs `serde_json`.
#[proc_macro]
pub fn table(name: TokenStream) -> TokenStream {
    let path =
        format!("{}/../../../profiles/{}", env!("CARGO_MANIFEST_DIR"), name.to_string().trim_matches('"'));
    let code = match as_json(&path) {
        // Including the file is what makes cargo build again when it changes.
        Ok(json) => format!(
            r#"{{ const _: &str = include_str!({path:?}); ::serde_json::from_str({json:?}).expect("tests read every table") }}"#
        ),
        Err(error) => format!("compile_error!({:?})", format!("{name}: {error}")),
    };
    code.parse().expect("every literal is escaped")
}

fn as_json(path: &str) -> Result<String, Box<dyn Error>> {
    Ok(serde_json::to_string(&fs::read_to_string(path)?.parse::<toml::Table>()?)?)
}
