-- spec/reports/ reads these formats back with other programs.
local cuboid = require "cuboid"
local files = require "spec.fixtures.files"
local json = require "dkjson"
local showroom = require "spec.fixtures.showroom"

local function read_back(path)
  local rows = {}
  for row in cuboid.rows(path) do
    rows[#rows + 1] = row
  end
  return rows
end

describe("export", function()
  local sales
  setup(function() sales = showroom.sales() end)
  teardown(files.remove_all)

  it("gives JSON that holds the records, whatever the text", function()
    for _, grid in ipairs {
      sales:query { rows = "shop.region", columns = "time.month", measures = { "revenue", "cost" }, totals = true },
      sales:query { rows = "shop", having = "cost < 0" },
      showroom.keyed(showroom.AWKWARD):query { rows = "k" },
    } do
      assert.same(grid:records(), (json.decode(grid:json())))
      assert.not_matches("[<\27]", grid:json())
    end
  end)

  it("lays out the same table on any number of threads", function()
    local facts, pages = {}, {}
    for i = 1, 3000 do
      facts[i] = { a = "a" .. i // 50, b = ("b*"):rep(i // 700 + 1) .. i % 50, v = i * i / 4 - 999 }
    end
    for i, options in ipairs { { threads = 1 }, { threads = 3, block_rows = 2 } } do
      local ws = cuboid.open(nil, options)
      ws:dimension("a", {})
      ws:dimension("b", {})
      ws:cube("c", { dimensions = { "a", "b" }, measures = "v" }):load(facts)
      local grid = ws.cubes.c:query { rows = { "a", "b" }, totals = true }
      pages[i] = { grid:markdown(), grid:render "text", grid:text { rows = 2000, color = true, bars = true } }
    end
    assert.same(pages[1], pages[2])
    assert.matches("| a60 +| b\\%*b\\%*b\\%*b\\%*b\\%*0 +| +2,249,001.00 |", pages[2][1])
  end)

  it("writes the same lines on any number of threads, in blocks of any size", function()
    local facts, expected = {}, { "a,b,v" }
    for i = 0, 19999 do
      facts[i + 1] = { a = "a" .. i // 100, b = ("b,"):rep(i % 100 // 5) .. i % 100, v = i - 7 }
      expected[i + 2] = ((i % 100 < 5 and "%s,%s,%d" or '%s,"%s",%d')):format(facts[i + 1].a, facts[i + 1].b, i - 7)
    end
    for _, options in ipairs { { threads = 1 }, { threads = 3, block_rows = 8 } } do
      local ws = cuboid.open(nil, options)
      ws:dimension("a", { source = facts, levels = "a" })
      ws:dimension("b", { source = facts, levels = "b" })
      local cube = ws:cube("c", { dimensions = { "a", "b" }, measures = "v" })
      cube:load(facts)
      assert(table.concat(expected, "\n") .. "\n" == cube:query({ rows = { "a", "b" } }):csv())
    end
  end)

  it("keeps every digit of a number", function()
    local values = { 0.1 + 0.2, 1 / 3, -1e-300, 1e300, 123456789012345678, 2 ^ 0.5 * 1e20 }
    for i, value in ipairs(values) do
      local grid = showroom.keyed({ "k" }, { value }):query {}
      assert.equal(grid[1].v, tonumber(grid:csv():match "\n(.*)\n"), i)
      assert.equal(grid[1].v, tonumber(grid:json():match ":(.-)}"), i)
    end
  end)

  it("joins the headings of Markdown's columns, and indents a tree", function()
    local text = sales:query({ columns = "shop.region", measures = { "cost", "margin" } }):markdown()
    assert.matches("^| West / cost | West / margin | East / cost | East / margin |\n", text)
    assert.matches("\n| &emsp;&emsp;Web +| +50 |\n", showroom.ledger():query({ rows = "account" }):markdown())
  end)

  it("writes a flat workbook that loads again", function()
    local path = files.holding("", ".xlsx")
    sales:query({ rows = "shop.region", columns = "time.quarter", measures = "revenue" }):save(path, { flat = true })
    assert.same({ ["shop.region"] = "West", ["time.quarter"] = "2024-Q1", revenue = "2500.5" }, read_back(path)[1])
    assert.equal(4, #read_back(path))
  end)

  it("saves each format by its extension", function()
    local grid = sales:query { rows = "shop.region" }
    for extension, format in pairs { CSV = "csv", json = "json", md = "markdown", svg = "svg", html = "html" } do
      local path = files.holding("old", "." .. extension)
      grid:save(path)
      assert.equal(grid:render(format), files.read(path))
    end
    assert.error_matches(function() grid:save "sales.doc" end, "does not tell the format")
  end)

  it("refuses what a worksheet cannot hold, and leaves the file that was there", function()
    local keys, path = {}, files.holding("old", ".xlsx")
    for i = 1, 16385 do
      keys[i] = i
    end
    assert.error_matches(function() showroom.keyed(keys):query({ columns = "k" }):save(path) end, "holds 16384")
    assert.error_matches(function() showroom.keyed({ ("x"):rep(40000) }):query({ rows = "k" }):save(path) end, "32767")
    assert.equal("old", files.read(path))
  end)

  it("writes grids with no rows in every format", function()
    for _, request in ipairs { { rows = "shop" }, { rows = "shop", columns = "time" }, { columns = "time" }, {} } do
      request.where = { time = "2024-12" }
      for _, format in ipairs { "csv", "json", "markdown", "xlsx", "svg", "html" } do
        assert.not_matches("Bern", sales:query(request):render(format))
      end
    end
  end)

  it("does not write over a workspace file", function()
    local ws <close> = cuboid.open(files.path())
    ws:dimension("city", {})
    local cube = ws:cube("sales", { dimensions = "city", measures = "units" })
    for _, path in ipairs { ws.path, ws.path .. "-wal", ws.path .. "-shm" } do
      assert.error_matches(function() cube:query({}):csv(path) end, "over the workspace file")
      assert.error_matches(function() cube:load({}, { rejects = path }) end, "over the workspace file")
    end
  end)
end)
