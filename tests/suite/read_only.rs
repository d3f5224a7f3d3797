//! Every writer is refused on a handle that is read-only, and changes nothing.

use bitsift::*;

use crate::support::*;

/// Runs `check` on `structure` when it is shared, and when it is mapped for reading.
fn for_each_handle<T: Structure>(structure: T, check: impl Fn(&T) -> Vec<Result<()>>) {
    structure.set_watermark(7).unwrap();
    let (folder, before) = (tempfile::tempdir().unwrap(), saved(&structure));
    structure.save(folder.path().join("a")).unwrap();
    let (mapped, shared) =
        (T::map(folder.path().join("a"), MapMode::Read, &defaults()).unwrap(), Shared::new(structure));
    for handle in [&*shared, &mapped] {
        for (call, result) in check(handle).into_iter().chain([handle.set_watermark(1)]).enumerate() {
            assert_eq!(cause(result), Some(Cause::ReadOnly), "call {call}");
        }
        assert!(saved(handle) == before);
        assert!(check(&handle.try_clone().unwrap()).iter().all(Result::is_ok), "a clone is writable");
    }
    assert!(check(&shared.into_inner()).iter().all(Result::is_ok));
}

fn bitmap_writers(bitmap: &Bitmap) -> Vec<Result<()>> {
    let other = &Bitmap::new(bitmap.len(), &defaults()).unwrap();
    vec![
        bitmap.set(1).map(drop),
        bitmap.reset(1).map(drop),
        bitmap.flip(1).map(drop),
        bitmap.claim(0).map(drop),
        bitmap.set_many(&[1]),
        bitmap.fill(0..9, true),
        bitmap.flip_range(0..9),
        bitmap.reset_all(),
        bitmap.and(other),
        bitmap.or(other),
        bitmap.xor(other),
        bitmap.and_not(other),
        bitmap.shift_left(1),
        bitmap.shift_right(1),
        bitmap.import(&[1; 99], BitOrder::LsbFirst),
    ]
}

#[test]
fn fault_files_a_write_to_a_read_only_bitmap() {
    let bitmap = Bitmap::new(600, &defaults()).unwrap();
    bitmap.fill(5..500, true).unwrap();
    for_each_handle(bitmap, bitmap_writers);
    let mut words = [6; 10];
    lend(&mut words, false, |memory| {
        let mut bitmap = Bitmap::wrap(memory, 600, &defaults()).unwrap();
        let others = [bitmap.resize(1, false), bitmap.claim(600).map(drop)];
        assert!(
            bitmap_writers(&bitmap)
                .into_iter()
                .chain(others)
                .all(|result| cause(result) == Some(Cause::ReadOnly))
        );
    });
    assert_eq!(words, [6; 10]);
}

#[test]
fn fault_files_a_write_to_a_read_only_tally() {
    for_each_handle(Tally::new(99, &defaults()).unwrap(), |tally| {
        vec![tally.add(1), tally.add_many(&[1]), tally.reset_cell(1), tally.merge(tally), tally.reset()]
    });
    for_each_handle(Tally::hashed(99, &defaults()).unwrap(), |tally| {
        vec![tally.add_key(1), tally.add_keys(&[1])]
    });
}

#[test]
fn fault_files_a_write_to_a_read_only_filter() {
    fn writers<const BITS: u32>(filter: &Filter<BITS>) -> Vec<Result<()>> {
        vec![
            filter.reset(),
            filter.set(1),
            filter.test_and_set("key").map(drop),
            filter.set_many(&[2]),
            filter.test_and_set_many(&[3], &mut [false]),
            filter.merge(filter),
        ]
    }
    for rate in [0.01, 1e-9] {
        for_each_handle(Bloom::new(99, rate, &defaults()).unwrap(), |filter| {
            [writers(filter), vec![filter.intersect(filter)]].concat()
        });
        for_each_handle(Counting::new(99, rate, &defaults()).unwrap(), |filter| {
            [writers(filter), vec![filter.remove(1), filter.remove_many(&[2], &mut [false])]].concat()
        });
    }
}

#[test]
fn fault_files_a_write_to_a_read_only_growing_filter() {
    let (folder, mut filter) = (tempfile::tempdir().unwrap(), Growing::new(1, 0.01, &defaults()).unwrap());
    filter.set_many(&Vec::from_iter(0..1000)).and_then(|()| filter.save(folder.path().join("a"))).unwrap();
    assert_eq!(
        cause(Growing::map(folder.path().join("a"), MapMode::Write, &defaults())),
        Some(Cause::Unsupported)
    );
    let mut mapped = Growing::map(folder.path().join("a"), MapMode::Read, &defaults()).unwrap();
    let results = [
        mapped.set(-1),
        mapped.test_and_set(1).map(drop),
        mapped.set_many(&[-1]),
        mapped.test_and_set_many(&[-1], &mut [false]),
        mapped.reset(),
        mapped.set_watermark(1),
    ];
    assert_eq!(results.map(cause), [Some(Cause::ReadOnly); 6]);
    assert!(saved(&mapped) == saved(&filter));
}

#[test]
fn a_shared_filter_still_answers() {
    for (options, k) in every_kernel().flat_map(|options| [3, 8, 20].map(|k| (options, k))) {
        let filter = Bloom::with_bits(1 << 16, k, &options).unwrap();
        filter.set_many(&Vec::from_iter(0..50)).unwrap();
        let shared = Shared::new(filter);
        assert!((0..100).all(|key| shared.test(key) == (key < 50)));
    }
}

#[test]
fn a_shared_parquet_filter_is_read_only() {
    let filter = Shared::new(Parquet::with_bytes(32).unwrap());
    assert_eq!([filter.set(b"a"), filter.set_many(&["a"])].map(cause), [Some(Cause::ReadOnly); 2]);
    assert!(!filter.test(b"a"));
}
