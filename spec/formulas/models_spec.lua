local cuboid = require "cuboid"
local grocer = require "spec.fixtures.grocer"
local refusals = require "spec.fixtures.refusals"
local tables = require "spec.fixtures.tables"

local rows, show = tables.rows, tables.show

local CLOSING = { plan = { time = "last" } }

local ws

describe("a model", function()
  local pnl

  local function near(expected, measure, period) assert.near(expected, pnl:get(measure, { time = period }), 1e-5) end

  before_each(function()
    ws = cuboid.open()
    ws:calendar("time", { from = "2024-01-01", to = "2024-06-30", grain = "month" })
    pnl = ws:cube("pnl", { dimensions = "time", measures = { "gross", "staff" } })
    pnl:load(rows "time gross staff; 2024-01 1100 2; 2024-03 2200 8")
  end)

  it("takes equations in any order, with comments and continued lines", function()
    pnl:model [[
      -- Tax comes last.
      net = taxable -
        [Income Tax]

      [Income Tax] = 0.25 * taxable -- flat
      taxable = max(gross - 100 * staff,
        1000 * sign(gross))
    ]]
    near(1800, "net")
  end)

  it("is at the leaves unless it is told otherwise, and redefines", function()
    pnl:model "x = gross * staff"
    near(19800, "x")
    pnl:model("x = gross / staff", { x = { at = "totals" } })
    near(330, "x")
    pnl:model("x = gross / staff", { x = { at = "leaves" } })
    near(825, "x")
  end)

  it("rolls forward to the calendar's end, whatever `where` hides", function()
    pnl:model("opening = lag(closing)\nclosing = opening + gross", { closing = CLOSING })
    near(3300, "opening", "2024-06")
    near(3300, "closing", "2024")
    local grid = pnl:query { rows = "time", measures = "opening", where = { time = "2024-Q1" } }
    assert.equal("2024-02=1100 2024-03=1100", show(grid, "opening", "time"))
  end)

  it("rolls forward through ago", function()
    pnl:model 'trend = gross or 2 * ago(trend, "quarter")'
    near(6600, "trend", "2024-Q2")
  end)

  it("solves a simultaneous cycle, at the leaves or on totals", function()
    pnl:model "bonus = 0.1 * net\nnet = gross - bonus"
    near(1000, "net", "2024-01")
    near(300, "bonus")
    assert.is_nil(pnl:get("net", { time = "2024-02" }))
    pnl:model(
      "bonus = min(0.1 * net, 250)\nnet = gross - bonus",
      { bonus = { at = "totals" }, net = { at = "totals" } }
    )
    near(3050, "net")
  end)

  it("solves a cycle inside a roll-forward", function()
    pnl:model("cash = lag(cash) + gross + interest\ninterest = 0.2 * cash", { cash = CLOSING })
    near(1375, "cash", "2024-01")
    near(1718.75, "cash", "2024-02")
  end)

  it("names the equations and a cell where it does not converge", function()
    local ok, message = pcall(function()
      pnl:model "ping = pong + gross\npong = ping"
      pnl:get("ping", { time = "2024-03" })
    end)
    assert.is_false(ok)
    for _, word in ipairs { "ping", "pong", "2024-0" } do
      assert.matches(word, message, 1, true)
    end
  end)

  it("takes an overflow in a cycle as not converging", function()
    assert.error_matches(function()
      pnl:model "boom = gross + exp(boom)"
      pnl:get("boom", { time = "2024-03" })
    end, "converge")
  end)

  it("fails where a sum over periods overflows", function()
    pnl:model "vast = gross / 2200 * 1.5e308\nrunning = cumulative(vast)"
    assert.error_matches(function() pnl:get("running", { time = "2024-03" }) end, "beyond 1e308")
  end)

  for what, case in pairs {
    ["a quotient that does not say where"] = { "each = gross / staff", nil, "totals" },
    ["a line that is no equation"] = { "fine = gross\ngross + 1", nil, "2" },
    ["an unknown name"] = { "fine = gross\nbad = gros", nil, '"gross"' },
    ["a name that is defined twice"] = { "twice = gross\ntwice = staff", nil, "twice" },
    ["a stored measure"] = { "fine = gross\nstaff = gross", nil, "staff" },
    ["options for no equation"] = { "fine = gross", { fin = CLOSING }, "fine" },
    ["a cycle through lead"] = { "back = lead(back) + gross", nil, "back" },
    ["a roll-forward on totals"] = { "cash = lag(cash) + gross", { cash = { at = "totals" } }, "leaves" },
    ["a cycle that is partly on totals"] = { "a = gross - b\nb = 0.1 * a", { b = { at = "totals" } }, "leaves" },
  } do
    it("refuses " .. what .. ", and defines nothing", function()
      refusals.of_call(ws, function() pnl:model(case[1], case[2]) end, case[3])
    end)
  end
end)

