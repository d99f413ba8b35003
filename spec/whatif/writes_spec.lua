local cuboid = require "cuboid"
local planning = require "spec.fixtures.planning"
local refusals = require "spec.fixtures.refusals"
local tables = require "spec.fixtures.tables"

local by, cells, rows = tables.by, planning.cells, tables.rows
local LOADED = "01/P=200 02/P=300 03/Q=500"
local JANUARY = { time = "2024-01", item = "P" }

local ws, plan

local function open()
  ws, plan = planning.open()
end

local function refused(...) return refusals.of_call(ws, ...) end

describe("set", function()
  before_each(open)

  it("replaces a leaf's facts for one measure, and totals and formulas follow", function()
    plan:calc("revenue", "v * price", { at = "leaves" })
    assert.equal(3000, plan:get("revenue", {}))
    assert.equal(1, plan:set("v", JANUARY, 10.25))
    assert.equal("01/P=10.25 02/P=300 03/Q=500", cells(plan))
    assert.same({ { v = 810.25, price = 2.5, n = 4, revenue = 2620.5 } }, plan:query({}):records())
  end)

  it("creates a cell that no count counts", function()
    plan:set("v", { time = "2024-04", item = "Tools" }, 0)
    assert.equal(LOADED .. " 04/R=0", cells(plan))
    assert.equal(4, plan:get("n", {}))
  end)

  it("makes one fact of an average's several", function()
    plan:set("price", JANUARY, 9)
    assert.equal(5, plan:get("price", {}))
  end)

  it("clears a leaf, or every leaf under a total", function()
    assert.equal(1, plan:set("v", JANUARY, nil))
    assert.equal("02/P=300 03/Q=500", cells(plan))
    assert.equal(2, plan:set("price", { item = "P" }, nil))
    assert.equal("03/Q=4", cells(plan, "price"))
  end)

  it("spreads a total in proportion", function()
    assert.equal(2, plan:set("v", { item = "P" }, 50))
    assert.equal("01/P=20 02/P=30 03/Q=500", cells(plan))
  end)

  it("writes a parent's own leaf", function()
    plan:set("v", { time = cuboid.own "2024", item = "P" }, 7)
    assert.equal(507, plan:get("v", { item = "P" }))
    assert.equal(500, plan:get("v", { item = "P", time = "2024-Q1" }))
  end)

  it("applies default members", function()
    ws:dimension("version", { members = { "Actual", "Budget" }, default = "Budget" })
    local cube = ws:cube("versions", { dimensions = "version", measures = "v" })
    cube:set("v", {}, 3)
    assert.equal("Budget=3", by(cube, "version"))
  end)

  it("is followed by loads in each mode", function()
    local function load(mode, where)
      plan:set("v", JANUARY, 1)
      plan:load(rows "time item v; 2024-01 P 5", { mode = mode, where = where, measures = "v" })
      return cells(plan)
    end
    assert.equal("01/P=6 02/P=300 03/Q=500", load "add")
    assert.equal("01/P=5 02/P=300 03/Q=500", load "update")
    assert.equal("01/P=5 03/Q=500", load("replace", { item = "P" }))
  end)

  it("refuses a total that is empty or not summed", function()
    refused(function() plan:set("v", { time = "2025" }, 9) end, "empty")
    refused(function() plan:set("price", { time = "2024" }, 9) end, "price")
  end)
end)

describe("scale", function()
  before_each(open)

  it("multiplies the leaves that have a value, exactly", function()
    assert.equal(2, plan:scale("v", { item = "P" }, 1.1))
    assert.equal("01/P=220 02/P=330 03/Q=500", cells(plan))
    assert.equal(0, plan:scale("v", { time = "2025" }, 2))
  end)

  it("minds no sign", function()
    local ledger = planning.ledger(ws)
    assert.equal(4, ledger:scale("v", { account = "Profit" }, 2))
    assert.equal("Profit=80 Sales=200 Costs=120 Rent=40 Pay=80 Staff=14", by(ledger, "account"))
  end)

  it("takes an average only where each leaf has one fact", function()
    refused(function() plan:scale("price", {}, 2) end, "price")
    plan:scale("price", { item = "Q" }, 2)
    assert.equal("01/P=2 02/P=2 03/Q=8", cells(plan, "price"))
  end)

  it("takes a maximum of several facts", function()
    local peaks = ws:cube("peaks", { dimensions = "item", measures = { { "v", aggregate = "max" } } })
    peaks:load(rows "item v; P 1; P 4; Q 2")
    peaks:scale("v", {}, 3)
    assert.equal("P=12 Q=6", by(peaks, "item"))
  end)
end)

describe("copy", function()
  before_each(open)

  it("fills one slice from another", function()
    assert.equal(3, plan:copy("v", { time = "2025" }, 'ago(v, "year") * 1.5'))
    assert.equal(LOADED .. " 2025-01/P=300 2025-02/P=450 2025-03/Q=750", cells(plan))
  end)

  it("reads before it writes, and clears where the formula is empty", function()
    plan:copy("v", {}, "lag(v)")
    assert.equal("02/P=200 03/P=300 04/Q=500", cells(plan))
  end)

  it("fills every leaf with a constant", function()
    assert.equal(3, plan:copy("v", { time = "2024-Q2", item = "R" }, "2"))
    assert.equal(LOADED .. " 04/R=2 05/R=2 06/R=2", cells(plan))
  end)
end)

