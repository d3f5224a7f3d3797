// The forms in which the C interface takes a batch, and buffers that build one.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include "../error.hpp"
#include "../key.hpp"

namespace bitsift::detail {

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

// Gives a batch to a C call that takes an array of `Item`s.
template <auto Call, class Item = std::uint64_t>
inline constexpr auto on_array = [](auto* handle, const bitsift_batch* batch, auto... out) {
    return Call(handle, static_cast<const Item*>(batch->data), batch->count, out...);
};

// Prefers the calls for one form to the call for any, since a short batch feels the cost of telling them apart.
template <auto ForKeys, auto ForIntegers, auto ForAny>
inline constexpr auto on_batch = [](auto* handle, const bitsift_batch* batch, auto... out) {
    if (batch->kind == BITSIFT_BATCH_KEYS) return on_array<ForKeys, bitsift_key>(handle, batch, out...);
    if (batch->kind == BITSIFT_BATCH_U64) return on_array<ForIntegers>(handle, batch, out...);
    return ForAny(handle, batch, out...);
};

template <class Item>
struct item_buffer : std::vector<Item> {
    // By value, so that the item stays in registers.
    void push_back(Item item) { this->emplace_back() = item; }

    bitsift_batch batch() const { return batch_of(this->data(), this->size()); }
};

// Copies text that would not outlive its turn.
class text_buffer {
public:
    void reserve(std::size_t count) { offsets_.reserve(count + 1); }
    std::size_t size() const { return offsets_.size() - 1; }
    void clear() { bytes_.clear(), offsets_.resize(1); }

    template <class Text>
    void push_back(const Text& text) {
        const bitsift_key key = borrow(text);
        if (!key.data && key.len > 0) fail(BITSIFT_ERROR_NULL);
        bytes_.append(static_cast<const char*>(key.data), key.len);
        offsets_.push_back(static_cast<std::int64_t>(bytes_.size()));
    }

    bitsift_batch batch() const {
        return {BITSIFT_BATCH_OFFSETS64, size(), bytes_.data(), 0, offsets_.data(), nullptr, 0};
    }

private:
    std::string bytes_;
    std::vector<std::int64_t> offsets_{0};
};

}  // namespace bitsift::detail

#define BITSIFT_BATCH_CALL(call) ::bitsift::detail::on_batch<call##_many, call##_many_u64, call##_batch>
