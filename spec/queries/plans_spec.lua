local cuboid = require "cuboid"
local refusals = require "spec.fixtures.refusals"
local shops = require "spec.fixtures.shops"
local tables = require "spec.fixtures.tables"

local by, rows = tables.by, tables.rows

local VECTOR = "P 2024-01 2 3; P 2024-02 4 2; P 2024-03 6 _; P 2024-04 _ 4"
local TWO_ITEMS = "P 2024-01 10 1; P 2024-02 20 1; Q 2024-01 5 3"

local function workspace()
  local ws = cuboid.open()
  ws:calendar("time", { from = "2024-01-01", to = "2024-04-30", grain = "month" })
  ws:dimension("item", { source = rows "item size; P 1; Q 4", levels = "item", attributes = "size" })
  return ws
end

local function stock(plan, facts)
  local cube = workspace():cube("c", { dimensions = { "time", "item" }, measures = { { "v", plan = plan }, "w" } })
  cube:load(rows("item time v w; " .. facts))
  return cube
end

describe("a plan", function()
  for name, case in pairs {
    SUM = { 12, "sum" },
    WSUM = { 20, "sum", "w" },
    SSUM = { 17, "scaled_sum", "w" },
    AVERAGE = { 4, "avg" },
    WAVERAGE = { 20 / 6, "avg", "w" },
    HAVERAGE = { 3, "avg", nil, true },
    HWAVERAGE = { 14 / 9, "avg", "w", true },
    FIRST = { 2, "first" },
    WFIRST = { 6, "first", "w" },
    HFIRST = { 2, "first", nil, true },
    HWFIRST = { 6, "first", "w", true },
    LAST = { 6, "last" },
    WLAST = { 6, "last", "w" },
    HLAST = { nil, "last", nil, true },
    HWLAST = { nil, "last", "w", true },
    MIN = { 2, "min" },
    MAX = { 6, "max" },
    NOAGG = { nil, "none" },
  } do
    it("has " .. name, function()
      local cube = stock({ { "time", case[2], weight = case[3], hierarchical = case[4] } }, VECTOR)
      if case[1] then
        assert.near(case[1], cube:get("v", { time = "2024" }), 1e-12)
      else
        assert.is_nil(cube:get("v", { time = "2024" }))
      end
      assert.equal("2024-01=2 2024-02=4 2024-03=6", by(cube, "time"))
    end)
  end

  it("takes its steps in order, and sums the rest last", function()
    local function total(plan) return stock(plan, TWO_ITEMS):get("v", {}) end
    assert.equal(25, total { time = "last" })
    assert.equal(20, total { { "*", "sum" }, { "time", "last" } })
    assert.equal(10, total { { "time", "avg" }, { "item", "avg" } })
    assert.equal(13.75, total { { "item", "avg" }, { "time", "avg" } })
  end)

  it(
    "sums the facts of a leaf cell first",
    function() assert.equal(3, stock({ time = "max" }, "P 2024-01 1 _; P 2024-01 2 _; P 2024-02 2 _"):get("v", {})) end
  )

  it("sees only the selected leaves", function()
    local cube = stock({ { "time", "last", hierarchical = true } }, VECTOR)
    assert.equal("2024=4", by(cube, "time.year", { time = { to = "2024-02" } }))
  end)

  it("passes a named leaf through, but not a group of one", function()
    local cube = stock({ time = "none" }, VECTOR)
    assert.equal(4, cube:get("v", { time = { "2024-02" } }))
    assert.equal(4, cube:get("v", { ["time.month"] = "2024-02" }))
    assert.is_nil(cube:get("v", { time = { from = "2024-02", to = "2024-02" } }))
  end)

  it("counts a parent's own facts as its first leaf", function()
    local facts = "P 2024-01 2 _; P 2024-Q1 10 _"
    assert.equal(10, stock({ time = "first" }, facts):get("v", {}))
    assert.equal(3, stock({ { "time", "avg", hierarchical = true } }, facts):get("v", { time = "2024-Q1" }))
  end)

  it("weighs by an attribute, or by a measure as far rolled up as the step", function()
    assert.equal(10, stock({ { "time", "sum" }, { "item", "avg", weight = "item.size" } }, TWO_ITEMS):get("v", {}))
    assert.equal(15, stock({ { "time", "sum" }, { "item", "avg", weight = "w" } }, TWO_ITEMS):get("v", {}))
  end)

  it("goes stepwise", function()
    local facts = "P 2024-01 10 1; P 2024-02 20 1; P 2024-03 30 1; P 2024-04 60 1"
    assert.equal(30, stock({ time = "avg" }, facts):get("v", {}))
    assert.equal(40, stock({ { "time", "avg", stepwise = true } }, facts):get("v", {}))
  end)

  it("steps by the hierarchy of the last level, whether or not a formula is shown", function()
    local ws = cuboid.open()
    ws:calendar("time", { from = "2024-01-01", to = "2024-03-31" })
    local cube =
      ws:cube("c", { dimensions = "time", measures = { { "v", plan = { { "time", "avg", stepwise = true } } } } })
    cube:load(rows "time v; 2024-01-01 10; 2024-01-02 20; 2024-01-30 60; 2024-02-01 90")
    cube:calc("twice", "2 * v")
    local means = { [60] = { "time.iso_year", "time.quarter" }, [45] = { "time.quarter", "time.iso_year" } }
    for mean, levels in pairs(means) do
      assert.equal(mean, cube:query({ rows = levels, measures = "v" }):records()[1].v)
      assert.equal(2 * mean, cube:query({ rows = levels, measures = "twice" }):records()[1].twice)
    end
  end)

  it("applies the first step whose where holds, and otherwise sums", function()
    local facts, first_of_p = TWO_ITEMS .. "; Q 2024-02 1 1", { "time", "first", where = { item = "P" } }
    assert.equal("P=10 Q=6", by(stock({ first_of_p }, facts), "item"))
    assert.equal("P=10 Q=1", by(stock({ first_of_p, { "time", "last" } }, facts), "item"))
  end)

  it("applies signs only where it sums", function()
    local ws = cuboid.open()
    shops.ledger(ws)
    local measures = { { "v", plan = { account = "sum" } }, { "mean", plan = { account = "avg" } } }
    local cube = ws:cube("c", { dimensions = "account", measures = measures })
    cube:load(rows "id v; Sales 100; Rent 30; Staff 4", { map = { mean = "v" } })
    assert.same({ { v = 70, mean = 65 } }, cube:query({ where = { account = "Profit" } }):records())
  end)

  it("may name members that facts have yet to bring", function()
    local ws = cuboid.open()
    ws:calendar("time", { from = "2024-01-01", to = "2024-02-29", grain = "month" })
    ws:dimension("account", {})
    local plan = { { "time", "last", where = { account = { "Cash", "Loans" } } } }
    local cube = ws:cube("c", { dimensions = { "time", "account" }, measures = "v", plan = plan })
    cube:load(rows "account time v; Cash 2024-01 7; Cash 2024-02 9; Sales 2024-01 30; Sales 2024-02 20")
    assert.equal(59, cube:get("v", {}))
  end)

  it("of a cube is the default for its summed measures", function()
    local measures = { "v", { "w", plan = {} }, { "n", aggregate = "count" } }
    local cube =
      workspace():cube("c", { dimensions = { "time", "item" }, measures = measures, plan = { time = "last" } })
    cube:load(rows("item time v w; " .. TWO_ITEMS))
    assert.same({ { v = 25, w = 5, n = 3 } }, cube:query({}):records())
  end)

  for problem, case in pairs {
    ["an unknown operator"] = { "last", { time = "lats" } },
    ["an unknown dimension"] = { "time", { tmie = "last" } },
    ["no order"] = { "order", { time = "last", item = "avg" } },
    ["a missing weight"] = { "weight", { time = "scaled_sum" } },
    ["an unknown weight"] = { "mass", { { "time", "avg", weight = "mass" } } },
    ["itself as weight"] = { "weight", { { "time", "avg", weight = "v" } } },
    ["a weight on max"] = { "weight", { { "time", "max", weight = "w" } } },
    ["a hierarchical sum"] = { "hierarchical", { { "time", "sum", hierarchical = true } } },
    ["a stepwise weight"] = { "stepwise", { { "time", "avg", weight = "w", stepwise = true } } },
    ["a step that can never apply"] = { "time", { { "time", "avg" }, { "time", "last" } } },
    ["a where on what has rolled up"] = { "item", { { "*", "sum" }, { "time", "last", where = { item = "P" } } } },
    ["a star that does not sum"] = { "sum", { { "*", "max" } } },
    ["a percentile with no fraction"] = { "fraction", { time = "percentile" } },
  } do
    it("is refused for " .. problem, function()
      local ws, measures = workspace(), { { "v", plan = case[2] }, "w" }
      refusals.of_call(
        ws,
        function() ws:cube("c", { dimensions = { "time", "item" }, measures = measures }) end,
        case[1]
      )
    end)
  end
end)

