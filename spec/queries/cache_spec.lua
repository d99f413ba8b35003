local cache = require "cuboid.plan.cache"
local cuboid = require "cuboid"
local shops = require "spec.fixtures.shops"
local tables = require "spec.fixtures.tables"

local by, rows = tables.by, tables.rows

-- A request that the cache holds is answered with the very same grid.
local function is_kept(cube, request) return rawequal(cube:query(request), cube:query(request)) end

describe("the cache", function()
  local ws, cube
  before_each(function()
    ws = cuboid.open()
    cube = shops.sales(ws)
  end)

  it("knows a request by its content", function()
    local request = { rows = "time.quarter", where = { store = "CA" } }
    local grid = cube:query(request)
    assert.equal(grid, cube:query { where = { store = "CA" }, rows = "time.quarter" })
    request.where.store = "WA"
    assert.equal("2024-Q1=1 2024-Q2=8", tables.show(cube:query(request), "v", "time.quarter"))
  end)

  it("tells apart selections that look alike, and cubes", function()
    local store = ws.dimensions.store
    assert.equal(2, cube:get("v", { store = cuboid.path("CA", "Richmond") }))
    assert.equal(16, cube:get("v", { store = cuboid.path("VA", "Richmond") }))
    assert.equal(2, cube:get("v", { store = store:member(cuboid.path("CA", "Richmond")) }))
    assert.equal(16, cube:get("v", { store = store:member(cuboid.path("VA", "Richmond")) }))
    assert.equal(36, cube:get("v", { store = cuboid.path("CA", "Fresno") }))
    assert.equal(38, cube:get("v", { store = { "CA", "Fresno" } }))
    assert.is_nil(cube:get("v", { store = cuboid.own "CA" }))
    assert.is_nil(ws:cube("other", { dimensions = "store", measures = "v" }):get("v", { store = { "CA", "Fresno" } }))
  end)

  it("hands out records that the caller may change", function()
    cube:query({}):records()[1].v = 0
    assert.equal(63, cube:query({}):records()[1].v)
  end)

  it("can be turned off", function()
    assert.is_true(is_kept(cube, {}))
    assert.is_false(is_kept(shops.sales(cuboid.open(nil, { cache = false })), {}))
  end)

  local SALE = "time id v; 2024-01 s1 100"
  for write, case in pairs {
    ["an added load"] = { 109, function() cube:load(rows(SALE), { mode = "add" }) end },
    ["an update"] = { 108, function() cube:load(rows(SALE), { mode = "update" }) end },
    ["a replaced slice"] = { 100, function() cube:load(rows(SALE), { mode = "replace", where = {} }) end },
    ["a moved member"] = { 45, function() ws.dimensions.store:load(rows "state city id; WA Seattle s3") end },
    ["a changed attribute"] = {
      nil,
      function() ws.dimensions.store:load(rows "state city id type; WA Seattle s1 Kiosk") end,
    },
  } do
    it("is emptied by " .. write, function()
      local slice = { store = "WA", ["store.type"] = "Market" }
      assert.same({ 9, "WA=9" }, { cube:get("v", slice), by(cube, "store.state", slice) })
      case[2]()
      assert.equal(case[1], cube:get("v", slice))
      assert.equal(case[1] and "WA=" .. case[1] or "", by(cube, "store.state", slice))
    end)
  end

  it("is emptied by a new label", function()
    assert.matches("Pike", tostring(cube:query { rows = "store" }))
    ws.dimensions.store:load(rows "state city id name; WA Seattle s1 Union")
    assert.matches("Union", tostring(cube:query { rows = "store" }))
  end)

  it("is emptied when another cube's load adds a member", function()
    local first = shops.over(ws, {}, "d v; a 1")
    assert.equal(1, #first:query { rows = "d", empty = true })
    ws:cube("second", { dimensions = "d", measures = "v" }):load(rows "d v; b 2")
    assert.equal(2, #first:query { rows = "d", empty = true })
  end)

  it("never keeps what a predicate selected", function()
    local wanted = "WA"
    local slice = { ["store.state"] = function(key) return key == wanted end }
    assert.equal(9, cube:get("v", slice))
    wanted = "VA"
    assert.equal(16, cube:get("v", slice))
  end)

  it("never keeps what a user's aggregator or plan answered", function()
    local factor = 1
    ws:aggregator("scaled", function(values) return #values * factor end)
    local measures = {
      { "aggregated", aggregate = "scaled" },
      { "stepped", plan = { d = "scaled" } },
      { "planned", plan = function(cells) return cells:compute("value * " .. factor) end },
      { "weighted", plan = { { "d", "sum", weight = "planned" } } },
    }
    local custom = shops.over(ws, {}, "d aggregated stepped planned weighted; a 1 1 1 1; b 1 1 1 1", measures)
    for _, measure in ipairs(measures) do
      factor = 1
      assert.equal(2, custom:get(measure[1], {}))
      factor = 5
      assert.equal(10, custom:get(measure[1], {}), measure[1])
    end
  end)

  it("never keeps what a predicate in a step selected", function()
    local wanted = "s1"
    local plan = { { "time", "last", where = { store = function(key) return key == wanted end } } }
    local stock = ws:cube("stock", { dimensions = { "time", "store" }, measures = "v", plan = plan })
    stock:load(rows "time id v; 2024-01 s1 1; 2024-02 s1 2")
    assert.equal(2, stock:get("v", {}))
    wanted = "s2"
    assert.equal(3, stock:get("v", {}))
  end)

  describe("is bounded:", function()
    local MEBIBYTE = 1 << 20
    local function asker()
      local workspace = { cache = cache.new(), version = 0, calls = 0 }
      return function(question, bytes)
        local was_kept = true
        cache.answer(workspace, { question }, function()
          was_kept = false
          return question, bytes
        end)
        return was_kept
      end
    end

    it("it holds at most 64 MiB, and what is in use stays", function()
      local ask = asker()
      ask("favourite", MEBIBYTE)
      for question = 1, 200 do
        assert.is_false(ask(question, MEBIBYTE))
        assert.is_true(ask("favourite", MEBIBYTE))
      end
      assert.is_true(ask(200 - 25, MEBIBYTE))
      assert.is_false(ask(200 - 64, MEBIBYTE))
    end)

    it("it keeps no answer above 32 MiB", function()
      local ask = asker()
      assert.same({ false, false }, { ask("large", 33 * MEBIBYTE), ask("large", 33 * MEBIBYTE) })
    end)
  end)
end)
