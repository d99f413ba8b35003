-- Keys that facts bring are found in one way while most are new, and in another once they repeat.
local cuboid = require "cuboid"
local files = require "spec.fixtures.files"

local SPELLINGS = { "%d", "k%d", "a key of more than eleven bytes %d", "0%d", "Zürich %d", "%d0000000" }

local function key_of(n) return n == 700 and "" or SPELLINGS[n % #SPELLINGS + 1]:format(n) end

local function open(options, dimension)
  local ws = cuboid.open(nil, options)
  ws:dimension("item", dimension or {})
  return ws:cube("sales", { dimensions = "item", measures = "amount" })
end

local function csv(header, lines) return files.holding(header .. "\n" .. table.concat(lines, "\n"), ".csv") end

describe("many new members", function()
  after_each(files.remove_all)

  for name, options in pairs { ["in one batch"] = {}, ["in many"] = { block_rows = 4, threads = 3 } } do
    for _, levels in ipairs { { "item" }, { "group", "item" } } do
      it(("keep their order and their totals %s, at %d levels"):format(name, #levels), function()
        local lines, expected, places = {}, {}, {}
        for row = 1, 9000 do
          -- New keys, then only old ones, then a few new among them.
          local key = key_of(row <= 1000 and row or row > 7000 and row % 9 == 0 and row or row * 7 % 1000 + 1)
          local group = key == "" and "" or "g"
          lines[row] = ("%s,%s,%d"):format(group, key, row)
          if not places[key] then
            expected[#expected + 1] = { key, 0 }
            places[key] = #expected
          end
          expected[places[key]][2] = expected[places[key]][2] + row
        end
        -- The blank member has no parent, so it follows the group.
        if #levels == 2 then table.insert(expected, table.remove(expected, places[""])) end
        local cube, found = open(options, { levels = levels }), {}
        cube:load(csv("group,item,amount", lines))
        for i, record in ipairs(cube:query({ rows = "item" }):records()) do
          found[i] = { tostring(record.item), record.amount }
        end
        assert.same(expected, found)
      end)
    end
  end

  -- A table of keys widens for longer ones while it is small, and leaves them to a dictionary once it is large.
  for _, short in ipairs { 10, 5000 } do
    it(("are told apart at every length, after %d short ones"):format(short), function()
      local keys, lines, expected = {}, {}, {}
      for n = 1, short do
        keys[n] = "k" .. n
      end
      for length = 1, 70 do
        keys[#keys + 1] = ("x"):rep(length)
        keys[#keys + 1] = ("x"):rep(length - 1) .. "y"
      end
      for row = 1, 4 * short + 3000 do
        local later = row - 4 * short
        local key = keys[later <= 0 and row % short + 1 or short + 1 + row % math.min(140, later // 16 + 1)]
        lines[row], expected[key] = ("%s,%d"):format(key, row), (expected[key] or 0) + row
      end
      local path = csv("item,amount", lines)
      for way, dimension in ipairs { {}, {}, { members = keys }, { source = path, key = "item" } } do
        local cube, found = open({ block_rows = way % 2 == 1 and 8 or 256 }, dimension), {}
        cube:load(path)
        for _, record in ipairs(cube:query({ rows = "item" }):records()) do
          found[tostring(record.item)] = record.amount
        end
        assert.same(expected, found)
      end
    end)
  end

  it("of one case are told from members of the other", function()
    local cube = open()
    cube:load(csv("item,amount", { "ab1,1", "cd2,1" }))
    local capitals = csv("item,amount", { "EF3,1", "CD2,1" })
    assert.error_matches(function() cube:load(capitals, { mode = "add" }) end, '"CD2" differs from "cd2"')
  end)

  it("are told from their variants in letter case, among members and among themselves", function()
    local lines = { "Straße,1", "ÄB,1" }
    for n = 1, 3000 do
      lines[#lines + 1] = ("Item %d,1"):format(n)
    end
    local variants = { "STRASSE,10", "äb,10", "iTEM 2999,10", "New,1", "NEW,10" }
    local cube = open { block_rows = 16, threads = 2 }
    cube:load(csv("item,amount", lines))
    for _, line in ipairs { variants[1], variants[2], variants[3], variants[4] .. "\n" .. variants[5] } do
      assert.error_matches(
        function() cube:load(csv("item,amount", { line }), { mode = "add" }) end,
        "only in letter case"
      )
    end
    cube:load(csv("item,amount", variants), { mode = "add", case = "merge" })
    for _, key in ipairs { "Straße", "ÄB", "Item 2999", "New" } do
      assert.equal(11, cube:get("amount", { item = key }))
    end
    assert.equal(3003, #cube:query({ rows = "item" }):records())
  end)
end)
