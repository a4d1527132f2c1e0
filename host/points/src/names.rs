//! The values that a name stands for.

use crate::Error;
use std::path::Path;

/// The indices in `available` of what each of `wanted` stands for. Letter case counts only where it tells two apart.
pub fn select(path: &Path, wanted: &[String], available: &[&str]) -> Result<Vec<usize>, Error> {
    let mut selected = Vec::new();
    for name in wanted {
        let exact = available.iter().position(|own| own == name);
        let found = match exact.or_else(|| available.iter().position(|own| own.eq_ignore_ascii_case(name))) {
            Some(index) => vec![index],
            None => components(name, available),
        };
        if found.is_empty() {
            let help = match rheon_case::closest(name, available.iter().copied()) {
                Some(near) => format!("did you mean `{near}`?"),
                None => format!("it has {}", available.join(", ")),
            };
            return Err(Error::new(path, format!("it has no values called `{name}`")).help(help));
        }
        selected.extend(found);
    }
    Ok(selected)
}

/// The indices of `NAME_x`, `NAME_xy`, ParaView's `NAME:0` and the like.
pub fn components(whole: &str, available: &[&str]) -> Vec<usize> {
    let is_component = |name: &str| {
        name.rsplit_once(['_', ':']).is_some_and(|(stem, part)| {
            let is_axes = (1..=2).contains(&part.len()) && part.bytes().all(|letter| b"xyzXYZ".contains(&letter));
            stem.eq_ignore_ascii_case(whole) && (is_axes || matches!(part, "0" | "1" | "2"))
        })
    };
    (0..available.len()).filter(|&index| is_component(available[index])).collect()
}

/// The names at some indices.
pub fn at(indices: &[usize], available: &[&str]) -> Vec<String> {
    indices.iter().map(|&index| available[index].into()).collect()
}
