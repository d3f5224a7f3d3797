// The C++ filters and tallies, and the files that every structure has.

#include <bitsift.hpp>
#include <cmath>
#include <list>
#include <numeric>

#include "check.hpp"

using namespace bitsift;
using words = std::vector<std::string>;

// `make(options)` gives an empty structure, and `add(structure, n)` changes it in a way of its own for each n.
template <bool MapsForWriting = true, class Make, class Add>
void files_hold(const std::string& path, Make make, Add add) {
    using type = decltype(make(options()));
    type original = make(options());
    add(original, 1);
    original.set_watermark(42);
    type copy = original;
    add(copy, 2);
    CHECK(copy != original);

    original.save(path);
    auto bytes = original.save_buffer();
    CHECK(type::load(path) == original && type::load(path).watermark() == 42);
    CHECK(type::load_buffer(bytes.data(), bytes.size()) == original);
    REFUSES(TRUNCATED, type::load_buffer(bytes.data(), bytes.size() - 1));
    REFUSES(BUFFER_TOO_SMALL, original.save_buffer(bytes.data(), 1));
    type reader = type::map(path);
    CHECK(reader == original);
    REFUSES(READ_ONLY, add(reader, 2));

    if constexpr (MapsForWriting) {
        type writer = type::map(path, map_mode::write);
        add(writer, 2);
        writer.flush();
        CHECK(reader == copy);
        REFUSES(BUSY, original.save(path));

        const std::string created = path + ".created";
        options in_file;
        in_file.path = created.c_str();
        for (const int turn : {1, 2}) add(writer = make(in_file), turn);
        CHECK(type::load(created) == copy);
    }
}

static void every_structure_has_files() {
    const auto set = [](auto& structure, int key) { structure.set(key); };
    const auto add = [](auto& structure, int key) { structure.add(key); };
    files_hold("fixed", [](const options& how) { return bitmap<100>(how); }, set);
    files_hold("dynamic", [](const options& how) { return dynamic_bitmap(101, how); }, set);
    files_hold("bits", [](const options& how) { return bloom_filter<1000, int>(how); }, set);
    files_hold("bloom", [](const options& how) { return dynamic_bloom_filter<int>(10, 0.01, how); }, set);
    files_hold("counting", [](const options& how) { return counting_filter<int>(10, 0.01, how); }, set);
    files_hold<false>("growing", [](const options& how) { return growing_filter<int>(10, 0.01, how); }, set);
    files_hold("tally", [](const options& how) { return tally(10, how); }, add);
    files_hold("hashed", [](const options& how) { return hashed_tally<int>(1000, how); }, add);

    REFUSES(FILE_MISMATCH, bitmap<100>::load("dynamic"));
    REFUSES(FILE_MISMATCH, bloom_filter<2000, int>::load("bits"));
    dynamic_bloom_filter<int>::with_bits(1000, 4).save("other k");
    REFUSES(FILE_MISMATCH, bloom_filter<1000, int>::load("other k"));
    REFUSES(WRONG_STRUCTURE, tally::load("bloom"));
    REFUSES(WRONG_TALLY, tally::load("hashed"));
    REFUSES(WRONG_TALLY, hashed_tally<int>::load("tally"));
}

static void errors_name_their_cause() {
    REFUSES(IO, tally::load("missing"));
    try {
        tally::load("missing");
    } catch (const error& failure) {
        CHECK(failure.code() == std::errc::no_such_file_or_directory);
        CHECK(failure.what() == "bitsift: missing: " + failure.code().message());
    }
    REFUSES(ZERO_SIZE, dynamic_bloom_filter<int>(0, 0.01));
    REFUSES(BAD_RATE, dynamic_bloom_filter<int>(1, NAN));
    REFUSES(BAD_K, dynamic_bloom_filter<int>::with_bits(512, 0));
    REFUSES(TOO_LARGE, dynamic_bitmap(std::size_t{1} << 62));
    REFUSES(NULL, tally::adopt(nullptr));
}

static void bloom_filters_combine_and_move() {
    dynamic_bloom_filter<int> a(100, 1e-6), b = a;
    CHECK(!a.test_and_set(1) && yields(a.test_and_set(std::vector{1, 2, 2}), {1, 0, 1}));
    b.set({2, 3});
    auto both = a;
    CHECK(yields((both &= b).test(std::vector{1, 2, 3}), {0, 1, 0}) && (a |= b).test(3));
    CHECK(std::lround(a.stats().estimated_keys) == 3 && a.bits() == 8 * a.bytes_needed(100, 1e-6));
    REFUSES(SIZE_MISMATCH, a |= dynamic_bloom_filter<int>(1000, 1e-6));
    REFUSES(SIZE_MISMATCH, a &= dynamic_bloom_filter<int>(1000, 1e-6));

    b = std::move(a);
    CHECK(a.test(99) && !b.test(99) && a.bits() == 0);
    REFUSES(NULL, a.set(1));
    a = b;
    CHECK(a == b);

    alignas(BITSIFT_ALIGNMENT) std::uint64_t memory[8];
    options lent;
    lent.memory = memory, lent.memory_size = sizeof memory;
    bloom_filter<512, int>(lent).set(5);
    lent.adopt_memory = true;
    CHECK(yields(bloom_filter<512, int>(lent).test(std::vector{5, 6}), {1, 0}));
}

