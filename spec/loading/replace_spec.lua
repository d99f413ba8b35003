local cuboid = require "cuboid"
local files = require "spec.fixtures.files"
local ledger = require "spec.fixtures.ledger"
local refusals = require "spec.fixtures.refusals"

describe("replacing a slice of a dimension that comes from the facts", function()
  local cube, ws
  before_each(function()
    cube, ws = ledger.new { dimensions = { "year", "city" } }
    cube:load { { year = 2023, city = "Bern", amount = 1 } }
  end)
  after_each(files.remove_all)

  local function replace(text, year, rejects)
    local path = files.holding("year,city,amount\n" .. text)
    return cube:load(path, { mode = "replace", where = { year = year }, rejects = rejects })
  end

  local function shown() return ledger.show(cube, "year", "city") end

  for name, year in pairs {
    ["a name"] = "2024",
    ["an exception"] = { except = 2023 },
    ["a range"] = { from = 2024 },
    ["a function"] = function(key) return key > "2023" end,
  } do
    it("takes a new member by " .. name .. ", and then again", function()
      replace("2024,Bern,2\n", year)
      assert.equal("2023/Bern=1 2024/Bern=2", shown())
      replace("2024,Chur,4\n", year)
      assert.equal("2023/Bern=1 2024/Chur=4", shown())
    end)
  end

  it("clears old members of a range that reaches new ones", function()
    replace("2024,Bern,2\n", { from = 2023 })
    assert.equal("2024/Bern=2", shown())
  end)

  it("refuses a row outside it, and a name that stays unknown", function()
    refusals.of_data(ws, function() replace("2024,Chur,2\n2025,Sion,4\n", 2024) end, ":3:", '"2025"', "outside")
    refusals.of_data(ws, function() replace("2024,Chur,2\n", { 2024, 2042 }) end, "2042")
  end)

  it("rejects rows outside it in their order, and gains no member from them", function()
    local rejects = files.path()
    local report =
      replace("2025,Sion,4\n2024,Chur,x\n" .. ("2024,Chur,2\n"):rep(50000) .. "2023,Bern,8\n", 2024, rejects)
    assert.same({ read = 50003, loaded = 50000, rejected = 3, dropped = 0 }, report)
    assert.equal("2023/Bern=1 2024/Chur=100000", shown())
    assert.same({ 2, 2 }, { #ws.dimensions.year:members(), #ws.dimensions.city:members() })
    assert.matches("\n2,[^\n]*outside[^\n]*2025,Sion,4\n3,[^\n]*\n50004,[^\n]*outside", files.read(rejects))
  end)

  it("may reject every row", function()
    assert.equal(1, replace("2025,Sion,4\n", 2023, files.path()).rejected)
    assert.equal("", shown())
    assert.equal(1, #ws.dimensions.year:members())
  end)

  it("works on a first load, and by a level above the leaves", function()
    ws = cuboid.open()
    ws:dimension("place", { levels = { "land", "city" } })
    cube = ws:cube("c", { dimensions = "place", measures = "amount" })
    for _, row in ipairs { { "CH", "Bern" }, { "AT", "Wien" }, { "CH", "Chur" } } do
      cube:load(
        { { land = row[1], city = row[2], amount = 1 } },
        { mode = "replace", where = { ["place.land"] = row[1] } }
      )
    end
    assert.equal("Chur=1 Wien=1", ledger.show(cube, "place.city"))
  end)

  it("refuses a function that changes the workspace", function()
    local function meddle() return cube:load({ { year = 2023, city = "Bern", amount = 1 } }, { mode = "add" }) end
    refusals.of_data(ws, function() replace("2024,Chur,2\n", meddle) end, "changed the workspace")
  end)
end)
