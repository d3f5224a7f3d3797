//! The Bloom filter and the counting filter against exact sets, and what counts as the same key.

use bitsift::{Bloom, Cause, Counting, Filter, HashFunction, Key, KeyHash, MAX_K, Options, Structure, Tally};

use crate::support::*;

fn filled<const BITS: u32>(keys: std::ops::Range<u64>, options: &Options) -> Filter<BITS> {
    let filter = Filter::new(2000, 0.01, options).unwrap();
    filter.set_many(&Vec::from_iter(keys)).unwrap();
    filter
}

#[test]
fn every_k_keeps_its_keys_and_gives_the_same_bytes_on_every_kernel() {
    fn check<const BITS: u32>(k: u32) {
        let mut files = every_kernel().map(|options| {
            let filter = Filter::<BITS>::with_bits(77_777, k, &options).unwrap();
            assert_eq!((filter.k(), filter.bits()), (k, 77_824));
            for key in 0..200 {
                let before = filter.test(key);
                assert_eq!(filter.test_and_set(key), Ok(before));
            }
            assert!((0..200).all(|key| filter.test(key)));
            saved(&filter)
        });
        let first = files.next().unwrap();
        assert!(files.all(|file| file == first), "k = {k}");
    }
    (1..=MAX_K).for_each(check::<1>);
    (1..=MAX_K).for_each(check::<4>);
}

#[test]
fn a_key_takes_k_cells() {
    for k in 1..=MAX_K {
        let filter = Bloom::with_bits(1 << 22, k, &defaults()).unwrap();
        filter.set("key").unwrap();
        assert_eq!(filter.stats().fill * filter.bits() as f64, f64::from(k));
    }
}

#[test]
fn counting_follows_a_multiset() {
    let mut rng = Rng::with_seed(1);
    for options in every_kernel() {
        // In a single block, a key's rounds meet in the same counters, and those fill up.
        for (bits, k) in [(512, 3), (512, 20), (8192, 1), (8192, 8), (1 << 16, 13), (1 << 16, 64)] {
            let (filter, mut counts) = (Counting::with_bits(bits, k, &options).unwrap(), [0; 60]);
            for _ in 0..500 {
                let key = rng.usize(..counts.len());
                if counts[key] > 0 && rng.bool() {
                    filter.remove(key).unwrap();
                    counts[key] -= 1;
                } else {
                    filter.set(key).unwrap();
                    counts[key] += 1;
                }
                for (key, &count) in counts.iter().enumerate() {
                    assert!(filter.count(key) >= count && filter.test(key) == (filter.count(key) > 0));
                }
            }
        }
    }
}

#[test]
fn counting_is_exact_while_sparse_and_empties_again() {
    for options in every_kernel() {
        let filter = Counting::new(100_000, 1e-4, &options).unwrap();
        let keys = Vec::from_iter((0..100u64).flat_map(|key| vec![key; key as usize % 5]));
        filter.set_many(&keys).unwrap();
        filter.merge(&filter).unwrap();
        assert!((0..100).all(|key| filter.count(key) == 2 * (key % 5)));
        keys.iter().chain(&keys).for_each(|key| filter.remove(key).unwrap());
        assert_eq!(filter.stats().fill, 0.0);
    }
}

#[test]
fn fault_saturation_a_full_counter_sticks() {
    for options in every_kernel() {
        let filter = Counting::new(100, 0.01, &options).unwrap();
        for count in 1..=20 {
            filter.set("key").unwrap();
            assert_eq!(filter.count("key"), if count < 15 { count } else { u64::MAX });
        }
        filter.merge(&filter).unwrap();
        (0..19).for_each(|_| filter.remove("key").unwrap());
        assert!(filter.test("key") && filter.count("key") == u64::MAX);
    }
}

#[test]
fn fault_saturation_removing_an_absent_key_changes_nothing() {
    // With k = 16 a key has two blocks, and the first may pass where the second does not.
    for (options, k) in every_kernel().flat_map(|options| [8, 16].map(|k| (options, k))) {
        let filter = Counting::with_bits(1 << 17, k, &options).unwrap();
        filter.set_many(&Vec::from_iter(0..2000)).unwrap();
        let before = saved(&filter);
        for key in (2000..3000).filter(|key| !filter.test(key)) {
            assert_eq!(cause(filter.remove(key)), Some(Cause::Absent));
        }
        assert!(saved(&filter) == before);
    }
}

