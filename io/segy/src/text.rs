//! The textual headers.

use crate::field::TEXT;
use ebcdic::ebcdic::Ebcdic;

const CARD: usize = 80;
/// The last two of the 40 cards are prescribed.
const FREE_CARDS: usize = 38;

/// Forty EBCDIC cards. Long lines wrap, what finds no room is dropped, and characters beyond ASCII become `?`.
pub fn compose<'a>(lines: impl Iterator<Item = &'a str>, is_revision_2: bool) -> [u8; TEXT] {
    let mut cards = Vec::new();
    for line in lines.flat_map(|text| text.split('\n')) {
        let printable = |letter| if matches!(letter, ' '..='~') { letter } else { '?' };
        let mut rest: String = line.trim_end().chars().map(printable).collect();
        while rest.len() > CARD - 4 {
            cards.push(rest.drain(..CARD - 4).collect());
        }
        cards.push(rest);
    }
    cards.resize(FREE_CARDS, String::new());
    cards.extend([if is_revision_2 { "SEG-Y_REV2.0" } else { "SEG Y REV1" }, "END TEXTUAL HEADER"].map(String::from));
    let ascii: String = cards.iter().zip(1..).map(|(card, number)| format!("C{number:2} {card:76}")).collect();
    let mut text = [0; TEXT];
    Ebcdic::ascii_to_ebcdic(ascii.as_bytes(), &mut text, TEXT, true);
    text
}

/// Whether a record is the `((SEG: EndText))` stanza.
pub fn is_end(record: &[u8; TEXT]) -> bool {
    begins(&record[..CARD], b"((SEG:ENDTEXT))") || begins(&record[..CARD], b"((ENDTEXT))")
}

/// Whether an additional trace header bears the name of the standard's extension 1.
pub fn is_extension_1(header: &[u8]) -> bool {
    begins(&header[232..], b"SEG00001")
}

/// Whether `text`, in ASCII or EBCDIC, begins with `name`. Case and spaces do not count.
fn begins(text: &[u8], name: &[u8]) -> bool {
    let decoded = &mut [0; CARD][..text.len()];
    Ebcdic::ebcdic_to_ascii(text, decoded, text.len(), true, false);
    [text, decoded].iter().any(|text| {
        let letters = text.iter().filter(|&&letter| letter != b' ').map(u8::to_ascii_uppercase);
        letters.take(name.len()).eq(name.iter().copied())
    })
}
