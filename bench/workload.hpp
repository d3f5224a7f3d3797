// The keys of one size of filter, and filters as sides of a row: filled, checked and with their rate measured.
#pragma once

#include <cmath>
#include <map>

#include "filter.hpp"

constexpr uint64_t BEYOND_CACHE = 10'000'000;

// A filter, and what is known of it.
template <class Key> struct Entrant {
    std::shared_ptr<Filter<Key>> filter;
    bool filled = false;
    std::optional<double> measured_rate = {};
};

// Makes each stream of keys on first use, so that a run of a few rows pays for no others.
template <class Key> class Workload {
public:
    const std::string kind;
    const uint64_t size;
    // The keys in a run. Successive runs take successive parts of a stream.
    const size_t queries_per_run = size < BEYOND_CACHE ? 1 << 18 : 1 << 20;
    const size_t sets_per_run = std::min<uint64_t>(size, 1 << 20);

    Workload(std::string kind, typename Keys<Key>::Maker make, uint64_t size) : kind(kind), size(size), make(make) {}

    // Each run sets different keys in an emptied filter.
    Side setting(Entrant<Key> &entrant, double rate, size_t batch) {
        auto *filter = entrant.filter.get();
        Side side = describe(entrant, rate, batch);
        side.prepare = [=, &entrant] { entrant.filled = false, filter->clear(); };
        side.run = [=, this, &keys = additions()] { filter->set(keys.next(sets_per_run), batch); };

        auto keys = additions().all().first(std::min(sets_per_run, CHECKED));
        side.prepare();
        filter->set(keys, batch);
        if (count_found(*filter, keys) != keys.size()) fail(side.name + " lost a key");
        return side;
    }

    // Each run is `remove(keys)`, of the only keys that the filter holds.
    Side removing(Entrant<Key> &entrant, double rate, size_t batch, auto remove) {
        Side side = setting(entrant, rate, batch);
        auto keys = std::make_shared<std::span<const Key>>();
        side.prepare = [=, this, &entrant, clear = side.prepare] {
            clear();
            entrant.filter->set(*keys = additions().next(sets_per_run), ALL);
        };
        side.run = [=] { remove(*keys); };

        side.prepare(), side.run();
        if (count_found(*entrant.filter, *keys)) fail(side.name + " keeps removed keys");
        return side;
    }

    Side testing(Entrant<Key> &entrant, double rate, size_t batch, unsigned percent_present) {
        auto *filter = entrant.filter.get();
        Side side = describe(entrant, rate, batch);
        fill(entrant);
        auto &keys = queries(percent_present);
        side.run = [=, this, &keys] { filter->test(keys.next(queries_per_run), batch, found.get()); };

        size_t false_positives = 0;
        filter->test(keys.all().first(CHECKED), batch, found.get());
        for (size_t i = 0; i < CHECKED; i++) {
            if (!is_present(i, percent_present))
                false_positives += found[i];
            else if (!found[i])
                fail(side.name + " lost a key");
        }
        if (false_positives > 10 + 2 * side.measured_rate * CHECKED) fail(side.name + " finds absent keys");
        return side;
    }

    // Whether the measured rate is at most `rate`, within three standard errors.
    bool meets(Entrant<Key> &entrant, double rate) {
        return measure(entrant, rate) <= rate + 3 * std::sqrt(rate / trials(rate));
    }

    // The filters that meet the rate. Beyond the cache, where filling one takes seconds, only the fastest of them at
    // each kind of call, as timed on a sample.
    std::vector<Entrant<Key>> qualify(const Filters<Key> &filters, double rate) {
        std::vector<Entrant<Key>> entrants(filters.size()), qualified;
        std::vector<std::multimap<double, size_t>> rankings(size < BEYOND_CACHE ? 0 : 6);
        for (size_t i = 0; i < filters.size(); i++) {
            entrants[i].filter = filters[i];
            for (size_t trial = 0; trial < rankings.size(); trial++)
                rankings[trial].emplace(time_trial(*filters[i], trial), i);
        }
        for (auto &ranking : rankings)
            for (auto [time, i] : ranking)
                if (meets(entrants[i], rate)) break;
        for (auto &entrant : entrants)
            if ((rankings.empty() || entrant.filled) && meets(entrant, rate)) qualified.push_back(entrant);
        return qualified;
    }

    double measure(Entrant<Key> &entrant, double rate) {
        if (!entrant.measured_rate) {
            fill(entrant);
            auto &absent =
                stream(format("absent %zu", trials(rate)), trials(rate), [](size_t i) { return ABSENT + i; });
            entrant.measured_rate = double(count_found(*entrant.filter, absent.all())) / trials(rate);
        }
        return *entrant.measured_rate;
    }

private:
    static constexpr size_t CHECKED = 1 << 16;

    static bool is_present(size_t query, unsigned percent) { return scramble(~query) % 100 < percent; }

    static size_t trials(double rate) {
        return !std::is_integral_v<Key> ? ENGLISH_WORDS : rate < 1e-4 ? 1 << 24 : 1 << 20;
    }

    Keys<Key> &stream(const std::string &name, size_t count, auto number_at) {
        return streams.try_emplace(name, count, [&](size_t i) { return make(number_at(i)); }).first->second;
    }

    // Beyond the cache, a stream must also touch more lines than the cache holds.
    size_t stream_length() const { return size < BEYOND_CACHE ? 1 << 19 : 1 << 23; }

    Keys<Key> &queries(unsigned percent) {
        return stream(format("%u%% present", percent), stream_length(),
                      [&](size_t i) { return is_present(i, percent) ? reduce(scramble(i), size) : ABSENT + i; });
    }

    Keys<Key> &additions() {
        return stream("additions", std::max(stream_length(), sets_per_run), [](size_t i) { return i; });
    }

    // In bulk and in a loop by turns, trials 0 and 1 set keys, 2 and 3 test those keys, and 4 and 5 test others.
    double time_trial(Filter<Key> &filter, size_t trial) {
        size_t count = queries_per_run / 2, batch = trial % 2 ? 1 : ALL;
        auto keys = additions().all().subspan((trial < 2 ? trial : trial - 2) * count, count);
        return seconds([&] { trial < 2 ? filter.set(keys, batch) : filter.test(keys, batch, found.get()); });
    }

    void fill(Entrant<Key> &entrant) {
        if (std::exchange(entrant.filled, true)) return;
        entrant.filter->clear();
        if (size <= additions().all().size()) return entrant.filter->set(additions().all().first(size), ALL);
        for (uint64_t at = 0; at < size; at += CHECKED) {
            Keys<Key> part(std::min(CHECKED, size - at), [&](size_t i) { return make(at + i); });
            entrant.filter->set(part.all(), ALL);
        }
    }

    size_t count_found(Filter<Key> &filter, std::span<const Key> keys) {
        size_t count = 0;
        in_batches(keys, queries_per_run, [&](auto part, size_t) {
            filter.test(part, ALL, found.get());
            count += std::count(found.get(), found.get() + part.size(), true);
        });
        return count;
    }

    Side describe(Entrant<Key> &entrant, double rate, size_t batch) {
        return {entrant.filter->name() + (batch == 1 ? ", loop" : ", bulk"),
                {},
                {},
                double(entrant.filter->bits()) / size,
                measure(entrant, rate)};
    }

    typename Keys<Key>::Maker make;
    std::map<std::string, Keys<Key>> streams;
    std::unique_ptr<bool[]> found{new bool[queries_per_run]()};
};