describe("a calculated member", function()
  local cube, version, region

  local function near(expected, measure, where) assert.near(expected, cube:get(measure, where), 1e-6) end

  before_each(function()
    ws = cuboid.open()
    version = ws:dimension("version", { members = { "Actual", "Budget" }, default = "Actual" })
    local regions = rows "side region; Coast East; Coast West; Inland Plains"
    region = ws:dimension("region", { source = regions, levels = { "side", "region" } })
    local measures = { "sales", "profit", { "peak", aggregate = "max" } }
    cube = ws:cube("c", { dimensions = { "version", "region" }, measures = measures })
    local facts = rows [[
      version region sales profit
      Actual  East   200   50
      Budget  East   100   20
      Actual  West   300   90
      Budget  West   200   40
      Actual  Plains 40    10 ]]
    cube:load(facts, { map = { peak = "sales" } })
  end)

  it("is computed from aggregated values, and counts in no total", function()
    version:calc("Variance", "Actual - Budget")
    version:calc("Percent", "100 * Variance / Budget")
    near(240, "sales", { version = "Variance" })
    near(100, "peak", { version = "Variance" })
    near(80, "sales", { version = "Percent" })
    near(840, "sales", { version = cuboid.all })
    assert.equal("Actual=540 Budget=300", show(cube:query { rows = "version" }, "sales", "version"))
  end)

  it("may be a group, which counts nothing twice", function()
    region:group("Focus", { "Coast", "East", "Plains" })
    region:group("Small", { except = "West" })
    region:calc("Rest", "Focus - Small")
    cube:calc("margin", "profit / sales")
    near(540, "sales", { region = "Focus" })
    near(200, "peak", { region = "Small" })
    near(0.25, "margin", { region = "Small" })
    near(300, "sales", { region = "Rest" })
  end)

  it("follows the real members of a list, at every level", function()
    region:group("Small", { "East", "Plains" })
    region:calc("Lead", "West - East")
    local where = { region = { "Small", "Lead", "West" } }
    local grid = cube:query { rows = "region", where = where, totals = true }
    assert.equal("*=300 West=300 Small=240 Lead=100", show(grid, "sales", "region"))
    grid = cube:query { rows = "region.side", where = where }
    assert.equal("Coast=300 Small=240 Lead=100", show(grid, "sales", "region.side"))
    near(540, "sales", where)
  end)

  it("is refused if it names what the cube cannot tell, though the measure never reads it", function()
    local other = cuboid.open()
    local time = other:calendar("time", { from = "2024-01-01", to = "2024-06-30", grain = "month" })
    local coarse = other:cube("c", { dimensions = { { "time", level = "quarter" } }, measures = "v" })
    coarse:load { { time = "2024-Q1", v = 1 }, { time = "2024-Q2", v = 2 } }
    coarse:calc("whole", "v[time = all]")
    time:calc("Months", "[2024-02] - [2024-01]", { solve = "first" })
    time:calc("Twice", "2 * Months", { solve = "first" })
    time:calc("Quarters", "[2024-Q2] - [2024-Q1]", { solve = "first" })
    assert.equal(3, coarse:get("whole", { time = "Quarters" }))
    for _, member in ipairs { "Months", "Twice" } do
      assert.error_matches(function() coarse:get("whole", { time = member }) end, 'cannot tell "2024%-02"')
    end
  end)

  it("meets a measure on totals in the order that `solve` says", function()
    cube:calc("margin", "profit / sales")
    cube:calc("cost", "sales - profit")
    cube:calc("leaf_margin", "profit / sales", { at = "leaves" })
    version:calc("Points", "Actual - Budget", { solve = "last" })
    version:calc("Extra", "Actual - Budget", { solve = "first" })
    version:calc("Variance", "Actual - Budget")
    version:calc("Ratio", "Actual / Budget")
    near(0.05, "margin", { version = "Points", region = "East" })
    near(0.3, "margin", { version = "Extra", region = "East" })
    near(70, "cost", { version = "Variance", region = "East" })
    near(0.05, "leaf_margin", { version = "Variance", region = "East" })
    refusals.of_data(ws, function() cube:get("margin", { version = "Variance" }) end, "solve", "Variance")
    refusals.of_data(ws, function() cube:get("cost", { version = "Ratio" }) end, "solve", "Ratio")
  end)

  it("meets one of another dimension in the order that `solve` says", function()
    local where = { version = "Other", region = "Lead" }
    region:calc("Lead", "West - East")
    version:calc("Other", "Actual - 2 * Budget")
    near(-100, "sales", where)
    version:calc("Other", "Actual / Budget", { solve = "last" })
    near(100 / 100, "sales", where)
    version:calc("Other", "Actual / Budget", { solve = "first" })
    near(1.5 - 2, "sales", where)
    version:calc("Other", "Actual / Budget")
    refusals.of_data(ws, function() cube:get("sales", where) end, "solve", "Other", "Lead")
  end)

  it("may be part of a model with a cycle", function()
    region:model "Levy = 0.25 * Kept\nKept = Coast - Levy"
    near(400, "sales", { region = "Kept" })
    near(28, "profit", { region = "Levy" })
  end)

  it("can be dropped, unless another needs it", function()
    version:calc("Variance", "Actual - Budget")
    version:calc("Half", "Variance / 2")
    refusals.of_call(ws, function() version:drop "Variance" end, "Variance", "Half")
    version:drop "Half"
    refusals.of_data(ws, function() cube:get("sales", { version = "Half" }) end, "Half")
  end)

  it("holds no facts", function()
    version:calc("Variance", "Actual - Budget")
    region:group("Small", { "East", "Plains" })
    for name, cell in pairs { Variance = "Variance East", Small = "Actual Small" } do
      local facts = rows("version region sales; " .. cell .. " 1")
      refusals.of_data(ws, function() cube:load(facts, { measures = "sales", mode = "add" }) end, name)
    end
  end)

  it("is refused where it is ill defined", function()
    refusals.of_call(ws, function() version:calc("X", "Actual - Budgit") end, "Budget")
    refusals.of_call(ws, function() version:calc("X", "lag(Actual)") end, "lag")
    refusals.of_call(ws, function() version:calc("X", "Actual", { solve = "lats" }) end, "last")
    refusals.of_call(ws, function() version:calc("Actual", "Budget") end, "Actual")
    refusals.of_call(ws, function() version:drop "Actual" end, "Actual")
    refusals.of_call(ws, function() region:group("X", { "East", "Westt" }) end, "West")
  end)
end)

