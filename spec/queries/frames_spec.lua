local chain = require "spec.fixtures.chain"
local cuboid = require "cuboid"
local refusals = require "spec.fixtures.refusals"
local shops = require "spec.fixtures.shops"
local tables = require "spec.fixtures.tables"

local by, rows, show = tables.by, tables.rows, tables.show

local function stock(plan)
  local ws = cuboid.open()
  ws:calendar("time", { from = "2024-01-01", to = "2024-04-30", grain = "month" })
  ws:dimension("item", { members = { "P", "Q" } })
  local cube = ws:cube("c", { dimensions = { "time", "item" }, measures = { { "v", plan = plan }, "w" } })
  cube:load(rows "item time v w; P 2024-01 4 1; P 2024-01 6 2; P 2024-02 20 1; Q 2024-01 5 2; Q 2024-04 7 _")
  return cube, ws
end

local function value_of(plan, where) return stock(plan):get("v", where or {}) end

describe("a plan that is a function", function()
  it("gets the selected leaf cells, and the fields asked for", function()
    local seen
    local cube = stock(function(cells, to)
      seen = { #cells, show(cells, "value", "time", "item"), to }
      return cells
    end)
    assert.equal("2024-Q1=30", by(cube, "time.quarter", { item = "P" }))
    assert.same({ 2, "2024-01/P=10 2024-02/P=20", { "time.quarter" } }, seen)
  end)

  it("runs for each total", function()
    local cube = stock(function(cells, to) return cells:rollup(to, "time", "max") end)
    assert.equal(
      "*=27 2024-Q1=25 2024-Q2=7",
      show(cube:query { rows = "time.quarter", totals = true }, "v", "time.quarter")
    )
  end)

  it("rolls up in the order that it chooses", function()
    assert.equal(27, value_of(function(cells, to) return cells:rollup(to, "time", "last") end))
    assert.equal(7, value_of(function(cells, to) return cells:rollup(to, "item"):rollup(to, "time", "last") end))
    assert.equal(1, value_of(function(cells, to) return cells:rollup(to):compute "1" end))
    assert.equal(1, value_of(function(cells, to) return cells:rollup(to, { "item", "time" }):compute "1" end))
  end)

  it("rolls up with the options of a step", function()
    local function with(operator, options)
      return value_of(function(cells, to) return cells:rollup(to, "time", operator, options) end)
    end
    assert.equal(10 * 3 + 20 + 5 * 2 + 7, with("sum", { weight = "w" }))
    assert.equal(30 / 4 + 12 / 4, with("avg", { hierarchical = true }))
    assert.equal(20 + 12, with("last", { where = { item = "P" } }))
  end)

  it("computes with other measures, as far rolled up as its cells", function()
    assert.equal(60, value_of(function(cells) return cells:compute "value * w" end))
    assert.equal(3, value_of(function(cells) return cells:compute("value * w"):compute "1" end)) -- one became empty
    assert.equal(30 * 4 + 12 * 2, value_of(function(cells, to) return cells:rollup(to, "time"):compute "value * w" end))
  end)

  it("filters", function()
    assert.equal(30, value_of(function(cells) return cells:filter "value >= 10" end))
    assert.equal(15, value_of(function(cells) return cells:filter "w > 1" end))
    assert.is_nil(value_of(function(cells) return cells:filter "value > 99" end))
  end)

  it("splits its cells by a selection, and leaves them as they were", function()
    local counts
    local value = value_of(function(cells)
      local selected, others = cells:select { item = "Q", time = "2024-Q1" }
      counts = { #selected, #others, #cells }
      return others
    end)
    assert.same({ 37, { 1, 3, 4 } }, { value, counts })
  end)

  it("combines cells that either side has", function()
    local cube = stock(function(cells, to)
      local january, later = cells:select { time = "2024-01" }
      return later:filter("value > 7"):rollup(to, "time"):combine(january:rollup(to, "time"), "value - other")
    end)
    assert.equal("P=10 Q=-5", by(cube, "item"))
  end)

  it("reads a summary for the sums that it begins with", function()
    local measures =
      { { "v", plan = function(cells, to) return cells:rollup(to, { "store", "item" }):rollup(to, "time", "max") end } }
    local cube = chain.sales(measures)
    cube:summarize "time.month"
    local bare = chain.sales { { "v", plan = { { "*", "sum" }, { "time", "max" } } } }
    chain.assert_reads("time.month", cube, bare, { rows = "time.quarter", totals = true })
  end)

  for words, plan in pairs {
    ["my own mistake"] = function() error "my own mistake" end,
    ["second argument first"] = function(cells) cells:rollup "time" end,
    ["with a colon"] = function(cells) cells.compute "value" end,
    ["roll each up once"] = function(cells, to) cells:rollup(to, "time"):rollup(to, "time") end,
    ['"last"'] = function(cells, to) cells:rollup(to, "time", "lats") end,
    ['no measure "price"'] = function(cells) cells:compute "value * price" end,
    ["a plan's formula"] = function(cells) cells:filter "value >" end,
    ["cells:select"] = function(cells, to) cells:rollup(to, "item"):select { item = "P" } end,
    ['differ in "time"'] = function(cells, to) cells:combine(cells:rollup(to, "time"), "value") end,
  } do
    it("fails at its own line with: " .. words, function()
      local cube = stock(plan)
      local ok, message = pcall(cube.get, cube, "v", {})
      assert.is_false(ok)
      assert.matches("frames_spec.lua:" .. debug.getinfo(plan, "S").linedefined .. ": ", message, 1, true)
      assert.matches(words, message, 1, true)
      assert.equal(6, cube:get("w", {}))
    end)
  end

  it("must return cells of this call", function()
    assert.error_matches(function()
      value_of(function() return 1 end)
    end, "must return cells")
    local first
    local cube = stock(function(cells)
      first = first or cells
      return first
    end)
    assert.equal(42, cube:get("v", {}))
    assert.error_matches(function() cube:get("v", {}) end, "must return cells")
  end)

  it("may not read its own measure", function()
    assert.error_matches(function()
      value_of(function(cells) return cells:compute "v" end)
    end, "leads back to it")
  end)
end)

describe('totals = "dimensions"', function()
  it("crosses the leading fields of each dimension with every other's", function()
    local request = { rows = { "time.quarter", "store.state", "store.city" }, totals = "dimensions" }
    request.where = { store = "CA" }
    assert.equal(
      "*/*/*=38 */CA/*=38 */CA/Richmond=2 */CA/Fresno=36 "
        .. "2024-Q1/*/*=6 2024-Q1/CA/*=6 2024-Q1/CA/Richmond=2 2024-Q1/CA/Fresno=4 "
        .. "2024-Q2/*/*=32 2024-Q2/CA/*=32 2024-Q2/CA/Fresno=32",
      show(shops.sales(cuboid.open()):query(request), "v", table.unpack(request.rows))
    )
  end)

  it("follows a plan to each total", function()
    local grid = stock({ time = "last" }):query { rows = { "time.year", "item" }, totals = "dimensions" }
    assert.equal("*/*=27 */P=20 */Q=7 2024/*=27 2024/P=20 2024/Q=7", show(grid, "v", "time.year", "item"))
  end)

  it("is refused with having, order or top", function()
    local cube, ws = stock()
    for option, value in pairs { having = "v > 1", order = "v", top = 1 } do
      refusals.of_call(ws, function() cube:query { rows = "item", totals = "dimensions", [option] = value } end, "nest")
    end
    refusals.of_call(ws, function() cube:query { totals = "levels" } end, '"dimensions"')
  end)
end)

describe("the library's aggregator", function()
  for _, case in ipairs {
    { "geometric_mean", { 1, 3, 9 }, 3 },
    { "geometric_mean", { 0, 3 }, 0 },
    { "geometric_mean", { -1, 3 } },
    { "harmonic_mean", { 40, 60 }, 48 },
    { "harmonic_mean", { 0, 60 }, 0 },
    { "harmonic_mean", { -40, 60 } },
    { "compound_return", { 0.1, 0.2, -0.5 }, -0.34 },
    { "compound_return", { 0.1, -1 }, -1 },
    { "compound_return", { 0.1, -2 } },
  } do
    local name, values, expected = table.unpack(case, 1, 3)
    it(("%s of %s is %s"):format(name, table.concat(values, ", "), expected or "empty"), function()
      local facts = {}
      for i, value in ipairs(values) do
        facts[i] = { d = i, v = value }
      end
      for _, measure in ipairs { { "v", aggregate = name }, { "v", plan = { d = name } } } do
        local value = shops.over(cuboid.open(), {}, facts, { measure }):get("v", {})
        assert.equal(expected == nil, value == nil)
        assert.near(expected or 0, value or 0, 1e-12)
      end
    end)
  end
end)