describe("an aggregate", function()
  local function over(ws, aggregate, values, fraction)
    local facts = "d v; a " .. table.concat(values, "; a ")
    return shops.over(ws, {}, facts, { { "v", aggregate = aggregate, fraction = fraction } }):get("v", {})
  end

  it("may be a mode, the least of those that tie", function()
    assert.equal(7, over(cuboid.open(), "mode", { 1, 7, "_", 7, 9 }))
    assert.equal(2, over(cuboid.open(), "mode", { 9, 9, 2, 2, 1 }))
  end)

  it("that needs every fact is given for each member of a tree, also below one that is left out", function()
    local ws = cuboid.open()
    ws:dimension("who", {})
    ws:dimension("unit", {
      source = rows "id up sign; All _ +; Own All +; Hired All ~; Night Hired +; Day Hired +",
      key = "id",
      parent = "up",
      sign = "sign",
    })
    local hours = ws:cube("hours", {
      dimensions = { "unit", "who" },
      measures = { { "v", aggregate = "median" }, { "people", aggregate = "distinct", of = "who" } },
    })
    hours:load(rows "id who v; All a 1; Own a 3; Own b 8; Night c 10; Night a 20; Day c 60")
    local function shown(unit) return hours:query({ rows = "unit", where = { unit = unit } }):csv() end
    assert.equal("unit,v,people\nAll,3,2\nOwn,5.5,2\nHired,20,2\nNight,15,2\nDay,60,1\n", shown())
    assert.equal("unit,v,people\nHired,20,2\nNight,15,2\nDay,60,1\n", shown "Hired")
  end)

  it("may be a median or a percentile", function()
    assert.equal(2.5, over(cuboid.open(), "median", { 100, 1, "_", 3, 2 }))
    assert.near(37, over(cuboid.open(), "percentile", { 40, 10, 30, 20 }, 0.9), 1e-10)
    assert.equal(40, over(cuboid.open(), "percentile", { 40, 10, 30, 20 }, 1))
    assert.near(1.2e308, over(cuboid.open(), "percentile", { "-1.5e308", "1.5e308" }, 0.9), 1e294)
  end)

  it("may be a sample's standard deviation, however far from zero", function()
    assert.near(1, over(cuboid.open(), "stddev", { 1000000001, 1000000002, 1000000003 }), 1e-6)
    assert.is_nil(over(cuboid.open(), "stddev", { 5 }))
    local cents = { "100000000000.01", "100000000000.02", "100000000000.03" }
    assert.near(0.01, over(cuboid.open(), "stddev", cents), 1e-16)
    assert.near(2 ^ 0.5, over(cuboid.open(), "stddev", { "1700000000000000001", "1700000000000000003" }), 1e-15)
  end)

  it("fails where its formula overflows", function()
    local ws = cuboid.open()
    ws:aggregator("rms", "sqrt(sum(x * x) / count(x))")
    assert.error_matches(function() over(ws, "rms", { "1e200", 3 }) end, "beyond 1e308")
    assert.error_matches(
      function() over(cuboid.open(), "compound_return", { ("5; a "):rep(399) .. 5 }) end,
      "beyond 1e308"
    )
  end)

  it("may be any or all", function()
    assert.equal(1, over(cuboid.open(), "any", { 0, -2 }))
    assert.equal(0, over(cuboid.open(), "all", { 0, 1 }))
    assert.equal(1, over(cuboid.open(), "all", { 1, "_" }))
  end)

  it("may be a formula or a function", function()
    local ws = cuboid.open()
    ws:aggregator("harmonic", "count(x) / sum(1 / x)")
    assert.near(2, over(ws, "harmonic", { 1, 4, 4 }), 1e-12)
    ws = workspace()
    ws:aggregator("growth", function(values) return values[#values] - values[1] end)
    local cube = ws:cube("c", { dimensions = "time", measures = { { "v", plan = { time = "growth" } } } })
    cube:load(rows "time v; 2024-03 9; 2024-01 2; 2024-02 30")
    assert.equal(7, cube:get("v", {}))
  end)

  it("is refused where it makes no sense", function()
    local ws = workspace()
    refusals.of_call(ws, function() ws:aggregator("bare", "x + sum(x)") end, "x")
    refusals.of_call(ws, function() ws:aggregator("nested", "sum(x - avg(x))") end, "avg")
    refusals.of_call(ws, function() ws:aggregator("median", "avg(x)") end, "median")
    for word, measure in pairs {
      fraction = { "v", aggregate = "percentile", fraction = 90 },
      plan = { "v", aggregate = "max", plan = { time = "last" } },
    } do
      refusals.of_call(ws, function() ws:cube("c", { dimensions = "time", measures = { measure } }) end, word)
    end
  end)

  it("reports an error in the user's function at its own line", function()
    local ws = cuboid.open()
    local function broken() error "my own mistake" end
    ws:aggregator("broken", broken)
    local place = "plans_spec.lua:" .. debug.getinfo(broken, "S").linedefined .. ": my own mistake"
    assert.matches(place, select(2, pcall(over, ws, "broken", { 1 })), 1, true)
  end)
end)
