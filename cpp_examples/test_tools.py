"""Runs the command-line examples, which are in the folder that PROGRAMS names, as a user would."""

import os
import pty
import re
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import time
import unittest
from contextlib import closing
from pathlib import Path

PROGRAMS = Path(os.environ["PROGRAMS"])
NICKNAMES = "nicknames-O0"
CLEAN = "ann\n张三\nann\nx'); DROP TABLE users; --\n".encode()
UNTIDY = b"\xef\xbb\xbf" + CLEAN.replace(b"\n", b"\r\n\r\n").rstrip()


def numbered(numbers):
    return "".join(f"user{number}\n" for number in numbers).encode()


def figures(pattern, text):
    return [int(figure) for figure in re.search(pattern, text).groups()]


class ToolTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def run_tool(self, name, *arguments, data=b"", status=0):
        """What it prints: its output, and then its messages."""
        done = subprocess.run(
            [PROGRAMS / name, *arguments], input=data, capture_output=True, cwd=self.folder, check=False
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout.decode(), done.stderr.decode()


class Input(ToolTest):
    commands = (("stream_stats",), ("dedup",), (NICKNAMES, "register", "db"))

    def test_an_untidy_file_reads_as_a_clean_one(self):
        (self.folder / "untidy").write_bytes(UNTIDY)
        for name in ("stream_stats", "dedup"):
            self.assertEqual(self.run_tool(name, "untidy"), self.run_tool(name, data=CLEAN))
        self.run_tool(NICKNAMES, "register", "db", "untidy")
        self.assertIn("with the filter: 4 taken", self.run_tool(NICKNAMES, "check", "db", "-", data=CLEAN)[0])

    def test_the_cause_of_a_failure_is_named(self):
        for command in self.commands:
            self.assertIn("UTF-16", self.run_tool(*command, "-", data="ann\n".encode("utf-16"), status=1)[1])
            self.assertIn("missing: No such file", self.run_tool(*command, "missing", status=1)[1])
            self.assertIn("must be a number", self.run_tool(*command, "-", "3x", status=1)[1])
            self.assertIn("usage", self.run_tool(*command, "-", "1", "extra", status=2)[1])


class StreamStats(ToolTest):
    def test_the_truth_is_near_the_error_bars(self):
        data = numbered(range(60_000)) + numbered(range(20_000))
        output, messages = self.run_tool("stream_stats", "-", "0.02", data=data)
        self.assertEqual((figures(r"lines +(\d+)", output), messages), ([80_000], ""))
        for name, truth in (("distinct", 60_000), ("once", 40_000)):
            estimate, bar = figures(name + r" +(\d+) ± (\d+)", output)
            self.assertLess(abs(estimate - truth), 2 * bar)
            self.assertLess(bar, truth / 40)

    def test_too_little_memory_is_an_error(self):
        data = numbered(range(100_000))
        self.assertIn("MEGABYTES", self.run_tool("stream_stats", "-", "0.001", data=data, status=1)[1])

    def test_a_terminal_shows_progress(self):
        screen, terminal = pty.openpty()
        subprocess.run(
            [PROGRAMS / "stream_stats"], input=CLEAN, stdout=subprocess.PIPE, stderr=terminal, check=True
        )
        self.assertIn(b"4 lines", os.read(screen, 100))
        os.close(screen)
        os.close(terminal)


class Dedup(ToolTest):
    def test_it_keeps_the_first_of_each_line_in_order(self):
        numbers = [number * number % 500_009 for number in range(400_000)]
        output, messages = self.run_tool("dedup", data=numbered(numbers))
        self.assertTrue(output.encode() == numbered(dict.fromkeys(numbers)))
        self.assertIn("at most 1e-09", messages)

    def test_its_losses_are_as_stated(self):
        output, messages = self.run_tool("dedup", "-", "0.1", data=numbered(range(300_000)))
        stated = float(re.search(r"expect at most (\S+)", messages)[1])
        self.assertTrue(0 < 300_000 - output.count("\n") <= stated)


class Nicknames(ToolTest):
    def register(self, data, workers=1):
        return self.run_tool(NICKNAMES, "register", "db", "-", str(workers), data=data)[0]

    def check(self, data, taken):
        output = self.run_tool(NICKNAMES, "check", "db", "-", data=data)[0]
        self.assertEqual(re.findall(r"filter: (\d+) taken", output), [str(taken)] * 2)
        return output

    def sql(self, statement):
        with closing(sqlite3.connect(self.folder / "db", timeout=60)) as connection, connection:
            return connection.execute(statement).fetchall()

    def test_names_stay_text(self):
        self.assertIn("3 registered, 2 taken", self.register(b" ann\t\n  \n" + CLEAN))
        self.assertEqual(
            {name for (name,) in self.sql("SELECT name FROM users")}, set(CLEAN.decode().splitlines())
        )

    def test_workers_that_want_the_same_names_get_each_once(self):
        output = self.register(numbered(number // 4 for number in range(12_000)), workers=4)
        self.assertEqual(sum(map(int, re.findall(r"(\d+) registered", output))), 3000)
        output = self.check(numbered(range(10_000)), taken=3000)
        self.assertIn("caught up on 0 rows", output)
        self.assertGreater(figures(r"(\d+) of 10000 lookups saved", output)[0], 6900)

    def test_a_restart_catches_up_on_rows_that_others_added(self):
        self.register(CLEAN)
        self.sql("INSERT INTO users (name) VALUES ('user0'), ('user1')")
        self.assertIn("caught up on 2 rows", self.check(numbered(range(5)), taken=2))
        (self.folder / "db.filter").unlink()
        self.assertIn("caught up on 5 rows", self.check(numbered(range(5)), taken=2))

    def test_a_database_older_than_the_filter_is_scanned_again(self):
        self.register(b"")
        shutil.copy(self.folder / "db", self.folder / "backup")
        self.register(CLEAN)
        shutil.copy(self.folder / "backup", self.folder / "db")
        self.sql("INSERT INTO users (name) VALUES ('user0')")
        self.check(numbered(range(5)), taken=1)

    def test_killed_workers_lose_no_committed_name(self):
        self.register(b"")
        (self.folder / "names").write_bytes(numbered(range(300_000)))
        command = [PROGRAMS / NICKNAMES, "register", "db", "names", "3"]
        with subprocess.Popen(
            command, cwd=self.folder, stdout=subprocess.PIPE, start_new_session=True
        ) as run:
            while run.poll() is None and not self.sql("SELECT 1 FROM users LIMIT 1"):
                time.sleep(0.01)
            os.killpg(run.pid, signal.SIGKILL)
            run.communicate()  # Ends when the workers have ended too.
        committed = [name for (name,) in self.sql("SELECT name FROM users")]
        self.assertTrue(committed)
        self.check("\n".join(committed).encode(), taken=len(committed))


if __name__ == "__main__":
    unittest.main()
