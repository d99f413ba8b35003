-- Each format's file opens whole. spec/fixtures/formats/make.lua says what is in them.
local cuboid = require "cuboid"
local files = require "spec.fixtures.files"
local inspect = require "cuboid.shell.inspect"

local function total(wanted)
  local sum = 0
  for i = 1, 120 do
    sum = sum + (wanted(i) or 0) * (i % 4 == 0 and -1 or 1)
  end
  return sum
end

describe("a file of format", function()
  after_each(files.remove_all)

  for _, format in ipairs { 1 } do
    it(format .. " opens whole, and takes changes", function()
      local path = files.holding(files.read(("spec/fixtures/formats/%d.cuboid"):format(format)), nil, files.workspace())
      assert.is_true(select(2, inspect.check(path)))
      local ws <close> = cuboid.open(path)
      local cube, plan = ws.cubes.sales, ws.scenarios.plan.cubes.sales
      local money = total(function(i) return i + 0.25 end) + 1000
      local california = total(function(i) return i % 3 < 2 and i + 0.25 end)
      assert.same({ money, money / 2, 2 * money, 3 }, {
        cube:get("money", {}),
        cube:get("halved", {}),
        cube:get("twice", {}),
        cube:get("swing", {}),
      })
      assert.equal(total(function(i) return i << 40 end), cube:get("wide", {}))
      assert.near(total(function(i) return i end), cube:get("real", {}) * 1e30, 1e-6)
      assert.equal(2 * california - money, cube:get("money", { store = "Gap" }))
      assert.equal(total(function(i) return i % 3 ~= 1 and i + 0.25 end), cube:get("money", { store = "Ends" }))
      assert.equal(total(function(i) return i % 3 == 2 and i + 0.25 end), cube:get("money", { ["store.size"] = 40 }))
      assert.equal(total(function(i) return i % 6 >= 3 and i + 0.25 end), cube:get("money", { time = "FY2025" }))
      assert.equal(money + california + 1, plan:get("own", {}))
      assert.equal(money + california - 1000, ws.scenarios.deeper.cubes.sales:get("money", {}))
      local request = { rows = "store.state", measures = "money" }
      assert.matches("Kalifornien +[%d]+%.%d\n", cube:query(request):text { language = "de" })
      assert.is_truthy(cube:explain(request).summary)
      assert.same({ 3, 120, "daily" }, { #cube:partitions(), ws:loads()[1].loaded, ws.cubes.orders:mappings()[1].name })
      assert.is_true(ws.scenarios.plan:undo())
      cube:scale("money", {}, 2)
      assert.equal(2 * money, cube:get("money", {}))
    end)
  end
end)
