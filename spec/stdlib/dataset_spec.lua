local cuboid = require "cuboid"
local lists = require "spec.plain.lists"
local rows = require("spec.fixtures.tables").rows
local shops = require "spec.fixtures.shops"

local function shown(data, column)
  return table.concat(
    lists.map(data:rows(), function(row) return ("%s=%s"):format(row[1].key, row.values[column]) end),
    " "
  )
end

local function random_records(seed)
  math.randomseed(seed)
  local ws, facts = cuboid.open(nil, { block_rows = 16 }), {}
  ws:dimension("a", {})
  ws:dimension("x", {}) -- as a column is named too
  for i = 1, 300 do
    facts[i] =
      { a = "a" .. math.random(6), x = "b" .. math.random(40), v = math.random(-3, 9), w = math.random(99) / 4 }
    facts[i].v = math.random(5) > 1 and facts[i].v or nil
  end
  local cube = ws:cube("c", { dimensions = { "a", "x" }, measures = { "v", "w" } })
  cube:load(facts)
  local grid = cube:query { rows = "x", columns = "a", totals = true }
  return grid:dataset():keep { "w", x = "v" }, lists.filter(grid:records(), function(r) return r.a and r.x end)
end

describe("a dataset", function()
  for seed = 1, 5 do
    it("groups, joins, ranks and sorts as plain loops do, with seed " .. seed, function()
      local data, records = random_records(seed)
      local totals = data:group("a", { sum = "sum(x * w + k)", count = "count(x)", mean = "avg(x)" }, { k = 2 })
      local ranked = data:join(totals):rank("mid", "x", { by = "a" }):rank("first", "x", { by = "a", ties = "first" })
      local listed = ranked:rows()
      assert.equal(#records, #listed)
      for i, record in ipairs(records) do
        local sum, count, plain, above, tied, earlier = 0, 0, 0, 0, 0, 0
        for j, other in ipairs(records) do
          if other.a == record.a then
            sum, count, plain = sum + (other.v or 0) * other.w + 2, count + (other.v and 1 or 0), plain + (other.v or 0)
            above = above + (other.v and record.v and other.v > record.v and 1 or 0)
            tied, earlier =
              tied + (other.v == record.v and 1 or 0), earlier + (other.v == record.v and j < i and 1 or 0)
          end
        end
        local values = listed[i].values
        assert.same(
          { record.x, record.a, sum, count },
          { listed[i][1].key, listed[i][2].key, values.sum, values.count }
        )
        assert.near(plain / count, values.mean, 1e-12)
        assert.same(record.v and { above + (tied + 1) / 2, above + earlier + 1 } or {}, { values.mid, values.first })
      end
      local sorted = lists.filter(records, function(record) return record.v and record.v > 2 end)
      table.sort(sorted, function(a, b) return a.v > b.v or a.v == b.v and a.w < b.w end)
      local top = data:filter("x > least", { least = 2 }):sort({ "-x", "w" }, 7)
      assert.same({ 7, sorted[7].v, sorted[7].w }, { #top, top:value("x", 7), top:value("w", 7) })
      assert.equal(#records - #sorted, #data:join(data:filter "x > 2", "anti"))
    end)
  end

  it("adds up a tree only as its leaves or its signed parts", function()
    local ws = cuboid.open()
    local ledger = shops.ledger(ws)
    local data = ledger:query({ rows = "account", measures = "v" }):dataset()
    assert.error_matches(function() data:group({}, { total = "sum(v)" }) end, "count twice")
    assert.error_matches(function() ledger:copy("v", data, "v") end, "leaves or parts")
    assert.equal("Sales=100 Rent=30 Wear=20 Staff=4 Tax=10", shown(data:leaves "account", "v"))
    assert.equal("Sales=100 Costs=-5 Rent=-30 Wear=-20 Tax=-5", shown(data:parts "account", "v"))
    assert.equal("Costs=5 Rent=30 Wear=20", shown(data:parts("account", "Costs"), "v"))
  end)

  it("takes the parts of the member that its query selected", function()
    local ledger = shops.ledger(cuboid.open())
    local data = ledger:query({ rows = "account", measures = "v", where = { account = "Costs" } }):dataset()
    assert.equal("Costs=5 Rent=30 Wear=20", shown(data:parts "account", "v"))
    assert.equal("Costs=-5 Rent=-30 Wear=-20", shown(data:parts("account", "Profit"), "v"))
    assert.equal(3, ledger:copy("v", data:parts "account", "v * 2"))
    assert.equal(110, ledger:get("v", { account = "Costs" }))
  end)

  it("takes the parts of two trees, where some cancel", function()
    local ws = cuboid.open()
    for _, name in ipairs { "a", "b" } do
      ws:dimension(name, { source = rows "id up; top _; x top; y top", key = "id", parent = "up" })
    end
    local cube = ws:cube("c", { dimensions = { "a", "b" }, measures = "v" })
    cube:load(rows "a b v; x x 5; x y -5; y x 2", { map = { a = "a", b = "b" } })
    assert.equal("x=5 x=-5 y=2", shown(cube:query({ rows = { "a", "b" } }):dataset():parts("a"):parts "b", "v"))
  end)

  it("refuses parts that lack a parent, and to write signed ones", function()
    local ledger = shops.ledger(cuboid.open())
    local data = ledger:query({ rows = "account", measures = "v" }):dataset()
    assert.error_matches(function() data:filter("v ~= 55"):parts "account" end, "lost a parent")
    assert.error_matches(function() ledger:copy("v", data:parts "account", "v") end, "applied the signs")
  end)

  it("neither adds a group to its members, nor joins a level with the one above", function()
    local ws = cuboid.open()
    ws:dimension("shop", { source = rows "town id; Bern 1; Chur 2", levels = { "town", "id" } }):group("Both", { 1, 2 })
    local sales = ws:cube("sales", { dimensions = "shop", measures = "v" })
    sales:load(rows "id v; 1 1; 2 2")
    local data = sales:query({ rows = "shop", where = { shop = { 1, 2, "Both" } } }):dataset()
    assert.error_matches(function() data:group({}, { total = "sum(v)" }) end, "count twice")
    assert.equal(3, data:named("shop", { 1, 2.0 }):group({}, { total = "sum(v)" }):value "total")
    assert.equal(3, data:named("shop", "Both"):value "v")
    local towns = sales:query({ rows = "shop.town" }):dataset():keep { w = "v" }
    assert.error_matches(function() data:join(towns, "inner") end, "two levels")
    assert.error_matches(function() data:join(towns, "anti") end, "two levels")
    assert.error_matches(function() data:join(towns:grid()) end, "not a grid")
  end)

  it("still joins a member that has moved since, also from a snapshot", function()
    local ws = cuboid.open()
    local shop = ws:dimension("shop", { source = rows "town id; Bern a; Bern b; Chur c", levels = { "town", "id" } })
    ws:cube("sales", { dimensions = "shop", measures = "v" }):load(rows "id v; a 1; b 2; c 4")
    local function data(of) return of.cubes.sales:query({ rows = "shop" }):dataset() end
    local before, snapshot = data(ws), ws:snapshot()
    shop:load(rows "town id; Chur a")
    assert.equal("b=2 a=1 c=4", shown(data(ws):join(before:keep { w = "v" }), "w"))
    assert.equal("a=1 b=2 c=4", shown(data(snapshot):join(data(ws):keep { w = "v" }), "w"))
  end)

  it("joins by a level under either of its names, and not by two levels of one name", function()
    local ws = cuboid.open()
    ws:dimension("shop", { source = rows "town id; Bern a; Bern b", levels = { "town", "id" } })
    local sales = ws:cube("sales", { dimensions = "shop", measures = { "v", "w" } })
    sales:load(rows "id v w; a 1 10; b 2 20")
    local data = sales:query({ rows = "shop", measures = "v" }):dataset()
    local other = sales:query({ rows = "shop.id", measures = "w" }):dataset()
    assert.equal("a=10 b=20", shown(data:join(other, "inner"), "w"))
    assert.equal("a=1", shown(data:join(other:filter "w > 10", "anti"), "v"))
    local rents = ws:cube("rents", { dimensions = { { "shop", level = "town" } }, measures = "rent" })
    rents:load(rows "town rent; Bern 7")
    assert.error_matches(function() data:join(rents:query({ rows = "shop" }):dataset()) end, "another level")
  end)

  it("matches another workspace's members by their paths, and finds members by any name", function()
    local ws, other = cuboid.open(), cuboid.open()
    local sales = shops.sales(ws)
    other:dimension("store", { source = rows "state city; VA Norfolk; VA Richmond", levels = { "state", "city" } })
    local rents = other:cube("rents", { dimensions = "store", measures = "rent" })
    rents:load(rows "city rent; Norfolk 7; Richmond 9")
    local data = sales:query({ rows = "store.city", measures = "v" }):dataset()
    local joined = data:join(rents:query({ rows = "store.city" }):dataset())
    assert.equal("Seattle=nil Richmond=nil Fresno=nil Richmond=9", shown(joined, "rent"))
    ws.dimensions.store:label("Fresno", "Raisins")
    assert.equal("Richmond=2 Fresno=36 Richmond=16", shown(data:named("store.city", { "Richmond", "Raisins" }), "v"))
  end)

  it("refuses a name that no member has, and a sum across scenarios", function()
    local ws = cuboid.open()
    local sales = shops.sales(ws)
    ws:scenario("double").cubes[sales.name]:scale("v", {}, 2)
    local data = sales:query({ rows = "store.city", measures = "v", scenarios = { "base", "double" } }):dataset()
    local function total(some, formula) return some:group({}, { total = formula }):value "total" end
    assert.error_matches(function() data:named("store.city", "Frezno") end, "Frezno.*Fresno")
    local fresno = data:named("store.city", { "Frezno", "Fresno" }, { unknown = "skip" })
    assert.error_matches(function() total(fresno, "sum(v)") end, "several scenarios")
    assert.equal(54, total(fresno, "avg(v)"))
    assert.equal(72, total(fresno:named("scenario", "double"), "sum(v)"))
  end)

  it("is written into the cells that it names, as one step", function()
    local ws = cuboid.open()
    local sales, plan = shops.sales(ws), ws:scenario "plan"
    local data = sales:query({ rows = { "store", "time" }, measures = "v", where = { store = "WA" } }):dataset()
    assert.equal(2, plan.cubes.sales:copy("v", data, "if v > 1 then v * 10"))
    assert.same({ 134, 63 }, { plan.cubes.sales:get "v", sales:get "v" })
    plan:undo()
    assert.equal(63, plan.cubes.sales:get "v")
  end)

  it("refuses what would be ambiguous, and says why", function()
    local ws = cuboid.open()
    local sales = shops.sales(ws)
    sales:load(rows "time id v; 2024-01 s1 1", { mode = "add" })
    ws.dimensions.store:group("west", { "WA", "CA" })
    local data, facts = sales:query({ rows = "store", measures = "v" }):dataset(), sales:facts({}):dataset()
    local taken_back = sales:try(function()
      ws.dimensions.store:load(rows "state city id; WA Seattle s9")
      sales:set("v", { store = "s9", time = "2024-01" }, 1)
      return sales:query({ rows = { "store", "time" }, measures = "v" }):dataset()
    end)
    local grouped = sales:query({ rows = { "store", "time" }, measures = "v", where = { store = "west" } }):dataset()
    for message, call in pairs {
      ['did you mean "v"'] = function() data:filter "vv > 1" end,
      ["one of avg, count"] = function() data:group({}, { all = "v + 1" }) end,
      ["both datasets"] = function() data:join(data) end,
      ["group it first"] = function() data:keep({}):join(facts) end,
      ["several rows for one cell"] = function() sales:copy("v", facts, "v") end,
      ["lacks the leaves"] = function() sales:copy("v", data, "v") end,
      ["has lost members"] = function() sales:copy("v", taken_back, "v") end,
      ["is calculated"] = function() sales:copy("v", grouped, "v") end,
      ["a field and a column"] = function() data:keep({ store = "v" }):grid() end,
      ["with a colon"] = function() data.rows() end,
      ["empty value"] = function() data:compute("x", "nil"):outliers("v", { along = "x" }) end,
      ["several values in a period"] = function()
        local periods = sales:query({ rows = "time", empty = true }):dataset()
        facts:extrapolate("v", { periods = periods, history = 5, future = { 6 } })
      end,
    } do
      assert.error_matches(call, message, 1, true)
    end
    assert.equal(64, sales:get "v")
  end)
end)
