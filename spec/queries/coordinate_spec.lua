local cuboid = require "cuboid"

-- Each year has quarters of the same keys, so only both entries of a `where` together name one.
local function quarters()
  local ws, periods, facts = cuboid.open(), {}, {}
  for index = 0, 7 do
    periods[index + 1] = { year = 2023 + index // 4, quarter = "Q" .. index % 4 + 1, id = index }
    facts[index + 1] = { id = index, units = 1 << index }
  end
  ws:dimension("time", { source = periods, levels = { "year", "quarter", "id" }, time = true })
  local cube = ws:cube("sales", { dimensions = "time", measures = "units" })
  cube:load(facts)
  cube:calc("so_far", 'to_date(units, "year")')
  cube:calc("before", "lag(units)")
  cube:calc("last_year", 'ago(units, "year")')
  cube:calc("part", 'share(units, "time")')
  return cube
end

describe("the member of a cell", function()
  it("may be named by several entries together", function()
    local record = quarters():query({ where = { ["time.year"] = 2024, ["time.quarter"] = "Q2" } })[1]
    assert.same({ units = 32, so_far = 48, before = 16, last_year = 2, part = 32 / 240 }, record)
  end)

  it("is not a year of which only some quarters are selected", function()
    local cube, where = quarters(), { ["time.year"] = 2024, ["time.quarter"] = { "Q1", "Q2" } }
    assert.is_nil(cube:get("so_far", where))
    assert.equal(3, cube:get("last_year", where))
  end)
end)
