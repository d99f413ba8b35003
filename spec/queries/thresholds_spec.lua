-- Paths that start only above a size which the random models do not reach.
local cuboid = require "cuboid"

local function by_key(grid, field, measure)
  local found = {}
  for _, record in ipairs(grid:records()) do
    found[record[field]] = record[measure]
  end
  return found
end

---A cube with one fact for each item, and the totals of the items' kinds.
local function kinds(count, kind_of)
  local ws, rows, totals = cuboid.open(), {}, {}
  for i = 1, count do
    local kind = "k" .. kind_of(i)
    rows[i], totals[kind] = { item = i, kind = kind, v = i }, (totals[kind] or 0) + i
  end
  ws:dimension("item", { source = rows, levels = "item", attributes = "kind" })
  local cube = ws:cube("c", { dimensions = "item", measures = "v" })
  cube:load(rows)
  return cube, totals
end

describe("a large dimension's facts reach their groups", function()
  -- The blank value is one more group.
  for _, count in ipairs { 0xFFFE, 0x10001 } do
    it(("where those are %d, at the edge of 16 bits"):format(count), function()
      local cube, totals = kinds(70000, function(i) return i % count end)
      assert.same(totals, by_key(cube:query { rows = "item.kind" }, "item.kind", "v"))
    end)
  end

  it("however often the group changes within a block", function()
    local kind, left = 0, 0
    local cube, totals = kinds(30000, function(i)
      if left == 0 then
        kind, left = (kind + 5) % 17, 30 + i // 150
      end
      left = left - 1
      return kind
    end)
    assert.same(totals, by_key(cube:query { rows = "item.kind" }, "item.kind", "v"))
  end)
end)

describe("thousands of leaf cells", function()
  local ITEMS = 60
  local ws, days, rows

  setup(function()
    ws, rows = cuboid.open(nil, { block_rows = 2, cache = false }), {}
    days = ws:calendar("time", { from = "2022-01-01", to = "2024-12-31" }):members()
    ws:dimension("item", {})
    for item = 1, ITEMS do
      for day = item, #days, 23 do
        rows[#rows + 1] = { time = days[day].key, item = "i" .. item, v = item * day }
      end
    end
  end)

  it("follow a plan in portions, with no budget", function()
    local cube = ws:cube("stock", { dimensions = { "time", "item" }, measures = "v", plan = { time = "last" } })
    cube:load(rows)
    local totals = {}
    for i, row in ipairs(rows) do
      local year, following = row.time:sub(1, 4), rows[i + 1]
      local is_last = not (following and following.item == row.item and following.time:sub(1, 4) == year)
      totals[year] = (totals[year] or 0) + (is_last and row.v or 0)
    end
    local request = { rows = "time.year" }
    assert.same(totals, by_key(cube:query(request), "time.year", "v"))
    request.where = { item = { "i1", "i2" } }
    assert.is_true(#cube:explain({ rows = "time.year" }).steps > #cube:explain(request).steps + 1)
  end)

  it("find their rates by month and item, though the months' ids lie far apart", function()
    local cube = ws:cube("sales", { dimensions = { "time", "item" }, measures = "v" })
    cube:load(rows)
    local rates, known, totals = {}, {}, {}
    for i, row in ipairs(rows) do
      local month = row.time:sub(1, 7)
      local cell = month .. row.item
      -- Some months and some items have no rate at all.
      if not (known[cell] or month:find "%-07$" or row.item:find "3$") then
        known[cell], rates[#rates + 1] = i % 9 + 1, { time = month, item = row.item, rate = i % 9 + 1 }
      end
      totals[month] = (totals[month] or 0) + row.v * (known[cell] or 100)
    end
    ws:cube("rates", { dimensions = { { "time", level = "month" }, "item" }, measures = "rate" }):load(rates)
    cube:calc("paid", "v * (rates.rate or 100)", { at = "leaves" })
    assert.same(totals, by_key(cube:query { rows = "time.month", measures = "paid" }, "time.month", "paid"))
  end)
end)
