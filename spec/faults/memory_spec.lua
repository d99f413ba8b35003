-- Fails each allocation of a call in turn. The workspace must read as before or as after, and nothing may leak.
local core = require "cuboid.core"
local cuboid = require "cuboid"
local databases = require "spec.fixtures.databases"
local rows = require("spec.fixtures.tables").rows
local stride = require "spec.faults.stride"

local STORES = "state city id type; WA Seattle s1 Market; CA Fresno s2 Kiosk; CA Fresno s3 Market; _ Haifa s4 Kiosk"
local SALES = "time id v; 2024-01 s1 1; 2024-01 s2 2.5; 2024-02 s3 4; 2024-04 s1 8; 2024-04 s4 16; 2024-04 s3 32"
local ACCOUNTS = "id up sign; Profit _ +; Sales Profit +; Costs Profit -; Rent Costs +"

local function stores()
  return { source = rows(STORES), levels = { "state", "city", { "store", key = "id" } }, attributes = "type" }
end

local function accounts() return { source = rows(ACCOUNTS), key = "id", parent = "up", sign = "sign" } end

local function workspace(measure)
  local ws = cuboid.open(nil, { threads = 1, block_rows = 4, cache = false })
  ws:calendar("time", { from = "2024-01-01", to = "2024-04-30", grain = "month" })
  ws:dimension("store", stores())
  ws:aggregator("size", function(values) return #values end)
  ws:cube("sales", { dimensions = { "time", "store" }, measures = { measure or "v" } }):load(rows(SALES))
  return ws
end

---As text, which is much quicker to compare than tables.
local function contents(ws)
  local sales = ws.cubes.sales
  local lines = { sales:facts({}):csv(), sales:query({ rows = { "store.state", "store.type" } }):csv() }
  lines[#lines + 1] = ws.scenarios.high and ws.scenarios.high.cubes.sales:query({ rows = { "time", "store" } }):csv()
  for _, summary in ipairs(sales:summaries()) do
    lines[#lines + 1] = table.concat(summary.fields, " ")
  end
  for _, member in ipairs((ws.dimensions.new or ws.dimensions.store):members()) do
    lines[#lines + 1] = table.concat(member.path, "/")
  end
  return table.concat(lines, "\n")
end

local function memory_in_use()
  local used
  repeat -- a finalizer may release what keeps another object alive
    used = core.memory_used()
    collectgarbage()
    collectgarbage()
  until core.memory_used() == used
  return used
end

---Each turn has a new workspace, so that what one turn derived and kept hides no allocation from the next.
local function fail_each_allocation(build, action)
  local untouched = build()
  local before, expected = contents(untouched), action(untouched)
  local after, failures = contents(untouched), 0
  for n = 1, math.huge, stride(3) do
    local ws = build()
    core.fail_allocation(n)
    local ok, result = pcall(action, ws)
    local unused = core.fail_allocation(0)
    if not ok then
      failures = failures + 1
      assert.matches("not enough memory", result)
      assert.equal(before, contents(ws))
      result = action(ws)
    end
    assert.same(expected, result)
    if ok or after ~= before then assert.equal(after, contents(ws)) end
    if unused > 0 then return failures end
  end
end

local function sweep(build, action)
  local used = memory_in_use()
  assert.is_true(fail_each_allocation(build, action) > 0)
  assert.equal(used, memory_in_use())
end

local function summarized()
  local ws = workspace()
  ws.cubes.sales:summarize { "store.state", "store.type" }
  return ws
end

local function branched()
  local ws = summarized()
  ws.cubes.sales:set("v", { time = "2024-02", store = "s3" }, 5)
  ws:scenario("high").cubes.sales:scale("v", { store = "CA" }, 2)
  return ws
end

describe("running out of memory is harmless", function()
  after_each(function() core.fail_allocation(0) end)

  for kind, define in pairs {
    ["a dimension with levels"] = function(ws) return ws:dimension("new", stores()).name end,
    ["a parent-child dimension"] = function(ws) return ws:dimension("new", accounts()).name end,
    ["a calendar"] = function(ws) return ws:calendar("new", { from = "2024-01-30", to = "2024-02-02" }).name end,
  } do
    it("while defining " .. kind, function() sweep(workspace, define) end)
  end

  it("while members are added and moved under a summary", function()
    sweep(summarized, function(ws) return ws.dimensions.store:load(rows "state city id; WA Seattle s3; OR Bend s5") end)
  end)

  it("while a dataset is searched, continued and written", function()
    sweep(workspace, function(ws)
      local sales = ws.cubes.sales
      local data = sales:query({ rows = { "store", "time" } }):dataset():named("store", { "s1", "s3" })
      local periods = sales:query({ rows = "time", empty = true }):dataset()
      local future = data:extrapolate("v", { periods = periods, history = 2, future = { 3 } })
      return #data:outliers "v", sales:copy("v", future, "v + 1")
    end)
  end)

  for _, mode in ipairs { "add", "update" } do
    it(("while a summary follows a load in mode %q"):format(mode), function()
      sweep(summarized, function(ws) return ws.cubes.sales:load(rows "time id v; 2024-01 s1 7", { mode = mode }) end)
    end)
  end

  it("while a refresh replaces, removes and keeps facts", function()
    finally(require("spec.fixtures.files").remove_all)
    local url = databases.sqlite [[create table sales(row, seq, time, id, v); insert into sales values
      (1, 1, '2024-01', 's1', 1), (2, 2, '2024-01', 's2', 2), (3, 3, '2024-02', 's3', 4), (4, 4, '2024-02', 's3', 8)]]
    local function define(ws, query)
      local options = { id = "row", watermark = "seq", cancelled = "v = 6", deleted = "keep", mode = "add" }
      ws.cubes.sales:mapping("sales", cuboid.sql(url, query), options)
      return ws
    end
    sweep(function()
      local ws = define(summarized(), "select * from sales")
      ws.cubes.sales:refresh()
      return define(ws, "select row, seq, time, id, v * 3 as v from sales where row > 1")
    end, function(ws) return ws.cubes.sales:refresh() end)
  end)

  local function high(ws) return ws.scenarios.high.cubes.sales end

  for what, action in pairs {
    ["a set"] = function(ws) return ws.cubes.sales:set("v", { time = "2024-01", store = "s1" }, 7.25) end,
    ["a spread"] = function(ws) return ws.cubes.sales:spread("v", { store = "WA" }, 10, { hold = { {} } }) end,
    ["a scenario's copy"] = function(ws) return high(ws):copy("v", { time = "2024-02" }, "lag(v)") end,
    ["a scenario's load"] = function(ws) return high(ws):load(rows "time id v; 2024-02 s3 7", { mode = "update" }) end,
    ["a merge"] = function(ws) ws.scenarios.high:merge() end,
    ["an export"] = function(ws)
      local grid = ws.cubes.sales:query { rows = "store.state", columns = "time.quarter", totals = true }
      return { grid:json(), grid:markdown(), grid:xlsx():sub(1, 2) }
    end,
    ["a printed table"] = function(ws)
      local grid = ws.cubes.sales:query { rows = { "store.state", "store" }, columns = "time.quarter", totals = true }
      return grid:text { width = 200, indent = true, bars = true, sparklines = true, color = true }
    end,
    ["a diff"] = function(ws) return ws.scenarios.high:diff():csv() end,
    ["a query of two scenarios"] = function(ws)
      return ws.cubes.sales:query({ rows = "store.state", scenarios = { "base", "high" }, differences = true }):csv()
    end,
    ["a transaction"] = function(ws)
      ws:transaction(function()
        ws.cubes.sales:scale("v", {}, 2)
        ws.dimensions.store:load(rows "state city id; WA Seattle s3")
      end)
    end,
  } do
    it("in " .. what, function() sweep(branched, action) end)
  end

  local function growth(cells, to)
    local first, rest = cells:select { time = "2024-01" }
    return rest:filter("value > 4"):rollup(to, "time", "max"):combine(first:rollup(to, "time"), "value - other")
  end

  for what, case in pairs {
    ["totals"] = { "v", { rows = "store.state", columns = "time.quarter", totals = true, empty = true } },
    ["totals by dimension"] = { "v", { rows = { "store.type", "time.quarter" }, totals = "dimensions" } },
    ["an order"] = { "v", { rows = { "store.state", "store.city" }, totals = true, having = "v > 9", top = 1 } },
    ["selections"] = { "v", { where = { time = { from = "2024-02" }, ["store.type"] = { except = "Kiosk" } } } },
    ["a plan of two steps"] = { { "v", plan = { { "time", "avg", hierarchical = true }, { "store", "last" } } } },
    ["a stepwise plan"] = { { "v", plan = { { "time", "avg", stepwise = true } } } },
    ["a plan that is a function"] = { { "v", plan = growth } },
    ["a distinct count"] = { { "v", aggregate = "distinct", of = "store.city" } },
    ["a median"] = { { "v", aggregate = "median" } },
    ["a formula aggregator"] = { { "v", aggregate = "harmonic_mean" } },
    ["a mode"] = { { "v", aggregate = "mode" } },
    ["a function aggregator"] = { { "v", aggregate = "size" } },
  } do
    it("in a query with " .. what, function()
      local request = case[2] or { rows = "store.state" }
      sweep(function() return workspace(case[1]) end, function(ws) return ws.cubes.sales:query(request):csv() end)
    end)
  end

  it("while named summaries are built", function()
    sweep(workspace, function(ws) return ws.cubes.sales:summarize { { "store.city", "time" }, { "store.state" } } end)
  end)

  it("while the advisor chooses summaries", function()
    sweep(workspace, function(ws) return ws.cubes.sales:summarize { budget = 20 } end)
  end)

  it("while an index is built", function()
    sweep(
      workspace,
      function(ws) return { ws.cubes.sales:index "store", ws.cubes.sales:get("v", { store = "s1" }) } end
    )
  end)
end)
