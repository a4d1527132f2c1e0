//! The calls to HDF5 that `hdf5-metno` has no safe form of. The library serves one thread at a time.

use super::{Element, Kind};
use hdf5::dataset::DatasetCreate;
use hdf5::sync::sync;
use hdf5::types::{TypeDescriptor, VarLenUnicode};
use hdf5::{Dataset, Dataspace, Datatype, Location, Result, h5check};
use hdf5_sys::h5::{H5free_memory, herr_t};
use hdf5_sys::h5a::{H5Acreate2, H5Aread, H5Awrite};
use hdf5_sys::h5d::{H5Dread, H5Dread_chunk1, H5Dwrite, H5Dwrite_chunk};
use hdf5_sys::h5i::hid_t;
use hdf5_sys::h5p::{H5P_DEFAULT, H5Pget_virtual_count, H5Pget_virtual_dsetname, H5Pget_virtual_filename};
use hdf5_sys::h5s::{H5S_seloper_t, H5Sselect_hyperslab};
use hdf5_sys::h5t::{H5T_class_t, H5T_sign_t, H5T_str_t, H5Tget_class, H5Tget_sign, H5Tget_strpad, H5Tis_variable_str};
use std::ffi::{CStr, CString, c_char, c_void};
use std::ops::Range;
use std::ptr::{null, null_mut};

unsafe extern "C" {
    /// As in `H5Dpublic.h`. The bindings' own ways to a chunk's size walk the whole index.
    fn H5Dget_chunk_storage_size(dataset: hid_t, corner: *const u64, bytes: *mut u64) -> herr_t;
}

/// None for a compound, a reference and the like.
pub fn element_of(stored: &Datatype) -> Option<Element> {
    // SAFETY: the handle is live, and the lock is held.
    let class = sync(|| unsafe { H5Tget_class(stored.id()) });
    // SAFETY: as above.
    let is_signed = || sync(|| unsafe { H5Tget_sign(stored.id()) }) == H5T_sign_t::H5T_SGN_2;
    Some(match (class, stored.size()) {
        (H5T_class_t::H5T_ENUM, 1) if matches!(stored.to_descriptor(), Ok(TypeDescriptor::Boolean)) => Element::Bool,
        (H5T_class_t::H5T_INTEGER | H5T_class_t::H5T_ENUM, bytes @ 1..=8) => {
            let (signed, unsigned) = match bytes {
                1 => (Element::I8, Element::U8),
                2 => (Element::I16, Element::U16),
                3 | 4 => (Element::I32, Element::U32),
                _ => (Element::I64, Element::U64),
            };
            if is_signed() { signed } else { unsigned }
        }
        (H5T_class_t::H5T_FLOAT, 2 | 4) => Element::F32,
        (H5T_class_t::H5T_FLOAT, 8) => Element::F64,
        (H5T_class_t::H5T_STRING, _) => Element::Text,
        _ => return None,
    })
}

pub fn native_type(element: Element) -> Result<Datatype> {
    match element {
        Element::Bool => Datatype::from_type::<bool>(),
        Element::U8 => Datatype::from_type::<u8>(),
        Element::U16 => Datatype::from_type::<u16>(),
        Element::U32 => Datatype::from_type::<u32>(),
        Element::U64 => Datatype::from_type::<u64>(),
        Element::I8 => Datatype::from_type::<i8>(),
        Element::I16 => Datatype::from_type::<i16>(),
        Element::I32 => Datatype::from_type::<i32>(),
        Element::I64 => Datatype::from_type::<i64>(),
        Element::F32 => Datatype::from_type::<f32>(),
        Element::F64 => Datatype::from_type::<f64>(),
        Element::Text => Datatype::from_type::<VarLenUnicode>(),
    }
}

fn is_varying_text(stored: &Datatype) -> bool {
    // SAFETY: the handle is live, and the lock is held.
    sync(|| unsafe { H5Tis_variable_str(stored.id()) }) > 0
}

