// The rows of the tally and the counting filter, against the versions that a textbook gives.
#include <array>
#include <bit>
#include <bitset>

#include "workload.hpp"

namespace {

using Histogram = std::array<uint64_t, 4>;

template <uint64_t N> struct TwoBitsets {
    std::bitset<N> low, high;

    void add(std::span<const uint64_t> indices) {
        for (uint64_t index : indices) {
            bool was_low = low[index], was_high = high[index];
            low[index] = !was_low | was_high;
            high[index] = was_low | was_high;
        }
    }

    Histogram histogram() const {
        uint64_t lows = 0, highs = 0, both = 0;
        for (uint64_t index = 0; index < N; index++)
            lows += low[index], highs += high[index], both += int{low[index]} & int{high[index]};
        return {N - lows - highs + both, lows - both, highs - both, both};
    }
};

// With no batch, the row times the histogram.
template <uint64_t N> void tally(std::optional<size_t> batch, const Target &target) {
    constexpr size_t PER_RUN = 1 << 18;
    Row row{"tally", batch ? "add" : "histogram", size_name(N), "", batch ? batch_name(*batch) : ""};
    if (!row.wanted()) return;
    auto ours = own(bitsift_tally_free, bitsift_tally_create, N, nullptr);
    std::unique_ptr<TwoBitsets<N>> peer(new TwoBitsets<N>);
    auto add = [&](std::span<const uint64_t> indices) {
        in_batches(indices, batch.value_or(ALL),
                   [&](auto part, size_t) { ok(bitsift_tally_add_many(ours.get(), part.data(), part.size())); });
    };
    auto histogram = [&] {
        Histogram counts;
        ok(bitsift_tally_histogram(ours.get(), counts.data()));
        return counts;
    };
    auto indices = random_indices(std::min<uint64_t>(N, 32 * PER_RUN), N);
    add(indices.all()), peer->add(indices.all());
    if (histogram() != peer->histogram()) fail("the tallies disagree");

    const char *name = "two std::bitsets";
    if (batch)
        compare(row, target, PER_RUN, {"bitsift", [&] { add(indices.next(PER_RUN)); }},
                {{name, [&] { peer->add(indices.next(PER_RUN)); }}});
    else
        compare(row, target, N / 1024, {"bitsift", [&] { keep(histogram()); }},
                {{name, [&] { keep(peer->histogram()); }}});
}

// k four-bit counters anywhere in the array, by double hashing. Strings take our hash, and integers a mixer as ours do.
template <class Key> class TextbookCounting : public Filter<Key> {
public:
    TextbookCounting(uint64_t keys, double rate)
        : cells(std::ceil(keys * -std::log(rate) / (M_LN2 * M_LN2))),
          k(std::lround(-std::log2(rate))),
          words(cells / 16 + 1) {}

    std::string name() const override { return "textbook counting filter"; }
    uint64_t bits() const override { return 4 * cells; }
    void clear() override { std::fill(words.begin(), words.end(), 0); }

    void set(std::span<const Key> keys, size_t) override {
        for (Key key : keys) add(hash(key), 1);
    }

    void test(std::span<const Key> keys, size_t, bool *found) override {
        for (Key key : keys) *found++ = contains(hash(key));
    }

    void remove(std::span<const Key> keys, size_t) {
        for (Key key : keys)
            if (uint64_t hashed = hash(key); contains(hashed)) add(hashed, -1);
    }

private:
    uint64_t hash(uint64_t key) const { return scramble(key); }
    uint64_t hash(bitsift_key key) const { return bitsift_counting_hash(hasher.get(), key.data, key.len).value; }

    bool all_counters(uint64_t hash, auto visit) {
        for (uint64_t step = std::rotl(hash, 32), left = k, count = cells; left--; hash += step) {
            uint64_t cell = reduce(hash, count);
            if (!visit(words[cell / 16], cell % 16 * 4)) return false;
        }
        return true;
    }

    bool contains(uint64_t hash) {
        return all_counters(hash, [](uint64_t word, int shift) { return word >> shift & 15; });
    }

    void add(uint64_t hash, uint64_t amount) {
        all_counters(hash, [=](uint64_t &word, int shift) {
            if ((word >> shift & 15) != 15) word += amount << shift;
            return true;
        });
    }

    uint64_t cells, k;
    std::vector<uint64_t> words;
    std::shared_ptr<bitsift_counting> hasher = own(bitsift_counting_free, bitsift_counting_create, 1, 0.5, nullptr);
};

struct CountingCalls {
    FILTER_CALLS(counting);
};

template <class Key> struct OurCounting : OurFilter<Key, CountingCalls> {
    using OurFilter<Key, CountingCalls>::OurFilter;

    void remove(std::span<const Key> keys, size_t batch) {
        in_batches(keys, batch, [&](auto part, size_t at) {
            bitsift_batch batch = batch_of(part);
            ok(bitsift_counting_remove_batch(this->handle.get(), &batch, &removed[at]));
        });
    }

    std::unique_ptr<bool[]> removed{new bool[1 << 20]};
};

template <class Key> void counting(Workload<Key> &workload, double rate) {
    Entrant<Key> ours, peer;
    auto side = [&]<class Kind>(Entrant<Key> &entrant, const std::string &work, size_t batch) {
        if (!entrant.filter) entrant.filter = std::make_shared<Kind>(workload.size, rate);
        if (work == "test" || work == "memory") return workload.testing(entrant, rate, batch, 50);
        if (work == "set") return workload.setting(entrant, rate, batch);
        return workload.removing(
            entrant, rate, batch,
            [&filter = static_cast<Kind &>(*entrant.filter), batch](auto keys) { filter.remove(keys, batch); });
    };
    for (std::string work : {"memory", "test", "set", "remove"})
        for (size_t batch : work == "memory" ? std::vector{ALL} : std::vector<size_t>{16, 1024, ALL}) {
            Row row{"counting",
                    work + "/" + workload.kind,
                    size_name(workload.size),
                    format("%g", rate),
                    work == "memory" ? "" : batch_name(batch),
                    work == "test" ? "50" : ""};
            if (!row.wanted()) continue;
            Side our = side.template operator()<OurCounting<Key>>(ours, work, batch);
            Side their = side.template operator()<TextbookCounting<Key>>(peer, work, 1);
            if (work == "memory")
                report_space(row, {"Counting filter, memory", 1 / 1.25}, our, their, our.bits_per_key,
                             their.bits_per_key, "bits");
            else
                compare(row, {"Counting filter, batch " + work, 3},
                        work == "test" ? workload.queries_per_run : workload.sets_per_run, our, {their});
        }
}

}  // namespace

int main(int, char **argv) {
    start(argv);
    for (size_t batch : {size_t{16}, size_t{1024}, ALL}) tally<1 << 30>(batch, {"Tally, batch add, beyond cache", 3});
    Target histogram{"Tally, histogram", 20};
    tally<1 << 17>({}, histogram), tally<1 << 23>({}, histogram), tally<1 << 28>({}, histogram);

    Workload<bitsift_key> words("words", english_word, ENGLISH_WORDS);
    counting(words, 1e-2);
    for (uint64_t size : {64'000, 1'000'000, 100'000'000}) {
        Workload<uint64_t> integers("ints", scramble, size);
        for (double rate : {1e-2, 1e-3, 1e-6})
            if (size < BEYOND_CACHE || rate == 1e-2) counting(integers, rate);
    }
}