describe("every write", function()
  before_each(open)

  for method, argument in pairs { set = 1, scale = 2, copy = "v", spread = 3 } do
    it(("refuses, as %s, what is not stored"):format(method), function()
      plan:calc("double", "2 * v")
      ws.dimensions.item:calc("Gap", "P - Q")
      ws.dimensions.item:group("Both", { "P", "R" })
      local seen =
        ws:cube("seen", { dimensions = "item", measures = { { "kinds", aggregate = "distinct", of = "item" } } })
      refused(function() seen[method](seen, "kinds", { item = "P" }, argument) end, "kinds")
      for _, measure in ipairs { "double", "n", "missing" } do
        refused(function() plan[method](plan, measure, JANUARY, argument) end, ('"%s"'):format(measure))
      end
      for _, item in ipairs { "Gap", "Both", "Missing" } do
        refused(function() plan[method](plan, "v", { time = "2024-01", item = item }, argument) end, item)
      end
    end)
  end

  it("refuses what is not a finite number or a formula", function()
    for _, value in ipairs { "many", true, 0 / 0, math.huge } do
      refused(function() plan:set("v", JANUARY, value) end, "number")
      refused(function() plan:scale("v", JANUARY, value) end, "number")
      refused(function() plan:spread("v", JANUARY, value) end, "number")
    end
    refused(function() plan:copy("v", {}, "missing + 1") end, "missing")
  end)

  it("leaves summaries serving", function()
    plan:summarize { "time.year", "item.kind" }
    plan:set("v", JANUARY, 1)
    plan:scale("v", { item = "Q" }, 2)
    plan:set("v", { time = "2025-01", item = "R" }, 5)
    plan:set("v", { time = "2024-02" }, nil)
    assert.equal("Food=1001 Tools=5", by(plan, "item.kind"))
    assert.is_table(plan:explain({ rows = "item.kind", measures = "v" }).summary)
    plan:set("v", { item = "Food" }, nil)
    assert.equal("Tools=5", by(plan, "item.kind"))
  end)
end)

describe("a transaction", function()
  it("takes back the members that were found in it, though others get their places", function()
    local cube = require("spec.fixtures.shops").over(ws, {}, "d v; a 1")
    local kept = ws.dimensions.d:member "a"
    local lost = cube:try(function()
      cube:load({ { d = "b", v = 2 } }, { mode = "add" })
      return ws.dimensions.d:member "b"
    end)
    cube:load({ { d = "c", v = 4 } }, { mode = "add" })
    assert.same({ 1, 4 }, { cube:get("v", { d = kept }), cube:get("v", { d = ws.dimensions.d:member "c" }) })
    assert.error_matches(function() cube:get("v", { d = lost }) end, '"b" has been taken back')
  end)

  before_each(open)

  it("passes on arguments and results, and keeps its writes", function()
    local function write(value) return plan:set("v", JANUARY, value), nil, "done" end
    assert.same({ 1, nil, "done", n = 3 }, table.pack(ws:transaction(write, 7)))
    assert.equal(807, plan:get("v", {}))
  end)

  it("takes back facts, members, definitions, summaries and scenarios on an error", function()
    local kept = ws:scenario "kept"
    kept.cubes.plan:set("v", JANUARY, 1)
    refused(function()
      ws:transaction(function()
        plan:scale("v", {}, 10)
        ws.dimensions.item:load(rows "kind item; Tools Q; Toys S")
        plan:load(rows "time item v price; 2024-05 S 1 1", { mode = "add" })
        plan:calc("double", "2 * v")
        plan:summarize { "item.kind" }
        planning.ledger(ws)
        kept:merge { prefer = "scenario" }
        kept:drop()
        ws:scenario "new"
        error "changed my mind"
      end)
    end, "changed my mind")
    assert.same({}, plan:summaries())
    assert.is_nil(ws.scenarios.new)
    assert.equal("Food=801", by(kept.cubes.plan, "item.kind"))
  end)

  it("nests, and passes on the error itself", function()
    local problem = {}
    ws:transaction(function()
      plan:set("v", JANUARY, 1)
      local _, caught = pcall(ws.transaction, ws, function()
        plan:scale("v", {}, 2)
        error(problem)
      end)
      assert.equal(problem, caught)
    end)
    assert.equal("01/P=1 02/P=300 03/Q=500", cells(plan))
  end)

  it("is always taken back by try", function()
    local tried = plan:try(function()
      ws:transaction(function() plan:scale("v", {}, 2) end)
      return plan:get("v", {})
    end)
    assert.equal(2000, tried)
    assert.equal(LOADED, cells(plan))
  end)

  it("needs a function", function()
    refused(function() ws:transaction "soon" end, "function")
    refused(function() plan:try() end, "function")
  end)
end)
