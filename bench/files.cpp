// Saving and loading 1 GiB against plain file calls, in time for each KiB and in memory. Loads hit the page cache.
#include "limits.hpp"

int main(int, char **argv) {
    constexpr size_t BYTES = 1 << 30;
    constexpr double MIB = 1 << 20;
    start(argv);
    Row save{"files", "save", "1GiB"}, load{"files", "load", "1GiB"};
    if (!save.wanted() && !load.wanted()) return 0;

    auto bitmap = own(bitsift_bitmap_free, bitsift_bitmap_create, BYTES * 8, nullptr);
    ok(bitsift_bitmap_import(bitmap.get(), Keys<uint64_t>(BYTES / 8, scramble).all().data(), BYTES, BITSIFT_LSB_FIRST));
    const uint64_t *words = bitsift_bitmap_words(bitmap.get());
    ScratchFile our_file("ours"), plain_file("plain");
    std::shared_ptr<bitsift_bitmap> loaded;
    std::unique_ptr<char[]> copy;

    // `held` is the memory that the data takes before the call.
    auto run = [](Row row, double held, const Side &ours, const Side &peer) {
        double our_peak = held + peak_memory(ours.run), their_peak = held + peak_memory(peer.run);
        if (!row.wanted()) return;
        compare(row, {"1 GiB, " + row.work, 0.8}, BYTES / 1024, ours, {peer});
        row.against = "memory";
        report_space(row, {"1 GiB, peak memory", 0.95}, ours, peer, our_peak / MIB, their_peak / MIB, "MiB");
    };
    run(save, BYTES,
        {"bitsift", [&] { ok(bitsift_bitmap_save(bitmap.get(), our_file.path.c_str())); }, [&] { our_file.remove(); }},
        {"write and fsync", [&] { plain_write(plain_file.path, words, BYTES); }, [&] { plain_file.remove(); }});
    run(load, 0,
        {"bitsift", [&] { loaded = own(bitsift_bitmap_free, bitsift_bitmap_load, our_file.path.c_str(), nullptr); },
         [&] { loaded.reset(); }},
        {"read", [&] { copy = plain_read(plain_file.path, BYTES); }, [&] { copy.reset(); }});
    if (!bitsift_bitmap_equal(bitmap.get(), loaded.get()) || memcmp(copy.get(), words, BYTES)) fail("the data changed");
}
