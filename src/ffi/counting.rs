//! The counting filter.

use super::prelude::*;
use crate::Counting;

/// A Bloom filter with four-bit counters in place of bits, so that keys can be removed.
///
/// REMOVE ONLY KEYS THAT WERE SET, and no more often than they were set. Any other key that happens to test as
/// present takes its counts from keys that are, and those may then be reported absent. A counter that reaches 15
/// stays there, so valid removals never lose a key.
pub enum bitsift_counting {}

impl Handle for bitsift_counting {
    type Target = Counting;
}

/// Makes a filter whose false-positive rate is at most `fp_rate` while it holds at most `expected_keys`. Past that
/// the rate rises, but no key is lost. Fails: ZERO_SIZE, BAD_RATE, RATE_UNREACHABLE, TOO_LARGE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_create(
    expected_keys: u64,
    fp_rate: f64,
    options: *const bitsift_options,
    out: *mut *mut bitsift_counting,
) -> bitsift_status {
    create(out, || Counting::new(expected_keys, fp_rate, &read_options(options)?))
}

/// Makes a filter in `bits` bits of memory, rounded up to a multiple of 512, in which a key takes `k` four-bit
/// counters, from 1 to 64. Fails: ZERO_SIZE, BAD_K, TOO_LARGE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_create_with_bits(
    bits: u64,
    k: u32,
    options: *const bitsift_options,
    out: *mut *mut bitsift_counting,
) -> bitsift_status {
    create(out, || Counting::with_bits(bits, k, &read_options(options)?))
}

/// The bytes that _create would take for the cells. Allocates nothing. Fails: ZERO_SIZE, BAD_RATE,
/// RATE_UNREACHABLE, TOO_LARGE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_bytes_needed(
    expected_keys: u64,
    fp_rate: f64,
    out: *mut u64,
) -> bitsift_status {
    store(out, 0, || Counting::bytes_needed(expected_keys, fp_rate))
}

/// Makes a writable copy on the heap, with the same `concurrent` and `threads`. Reader. Fails: NO_MEMORY.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_clone(
    filter: *const bitsift_counting,
    out: *mut *mut bitsift_counting,
) -> bitsift_status {
    create(out, || get(filter)?.try_clone())
}

/// Frees the handle, if not NULL. A file's last writer also flushes it and restores its checksum. Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_free(filter: *mut bitsift_counting) {
    free(filter)
}

/// Whether both have the same size, k, hash and cells. False if either is NULL. Reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_equal(
    filter: *const bitsift_counting,
    other: *const bitsift_counting,
) -> bool {
    answer_or(false, || Ok(get(filter)?.equals(get(other)?)))
}

/// Adds a key. Writer. Fails: HASH_MISMATCH.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_set(
    filter: *mut bitsift_counting,
    key: *const c_void,
    len: usize,
) -> bitsift_status {
    status(|| get(filter)?.set(bytes(key, len)?))
}

/// The same for an integer. Writer. Fails: HASH_MISMATCH.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_set_u64(filter: *mut bitsift_counting, key: u64) -> bitsift_status {
    status(|| get(filter)?.set(key))
}

/// The same for a key that is already hashed. Writer. Fails: HASH_MISMATCH.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_set_hash(
    filter: *mut bitsift_counting,
    hash: KeyHash,
) -> bitsift_status {
    status(|| get(filter)?.set(hash))
}

/// False if the key is certainly absent. True if it may be present, or if there is no telling. Reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_test(
    filter: *const bitsift_counting,
    key: *const c_void,
    len: usize,
) -> bool {
    answer_or(true, || Ok(get(filter)?.test(bytes(key, len)?)))
}

/// The same for an integer. Reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_test_u64(filter: *const bitsift_counting, key: u64) -> bool {
    answer_or(true, || Ok(get(filter)?.test(key)))
}

/// The same for a key that is already hashed. Reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_test_hash(filter: *const bitsift_counting, hash: KeyHash) -> bool {
    answer_or(true, || Ok(get(filter)?.test(hash)))
}

/// Adds a key, and stores what _test said before. If threads race to add a new key, at least one gets false.
/// Writer. Fails: HASH_MISMATCH.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_test_and_set(
    filter: *mut bitsift_counting,
    key: *const c_void,
    len: usize,
    found: *mut bool,
) -> bitsift_status {
    store(found, true, || get(filter)?.test_and_set(bytes(key, len)?))
}

/// The same for an integer. Writer. Fails: HASH_MISMATCH.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_test_and_set_u64(
    filter: *mut bitsift_counting,
    key: u64,
    found: *mut bool,
) -> bitsift_status {
    store(found, true, || get(filter)?.test_and_set(key))
}

