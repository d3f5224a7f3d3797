// Every call on the three filters.
#include <math.h>

#include "handle_checks.h"

// Defines the checks for the calls that all three have. Each check leaves its filter empty.
#define DEFINE_CHECKS(name)                                                                                   \
    static void name##_single_calls(bitsift_##name *filter) {                                                 \
        bitsift_hash word = bitsift_##name##_hash(filter, "hashed", 6);                                       \
        bitsift_hash number = bitsift_##name##_hash_u64(filter, 8);                                           \
        CHECK(!bitsift_##name##_test(filter, "", 0) && !bitsift_##name##_test_u64(filter, 7));                \
        CHECK(!bitsift_##name##_test_hash(filter, word));                                                     \
        OK(bitsift_##name##_set(filter, NULL, 0));                                                            \
        OK(bitsift_##name##_set_u64(filter, 7));                                                              \
        OK(bitsift_##name##_set_hash(filter, word));                                                          \
        CHECK(bitsift_##name##_test(filter, "", 0) && bitsift_##name##_test_u64(filter, 7));                  \
        CHECK(bitsift_##name##_test(filter, "hashed", 6) && bitsift_##name##_test_hash(filter, word));        \
        for (int again = 0; again <= 1; again++) {                                                            \
            bool found[3];                                                                                    \
            OK(bitsift_##name##_test_and_set(filter, "new", 3, &found[0]));                                   \
            OK(bitsift_##name##_test_and_set_u64(filter, 9, &found[1]));                                      \
            OK(bitsift_##name##_test_and_set_hash(filter, number, &found[2]));                                \
            CHECK(found[0] == again && found[1] == again && found[2] == again);                               \
        }                                                                                                     \
        bitsift_stats stats;                                                                                  \
        OK(bitsift_##name##_stats(filter, &stats));                                                           \
        CHECK(bitsift_##name##_test_u64(filter, 8) && fabs(stats.estimated_keys - 6) < 0.5);                  \
        CHECK(stats.bits == bitsift_##name##_bits(filter) && stats.capacity == 1000 && !stats.past_capacity); \
        CHECK_STORAGE(name, filter);                                                                          \
        OK(bitsift_##name##_reset(filter));                                                                   \
        CHECK(!bitsift_##name##_test_u64(filter, 8) && bitsift_##name##_watermark(filter) == 0);              \
    }                                                                                                         \
                                                                                                              \
    static void name##_batches(bitsift_##name *filter) {                                                      \
        const bitsift_key keys[] = {{"ada", 3}, {NULL, 0}, {"grace", 5}};                                     \
        const uint64_t numbers[] = {1, 2, 3, 4, 4};                                                           \
        bitsift_batch batch = {.kind = BITSIFT_BATCH_U64, .count = 3, .data = numbers};                       \
        bool found[5];                                                                                        \
        OK(bitsift_##name##_set_many(filter, keys, 2));                                                       \
        OK(bitsift_##name##_test_many(filter, keys, 3, found));                                               \
        CHECK(answers_are(found, "110"));                                                                     \
        OK(bitsift_##name##_set_many_u64(filter, numbers, 2));                                                \
        OK(bitsift_##name##_test_many_u64(filter, numbers, 3, found));                                        \
        CHECK(answers_are(found, "110"));                                                                     \
        OK(bitsift_##name##_set_batch(filter, &batch));                                                       \
        batch.count = 5;                                                                                      \
        OK(bitsift_##name##_test_batch(filter, &batch, found));                                               \
        CHECK(answers_are(found, "11100"));                                                                   \
        OK(bitsift_##name##_test_and_set_batch(filter, &batch, found));                                       \
        CHECK(answers_are(found, "11101"));                                                                   \
        OK(bitsift_##name##_reset(filter));                                                                   \
    }                                                                                                         \
                                                                                                              \
    static void name##_fault_the_boundary(bitsift_##name *filter) {                                           \
        const bitsift_key keys[] = {{"ada", 3}, {NULL, 1}};                                                   \
        const uint64_t numbers[] = {1, 2};                                                                    \
        const bitsift_hash foreign = {1, BITSIFT_CALLER_HASH};                                                \
        bool found[2] = {false, false};                                                                       \
        OK(bitsift_##name##_set_many(filter, NULL, 0));                                                       \
        OK(bitsift_##name##_test_many_u64(filter, NULL, 0, NULL));                                            \
        FAILS(NULL, bitsift_##name##_set(filter, NULL, 1));                                                   \
        FAILS(NULL, bitsift_##name##_set(NULL, "ada", 3));                                                    \
        FAILS(NULL, bitsift_##name##_set_u64(NULL, 1));                                                       \
        FAILS(NULL, bitsift_##name##_test_and_set_u64(filter, 1, NULL));                                      \
        FAILS(NULL, bitsift_##name##_set_many(filter, keys, 2));                                              \
        FAILS(NULL, bitsift_##name##_set_many_u64(filter, NULL, 1));                                          \
        FAILS(NULL, bitsift_##name##_set_batch(filter, NULL));                                                \
        FAILS(NULL, bitsift_##name##_test_many_u64(filter, numbers, 2, NULL));                                \
        FAILS(NULL, bitsift_##name##_stats(filter, NULL));                                                    \
        FAILS(NULL, bitsift_##name##_reset(NULL));                                                            \
        FAILS(TOO_LARGE, bitsift_##name##_set(filter, "ada", SIZE_MAX));                                      \
        FAILS(TOO_LARGE, bitsift_##name##_set_many_u64(filter, numbers, SIZE_MAX / 8));                       \
        FAILS(HASH_MISMATCH, bitsift_##name##_set_hash(filter, foreign));                                     \
        FAILS(HASH_MISMATCH, bitsift_##name##_set_hash(filter, bitsift_##name##_hash(filter, NULL, 1)));      \
        FAILS(HASH_MISMATCH, bitsift_##name##_set_hash(filter, bitsift_##name##_hash_u64(NULL, 1)));          \
        CHECK(!bitsift_##name##_test(filter, "ada", 3) && !bitsift_##name##_test_u64(filter, 1));             \
        /* With no telling, the answer is "maybe". */                                                         \
        CHECK(bitsift_##name##_test(NULL, "ada", 3) && bitsift_##name##_test(filter, NULL, 1));               \
        CHECK(bitsift_##name##_test_u64(NULL, 1) && bitsift_##name##_test_hash(filter, foreign));             \
        FAILS(NULL, bitsift_##name##_test_many(filter, keys, 2, found));                                      \
        CHECK(answers_are(found, "11") && bitsift_##name##_bits(NULL) == 0);                                  \
    }                                                                                                         \
                                                                                                              \
    static void name##_fault_bad_parameters(bitsift_##name *filter) {                                         \
        const double rates[] = {0, 1, 2, -1, NAN, INFINITY};                                                  \
        for (size_t i = 0; i < COUNT(rates); i++) {                                                           \
            bitsift_##name *out = filter;                                                                     \
            FAILS(BAD_RATE, bitsift_##name##_create(1000, rates[i], NULL, &out));                             \
            CHECK(out == NULL);                                                                               \
        }                                                                                                     \
        FAILS(ZERO_SIZE, bitsift_##name##_create(0, 0.01, NULL, &filter));                                    \
        FAILS(TOO_LARGE, bitsift_##name##_create(UINT64_MAX, 0.01, NULL, &filter));                           \
        FAILS(RATE_UNREACHABLE, bitsift_##name##_create(1000000, 1e-15, NULL, &filter));                      \
        FAILS(NULL, bitsift_##name##_create(1000, 0.01, NULL, NULL));                                         \
    }                                                                                                         \
                                                                                                              \
    static bitsift_##name *checked_##name(void) {                                                             \
        bitsift_##name *filter;                                                                               \
        OK(bitsift_##name##_create(1000, 0.01, NULL, &filter));                                               \
        name##_single_calls(filter);                                                                          \
        name##_batches(filter);                                                                               \
        name##_fault_the_boundary(filter);                                                                    \
        name##_fault_bad_parameters(filter);                                                                  \
        return filter;                                                                                        \
    }

DEFINE_CHECKS(bloom)
DEFINE_CHECKS(counting)
DEFINE_CHECKS(growing)

// For the two that have one fixed size. `combine` adds the keys of one filter to another.
#define CHECK_FIXED_SIZE(name, filter, combine)                                                     \
    do {                                                                                            \
        bitsift_##name *other;                                                                      \
        uint64_t bytes;                                                                             \
        FAILS(BAD_K, bitsift_##name##_create_with_bits(512, 0, NULL, &other));                      \
        FAILS(BAD_K, bitsift_##name##_create_with_bits(512, 65, NULL, &other));                     \
        FAILS(ZERO_SIZE, bitsift_##name##_create_with_bits(0, 1, NULL, &other));                    \
        FAILS(TOO_LARGE, bitsift_##name##_create_with_bits(1ull << 62, 1, NULL, &other));           \
        FAILS(TOO_LARGE, bitsift_##name##_create_with_bits(UINT64_MAX, 1, NULL, &other));           \
        FAILS(BAD_RATE, bitsift_##name##_bytes_needed(1000, 0, &bytes));                            \
        OK(bitsift_##name##_bytes_needed(1000, 0.01, &bytes));                                      \
        OK(bitsift_##name##_create_with_bits(8 * bytes, bitsift_##name##_k(filter), NULL, &other)); \
        OK(bitsift_##name##_set_u64(other, 77));                                                    \
        OK(combine(filter, other));                                                                 \
        CHECK(bitsift_##name##_test_u64(filter, 77) && bitsift_##name##_k(NULL) == 0);              \
        bitsift_##name##_free(other);                                                               \
        OK(bitsift_##name##_create_with_bits(1, 3, NULL, &other));                                  \
        CHECK(bitsift_##name##_bits(other) == 512 && bitsift_##name##_k(other) == 3);               \
        FAILS(SIZE_MISMATCH, combine(filter, other));                                               \
        FAILS(NULL, combine(filter, NULL));                                                         \
        bitsift_##name##_free(other);                                                               \
        CHECK_WRITABLE_MAPPING(name, bitsift_##name##_set_u64(mapped, 77));                         \
    } while (0)

static void bloom(void) {
    bitsift_bloom *filter = checked_bloom(), *other;
    CHECK_FIXED_SIZE(bloom, filter, bitsift_bloom_union);
    OK(bitsift_bloom_clone(filter, &other));
    OK(bitsift_bloom_set_u64(filter, 78));
    OK(bitsift_bloom_intersect(filter, other));
    CHECK(bitsift_bloom_test_u64(filter, 77) && !bitsift_bloom_test_u64(filter, 78));
    bitsift_bloom_free(filter);
    bitsift_bloom_free(other);
}

static void counting(void) {
    bitsift_counting *filter = checked_counting();
    CHECK_FIXED_SIZE(counting, filter, bitsift_counting_merge);
    bitsift_hash hash = bitsift_counting_hash(filter, "ada", 3);
    OK(bitsift_counting_set(filter, "ada", 3));
    OK(bitsift_counting_merge(filter, filter));
    CHECK(bitsift_counting_count(filter, "ada", 3) == 2 && bitsift_counting_count_hash(filter, hash) == 2);
    OK(bitsift_counting_remove(filter, "ada", 3));
    OK(bitsift_counting_remove_hash(filter, hash));
    FAILS(ABSENT, bitsift_counting_remove(filter, "ada", 3));
    FAILS(NULL, bitsift_counting_remove(NULL, "ada", 3));
    OK(bitsift_counting_remove_u64(filter, 77));
    CHECK(bitsift_counting_count_u64(filter, 77) == 1 && bitsift_counting_count_u64(NULL, 77) == UINT64_MAX);

    const uint64_t numbers[] = {5, 77, 77};
    const bitsift_batch batch = {.kind = BITSIFT_BATCH_U64, .count = 3, .data = numbers};
    uint64_t counts[3];
    bool removed[3];
    OK(bitsift_counting_count_batch(filter, &batch, counts));
    OK(bitsift_counting_remove_batch(filter, &batch, removed));
    CHECK(counts[0] == 0 && counts[2] == 1 && answers_are(removed, "010"));
    FAILS(NULL, bitsift_counting_count_batch(NULL, &batch, counts));
    FAILS(NULL, bitsift_counting_remove_batch(NULL, &batch, removed));
    CHECK(counts[0] == UINT64_MAX && answers_are(removed, "000"));
    bitsift_counting_free(filter);
}

static void growing(void) {
    bitsift_growing *filter = checked_growing();
    uint64_t bits = bitsift_growing_bits(filter);
    for (uint64_t key = 0; key < 5000; key++) OK(bitsift_growing_set_u64(filter, key));
    CHECK(bitsift_growing_bits(filter) > 5 * bits);
    CHECK_STORAGE(growing, filter);
    bitsift_growing_free(filter);
    FAILS(UNSUPPORTED, bitsift_growing_map("saved", BITSIFT_MAP_WRITE, NULL, &filter));
}

int main(void) {
    bloom();
    counting();
    growing();
    return 0;
}
