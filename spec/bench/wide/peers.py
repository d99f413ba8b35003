"""DuckDB's and Polars' side of the job "wide". Prints each case's seconds, once its answers agree with Cuboid's.

The arguments are the data's folder, the folder of cases.tsv and of Cuboid's answers, the clock, and the threads.
"""

import csv
import os
import sys
import time
from itertools import islice

FOLDER, SCRATCH, CLOCK, THREADS = sys.argv[1:]
os.environ["POLARS_MAX_THREADS"] = THREADS

import duckdb  # noqa: E402
import polars as pl  # noqa: E402
from polars.testing import assert_frame_equal  # noqa: E402

now = time.process_time if CLOCK == "cpu" else time.perf_counter
MOST_RUNS, ENOUGH_SECONDS, LONG_SECONDS, CELLS, BATCHES = 7, 0.4, 2, 20, 20
SURVEYED = [f"d{d}" for d in range(1, 21)]
TEXTS = ["month", "region", "city", "segment", "department", "family", "sku", "account"]

# The load looks each key up, as Cuboid's does. Queries then get the star joined in advance, which is not timed.
STAR = """SELECT day, id, product, node, amount, units, rebate FROM {} AS source
  JOIN customers USING (customer) JOIN products USING (sku) JOIN accounts USING (account)"""
FLAT = """SELECT day, CAST(extract(year FROM day) AS SMALLINT) AS year, strftime(day, '%Y-%m') AS month, id, region,
    city, segment, department, coalesce(family, sku) AS family, sku, account, amount, units, rebate
  FROM {} JOIN customers USING (id) JOIN products USING (product) JOIN accounts USING (node)"""
ANCESTORS = """WITH RECURSIVE up AS (SELECT account, account AS ancestor FROM accounts UNION ALL
  SELECT up.account, parent FROM up JOIN accounts ON ancestor = accounts.account WHERE parent IS NOT NULL) FROM up"""


def once(work):
    start = now()
    result = work()
    return now() - start, result


def best(work):
    runs = [once(work)]
    if runs[0][0] < LONG_SECONDS:
        runs.append((once(work)[0], None))
    while len(runs) < MOST_RUNS and sum(seconds for seconds, _ in runs) < ENOUGH_SECONDS:
        runs.append((once(work)[0], None))
    return min(seconds for seconds, _ in runs), runs[0][1]


def first_cells():
    with open(f"{FOLDER}/orders.csv") as file:
        return [row[:4] for row in islice(csv.reader(file), 1, CELLS + 1)]


def batch_path(kind, batch):
    return f"{FOLDER}/new_{kind}/batch={batch}/data_0.csv"


