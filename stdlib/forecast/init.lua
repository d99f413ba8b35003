---`cuboid.forecast`: continues every series of a slice, and writes the results into the cube.
local check = require "cuboid.schema.check"
local cuboid = require "cuboid"
local experiment = require "cuboid.stdlib.experiment"
local seasons = require "cuboid.stdlib.seasons"
local slices = require "cuboid.stdlib.forecast.slice"

local M = {}

---@class cuboid.Forecast
---@field where table<string, cuboid.Member> the series' member in each dimension but the calendar
---@field method string
---@field errors table<string, number> of the back-test, by method
---@field values table<string, number> by period

local OPTIONS = {
  cube = "any",
  measure = "string",
  where = "table",
  time = "string",
  history = "any",
  future = "any",
  method = "string",
  season = "integer",
  smoothing = "table",
  round = "integer",
  overwrite = "boolean",
}

---Keys would not do, as a time table of one's own may have a month 1 in each year.
---@param periods cuboid.Dataset
---@return cuboid.Heading[]
local function headings_of(periods)
  local headings = {}
  for i, row in ipairs(periods:rows()) do
    headings[i] = row[1]
  end
  return headings
end

---@param slice cuboid.Cell
---@param time string
---@param options table
---@return table settings for `dataset:extrapolate`
---@return cuboid.Member last the history's last period
local function timeline(slice, time, options)
  if options.history == nil or options.future == nil then
    check.fail 'forecast needs a "history" and a "future", such as history = { to = "2024" }, future = "2025"'
  end
  local history = headings_of(slices.periods(slice, time, options.history))
  local future = headings_of(slices.periods(slice, time, options.future))
  if #history == 0 or #future == 0 then check.fail '"history" and "future" of forecast must each hold a period' end
  local periods, place = slices.periods(slice, time, cuboid.all), {}
  local all = headings_of(periods)
  for i, period in ipairs(all) do
    place[period.id] = i
  end
  local first, last = place[history[1].id], place[history[#history].id]
  if last - first + 1 ~= #history then check.fail '"history" of forecast must be one unbroken run of periods' end
  if place[future[1].id] <= last then
    check.fail('"future" of forecast starts in %s, which is not after its history', future[1].label)
  end
  for i = first, place[future[#future].id] do
    if #slices.periods(slice, time, all[i].member) > 1 then
      check.fail("cannot forecast across %s, which has facts of its own; spread them over its periods", all[i].label)
    end
  end
  local settings = { periods = periods, history = last, future = {} }
  for i, period in ipairs(future) do
    settings.future[i] = place[period.id]
  end
  local latest = assert(all[last].member)
  settings.method, settings.smoothing, settings.round = options.method, options.smoothing, options.round
  settings.season = options.season or seasons.of(assert(all[first].member), latest, #history)
  return settings, latest
end

---A last period in which the whole cube is empty has most likely not been loaded yet, and as zeros would drag every
---series down.
---@param slice cuboid.Cell
---@param time string
---@param stored cuboid.Stored
---@param last cuboid.Member
local function check_reached(slice, time, stored, last)
  for _, row in ipairs(stored.cells:named(time, last.key):group(time):rows()) do
    if row[1].member == last then return end
  end
  if slice.cube:get(slice.measure, { [time] = last }) then return end
  check.fail(
    '%s has no value anywhere in %s, where "history" of forecast ends; end it earlier, or store a value there',
    check.quote(slice.measure),
    last.label
  )
end

---@param slice cuboid.Cell
---@param time string
---@param future any
local function check_free(slice, time, future)
  local taken = slices.stored(slice, time, future)
  if not taken then return end
  local row = taken.cells:sort({}, 1):rows()[1]
  check.fail(
    "%s already has a value in %s for %s; start the future later, or pass overwrite = true",
    check.quote(slice.measure),
    row[#row].label,
    slices.title(row, taken.fields)
  )
end

---@param options table
---@return cuboid.Forecast[] one for each series
function M.forecast(options)
  options = check.options(options, OPTIONS, "forecast")
  local slice = experiment.cell(options, "forecast")
  local time = options.time or slices.calendar(slice)
  local settings, last = timeline(slice, time, options)
  local stored = slices.stored(slice, time, options.history)
  if not stored then
    return check.fail("cannot forecast %s: it has no stored values in that slice's history", check.quote(slice.measure))
  end
  check_reached(slice, time, stored, last)
  settings.levels = slices.levels(slice, time, options.history, stored)
  if not options.overwrite then check_free(slice, time, options.future) end

  local forecasts, listed = stored.cells:extrapolate("value", settings)
  local results = listed --[[@as table[] ]]
  for i, row in ipairs(stored.cells:group(stored.fields):rows()) do
    local problem = listed[i].problem
    if problem then check.fail("cannot forecast %s: %s", slices.title(row, stored.fields), problem) end
    results[i].where = slices.members(row, stored.fields)
  end
  slice.cube:copy(slice.measure, forecasts, "value")
  return results
end

return M
