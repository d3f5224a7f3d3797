// From a range to the C interface's batches: in place if the library can read its elements, or else staged.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "../error.hpp"
#include "../key.hpp"
#include "../range.hpp"

namespace bitsift::detail {

// What the library itself takes at a time, so that staging stays in the first-level cache.
inline constexpr std::size_t stack_stage = 1024;
// Enough to keep the threads of the `threads` option busy.
inline constexpr std::size_t threaded_stage = std::size_t{1} << 20;

template <class T>
inline constexpr bool is_record = false;
template <class Byte, std::size_t Width>
inline constexpr bool is_record<std::array<Byte, Width>> = Width > 0 && sizeof(std::array<Byte, Width>) == Width;

// The BITSIFT_BATCH_ constant for an array of `T`, or 0.
template <class T>
constexpr std::uint32_t batch_kind() {
    if constexpr (std::is_enum_v<T>) return batch_kind<std::underlying_type_t<T>>();
    if (std::is_integral_v<T> && sizeof(T) == 8) return BITSIFT_BATCH_U64;
    if (std::is_integral_v<T> && sizeof(T) == 4) return std::is_signed_v<T> ? BITSIFT_BATCH_I32 : BITSIFT_BATCH_U32;
    if (std::is_same_v<T, float>) return BITSIFT_BATCH_F32;
    if (std::is_same_v<T, double>) return BITSIFT_BATCH_F64;
    if (std::is_same_v<T, bitsift_key>) return BITSIFT_BATCH_KEYS;
    if (std::is_same_v<T, hashed_key>) return BITSIFT_BATCH_HASHES;
    if (std::is_same_v<T, caller_hash>) return BITSIFT_BATCH_CALLER_HASHES;
    return is_record<T> ? BITSIFT_BATCH_RECORDS : 0;
}

template <class T>
bitsift_batch batch_of(const T* items, std::size_t count) {
    return {batch_kind<T>(), count, items, is_record<T> ? sizeof(T) : 0, nullptr, nullptr, 0};
}

template <class Iterator, class Category, class = void>
inline constexpr bool has_category = false;
template <class Iterator, class Category>
inline constexpr bool
    has_category<Iterator, Category, std::void_t<typename std::iterator_traits<Iterator>::iterator_category>> =
        std::is_base_of_v<Category, typename std::iterator_traits<Iterator>::iterator_category>;

template <class Iterator, class Value>
inline constexpr bool is_contiguous =
    std::is_pointer_v<Iterator> ||
    is_one_of<Iterator, typename std::vector<Value>::iterator, typename std::vector<Value>::const_iterator>;

// A range, and how to turn each of its elements into an item of a batch.
template <class Range, class Encoder>
class batches {
public:
    batches(Range& elements, const Encoder& encode, bool threaded)
        : elements_(elements), encode_(encode), threaded_(threaded) {}

    // Runs `call(handle, batch)` on each batch in turn.
    template <class Call, class Handle>
    void write(Call call, Handle* handle) const {
        each([&](const bitsift_batch& batch) { check(call(handle, &batch)); });
    }

    // Runs `call(handle, batch, answers)` on each batch in turn, and sends the answers to `out`.
    template <class Answer, class Call, class Handle, class Out>
    Out ask(Call call, Handle* handle, Out out) const {
        if constexpr (is_one_of<Out, Answer*, stored<Answer>*>) {
            each([&](const bitsift_batch& batch) {
                check(call(handle, &batch, reinterpret_cast<Answer*>(out)));
                out += batch.count;
            });
        } else {
            std::vector<stored<Answer>> answers;
            each([&](const bitsift_batch& batch) {
                answers.resize(batch.count);
                check(call(handle, &batch, reinterpret_cast<Answer*>(answers.data())));
                for (const auto answer : answers) *out++ = static_cast<Answer>(answer);
            });
        }
        return out;
    }

    // The same into a new vector.
    template <class Answer, class Call, class Handle>
    auto ask(Call call, Handle* handle) const {
        std::vector<stored<Answer>> answers;
        if constexpr (is_countable) {
            answers.resize(count());
            ask<Answer>(call, handle, answers.data());
        } else {
            ask<Answer>(call, handle, std::back_inserter(answers));
        }
        return answers;
    }

private:
    using iterator = decltype(std::begin(std::declval<Range&>()));
    using reference = decltype(*std::declval<iterator&>());
    using element = bare<reference>;
    using item = decltype(std::declval<const Encoder&>()(std::declval<reference>()));

