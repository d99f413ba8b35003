-- The paths that only many cells take. Blocks of four rows bring them within reach of a Lua table's answers.
local cuboid = require "cuboid"
local dice_from = require("spec.random.dice").new
local files = require "spec.fixtures.files"

local ITEMS, SHOPS, DAYS = 120, 90, { "2024-01-05", "2024-01-20", "2024-02-11", "2024-03-30" }
local LEAVES = { "time", "item", "shop" }

local function range(count, make)
  local list = {}
  for i = 1, count do
    list[i] = make(i)
  end
  return list
end

---Some facts share a leaf, some lack `v`, and every tenth item has no kind.
local function facts_of(count)
  local dice = dice_from(count)
  local facts = range(count, function(i)
    local item, shop = "i" .. dice:between(1, ITEMS), "s" .. dice:between(1, SHOPS)
    return { time = dice:pick(DAYS), item = item, shop = shop, v = i % 9 > 0 and dice:between(1, 120) or nil, w = i }
  end)
  for i = 1, count, 40 do
    facts[i + 1].time, facts[i + 1].item, facts[i + 1].shop = facts[i].time, facts[i].item, facts[i].shop
  end
  return facts
end

local function build(facts, block_rows, path, measures)
  local ws = cuboid.open(path, { block_rows = block_rows, threads = 2, cache = false })
  ws:calendar("time", { from = "2024-01-01", to = "2024-03-31" })
  ws:dimension("item", {
    source = range(
      ITEMS,
      function(i) return { line = "l" .. i % 3, kind = i % 10 > 0 and "k" .. i % 12 or nil, item = "i" .. i } end
    ),
    levels = { "line", "kind", "item" },
  })
  ws:dimension("shop", {
    source = range(SHOPS, function(i) return { area = "a" .. i % 4, shop = "s" .. i, size = "z" .. i % 5 } end),
    levels = { "area", "shop" },
    attributes = "size",
  })
  ws:cube("sales", { dimensions = LEAVES, measures = measures or { "v", "w" } }):load(facts)
  return ws, ws.cubes.sales
end

local function leaf_of(fact) return ("%s %s %s"):format(fact.time, fact.item, fact.shop) end

local function in_area(fact, area) return tonumber(fact.shop:sub(2)) % 4 == area end

local function by_leaf(facts, measure, factor_of)
  local sums = {}
  for _, fact in ipairs(facts) do
    local factor = not factor_of and 1 or factor_of(fact)
    if fact[measure] and factor then sums[leaf_of(fact)] = (sums[leaf_of(fact)] or 0) + fact[measure] * factor end
  end
  return sums
end

local function holds(cube, measure, expected)
  assert.same(expected, by_leaf(cube:query({ rows = LEAVES }):records(), measure))
  assert.same(expected, by_leaf(cube:facts({}):records(), measure))
end

