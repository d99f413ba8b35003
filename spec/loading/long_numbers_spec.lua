-- Long cells have readers of their own, which must give the double that the C library does.
local cuboid = require "cuboid"
local files = require "spec.fixtures.files"

local ROWS = 1500

local function real(least, greatest) return (math.random() - 0.4) * 10.0 ^ math.random(least, greatest) end

local WRITERS = {
  ["17 digits"] = function() return ("%.17g"):format(real(1, 6)) end,
  ["17 digits, some too fine for a decimal"] = function() return ("%.17g"):format(real(-25, 6)) end,
  ["exponents"] = function() return (math.random(2) == 1 and "%.6e" or "%+.0E"):format(real(-6, 9)) end,
  ["any size"] = function() return ("%." .. math.random(0, 20) .. "e"):format(real(-120, 120)) end,
  ["zeros at both ends"] = function() return ("%024.8f0000"):format(real(0, 9)) end,
  -- Between 2^52 and 2^53 doubles are whole, so these lie halfway between two, or just beside that.
  ["halves"] = function() return ("%d.%d"):format(math.random(1 << 52, 1 << 53), math.random(49, 51)) end,
}

describe("a column of numbers", function()
  after_each(files.remove_all)

  for name, write in pairs(WRITERS) do
    it("with " .. name .. " reads as the nearest doubles", function()
      math.randomseed(#name)
      local lines, expected = { "item;amount" }, {}
      for row = 1, ROWS do
        local cell = row % 97 == 0 and "" or write()
        -- Keys that lie close together but far from zero have a path of their own too.
        lines[row + 1], expected[10000000 + row] =
          ("%d;%s"):format(10000000 + row, cell), cell ~= "" and cell + 0.0 or nil
      end
      local text = table.concat(lines, "\n")
      for _, way in ipairs { { ".", true }, { ",", true }, { ".", false } } do
        local decimal, simd = table.unpack(way)
        local ws, found = cuboid.open(nil, { simd = simd, block_rows = 16 }), {}
        local source = cuboid.csv(files.holding((text:gsub("%.", decimal)), ".csv"), { decimal = decimal })
        ws:dimension("item", { source = source, key = "item" })
        local cube = ws:cube("c", { dimensions = "item", measures = { { "amount", aggregate = "max" } } })
        cube:load(source)
        for _, record in ipairs(cube:query({ rows = "item" }):records()) do
          found[tonumber(record.item)] = record.amount + 0.0
        end
        assert.same(expected, found)
      end
    end)
  end

  it("keeps the mark that an early cell proves, even where that row is rejected", function()
    local text = "item;amount\nunknown;0,5\n" .. ("a;2,25\na;1,200\n"):rep(20)
    local ws = cuboid.open()
    ws:dimension("item", { members = { "a" } })
    local cube = ws:cube("c", { dimensions = "item", measures = "amount" })
    cube:load(files.holding(text, ".csv"), { rejects = files.holding("", ".csv") })
    assert.equal(69, cube:get "amount")
    local mixed = files.holding(text:gsub("unknown", "a") .. "a;2.25\n", ".csv")
    assert.error_matches(function() cube:load(mixed, { mode = "add" }) end, '"2.25" is not written like "0,5"')
  end)
end)
