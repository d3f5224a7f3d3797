// What the structures that take keys share, and on top of that what the three filters do.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <tuple>
#include <utility>

#include "../key.hpp"
#include "batch.hpp"
#include "structure.hpp"

// Names the C calls that every filter has, as the members of an `Api` class.
#define BITSIFT_FILTER_CALLS(name)                                                      \
    BITSIFT_STRUCTURE_CALLS(name);                                                      \
    static constexpr auto hash = BITSIFT_HASH_CALL(bitsift_##name);                     \
    static constexpr auto set = BITSIFT_KEYED_CALL(bitsift_##name##_set);               \
    static constexpr auto set_batch = BITSIFT_BATCH_CALL(bitsift_##name##_set);         \
    static constexpr auto test = BITSIFT_KEYED_CALL(bitsift_##name##_test);             \
    static constexpr auto test_batch = BITSIFT_BATCH_CALL(bitsift_##name##_test);       \
    static constexpr auto test_set = BITSIFT_KEYED_CALL(bitsift_##name##_test_and_set); \
    static constexpr auto test_set_batch = bitsift_##name##_test_and_set_batch;         \
    static constexpr auto reset = bitsift_##name##_reset;                               \
    static constexpr auto bits = bitsift_##name##_bits;                                 \
    static constexpr auto stats = bitsift_##name##_stats

namespace bitsift::detail {

// Adds keys to `Base`, which is a structure.
template <class Base, class Api, class Key, class... Hash>
class keyed : public Base {
public:
    using key_type = Key;

    // Hashes a key once, for every structure with the same hash and seed.
    template <class T>
    hashed_key hash(const T& key) const {
        return Api::hash(this->native_handle(), encode_(key));
    }

protected:
    keyed(owner<Api> owned, std::tuple<Hash...> functors) : Base(std::move(owned)), encode_(std::move(functors)) {
        check_hash();
    }

    template <class T>
    static constexpr bool is_key = is_key_for<Key, bare<T>>;

    template <class Range>
    auto batched(Range& keys) const {
        return batches(keys, encode_, this->is_threaded());
    }

    // Runs `one` on a key, or `many` on a range of them.
    template <class One, class Many, class Keys>
    void write(One one, Many many, Keys& keys) {
        if constexpr (is_key<Keys>) {
            check(one(this->native_handle(), encode_(keys)));
        } else {
            batched(keys).write(many, this->native_handle());
        }
    }

    // The same for calls with an answer. Those for a range go to `out`, or without it into a new vector.
    template <class Answer, class One, class Many, class Handle, class Keys, class... Out>
    auto ask(One one, Many many, Handle* handle, Keys& keys, Out... out) const {
        if constexpr (is_key<Keys>) {
            static_assert(sizeof...(Out) == 0, "one key has one answer, which is returned");
            return one(handle, encode_(keys));
        } else {
            return batched(keys).template ask<Answer>(many, handle, out...);
        }
    }

private:
    // A structure that was filled through functors would answer "maybe" to the built-in hash, and the reverse.
    void check_hash() const {
        const bool takes_keys = Api::hash(this->native_handle(), std::uint64_t{0}).origin > BITSIFT_CALLER_HASH;
        if (takes_keys == decltype(encode_)::uses_functors) fail(BITSIFT_ERROR_HASH_MISMATCH);
    }

    key_encoder<Key, Hash...> encode_;
};

template <class Derived, class Api, class Key, class... Hash>
using keyed_structure = keyed<structure<Derived, Api, (is_functor<Hash> || ...)>, Api, Key, Hash...>;

// Each call takes one key or a range of keys. A range's answers go to the iterator `out`, which is returned, or
// without it into a std::vector. A moved-from filter says "maybe" to one key, and throws on a range or a write.
template <class Derived, class Api, class Key, class... Hash>
class filter : public keyed_structure<Derived, Api, Key, Hash...> {
    using base = keyed_structure<Derived, Api, Key, Hash...>;

public:
    template <class Keys>
    void set(Keys&& keys) {
        this->write(Api::set, Api::set_batch, keys);
    }
    void set(std::initializer_list<Key> keys) { this->write(Api::set, Api::set_batch, keys); }

    // False if the key is certainly absent.
    template <class Keys, class... Out>
    auto test(Keys&& keys, Out... out) const {
        return this->template ask<bool>(Api::test, Api::test_batch, this->native_handle(), keys, out...);
    }

    // Sets a key, and returns what test() said before. A repeat within a range is found.
    template <class Keys, class... Out>
    auto test_and_set(Keys&& keys, Out... out) {
        const auto one = [](auto* handle, const auto& key) { return result_of<bool>(Api::test_set, handle, key); };
        return this->template ask<bool>(one, Api::test_set_batch, this->native_handle(), keys, out...);
    }

    // Empties the whole filter, and zeroes the watermark.
    void reset() { check(Api::reset(this->native_handle())); }

    // The bits of memory that the cells take.
    std::uint64_t bits() const noexcept { return Api::bits(this->native_handle()); }

    // Measures the filter, which reads all of it.
    bitsift_stats stats() const { return result_of<bitsift_stats>(Api::stats, this->native_handle()); }

protected:
    using base::base;
};

}  // namespace bitsift::detail
