//! The growing filter.

use super::prelude::*;
use crate::Growing;

/// A Bloom filter for an unknown number of keys: a chain of stages, each twice the size of the last. Repeated keys
/// do not make it grow, and if it cannot grow the call fails and changes nothing.
///
/// It has no union or intersection: stage by stage, those would break the rate or drop keys. It lacks the options
/// `concurrent`, `path` and `memory`.
pub enum bitsift_growing {}

impl Handle for bitsift_growing {
    type Target = Growing;
}

/// Makes a filter whose false-positive rate stays at most `fp_rate`. `expected_keys` is only a first guess, but
/// each doubling past it adds a stage that queries must visit. Fails: ZERO_SIZE, BAD_RATE, RATE_UNREACHABLE,
/// TOO_LARGE, NO_MEMORY.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_create(
    expected_keys: u64,
    fp_rate: f64,
    options: *const bitsift_options,
    out: *mut *mut bitsift_growing,
) -> bitsift_status {
    create(out, || Growing::new(expected_keys, fp_rate, &read_options(options)?))
}

/// Makes a writable copy on the heap, with the same `concurrent` and `threads`. Reader. Fails: NO_MEMORY.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_clone(
    filter: *const bitsift_growing,
    out: *mut *mut bitsift_growing,
) -> bitsift_status {
    create(out, || get(filter)?.try_clone())
}

/// Frees the handle, if not NULL. Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_free(filter: *mut bitsift_growing) {
    free(filter)
}

/// Whether both have the same size, k, hash and cells. False if either is NULL. Reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_equal(
    filter: *const bitsift_growing,
    other: *const bitsift_growing,
) -> bool {
    answer_or(false, || Ok(get(filter)?.equals(get(other)?)))
}

/// Adds a key. Exclusive. Fails: HASH_MISMATCH, and those of _create if it must grow.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_set(
    filter: *mut bitsift_growing,
    key: *const c_void,
    len: usize,
) -> bitsift_status {
    status(|| get_mut(filter)?.set(bytes(key, len)?))
}

/// The same for an integer. Exclusive. Fails: HASH_MISMATCH, and those of _create if it must grow.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_set_u64(filter: *mut bitsift_growing, key: u64) -> bitsift_status {
    status(|| get_mut(filter)?.set(key))
}

/// The same for a key that is already hashed. Exclusive. Fails: HASH_MISMATCH, and those of _create if it must
/// grow.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_set_hash(
    filter: *mut bitsift_growing,
    hash: KeyHash,
) -> bitsift_status {
    status(|| get_mut(filter)?.set(hash))
}

/// False if the key is certainly absent. True if it may be present, or if there is no telling. Reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_test(
    filter: *const bitsift_growing,
    key: *const c_void,
    len: usize,
) -> bool {
    answer_or(true, || Ok(get(filter)?.test(bytes(key, len)?)))
}

/// The same for an integer. Reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_test_u64(filter: *const bitsift_growing, key: u64) -> bool {
    answer_or(true, || Ok(get(filter)?.test(key)))
}

/// The same for a key that is already hashed. Reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_test_hash(filter: *const bitsift_growing, hash: KeyHash) -> bool {
    answer_or(true, || Ok(get(filter)?.test(hash)))
}

/// Adds a key, and stores what _test said before. Exclusive. Fails: HASH_MISMATCH, and those of _create if it must
/// grow.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_test_and_set(
    filter: *mut bitsift_growing,
    key: *const c_void,
    len: usize,
    found: *mut bool,
) -> bitsift_status {
    store(found, true, || get_mut(filter)?.test_and_set(bytes(key, len)?))
}

/// The same for an integer. Exclusive. Fails: HASH_MISMATCH, and those of _create if it must grow.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_test_and_set_u64(
    filter: *mut bitsift_growing,
    key: u64,
    found: *mut bool,
) -> bitsift_status {
    store(found, true, || get_mut(filter)?.test_and_set(key))
}

/// The same for a key that is already hashed. Exclusive. Fails: HASH_MISMATCH, and those of _create if it must
/// grow.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_test_and_set_hash(
    filter: *mut bitsift_growing,
    hash: KeyHash,
    found: *mut bool,
) -> bitsift_status {
    store(found, true, || get_mut(filter)?.test_and_set(hash))
}

/// Adds each key, much faster than one call each. Exclusive. Fails: HASH_MISMATCH, and those of _create if it may
/// have to grow.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_set_many(
    filter: *mut bitsift_growing,
    keys: *const bitsift_key,
    n: usize,
) -> bitsift_status {
    status(|| get_mut(filter)?.set_many(&key_array(keys, n)?))
}

/// Adds each integer, much faster than one call each. Exclusive. Fails: HASH_MISMATCH, and those of _create if it
/// may have to grow.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_set_many_u64(
    filter: *mut bitsift_growing,
    keys: *const u64,
    n: usize,
) -> bitsift_status {
    status(|| get_mut(filter)?.set_many(&array(keys, n)?))
}

/// Adds each key of a batch. Exclusive. Fails: the batch errors, and those of _create if it may have to grow.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_set_batch(
    filter: *mut bitsift_growing,
    batch: *const bitsift_batch,
) -> bitsift_status {
    status(|| with_batch(batch, |keys| get_mut(filter)?.set_many(keys)))
}

