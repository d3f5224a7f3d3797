// What all handles share: statuses, options, the caller's memory, and the forms of a batch.
#define _POSIX_C_SOURCE 200809L

#include <math.h>
#include <string.h>

#include "check.h"

#define OPTIONS(...) (&(const bitsift_options){__VA_ARGS__})
#define BATCH(form, ...) {.kind = BITSIFT_BATCH_##form, .count = 2, __VA_ARGS__}

static const uint8_t secret[16] = {1, 2, 3};

static void every_status_has_a_message_of_its_own(void) {
    for (bitsift_status status = BITSIFT_OK; status <= BITSIFT_ERROR_INTERNAL; status++) {
        for (bitsift_status other = -1; other < status; other++) {
            CHECK(strcmp(bitsift_status_message(status), bitsift_status_message(other)) != 0);
        }
    }
}

static void fault_the_boundary_an_unknown_status(void) {
    CHECK(strcmp(bitsift_status_message(9999), "unknown") == 0);
}

static void calls_without_a_handle(void) {
    CHECK(strcmp(bitsift_version(), BITSIFT_VERSION) == 0 && sizeof(bitsift_options) == 128);
    const char *level = getenv("BITSIFT_SIMD");
    CHECK(strstr(level ? level : "portable avx2 avx512", bitsift_simd_level()) != NULL);
    CHECK(bitsift_float_key(-5.0) == (uint64_t)-5 && bitsift_float_key(-0.0) == 0);
    CHECK(bitsift_float_key(0.5) == 0x3fe0000000000000 && bitsift_float_key(-NAN) == 0x7ff8000000000000);
    CHECK(fabs(bitsift_textbook_rate(1000, 100, 7) - pow(1 - exp(-0.7), 7)) < 1e-12);
    CHECK(fabs(bitsift_textbook_k(1000, 100) - 10 * log(2)) < 1e-12 && bitsift_textbook_rate(0, 0, 0) == 1);
}

static void bad_options(void) {
    bitsift_bloom *bloom;
    bitsift_bitmap *bitmap;
    bitsift_growing *growing;
    char memory[8];
    FAILS(BAD_OPTIONS, bitsift_bloom_create(9, 0.1, OPTIONS(.concurrent = 2), &bloom));
    FAILS(BAD_OPTIONS, bitsift_bloom_create(9, 0.1, OPTIONS(.reserved[78] = 1), &bloom));
    FAILS(BAD_OPTIONS, bitsift_bloom_create(9, 0.1, OPTIONS(.siphash_key = secret, .caller_hashes = 1), &bloom));
    FAILS(BAD_OPTIONS, bitsift_bloom_create(9, 0.1, OPTIONS(.memory = memory, .path = "a"), &bloom));
    FAILS(BAD_OPTIONS, bitsift_bloom_create(9, 0.1, OPTIONS(.adopt_memory = 1), &bloom));
    FAILS(NULL, bitsift_bloom_create(9, 0.1, OPTIONS(.memory_size = 64), &bloom));
    FAILS(TOO_LARGE, bitsift_bloom_create(9, 0.1, OPTIONS(.threads = 257), &bloom));
    FAILS(UNSUPPORTED, bitsift_bloom_create(9, 0.1, OPTIONS(.recover = 1), &bloom));
    FAILS(UNSUPPORTED, bitsift_bitmap_create(9, OPTIONS(.seed = 1), &bitmap));
    FAILS(UNSUPPORTED, bitsift_growing_create(9, 0.1, OPTIONS(.concurrent = 1), &growing));
    FAILS(UNSUPPORTED, bitsift_growing_create(9, 0.1, OPTIONS(.path = "a"), &growing));
}

