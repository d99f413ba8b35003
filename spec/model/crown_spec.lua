-- A large dimension in a file is read as its upper members alone, until something needs a leaf.
local core = require "cuboid.core"
local cuboid = require "cuboid"
local files = require "spec.fixtures.files"

local STORES, BYTES_OF_LEAVES = 12000, 12000 * 40

local function stores(first, last)
  local rows = {}
  for i = first, last do
    local city = i * 7 % 40
    rows[#rows + 1] = { state = "state " .. city % 5, city = "city " .. city, store = "s" .. i, coast = city % 2 }
    rows[#rows].size = i % 3
  end
  return rows
end

local function fill(ws, extra)
  local rows, facts = stores(1, STORES), {}
  table.move(extra or {}, 1, #(extra or {}), #rows + 1, rows)
  local attributes = { { "coast", level = "city" }, "size" }
  ws:dimension("store", { source = rows, levels = { "state", "city", "store" }, attributes = attributes })
  for i, row in ipairs(rows) do
    facts[i] = { store = row.store, v = i }
  end
  ws:cube("sales", { dimensions = "store", measures = "v" }):load(facts)
  return ws
end

local UPPER = {
  { rows = { "store.state", "store.city" }, totals = true },
  { rows = "store.city", where = { store = "state 3" } },
  { rows = "store.state", where = { ["store.city"] = { from = "city 7", to = "city 14" } } },
  { rows = "store.coast", where = { ["store.city"] = { "city 1", cuboid.path("state 2", "city 2") } } },
  { rows = "store.city", where = { ["store.coast"] = 1 }, order = "-v" },
}
local LOWER = {
  { rows = "store.size" },
  { rows = "store.store", where = { ["store.city"] = "city 9" } },
  { rows = "store.city", where = { store = "s77" } },
}

describe("a large dimension in a file", function()
  local path

  local function filed(extra)
    path = files.workspace()
    fill(cuboid.open(path), extra):close()
    return cuboid.open(path)
  end

  local function assert_alike(ws, expected, requests)
    for _, request in ipairs(requests) do
      local given, wanted = ws.cubes.sales:query(request), expected.cubes.sales:query(request)
      assert.same(wanted:records(), given:records())
      assert.equal(tostring(wanted), tostring(given))
    end
  end

  local function is_read_by(ws, action)
    collectgarbage()
    local before = core.memory_used()
    action(ws)
    collectgarbage()
    return core.memory_used() - before > BYTES_OF_LEAVES
  end

  after_each(files.remove_all)

  it("counts its levels' members for the shell without its leaves", function()
    local extra = { { state = "state 1", store = "no city" } }
    local ws <close> = filed(extra)
    local function overview(of) return require("cuboid.shell.overview").of(of, { width = 100 }) end
    assert.is_false(is_read_by(ws, overview))
    assert.equal(overview(fill(cuboid.open(), extra)), overview(ws))
  end)

  it("answers on its upper levels without its leaves, and reads them when they are needed", function()
    local ragged = { { state = "state 1", store = "kiosk" }, { store = "web" } }
    local expected, ws <close> = fill(cuboid.open(), ragged), filed(ragged)
    assert_alike(expected, expected, LOWER)
    assert_alike(expected, expected, UPPER)
    assert.is_false(is_read_by(ws, function() assert_alike(ws, expected, UPPER) end))
    assert.is_true(is_read_by(ws, function() assert_alike(ws, expected, LOWER) end))
    assert_alike(ws, expected, UPPER)
  end)

  it("knows that a leaf has the name of an upper member", function()
    local ws <close> = filed { { state = "state 1", city = "city 1", store = "city 2" } }
    assert.error_matches(function() ws.dimensions.store:member "city 2" end, "fits 2 members")
  end)

  it("suggests a leaf for a name that is not found", function()
    local ws <close> = filed()
    local request = { where = { ["store.city"] = "s5" } }
    assert.error_matches(function() ws.cubes.sales:query(request) end, 'there is one at .*"s5"')
  end)

  it("follows the members that another workspace adds and moves", function()
    local expected, reader <close>, writer = fill(cuboid.open()), filed(), cuboid.open(path)
    for step, requests in ipairs { UPPER, UPPER, LOWER, UPPER, LOWER } do
      local rows = stores(STORES + step * 10, STORES + step * 10 + 9)
      rows[#rows + 1] = { state = "state 0", city = "new " .. step, store = "s" .. step, coast = 1 }
      expected.dimensions.store:load(rows)
      writer.dimensions.store:load(rows)
      assert_alike(reader, expected, requests)
    end
    writer:close()
  end)

  it("gives a member's leaves after the call that found it, and prints a grid after closing", function()
    local ws = filed()
    local grid = ws.cubes.sales:query { rows = "store.state" }
    assert.equal(STORES // 40, #ws.dimensions.store:member("city 3").children)
    ws:close()
    ws = cuboid.open(path)
    local other = ws.cubes.sales:query { rows = "store.state" }
    ws:close()
    assert.equal(tostring(grid), tostring(other))
  end)

  it("says so where its leaves were rewritten before they were read", function()
    local reader <close>, writer = filed(), cuboid.open(path)
    local city = reader.dimensions.store:member "city 3"
    writer.dimensions.store:add_attribute("owner", { { store = "s1", owner = "north" } })
    writer:close()
    assert.error_matches(function() return city.children end, "has been rewritten .* run the query again")
    reader.cubes.sales:query {}
    assert.equal(STORES // 40, #city.children)
  end)
end)
