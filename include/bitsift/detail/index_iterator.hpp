// Iteration over indices that the library decodes a chunk at a time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <utility>

#include "../error.hpp"

namespace bitsift::detail {

// Yields `base` plus each index from `decode(from, indices, capacity, &count)`. A change to the structure may or may
// not show in an iteration that has begun.
template <class Value, class Decode>
class index_iterator {
public:
    using iterator_category = std::input_iterator_tag;
    using value_type = Value;
    using difference_type = std::ptrdiff_t;
    using pointer = void;
    using reference = Value;

    // The end.
    index_iterator() = default;

    explicit index_iterator(Decode decode, std::uint64_t base = 0) : base_(base) {
        enter(filled(std::make_shared<chunk>(decode), 0, first_chunk));
    }

    Value operator*() const noexcept { return static_cast<Value>(base_ + index_); }

    // Inlined so that the iterator's address is never taken, and it stays in registers.
    [[gnu::always_inline]] index_iterator& operator++() {
        index_ = *++at_;
        if (__builtin_expect(index_ == BITSIFT_NONE, false)) enter(following(std::move(chunk_)));
        return *this;
    }

    index_iterator operator++(int) {
        index_iterator before = *this;
        ++*this;
        return before;
    }

    friend bool operator==(const index_iterator& a, const index_iterator& b) noexcept { return a.index_ == b.index_; }
    friend bool operator!=(const index_iterator& a, const index_iterator& b) noexcept { return a.index_ != b.index_; }

private:
    // Chunks start small, for loops that stop early.
    static constexpr std::size_t first_chunk = 128, largest_chunk = 2048;

    struct chunk {
        explicit chunk(Decode source) : decode(source) {}

        Decode decode;
        std::size_t capacity = 0, size = 0;
        std::uint64_t indices[largest_chunk + 1];  // BITSIFT_NONE follows the last.
    };
    using shared_chunk = std::shared_ptr<chunk>;

    static shared_chunk filled(shared_chunk into, std::uint64_t from, std::size_t capacity) {
        into->capacity = capacity;
        into->size = result_of<std::size_t>(into->decode, from, into->indices, capacity);
        into->indices[into->size] = BITSIFT_NONE;
        return into;
    }

    // Null at the end. A chunk is reused unless a copy of the iterator still needs it.
    [[gnu::noinline]] static shared_chunk following(shared_chunk done) {
        if (done->size < done->capacity) return nullptr;
        const std::uint64_t from = done->indices[done->size - 1] + 1;
        const std::size_t capacity = std::min(4 * done->capacity, largest_chunk);
        return filled(done.use_count() == 1 ? std::move(done) : std::make_shared<chunk>(done->decode), from, capacity);
    }

    [[gnu::always_inline]] void enter(shared_chunk next) noexcept {
        if (!next) return;
        at_ = next->indices;
        index_ = *at_;
        chunk_.swap(next);
    }

    std::uint64_t index_ = BITSIFT_NONE;
    const std::uint64_t* at_ = nullptr;
    std::uint64_t base_ = 0;
    shared_chunk chunk_;
};

}  // namespace bitsift::detail
