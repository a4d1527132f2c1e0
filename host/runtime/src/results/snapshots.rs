//! From the solver's state to the writer thread, through a bounded number of host buffers.

use super::piecewise::Piecewise;
use super::writer::{Job, Snapshot, WriterThread, Written};
use crate::case::{Grid, Output, PointOutput};
use crate::checkpoint::Series;
use crate::decomposition::Decomposition;
use crate::device::{Buffer, HostBuffer, Queue};
use crate::{Field, Place, Solver, Target};
use anyhow::Result;
use rheon_io::{Array, Dataset, PointDataset, PointFrame};
use rheon_kernels::grid::Samples;
use std::ops::Range;
use std::path::Path;

/// Buffers for each output. With both in use, the solver waits for the writer.
pub const FRAMES_IN_FLIGHT: usize = 2;

pub struct Snapshots<'a> {
    place: Place<'a>,
    streams: Vec<Stream>,
    /// How many frames the writer has of each dataset of points.
    points_in_flight: Vec<usize>,
    /// Where a GPU derives fields, before they are copied to the host.
    staging: Buffer<u8>,
    writer: WriterThread,
    /// Takes the fields in place of the thread, if the grid is in these pieces and not in memory.
    piecewise: Option<(Piecewise, &'a Decomposition)>,
}

struct Stream {
    arrays: Arrays,
    idle: Vec<HostBuffer>,
    in_flight: usize,
}

/// Fields at some samples, laid one component after another in a buffer.
pub struct Arrays {
    samples: Samples,
    components: Vec<(Field, usize)>,
    pub ranges: Vec<Range<usize>>,
}

impl Arrays {
    pub fn new(fields: &[Field], samples: Samples) -> Self {
        let components: Vec<_> =
            fields.iter().flat_map(|field| (0..field.components()).map(|number| (field.clone(), number))).collect();
        let mut end = 0usize;
        let mut next = |(field, _): &(Field, usize)| {
            let start = end.next_multiple_of(size_of::<f64>());
            end = start + samples.total() * field.element.bytes();
            start..end
        };
        Self { samples, ranges: components.iter().map(&mut next).collect(), components }
    }

    pub fn bytes(&self) -> usize {
        self.ranges.last().map_or(0, |range| range.end)
    }

    /// # Safety
    /// `buffer` must be device memory of `self.bytes()`, live until the main queue has done the work.
    pub unsafe fn fill(&self, solver: &mut dyn Solver, buffer: *mut u8) -> Result<()> {
        let targets = self.components.iter().zip(&self.ranges).map(|((field, component), range)| Target {
            field: &field.name,
            component: *component,
            values: buffer.wrapping_add(range.start),
        });
        // SAFETY: the caller's promise.
        unsafe { solver.observe(self.samples, &targets.collect::<Vec<_>>()) }
    }
}

fn describe(field: &Field) -> impl Iterator<Item = Array> {
    field.arrays().map(|name| Array { name, unit: field.unit.clone(), element: field.element })
}

impl<'a> Snapshots<'a> {
    pub fn new(place: Place<'a>, folder: &Path, pieces: Option<&'a Decomposition>) -> Result<Self> {
        let writer = WriterThread::start(folder.into(), place.world.duplicate(), place.device.fence(Queue::Output)?)?;
        Ok(Self {
            place,
            streams: Vec::new(),
            points_in_flight: Vec::new(),
            staging: Buffer::zeroed(place.device, 0)?,
            writer,
            piecewise: pieces.map(|pieces| (Piecewise::new(folder), pieces)),
        })
    }

    /// Starts an output's dataset, and returns its number.
    pub fn open(
        &mut self,
        output: &Output,
        series: &Series,
        grid: &Grid,
        attributes: Vec<(String, String)>,
    ) -> Result<usize> {
        let Place { device, decomposition, .. } = self.place;
        let split = self.piecewise.as_ref().map_or(decomposition, |(_, pieces)| pieces);
        let dataset = Dataset {
            name: output.name.clone(),
            format: series.format,
            settings: output.settings.clone(),
            points: output.cut.0.count,
            origin: grid.centre(output.cut.0.first),
            spacing: grid.cell_size * output.cut.0.stride as f64,
            arrays: output.fields.iter().flat_map(describe).collect(),
            pieces: split.blocks().map(|block| output.cut.piece(&block.region)).collect(),
            attributes,
        };
        if let Some((piecewise, _)) = &mut self.piecewise {
            return Ok(piecewise.open(output, dataset, series.frames));
        }
        let arrays = Arrays::new(&output.fields, output.cut.within(&self.place.block().region));
        if device.is_gpu() && self.staging.len() < arrays.bytes() {
            self.staging = Buffer::zeroed(device, 0)?;
            self.staging = Buffer::zeroed(device, arrays.bytes())?;
        }
        self.writer.send(Job::Open(dataset, series.frames))?;
        self.streams.push(Stream { arrays, idle: Vec::new(), in_flight: 0 });
        Ok(self.streams.len() - 1)
    }