#[test]
fn fault_saturation_of_a_full_filter() {
    for stats in [filled::<1>(0..200_000, &defaults()).stats(), filled::<4>(0..200_000, &defaults()).stats()]
    {
        assert!(stats.saturated && stats.past_capacity);
        assert_eq!((stats.estimated_keys, stats.fill, stats.fp_rate), (f64::INFINITY, 1.0, 1.0));
    }
}

#[test]
fn fault_saturation_a_merge_estimates_the_union() {
    fn check<const BITS: u32>(options: &Options) {
        let filter = filled::<BITS>(0..1000, options);
        filter.merge(&filled(500..1500, &defaults())).unwrap();
        assert!((0..1500).all(|key| filter.test(key)));
        let stats = filter.stats();
        assert!((stats.estimated_keys / 1500.0 - 1.0).abs() < 0.05 && !stats.past_capacity, "{stats:?}");
    }
    for options in every_kernel() {
        check::<1>(&options);
        check::<4>(&options);
    }
}

#[test]
fn union_intersection_and_reset() {
    for options in every_kernel() {
        let (union, common) = (filled::<1>(0..1000, &options), filled::<1>(0..1000, &options));
        union.merge(&filled(500..1500, &options)).unwrap();
        assert!(union.equals(&filled(0..1500, &options)) && !union.equals(&common));
        common.intersect(&filled(500..1500, &options)).unwrap();
        assert!((500..1000).all(|key| common.test(key)));
        assert!((0..500).chain(1000..1500).filter(|key| common.test(key)).count() < 10);
        union.reset().unwrap();
        assert!(union.equals(&filled(0..0, &options)));
    }
}

#[test]
fn stats_tell_when_a_filter_is_past_capacity() {
    for options in every_kernel() {
        let [empty, full, over] = [0, 2000, 2300].map(|keys| filled::<1>(0..keys, &options).stats());
        assert_eq!((empty.estimated_keys, empty.fp_rate), (0.0, 0.0));
        assert_eq!((full.capacity, full.promised_rate), (2000, 0.01));
        assert!(!full.past_capacity && over.past_capacity && !over.saturated && over.fp_rate > 0.01);
    }
}

#[test]
fn fault_mismatched_operands_of_another_size_k_seed_or_hash() {
    let filter = Bloom::with_bits(1024, 3, &defaults()).unwrap();
    filter.set("own").and_then(|()| filter.set_watermark(5)).unwrap();
    let before = saved(&filter);
    for (bits, k, options, expected) in [
        (2048, 3, defaults(), Cause::SizeMismatch),
        (1024, 4, defaults(), Cause::SizeMismatch),
        (1024, 3, Options { seed: 1, ..defaults() }, Cause::HashMismatch),
        (1024, 3, Options { hash: SIP, ..defaults() }, Cause::HashMismatch),
        (1024, 3, Options { hash: HashFunction::Caller, ..defaults() }, Cause::HashMismatch),
    ] {
        let other = Bloom::with_bits(bits, k, &options).unwrap();
        assert_eq!([cause(filter.merge(&other)), cause(filter.intersect(&other))], [Some(expected); 2]);
        assert!(saved(&filter) == before && !filter.equals(&other));
    }
    let [one, other] =
        [SIP, HashFunction::Sip([1; 16])].map(|hash| filled::<1>(0..0, &Options { hash, ..defaults() }));
    assert!(cause(one.merge(&other)) == Some(Cause::HashMismatch) && !one.equals(&other));
}