/// The same for a key that is already hashed. Writer. Fails: HASH_MISMATCH.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_test_and_set_hash(
    filter: *mut bitsift_counting,
    hash: KeyHash,
    found: *mut bool,
) -> bitsift_status {
    store(found, true, || get(filter)?.test_and_set(hash))
}

/// Adds each key, much faster than one call each. Writer. Fails: HASH_MISMATCH.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_set_many(
    filter: *mut bitsift_counting,
    keys: *const bitsift_key,
    n: usize,
) -> bitsift_status {
    status(|| get(filter)?.set_many(&key_array(keys, n)?))
}

/// Adds each integer, much faster than one call each. Writer. Fails: HASH_MISMATCH.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_set_many_u64(
    filter: *mut bitsift_counting,
    keys: *const u64,
    n: usize,
) -> bitsift_status {
    status(|| get(filter)?.set_many(&array(keys, n)?))
}

/// Adds each key of a batch. Writer. Fails: the batch errors.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_set_batch(
    filter: *mut bitsift_counting,
    batch: *const bitsift_batch,
) -> bitsift_status {
    status(|| with_batch(batch, |keys| get(filter)?.set_many(keys)))
}

/// Tests each key into `found`, which a failure fills with true. Reader. Fails: HASH_MISMATCH.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_test_many(
    filter: *const bitsift_counting,
    keys: *const bitsift_key,
    n: usize,
    found: *mut bool,
) -> bitsift_status {
    answer_each(found, n, true, |found| get(filter)?.test_many(&key_array(keys, n)?, found))
}

/// Tests each integer into `found`, which a failure fills with true. Reader. Fails: HASH_MISMATCH.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_test_many_u64(
    filter: *const bitsift_counting,
    keys: *const u64,
    n: usize,
    found: *mut bool,
) -> bitsift_status {
    answer_each(found, n, true, |found| get(filter)?.test_many(&array(keys, n)?, found))
}

/// Tests each key of a batch into `found`, which a failure fills with true. Reader. Fails: the batch errors.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_test_batch(
    filter: *const bitsift_counting,
    batch: *const bitsift_batch,
    found: *mut bool,
) -> bitsift_status {
    answer_batch(batch, found, true, |keys, found| get(filter)?.test_many(keys, found))
}

/// Does what _test_and_set on each key in turn would, so a repeat within the batch is found. A failure fills
/// `found` with true. Writer. Fails: the batch errors.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_test_and_set_batch(
    filter: *mut bitsift_counting,
    batch: *const bitsift_batch,
    found: *mut bool,
) -> bitsift_status {
    answer_batch(batch, found, true, |keys, found| get(filter)?.test_and_set_many(keys, found))
}

/// Hashes a key once, for the _hash calls of every structure with the same hash function and seed. If it cannot, it
/// returns a value that they all refuse. Reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_hash(
    filter: *const bitsift_counting,
    key: *const c_void,
    len: usize,
) -> KeyHash {
    answer_or(KeyHash::default(), || get(filter)?.hasher().hash(bytes(key, len)?.value()))
}

/// The same for an integer. Reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_hash_u64(filter: *const bitsift_counting, key: u64) -> KeyHash {
    answer_or(KeyHash::default(), || get(filter)?.hasher().hash(key.value()))
}

/// Undoes one _set of a key, which must have been set: see bitsift_counting. Writer. Fails: HASH_MISMATCH; ABSENT
/// if it is certainly absent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_remove(
    filter: *mut bitsift_counting,
    key: *const c_void,
    len: usize,
) -> bitsift_status {
    status(|| get(filter)?.remove(bytes(key, len)?))
}

/// The same for an integer. Writer. Fails: HASH_MISMATCH; ABSENT if it is certainly absent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_remove_u64(
    filter: *mut bitsift_counting,
    key: u64,
) -> bitsift_status {
    status(|| get(filter)?.remove(key))
}

/// The same for a key that is already hashed. Writer. Fails: HASH_MISMATCH; ABSENT if it is certainly absent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_remove_hash(
    filter: *mut bitsift_counting,
    hash: KeyHash,
) -> bitsift_status {
    status(|| get(filter)?.remove(hash))
}

/// Does what _remove on each key in turn would. `removed` is false for keys that were certainly absent, and for all
/// after a failure. Writer. Fails: the batch errors.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_remove_batch(
    filter: *mut bitsift_counting,
    batch: *const bitsift_batch,
    removed: *mut bool,
) -> bitsift_status {
    answer_batch(batch, removed, false, |keys, removed| get(filter)?.remove_many(keys, removed))
}

/// An upper bound on how often a key was set and not removed: UINT64_MAX once its counters are full, or if there is
/// no telling. Reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_count(
    filter: *const bitsift_counting,
    key: *const c_void,
    len: usize,
) -> u64 {
    answer_or(u64::MAX, || Ok(get(filter)?.count(bytes(key, len)?)))
}

