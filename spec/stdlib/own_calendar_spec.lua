local cuboid = require "cuboid"

describe("a time table with a month 1 in each year", function()
  local sales

  local function units_in(month) return month == 12 and 300 or 100 end

  before_each(function()
    local ws, months, facts = cuboid.open(), {}, {}
    for year = 2020, 2025 do
      for month = 1, 12 do
        local day = ("%d-%02d-01"):format(year, month)
        months[#months + 1] = { year = year, month = month, day = day }
        facts[#facts + 1] = year <= 2023 and { time = day, units = units_in(month) } or nil
      end
    end
    ws:dimension("time", { source = months, levels = { "year", "month", "day" }, time = "day" })
    sales = ws:cube("sales", { dimensions = { { "time", level = "month" } }, measures = "units" })
    sales:load(facts)
  end)

  local function forecast(history, future)
    return cuboid.forecast { cube = sales, measure = "units", history = history, future = future, round = 0 }[1]
  end

  it("is forecast with its season", function()
    local series = forecast({ to = "2023" }, "2024")
    assert.same({ "holt_winters", 100, 300 }, { series.method, series.values["1"], series.values["12"] })
    assert.equal(1400, sales:get("units", { time = "2024" }))
  end)

  it("gives forecasts by path where keys repeat", function()
    local values = forecast({ to = "2023" }, { from = "2024" }).values
    assert.same({ 100, 300 }, { values["2024/1"], values["2025/12"] })
  end)

  it("refuses a history whose last month has facts only in other years", function()
    assert.error_matches(function() forecast({ to = "2024" }, "2025") end, "no value anywhere in 12")
  end)

  it(
    "has no unusual Decembers",
    function() assert.equal(0, #cuboid.anomalies { cube = sales, measure = "units", time = "time.month" }) end
  )
end)
