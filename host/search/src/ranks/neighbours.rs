//! Neighbours on many ranks. A query goes to each rank whose part it may reach, and the answers are merged.

use super::post::Post;
use super::{Local, Member, NO_ID, Spread, members};
use crate::cloud::{Wanted, check_radius};
use crate::rows::check_room;
use crate::{Float, NONE};
use anyhow::Result;
use rheon_kernels::search::nearest::put_first;
use rheon_runtime::Agreement;
use tracing::debug_span;

/// About this many answers travel at a time.
const ANSWERS_AT_ONCE: usize = 1 << 20;
/// How many a query of a radius is taken to have, for that.
const USUAL_ANSWERS: usize = 16;

/// As [`Rows`](crate::Rows), with ids, for the queries that a rank gave.
pub struct Found<T> {
    /// Row after row. A row of the `k` nearest ends with [`NO_ID`] if fewer were found.
    pub ids: Vec<u64>,
    /// The distance of each.
    pub distances: Vec<T>,
    /// Where each row starts, and then where the last ends.
    pub offsets: Vec<u64>,
}

#[repr(C)]
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
struct Answer {
    square: f64,
    id: u64,
    /// The query's number in its batch.
    row: u64,
}

impl<T: Float> Spread<'_, T> {
    /// The `k` nearest of each point that this rank gave, itself first.
    pub fn nearest(&self, k: usize) -> Result<Found<T>> {
        let mut found = self.find(&self.given, Wanted::Nearest(k))?;
        found.ids.chunks_mut(k.max(1)).zip(&self.given).for_each(|(row, member)| put_first(row, member.id));
        Ok(found)
    }

    /// The `k` nearest points to each of this rank's queries.
    pub fn nearest_to<const D: usize>(&self, queries: &[[T; D]], k: usize) -> Result<Found<T>> {
        self.find(&members(self.world, self.device, queries, None, self.sides)?, Wanted::Nearest(k))
    }

    /// The points at most `radius` from each that this rank gave.
    pub fn within(&self, radius: f64) -> Result<Found<T>> {
        self.find(&self.given, Wanted::Within(radius))
    }

    /// The points at most `radius` from each of this rank's queries.
    pub fn within_of<const D: usize>(&self, queries: &[[T; D]], radius: f64) -> Result<Found<T>> {
        self.find(&members(self.world, self.device, queries, None, self.sides)?, Wanted::Within(radius))
    }

    fn find(&self, queries: &[Member], wanted: Wanted) -> Result<Found<T>> {
        let width = match wanted {
            Wanted::Nearest(k) => self.check_room(queries.len() as u128 * k as u128).map(|()| k)?,
            Wanted::Within(radius) => check_radius("the radius", radius).map(|()| USUAL_ANSWERS)?,
        };
        let (local, _span) = (self.local(&[])?, debug_span!("neighbours").entered());
        let batch = ANSWERS_AT_ONCE.div_ceil(width.max(1));
        let batches = self.world.greatest(queries.len().div_ceil(batch));
        let mut found = Found { ids: Vec::new(), distances: Vec::new(), offsets: vec![0] };
        for queries in queries.chunks(batch).chain(std::iter::repeat(&[][..])).take(batches) {
            let (mut answers, starts) = self.answer_batch(&local, queries, wanted)?;
            for ends in starts.windows(2) {
                let row = &mut answers[ends[0]..ends[1]];
                row.sort_by(|a, b| a.square.total_cmp(&b.square).then(a.id.cmp(&b.id)));
                let length = if let Wanted::Nearest(k) = wanted { k } else { row.len() };
                let padded = row
                    .iter()
                    .map(|answer| (answer.id, answer.square))
                    .chain(std::iter::repeat((NO_ID, f64::INFINITY)));
                for (id, square) in padded.take(length) {
                    found.ids.push(id);
                    found.distances.push(T::from_f64(square).sqrt());
                }
                found.offsets.push(found.ids.len() as u64);
            }
        }
        Ok(found)
    }

    /// The answers of all ranks, query after query, and where each query's start.
    fn answer_batch(&self, local: &Local<T>, queries: &[Member], wanted: Wanted) -> Result<(Vec<Answer>, Vec<usize>)> {
        let letter = |row: usize| Member { id: row as u64, ..queries[row] };
        let (mut answers, mut radii) = (Vec::new(), vec![f64::INFINITY; queries.len()]);
        let mut asked = vec![usize::MAX; queries.len()];
        match wanted {
            Wanted::Within(radius) => radii.fill(radius),
            // The rank at a query's place bounds how far the others need be asked.
            Wanted::Nearest(k) => {
                asked = queries.iter().map(|query| self.partition.owner(query)).collect();
                answers = self.ask(local, asked.iter().enumerate().map(|(row, &rank)| (rank, letter(row))), wanted)?;
                for row in answers.chunk_by(|a, b| a.row == b.row).filter(|row| row.len() == k) {
                    radii[row[0].row as usize] = row[k - 1].square.sqrt();
                }
            }
        }
        let mut letters = Vec::new();
        for (row, query) in queries.iter().enumerate() {
            self.ranks_near(query.at, radii[row], |rank| {
                letters.extend((rank != asked[row]).then(|| (rank, letter(row))))
            });
        }
        let more = self.ask(local, letters.into_iter(), wanted)?;

        let (all, mut starts) = (|| answers.iter().chain(&more), vec![0; queries.len() + 2]);
        all().for_each(|answer| starts[answer.row as usize + 2] += 1);
        (1..starts.len()).for_each(|row| starts[row] += starts[row - 1]);
        let mut by_row = vec![Answer::default(); answers.len() + more.len()];
        for answer in all() {
            let next = &mut starts[answer.row as usize + 1];
            (by_row[*next], *next) = (*answer, *next + 1);
        }
        starts.pop();
        Ok((by_row, starts))
    }

    fn ask(
        &self,
        local: &Local<T>,
        letters: impl Iterator<Item = (usize, Member)>,
        wanted: Wanted,
    ) -> Result<Vec<Answer>> {
        let (post, queries) = Post::send(self.world, letters);
        let rows = local
            .cloud
            .beside(&Vec::from_iter(queries.iter().map(Member::place)))
            .and_then(|queries| local.cloud.neighbours(&queries, wanted, true));
        let rows = self.world.agree(rows)?;
        self.check_room(4 * rows.indices.len() as u128)?;
        let mut queries = queries.iter().enumerate();
        let parcel = |&count: &usize| {
            let mut parcel = Vec::new();
            for (number, query) in queries.by_ref().take(count) {
                let indices = rows.indices_of(number);
                let found =
                    indices[..indices.partition_point(|&index| index != NONE)].iter().zip(rows.distances_of(number));
                let answer = |(&index, square): (&u32, &T)| Answer {
                    square: square.to_f64(),
                    id: local.ids[index as usize],
                    row: query.id,
                };
                parcel.extend(found.map(answer));
            }
            parcel
        };
        Ok(self.world.deliver(&post.received.iter().map(parcel).collect::<Vec<_>>()))
    }

    fn check_room(&self, answers: u128) -> Result<()> {
        self.world.agree(check_room(&crate::CPU, answers, size_of::<Answer>()))
    }
}
