-- Large models. Each of these takes many seconds if its work grows with the square of its size.
local cuboid = require "cuboid"
local files = require "spec.fixtures.files"

local function flat(count)
  local ws, rows = cuboid.open(), {}
  ws:dimension("item", {})
  ws:dimension("side", { members = { "left", "right" } })
  for i = 1, count do
    rows[i] = { item = "m" .. i, side = i % 2 == 0 and "left" or "right", v = i }
  end
  local cube = ws:cube("c", { dimensions = { "item", "side" }, measures = "v" })
  cube:load(rows)
  return cube, ws
end

describe("a large model", function()
  it("adds up a formula of thousands of members", function()
    local cube, ws = flat(2000)
    local names = {}
    for i = 1, 2000 do
      names[i] = "m" .. i
    end
    ws.dimensions.item:calc("all of them", table.concat(names, " + "))
    assert.same(
      { { side = "left", v = 1001000 }, { side = "right", v = 1000000 } },
      cube:query { rows = "side", where = { item = "all of them" } }:records()
    )
  end)

  it("accumulates a ratio over a long calendar with one scan for each measure", function()
    local ws, rows = cuboid.open(), {}
    ws:calendar("time", { from = "2020-01-01", to = "2020-12-31" })
    for i, day in ipairs(ws.dimensions.time:members()) do
      rows[i] = { time = day.key, revenue = i, units = i > 1 and 2 or nil }
    end
    local cube = ws:cube("c", { dimensions = "time", measures = { "revenue", "units" } })
    cube:load(rows)
    cube:calc("price", "revenue / units")
    cube:calc("so far", "cumulative(price)")
    local request = { rows = "time.day", measures = "so far" }
    local records = cube:query(request):records()
    assert.same({ 365, 1.5 }, { #records, records[1]["so far"] })
    assert.near(366 * 367 / 2 / 730, records[365]["so far"], 1e-12)
    assert.equal(2, select(2, tostring(cube:explain(request)):gsub("scan the facts", "")))
  end)

  it("spreads around a thousand holds", function()
    local cube, holds = flat(2000), {}
    for i = 1, 1000 do
      holds[i] = { item = "m" .. (i * 7 % 1000 + 1) }
    end
    cube:spread("v", {}, 500500 + 2 * 1500500, { hold = holds })
    assert.same({ 1000, 2002 }, { cube:get("v", { item = "m1000" }), cube:get("v", { item = "m1001" }) })
  end)

  it("goes stepwise up a hierarchy hundreds deep", function()
    local ws, members, rows, expected = cuboid.open(), {}, {}, nil
    for i = 400, 1, -1 do
      table.insert(members, 1, { key = "leaf" .. i, parent = "p" .. i })
      table.insert(members, 1, { key = "p" .. i, parent = i > 1 and "p" .. i - 1 or "" })
      rows[#rows + 1], expected = { account = "leaf" .. i, v = i }, expected and (expected + i) / 2 or i
    end
    ws:dimension("account", { source = members, key = "key", parent = "parent" })
    local plan = { { "account", "avg", stepwise = true } }
    local cube = ws:cube("c", { dimensions = "account", measures = { { "v", plan = plan } } })
    cube:load(rows)
    local records = cube:query { rows = "account" }:records()
    assert.equal(800, #records)
    assert.near(expected, records[1].v, 1e-12)
  end)
end)

describe("a file on a small budget", function()
  local function filled(ws)
    ws:calendar("time", { from = "2024-01-01", to = "2024-02-29" })
    ws:dimension("item", {})
    local measures = { "v", { "stock", plan = { time = "last" } } }
    local cube, rows = ws:cube("c", { dimensions = { "time", "item" }, measures = measures }), {}
    for d, day in ipairs(ws.dimensions.time:members()) do
      for i = 1, 20 do
        rows[#rows + 1] = { time = day.key, item = "m" .. i, v = d * i % 17, stock = (d + i) % 7 > 0 and d + i or nil }
      end
    end
    cube:load(rows)
    cube:calc("large", "if v > 8 then v", { at = "leaves", aggregate = "avg" })
    cube:calc("rise", "max(v - lag(v, 1), 0)", { at = "leaves" })
    return cube
  end

  it("evaluates leaves and plans in portions, with the same answers", function()
    local ws <close> = cuboid.open(files.workspace(), { memory = "1MB", block_rows = 16 })
    local portioned, whole = filled(ws), filled(cuboid.open())
    for _, measure in ipairs { "large", "rise", "stock" } do
      local request = { rows = "time.month", measures = measure, totals = true }
      assert.same(whole:query(request):records(), portioned:query(request):records())
      local _, scans = tostring(portioned:explain(request)):gsub("scan the facts", "")
      assert.is_true(scans > 2, measure)
    end
    assert.same(whole:advise().pairs, portioned:advise().pairs)
    assert.equal(whole:get("rise", {}), filled(cuboid.open(nil, { block_rows = 1 })):get("rise", {}))
  end)
end)

describe("a formula that has been evaluated before", function()
  it("follows a change to a formula that it reads, and the rollback of that", function()
    local cube = flat(4)
    cube:calc("inner", "v * 2")
    cube:calc("outer", "inner + v")
    assert.equal(30, cube:get("outer", {}))
    assert.equal(
      40,
      cube:try(function()
        cube:calc("inner", "v * 3")
        return cube:get("outer", {})
      end)
    )
    assert.equal(30, cube:get("outer", {}))
  end)

  it("notices that another cube's measure has become required", function()
    local cube, ws = flat(4)
    local rates = ws:cube("rates", { dimensions = "side", measures = "given" })
    rates:load { { side = "left", given = 2 } }
    rates:calc("rate", "given")
    cube:calc("converted", "v * rates.rate", { at = "leaves" })
    assert.equal(12, cube:get("converted", {}))
    rates:calc("rate", "given", { required = true })
    assert.error_matches(function() cube:get("converted", {}) end, "is required but has no value")
  end)
end)