/// The spaces of some whole rows, in memory and in the file.
fn spaces(dataset: &Dataset, kind: &Kind, rows: &Range<usize>) -> Result<(Dataspace, Dataspace)> {
    let (shape, in_file) = (kind.shape(rows.len()), dataset.space()?);
    assert_eq!(in_file.ndim(), shape.len(), "the kind is this dataset's");
    let count: Vec<_> = shape.iter().map(|&side| side as u64).collect();
    let mut start = vec![0; shape.len()];
    start[0] = rows.start as u64;
    // SAFETY: `start` and `count` have an entry for each dimension.
    sync(|| unsafe {
        let set = H5S_seloper_t::H5S_SELECT_SET;
        h5check(H5Sselect_hyperslab(in_file.id(), set, start.as_ptr(), null(), count.as_ptr(), null()))
    })?;
    Ok((Dataspace::try_new(shape)?, in_file))
}

/// Fills `into` with rows as values of the type `wanted`.
fn read<T>(dataset: &Dataset, kind: &Kind, rows: Range<usize>, wanted: &Datatype, into: &mut [T]) -> Result<()> {
    assert_eq!(size_of_val(into), rows.len() * kind.width() * wanted.size());
    let (memory, file) = spaces(dataset, kind, &rows)?;
    let buffer = into.as_mut_ptr().cast::<c_void>();
    // SAFETY: the buffer has the size of the selection. `T` is a byte, or the pointer that `wanted` describes.
    sync(|| h5check(unsafe { H5Dread(dataset.id(), wanted.id(), memory.id(), file.id(), H5P_DEFAULT, buffer) }))?;
    Ok(())
}

/// Through the library's own filters and conversions.
pub fn read_numbers(dataset: &Dataset, kind: &Kind, rows: Range<usize>, into: &mut [u8]) -> Result<()> {
    assert!(kind.element != Element::Text);
    read(dataset, kind, rows, &native_type(kind.element)?, into)
}

pub fn read_texts(dataset: &Dataset, kind: &Kind, rows: Range<usize>) -> Result<Vec<CString>> {
    let (stored, count) = (dataset.dtype()?, rows.len() * kind.width());
    if !is_varying_text(&stored) {
        let mut bytes = vec![0u8; count * stored.size()];
        read(dataset, kind, rows, &stored, &mut bytes)?;
        // SAFETY: the handle is live, and the lock is held.
        let has_spaces = sync(|| unsafe { H5Tget_strpad(stored.id()) }) == H5T_str_t::H5T_STR_SPACEPAD;
        let text = |padded: &[u8]| {
            let text = padded.split(|&byte| byte == 0).next().unwrap_or_default();
            CString::new(if has_spaces { text.trim_ascii_end() } else { text })
        };
        return Ok(bytes.chunks(stored.size()).map(|padded| text(padded).expect("it has no NUL")).collect());
    }
    let mut pointers = vec![null_mut::<c_char>(); count];
    read(dataset, kind, rows, &stored, &mut pointers)?;
    // SAFETY: the library allocated each as a C string, and left it to us.
    Ok(sync(|| pointers.into_iter().map(|pointer| unsafe { claim(pointer) }).collect()))
}

/// # Safety
/// `pointer` is null, or a C string that HDF5 allocated and nothing else will free.
unsafe fn claim(pointer: *mut c_char) -> CString {
    if pointer.is_null() {
        return CString::default();
    }
    // SAFETY: the caller's promise.
    unsafe {
        let text = CStr::from_ptr(pointer).to_owned();
        H5free_memory(pointer.cast());
        text
    }
}

pub fn write_texts(dataset: &Dataset, kind: &Kind, rows: Range<usize>, texts: &[CString]) -> Result<()> {
    assert_eq!(texts.len(), rows.len() * kind.width());
    let ((memory, file), text) = (spaces(dataset, kind, &rows)?, native_type(Element::Text)?);
    let pointers: Vec<_> = texts.iter().map(|text| text.as_ptr()).collect();
    let buffer = pointers.as_ptr().cast();
    // SAFETY: there is a live C string for each selected value.
    sync(|| h5check(unsafe { H5Dwrite(dataset.id(), text.id(), memory.id(), file.id(), H5P_DEFAULT, buffer) }))?;
    Ok(())
}

/// HDF5 allows no more dimensions.
const MOST_DIMENSIONS: usize = 32;

fn corner(row: usize, column: usize) -> [u64; MOST_DIMENSIONS] {
    let mut corner = [0; MOST_DIMENSIONS];
    corner[..2].copy_from_slice(&[row as u64, column as u64]);
    corner
}