static void the_hash_is_saved(void) {
    const bitsift_options hashes[] = {{.seed = 5}, {.siphash_key = secret}, {.caller_hashes = 1}};
    for (size_t i = 0; i < COUNT(hashes); i++) {
        bitsift_bloom *filter;
        OK(bitsift_bloom_create(9, 0.01, &hashes[i], &filter));
        bitsift_hash hash = {1, BITSIFT_CALLER_HASH};
        if (!hashes[i].caller_hashes) hash = bitsift_bloom_hash_u64(filter, 1);
        OK(bitsift_bloom_set_hash(filter, hash));
        OK(bitsift_bloom_save(filter, "saved"));
        bitsift_bloom_free(filter);
        FAILS(FILE_MISMATCH, bitsift_bloom_load("saved", &hashes[(i + 1) % COUNT(hashes)], &filter));
        FAILS(UNSUPPORTED, bitsift_bloom_load("saved", OPTIONS(.skip_checksum = 1), &filter));
        OK(bitsift_bloom_load("saved", NULL, &filter));
        CHECK(bitsift_bloom_test_hash(filter, hash) && bitsift_bloom_test_u64(filter, 2) == hashes[i].caller_hashes);
        hash.value++;
        CHECK(!bitsift_bloom_test_hash(filter, hash));
        bitsift_bloom_free(filter);
    }
}

// The CRC-32 of a header, for making files that the library would not.
static void repair_header(unsigned char *file) {
    uint32_t crc = UINT32_MAX;
    for (int bit = 0; bit < 8 * 124; bit++) crc = (crc >> 1) ^ ((crc ^ (file[bit / 8] >> bit % 8)) & 1) * 0xedb88320;
    crc = ~crc;
    memcpy(file + 124, &crc, 4);
}

static void fault_files_each_cause_has_its_status(void) {
    unsigned char file[128 + 8];
    bitsift_bitmap *bitmap;
    bitsift_bloom *bloom;
    OK(bitsift_bitmap_create(64, NULL, &bitmap));
    OK(bitsift_bitmap_save_buffer(bitmap, file, sizeof file));
    bitsift_bitmap_free(bitmap);
    FAILS(WRONG_STRUCTURE, bitsift_bloom_load_buffer(file, sizeof file, NULL, &bloom));
    FAILS(NOT_BITSIFT, bitsift_bitmap_load_buffer(file + 1, sizeof file - 1, NULL, &bitmap));
    file[128] = 1;
    FAILS(CORRUPT, bitsift_bitmap_load_buffer(file, sizeof file, NULL, &bitmap));
    // Marked, by another boot.
    file[15] = 1;
    memset(file + 84, 0, 4);
    repair_header(file);
    FAILS(NEEDS_RECOVERY, bitsift_bitmap_load_buffer(file, sizeof file, NULL, &bitmap));
    OK(bitsift_bitmap_load_buffer(file, sizeof file, OPTIONS(.recover = 1), &bitmap));
    CHECK(bitsift_bitmap_test(bitmap, 0));
    bitsift_bitmap_free(bitmap);
    file[8] = 2;
    repair_header(file);
    FAILS(NEWER_VERSION, bitsift_bitmap_load_buffer(file, sizeof file, NULL, &bitmap));
}

static void the_callers_memory(void) {
    uint64_t size;
    void *memory;
    bitsift_bloom *filter;
    OK(bitsift_bloom_bytes_needed(1000, 0.01, &size));
    CHECK(posix_memalign(&memory, BITSIFT_ALIGNMENT, size + 8) == 0);
    unsigned char *bytes = memset(memory, 0xff, size + 8);
    const bitsift_options askew = {.memory = bytes + 8, .memory_size = size};
    const bitsift_options tight = {.memory = bytes, .memory_size = size - 1};
    FAILS(MISALIGNED, bitsift_bloom_create(1000, 0.01, &askew, &filter));
    FAILS(BUFFER_TOO_SMALL, bitsift_bloom_create(1000, 0.01, &tight, &filter));
    CHECK(bytes[8] == 0xff);
    bitsift_options options = {.memory = memory, .memory_size = size + 8};
    for (options.adopt_memory = 0; options.adopt_memory <= 1; options.adopt_memory++) {
        bool found;
        OK(bitsift_bloom_create(1000, 0.01, &options, &filter));
        OK(bitsift_bloom_test_and_set(filter, "ada", 3, &found));
        CHECK(found == options.adopt_memory && bytes[size] == 0xff);
        bitsift_bloom_free(filter);
    }
    free(memory);
}

