local cuboid = require "cuboid"

local function open()
  local ws = cuboid.open()
  ws:dimension("k", { members = { "a" } })
  local cube = ws:cube("c", { dimensions = "k", measures = "x" })
  cube:load { { k = "a", x = 10 } }
  cube:calc("y", "x * 2")
  local scenario = ws:scenario "s"
  scenario.cubes.c:calc("y", "x * 3")
  return cube, scenario
end

describe("a scenario's formula", function()
  it("conflicts with one that the parent has since redefined", function()
    local cube, scenario = open()
    cube:calc("y", "x * 4")
    assert.matches("formula of c.y", select(2, pcall(scenario.merge, scenario)), 1, true)
    assert.equal(40, cube:get("y", {}))
  end)

  for side, expected in pairs { base = 40, scenario = 30 } do
    it("settles a conflict for the " .. side, function()
      local cube, scenario = open()
      cube:calc("y", "x * 4")
      scenario:merge { prefer = side }
      assert.equal(expected, cube:get("y", {}))
    end)
  end

  it("stays in its cycle after a try in which it caught up with its parent's", function()
    local cube, scenario = open()
    scenario.cubes.c:model "y = x - z\nz = y / 4"
    cube:calc("later", "x + 1")
    assert.near(8, cube:try(function() return scenario.cubes.c:get "y" end), 1e-6)
    assert.near(8, scenario.cubes.c:get "y", 1e-6)
  end)

  it("is a step of its own to undo", function()
    local _, scenario = open()
    scenario.cubes.c:scale("x", {}, 2)
    scenario.cubes.c:calc("y", "x * 5")
    for _, expected in ipairs { 60, 30, 20 } do
      assert.is_true(scenario:undo())
      assert.equal(expected, scenario.cubes.c:get("y", {}))
    end
  end)
end)

describe("a calculated member of another", function()
  it("applies each after a measure's formula", function()
    local ws = cuboid.open()
    local version = ws:dimension("version", { members = { "Actual", "Budget" } })
    local cube = ws:cube("c", { dimensions = "version", measures = { "sales", "profit" } })
    cube:load { { version = "Actual", sales = 200, profit = 50 }, { version = "Budget", sales = 100, profit = 20 } }
    cube:calc("margin", "profit / sales")
    version:calc("Points", "Actual - Budget", { solve = "last" })
    version:calc("Percent", "100 * Points", { solve = "last" })
    assert.near(5, cube:get("margin", { version = "Percent" }), 1e-12)
  end)
end)
