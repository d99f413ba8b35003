"""The Python module, with pyarrow, Polars and DuckDB on either side of it."""

import contextlib
import gc
import io
import random
import re
import tempfile
import threading
import unittest
import uuid
from collections.abc import Iterator
from datetime import date, datetime, time, timezone
from decimal import Decimal
from pathlib import Path
from typing import Any

import cuboid
import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

MODEL = """
ws:calendar("time", { from = "2024-01-01", to = "2024-12-31" })
ws:dimension("shop", {})
ws:cube("sales", { dimensions = { "time", "shop" }, measures = "units" })
"""
DAY = date(2024, 3, 1)


def table_of(rows: int = 1, **columns: Any) -> Any:
    return pa.table({"time": [DAY] * rows, "shop": ["a"] * rows, "units": [1] * rows} | columns)


class Case(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.ws = self.enterContext(cuboid.Workspace(write=self.folder))
        self.ws.run(MODEL)

    def load(self, table: Any, **options: object) -> int:
        return self.ws.load("sales", table, mode="replace", where={}, **options)

    def units_by(self, field: str) -> dict[str, object]:
        query = self.ws.query("sales", field, decimals=True)
        return dict(zip(*pa.table(query).to_pydict().values()))

    @contextlib.contextmanager
    def refused(self, words: str, status: str = "ERROR") -> Iterator[None]:
        with self.assertRaisesRegex(cuboid.Error, re.escape(words)) as raised:
            yield
        self.assertEqual(raised.exception.status, status)


class Types(Case):
    def test_numbers_are_exact(self) -> None:
        for kind, values, total in [
            (pa.int8(), [-128, None, 127], -1),
            (pa.int16(), [-32768, 1, 2], -32765),
            (pa.int64(), [2**53, 1, None], 2**53 + 1),
            (pa.uint32(), [2**32 - 1, 1, 0], 2**32),
            (pa.float32(), [0.1, 0.2, None], Decimal("0.3")),
            (pa.float64(), [0.1, 0.2, -0.0], Decimal("0.3")),
            (pa.decimal32(9, 2), [Decimal("0.10"), Decimal("-1.25"), None], Decimal("-1.15")),
            (pa.decimal64(18, 4), [Decimal("12345678901234.5678"), None, None], Decimal("12345678901234.5678")),
            (pa.decimal128(38, 30), [Decimal("1.5"), Decimal("2.25"), None], Decimal("3.75")),
            (pa.decimal128(5, -2), [Decimal(1200), Decimal(-100), None], 1100),
            (pa.decimal256(76, 60), [Decimal("1.5"), Decimal("-2.25"), None], Decimal("-0.75")),
            (pa.bool_(), [True, False, True], 2),
            (pa.string(), ["1.5", " 2 ", None], Decimal("3.5")),
        ]:
            with self.subTest(kind):
                self.load(table_of(3, units=pa.array(values, kind)))
                self.assertEqual(self.units_by("shop"), {"a": total})

    def test_a_total_that_a_double_would_round_stays_whole(self) -> None:
        self.load(table_of(2, units=[2**53, 1]))
        self.assertEqual(pa.table(self.ws.query("sales")).to_pylist(), [{"units": 2**53 + 1}])

    def test_doubles_are_the_same_read_at_once_or_one_by_one(self) -> None:
        dice = random.Random(1)
        for _ in range(200):
            places, size = dice.randrange(18), 10 ** dice.randrange(-6, 19)
            units = [round(dice.uniform(-size, size), dice.choice([0, 2, places])) for _ in range(4)]
            self.load(table_of(5, shop=list("abcde"), units=[*units, None]))
            at_once = self.units_by("shop")
            self.load(table_of(5, shop=list("abcde"), units=pa.array([*units, None]).dictionary_encode()))
            self.assertEqual(at_once, self.units_by("shop"))
            self.assertEqual([float(str(number)) for number in at_once.values()], units)

    def test_the_largest_integers_keep_their_sign(self) -> None:
        for kind, value in [(pa.uint64(), 2**64 - 1), (pa.int64(), -(2**63)), (pa.int64(), 2**63 - 1)]:
            self.load(table_of(shop=pa.array([value], kind), units=pa.array([value], kind)))
            self.assertEqual(self.ws.query("sales", "shop").columns()["shop"], [str(value)])
            self.assertEqual(float(self.ws.get("sales", "units") or 0), float(value))

    def test_keys_are_spelt_as_in_a_file(self) -> None:
        for array, key in [
            (pa.array([7.0]), "7"),
            (pa.array([Decimal("7.50")]), "7.5"),
            (pa.array([" Zu\u0308rich "]), "Z\u00fcrich"),
            (pa.array(["longer than twelve bytes"], pa.string_view()), "longer than twelve bytes"),
            (pa.array([b"\x00\xff"]), "00ff"),
            (pa.array([uuid.UUID(int=1).bytes], pa.binary(16)), "0" * 31 + "1"),
            (pa.array([time(9, 5, 0, 250000)]), "09:05:00.25"),
            (pa.array([date(1969, 12, 31)], pa.date64()), "1969-12-31"),
            (pa.array([datetime(1969, 12, 31, 23, 59, 59)], pa.timestamp("ns")), "1969-12-31 23:59:59"),
        ]:
            with self.subTest(array.type):
                self.load(table_of(shop=array))
                self.assertEqual(self.units_by("shop"), {key: 1})

    def test_an_instant_falls_on_the_day_of_its_zone(self) -> None:
        late = datetime(2024, 3, 1, 23, 30, tzinfo=timezone.utc)
        for zone, day in [("UTC", "2024-03-01"), ("+01:00", "2024-03-02"), ("-23:45", "2024-02-29")]:
            self.load(table_of(time=pa.array([late], pa.timestamp("us", zone))))
            self.assertEqual(self.units_by("time"), {day: 1})
        with self.refused("into local time without a zone"):
            self.load(table_of(time=pa.array([late], pa.timestamp("us", "Europe/Zurich"))))

    def test_an_unreadable_type_matters_only_if_it_is_used(self) -> None:
        self.assertEqual(self.load(table_of(notes=[[1, 2]])), 1)
        with self.refused('column "units" has the Arrow type "+l"'):
            self.load(table_of(units=[[1, 2]]))

    def test_each_batch_may_have_its_own_dictionary(self) -> None:
        shops = [pa.array(["a", "b"][:: -1 if n % 2 else 1]).dictionary_encode() for n in range(100)]
        self.load(table_of(200, shop=pa.chunked_array(shops), units=[1, 10, 10, 1] * 50))
        self.assertEqual(self.units_by("shop"), {"a": 100, "b": 1000})

    def test_strings_that_come_after_their_keys_are_known(self) -> None:
        spellings = ["a", " a ", "7", "007", "Zu\u0308rich", "Z\u00fcrich", "twelve bytes", "thirteen byte", "", None]
        shops = ["skipped"] + spellings * 12000 + ["late" * 9000, "z"]
        expected = {"a": 24000, "Z\u00fcrich": 24000, "": 24000, "late" * 9000: 1, "z": 1}
        expected |= dict.fromkeys(["7", "007", "twelve bytes", "thirteen byte"], 12000)
        for kind in (pa.string(), pa.large_string(), pa.string_view()):
            with self.subTest(kind):
                self.load(table_of(len(shops), shop=pa.array(shops, kind)).slice(1))
                self.assertEqual(self.units_by("shop"), expected)
        with self.refused("arrow:120001: "):
            self.load(table_of(120001, shop=["a"] * 120000 + ["a\0"]))

    def test_a_slice_of_a_large_table(self) -> None:
        rows, kept = 400_000, range(11, 399_990)
        units = [None if n % 7 == 0 else n for n in range(rows)]
        table = table_of(rows, shop=[n % 3 - 1 for n in range(rows)], units=units)
        self.assertEqual(self.load(table.slice(kept.start, len(kept))), len(kept))
        sums = {str(shop - 1): sum(n for n in kept if n % 3 == shop and n % 7) for shop in range(3)}
        self.assertEqual(self.units_by("shop"), sums)


class Faults(Case):
    def test_a_bad_row_is_named_and_nothing_is_loaded(self) -> None:
        self.load(table_of())
        for columns, words in [
            ({"units": [1.0, float("nan")]}, 'arrow:2: column "units": "NaN" is not a number'),
            ({"time": [DAY, date(2025, 1, 1)]}, 'arrow:2: column "time"'),
            ({"time": [DAY, None]}, 'arrow:2: column "time"'),
            ({"shop": ["a", "a\0b"]}, "holds a NUL"),
            ({"shop": [1.0, float("nan")]}, 'arrow:2: column "shop": "NaN" is no key'),
            ({"shop": pa.array([1.0, float("-inf")]).dictionary_encode()}, '"-inf" is no key'),
        ]:
            with self.refused(words):
                self.load(table_of(2, **columns))
            self.assertEqual(self.units_by("shop"), {"a": 1})

    def test_rejects(self) -> None:
        table = table_of(3, shop=["a", "b", "c"], units=[1.5, float("inf"), 2.0])
        self.assertEqual(self.load(table, rejects=self.folder / "bad.csv"), 2)
        self.assertEqual(self.units_by("shop"), {"a": Decimal("1.5"), "c": 2})
        self.assertRegex((self.folder / "bad.csv").read_text(), r"\n2,.*,2024-03-01,b,inf\n$")

    def test_a_producer_that_fails(self) -> None:
        def batches() -> Iterator[Any]:
            yield from table_of().to_batches() * 40
            raise OSError("the disk is gone")

        with self.refused("the disk is gone"):
            self.load(pa.RecordBatchReader.from_batches(table_of().schema, batches()))
        self.assertIsNone(self.ws.get("sales", "units"))

    def test_what_is_no_table(self) -> None:
        with self.refused("give a table, not a single array"):
            self.load(pa.chunked_array([[1]]))
        with self.assertRaisesRegex(TypeError, "a list is no Arrow table"):
            self.load([])

    def test_a_registered_table_is_read_once(self) -> None:
        self.ws.register("towns", pl.DataFrame({"town": ["Bern", "Chur"]}))
        self.ws.run("ws:dimension('town', { source = host.towns(), levels = 'town' })")
        self.assertEqual(self.ws.run("return #ws.dimensions.town:members 'town'"), 2)
        with self.refused("has been read already"):
            self.ws.run("ws:dimension('again', { source = host.towns(), levels = 'town' })")

    def test_no_table_is_kept(self) -> None:
        before = pa.total_allocated_bytes()
        self.load(table_of(1000))
        for cube, columns in [("sales", {"units": ["x"] * 1000}), ("none", {})]:
            with self.assertRaises(cuboid.Error):
                self.ws.load(cube, table_of(1000, **columns), mode="add")
        self.ws.register("unread", table_of(1000))
        self.ws.close()
        gc.collect()
        self.assertEqual(pa.total_allocated_bytes(), before)


class Libraries(Case):
    def test_polars(self) -> None:
        frame = pl.DataFrame(table_of(3, shop=["a", "b", "a"], units=[1, 2, 4]))
        for kind in (pl.String, pl.Categorical, pl.Enum(["b", "a"])):
            self.load(frame.cast({"shop": kind}))
            answer = pl.DataFrame(self.ws.query("sales", "shop", totals=True))
            self.assertCountEqual(answer.rows(), [("a", 5), ("b", 2), (None, 7)])

    def test_duckdb_and_parquet(self) -> None:
        facts = """SELECT DATE '2024-01-01' + (i % 366)::INT AS time, 's' || i % 50 AS shop,
            (i / 100)::DECIMAL(12, 2) AS units FROM range(50000) AS t(i)"""
        path = str(self.folder / "facts.parquet")
        duckdb.sql(facts).write_parquet(path)
        expected = duckdb.sql(f"SELECT shop, sum(units) FROM ({facts}) GROUP BY 1 ORDER BY 1").fetchall()
        for source in (duckdb.read_parquet(path), pq.read_table(path), pl.read_parquet(path)):
            self.assertEqual(self.load(source), 50000)
            connection = duckdb.connect().register("answer", self.ws.query("sales", "shop", decimals=True))
            self.assertEqual(connection.sql("FROM answer ORDER BY 1").fetchall(), expected)

    def test_a_cube_feeds_another(self) -> None:
        self.load(table_of(2))
        self.ws.load("sales", self.ws.query("sales", ["time", "shop"]), mode="add")
        self.assertEqual(self.ws.get("sales", "units"), 4)

    def test_a_result_outlives_its_workspace(self) -> None:
        self.load(table_of())
        query = self.ws.query("sales", "shop")
        capsule = query.__arrow_c_stream__()
        for _ in range(5):
            query.__arrow_c_stream__()
        self.assertEqual(len(cuboid._lent), 2)
        self.ws.close()
        table = pa.RecordBatchReader._import_from_c_capsule(capsule).read_all()
        self.assertEqual(table.to_pylist(), [{"shop": "a", "units": 1}])
        with self.refused("closed", "CLOSED"):
            pa.table(query)

    def test_no_rows(self) -> None:
        self.assertEqual(self.ws.load("sales", table_of().slice(0, 0)), 0)
        query = self.ws.query("sales", "shop")
        self.assertEqual(pa.table(query).to_pydict(), {"shop": [], "units": []})
        self.assertEqual(query.columns(), {"shop": [], "units": []})

    def test_a_long_column_keeps_each_kind_of_value(self) -> None:
        for usual, rare in [(3, -7), (0.5, -7), (0.5, None), (3, 0.5), (1e308, 12)]:
            units = [rare if row % 50 == 1 else usual for row in range(400)]
            self.load(table_of(400, shop=list(range(400)), units=[unit and str(unit) for unit in units]))
            found = self.ws.query("sales", "shop", empty=True).columns()["units"]
            self.assertEqual([(unit, type(unit)) for unit in found], [(unit, type(unit)) for unit in units])

    def test_a_file_keeps_a_load(self) -> None:
        with cuboid.Workspace(self.folder / "sales.cuboid") as workspace:
            workspace.run(MODEL)
            workspace.load("sales", table_of(5))
        with cuboid.Workspace(self.folder / "sales.cuboid", read_only=True) as workspace:
            self.assertEqual(workspace.get("sales", "units"), 5)


class Module(Case):
    def test_selections_bound_and_as_options(self) -> None:
        self.load(table_of(4, shop=["a", "b", '"]] os.exit() \\', "7"], units=[1, 2, 4, 8]))
        query = self.ws.query("sales", where={"time": DAY})
        selections: list[tuple[Any, int]] = [
            ('"]] os.exit() \\', 4),
            (7, 8),
            (["a", 7], 9),
            (cuboid.Except("a", "b"), 12),
            (cuboid.Path("b"), 2),
            (cuboid.Range("a", "a"), 1),
            (cuboid.Range(), 15),
        ]
        for selection, units in selections:
            self.assertEqual(query.where({"shop": selection}).records(), [{"units": units}])
            self.assertEqual(
                self.ws.run(f"return ws.cubes.sales:get('units', {cuboid._lua({'shop': selection})})"), units
            )
        with self.assertRaisesRegex(ValueError, "NUL"):
            query.where({"shop": "a\0"})

    def test_a_selection_is_read_once_and_is_no_dict(self) -> None:
        self.load(table_of(2, shop=["a", "b"], units=[1, 2]))
        listed = ["a"]
        queries = [self.ws.query("sales", where={"shop": names}) for names in (iter(["a"]), listed)]
        listed.append("b")
        for query in queries:
            self.assertEqual(query.where({"time": DAY}).records(), [{"units": 1}])
        with self.assertRaisesRegex(TypeError, "Range"):
            self.ws.get("sales", "units", {"shop": {"a": "b"}})

    def test_a_whole_float_is_a_name(self) -> None:
        self.load(table_of(2, shop=[100069.0, 7.0], units=[3, 4]))
        self.assertEqual(self.ws.get("sales", "units", {"shop": 100069.0}), 3)

    def test_none_is_no_selection(self) -> None:
        with self.assertRaises(TypeError):
            self.ws.load("sales", pa.table({}), mode="replace", where={"city": None})

    def test_cells_and_scenarios(self) -> None:
        self.load(table_of())
        self.ws.run("ws:scenario(arg[1])", "plan")
        self.ws.set("sales", "units", {"shop": "a"}, 2.5, scenario="plan")
        both = self.ws.query("sales", scenarios=["base", "plan"])
        self.assertEqual(both.columns(), {"scenario": ["base", "plan"], "units": [1, 2.5]})
        self.assertEqual(pa.table(both).to_pydict(), both.columns())

    def test_values(self) -> None:
        for value in (None, False, -(2**63), 1.5, "\u00e9"):
            self.assertEqual(repr(self.ws.run("return arg[1]", value)), repr(value))

    def test_a_whole_decimal_stays_exact(self) -> None:
        self.assertEqual(self.ws.run("return arg[1]", Decimal(2**55 + 1)), 2**55 + 1)

    def test_text_is_never_cut_short(self) -> None:
        with self.refused("zero byte"):
            self.ws.run(r"return 'a\0b'")

    def test_the_sandbox_and_its_limits(self) -> None:
        with self.refused("the sandbox may not read"):
            self.ws.run("io.open(arg[1])", __file__)
        with self.refused("time", "TIMEOUT"):
            cuboid.Workspace(time_limit=0.05).run("while true do end")
        with self.refused("memory", "NO_MEMORY"):
            cuboid.Workspace(memory_limit=8 << 20).run("return ('x'):rep(1 << 24)")

    def test_another_thread_interrupts(self) -> None:
        done = threading.Event()

        def interrupt() -> None:
            while not done.wait(0.01):
                self.ws.interrupt()

        threading.Thread(target=interrupt).start()
        self.addCleanup(done.set)
        with self.refused("interrupted", "INTERRUPTED"):
            self.ws.run("while true do end")

    def test_the_manual(self) -> None:
        for page in (Path(f"docs/{name}.md").absolute() for name in ("arrow", "python", "sandbox")):
            names: dict[str, object] = {}
            examples = re.findall(r"```python\n(.*?)```\n(?:```text\n(.*?)```)?", page.read_text(), re.DOTALL)
            self.assertTrue(examples)
            for code, output in examples:
                with contextlib.chdir(self.folder), contextlib.redirect_stdout(io.StringIO()) as printed:
                    exec(code, names)
                self.assertEqual(printed.getvalue(), output)
