"""The Python package: with_package.py save|find FILE KEY..."""

import sys

from bitsift import BloomFilter

command, path, *texts = sys.argv[1:]
keys = [int(text) if text.removeprefix("-").isdecimal() else text for text in texts]
if command == "save":
    bloom = BloomFilter(1000, 1e-6)
    bloom.update(keys)
    bloom.save(path)
else:
    for found in BloomFilter.load(path).contains_many(keys):
        print("maybe" if found else "absent")
