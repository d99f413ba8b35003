local planning = require "spec.fixtures.planning"
local refusals = require "spec.fixtures.refusals"
local tables = require "spec.fixtures.tables"

local by, cells, rows = tables.by, planning.cells, tables.rows
local QUARTER = { time = "2024-Q1", item = "P" }

local ws, plan

local function open()
  ws, plan = planning.open()
end

local function refused(...) return refusals.of_call(ws, ...) end

local function spread(where, amount, options)
  plan:spread("v", where, amount, options)
  return cells(plan)
end

describe("a spread", function()
  before_each(open)

  for _, case in ipairs {
    { "in proportion", {}, "01/P=168 02/P=252" },
    { "by a basis", { basis = "price or 3" }, "01/P=120 02/P=120 03/P=180" },
    { "by a basis that leaves a cell out", { basis = "lag(v)" }, "02/P=168 03/P=252" },
    { "evenly", { method = "even" }, "01/P=140 02/P=140 03/P=140" },
    { "by repeating", { method = "repeat" }, "01/P=420 02/P=420 03/P=420" },
    { "to the first period", { method = "first" }, "01/P=420" },
    { "to the last period", { method = "last" }, "03/P=420" },
    { "along a line", { method = "linear" }, "01/P=70 02/P=140 03/P=210" },
    { "along a line to a ratio", { method = "linear", ratio = 0.4 }, "01/P=200 02/P=140 03/P=80" },
    { "with growth", { method = "growth", rate = 1 }, "01/P=60 02/P=120 03/P=240" },
  } do
    it("goes " .. case[1], function() assert.equal(case[3] .. " 03/Q=500", spread(QUARTER, 420, case[2])) end)
  end

  it(
    "counts the cells that it writes and clears",
    function() assert.equal(3, plan:spread("v", QUARTER, 1, { method = "last" })) end
  )

  it(
    "goes to every leaf of a period",
    function() assert.equal("01/P=3 01/Q=3 01/R=3", spread({}, 9, { method = "first" })) end
  )

  it("splits level by level if asked", function()
    plan:spread("v", { time = "2025-01" }, 12, { method = "even", stepwise = true })
    assert.equal("P=3 Q=3 R=6", by(plan, "item", { time = "2025" }))
    plan:spread("v", { time = "2025-01", item = { "P", "R" } }, 12, { method = "even", stepwise = true })
    assert.equal("P=6 Q=3 R=6", by(plan, "item", { time = "2025" }))
  end)

  it("minds signs, and leaves alone what is left out", function()
    local ledger = planning.ledger(ws)
    ledger:spread("v", { account = "Profit" }, 80)
    assert.equal("Profit=80 Sales=200 Costs=120 Rent=40 Pay=80 Staff=7", by(ledger, "account"))
    ledger:spread("v", { account = "Profit" }, -5, { method = "even" })
    assert.equal("Profit=-5 Sales=5 Costs=10 Rent=5 Pay=5 Staff=7", by(ledger, "account"))
    ledger:set("v", { account = "Sales" }, 10)
    refused(function() ledger:spread("v", { account = "Profit" }, 1) end, "zero")
  end)

  it("only repeats a measure that is not a plain sum", function()
    local stock = ws:cube("stock", { dimensions = "time", measures = { { "level", plan = { time = "last" } } } })
    refused(function() stock:spread("level", {}, 1, { method = "even" }) end, "level")
    refused(function() plan:spread("price", {}, 1) end, "price")
    assert.equal(3, plan:spread("price", QUARTER, 7, { method = "repeat" }))
    assert.equal("01/P=7 02/P=7 03/P=7 03/Q=4", cells(plan, "price"))
  end)

  it("refuses a shape that is empty or sums to zero", function()
    refused(function() plan:spread("v", { time = "2025" }, 1) end, "empty")
    refused(function() plan:spread("v", QUARTER, 1, { basis = "v - v" }) end, "zero")
  end)

  it("refuses bad options", function()
    refused(function() plan:spread("v", QUARTER, 1, { method = "evenly" }) end, "evenly")
    refused(function() plan:spread("v", QUARTER, 1, { rounding = 2 }) end, "rounding")
    refused(function() plan:spread("v", QUARTER, 1, { round = 0.5 }) end, "round")
    refused(function() plan:spread("v", QUARTER, 1, { method = "growth" }) end, "rate")
    refused(function() plan:spread("v", QUARTER, 1, { basis = "missing" }) end, "missing")
    refused(function() plan:spread("v", QUARTER, 1, { hold = { { item = "Missing" } } }) end, "Missing")
    local ledger = planning.ledger(ws)
    refused(function() ledger:spread("v", {}, 1, { method = "linear" }) end, "calendar")
  end)

  it("is refused past its limits", function()
    local holds, members = {}, {}
    for i = 1, 10001 do
      holds[i], members[i] = QUARTER, "m" .. i
    end
    refused(function() plan:spread("v", {}, 1, { hold = holds }) end, "holds")
    refused(function() plan:spread("v", {}, 1, { round = 19 }) end, "18")
    ws:dimension("a", { members = members })
    ws:dimension("b", { members = members })
    local wide = ws:cube("wide", { dimensions = { "a", "b" }, measures = "v" })
    refused(function() wide:spread("v", {}, 1, { method = "even" }) end, "limit")
  end)
end)

