local core = require "cuboid.core"
local cuboid = require "cuboid"
local outlets = require "spec.fixtures.outlets"
local tables = require "spec.fixtures.tables"

local function widths(text)
  local least, most = math.huge, 0
  for line in text:gmatch "[^\n]+" do
    local _, width = core.display(line)
    least, most = math.min(least, width), math.max(most, width)
  end
  return most, least
end

describe("a table", function()
  local sales, ledger, ws
  before_each(function()
    sales, ledger, ws = outlets.new()
  end)

  it("nests its headers, and formats each measure", function()
    sales:format("cash", "$#,##0.00;($#,##0.00)")
    local grid = sales:query { rows = "item", columns = "shop.country", where = { time = "2024-Q2" }, totals = true }
    assert.matches("^ +USA +Total\nitem +units +cash +units +cash\n.*\nrice +2 +%(%$20.00%) ", tostring(grid))
  end)

  it("shows a ratio of members in no measure's unit, and a member in its own format", function()
    local version = ws.dimensions.version
    ledger:format("amount", "$#,##0")
    version:calc("Gap", "Actual - Budget")
    version:calc("Rate", "Gap / Budget")
    local function shown(names, columns)
      return ledger:query { columns = columns, where = { account = "Profit", version = names } }
    end
    local all = shown({ "Actual", "Gap", "Rate" }, "version")
    assert.same({ { "$75", "$15", "0.25" } }, all:layout().figures)
    version:format("Rate", "0.0%")
    assert.same({ { "$75", "$15", "25.0%" } }, all:layout().figures)
    assert.matches("75 | +%S*15 | +25.0%% |", all:render "markdown")
    assert.same({ { "25.0%" } }, shown("Rate"):layout().figures)
    ledger:format("amount", nil)
    version:format("Budget", '0" planned"')
    assert.same({ { "75", "60 planned", "25.0%" } }, shown({ "Actual", "Budget", "Rate" }, "version"):layout().figures)
  end)

  it("refuses to print all of a sparse cross-tab that would be vast", function()
    local rows = {}
    for i = 1, 8000 do
      rows[i] = { down = i, across = i, value = 1 }
    end
    ws:dimension("down", {})
    ws:dimension("across", {})
    local diagonal = ws:cube("diagonal", { dimensions = { "down", "across" }, measures = "value" })
    diagonal:load(rows)
    local grid = diagonal:query { rows = "down", columns = "across" }
    assert.matches("7,800 more rows and 7,960 more columns$", tostring(grid))
    for _, format in ipairs { "text", "markdown", "xlsx" } do
      assert.error_matches(function() grid:render(format) end, "8000 rows of 8000 cells, and the limit is 50000000")
    end
  end)

  it("tells namesakes apart by an ancestor, else by their keys, else by their paths", function()
    local source = {
      { land = "A", town = "T", id = "1", name = "Inn" },
      { land = "A", town = "T", id = "2", name = "Inn" },
      { land = "B", town = "T", id = "3", name = "Bar" },
    }
    local levels = { "land", "town", { "id", label = "name" } }
    ws:dimension("place", { source = source, levels = levels })
    local visits = ws:cube("visits", { dimensions = "place", measures = "n" })
    visits:load { { id = "1", n = 1 }, { id = "2", n = 1 }, { id = "3", n = 1 } }
    assert.matches("\nT %(A%) .*\nT %(B%) ", tostring(visits:query { rows = "place.town" }))
    assert.matches("Inn %(1%)  Inn %(2%)  Bar\n", tostring(visits:query { columns = "place" }))

    source = { { code = "A", name = "Same", town = "T", id = 1 }, { code = "B", name = "Same", town = "T", id = 2 } }
    ws:dimension("twin", { source = source, levels = { { "code", label = "name" }, "town", "id" } })
    local twins = ws:cube("twins", { dimensions = "twin", measures = "n" })
    twins:load { { id = 1, n = 1 }, { id = 2, n = 1 } }
    assert.matches("\nT %(A/T%) .*\nT %(B/T%) ", tostring(twins:query { rows = "twin.town" }))
  end)

  it("indents a tree", function()
    local text = tostring(ledger:query { rows = "account" })
    assert.matches("\nProfit +75\n  Sales +100\n    Web +70\n", text)
  end)

  it("indents no member under a stranger, where its parent has no row", function()
    local source = tables.rows "id up sign; Profit _ +; Sales Profit +; Counts _ +; Staff Counts ~"
    ws:dimension("line", { source = source, key = "id", parent = "up", sign = "sign" })
    local lines = ws:cube("lines", { dimensions = "line", measures = "n" })
    lines:load(tables.rows "id n; Sales 7; Staff 2")
    assert.matches("\nProfit +7\n  Sales +7\nStaff +2$", tostring(lines:query { rows = "line" }))
  end)

  it("aligns wide and combining characters", function()
    sales:load({
      { time = "2024-01", shop = "s1", item = "抹茶ラテ", units = 1, cash = 1 },
      { time = "2024-01", shop = "s1", item = "q\u{301}🍵", units = 1, cash = 1 },
    }, { mode = "add" })
    local most, least = widths(tostring(sales:query { rows = "item" }))
    assert.same({ #"12345678  units   cash" + 2, most }, { most, least })
  end)

  it("fits any width, keeps the grand total, and cuts no figure", function()
    local grid = sales:query { rows = { "shop.country", "shop.city" }, columns = "time.month", totals = true }
    for width = 24, 130 do
      local text = grid:text { width = width, caption = true }
      assert.is_true(widths(text) <= width, text)
      assert.matches("\nT[^\n]* 63%f[%D]", text)
      assert.not_matches("%d…", text:match "%-\n(.-)\nT")
    end
  end)

  it("marks where columns were cut before the total", function()
    local grid = sales:query { rows = "item", columns = "time.month", measures = "units", totals = true }
    assert.matches("\nTotal +17 +4 +… +63\n%.%.%. 3 more columns$", grid:text { width = 36 })
  end)

  it("is as it was once all that was expanded is collapsed", function()
    local grid = sales:query { rows = "item", columns = "shop.country", totals = true }
    local opened = grid:expand("USA"):expand("CA"):expand "Canada"
    assert.equal(tostring(grid), tostring(opened:collapse("Canada"):collapse "USA"))
    assert.equal(tostring(grid:pivot()), tostring(opened:pivot():collapse()))
  end)

  it("leaves dimensions out of facts that are too wide, and counts them", function()
    local names, row = {}, { amount = 1234 }
    for i = 1, 12 do
      names[i], row["dimension" .. i] = ws:dimension("dimension" .. i, {}).name, "member"
    end
    local wide = ws:cube("wide", { dimensions = names, measures = "amount" })
    wide:load { row, row }
    assert.matches("\nmember +member [^\n]* 1,234\n%.%.%. 8 more dimensions$", wide:facts({}):text { width = 60 })
  end)

  it("shows a member's figures on every page that it heads", function()
    local grid = sales:query({ rows = "shop.country", measures = "units" }):expand "USA"
    assert.matches("\nUSA +15\n  CA +7\n.*Page 1: 1 to 1 of 5$", tostring(grid:page(1, 1)))
    assert.matches("\nUSA +15\n  VA +8\n", tostring(grid:page(2, 1)))
  end)

  it("draws bars from zero, and negative ones to the left", function()
    local text = sales:query({ rows = "time.month", measures = "cash" }):text { bars = true }
    local negative, positive = text:match "%-20%.0( +)█\n", text:match "1,080%.0( +)█"
    assert.equal(#negative + 1, #positive)
  end)

  it("falls back from a region's language, and from short labels", function()
    sales:label("units", { long = "Units sold", de = { long = "Verkaufte Stück", short = "Stück" } })
    ws.dimensions.shop:label("Canada", { de = "Kanada" })
    local grid = sales:query { rows = "shop.country", measures = "units" }
    assert.matches("Stück\n.*\nUSA .*\nKanada ", grid:text { language = "de-CH", labels = "short" })
    assert.matches("Units sold\n.*\nCanada ", grid:text { language = "fr", labels = "short" })
    assert.matches(" units\n.*\nCanada ", grid:text { language = "de", labels = false })
  end)

  it("rounds figures as a spreadsheet does", function()
    for _, case in ipairs {
      { 1234.5, "0", "1235" },
      { -0.256, "0", "0" },
      { 2.675, "0.00", "2.68" },
      { -0.256, "0.0%", "-25.6%" },
      { 1234.5, "0.0##", "1234.5" },
      { 1234.5, '0.0,"k"', "1.2k" },
    } do
      assert.equal(case[3], cuboid.format(case[1], case[2]))
    end
  end)
end)
