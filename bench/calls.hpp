// Overloads for the C calls, which have a name for each type of key.
#pragma once

#include <bitsift.h>

#include <concepts>
#include <span>

template <class... Cases> struct Overloads : Cases... {
    using Cases::operator()...;
};
template <class... Cases> Overloads(Cases...) -> Overloads<Cases...>;

// Takes (handle, key, the call's other arguments).
#define ONE_KEY(call)                                                                                              \
    (Overloads{[](auto *handle, bitsift_key key, auto... out) { return call(handle, key.data, key.len, out...); }, \
               [](auto *handle, uint64_t key, auto... out) { return call##_u64(handle, key, out...); },            \
               [](auto *handle, std::floating_point auto key, auto... out) {                                       \
                   return call##_u64(handle, bitsift_float_key(key), out...);                                      \
               },                                                                                                  \
               [](auto *handle, bitsift_hash key, auto... out) { return call##_hash(handle, key, out...); }})

// Takes (handle, span of keys, the call's other arguments).
#define MANY_KEYS(call)                                                           \
    (Overloads{[](auto *handle, std::span<const bitsift_key> keys, auto... out) { \
                   return call(handle, keys.data(), keys.size(), out...);         \
               },                                                                 \
               [](auto *handle, std::span<const uint64_t> keys, auto... out) {    \
                   return call##_u64(handle, keys.data(), keys.size(), out...);   \
               }})

template <class Key> bitsift_batch batch_of(std::span<const Key> keys) {
    bitsift_batch batch{};
    batch.kind = std::is_integral_v<Key>            ? BITSIFT_BATCH_U64
                 : std::is_same_v<Key, bitsift_key> ? BITSIFT_BATCH_KEYS
                 : std::is_same_v<Key, float>       ? BITSIFT_BATCH_F32
                 : std::is_same_v<Key, double>      ? BITSIFT_BATCH_F64
                                                    : BITSIFT_BATCH_HASHES;
    batch.count = keys.size();
    batch.data = keys.data();
    return batch;
}