    /// Starts the next dataset of points.
    pub fn open_points(
        &mut self,
        output: &PointOutput,
        series: &Series,
        attributes: Vec<(String, String)>,
    ) -> Result<()> {
        let arrays = output.fields.iter().flat_map(describe).collect();
        let dataset = PointDataset {
            name: output.name.clone(),
            set: output.set.name.into(),
            format: series.format,
            arrays,
            attributes,
            compress: output.compress,
            triangles: output.analysis.as_ref().map_or(Vec::new(), |analysis| analysis.triangles().into()),
        };
        self.points_in_flight.push(0);
        self.writer.send(Job::OpenPoints(dataset, series.frames))
    }

    /// Takes back the buffers that have been written, and reports a writer that has failed.
    pub fn poll(&mut self) -> Result<()> {
        while let Some(written) = self.writer.poll()? {
            self.recycle(written);
        }
        Ok(())
    }

    /// Waits until the dataset has a buffer to spare.
    pub fn make_room(&mut self, dataset: usize) -> Result<()> {
        self.wait_while(|this| this.piecewise.is_none() && this.streams[dataset].in_flight == FRAMES_IN_FLIGHT)
    }

    pub fn make_room_for_points(&mut self, dataset: usize) -> Result<()> {
        self.wait_while(|this| this.points_in_flight[dataset] == FRAMES_IN_FLIGHT)
    }

    fn wait_while(&mut self, is_full: impl Fn(&Self) -> bool) -> Result<()> {
        self.poll()?;
        while is_full(self) {
            let written = self.writer.wait()?;
            self.recycle(written);
        }
        Ok(())
    }

    /// Hands the present state to the writer. On a GPU the host waits for neither the fields nor their copy.
    pub fn take(&mut self, dataset: usize, solver: &mut dyn Solver, step: u64, time: f64) -> Result<()> {
        if let Some((piecewise, _)) = &mut self.piecewise {
            return piecewise.write(dataset, solver, self.place.device, step, time);
        }
        self.make_room(dataset)?;
        let (device, stream) = (self.place.device, &mut self.streams[dataset]);
        let bytes = stream.arrays.bytes();
        let buffer = stream.idle.pop().map_or_else(|| HostBuffer::new(device, bytes), Ok)?;
        // SAFETY: both buffers hold the arrays. The queues' order keeps one snapshot at a time in the staging
        // buffer, and the writer waits for the fence.
        unsafe {
            if device.is_gpu() {
                device.order(Queue::Output, Queue::Main)?;
                stream.arrays.fill(solver, self.staging.pointer())?;
                device.order(Queue::Main, Queue::Output)?;
                device.copy(Queue::Output, self.staging.pointer(), buffer.pointer(), bytes)?;
            } else {
                stream.arrays.fill(solver, buffer.pointer())?;
            }
        }
        stream.in_flight += 1;
        let (arrays, copied) = (stream.arrays.ranges.clone(), device.fence(Queue::Output)?);
        self.writer.send(Job::Write(Snapshot { dataset, step, time, buffer, arrays, copied }))
    }

    /// Hands the root's points to the writer. Collective.
    pub fn take_points(&mut self, dataset: usize, frame: PointFrame) -> Result<()> {
        self.make_room_for_points(dataset)?;
        self.points_in_flight[dataset] += 1;
        self.writer.send(Job::WritePoints(dataset, frame))
    }

    /// Waits until every frame so far is on the disk.
    pub fn sync(&mut self) -> Result<()> {
        self.piecewise.iter_mut().try_for_each(|(piecewise, _)| piecewise.sync())?;
        self.writer.sync()
    }

    /// Waits for the writer, and closes the datasets.
    pub fn finish(&mut self) -> Result<()> {
        self.piecewise.iter_mut().try_for_each(|(piecewise, _)| piecewise.finish())?;
        self.writer.finish()
    }

    fn recycle(&mut self, written: Written) {
        match written {
            Written::Fields(snapshot) => {
                let stream = &mut self.streams[snapshot.dataset];
                stream.in_flight -= 1;
                stream.idle.push(snapshot.buffer);
            }
            Written::Points(dataset) => self.points_in_flight[dataset] -= 1,
        }
    }
}
