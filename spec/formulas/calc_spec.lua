local cuboid = require "cuboid"
local grocer = require "spec.fixtures.grocer"
local refusals = require "spec.fixtures.refusals"
local shops = require "spec.fixtures.shops"
local tables = require "spec.fixtures.tables"

local rows, show = tables.rows, tables.show

local LEAVES, TOTALS = { at = "leaves" }, { at = "totals" }

local ws, sales

local function value(...) return grocer.value(sales, ...) end

local function listed(field, where)
  local grid = sales:query { rows = field, measures = "x", where = where }
  return show(grid, "x", field)
end

local function open()
  ws = cuboid.open()
  sales = grocer.sales(ws)
end

describe("a calculated measure", function()
  before_each(open)

  it("is evaluated at the leaves or on totals", function()
    assert.equal(116, value("units * price", {}, LEAVES))
    assert.equal(14 * 39, value("units * price", {}, TOTALS))
  end)

  it("follows the rules for empty", function()
    assert.equal(53, value("units + price", {}, LEAVES))
    assert.equal(-5, value("price - units", { item = "rice" }))
    assert.equal(44, value("price * (1 + growth)", {}, LEAVES))
    assert.equal(44, value("price or units", {}, LEAVES))
    assert.is_nil(value "price / (units - units)")
  end)

  it("fills empty cells where the formula does", function()
    assert.equal(14 + 24 * 4, value("units + 1", {}, LEAVES))
    assert.equal(15, value "units + 1")
    assert.equal(2, value("units > 3", {}, LEAVES))
    assert.equal("cola=1 tea=0 rice=1 salt=0", listed "item")
  end)

  it("fills a parent's own leaf only if it has facts", function()
    sales:load(rows "time item units price growth; 2024-01 Food 100 _ _", { mode = "add" })
    assert.equal(105 + 5, value("units + 1", { time = "2024-01" }, LEAVES))
  end)

  it("has the usual maths", function()
    assert.equal(-1, value "sign(units - price)")
    assert.near(2, value "log10(units + 86)", 1e-12)
    assert.near(1, value "sin(units) ^ 2 + cos(units) ^ 2", 1e-12)
    assert.near(14, value "tan(atan(units))", 1e-9)
  end)

  it("rolls its leaves up by an aggregate or a plan", function()
    assert.equal(60, value("units * price", {}, { at = "leaves", aggregate = "max" }))
    assert.equal(36, value("units * price", {}, { at = "leaves", aggregate = "percentile", fraction = 0.5 }))
    assert.equal(80, value("units * price", {}, { at = "leaves", plan = { time = "last" } }))
    sales:calc("double", "2 * units")
    local plan = { { "item", "avg", weight = "double" } }
    assert.equal(16, value("price", { time = "2024-01" }, { at = "leaves", plan = plan }))
  end)

  it("takes the cube's plan at the leaves", function()
    local stock = ws:cube("stock", { dimensions = "time", measures = "v", plan = { time = "last" } })
    stock:load(rows "time v; 2024-01 1; 2024-02 3")
    assert.equal(6, grocer.value(stock, "2 * v", {}, LEAVES))
    assert.equal(8, grocer.value(stock, "2 * v", {}, { at = "leaves", plan = {} }))
  end)

  it("works in having, order, top and totals", function()
    sales:calc("x", "units * price", LEAVES)
    assert.equal("*=116 tea=60", show(sales:query { rows = "item", order = "-x", top = 1, totals = true }, "x", "item"))
    assert.equal("cola=6", show(sales:query { rows = "item", having = "x < 60" }, "units", "item"))
  end)

  it("is among the default measures, but not among the facts", function()
    sales:calc("x", "2 * units")
    assert.same({ { units = 14, price = 39, growth = 0.5, x = 28 } }, sales:query({}):records())
    assert.same({ { time = "2024-03", item = "rice", units = 5 } }, sales:facts({ item = "rice" }):records())
  end)

  it("follows redefinitions and later loads, and can be dropped", function()
    sales:calc("base", "2 * units")
    assert.equal(29, value "base + 1")
    sales:calc("base", "3 * units")
    sales:load(rows "time item units price growth; 2024-05 salt 1 _ _", { mode = "add" })
    assert.equal(46, sales:get("x", {}))
    sales:drop "x"
    sales:drop "base"
    assert.same({ { units = 15, price = 39, growth = 0.5 } }, sales:query({}):records())
  end)

  it("reads attributes as numbers, or as text beside text", function()
    assert.equal(176, value("units * item.ounces", {}, LEAVES))
    assert.equal(176, value("units * item.[Net Weight]", {}, LEAVES))
    assert.equal(8, value('if item.pack == "box" then units', {}, LEAVES))
  end)

  it("reads an attribute that the selected leaves share", function()
    sales:calc("x", "item.ounces")
    assert.equal("cola=12 tea=8 rice=16", listed "item")
    assert.equal("", listed "item.family")
    assert.equal("Drink=8", listed("item.family", { ["item.pack"] = "box" }))
  end)

  it(
    "reads a parent-child member's own attribute",
    function()
      assert.equal(55, grocer.value(shops.ledger(ws), 'if account.type == "sum" then v', { account = "Costs" }))
    end
  )

  it("reads other coordinates in spite of the axes and `where`", function()
    assert.equal(6, value('units[item = "cola"]', { item = "rice" }))
    assert.equal("rice=6 salt=6", listed("item", { item = "Food" }))
    assert.equal(10, value("units[item = all]", { item = "salt", time = "2024" }))
    assert.equal(13, value('(units + price)[item = all, time = "2023"]', { item = "tea", time = "2024" }))
    assert.equal(9, value 'units[item.family = "Drink"]')
    assert.equal(8, value 'units[item.pack = "box"]')
  end)

  it("may be a Lua function, called where any input has a value", function()
    local calls = {}
    local function record(growth, price)
      calls[#calls + 1] = ("%s/%s"):format(growth, price)
      return price > 9
    end
    assert.equal(2, value(record, {}, LEAVES))
    table.sort(calls)
    assert.same({ "0.5/10.0", "nil/20.0", "nil/9.0" }, calls)
    assert.equal(7, value(function(a, b) return a / b end, {}, { inputs = { "2 * units", 'units[time = "2023"]' } }))
    assert.is_nil(value(function(units) return units < 0 or nil end))
  end)

  it("calls registered functions", function()
    ws:func("area", { "a", "b", formula = "a * b" })
    ws:func("either", function(a, b) return a or b end)
    assert.equal(116, value("area(units, price)", {}, LEAVES))
    assert.equal(29.5, value("either(growth, price)", {}, LEAVES))
  end)
end)

describe("another cube", function()
  local function other(dimensions, facts, required)
    ws:cube("other", { dimensions = dimensions, measures = { { "v", required = required } } }):load(rows(facts))
  end

  local function rates(required)
    ws:dimension("currency", { members = { "USD", "GBP" }, default = "USD" })
    other({ "currency" }, "currency v; USD 1; GBP 1.5", required)
  end

  before_each(open)

  it("is matched on the shared dimensions", function()
    other("item", "item v; cola 2; rice 10; salt 7")
    assert.equal(62, value("units * other.v", {}, LEAVES))
    assert.equal(19, value("other.[v]", { time = "2024-06" }))
  end)

  it("is aggregated in its own way where it is finer", function()
    sales:calc("peak", "units", { at = "leaves", aggregate = "max" })
    other({ { "time", level = "year" } }, "time v; 2023 10; 2024 100")
    assert.equal(540, grocer.value(ws.cubes.other, "v * sales.peak[item = all]", {}, LEAVES))
  end)

  it("is read at the leaf that holds the cell where it is coarser", function()
    other({ { "time", level = "quarter" } }, "time v; 2024-Q1 10; 2024-Q2 20")
    assert.equal(100, value("units * other.v", {}, LEAVES))
    assert.equal(10, value("other.v", { time = "2024-02" }))
    assert.equal(30, sales:get("x", { time = { from = "2024-01", to = "2024-06" } }))
    refusals.of_data(ws, function() sales:get("x", { time = { "2024-03", "2024-04" } }) end, "other", "time")
  end)

  it("is read beside a finer attribute, where a level or the selection keeps each cell in one leaf", function()
    other({ { "item", level = "family" } }, "item v; Drink 10; Food 20")
    sales:calc("x", "other.v")
    local function read(by, where) return sales:query({ rows = by, measures = "x", where = where }):csv() end
    local expected = "item.pack,item.family,x\ncan,Drink,10\nbox,Drink,10\nbox,Food,20\n"
    assert.equal(expected, read { "item.pack", "item.family" })
    assert.equal("item.pack,x\nbox,20\n", read("item.pack", { item = "Food" }))
    refusals.of_data(ws, function() read "item.pack" end, 'cannot tell "item.pack"')
  end)

  it("is looked up through an attribute", function()
    rates()
    assert.equal(10.5, value("units * other.v[currency = item.currency]", {}, LEAVES))
    assert.is_nil(sales:get("x", { item = "rice" }))
  end)

  it("must have a required value only where it matters", function()
    rates(true)
    assert.equal(49, value("price * other.v[currency = item.currency]", {}, LEAVES))
    assert.equal(10.5, value("units * other.v[currency = item.currency]", { item = "Drink" }, LEAVES))
    assert.error_matches(function() sales:get("x", {}) end, "required")
  end)

  it("must have a coordinate for a dimension of its own, default or not", function()
    rates()
    refusals.of_call(ws, function() sales:calc("x", "units * other.v", LEAVES) end, "other", "currency")
  end)
end)

describe("calc refuses", function()
  before_each(open)

  for what, case in pairs {
    ["a product that does not say where"] = { "units * price", nil, "leaves" },
    ["an unknown place"] = { "units", { at = "leafs" }, "leaves" },
    ["an unknown option"] = { "units", { requird = true }, "required" },
    ["a syntax error"] = { "units + * price", nil, "9" },
    ["an unknown measure"] = { "units + prise", nil, '"price"' },
    ["an unknown function"] = { "sqr(units)", nil, "sqrt" },
    ["an unknown attribute"] = { "item.ounzes", nil, "ounces" },
    ["an unknown cube"] = { "sale.units", nil, "sales" },
    ["an unknown dimension"] = { "units[iten = all]", nil, "item" },
    ["an unknown member"] = { 'units[item = "kola"]', nil, "cola" },
    ["an unknown parameter"] = { function(unit) return unit end, nil, "units" },
    ["a plan on totals"] = { "units", { plan = { time = "last" } }, "leaves" },
    ["an aggregate on totals"] = { "units", { aggregate = "max" }, "leaves" },
    ["a count"] = { "units", { at = "leaves", aggregate = "count" }, "count" },
    ["a distinct count"] = { "units", { at = "leaves", aggregate = "distinct" }, "cannot count facts" },
    ["deep nesting"] = { ("abs("):rep(200) .. "units" .. (")"):rep(200), nil, "100" },
  } do
    it(what, function()
      refusals.of_call(ws, function() sales:calc("x", case[1], case[2]) end, case[3])
    end)
  end

  it("a cycle", function()
    sales:calc("a", "units")
    sales:calc("b", "a + 1")
    refusals.of_call(ws, function() sales:calc("a", "b / 2") end, "model")
  end)

  it("to redefine or drop a stored measure, or to drop an unknown one", function()
    refusals.of_call(ws, function() sales:calc("units", "price") end, "units", "holds facts")
    refusals.of_call(ws, function() sales:drop "units" end, "units", "holds facts")
    refusals.of_call(ws, function() sales:drop "nothing" end, "nothing")
  end)

  it("to drop what a formula, a plan or another cube needs", function()
    sales:calc("base", "2 * units")
    sales:calc("user", "base + 1")
    refusals.of_call(ws, function() sales:drop "base" end, "base", "user")
    sales:calc("user", "price", { at = "leaves", plan = { { "item", "avg", weight = "base" } } })
    refusals.of_call(ws, function() sales:drop "base" end, "base", "user")
    ws:cube("other", { dimensions = { "time", "item" }, measures = "v" }):calc("reader", "sales.user")
    refusals.of_call(ws, function() sales:drop "user" end, "user", "reader")
  end)

  it("a Lua function's error or wrong result", function()
    assert.error_matches(function()
      value(function(units) error("no " .. units) end)
    end, "no 14")
    assert.error_matches(function()
      value(function(units) return { units } end)
    end, "table")
  end)

  it("to fill too many cells, but not to compute a sparse formula among them", function()
    local facts = {}
    for i = 1, 400 do
      facts[i] = { a = i, b = i, c = i, v = 2 }
    end
    for _, name in ipairs { "a", "b", "c" } do
      ws:dimension(name, {})
    end
    local wide = ws:cube("wide", { dimensions = { "a", "b", "c" }, measures = "v" })
    wide:load(facts)
    assert.equal(2400, grocer.value(wide, "v * (v + 1)", {}, LEAVES))
    assert.equal(402, grocer.value(wide, "v + 1", { a = 1, b = 1 }, LEAVES))
    assert.error_matches(function() wide:get("x", {}) end, "50000000")
  end)
end)
