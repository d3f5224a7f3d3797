// One face for every Bloom filter. A virtual call covers a whole run of keys, so the filter inlines into its loop.
#pragma once

#include "calls.hpp"
#include "keys.hpp"

template <class Key> struct Filter {
    virtual ~Filter() = default;
    virtual std::string name() const = 0;
    virtual uint64_t bits() const = 0;
    virtual void clear() = 0;
    // A batch of 1 is a loop of single calls.
    virtual void set(std::span<const Key> keys, size_t batch) = 0;
    virtual void test(std::span<const Key> keys, size_t batch, bool *found) = 0;
};

template <class Key> using Filters = std::vector<std::shared_ptr<Filter<Key>>>;

// Each configuration of Boost.Bloom that, by its own estimate, comes near `rate` with `keys` in `bits`.
template <class Key> Filters<Key> boost_filters(uint64_t keys, double rate, uint64_t bits);

// The bits that Boost.Bloom says it needs with one 32-byte block for each key, which is its fastest layout.
uint64_t boost_single_block_bits(uint64_t keys, double rate);

// The C calls of one of our filters.
#define FILTER_CALLS(filter)                                                 \
    using Handle = bitsift_##filter;                                         \
    static constexpr auto create = bitsift_##filter##_create;                \
    static constexpr auto free = bitsift_##filter##_free;                    \
    static constexpr auto bits = bitsift_##filter##_bits;                    \
    static constexpr auto reset = bitsift_##filter##_reset;                  \
    static constexpr auto set = ONE_KEY(bitsift_##filter##_set);             \
    static constexpr auto test = ONE_KEY(bitsift_##filter##_test);           \
    static constexpr auto set_many = MANY_KEYS(bitsift_##filter##_set_many); \
    static constexpr auto test_many = MANY_KEYS(bitsift_##filter##_test_many)

struct BloomCalls {
    FILTER_CALLS(bloom);
};

template <class Key, class Calls = BloomCalls> class OurFilter : public Filter<Key> {
public:
    OurFilter(uint64_t keys, double rate, bitsift_options options = {})
        : handle(own(Calls::free, Calls::create, keys, rate, &options)) {}

    std::string name() const override { return "bitsift"; }
    uint64_t bits() const override { return Calls::bits(handle.get()); }
    void clear() override { ok(Calls::reset(handle.get())); }

    void set(std::span<const Key> keys, size_t batch) override {
        auto *filter = handle.get();
        if (batch == 1)
            for (Key key : keys) Calls::set(filter, key);
        else
            in_batches(keys, batch, [=](auto part, size_t) { ok(Calls::set_many(filter, part)); });
    }

    void test(std::span<const Key> keys, size_t batch, bool *found) override {
        auto *filter = handle.get();
        if (batch == 1)
            for (Key key : keys) *found++ = Calls::test(filter, key);
        else
            in_batches(keys, batch, [=](auto part, size_t at) { ok(Calls::test_many(filter, part, found + at)); });
    }

    const std::shared_ptr<typename Calls::Handle> handle;
};
