//! PNG images, decoded a slice at a time. A pixel's value is its grey over white, up to 255, or 65535 at 16 bits.

use super::solid::Census;
use super::{Image, Layer, has_extension};
use crate::Error;
use crate::error::{Cause, refuse};
use crate::mapped::map;
use memmap2::Mmap;
use png::{BitDepth, Decoder, Reader, Transformations};
use rayon::prelude::*;
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

const MOST_PIXELS: usize = 1 << 28;

pub struct Slices {
    slices: Vec<Slice>,
    flat: bool,
}

struct Slice {
    path: PathBuf,
    file: Mmap,
    format: Format,
}

#[derive(Clone, Copy, PartialEq)]
struct Format {
    width: usize,
    height: usize,
    bytes_per_sample: usize,
}

impl Slices {
    pub fn mask(path: &Path) -> Result<Self, Error> {
        Ok(Self { slices: vec![Slice::open(path)?], flat: true })
    }

    pub fn stack(folder: &Path) -> Result<Self, Error> {
        let paths = slice_paths(folder).map_err(|cause| Error::new(folder, cause))?;
        let slices = paths.iter().map(|path| Slice::open(path)).collect::<Result<Vec<_>, _>>()?;
        let first = slices.first().ok_or_else(|| Error::new(folder, "the folder holds no .png files"))?;
        if let Some(odd) = slices.iter().find(|slice| slice.format != first.format) {
            let cause = format!("this slice has {}, but {} has {}", odd.format, first.path.display(), first.format);
            return Err(Error::new(&odd.path, cause));
        }
        Ok(Self { slices, flat: false })
    }

    pub fn white(&self) -> f64 {
        self.slices[0].format.white() as f64
    }
}

/// In the order of their numbers, without the hidden files that macOS leaves.
fn slice_paths(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| has_extension(path, "png") && !name(path).starts_with('.'));
    // Every rank must break ties in the same way.
    paths.sort_by(|a, b| natord::compare_ignore_case(&name(a), &name(b)).then_with(|| a.cmp(b)));
    Ok(paths)
}

impl Image for Slices {
    fn size(&self) -> [usize; 3] {
        let Format { width, height, .. } = self.slices[0].format;
        [width, height, self.slices.len()]
    }

    fn is_flat(&self) -> bool {
        self.flat
    }

    fn census(&self) -> Result<Census, Error> {
        let census = |slice: &Slice| {
            let greys = slice.greys().map_err(|cause| Error::new(&slice.path, cause))?;
            Ok(Census::of(greys.into_iter().map(f64::from)))
        };
        // Gathered first, so that every rank names the same bad slice.
        let each: Vec<Result<_, Error>> = self.slices.par_iter().map(census).collect();
        each.into_iter().try_fold(Census::default(), |all, one| Ok(all.merged(one?)))
    }

    fn layer(&self, z: usize) -> Layer<'_> {
        let Format { width, height, .. } = self.slices[z].format;
        let greys = self.slices[z].greys().expect("the census decoded this slice");
        Box::new(move |x, y| greys[x + width * (height - 1 - y)].into())
    }
}

impl Slice {
    fn open(path: &Path) -> Result<Self, Error> {
        let file = map(path).map_err(|cause| Error::new(path, cause))?;
        let format = Format::of(&file).map_err(|cause| Error::new(path, cause))?;
        Ok(Self { path: path.into(), file, format })
    }

    /// From the top row down.
    fn greys(&self) -> Result<Vec<u16>, Cause> {
        let mut reader = reader(&self.file)?;
        let mut bytes = vec![0; reader.output_buffer_size().ok_or("the image is too large")?];
        let channels = reader.next_frame(&mut bytes).map_err(damaged)?.color_type.samples();
        let (width, white) = (self.format.bytes_per_sample, self.format.white());
        if channels * width == 1 {
            return Ok(bytes.into_iter().map(u16::from).collect());
        }
        let grey = |pixel: &[u8]| {
            let sample =
                |at: usize| pixel[at * width..][..width].iter().fold(0, |high, &low| high << 8 | u64::from(low));
            // The luma of ITU-R BT.601.
            let luma = if channels < 3 {
                sample(0)
            } else {
                (299 * sample(0) + 587 * sample(1) + 114 * sample(2) + 500) / 1000
            };
            let opacity = if channels % 2 == 0 { sample(channels - 1) } else { white };
            (white - (white - luma) * opacity / white) as u16
        };
        Ok(bytes.chunks_exact(channels * width).map(grey).collect())
    }
}

fn reader(file: &[u8]) -> Result<Reader<Cursor<&[u8]>>, Cause> {
    let mut decoder = Decoder::new(Cursor::new(file));
    decoder.set_transformations(Transformations::EXPAND);
    decoder.read_info().map_err(damaged)
}

fn damaged(cause: png::DecodingError) -> Cause {
    format!("the PNG is cut short or damaged: {cause}").into()
}

impl Format {
    fn of(file: &[u8]) -> Result<Self, Cause> {
        let reader = reader(file)?;
        let (width, height) = (reader.info().width as usize, reader.info().height as usize);
        if width * height > MOST_PIXELS {
            refuse!("the image has {width} x {height} pixels, and the limit is {MOST_PIXELS}");
        }
        Ok(Self { width, height, bytes_per_sample: if reader.info().bit_depth == BitDepth::Sixteen { 2 } else { 1 } })
    }

    fn white(self) -> u64 {
        (1 << (8 * self.bytes_per_sample)) - 1
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} x {} pixels of {} bits", self.width, self.height, 8 * self.bytes_per_sample)
    }
}
