use std::io::Write;

use flate2::{Compression, write::GzEncoder};

use super::testing::{assert_refused, fixture, fixture_bytes, with_files};
use super::*;

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

#[test]
fn packing_encoding_and_line_ends_change_nothing() {
    for name in [
        "listings/ls-R.txt",
        "listings/inventory.csv",
        "listings/fsck-open.txt",
        "listings/oiv.xml",
    ] {
        let text = String::from_utf8(fixture_bytes(name)).unwrap();
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let plain = read_listing(&fixture(name), None).unwrap();
        for bytes in [gzipped(text.as_bytes()), windows.into_bytes(), utf16] {
            let listing =
                with_files(&[("listing", bytes)], |paths| read_listing(&paths[0], None)).unwrap();
            assert_eq!(
                (&listing.inventory, &listing.notes),
                (&plain.inventory, &plain.notes),
                "{name}"
            );
        }
    }
}

#[test]
fn a_truncated_gzip_file_is_refused() {
    let packed = gzipped(&fixture_bytes("listings/ls-R.txt"));
    assert_refused(
        with_files(&[("cut.gz", &packed[..packed.len() - 4])], |paths| {
            read_listing(&paths[0], None)
        }),
        "cut short",
    );
}

#[test]
fn endless_lines_and_nesting_are_refused() {
    let endless = [b"path,size\n".as_slice(), &vec![b'x'; source::MAX_LINE + 1]].concat();
    assert_refused(
        with_files(&[("long", endless)], |paths| read_listing(&paths[0], None)),
        "limit of 64 MiB",
    );
    assert_refused(
        with_files(&[("deep", "<a>".repeat(xml::MAX_DEPTH + 1))], read_conf),
        "limit of 64 levels",
    );
}

#[test]
fn local_directories_are_walked_depth_first_by_name() {
    with_files(&[("b", "22"), ("a/z", "1"), ("a.txt", "")], |paths| {
        let root = paths[0].parent().unwrap();
        let files = read_local(&[root.into()]).unwrap().inventory;
        let found = Vec::from_iter(
            (0..files.len()).map(|file| (files.path(file).into(), files.size(file))),
        );
        assert_eq!(
            found,
            [
                (paths[1].clone(), 1),
                (paths[2].clone(), 0),
                (paths[0].clone(), 2)
            ]
        );
        assert_refused(read_local(&[root.join("absent")]), "absent: cannot be read");
    });
}
