-- Each kind of definition and change, made n times and ten times as often, in memory and in a file. It counts CPU time,
-- since a commit's wait for the disk would hide the growth.
local cuboid = require "cuboid"
local process = require "spec.bench.process"
local report = require "spec.bench.report"

local MOST_GROWTH, ITEMS, RUNS = 15, 2000, 2

local function model(ws)
  local rows = {}
  for i = 1, ITEMS do
    rows[i] = { kind = "k" .. i % 10, item = "i" .. i, time = "2024-01-01", v = i }
  end
  ws:calendar("time", { from = "2024-01-01", to = "2024-12-31" })
  ws:dimension("item", { source = rows, levels = { "kind", "item" } })
  local cube = ws:cube("c", { dimensions = { "time", "item" }, measures = "v" })
  cube:load(rows)
  return cube
end

local function cell(i)
  local time = ("2024-%02d-%02d"):format(i % 12 + 1, i % 28 + 1)
  return { time = time, item = "i" .. i % ITEMS + 1 }
end

local function add_cube(ws, _, i) ws:cube("c" .. i, { dimensions = { "time", "item" }, measures = "v" }) end

local function add_measure(_, cube, i) cube:add_measure("m" .. i) end

local function add_scenario(ws, _, i) ws:scenario("s" .. i).cubes.c:set("v", cell(i), i) end

local function add_summary(_, cube, i)
  local time = ({ "time.year", "time.quarter", "time.month", "time.day" })[i % 4 + 1]
  cube:summarize { { time, "item.a" .. (i - 1) // 4 + 1 } }
end

local function add_attribute(ws, _, i) ws.dimensions.item:add_attribute("a" .. i) end

local function add_hierarchy(ws, _, i)
  local rows = {}
  for item = 1, ITEMS do
    rows[item] = { item = "i" .. item, ["h" .. i] = "g" .. item % 7 }
  end
  ws.dimensions.item:add_hierarchy("by " .. i, { "h" .. i, "item" }, rows)
end

local function set_cell(_, cube, i) cube:set("v", cell(i), i) end

-- A title, the larger count, the change, and what is done as many times beforehand.
local CASES = {
  { "Measures", 900, add_measure },
  { "Measures renamed", 300, function(_, cube, i) cube:rename("m" .. i, "n" .. i) end, add_measure },
  { "Measures dropped", 300, function(_, cube, i) cube:drop("m" .. i) end, add_measure },
  { "Measures, among as many scenarios", 300, add_measure, add_scenario },
  { "Formulas", 900, function(_, cube, i) cube:calc("f" .. i, "v * 2 + " .. (i > 1 and "f" .. i // 2 or "v")) end },
  { "Formats", 900, function(_, cube, i) cube:format("m" .. i, "0.0") end, add_measure },
  { "Dimensions", 1000, function(ws, _, i) ws:dimension("d" .. i, { members = { "a", "b" } }) end },
  { "Attributes", 250, add_attribute },
  { "Hierarchies", 15, add_hierarchy },
  { "Groups", 1000, function(ws, _, i) ws.dimensions.item:group("g" .. i, { "i" .. i, "k1" }) end },
  { "Calculated members", 1000, function(ws, _, i) ws.dimensions.item:calc("f" .. i, ("i%d - k1"):format(i)) end },
  { "Labels", 2000, function(ws, _, i) ws.dimensions.item:label("i" .. i, "item " .. i) end },
  { "New members", 2000, function(ws, _, i) ws.dimensions.item:load { { kind = "k1", item = "n" .. i } } end },
  { "Aggregators", 1000, function(ws, _, i) ws:aggregator("a" .. i, "sum(x) / " .. i) end },
  { "Cubes", 500, add_cube },
  { "Cubes dropped", 300, function(ws, _, i) ws:drop_cube("c" .. i) end, add_cube },
  { "Scenarios, each with a write", 1000, add_scenario },
  {
    "Scenarios merged",
    1000,
    function(ws, _, i) ws.scenarios["s" .. i]:merge { prefer = "scenario" } end,
    add_scenario,
  },
  { "Scenarios dropped", 1000, function(ws, _, i) ws.scenarios["s" .. i]:drop() end, add_scenario },
  { "Summaries", 200, add_summary, add_attribute },
  {
    "Small loads",
    2000,
    function(_, cube, i) cube:load({ { time = cell(i).time, item = "i1", v = i } }, { mode = "add" }) end,
  },
  { "Single writes", 2000, set_cell },
  { "Single writes in a scenario", 2000, function(ws, _, i) ws:scenario("s").cubes.c:set("v", cell(i), i) end },
  { "Single writes, among as many scenarios", 1000, set_cell, add_scenario },
  { "Single writes, among as many cubes", 500, set_cell, add_cube },
  {
    "Transactions, among as many scenarios",
    1000,
    function(ws, ...) ws:transaction(set_cell, ws, ...) end,
    add_scenario,
  },
}

local function seconds_of(case, count, is_filed)
  local scratch <close> = process.temporary_folder()
  local ws <close> = cuboid.open(is_filed and scratch.path .. "/changes.cuboid" or nil)
  local cube, change, prepare = model(ws), case[3], case[4]
  ws:transaction(function()
    for i = 1, prepare and count or 0 do
      prepare(ws, cube, i)
    end
  end)
  collectgarbage()
  local start = os.clock()
  for i = 1, count do
    change(ws, cube, i)
  end
  return os.clock() - start
end

return function()
  for _, is_filed in ipairs { false, true } do
    report.heading(is_filed and "Ten times the changes, in a file" or "Ten times the changes, in memory", "")
    for _, case in ipairs(CASES) do
      if case[1]:find(os.getenv "CASES" or "") then
        local count, few = case[2], math.huge
        for _ = 1, RUNS do
          few = math.min(few, seconds_of(case, count // 10, is_filed) * count / 10 / (count // 10))
        end
        report.slowdown(("%s: %d"):format(case[1], count), seconds_of(case, count, is_filed), few, MOST_GROWTH)
      end
    end
  end
end
