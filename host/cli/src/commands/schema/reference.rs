//! The schema as a page of Markdown.

use serde_json::Value;

const INTRODUCTION: &str = "# Case reference

Every key of a [case file](case-file.md), as `rheon schema --markdown` prints it from the code. Keys in **bold** are
required. An expression is a number or [a formula in quotes](case-file.md#expressions), and files are relative to the case
file. A table that several keys take is shown once, under the first.";

/// Each kind of case, with the tables that no earlier kind has.
pub fn page(schema: &Value) -> String {
    let mut page = Page { schema, sections: Vec::new() };
    for case in list(&schema["anyOf"]).filter(|case| case.get("$ref").is_some()) {
        page.link_to(page.resolve(case), "", false);
    }
    page.sections.iter().fold(INTRODUCTION.into(), |page, section| page + "\n\n" + &section.text)
}

struct Page<'a> {
    schema: &'a Value,
    sections: Vec<Section<'a>>,
}

struct Section<'a> {
    table: &'a Value,
    /// Its anchor, unless an earlier one has the same.
    slug: String,
    text: String,
}

impl<'a> Page<'a> {
    /// Follows references, also those that are wrapped to give them a description.
    fn resolve(&self, schema: &'a Value) -> &'a Value {
        match (schema["$ref"].as_str(), &schema["allOf"][0]) {
            (Some(pointer), _) => self.resolve(self.schema.pointer(&pointer[1..]).expect("it is defined")),
            (_, wrapped @ Value::Object(_)) if schema["type"].is_null() => self.resolve(wrapped),
            _ => schema,
        }
    }

    /// The anchor of a table's section, which is added if it is new. A whole case has an empty path.
    fn link_to(&mut self, table: &'a Value, path: &str, is_repeated: bool) -> String {
        let known = self.sections.iter().position(|section| std::ptr::eq(section.table, table));
        let number = known.unwrap_or_else(|| self.add_section(table, path, is_repeated));
        let slug = &self.sections[number].slug;
        match self.sections[..number].iter().filter(|earlier| earlier.slug == *slug).count() {
            0 => format!("#{slug}"),
            repeats => format!("#{slug}-{repeats}"),
        }
    }

    fn add_section(&mut self, table: &'a Value, path: &str, is_repeated: bool) -> usize {
        let (heading, slug) = match path {
            "" => (format!("## {}", text(&table["title"])), text(&table["title"]).replace(' ', "-")),
            _ if is_repeated => (format!("### `[[{path}]]`"), path.replace('.', "")),
            _ => (format!("### `[{path}]`"), path.replace('.', "")),
        };
        // Its place comes before those of the tables in it.
        let number = self.sections.len();
        self.sections.push(Section { table, slug: slug.to_lowercase(), text: String::new() });
        let mut rows = String::from("| key | type | meaning |\n|---|---|---|");
        for (name, key) in table["properties"].as_object().into_iter().flatten() {
            let mark = if is_required(table, name) { "**" } else { "" };
            let kind = self.type_of(key, format!("{path}.{name}").trim_start_matches('.'));
            rows += &format!("\n| {mark}`{name}`{mark} | {kind} | {} |", self.meaning(key));
        }
        let parts = [heading, text(&table["description"]), rows];
        self.sections[number].text = Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n\n");
        number
    }

    fn type_of(&mut self, key: &'a Value, path: &str) -> String {
        let schema = self.resolve(key);
        if let Some(only) = schema["const"].as_str() {
            format!("`{only}`")
        } else if schema["title"].is_string() {
            text(&schema["title"])
        } else if schema["properties"].is_object() {
            format!("[table]({})", self.link_to(schema, path, false))
        } else if schema["additionalProperties"].is_object() {
            format!("{} for each name", self.type_of(&schema["additionalProperties"], &format!("{path}.NAME")))
        } else if schema["items"].is_object() {
            self.type_of_list(schema, path)
        } else if schema["oneOf"].is_array() || schema["enum"].is_array() {
            "choice".into()
        } else if schema["anyOf"].is_array() {
            Vec::from_iter(list(&schema["anyOf"]).map(|form| self.type_of(form, path))).join(" or ")
        } else {
            let names = list(&schema["type"]).chain([&schema["type"]]).filter_map(Value::as_str);
            Vec::from_iter(names).join(" or ")
        }
    }

    fn type_of_list(&mut self, schema: &'a Value, path: &str) -> String {
        let item = self.resolve(&schema["items"]);
        match &schema["maxItems"] {
            _ if item["properties"].is_object() => format!("[tables]({})", self.link_to(item, path, true)),
            Value::Null => format!("list of {}s", self.type_of(item, path)),
            count => format!("list of {count} {}s", self.type_of(item, path)),
        }
    }

    /// The key's description or else its type's, and then a line for each choice.
    fn meaning(&self, key: &'a Value) -> String {
        let value = self.resolve(key.get("items").unwrap_or(key));
        let own = text(key.get("description").unwrap_or(&value["description"]));
        list(&value["oneOf"]).fold(own, |meaning, choice| {
            format!("{meaning}<br>`{}`: {}", text(&choice["const"]), text(&choice["description"]))
        })
    }
}

/// A key with aliases is required as the first of its spellings.
fn is_required(table: &Value, name: &str) -> bool {
    let rules = list(&table["allOf"]).map(|spellings| &spellings["oneOf"][0]).chain([table]);
    rules.flat_map(|rule| list(&rule["required"])).any(|required| required == name)
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// On one line, and empty if there is none.
fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().replace('\n', " ")
}