describe("a write to a large slice", function()
  local facts = facts_of(1500)
  after_each(files.remove_all)

  for _, place in ipairs { "the base", "a scenario" } do
    it("changes each of its leaves once, and no other, in " .. place, function()
      local ws, base = build(facts, 4)
      local cube = place == "the base" and base or ws:scenario("high").cubes.sales
      local written = 0
      for _ in pairs(by_leaf(facts, "v", function(fact) return in_area(fact, 1) and 1 end)) do
        written = written + 1
      end
      assert.equal(written, cube:scale("v", { shop = "a1" }, 300))
      holds(cube, "v", by_leaf(facts, "v", function(fact) return in_area(fact, 1) and 300 or 1 end))
      holds(cube, "w", by_leaf(facts, "w"))
    end)

    it("stays readable once another measure is written at a newer member, in " .. place, function()
      local ws, base = build(facts, 1024)
      local cube = place == "the base" and base or ws:scenario("high").cubes.sales
      cube:scale("w", { shop = "a1" }, 2)
      ws.dimensions.shop:load { { area = "a1", shop = "new" } }
      local cell, expected = { time = DAYS[1], item = "i1", shop = "new" }, by_leaf(facts, "v")
      cube:set("v", cell, 5)
      expected[leaf_of(cell)] = 5
      holds(cube, "v", expected)
      holds(cube, "w", by_leaf(facts, "w", function(fact) return in_area(fact, 1) and 2 or 1 end))
    end)
  end

  it("leaves alone what the base gains in the slice afterwards", function()
    local ws, base = build(facts, 4)
    local high = ws:scenario("high").cubes.sales
    high:scale("v", { shop = "a1" }, 2)
    local later = { time = "2024-03-01", item = "i1", shop = "s1", v = 7 }
    base:load({ later }, { mode = "add", measures = { "v" } })
    local expected = by_leaf(facts, "v", function(fact) return in_area(fact, 1) and 2 or 1 end)
    expected[leaf_of(later)] = 7
    holds(high, "v", expected)
  end)

  it("lasts in a file, where columns keep their pages until half of them is gone", function()
    local path = files.workspace()
    local ws, factors = build(facts, 4, path), { [0] = 1, 1, 1, 1 }
    for area, factor in ipairs { 2, false, 0.5 } do
      local where = { shop = "a" .. area }
      assert.is_true((factor and ws.cubes.sales:scale("v", where, factor) or ws.cubes.sales:set("v", where, nil)) > 0)
      factors[area] = factor
      local expected = by_leaf(facts, "v", function(fact) return factors[tonumber(fact.shop:sub(2)) % 4] end)
      holds(ws.cubes.sales, "v", expected)
      ws:close()
      ws = cuboid.open(path, { block_rows = 4, memory = "1MB" })
      holds(ws.cubes.sales, "v", expected)
    end
    holds(ws.cubes.sales, "w", by_leaf(facts, "w"))
    ws:close()
  end)

  local sparse = facts_of(1500)
  for i, fact in ipairs(sparse) do
    fact.w = i % 3 == 0 and fact.w or nil
  end

  for _, measures in ipairs { { "v" }, { "v", "w" } } do
    it(
      "leaves no trace of the rows that lose their last value in a file, with " .. table.concat(measures, " and "),
      function()
        local path = files.workspace()
        local ws, cube = build(sparse, 4, path, measures)
        local _, in_memory = build(sparse, 4, nil, measures)
        local function state(of)
          local partitions = {}
          for i, partition in ipairs(of:partitions()) do
            partitions[i] = partition.rows
          end
          return { of:facts({}, { ordered = true }):csv(), of:query({ rows = "shop.area" }):csv(), partitions }
        end
        for _, change in ipairs {
          function(of) of:set("v", { shop = "a0" }, nil) end,
          function(of) of:scale("v", { item = "k1" }, 3) end,
          function(of) of:set("v", { time = "2024-01-05", item = "l2" }, nil) end,
          function(of) of:partition "shop.area" end,
          function(of) of:set("v", { item = "k2" }, nil) end,
          function(of) of:add_measure "x" end,
          function(of) return of.workspace.gate and ws:compact() end,
        } do
          change(cube)
          change(in_memory)
          assert.same(state(in_memory), state(cube))
          ws:close()
          ws = cuboid.open(path, { block_rows = 4 })
          cube = ws.cubes.sales
          assert.same(state(in_memory), state(cube))
        end
        ws:close()
      end
    )
  end

  it("keeps the pages of a column that loses some cells, until the file is compacted", function()
    local ws, cube = build(facts, 4, files.workspace())
    local function pages_of_facts()
      local runs = {}
      for _, segment in ipairs(cube.stored) do
        for _, run in ipairs(cube.workspace.gate.file:pages_of(segment)) do
          runs[run] = true
        end
      end
      return runs
    end
    cube:summarize { { "time.month", "shop.area" } }
    local loaded = pages_of_facts()
    cube:set("v", { shop = "a1" }, nil)
    assert.same(loaded, pages_of_facts())
    local total = cube:get("v", {})
    ws:compact()
    assert.are_not.same(loaded, pages_of_facts())
    assert.equal(total, cube:get("v", {}))
    holds(cube, "v", by_leaf(facts, "v", function(fact) return not in_area(fact, 1) and 1 end))
    ws:close()
  end)

  it("rounds ties up in member order, however the facts are stored", function()
    local _, cube = build(facts, 4)
    cube:copy("v", {}, "if v then 1")
    local count = cube:get("v", {})
    cube:spread("v", {}, 2 * count + 100, { round = 0 })
    for place, record in ipairs(cube:query({ rows = LEAVES, measures = "v" }):records()) do
      assert.equal(place <= 100 and 3 or 2, record.v)
    end
  end)
end)

