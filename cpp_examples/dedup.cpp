// Prints each line of a stream the first time that it comes, in a few bytes of memory per distinct line.
//
// A repeat never gets through. A new line may be mistaken for one and dropped, and the chance of that is reported.

#include <bitsift/growing_filter.hpp>
#include <cinttypes>

#include "tool.hpp"

constexpr char usage[] =
    "dedup [FILE [RATE]]\n"
    "FILE is UTF-8 text, or - for standard input (the default). Empty lines are skipped.\n"
    "RATE (1e-9) bounds the chance that a new line is dropped.";

void print_new_lines(const tool::arguments& arguments) {
    constexpr std::uint64_t first_guess = 100'000;
    const double rate = tool::number_in(arguments[1], "RATE", 1e-12, 0.5);
    bitsift::growing_filter<> seen(first_guess, rate);

    std::uint64_t total = 0, kept = 0;
    tool::read_lines(arguments[0], [&](tool::lines lines, std::uint64_t) {
        const bitsift_key* line = lines.begin();
        for (const bool is_repeat : seen.test_and_set(lines)) {
            if (!is_repeat) {
                std::fwrite(line->data, 1, line->len, stdout);
                std::putchar('\n');
                ++kept;
            }
            ++line, ++total;
        }
        tool::flush_output();
    });

    const double expected_losses = double(kept) * rate / (1 - rate);
    std::fprintf(stderr, "kept %" PRIu64 " of %" PRIu64 " lines, using %" PRIu64 " kB\n", kept, total,
                 seen.bits() / 8000);
    std::fprintf(stderr, "each new line was dropped with a chance of at most %g: expect at most %.2g such lines\n",
                 rate, expected_losses);
}

int main(int argc, char** argv) { return tool::run(argc, argv, usage, {"-", "1e-9"}, print_new_lines); }
