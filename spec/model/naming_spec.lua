local cuboid = require "cuboid"
local rows = require("spec.fixtures.tables").rows

describe("an error about members whose keys are numbers", function()
  local cube
  before_each(function()
    local ws = cuboid.open()
    local source = rows "id up name; 1 _ Assets; 2 _ Costs; 3 1 Other; 4 2 Other"
    ws:dimension("account", { source = source, key = "id", parent = "up", label = "name" })
    ws:dimension("shop", { source = rows "shop size; 7 20", levels = "shop", attributes = "size" })
    cube = ws:cube("ledger", { dimensions = { "account", "shop" }, measures = { "amount", "rate" } })
    cube:load(rows "id shop amount rate; 3 7 10 2; 2 7 5 _")
  end)

  it("tells namesakes by their parents' labels", function()
    local listed = 'cuboid.path("1", "3") under "Assets", cuboid.path("2", "4") under "Costs"'
    assert.error_matches(function() cube:get("amount", { account = "Other" }) end, listed, 1, true)
  end)

  it("gives a cell's labels", function()
    cube:calc("home", "convert(amount, rate)", { at = "leaves" })
    assert.error_matches(function() cube:get("home", {}) end, 'account = "2" ("Costs"), shop = "7";', 1, true)
  end)

  it("says how a formula can read a key", function()
    assert.error_matches(function() cube:calc("x", "shop.shop") end, "is a level.* make its column an attribute")
  end)
end)
