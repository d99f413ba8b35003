local cuboid = require "cuboid"
local grocer = require "spec.fixtures.grocer"
local refusals = require "spec.fixtures.refusals"
local shops = require "spec.fixtures.shops"
local tables = require "spec.fixtures.tables"

local rows, show = tables.rows, tables.show

local ws, sales

local function value(...) return grocer.value(sales, ...) end

local function at(period, formula) return value(formula, { time = period }) end

local function listed(formula, field, where)
  sales:calc("x", formula)
  return show(sales:query { rows = field, measures = "x", where = where }, "x", field)
end

local function open()
  ws = cuboid.open()
  sales = grocer.sales(ws)
end

local function daily(options, facts)
  ws = cuboid.open()
  ws:calendar("time", options)
  sales = ws:cube("sales", { dimensions = "time", measures = "units" })
  sales:load(rows("time units; " .. facts))
end

describe("a time function", function()
  before_each(open)

  it("shifts at the cell's own level", function()
    assert.equal("2023-02=4 2024-02=5 2024-04=5", listed("lag(units)", "time.month"))
    assert.equal("2023-Q3=4 2024-Q3=10", listed("lag(units, 2)", "time.quarter"))
    assert.equal("2023=10", listed("lead(units)", "time.year"))
    assert.equal(5, at("2024-01", "lead(units, 2)"))
  end)

  it("reads past `where`, and shows only what it selects", function()
    assert.equal("2024-04=5", listed("lag(units)", "time.month", { time = "2024-Q2" }))
    assert.equal("2024-Q1=14", listed("cumulative(units)", "time.quarter", { time = "2024-02" }))
  end)

  it("takes the finest level on the axes, and has no period in a total", function()
    sales:calc("x", "lag(units)")
    local grid = sales:query { rows = { "time.year", "time.quarter" }, measures = "x", totals = true }
    assert.equal("2023/2023-Q2=4 2024/*=4 2024/2024-Q2=10", show(grid, "x", "time.year", "time.quarter"))
  end)

  it("is empty with no period, except that ago shifts whole periods", function()
    local range = { from = "2024-01", to = "2024-03" }
    assert.is_nil(value "lag(units)")
    assert.is_nil(at(range, "cumulative(units)"))
    assert.is_nil(at({ "2024-02", "2024-04" }, "lag(units)"))
    assert.equal(4, at(range, 'ago(units, "year")'))
  end)

  it("takes the leaf as the period at the leaves", function()
    assert.equal(10, value("lag(units)", { time = "2024" }, { at = "leaves" }))
    assert.equal(18, value('units * ago(price, "year")', {}, { at = "leaves" }))
  end)

  it("is empty at a parent's own leaf", function()
    sales:load(rows "time item units price growth; 2024-Q3 tea 100 _ _", { mode = "add" })
    assert.equal("2024-04=5", listed("lag(units)", "time.month", { time = { from = "2024-04" } }))
    assert.equal(100, at("2024-Q4", "lag(units)"))
  end)

  it("shows at a period of which only the facts on a parent are selected", function()
    daily({ from = "2024-01-01", to = "2024-02-29" }, "2024-01-05 1; 2024-02 2; 2024-02-05 4")
    local where = { time = cuboid.own "2024-02" }
    assert.equal("2024-02=7", listed("cumulative(units)", "time.month", where))
    assert.equal("2024-02=1", listed("lag(units)", "time.month", where))
  end)

  it("finds the parallel period", function()
    assert.equal(4, at("2024-01", 'ago(units, "year")'))
    assert.equal(5, at("2024-09", 'ago(units, "quarter", 2)'))
    assert.equal(4, at("2024", 'ago(units, "year")'))
    assert.is_nil(at("2024", 'ago(units, "quarter")'))
  end)

  it("lines days up by date, in a partly covered year too", function()
    daily({ from = "2023-02-15", to = "2024-03-31" }, "2023-02-20 1; 2023-02-28 2; 2023-03-01 4")
    assert.equal("2024-02-20=1 2024-02-28=2 2024-03-01=4", listed('ago(units, "year")', "time.day"))
  end)

  it("gives changes", function()
    assert.equal("2023=4 2024=6", listed("change(units, 1)", "time.year"))
    assert.equal(1, at("2024-01", 'change(units, "year")'))
    assert.equal(0.25, at("2024-01", 'percent_change(units, "year")'))
    assert.equal(-1.5, at("2024", "percent_change(-units, 1)"))
    assert.is_nil(at("2023", "percent_change(units, 1)"))
  end)

  it("aggregates over a window", function()
    assert.equal(10, at("2024-07", 'to_date(units, "year")'))
    assert.is_nil(at("2024", 'to_date(units, "quarter")'))
    assert.equal(14, at("2024-12", "cumulative(units)"))
    local half = { time = { from = "2024-01", to = "2024-06" } }
    assert.equal("2024-01=5 2024-02=5 2024-03=10 2024-04=5 2024-05=5", listed("moving(units, 3)", "time.month", half))
    assert.equal(4, at("2023-02", "moving(units, 6)"))
  end)

  it("reads a window by the measure's own aggregation, or combines its periods", function()
    sales:calc("ratio", "price / units")
    assert.equal(3, at("2024-03", 'to_date(ratio, "year")'))
    assert.equal(6, at("2024-03", 'to_date(ratio, "year", "sum")'))
    assert.equal(4.5, at("2024-02", 'cumulative(units, "avg")'))
    assert.equal(4, at("2024-02", 'cumulative(units, "min")'))
    assert.equal(5, at("2024-03", 'moving(units, 3, "max")'))
  end)

  it(
    "reads a window of one period as that period",
    function()
      assert.same({ 5, nil }, { at("2024-02", "moving(lag(units), 1)"), at("2024-02", "moving(lag(units), 2)") })
    end
  )

  it("follows fiscal and weekly hierarchies", function()
    assert.equal(5, at("2024-04", 'to_date(units, "fiscal_year")'))
    assert.equal(4, at("FY2024", "lag(units)"))
    daily({ from = "2024-01-01", to = "2024-01-28" }, "2024-01-02 1; 2024-01-07 2; 2024-01-08 4")
    assert.equal("2024-W02=3 2024-W03=4", listed("lag(units)", "time.week"))
    assert.equal(1, at("2024-01-09", 'ago(units, "week")'))
    assert.equal(4, at("2024-01-14", 'to_date(units, "week")'))
  end)

  it("is told which of several calendars to follow", function()
    ws:calendar("ship", { from = "2024-01-01", to = "2024-03-31", grain = "month" })
    sales = ws:cube("orders", { dimensions = { "time", "ship" }, measures = "units" })
    sales:load(rows "time ship units; 2024-01 2024-02 7")
    assert.equal("2024-03=7", listed('lag(units, "ship", 1)', "ship"))
    refusals.of_call(ws, function() sales:calc("x", "lag(units, 1)") end, "time", "ship")
  end)

  it("is refused across two hierarchies, unless one level is the leaves", function()
    sales:calc("x", "lag(units)")
    refusals.of_data(ws, function() sales:query { rows = { "time.quarter", "time.fiscal_year" } } end, "fiscal_year")
    local grid = sales:query { rows = { "time.fiscal_year", "time.month" }, measures = "x" }
    assert.equal("2023-02=4 2024-02=5 2024-04=5", show(grid, "x", "time.month"))
  end)

  it("is refused without a calendar", function()
    local ledger = shops.ledger(ws)
    refusals.of_call(ws, function() ledger:calc("x", "lag(v)") end, "calendar")
  end)

  for formula, word in pairs {
    ['ago(units, "yeer")'] = "year",
    ["to_date(units)"] = "to_date",
    ["lag(units, price)"] = "lag",
    ["lag(units, 1.5)"] = "lag",
    ["moving(units, 0)"] = "moving",
    ['moving(units, 3, "mean")'] = "mean",
  } do
    it("is refused as " .. formula, function()
      refusals.of_call(ws, function() sales:calc("x", formula) end, word)
    end)
  end
end)

