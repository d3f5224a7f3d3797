//! Mapped files: marks, seals, recovery, and saves over them.

use std::fs;
use std::os::unix::fs::MetadataExt;

use bitsift::*;

use crate::support::*;
use crate::system::*;

#[test]
fn the_first_writer_marks_a_file_and_the_last_seals_it() {
    let sandbox = Sandbox::new();
    let path = sandbox.path("a");
    filter_of(0, &defaults()).save(&path).unwrap();
    let reader = Bloom::map(&path, MapMode::Read, &defaults()).unwrap();
    assert!(!is_marked(&path) && !reader.test(0));
    let first = Bloom::map(&path, MapMode::Write, &defaults()).unwrap();
    assert!(is_marked(&path));
    let second = filter_of(10, &in_file(&path));
    for view in [&reader, &first, &Bloom::load(&path, &defaults()).unwrap()] {
        assert!(view.equals(&second) && view.watermark() == 10);
    }
    drop(first);
    assert!(is_marked(&path));
    second.set(10).and(second.set_watermark(11)).and(second.flush()).unwrap();
    drop(second);
    assert!(fs::read(&path).unwrap() == saved(&filter_of(11, &defaults())) && reader.test(10));
}

#[test]
fn every_structure_keeps_what_is_written_through_a_mapping() {
    fn check<T: Structure>(make: impl Fn(&Options) -> Result<T>, add: impl Fn(&T, &[u64]) -> Result<()>) {
        let (sandbox, on_heap) = (Sandbox::new(), make(&defaults()).unwrap());
        let path = sandbox.path("a");
        for (options, step) in every_level().zip(1..) {
            let keys = Vec::from_iter((0..777).step_by(step));
            add(&make(&Options { level: options.level, ..in_file(&path) }).unwrap(), &keys).unwrap();
            add(&on_heap, &keys).unwrap();
            assert!(fs::read(&path).unwrap() == saved(&on_heap));
        }
    }
    check(|options| Bitmap::new(777, options), Bitmap::set_many);
    check(|options| Tally::new(777, options), Tally::add_many);
    check(|options| Tally::hashed(777, options), |tally, keys| tally.add_keys(&keys));
    check(|options| Bloom::new(777, 0.01, options), |filter, keys| filter.set_many(&keys));
    check(|options| Counting::new(777, 1e-6, options), |filter, keys| filter.set_many(&keys));
}

#[test]
fn open_or_create_leaves_any_other_file_alone() {
    let sandbox = Sandbox::new();
    let path = sandbox.path("a");
    let (bytes, options) = (saved(&filter_of(5, &in_file(&path))), in_file(&path));
    let others = [
        Bloom::new(50_001, 1e-6, &options),
        Bloom::new(50_000, 1e-5, &options),
        Bloom::new(50_000, 1e-6, &Options { seed: 1, ..options }),
        Bloom::with_bits(512, 1, &options),
    ];
    assert_eq!(others.map(cause), [Some(Cause::FileMismatch); 4]);
    assert_eq!(cause(Bitmap::new(9, &options)), Some(Cause::WrongStructure));
    assert!(fs::read(&path).unwrap() == bytes);
    fs::write(&path, "notes").unwrap();
    assert_eq!(cause(Bitmap::new(9, &options)), Some(Cause::NotBitsift));
    assert_eq!(fs::read(&path).unwrap(), b"notes");
}

#[test]
fn disk_space_is_reserved_at_the_start() {
    let sandbox = Sandbox::new();
    let bitmap = Bitmap::new(1 << 25, &in_file(&sandbox.path("a"))).unwrap();
    assert!(fs::metadata(sandbox.path("a")).unwrap().blocks() * 512 >= bitmap.saved_size());
}

#[test]
fn a_mark_from_another_boot_needs_recovery() {
    let sandbox = Sandbox::new();
    let (live, path) = (sandbox.path("live"), sandbox.path("crashed"));
    let writer = filter_of(10, &in_file(&live));
    let marked = fs::read(&live).unwrap();
    assert_eq!(marked[88..124], fs::read("/proc/sys/kernel/random/boot_id").unwrap()[..36]);
    fs::write(&path, with_field(&marked, 88, b"another")).unwrap();
    let open = |recover| {
        let options = &Options { recover, ..defaults() };
        [
            Bloom::load_buffer(&fs::read(&path).unwrap(), options),
            Bloom::load(&path, options),
            Bloom::map(&path, MapMode::Read, options),
            Bloom::map(&path, MapMode::Write, options),
            Bloom::new(50_000, 1e-6, &Options { recover, ..in_file(&path) }),
        ]
    };
    assert_eq!(open(false).map(cause), [Some(Cause::NeedsRecovery); 5]);
    for recovered in open(true).map(Result::unwrap) {
        assert!(recovered.equals(&writer) && recovered.watermark() == 10);
    }
    assert!(!is_marked(&path) && open(false).iter().all(Result::is_ok));
}

#[test]
fn only_skip_checksum_maps_a_damaged_file() {
    let (sandbox, mut bytes) = (Sandbox::new(), saved(&Bitmap::new(64, &defaults()).unwrap()));
    bytes[128] = 1;
    fs::write(sandbox.path("a"), bytes).unwrap();
    let map = |skip_checksum| {
        Bitmap::map(sandbox.path("a"), MapMode::Read, &Options { skip_checksum, ..defaults() })
    };
    assert!(cause(map(false)) == Some(Cause::Corrupt) && map(true).unwrap().test(0));
    assert_eq!(cause(Bitmap::new(64, &in_file(&sandbox.path("a")))), Some(Cause::Corrupt));
}

#[test]
fn a_save_waits_for_no_reader_and_overrides_no_writer() {
    let (sandbox, new) = (Sandbox::new(), filter_of(20, &defaults()));
    let path = sandbox.path("a");
    let writer = filter_of(10, &in_file(&path));
    let reader = Bloom::map(&path, MapMode::Read, &defaults()).unwrap();
    assert_eq!([new.save(&path), writer.save(&path), reader.save(&path)].map(cause), [Some(Cause::Busy); 3]);
    sandbox.fork(|| assert_eq!(cause(new.save(&path)), Some(Cause::Busy))).succeeds();
    writer.save(sandbox.path("backup")).unwrap();
    assert!(!is_marked(&sandbox.path("backup")) && sandbox.names() == ["a", "backup"]);
    drop(writer);
    reader.save(&path).and(new.save(&path)).unwrap();
    assert!(reader.equals(&filter_of(10, &defaults())) && reader.watermark() == 10);
    assert!(fs::read(&path).unwrap() == saved(&new));
}

#[test]
fn a_writer_follows_its_file_through_a_rename() {
    let sandbox = Sandbox::new();
    let (old, new) = (sandbox.path("old"), sandbox.path("new"));
    let writer = filter_of(0, &in_file(&old));
    fs::rename(&old, &new).unwrap();
    writer.set(0).and(writer.set_watermark(1)).unwrap();
    drop(writer);
    assert!(fs::read(&new).unwrap() == saved(&filter_of(1, &defaults())) && !old.exists());
}
