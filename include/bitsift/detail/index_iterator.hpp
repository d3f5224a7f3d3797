// Iteration over indices that the library decodes a chunk at a time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>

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

    explicit index_iterator(Decode decode, std::uint64_t base = 0) : decode_(decode), base_(base) {
        refill(0, first_chunk);
    }

    Value operator*() const noexcept { return static_cast<Value>(base_ + *next_); }

    index_iterator& operator++() {
        if (++next_ != end_) return *this;
        const auto size = static_cast<std::size_t>(end_ - chunk_->indices);
        if (size < asked_) {
            next_ = nullptr;
        } else {
            refill(end_[-1] + 1, std::min(4 * size, largest_chunk));
        }
        return *this;
    }

    index_iterator operator++(int) {
        index_iterator before = *this;
        ++*this;
        return before;
    }

    friend bool operator==(const index_iterator& a, const index_iterator& b) noexcept {
        return a.next_ && b.next_ ? *a.next_ == *b.next_ : a.next_ == b.next_;
    }
    friend bool operator!=(const index_iterator& a, const index_iterator& b) noexcept { return !(a == b); }

private:
    // Chunks start small, for loops that stop early.
    static constexpr std::size_t first_chunk = 64, largest_chunk = 2048;

    struct chunk {
        chunk() {}  // Leaves the indices uninitialised.
        std::uint64_t indices[largest_chunk];
    };

    // Inlined so that the iterator's address is never taken, and its pointers stay in registers.
    [[gnu::always_inline]] void refill(std::uint64_t from, std::size_t capacity) {
        if (chunk_.use_count() != 1) chunk_ = std::make_shared<chunk>();
        const auto size = result_of<std::size_t>(decode_, from, chunk_->indices, asked_ = capacity);
        next_ = size > 0 ? chunk_->indices : nullptr;
        end_ = chunk_->indices + size;
    }

    const std::uint64_t* next_ = nullptr;
    const std::uint64_t* end_ = nullptr;
    std::shared_ptr<chunk> chunk_;
    std::size_t asked_ = 0;
    Decode decode_{};
    std::uint64_t base_ = 0;
};

}  // namespace bitsift::detail
