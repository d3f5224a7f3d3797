// The bitmap's rows. Times are for one index, one set bit when decoding, or else 1,024 bits.
#include <numeric>

#include "bitsets.hpp"
#include "limits.hpp"

namespace {

// Bitmap number `which` of a row, a word at a time.
using Content = std::function<uint64_t(uint64_t which, uint64_t word)>;

uint64_t half_set(uint64_t which, uint64_t word) { return scramble(which << 40 | word); }

// Each bit is set with a chance of `percent`, to the nearest 1/1024.
Content density(double percent) {
    return [chance = std::lround(percent * 10.24)](uint64_t which, uint64_t word) {
        uint64_t bits = 0;
        for (int digit = std::countr_zero(uint64_t(chance)); digit < 10; digit++) {
            uint64_t random = half_set(which, word * 10 + digit);
            bits = chance >> digit & 1 ? bits | random : bits & random;
        }
        return bits;
    };
}

// `step(bitmaps, checking)` does the work once. If `checking`, it returns what every implementation must agree on.
template <uint64_t N, class Step> class Contest {
public:
    Contest(size_t bitmaps, const Content &content, Step step) : contents(bitmaps, Words(N / 64)), step(step) {
        for (size_t which = 0; which < bitmaps; which++)
            for (size_t word = 0; word < N / 64; word++) contents[which][word] = content(which, word);
    }

    template <class... Bitmaps> std::vector<Side> sides() {
        std::vector<Side> sides;
        (enter<Bitmaps>(sides), ...);
        return sides;
    }

private:
    template <class Bitmap> void enter(std::vector<Side> &sides) {
        if constexpr (std::is_invocable_v<Step, std::vector<Bitmap> &, bool>) {
            auto bitmaps = std::make_shared<std::vector<Bitmap>>(contents.size());
            for (size_t which = 0; which < contents.size(); which++) (*bitmaps)[which].load(contents[which]);
            std::pair<uint64_t, Words> result{step(*bitmaps, true), Words(N / 64)};
            bitmaps->front().store(result.second);
            if (!expected)
                expected = std::move(result);
            else if (result != expected)
                fail(format("%s disagrees with the first side", Bitmap::name));
            sides.push_back({Bitmap::name, [bitmaps, step = step] { keep(step(*bitmaps, false)); }});
        }
    }

    std::vector<Words> contents;
    Step step;
    std::optional<std::pair<uint64_t, Words>> expected;
};

enum Traffic { none, reads, updates, updates_from_another };

std::optional<Side> bandwidth(Traffic traffic, uint64_t bytes) {
    if (traffic == none) return {};
    auto memory = std::make_shared<BareMemory>(bytes);
    if (traffic == reads) return Side{"read", [=] { memory->read(); }};
    if (traffic == updates) return Side{"update", [=] { memory->update(); }};
    return Side{"update", [=, other = std::make_shared<BareMemory>(bytes)] { memory->update_from(*other); }};
}

struct Job {
    Target target;
    size_t bitmaps = 1;
    Content content = half_set;
    Traffic traffic = none;
    double items = 0;
};

template <uint64_t N, class Ours = OurBitmap<N>> void run(const Row &row, const Job &job, auto step) {
    if (!row.wanted()) return;
    Contest<N, decltype(step)> contest(job.bitmaps, job.content, step);
    auto peers = contest.template sides<StdBitset<N>, BoostBitset<N>, RoaringBitset<N>>();
    compare(row, job.target, job.items ? job.items : N / 1024, contest.template sides<Ours>().front(), peers,
            bandwidth(job.traffic, N / 8));
}

// A step on the bitmaps `b`, open to the implementations for which it compiles.
#define QUERY(...) [](auto &b, bool) -> decltype(uint64_t(__VA_ARGS__)) { return __VA_ARGS__; }
#define CHANGE(...) [](auto &b, bool) -> decltype(__VA_ARGS__, uint64_t()) { return __VA_ARGS__, 0; }

template <uint64_t N, class Ours> void random_access(const std::string &work, const Target &target, size_t batch) {
    constexpr size_t PER_RUN = 1 << 18;
    Row set{"bitmap", "set" + work, size_name(N), "", batch_name(batch)}, test = set;
    test.work = "test" + work;
    if (!set.wanted() && !test.wanted()) return;
    // Beyond the cache, the indices must touch more lines than it holds.
    auto indices = random_indices(N < 1 << 30 ? PER_RUN : 32 * PER_RUN, N);
    auto next = [&](bool checking) { return checking ? indices.all().first(PER_RUN) : indices.next(PER_RUN); };
    auto found = std::make_unique<bool[]>(PER_RUN);
    Job job{.target = target, .items = PER_RUN};

    run<N, Ours>(set, job, [&](auto &b, bool checking) {
        if constexpr (requires { b[0].set_many({}); })
            if (batch > 1) return in_batches(next(checking), batch, [&](auto part, size_t) { b[0].set_many(part); }), 0;
        return b[0].set_each(next(checking)), 0;
    });
    run<N, Ours>(test, job, [&](auto &b, bool checking) {
        auto test_all = [&] {
            if constexpr (requires { b[0].set_many({}); })
                if (batch > 1)
                    return in_batches(next(checking), batch,
                                      [&](auto part, size_t at) { b[0].test_many(part, &found[at]); });
            b[0].test_each(next(checking), found.get());
        };
        test_all();
        return checking ? std::hash<std::string_view>()({reinterpret_cast<char *>(found.get()), PER_RUN}) : 0;
    });
}

template <uint64_t N> void decoding(int percent) {
    // Small bitmaps come in numbers, or the branch predictor would learn them.
    constexpr size_t BITMAPS = std::max<size_t>((1 << 23) / N, 1);
    Words buffer(2048);
    Job job{{"All set bits as indices", 3},
            BITMAPS,
            density(percent),
            none,
            BITMAPS * N * std::round(percent * 10.24) / 1024};
    run<N>({"bitmap", "decode", size_name(N), "", "", std::to_string(percent)}, job, [&](auto &b, bool checking) {
        uint64_t sum = 0;
        for (auto &bitmap : b)
            for (uint64_t from = 0; size_t count = bitmap.decode(from, buffer); from = buffer[count - 1] + 1)
                if (checking) sum = std::accumulate(buffer.data(), buffer.data() + count, sum);
        return sum;
    });
}

template <uint64_t N> void rows() {
    auto row = [](const char *work) { return Row{"bitmap", work, size_name(N)}; };

    random_access<N, OurBitmap<N>>("/c", {"One bit set or tested, inline C", 0.95}, 1);
    random_access<N, OurTemplate<N>>("/cpp", {"One bit set or tested, C++", 0.95}, 1);
    Target batches =
        N < 1 << 30 ? Target{"Batch of random indices, in cache"} : Target{"Batch of random indices, 2^30 bits", 2};
    for (size_t batch : {size_t{16}, size_t{1024}, ALL}) random_access<N, OurBitmap<N>>("_many", batches, batch);

    run<N>(row("count"), {{"count", 1.3, Target::suffices}, 1, half_set, reads}, QUERY(b[0].count()));

    Job logic{{"and, or, xor", 1, Target::also_needed}, 2, half_set, updates_from_another};
    run<N>(row("and"), logic, CHANGE(b[0].and_with(b[1])));
    run<N>(row("or"), logic, CHANGE(b[0].or_with(b[1])));
    run<N>(row("xor"), logic, CHANGE(b[0].xor_with(b[1])));

    Job shift{{"Shifts", 1, Target::also_needed}, 1, half_set, updates};
    run<N>(row("shift_left"), shift, CHANGE(b[0].shift_left(67)));
    run<N>(row("shift_right"), shift, CHANGE(b[0].shift_right(67)));

    Job size{{"Size of an intersection or union", 2}, 2};
    run<N>(row("and_count"), size, QUERY(b[0].and_count(b[1])));
    run<N>(row("or_count"), size, QUERY(b[0].or_count(b[1])));

    for (int percent : {1, 10, 50}) decoding<N>(percent);

    Target gap{"Next set or clear bit across a long gap", 3};
    auto last_word = [](uint64_t, uint64_t word) { return uint64_t{word == N / 64 - 1}; };
    auto all_but_last_word = [=](uint64_t, uint64_t word) { return ~last_word(0, word); };
    run<N>(row("next_set"), {gap, 1, last_word, reads}, QUERY(b[0].next_set(1)));
    run<N>(row("next_clear"), {gap, 1, all_but_last_word, reads}, QUERY(b[0].next_clear(1)));
}

}  // namespace

int main(int, char **argv) {
    start(argv);
    rows<1 << 17>();
    rows<1 << 23>();
    rows<1 << 30>();
}
