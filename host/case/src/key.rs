//! Paths into a case, such as `body[0].sphere.radius`.

use crate::error::shortened;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Name(String),
    Index(usize),
}

/// Reads a dotted path, in which `[i]` and `.i` are both indices.
pub(crate) fn parse(key: &str) -> Option<Vec<Step>> {
    let mut path = Vec::new();
    for part in key.split('.') {
        let mut pieces = part.split('[');
        let name = pieces.next().filter(|name| is_bare(name))?;
        path.push(name.parse().map_or_else(|_| Step::Name(name.to_owned()), Step::Index));
        for index in pieces {
            path.push(Step::Index(index.strip_suffix(']')?.parse().ok()?));
        }
    }
    Some(path)
}

pub(crate) fn display(path: &[Step]) -> String {
    let written = path.iter().enumerate().map(|(position, step)| match step {
        Step::Name(name) if position == 0 => shortened(name),
        Step::Name(name) => format!(".{}", shortened(name)),
        Step::Index(index) => format!("[{index}]"),
    });
    written.collect()
}

pub(crate) fn is_bare(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|character| character.is_alphanumeric() || "_-".contains(character))
}