/// The same for an integer. Reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_count_u64(filter: *const bitsift_counting, key: u64) -> u64 {
    answer_or(u64::MAX, || Ok(get(filter)?.count(key)))
}

/// The same for a key that is already hashed. Reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_count_hash(filter: *const bitsift_counting, hash: KeyHash) -> u64 {
    answer_or(u64::MAX, || Ok(get(filter)?.count(hash)))
}

/// Bounds each key of a batch into `counts`, which a failure fills with UINT64_MAX. Reader. Fails: the batch
/// errors.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_count_batch(
    filter: *const bitsift_counting,
    batch: *const bitsift_batch,
    counts: *mut u64,
) -> bitsift_status {
    answer_batch(batch, counts, u64::MAX, |keys, counts| get(filter)?.count_many(keys, counts))
}

/// Empties the whole filter, and zeroes the watermark. Writer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_reset(filter: *mut bitsift_counting) -> bitsift_status {
    status(|| get(filter)?.reset())
}

/// Adds the counts of `other`, which must have the same size, k, hash and seed. Keeps the lower watermark. Writer.
/// Fails: SIZE_MISMATCH, HASH_MISMATCH.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_merge(
    filter: *mut bitsift_counting,
    other: *const bitsift_counting,
) -> bitsift_status {
    status(|| get(filter)?.merge(get(other)?))
}

/// The bits of memory that the cells take, or 0 for NULL. Reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_bits(filter: *const bitsift_counting) -> u64 {
    answer_or(0, || Ok(get(filter)?.bits()))
}

/// How many cells a key takes, or 0 for NULL. Reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_k(filter: *const bitsift_counting) -> u32 {
    answer_or(0, || Ok(get(filter)?.k()))
}

/// Measures the filter, which reads all of it. Reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_stats(
    filter: *const bitsift_counting,
    out: *mut Stats,
) -> bitsift_status {
    store(out, Stats::default(), || Ok(get(filter)?.stats()))
}

/// Replaces the file at `path` atomically and durably, keeping its permissions. Reader. Fails: IO, NO_MEMORY; BUSY
/// if anyone has the file mapped for writing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_save(
    filter: *const bitsift_counting,
    path: *const c_char,
) -> bitsift_status {
    status(|| get(filter)?.save(c_path(path)?))
}

/// Reads and checks a file. Fails: the file errors.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_load(
    path: *const c_char,
    options: *const bitsift_options,
    out: *mut *mut bitsift_counting,
) -> bitsift_status {
    create(out, || Counting::load(c_path(path)?, &read_options(options)?))
}

/// Checks a file and uses it in place. `mode` is BITSIFT_MAP_READ or BITSIFT_MAP_WRITE. Fails: BAD_CONSTANT, the
/// file errors.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_map(
    path: *const c_char,
    mode: u32,
    options: *const bitsift_options,
    out: *mut *mut bitsift_counting,
) -> bitsift_status {
    create(out, || Counting::map(c_path(path)?, map_mode(mode)?, &read_options(options)?))
}

/// The bytes that a save writes, or 0 for NULL. Reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_saved_size(filter: *const bitsift_counting) -> u64 {
    answer_or(0, || Ok(get(filter)?.saved_size()))
}

/// Writes the bytes of a saved file to the start of `buffer`. Reader. Fails: BUFFER_TOO_SMALL, NO_MEMORY.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_save_buffer(
    filter: *const bitsift_counting,
    buffer: *mut c_void,
    size: usize,
) -> bitsift_status {
    status(|| get(filter)?.save_buffer(array_mut(buffer.cast(), size)?))
}

/// Checks and copies exactly the bytes of a saved file. Fails: the file errors.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_load_buffer(
    buffer: *const c_void,
    size: usize,
    options: *const bitsift_options,
    out: *mut *mut bitsift_counting,
) -> bitsift_status {
    create(out, || Counting::load_buffer(bytes(buffer, size)?, &read_options(options)?))
}

/// Waits until a writable mapping is on disk. Does nothing for any other handle. Reader. Fails: IO.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_flush(filter: *const bitsift_counting) -> bitsift_status {
    status(|| get(filter)?.flush())
}

/// The caller's mark that everything up to it is included, or 0 if there is none to be had. Reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_watermark(filter: *const bitsift_counting) -> u64 {
    answer_or(0, || Ok(get(filter)?.watermark()))
}

/// Sets the watermark, which is saved with the data. On a mapping it flushes first, and is durable on return.
/// Writer. Fails: IO.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_counting_set_watermark(
    filter: *mut bitsift_counting,
    watermark: u64,
) -> bitsift_status {
    status(|| get(filter)?.set_watermark(watermark))
}
