local cuboid = require "cuboid"

local function model(equations, facts)
  local ws, names = cuboid.open(), {}
  for name in pairs(facts) do
    names[#names + 1] = name
  end
  ws:dimension("k", { members = { "filled", "blank" } })
  local cube = ws:cube("c", { dimensions = "k", measures = names })
  facts.k = "filled"
  cube:load { facts }
  local options = {}
  for name in equations:gmatch "([%w_]+) = " do
    options[name] = { at = "leaves" }
  end
  cube:model(equations, options)
  return cube
end

describe("simultaneous equations", function()
  it("solve a small value beside a huge one", function()
    for _, big in ipairs { 1e6, 1e9, 1e13 } do
      assert.near(
        0.05,
        model("r = 0.9 * r + 0.005 + 0 * v\nv = big + r", { big = big }):get("r", { k = "filled" }),
        1e-10
      )
    end
  end)

  it("are not taken as solved because another value dwarfs their error", function()
    local cube = model("a = a + 1 + 0 * v\nv = big + a", { big = 1e12 })
    assert.matches("do not converge", select(2, pcall(cube.get, cube, "a", {})))
  end)

  it("solve a coupled system that iteration runs away from", function()
    local cube = model("a = x + 2 * a + b\nb = x + a - 3 * b", { x = 10 })
    assert.near(-10, cube:get("a", {}), 1e-8)
    assert.near(0, cube:get("b", {}), 1e-8)
  end)

  it("give each row the same answer whatever its neighbours need", function()
    local ws = cuboid.open()
    ws:dimension("k", {})
    local cube = ws:cube("c", { dimensions = "k", measures = { "x", "rate" } })
    cube:model("a = x + b * (rate + 0.1)\nb = max(a, 0)")
    cube:load { { k = "plain", x = 7, rate = 0.2 } }
    local alone = cube:get("a", { k = "plain" })
    cube:load({ { k = "slow", x = 1, rate = 0.899 }, { k = "no rate", x = -3 } }, { mode = "add" })
    local records = cube:query { rows = "k", measures = "a" }:records()
    assert.near(10, alone, 1e-12)
    assert.near(alone, records[1].a, 1e-12)
    assert.near(1000, records[2].a, 1e-6)
    assert.equal(-3, records[3].a)
  end)

  it("refuse a value that overflows on the way", function()
    local cube = model("a = min(b * x * x, 5)\nb = a + x", { x = 1e200 })
    assert.matches("do not converge", select(2, pcall(cube.get, cube, "a", {})))
  end)

  it("solve a loop through a quotient, and leave cells with no input empty", function()
    local cube = model("y = x / y", { x = 16 })
    assert.near(4, cube:get("y", { k = "filled" }), 1e-8)
    assert.is_nil(cube:get("y", { k = "blank" }))
  end)
end)
