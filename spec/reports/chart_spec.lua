local cuboid = require "cuboid"
local lists = require "spec.plain.lists"
local showroom = require "spec.fixtures.showroom"

---The marks that tell their values, in order and by that text: { note, x, y, width, height, fill }.
local function marks(grid, options)
  local found = {}
  for attributes, note in grid:render("svg", options):gmatch "<[rc]%a+ ([^>]*)><title>(.-)</title>" do
    local mark = { note = note }
    for name, value in attributes:gmatch '(%a+)="(.-)"' do
      mark[name:gsub("^c", "")] = tonumber(value) or value
    end
    found[#found + 1], found[note] = mark, mark
  end
  return found
end

local function notes(grid, options) return table.concat(lists.pluck(marks(grid, options), "note"), "; ") end

local function texts(grid, options)
  local found = {}
  for text in grid:render("svg", options):gmatch "<text[^>]*>([^<]*)" do
    found[#found + 1] = text
  end
  return table.concat(found, "|")
end

local function numbered(count)
  local keys = {}
  for i = 1, count do
    keys[i] = "k" .. i
  end
  return showroom.keyed(keys)
end

describe("a chart", function()
  local sales, ledger
  setup(function()
    sales, ledger = showroom.sales(), showroom.ledger()
  end)

  it("draws bars from zero in proportion, without the totals", function()
    local bars = marks(sales:query { rows = { "shop.region", "shop.city" }, measures = "cost", totals = true })
    assert.same({ "Bern, cost: 1,300", "Biel, cost: 450", "Chur, cost: 950" }, lists.pluck(bars, "note"))
    assert.near(450 / 1300, bars[2].width / bars[1].width, 0.001)
    assert.equal(bars[1].x, bars[3].x)
    bars = marks(showroom.keyed({ "up", "down" }, { 30, -10 }):query { rows = "k" })
    assert.near(bars[1].x, bars[2].x + bars[2].width, 0.11)
  end)

  it("puts time along a line, keeps its distances, and breaks at an empty cell", function()
    local grid = sales:query { rows = "shop.city", columns = "time.month", measures = "cost" }
    local dots = marks(grid)
    local month = dots["2024-02, Bern: 700"].x - dots["2024-01, Bern: 600"].x
    assert.near(4 * month, dots["2024-05, Biel: 100"].x - dots["2024-01, Biel: 350"].x, 0.5)
    assert.matches('<path d="M[%d. ]+M[%d. ]+"', grid:render "svg")
  end)

  it("stacks gains and losses apart", function()
    local grid = sales:query { rows = "time.month", columns = "shop.city", measures = "revenue" }
    local bars = marks(grid, { chart = "stacked" })
    local bern, biel = bars["2024-01, Bern: $1,000.50"], bars["2024-01, Biel: $300.00"]
    assert.near(bern.y, biel.y + biel.height, 0.11)
    assert.near(bern.y + bern.height, bars["2024-05, Chur: -$250.00"].y, 0.11)
  end)

  it("shades a heat map by value, with losses in red and no mark for an empty cell", function()
    local grid = sales:query { rows = "shop.city", columns = "time.month", measures = "revenue", totals = true }
    local cells = marks(grid, { chart = "heatmap" })
    assert.equal(6, #cells)
    assert.equal("#144885", cells["2024-02, Chur: $2,000.00"].fill)
    local red, blue = cells["2024-05, Chur: -$250.00"].fill:match "#(..)..(..)"
    assert.is_true(red > blue)
  end)

  it("gives measures of other units an axis of their own", function()
    local shown = texts(sales:query { rows = "shop.region", measures = { "revenue", "margin" } })
    assert.matches("|revenue|.*|$1,000|.*|margin|.*|40%%|", shown)
  end)

  it("tells namesakes apart", function()
    local ws = cuboid.open()
    ws:dimension("shop", { levels = { "state", "city" } })
    local cube = ws:cube("c", { dimensions = "shop", measures = "v" })
    cube:load { { state = "ME", city = "Portland", v = 1 }, { state = "OR", city = "Portland", v = 2 } }
    for _, rows in ipairs { "shop.city", { "shop.state", "shop.city" } } do
      assert.equal("ME / Portland, v: 1; OR / Portland, v: 2", notes(cube:query { rows = rows }))
    end
  end)

  it("has finite places and distinct ticks for any values", function()
    local cases =
      { { 0, 0 }, { 5, 5 }, { -3, -3 }, { 1e-12, 3e-12 }, { 1e9, 1e9 + 2 }, { -1e200, 1e250 }, { 1e-320, 0 } }
    cases[#cases + 1] = { math.maxinteger // 2, math.mininteger // 2 }
    for _, values in ipairs(cases) do
      for _, kind in ipairs { "line", "bar", "stacked", "waterfall", "heatmap" } do
        local grid, seen = showroom.keyed({ "a", "b" }, values):query { rows = "k" }, {}
        local svg = grid:render("svg", { chart = kind })
        assert.not_matches('="[^"]*%f[%a][ni][an][nf]%f[%A]', svg)
        for tick in svg:gmatch 'text%-anchor="%a+" fill="#616e7c">([^<]*)' do
          assert.is_nil(seen[tick], tick)
          seen[tick] = true
        end
      end
    end
  end)

  it("refuses bad options, and more than it can show", function()
    local grid = sales:query { rows = "shop" }
    assert.error_matches(function() grid:render("svg", { chart = "bars" }) end, 'mean "bar"')
    assert.error_matches(function() grid:render("svg", { measures = "costs" }) end, 'did you mean "cost"')
    assert.error_matches(function() grid:render("svg", { width = 10 }) end, "from 400 to 10000")
    assert.error_matches(function() numbered(1001):query({ rows = "k" }):render "svg" end, "1001 positions.*top")
    local wide = numbered(13):query { rows = "g", columns = "k" }
    assert.error_matches(function() wide:render("svg", { chart = "line" }) end, "13 series.*heatmap")
  end)

  describe("as a waterfall", function()
    local function steps(grid, options)
      options = options or {}
      options.chart = "waterfall"
      return notes(grid, options)
    end

    it("leads to the engine's total, past what top cut", function()
      local grid = sales:query { rows = "shop.city", measures = "cost", top = 2 }
      assert.equal("Bern: +1,300; Chur: +950; (others): +450; Total: 2,700", steps(grid))
      local bars = marks(grid, { chart = "waterfall" })
      assert.near(bars[1].y, bars[2].y + bars[2].height, 0.11)
      assert.near(bars[3].y, bars[4].y, 0.11)
    end)

    it("bridges two columns", function()
      local grid = sales:query { rows = "shop.region", columns = "time.quarter", measures = "cost" }
      assert.equal("2024-Q1: 2,550; West: -1,550; East: -850; 2024-Q2: 150", steps(grid))
    end)

    it("follows a tree's signs", function()
      local grid = ledger:query { rows = "account", where = { year = 2024 } }
      assert.equal("Shop: +100; Web: +50; Rent: -30; Pay: -20; (others): -5; Total: 95", steps(grid))
      grid = ledger:query { rows = "account", where = { year = 2024, account = "Costs" } }
      assert.equal("Rent: +30; Pay: +20; (others): +5; Total: 55", steps(grid))
      grid = ledger:query { rows = "account", where = { year = 2024, account = "Rent" } }
      assert.equal("Rent: +30; Total: 30", steps(grid))
    end)

    it("steps through measures, with subtotals", function()
      local cube = showroom.keyed({ "a" }, { 100 })
      cube:calc("cost", "v * 0.4")
      cube:calc("gross", "v - cost")
      cube:calc("tax", "gross / 6")
      cube:calc("net", "gross - tax")
      local expected = "v: 100; cost: -40; gross: 60; tax: -10; net: 50"
      assert.equal(expected, steps(cube:query {}, { subtract = { "cost", "tax" } }))
      assert.error_matches(function() steps(cube:query {}) end, "must add up from the first to the last")
    end)

    it("takes no total from a cube that has changed", function()
      local cube = showroom.keyed { "a", "b" }
      local bare, totalled = cube:query { rows = "k" }, cube:query { rows = "k", totals = true }
      cube:scale("v", {}, 2)
      assert.error_matches(function() steps(bare) end, "older answer")
      assert.equal("a: +1; b: +2; Total: 3", steps(totalled))
    end)

    it("refuses a ratio, even where rows were cut", function()
      for _, top in ipairs { false, 2 } do
        local grid = sales:query { rows = "shop.city", measures = "margin", top = top or nil }
        assert.error_matches(function() steps(grid) end, '"margin" do not make its total')
      end
    end)
  end)
end)
