// Keys that nothing was tuned on, in every form that a batch can take.
#pragma once

#include "calls.hpp"
#include "keys.hpp"

// The same keys twice: one by one for single calls, and as a batch.
template <class Key> struct Column {
    std::span<const Key> keys;
    bitsift_batch batch = batch_of(keys);
    // The bytes from one element of the batch's data, or of its offsets if it has any, to the next.
    size_t stride = sizeof(Key);
    // The memory that a batch reads for each key.
    double bytes_per_key = stride;
    std::vector<std::shared_ptr<const void>> storage = {};

    bitsift_batch slice(size_t at, size_t count) const {
        bitsift_batch part = batch;
        const void *&moving = part.offsets ? part.offsets : part.data;
        moving = static_cast<const char *>(moving) + at * stride;
        part.count = count;
        return part;
    }

    template <class T> const T *hold(std::vector<T> values) {
        auto held = std::make_shared<std::vector<T>>(std::move(values));
        storage.push_back(held);
        return held->data();
    }
};

template <class Key> Column<Key> column_of(size_t count, auto key_at) {
    auto keys = std::make_shared<Keys<Key>>(count, key_at);
    Column<Key> column{.keys = keys->all(), .storage = {keys}};
    if constexpr (!std::is_integral_v<Key>)
        for (auto key : column.keys) column.bytes_per_key += double(key.len) / count;
    return column;
}

template <class Number> Column<uint64_t> as_numbers(Column<uint64_t> column, uint32_t kind) {
    column.batch.kind = kind;
    column.batch.data = column.hold(std::vector<Number>(column.keys.begin(), column.keys.end()));
    column.bytes_per_key = column.stride = sizeof(Number);
    return column;
}

// A single call takes a float through bitsift_float_key, or as it is for Parquet.
template <class Float> Column<Float> as_floats(const Column<uint64_t> &integers) {
    auto floats = std::make_shared<std::vector<Float>>(integers.keys.begin(), integers.keys.end());
    return {.keys = *floats, .storage = {floats}};
}

// The keys must be of one length.
inline Column<bitsift_key> as_records(Column<bitsift_key> column) {
    column.batch.kind = BITSIFT_BATCH_RECORDS;
    column.batch.data = column.keys[0].data;
    column.bytes_per_key = column.stride = column.batch.width = column.keys[0].len;
    return column;
}

template <class Offset> Column<bitsift_key> as_arrow(Column<bitsift_key> column, uint32_t kind) {
    std::vector<Offset> offsets{0};
    for (auto key : column.keys) offsets.push_back(offsets.back() + key.len);
    column.batch.kind = kind;
    column.batch.data = column.keys[0].data;
    column.batch.offsets = column.hold(std::move(offsets));
    column.stride = sizeof(Offset);
    column.bytes_per_key -= sizeof(bitsift_key) - sizeof(Offset);
    return column;
}

// The hashes suit any structure with the default hash and seed.
inline Column<bitsift_hash> as_hashes(const Column<uint64_t> &integers) {
    auto hasher = own(bitsift_bloom_free, bitsift_bloom_create, 1, 0.5, nullptr);
    auto hashes = std::make_shared<std::vector<bitsift_hash>>();
    for (uint64_t key : integers.keys) hashes->push_back(bitsift_bloom_hash_u64(hasher.get(), key));
    return {.keys = *hashes, .storage = {hashes}};
}

inline std::string chinese_word(uint64_t number) {
    static const auto dictionary = read_dictionary(JIEBA);
    return word_of(dictionary, number);
}

inline std::string uuid(uint64_t number) {
    uint64_t high = scramble(number), low = scramble(high);
    return format("%08lx-%04lx-4%03lx-a%03lx-%012lx", high >> 32, high >> 16 & 0xffff, high & 0xfff, low >> 52,
                  low << 16 >> 16);
}

inline std::string kilobyte(uint64_t number) { return uuid(number).append(1024 - 36, '.'); }

// Up to 256 bytes, most of them short.
inline std::string mixed_length(uint64_t number) {
    uint64_t random = scramble(number);
    std::string text = std::to_string(random);
    text.resize(1 + random % (8 << reduce(random, 6)), '.');
    return text;
}
