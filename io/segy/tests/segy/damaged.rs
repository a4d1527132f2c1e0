//! Damaged files are refused by name, and none causes a panic.

use crate::{Edit, REVISION_2, STRIDE, edited, plain, read};
use rheon_segy::Reader;

/// Checks the first error from opening a file and reading all of it.
#[track_caller]
fn assert_refused(file: &[u8], words: &str) {
    let error = read(file).and_then(|file| file.interval.and(file.headers.into_iter().try_for_each(|it| it.map(drop))));
    let message = error.expect_err(words).to_string();
    assert!(message.contains("-line.sgy: ") && message.contains(words), "{message}");
}

#[test]
fn a_bad_field_is_named() {
    let second = 3600 + STRIDE;
    let cases: &[(&[Edit], &str)] = &[
        (&[(3225, &[0, 4])], "sample format code (bytes 3225-3226) is 4"),
        (&[(3225, &[0, 3])], "sample format code (bytes 3225-3226) = 3 is wrong"),
        (&[(3297, &[2, 1, 4, 3])], "byte order marker (bytes 3297-3300)"),
        (&[(3221, &[0xff; 2])], "(bytes 3221-3222) is 65535, but the file's size fits trace 1's"),
        (&[(3221, &[0; 2]), (3600 + 115, &[0; 2])], "(bytes 3221-3222) is 0, and so is trace 1's"),
        // Two traces of this length fill the file exactly, and so does one of the next.
        (&[(3221, &[0, 75]), (3225, &[0, 3])], "trace 1: number of samples (bytes 115-116) is 5"),
        (&[(3221, &[0, 135])], "trace 1: number of samples (bytes 115-116) is 5"),
        (&[(3217, &[0; 2]), (3600 + 117, &[0; 2])], "no sample interval: sample interval (bytes 3217-3218) is 0"),
        (&[(3217, &[0, 9])], "(bytes 3217-3218) is 9, and trace 1's sample interval (bytes 117-118) is 2000"),
        (&[(3505, &[0x7f, 0xff])], "(bytes 3505-3506) is 32767"),
        (&[(3505, &[0xff, 0xfe])], "(bytes 3505-3506) is -2"),
        (&[(3505, &[0xff; 2])], "(bytes 3505-3506) is -1, but no ((SEG: EndText))"),
        (&[REVISION_2, (3269, &[0xff; 4])], "(bytes 3269-3272) is 4294967295"),
        (&[REVISION_2, (3273, &[0xff; 8])], "(bytes 3273-3280) is NaN"),
        (&[REVISION_2, (3507, &[0xff; 4])], "(bytes 3507-3510) is 4294967295"),
        (&[REVISION_2, (3513, &[0xff; 8])], "(bytes 3513-3520) is 18446744073709551615, but the file holds 3"),
        (&[REVISION_2, (3520, &[2])], "trace 3 is not counted"),
        (&[REVISION_2, (3521, &[0xff; 8])], "(bytes 3521-3528) is 18446744073709551615"),
        (&[REVISION_2, (3528, &[1])], "(bytes 3521-3528) is 1,"),
        (&[REVISION_2, (3529, &[0x7f; 4])], "(bytes 3529-3532) is 2139062143"),
        (&[REVISION_2, (3529, &[0xff; 4])], "(bytes 3529-3532) is -1"),
        (&[(second + 115, &[0, 6])], "trace 2: number of samples (bytes 115-116) is 6, but the file's traces have 5"),
        (&[(second + 89, &[0, 3])], "trace 2: coordinate units (bytes 89-90) is 3, degrees"),
    ];
    for (edits, words) in cases {
        assert_refused(&edited(plain(), edits), words);
    }
    // This count joins the traces in pairs, so each still begins with a header.
    let six = [&plain()[..], &plain()[3600..]].concat();
    assert_refused(&edited(six, &[(3221, &[0, 70])]), "trace 1: number of samples (bytes 115-116) is 5");
}

#[test]
fn a_truncated_file_names_the_trace() {
    let file = plain();
    for size in [0, 1, 3599] {
        assert_refused(&file[..size], "bytes 1-3600");
    }
    for size in (0..3 * STRIDE).filter(|&size| size == 0 || size % STRIDE != 0) {
        assert_refused(&file[..3600 + size], &format!("trace {} is cut short", size / STRIDE + 1));
    }
}

#[test]
fn what_is_no_file_is_named() {
    let folder = tempfile::tempdir().unwrap();
    for path in [folder.path(), &folder.path().join("absent.sgy")] {
        assert!(Reader::open(path).unwrap_err().to_string().starts_with(path.to_str().unwrap()));
    }
}

#[test]
fn no_mutation_panics() {
    let mut random = fastrand::Rng::with_seed(1);
    let fields = [3217..3227, 3255..3301, 3501..3533, 3600 + 29..3600 + 119, 3600 + 215..3600 + 217];
    let mut opened = 0;
    for _ in 0..10_000 {
        let mut file = edited(plain(), &[(3501, &[random.u8(..3)])]);
        file.resize(file.len() + [0, 0, 3200, 13 * 3200][random.usize(..4)], random.u8(..));
        for _ in 0..random.usize(1..5) {
            let (field, any) = (random.choice(&fields).unwrap(), random.u8(..));
            let bytes = [random.choice([0, 1, 2, 0x7f, 0x80, 0xff, any]).unwrap(); 8];
            file = edited(file, &[(random.usize(field.clone()), &bytes[..random.choice([1, 1, 2, 4, 8]).unwrap()])]);
        }
        if random.u8(..4) == 0 {
            file.truncate(random.usize(3500..file.len()));
        }
        opened += usize::from(read(&file).is_ok());
    }
    assert!(opened > 1000, "only {opened} got past the binary header");
}
