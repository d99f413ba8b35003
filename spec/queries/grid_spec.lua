local cuboid = require "cuboid"
local files = require "spec.fixtures.files"

local function lines(...) return table.concat({ ... }, "\n") end

local function sales_cube()
  local ws = cuboid.open()
  ws:dimension("year", {})
  ws:dimension("shop", {
    source = {
      { state = "WI", shop = "m", name = "Madison", size = "small" },
      { state = "CA", shop = "f", name = "Fresno", size = "large" },
      { state = "CA", shop = "n", name = "Napa", size = "small" },
    },
    levels = { "state", { "shop", label = "name" } },
    attributes = "size",
  })
  local cube = ws:cube("sales", { dimensions = { "year", "shop" }, measures = { "units", "cash" } })
  cube:load {
    { year = 2023, shop = "n", units = 1200, cash = 10.5 },
    { year = 2024, shop = "m", units = 3, cash = -1000.25 },
    { year = 2024, shop = "f", units = 40 },
  }
  return cube
end

---A grid with a row for each key, whose value is in `values` or else 1.
local function keyed(keys, values, aggregate)
  local ws, rows = cuboid.open(), {}
  for i, key in ipairs(keys) do
    rows[i] = { k = key, v = values and values[i] or 1 }
  end
  ws:dimension("k", {})
  local cube = ws:cube("c", { dimensions = "k", measures = { { "v", aggregate = aggregate } } })
  cube:load(rows)
  return cube:query { rows = "k" }
end

describe("a grid", function()
  local sales
  setup(function() sales = sales_cube() end)
  teardown(files.remove_all)

  it("gives records, all or one at a time", function()
    local grid = sales:query { rows = "shop", totals = true }
    local records = {
      { units = 1243, cash = -989.75 },
      { shop = "m", units = 3, cash = -1000.25 },
      { shop = "f", units = 40 },
      { shop = "n", units = 1200, cash = 10.5 },
    }
    assert.same(records, grid:records())
    assert.same(records, { table.unpack(grid) })
    assert.same({}, { grid[0], grid[5], grid[1.5] })
    assert.equal("Madison", grid:records({ labels = true })[2].shop)
  end)

  it("refuses bad options", function()
    local grid = sales:query {}
    assert.error_matches(function() grid:records { label = true } end, 'did you mean "labels"')
    assert.error_matches(function() grid:text { rows = 0 } end, "whole number from 1 up")
    assert.error_matches(function() grid:csv(7) end, "path of a file")
    assert.error_matches(function() grid.records() end, "with a colon")
  end)

  describe("as CSV", function()
    it("lists the records", function()
      local grid = sales:query { rows = "shop.state", measures = "cash", totals = true }
      assert.equal("shop.state,cash\nTotal,-989.75\nWI,-1000.25\nCA,10.5\n", grid:csv())
      assert.matches("\nFresno,40,\n", sales:query({ rows = "shop" }):csv(nil, { labels = true }))
    end)

    it("quotes text, and disarms formulas but not numbers", function()
      local csv = keyed({ 'a,"b"', "x\ny", "=1+1", "@x", "-2+3", "-5" }):csv()
      assert.equal(lines("k,v", '"a,""b""",1', '"x\ny",1', "'=1+1,1", "'@x,1", "'-2+3,1", "-5,1", ""), csv)
    end)

    it("replaces a file", function()
      local grid, path = keyed { ("long"):rep(50000), "short" }, files.holding "old"
      grid:csv(path)
      assert.equal(grid:csv(), files.read(path))
    end)

    it("reports what it cannot write", function()
      local grid = sales:query {}
      assert.error_matches(function() grid:csv(files.path() .. "/inside.csv") end, "cannot write .*inside.csv")
      assert.error_matches(function() grid:csv "/dev/full" end, "No space left")
    end)
  end)

  describe("as text", function()
    it("puts totals last, and names an outer member once", function()
      local grid = sales:query { rows = { "shop.state", "shop" }, totals = true }
      local expected = lines(
        "shop.state  shop     units       cash",
        "----------  -------  -----  ---------",
        "WI          Madison      3  -1,000.25",
        "            Total        3  -1,000.25",
        "CA          Fresno      40",
        "            Napa     1,200      10.50",
        "            Total    1,240      10.50",
        "Total                1,243    -989.75"
      )
      assert.equal(expected, tostring(grid))
    end)

    it("nests the headers, with columns in member order whichever row has them", function()
      local expected = lines(
        "      WI                CA",
        "      small             small         large",
        "year  units       cash  units   cash  units  cash",
        "----  -----  ---------  -----  -----  -----  ----",
        "2023                    1,200  10.50",
        "2024      3  -1,000.25                   40"
      )
      assert.equal(expected, tostring(sales:query { rows = "year", columns = { "shop.state", "shop.size" } }))
    end)

    it("keeps sorted columns in their order", function()
      local grid = sales:query { columns = "shop", measures = "units", order = "-units", totals = true }
      assert.matches("^units\n Napa  Fresno  Madison  Total\n", tostring(grid))
    end)

    it("counts what it cuts", function()
      local grid = sales:query { rows = "year", columns = "shop", measures = "units", totals = true }
      local expected = lines("units", "year  Madison", "----  -------", "2023", "2024        3")
      assert.equal(expected .. "\n... 1 more row and 3 more columns", grid:text { rows = 2, columns = 1 })
    end)

    it("indents a parent-child dimension", function()
      local ws = cuboid.open()
      local source = { { id = "Net", up = "" }, { id = "Sales", up = "Net" }, { id = "Web", up = "Sales" } }
      ws:dimension("account", { source = source, key = "id", parent = "up" })
      local cube = ws:cube("c", { dimensions = "account", measures = "v" })
      cube:load { { id = "Web", v = 5 } }
      assert.matches("\nNet      5\n  Sales  5\n    Web  5$", tostring(cube:query { rows = "account" }))
    end)

    it(
      "rounds endless fractions alike",
      function()
        assert.matches("a  0.3333\nb  0.5000$", tostring(keyed({ "a", "a", "a", "b" }, { 1, 0, 0, 0.5 }, "avg")))
      end
    )

    it("aligns wide characters, and escapes those that steer a terminal", function()
      local expected = lines("東京       1", "a\\x1B[0m   1", "b\\u{202E}  1")
      assert.matches(expected, tostring(keyed { "東京", "a\27[0m", "b\u{202E}" }), 1, true)
    end)

    it(
      "says when it has no rows",
      function() assert.equal("(no rows)", tostring(sales:query { rows = "shop", having = "units < 0" })) end
    )
  end)
end)
