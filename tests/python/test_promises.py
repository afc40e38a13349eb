"""Keeps every flag, name and argument that a release has offered.

promised.txt has a line for each command, function, class and attribute, with what it offers. A positional argument
has its place before its name. To promise what is new: python tests/python/test_promises.py
"""

import inspect
import re
import subprocess
import sys
import typing
from pathlib import Path

import probpath
import probpath.dask
import probpath.sklearn
import probpath.torch

PROMISED = Path(__file__).with_name("promised.txt")


def help_of(command):
    program = Path(sys.executable).with_name("probpath")
    return subprocess.run([program, *command.split(), "--help"], check=True, capture_output=True, text=True).stdout


def commands():
    listed = help_of("").partition("Commands:")[2].partition("Examples:")[0]
    names = re.findall(r"^  ([a-z]+)", listed, re.MULTILINE)
    for name in names + [f"relational {step}" for step in ("classify", "train", "predict", "evaluate", "draw")]:
        flags = re.findall(r"^ +(?:(-\w), *)?(--[\w-]+)", help_of(name), re.MULTILINE)
        yield f"probpath {name}", [flag for spellings in flags for flag in spellings if flag]


def arguments_of(function):
    for place, (name, argument) in enumerate(inspect.signature(function, eval_str=True).parameters.items()):
        if argument.kind is argument.VAR_KEYWORD:
            for settings in typing.get_args(argument.annotation):
                yield from settings.__annotations__
        elif name != "self":
            yield name if argument.kind is argument.KEYWORD_ONLY else f"{place}.{name}"


def is_ours(thing):
    return getattr(thing, "__module__", "").startswith("probpath")


def python_names():
    for module in (probpath, probpath.relational, probpath.sklearn, probpath.torch, probpath.dask):
        for name in module.__all__:
            thing, path = getattr(module, name), f"{module.__name__}.{name}"
            if inspect.isfunction(thing):
                yield path, list(arguments_of(thing))
            elif inspect.isclass(thing):
                ours = [base for base in thing.__mro__ if is_ours(base)]
                members = {member for base in ours for member in (*vars(base), *inspect.get_annotations(base))}
                # scikit-learn adds the likes of set_score_request, as its version has them.
                public = sorted(member for member in members if not re.fullmatch(r"_.*|set_.*_request", member))
                yield path, public
                for member in ("__init__", *public):
                    if inspect.isroutine(method := getattr(thing, member, None)) and is_ours(method):
                        yield f"{path}.{member}", list(arguments_of(method))


def offered():
    return dict([*commands(), *python_names()])


def promised():
    lines = (line.partition(":") for line in PROMISED.read_text().splitlines())
    return {name: parts.split() for name, _, parts in lines}


def missing_from(surface, wanted):
    def entries(of):
        return {f"{name}: {part}" for name, parts in of.items() for part in ("", *parts)}

    return sorted(entries(wanted) - entries(surface))


def test_all_that_was_promised_is_offered():
    assert missing_from(offered(), promised()) == []


def test_all_that_is_offered_was_promised_on_purpose():
    assert missing_from(promised(), offered()) == []


if __name__ == "__main__":
    surface = promised()
    for name, parts in offered().items():
        surface[name] = list(dict.fromkeys([*surface.get(name, []), *parts]))
    PROMISED.write_text("".join(" ".join([f"{name}:", *parts]) + "\n" for name, parts in surface.items()))
