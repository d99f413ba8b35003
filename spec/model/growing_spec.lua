-- Outlines share arrays with those that they grew from, so each must stay as it was whatever is loaded later.
local cuboid = require "cuboid"
local dice_from = require("spec.random.dice").new
local sources = require "cuboid.write.source"

local function picture(outline, leaf)
  local lines, grouping = {}, outline:by_level(leaf)
  for _, id in ipairs(grouping:groups(outline:everything())) do
    local key, label, _, parent = outline:member(id)
    local children, namesakes = table.concat(outline:children(id), ","), table.concat(outline:find_all(key), ",")
    lines[#lines + 1] =
      table.concat({ id, key, label, parent or "", outline:attribute(1, id), children, namesakes }, " ")
  end
  return table.concat(lines, "\n")
end

local function leaf_row(dice, key)
  local city = dice:between(1, 12)
  local name = dice:chance(90) and "n" .. city or ""
  return { state = "n" .. city % 3, city = name, item = key, size = dice:between(1, 3) }
end

local function sorted_row(dice, key)
  local row, n = leaf_row(dice, key), dice:between(-40, 400)
  row.place = dice:pick { n, n, n .. ".0", n / 8, "", "a long word " .. n, "a long word and then " .. n, "w" .. n }
  row.rank = dice:chance(30) and dice:between(1, 9) or ""
  return row
end

local KINDS = {
  sorted = {
    options = { levels = { "state", "city", "item" }, attributes = "size", order = "place" },
    row = sorted_row,
  },
  ["sorted twice"] = {
    options = { levels = { "city", { "item", order = "rank" } }, attributes = "size", order = "place" },
    row = sorted_row,
  },
  ["one sorted level"] = { options = { levels = "item", attributes = "size", order = "place" }, row = sorted_row },
  levels = { options = { levels = { "state", "city", "item" }, attributes = "size" }, row = leaf_row },
  ["one level"] = { options = { levels = "item", attributes = "size" }, row = leaf_row },
  parents = {
    options = { key = "item", parent = "up", attributes = "size" },
    row = function(dice, key)
      local up = dice:between(0, tonumber(key:sub(2)) - 1)
      return { item = key, up = up > 0 and "n" .. up or "", size = dice:between(1, 3) }
    end,
  },
}

describe("an outline that others have grown from", function()
  for name, kind in pairs(KINDS) do
    it("stays as it was, and they are as if derived anew: " .. name, function()
      for seed = 1, 6 do
        local dice, ws, rows = dice_from(seed), cuboid.open(), {}
        for i = 1, 150 do
          rows[i] = kind.row(dice, "n" .. i)
        end
        local dimension = ws:dimension("d", require("cuboid.schema.data").merged(kind.options, { source = rows }))
        local definition, first = dimension.definition, dimension.outline
        local same = { levels = { 1, 2, 3 }, hierarchies = { 1 }, attributes = { 1 } }
        local versions = { { outline = first, last = #rows, picture = picture(first, definition.leaf) } }
        for _ = 1, 15 do
          local from, added = dice:chance(70) and versions[#versions] or dice:pick(versions), {}
          local last = from.last + dice:between(0, 4)
          for i = from.last + 1, last do
            added[#added + 1] = kind.row(dice, "n" .. i)
          end
          if #added == 0 or dice:chance(20) then added[#added + 1] = kind.row(dice, "n" .. dice:between(1, 150)) end
          local outline = from.outline:load(sources.table(ws.shared.engine, added, definition.roles))
          versions[#versions + 1] = { outline = outline, last = last, picture = picture(outline, definition.leaf) }
          assert.equal(picture(outline:reshaped(outline, same), definition.leaf), versions[#versions].picture)
        end
        for _, version in ipairs(versions) do
          assert.equal(version.picture, picture(version.outline, definition.leaf))
        end
      end
    end)
  end
end)

describe("a large order column", function()
  it("sorts numbers by value, however close, and then text by its bytes", function()
    local sorted, rows = { "-1e30", "-2.5", "0", "0.1", "0.100000000000000001", "3", "9007199254740992" }, {}
    sorted[#sorted + 1] = "9007199254740993"
    for _, stem in ipairs { "a long stem that is shared ", "a", "b", "é" } do
      for i = 0, 199 do
        sorted[#sorted + 1] = ("%s%d%s%02d"):format(stem, i // 100, (" and more"):rep(3), i % 100)
      end
    end
    for i, value in ipairs(dice_from(1):shuffled(sorted)) do
      rows[i] = { item = "=" .. value, place = value }
    end
    local members = cuboid.open():dimension("d", { source = rows, levels = "item", order = "place" }):members()
    for i, value in ipairs(sorted) do
      assert.equal("=" .. value, members[i].key)
    end
  end)
end)
