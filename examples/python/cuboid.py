"""Cuboid from Python, through ctypes. Tables go in and out as Arrow streams; docs/arrow.md is the manual.

It loads the library at $CUBOID_LIBRARY, or else the installed one, and needs no other package.
"""

from __future__ import annotations

import ctypes as c
import functools
import os
import sys
import threading
import weakref
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from numbers import Integral
from typing import Any, Protocol, TypeAlias

Value: TypeAlias = str | int | float | bool | None
Name: TypeAlias = str | int | float | date
Location: TypeAlias = str | os.PathLike[str]


class Path:
    """The one member whose ancestors, and then itself, have these names."""

    def __init__(self, *names: Name) -> None:
        self.names = names


class Except:
    """All members but these."""

    def __init__(self, *names: Name) -> None:
        self.names = names


@dataclass(frozen=True)
class Range:
    """From one member to another, both included. None leaves an end open."""

    first: Name | None = None
    last: Name | None = None


Where: TypeAlias = Mapping[str, Name | Sequence[Name] | Path | Except | Range]


class Table(Protocol):
    """Such as a table or a reader of pyarrow, a data frame of Polars or a relation of DuckDB."""

    def __arrow_c_stream__(self) -> object: ...


class Error(Exception):
    """A call failed. `status` is its cuboid_status, such as "TIMEOUT". The workspace stays usable."""

    def __init__(self, message: str, status: str = "ERROR") -> None:
        super().__init__(message)
        self.status = status


# cuboid.h

_STATUSES = ("OK", "ERROR", "MISUSE", "CLOSED", "NO_MEMORY", "TIMEOUT", "INTERRUPTED")
_EMPTY, _INTEGER, _NUMBER, _TEXT, _BOOLEAN = range(5)
_MEMBER, _ANY_OF, _EXCEPT, _PATH, _RANGE = range(5)
_LABELS, _DECIMALS = 1, 2
_NOT_WHOLE = -(2**63)
_MANY_ROWS = 256
_IS_WHOLE = bytes(top != 0x80 for top in range(256))
_NEVER_NAN = bytes(top for top in range(256) if top & 0x7F != 0x7F)
_READ = 0x100  # Python's PyBUF_READ


def _structure(**fields: Any) -> Any:
    return type("Structure", (c.Structure,), {"_fields_": list(fields.items())})


_Texts = c.POINTER(c.c_char_p)
_Message = c.c_char * 2048
_Print = c.CFUNCTYPE(None, c.c_void_p, c.c_void_p, c.c_size_t)
_Release = c.CFUNCTYPE(None, c.c_void_p)
_Value = _structure(type=c.c_int, integer=c.c_int64, number=c.c_double, text=c.c_char_p)
_Request = _structure(cube=c.c_char_p, scenario=c.c_char_p, rows=_Texts, measures=_Texts, options=c.c_char_p)
_Selection = _structure(field=c.c_char_p, member=c.c_char_p, match=c.c_int, names=_Texts, count=c.c_size_t)
_Cell = _structure(
    cube=c.c_char_p, scenario=c.c_char_p, measure=c.c_char_p, where=c.POINTER(_Selection), count=c.c_size_t
)
_Packed = _structure(bytes=c.c_void_p, size=c.c_size_t)
_Column = _structure(
    name=c.c_char_p,
    **dict.fromkeys(["keys", "labels", "numbers", "integers"], c.c_void_p),
    packed_keys=_Packed,
    packed_labels=_Packed,
    codes=c.c_void_p,
)
_Result = c.POINTER(_structure(rows=c.c_size_t, column_count=c.c_size_t, columns=c.POINTER(_Column)))
_Stream = _structure(callbacks=c.c_void_p * 3, release=_Release, private_data=c.c_void_p)
_Options = _structure(
    read=_Texts,
    write=_Texts,
    connect=_Texts,
    trusted=c.c_bool,
    memory_limit=c.c_int64,
    time_limit=c.c_double,
    threads=c.c_int,
    no_cache=c.c_bool,
    read_only=c.c_bool,
    context=c.c_void_p,
    print=_Print,
    progress=c.c_void_p,
)

_library = c.CDLL(os.environ.get("CUBOID_LIBRARY", "libcuboid.so.0"))


def _call(function: Any, *arguments: object) -> None:
    message = _Message()
    if status := function(*arguments, message):
        raise Error(message.value.decode(errors="replace"), _STATUSES[status])


