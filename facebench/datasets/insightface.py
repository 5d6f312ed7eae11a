"""The labels of an InsightFace `.bin`, which is a pickle of 2P encoded images and P booleans.

The pickle is never loaded. Its opcodes are read one by one into inert records: nothing that it names is
imported or called, and each image is dropped as soon as it has been passed.
"""

import pickletools
import re
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from facebench.metrics.estimate import Bools
from facebench.tables.limits import MB, megabytes
from facebench.tables.problems import Problem, Rejected

# The start of a pickle of protocol 2 or later.
SIGNATURE = re.compile(rb"\x80[\x02-\x05]")
LARGEST_ITEM = 32 * MB
# Enough for 50,000 pairs of images that are numpy arrays, and for 500,000 of plain bytes.
MOST_OPCODES = 3_000_000
LONGEST_NAME = 40
# 0 and 1 are made of these bytes alone, in any of numpy's types. An image is not.
LABEL_BYTES = b"\x00\x01\x3c\x3f\x80\xf0"
TYPE_CODE = re.compile(r"[biuf][1248]")
NOT_A_BIN = (
    "This pickle is not an InsightFace .bin, which holds a list of images and a list of half as many labels."
)
CONSTANTS = {"NEWTRUE": True, "NEWFALSE": False, "NONE": None}


@dataclass(eq=False, slots=True)
class Call:
    """A call that the pickle asks for, and that is never made."""

    name: Any
    arguments: Any = None
    state: Any = None


class _Bounded:
    """A damaged pickle can declare an item of any size."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file

    def read(self, size: int) -> bytes:
        if size > LARGEST_ITEM:
            raise Rejected(Problem(f"{NOT_A_BIN} One of its items is over {megabytes(LARGEST_ITEM)}."))
        return self.file.read(size)

    def readline(self) -> bytes:
        return self.file.readline(MB)


class _Outline:
    """The pickle's stack machine, with records in place of objects."""

    def __init__(self) -> None:
        self.stack: list[Any] = []
        self.marks: list[int] = []
        self.memo: dict[int, Any] = {}
        self.room = LARGEST_ITEM

    def step(self, opcode: pickletools.OpcodeInfo, argument: Any) -> None:
        name, stack = opcode.name, self.stack
        if name == "MARK":
            self.marks.append(len(stack))
        elif name == "MEMOIZE" or name.endswith("PUT"):
            self.memo[len(self.memo) if argument is None else argument] = stack[-1]
        elif name.endswith("GET"):
            stack.append(self.memo[argument])
        elif name in ("APPEND", "APPENDS"):
            items = self._pop(self.marks.pop() if name == "APPENDS" else -1)
            stack[-1].extend(items)
        elif name == "BUILD":
            state = stack.pop()
            stack[-1].state = state
        else:
            taken = opcode.stack_before
            if pickletools.markobject in taken:
                operands = self._pop(self.marks.pop() - taken.index(pickletools.markobject))
            else:
                operands = self._pop(len(stack) - len(taken))
            stack.extend(self._made(name, argument, operands) for _ in opcode.stack_after)

    def _pop(self, start: int) -> list[Any]:
        items = self.stack[start:]
        del self.stack[start:]
        return items

    def _made(self, name: str, argument: Any, operands: list[Any]) -> Any:
        if "TUPLE" in name or "LIST" in name:
            return operands
        if name in ("GLOBAL", "STACK_GLOBAL"):
            return argument.split()[-1] if argument else operands[-1]
        if name == "REDUCE":
            return Call(*operands)
        if isinstance(argument, str | bytes | bytearray):
            return self._kept(argument)
        return CONSTANTS.get(name, Call(name) if argument is None else argument)

    def _kept(self, item: str | bytes | bytearray) -> str | None:
        """Names and arrays of labels, with bytes as Latin-1 text, which is how Python 2's strings come."""
        if len(item) > LONGEST_NAME:
            data = item.encode("latin-1", "replace") if isinstance(item, str) else item
            if len(item) > self.room or data.strip(LABEL_BYTES):
                return None
            self.room -= len(item)
        return item if isinstance(item, str) else item.decode("latin-1")


def read_labels(file: IO[bytes]) -> Bools:
    outline = _Outline()
    try:
        for count, (opcode, argument, _) in enumerate(pickletools.genops(_Bounded(file))):  # type: ignore[arg-type]
            if count > MOST_OPCODES:
                raise Rejected(Problem(f"The pickle has over {MOST_OPCODES:,} items. Give its labels alone."))
            if opcode.name != "STOP":
                outline.step(opcode, argument)
        images, labels = outline.stack.pop()
        numbers = np.concatenate(list(map(_numbers, labels if isinstance(labels, list) else [labels])))
    except Rejected:
        raise
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise Rejected(Problem(f"{NOT_A_BIN} If it is one, it is cut short: download it again.")) from error
    if not np.isin(numbers, (0, 1)).all() or (isinstance(images, list) and len(images) != 2 * len(numbers)):
        raise Rejected(Problem(NOT_A_BIN))
    return np.asarray(numbers == 1)


def _numbers(record: Any) -> Any:
    """From a plain number, or from the record of a numpy scalar or array."""
    match record:
        case bool() | int() | float():
            return [record]
        case (
            Call("scalar", [dtype, data])
            | Call("_frombuffer", [data, dtype, *_])
            | Call("_reconstruct", _, [_, _, dtype, _, data])
        ):
            code = dtype.arguments[0]
            # Under protocol 2, Python 3 writes bytes as a call that encodes text.
            text = data.arguments[0] if isinstance(data, Call) else data
            if TYPE_CODE.fullmatch(code):
                return np.frombuffer(text.encode("latin-1"), f"<{code}")
    raise Rejected(Problem(NOT_A_BIN))
