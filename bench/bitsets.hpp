// One face for every bitmap of N bits. What a peer has no call for is left out, and it then sits that row out.
#pragma once

#include <roaring.h>

#include <bitset>
#include <bitsift.hpp>
#include <boost/dynamic_bitset.hpp>

#include "keys.hpp"

using Words = std::vector<uint64_t>;
using Indices = std::span<const uint64_t>;

template <uint64_t N> struct OurBitmap {
    static constexpr const char *name = "bitsift";
    std::shared_ptr<bitsift_bitmap> owner = own(bitsift_bitmap_free, bitsift_bitmap_create, N, nullptr);
    bitsift_bitmap *bits = owner.get();

    void load(const Words &words) { ok(bitsift_bitmap_import(bits, words.data(), N / 8, BITSIFT_LSB_FIRST)); }
    void store(Words &words) const { ok(bitsift_bitmap_export(bits, words.data(), N / 8, BITSIFT_LSB_FIRST)); }

    void set_each(Indices indices) {
        bitsift_view view = bitsift_bitmap_view(bits);
        for (uint64_t index : indices) bitsift_view_set(view, index);
    }
    void test_each(Indices indices, bool *found) const {
        bitsift_view view = bitsift_bitmap_view(bits);
        for (uint64_t index : indices) *found++ = bitsift_view_test(view, index);
    }
    void set_many(Indices indices) { ok(bitsift_bitmap_set_many(bits, indices.data(), indices.size())); }
    void test_many(Indices indices, bool *found) const {
        ok(bitsift_bitmap_test_many(bits, indices.data(), indices.size(), found));
    }

    uint64_t count() const { return bitsift_bitmap_count(bits); }
    void and_with(const OurBitmap &other) { ok(bitsift_bitmap_and(bits, other.bits)); }
    void or_with(const OurBitmap &other) { ok(bitsift_bitmap_or(bits, other.bits)); }
    void xor_with(const OurBitmap &other) { ok(bitsift_bitmap_xor(bits, other.bits)); }
    void shift_left(uint64_t distance) { ok(bitsift_bitmap_shift_left(bits, distance)); }
    void shift_right(uint64_t distance) { ok(bitsift_bitmap_shift_right(bits, distance)); }
    uint64_t and_count(const OurBitmap &other) const { return count_of(bitsift_bitmap_and_count, other); }
    uint64_t or_count(const OurBitmap &other) const { return count_of(bitsift_bitmap_or_count, other); }
    uint64_t next_set(uint64_t from) const { return bitsift_bitmap_next_set(bits, from); }
    uint64_t next_clear(uint64_t from) const { return bitsift_bitmap_next_clear(bits, from); }

    size_t decode(uint64_t from, std::span<uint64_t> out) const {
        size_t count;
        ok(bitsift_bitmap_decode(bits, from, out.data(), out.size(), &count));
        return count;
    }

    uint64_t count_of(auto call, const OurBitmap &other) const {
        uint64_t count;
        ok(call(bits, other.bits, &count));
        return count;
    }
};

// What std::bitset, boost::dynamic_bitset and our template spell alike. Only ours checks an index here.
template <class Bits> struct StandardBitset {
    std::unique_ptr<Bits> bits, scratch;

    void set_each(Indices indices) {
        for (Bits &local = *bits; uint64_t index : indices) local[index] = true;
    }
    void test_each(Indices indices, bool *found) const {
        for (const Bits &local = *bits; uint64_t index : indices) *found++ = local[index];
    }

    uint64_t count() const { return bits->count(); }
    void and_with(const StandardBitset &other) { *bits &= *other.bits; }
    void or_with(const StandardBitset &other) { *bits |= *other.bits; }
    void xor_with(const StandardBitset &other) { *bits ^= *other.bits; }
    void shift_left(uint64_t distance) { *bits <<= distance; }
    void shift_right(uint64_t distance) { *bits >>= distance; }

    // They must build the result to count it. Its memory at least is reused.
    uint64_t and_count(const StandardBitset &other) { return (copy() &= *other.bits).count(); }
    uint64_t or_count(const StandardBitset &other) { return (copy() |= *other.bits).count(); }
    Bits &copy() {
        if (!scratch) scratch = std::make_unique<Bits>(*bits);
        return *scratch = *bits;
    }
};