describe("a comparison", function()
  before_each(open)

  it("gives the share of the parent, a level or the total", function()
    assert.equal(0.4, value('share(units, "item")', { time = "2024", item = "cola" }))
    assert.equal(0.5, sales:get("x", { time = "2024", item = "Drink" }))
    assert.equal(1, sales:get("x", {}))
    assert.equal(0.2, value('share(units, "item", "total")', { time = "2024", item = "cola" }))
    assert.equal(0.5, at("2024-03", 'share(units, "time.year")'))
  end)

  it("divides what is selected by what is not", function()
    local where = { time = "2024", item = "cola" }
    assert.equal("Drink=0.2", listed('share(units, "item")', "item.family", where))
    assert.equal(0.7, sales:get("x", { time = "2024", item = { "cola", "rice" } }))
  end)

  it("works on parent-child", function()
    sales = shops.ledger(ws)
    assert.near(30 / 55, value('share(v, "account")', { account = "Rent" }), 1e-12)
    assert.near(45 / 40, sales:get("x", { account = "Profit" }), 1e-12)
    assert.equal(2, value('rank(v, "account")', { account = "Costs" }))
  end)

  it("ranks among all the siblings that have a value", function()
    sales = shops.over(ws, { members = { "a", "b", "c", "d", "e" } }, "d v; a 5; b 8; c 8; d 3")
    assert.equal("a=3 b=1 c=1 d=4", listed('rank(v, "d")', "d"))
    assert.equal("a=2 b=1 c=1 d=3", listed('rank(v, "d", "dense")', "d"))
    assert.equal("a=3 b=1.5 c=1.5 d=4", listed('rank(v, "d", "average")', "d"))
    assert.equal("a=3 d=4", listed('rank(v, "d", "plain")', "d", { d = { "a", "d" } }))
    assert.equal("a=3 d=2", listed('gap(v, "d")', "d"))
    assert.near(50, value('index(v, "d")', { d = "d" }), 1e-12)
  end)

  it("ranks a member among its siblings of any level, whichever level shows it", function()
    local source = rows "state city shop; CA Napa s1; CA Napa s2; CA Davis _; CA _ s3"
    ws:dimension("place", { source = source, levels = { "state", "city", "shop" } })
    sales = ws:cube("ragged", { dimensions = "place", measures = "units" })
    sales:load(rows "place units; s1 3; s2 4; Davis 6; s3 5")
    assert.equal("Napa=1 Davis=2 s3=3", listed('rank(units, "place")', "place.city"))
    assert.equal("s1=2 s2=1 Davis=2 s3=3", listed('rank(units, "place")', "place"))
    assert.equal(3, sales:get("x", { place = "s3" }))
  end)

  it("is empty with no member", function()
    for _, name in ipairs { "rank", "gap", "index" } do
      assert.is_nil(value(name .. '(units, "item")'))
      assert.is_nil(sales:get("x", { item = { "cola", "tea" } }))
    end
  end)

  for formula, word in pairs {
    ['share(units, "iten")'] = "item",
    ['share(units, "item.famly")'] = "family",
    ['share(units, "item", "totl")'] = "total",
    ['rank(units, "item", "dens")'] = "dense",
    ["gap(units)"] = "gap",
  } do
    it("is refused as " .. formula, function()
      refusals.of_call(ws, function() sales:calc("x", formula) end, word)
    end)
  end
end)

describe("time functions that repeat their operand", function()
  it("count each repeat among a formula's parts", function()
    local own = cuboid.open()
    own:calendar("time", { from = "2024-01-01", to = "2024-12-31", grain = "month" })
    local cube = own:cube("c", { dimensions = "time", measures = "x" })
    local nested = ("change("):rep(60) .. "x" .. (")"):rep(60)
    assert.error_matches(function() cube:calc("f", nested) end, "more than 100000 parts")
  end)
end)
