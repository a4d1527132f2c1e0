//! Values as VTK's XML spells them.

/// Numbers with spaces between. `Debug` keeps every bit of a float, and uses an exponent where that is shorter.
pub fn list<T: std::fmt::Debug>(numbers: impl IntoIterator<Item = T>) -> String {
    numbers.into_iter().map(|number| format!("{number:?}")).collect::<Vec<_>>().join(" ")
}

pub const BYTE_ORDER: &str = if cfg!(target_endian = "little") { "LittleEndian" } else { "BigEndian" };

/// The start of a file, up to and including the root element's opening tag.
pub fn prologue(kind: &str) -> String {
    prologue_with(kind, "")
}

/// The same, with more attributes on the root element.
pub fn prologue_with(kind: &str, more: &str) -> String {
    format!(
        "<?xml version=\"1.0\"?>\n\
         <VTKFile type=\"{kind}\" version=\"1.0\" byte_order=\"{BYTE_ORDER}\" header_type=\"UInt64\"{more}>\n"
    )
}