class Duck:
    def __init__(self, path):
        self.run = duckdb.connect(path, config={"threads": THREADS}).execute

    def read_orders(self, path):
        types = "{'amount': 'DOUBLE', 'units': 'SMALLINT', 'rebate': 'DOUBLE'}"
        return f"read_csv('{path}', types = {types}, hive_partitioning = false)"

    def dimensions(self, *_):
        script = "".join(
            f"CREATE TABLE {name} AS SELECT (row_number() OVER () - 1)::INT AS {key}, * FROM '{FOLDER}/{name}.csv';"
            for name, key in [("customers", "id"), ("products", "product"), ("accounts", "node")]
        )
        return once(lambda: self.run(script))[0], None

    def as_enums(self, table, rows, columns, order=""):
        casts = ", ".join(f"{column}::{column}_enum AS {column}" for column in columns)
        self.run(f"CREATE OR REPLACE TABLE {table} AS SELECT * REPLACE ({casts}) FROM ({rows}) {order}")

    def orders(self, *_):
        seconds, _ = once(
            lambda: self.run("CREATE TABLE star AS " + STAR.format(self.read_orders(f"{FOLDER}/orders.csv")))
        )
        everyone = (
            f"(FROM read_csv(['{FOLDER}/customers.csv', '{FOLDER}/new_customers/*/*'], hive_partitioning = false))"
        )
        days = "range(DATE '2022-01-01', DATE '2025-01-01', INTERVAL 1 MONTH)"
        months = f"(SELECT strftime(range, '%Y-%m') AS month FROM {days})"
        self.run(f"CREATE TEMP TABLE places AS SELECT DISTINCT region, city, segment FROM {everyone}")
        products = "(SELECT department, coalesce(family, sku) AS family, sku FROM products)"
        for column, table in zip(TEXTS, [months, *["places"] * 3, *[products] * 3, "accounts"]):
            self.run(f"CREATE TYPE {column}_enum AS ENUM (SELECT DISTINCT {column} FROM {table})")
        self.as_enums("flat", FLAT.format("star"), TEXTS, "ORDER BY day")
        self.as_enums("ancestors", ANCESTORS, ["account"])
        self.run("DROP TABLE star; CHECKPOINT")
        return seconds, None

    def survey(self, *_):
        seconds, _ = once(lambda: self.run(f"CREATE TABLE survey AS FROM '{FOLDER}/survey.csv'"))
        for column in SURVEYED:
            self.run(f"CREATE TYPE {column}_enum AS ENUM (SELECT DISTINCT {column} FROM survey)")
        self.as_enums("survey", "FROM survey", SURVEYED)
        self.run("CHECKPOINT")
        return seconds, None

    def log(self, sql, name):
        seconds, _ = once(lambda: self.run(f"CREATE TABLE {name} AS FROM '{FOLDER}/{name}.csv'"))
        return seconds, self.answer(sql)

    def answer(self, sql):
        return self.run(sql).to_arrow_table()

    def query(self, sql, _):
        times = []
        for bits in (12, 20):
            self.run(f"SET perfect_ht_threshold = {bits}; PREPARE trial AS {sql}")
            seconds, table = best(lambda: self.answer("EXECUTE trial"))
            times.append(seconds)
        return min(times), table

    def export(self, sql, _):
        return best(lambda: self.run(f"COPY ({sql}) TO '{SCRATCH}/peer.csv'"))[0], self.answer(sql)

    def cells(self, sql, _):
        cells = first_cells()

        def work():
            for day, customer, sku, account in cells:
                self.run(f"""UPDATE flat SET units = 0 WHERE day = '{day}' AND sku = '{sku}' AND account = '{account}'
                  AND id = (SELECT id FROM customers WHERE customer = '{customer}')""")
                self.answer(f"SELECT sum(units) FROM flat WHERE day = '{day}'")

        return once(work)[0], self.answer(sql)

    def update(self, sql, detail):
        factor, condition = detail.split(" WHERE ")
        factor = factor.replace("total", f"(SELECT sum(amount) FROM flat WHERE {condition})")
        return once(lambda: self.answer(f"UPDATE flat SET amount = amount * {factor} WHERE {condition}; {sql}"))

    def batches(self, sql, _):
        def work():
            for batch in range(BATCHES):
                self.run(f"""INSERT INTO customers SELECT (SELECT count(*) FROM customers) + row_number() OVER () - 1, *
                  FROM read_csv('{batch_path("customers", batch)}', hive_partitioning = false)""")
                self.run(
                    "INSERT INTO flat " + FLAT.format(f"({STAR.format(self.read_orders(batch_path('orders', batch)))})")
                )

        return once(work)[0], self.answer(sql)


