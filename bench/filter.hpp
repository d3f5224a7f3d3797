// One face for every Bloom filter. A virtual call covers a whole run of keys, so the filter inlines into its loop.
#pragma once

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

template <class Key> class OurFilter : public Filter<Key> {
  public:
    OurFilter(uint64_t keys, double rate, bitsift_options options = {})
        : handle(own(bitsift_bloom_free, bitsift_bloom_create, keys, rate, &options)) {}

    std::string name() const override { return "bitsift"; }
    uint64_t bits() const override { return bitsift_bloom_bits(handle.get()); }
    void clear() override { ok(bitsift_bloom_reset(handle.get())); }

    void set(std::span<const Key> keys, size_t batch) override {
        auto *filter = handle.get();
        if (batch == 1)
            for (Key key : keys) set_one(filter, key);
        else
            in_batches(keys, batch, [=](auto part, size_t) { ok(set_many(filter, part)); });
    }

    void test(std::span<const Key> keys, size_t batch, bool *found) override {
        auto *filter = handle.get();
        if (batch == 1)
            for (Key key : keys) *found++ = test_one(filter, key);
        else
            in_batches(keys, batch, [=](auto part, size_t at) { ok(test_many(filter, part, found + at)); });
    }

  private:
    using Integers = std::span<const uint64_t>;
    using Strings = std::span<const bitsift_key>;

    static void set_one(bitsift_bloom *f, uint64_t key) { bitsift_bloom_set_u64(f, key); }
    static void set_one(bitsift_bloom *f, bitsift_key key) { bitsift_bloom_set(f, key.data, key.len); }
    static bool test_one(bitsift_bloom *f, uint64_t key) { return bitsift_bloom_test_u64(f, key); }
    static bool test_one(bitsift_bloom *f, bitsift_key key) { return bitsift_bloom_test(f, key.data, key.len); }
    static auto set_many(bitsift_bloom *f, Integers keys) { return bitsift_bloom_set_many_u64(f, keys.data(), keys.size()); }
    static auto set_many(bitsift_bloom *f, Strings keys) { return bitsift_bloom_set_many(f, keys.data(), keys.size()); }
    static auto test_many(bitsift_bloom *f, Integers keys, bool *found) {
        return bitsift_bloom_test_many_u64(f, keys.data(), keys.size(), found);
    }
    static auto test_many(bitsift_bloom *f, Strings keys, bool *found) {
        return bitsift_bloom_test_many(f, keys.data(), keys.size(), found);
    }

    std::shared_ptr<bitsift_bloom> handle;
};
