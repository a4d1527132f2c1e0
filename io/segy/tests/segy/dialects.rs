//! Valid files that the writer never makes.

use crate::{Edit, REVISION_2, STRIDE, counting, edited, plain, read};
use rheon_segy::TraceHeader;

#[track_caller]
fn assert_reads_as_plain(file: Vec<u8>, edits: &[Edit]) {
    let file = read(&edited(file, edits)).unwrap();
    assert_eq!((file.interval.unwrap(), file.values), (0.002, counting(15)));
    assert!(file.headers.iter().all(Result::is_ok));
}

fn inserted(at: usize, bytes: &[u8]) -> Vec<u8> {
    let mut file = plain();
    file.splice(at..at, bytes.iter().copied());
    file
}

fn first_header(edits: &[Edit]) -> TraceHeader {
    read(&edited(plain(), edits)).unwrap().headers.remove(0).unwrap()
}

#[test]
fn every_format_is_read_in_both_byte_orders() {
    let minus_two = [0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xfe];
    let cases: [(u8, &[u8], f32); _] = [
        (1, &[0xc2, 0x76, 0xa0, 0], -118.625),
        (1, &[0x46, 0, 0, 3], 3.),
        (1, &[0x7f, 0xff, 0xff, 0xff], f32::INFINITY),
        (1, &[0, 0x10, 0, 0], 0.),
        (2, &minus_two[4..], -2.),
        (3, &minus_two[6..], -2.),
        (5, &1.5f32.to_be_bytes(), 1.5),
        (6, &1.5f64.to_be_bytes(), 1.5),
        (7, &minus_two[5..], -2.),
        (8, &minus_two[7..], -2.),
        (9, &minus_two, -2.),
        (10, &[0x80, 0, 0, 0], 2f32.powi(31)),
        (11, &minus_two[6..], 65_534.),
        (12, &[0x80, 0, 0, 0, 0, 0, 0, 0], 2f32.powi(63)),
        (15, &minus_two[5..], 16_777_214.),
        (16, &minus_two[7..], 254.),
    ];
    for (code, sample, value) in cases {
        for (is_little, is_marked) in [(false, false), (false, true), (true, false), (true, true)] {
            let order = |bytes: &[u8]| if is_little { bytes.iter().rev().copied().collect() } else { bytes.to_vec() };
            let marker = order(if is_marked { &[1, 2, 3, 4] } else { &[] });
            let head = edited(vec![0; 3840], &[(3221, &order(&[0, 2])), (3225, &order(&[0, code])), (3297, &marker)]);
            assert_eq!(read(&[head, order(sample).repeat(2)].concat()).unwrap().values, [value; 2], "format {code}");
        }
    }
}

#[test]
fn extended_texts_and_trailers_are_passed_over() {
    let texts = || inserted(3600, &[b' '; 6400]);
    assert_reads_as_plain(texts(), &[(3505, &[0, 2])]);
    let ebcdic = b"\x4d\x4d\xe2\xc5\xc7\x7a\x40\xc5\x95\x84\xe3\x85\xa7\xa3\x5d\x5d";
    for end in [b"((SEG: EndText))", b"((seg:endtext)) ", ebcdic] {
        assert_reads_as_plain(texts(), &[(3505, &[0xff; 2]), (6801, end)]);
    }
    assert_reads_as_plain(inserted(3600, &[7; 13]), &[REVISION_2, (3521, &3613u64.to_be_bytes())]);
    let trailed = || [plain(), vec![b' '; 3200]].concat();
    assert_reads_as_plain(trailed(), &[REVISION_2, (3532, &[1])]);
    assert_reads_as_plain(trailed(), &[REVISION_2, (3520, &[3]), (3529, &[0xff; 4])]);
}

#[test]
fn one_header_is_enough_for_the_samples_and_interval() {
    assert_reads_as_plain(plain(), &[(3217, &[0; 2]), (3221, &[0; 2])]);
    assert_reads_as_plain(plain(), &[(3600 + 115, &[0; 4])]);
    assert_reads_as_plain(plain(), &[(3217, &[0xff, 0xfe])]);
}

#[test]
fn a_count_from_before_cropping_is_ignored() {
    for count in [[0, 2], [0, 9], [0, 70]] {
        assert_reads_as_plain(plain(), &[0, 1, 2].map(|trace| (3600 + trace * STRIDE + 115, &count[..])));
    }
}

#[test]
fn bytes_that_a_revision_leaves_unassigned_are_ignored() {
    assert_reads_as_plain(plain(), &[(3261, &[0x55; 240]), (3507, &[0x55; 94])]);
    assert_eq!(first_header(&[(3501, &[0]), (3600 + 109, &[0, 8]), (3600 + 215, &[0x55; 2])]).delay, 0.008);
}

#[test]
fn additional_trace_headers_are_passed_over_or_override() {
    let extension =
        edited(vec![0; 240], &[(41, &2f64.to_be_bytes()), (97, &0.125f64.to_be_bytes()), (233, b"SEG00001")]);
    let mut file = edited(plain(), &[(3600 + 41, &(-30_000i32).to_be_bytes())]);
    for at in [2, 1, 0].map(|trace| 3840 + trace * STRIDE) {
        file.splice(at..at, extension.iter().copied());
    }
    let versions: [[Edit; 2]; 2] = [[REVISION_2, (3507, &[0, 0, 0, 1])], [(3501, &[2, 1]), (3507, &[0, 1, 0, 9])]];
    for edits in versions {
        assert_reads_as_plain(file.clone(), &edits);
        let header = read(&edited(file.clone(), &edits)).unwrap().headers.remove(0).unwrap();
        assert_eq!((header.source, header.receiver), ([0.125, 0., 0.], [0., 0., 5.]));
    }
}

#[test]
fn scalars_feet_and_elevations_give_metres_downwards() {
    let heights = [5i32, 30, 10].map(i32::to_be_bytes);
    let scalars_and_x = [0, 0, 0, 100, 0, 0, 0, 7];
    let header = first_header(&[(3256, &[2]), (3600 + 41, heights.as_flattened()), (3600 + 69, &scalars_and_x)]);
    assert_eq!(header.source, [700. * 0.3048, 0., 10. * 0.3048 - 30. * 0.3048]);
    assert_eq!(header.receiver, [0., 0., -5. * 0.3048]);
}

#[test]
fn only_plain_data_and_components_are_live() {
    for code in -1i16..45 {
        let header = first_header(&[(3600 + 29, &code.to_be_bytes())]);
        assert_eq!(header.is_live, matches!(code, 0 | 1 | 11..=14));
        assert_eq!(header.component.is_some(), matches!(code, 11..=14));
    }
}
