local cuboid = require "cuboid"
local refusals = require "spec.fixtures.refusals"
local tables = require "spec.fixtures.tables"

local by, keys, rows = tables.by, tables.keys, tables.rows

local US_RETAIL = { start = 2, named = "start", pattern = "4-5-4", weekday = "Sunday" }

describe("a calendar", function()
  local ws
  before_each(function() ws = cuboid.open() end)

  local function calendar(from, to, options)
    options = options or {}
    options.from, options.to = from, to
    return ws:calendar("time", options)
  end

  local function extent(key)
    local period = ws.dimensions.time:member(key)
    return ("%s %s %d"):format(period.start_date, period.end_date, period.span)
  end

  local function cube_of(facts, level)
    local cube = ws:cube("c", { dimensions = { { "time", level = level } }, measures = "v" })
    cube:load(type(facts) == "string" and rows("time v; " .. facts) or facts)
    return cube
  end

  it("knows the leap years", function()
    calendar("1900-01-01", "2100-12-31", { grain = "month" })
    for year, days in pairs { [1900] = 28, [2000] = 29, [2023] = 28, [2024] = 29, [2100] = 28 } do
      assert.equal(days, ws.dimensions.time:member(year .. "-02").span)
    end
  end)

  it("cuts periods to its own dates", function()
    assert.equal("2024-Q1 2024-Q2", keys(calendar("2024-02-10", "2024-04-02"):members "quarter"))
    assert.equal("2024-02-10 2024-03-31 51", extent "2024-Q1")
    assert.equal("2024-02-10 2024-04-02 53", extent "2024")
  end)

  it("names the days of the week", function()
    local time = calendar("1969-07-01", "2000-01-31")
    assert.equal("Sunday", time:member("1969-07-20").attributes.weekday)
    assert.equal("Saturday", time:member("2000-01-01").attributes.weekday)
  end)

  it("has a 53rd ISO week in the years that ISO 8601 gives one", function()
    local long_years = {}
    for _, week in ipairs(calendar("2000-01-03", "2033-01-02", { grain = "week" }):members "week") do
      long_years[#long_years + 1] = week.key:match "^(%d+)%-W53$"
    end
    assert.equal("2004 2009 2015 2020 2026 2032", table.concat(long_years, " "))
    assert.equal("2020-12-28 2021-01-03 7", extent "2020-W53")
  end)

  it("puts the days around a new year in their ISO year", function()
    calendar("2020-12-01", "2025-01-31")
    local cube = cube_of "2021-01-03 1; 2021-01-04 2; 2024-12-30 4"
    assert.equal("2020-W53=1 2021-W01=2 2025-W01=4", by(cube, "time.week"))
    assert.equal("ISO2020=1 ISO2021=2 ISO2025=4", by(cube, "time.iso_year"))
    assert.equal("2021=3 2024=4", by(cube, "time.year"))
  end)

  it("names a fiscal year after its end, as the US government does", function()
    calendar("2023-01-01", "2025-12-31", { grain = "month", fiscal = { start = 10 } })
    assert.equal("2023-10-01 2024-09-30 366", extent "FY2024")
    assert.equal("FY2024-Q1=1 FY2024-Q2=2", by(cube_of "2023-12 1; 2024-01-15 2", "time.fiscal_quarter"))
  end)

  it("names a fiscal year after its start, as Japan does", function()
    calendar("2023-01-01", "2025-12-31", { fiscal = { start = 4, named = "start" } })
    assert.equal("2024-04-01 2025-03-31 365", extent "FY2024")
  end)

  it("follows the National Retail Federation's 4-5-4 calendar", function()
    calendar("2016-01-01", "2025-12-31", { fiscal = US_RETAIL })
    assert.equal("2017-01-29 2018-02-03 371", extent "FY2017")
    assert.equal("2022-01-30 2023-01-28 364", extent "FY2022")
    assert.equal("2023-01-29 2024-02-03 371", extent "FY2023")
    assert.equal("2024-02-04 2025-02-01 364", extent "FY2024")
    assert.equal("2024-03-03 2024-04-06 35", extent "FY2024-P02")
    assert.equal("2023-12-31 2024-02-03 35", extent "FY2023-P12")
    assert.equal("2024-01-28 2024-02-03 7", extent "FY2023-W53")
  end)

  for pattern, spans in pairs { ["4-4-5"] = { 28, 28, 35 }, ["5-4-4"] = { 35, 28, 28 } } do
    it("divides a quarter " .. pattern, function()
      local time = calendar("2024-01-01", "2024-12-29", { fiscal = { pattern = pattern } })
      local periods = time:member("FY2024-Q2").children
      assert.same(spans, { periods[1].span, periods[2].span, periods[3].span })
    end)
  end

  it("reads every spelling of a date, and ignores the zone", function()
    calendar("2024-01-01", "2024-02-29")
    local facts = {}
    for i, date in ipairs { "2024-01-31", "2024/01/31", 20240131, "2024-01-31 09:30:00", "2024-01-31T23:30-08:00" } do
      facts[i] = { time = date, v = 1 }
    end
    assert.equal("2024-01-31=5", by(cube_of(facts), "time"))
  end)

  it("goes down to hours", function()
    assert.equal(48, #calendar("2024-01-30", "2024-01-31", { grain = "hour" }):members())
    assert.equal("2024-01-31T09=3", by(cube_of "2024-01-31T09:59 1; 2024-01-31T09 2", "time"))
  end)

  it("takes a coarser key as a fact on a parent", function()
    calendar("2024-01-01", "2024-02-29")
    local cube = cube_of "2024-01-05 1; 2024-01 2"
    assert.equal("2024-01=2 2024-01-05=1", by(cube, "time.day"))
    assert.equal("2024-01=3", by(cube, "time.month"))
  end)

  it("serves a cube at a coarser grain, which refuses anything finer", function()
    calendar("2024-01-01", "2024-12-31")
    local cube = cube_of("2024-01-05 1; 2024-01-31 2; 2024-02 4", "month")
    assert.equal("2024-01=3 2024-02=4", by(cube, "time"))
    refusals.of_call(ws, function() cube:query { rows = "time.day" } end, "day")
    refusals.of_call(ws, function() cube:query { rows = "time.week" } end, "week")
    refusals.of_call(ws, function() cube:get("v", { time = "2024-01-05" }) end, "2024-01-05")
  end)

  it("refuses dates that are outside it, impossible or open to guessing", function()
    calendar("2023-01-01", "2023-12-31")
    local cube = cube_of "2023-01-01 1"
    for _, date in ipairs { "2024-01-01", "2023-02-29", "2023-13-01", "01/02/2023" } do
      refusals.of_data(ws, function() cube:load({ { time = date, v = 1 } }, { mode = "add" }) end, date)
    end
  end)

  it("refuses a wrong definition", function()
    local from, to = "2024-01-01", "2024-12-31"
    refusals.of_call(ws, function() ws:calendar("t", { from = to, to = from }) end, from)
    refusals.of_call(ws, function() ws:calendar("t", { from = from, to = "2024-02-30" }) end, "2024-02-30")
    refusals.of_call(ws, function() ws:calendar("t", { from = from, to = to, grain = "mounth" }) end, "month")
    refusals.of_call(ws, function() ws:calendar("t", { from = from, to = to, fiscal = { start = 13 } }) end, "start")
    local fiscal = { pattern = "4-4-4" }
    refusals.of_call(ws, function() ws:calendar("t", { from = from, to = to, fiscal = fiscal }) end, "4-4-5")
  end)

  it("can be the user's own table, in any order", function()
    local source = rows "term id date; Spring 3 2024-03-02; Winter 2 2024-01-06; Winter 1 2024-01-05"
    local time = ws:dimension("time", { source = source, levels = { "term", "id" }, time = "date" })
    assert.equal("1 2 3", keys(time:members()))
    assert.equal("2024-01-05 2024-01-06 2", extent "Winter")
    assert.equal("Winter=3 Spring=4", by(cube_of "1 1; 2024-01-06 2; 3 4", "time.term"))
  end)
end)
