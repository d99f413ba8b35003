---Statistics of series: outliers, forecasts and the chance of a test's statistic.
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local datasets = require "cuboid.api.dataset.rows"
local members = require "cuboid.api.dataset.members"
local numbers = require "cuboid.schema.numbers"

local M = {}

local MOST_PERIODS, PLACE = 1000000, "\2place"
local METHODS = { "best", "trend", "growth", "drift", "holt_winters" }
local WEIGHTS = { level = "number", trend = "number", season = "number" }
local OF_LIST = { method = "string", season = "integer", smoothing = "table" }
local OF_DATASET = {
  periods = "table",
  history = "integer",
  future = "table",
  levels = "table",
  method = "string",
  season = "integer",
  smoothing = "table",
  round = "integer",
}
local OF_OUTLIERS = { by = "string|table", along = "string", season = "string", whole = "string", chance = "number" }
local NEEDS = {
  positives = "every value to be above zero",
  season = 'a "season", such as 12 for months',
  ["two seasons"] = "two seasons, %d values, and has %d",
  less = "fewer periods or smaller values, to stay finite",
}

---@class cuboid.Extrapolation
---@field method string
---@field errors table<string, number> of the back-test, by method
---@field values table<string, number> by period
---@field problem string? why the method does not suit the series

---@param options table
---@param ahead integer
---@return core.ForecastSettings
local function settings_of(options, ahead)
  local what = '"smoothing" of a forecast'
  local settings = { method = check.choice(options.method or "best", METHODS, '"method" of a forecast'), ahead = ahead }
  settings.weights = options.smoothing and check.options(options.smoothing, WEIGHTS, what) and {}
  for i, name in ipairs(settings.weights and { "level", "trend", "season" } or {}) do
    settings.weights[i] = numbers.within(options.smoothing[name], 0, 1, ('"%s" in %s'):format(name, what))
  end
  settings.season = options.season and numbers.whole(options.season, 2, MOST_PERIODS, '"season" of a forecast')
  settings.round = options.round and numbers.whole(options.round, 0, 15, '"round" of a forecast')
  return settings
end

---@param forecast core.Forecast
---@param settings core.ForecastSettings
---@return string?
local function problem_of(forecast, settings)
  local need = forecast.need and NEEDS[forecast.need]:format(2 * (settings.season or 0), forecast.known)
  return need and ('"%s" needs %s'):format(forecast.method, need)
end

local engine ---@type core.Engine?

---@param values number[] at even intervals
---@param count integer
---@param options table?
---@return number[] forecasts
---@return string method
---@return table<string, number> errors
function M.extrapolate_list(values, count, options)
  options = check.options(options, OF_LIST, "extrapolate")
  numbers.list(values, "the values of extrapolate")
  local settings = settings_of(options, numbers.whole(count, 1, MOST_PERIODS, "the count of extrapolate"))
  engine = engine or core.engine { threads = 1 }
  local forecast = core.extrapolate(engine, values, settings)
  if forecast.need then check.fail("cannot forecast these values: %s", problem_of(forecast, settings)) end
  return forecast.values, forecast.method, forecast.errors
end

---@param outline core.Outline
---@param ids (integer|false)[]
---@return (string|false)[] names their keys or, where two share one, their paths
local function names_of(outline, ids)
  local keys, paths, is_taken, has_namesakes = {}, {}, {}, false
  for i, id in ipairs(ids) do
    keys[i] = id and outline:member(id)
    if id then
      has_namesakes, is_taken[keys[i]] = has_namesakes or is_taken[keys[i]], true
    end
  end
  if not has_namesakes then return keys end
  for i, id in ipairs(ids) do
    paths[i] = id and members.path_of(outline, id, "/")
  end
  return paths
end

