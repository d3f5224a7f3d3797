// The configurations of Boost.Bloom among which each row picks its best.
#include <boost/bloom.hpp>

#include "filter.hpp"

namespace {

using namespace boost::bloom;

// Boost's own hash of a string.
struct StringHash {
    using is_avalanching = std::true_type;
    size_t operator()(bitsift_key key) const {
        return boost::hash<std::string_view>()({static_cast<const char *>(key.data), key.len});
    }
};

template <class Key, size_t K, size_t Stride, class Subfilter> class BoostFilter : public Filter<Key> {
public:
    using Hash = std::conditional_t<std::is_integral_v<Key>, boost::hash<Key>, StringHash>;
    using Inner = filter<Key, K, Subfilter, Stride, Hash>;

    // Boost rounds up to a whole stride.
    BoostFilter(const char *subfilter, uint64_t bits) : subfilter(subfilter), inner(bits - Inner::stride * 8) {}

    std::string name() const override { return format("Boost %zu x %s stride %zu", K, subfilter, Stride); }
    uint64_t bits() const override { return inner.capacity(); }
    void clear() override { inner.clear(); }

    // As a local, the filter stays in registers: its stores of bytes might otherwise alias it.
    void set(std::span<const Key> keys, size_t batch) override {
        if (batch > 1)
            return in_batches(keys, batch, [&](auto part, size_t) { inner.insert(part.begin(), part.end()); });
        Inner local = std::move(inner);
        for (Key key : keys) local.insert(key);
        inner = std::move(local);
    }

    void test(std::span<const Key> keys, size_t batch, bool *found) override {
        if (batch == 1)
            for (Key key : keys) *found++ = inner.may_contain(key);
        else
            in_batches(keys, batch, [&](auto part, size_t at) {
                inner.may_contain(part.begin(), part.end(),
                                  [out = found + at](const Key &, bool hit) mutable { *out++ = hit; });
            });
    }

private:
    const char *subfilter;
    Inner inner;
};

}  // namespace

template <class Key> Filters<Key> boost_filters(uint64_t keys, double rate, uint64_t bits) {
    Filters<Key> filters;
    // The measured rate decides later. A configuration with far more bits to a key than the rate calls for is only
    // slower.
    auto offer = [&]<class Candidate>(Candidate *, const char *subfilter) {
        using Inner = typename Candidate::Inner;
        if (Inner::fpr_for(keys, bits) <= 1.15 * rate && Inner::k * Inner::subfilter::k <= 1.3 * -std::log2(rate))
            filters.push_back(std::make_shared<Candidate>(subfilter, bits));
    };
#define OFFER(k, stride, ...) offer(static_cast<BoostFilter<Key, k, stride, __VA_ARGS__> *>(nullptr), #__VA_ARGS__)
    OFFER(1, 0, fast_multiblock32<5>);
    OFFER(1, 1, fast_multiblock32<5>);
    OFFER(1, 0, fast_multiblock32<7>);
    OFFER(1, 1, fast_multiblock32<7>);
    OFFER(1, 0, fast_multiblock32<8>);
    OFFER(1, 1, fast_multiblock32<8>);
    OFFER(1, 0, fast_multiblock64<5>);
    OFFER(1, 1, block<uint64_t, 5>);
    OFFER(1, 0, block<uint64_t[8], 5>);
    OFFER(1, 0, multiblock<uint64_t, 5>);
    OFFER(2, 0, block<uint64_t, 3>);
    OFFER(1, 0, fast_multiblock64<8>);
    OFFER(1, 1, fast_multiblock64<8>);
    OFFER(1, 0, fast_multiblock32<11>);
    OFFER(1, 1, fast_multiblock32<11>);
    OFFER(1, 0, block<uint64_t[8], 8>);
    OFFER(1, 0, multiblock<uint64_t, 8>);
    OFFER(2, 1, block<uint64_t, 4>);
    OFFER(2, 0, fast_multiblock32<8>);
    OFFER(2, 1, fast_multiblock32<8>);
    OFFER(3, 0, fast_multiblock32<8>);
    OFFER(3, 1, fast_multiblock32<7>);
    OFFER(2, 0, fast_multiblock64<8>);
    OFFER(1, 0, fast_multiblock64<16>);
    OFFER(1, 1, fast_multiblock64<20>);
    OFFER(2, 0, multiblock<uint64_t, 8>);
    OFFER(5, 1, block<uint64_t, 4>);
    OFFER(16, 0, block<unsigned char, 1>);
    return filters;
}

template Filters<uint64_t> boost_filters(uint64_t, double, uint64_t);
template Filters<bitsift_key> boost_filters(uint64_t, double, uint64_t);

uint64_t boost_single_block_bits(uint64_t keys, double rate) {
    return filter<uint64_t, 1, fast_multiblock32<8>, 1>::capacity_for(keys, rate);
}
