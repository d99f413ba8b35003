-- spec/reports/ opens the pages in a browser.
local cuboid = require "cuboid"
local sandboxes = require "cuboid.sandbox"
local showroom = require "spec.fixtures.showroom"

local function count(page, pattern) return select(2, page:gsub(pattern, "")) end

describe("a report", function()
  local sales, grid
  setup(function()
    sales = showroom.sales()
    grid = sales:query { rows = "shop.city", measures = "revenue" }
  end)

  it("has its sections in order, with a chart where one suits", function()
    local page = cuboid.report { title = "T", "one\n\ntwo <b>", grid, { grid, title = "H", chart = false } }
    assert.matches("<h1>T</h1>\n<p>one</p>\n<p>two &lt;b&gt;</p>.*<svg.*<table.*<h2>H</h2>\n<div", page)
    assert.equal(0, count(cuboid.report { { grid, table = false } }, "<table"))
    assert.equal(0, count(sales:facts({}):render "html", "<svg"))
  end)

  it("shows a dataset as its grid", function()
    local data = grid:dataset()
    local page = cuboid.report { data:grid() }
    assert.same({ page, page, page }, { cuboid.report(data), cuboid.report { data }, cuboid.report { { data } } })
  end)

  it("keeps the order of sorted rows", function()
    local sorted = sales:query { rows = { "time.month", "shop.region" }, measures = "cost", order = "-cost" }
    assert.matches(">950<.*>900<.*>700<.*>100<.*>50<", sorted:render("html", { chart = false }))
  end)

  it("shows every value of a grid once, whatever its shape", function()
    local ledger = showroom.ledger()
    local levels = { "time.quarter", "time.month", "shop.region", "shop.city" }
    for _, shown in ipairs {
      sales:query { rows = levels, measures = "cost", totals = "dimensions" },
      sales:query { columns = levels, measures = "cost", totals = "dimensions" },
      sales:query({ rows = "shop.region", measures = "cost" }):expand "West",
      sales:query { rows = "shop", measures = "cost", scenarios = { "base" } },
      ledger:query { rows = { "account", "year" } },
      ledger:query { rows = { "year", "account" }, totals = true },
      ledger:query { columns = { "account", "year" }, totals = true },
    } do
      assert.equal(#shown, count(shown:render "html", "%d</td>"))
    end
  end)

  it("refuses bad contents, and a table too large to open", function()
    assert.error_matches(function() cuboid.report { grid, 7 } end, "section 2 .* must be text")
    assert.error_matches(function() cuboid.report { grid, nil, grid } end, "gap")
    assert.error_matches(function() cuboid.report { { grid, char = "bar" } } end, 'did you mean "chart"')
    assert.error_matches(function() cuboid.report(7, {}) end, "path of a file")
    local keys = {}
    for i = 1, 1001 do
      keys[i] = i
    end
    assert.error_matches(function() showroom.keyed(keys):query({ columns = "k" }):render "html" end, "1001 columns")
  end)

  it("is made in a sandbox, but written only where that is granted", function()
    local sandbox = sandboxes.new { globals = { grid = grid } }
    assert.matches("Bern", sandbox:load('return require("cuboid").report { grid }', "=guest")())
    assert.error_matches(sandbox:load('require("cuboid").report("page.html", { grid })', "=guest"), "grant")
  end)
end)
