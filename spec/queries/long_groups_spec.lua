-- Aggregates of many facts take paths that a few do not: whole blocks at once, lanes, and lots.
local cuboid = require "cuboid"

local FACTS = 9000

local COLUMNS = {
  tiny = function(i) return i * 31 % 255 - 127 end,
  small = function(i) return i % 7 > 0 and i * 131 % 65535 - 32767 or nil end,
  cents = function(i) return i > 2000 and (i * 7919 % 100000 - 70000) / 4 or nil end,
  large = function(i) return 2 ^ 40 + i * 7919 % 1000 end,
  real = function(i) return math.sin(i) * 1e-9 end,
  ["first far out"] = function(i) return i == 1 and 1e9 or i % 3 end,
}

local function by_hand(values)
  local sum, squares = 0, 0
  for _, value in ipairs(values) do
    sum = sum + (value - values[1])
  end
  for _, value in ipairs(values) do
    squares = squares + (value - values[1] - sum / #values) ^ 2
  end
  return {
    count = #values,
    min = math.min(table.unpack(values)),
    max = math.max(table.unpack(values)),
    sum = sum + values[1] * #values,
    stddev = math.sqrt(squares / (#values - 1)),
  }
end

describe("thousands of facts in a group", function()
  for name, value_of in pairs(COLUMNS) do
    it("aggregate as they do by hand: " .. name, function()
      local facts, groups = {}, { all = {}, a = {}, b = {} }
      for i = 1, FACTS do
        facts[i] = { side = i * i % 5 == 1 and "a" or "b", v = value_of(i), n = 1 }
        for _, group in ipairs { groups.all, groups[facts[i].side] } do
          group[#group + 1] = facts[i].v
        end
      end
      for _, options in ipairs { { threads = 1 }, { simd = false, threads = 3, block_rows = 32 } } do
        local ws, measures, map = cuboid.open(nil, options), { "n" }, {}
        for aggregate in pairs(by_hand { 1, 2 }) do
          measures[#measures + 1], map["the " .. aggregate] = { "the " .. aggregate, aggregate = aggregate }, "v"
        end
        ws:dimension("side", { members = { "a", "b" } })
        local cube = ws:cube("c", { dimensions = { "side" }, measures = measures })
        cube:load(facts, { map = map })
        local records = cube:query({ rows = "side" }):records()
        records[3] = cube:query({}):records()[1]
        for _, record in ipairs(records) do
          for aggregate, expected in pairs(by_hand(groups[record.side or "all"])) do
            assert.near(expected, record["the " .. aggregate], math.abs(expected) * 1e-9, aggregate)
          end
        end
      end
    end)
  end
end)
