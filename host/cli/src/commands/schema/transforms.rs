//! Where a derived schema differs from what a case file may hold.

use schemars::Schema;
use serde_json::{Value, json};

/// TOML has no null, and no widths of numbers.
pub fn keep_to_toml(schema: &mut Schema) {
    schema.remove("format");
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
        if let [only] = &types[..] {
            let only = only.clone();
            schema.insert("type".into(), only);
        }
    }
    if let Some(Value::Array(mut forms)) = schema.remove("anyOf") {
        forms.retain(|form| form["type"] != "null");
        schema.insert(if forms.len() == 1 { "allOf" } else { "anyOf" }.into(), forms.into());
    }
}

/// Makes a key or a choice of each name that another lists under `aliases`.
pub fn add_aliases(schema: &mut Schema) {
    if let Some(Value::Array(choices)) = schema.get_mut("oneOf") {
        for mut choice in std::mem::take(choices) {
            let (name, aliases) = (choice["const"].clone(), take_aliases(&mut choice));
            choices.push(choice);
            let description = same_as(name.as_str().unwrap_or_default());
            choices.extend(
                aliases.iter().map(|alias| json!({ "description": description, "type": "string", "const": alias })),
            );
        }
    }
    let mut spellings = Vec::new();
    if let Some(Value::Object(keys)) = schema.get_mut("properties") {
        for (name, mut key) in std::mem::take(keys) {
            let aliases = take_aliases(&mut key);
            keys.insert(name.clone(), key.clone());
            if !aliases.is_empty() {
                key["description"] = same_as(&name).into();
                keys.extend(aliases.iter().map(|alias| (alias.clone(), key.clone())));
                spellings.push([vec![name], aliases].concat());
            }
        }
    }
    let Some(Value::Array(required)) = schema.get_mut("required") else { return };
    spellings.retain(|names| required.contains(&json!(names[0])));
    required.retain(|key| spellings.iter().all(|names| *key != names[0]));
    if !spellings.is_empty() {
        let one_of = |names: &Vec<_>| json!({ "oneOf": Value::from_iter(names.iter().map(|name| json!({ "required": [name] }))) });
        schema.insert("allOf".into(), spellings.iter().map(one_of).collect());
    }
}

fn take_aliases(schema: &mut Value) -> Vec<String> {
    let aliases = schema.as_object_mut().and_then(|schema| schema.shift_remove("aliases"));
    aliases.map_or_default(|names| serde_json::from_value(names).expect("aliases are a list of names"))
}

fn same_as(name: &str) -> String {
    format!("The same as `{name}`.")
}
