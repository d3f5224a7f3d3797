// The table of nicknames, in SQLite. Its UNIQUE constraint is the authority on which are taken.
#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

// A connection, which must not be carried across a fork.
class database {
public:
    explicit database(const std::string& path) : path_(path) {
        sqlite3* opened = nullptr;
        const int status = sqlite3_open(path.c_str(), &opened);
        connection_.reset(opened);
        check(status);
        check(sqlite3_busy_timeout(opened, 60'000));
        execute("PRAGMA journal_mode = WAL");
        // AUTOINCREMENT never reuses an id, so each row is above every watermark that was set before it.
        execute("CREATE TABLE IF NOT EXISTS users (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE)");
        find_ = prepare("SELECT 1 FROM users WHERE name = ?");
        insert_ = prepare("INSERT INTO users (name) VALUES (?) ON CONFLICT DO NOTHING RETURNING id");
    }

    void execute(const char* sql) { check(sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr)); }

    bool contains(std::string_view name) { return yields_row(find_, name); }

    // False if the name is taken.
    bool insert(std::string_view name) { return yields_row(insert_, name); }

    // The highest id that was ever given out.
    std::uint64_t last_id() {
        const statement query = prepare("SELECT seq FROM sqlite_sequence WHERE name = 'users'");
        return step(query) ? sqlite3_column_int64(query.get(), 0) : 0;
    }

    // Calls `use(id, name)` for each row after `id`, in order.
    template <class Use>
    void scan_after(std::uint64_t id, Use use) {
        const statement query = prepare("SELECT id, name FROM users WHERE id > ? ORDER BY id");
        check(sqlite3_bind_int64(query.get(), 1, static_cast<sqlite3_int64>(id)));
        while (step(query)) {
            const auto* const name = reinterpret_cast<const char*>(sqlite3_column_text(query.get(), 1));
            use(sqlite3_column_int64(query.get(), 0), std::string_view(name, sqlite3_column_bytes(query.get(), 1)));
        }
    }

private:
    using statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

    int check(int status) {
        if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return status;
        throw std::runtime_error(path_ + ": " + sqlite3_errmsg(connection_.get()));
    }

    statement prepare(const char* sql) {
        sqlite3_stmt* prepared = nullptr;
        check(sqlite3_prepare_v2(connection_.get(), sql, -1, &prepared, nullptr));
        return {prepared, sqlite3_finalize};
    }

    bool step(const statement& query) { return check(sqlite3_step(query.get())) == SQLITE_ROW; }

    // The name is bound as a parameter, so whatever it holds stays text.
    bool yields_row(const statement& query, std::string_view name) {
        check(sqlite3_bind_text64(query.get(), 1, name.data(), name.size(), SQLITE_STATIC, SQLITE_UTF8));
        const bool has_row = step(query);
        check(sqlite3_reset(query.get()));
        return has_row;
    }

    std::string path_;
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_{nullptr, sqlite3_close};
    statement find_{nullptr, sqlite3_finalize}, insert_{nullptr, sqlite3_finalize};
};