describe("a small value written over a huge one", function()
  local OTHERS = {
    doubles = { rows = { { item = "y", n = 1 } }, formula = "n / 3", total = 1 / 3 },
    ["decimals whose sum may need 38 digits"] = {
      rows = range(1000, function() return { item = "y", n = "0.123456789012345678" } end),
      formula = "n",
      total = 123.456789012345678,
    },
  }
  after_each(files.remove_all)

  local function with_placeholder(path, is_summarised)
    local ws = cuboid.open(path, { cache = false })
    ws:dimension("item", { members = { "x", "y", "z" } })
    local base = ws:cube("sales", { dimensions = "item", measures = "v" })
    base:load { { item = "x", v = 999999999999999999 } }
    if is_summarised then base:summarize { {} } end
    return ws, base
  end

  for name, others in pairs(OTHERS) do
    local function load(base) base:load(others.rows, { map = { v = others.formula }, mode = "add" }) end

    for _, place in ipairs { "the base", "a scenario", "a file", "a summarised base", "a summarised scenario" } do
      it(("reads back beside %s, in %s"):format(name, place), function()
        local ws <close>, base = with_placeholder(place == "a file" and files.workspace() or nil, place:find "summ")
        load(base)
        local cube = place:find "scenario" and ws:scenario("fixed").cubes.sales or base
        cube:set("v", { item = "x" }, 5)
        assert.near(5 + others.total, cube:get("v", {}), 1e-9)
        assert.equal(5, cube:query({ rows = "item" })[1].v)
        assert.equal(1 + #others.rows, #cube:facts {})
        assert.near(5 + others.total, cube:get("v", {}), 1e-9)
      end)
    end

    it(("stays in a summary that gains %s later"):format(name), function()
      local _, base = with_placeholder(nil, true)
      base:set("v", { item = "x" }, 5)
      load(base)
      assert.near(5 + others.total, base:get("v", {}), 1e-9)
    end)
  end
end)

describe("many facts", function()
  it("are listed in member order when that is asked for", function()
    local _, cube = build(facts_of(1500), 4)
    local leaves, seen = {}, {}
    for _, fact in ipairs(cube:facts({}, { ordered = true }):records()) do
      leaves[#leaves + 1], seen[leaf_of(fact)] = not seen[leaf_of(fact)] and leaf_of(fact) or nil, true
    end
    local records = cube:query({ rows = LEAVES }):records()
    assert.same(range(#records, function(i) return leaf_of(records[i]) end), leaves)
  end)

  it("outlast the file that they were listed from, and later writes", function()
    finally(files.remove_all)
    local ws, cube = build(facts_of(1500), 4, files.workspace())
    local before = cube:facts({ time = "2024-02" }, { ordered = false }):csv()
    local listed = cube:facts({ time = "2024-02" }, { ordered = false })
    cube:set("v", { time = "2024-02" }, nil)
    ws:close()
    collectgarbage()
    assert.equal(before, listed:csv())
  end)
end)

describe("a large grid has the order that sorting gives", function()
  local facts = facts_of(1500)
  local placed, sorted = select(2, build(facts, 4)), select(2, build(facts, 1024))

  for name, request in pairs {
    crossed = { rows = { "time.quarter", "time.month", "item.line", "item.kind", "shop.area" }, totals = "dimensions" },
    ["with long lines"] = { rows = { "time.month", "item.line", "item.kind", "item" }, totals = "dimensions" },
    ["with levels apart"] = { rows = { "item.line", "shop.size", "item.kind" }, totals = "dimensions" },
    ["with levels on both axes"] = { rows = { "shop", "item.line" }, columns = "item.kind", totals = true },
    ["with the finer level first"] = { rows = { "item.kind", "item.line", "shop.area" }, totals = true },
    ["with no totals"] = { rows = { "item", "shop.size" }, columns = "time.month" },
    ["with empty positions"] = { rows = { "shop.area", "shop", "item.kind" }, totals = "dimensions", empty = true },
  } do
    it(name, function() assert.equal(sorted:query(request):csv(), placed:query(request):csv()) end)
  end
end)
