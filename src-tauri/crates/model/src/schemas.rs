//! Generates the JSON Schemas of a report, an event and a batch, and checks that they are current.

use schemars::{JsonSchema, Schema, generate::SchemaSettings, transform::RecursiveTransform};

use crate::{Batch, Event, Report};

fn schema<T: JsonSchema>(title: &str) -> String {
    // Later releases add fields. Formats such as `uint64` are Rust's own, and strict validators refuse them.
    let loosen = |schema: &mut Schema| {
        if schema.get("additionalProperties").is_some_and(|others| *others == false) {
            schema.remove("additionalProperties");
        }
        schema.remove("format");
    };
    let generator =
        SchemaSettings::draft2020_12().with_transform(RecursiveTransform(loosen)).into_generator();
    let mut schema = generator.into_root_schema_for::<T>();
    schema.insert("title".to_owned(), title.into());
    serde_json::to_string_pretty(&schema).unwrap() + "\n"
}

#[test]
fn the_schemas_are_current() {
    let schemas = [
        ("report", schema::<Report>("Belljar report")),
        ("event", schema::<Event>("Belljar event")),
        ("batch", schema::<Batch>("Belljar batch")),
    ];
    for (name, generated) in schemas {
        let path = format!("{}/../../../docs/schemas/{name}.schema.json", env!("CARGO_MANIFEST_DIR"));
        if std::env::var_os("UPDATE_TYPES").is_some() {
            std::fs::write(&path, &generated).unwrap();
        }
        // The order of keys depends on which features of serde_json the rest of the build asks for.
        let read = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
        assert!(
            read(&std::fs::read_to_string(path).unwrap()) == read(&generated),
            "{name}.schema.json is stale: run `UPDATE_TYPES=1 cargo test -p belljar-model`"
        );
    }
}
