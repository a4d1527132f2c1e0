//! `rheon schema`: the JSON Schema of the case file, from the types that it is read into.

mod reference;
mod transforms;

use super::print;
use crate::arguments;
use anyhow::Result;
use rheon_analysis::{ClusterTable, SampleTable, SpectrumTable};
use rheon_case::TopTable;
use rheon_flow::Flow;
use rheon_gas::Gas;
use rheon_runtime::Plan;
use rheon_runtime::case::{CheckpointTable, Domain, OutputTable, Time};
use rheon_wave::Wave;
use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::{Value, json};

pub fn schema(arguments: &arguments::Schema) -> Result<()> {
    let schema = of_any_case();
    if arguments.markdown { print(reference::page(&schema)) } else { print(format_args!("{schema:#}")) }
}

fn of_any_case() -> Value {
    let mut generator = SchemaSettings::draft07()
        .with_transform(RecursiveTransform(transforms::keep_to_toml))
        .with_transform(RecursiveTransform(transforms::add_aliases))
        .into_generator();
    let kinds = [
        ("Flow", with_plan(&Flow::TABLES)),
        ("Gas", with_plan(&Gas::TABLES)),
        ("Seismic", Wave::SEISMIC_TABLES.into()),
        ("Electromagnetic", Wave::ELECTROMAGNETIC_TABLES.into()),
    ];
    let [flow, gas, seismic, electromagnetic] = kinds.map(|(name, tables)| define_case(name, &tables, &mut generator));
    let is_electromagnetic = json!({ "properties": { "physics": { "const": "electromagnetic" } } });
    json!({
        "$schema": generator.settings().meta_schema,
        "title": "Rheon case",
        "description": "A flow, gas, seismic or electromagnetic case, in SI units.",
        "type": "object",
        // Each kind of case refuses other tables. Without this, Tombi would warn of all of them after any error.
        "additionalProperties": true,
        // Picking the solver first lets a validator name the key at fault.
        "if": { "required": ["wave"] },
        "then": { "if": { "properties": { "wave": is_electromagnetic } }, "then": electromagnetic, "else": seismic },
        "else": { "if": { "required": ["gas"] }, "then": gas, "else": flow },
        // Editors complete keys through this, but not through `if`. The last keeps it from repeating each error.
        "anyOf": [flow, gas, seismic, electromagnetic, {}],
        "definitions": generator.take_definitions(true),
    })
}

/// A solver's own tables, amid those that the runtime and the analyses read.
fn with_plan(own: &[TopTable]) -> Vec<TopTable> {
    let [domain, time, output, checkpoint, cluster, sample, spectrum] = Plan::TABLES;
    let results = [
        TopTable::required::<Time>(time),
        TopTable::optional::<Vec<OutputTable>>(output),
        TopTable::optional::<CheckpointTable>(checkpoint),
        TopTable::optional::<Vec<ClusterTable>>(cluster),
        TopTable::optional::<Vec<SampleTable>>(sample),
        TopTable::optional::<Vec<SpectrumTable>>(spectrum),
    ];
    [&[TopTable::required::<Domain>(domain)], own, &results].concat()
}

/// Returns a reference to the definition.
fn define_case(name: &str, tables: &[TopTable], generator: &mut SchemaGenerator) -> Value {
    let properties: Value = tables.iter().map(|table| (table.name, (table.schema)(generator))).collect();
    let required: Value = tables.iter().filter(|table| table.is_required).map(|table| table.name).collect();
    let case = json!({
        "title": format!("{name} case"),
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    });
    generator.definitions_mut().insert(format!("{name}Case"), case);
    json!({ "$ref": format!("#/definitions/{name}Case") })
}
