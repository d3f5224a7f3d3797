// How many distinct lines a stream holds, and how many of them come only once, in fixed memory.

#include <unistd.h>

#include <algorithm>
#include <bitsift/tally.hpp>
#include <chrono>
#include <cinttypes>

#include "tool.hpp"

constexpr char usage[] =
    "stream_stats [FILE [MEGABYTES]]\n"
    "FILE is UTF-8 text, or - for standard input (the default). Empty lines are skipped.\n"
    "MEGABYTES (16) is the memory to use: one is enough for about 20 million distinct lines.";

// A line on standard error, if that is a terminal, which is rewritten as the work goes on and erased at the end.
class progress {
public:
    ~progress() {
        if (on_terminal_) std::fputs("\r\033[K", stderr);
    }

    void show(std::uint64_t lines, std::uint64_t bytes) {
        if (!on_terminal_ || clock::now() < next_) return;
        next_ = clock::now() + std::chrono::milliseconds(200);
        std::fprintf(stderr, "\r%" PRIu64 " lines, %" PRIu64 " MB", lines, bytes / 1'000'000);
    }

private:
    using clock = std::chrono::steady_clock;
    bool on_terminal_ = isatty(STDERR_FILENO);
    clock::time_point next_;
};

std::uint64_t add_lines(const std::string& path, bitsift::hashed_tally<>& tally) {
    progress progress;
    std::uint64_t total = 0;
    tool::read_lines(path, [&](tool::lines lines, std::uint64_t bytes) {
        tally.add(lines);
        total += lines.end() - lines.begin();
        progress.show(total, bytes);
    });
    return total;
}

void print_statistics(const tool::arguments& arguments) {
    constexpr double cells_per_megabyte = 4e6;
    const double megabytes = tool::number_in(arguments[1], "MEGABYTES", 0.001, 500'000.0);
    bitsift::hashed_tally<> tally(static_cast<std::uint64_t>(megabytes * cells_per_megabyte));
    const std::uint64_t total = add_lines(arguments[0], tally);
    if (tally.histogram()[0] == 0) throw std::runtime_error("too many distinct lines to count: give more MEGABYTES");

    // Two standard errors either way hold the truth 19 times in 20.
    const auto print = [&](const char* name, double count, double standard_error) {
        std::printf("%-9s %.0f ± %.0f (95%%)\n", name, std::min(count, double(total)), 2 * standard_error);
    };
    const bitsift_estimate estimate = tally.estimate();
    std::printf("lines     %" PRIu64 "\n", total);
    print("distinct", estimate.distinct, estimate.distinct_error);
    print("once", estimate.once, estimate.once_error);
}

int main(int argc, char** argv) { return tool::run(argc, argv, usage, {"-", "16"}, print_statistics); }
