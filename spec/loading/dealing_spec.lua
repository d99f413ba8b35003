-- A load guesses each period's size from the rows so far, so their order must not matter when the guess is wrong.
local cuboid = require "cuboid"
local files = require "spec.fixtures.files"

local ROWS = 12000

local ORDERS = {
  ["in no order"] = function(row) return row * 7 % 12 + 1 end,
  ["by month"] = function(row) return (row - 1) * 12 // ROWS + 1 end,
  ["with months that come back"] = function(row) return row // 700 % 3 + 1 end,
  ["of one month, until the last rows"] = function(row) return row < ROWS - 40 and 5 or row % 12 + 1 end,
}

describe("a long file of facts", function()
  after_each(files.remove_all)

  for name, month_of in pairs(ORDERS) do
    it(name .. " gives each month its total", function()
      local lines, totals = { "time,item,amount" }, {}
      for row = 1, ROWS do
        local month, amount = month_of(row), row < ROWS // 2 and row % 100 or row * 1000 + 0.25
        lines[row + 1] = ("2024-%02d-%02d,i%d,%s"):format(month, row % 28 + 1, row % 53, amount)
        totals[month] = (totals[month] or 0) + amount
      end
      local ws = cuboid.open(nil, { threads = 3, block_rows = 4 })
      ws:calendar("time", { from = "2024-01-01", to = "2024-12-31" })
      ws:dimension("item", {})
      local cube = ws:cube("sales", { dimensions = { "time", "item" }, measures = "amount" })
      cube:load(files.holding(table.concat(lines, "\n"), ".csv"))
      for month = 1, 12 do
        assert.equal(totals[month], cube:get("amount", { time = ("2024-%02d"):format(month) }))
      end
    end)
  end

  -- A column is stored as offsets from a base for as long as its values lie close together.
  local VALUES = {
    ["never change"] = function() return 7 end,
    ["rise"] = function(row) return row * row // 16 end,
    ["fall from the greatest of 32 bits"] = function(row) return 0x7FFFFFFF - row * 9 end,
    ["rise from the least of 32 bits"] = function(row) return row * 900 - 900 - 0x7FFFFFFF end,
    ["fill three bytes"] = function(row) return row % 2 * 0xFFFFFF - 5 end,
    ["outgrow three bytes"] = function(row) return row == ROWS and 0x1000000 or row % 2 * 0xFFFFFF end,
    ["outgrow 32 bits"] = function(row) return row < ROWS // 2 and 100000 + row or row << 32 end,
    ["gain decimals"] = function(row) return row < ROWS // 2 and 40000 + row % 9 or 40000.25 end,
    ["come to be empty"] = function(row) return row ~= ROWS // 2 and 70000 + row or nil end,
  }

  for name, value_of in pairs(VALUES) do
    it("keeps values that " .. name, function()
      local lines, totals, greatest = { "item,amount" }, {}, -math.huge
      for row = 1, ROWS do
        local item, amount = row % 300 + 1, value_of(row)
        lines[row + 1] = ("%d,%s"):format(item, amount or "")
        totals[item], greatest = (totals[item] or 0) + (amount or 0), math.max(greatest, amount or greatest)
      end
      local path = files.holding(table.concat(lines, "\n"), ".csv")
      for _, simd in ipairs { true, false } do
        local ws = cuboid.open(nil, { threads = 2, block_rows = 19, simd = simd })
        ws:dimension("item", {})
        local cube = ws:cube("sales", { dimensions = "item", measures = { "amount", { "top", aggregate = "max" } } })
        cube:load(path, { map = { top = "amount" } })
        local found = {}
        for _, record in ipairs(cube:query({ rows = "item", measures = "amount" }):records()) do
          found[tonumber(record.item)] = record.amount
        end
        assert.same(totals, found)
        assert.equal(greatest, cube:get "top")
      end
    end)
  end
end)
