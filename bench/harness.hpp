// Times ours and a peer in turn, and reports each row on the terminal and in <program>.tsv.
#pragma once

#include <bitsift.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

// A row of the table of targets. Ratios are the peer's time over ours.
struct Target {
    // How reaching 90% of the hardware's limit counts.
    enum Limit { ignored, also_needed, suffices };

    std::string name;
    double ratio = 0;
    Limit limit = ignored;
};

// What is measured. The fields that are not empty, joined by slashes, are the name that the command line selects.
struct Row {
    std::string table, work, size, rate = {}, batch = {}, present = {}, against = {};

    std::string name() const;
    bool wanted() const;
};

// One way to do a row's work.
struct Side {
    std::string name;
    std::function<void()> run;
    // Comes before each run, untimed.
    std::function<void()> prepare = {};
    double bits_per_key = 0, measured_rate = 0;
};

// Reads the command line, prints the machine and opens <program>.tsv, or <program>.partial.tsv if rows are selected.
void start(char **argv);

// Whether the command line selects this name.
bool selected(const std::string &name);

// Adds a line to the TSV file.
void record(const std::vector<std::string> &fields);

// Picks the fastest peer, alternates it with ours, and reports the time of each for one of the `items` in a run.
void compare(const Row &, const Target &, double items, const Side &ours, const std::vector<Side> &peers,
             const std::optional<Side> &limit = {});

// Reports amounts of memory in place of times.
void report_space(const Row &, const Target &, const Side &ours, const Side &peer, double our_amount,
                  double their_amount, const char *unit);

// The seconds that one call takes.
double seconds(const std::function<void()> &run);

// The seconds that a run takes, for each side in each round: at least `rounds` of them, and until `budget` is spent.
std::vector<std::vector<double>> alternate(const std::vector<const Side *> &sides, size_t rounds, double budget);

double median(std::vector<double> values);
double median_ratio(std::vector<double> theirs, const std::vector<double> &ours);

// By how many bytes resident memory rises at its peak during the call.
double peak_memory(const std::function<void()> &run);

// Ends the program: a wrong answer makes its time meaningless.
[[noreturn]] void fail(const std::string &why);

inline void ok(bitsift_status status) {
    if (status != BITSIFT_OK) [[unlikely]]
        fail(bitsift_status_message(status));
}

[[gnu::format(printf, 1, 2)]] std::string format(const char *pattern, ...);

// 64k, 100M, 2^30.
std::string size_name(uint64_t size);

// Stops the compiler from dropping or hoisting the work that made `value`.
template <class T> void keep(const T &value) { asm volatile("" : : "r,m"(value) : "memory"); }

// Owns what a call of the form create(arguments..., &handle) makes.
template <class Handle, class Create, class... Arguments>
std::shared_ptr<Handle> own(void (*free)(Handle *), Create create, Arguments... arguments) {
    Handle *handle;
    ok(create(arguments..., &handle));
    return {handle, free};
}
