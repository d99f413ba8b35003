-- Sums over more rows than the random models have, which is where the kernels pack the most into each word.
local cuboid = require "cuboid"

-- A power of two, so that a count kept in too few bits would come round to 0.
local ROWS, ITEMS, GROUPS = 1 << 17, 4096, 2

describe("a sum of many rows", function()
  for what, value_of in pairs {
    ["of every width"] = function(i) return i % 200, i % 60000 - 30000, i * 97 % 16000000 end,
    ["that is zero"] = function(i) return 0, i // 2 % 2 * 2 - 1, i % GROUPS end,
    ["near a word's limits"] = function(i) return 17000000000 - i % 7, -17000000000 + i % 7, i % 90 - 2147483647 end,
  } do
    it(what .. " is exact, in total and by group", function()
      local lines, expected = { "item,a,b,c" }, {}
      for i = 1, ROWS do
        local a, b, c = value_of(i)
        lines[#lines + 1] = ("%d,%d,%d,%d"):format(i % ITEMS, a, b, c)
        for _, key in ipairs { "k" .. i % ITEMS % GROUPS, "all" } do
          local sums = expected[key] or { 0, 0, 0, 0 }
          expected[key] = { sums[1] + a, sums[2] + b, sums[3] + c, sums[4] + 1 }
        end
      end
      local path = os.tmpname()
      finally(function() os.remove(path) end)
      assert(io.open(path, "w")):write(table.concat(lines, "\n")):close()
      local ws = cuboid.open(nil, { threads = 1 })
      local items = {}
      for i = 1, ITEMS do
        items[i] = { item = i - 1, kind = "k" .. (i - 1) % GROUPS }
      end
      ws:dimension("item", { source = items, levels = "item", attributes = "kind" })
      local cube = ws:cube("c", { dimensions = "item", measures = { "a", "b", "c", { "n", aggregate = "count" } } })
      cube:load(path)
      local found = { all = cube:query({})[1] }
      for _, record in ipairs(cube:query({ rows = "item.kind" }):records()) do
        found[record["item.kind"]] = record
      end
      for key, sums in pairs(expected) do
        assert.same(sums, { found[key].a, found[key].b, found[key].c, found[key].n })
      end
    end)
  end
end)
