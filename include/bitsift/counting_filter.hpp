// A Bloom filter from which keys can be removed. set, test and the rest are in detail/keyed.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "detail/keyed.hpp"

namespace bitsift {
namespace detail {

struct counting_api {
    BITSIFT_FILTER_CALLS(counting);
    static constexpr auto flush = bitsift_counting_flush;
};

}  // namespace detail

// Its false-positive rate is at most `fp_rate` while it holds at most `expected_keys`.
template <class Key = std::string, class Hash = hash<Key>>
class counting_filter : public detail::filter<counting_filter<Key, Hash>, detail::counting_api, Key, Hash> {
    using base = detail::filter<counting_filter, detail::counting_api, Key, Hash>;

public:
    counting_filter(std::uint64_t expected_keys, double fp_rate, const options& how = {}, Hash functor = {})
        : base(base::create(how, bitsift_counting_create, expected_keys, fp_rate), {std::move(functor)}) {}

    explicit counting_filter(detail::owner<detail::counting_api> owned, Hash functor = {})
        : base(std::move(owned), {std::move(functor)}) {}

    // In `bits` bits, rounded up to whole blocks, in which a key takes `k` four-bit counters.
    static counting_filter with_bits(std::uint64_t bits, std::uint32_t k, const options& how = {}, Hash functor = {}) {
        return counting_filter(base::create(how, bitsift_counting_create_with_bits, bits, k), std::move(functor));
    }

    // What the option `memory` must hold.
    static std::size_t bytes_needed(std::uint64_t expected_keys, double fp_rate) {
        return detail::result_of<std::uint64_t>(bitsift_counting_bytes_needed, expected_keys, fp_rate);
    }

    // Undoes one set(). Returns false, and changes nothing, if the key is certainly absent.
    //
    // REMOVE ONLY KEYS THAT WERE SET, and no more often than they were set. Any other key that happens to test as
    // present takes its counts from keys that are, and those may then be reported absent.
    template <class Keys, class... Out>
    auto remove(Keys&& keys, Out... out) {
        const auto one = [](auto* handle, const auto& key) {
            const bitsift_status status = BITSIFT_KEYED_CALL(bitsift_counting_remove)(handle, key);
            if (status != BITSIFT_ERROR_ABSENT) detail::check(status);
            return status == BITSIFT_OK;
        };
        return this->template ask<bool>(one, bitsift_counting_remove_batch, this->native_handle(), keys, out...);
    }

    // An upper bound on how often a key was set and not removed: UINT64_MAX once its counters are full.
    template <class Keys, class... Out>
    auto count(Keys&& keys, Out... out) const {
        constexpr auto one = BITSIFT_KEYED_CALL(bitsift_counting_count);
        constexpr auto many = bitsift_counting_count_batch;
        return this->template ask<std::uint64_t>(one, many, this->native_handle(), keys, out...);
    }

    // Adds the counts of a filter of the same size, k, hash and seed.
    void merge(const counting_filter& other) {
        detail::check(bitsift_counting_merge(this->native_handle(), other.native_handle()));
    }

    // How many counters a key takes.
    std::uint32_t k() const noexcept { return bitsift_counting_k(this->native_handle()); }
};

}  // namespace bitsift
