// Every operation of every structure, through C. Rows are named structure/call/keys/variant/size.
//
// Each row differs from "integers, 1%, a plain handle" in one way at most. Queries find about half of their keys;
// writers then go over the same keys, so in a small structure they mostly meet keys that it holds.
#include "subject.hpp"

namespace {

// The keys for one size. They are drawn from about as many as a filter of that size is meant for.
struct Columns {
    uint64_t universe;

    uint64_t number(size_t i) const { return reduce(scramble(i), universe); }
    Column<bitsift_key> text(std::string (*make)(uint64_t), size_t count = 1 << 19) const {
        return column_of<bitsift_key>(count, [&](size_t i) { return make(number(i)); });
    }

    Lazy<Column<uint64_t>> u64 = [this] { return column_of<uint64_t>(MILLIONS, [&](size_t i) { return number(i); }); },
                           u32 = [this] { return as_numbers<uint32_t>(*u64, BITSIFT_BATCH_U32); },
                           i32 = [this] { return as_numbers<int32_t>(*u64, BITSIFT_BATCH_I32); };
    Lazy<Column<float>> f32 = [this] { return as_floats<float>(*u64); };
    Lazy<Column<double>> f64 = [this] { return as_floats<double>(*u64); };
    Lazy<Column<bitsift_key>> chinese = [this] { return text(chinese_word); }, uuids = [this] { return text(uuid); },
                              urls = [this] { return text(url); }, mixed = [this] { return text(mixed_length); },
                              kilobytes = [this] { return text(kilobyte, 1 << 16); },
                              records = [this] { return as_records(*uuids); },
                              arrow32 = [this] { return as_arrow<int32_t>(*chinese, BITSIFT_BATCH_OFFSETS32); },
                              arrow64 = [this] { return as_arrow<int64_t>(*urls, BITSIFT_BATCH_OFFSETS64); };
    Lazy<Column<bitsift_hash>> hashes = [this] { return as_hashes(*u64); };

    // Calls `rows(name, column)` for integers, and with `all` for every other form.
    void each(bool all, auto rows) {
        rows("u64", u64);
        if (!all) return;
        rows("u32", u32), rows("i32", i32), rows("f32", f32), rows("f64", f64), rows("hashes", hashes);
        rows("chinese", chinese), rows("uuids", uuids), rows("urls", urls), rows("mixed", mixed),
            rows("1KB", kilobytes);
        rows("records", records), rows("arrow32", arrow32), rows("arrow64", arrow64);
    }
};

struct Place {
    Survey &survey;
    Size &size;
    std::string variant;
    Columns &columns;
    // The size that is there only to judge growth goes without the other forms of key.
    bool all_keys;

    template <class Handle> Subject<Handle> subject(const char *structure, void (*free)(Handle *), auto create) const {
        return {survey, size, structure, variant,
                [=](const bitsift_options *options) { return own(free, create, options); }};
    }

    // Whether the variant is a kind of handle, rather than a setting that only calls with keys feel.
    bool is_handle() const { return variant == "plain" || variant == "concurrent" || variant == "mapped"; }
    double rate() const { return variant.starts_with("p=") ? std::stod(variant.substr(2)) : 0.01; }