describe("rounding", function()
  before_each(open)

  it(
    "gives what is left to the largest remainders",
    function() assert.equal("01/P=1 02/P=2 03/Q=4", spread({}, 7, { round = 0 })) end
  )

  it(
    "gives a tie to the earlier member",
    function()
      assert.equal("01/P=0.34 02/P=0.34 03/P=0.33 03/Q=500", spread(QUARTER, 1.01, { method = "even", round = 2 }))
    end
  )

  it("keeps nine places by default", function()
    local thirds = "01/P=0.333333334 02/P=0.333333333 03/P=0.333333333 03/Q=500"
    assert.equal(thirds, spread(QUARTER, 1, { method = "even" }))
  end)

  it("loses nothing of any amount", function()
    for _, amount in ipairs { 0.07, -100, 1234567.89, 999999999999999 } do
      plan:spread("v", {}, amount, { method = "growth", rate = 0.03 })
      assert.equal(amount, plan:get("v", {}))
    end
  end)

  it("refuses an amount with more places", function()
    refused(function() plan:spread("v", QUARTER, 1.005, { round = 2 }) end, "round")
  end)
end)

describe("a hold", function()
  before_each(open)

  it("inside the slice freezes its leaves, empty ones too", function()
    assert.equal("01/P=200 02/P=300 03/Q=100", spread({}, 600, { hold = { { item = "P" } } }))
    local options = { method = "even", hold = { { time = "2024-03", item = "P" } } }
    assert.equal("01/P=4 02/P=4 03/Q=100", spread(QUARTER, 8, options))
  end)

  it("around the slice is kept by its other cells", function()
    local options = { hold = { { time = "2024" } } }
    assert.equal("01/P=120 02/P=180 03/Q=700", spread({ item = "Q", time = "2024" }, 700, options))
  end)

  it("apart from the slice keeps its cells from making up for another", function()
    local holds = { {}, { time = "2024-01" } }
    assert.equal("01/P=200 02/P=100 03/Q=700", spread({ item = "Q" }, 700, { hold = holds }))
  end)

  it("across the slice freezes its leaves, and leaves those outside alone", function()
    local where = { time = { "2024-02", "2024-03" } }
    assert.equal("01/P=200 02/P=300 03/Q=100", spread(where, 400, { hold = { { item = "P" } } }))
  end)

  it("is met before a larger one", function()
    plan:set("v", { time = "2024-01", item = "R" }, 1000)
    local holds = { {}, { time = "2024-01" } }
    local expected = "01/P=400 01/R=800 02/P=300 03/Q=500"
    assert.equal(expected, spread({ time = "2024-01", item = "P" }, 400, { hold = holds }))
  end)

  it("is kept by a repeat", function()
    local options = { method = "repeat", hold = { { time = "2024-01", item = "P" }, { time = "2024" } } }
    assert.equal("01/P=200 02/P=50 03/P=50 03/Q=700", spread(QUARTER, 50, options))
  end)

  it("that cannot be met is refused", function()
    refused(function() plan:spread("v", QUARTER, 5, { hold = { QUARTER } }) end, "hold")
    refused(function() plan:spread("v", QUARTER, 5, { hold = { { item = "P" } } }) end, "hold")
  end)
end)

describe("a method of one's own", function()
  before_each(open)

  local function by_shape(shape)
    ws:spread_method("mine", shape)
    return spread(QUARTER, 60, { method = "mine", cut = 250 })
  end

  it("reshapes the current values, with options of its own", function()
    local function shape(leaves, options) return leaves:current():filter("value > " .. options.cut) end
    assert.equal("02/P=60 03/Q=500", by_shape(shape))
  end)

  it("reads the periods", function()
    local function shape(leaves) return leaves:every():compute "value * (periods - period + 1)" end
    assert.equal("01/P=30 02/P=20 03/P=10 03/Q=500", by_shape(shape))
  end)

  it("starts from a formula", function()
    assert.equal("01/P=40 02/P=20 03/Q=500", by_shape(function(leaves) return leaves:formula "n" end))
  end)

  it("writes nothing if it fails or returns no shape", function()
    ws:spread_method("failing", function() error "no idea" end)
    ws:spread_method("idle", function() return 7 end)
    refusals.of_data(ws, function() plan:spread("v", QUARTER, 1, { method = "failing" }) end, "no idea")
    refused(function() plan:spread("v", QUARTER, 1, { method = "idle" }) end, "idle")
    refused(function() ws:spread_method("odd", rows "a; 1") end, "function")
  end)
end)
