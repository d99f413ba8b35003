-- Seeded stories on a file with full blocks, and enough facts and members for masks, crowns and large slices. A Lua
-- table of cells says what is right.
local cuboid = require "cuboid"
local dice_from = require("spec.random.dice").new
local files = require "spec.fixtures.files"

local STORIES, STEPS, SHOPS, FACTS, CITIES, MONTHS = 4, 30, 2500, 8000, 10, 6
local MEASURES = { "v", "w" }

local function month_named(month) return ("2024-%02d"):format(month) end

local function cell_of(shop, month) return shop * 10 + month end

local function copy(cells)
  local copied = {}
  for cell, value in pairs(cells) do
    copied[cell] = value
  end
  return copied
end

local Story = {}
Story.__index = Story

---`base` and `high` hold each measure's cells. One that the scenario has cleared is false.
local function begin(seed)
  local story = setmetatable({ dice = dice_from(seed), path = files.workspace(), cities = {} }, Story)
  story.base, story.high = { v = {}, w = {} }, { v = {}, w = {} }
  story.ws, story.other = cuboid.open(story.path, { threads = 2 }), cuboid.open(story.path, { memory = "2MB" })
  local shops = {}
  for shop = 1, SHOPS do
    shops[shop] = story:placed(shop, (shop - 1) * CITIES // SHOPS + 1)
  end
  story.ws:calendar("time", { from = "2024-01-01", to = "2024-06-30", grain = "month" })
  story.ws:dimension("shop", { source = shops, levels = { "city", "shop" } })
  story.ws:cube("sales", { dimensions = { "time", "shop" }, measures = MEASURES })
  story.ws:scenario "high"
  story:load(story.ws, "add", FACTS)
  return story
end

function Story:placed(shop, city)
  self.cities[shop] = city
  return { city = "c" .. city, shop = "s" .. shop }
end

function Story:load(ws, mode, count)
  local dice, rows = self.dice, {}
  for i = 1, count do
    local shop, month = dice:between(1, #self.cities), dice:between(1, MONTHS)
    rows[i] = { shop = "s" .. shop, time = month_named(month), cell = cell_of(shop, month) }
    rows[i].v, rows[i].w = i % 7 > 1 and dice:between(1, 99) or nil, i % 7 % 3 < 2 and dice:between(-9, 9000) or nil
  end
  ws.cubes.sales:load(rows, { mode = mode })
  for measure, cells in pairs(self.base) do
    for _, row in ipairs(mode == "update" and rows or {}) do
      cells[row.cell] = nil
    end
    for _, row in ipairs(rows) do
      cells[row.cell] = row[measure] and (cells[row.cell] or 0) + row[measure] or cells[row.cell]
    end
  end
end

function Story:cells(place, measure)
  local cells = copy(self.base[measure])
  for cell, value in pairs(place == "high" and self.high[measure] or {}) do
    cells[cell] = value or nil
  end
  return cells
end

local function cube_in(ws, place) return (ws.scenarios[place] or ws).cubes.sales end

function Story:write(ws)
  local dice = self.dice
  local place, measure, month = dice:pick { "base", "high" }, dice:pick(MEASURES), dice:between(1, MONTHS)
  local cube, own = cube_in(ws, place), self[place][measure]
  if dice:chance(35) then
    local shop, value = #self.cities, dice:between(1, 99)
    own[cell_of(shop, month)] = value
    return cube:set(measure, { shop = "s" .. shop, time = month_named(month) }, value)
  end
  local city, factor = dice:chance(70) and dice:between(1, CITIES), dice:pick { 2, -1, 0, "clear" }
  for cell, value in pairs(self:cells(place, measure)) do
    if city and self.cities[cell // 10] == city or not city and cell % 10 == month then
      own[cell] = factor ~= "clear" and value * factor
      if place == "base" then own[cell] = own[cell] or nil end
    end
  end
  local where = city and { shop = "c" .. city } or { time = month_named(month) }
  return factor == "clear" and cube:set(measure, where, nil) or cube:scale(measure, where, factor)
end

function Story:change_members(ws)
  local dice, rows = self.dice, {}
  for i = 1, dice:between(1, 5) do
    rows[i] = self:placed(dice:chance(70) and #self.cities + 1 or i * 97, dice:between(1, CITIES))
  end
  ws.dimensions.shop:load(rows)
end

function Story:roll_back(ws)
  local cities, base, high = self.cities, self.base, self.high
  self.cities, self.base = copy(cities), { v = copy(base.v), w = copy(base.w) }
  self.high = { v = copy(high.v), w = copy(high.w) }
  ws.cubes.sales:try(function()
    self:change_members(ws)
    self:write(ws)
    self:check(ws, true)
  end)
  self.cities, self.base, self.high = cities, base, high
end

---Listing the facts makes the writes part of them, where a query only corrects for them.
function Story:check(ws, lists_facts)
  local place, measure, expected, found = self.dice:pick { "base", "high" }, self.dice:pick(MEASURES), {}, {}
  for cell, value in pairs(self:cells(place, measure)) do
    local key = month_named(cell % 10) .. (lists_facts and "s" .. cell // 10 or "c" .. self.cities[cell // 10])
    expected[key] = (expected[key] or 0) + value
  end
  local cube = cube_in(ws, place)
  local grid = lists_facts and cube:facts {} or cube:query { rows = { "time", "shop.city" }, measures = measure }
  for _, record in ipairs(grid:records()) do
    local key = record.time .. (record.shop or record["shop.city"])
    found[key] = record[measure] and (found[key] or 0) + record[measure] or found[key]
  end
  assert.same(expected, found)
end

local EVENTS = {
  Story.write,
  Story.write,
  Story.write,
  Story.write,
  Story.change_members,
  Story.change_members,
  Story.roll_back,
  function(story, ws) story:load(ws, story.dice:pick { "add", "update" }, story.dice:pick { 20, 1500 }) end,
  function(_, ws) ws.cubes.sales:summarize { "time.month", "shop.city" } end,
  function(story)
    story.other:close()
    story.other = cuboid.open(story.path, { memory = "2MB" })
  end,
}

describe("two workspaces on one file hold what a table of cells does", function()
  after_each(files.remove_all)

  for seed = 1, STORIES do
    it("through story " .. seed, function()
      local story = begin(seed)
      local function either() return story.dice:chance(70) and story.ws or story.other end
      for _ = 1, STEPS do
        story.dice:pick(EVENTS)(story, either())
        story:check(either(), story.dice:chance(15))
      end
      story.ws:compact()
      story:check(story.other, true)
      story.ws:close()
      story.other:close()
    end)
  end
end)