---@param periods cuboid.Rows
---@param options table
---@return integer history
---@return integer[] future places from 0
---@return (string|false)[] keys of each period from the history's end, where it is wanted
local function timeline(periods, options)
  local count, field, future, ids = #periods.frame, periods.fields[1], {}, {}
  if #periods.fields ~= 1 or periods.has_repeats or field.attribute then
    check.fail '"periods" of extrapolate must have one level, and each period once'
  end
  local history = numbers.whole(options.history, 1, count - 1, '"history" of extrapolate')
  for i, given in ipairs(numbers.list(options.future, '"future" of extrapolate')) do
    local place = numbers.whole(given, (future[i - 1] or history - 1) + 2, count, 'a place in "future" of extrapolate')
    for skipped = #ids + 1, place - history - 1 do
      ids[skipped] = false
    end
    future[i], ids[place - history] = place - 1, periods.frame:value(field.name, place)
  end
  return history, future, names_of(field.outline, ids)
end

---@param rows cuboid.Rows
---@param column string
---@param periods cuboid.Rows
---@param options table
---@return cuboid.Rows forecasts
---@return cuboid.Extrapolation[] series
function M.extrapolate(rows, column, periods, options)
  local history, future, keys = timeline(periods, check.options(options, OF_DATASET, "extrapolate"))
  local time, settings, others = periods.fields[1], settings_of(options, #keys), {}
  for _, field in ipairs(rows.fields) do
    others[#others + 1] = field.name ~= datasets.field(rows, time.name).name and field or nil
  end
  local stored, places = datasets.column(rows, column), periods.frame:project({ time.name }):numbered(PLACE)
  local past = datasets.with(
    periods,
    places:slice(0, history):with(datasets.stored(PLACE), places:slice(0, history), PLACE),
    { columns = { PLACE } }
  )
  local known =
    members.joined(datasets.with(rows, rows.frame:filled { stored }, { columns = { column } }), past, "inner")
  local place = datasets.stored(PLACE)
  local frame, runs = datasets.in_runs(rows, known.frame, others, { column = place })
  local forecasts, series = frame:extrapolate(runs, stored, place, history, options.levels or {}, settings, keys)
  local is_suited = true
  for _, forecast in ipairs(series) do
    forecast.problem, forecast.need, forecast.known = problem_of(forecast, settings), nil, nil
    if forecast.problem then
      forecast.values, is_suited = {}, false
    end
  end
  local wanted = places:join(core.ids(rows.engine, PLACE, future), { PLACE }, "inner"):renamed { [PLACE] = place }
  forecasts = forecasts:renamed({ [time.name] = false }):join(wanted, { place }, "inner")
  others[#others + 1] = time
  local changes = { fields = others, columns = { column }, has_repeats = false }
  return datasets.with(rows, is_suited and forecasts or forecasts:slice(0, 0), changes), series
end

---@param rows cuboid.Rows
---@param column string
---@param options table?
---@return cuboid.Rows
function M.outliers(rows, column, options)
  options = check.options(options, OF_OUTLIERS, "outliers")
  local names =
    { value = datasets.column(rows, column), expected = datasets.stored "expected", score = datasets.stored "score" }
  local frame = rows.frame:filled { names.value }
  for option, role in pairs { along = "place", season = "season", whole = "whole" } do
    names[role] = options[option] and datasets.column(rows, options[option])
    if names[role] and #frame:filled { names[role] } < #frame then
      check.fail("the column %s has an empty value; filter such rows out", check.quote(options[option]))
    end
  end
  local usual = 0.05 / math.max(#frame, 1)
  local chance = numbers.within(options.chance or usual, 0, math.huge, '"chance" of outliers')
  local sorted, runs = datasets.in_runs(rows, frame, datasets.fields(rows, options.by))
  return datasets.with_columns(rows, sorted:outliers(runs, names, chance), "expected", "score")
end

---@param distribution "t"|"chi_square"
---@param statistic number
---@param freedom number
---@return number
function M.p_value(distribution, statistic, freedom)
  check.choice(distribution, { "t", "chi_square" }, "the distribution of p_value")
  if statistic ~= math.huge and statistic ~= -math.huge then numbers.finite(statistic, "the statistic of p_value") end
  return core.tail(distribution, statistic, numbers.within(freedom, 1, math.huge, "the degrees of freedom of p_value"))
end

return M
