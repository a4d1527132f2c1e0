//! `--set KEY=VALUE`.

use toml::de::DeValue;

use crate::error::Invalid;
use crate::key::{self, Step};
use crate::mismatch::Mismatch;
use crate::suggest::mistyped;
use crate::tree::{Entry, MAX_NESTING, Node, Origin, Value};

/// Sets the key that `argument` names, or removes it if the value is empty.
pub(crate) fn apply(root: &mut Node, argument: &str, origin: &Origin) -> Result<(), Invalid> {
    let malformed = |message| Invalid::new("", message).help("write it like --set body[0].sphere.radius=0.5");
    let (key, text) = argument.split_once('=').ok_or_else(|| malformed("expected KEY=VALUE"))?;
    let path = key::parse(key.trim()).ok_or_else(|| malformed("malformed key"))?;
    if path.len() > MAX_NESTING {
        return Err(Mismatch::too_deep().into());
    }
    let done = match text.trim() {
        "" => remove(root, &path),
        text => set(root, &path, text, origin),
    };
    Ok(done?)
}

fn set(root: &mut Node, path: &[Step], text: &str, origin: &Origin) -> Result<(), Mismatch> {
    let value = match DeValue::parse(text) {
        Ok(parsed) => Node::from_toml(&parsed, path.len(), &|_| origin.clone()).map_err(|error| error.under(path))?,
        Err(_) => Node { value: Value::Text(text.to_owned()), origin: origin.clone() },
    };
    let mut node = root;
    for (depth, step) in path.iter().enumerate() {
        if node.child(step).is_none() {
            let empty = match path.get(depth + 1) {
                Some(Step::Index(_)) => Value::List(Vec::new()),
                _ => Value::Table(Vec::new()),
            };
            add(node, step, Node { value: empty, origin: origin.clone() }).map_err(|e| e.under(&path[..depth]))?;
        }
        node = node.child_mut(step).expect("the child was found or added");
    }
    *node = value;
    Ok(())
}

fn add(parent: &mut Node, step: &Step, node: Node) -> Result<(), Mismatch> {
    match (&mut parent.value, step) {
        (Value::Table(entries), Step::Name(name)) => {
            entries.push(Entry { name: name.clone(), name_origin: node.origin.clone(), node });
        }
        (Value::List(items), Step::Index(index)) if *index == items.len() => items.push(node),
        (value, _) => return Err(no_room(value, step)),
    }
    Ok(())
}

/// Why `step` leads nowhere from `value`.
fn no_room(value: &Value, step: &Step) -> Mismatch {
    match (value, step) {
        (Value::List(items), Step::Index(index)) => Mismatch::new(format!("has no item {index}"))
            .help(format!("items count from 0, and [{}] adds one", items.len())),
        (Value::List(_), Step::Name(name)) => {
            Mismatch::new("is a list").help(format!("pick an item, as in [0].{name}"))
        }
        (_, Step::Index(_)) => Mismatch::new("is not a list").help("leave out the index"),
        (_, Step::Name(_)) => Mismatch::new("is not a table").help("set it as a whole, to { key = value, ... }"),
    }
}

/// An absent key is fine, so that one command line suits many cases, unless it looks like a typo.
fn remove(root: &mut Node, path: &[Step]) -> Result<(), Mismatch> {
    let Some((last, parents)) = path.split_last() else { return Ok(()) };
    let Some(parent) = root.find_mut(parents) else { return check_spelling(root, path) };
    match (&mut parent.value, last) {
        (Value::Table(entries), Step::Name(name)) if entries.iter().any(|entry| entry.name == *name) => {
            entries.retain(|entry| entry.name != *name);
        }
        (Value::List(items), Step::Index(index)) if *index < items.len() => drop(items.remove(*index)),
        _ => check_spelling(root, path)?,
    }
    Ok(())
}

fn check_spelling(root: &Node, absent: &[Step]) -> Result<(), Mismatch> {
    let parent = root.nearest(absent);
    let Some(depth) = (0..absent.len()).find(|&depth| root.find(&absent[..=depth]).is_none()) else { return Ok(()) };
    let Step::Name(name) = &absent[depth] else { return Ok(()) };
    if let Value::List(_) = parent.value {
        return Err(no_room(&parent.value, &absent[depth]).under(&absent[..depth]));
    }
    match mistyped(name, parent.entries().iter().map(|entry| entry.name.as_str())) {
        Some(meant) => Err(Mismatch::new("no such key to remove")
            .help(format!("did you mean `{meant}`?"))
            .under(&absent[..=depth])),
        None => Ok(()),
    }
}
