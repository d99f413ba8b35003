-- A parent has an own leaf only where it has facts, and that differs among cubes, scenarios and live sources.
local cuboid = require "cuboid"
local databases = require "spec.fixtures.databases"
local files = require "spec.fixtures.files"
local rows = require("spec.fixtures.tables").rows

local LEAVES = { at = "leaves" }
local BY_PREDICATE, BUT_FUEL = { account = function(key) return key ~= "fuel" end }, { account = { except = "fuel" } }

---Each record as its keys and values, in the order of these names.
local function shown(grid, ...)
  local lines = {}
  for i, record in ipairs(grid:records()) do
    local parts = {}
    for j, name in ipairs { ... } do
      parts[j] = tostring(record[name] or "_")
    end
    lines[i] = table.concat(parts, " ")
  end
  return table.concat(lines, "; ")
end

local function attach(cube, columns, covers, measures)
  local url = databases.sqlite("create table t as select " .. columns .. ";")
  cube:attach(cuboid.sql(url, "select * from t"), { covers = covers, measures = measures })
  return url:match ":(.*)"
end

describe("a parent's own leaf", function()
  local ws, ledger, budget
  before_each(function()
    ws = cuboid.open()
    local source = rows "id up sign; all _ +; rent all -; fuel all +"
    ws:dimension("account", { source = source, key = "id", parent = "up", sign = "sign" })
    ws:dimension("year", { members = { "past", "now" } })
    ledger = ws:cube("ledger", { dimensions = { "account", "year" }, measures = "v" })
    ledger:load(rows "id year v; rent past 1; fuel past 2")
    budget = ws:cube("budget", { dimensions = "account", measures = "b" })
  end)
  after_each(files.remove_all)

  describe("in a scenario that is compared", function()
    before_each(
      function() ws:scenario("plan").cubes.ledger:set("v", { account = cuboid.own "all", year = "past" }, 10) end
    )
    local SIDES = { "base", "plan" }

    it(
      "is offered to a predicate",
      function() assert.equal("1; 9", shown(ledger:query { where = BY_PREDICATE, scenarios = SIDES }, "v")) end
    )

    it("gives the others their values in its row", function()
      local grid = ledger:query { rows = "account", where = BUT_FUEL, scenarios = SIDES, differences = true }
      assert.equal("all -1; all 9; all 10; rent 1; rent 1; rent 0", shown(grid, "account", "v"))
    end)

    it("is not lost among the empty positions", function()
      local where = { account = cuboid.own "all" }
      local grid = ledger:query { rows = "account", where = where, scenarios = SIDES, empty = true }
      assert.equal("all base _; all plan 10", shown(grid, "account", "scenario", "v"))
    end)
  end)

  describe("in a cube that a formula reads", function()
    before_each(function() budget:load(rows "id b; all 10; rent 5") end)
    local PAST = { year = "past" }

    it("is offered to a predicate", function()
      ledger:calc("planned", "budget.b")
      assert.equal(10 - 5, ledger:get("planned", BY_PREDICATE))
    end)

    it("is a leaf of that formula, and of none beside it", function()
      ledger:calc("planned", "budget.b", LEAVES)
      ledger:calc("padded", "v + 100", LEAVES)
      assert.equal(-101 + 102, ledger:get("padded", PAST))
      assert.equal("5 1", shown(ledger:query { where = PAST }, "planned", "padded"))
    end)

    it("is filled by it, and by the formulas that it names", function()
      ledger:model "uplift = 2\nraised = budget.b * uplift\npadded = budget.b * v + 100"
      local grid = ledger:query { where = PAST }
      assert.equal("0 10 95", shown(grid, "uplift", "raised", "padded"))
    end)

    it("raises the ancestor that a formula at the leaves is signed up to", function()
      ledger:calc("planned", "budget.b", LEAVES)
      local where = { account = BUT_FUEL.account, year = "past" }
      assert.equal("1 5", shown(ledger:query { where = where }, "v", "planned"))
    end)

    it("gives this cube its values in that row", function()
      ledger:calc("gap", "budget.b - v")
      local grid = ledger:query { rows = "account", where = BUT_FUEL }
      assert.equal("all -1 6; rent 1 4", shown(grid, "account", "v", "gap"))
    end)
  end)

  it("gives a cube that a formula reads its values in that row", function()
    budget:load(rows "id b; rent 5")
    ledger:set("v", { account = cuboid.own "all", year = "past" }, 10)
    ledger:calc("planned", "budget.b")
    assert.equal("all -5; rent 5", shown(ledger:query { rows = "account", where = BUT_FUEL }, "account", "planned"))
  end)

  it("is signed in each cube as that cube's own query signs it", function()
    ws.dimensions.account:add_attribute("kind", rows "id up kind; all _ fixed; rent all fixed; fuel all variable")
    budget:load(rows "id b; all 10; rent 4")
    ledger:calc("planned", "budget.b")
    local grid = ledger:query { rows = "account.kind" }
    assert.equal("fixed 1 6; variable 2 _", shown(grid, "account.kind", "v", "planned"))
  end)

  it("has a value of a formula at totals in another cube", function()
    budget:calc("factor", "b or 2")
    ledger:set("v", { account = cuboid.own "all", year = "past" }, 10)
    ledger:calc("scaled", "v * budget.factor", LEAVES)
    assert.equal(2 * (10 - 1 + 2), ledger:get("scaled", {}))
  end)

  it("is not cleared by a spread whose total would then change its sign", function()
    budget:load(rows "id b; all 10; rent 5")
    local function spread() budget:spread("b", BUT_FUEL, 7, { basis = 'ledger.v[year = "past"]' }) end
    assert.error_matches(spread, "changes its total's signs")
    assert.equal(10 - 5, budget:get("b", BUT_FUEL))
  end)

  it("is no period of a spread", function()
    ws:calendar("time", { from = "2024-01-01", to = "2024-03-31", grain = "month" })
    local plan = ws:cube("plan", { dimensions = "time", measures = "x" })
    plan:load(rows "time x; 2024-Q1 5")
    plan:spread("x", { time = "2024" }, 70, { method = "growth", rate = 1 })
    assert.equal("2024-01 10; 2024-02 20; 2024-03 40", shown(plan:query { rows = "time" }, "time", "x"))
  end)

  it("counts in a cube of another grain", function()
    ws:calendar("time", { from = "2023-01-01", to = "2024-12-31" })
    local function cube(name, level)
      return ws:cube(name, { dimensions = { { "time", level = level } }, measures = "x" })
    end
    local months = cube("months", "month")
    cube("quarters", "quarter"):load(rows "time x; 2023-Q1 1; 2024 20")
    cube("days", "day"):load(rows "time x; 2023-01-05 1; 2024-Q2 300")
    months:calc("coarse", "quarters.x")
    months:calc("fine", "days.x")
    assert.equal(21, months:get("coarse", { time = { from = "2023-01", to = "2024-12" } }))
    assert.equal(1, months:get("coarse", { time = cuboid.own "2023-Q1" }))
    assert.equal(301, months:get("fine", { time = function() return true end }))
  end)

  describe("in a live source that the query does not read", function()
    local path
    before_each(function() path = attach(ledger, "'all' as id, 'now' as year, 10 as v", { year = "now" }) end)

    it(
      "raises the ancestor that a filter is signed up to",
      function() assert.equal(-1, ledger:get("v", { account = BUT_FUEL.account, year = "past" })) end
    )

    it("is filled by a formula", function()
      ledger:calc("padded", "v + 100", LEAVES)
      assert.equal(100 - 101 + 102, ledger:get("padded", { year = "past" }))
    end)

    it(
      "takes its part of a spread over every leaf",
      function() assert.equal(3, ledger:spread("v", { year = "past" }, 7, { method = "repeat" })) end
    )

    it("is not asked for where it cannot matter, or a pulled summary knows", function()
      ledger:calc("padded", "v + 100", LEAVES)
      local function sent(where) return #ledger:explain({ measures = "padded", where = where }).sql end
      assert.equal(0, sent { year = "past", account = { "rent", "fuel" } })
      assert.equal(1, sent { year = "past" })
      ledger:pull { { "account" } }
      os.remove(path)
      assert.equal(101, ledger:get("padded", { year = "past" }))
      assert.equal(1, ledger:get("v", { year = "past", account = function() return true end }))
    end)
  end)

  it("in another cube's live source is offered to a predicate", function()
    attach(budget, "'all' as id, 10 as b", { account = cuboid.own "all" })
    ledger:calc("planned", "budget.b")
    assert.equal(10, ledger:get("planned", BY_PREDICATE))
  end)
end)