/// Tests each key into `found`, which a failure fills with true. Reader. Fails: HASH_MISMATCH.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_test_many(
    filter: *const bitsift_growing,
    keys: *const bitsift_key,
    n: usize,
    found: *mut bool,
) -> bitsift_status {
    answer_each(found, n, true, |found| get(filter)?.test_many(&key_array(keys, n)?, found))
}

/// Tests each integer into `found`, which a failure fills with true. Reader. Fails: HASH_MISMATCH.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_test_many_u64(
    filter: *const bitsift_growing,
    keys: *const u64,
    n: usize,
    found: *mut bool,
) -> bitsift_status {
    answer_each(found, n, true, |found| get(filter)?.test_many(&array(keys, n)?, found))
}

/// Tests each key of a batch into `found`, which a failure fills with true. Reader. Fails: the batch errors.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_test_batch(
    filter: *const bitsift_growing,
    batch: *const bitsift_batch,
    found: *mut bool,
) -> bitsift_status {
    answer_batch(batch, found, true, |keys, found| get(filter)?.test_many(keys, found))
}

/// Does what _test_and_set on each key in turn would, so a repeat within the batch is found. A failure fills
/// `found` with true. Exclusive. Fails: the batch errors, and those of _create if it may have to grow.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_test_and_set_batch(
    filter: *mut bitsift_growing,
    batch: *const bitsift_batch,
    found: *mut bool,
) -> bitsift_status {
    answer_batch(batch, found, true, |keys, found| get_mut(filter)?.test_and_set_many(keys, found))
}

/// Hashes a key once, for the _hash calls of every structure with the same hash function and seed. If it cannot, it
/// returns a value that they all refuse. Reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_hash(
    filter: *const bitsift_growing,
    key: *const c_void,
    len: usize,
) -> KeyHash {
    answer_or(KeyHash::default(), || get(filter)?.hasher().hash(bytes(key, len)?.value()))
}

/// The same for an integer. Reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_hash_u64(filter: *const bitsift_growing, key: u64) -> KeyHash {
    answer_or(KeyHash::default(), || get(filter)?.hasher().hash(key.value()))
}

/// Empties the filter, gives back the memory that it grew by, and zeroes the watermark. Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_reset(filter: *mut bitsift_growing) -> bitsift_status {
    status(|| get_mut(filter)?.reset())
}

/// The bits of memory that the cells take, or 0 for NULL. Reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_bits(filter: *const bitsift_growing) -> u64 {
    answer_or(0, || Ok(get(filter)?.bits()))
}

/// Measures the filter, which reads all of it. `k` is that of the newest stage. Reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_stats(
    filter: *const bitsift_growing,
    out: *mut Stats,
) -> bitsift_status {
    store(out, Stats::default(), || Ok(get(filter)?.stats()))
}

/// Replaces the file at `path` atomically and durably, keeping its permissions. Reader. Fails: IO, NO_MEMORY; BUSY
/// if anyone has the file mapped for writing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_save(
    filter: *const bitsift_growing,
    path: *const c_char,
) -> bitsift_status {
    status(|| get(filter)?.save(c_path(path)?))
}

/// Reads and checks a file. Fails: the file errors.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_load(
    path: *const c_char,
    options: *const bitsift_options,
    out: *mut *mut bitsift_growing,
) -> bitsift_status {
    create(out, || Growing::load(c_path(path)?, &read_options(options)?))
}

/// Checks a file and uses it in place. `mode` must be BITSIFT_MAP_READ. Fails: BAD_CONSTANT, the file errors.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_map(
    path: *const c_char,
    mode: u32,
    options: *const bitsift_options,
    out: *mut *mut bitsift_growing,
) -> bitsift_status {
    create(out, || Growing::map(c_path(path)?, map_mode(mode)?, &read_options(options)?))
}

/// The bytes that a save writes, or 0 for NULL. Reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_saved_size(filter: *const bitsift_growing) -> u64 {
    answer_or(0, || Ok(get(filter)?.saved_size()))
}

/// Writes the bytes of a saved file to the start of `buffer`. Reader. Fails: BUFFER_TOO_SMALL, NO_MEMORY.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_save_buffer(
    filter: *const bitsift_growing,
    buffer: *mut c_void,
    size: usize,
) -> bitsift_status {
    status(|| get(filter)?.save_buffer(array_mut(buffer.cast(), size)?))
}

/// Checks and copies exactly the bytes of a saved file. Fails: the file errors.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_load_buffer(
    buffer: *const c_void,
    size: usize,
    options: *const bitsift_options,
    out: *mut *mut bitsift_growing,
) -> bitsift_status {
    create(out, || Growing::load_buffer(bytes(buffer, size)?, &read_options(options)?))
}

/// The caller's mark that everything up to it is included, or 0 if there is none to be had. Reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_watermark(filter: *const bitsift_growing) -> u64 {
    answer_or(0, || Ok(get(filter)?.watermark()))
}

/// Sets the watermark, which is saved with the data. Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bitsift_growing_set_watermark(
    filter: *mut bitsift_growing,
    watermark: u64,
) -> bitsift_status {
    status(|| get(filter)?.set_watermark(watermark))
}
