// Iteration over indices that the library decodes a chunk at a time.
#pragma once

#include <algorithm>
#include <atomic>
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

    // What follows is inlined so that the iterator's address is never taken, and it stays in registers. A shared_ptr
    // to the chunk would take it.
    [[gnu::always_inline]] explicit index_iterator(Decode decode, std::uint64_t base = 0) : base_(base) {
        enter(fresh(decode, 0, first_chunk));
    }

    [[gnu::always_inline]] index_iterator(const index_iterator& other) noexcept
        : index_(other.index_), at_(other.at_), base_(other.base_), chunk_(other.chunk_) {
        if (chunk_) ++chunk_->users;
    }

    [[gnu::always_inline]] ~index_iterator() { leave(chunk_); }

    index_iterator& operator=(index_iterator other) noexcept {
        index_ = other.index_, at_ = other.at_, base_ = other.base_;
        std::swap(chunk_, other.chunk_);
        return *this;
    }

    Value operator*() const noexcept { return static_cast<Value>(base_ + index_); }

    [[gnu::always_inline]] index_iterator& operator++() {
        index_ = *++at_;
        if (__builtin_expect(index_ == BITSIFT_NONE, false) && chunk_->size == chunk_->capacity) {
            enter(following(chunk_));
        }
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

        void fill(std::uint64_t from, std::size_t wanted) {
            size = result_of<std::size_t>(decode, from, indices, wanted);
            capacity = wanted;
            indices[size] = BITSIFT_NONE;
        }

        Decode decode;
        std::atomic<std::size_t> users{1};
        std::size_t capacity = 0, size = 0;
        std::uint64_t indices[largest_chunk + 1];  // BITSIFT_NONE follows the last.
    };

    static chunk* fresh(Decode decode, std::uint64_t from, std::size_t capacity) {
        auto made = std::make_unique<chunk>(decode);
        made->fill(from, capacity);
        return made.release();
    }

    // A chunk is reused unless a copy of the iterator still needs it.
    [[gnu::noinline]] static chunk* following(chunk* done) {
        const std::uint64_t from = done->indices[done->size - 1] + 1;
        const std::size_t capacity = std::min(4 * done->capacity, largest_chunk);
        if (done->users == 1) return done->fill(from, capacity), done;
        chunk* const next = fresh(done->decode, from, capacity);
        leave(done);
        return next;
    }

    [[gnu::noinline]] static void leave(chunk* used) noexcept {
        if (used && --used->users == 0) delete used;
    }

    [[gnu::always_inline]] void enter(chunk* next) noexcept {
        chunk_ = next;
        at_ = next->indices;
        index_ = *at_;
    }

    std::uint64_t index_ = BITSIFT_NONE;
    const std::uint64_t* at_ = nullptr;
    std::uint64_t base_ = 0;
    chunk* chunk_ = nullptr;
};

}  // namespace bitsift::detail
