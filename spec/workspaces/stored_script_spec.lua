-- A stored script runs inside a trusted program. It may define and read, and nothing else.
local cuboid = require "cuboid"
local stored = require "cuboid.sandbox.stored"

local function refuses(action, message)
  local finished, problem = pcall(action)
  assert.is_false(finished)
  assert.matches(message, problem)
end

describe("a stored script", function()
  local ws, sales

  before_each(function()
    ws = cuboid.open()
    ws:calendar("time", { from = "2024-01-01", to = "2024-03-31", grain = "month" })
    sales = ws:cube("sales", { dimensions = "time", measures = { "revenue", "cost" } })
    sales:load { { time = "2024-01", revenue = 10, cost = 4 }, { time = "2024-02", revenue = 30, cost = 5 } }
  end)

  local function run(text, limits)
    stored.run_stored(ws, "rules.lua", "local ws = ... local sales = ws.cubes.sales\n" .. text, limits)
  end

  it("defines with functions of every kind", function()
    run [[
      sales:calc("profit", function(revenue, cost) return revenue - cost end)
      ws:func("twice", function(x) return 2 * x end)
      sales:model "doubled = twice(cost)"
      ws:aggregator("size", function(values) return #values end)
      ws:spread_method("late", function(leaves, options) return leaves:every():filter("period > " .. options.after) end)
      ws.dimensions.time:group("even", function(_, member) return member.key == "2024-02" end)
      ws:dimension("item", { source = { { item = "P" } }, levels = "item" })
      local function peak(cells, to) return cells:rollup(to, "time", "max") end
      ws:cube("stock", { dimensions = "time", measures = { { "peak", plan = peak }, { "n", aggregate = "size" } } })
      assert(sales:query({ rows = "time" }):records()[2].profit == 25)
    ]]
    ws.cubes.stock:load { { time = "2024-01", peak = 3, n = 9 }, { time = "2024-02", peak = 7, n = 9 } }
    assert.same({ { peak = 7, n = 2 } }, ws.cubes.stock:query():records())
    assert.same({ 31, 18, 30 }, { sales:get "profit", sales:get "doubled", sales:get("revenue", { time = "even" }) })
    sales:spread("cost", {}, 100, { method = "late", after = 2 })
    assert.equal(100, sales:get("cost", { time = "2024-03" }))
  end)

  it("labels and formats, and navigates grids", function()
    run [[
      sales:format("cost", "0.00")
      sales:label("cost", { long = "Outlay" })
      assert(sales:query({ rows = "time.year" }):drill():top(1):json():find "2024%-Q1")
    ]]
    assert.matches("Outlay.*9%.00", sales:query({ measures = "cost" }):text())
  end)

  it("has functions that can be told from others", function()
    run "ws:func('twice', function(x) return 2 * x end)"
    assert.equal("rules.lua", stored.origin(ws.shared.functions.twice.call))
    assert.is_nil(stored.origin(run))
  end)

  for _, text in ipairs {
    'sales:set("cost", { time = "2024-01" }, 0)',
    'sales:scale("cost", {}, 2)',
    'sales:load({ { time = "2024-01", revenue = 1, cost = 1 } }, { mode = "add" })',
    'sales:facts({}).cube:copy("cost", {}, "revenue")',
    'ws:scenario("high").cubes.sales:spread("cost", {}, 1)',
    'ws:scenario("high"):merge()',
    "ws.dimensions.time:load {}",
    'ws:dimension("d", { source = "README.md", levels = "d" })',
    'sales:facts({}):csv "build/never.csv"',
    'sales:facts({}):json "build/never.json"',
    'sales:drop "cost"',
    'ws:backup "build/never.cuboid"',
    'ws:script "examples/retail/model.lua"',
    'io.open "README.md"',
    'require("cuboid").open()',
    "local _ <close> = ws",
  } do
    it("may not, now or later, " .. text, function()
      refuses(function() run(text) end, "rules.lua:2: .*may not")
      run(("sales:calc('later', function(cost) %s end)"):format(text))
      refuses(function() sales:get "later" end, "rules.lua:2: .*may not")
      assert.equal(9, sales:get "cost")
    end)
  end

  it("may read later, but not define", function()
    run [[
      sales:calc("part", function(cost) return cost / sales:get "revenue" end)
      sales:calc("sly", function(cost) sales:calc("part", "cost") end)
    ]]
    refuses(function() sales:get "sly" end, "define at its top level")
    assert.equal(9 / 40, sales:get "part")
  end)

  it("cannot change a table of the program's", function()
    run "ws:spread_method('m', function(leaves, options) options.list[1] = 0 return leaves:every() end)"
    local options = { method = "m", list = { 1 } }
    sales:spread("cost", {}, 3, options)
    assert.same({ 1 }, options.list)
  end)

  it("has limits, now and later", function()
    local limits = { seconds = 0.05, bytes = 4 << 20 }
    refuses(function() run("while true do end", limits) end, "rules.lua:2: the time limit is spent")
    run("sales:calc('slow', function(cost) while true do end end)", limits)
    run("sales:calc('big', function(cost) return #('x'):rep(1 << 28) end)", limits)
    refuses(function() sales:get "slow" end, "time limit is spent")
    refuses(function() sales:get "big" end, "not enough memory")
    assert.is_nil((debug.gethook()))
    assert.equal(1 << 24, #("x"):rep(1 << 24))
  end)
end)