// In each batch, the second key is the integer -5 or 4,000,000,000, or the text "ada".
static void fault_one_key_two_hashes_every_form_finds_the_same_keys(void) {
    bitsift_bloom *filter;
    OK(bitsift_bloom_create(100, 1e-6, NULL, &filter));
    OK(bitsift_bloom_set_u64(filter, (uint64_t)-5));
    OK(bitsift_bloom_set_u64(filter, 4000000000));
    OK(bitsift_bloom_set(filter, "ada", 3));
    const bitsift_hash hashes[] = {bitsift_bloom_hash_u64(filter, 1), bitsift_bloom_hash(filter, "ada", 3)};
    const bitsift_batch batches[] = {
        BATCH(KEYS, .data = (bitsift_key[]){{"ad", 2}, {"ada", 3}}),
        BATCH(U64, .data = (int64_t[]){5, -5}),
        BATCH(U32, .data = (uint32_t[]){(uint32_t)-5, 4000000000}),
        BATCH(I32, .data = (int32_t[]){-294967296, -5}),
        BATCH(F32, .data = (float[]){-5.5f, -5}),
        BATCH(F64, .data = (double[]){NAN, 4e9}),
        BATCH(RECORDS, .data = "bobada", .width = 3),
        BATCH(OFFSETS32, .data = "..ada", .offsets = (int32_t[]){2, 2, 5}),
        BATCH(OFFSETS64, .data = ".xada", .offsets = (int64_t[]){1, 2, 5}),
        BATCH(HASHES, .data = hashes),
        BATCH(U64, .data = (int64_t[]){-5, -5}, .validity = (uint8_t[]){0x7f, 1}, .validity_offset = 7),
    };
    for (size_t i = 0; i < COUNT(batches); i++) {
        bool found[2];
        memset(found, 0xfe, sizeof found);  // As fresh memory may be.
        OK(bitsift_bloom_test_batch(filter, &batches[i], found));
        CHECK(answers_are(found, "01"));
        OK(bitsift_bloom_test_batch(filter, &(bitsift_batch){.kind = batches[i].kind}, NULL));
    }
    bitsift_bloom_free(filter);
}

static void a_bad_batch_says_maybe_and_changes_nothing(void) {
    static const uint64_t numbers[3] = {1, 2, 3};
    const struct {
        bitsift_status status;
        bitsift_batch batch;
    } cases[] = {
        {BITSIFT_ERROR_BAD_CONSTANT, {.kind = 99, .count = 2, .data = numbers}},
        {BITSIFT_ERROR_NULL, BATCH(U64, .data = NULL)},
        {BITSIFT_ERROR_NULL, BATCH(OFFSETS32, .data = "ada")},
        {BITSIFT_ERROR_NULL, BATCH(OFFSETS32, .offsets = (int32_t[]){0, 1, 2})},
        {BITSIFT_ERROR_MISALIGNED, BATCH(U64, .data = (const char *)numbers + 1)},
        {BITSIFT_ERROR_BAD_OFFSETS, BATCH(OFFSETS32, .data = "ada", .offsets = (int32_t[]){0, 3, 2})},
        {BITSIFT_ERROR_BAD_OFFSETS, BATCH(OFFSETS64, .data = "ada", .offsets = (int64_t[]){-1, 0, 1})},
        {BITSIFT_ERROR_BAD_OFFSETS, BATCH(OFFSETS32, .data = "ada", .offsets = (int32_t[]){0, 1, -1})},
        {BITSIFT_ERROR_TOO_LARGE, BATCH(RECORDS, .data = "ada", .width = SIZE_MAX / 2 + 1)},
        {BITSIFT_ERROR_TOO_LARGE, BATCH(U64, .data = numbers, .validity = secret, .validity_offset = SIZE_MAX)},
        {BITSIFT_ERROR_HASH_MISMATCH, BATCH(CALLER_HASHES, .data = numbers)},
    };
    bitsift_bloom *filter;
    bitsift_stats stats;
    OK(bitsift_bloom_create(100, 0.01, NULL, &filter));
    for (size_t i = 0; i < COUNT(cases); i++) {
        bool found[2] = {false, false};
        CHECK(bitsift_bloom_set_batch(filter, &cases[i].batch) == cases[i].status);
        CHECK(bitsift_bloom_test_and_set_batch(filter, &cases[i].batch, found) == cases[i].status);
        CHECK(answers_are(found, "11"));
    }
    OK(bitsift_bloom_stats(filter, &stats));
    CHECK(stats.fill == 0);
    bitsift_bloom_free(filter);
}