def _text(text: object) -> bytes:
    if isinstance(text, str):
        encoded = text.encode(errors="surrogateescape")
    elif isinstance(text, os.PathLike):
        encoded = os.fsencode(text)
    elif isinstance(text, (int, date, Integral)) and not isinstance(text, bool):
        encoded = str(text).encode()
    elif isinstance(text, float) and text.is_integer():  # as pandas holds a column of integers that has a blank
        encoded = str(int(text)).encode()
    else:
        raise TypeError(f"a name is a str, a whole number or a date, not {text!r}")
    if 0 in encoded:
        raise ValueError(f"{text!r} holds a NUL, which no name or script may")
    return encoded


def _optional(text: Name | Location | None) -> bytes | None:
    return None if text is None else _text(text)


def _list(texts: Location | Iterable[Name | Location]) -> Any:
    encoded = [_text(texts)] if isinstance(texts, (str, os.PathLike)) else [_text(text) for text in texts]
    return (c.c_char_p * (len(encoded) + 1))(*encoded)


def _value(value: Value) -> Any:
    if value is None:
        return _Value(_EMPTY)
    if not isinstance(value, (str, float)) and -(2**63) <= value < 2**63 and value == int(value):
        return _Value(_BOOLEAN if isinstance(value, bool) else _INTEGER, int(value))
    return _Value(_TEXT, text=_text(value)) if isinstance(value, str) else _Value(_NUMBER, number=value)


def _read(value: Any) -> Any:
    text = value.text.decode(errors="replace") if value.type == _TEXT else None
    return (None, value.integer, value.number, text, bool(value.integer))[value.type]


_view = c.PYFUNCTYPE(c.py_object, c.c_void_p, c.c_ssize_t, c.c_int)(("PyMemoryView_FromMemory", c.pythonapi))


def _field(column: Any, rows: int, packed: Any) -> list[Any]:
    texts: list[Any] = str(_view(packed.bytes, packed.size, _READ), "utf-8").split("\0")
    if len(texts) > rows:
        texts.pop()
        return texts
    texts[-1] = None
    return [texts[code] for code in _view(column.codes, 4 * rows, _READ).cast("i")]


def _measure(column: Any, rows: int) -> list[Any]:
    wholes, numbers = _view(column.integers, 8 * rows, _READ), _view(column.numbers, 8 * rows, _READ)
    if rows > _MANY_ROWS:
        # Where nearly all values are of one kind, they are converted at once, and the rest are found by their top byte.
        kinds = bytes(wholes)[7::8].translate(_IS_WHOLE)
        count = kinds.count(1)
        if count == rows:
            return wholes.cast("q").tolist()  # type: ignore[no-any-return]
        if count < rows // 4 and not bytes(numbers)[7::8].translate(None, _NEVER_NAN):
            values: list[Any] = numbers.cast("d").tolist()
            row, integers = -1, wholes.cast("q")
            while (row := kinds.find(1, row + 1)) >= 0:
                values[row] = integers[row]
            return values
    not_whole = _NOT_WHOLE
    return [w if w != not_whole else n if n == n else None for w, n in zip(wholes.cast("q"), numbers.cast("d"))]


@functools.cache
def _recorder(width: int) -> Any:
    """Returns a function of the names and then the columns. A dict's display is thrice as fast as `dict(zip())`."""
    names, cells = "".join(f"n{i}," for i in range(width)), "".join(f"c{i}," for i in range(width))
    record = ",".join(f"n{i}: c{i}" for i in range(width))
    return eval(f"lambda {names} *columns: [{{{record}}} for [{cells}] in zip(*columns)]")


def _fixed(where: Where) -> dict[str, Any]:
    """With each list as a tuple, since an iterator can be read only once, and a list may change."""
    fixed: dict[str, Any] = dict(where)
    for field, members in where.items():
        if isinstance(members, (str, bytes)) or not hasattr(members, "__iter__"):
            continue
        if isinstance(members, Mapping):
            raise TypeError(f"{members!r} is no selection; use a list, cuboid.Range, cuboid.Except or cuboid.Path")
        fixed[field] = tuple(members)
    return fixed


def _selections(where: Mapping[str, Any]) -> Any:
    selections = (_Selection * len(where))()
    for index, (field, members) in enumerate(where.items()):
        selection = selections[index]
        selection.field = _text(field)
        if isinstance(members, Range):
            ends = (c.c_char_p * 2)(_optional(members.first), _optional(members.last))
            selection.match, selection.names, selection.count = _RANGE, ends, 2
        elif isinstance(members, (Path, Except)):
            selection.match = _PATH if isinstance(members, Path) else _EXCEPT
            selection.names, selection.count = _list(members.names), len(members.names)
        elif isinstance(members, tuple):
            selection.match, selection.names, selection.count = _ANY_OF, _list(members), len(members)
        else:
            selection.member = _text(members)
    return selections


