// Seeded keys, and streams of them too long for a branch predictor to learn.
#pragma once

#include <algorithm>
#include <cstring>
#include <fstream>
#include <random>
#include <span>
#include <utility>

#include "harness.hpp"

// A bijection, so different numbers give different keys.
inline uint64_t scramble(uint64_t number) {
    number = (number + 1) * 0x9e3779b97f4a7c15;
    number = (number ^ number >> 32) * 0xbf58476d1ce4e5b9;
    number = (number ^ number >> 29) * 0x94d049bb133111eb;
    return number ^ number >> 32;
}

// A hash's place among `count`.
inline uint64_t reduce(uint64_t hash, uint64_t count) { return __uint128_t{hash} * count >> 64; }

// Keys are numbered. Filters are given those from 0 up, and never those from ABSENT up.
constexpr uint64_t ABSENT = uint64_t{1} << 40;

// The first field of each line, shuffled.
inline std::vector<std::string> read_dictionary(const std::string &path) {
    std::ifstream file(path);
    std::vector<std::string> words;
    for (std::string line; getline(file, line);) words.push_back(line.substr(0, line.find(' ')));
    if (words.empty()) fail("cannot read " + path);
    std::shuffle(words.begin(), words.end(), std::mt19937_64());
    return words;
}

// An absent word is a real one that is no longer UTF-8, so both sorts have the same lengths.
inline std::string word_of(const std::vector<std::string> &dictionary, uint64_t number) {
    std::string word = dictionary[number % ABSENT % dictionary.size()];
    if (number >= ABSENT) word[0] ^= '\x80';
    return word;
}

constexpr uint64_t ENGLISH_WORDS = 663'473;

inline std::string english_word(uint64_t number) {
    static const auto dictionary = read_dictionary(WORDS);
    return word_of(dictionary, number);
}

// 40 to 100 bytes.
inline std::string url(uint64_t number) {
    uint64_t random = scramble(number);
    std::string text = "https://example.com/" + std::to_string(random);
    text += "/articles/2024/a-long-title-that-many-pages-share/comments?order=newest&page=1#top";
    text.resize(40 + random % 61);
    return text;
}

// Keys in one array, with their bytes end to end as a parser would leave them.
template <class Key> class Keys {
public:
    using Maker = std::conditional_t<std::is_integral_v<Key>, uint64_t, std::string> (*)(uint64_t number);

    Keys(size_t count, auto key_at) : keys(count) {
        if constexpr (std::is_integral_v<Key>) {
            for (size_t i = 0; i < count; i++) keys[i] = key_at(i);
        } else {
            for (size_t i = 0; i < count; i++) {
                std::string key = key_at(i);
                text.insert(text.end(), key.begin(), key.end());
                keys[i].len = key.size();
            }
            const char *next = text.data();
            for (auto &key : keys) key.data = std::exchange(next, next + key.len);
        }
    }
    Keys(Keys &&) = default;

    std::span<const Key> all() const { return keys; }

    // The next `count` keys, starting over when too few are left.
    std::span<const Key> next(size_t count) {
        if (position + count > keys.size()) position = 0;
        return all().subspan(std::exchange(position, position + count), count);
    }

private:
    std::vector<Key> keys;
    std::vector<char> text;
    size_t position = 0;
};

inline Keys<uint64_t> random_indices(size_t count, uint64_t bound) {
    return {count, [=](size_t i) { return reduce(scramble(i), bound); }};
}

// Calls `work(part, its offset)` for each `batch` of the items.
template <class T> void in_batches(std::span<T> items, size_t batch, auto work) {
    for (size_t at = 0; at < items.size(); at += batch) work(items.subspan(at, std::min(batch, items.size() - at)), at);
}

// A batch size that takes all the keys of a run at once.
constexpr size_t ALL = size_t{1} << 40;

inline std::string batch_name(size_t batch) { return batch == ALL ? "all" : std::to_string(batch); }
