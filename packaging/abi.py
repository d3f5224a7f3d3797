"""Compares the C header with abi.txt, the record of what compiled programs rely on. --update records additions."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from pycparser import CParser, c_ast, c_generator

RECORD = Path(__file__).with_name("abi.txt")
HEADER = Path(__file__).parent.parent / "include" / "bitsift.h"
# The parser needs to know only that these are types, and cannot read the system's own headers.
PRELUDE = "#define __attribute__(x)\ntypedef int bool, size_t, uintptr_t;\n" + "".join(
    f"typedef int int{bits}_t, uint{bits}_t;\n" for bits in (8, 16, 32, 64)
)


def drop_names(node: c_ast.Node) -> None:
    if isinstance(node, c_ast.TypeDecl):
        node.declname = None
    for child in node:
        drop_names(child)


def spell_type(declaration: c_ast.Node) -> str:
    drop_names(declaration)
    return str(c_generator.CGenerator().visit(c_ast.Typename(None, [], None, declaration.type)))


def facts(header: str) -> Iterator[tuple[str, ...]]:
    """Each line of the record, as a printf format and the C expressions that fill it."""
    for name in re.findall(r"^#define (BITSIFT_(?!VERSION|API)\w+) ", header, re.MULTILINE):
        yield f"constant {name} = %llu", name
    source = PRELUDE + re.sub(r"#include .*", "", header)
    for node in (
        CParser().parse(subprocess.check_output(["cc", "-E", "-P", "-"], input=source, text=True)).ext
    ):
        if isinstance(node, c_ast.FuncDef) or not node.name.startswith("bitsift_"):
            continue
        name, body = node.name, node.type.type
        if isinstance(node.type, c_ast.FuncDecl):
            yield (f"function {name}: {spell_type(node)}".replace("struct ", ""),)
        elif isinstance(body, c_ast.Enum):
            yield from ((f"constant {member.name} = %llu", member.name) for member in body.values.enumerators)
        elif not isinstance(body, c_ast.Struct):
            yield (f"type {name}: {spell_type(node)}",)
        elif body.decls:
            yield f"struct {name}: size %llu, alignment %llu", f"sizeof({name})", f"_Alignof({name})"
            # A new field may take reserved bytes, as long as the size stays.
            for field in (field for field in body.decls if field.name != "reserved"):
                yield (
                    f"field {name}.{field.name}: {spell_type(field)} at %llu",
                    f"offsetof({name}, {field.name})",
                )


def describe(header: str) -> set[str]:
    calls = (
        f'printf("{line}\\n"' + "".join(f", (unsigned long long){value}" for value in values) + ");"
        for line, *values in facts(header)
    )
    program = f"{header}\n#include <stdio.h>\nint main(void) {{ {''.join(calls)} }}"
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["cc", "-xc", "-", "-o", f"{scratch}/abi"], input=program, text=True, check=True)
        return set(subprocess.check_output(f"{scratch}/abi", text=True).splitlines())


def recorded() -> set[str]:
    return set(RECORD.read_text().splitlines()) if RECORD.exists() else set()


def check(update: bool) -> None:
    present = describe(HEADER.read_text())
    if broken := sorted(recorded() - present):
        advice = (
            "If that is meant, raise the version in Cargo.toml, delete packaging/abi.txt and run `make abi`."
        )
        sys.exit("\n  ".join(["The header breaks the ABI. These no longer hold:", *broken]) + f"\n{advice}")
    if update:
        RECORD.write_text("".join(f"{line}\n" for line in sorted(present)))
    elif added := sorted(present - recorded()):
        sys.exit("\n  ".join(["The header adds to the ABI. Run `make abi` to record:", *added]))


if __name__ == "__main__":
    check(update=sys.argv[1:] == ["--update"])
