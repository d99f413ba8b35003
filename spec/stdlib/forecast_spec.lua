local cuboid = require "cuboid"
local refusals = require "spec.fixtures.refusals"

local HISTORY = { to = "2023" }

local SHAPES = {
  line = function(quarter) return 10 + 2 * quarter end,
  curve = function(quarter) return 2 ^ quarter end,
  wave = function(quarter) return 10 * (quarter % 4) end,
}

local function key_of(quarter) return ("%d-Q%d"):format(2020 + (quarter - 1) // 4, (quarter - 1) % 4 + 1) end

describe("forecast", function()
  local ws, sales, outlook

  local function forecast(options)
    options.cube, options.measure = options.cube or outlook, options.measure or "units"
    options.history, options.future = options.history or HISTORY, options.future or "2024"
    local results = cuboid.forecast(options)
    return results
  end

  local function refused(options, ...)
    options.cube, options.measure = options.cube or sales, options.measure or "units"
    options.history, options.future = options.history or HISTORY, options.future or "2024"
    refusals.of_call(ws, function() cuboid.forecast(options) end, ...)
  end

  before_each(function()
    ws = cuboid.open()
    ws:calendar("time", { from = "2020-01-01", to = "2025-12-31" })
    ws:dimension("item", { levels = { "family", "item" } })
    sales = ws:cube("sales", { dimensions = { { "time", level = "quarter" }, "item" }, measures = { "units", "cost" } })
    local rows = {}
    for quarter = 1, 16 do
      for item, shape in pairs(SHAPES) do
        rows[#rows + 1] = { time = key_of(quarter), family = "all", item = item, units = shape(quarter), cost = 1 }
      end
    end
    sales:load(rows)
    outlook = ws:scenario("outlook").cubes.sales
  end)

  it("writes each series into the scenario by its own best method, and leaves the base alone", function()
    local methods = {}
    for _, series in ipairs(forecast {}) do
      methods[series.where.item.key] = series.method
      for quarter = 17, 20 do
        local value = outlook:get("units", { time = key_of(quarter), item = series.where.item })
        assert.near(SHAPES[series.where.item.key](quarter), value, 1e-6)
        assert.near(series.values[key_of(quarter)], value, 1e-9)
      end
    end
    assert.same({ line = "trend", curve = "growth", wave = "holt_winters" }, methods)
    assert.is_nil(sales:get("units", { time = "2024" }))
    assert.is_nil(outlook:get("cost", { time = "2024" }))
  end)

  it("keeps to the slice, counts the periods that it skips, and overwrites", function()
    for _ = 1, 2 do
      assert.equal(1, #forecast { where = { item = "line" }, future = "2025-Q2", overwrite = true })
    end
    assert.equal(SHAPES.line(22), outlook:get("units", { time = { from = "2024" } }))
  end)

  it("starts a series at its first value, takes later gaps as zero, adds a cell's facts and rounds", function()
    local row = { time = "2023-Q2", family = "all", item = "late", units = 2.5 }
    local last = { time = "2023-Q4", family = "all", item = "late", units = 9 }
    sales:load({ row, row, last }, { mode = "add", measures = "units" })
    forecast { where = { item = "late" }, method = "trend", round = 1 }
    assert.equal(8.7, outlook:get("units", { time = "2024-Q1" }))
  end)

  it("carries a balance and a price over a gap, where a flow beside them is zero", function()
    local source = { { id = "cash", kind = "balance" }, { id = "rent", kind = "flow" } }
    ws:dimension("account", { source = source, levels = "id", attributes = "kind" })
    local ledger = ws:cube("ledger", {
      dimensions = { { "time", level = "year" }, "account" },
      measures = { "units", { "price", aggregate = "avg" } },
      plan = { { "time", "last", where = { ["account.kind"] = "balance" } } },
    })
    ledger:load {
      { time = "2021", id = "cash", units = 90, price = 5 },
      { time = "2023", id = "cash", units = 90, price = 5 },
      { time = "2021", id = "rent", units = 30, price = 7 },
      { time = "2023", id = "rent", units = 30 },
    }
    for measure, expected in pairs { units = { cash = 90, rent = 20 }, price = { cash = 5, rent = 7 } } do
      forecast { cube = ledger, measure = measure, method = "trend" }
      for account, value in pairs(expected) do
        assert.near(value, ledger:get(measure, { time = "2024", account = account }), 1e-9)
      end
    end
  end)

  it("refuses a history that runs past the cube's facts, but not past those of one series", function()
    refused({ history = { to = "2024" }, future = "2025" }, "2024-Q4", "end it earlier")
    sales:set("units", { time = "2023-Q4", item = "wave" }, nil)
    assert.equal(1, #forecast { where = { item = "wave" } })
  end)

  it("forecasts a parent's own facts apart from its children's, without signs", function()
    local source = { { id = "profit" }, { id = "rent", up = "profit", sign = "-" } }
    ws:dimension("account", { source = source, key = "id", parent = "up", sign = "sign" })
    local dimensions = { { "time", level = "year" }, "account" }
    local ledger = ws:cube("ledger", { dimensions = dimensions, measures = "units" })
    ledger:load { { time = "2023", id = "profit", units = 10 }, { time = "2023", id = "rent", units = 3 } }
    forecast { cube = ledger }
    assert.equal(3, ledger:get("units", { time = "2024", account = "rent" }))
    assert.equal(7, ledger:get("units", { time = "2024", account = "profit" }))
  end)

  it("refuses bad input, and writes nothing", function()
    sales:calc("double", "2 * units")
    refused({ method = "growth" }, 'item = "all/wave"', "above zero")
    refused({ future = "2023" }, "2023-Q1", "not after")
    refused({ history = { "2020", "2022" } }, "unbroken")
    refused({ where = { ["time.year"] = "2020" } }, '"time.year"', '"history"')
    refused({ measure = "double" }, "no stored values")
    refused({ measure = "unit" }, 'did you mean "units"')
    refused({ time = "date" }, '"date"')
    refusals.of_call(ws, function() cuboid.forecast { cube = sales, measure = "units" } end, '"history"')
  end)

  it("refuses facts on a year", function()
    sales:load({ { time = "2022", family = "all", item = "line", units = 1, cost = 1 } }, { mode = "add" })
    refused({}, "2022", "facts of its own")
  end)

  it("tells apart two series with one key", function()
    sales:load({ { time = "2023-Q4", family = "other", item = "line", units = 7, cost = 1 } }, { mode = "add" })
    assert.equal(4, #forecast {})
    assert.equal(7, outlook:get("units", { time = "2024-Q1", item = cuboid.path("other", "line") }))
    assert.near(SHAPES.line(17), outlook:get("units", { time = "2024-Q1", item = cuboid.path("all", "line") }), 1e-9)
  end)

  it(
    "does not write over the future's values unasked",
    function()
      refused({ history = { to = "2022" }, future = "2023" }, "already has a value in 2023-Q1", "overwrite = true")
    end
  )

  it("finds the cube's calendar by any name", function()
    ws:calendar("year", { from = "2022-01-01", to = "2024-12-31" })
    local yearly = ws:cube("yearly", { dimensions = { { "year", level = "quarter" } }, measures = "units" })
    yearly:load { { year = "2023-Q3", units = 1 }, { year = "2023-Q4", units = 2 } }
    forecast { cube = yearly, method = "trend" }
    assert.equal(3, yearly:get("units", { year = "2024-Q1" }))
  end)

  it("refuses a measure that does not add up a cell's facts", function()
    local prices = ws:cube("prices", { dimensions = "time", measures = { { "price", aggregate = "avg" } } })
    prices:load { { time = "2023-12-30", price = 2 }, { time = "2023-12-30", price = 4 } }
    refused({ cube = prices, measure = "price", history = "2023-12", future = "2024-01-01" }, "not their sum")
  end)
end)
