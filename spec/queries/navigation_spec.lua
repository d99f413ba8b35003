local cuboid = require "cuboid"
local outlets = require "spec.fixtures.outlets"

---The first measure of each record, as "USA/CA=7", with * for a total.
local function brief(grid)
  local described, parts = grid:describe(), {}
  for i, record in ipairs(grid:records()) do
    local keys = {}
    for _, axis in ipairs { described.rows, described.columns } do
      for _, field in ipairs(axis) do
        keys[#keys + 1] = record[field.name] or "*"
      end
    end
    parts[i] = table.concat(keys, "/") .. "=" .. tostring(record[described.measures[1].name])
  end
  return table.concat(parts, " ")
end

describe("navigation", function()
  local sales, ledger, ws, countries
  before_each(function()
    sales, ledger, ws = outlets.new()
    countries = sales:query { rows = "shop.country", measures = "units" }
  end)

  it("drills down to the leaves, across to another dimension, and back", function()
    local states = countries:drill "USA"
    local cities = states:drill "CA"
    local shops = cities:drill "Richmond"
    local months = shops:drill "s2"
    assert.same(
      { "CA=7 VA=8", "Napa=3 Richmond=4", "s2=4", "2024=4", "USA=15 Canada=48" },
      { brief(states), brief(cities), brief(shops), brief(months), brief(countries) }
    )
    assert.same(countries:request(), months:up():up():up():up():request())
    assert.equal("tea=5 rice=2", brief(states:drill("CA", "item")))
  end)

  it("drills a whole level, a column, an attribute, and a member that is not shown", function()
    assert.equal("CA=7 VA=8 BC=48", brief(countries:drill()))
    assert.equal("USA/tea=13 USA/rice=2 Canada/tea=32 Canada/rice=16", brief(countries:drill "item"))
    assert.equal("Napa=3 Richmond=4", brief(countries:drill "CA"))
    assert.equal("2024-01=17 2024-02=4", brief(sales:query({ columns = "time.quarter" }):drill "2024-Q1"))
    assert.equal("s1=3 s3=8", brief(sales:query({ rows = "shop.size" }):drill "small"))
  end)

  it("keeps what where selected before", function()
    local grid = sales:query { rows = "time.quarter", where = { time = { from = "2024-02", to = "2024-08" } } }
    assert.equal("2024-02=4", brief(grid:drill "2024-Q1"))
    assert.equal("CA=3 VA=8", brief(countries:slice({ ["shop.size"] = "small" }):drill "USA"))
  end)

  it("goes up from a grid that was not drilled", function()
    local grid = sales:query { rows = "shop.city", where = { shop = "CA" } }
    assert.equal("CA=7 VA=8", brief(grid:up()))
    assert.equal("USA=15 Canada=48", brief(grid:up():up()))
    assert.equal("=63", brief(grid:up():up():up()))
    assert.error_matches(function() sales:query({}):up() end, "at the top already")
  end)

  it("refuses a name that fits several members, or none", function()
    local cities = sales:query { rows = "shop.city" }
    assert.error_matches(function() cities:drill "Richmond" end, 'cuboid.path("USA", "VA", "Richmond")', 1, true)
    assert.equal("s3=8", brief(cities:drill(cuboid.path("VA", "Richmond"))))
    assert.error_matches(function() cities:drill "Nappa" end, 'did you mean "Napa"')
    assert.error_matches(function() cities:drill { shop = "tea" } end, '"tea"')
    assert.error_matches(function() sales:facts({}):drill "USA" end, "needs the grid of a query")
  end)

  it("expands and collapses one member", function()
    local usa = countries:expand "USA"
    assert.equal("*/*=63 USA/*=15 USA/CA=7 USA/VA=8 Canada/*=48", brief(usa))
    local expected = "*/*/*=63 USA/*/*=15 USA/CA/*=7 USA/VA/*=8 USA/VA/Richmond=8 Canada/*/*=48"
    assert.equal(expected, brief(usa:expand "VA"))
    assert.equal("*/*=63 USA/*=15 Canada/*=48 Canada/BC=48", brief(usa:expand("Canada"):collapse "USA"))
    assert.equal("*/*=63 Canada/*=48 USA/*=15 USA/VA=8 USA/CA=7", brief(usa:sort()))
    local both = sales:query { rows = { "shop.country", "item" } }
    assert.equal("*/*=63 USA/*=15 Canada/*=48 Canada/tea=32 Canada/rice=16", brief(both:collapse "USA"))
    assert.equal("*/*=63 USA/*=15 Canada/*=48", brief(both:collapse()))
  end)

  it("walks a parent-child tree", function()
    local all = ledger:query { rows = "account" }
    assert.equal("Profit=75", brief(all:collapse()))
    assert.equal("Profit=75 Sales=100 Costs=25", brief(all:collapse():expand "Profit"))
    assert.equal("Profit=75 Sales=100 Costs=25", brief(all:drill "Profit"))
    assert.equal("Costs=25 Rent=25", brief(all:drill("Profit"):drill "Costs"))
    assert.equal(brief(all), brief(all:drill("Sales"):up()))
    assert.equal(brief(all), brief(all:slice("Sales"):up()))
  end)

  it("pivots", function()
    local grid = sales:query { rows = "shop.country", columns = "item", top = 1 }
    assert.same({ rows = "item", columns = "shop.country" }, grid:pivot():request())
    assert.same({ "shop.country", "item" }, grid:pivot("item"):request().rows)
    assert.equal("time.year", countries:pivot("time"):request().columns)
  end)

  it("slices, and replaces a slice that leaves the member out", function()
    assert.equal("USA=13 Canada=32", brief(countries:slice "tea"))
    assert.equal("USA=2 Canada=16", brief(countries:slice("tea"):slice "rice"))
    assert.equal("USA=8", brief(countries:slice("2024-Q1"):slice "2024-07"))
    assert.equal("USA=13 Canada=32", brief(countries:slice("tea"):slice("CA"):unslice "shop"))
    assert.equal("Profit=60 Sales=60 Web=60", brief(ledger:query({ rows = "account" }):slice "Budget"))
  end)

  it("sorts and cuts", function()
    local shops = sales:query { rows = "shop" }
    assert.equal("s4=48 s3=8 s2=4 s1=3", brief(shops:sort()))
    assert.equal("s3=8", brief(shops:top(1, "cash")))
    assert.equal(brief(shops), brief(shops:top(1, "cash"):top(false):sort(false)))
    assert.equal("CA=7 VA=8", brief(countries:sort("-shop.country"):drill "USA"))
  end)

  it("pages in the order of printing", function()
    local grid = sales:query { rows = { "shop.country", "item" }, totals = true }
    assert.equal("USA/*=15 USA/tea=13 USA/rice=2", brief(grid:page(1, 3)))
    assert.equal("*/*=63", brief(grid:page(1, 3):page():page()))
    assert.matches("Page 2: 4 to 6 of 7$", tostring(grid:page(2, 3)))
    assert.equal(2, #sales:facts({}):page(2, 4))
    assert.error_matches(function() grid:page(4, 3) end, "no page 4; the last is 3")
    assert.error_matches(function() grid:page(0) end, "whole number from 1 up")
  end)

  it("drills through to the facts", function()
    assert.same(sales:facts({ shop = "CA", item = "tea" }):records(), countries:slice("tea"):through("CA"):records())
    assert.equal(4, #ledger:query({ rows = "version" }):through())
    assert.equal(3, #ledger:query({ rows = "account" }):through())
  end)

  it("follows groups, calculated members and scenarios", function()
    ws.dimensions.version:calc("Gap", "Actual - Budget")
    local versions = ledger:query { rows = "version", where = { version = { "Actual", "Gap" } } }
    assert.equal("Gap=15", brief(versions:slice "Gap"))
    assert.equal("Actual=75", brief(versions:slice "Actual"))
    local view = ws:scenario("more").cubes.sales
    view:scale("units", { shop = "VA" }, 2)
    local states = view:query({ rows = "shop.country" }):drill "USA"
    assert.equal("CA=7 VA=16", brief(states))
    assert.matches('^ws:scenario%("more"%).cubes.sales:query', states:script())
  end)

  it("writes itself as Lua", function()
    local drilled = 'sales:query { rows = "shop.state", measures = "units", where = { ["shop.country"] = "USA" } }'
    assert.equal(drilled, countries:drill("USA"):script "sales")
    local grid = countries:expand("USA"):sort():page(1, 2)
    assert.equal(brief(grid), brief(assert(load("local ws = ... return " .. grid:script()))(ws)))
    local tested = sales:query { where = { item = function() return true end } }
    assert.error_matches(function() tested:script() end, "a function cannot be written")
  end)

  it("cuts an expanded grid by its outer members, in either order of the steps", function()
    local states = sales:query { rows = "shop.state", measures = "units" }
    for _, grid in ipairs { states:expand("VA"):top(2), states:top(2):expand "VA" } do
      assert.equal("*/*=63 BC/*=48 VA/*=8 VA/Richmond=8", brief(grid))
      assert.equal(brief(grid), brief(load("local ws = ... return " .. grid:script())(ws)))
      assert.equal("*/*=63 BC/*=48 VA/*=8 VA/Richmond=8 CA/*=7", brief(grid:top(false):sort()))
    end
    local large = states:with({ having = "units > 5" }):expand "CA"
    assert.equal("*/*=63 CA/*=7 CA/Napa=3 CA/Richmond=4 VA/*=8 BC/*=48", brief(large))
    local crossed = countries:with({ columns = "item" }):expand("USA"):top "50%"
    assert.equal("*/*/*=63 */*/tea=45 */*/rice=18 Canada/*/*=48 Canada/*/tea=32 Canada/*/rice=16", brief(crossed))
  end)

  it(
    "ranks only the members of a tree that are shown",
    function()
      assert.equal("Sales=100 Profit=75 Costs=25", brief(ledger:query({ rows = "account" }):collapse("Sales"):top(3)))
    end
  )

  it("prints namesakes with what tells them apart, and only where nothing else does", function()
    assert.matches("\nNapa .*\nRichmond %(CA%) .*\nRichmond %(VA%) ", tostring(sales:query { rows = "shop.city" }))
    assert.is_nil(tostring(sales:query { rows = { "shop.state", "shop.city" } }):find "%(")
  end)

  it("leaves out measures rather than every column but the total", function()
    local text = sales:query({ rows = "item", columns = "time.month", totals = true }):text { width = 40 }
    assert.matches("2024%-01 +2024%-02 .*Total.*1 more measure$", text)
  end)
end)
