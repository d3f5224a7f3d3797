// libbloom and fastbloom, which have no batch calls, and any concurrent filter on two threads.
#pragma once

#include <bloom.h>

#include <thread>

#include "filter.hpp"

template <class Key> class Libbloom : public Filter<Key> {
public:
    Libbloom(uint64_t keys, double rate) {
        if (bloom_init(&inner, keys, rate)) fail("libbloom refuses this size");
    }
    ~Libbloom() override { bloom_free(&inner); }

    std::string name() const override { return format("libbloom %s", bloom_version()); }
    uint64_t bits() const override { return inner.bits; }
    void clear() override { bloom_reset(&inner); }

    void set(std::span<const Key> keys, size_t) override {
        for (auto &key : keys) bloom_add(&inner, bytes(key).data, bytes(key).len);
    }

    void test(std::span<const Key> keys, size_t, bool *found) override {
        for (auto &key : keys) *found++ = bloom_check(&inner, bytes(key).data, bytes(key).len);
    }

private:
    static bitsift_key bytes(const uint64_t &key) { return {&key, sizeof key}; }
    static bitsift_key bytes(bitsift_key key) { return key; }

    bloom inner;
};

// `Calls` in peers/lib.rs.
struct FastbloomCalls {
    struct Span {
        const void *items;
        size_t count;
    };
    void *(*create)(size_t keys, double rate);
    void (*free)(void *);
    size_t (*bits)(void *);
    void (*clear)(void *);
    void (*set)(void *, Span keys);
    void (*test)(void *, Span keys, Span found);
};

extern "C" const FastbloomCalls FASTBLOOM_INTEGERS, FASTBLOOM_BYTES, FASTBLOOM_ATOMIC_INTEGERS, FASTBLOOM_ATOMIC_BYTES;

template <class Key, bool Atomic = false> class Fastbloom : public Filter<Key> {
public:
    Fastbloom(uint64_t keys, double rate) : inner(calls.create(keys, rate)) {}
    ~Fastbloom() override { calls.free(inner); }

    std::string name() const override { return Atomic ? "fastbloom, atomic, foldhash" : "fastbloom, foldhash"; }
    uint64_t bits() const override { return calls.bits(inner); }
    void clear() override { calls.clear(inner); }
    void set(std::span<const Key> keys, size_t) override { calls.set(inner, {keys.data(), keys.size()}); }

    void test(std::span<const Key> keys, size_t, bool *found) override {
        calls.test(inner, {keys.data(), keys.size()}, {found, keys.size()});
    }

private:
    const FastbloomCalls &calls = std::is_integral_v<Key> ? (Atomic ? FASTBLOOM_ATOMIC_INTEGERS : FASTBLOOM_INTEGERS)
                                                          : (Atomic ? FASTBLOOM_ATOMIC_BYTES : FASTBLOOM_BYTES);
    void *inner;
};

// Two threads set half of the keys each.
template <class Key, class Concurrent> struct TwoWriters : Concurrent {
    using Concurrent::Concurrent;

    void set(std::span<const Key> keys, size_t batch) override {
        std::jthread other([&] { Concurrent::set(keys.first(keys.size() / 2), batch); });
        Concurrent::set(keys.subspan(keys.size() / 2), batch);
    }
};
