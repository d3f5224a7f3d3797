// The Bloom filters of the classic tutorials, over bitsift's, so that programs written for them compile unchanged.
// The names are spelled as those programs spell them. N is in bits.
#pragma once

#include <bitsift/bloom_filter.hpp>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "bitmap.h"

// The classic hashes. They read bytes as unsigned, so that they agree wherever `char` is signed or not. The
// built-in hash, which is the default, is both faster and better.

struct BKDRHash {
    std::size_t operator()(std::string_view text) const {
        std::size_t hash = 0;
        for (const unsigned char byte : text) hash = hash * 131 + byte;
        return hash;
    }
};

struct APHash {
    std::size_t operator()(std::string_view text) const {
        std::size_t hash = 0;
        bool is_even = true;
        for (const unsigned char byte : text) {
            hash ^= is_even ? (hash << 7) ^ byte ^ (hash >> 3) : ~((hash << 11) ^ byte ^ (hash >> 5));
            is_even = !is_even;
        }
        return hash;
    }
};

struct DJBHash {
    std::size_t operator()(std::string_view text) const {
        std::size_t hash = 5381;
        for (const unsigned char byte : text) hash = hash * 33 + byte;
        return hash;
    }
};

struct _HashFuc1 : BKDRHash {};
struct _HashFuc2 : DJBHash {};

// 32-bit FNV-1a.
struct _HashFuc3 {
    std::size_t operator()(std::string_view text) const {
        std::uint32_t hash = 2166136261;
        for (const unsigned char byte : text) hash = (hash ^ byte) * 16777619;
        return hash;
    }
};

template <std::size_t N, class T = std::string, class H1 = bitsift::hash<T>, class H2 = bitsift::hash<T>,
          class H3 = bitsift::hash<T>>
class bloomfiter {
public:
    void set(const T& key) { filter_.set(key); }
    bool test(const T& key) const { return filter_.test(key); }

private:
    bitsift::bloom_filter<N, T, H1, H2, H3> filter_;
};

template <std::size_t N, class K = std::string, class H1 = bitsift::hash<K>, class H2 = bitsift::hash<K>,
          class H3 = bitsift::hash<K>>
class BloomFilter {
public:
    void Set(const K& key) { filter_.set(key); }
    bool Test(const K& key) const { return filter_.test(key); }

private:
    bloomfiter<N, K, H1, H2, H3> filter_;
};
