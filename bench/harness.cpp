#include "harness.hpp"

#include <regex.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstdarg>
#include <fstream>
#include <thread>
#include <utility>

namespace {

constexpr double SHORTEST_SAMPLE = 5e-4;
constexpr double SECONDS_PER_ROW = 0.15;
constexpr double NEAR_THE_LIMIT = 0.9;

// Figures in the row's unit, lower being better, and the medians of the ratios to ours.
struct Outcome {
    double ours, peer, ratio, limit = 0, limit_share = 0;
    std::string unit = "ns";
};

regex_t selection;
std::ofstream tsv;

// The value of a "name: value" line in a file of /proc.
std::string proc_field(const char *path, const std::string &name) {
    std::ifstream file(path);
    for (std::string line; getline(file, line);)
        if (line.starts_with(name)) return line.substr(line.find(':') + 2);
    return "unknown";
}

// bitsift asks for huge pages itself. This has malloc do so for the peers, which glibc reads only at start-up.
void give_peers_huge_pages(char **argv) {
    if (getenv("GLIBC_TUNABLES")) return;
    setenv("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1", 1);
    execv("/proc/self/exe", argv);
    fail("cannot restart with huge pages");
}

// Repeats a run that is too short for the clock, unless each needs preparing.
double sample(const Side &side) {
    if (side.prepare) {
        side.prepare();
        return seconds(side.run);
    }
    for (size_t repeats = 1;; repeats *= 4) {
        double total = seconds([&] {
            for (size_t i = 0; i < repeats; i++) side.run();
        });
        if (total >= SHORTEST_SAMPLE) return total / repeats;
    }
}

// Each round drops the sides that are well behind, which leaves the time for telling the close ones apart.
const Side &fastest(const std::vector<Side> &sides) {
    std::vector<std::pair<double, const Side *>> field;
    for (auto &side : sides) field.push_back({INFINITY, &side});
    for (double margin : {4.0, 1.5, 1.25, 1.1, 1.1, 1.0}) {
        if (field.size() == 1) break;
        for (auto &[best, side] : field) best = std::min(best, sample(*side));
        std::sort(field.begin(), field.end());
        while (field.back().first > margin * field.front().first) field.pop_back();
    }
    return *field.front().second;
}

bool met(const Target &target, const Outcome &outcome) {
    bool near_limit = outcome.limit_share >= NEAR_THE_LIMIT;
    if (target.limit == Target::suffices && near_limit) return true;
    if (target.limit == Target::also_needed && outcome.limit && !near_limit) return false;
    return outcome.ratio >= target.ratio;
}

std::string figure(double value) { return value ? format("%.4g", value) : ""; }

std::string measured_rate(const Side &side) { return side.bits_per_key ? format("%.3g", side.measured_rate) : ""; }

std::string accuracy(const Side &side) {
    return side.bits_per_key ? format(" [%.1f bits, %.2g]", side.bits_per_key, side.measured_rate) : "";
}

void report(const Row &row, const Target &target, const Side &ours, const Side &peer, const Outcome &outcome) {
    static bool headed = false;
    if (!std::exchange(headed, true))
        record({"table",       "work",   "size", "rate",     "batch",    "present",    "against",
                "peer",        "unit",   "ours", "theirs",   "ratio",    "limit",      "limit_share",
                "target_name", "target", "met",  "our_bits", "our_rate", "their_bits", "their_rate"});
    std::string verdict = !target.ratio ? "" : met(target, outcome) ? "met" : "MISSED";
    record({row.table,
            row.work,
            row.size,
            row.rate,
            row.batch,
            row.present,
            row.against,
            peer.name,
            outcome.unit,
            figure(outcome.ours),
            figure(outcome.peer),
            figure(outcome.ratio),
            figure(outcome.limit),
            figure(outcome.limit_share),
            target.name,
            figure(target.ratio),
            verdict,
            figure(ours.bits_per_key),
            measured_rate(ours),
            figure(peer.bits_per_key),
            measured_rate(peer)});
    std::string limit = outcome.limit ? format(", %.0f%% of the limit", outcome.limit_share * 100) : "";
    printf("%-62s %6.2fx %-6s %-4s %7.4g %s%s%s | %.4g%s %s\n", row.name().c_str(), outcome.ratio, verdict.c_str(),
           figure(target.ratio).c_str(), outcome.ours, outcome.unit.c_str(), accuracy(ours).c_str(), limit.c_str(),
           outcome.peer, accuracy(peer).c_str(), peer.name.c_str());
}

}  // namespace

