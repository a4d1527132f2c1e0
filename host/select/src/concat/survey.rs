//! The first pass of a join: that all files have the same columns, and how many rows and events each has.

use super::events::add_events;
use crate::Files;
use crate::describe::list_some;
use crate::files::fair_share;
use crate::output::Destination;
use crate::store::{Listed, Table, full_name, link_names, table_names, with_file};
use crate::transport::Spooled;
use anyhow::{Context, Result, bail, ensure};
use hdf5::File;
use rayon::prelude::*;
use rheon_comm::World;
use rheon_runtime::Agreement;
use std::io::Write;
use std::ops::Range;

/// What the first file holds, and so every file must.
pub struct Layout {
    pub tables: Vec<Named>,
    /// Each group's members.
    links: Vec<(String, Vec<String>)>,
}

pub struct Named {
    pub name: String,
    pub columns: Vec<String>,
    pub has_keys: bool,
}

impl Layout {
    /// Also returns the datasets that are no columns.
    pub fn of(file: &File, keys: &[String], sequence: &str, only: &[String]) -> Result<(Self, Vec<String>)> {
        let (mut tables, mut scalars) = (Vec::new(), Vec::new());
        for (name, listed) in list_some(file, only)? {
            let (listed, others): (Vec<_>, Vec<_>) = listed.into_iter().partition(|column| column.rows.is_some());
            scalars.extend(others.iter().map(|Listed { name: column, .. }| full_name(&name, column)));
            let mut columns: Vec<_> = listed.into_iter().map(|column| column.name).collect();
            let has_keys = keys.iter().all(|key| columns.contains(key));
            // An earlier join's numbers give way to the new ones.
            columns.retain(|column| !has_keys || column != sequence || keys.contains(column));
            tables.extend((!columns.is_empty()).then_some(Named { name, columns, has_keys }));
        }
        ensure!(
            tables.iter().any(|table| table.has_keys),
            "no table has all of the keys {}; `rheon select describe` lists the columns",
            keys.join(", ")
        );
        let groups =
            if only.is_empty() { table_names(file)? } else { tables.iter().map(|table| table.name.clone()).collect() };
        let links = groups
            .into_iter()
            .map(|group| link_names(file, &group).map(|names| (group, names)))
            .collect::<Result<_>>()?;
        Ok((Self { tables, links }, scalars))
    }

    /// Each table's rows and then the events, whose keys go to `lists`.
    fn count(&self, file: &File, keys: &[String], sequence: &str, lists: &mut Spooled) -> Result<Vec<usize>> {
        for (group, first) in &self.links {
            let here = link_names(file, group)?;
            let lacking = |these: &[String], those: &[String]| {
                these.iter().find(|name| *name != sequence && those.binary_search(name).is_err()).cloned()
            };
            match (lacking(first, &here), lacking(&here, first)) {
                (Some(name), _) => bail!("it lacks `{}`, which the first file has", full_name(group, &name)),
                (_, Some(name)) => bail!("it has `{}`, which the first file lacks", full_name(group, &name)),
                _ => {}
            }
        }
        let (mut counts, mut events) = (Vec::new(), Vec::new());
        for Named { name, columns, has_keys } in &self.tables {
            let mut table = Table::open(file, name)?;
            table.add(if *has_keys { keys } else { &columns[..1] })?;
            counts.push(table.rows());
            if *has_keys {
                add_events(&mut events, &mut table)?;
            }
            if table.rows() == 0 {
                // The second pass would never see that another of its columns has rows.
                table.add(columns)?;
            }
        }
        lists.write_all(bytemuck::cast_slice(&events)).context("cannot keep the list of events beside --out")?;
        counts.push(events.len() / keys.len());
        Ok(counts)
    }
}

/// Where each file's part of each table starts in the joined file. The events count as one more table.
pub struct Survey {
    starts: Vec<Vec<usize>>,
}

impl Survey {
    /// The root writes the events' keys to `lists`. Collective.
    pub fn take(
        files: &Files,
        layout: &Layout,
        (keys, sequence): (&[String], &str),
        out: &Destination,
        lists: Option<&std::fs::File>,
        world: &World,
    ) -> Result<Self> {
        let (own, threads) =
            (fair_share(&(0..files.paths().len() as u64), world.rank(), world.size()), rayon::current_num_threads());
        let count_share = |thread: usize| {
            let (mut events, mut counts) = (Spooled::new(out.folder()), Vec::new());
            for path in fair_share(&own, thread, threads).map(|file| &files.paths()[file as usize]) {
                counts.extend(with_file(path, |file| layout.count(file, keys, sequence, &mut events))?);
            }
            Ok((events, counts))
        };
        let shares: Vec<Result<_>> = (0..threads).into_par_iter().map(count_share).collect();
        let (events, counts): (Vec<_>, Vec<_>) = world.agree(shares.into_iter().collect())?;
        Spooled::funnel(world, events, |stream| {
            std::io::copy(stream, &mut lists.expect("the root has it")).map(drop).with_context(|| out.cannot_write())
        })?;

        let counts = world.gather(&counts.concat()).concat();
        let counts: Vec<usize> =
            bytemuck::pod_collect_to_vec(&world.send_to_all(0, bytemuck::cast_slice(&counts).into()));
        let mut starts = vec![vec![0]; layout.tables.len() + 1];
        for of_file in counts.chunks(starts.len()) {
            starts.iter_mut().zip(of_file).for_each(|(starts, count)| starts.push(starts[starts.len() - 1] + count));
        }
        Ok(Self { starts })
    }

    pub fn rows(&self, table: usize) -> usize {
        *self.starts[table].last().expect("it starts with 0")
    }

    pub fn events(&self) -> usize {
        self.rows(self.starts.len() - 1)
    }

    pub fn events_of(&self, file: usize) -> Range<usize> {
        let starts = &self.starts[self.starts.len() - 1];
        starts[file]..starts[file + 1]
    }

    /// The files that some rows of a joined table come from, with their own rows.
    pub fn sources(&self, table: usize, rows: Range<usize>) -> impl Iterator<Item = (usize, Range<usize>)> {
        let (starts, Range { start, end }) = (&self.starts[table], rows);
        let files = starts[1..].partition_point(|&next| next <= start)
            ..starts.partition_point(|&first| first < end).min(starts.len() - 1);
        let part =
            move |file: usize| (file, start.saturating_sub(starts[file])..end.min(starts[file + 1]) - starts[file]);
        files.map(part).filter(|(_, rows)| !rows.is_empty())
    }
}
