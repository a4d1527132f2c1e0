//! Results as rows of npy arrays.

use super::Job;
use bytemuck::Pod;
use npyz::AutoSerialize;
use rheon_search::{Float, Found, Rows};
use std::ops::Deref;

/// This rank's rows of an array.
pub struct Array {
    /// Those of a row, in an array of two dimensions.
    pub columns: Option<usize>,
    pub header: fn(&[u64]) -> Vec<u8>,
    pub value_bytes: usize,
    values: Box<dyn Bytes>,
}

trait Bytes: Sync {
    fn bytes(&self) -> &[u8];
}

impl<V: Deref<Target = [T]> + Sync, T: Pod> Bytes for V {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }
}

/// A precision that can be written.
pub trait Real: Float + AutoSerialize {}

impl<T: Float + AutoSerialize> Real for T {}

impl Array {
    /// The values' bytes, as numbers of type `N`. Written as signed, the index that means none is -1.
    pub fn of<N: AutoSerialize, T: Pod>(
        values: impl Deref<Target = [T]> + Sync + 'static,
        columns: Option<usize>,
    ) -> Self {
        Self { columns, header: rheon_points::npy_header::<N>, value_bytes: size_of::<N>(), values: Box::new(values) }
    }

    pub fn bytes(&self) -> &[u8] {
        self.values.bytes()
    }

    /// Ids or labels of a set of `count` points, as 32-bit numbers where those hold them.
    pub fn of_ids(ids: Vec<u64>, count: usize, columns: Option<usize>) -> Self {
        match i32::try_from(count) {
            Ok(_) => Self::of::<i32, _>(ids.into_iter().map(|id| id as u32).collect::<Vec<_>>(), columns),
            Err(_) => Self::of::<i64, _>(ids, columns),
        }
    }
}

/// Each gives indices and distances; and offsets, unless every row has as many as `columns` says. Collective.
impl Job<'_> {
    pub fn arrays_of_rows<T: Real>(&self, rows: Rows<T>, columns: Option<usize>) -> Vec<Array> {
        let arrays = [Array::of::<i32, _>(rows.indices, columns), Array::of::<T, _>(rows.distances, columns)];
        arrays.into_iter().chain(rows.offsets.map(|offsets| self.offsets(&offsets))).collect()
    }

    pub fn arrays_of_found<T: Real>(&self, found: Found<T>, count: usize, columns: Option<usize>) -> Vec<Array> {
        let arrays = [Array::of_ids(found.ids, count, columns), Array::of::<T, _>(found.distances, columns)];
        arrays.into_iter().chain(columns.is_none().then(|| self.offsets(&found.offsets))).collect()
    }

    fn offsets(&self, own: &[u64]) -> Array {
        let before = self.world.total_before(own[own.len() - 1] as usize) as u64;
        let offsets = own[usize::from(!self.world.is_root())..].iter().map(|offset| before + offset);
        Array::of::<i64, _>(offsets.collect::<Vec<_>>(), None)
    }
}
