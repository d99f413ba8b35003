-- A block tests its rows in several ways, by the width of its ids and the shape of the selection.
local cuboid = require "cuboid"

local FACTS = 3000

local SHAPES = {
  ["one run"] = function(key, size) return key > size // 3 and key < size // 2 end,
  ["a run at each end"] = function(key, size) return key <= 3 or key >= size - 1 end,
  ["four runs"] = function(key, size) return key * 8 // (size + 1) % 2 == 0 end,
  ["twenty runs"] = function(key, size) return key * 40 // (size + 1) % 2 == 1 end,
  ["scattered members"] = function(key) return key * key % 7 < 2 end,
  ["all but one"] = function(key) return key ~= 38 end,
  ["one member"] = function(key) return key == 38 end,
}

local function keys_where(size, test)
  local keys = {}
  for key = 1, size do
    if test(key, size) then keys[#keys + 1] = key end
  end
  return keys
end

describe("a selection", function()
  for _, size in ipairs { 100, 128, 300, 33000 } do
    for _, simd in ipairs { true, false } do
      it(("of any shape finds its facts among %d members%s"):format(size, simd and "" or ", without SIMD"), function()
        local ws, facts = cuboid.open(nil, { simd = simd }), {}
        ws:dimension("a", { members = keys_where(size, function() return true end) })
        ws:dimension("b", { members = keys_where(50, function() return true end) })
        for i = 1, FACTS do
          facts[i] = { a = i * 37 % size + 1, b = i * i % 47 + 1, v = i, rare = i % 29 == 0 and i or nil }
        end
        local cube = ws:cube("c", { dimensions = { "a", "b" }, measures = { "v", "rare" } })
        cube:load(facts, { map = { rare = "rare" } })
        for name, in_a in pairs(SHAPES) do
          local selected = keys_where(size, in_a)
          for other, in_b in pairs { all = function() return true end, some = SHAPES["scattered members"] } do
            for _, measure in ipairs { "v", "rare" } do
              local total
              for _, fact in ipairs(facts) do
                if fact[measure] and in_a(fact.a, size) and in_b(fact.b) then total = (total or 0) + fact[measure] end
              end
              local given = cube:get(measure, { a = selected, b = keys_where(50, in_b) })
              assert.equal(total, given, ("%s, with %s of b: %s"):format(name, other, measure))
            end
          end
        end
      end)
    end
  end
end)

describe("a level of a large dimension", function()
  it("groups the facts that lie thinly among its members", function()
    local ws, members, facts, totals = cuboid.open(nil, { block_rows = 64 }), {}, {}, {}
    for key = 1, 34000 do
      members[key] = { group = "g" .. key // 170, item = key }
    end
    for i = 1, 400 do
      local member = members[(i + 1) // 2 * 170 - i % 2] -- the last of a group, and the first of the next
      facts[i], totals[member.group] = { item = member.item, v = i }, (totals[member.group] or 0) + i
    end
    ws:dimension("item", { source = members, levels = { "group", "item" } })
    local cube = ws:cube("c", { dimensions = { "item" }, measures = "v" })
    cube:load(facts)
    local given = {}
    for _, record in ipairs(cube:query({ rows = "item.group" }):records()) do
      given[record["item.group"]] = record.v
    end
    assert.same(totals, given)
  end)
end)