def _lua(value: object) -> str:
    """Writes data as Lua, in which its text stays text."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, (int, Integral)) or (isinstance(value, float) and abs(value) <= sys.float_info.max):
        return str(value)
    if isinstance(value, (str, date, os.PathLike)):
        return '"' + "".join(f"\\x{byte:02x}" for byte in _text(value)) + '"'
    if isinstance(value, Range):
        return "cuboid.all" if value == Range() else _options({"from": value.first, "to": value.last})
    if isinstance(value, Except):
        return _lua({"except": value.names})
    if isinstance(value, Path):
        return f"cuboid.path({','.join(map(_lua, value.names))})"
    if isinstance(value, Mapping):
        return "{" + ",".join(f"[{_lua(key)}]={_lua(item)}" for key, item in value.items()) + "}"
    if isinstance(value, (list, tuple)):
        return "{" + ",".join(map(_lua, value)) + "}"
    raise TypeError(f"{value!r} cannot be an option; use text, finite numbers, lists and dicts")


def _options(options: Mapping[str, object]) -> str:
    """Only here may None mean "not given". In a `where` it would select everything."""
    return _lua({name: value for name, value in options.items() if value is not None})


def _write(_: int, text: int, length: int) -> None:
    sys.stdout.write(c.string_at(text, length).decode(errors="replace"))


_print = _Print(_write)

# Arrow's PyCapsule interface

_CAPSULE = b"arrow_array_stream"
_new_capsule = c.PYFUNCTYPE(c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)(("PyCapsule_New", c.pythonapi))
_open_capsule = c.PYFUNCTYPE(c.c_void_p, c.py_object, c.c_char_p)(("PyCapsule_GetPointer", c.pythonapi))
_lent: dict[int, tuple[object, Any]] = {}


def _lend(stream: Any) -> object:
    """A capsule's destructor, if written in Python, would swallow an exception that is on its way up. So capsules have
    none, and each loan ends those that nobody else holds any more."""
    for key, loan in _lent.copy().items():
        is_over = sys.getrefcount(loan[0]) <= 2 and _lent.pop(key, None) is not None
        if is_over and loan[1].release:
            loan[1].release(c.byref(loan[1]))
    capsule = _new_capsule(c.addressof(stream), _CAPSULE, None)
    _lent[id(capsule)] = (capsule, stream)
    return capsule


def _capsule_of(table: Table) -> object:
    if not hasattr(table, "__arrow_c_stream__"):
        raise TypeError(f"a {type(table).__name__} is no Arrow table; pass one of pyarrow, Polars or DuckDB")
    return table.__arrow_c_stream__()


class _Handle(c.c_void_p):
    def freed_by(self, free: Any, owner: _Handle | None = None) -> None:
        self.owner = owner  # A query keeps its workspace open.
        # Not at exit, when a daemon thread may still be in a call.
        weakref.finalize(self, free, c.c_void_p(self.value)).atexit = False  # type: ignore[misc]


class Query:
    """A prepared query. Each reading answers from the workspace as it is then."""

    def __init__(self, handle: _Handle, flags: int, where: dict[str, Any]) -> None:
        self._handle, self._flags, self._where = handle, flags, where
        self._bound = _selections(where), c.c_size_t(len(where))

    def where(self, where: Where) -> Query:
        """The same query with these selections, in place of any on the same fields."""
        return Query(self._handle, self._flags, self._where | _fixed(where))

    def columns(self) -> dict[str, list[Any]]:
        """The fields and then the measures. None stands for a total, and for an empty cell."""
        made = _Result()
        _call(_library.cuboid_execute, self._handle, *self._bound, c.byref(made))
        try:
            result = made.contents
            rows, columns = result.rows, dict[str, list[Any]]()
            for column in result.columns[: result.column_count]:
                packed = column.packed_labels if self._flags & _LABELS else column.packed_keys
                columns[column.name.decode()] = _field(column, rows, packed) if column.codes else _measure(column, rows)
            return columns
        finally:
            _library.cuboid_result_free(made)

    def records(self) -> list[dict[str, Any]]:
        columns = self.columns()
        records: list[dict[str, Any]] = _recorder(len(columns))(*columns, *columns.values())
        return records

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        stream = _Stream()
        _call(_library.cuboid_execute_arrow, self._handle, *self._bound, self._flags, c.byref(stream))
        return _lend(stream)


class Workspace:
    """The file at `path`, or a workspace in memory. The other arguments are those of cuboid_options."""

    def __init__(
        self,
        path: Location | None = None,
        *,
        read: Location | Iterable[Location] = (),
        write: Location | Iterable[Location] = (),
        connect: str | Iterable[str] = (),
        trusted: bool = False,
        memory_limit: int = 0,
        time_limit: float = 0,
        threads: int = 0,
        cache: bool = True,
        read_only: bool = False,
    ) -> None:
        grants = _list(read), _list(write), _list(connect)
        options = _Options(*grants, trusted, memory_limit, time_limit, threads, not cache, read_only, print=_print)
        self._handle = _Handle()
        _call(_library.cuboid_open, _optional(path), c.byref(options), c.byref(self._handle))
        self._handle.freed_by(_library.cuboid_free)
        self._running = threading.RLock()  # The text that a script returns lasts only until the next one does.

    def close(self) -> None:
        try:
            _call(_library.cuboid_close, self._handle)
        except Error as error:
            if error.status != "CLOSED":
                raise

    def __enter__(self) -> Workspace:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def interrupt(self) -> None:
        """Stops the call that another thread is making."""
        _library.cuboid_interrupt(self._handle)

    def _run(self, function: Any, script: Iterable[bytes], arguments: Sequence[Value]) -> Value:
        values, returned = [_value(argument) for argument in arguments], _Value()
        given = (_Value * len(values))(*values)
        with self._running:
            _call(function, self._handle, *script, given, c.c_size_t(len(values)), c.byref(returned))
            result: Value = _read(returned)
        return result

    def run(self, source: str, *arguments: Value) -> Value:
        """Runs Lua, which finds the workspace in `ws` and the arguments in `arg`, and returns its first result."""
        return self._run(_library.cuboid_run, (b"script", _text(source)), arguments)

    def run_file(self, path: Location, *arguments: Value) -> Value:
        return self._run(_library.cuboid_run_file, (_text(path),), arguments)

    def load(self, cube: str, table: Table, **options: object) -> int:
        """Loads facts, all or nothing, with the options of `cube:load`. Returns the number of rows loaded."""
        name, text, loaded = _text(cube), _options(options).encode(), c.c_int64()
        capsule = _capsule_of(table)
        stream = c.c_void_p(_open_capsule(capsule, _CAPSULE))
        _call(_library.cuboid_load_arrow, self._handle, name, stream, text, c.byref(loaded))
        return loaded.value

    def register(self, name: str, table: Table) -> None:
        """Gives scripts the table as the source `host.NAME()`, which can be read once."""
        capsule = _capsule_of(table)
        _call(_library.cuboid_register_arrow, self._handle, _text(name), c.c_void_p(_open_capsule(capsule, _CAPSULE)))

    def query(
        self,
        cube: str,
        rows: str | Iterable[str] = (),
        measures: str | Iterable[str] = (),
        *,
        where: Where | None = None,
        scenario: str | None = None,
        labels: bool = False,
        decimals: bool = False,
        **options: object,
    ) -> Query:
        """Prepares a query. `options` are the rest of those of `cube:query`, such as `totals` and `top`."""
        request = _Request(_text(cube), _optional(scenario), _list(rows), _list(measures), _options(options).encode())
        handle = _Handle()
        _call(_library.cuboid_prepare, self._handle, c.byref(request), c.byref(handle))
        handle.freed_by(_library.cuboid_query_free, self._handle)
        return Query(handle, _LABELS * labels | _DECIMALS * decimals, _fixed(where or {}))

    def _access(self, function: Any, cube: str, measure: str, where: Where, scenario: str | None, value: Any) -> None:
        cell = _Cell(_text(cube), _optional(scenario), _text(measure), _selections(_fixed(where)), len(where))
        _call(function, self._handle, c.byref(cell), c.byref(value))

    def get(self, cube: str, measure: str, where: Where | None = None, *, scenario: str | None = None) -> float | None:
        value = _Value()
        self._access(_library.cuboid_get, cube, measure, where or {}, scenario, value)
        number: float | None = _read(value)
        return number

    def set(self, cube: str, measure: str, where: Where, value: float | None, *, scenario: str | None = None) -> None:
        """Writes a leaf cell or, under a total, spreads in proportion. None clears."""
        self._access(_library.cuboid_set, cube, measure, where, scenario, _value(value))
