// Parquet's split-block Bloom filter, as it lies in a column chunk.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "detail/batch.hpp"
#include "detail/owner.hpp"

namespace bitsift {

// `Value` is the column's physical type, which decides how Parquet encodes a value: std::int32_t, std::int64_t, float,
// double, or std::string for the byte arrays and INT96. set and test take one value or a range, as for other filters.
template <class Value>
class parquet_filter {
    static_assert(detail::is_one_of<Value, std::int32_t, std::int64_t, float, double, std::string>,
                  "not one of Parquet's physical types");

public:
    // The smallest filter whose rate is at most `fp_rate` with `distinct_values`.
    parquet_filter(std::uint64_t distinct_values, double fp_rate)
        : handle_(create(bitsift_parquet_create, distinct_values, fp_rate)) {}

    // `size` leaves the header out.
    static parquet_filter with_bytes(std::size_t size) {
        return parquet_filter(create(bitsift_parquet_create_with_bytes, size));
    }

    // Copies the filter, header first, at the start of `data`.
    static parquet_filter from_bytes(const void* data, std::size_t size) {
        return parquet_filter(create(bitsift_parquet_from_bytes, data, size));
    }

    std::vector<std::uint8_t> to_bytes() const {
        std::vector<std::uint8_t> bytes(bitsift_parquet_size(handle_.get()));
        detail::check(bitsift_parquet_to_bytes(handle_.get(), bytes.data(), bytes.size()));
        return bytes;
    }

    template <class Values>
    void set(Values&& values) {
        if constexpr (detail::is_key_for<Value, detail::bare<Values>>) {
            detail::check(call(calls::set, encode_(values)));
        } else {
            detail::batches(values, encode_, false).write(bitsift_parquet_set_batch, handle_.get());
        }
    }

    // False if the value is certainly absent.
    template <class Values, class... Out>
    auto test(Values&& values, Out... out) const {
        if constexpr (detail::is_key_for<Value, detail::bare<Values>> && sizeof...(Out) == 0) {
            return call(calls::test, encode_(values));
        } else {
            return detail::batches(values, encode_, false)
                .template ask<bool>(bitsift_parquet_test_batch, native_handle(), out...);
        }
    }

    bitsift_parquet* native_handle() noexcept { return handle_.get(); }
    const bitsift_parquet* native_handle() const noexcept { return handle_.get(); }

private:
    static constexpr bool holds_bytes = std::is_same_v<Value, std::string>;

    struct number_encoder {
        template <class T>
        static constexpr bool keeps = std::is_same_v<T, Value>;

        template <class T>
        Value operator()(const T& value) const {
            return static_cast<Value>(value);
        }
    };

    struct calls {
        template <class... Calls>
        static constexpr auto pick(Calls... each) {
            constexpr std::size_t number = 1 + 2 * std::is_floating_point_v<Value> + (sizeof(Value) == 8);
            return std::get<holds_bytes ? 0 : number>(std::tuple(each...));
        }
        static constexpr auto set = pick(bitsift_parquet_set, bitsift_parquet_set_i32, bitsift_parquet_set_i64,
                                         bitsift_parquet_set_f32, bitsift_parquet_set_f64);
        static constexpr auto test = pick(bitsift_parquet_test, bitsift_parquet_test_i32, bitsift_parquet_test_i64,
                                          bitsift_parquet_test_f32, bitsift_parquet_test_f64);
    };

    template <class Call, class Encoded>
    auto call(Call one, const Encoded& value) const {
        if constexpr (holds_bytes) {
            return one(handle_.get(), detail::borrow(value).data, detail::borrow(value).len);
        } else {
            return one(handle_.get(), value);
        }
    }

    template <class Call, class... Args>
    static bitsift_parquet* create(Call make, Args... args) {
        return detail::result_of<bitsift_parquet*>(make, args...);
    }

    explicit parquet_filter(bitsift_parquet* handle) noexcept : handle_(handle) {}

    std::conditional_t<holds_bytes, detail::key_encoder<std::string>, number_encoder> encode_;
    detail::unique_handle<bitsift_parquet, bitsift_parquet_free> handle_;
};

}  // namespace bitsift
