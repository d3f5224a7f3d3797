// Counts a stream of 100-byte keys whose answer is known: of n keys, n/2 come once and n/4 twice.
// The hashed bitmap gets n bits and the tally n cells, which for the default of 4 billion is 500 MB and 1 GB.
#include <cmath>

#include "keys.hpp"

namespace {

constexpr size_t KEY_BYTES = 100, PER_BATCH = 2048;
constexpr double WANTED_ERROR = 1e-4, WANTED_MEMORY = 1.05;

struct Answer {
    const char *question;
    double truth, estimate;
};

// The last quarter of the stream repeats the first. Keys differ only in eight bytes in their middle.
void stream(uint64_t keys, const std::function<bitsift_status(const bitsift_batch *)> &consume) {
    std::vector<char> records(PER_BATCH * KEY_BYTES, '.');
    bitsift_batch batch{};
    batch.kind = BITSIFT_BATCH_RECORDS, batch.data = records.data(), batch.width = KEY_BYTES;
    for (uint64_t done = 0, distinct = keys / 4 * 3; done < keys; done += batch.count) {
        batch.count = std::min(PER_BATCH, keys - done);
        for (size_t i = 0; i < batch.count; i++) {
            uint64_t number = done + i < distinct ? done + i : done + i - distinct;
            memcpy(&records[i * KEY_BYTES + KEY_BYTES / 2], &number, sizeof number);
        }
        ok(consume(&batch));
    }
}

void run(const char *structure, uint64_t keys, double bytes, const std::function<std::vector<Answer>()> &count) {
    std::vector<Answer> answers;
    double time = 0, peak = peak_memory([&] { time = seconds([&] { answers = count(); }); });
    for (auto [question, truth, estimate] : answers) {
        double error = estimate / truth - 1;
        const char *verdict = std::abs(error) <= WANTED_ERROR && peak <= WANTED_MEMORY * bytes ? "met" : "MISSED";
        printf("%s, %s: %.0f for %.0f (%+.4f%%) in %.1f s, %.1f ns a key; peak %.1f MB for %.1f: %s\n", structure,
               question, estimate, truth, error * 100, time, time * 1e9 / keys, peak / 1e6, bytes / 1e6, verdict);
        record({structure, question, std::to_string(keys), format("%.0f", truth), format("%.0f", estimate),
                format("%.1f", time), format("%.0f", bytes), format("%.0f", peak), verdict});
    }
}

}  // namespace

int main(int, char **argv) {
    start(argv);
    double asked = argv[1] ? atof(argv[1]) : 4e9;
    if (!(asked >= 4 && asked <= 4e12)) fail("usage: scale [number of keys, such as 1e8]");
    uint64_t keys = uint64_t(asked) / 4 * 4;
    record({"structure", "question", "keys", "truth", "estimate", "seconds", "bytes", "peak", "met"});

    run("hashed bitmap", keys, keys / 8.0, [&] {
        auto bitmap = own(bitsift_bloom_free, bitsift_bloom_create_with_bits, keys, 1, nullptr);
        stream(keys, [&](auto *batch) { return bitsift_bloom_set_batch(bitmap.get(), batch); });
        bitsift_stats stats;
        ok(bitsift_bloom_stats(bitmap.get(), &stats));
        return std::vector<Answer>{{"distinct", keys * 0.75, stats.estimated_keys}};
    });
    run("tally", keys, keys / 4.0, [&] {
        auto tally = own(bitsift_tally_free, bitsift_tally_create_hashed, keys, nullptr);
        stream(keys, [&](auto *batch) { return bitsift_tally_add_key_batch(tally.get(), batch); });
        bitsift_estimate estimate;
        ok(bitsift_tally_estimate(tally.get(), &estimate));
        return std::vector<Answer>{{"distinct", keys * 0.75, estimate.distinct}, {"once", keys * 0.5, estimate.once}};
    });
}
