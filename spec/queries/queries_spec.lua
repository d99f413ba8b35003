local cuboid = require "cuboid"
local shops = require "spec.fixtures.shops"
local tables = require "spec.fixtures.tables"

describe("a query", function()
  local sales
  before_each(function() sales = shops.sales(cuboid.open()) end)

  local function shown(request, ...) return tables.show(sales:query(request), "v", ...) end

  it(
    "gives flat records of every measure, in member order",
    function()
      assert.same({
        { ["store.state"] = "WA", v = 9, n = 2 },
        { ["store.state"] = "CA", v = 38, n = 3 },
        { ["store.state"] = "VA", v = 16, n = 1 },
      }, sales:query({ rows = "store.state" }):records())
    end
  )

  it(
    "puts each total before what it adds up",
    function()
      assert.equal(
        "*/*=63 */2024-Q1=7 */2024-Q2=56 Market/*=45 Market/2024-Q1=5 Market/2024-Q2=40 "
          .. "Kiosk/*=18 Kiosk/2024-Q1=2 Kiosk/2024-Q2=16",
        shown({ rows = "store.type", columns = "time.quarter", totals = true }, "store.type", "time.quarter")
      )
    end
  )

  it("computes totals from the facts, not from the cells", function()
    local measures = { { "v", aggregate = "avg" }, { "kinds", aggregate = "distinct", of = "d.kind" } }
    local facts = "kind item v; x a 1; x a 2; x b 6"
    local cube = shops.over(cuboid.open(), { levels = { "kind", "item" } }, facts, measures)
    assert.same({ v = 3, kinds = 1 }, cube:query({ rows = "d", totals = true }):records()[1])
  end)

  it("keeps empty positions of the selected members on request", function()
    assert.equal("s4=16 s5=_", shown({ rows = "store", where = { store = "VA" }, empty = true }, "store"))
    assert.equal(30, #sales:query { rows = "store", columns = "time", empty = true })
    assert.equal(6, #sales:query { rows = { "time.quarter", "time.month" }, empty = true })
    assert.equal(0, #sales:query { rows = "time", where = { store = "s5" } })
  end)

  it("keeps whole rows by their total across the columns", function()
    local request = { rows = "store", columns = "time", measures = "v", having = "v > 8 and n == 2" }
    assert.equal("s1/2024-01=1 s1/2024-04=8 s3/2024-02=4 s3/2024-05=32", shown(request, "store", "time"))
  end)

  it("sorts by measures and fields, with ties in member order and empty values last", function()
    assert.equal("s2=2 s1=9 s4=16 s3=36 s5=_", shown({ rows = "store", order = "v", empty = true }, "store"))
    assert.equal("s1=9 s3=36 s2=2 s4=16 s5=_", shown({ rows = "store", order = "-n", empty = true }, "store"))
    local request = { rows = { "time.quarter", "store" }, order = { "-time.quarter", "-v" } }
    assert.equal("s3=32 s4=16 s1=8 s3=4 s2=2 s1=1", shown(request, "store"))
  end)

  it("keeps the top rows, and counts the rest in the total", function()
    assert.equal("*=63 s3=36 s4=16", shown({ rows = "store", top = 2, totals = true }, "store"))
    assert.equal("s2=2 s1=9", shown({ rows = "store", order = "v", top = "26%" }, "store"))
    assert.equal("s3=36", shown({ columns = "store", top = 1 }, "store"))
  end)

  it("sorts rows under their subtotals, which go only with their last row", function()
    local request = { rows = { "store.state", "store" }, totals = true, order = "-v", having = "v > 2 and v ~= 16" }
    assert.equal("*/*=63 CA/*=38 CA/s3=36 WA/*=9 WA/s1=9", shown(request, "store.state", "store"))
  end)

  it(
    "drills through to the facts",
    function()
      assert.same({
        { time = "2024-01", store = "s2", v = 2 },
        { time = "2024-02", store = "s3", v = 4 },
        { time = "2024-05", store = "s3", v = 32 },
      }, sales:facts({ store = "CA" }):records())
    end
  )

  describe("selects", function()
    for what, case in pairs {
      ["a parent"] = { 38, { store = "CA" } },
      ["a label"] = { 9, { store = "Pike" } },
      ["a path"] = { 16, { store = cuboid.path("VA", "Richmond") } },
      ["every member of a level with a key"] = { 18, { ["store.city"] = "Richmond" } },
      ["an attribute's value"] = { 45, { ["store.type"] = "Market" } },
      ["a union, counting nothing twice"] = { 47, { store = { "CA", "s2", { from = "s1", to = "s3" } } } },
      ["a range across levels"] = { 60, { time = { from = "2024-02", to = "2024-Q2" } } },
      ["a range in member order"] = { 47, { ["store.state"] = { from = "WA", to = "CA" } } },
      ["an open range"] = { 7, { time = { to = "2024-03" } } },
      ["numbers by value"] = { 45, { ["store.area"] = { from = 20 } } },
      ["the rest"] = { 16, { store = { except = { "CA", "WA" } } } },
      ["the rest of the rest"] = { 38, { store = { except = { except = "CA" } } } },
      ["by a predicate on keys"] = { 54, { ["store.state"] = function(key) return key < "W" end } },
      ["by a predicate on members"] = { 11, { store = function(_, member) return member.label:find "^P" ~= nil end } },
      ["what several entries share"] = { 36, { store = "CA", ["store.type"] = "Market" } },
      ["nothing"] = { nil, { store = "WA", ["store.type"] = "Kiosk" } },
    } do
      it(what, function() assert.equal(case[1], sales:get("v", case[2])) end)
    end
  end)
end)
