local cuboid = require "cuboid"
local files = require "spec.fixtures.files"
local refused = require("spec.fixtures.refusals").of_call
local rows = require("spec.fixtures.tables").rows
local shops = require "spec.fixtures.shops"

for _, place in ipairs { "memory", "a file" } do
  describe("a model in " .. place, function()
    local path, ws, sales, store, plan

    local function find_handles()
      sales, store = ws.cubes.sales, ws.dimensions.store
      plan = ws:scenario("plan").cubes.sales
    end

    local function reopen()
      if not path then return end
      ws:close()
      ws = cuboid.open(path)
      find_handles()
    end

    local function by(field, measure)
      local found = {}
      for i, record in ipairs(sales:query({ rows = field, measures = measure or "v" }):records()) do
        found[i] = record[field] .. "=" .. record[measure or "v"]
      end
      return table.concat(found, " ")
    end

    before_each(function()
      path = place == "a file" and files.workspace() or nil
      ws = cuboid.open(path)
      shops.sales(ws):summarize { { "store.state" }, { "store.type" } }
      find_handles()
      plan:set("v", { time = "2024-01", store = "s1" }, 101)
    end)

    after_each(function()
      ws:close()
      files.remove_all()
    end)

    it("gains a measure, and still takes the definition that it began with", function()
      for _ = 1, 2 do
        sales:add_measure { "price", aggregate = "avg" }
      end
      sales:load(rows "time id price; 2024-01 s1 2; 2024-01 s1 4", { measures = "price" })
      reopen()
      assert.same({ { v = 163, n = 6, price = 3 } }, plan:query({}):records())
      local first = { dimensions = { "time", "store" }, measures = { "v", { "n", aggregate = "count" } } }
      assert.equal(sales, ws:cube("sales", first))
      refused(ws, function() sales:add_measure "price" end, "another way")
      refused(ws, function() sales:add_measure { "x", aggregate = "mean" } end, "mean")
    end)

    it("takes each definition that it had while it gained measures, and no other", function()
      local function define(...)
        local measures = { "v", { "n", aggregate = "count" }, ... }
        return ws:cube("sales", { dimensions = { "time", "store" }, measures = measures })
      end
      for i = 1, 12 do
        sales:add_measure("m" .. i)
      end
      sales:rename("m3", "third")
      reopen()
      assert.equal(sales, define("m1", "m2", "m3"))
      refused(ws, function() define "m2" end, "another way")
    end)

    it("refuses a new measure that a formula would weigh, or that a scenario calculates", function()
      sales:calc("double", "v * 2")
      plan:calc("own", "-v")
      refused(ws, function() sales:add_measure { "x", plan = { { "store", "avg", weight = "double" } } } end, "weight")
      refused(ws, function() sales:add_measure "own" end, "holds facts")
      reopen()
      assert.same({ { v = 163, n = 6, double = 326, own = -163 } }, plan:query({}):records())
    end)

    it("follows a new name through cubes that only a scenario's formulas join", function()
      ws:cube("middle", { dimensions = "store", measures = "m" })
      ws:cube("far", { dimensions = "store", measures = "f" }):calc("all", "middle.m + f")
      ws.scenarios.plan.cubes.middle:calc("sold", "sales.v[time = all]")
      ws.cubes.middle:set("m", { store = "s1" }, 5)
      reopen()
      sales:rename("v", "value")
      reopen()
      assert.same({ 163, 5 }, { ws.scenarios.plan.cubes.middle:get "sold", ws.cubes.far:get("all", { store = "WA" }) })
      refused(ws, function() ws:drop_cube("sales", { force = true }) end, "sold")
    end)

    it("takes back scenarios, groups, cycles and labels, in one transaction within another", function()
      local cell = { time = "2024-01", store = "s1" }
      ws:scenario("idle").cubes.sales:set("v", cell, 11)
      store:group("north", { "WA" })
      store:label("WA", "Washington")
      sales:model "a = v + b / 2\nb = a / 2"
      local snapshot, other = ws:snapshot(), ws:scenario "other"
      local function state(of)
        local shown = { of.cubes.sales:query({ rows = "store.state" }):text() }
        for name, scenario in pairs(of.scenarios) do
          shown[name] = scenario.cubes.sales:query({ where = { store = "north" } }):records()
        end
        return shown
      end
      local function change(value)
        sales:add_measure("m" .. value)
        plan:set("v", cell, value)
        other.cubes.sales:set("m" .. value, cell, value)
        ws:scenario("new " .. value).cubes.sales:set("v", cell, value)
        if ws.scenarios.idle then ws.scenarios.idle:drop() end
        store:group("north", { "WA", value == 1 and "CA" or "VA" })
        store:label("WA", "West " .. value)
        sales:calc("b", "v * " .. value, { at = "leaves" })
      end
      local first, seen = state(ws), state(snapshot)
      sales:try(function()
        change(1)
        local second = state(ws)
        sales:try(change, 2)
        assert.same(second, state(ws))
      end)
      assert.same(first, state(ws))
      ws:transaction(change, 3)
      local last = state(ws)
      assert.same(seen, state(snapshot))
      reopen()
      assert.same(last, state(ws))
    end)

    it("renames a measure in facts, formulas, weights, scenarios and formats", function()
      ws:aggregator("rms", "sqrt(sum(x * x) / count(x))")
      sales:add_measure { "spread", aggregate = "rms" }
      sales:add_measure { "price", plan = { { "store", "avg", weight = "v" } } }
      sales:load(rows "time id spread price; 2024-01 s1 3 1; 2024-01 s2 3 4", { measures = { "spread", "price" } })
      sales:calc("gain", 'v - v[time = "2024-01"] -- v')
      plan:calc("own", "-v")
      sales:format("v", "0.0")
      ws:cube("other", { dimensions = "store", measures = "v" }):calc("both", "v + sales.v[time = all]")
      ws.cubes.other:set("v", { store = "s1" }, 1000)
      sales:rename("v", "net value")
      sales:rename("spread", "swing")
      sales:rename("gain", "growth")
      reopen()
      assert.same({ { ["net value"] = 63, n = 6, swing = 3, price = 3, growth = 60 } }, sales:query({}):records())
      assert.same({ -163, 1063 }, { plan:get("own", {}), ws.cubes.other:get("both", {}) })
      assert.matches("63%.0", sales:query({}):text())
      refused(ws, function() sales:rename("n", "own") end, "has one of that name")
    end)

    it("drops a measure only by force where it has facts, and never where it is needed", function()
      sales:calc("twice", "v * 2")
      refused(ws, function() sales:drop "v" end, "holds facts", "force = true")
      refused(ws, function() sales:drop("v", { force = true }) end, "cannot drop", "twice")
      assert.equal(326, plan:get("twice", {}))
      sales:drop "twice"
      sales:drop("v", { force = true })
      sales:add_measure "v"
      reopen()
      assert.same({ { n = 6 } }, plan:query({}):records())
    end)

    it("renames and drops cubes and dimensions", function()
      ws:cube("other", { dimensions = "store", measures = "v" }):calc("read", "sales.v[time = all]")
      ws:rename_cube("sales", "orders")
      assert.same({ 63, 163 }, { sales:get("v", {}), ws.scenarios.plan.cubes.other:get("read", {}) })
      refused(ws, function() ws:drop_cube "orders" end, "force = true")
      refused(ws, function() ws:drop_cube("orders", { force = true }) end, "read")
      refused(ws, function() ws:drop_dimension "time" end, "orders")
      ws:drop_cube "other"
      ws:drop_cube("orders", { force = true })
      ws:drop_dimension "time"
      reopen()
      assert.same({ nil, nil }, { next(ws.cubes), ws.dimensions.time })
    end)

    it("adds, renames and drops attributes", function()
      store:add_attribute({ "coast", level = "state" }, rows "id coast; s1 west; s2 west; s4 east")
      store:add_attribute "manager"
      sales:summarize { { "store.manager" } }
      sales:calc("dense", "v / store.area", { at = "leaves" })
      store:rename_attribute("area", "floor")
      store:drop_attribute "type"
      reopen()
      store:load(rows "state city id manager; WA Seattle s1 first")
      assert.same({ "west=47 east=16", "=54 first=9" }, { by "store.coast", by "store.manager" })
      assert.near(0.09, sales:get("dense", { ["store.floor"] = 100 }), 1e-12)
      refused(ws, function() store:drop_attribute "floor" end, "dense")
      refused(ws, function() store:add_attribute("age", rows "id age; s9 1") end, "no leaf", "s9")
      refused(ws, function() sales:query { rows = "store.type" } end, "store.type")
    end)

    it("adds, renames and drops hierarchies", function()
      store:add_hierarchy("owners", { "owner", "store" }, rows "id owner; s1 A; s2 B; s3 A; s4 B")
      store:add_hierarchy("brands", { "brand", "store" }, rows "id brand; s1 X; s2 X; s3 X; s4 Y")
      sales:summarize { { "store.owner" } }
      store:rename_hierarchy("owners", "a first one")
      reopen()
      assert.same({ "A=45 B=18", "X=47 Y=16" }, { by "store.owner", by "store.brand" })
      sales:set("v", { time = "2024-01", store = cuboid.own "A" }, 5)
      refused(ws, function() store:drop_hierarchy "a first one" end, "has facts", "owner")
      store:drop_hierarchy "brands"
      reopen()
      assert.same({ "A=50 B=18", 68 }, { by "store.owner", sales:get("v", {}) })
    end)

    it("extends a calendar both ways, and never cuts it", function()
      sales:calc("before", "lag(v, 1)")
      ws.dimensions.time:extend { from = "2023-11-01", to = "2025-01-31" }
      ws.dimensions.time:extend { to = "2024-02-29" }
      reopen()
      sales:load(rows "time id v; 2025-01 s1 100; 2023-12 s1 200", { mode = "add" })
      assert.equal("2023=200 2024=63 2025=100", by "time.year")
      assert.equal(200, sales:get("before", { time = "2024-01" }))
      assert.equal(ws.dimensions.time, ws:calendar("time", { from = "2024-01-01", to = "2024-06-30", grain = "month" }))
      refused(ws, function() ws.dimensions.time:extend { to = "soon" } end, "real date")
      refused(ws, function() store:extend { to = "2030-01-01" } end, "no calendar")
    end)
  end)
end
