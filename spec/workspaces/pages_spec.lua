-- Facts come back from a file as they went in, however their pages are coded, and whichever are read first.
local cuboid = require "cuboid"
local dice_from = require("spec.random.dice").new
local files = require "spec.fixtures.files"

local ROWS = 3000

local function fill(ws)
  local dice, measures, rows = dice_from(1), { "constant", "few", "real", "wide" }, {}
  for _, bits in ipairs { 1, 7, 8, 15, 17, 31, 32, 33 } do
    measures[#measures + 1], measures[#measures + 2] = "near" .. bits, "far" .. bits
  end
  for i = 1, ROWS do
    local row = { item = i, constant = -5, few = dice:chance(3) and i, real = i / 7e30, wide = i .. ("0"):rep(20) }
    for m = 5, #measures, 2 do
      local half = 1 << tonumber(measures[m]:match "%d+") - 1
      row[measures[m]] = dice:pick { -half, half - 1, dice:between(0, 1 << 30) * 4 % half }
      row[measures[m + 1]] = row[measures[m]] - (1 << 50)
    end
    rows[i] = row
  end
  ws:dimension("item", {})
  ws:cube("c", { dimensions = "item", measures = measures }):load(rows)
  return ws
end

describe("the pages of a file", function()
  after_each(files.remove_all)

  for _, options in ipairs { { block_rows = 5, threads = 3 }, { block_rows = 37, simd = false }, {} } do
    it(("give back every value, in blocks of %d"):format(options.block_rows or 1024), function()
      local path, expected = files.workspace(), fill(cuboid.open())
      fill(cuboid.open(path, options)):close()
      local ws <close> = cuboid.open(path, options)
      for _, items in ipairs { 1500, { 1, 1290, 2999 }, { from = 1000, to = 1400 }, cuboid.all } do
        local request = { rows = "item", where = { item = items } }
        assert.same(expected.cubes.c:query(request):records(), ws.cubes.c:query(request):records())
      end
    end)
  end
end)
