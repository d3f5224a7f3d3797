"""Python's ctypes on the C ABI: with_ctypes.py save|find FILE KEY..."""

import os
import sys
from ctypes import CDLL, POINTER, byref, c_bool, c_char_p, c_double, c_int32, c_size_t, c_uint64, c_void_p
from typing import Any

library = CDLL("libbitsift.so")


def declare(name: str, result: Any, *arguments: Any) -> Any:
    """Without its types, a function would get pointers and 64-bit integers cut to 32 bits."""
    function = library["bitsift_" + name]
    function.restype, function.argtypes = result, arguments
    return function


message = declare("status_message", c_char_p, c_int32)
create = declare("bloom_create", c_int32, c_uint64, c_double, c_void_p, POINTER(c_void_p))
load = declare("bloom_load", c_int32, c_char_p, c_void_p, POINTER(c_void_p))
save = declare("bloom_save", c_int32, c_void_p, c_char_p)
free = declare("bloom_free", None, c_void_p)
set_text = declare("bloom_set", c_int32, c_void_p, c_char_p, c_size_t)
set_integer = declare("bloom_set_u64", c_int32, c_void_p, c_uint64)
test_text = declare("bloom_test", c_bool, c_void_p, c_char_p, c_size_t)
test_integer = declare("bloom_test_u64", c_bool, c_void_p, c_uint64)


def check(status: int) -> None:
    if status != 0:
        sys.exit(message(status).decode())


command, path, *keys = map(os.fsencode, sys.argv[1:])
bloom = c_void_p()
check(create(1000, 1e-6, None, byref(bloom)) if command == b"save" else load(path, None, byref(bloom)))
for key in keys:
    is_integer = key.removeprefix(b"-").isdigit()
    if command == b"save":
        check(set_integer(bloom, int(key)) if is_integer else set_text(bloom, key, len(key)))
    else:
        found = test_integer(bloom, int(key)) if is_integer else test_text(bloom, key, len(key))
        print("maybe" if found else "absent")
if command == b"save":
    check(save(bloom, path))
free(bloom)