static void counting_filters_remove() {
    counting_filter<> filter(100, 1e-6);
    filter.set(words{"a", "a", "b"});
    CHECK(filter.count("a") == 2 && filter.remove("a") && filter.test("a") && !filter.remove("c"));
    filter.merge(filter);
    REFUSES(SIZE_MISMATCH, filter.merge(counting_filter<>(1000, 1e-6)));
    CHECK(yields(filter.count(words{"a", "b", "c"}), {2, 2, 0}));
    CHECK(yields(filter.remove(words{"b", "b", "b"}), {1, 1, 0}) && !filter.test("b"));
    filter.set(words(20, "full"));
    CHECK(filter.count("full") == UINT64_MAX && counting_filter<>::with_bits(512, 5).k() == 5);
}

static void growing_filters_grow() {
    growing_filter<int> filter(10, 0.001);
    const auto first_bits = filter.bits();
    std::vector<int> keys(10'000);
    std::iota(keys.begin(), keys.end(), 0);
    filter.set(keys);
    CHECK(filter.bits() > first_bits && filter.test(keys) == std::vector<std::uint8_t>(keys.size(), 1));
    filter.reset();
    CHECK(filter.bits() == first_bits && !filter.test(1));
}

static void tallies_count() {
    tally exact(10);
    exact.add(std::list{1, 2, 2, 9, 9, 9, 9});
    exact.add(4);
    CHECK(exact.get(9) == 3 && yields(exact.get(std::vector{0, 2, 10}), {0, 2, tally::no_answer}));
    CHECK(yields(exact.histogram(), {6, 2, 1, 1}) && yields(exact.indices(1), {1, 4}));
    CHECK(exact.to_bitmap(1).to_string() == "0000010010");
    exact.reset(9);
    exact.merge(exact);
    REFUSES(SIZE_MISMATCH, exact.merge(tally(11)));
    CHECK(yields(exact.histogram(), {7, 0, 2, 1}));
    THROWS(std::out_of_range, exact.add(10));
    THROWS(std::out_of_range, exact.get(10));
    REFUSES(BAD_CONSTANT, exact.indices(4));

    hashed_tally<> hashed(hashed_tally<>::cells_needed(1000, 0.001));
    hashed.add(words{"a", "b", "b"});
    hashed.add("c");
    CHECK(hashed.get("b") == 2 && yields(hashed.get(words{"a", "x"}), {1, 0}));
    CHECK(std::lround(hashed.estimate().distinct) == 3 && std::lround(hashed.estimate().once) == 2);
    hashed_tally<> full(1);
    full.add("a");
    REFUSES(SATURATED, full.estimate());
}

template <class Value, class SetFromC>
void parquet_encodes(Value present, Value absent, SetFromC set_from_c) {
    parquet_filter<Value> single(10, 1e-6), batch(10, 1e-6), from_c(10, 1e-6);
    single.set(present);
    batch.set(std::list{present});
    OK(set_from_c(from_c.native_handle(), present));
    const auto bytes = from_c.to_bytes();
    CHECK(single.to_bytes() == bytes && batch.to_bytes() == bytes);
    const auto read = parquet_filter<Value>::from_bytes(bytes.data(), bytes.size());
    CHECK(read.test(present) && !read.test(absent) && yields(read.test(std::vector{present, absent}), {1, 0}));
}

static void parquet_filters_keep_the_physical_type() {
    parquet_encodes<std::int32_t>(-5, 6, bitsift_parquet_set_i32);
    parquet_encodes<std::int64_t>(-5, 6, bitsift_parquet_set_i64);
    parquet_encodes<float>(-5, 6, bitsift_parquet_set_f32);
    parquet_encodes<double>(-5, 6, bitsift_parquet_set_f64);
    parquet_encodes<std::string>("abc", "", [](auto* c, auto) { return bitsift_parquet_set(c, "abc", 3); });
    auto wide = parquet_filter<std::int64_t>::with_bytes(64);
    wide.set(std::vector<std::int32_t>{-5});
    CHECK(bitsift_parquet_test_i64(wide.native_handle(), -5));
}

int main() {
    every_structure_has_files();
    errors_name_their_cause();
    bloom_filters_combine_and_move();
    counting_filters_remove();
    growing_filters_grow();
    tallies_count();
    parquet_filters_keep_the_physical_type();
}