    // Packing a std::vector<bool> would take longer than the queries.
    template <class Answer>
    using stored = std::conditional_t<std::is_same_v<Answer, bool>, std::uint8_t, Answer>;

    static constexpr bool is_countable = has_category<iterator, std::forward_iterator_tag> &&
                                         std::is_same_v<iterator, decltype(std::end(std::declval<Range&>()))>;
    static constexpr bool is_indexable = is_countable && has_category<iterator, std::random_access_iterator_tag>;
    // Whether an element is still there after its iterator has moved on.
    static constexpr bool is_stable =
        has_category<iterator, std::forward_iterator_tag> && std::is_lvalue_reference_v<reference>;

    static constexpr bool is_readable_in_place() {
        if constexpr (is_countable && Encoder::template keeps<element> && batch_kind<element>() != 0) {
            return std::is_same_v<element_of<Range>, element> || is_contiguous<iterator, element>;
        }
        return false;
    }

    std::size_t count() const {
        return static_cast<std::size_t>(std::distance(std::begin(elements_), std::end(elements_)));
    }

    template <class Use>
    void each(Use use) const {
        if constexpr (is_readable_in_place()) {
            if (const std::size_t size = count()) use(batch_of(&*std::begin(elements_), size));
        } else if constexpr (std::is_same_v<item, std::string> || (std::is_same_v<item, bitsift_key> && !is_stable)) {
            stage_copies(use);
        } else {
            item on_stack[stack_stage];
            std::size_t capacity = threaded_ ? threaded_stage : stack_stage;
            if constexpr (is_countable) {
                if (threaded_) capacity = std::min(capacity, count());
            }
            const std::unique_ptr<item[]> on_heap(capacity > stack_stage ? new item[capacity] : nullptr);
            stage(on_heap ? on_heap.get() : on_stack, capacity, use);
        }
    }

    template <class Use>
    void stage(item* items, std::size_t capacity, Use use) const {
        auto next = std::begin(elements_);
        for (const auto end = std::end(elements_); next != end;) {
            std::size_t size = 0;
            if constexpr (is_indexable) {
                // A loop with one exit can be vectorised.
                size = std::min(capacity, static_cast<std::size_t>(end - next));
                for (std::size_t at = 0; at < size; ++at, ++next) items[at] = encode_(*next);
            } else {
                for (; size < capacity && next != end; ++next) items[size++] = encode_(*next);
            }
            use(batch_of(items, size));
        }
    }

    // For text that would not outlive its turn.
    template <class Use>
    void stage_copies(Use use) const {
        const std::size_t capacity = threaded_ ? threaded_stage : stack_stage;
        std::string bytes;
        std::vector<std::int64_t> offsets;
        const auto append = [&](bitsift_key key) {
            if (!key.data && key.len > 0) fail(BITSIFT_ERROR_NULL);
            bytes.append(static_cast<const char*>(key.data), key.len);
            offsets.push_back(static_cast<std::int64_t>(bytes.size()));
        };
        auto next = std::begin(elements_);
        for (const auto end = std::end(elements_); next != end;) {
            bytes.clear();
            offsets.assign(1, 0);
            for (; offsets.size() <= capacity && next != end; ++next) append(borrow(encode_(*next)));
            use({BITSIFT_BATCH_OFFSETS64, offsets.size() - 1, bytes.data(), 0, offsets.data(), nullptr, 0});
        }
    }

    Range& elements_;
    const Encoder& encode_;
    bool threaded_;
};

struct index_encoder {
    template <class T>
    static constexpr bool keeps = sizeof(T) == 8 && is_integer<T>;

    template <class T>
    std::uint64_t operator()(const T& index) const {
        static_assert(is_integer<T>, "an index is an integer");
        return widen(index);
    }
};
inline constexpr index_encoder encode_index;

// Gives a batch of indices to a C call that takes an array.
template <auto Call>
inline constexpr auto on_indices = [](auto* handle, const bitsift_batch* batch, auto... out) {
    return Call(handle, static_cast<const std::uint64_t*>(batch->data), batch->count, out...);
};

}  // namespace bitsift::detail
