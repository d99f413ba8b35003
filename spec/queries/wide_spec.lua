-- Results with more groups, and dimensions with more members, than the random models have. With small blocks these
-- reach every kind of table, and slices that share blocks.
local cuboid = require "cuboid"
local files = require "spec.fixtures.files"

local CUSTOMERS, FACTS = 900, 4000

local function customer(number)
  local town = number * number % 37
  return { region = "r" .. town % 5, city = "c" .. town, customer = ("a customer with a long key %d"):format(number) }
end

local function facts()
  math.randomseed(11)
  local rows = {}
  for i = 1, FACTS do
    local row = customer(1 + math.floor(CUSTOMERS * math.random() ^ 2))
    row.item, row.shop = "i" .. math.random(60), "s" .. math.random(400)
    row.units, row.rare = math.random(-300, 300), math.random(10) == 1 and math.random(9) or nil
    row.huge, row.middle = row.units * (1 << 51), row.units
    rows[i] = row
  end
  return rows
end

local LEVELS = { "region", "city", "customer" }

local function build(path, options, rows)
  local ws, customers = cuboid.open(path, options), {}
  for number = 1, CUSTOMERS do
    customers[number] = customer(number * 7 % CUSTOMERS + 1)
  end
  ws:dimension("customer", { source = customers, levels = LEVELS })
  ws:dimension("item", {})
  ws:dimension("shop", {})
  local cube = ws:cube("sales", {
    dimensions = { "customer", "item", "shop" },
    measures = {
      "units",
      "rare",
      "huge",
      { "rows", aggregate = "count" },
      { "middle", aggregate = "median" },
      { "shops", aggregate = "distinct", of = "shop" },
    },
  })
  cube:load(rows)
  return cube, ws
end

local function summed(column)
  return function(rows)
    local sum
    for _, row in ipairs(rows) do
      sum = row[column] and (sum or 0) + row[column] or sum
    end
    return sum
  end
end

local PLAIN = {
  units = summed "units",
  rare = summed "rare",
  huge = function(rows) return summed "units"(rows) * 2.0 ^ 51 end,
  rows = function(rows) return #rows end,
  middle = function(rows)
    table.sort(rows, function(a, b) return a.units < b.units end)
    return (rows[(#rows + 1) // 2].units + rows[#rows // 2 + 1].units) / 2
  end,
  shops = function(rows)
    local seen, count = {}, 0
    for _, row in ipairs(rows) do
      count, seen[row.shop] = count + (seen[row.shop] and 0 or 1), true
    end
    return count
  end,
}

local function cell_of(row, fields)
  local keys = {}
  for i, field in ipairs(fields) do
    keys[i] = row[field] or row[field:match "%a+$"]
  end
  return table.concat(keys, "|")
end

local function assert_plain(cube, rows, fields, left_out)
  local groups = {}
  for _, row in ipairs(rows) do
    if row.item ~= left_out then
      local cell = cell_of(row, fields)
      groups[cell] = groups[cell] or {}
      table.insert(groups[cell], row)
    end
  end
  for measure, reduce in pairs(PLAIN) do
    local where, count = { item = left_out and { except = left_out } }, 0
    local records, found = cube:query({ rows = fields, measures = measure, where = where }):records(), {}
    for _, record in ipairs(records) do
      found[cell_of(record, fields)] = record[measure]
    end
    for cell, group in pairs(groups) do
      count = count + (found[cell] and 1 or 0)
      if found[cell] ~= reduce(group) then assert.equal(reduce(group), found[cell], measure .. " at " .. cell) end
    end
    assert.equal(count, #records)
  end
end

describe("a result of many groups", function()
  after_each(files.remove_all)

  for name, options in pairs {
    ["tiny blocks"] = { block_rows = 4, threads = 3 },
    ["small blocks, without SIMD"] = { block_rows = 16, threads = 1, simd = false },
    ["a file on a small budget"] = { block_rows = 16, threads = 2, memory = "1MB" },
  } do
    it("has the plain sums with " .. name, function()
      local rows, path = facts(), options.memory and files.workspace()
      local cube, ws = build(path, options, rows)
      if path then
        ws:close()
        ws = cuboid.open(path, options)
        cube = ws.cubes.sales
      end
      for _, fields in ipairs {
        { "customer" },
        { "customer", "item" },
        { "shop", "customer.city" },
        { "customer", "shop" },
      } do
        assert_plain(cube, rows, fields)
        assert_plain(cube, rows, fields, "i7")
      end
      ws:close()
    end)
  end
end)

describe("a dimension that grows a few members at a time", function()
  local function ragged(number)
    local row = customer(number)
    row.city, row.region = number % 7 > 0 and row.city or nil, number % 7 + number % 3 > 0 and row.region or nil
    row.name = "name " .. number % 60
    return row
  end

  local function described(dimension)
    local lines = {}
    for _, level in ipairs(LEVELS) do
      for _, member in ipairs(dimension:members(level)) do
        lines[#lines + 1] = ("%s has %d"):format(table.concat(member.path, "/"), #member.children)
      end
    end
    for name = 0, 59 do
      lines[#lines + 1] = select(2, pcall(dimension.member, dimension, "name " .. name)):match "name %d+.*"
    end
    return lines
  end

  it("is as if they had come at once", function()
    local levels, all = { "region", "city", { "customer", label = "name" } }, {}
    for number = 1, 120 do
      all[number] = ragged(number)
    end
    local grown = cuboid.open():dimension("customer", { source = all, levels = levels })
    for size = 1, 12 do
      local batch = {}
      for i = 1, size do
        batch[i] = ragged(#all + 1)
        all[#all + 1] = batch[i]
      end
      batch[#batch + 1] = all[1]
      grown:load(batch)
      assert.same(described(cuboid.open():dimension("customer", { source = all, levels = levels })), described(grown))
    end
  end)
end)