#[test]
fn fault_one_key_two_hashes_equal_values_are_one_key() {
    for hash in [HashFunction::Fast, SIP] {
        let filter = Bloom::new(100, 1e-9, &Options { hash, ..defaults() }).unwrap();
        let keys: [&dyn Key; 7] = [&-5i8, &200u8, &"张三", &0, &f64::NAN, &0.5f32, &(1u64 << 63)];
        keys.iter().for_each(|key| filter.set(key).unwrap());
        let bytes = [0xe5u8, 0xbc, 0xa0, 0xe4, 0xb8, 0x89];
        let same: [&dyn Key; 9] =
            [&-5i64, &-5i32, &-5.0, &200i16, &bytes, &-0.0, &-f32::NAN, &0.5f64, &2f64.powi(63)];
        assert!(same.iter().all(|key| filter.test(key)));
        let different: [&dyn Key; 6] = [&251u8, &(-5i32 as u32), &-56i8, &"", &"\0", &f64::INFINITY];
        assert!(!different.iter().any(|key| filter.test(key)));
    }
}

#[test]
fn a_key_hashed_once_serves_every_structure_with_that_hash() {
    for hash in [HashFunction::Fast, SIP] {
        let options = Options { hash, seed: 7, ..defaults() };
        let (bloom, tally) = (filled::<1>(0..0, &options), Tally::hashed(999, &options).unwrap());
        let hashed = filled::<4>(0..0, &options).hasher().hash("key".value()).unwrap();
        bloom.set(hashed).and_then(|()| tally.add_key(hashed)).unwrap();
        assert!(bloom.test("key") && tally.get_key("key") == Ok(1));
        let other_secret = Options { hash: HashFunction::Sip([1; 16]), ..options };
        for foreign in [Options { seed: 8, ..options }, other_secret] {
            let other = filled::<1>(0..0, &foreign);
            for hash in [hashed, KeyHash::caller(1), KeyHash::default()] {
                assert!(other.test(hash) && cause(other.set(hash)) == Some(Cause::HashMismatch));
            }
        }
    }
}

#[test]
fn a_filter_of_caller_hashes_refuses_keys() {
    let filter = Counting::new(10, 0.01, &Options { hash: HashFunction::Caller, ..defaults() }).unwrap();
    assert!(filter.test("key") && filter.test(1) && filter.count(1) == u64::MAX);
    let mixed = [KeyHash::caller(1), KeyHash::default()];
    let refusals = [filter.set(1), filter.remove("key"), filter.set_many(&[1u64]), filter.set_many(&mixed)];
    assert_eq!(refusals.map(cause), [Some(Cause::HashMismatch); 4]);
    assert!(!filter.test(KeyHash::caller(1)));
}

#[test]
fn fault_32_bit_truncation_in_a_filter_of_2_to_the_32_bits() {
    // With eight cells to a key, even a single block would tell these keys apart.
    let filter = Bloom::with_bits(1 << 32, 1, &defaults()).unwrap();
    filter.set(0).unwrap();
    assert!(filter.bits() == 1 << 32 && filter.test(0) && !(1..=5000).any(|key| filter.test(key)));
}

/// Checks that each quarter of `bits` bits gets its share of the 100,000 keys that `fill` adds, a bit to each.
fn check_quarters(bits: u64, fill: impl Fn(&Options, &Vec<u64>) -> bitsift::Result<()>) {
    let len = bits as usize / 64;
    let mut words = vec![0u64; len + 8];
    let start = words.as_ptr().align_offset(bitsift::ALIGNMENT);
    let words = &mut words[start..][..len];
    lend(words, true, |memory| {
        let options = Options { storage: bitsift::Storage::Adopt(memory), ..defaults() };
        fill(&options, &Vec::from_iter(0..100_000)).unwrap();
    });
    for quarter in words.chunks_mut(len / 4) {
        lend(quarter, false, |memory| {
            let keys = bitsift::Bitmap::wrap(memory, bits / 4, &defaults()).unwrap().count();
            assert!((24_300..25_700).contains(&keys), "{keys}");
        });
    }
}

#[test]
fn fault_32_bit_truncation_each_quarter_of_2_to_the_33_bits_is_used() {
    check_quarters(1 << 33, |options, keys| Bloom::with_bits(1 << 33, 1, options)?.set_many(keys));
}

#[test]
fn fault_32_bit_truncation_each_quarter_of_a_tally_past_2_to_the_32_cells_is_used() {
    check_quarters(10 << 30, |options, keys| Tally::hashed(5 << 30, options)?.add_keys(keys));
}
