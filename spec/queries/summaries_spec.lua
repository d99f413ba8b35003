local chain = require "spec.fixtures.chain"
local core = require "cuboid.core"
local cuboid = require "cuboid"
local refusals = require "spec.fixtures.refusals"
local shops = require "spec.fixtures.shops"

local names = chain.names

local function total(list, key)
  local sum = 0
  for _, item in ipairs(list) do
    sum = sum + item[key]
  end
  return sum
end

describe("summaries", function()
  local cube, ws, bare, bare_ws
  local function start(measures)
    cube, ws = chain.sales(measures)
    bare, bare_ws = chain.sales(measures)
  end
  local function reads(name, request) chain.assert_reads(name, cube, bare, request) end
  before_each(function() start() end)

  describe("are made", function()
    it("from a field, a list of fields or several lists, once each", function()
      assert.equal(4, cube:summarize("store.state")[1].rows)
      assert.equal(16, cube:summarize({ "store.state", "time.quarter" })[1].rows)
      assert.equal(2, #cube:summarize { { "time.quarter", "store.state" }, {} })
      assert.same({ "", "store.state", "time.quarter store.state" }, names(cube:summaries()))
      reads("", {})
      cube:drop_summaries()
      assert.same({}, cube:summaries())
      reads("facts", {})
    end)

    it("for every combination of levels", function()
      assert.equal(4 * 4 * 2 - 1, #cube:summarize "all")
      reads("time.quarter store.city", { rows = "store.city", columns = "time.quarter", totals = true })
    end)

    it("for every other level", function()
      local expected = { "time.month store.state item.item", "time.year store.state item.item" }
      expected[3] = "time.year store.store item.item"
      assert.same(expected, names(cube:summarize "skip"))
      reads(expected[2], { rows = "store.state" })
    end)

    it("for the levels that a function accepts", function()
      local made = cube:summarize(function(at) return at.time == "quarter" and at.store ~= "store" and not at.item end)
      assert.same({ "time.quarter", "time.quarter store.city", "time.quarter store.state" }, names(made))
      reads("time.quarter store.city", { rows = "store.city" })
    end)

    it("as advised, within a quarter of the facts' size", function()
      local advice = cube:advise()
      local made = cube:summarize()
      assert.same(names(advice.summaries), names(made))
      assert.is_true(total(made, "bytes") <= advice.facts.bytes / 4)
      assert.is_table(cube:explain({ rows = "store.state" }).summary)
      assert.same(bare:query({ rows = "store.state" }):records(), cube:query({ rows = "store.state" }):records())
    end)

    it("within a budget, which counts those that exist", function()
      assert.same({}, cube:summarize { budget = 0 })
      for budget, bytes in pairs { [3000] = 3000, ["60%"] = cube:advise().facts.bytes * 0.6 } do
        cube:drop_summaries()
        cube:summarize "store.city"
        assert.is_true(#cube:summarize { budget = budget } > 0)
        cube:summarize { budget = budget }
        assert.is_true(total(cube:summaries(), "bytes") <= bytes)
      end
    end)

    it("for the queries that the cube has seen", function()
      local request = { rows = "store.store", columns = "item" }
      cube:summarize { budget = 3000 }
      reads("facts", request)
      cube:drop_summaries()
      for _ = 1, 100 do
        cube:query(request)
      end
      cube:summarize { budget = 3000 }
      reads("store item", request)
    end)

    it("not at all from a wrong request", function()
      refusals.of_call(ws, function() cube:summarize { { "time.year" }, { "store.stat" } } end, '"store.state"')
      refusals.of_call(ws, function() cube:summarize "most" end, "skip")
      refusals.of_call(ws, function() cube:summarize { budget = "half" } end, "number of bytes")
      refusals.of_call(ws, function()
        cube:summarize(function() error "undecided" end)
      end, "undecided")
      assert.same({}, cube:summaries())
    end)
  end)

  describe("are read", function()
    it("smallest first, through roll-up and selection", function()
      local coarse, fine = "time.quarter store.state", "time.month store.city"
      cube:summarize { { "time.month", "store.city" }, { "time.quarter", "store.state" } }
      reads(coarse, { rows = "time.year", where = { store = { except = "S2" } } })
      reads(coarse, { rows = "store.state", where = { time = { from = "2024-Q2", to = "2024-Q3" } } })
      reads(fine, { rows = "store.state", where = { time = { from = "2024-04", to = "2024-08" } } })
      reads(fine, { rows = "time.year", where = { store = { "C1", "C5" } } })
      reads("facts", { rows = "time.year", where = { store = "s1" } })
      reads("facts", { rows = "item" })
    end)

    it("by attribute", function()
      cube:summarize { { "store.type" }, { "store.state", "store.type" }, { "store.store" } }
      reads("store.type", { where = { ["store.type"] = "Kiosk" } })
      reads("store.state store.type", { rows = "store.type", where = { store = "S2" } })
      reads("store.state store.type", { where = { store = "S2", ["store.type"] = "Market" } })
      reads("store.store", { rows = "store.type", where = { store = "C2" } })
    end)

    it("for every aggregate that merges", function()
      for _, aggregate in ipairs { "count", "min", "max", "avg", "any", "all" } do
        start { { "m", aggregate = aggregate } }
        cube:summarize "store.city"
        reads("store.city", { rows = "store.state", totals = true })
      end
      start { { "m", aggregate = "geometric_mean" } }
      cube:summarize "store.city"
      assert.is_table(cube:explain({}).summary)
      assert.near(bare:get("m", {}), cube:get("m", {}), 1e-9)
    end)

    it("for a distinct count only if they tell apart what it counts", function()
      start { "v", { "cities", aggregate = "distinct", of = "store.city" } }
      cube:summarize { { "store.state", "item" }, { "store.city", "time.quarter" } }
      reads("time.quarter store.city", { rows = "store.state", measures = "cities", totals = true })
      reads("facts", { rows = "item", measures = "cities" })
    end)

    it("for a plan only if they keep the leaves of its steps", function()
      start { { "closing", plan = { { "*", "sum" }, { "time", "last" } } }, { "latest", plan = { time = "last" } } }
      cube:summarize { { "time.quarter" }, { "time.month" } }
      reads("time.month", { rows = "time.quarter", measures = "closing" })
      reads("facts", { rows = "time.quarter", measures = "latest" })
    end)

    it("with the signs of a parent-child dimension", function()
      cube, bare = shops.ledger(cuboid.open()), shops.ledger(cuboid.open())
      local made = cube:summarize { {} }
      reads(chain.name(made[1]), { rows = "account", totals = true })
    end)
  end)

  describe("follow", function()
    local SALE = { { time = "2024-02", store = "s3", item = "i1", v = 1000 } }
    local REQUEST = { rows = { "store.state", "store.type" }, columns = "time.quarter" }
    local SUMMARY = "time.quarter store.state store.type"
    before_each(function() cube:summarize { "time.quarter", "store.state", "store.type" } end)

    local function rows_grouped_by(action)
      local group, rows = core.group, 0
      finally(function() core.group = group end)
      function core.group(engine, input, ...)
        for _, frame in ipairs(type(input) == "table" and input or { input }) do
          rows = rows + #frame
        end
        return group(engine, input, ...)
      end
      action()
      return rows
    end

    it("an added load by reading only what it added", function()
      local read = rows_grouped_by(function()
        cube:load(SALE, { mode = "add" })
        cube:summaries()
      end)
      assert.equal(1, read)
      bare:load(SALE, { mode = "add" })
      reads(SUMMARY, REQUEST)
    end)

    it("many small loads without growing", function()
      for _ = 1, 40 do
        cube:load(SALE, { mode = "add" })
        bare:load(SALE, { mode = "add" })
        assert.is_true(cube:summaries()[1].rows <= 32 + 16)
      end
      reads(SUMMARY, REQUEST)
    end)

    for change, make in pairs {
      ["an update"] = function(sales) sales:load(SALE, { mode = "update" }) end,
      ["a replaced slice"] = function(sales) sales:load(SALE, { mode = "replace", where = { store = "C2" } }) end,
      ["a moved member"] = function(_, store) store:load { { state = "S4", city = "C12", store = "s3" } } end,
      ["a changed attribute"] = function(_, store)
        store:load { { state = "S1", city = "C2", store = "s3", type = "Depot" } }
      end,
      ["a new member"] = function(sales, store)
        store:load { { state = "S5", city = "C13", store = "s25", type = "Depot" } }
        sales:load({ { time = "2024-02", store = "s25", item = "i11", v = 7 } }, { mode = "add" })
      end,
    } do
      it(change, function()
        local before = cube:query(REQUEST):records()
        make(cube, ws.dimensions.store)
        make(bare, bare_ws.dimensions.store)
        assert.are_not.same(before, cube:query(REQUEST):records())
        reads(SUMMARY, REQUEST)
      end)
    end
  end)
end)
