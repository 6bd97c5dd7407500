"""Coverage-guided fuzzing of the parser and the printers. Needs `pip install atheris`.

    python scripts/fuzz_parser.py NEW_FOLDER corpus/field-reports tests/model/stored \\
        -max_total_time=600 -max_len=4096

The arguments are libFuzzer's. Any text must be read or refused without an exception, and text
that is read must be kept byte for byte, and survive JSON and the canonical printer.
"""

import sys

import atheris

with atheris.instrument_imports(include=["mirtool"]):
    from mirtool.model import Module
    from mirtool.roundtrip.tokens import compare_tokens
    from mirtool.syntax import dumps, loads, parse


def check(data: bytes) -> None:
    text = data.decode(errors="ignore")
    module, mistakes = parse(text)
    if mistakes:
        assert all(mistake.line > 0 for mistake in mistakes), mistakes
        return
    assert dumps(module) == text
    canonical = dumps(Module.model_validate_json(module.model_dump_json()), "canonical")
    again = loads(canonical)
    assert again == module
    assert dumps(again, "canonical") == canonical
    for mismatch in compare_tokens(text, canonical):
        raise AssertionError(mismatch)
    for function in module.functions:
        function.alignment = 2
    assert loads(dumps(module)).functions == module.functions


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
