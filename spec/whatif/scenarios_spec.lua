local planning = require "spec.fixtures.planning"
local refusals = require "spec.fixtures.refusals"
local tables = require "spec.fixtures.tables"

local by, cells, rows, show = tables.by, planning.cells, tables.rows, tables.show
local LOADED = "01/P=200 02/P=300 03/Q=500"
local JANUARY, FEBRUARY = { time = "2024-01", item = "P" }, { time = "2024-02", item = "P" }

local ws, plan, high, mine

local function open()
  ws, plan = planning.open()
  high = ws:scenario "high"
  mine = high.cubes.plan
end

local function refused(...)
  local before = cells(mine)
  local message = refusals.of_call(ws, ...)
  assert.equal(before, cells(mine))
  return message
end

describe("a scenario", function()
  before_each(open)

  it("is found by its name, which is unique", function()
    local higher = high:scenario "higher"
    assert.equal(high, ws:scenario "high")
    assert.equal(higher, high:scenario "higher")
    assert.equal(higher, ws.scenarios.higher)
    assert.equal("higher", higher.name)
    assert.equal(high, higher.parent)
    assert.equal(ws.dimensions.item, higher.dimensions.item)
    refused(function() higher:scenario "high" end, "high")
    refused(function() ws:scenario "base" end, "base")
    refused(function() ws:scenario() end, "name")
  end)

  it("leaves its parent alone, and follows it where it has not written", function()
    mine:set("v", JANUARY, 1)
    mine:set("v", FEBRUARY, nil)
    local higher = high:scenario("higher").cubes.plan
    higher:scale("v", { item = "P" }, 5)
    assert.equal(LOADED, cells(plan))
    plan:scale("v", {}, 2)
    plan:load(rows "time item v price; 2024-02 P 1 1; 2024-04 R 9 1", { mode = "add" })
    assert.equal("01/P=1 03/Q=1000 04/R=9", cells(mine))
    assert.equal("01/P=5 03/Q=1000 04/R=9", cells(higher))
  end)

  it("follows new cubes and moved members", function()
    mine:set("v", JANUARY, 1)
    ws.dimensions.item:load(rows "kind item; Tools P")
    planning.ledger(ws)
    assert.equal("Food=500 Tools=301", by(mine, "item.kind"))
    assert.equal(40, high.cubes.ledger:get("v", {}))
  end)

  it("is served by the base's summaries", function()
    plan:summarize { "item.kind" }
    mine:scale("v", { item = "P" }, 2)
    assert.equal("Food=1500", by(mine, "item.kind"))
    assert.is_table(mine:explain({ rows = "item.kind", measures = "v" }).summary)
  end)

  it("loads updates alone, summing the rows of a cell", function()
    local update = rows "time item v; 2024-01 P 1; 2024-01 P 2; 2024-02 P _"
    mine:load(update, { mode = "update", measures = "v" })
    assert.equal("01/P=3 03/Q=500", cells(mine))
    assert.equal(LOADED, cells(plan))
    refused(function() mine:load(update, { mode = "update", measures = "price", map = { price = "v" } }) end, "several")
    refused(function() mine:load(update, { mode = "add", measures = "v" }) end, "update")
    refused(function() mine:load(update, { mode = "replace", where = {}, measures = "v" }) end, "update")
  end)

  it("overrides formulas for itself and its children, until it is merged", function()
    plan:calc("tax", "0.1 * v")
    plan:calc("net", "v - tax")
    mine:model "tax = 0.25 * v"
    assert.equal(750, high:scenario("higher").cubes.plan:get("net", {}))
    assert.equal(900, plan:get("net", {}))
    high:merge()
    assert.equal(750, plan:get("net", {}))
  end)

  it("reads other cubes in itself", function()
    ws:cube("costs", { dimensions = "item", measures = "each" }):load(rows "item each; P 1; Q 2")
    plan:calc("cost", "v * costs.each", { at = "leaves" })
    high.cubes.costs:set("each", { item = "Q" }, 3)
    assert.same({ 1500, 2000 }, { plan:get("cost", {}), mine:get("cost", {}) })
  end)

  it("undoes writes, loads and resets", function()
    mine:set("v", JANUARY, 1)
    mine:load(rows "time item v; 2024-02 P 2", { mode = "update", measures = "v" })
    high:reset()
    for _, expected in ipairs { LOADED, "01/P=1 02/P=2 03/Q=500", "01/P=1 02/P=300 03/Q=500" } do
      assert.equal(expected, cells(mine))
      assert.is_true(high:undo())
    end
    assert.equal(LOADED, cells(mine))
    assert.is_false(high:undo())
  end)

  it("undoes 16 writes and no more", function()
    for value = 1, 20 do
      mine:set("v", JANUARY, value)
    end
    repeat
    until not high:undo()
    assert.equal(4, mine:get("v", JANUARY))
  end)

  it("is dropped after its children, and then refuses all use", function()
    local higher = high:scenario "higher"
    local cube = higher.cubes.plan
    refused(function() high:drop() end, "higher")
    higher:drop()
    assert.is_nil(ws.scenarios.higher)
    for _, method in ipairs { "diff", "merge", "reset", "undo", "drop" } do
      refused(function() higher[method](higher) end, "dropped")
    end
    refused(function() higher:scenario "highest" end, "dropped")
    refused(function() cube:get("v", {}) end, "dropped")
    refused(function() cube:set("v", JANUARY, 1) end, "dropped")
    assert.equal(LOADED, cells(ws:scenario("higher").cubes.plan))
  end)
end)

