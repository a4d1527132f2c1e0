//! A few numbers that each cell of a list carries from step to step, and into checkpoints.

use anyhow::{Result, ensure};
use rheon_runtime::Record;
use rheon_runtime::device::simd::Float;
use rheon_runtime::device::{Buffer, Device};

/// Part of the checkpoint format.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Outlet = 1,
    Wall = 2,
    Slide = 3,
    Tracer = 4,
    Body = 5,
}

impl Kind {
    /// For a kind whose records are told apart by a number, not by their cell.
    pub fn numbered(self, number: u64) -> u64 {
        number << u8::BITS | self as u64
    }

    pub fn number_of(self, record: &Record) -> Option<u64> {
        (record.kind as u8 == self as u8).then_some(record.kind >> u8::BITS)
    }
}

pub struct Memory<T> {
    kind: Kind,
    /// Numbers in the whole grid, in the list's order.
    cells: Vec<u64>,
    /// How many of them are the block's own. The rest are ghosts.
    own: usize,
    width: usize,
    values: Buffer<T>,
}

impl<T: Float> Memory<T> {
    /// `Item` is the kernel's struct of up to three `T`.
    pub fn zeroed<Item>(device: &Device, kind: Kind, cells: Vec<u64>, own: usize) -> Result<Self> {
        let width = size_of::<Item>() / size_of::<T>();
        Ok(Self { kind, values: Buffer::zeroed(device, width * cells.len())?, cells, own, width })
    }

    pub fn pointer<Item>(&self) -> *mut Item {
        self.values.pointer().cast()
    }

    pub fn records(&self, device: &Device) -> Result<Vec<Record>> {
        let record = |(&cell, values): (&u64, &[T])| {
            let values =
                std::array::from_fn(|n| values.get(n).map_or(0., |value| rheon_kernels::Scalar::to_f64(*value)));
            Record { cell, kind: self.kind as u64, values }
        };
        Ok(self.cells[..self.own]
            .iter()
            .zip(self.values.read(device, self.values.len())?.chunks(self.width))
            .map(record)
            .collect())
    }

    /// `records` are sorted by kind and cell.
    pub fn restore(&self, device: &Device, records: &[Record]) -> Result<()> {
        let mut values = Vec::with_capacity(self.values.len());
        for &cell in &self.cells {
            let found = records.binary_search_by_key(&(self.kind as u64, cell), |record| (record.kind, record.cell));
            ensure!(found.is_ok(), "it lacks cell {cell}, of the kind {:?}", self.kind);
            values.extend(
                found.iter().flat_map(|&index| &records[index].values[..self.width]).map(|&value| T::from_f64(value)),
            );
        }
        self.values.write(device, &values)
    }
}