std::string Row::name() const {
    std::string name = table + "/" + work;
    for (auto [label, value] :
         {std::pair{"/", size}, {"/p=", rate}, {"/batch=", batch}, {"/present=", present}, {"/", against}})
        if (!value.empty()) name += label + value;
    return name;
}

bool Row::wanted() const { return selected(name()); }

bool selected(const std::string &name) { return regexec(&selection, name.c_str(), 0, nullptr, 0) == 0; }

void start(char **argv) {
    give_peers_huge_pages(argv);
    std::string only = argv[1] ? argv[1] : "";
    if (regcomp(&selection, only.c_str(), REG_EXTENDED | REG_NOSUB)) fail("not a regular expression: " + only);
    tsv.open(argv[0] + std::string(only.empty() ? ".tsv" : ".partial.tsv"));
    if (!tsv) fail("cannot write results beside the program");
#ifdef __clang__
    const char *compiler = __VERSION__;
#else
    const char *compiler = "g++ " __VERSION__ " (clang++ was not used, and may suit the peers better)";
#endif
    std::string machine =
        format("# %s, %u cores; bitsift %s at level %s; %s", proc_field("/proc/cpuinfo", "model name").c_str(),
               std::thread::hardware_concurrency(), bitsift_version(), bitsift_simd_level(), compiler);
    setvbuf(stdout, nullptr, _IOLBF, 0);
    puts(machine.c_str());
    record({machine});
}

void record(const std::vector<std::string> &fields) {
    for (auto &field : fields) tsv << field << (&field == &fields.back() ? '\n' : '\t');
    tsv.flush();
}

void compare(const Row &row, const Target &target, double items, const Side &ours, const std::vector<Side> &peers,
             const std::optional<Side> &limit) {
    if (peers.empty()) fail(row.name() + ": no peer qualifies");
    const Side &peer = fastest(peers);
    std::vector sides{&ours, &peer};
    if (limit) sides.push_back(&*limit);
    auto times = alternate(sides, 7, SECONDS_PER_ROW);
    auto each = [&](size_t side) { return median(times[side]) * 1e9 / items; };
    report(row, target, ours, peer,
           {each(0), each(1), median_ratio(times[1], times[0]), limit ? each(2) : 0,
            limit ? median_ratio(times[2], times[0]) : 0});
}

void report_space(const Row &row, const Target &target, const Side &ours, const Side &peer, double our_amount,
                  double their_amount, const char *unit) {
    report(row, target, ours, peer, {our_amount, their_amount, their_amount / our_amount, 0, 0, unit});
}

double seconds(const std::function<void()> &run) {
    auto begin = std::chrono::steady_clock::now();
    run();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count();
}

std::vector<std::vector<double>> alternate(const std::vector<const Side *> &sides, size_t rounds, double budget) {
    std::vector<std::vector<double>> times(sides.size());
    for (size_t round = 0; round < rounds || budget > 0; round++)
        budget -= seconds([&] {
            for (size_t side = 0; side < sides.size(); side++) times[side].push_back(sample(*sides[side]));
        });
    return times;
}

double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double median_ratio(std::vector<double> theirs, const std::vector<double> &ours) {
    for (size_t i = 0; i < ours.size(); i++) theirs[i] /= ours[i];
    return median(theirs);
}

double peak_memory(const std::function<void()> &run) {
    auto peak = [] { return std::stod(proc_field("/proc/self/status", "VmHWM")) * 1024; };
    // Lowers the recorded peak to what is resident now.
    if (!(std::ofstream("/proc/self/clear_refs") << 5 << std::flush)) fail("cannot reset the peak of memory");
    double before = peak();
    run();
    return std::max(peak() - before, 0.0);
}

void fail(const std::string &why) {
    fprintf(stderr, "error: %s\n", why.c_str());
    exit(1);
}

std::string format(const char *pattern, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(text, sizeof text, pattern, arguments);
    va_end(arguments);
    return text;
}

std::string size_name(uint64_t size) {
    if (size > 1024 && std::has_single_bit(size)) return format("2^%d", std::countr_zero(size));
    return size >= 1'000'000 ? format("%.3gM", size / 1e6)
           : size >= 1000    ? format("%.3gk", size / 1e3)
                             : format("%lu", size);
}
