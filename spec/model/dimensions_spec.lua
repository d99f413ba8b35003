local cuboid = require "cuboid"
local refusals = require "spec.fixtures.refusals"
local shops = require "spec.fixtures.shops"
local tables = require "spec.fixtures.tables"

local by, keys, rows = tables.by, tables.keys, tables.rows

describe("a dimension", function()
  local ws
  before_each(function() ws = cuboid.open() end)

  describe("with levels", function()
    it("describes its members", function()
      shops.sales(ws)
      local store = ws.dimensions.store
      local point = store:member "Point"
      assert.same({ "s2", "Point", "store" }, { point.key, point.label, point.level })
      assert.same({ "CA", "Richmond", "s2" }, point.path)
      assert.equal("Kiosk", point.attributes.type)
      assert.equal("Richmond Fresno", keys(point.parent.parent.children))
      assert.is_nil(store:member("CA").parent)
      assert.equal("Seattle Richmond Fresno Richmond", keys(store:members "city"))
      assert.equal("s1 s2 s3 s4 s5", keys(store:members()))
    end)

    it("takes keys as text", function()
      local facts = { { d = "01", v = 1 }, { d = 1, v = 2 }, { d = 1.0, v = 4 }, { d = "1", v = 8 } }
      assert.equal("01=1 1=14", by(shops.over(ws, {}, facts), "d"))
    end)

    it("prefers a key to a label", function()
      local definition = { source = rows "id name; a b; b a", levels = { { "item", key = "id", label = "name" } } }
      assert.equal(1, shops.over(ws, definition, "id v; a 1; b 2"):get("v", { d = "a" }))
    end)

    it("adds up at every level when ragged, skipping or holding facts on parents", function()
      local source = rows "land state city; US CA LA; IL _ Haifa; VA _ _"
      local definition = { source = source, levels = { "land", "state", "city" } }
      local cube = shops.over(ws, definition, "city v; LA 1; Haifa 2; VA 4; US 8; CA 16")
      assert.equal("US=25 IL=2 VA=4", by(cube, "d.land"))
      assert.equal("US=8 CA=17 Haifa=2 VA=4", by(cube, "d.state"))
      assert.equal("US=8 CA=16 LA=1 Haifa=2 VA=4", by(cube, "d.city"))
      assert.equal(8, cube:get("v", { d = cuboid.own "US" }))
    end)

    it("joins a snowflake", function()
      local cube = shops.over(ws, {
        source = rows "item kind_id; pen 1; ink 2; gum _",
        join = {
          { rows "id kind aisle; 2 Refills 7; 1 Tools 7", on = { "kind_id", "id" } },
          { rows "aisle floor; 7 Upper", on = "aisle" },
        },
        levels = { "floor", "kind", "item" },
      }, "item v; pen 1; ink 2; gum 4")
      assert.equal("Upper=3 gum=4", by(cube, "d.floor"))
      assert.equal("Tools=1 Refills=2 gum=4", by(cube, "d.kind"))
    end)

    it("orders numbers by value, and then text by its bytes", function()
      local source = rows "item place; a x; b 10; c Z; d 9"
      assert.equal("d b c a", keys(ws:dimension("d", { source = source, levels = "item", order = "place" }):members()))
    end)

    it("passes an attribute of a level down", function()
      local source = rows "land city coin; CH Bern franc; AT Graz euro; IT Rome euro"
      local definition = { source = source, levels = { "land", "city" }, attributes = { "coin", level = "land" } }
      local cube = shops.over(ws, definition, "city v; Bern 1; Graz 2; Rome 4; IT 8")
      assert.equal("franc=1 euro=14", by(cube, "d.coin"))
    end)

    it("puts what a hierarchy does not hold after its members", function()
      local cube = shops.over(ws, {
        source = rows "family pack item; Drink can Beer; Drink box Juice; Food can Beans",
        levels = { "family", "item" },
        hierarchies = { packaging = { "pack", "item" } },
      }, "item v; Drink 8; Beer 1; Juice 2; Beans 4")
      assert.equal("can=5 box=2 Drink=8", by(cube, "d.pack"))
      assert.equal("Drink=1 Food=4", by(cube, "d.family", { d = "can" }))
    end)
  end)

  it('from the facts makes each path a member, and a blank row the member ""', function()
    local cube = shops.over(ws, { levels = { "state", "city" } }, "state city v; VA Salem 1; OR Salem 2; _ _ 4")
    assert.equal("Salem=1 Salem=2 =4", by(cube, "d.city"))
    assert.equal(2, cube:get("v", { d = cuboid.path("OR", "Salem") }))
  end)

  it("with a default shows it unless it is mentioned", function()
    local cube = shops.over(ws, { members = { "Actual", "Budget" }, default = "Actual" }, "d v; Actual 1; Budget 2")
    assert.equal(1, cube:get("v", {}))
    assert.equal(3, cube:get("v", { d = cuboid.all }))
    assert.equal("Actual=1 Budget=2", by(cube, "d"))
  end)

  describe("of parents and children", function()
    it("signs what lies below the member asked for", function()
      local ledger = shops.ledger(ws)
      assert.equal("Profit=45 Sales=100 Costs=55 Rent=30 Wear=20 Staff=4 Tax=10", by(ledger, "account"))
      assert.equal(40, ledger:get("v", {}))
      assert.equal(55, ledger:get("v", { account = { "Costs" } }))
    end)

    it("signs any other selection up to its nearest common ancestor", function()
      local ledger = shops.ledger(ws)
      assert.equal(50, ledger:get("v", { account = { "Rent", "Wear" } }))
      assert.equal("Profit=70 Sales=100 Costs=30 Rent=30", by(ledger, "account", { account = { "Sales", "Rent" } }))
      assert.equal("sum=5 cash=70 book=-25 memo=4", by(ledger, "account.type"))
    end)

    it("only leaves ~ members out of other aggregates", function()
      local ledger = shops.ledger(ws)
      assert.same({ { v = 40, low = 5, n = 5 } }, ledger:query({}):records())
      assert.equal(4, ledger:get("low", { account = "Staff" }))
    end)

    it("takes 0 for a parent if it is a member", function()
      local dimension = ws:dimension("d", { source = rows "id up; 0 _; 1 0", key = "id", parent = "up" })
      assert.equal("0", dimension:member(1).parent.key)
    end)
  end)

  describe("loaded again", function()
    it("adds, moves and relabels, and keeps what the source leaves out", function()
      local sales, store = shops.sales(ws), ws.dimensions.store
      local report = store:load(rows "state city id name; CA Fresno s6 New; CA Fresno s2 Moved")
      assert.same({ read = 2, added = 1 }, report)
      assert.equal("s2 s3 s6", keys(store:member("Fresno").children))
      assert.equal("Kiosk", store:member("Moved").attributes.type)
      assert.equal("Seattle=9 Fresno=38 Richmond=16", by(sales, "store.city"))
    end)

    it("moves a parent, with its own facts, when all its children move", function()
      local definition = { source = rows "state city shop; A x 1; B y 2", levels = { "state", "city", "shop" } }
      local cube = shops.over(ws, definition, "shop v; 1 1; 2 2; x 4")
      ws.dimensions.d:load(rows "state city shop; B x 1")
      assert.equal("B=7", by(cube, "d.state"))
      assert.equal("x=5 y=2", by(cube, "d.city"))
    end)

    it("is all or nothing", function()
      shops.ledger(ws)
      local account = ws.dimensions.account
      refusals.of_data(ws, function() account:load(rows "id up; Fees Costs; Profit Rent") end, "Profit")
      refusals.of_data(ws, function() account:load(rows "id up; Rent Sales; Fees Nowhere") end, "Nowhere")
    end)
  end)

  it("may be defined again only in the same way", function()
    local first = ws:dimension("d", { members = { "a", "b" } })
    assert.equal(first, ws:dimension("d", { members = { "a", "b" } }))
    refusals.of_call(ws, function() ws:dimension("d", { members = { "a" } }) end, '"d"')
  end)

  for problem, case in pairs {
    ["a leaf under two parents"] = { "pen", { source = rows "box item; x pen; y pen", levels = { "box", "item" } } },
    ["a leaf with two labels"] = { "pen", { source = rows "id n; pen A; pen B", levels = { "id", label = "n" } } },
    ["two values of an attribute"] = { "pen", { source = rows "id a; pen A; pen B", levels = "id", attributes = "a" } },
    ["a cycle"] = { "hen", { source = rows "id up; hen egg; egg hen", key = "id", parent = "up" } },
    ["an unknown parent"] = { "egg", { source = rows "id up; hen egg", key = "id", parent = "up" } },
    ["a bad sign"] = { "plus", { source = rows "id up s; hen _ plus", key = "id", parent = "up", sign = "s" } },
    ["a missing column"] = { "brand", { source = rows "item; pen", levels = { "brand", "item" } } },
    ["an unknown default"] = { "Plan", { members = { "Actual" }, default = "Plan" } },
    ["a join with no match"] = {
      "k9",
      { source = rows "id k; a k9", join = { { rows "k n; k1 x", on = "k" } }, levels = { "n", "id" } },
    },
    ["a join with two matches"] = {
      "k1",
      { source = rows "id k; a k1", join = { { rows "k n; k1 x; k1 y", on = "k" } }, levels = { "n", "id" } },
    },
  } do
    it("is refused for " .. problem, function()
      refusals.of_data(ws, function() ws:dimension("d", case[2]) end, case[1])
    end)
  end
end)