    Lazy<Column<uint64_t>> indices(uint64_t bound) const {
        return [=] { return column_of<uint64_t>(MILLIONS, [&](size_t i) { return reduce(scramble(i), bound); }); };
    }
};

// Makes `arrange` run once, before the first row that needs it.
std::function<void()> once(std::function<void()> arrange) {
    return [=, done = false]() mutable {
        if (!std::exchange(done, true)) arrange();
    };
}

void bitmap(const Place &place) {
    const uint64_t bytes = place.size.bytes, bits = bytes * 8;
    auto s = place.subject("bitmap", bitsift_bitmap_free,
                           [=](auto... rest) { return bitsift_bitmap_create(bits, rest...); });
    auto indices = place.indices(bits);
    Lazy<Keys<uint64_t>> noise = [=] { return Keys<uint64_t>(bytes / 8, scramble); };
    Lazy<std::vector<char>> buffer = [=] { return std::vector<char>(bytes); };
    auto randomise = [&] { ok(bitsift_bitmap_import(s.a, noise->all().data(), bytes, BITSIFT_LSB_FIRST)); };
    auto decode = [&] {
        size_t count;
        for (uint64_t from = 0; ok(bitsift_bitmap_decode(s.a, from, answers, 2048, &count)), count;)
            from = answers[count - 1] + 1;
    };

    s.arrange = once(randomise);
    s.per_key("test", indices, BY_INDEX(bitmap_test), ARRAY(bitmap_test_many, uint64_t, flags));
    s.per_key("set", indices, BY_INDEX(bitmap_set), ARRAY(bitmap_set_many, uint64_t));
    if (!place.is_handle()) return;
    s.per_key("test_and_set", indices, BY_INDEX(bitmap_test_and_set, flags), nullptr);
    s.per_key("reset", indices, BY_INDEX(bitmap_reset), nullptr);
    s.per_key("flip", indices, BY_INDEX(bitmap_flip), nullptr);
    s.per_key("next_set_nearby", indices, BY_INDEX(bitmap_next_set), nullptr);
    s.per_key(
        "claim_and_reset", indices,
        [&](uint64_t from) {
            if (bitsift_bitmap_claim(s.a, from, answers) == BITSIFT_OK) ok(bitsift_bitmap_reset(s.a, *answers));
        },
        nullptr);

    s.arrange = once(randomise);
    WHOLE(bitmap, bits, 0), WHOLE(bitmap, words, 0), WHOLE(bitmap, view, 0);
    WHOLE(bitmap, count, 1), WHOLE(bitmap, count_range, 1, 3, bits - 3), WHOLE(bitmap, content_hash, 1);
    WHOLE(bitmap, rank, 1, bits - 1), WHOLE(bitmap, select, 1, bits - 1), WHOLE(bitmap, next_clear_run, 1, 0, 48);
    PAIR(bitmap, and_count, answers);
    PAIR(bitmap, or_count, answers);
    PAIR(bitmap, xor_count, answers);
    PAIR(bitmap, and_not_count, answers);
    PAIR(bitmap, is_subset, flags);
    PAIR(bitmap, compare, reinterpret_cast<int32_t *>(answers));
    PAIR(bitmap, and);
    PAIR(bitmap, or);
    STORAGE(bitmap);
    for (uint32_t order : {BITSIFT_LSB_FIRST, BITSIFT_MSB_FIRST}) {
        s.whole(
            order ? "export_msb" : "export", {2}, [&] { ok(bitsift_bitmap_export(s.a, buffer->data(), bytes, order)); },
            [&] { *buffer; });
        s.whole(order ? "import_msb" : "import", {2},
                [&] { ok(bitsift_bitmap_import(s.a, noise->all().data(), bytes, order)); });
    }
    WHOLE(bitmap, shift_left, 1, 67), WHOLE(bitmap, shift_right, 1, 67);
    WHOLE(bitmap, flip_all, 1), WHOLE(bitmap, flip_range, 1, 3, bits - 3);
    WHOLE(bitmap, reset_range, 1, 3, bits - 3), WHOLE(bitmap, set_range, 1, 3, bits - 3), WHOLE(bitmap, set_all, 1);
    FLUSH(bitmap);

    // Searches go all the way through a bitmap that is full, or empty.
    s.arrange = once([&] { ok(bitsift_bitmap_set_all(s.a)); });
    WHOLE(bitmap, all, 1), WHOLE(bitmap, next_clear, 1, 0), WHOLE(bitmap, prev_clear, 1, bits - 1);
    s.arrange = once([&] { ok(bitsift_bitmap_set_all(s.a)), ok(bitsift_bitmap_flip_all(s.a)); });
    WHOLE(bitmap, any, 1), WHOLE(bitmap, none, 1), WHOLE(bitmap, next_set, 1, 0), WHOLE(bitmap, prev_set, 1, bits - 1);
    PAIR(bitmap, intersects, flags);
    PAIR(bitmap, xor);
    PAIR(bitmap, and_not);
    s.whole("decode_1%", {1}, decode, [&] {
        for (uint64_t i = 0; i < bits / 100; i++) bitsift_bitmap_set(s.a, i * 100 + scramble(i) % 100);
    });
    WHOLE(bitmap, reset_all, 1);
    if (!s.is_plain()) return;
    s.whole("resize_and_back", {1},
            [&] { ok(bitsift_bitmap_resize(s.a, 2 * bits, true)), ok(bitsift_bitmap_resize(s.a, bits, false)); });
    s.whole("wrap", {}, MAKE(bitmap, wrap, answers, 64, nullptr));
    s.whole("wrap_const", {}, MAKE(bitmap, wrap_const, answers, 64, nullptr));
}

void tally(const Place &place) {
    const uint64_t cells = place.size.bytes * 4;
    auto s =
        place.subject("tally", bitsift_tally_free, [=](auto... rest) { return bitsift_tally_create(cells, rest...); });
    auto indices = place.indices(cells);
    // Touches every page: those that were never written cost nothing to read.
    s.arrange = once([&] {
        for (uint64_t cell = 0; cell < cells; cell += 1024) ok(bitsift_tally_add(s.a, cell));
    });
    s.per_key("get", indices, BY_INDEX(tally_get), ARRAY(tally_get_many, uint64_t, states));
    s.per_key("add", indices, BY_INDEX(tally_add), ARRAY(tally_add_many, uint64_t));
    if (!place.is_handle()) return;
    WHOLE(tally, cells, 0), WHOLE(tally, is_hashed, 0), WHOLE(tally, histogram, 1, answers);
    s.whole("to_bitmap", {1.5}, [&] { own(bitsift_bitmap_free, bitsift_tally_to_bitmap, s.a, 1); });
    s.whole("decode", {1}, [&] {
        size_t count;
        for (uint64_t from = 0; ok(bitsift_tally_decode(s.a, 1, from, answers, 2048, &count)), count;)
            from = answers[count - 1] + 1;
    });
    STORAGE(tally);
    PAIR(tally, merge);
    s.per_key("reset_cell", indices, BY_INDEX(tally_reset_cell), nullptr);
    WHOLE(tally, reset, 1);
    FLUSH(tally);
}

// Sets the keys of even number, after enough others to touch every page.
#define HALF_FILL(set, column)                                                                 \
    once([&] {                                                                                 \
        for (uint64_t key = 0; key < place.size.bytes / 512; key++) set(ABSENT + key);         \
        for (size_t i = 0; i < std::min(column->keys.size(), 8 * place.columns.universe); i++) \
            if (place.columns.number(i) % 2 == 0) set(column->keys[i]);                        \
    })

void hashed_tally(const Place &place) {
    const uint64_t cells = place.size.bytes * 4;
    auto s = place.subject("tally", bitsift_tally_free,
                           [=](auto... rest) { return bitsift_tally_create_hashed(cells, rest...); });
    auto add = BY_KEY(tally_add_key);
    place.columns.each(place.all_keys, [&](std::string keys, auto &column) {
        s.arrange = HALF_FILL(add, column);
        if (keys == "u64" && place.is_handle())
            s.whole("estimate", {1},
                    [&] { ok(bitsift_tally_estimate(s.a, reinterpret_cast<bitsift_estimate *>(answers))); });
        s.per_key("get_key/" + keys, column, BY_KEY(tally_get_key), BATCH(tally_get_key, states));
        s.per_key("add_key/" + keys, column, add, BATCH(tally_add_key));
    });
    if (!s.is_plain()) return;
    s.arrange = HALF_FILL(add, place.columns.u64);
    s.per_key("add_key_many/u64", place.columns.u64, add, ARRAY(tally_add_key_many_u64, uint64_t));
    s.per_key("add_key_many/chinese", place.columns.chinese, add, ARRAY(tally_add_key_many, bitsift_key));
}

// What the three filters have in common. `more(keys, column)` adds rows for each form of key. A small filter is
// emptied between forms, which would otherwise overfill it.
#define FILTER(kind, more)                                                                                            \
    const uint64_t capacity =                                                                                         \
        place.size.bytes * 8 * 1e5 /                                                                                  \
        bitsift_##kind##_bits(                                                                                        \
            own(bitsift_##kind##_free, bitsift_##kind##_create, 100'000, place.rate(), nullptr).get());               \
    auto s = place.subject(#kind, bitsift_##kind##_free,                                                              \
                           [&](auto... rest) { return bitsift_##kind##_create(capacity, place.rate(), rest...); });   \
    auto set = BY_KEY(kind##_set);                                                                                    \
    auto use_keys = [&](auto &column) {                                                                               \
        if (s.a && !place.size.is_large()) ok(bitsift_##kind##_reset(s.a));                                           \
        s.arrange = HALF_FILL(set, column);                                                                           \
    };                                                                                                                \
    place.columns.each(place.all_keys, [&](std::string keys, auto &column) {                                          \
        use_keys(column);                                                                                             \
        s.per_key("test/" + keys, column, BY_KEY(kind##_test), BATCH(kind##_test, flags));                            \
        s.per_key("test_and_set/" + keys, column, BY_KEY(kind##_test_and_set, flags),                                 \
                  BATCH(kind##_test_and_set, flags));                                                                 \
        s.per_key("set/" + keys, column, set, BATCH(kind##_set));                                                     \
        more;                                                                                                         \
    });                                                                                                               \
    if (!place.is_handle()) return;                                                                                   \
    if (s.is_plain()) {                                                                                               \
        auto &words = place.columns.chinese;                                                                          \
        use_keys(words);                                                                                              \
        s.per_key(                                                                                                    \
            "hash/chinese", words, [&](auto key) { keep(bitsift_##kind##_hash(s.a, key.data, key.len)); }, nullptr);  \
        s.per_key("test_many/chinese", words, BY_KEY(kind##_test), ARRAY(kind##_test_many, bitsift_key, flags));      \
        s.per_key("set_many/chinese", words, set, ARRAY(kind##_set_many, bitsift_key));                               \
    }                                                                                                                 \
    use_keys(place.columns.u64);                                                                                      \
    s.per_key("test_many/u64", place.columns.u64, BY_KEY(kind##_test), ARRAY(kind##_test_many_u64, uint64_t, flags)); \
    s.per_key("set_many/u64", place.columns.u64, set, ARRAY(kind##_set_many_u64, uint64_t));                          \
    WHOLE(kind, bits, 0), WHOLE(kind, hash_u64, 0, 1),                                                                \
        WHOLE(kind, stats, 1, reinterpret_cast<bitsift_stats *>(answers));                                            \
    STORAGE(kind)

void bloom(const Place &place) {
    FILTER(bloom, );
    PAIR(bloom, union);
    PAIR(bloom, intersect);
    WHOLE(bloom, k, 0), WHOLE(bloom, reset, 1);
    FLUSH(bloom);
}

void counting(const Place &place) {
    FILTER(counting, {
        s.per_key("count/" + keys, column, BY_KEY(counting_count), BATCH(counting_count, answers));
        s.per_key("remove/" + keys, column, BY_KEY(counting_remove), BATCH(counting_remove, flags),
                  BATCH(counting_set));
    });
    PAIR(counting, merge);
    WHOLE(counting, k, 0), WHOLE(counting, reset, 1);
    FLUSH(counting);
}

void growing(const Place &place) {
    FILTER(growing, );
    WHOLE(growing, reset, 1);
    if (!s.is_plain()) return;
    // From a first guess of one key, a key for each 256 bytes of the size. The job is to read, for each key, a line
    // of each stage: one more for every doubling.
    const uint64_t keys = place.size.bytes / 256;
    Size grown{"", std::max<uint64_t>(4 * keys, 512)};
    double lines = keys * std::max(std::log2(keys / 256.0), 1.0);
    s.whole("grow", {lines * grown.memory->line / place.size.memory->pass}, [&] {
        auto filter = own(bitsift_growing_free, bitsift_growing_create, 1, 0.01, nullptr);
        for (uint64_t key = 0; key < keys; key++) ok(bitsift_growing_set_u64(filter.get(), key));
    });
}

void parquet(const Place &place) {
    auto s = place.subject("parquet", bitsift_parquet_free,
                           [&](auto, auto out) { return bitsift_parquet_create_with_bytes(place.size.bytes, out); });
    auto set_i64 = BY_INDEX(parquet_set_i64);
    auto rows = [&](std::string keys, auto &column, auto set, auto test) {
        s.per_key("test/" + keys, column, test, BATCH(parquet_test, flags));
        s.per_key("set/" + keys, column, set, BATCH(parquet_set));
    };
    s.arrange = HALF_FILL(set_i64, place.columns.u64);
    rows("i64", place.columns.u64, set_i64, BY_INDEX(parquet_test_i64));
    rows("i32", place.columns.i32, BY_INDEX(parquet_set_i32), BY_INDEX(parquet_test_i32));
    rows("f32", place.columns.f32, BY_INDEX(parquet_set_f32), BY_INDEX(parquet_test_f32));
    rows("f64", place.columns.f64, BY_INDEX(parquet_set_f64), BY_INDEX(parquet_test_f64));
    rows(
        "chinese", place.columns.chinese, [&](bitsift_key key) { ok(bitsift_parquet_set(s.a, key.data, key.len)); },
        [&](bitsift_key key) { keep(bitsift_parquet_test(s.a, key.data, key.len)); });

    std::vector<char> bytes;
    auto to_bytes = [&] { ok(bitsift_parquet_to_bytes(s.a, bytes.data(), bytes.size())); };
    auto need_bytes = [&] { bytes.resize(bitsift_parquet_size(s.a)), to_bytes(); };
    WHOLE(parquet, size, 0);
    s.whole("create", {1}, [&] { s.create(nullptr); });
    s.whole("to_bytes", {2}, to_bytes, need_bytes);
    s.whole("from_bytes", {2}, MAKE(parquet, from_bytes, bytes.data(), bytes.size()), need_bytes);
}

}  // namespace

int main(int, char **argv) {
    start(argv);
    Survey survey;
    Size sizes[] = {{"512B", 512}, {"256KiB", 256 << 10}, {"102MiB", 102 << 20}, {"1GiB", 1 << 30, "102MiB"}};
    for (Size &size : sizes) {
        bool is_tenth = size.name == sizes[3].tenth;
        // Floats are exact up to 2^24.
        Columns columns{std::min<uint64_t>(size.bytes / 6, 1 << 24)};
        for (std::string variant :
             {"plain", "concurrent", "mapped", "threads", "siphash", "p=0.1", "p=0.001", "p=1e-6"}) {
            bool plain = variant == "plain", has_rate = variant.starts_with("p=");
            if (is_tenth && !plain) break;
            Place place{survey, size, variant, columns, plain && !is_tenth};
            bloom(place), counting(place);
            if (plain || !place.is_handle()) growing(place);
            if (!has_rate) hashed_tally(place);
            if (!has_rate && variant != "siphash") bitmap(place), tally(place);
            if (plain) parquet(place);
        }
    }
    survey.summarise();
}
