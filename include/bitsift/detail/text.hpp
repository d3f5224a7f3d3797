// Strings and byte sequences of every kind, as the bytes that make them a key.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <type_traits>

#include "../error.hpp"

namespace bitsift::detail {

template <class T, class... Options>
inline constexpr bool is_one_of = (std::is_same_v<T, Options> || ...);

template <class T>
using bare = std::remove_cv_t<std::remove_reference_t<T>>;

using utf8_unit = bare<decltype(*u8"")>;

template <class T>
inline constexpr bool is_character = is_one_of<T, char, utf8_unit, char16_t, char32_t, wchar_t>;

// What a type with data() and size() holds, or void.
template <class T, class = void>
struct contiguous {
    using element = void;
};
template <class T>
struct contiguous<T, std::void_t<decltype(std::data(std::declval<const T&>()) + std::size(std::declval<const T&>()))>> {
    using element = bare<decltype(*std::data(std::declval<const T&>()))>;
};
template <class T>
using element_of = typename contiguous<T>::element;

template <class T>
using pointee = std::remove_cv_t<std::remove_pointer_t<std::decay_t<T>>>;

template <class T>
inline constexpr bool is_c_string = std::is_pointer_v<std::decay_t<T>> && is_character<pointee<T>>;

template <class T>
inline constexpr bool is_text = std::is_same_v<T, bitsift_key> || is_c_string<T> || is_character<element_of<T>> ||
                                is_one_of<element_of<T>, unsigned char, signed char, std::byte>;

// From UTF-16 or UTF-32. A lone surrogate is encoded as if it were a character, so no two strings merge.
template <class Unit>
std::string to_utf8(const Unit* units, std::size_t count) {
    std::string bytes;
    for (std::size_t at = 0; at < count; ++at) {
        auto code = static_cast<std::uint32_t>(units[at]);
        if (sizeof(Unit) == 2 && code >> 10 == 0x36 && at + 1 < count && units[at + 1] >> 10 == 0x37) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (static_cast<std::uint32_t>(units[++at]) & 0x3ff));
        }
        constexpr std::uint32_t lead[] = {0, 0xc0, 0xe0, 0xf0};
        int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        bytes += static_cast<char>(lead[trailing] | code >> 6 * trailing);
        while (trailing-- > 0) bytes += static_cast<char>(0x80 | (code >> 6 * trailing & 0x3f));
    }
    return bytes;
}

template <class Unit>
auto bytes_of(const Unit* units, std::size_t count) {
    if constexpr (sizeof(Unit) == 1) {
        return bitsift_key{units, count};
    } else {
        if (!units && count > 0) fail(BITSIFT_ERROR_NULL);
        return to_utf8(units, count);
    }
}

// A bitsift_key that borrows from `text`, or a std::string if it had to be converted.
template <class Text>
auto bytes_of(const Text& text) {
    if constexpr (std::is_same_v<Text, bitsift_key>) {
        return text;
    } else if constexpr (!is_c_string<Text>) {
        return bytes_of(std::data(text), std::size(text));
    } else if constexpr (std::is_array_v<Text>) {
        // A full buffer may have no terminator.
        const std::basic_string_view<pointee<Text>> whole(text, std::size(text));
        return bytes_of(whole.substr(0, whole.find(pointee<Text>())));
    } else {
        // A null pointer is given a length, so that it is refused rather than taken for the empty key.
        return bytes_of(text, text ? std::char_traits<pointee<Text>>::length(text) : 1);
    }
}

inline bitsift_key borrow(bitsift_key bytes) noexcept { return bytes; }
inline bitsift_key borrow(const std::string& bytes) noexcept { return {bytes.data(), bytes.size()}; }

}  // namespace bitsift::detail
