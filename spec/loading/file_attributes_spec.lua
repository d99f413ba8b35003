local cuboid = require "cuboid"
local files = require "spec.fixtures.files"

describe("an attribute from a file", function()
  after_each(files.remove_all)

  local function source_of(cells, separator, options)
    local lines = { table.concat({ "shop", "area", "n" }, separator) }
    for i, cell in ipairs(cells) do
      lines[i + 1] = table.concat({ "s" .. i, '"' .. cell .. '"', 1 }, separator)
    end
    return cuboid.csv(files.holding(table.concat(lines, "\n")), options)
  end

  local function cube_of(source, is_from_facts)
    local ws = cuboid.open()
    local shop = ws:dimension("shop", { source = not is_from_facts and source or nil, attributes = "area" })
    local cube = ws:cube("shops", { dimensions = "shop", measures = "n" })
    cube:load(source)
    cube:calc("space", "n * shop.area", { at = "leaves" })
    return cube, shop
  end

  for _, is_from_facts in ipairs { false, true } do
    local kind = is_from_facts and "of facts" or "of members"

    for problem, case in pairs {
      ["decimal commas"] = { { "1.200", "7,5", "" }, ";", { "1200", "7.5", "" } },
      ["thousands"] = { { "1,200.5", "(3)", "n/a" }, ",", { "1200.5", "-3", "n/a" } },
      ["the option decimal"] = { { "1.200", "800" }, ";", { "1200", "800" }, { decimal = "," } },
      ["a given point"] = { { "1.200", "1,200" }, ";", { "1.200", "1200" }, { decimal = "." } },
      ["points between commas"] = { { "1.200", "2.500" }, ",", { "1.200", "2.500" } },
      ["leading zeros"] = { { "007", "0,5" }, ";", { "007", "0.5" } },
      ["codes"] = { { "1.100.200", "1.100" }, ";", { "1.100.200", "1.100" } },
      ["bands"] = { { "12,5%", "$1,5" }, ";", { "12,5%", "$1,5" } },
      ["words"] = { { "1.200", "large" }, ";", { "1.200", "large" } },
    } do
      it(("%s reads %s"):format(kind, problem), function()
        local _, shop = cube_of(source_of(case[1], case[2], case[4]), is_from_facts)
        for i, expected in ipairs(case[3]) do
          assert.equal(expected, shop:member("s" .. i).attributes.area or "")
        end
      end)
    end

    it(kind .. " is refused where a point may mark thousands", function()
      local source = source_of({ "800", "1.200" }, ";")
      assert.error_matches(function() cube_of(source, is_from_facts) end, ':3: column "area": "1.200" .* decimal')
    end)
  end

  it("that stays in doubt is refused only as a number", function()
    local cube = cube_of(source_of({ "1,200" }, ","))
    assert.error_matches(function() cube:get("space", {}) end, '"1,200"; .*file option decimal')
    assert.equal(1200, cube_of(source_of({ "1,200" }, ",", { decimal = "." })):get("space", {}))
  end)

  it("is read as a sign and an order are", function()
    local source = files.holding "id;up;share;place\nAll;;+;1\nA;All;0,5;10,5\nB;All;-;9,5"
    local ws = cuboid.open()
    local firm = ws:dimension("firm", { source = source, key = "id", parent = "up", sign = "share", order = "place" })
    local children = firm:member("All").children
    assert.same({ "B", -1, "A", 0.5 }, { children[1].key, children[1].sign, children[2].key, children[2].sign })
  end)
end)