describe("a merge", function()
  before_each(function()
    open()
    mine:set("v", JANUARY, 1)
    mine:set("v", FEBRUARY, nil)
  end)

  it("writes into the parent, and leaves nothing to undo", function()
    high:merge()
    assert.equal("01/P=1 03/Q=500", cells(plan))
    assert.is_false(high:undo())
    plan:set("v", JANUARY, 2)
    assert.equal("01/P=2 03/Q=500", cells(mine))
  end)

  it("goes no further than the parent", function()
    local higher = high:scenario "higher"
    higher.cubes.plan:scale("v", {}, 2)
    higher:merge()
    assert.equal("01/P=2 03/Q=1000", cells(mine))
    assert.equal(LOADED, cells(plan))
  end)

  it("is shown beforehand by diff", function()
    plan:set("v", JANUARY, 7)
    mine:set("v", JANUARY, 2)
    local lines = { "time,item,v,v base,v difference,v conflict", "2024-01,P,2,7,-5,1", "2024-02,P,,300,-300,", "" }
    assert.equal(table.concat(lines, "\n"), high:diff():csv())
  end)

  it("is shown one cube at a time", function()
    planning.ledger(ws)
    high.cubes.ledger:set("v", { account = "Rent" }, 25)
    assert.equal("Rent=5", show(high:diff "ledger", "v difference", "account"))
    refused(function() high:diff() end, "ledger", "plan")
    refused(function() high:diff "missing" end, "missing")
  end)

  it("lists its conflicts", function()
    plan:scale("v", {}, 2)
    refused(function() high:merge() end, "2024-01", "2024-02", "prefer")
    refused(function() high:merge { prefer = "mine" } end, "prefer")
  end)

  it("has no conflict where the parent came to agree, or changed back", function()
    plan:set("v", JANUARY, 1)
    plan:set("v", FEBRUARY, 9)
    plan:set("v", FEBRUARY, 300)
    high:merge()
    assert.equal("01/P=1 03/Q=500", cells(plan))
  end)

  for prefer, expected in pairs { scenario = "01/P=1 03/Q=500", base = "01/P=7 03/Q=500" } do
    it("may prefer the " .. prefer, function()
      plan:set("v", JANUARY, 7)
      high:merge { prefer = prefer }
      assert.equal(expected, cells(plan))
      assert.equal(expected, cells(mine))
    end)
  end
end)

describe("scenarios side by side", function()
  before_each(function()
    open()
    mine:set("v", { item = "P" }, 100)
    mine:set("v", { time = "2024-01", item = "R" }, 900)
  end)

  local function compared(request)
    request.rows, request.measures = "item", "v"
    request.scenarios = request.scenarios or { "base", "high" }
    return show(plan:query(request), "v", "item", "scenario")
  end

  it("are never totalled", function()
    local totals = "*/base=1000 */high=1500 "
    assert.equal(totals .. "P/base=500 P/high=100 Q/base=500 Q/high=500 R/high=900", compared { totals = true })
  end)

  it("show differences from the first", function()
    local expected = "P/base=500 P/high=100 P/high - base=-400 R/high=900 R/high - base=900"
    assert.equal(expected, compared { differences = true, where = { item = { "P", "R" } } })
  end)

  it("are ranked by the first", function()
    assert.equal("R/high=900", compared { scenarios = { "high", "base" }, top = 1 })
    assert.equal("P/base=500 P/high=100 Q/base=500 Q/high=500", compared { having = "v > 400" })
  end)

  it("must exist", function()
    refused(function() plan:query { scenarios = { "base", "low" } } end, "low")
    refused(function() plan:query { differences = true } end, "scenarios")
  end)
end)