describe("a trace", function()
  local sales

  before_each(function()
    sales = grocer.sales(cuboid.open())
    sales:calc("revenue", "units * price", { at = "leaves" })
    sales:calc("each", "revenue / units")
  end)

  it("is a tree of formulas and inputs", function()
    local trace = sales:trace("each", { time = "2024-01", item = "tea" })
    assert.same({ "each", "revenue / units", 20 }, { trace.name, trace.formula, trace.value })
    local revenue, units = table.unpack(trace.inputs)
    assert.same({ "revenue", 60, "units", 3 }, { revenue.name, revenue.value, units.name, units.value })
    assert.same({ "price", 20 }, { revenue.inputs[2].name, revenue.inputs[2].value })
    assert.is_nil(units.formula)
    assert.matches("revenue / units.*\n.*units %* price.*\n.*price", tostring(trace))
  end)

  it("lists the largest leaf cells of a formula at the leaves", function()
    local trace = sales:trace("revenue", {})
    assert.same({ 116, 60, 36 }, { trace.value, trace.cells[1].value, trace.cells[2].value })
    assert.equal(60, sales:get("revenue", trace.cells[1].where))
    assert.equal(3, trace.cells[1].inputs[1].value)
  end)

  it("ends in spite of a cycle", function()
    sales:model "bonus = 0.25 * net\nnet = units - bonus"
    local trace = sales:trace("net", { time = "2024-03", item = "rice" })
    assert.near(4, trace.value, 1e-6)
    assert.matches("bonus", tostring(trace))
  end)
end)

describe("the trace of a comparison", function()
  it("shows both sides", function()
    local workspace = require("cuboid").open()
    workspace:calendar("time", { from = "2024-01-01", to = "2025-12-31", grain = "month" })
    local sales = workspace:cube("sales", { dimensions = { "time" }, measures = "units" })
    sales:load { { time = "2024-01", units = 30 }, { time = "2025-01", units = 12 } }
    for formula, inputs in pairs {
      ['change(units, "year")'] = "this period = 12\n  compared with = 30",
      ['percent_change(units, "year")'] = "this period = 12\n  compared with = 30",
      ['share(units, "time")'] = "units = 12\n  compared with = 42",
    } do
      sales:calc("x", formula)
      assert.equal(inputs, tostring(sales:trace("x", { time = "2025" })):match "\n  (.*)")
    end
  end)
end)
