// range_set<Int>: an exact set of the integers between two bounds, at one bit for each.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <type_traits>

#include "dynamic_bitmap.hpp"

namespace bitsift {

// A value outside the bounds is never in the set, and to add one throws std::out_of_range.
template <class Int>
class range_set {
    static_assert(std::is_integral_v<Int> && sizeof(Int) <= 8, "range_set holds integers of up to 64 bits");

public:
    using value_type = Int;
    using iterator = detail::index_iterator<Int, detail::decode_set_bits>;
    using const_iterator = iterator;

    // Both bounds are included.
    range_set(Int min, Int max, const options& how = {}) : index_of_{min}, bits_(span(min, max), how) {}

    // Bit i stands for `min` + i. With bits(), this is the way to and from files, which do not record `min`.
    range_set(Int min, dynamic_bitmap bits) : index_of_{min}, bits_(std::move(bits)) {
        if (bits_.empty() || bits_.size() - 1 > index_of_(std::numeric_limits<Int>::max())) {
            detail::fail(BITSIFT_ERROR_SIZE_MISMATCH);
        }
    }

    dynamic_bitmap& bits() noexcept { return bits_; }
    const dynamic_bitmap& bits() const noexcept { return bits_; }

    Int min() const noexcept { return index_of_.min; }
    Int max() const noexcept { return static_cast<Int>(static_cast<std::uint64_t>(min()) + bits_.size() - 1); }

    void set(Int value) { bits_.set(index_of_(value)); }
    void reset(Int value) { erase(value); }
    void reset() { bits_.reset(); }
    bool test(Int value) const { return index_of_(value) < bits_.size() && bits_.test(index_of_(value)); }

    template <class Range, class = detail::if_range<Range>>
    void set(Range&& values) {
        batched(values).template write_indices<bitsift_bitmap_set_many>(bits_.native_handle(), bits_.size());
    }

    template <class Range, class... Out, class = detail::if_range<Range>>
    auto test(Range&& values, Out... out) const {
        constexpr auto call = detail::on_array<bitsift_bitmap_test_many>;
        return batched(values).template ask<bool>(call, bits_.native_handle(), out...);
    }

    // std::set's names. insert and erase return whether they changed the set.
    bool insert(Int value) { return !bits_.test_and_set(index_of_(value)); }
    bool erase(Int value) { return index_of_(value) < bits_.size() && bits_.test_set(index_of_(value), false); }
    bool contains(Int value) const { return test(value); }
    void clear() { reset(); }
    bool empty() const { return bits_.none(); }

    // How many values are in the set. It counts them.
    std::size_t size() const { return bits_.count(); }

    // The values, in rising order.
    iterator begin() const {
        return bits_.empty() ? end() : iterator({bits_.native_handle()}, static_cast<std::uint64_t>(min()));
    }
    iterator end() const noexcept { return {}; }

    // The operands must have the same bounds.
    range_set& operator&=(const range_set& other) { return bits_ &= aligned(other), *this; }
    range_set& operator|=(const range_set& other) { return bits_ |= aligned(other), *this; }
    range_set& operator^=(const range_set& other) { return bits_ ^= aligned(other), *this; }
    range_set& operator-=(const range_set& other) { return bits_ -= aligned(other), *this; }

    friend bool operator==(const range_set& a, const range_set& b) { return a.min() == b.min() && a.bits_ == b.bits_; }
    friend bool operator!=(const range_set& a, const range_set& b) { return !(a == b); }

private:
    // A value below `min` wraps around to an index that is out of range.
    struct offset_encoder {
        template <class>
        static constexpr bool keeps = false;

        Int min;

        std::uint64_t operator()(Int value) const noexcept {
            return static_cast<std::uint64_t>(value) - static_cast<std::uint64_t>(min);
        }
    };

    static std::size_t span(Int min, Int max) {
        if (max < min) detail::raise<std::invalid_argument>("bitsift: max is below min");
        const std::uint64_t values = offset_encoder{min}(max) + 1;
        if (values == 0) detail::fail(BITSIFT_ERROR_TOO_LARGE);
        return values;
    }

    template <class Range>
    auto batched(Range& values) const {
        return detail::batches(values, index_of_, bits_.is_threaded());
    }

    const dynamic_bitmap& aligned(const range_set& other) const {
        if (min() != other.min()) detail::fail(BITSIFT_ERROR_SIZE_MISMATCH);
        return other.bits_;
    }

    offset_encoder index_of_;
    dynamic_bitmap bits_;
};

}  // namespace bitsift
