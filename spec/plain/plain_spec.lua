-- The judge is itself held to cases small enough to work out by hand.
local difference = require "spec.random.difference"
local formula = require "spec.plain.formula"
local number = require "spec.plain.number"
local plain = require "spec.plain.workspace"
local shops = require "spec.fixtures.shops"
local syntax = require "spec.plain.syntax"
local tables = require "spec.fixtures.tables"
local verdict = require "spec.plain.verdict"

local by, rows, show = tables.by, tables.rows, tables.show

local function get(cube, measure, where) return cube:get(measure, where).records[1][measure] end

describe("the plain evaluator", function()
  it("keeps decimals exact, and knows when it has not", function()
    local sum = number.add(number.parse "0.1", number.parse(0.2))
    assert.equal(0.3, number.to_lua(sum))
    assert.is_nil(number.tolerance(sum))
    assert.equal("integer", math.type(number.to_lua(number.multiply(number.parse "2.5", number.parse "4e1"))))
    assert.near(2e13, number.tolerance(number.subtract(number.parse "1e25", number.parse "1e25")), 1)
    assert.is_nil(number.parse "12x")
  end)

  it("evaluates formulas", function()
    local scope = { read = function(name) return ({ x = "7.5", ["a b"] = "web" })[name] end }
    for text, expected in pairs {
      ["1 + 2 * 3 - -x"] = "14.5",
      ["-2 ^ 2"] = "-4.0",
      ["-x // 2 .. x % -2"] = "-4-0.5",
      ["round(-x) + round(0.125, 2)"] = "-7.87",
      ["blank - x"] = "-7.5",
      ["x * blank or x / 0 or min(blank, 3, x)"] = "3",
      ["(blank ~= 1) + (x > 7)"] = "1",
      ['if [a b] == "shop" then 1 elseif 0 then 2 else 3 end'] = "2",
      ["sqrt(-1)"] = "",
    } do
      assert.equal(expected, formula.to_text(formula.evaluate(syntax.parse(text), scope)), text)
    end
  end)

  it("selects", function()
    local sales = shops.sales(plain.open())
    assert.equal(38, get(sales, "v", { store = { "CA", "Point" } }))
    assert.equal(18, get(sales, "v", { ["store.city"] = "Richmond" }))
    assert.equal(16, get(sales, "v", { store = { path = { "VA", "Richmond" } } }))
    assert.equal(28, get(sales, "v", { time = { from = "2024-02", to = "2024-04" } }))
    assert.equal(54, get(sales, "v", { ["store.area"] = { to = 20 } }))
    assert.equal(9, get(sales, "v", { store = { except = "CA" }, ["store.type"] = { accepts = { "Market" } } }))
    assert.equal("refused", select(2, verdict.try(get, sales, "v", { store = "Richmond" })).verdict)
  end)

  it("totals, sorts and cuts", function()
    local sales = shops.sales(plain.open())
    local request = { rows = { "store.state", "store" }, totals = true, order = "-v", having = "v ~= 16" }
    local shown = show(sales:query(request), "v", "store.state", "store")
    assert.equal("*/*=63 CA/*=38 CA/s3=36 CA/s2=2 WA/*=9 WA/s1=9", shown)
    request = { rows = "store.type", columns = "time.quarter", top = "1%" }
    shown = show(sales:query(request), "v", "store.type", "time.quarter")
    assert.equal("Market/2024-Q1=5 Market/2024-Q2=40", shown)
    assert.equal(30, #sales:query({ rows = "store", columns = "time", empty = true }).records)
  end)

  it("signs up to the coordinate or the common ancestor", function()
    local ledger = shops.ledger(plain.open())
    assert.equal("Profit=45 Sales=100 Costs=55 Rent=30 Wear=20 Staff=4 Tax=10", by(ledger, "account"))
    assert.equal(40, get(ledger, "v", {}))
    assert.equal(70, get(ledger, "v", { account = { "Sales", "Rent" } }))
    assert.equal(5, get(ledger, "v", { account = { own = "Costs" } }))
    assert.equal("sum=5 cash=70 book=-25 memo=4", by(ledger, "account.type"))
    assert.equal(5, get(ledger, "low", {}))
  end)

  it("lets members stand in", function()
    local source = rows "land state city pack; US CA LA can; IL _ Haifa can; VA _ _ _"
    local definition =
      { source = source, levels = { "land", "state", "city" }, hierarchies = { p = { "pack", "city" } } }
    local cube = shops.over(plain.open(), definition, "city v; LA 1; Haifa 2; VA 4; US 8")
    assert.equal("US=8 CA=1 Haifa=2 VA=4", by(cube, "d.state"))
    assert.equal("can=3 US=8 VA=4", by(cube, "d.pack"))
  end)

  it("moves a city with its own facts", function()
    local ws, source = plain.open(), rows "state city shop; A x 1; B y 2"
    local cube = shops.over(ws, { source = source, levels = { "state", "city", "shop" } }, "shop v; 1 1; 2 2; x 4")
    ws.dimensions.d:load(rows "state city shop; B x 1")
    assert.equal("x=5 y=2", by(cube, "d.city", { d = "B" }))
  end)

  it("knows ISO weeks and the US retail calendar", function()
    local ws, fiscal = plain.open(), { start = 2, named = "start", pattern = "4-5-4", weekday = "Sunday" }
    ws:calendar("time", { from = "2021-01-01", to = "2024-02-29", fiscal = fiscal })
    local cube = ws:cube("c", { dimensions = "time", measures = "v" })
    cube:load(rows "time v; 2021/01/03 1; 20230128 2; 2024-02-03T09:30 4; 2024-02-04 8")
    assert.equal("2020-W53=1 2023-W04=2 2024-W05=12", by(cube, "time.week"))
    assert.equal("FY2020-W49=1 FY2022-W52=2 FY2023-W53=4 FY2024-W01=8", by(cube, "time.fiscal_week"))
    assert.equal("FY2020-P12=1 FY2022-P12=2 FY2023-P12=4 FY2024-P01=8", by(cube, "time.fiscal_period"))
  end)

  it("loads in three modes", function()
    local cube = shops.over(plain.open(), { members = { "a", "b" } }, "d v w; a 1 10; a 2 20; b 4 40", { "v", "w" })
    cube:load(rows "d v; a _", { mode = "update", measures = "v" })
    assert.equal("b=4", by(cube, "d"))
    local options = { mode = "replace", where = { d = "b" }, measures = "v", rejects = true, drop_zeros = true }
    assert.same({ read = 3, loaded = 1, rejected = 1, dropped = 1 }, cube:load(rows "d v; b 5; b 0; a 1", options))
    assert.same({ { v = 5, w = 70 } }, cube:query({}).records)
  end)

  describe("plans", function()
    local function stock(plan, facts, to)
      local ws = plain.open()
      ws:calendar("time", { from = "2024-01-01", to = to or "2024-04-30", grain = "month" })
      ws:dimension("item", { members = { "P", "Q" } })
      ws:aggregator("rms", "sqrt(sum(x * x) / count(x))")
      local cube = ws:cube("c", { dimensions = { "time", "item" }, measures = { { "v", plan = plan }, "w" } })
      cube:load(rows("item time v w; " .. facts))
      return cube
    end

    it("have the classic operators", function()
      for expected, steps in pairs {
        [12] = { { "sum" } },
        [20] = { { "sum", weight = "w" } },
        [17] = { { "scaled_sum", weight = "w" } },
        [4] = { { "avg" }, { "median" } },
        [20 / 6] = { { "avg", weight = "w" } },
        [3] = { { "avg", hierarchical = true }, { "percentile", fraction = 0.25 } },
        [14 / 9] = { { "avg", weight = "w", hierarchical = true } },
        [2] = { { "first" }, { "min" }, { "stddev" } },
        [6] = { { "first", weight = "w" }, { "last" }, { "last", weight = "w" }, { "max" } },
        [1] = { { "any" }, { "all" } },
        [math.sqrt(56 / 3)] = { { "rms" } },
        [false] = { { "none" }, { "last", hierarchical = true } },
      } do
        for _, step in ipairs(steps) do
          table.insert(step, 1, "time")
          local cube = stock({ step }, "P 2024-01 2 3; P 2024-02 4 2; P 2024-03 6 _; P 2024-04 _ 4")
          assert.equal(expected, get(cube, "v", { time = "2024" }) or false, step[2])
          assert.equal(4, get(cube, "v", { time = "2024-02" }))
        end
      end
    end)

    it("take their steps in order", function()
      local function total(plan) return get(stock(plan, "P 2024-01 10 1; P 2024-02 20 1; Q 2024-01 5 1"), "v", {}) end
      assert.equal(25, total { time = "last" })
      assert.equal(20, total { { "*", "sum" }, { "time", "last" } })
      assert.equal(10, total { { "time", "avg" }, { "item", "avg" } })
      assert.equal(13.75, total { { "item", "avg" }, { "time", "avg" } })
      assert.equal(15, total { { "time", "first", where = { item = "P" } } })
    end)

    it("go stepwise", function()
      local facts = "P 2024-01 10 1; P 2024-02 20 1; P 2024-03 30 1; P 2024-04 60 1"
      assert.equal(40, get(stock({ { "time", "avg", stepwise = true } }, facts), "v", {}))
      local plan = { { "time", "avg", stepwise = true, hierarchical = true } }
      assert.equal(20, get(stock(plan, facts, "2024-06-30"), "v", {}))
    end)
  end)
end)

describe("the comparison", function()
  local function answer(freedom)
    local records = { { d = "a", v = 1 }, { d = "b", v = 0.5 } }
    return { fields = { "d" }, records = records, tolerances = { {}, { v = 1e-9 } }, freedom = freedom }
  end

  it("allows only the freedom that an answer grants", function()
    local swapped = { { d = "b", v = 0.5 + 1e-10 }, { d = "a", v = 1 } }
    assert.is_nil(difference.first(answer "order", swapped))
    assert.matches("record 1", difference.first(answer "ties", swapped))
    assert.matches("record 1", difference.first(answer(), swapped))
  end)

  it("notices a wrong, missing or extra value or record", function()
    local a, b = table.unpack(answer().records)
    for _, wrong in ipairs {
      { a },
      { a, b, b },
      { a, { d = "b" } },
      { a, { d = "b", v = 0.6 } },
      { { d = "a", v = 1.0 }, b },
      { { d = "a", v = 1, w = 0 }, b },
    } do
      for _, freedom in ipairs { false, "ties", "order" } do
        assert.is_string(difference.first(answer(freedom), wrong))
      end
    end
  end)
end)
