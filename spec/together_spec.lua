-- Examples of features that meet.
local cuboid = require "cuboid"
local databases = require "spec.fixtures.databases"
local files = require "spec.fixtures.files"
local tables = require "spec.fixtures.tables"

describe("features together:", function()
  local ws, sales
  before_each(function()
    ws = cuboid.open()
    ws:calendar("time", { from = "2024-01-01", to = "2024-01-31" })
    ws:dimension("shop", {
      source = { { zone = "west", shop = "Bern" }, { zone = "west", shop = "Sion" } },
      levels = { "zone", "shop" },
    })
    sales = ws:cube("sales", { dimensions = { "time", "shop" }, measures = "units" })
    sales:load { { time = "2024-01-01", shop = "Bern", units = 1 }, { time = "2024-01-02", shop = "Bern", units = 2 } }
  end)
  after_each(files.remove_all)

  local BERN = { time = "2024-01-01", shop = "Bern" }

  it("a scenario's cube that was first used in a failed change of the model is as good as any", function()
    for _, is_used_before in ipairs { true, false } do
      local plan, held = ws:scenario("plan " .. tostring(is_used_before)), nil
      sales:try(function()
        held = is_used_before and plan.cubes.sales
        sales:add_measure "spare"
        held = held or plan.cubes.sales
        held:set("spare", BERN, 5)
      end)
      held:set("units", BERN, 10)
      assert.same({ { units = 12 } }, plan.cubes.sales:query({}):records())
    end
  end)

  it("a scenario that a failed transaction wrote to and dropped comes back unwritten", function()
    local plan = ws:scenario "plan"
    sales:try(function()
      plan.cubes.sales:set("units", BERN, 10)
      plan:drop()
    end)
    assert.equal(3, plan.cubes.sales:get("units", {}))
  end)

  it("a model changes, and is saved, after a source is attached under a scenario's single writes", function()
    local plan = ws:scenario "plan"
    plan.cubes.sales:set("units", BERN, 10)
    plan.cubes.sales:set("units", BERN, 20)
    local url = databases.sqlite "create table t as select '2024-01-09' as time, 'Sion' as shop, 100 as units;"
    sales:attach(cuboid.sql(url, "select * from t"), { covers = { shop = "Sion" } })
    ws:backup(files.workspace())
    sales:add_measure "spare"
    assert.equal(122, plan.cubes.sales:get("units", {}))
  end)

  it("a constant in a formula at the leaves drops nothing that another cube holds on a parent", function()
    ws:cube("budget", { dimensions = { "time", "shop" }, measures = "units" })
      :load { { time = "2024-01-01", shop = "west", units = 100 } }
    sales:calc("gap", "units - budget.units", { at = "leaves" })
    sales:calc("same", "units - budget.units + 0", { at = "leaves" })
    assert.same({ { gap = -97, same = -97 } }, sales:query({ measures = { "gap", "same" } }):records())
  end)

  it("a time function shows only where a leaf is selected", function()
    sales:calc("so_far", 'to_date(units, "month", "sum")')
    local grid = sales:query { rows = "time.weekday", measures = "so_far", where = { time = "2024-01-09" } }
    assert.same({ { ["time.weekday"] = "Tuesday", so_far = 3 } }, grid:records())
    assert.is_nil(sales:get("so_far", { time = "2024-01-09", ["time.month"] = { except = "2024-01" } }))
  end)

  it("a spread fills a parent's own leaf that has no facts yet", function()
    local own = { time = "2024-01-01", shop = cuboid.own "west" }
    for _, method in ipairs { "even", "repeat", "first" } do
      assert.equal(
        8,
        sales:try(function()
          assert.equal(1, sales:spread("units", own, 8, { method = method }))
          return sales:get("units", own)
        end)
      )
    end
  end)

  it("a stand-in that holds facts of a coarse cube cannot move below the cube's leaves", function()
    local rows = { { city = "Bern", outlet = "a" }, { city = "", outlet = "b" }, { city = "", outlet = "c" } }
    local outlets = ws:dimension("outlet", { source = rows, levels = { "city", "outlet" } })
    local rent = ws:cube("rent", { dimensions = { { "outlet", level = "city" } }, measures = "paid" })
    local function move(key) return outlets:load { { city = "Bern", outlet = key } } end
    rent:load { { outlet = "a", paid = 2 }, { outlet = "b", paid = 10 } }
    ws:scenario("plan").cubes.rent:set("paid", { outlet = "c" }, 1)
    assert.error_matches(function() move "b" end, '"b" of dimension "outlet" stands in at the level "city"')
    assert.error_matches(function() move "c" end, 'holds facts of cube "rent" in scenario "plan"')
    rent:drop_partition { outlet = "b" }
    move "b"
    rent:set("paid", { outlet = "Bern" }, 5)
    assert.equal(5, rent:get("paid", {}))
  end)

  it("a pulled summary is passed over once a leaf has become a parent", function()
    local rows = { { id = "a", up = "", sign = "-", kind = "x" } }
    local account =
      ws:dimension("account", { source = rows, key = "id", parent = "up", sign = "sign", attributes = "kind" })
    local ledger = ws:cube("ledger", { dimensions = "account", measures = "amount" })
    ledger:attach(cuboid.sql(databases.sqlite "", "select 'a' as account, 5 as amount"), { covers = {} })
    ledger:pull { { "account.kind" } }
    account:load { { id = "b", up = "a", sign = "+", kind = "y" }, { id = "c", up = "b", sign = "+", kind = "z" } }
    assert.equal(5, ledger:get("amount", { ["account.kind"] = { "x", "y" } }))
  end)

  it("members leave a cycle once one of them is defined anew", function()
    ws.dimensions.shop:model "Net = Bern - Levy\nLevy = 0.5 * Net"
    ws.dimensions.shop:calc("Levy", "Bern * 2")
    assert.equal(-3, sales:get("units", { shop = "Net" }))
    assert.error_matches(function() ws.dimensions.shop:calc("Levy", "Net") end, "leads back to itself")
  end)

  it("a cycle of linear members needs no solve order beside a linear measure", function()
    ws.dimensions.shop:model "Net = Bern - Levy\nLevy = 0.5 * Net"
    sales:calc("twice", "units * 2")
    assert.near(4, sales:get("twice", { shop = "Net" }), 1e-8)
  end)

  it("a summary by an attribute does not answer for one of the members that share a value", function()
    local rows = tables.rows "kind size; a small; b small; c large"
    ws:dimension("kind", { source = rows, levels = "kind", attributes = "size" })
    local stock = ws:cube("stock", { dimensions = "kind", measures = "v" })
    stock:load(tables.rows "kind v; a 1; b 2; c 4")
    stock:summarize { { "kind.size" } }
    assert.same({ 1, 6 }, { stock:get("v", { kind = "a" }), stock:get("v", { kind = { "b", "c" } }) })
  end)

  it("a scenario's cell keeps its value once the source under it is detached", function()
    local plan = ws:scenario("plan").cubes.sales
    sales:summarize { { "time.day", "shop" } }
    local rows = "select '2024-01-01' as time, 'Bern' as shop, 100 as units"
    sales:attach(cuboid.sql(databases.sqlite "", rows), { covers = {} })
    plan:scale("units", BERN, 5)
    sales:detach()
    assert.same({ 500, 502 }, { plan:get("units", BERN), plan:get("units", {}) })
  end)

  it("a write to a parent is not taken for one to its only leaf, where a source has facts on the parent", function()
    ws.dimensions.shop:load { { zone = "east", shop = "Chur" } }
    local rows = "select '2024-01-01' as time, 'east' as shop, 100 as units"
    sales:attach(cuboid.sql(databases.sqlite "", rows), { covers = { shop = { except = "Chur" } } })
    assert.error_matches(function() sales:set("units", { time = "2024-01-01", shop = "east" }, 5) end, "answers for")
  end)

  it("a mapping's row of blanks gives a parent no leaf of its own", function()
    local rows = "select '2024-01-01' as time, 'west' as shop, null as units"
    sales:mapping("feed", cuboid.sql(databases.sqlite "", rows), { mode = "add" })
    sales:refresh()
    sales:calc("more", "units + 1", { at = "leaves" })
    assert.equal(3, sales:get("more", { time = "2024-01-01" }))
  end)

  it("a group on an axis counts in no total, whatever another dimension is at", function()
    ws.dimensions.time:group("Start", { "2024-01-01", "2024-01-02" })
    ws.dimensions.shop:group("Both", { "Bern", "Sion" })
    for _, shop in ipairs { "Both", { "Both", "Sion" } } do
      local where = { time = { "2024-01-01", "Start" }, shop = shop }
      local grid = sales:query { rows = "time", where = where, totals = true }
      assert.equal("*=1 2024-01-01=1 Start=3", tables.show(grid, "units", "time"))
    end
    local where = { time = { "2024-01-01", "Start" }, shop = { "Bern", "Both" } }
    assert.equal(1, sales:query({ rows = "time", columns = "shop", where = where, totals = true })[1].units)
  end)

  it("a calculated member needs a solve order for a measure that only chooses the rows", function()
    ws.dimensions.shop:calc("Gap", "Sion / Bern")
    sales:calc("square", "units * units", { at = "totals" })
    local request = { rows = "shop", measures = "units", having = "square > 1", where = { shop = { "Bern", "Gap" } } }
    assert.error_matches(function() sales:query(request) end, "their order matters")
  end)

  it("a coarse cube reads what a finer one holds on a member of another hierarchy, outside every year", function()
    ws:calendar("books", { from = "2024-01-01", to = "2024-12-31", grain = "month", fiscal = { start = 7 } })
    ws:cube("budget", { dimensions = "books", measures = "v" }):load(tables.rows "books v; 2024-03 1; FY2025 10")
    local years = ws:cube("years", { dimensions = { { "books", level = "year" } }, measures = "w" })
    years:calc("v", "budget.v", { at = "leaves" })
    assert.equal("2024=1 FY2025=10", tables.by(years, "books"))
    assert.same({ 11, 10 }, { years:get("v", {}), years:get("v", { books = { except = "2024" } }) })
  end)

  it("a stepwise mean follows the hierarchy of the member that the entries of where name together", function()
    local plan = { { "time", "avg", stepwise = true } }
    local stock = ws:cube("stock", { dimensions = "time", measures = "v", plan = plan })
    stock:load(tables.rows "time v; 2024-01-01 10; 2024-01-02 20; 2024-01-08 60")
    assert.equal(37.5, stock:get("v", { time = "ISO2024" }))
    assert.equal(
      30,
      stock:get("v", { time = { "2024-01-01", "2024-01-02", "2024-01-08" }, ["time.iso_year"] = "ISO2024" })
    )
  end)

  it("a row of blanks on a parent makes no cell for a formula to fill", function()
    sales:load({ { time = "2024-01", shop = "Bern", units = "" } }, { mode = "add" })
    sales:calc("some", "units or 0")
    assert.equal(0, #sales:query { rows = "time.month", where = { time = cuboid.own "2024-01" } })
  end)

  it("a scenario that was read in a failed transaction follows the base as that was restored", function()
    local plan = ws:scenario("plan").cubes.sales
    sales:summarize { { "shop" } }
    plan:scale("units", BERN, 10)
    sales:try(function()
      sales:scale("units", {}, 100)
      assert.equal(210, plan:get("units", {}))
    end)
    plan:scale("units", { time = "2024-01-02" }, 10)
    assert.equal(30, plan:get("units", {}))
  end)

  it("a change is empty at a parent's own leaf, also inside a cycle over time", function()
    sales:load({ { time = "2024-01", shop = "Bern", units = 8 } }, { mode = "add" })
    sales:model "a = lag(a) + change(units) + 2 * units\nb = lag(c) + units\nc = change(b) + 2 * units"
    local own = { time = cuboid.own "2024-01", shop = "Bern" }
    assert.same({ 16, 16 }, { sales:get("a", own), sales:get("c", own) })
    local second = { time = "2024-01-02", shop = "Bern" }
    assert.same({ 8, 8 }, { sales:get("a", second), sales:get("c", second) })
  end)

  it("a formula at the leaves may not multiply totals unawares", function()
    for _, shape in ipairs { "cumulative(%s)", 'share(%s, "shop")', "(%s)[shop = all]" } do
      local function define() sales:calc("wrong", shape:format "units * units", { at = "leaves" }) end
      assert.error_matches(define, "reads a product of measures at a total")
    end
    sales:model 'ytd = cumulative(units * units, "sum")\nbern = (units * units)[shop = "Bern"]'
    local where = { time = "2024-01-02", shop = "Bern" }
    assert.same({ 1 + 4, 4 }, { sales:get("ytd", where), sales:get("bern", where) })
  end)

  it("the day that where names has a day before it, whatever the weekday on the axis", function()
    sales:calc("before", "lag(units)")
    local grid = sales:query { rows = "time.weekday", measures = "before", where = { time = "2024-01-02" } }
    assert.same({ { ["time.weekday"] = "Tuesday", before = 1 } }, grid:records())
  end)

  it("a formula reads a tree's attribute from the axis that shows it", function()
    local source = tables.rows "id up type; all _ mixed; rent all cost"
    ws:dimension("account", { source = source, key = "id", parent = "up", attributes = "type" })
    local ledger = ws:cube("ledger", { dimensions = "account", measures = "v" })
    ledger:load { { id = "rent", v = 3 } }
    ledger:calc("cost", 'if account.type == "cost" then v')
    local grid = ledger:query { rows = { "account.type", "account" }, measures = "cost" }
    assert.same({ "all", 3, "rent", 3 }, { grid[1].account, grid[1].cost, grid[2].account, grid[2].cost })
  end)

  it("a summary is pulled by two calendars, one much longer than the other", function()
    local other = cuboid.open(nil, { block_rows = 4 })
    other:calendar("due", { from = "1950-01-01", to = "2024-12-31" })
    other:calendar("year", { from = "2023-01-01", to = "2024-12-31", grain = "year" })
    local bills = other:cube("bills", { dimensions = { "due", "year" }, measures = "n" })
    local rows = "select '2024-12-0' || column1 as due, 2023 + column1 % 2 as year, column1 as n "
      .. "from (values (1), (2), (3), (4), (5), (6))"
    bills:attach(cuboid.sql(databases.sqlite "", rows), { covers = {} })
    bills:pull { { "due", "year" } }
    assert.equal(1 + 3 + 5, bills:get("n", { year = 2024 }))
  end)

  it("a calculated member needs its order beside a value that is the same at every member", function()
    ws.dimensions.shop:calc("Lead", "Bern - Sion")
    sales:calc("of_bern", 'units[shop = "Bern"]')
    assert.error_matches(function() sales:get("of_bern", { shop = "Lead" }) end, "their order matters")
  end)

  it("a source whose shop is a constant is read both by shop and in total", function()
    local rows = cuboid.sql(databases.sqlite "", "select '2024-01-09' as time, 100 as units")
    sales:attach(rows, { covers = { time = "2024-01-09" }, map = { shop = '"Sion"' } })
    sales:calc("whole", "units[shop = all]")
    sales:calc("of_sion", 'units[shop = "Sion"]')
    assert.same({ { whole = 103, of_sion = 100 } }, sales:query({ measures = { "whole", "of_sion" } }):records())
  end)

  it("a predicate is asked about a parent that has only live facts", function()
    local rows = "select '2024-01-01' as time, 'east' as shop, 100 as units"
    ws.dimensions.shop:load { { zone = "east", shop = "Chur" } }
    sales:attach(cuboid.sql(databases.sqlite "", rows), { covers = { shop = "east" } })
    assert.equal(103, sales:get("units", { shop = function(key) return key == "Bern" or key == "east" end }))
  end)

  it("a cycle over time reads a finer cube in the periods before those that are selected", function()
    ws:calendar("books", { from = "2024-01-01", to = "2024-06-30", grain = "month" })
    ws:cube("flows", { dimensions = "books", measures = "v" }):load(tables.rows "books v; 2024-02 1; 2024-05 10")
    local balance = ws:cube("balance", { dimensions = { { "books", level = "quarter" } }, measures = "w" })
    balance:model "cash = lag(cash) + flows.v"
    assert.equal(11, balance:get("cash", { books = "2024-Q2" }))
    balance:calc("step", "change(flows.v)")
    assert.equal(9, balance:get("step", { books = cuboid.own "2024-Q2" }))
  end)
end)
