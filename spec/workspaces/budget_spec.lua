-- A file on the least budget, with tiny blocks, cuts nearly everything into portions. No answer may change.
local cuboid = require "cuboid"
local files = require "spec.fixtures.files"

local ROLLED = { "item", "account" }
local PLANS = {
  peak = function(cells, to) return cells:filter("value > 1"):rollup(to, ROLLED):rollup(to, "time", "max") end,
  closing = function(cells, to) return cells:compute("value * 2"):rollup(to, "time", "last") end,
  squared = function(cells, to) return cells:rollup(to):compute "value * value" end,
  counted = function(cells, to) return cells:compute("value / " .. #cells):rollup(to) end,
}
local MEASURES = {
  "v",
  { "middle", aggregate = "median" },
  { "tied", aggregate = "percentile", fraction = 0.9 },
  { "top", aggregate = "percentile", fraction = 1 },
  { "usual", aggregate = "mode" },
  { "items", aggregate = "distinct", of = "item" },
  { "stock", plan = { { "*", "sum" }, { "time", "avg" } } },
}
local ROWS = {
  {},
  "time.month",
  { "item.kind", "time.month" },
  "item.colour",
  "account",
  { "time", "item" },
  { "item", "account" },
}

local function filled(ws)
  math.randomseed(7)
  local items, rows = {}, {}
  for i = 1, 90 do
    items[i] = { kind = "k" .. i % 5, item = "i" .. i, colour = "c" .. i % 3 }
  end
  local accounts =
    { { id = "a" }, { id = "b", up = "a", sign = "-" }, { id = "c", up = "b" }, { id = "d", sign = "~" } }
  local days = ws:calendar("time", { from = "2024-01-01", to = "2024-03-31" }):members()
  ws:dimension("item", { source = items, levels = { "kind", "item" }, attributes = "colour" })
  ws:dimension("account", { source = accounts, key = "id", parent = "up", sign = "sign" })
  local cube = ws:cube("c", { dimensions = { "time", "item", "account" }, measures = MEASURES })
  for i = 1, 1500 do
    local time, item, account = days[math.random(#days)].key, "i" .. math.random(90), accounts[math.random(4)].id
    local wide = math.random(9) > 1 and (math.random() - 0.3) * 10.0 ^ math.random(-9, 9) or nil
    rows[i] = { time = time, item = item, account = account, v = math.random(9), wide = wide }
  end
  cube:load(rows, { map = { middle = "wide", top = "wide", tied = "v // 4 - 1", usual = "v", stock = "v" } })
  for name, plan in pairs(PLANS) do
    cube:calc(name, "v", { at = "leaves", plan = plan, temporary = true })
  end
  cube:calc("rise", "v - lag(v, 1)", { at = "leaves", aggregate = "median" })
  cube:calc("spread", "v * 2", { at = "leaves", aggregate = "stddev" })
  return cube
end

local function assert_alike(expected, found, measure)
  assert.equal(#expected, #found)
  for i, record in ipairs(expected) do
    assert.near(record[measure], found[i][measure], 1e-12 * math.abs(record[measure]))
    found[i][measure] = record[measure]
  end
  assert.same(expected, found)
end

describe("within a small budget", function()
  local ws, cut, whole

  setup(function()
    ws = cuboid.open(files.workspace(), { memory = "1MB", block_rows = 8, cache = false })
    cut, whole = filled(ws), filled(cuboid.open())
  end)

  teardown(function()
    ws:close()
    files.remove_all()
  end)

  for measure in ("middle tied top usual items stock peak closing squared counted rise spread"):gmatch "%S+" do
    it(measure .. " has the same values", function()
      for i, rows in ipairs(ROWS) do
        local request = {
          rows = rows,
          measures = measure,
          where = i % 3 == 0 and { account = "a", time = { from = "2024-01-20" } } or nil,
        }
        assert_alike(whole:query(request):records(), cut:query(request):records(), measure)
      end
      local request = { rows = { "time", "item" }, measures = measure }
      assert.is_true(measure == "counted" or #cut:explain(request).steps > #whole:explain(request).steps + 1)
    end)
  end

  it("a plan by an attribute reads formulas in the period that where names", function()
    local plan = { { "time", "sum" }, { "item", "sum", weight = "before" } }
    for _, cube in ipairs { whole, cut } do
      cube:calc("before", 'ago(v, "month")', { temporary = true })
      cube:calc("weighed", "v", { at = "leaves", plan = plan, temporary = true })
    end
    for _, where in ipairs { { time = "2024-02" }, {} } do
      local request = { rows = "time.weekday", measures = "weighed", where = where }
      assert_alike(whole:query(request):records(), cut:query(request):records(), "weighed")
    end
  end)

  it("a summary is built in portions, and an index takes a quarter at most", function()
    local request = { rows = { "time.month", "item" }, measures = "v" }
    local wanted = { { "time", "item" }, { "time.month", "item" } }
    assert.equal(whole:summarize(wanted)[2].rows, cut:summarize(wanted)[2].rows)
    assert.same(whole:query(request):records(), cut:query(request):records())

    local large <close> = cuboid.open(files.workspace(), { memory = "1MB" })
    large:dimension("item", {})
    local cube, i = large:cube("c", { dimensions = "item", measures = "v" }), 0
    for _ = 1, 4 do
      cube:load(function()
        i = i + 1
        return i % 25001 > 0 and { item = i % 500, v = 1 } or nil
      end, { mode = "add" })
    end
    local bytes = cube:index "item"
    assert.is_true(bytes > 0 and bytes <= 2 ^ 18, bytes)
    assert.equal(200, cube:get("v", { item = 7 }))
  end)

  it("a median refuses a function whose values change between its passes", function()
    local calls = 0
    local function drifting(v)
      calls = calls + 1
      return v + calls
    end
    cut:calc("drifting", drifting, { at = "leaves", aggregate = "median", temporary = true })
    assert.error_matches(function() cut:get "drifting" end, "changed while they were read")
  end)
end)
