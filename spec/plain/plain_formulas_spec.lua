-- The judge's formulas, on cases small enough to work out by hand.
local grocer = require "spec.fixtures.grocer"
local plain = require "spec.plain.workspace"
local rows = require("spec.fixtures.tables").rows
local verdict = require "spec.plain.verdict"

describe("the plain evaluator", function()
  local ws, sales

  local function get(measure, where) return sales:get(measure, where).records[1][measure] end

  before_each(function()
    ws = plain.open()
    sales = grocer.sales(ws)
  end)

  for formula, case in pairs {
    ["units * price"] = { 116, {}, "leaves" },
    ["units + 1"] = { 110, {}, "leaves" },
    ["units * item.ounces"] = { 176, {}, "leaves" },
    ['if item.pack == "box" then units'] = { 8, {}, "leaves" },
    ['(units + price)[item = all, time = "2023"]'] = { 13, { item = "tea" } },
    ["lag(units, 2)"] = { 4, { time = "2023-Q3" } },
    ['percent_change(units, "year")'] = { 0.25, { time = "2024-01" } },
    ['to_date(price / units, "year")'] = { 3, { time = "2024-03" } },
    ['cumulative(units, "avg")'] = { 4.5, { time = "2024-02" } },
    ['share(units, "item")'] = { 0.4, { time = "2024", item = "cola" } },
    ['rank(units, "item", "average")'] = { 1.5, { time = "2024", item = "Food" } },
  } do
    it("works out " .. formula, function()
      sales:calc("x", formula, { at = case[3] })
      assert.near(case[1], get("x", case[2]), 1e-12)
    end)
  end

  it("reads a coarser cube, but not across its leaves", function()
    ws:cube("other", { dimensions = { { "time", level = "quarter" } }, measures = "v" }):load(rows "time v; 2024-Q1 10")
    sales:calc("x", "other.v")
    assert.equal(10, get("x", { time = "2024-02" }))
    local _, declined = verdict.try(get, "x", { time = { "2024-03", "2024-04" } })
    assert.equal("refused", declined.verdict)
  end)

  it("solves a cycle inside a roll-forward", function()
    sales:model "cash = lag(cash) + units + interest\ninterest = 0.2 * cash"
    assert.near(6.25, get("cash", { time = "2023-02" }), 1e-9)
  end)

  it("applies a calculated member when `solve` says", function()
    sales:calc("x", "price / units")
    ws.dimensions.item:calc("Last", "tea - cola", { solve = "last" })
    ws.dimensions.item:calc("First", "tea - cola", { solve = "first" })
    assert.near(20 / 3 - 5, get("x", { time = "2024", item = "Last" }), 1e-12)
    assert.near(10, get("x", { time = "2024", item = "First" }), 1e-12)
  end)
end)