enum { THREADED = 1 << 17 };

// `call` must fail with `status`, and set all `count` of `answers` to `safe`.
#define FILLS(answers, safe, call)                                    \
    do {                                                              \
        memset(answers, 0, count * sizeof *answers);                  \
        CHECK(call == status);                                        \
        for (size_t i = 0; i < count; i++) CHECK(answers[i] == safe); \
    } while (0)

#define FILTER_REFUSES(name)                                                         \
    do {                                                                             \
        bitsift_##name *filter;                                                      \
        OK(bitsift_##name##_create(100, 0.01, options, &filter));                    \
        CHECK(bitsift_##name##_set_many(filter, keys, count) == status);             \
        CHECK(bitsift_##name##_set_batch(filter, &batch) == status);                 \
        FILLS(found, 1, bitsift_##name##_test_many(filter, keys, count, found));     \
        FILLS(found, 1, bitsift_##name##_test_batch(filter, &batch, found));         \
        FILLS(found, 1, bitsift_##name##_test_and_set_batch(filter, &batch, found)); \
        CHECK(!bitsift_##name##_test(filter, "ada", 3));                             \
        bitsift_##name##_free(filter);                                               \
    } while (0)

// The keys are "ada", but for a bad one. The _batch calls take that one as a null, which must still be valid.
static void all_refuse(const bitsift_key *keys, size_t count, size_t bad, bitsift_status status,
                       const bitsift_options *options) {
    static bool found[THREADED];
    static uint8_t counts[THREADED], validity[THREADED / 8];
    memset(validity, ~(1 << bad % 8), sizeof validity);
    const bitsift_batch batch = {.kind = BITSIFT_BATCH_KEYS, .count = count, .data = keys, .validity = validity};
    FILTER_REFUSES(bloom);
    FILTER_REFUSES(counting);
    FILTER_REFUSES(growing);
    bitsift_tally *tally;
    bitsift_parquet *parquet;
    OK(bitsift_tally_create_hashed(100, options, &tally));
    OK(bitsift_parquet_create(100, 0.01, &parquet));
    CHECK(bitsift_tally_add_key_many(tally, keys, count) == status);
    CHECK(bitsift_parquet_set_batch(parquet, &batch) == status);
    FILLS(counts, 255, bitsift_tally_get_key_batch(tally, &batch, counts));
    FILLS(found, 1, bitsift_parquet_test_batch(parquet, &batch, found));
    CHECK(bitsift_tally_get_key(tally, "ada", 3) == 0 && !bitsift_parquet_test(parquet, "ada", 3));
    bitsift_tally_free(tally);
    bitsift_parquet_free(parquet);
}

// Keys are hashed all at once, a thousand at a time, or on threads.
static void fault_the_boundary_a_bad_key_anywhere_in_a_batch(void) {
    static bitsift_key keys[THREADED];
    const size_t counts[] = {1, 33, 1024, 1025, THREADED};
    for (size_t i = 0; i < THREADED; i++) keys[i] = (bitsift_key){"ada", 3};
    for (size_t i = 0; i < 3 * COUNT(counts); i++) {
        const size_t count = counts[i / 3], bad = i % 3 * (count - 1) / 2;
        const bitsift_options options = {.threads = 2, .siphash_key = i % 2 ? secret : NULL};
        keys[bad] = (bitsift_key){NULL, 1};
        all_refuse(keys, count, bad, BITSIFT_ERROR_NULL, &options);
        keys[bad] = (bitsift_key){"ada", SIZE_MAX};
        all_refuse(keys, count, bad, BITSIFT_ERROR_TOO_LARGE, &options);
        keys[bad].len = 3;
    }
}

int main(void) {
    every_status_has_a_message_of_its_own();
    fault_the_boundary_an_unknown_status();
    calls_without_a_handle();
    bad_options();
    the_hash_is_saved();
    fault_files_each_cause_has_its_status();
    the_callers_memory();
    fault_one_key_two_hashes_every_form_finds_the_same_keys();
    a_bad_batch_says_maybe_and_changes_nothing();
    fault_the_boundary_a_bad_key_anywhere_in_a_batch();
    return 0;
}