/// Appends a chunk as it is stored, and returns the mask of the filters that it skipped. None if it is not found,
/// cannot be read, or has more than `most` bytes.
pub fn read_chunk(dataset: &Dataset, row: usize, column: usize, most: usize, into: &mut Vec<u8>) -> Option<u32> {
    let (corner, mut bytes, mut skipped_filters) = (corner(row, column), 0, 0);
    // SAFETY: the corner has an entry for any dimension. The vector has room for the size that the library gave,
    // and takes that length only once it is filled.
    sync(|| unsafe {
        if H5Dget_chunk_storage_size(dataset.id(), corner.as_ptr(), &mut bytes) < 0
            || !(1..=most as u64).contains(&bytes)
        {
            return None;
        }
        into.reserve(bytes as usize);
        let end = into.spare_capacity_mut().as_mut_ptr().cast();
        (H5Dread_chunk1(dataset.id(), H5P_DEFAULT, corner.as_ptr(), &mut skipped_filters, end) >= 0).then(|| {
            into.set_len(into.len() + bytes as usize);
            skipped_filters
        })
    })
}

/// Stores a chunk that has passed through the dataset's filters.
pub fn write_chunk(dataset: &Dataset, row: usize, bytes: &[u8]) -> Result<()> {
    let (corner, buffer) = (corner(row, 0), bytes.as_ptr().cast());
    // SAFETY: the corner has an entry for any dimension, and the length is the buffer's.
    sync(|| h5check(unsafe { H5Dwrite_chunk(dataset.id(), H5P_DEFAULT, 0, corner.as_ptr(), bytes.len(), buffer) }))?;
    Ok(())
}

/// The file and the dataset of each part of a virtual dataset. The safe form fails on some of their selections.
pub fn virtual_sources(layout: &DatasetCreate) -> Result<Vec<[String; 2]>> {
    const LONGEST_PATH: usize = 4096;
    let mut count = 0;
    // SAFETY: the handle is live, and the lock is held.
    sync(|| h5check(unsafe { H5Pget_virtual_count(layout.id(), &mut count) }))?;
    let name = |get: unsafe extern "C" fn(hid_t, usize, *mut c_char, usize) -> isize, part: usize| -> Result<String> {
        let mut bytes = [0u8; LONGEST_PATH + 1];
        // SAFETY: as above, and the buffer has that length before its last NUL.
        sync(|| h5check(unsafe { get(layout.id(), part, bytes.as_mut_ptr().cast(), LONGEST_PATH) }))?;
        Ok(CStr::from_bytes_until_nul(&bytes).unwrap_or_default().to_string_lossy().into())
    };
    (0..count).map(|part| Ok([name(H5Pget_virtual_filename, part)?, name(H5Pget_virtual_dsetname, part)?])).collect()
}

/// Copies the attributes that are numbers or text, such as units.
pub fn copy_attributes(from: &Location, to: &Location) -> Result<()> {
    const MOST_BYTES: usize = 1 << 16;
    for name in from.attr_names()? {
        let original = from.attr(&name)?;
        let (stored, space, name) = (original.dtype()?, original.space()?, CString::new(name).unwrap_or_default());
        let bytes = space.size().saturating_mul(stored.size());
        if element_of(&stored).is_none() || bytes > MOST_BYTES {
            continue;
        }
        let mut words = vec![null_mut::<c_char>(); bytes.div_ceil(size_of::<usize>())];
        // SAFETY: the buffer holds the whole attribute in its own type. If that is varying text, each word is
        // a string for us to free.
        sync(|| unsafe {
            h5check(H5Aread(original.id(), stored.id(), words.as_mut_ptr().cast()))?;
            let copy = H5Acreate2(to.id(), name.as_ptr(), stored.id(), space.id(), H5P_DEFAULT, H5P_DEFAULT);
            let copy: hdf5::Attribute = hdf5::from_id(h5check(copy)?)?;
            let written = h5check(H5Awrite(copy.id(), stored.id(), words.as_ptr().cast()));
            if is_varying_text(&stored) {
                words.iter().for_each(|&word| drop(claim(word)));
            }
            written
        })?;
    }
    Ok(())
}
