//! What a file holds.

use super::column::measure;
use super::{Explained, Kind, ROOT, full_name};
use anyhow::{Context, Result, ensure};
use hdf5::{File, Group, LinkType, LocationType};

/// Groups can link to themselves.
const MOST_DEPTH: usize = 32;
const MOST_GROUPS: usize = 100_000;

/// A dataset.
pub struct Listed {
    pub name: String,
    /// None for a scalar.
    pub rows: Option<usize>,
    /// None unless it is a column of numbers or text.
    pub kind: Option<Kind>,
}

fn members(group: &Group, wanted: LocationType) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for name in group.member_names().explained()? {
        let found = group.loc_type_by_name(&name).explained();
        let is_dangling = found.is_err() && group.link_info(&name).is_ok_and(|link| link.link_type != LinkType::Hard);
        if !is_dangling && found.with_context(|| format!("cannot open `{name}`"))? == wanted {
            names.push(name);
        }
    }
    Ok(names)
}

/// Every group, by its path, whether or not it has columns.
pub fn table_names(file: &File) -> Result<Vec<String>> {
    let (mut names, mut looked_into) = (vec![ROOT.to_owned()], 0);
    while let Some(parent) = names.get(looked_into).cloned() {
        ensure!(parent.matches('/').count() < MOST_DEPTH, "its groups are nested more than {MOST_DEPTH} deep");
        ensure!(names.len() <= MOST_GROUPS, "it has more than {MOST_GROUPS} groups");
        let inner = members(&file.group(&parent).explained()?, LocationType::Group)?;
        names.extend(inner.into_iter().map(|name| if parent == ROOT { name } else { format!("{parent}/{name}") }));
        looked_into += 1;
    }
    Ok(names)
}

/// Whatever a group holds, sorted. It reads nothing but the group.
pub fn link_names(file: &File, group: &str) -> Result<Vec<String>> {
    ensure!(file.link_exists(group), "it has no table `{group}`");
    let mut names = file.group(group).and_then(|group| group.member_names()).explained()?;
    names.sort();
    Ok(names)
}

/// It opens no dataset.
pub fn column_names(file: &File, table: &str) -> Result<Vec<String>> {
    members(&file.group(table).explained()?, LocationType::Dataset)
}

pub fn list_table(file: &File, table: &str) -> Result<Vec<Listed>> {
    let group = file.group(table).explained()?;
    let look_at = |name: String| {
        let measured = group.dataset(&name).and_then(|dataset| measure(&dataset, &dataset.dtype()?));
        let (rows, kind) =
            measured.explained().with_context(|| format!("cannot open `{}`", full_name(table, &name)))?.unzip();
        Ok(Listed { name, rows, kind: kind.flatten() })
    };
    column_names(file, table)?.into_iter().map(look_at).collect()
}

/// The groups that have datasets, and those.
pub fn list(file: &File) -> Result<Vec<(String, Vec<Listed>)>> {
    let tables = table_names(file)?.into_iter().map(|table| list_table(file, &table).map(|columns| (table, columns)));
    tables.filter(|table| !matches!(table, Ok((_, columns)) if columns.is_empty())).collect()
}