class Polars:
    def __init__(self):
        self.tables = {}

    def plan(self, sql, **more):
        return pl.SQLContext(self.tables | more).execute(sql)

    def star(self, path):
        types = {"day": pl.Date, "amount": pl.Float64, "units": pl.Int32, "rebate": pl.Float64}
        return self.plan(STAR.format("file"), file=pl.scan_csv(path, schema_overrides=types))

    def flat(self, star):
        return self.plan(FLAT.format("star"), star=star).cast({column: self.category(column) for column in TEXTS})

    def category(self, name):
        return pl.Categorical(pl.Categories(name, physical=pl.UInt16))

    def dimensions(self, *_):
        def work():
            for name, key in [("customers", "id"), ("products", "product"), ("accounts", "node")]:
                self.tables[name] = pl.read_csv(f"{FOLDER}/{name}.csv", row_index_name=key)

        return once(work)

    def orders(self, *_):
        seconds, star = once(lambda: self.star(f"{FOLDER}/orders.csv").collect(engine="streaming"))
        self.tables["flat"] = self.flat(star).collect(engine="streaming").sort("day").rechunk()
        ancestors = duckdb.sql(f"WITH accounts AS (FROM '{FOLDER}/accounts.csv') FROM ({ANCESTORS})").pl()
        self.tables["ancestors"] = ancestors.cast({"account": self.category("account")})
        return seconds, None

    def survey(self, *_):
        seconds, table = once(lambda: pl.read_csv(f"{FOLDER}/survey.csv"))
        self.tables["survey"] = table.cast({column: self.category(column) for column in SURVEYED}).rechunk()
        return seconds, None

    def log(self, sql, name):
        seconds, table = once(lambda: pl.read_csv(f"{FOLDER}/{name}.csv", schema_overrides={"day": pl.Date}))
        return seconds, self.plan(sql, **{name: table}).collect()

    def query(self, sql, _):
        plan = self.plan(sql)
        runs = [best(lambda: plan.collect(engine=engine)) for engine in ("in-memory", "streaming")]
        return min(runs, key=lambda run: run[0])

    def export(self, sql, _):
        plan = self.plan(sql)
        return best(lambda: plan.sink_csv(f"{SCRATCH}/peer.csv"))[0], plan.collect()

    def assign(self, column, value, condition):
        changed = pl.when(condition).then(value).otherwise(column).alias(column)
        self.tables["flat"] = self.tables["flat"].with_columns(changed)

    def cells(self, sql, _):
        cells = first_cells()

        def work():
            for day, customer, sku, account in cells:
                number = self.tables["customers"].filter(customer=customer)["id"].item()
                condition = f"day = DATE '{day}' AND id = {number} AND sku = '{sku}' AND account = '{account}'"
                self.assign("units", 0, pl.sql_expr(condition))
                self.plan(f"SELECT sum(units) FROM flat WHERE day = DATE '{day}'").collect()

        return once(work)[0], self.plan(sql).collect()

    def update(self, sql, detail):
        factor, condition = detail.split(" WHERE ")
        total = f"SELECT sum(amount) FROM flat WHERE {condition}"

        def work():
            known = factor.replace("total", repr(self.plan(total).collect().item())) if "total" in factor else factor
            self.assign("amount", pl.sql_expr(f"amount * {known}"), pl.sql_expr(condition))
            return self.plan(sql).collect()

        return once(work)

    def batches(self, sql, _):
        def work():
            for batch in range(BATCHES):
                known = self.tables["customers"]
                new = pl.read_csv(batch_path("customers", batch), row_index_name="id", row_index_offset=len(known))
                self.tables["customers"] = known.vstack(new)
                rows = self.flat(self.star(batch_path("orders", batch))).collect()
                self.tables["flat"] = self.tables["flat"].vstack(rows)

        return once(work)[0], self.plan(sql).collect()


def comparable(frame, key_count):
    """Keys as one number and values as floats, in an order of their own."""
    keys = pl.concat_str(pl.nth(range(key_count)).cast(pl.String), separator="|").hash().alias("keys")
    values = [pl.nth(c).cast(pl.Float64).alias(str(c)) for c in range(key_count, frame.width)]
    return frame.select(keys, *values).sort(pl.all())


def require_same(name, number, answers, customers):
    frames = [pl.read_csv(f"{SCRATCH}/{number}.{place}.csv", infer_schema=False) for place in ("memory", "file")]
    key_count = sum(
        "." in column or column in ["time", "customer", "product", "account", *SURVEYED] for column in frames[0].columns
    )
    for answer in answers:
        if not isinstance(answer, pl.DataFrame):
            answer = pl.from_arrow(
                answer.rename_columns([c if c == "id" else str(n) for n, c in enumerate(answer.column_names)])
            )
        frames.append(answer.with_columns(id=customers.gather(answer["id"])) if "id" in answer.columns else answer)
    first = comparable(frames[0], key_count)
    for frame in frames[1:]:
        try:
            assert_frame_equal(first, comparable(frame, key_count), rel_tol=1e-9, abs_tol=1e-9)
        except AssertionError as error:
            sys.exit(f"{name}: the answers differ\n{error}\n{frames[0]}\n{frame}")


def main():
    memory, file, polars = Duck(":memory:"), Duck(f"{SCRATCH}/peer.duckdb"), Polars()
    with open(f"{SCRATCH}/cases.tsv") as cases:
        for line in cases:
            number, name, peer, sql, detail = line.rstrip("\n").split("\t")
            sides = [memory, polars] if peer in ("query", "export") else [memory, polars, file]
            results = [getattr(side, peer)(sql, detail) for side in sides]
            if sql:
                require_same(name, number, [answer for _, answer in results], polars.tables["customers"]["customer"])
            print("seconds", number, *[seconds for seconds, _ in results])


if __name__ == "__main__":
    main()