template <uint64_t N> struct OurTemplate : StandardBitset<bitsift::bitmap<N>> {
    static constexpr const char *name = "bitsift::bitmap";
    using StandardBitset<bitsift::bitmap<N>>::bits;

    OurTemplate() { bits.reset(new bitsift::bitmap<N>); }
    void load(const Words &words) {
        ok(bitsift_bitmap_import(bits->native_handle(), words.data(), N / 8, BITSIFT_LSB_FIRST));
    }
    void store(Words &words) const { memcpy(words.data(), bitsift_bitmap_words(bits->native_handle()), N / 8); }
};

size_t decode_one_by_one(const auto &bitset, uint64_t bits, uint64_t from, std::span<uint64_t> out) {
    size_t count = 0;
    for (; count < out.size() && (from = bitset.next_set(from)) < bits; from++) out[count++] = from;
    return count;
}

template <uint64_t N> struct StdBitset : StandardBitset<std::bitset<N>> {
    static constexpr const char *name = "std::bitset";
    using StandardBitset<std::bitset<N>>::bits;

    StdBitset() { bits.reset(new std::bitset<N>); }
    void load(const Words &words) { memcpy(static_cast<void *>(bits.get()), words.data(), N / 8); }
    void store(Words &words) const { memcpy(words.data(), bits.get(), N / 8); }
    uint64_t next_set(uint64_t from) const { return from ? bits->_Find_next(from - 1) : bits->_Find_first(); }
    size_t decode(uint64_t from, std::span<uint64_t> out) const { return decode_one_by_one(*this, N, from, out); }
};

template <uint64_t N> struct BoostBitset : StandardBitset<boost::dynamic_bitset<>> {
    static constexpr const char *name = "boost::dynamic_bitset";

    BoostBitset() { bits = std::make_unique<boost::dynamic_bitset<>>(N); }
    void load(const Words &words) { from_block_range(words.begin(), words.end(), *bits); }
    void store(Words &words) const { to_block_range(*bits, words.begin()); }
    uint64_t next_set(uint64_t from) const { return bits->find_first(from); }
    uint64_t next_clear(uint64_t from) const { return bits->find_first_off(from); }
    size_t decode(uint64_t from, std::span<uint64_t> out) const { return decode_one_by_one(*this, N, from, out); }
};

template <uint64_t N> struct RoaringBitset {
    static constexpr const char *name = "CRoaring " ROARING_VERSION;
    std::shared_ptr<roaring::api::bitset_t> owner{roaring::api::bitset_create_with_capacity(N),
                                                  roaring::api::bitset_free};
    roaring::api::bitset_t *bits = owner.get();

    void load(const Words &words) { memcpy(bits->array, words.data(), N / 8); }
    void store(Words &words) const { memcpy(words.data(), bits->array, N / 8); }

    void set_each(Indices indices) {
        for (auto *local = bits; uint64_t index : indices) bitset_set(local, index);
    }
    void test_each(Indices indices, bool *found) const {
        for (auto *local = bits; uint64_t index : indices) *found++ = bitset_get(local, index);
    }

    uint64_t count() const { return bitset_count(bits); }
    void and_with(const RoaringBitset &other) { bitset_inplace_intersection(bits, other.bits); }
    void or_with(const RoaringBitset &other) { bitset_inplace_union(bits, other.bits); }
    void xor_with(const RoaringBitset &other) { bitset_inplace_symmetric_difference(bits, other.bits); }
    // Its shifts change the length, which is put back without moving the words.
    void shift_left(uint64_t distance) { bitset_shift_left(bits, distance), bitset_resize(bits, N / 64, true); }
    void shift_right(uint64_t distance) { bitset_shift_right(bits, distance), bitset_resize(bits, N / 64, true); }
    uint64_t and_count(const RoaringBitset &other) const { return bitset_intersection_count(bits, other.bits); }
    uint64_t or_count(const RoaringBitset &other) const { return bitset_union_count(bits, other.bits); }
    uint64_t next_set(uint64_t from) const { return bitset_next_set_bit(bits, &from) ? from : N; }

    size_t decode(uint64_t from, std::span<uint64_t> out) const {
        return bitset_next_set_bits(bits, out.data(), out.size(), &from);
    }
};
