---Arranges cells as the series that `cuboid.anomalies` judges. A cell has its `value`, its place in time `x`, and the
---number of periods in its series' `season`.
local seasons = require "cuboid.stdlib.seasons"

local M = {}

local FEWEST_SEASONS, FEWEST_OTHERS = 3, 3

---Each period's place in the calendar, as `x`. A parent that stands in for its own facts has none.
---@param options { cube: cuboid.Cube, time: string, measure: string }
---@return cuboid.Dataset periods
local function timeline(options)
  local grid = options.cube:query { rows = options.time, measures = options.measure, empty = true }
  return grid:dataset():keep({}):leaves(options.time):numbered "x"
end

---@param periods cuboid.Dataset
---@return integer?
local function season_of(periods)
  local ends = periods:filter("x == 1 or x == last", { last = #periods }):rows()
  local first, last = ends[1] and ends[1][1].member, ends[2] and ends[2][1].member
  return first and last and seasons.of(first, last, #periods)
end

---Gives a series a zero in each period after its first in which only others have a value.
---@param cells cuboid.Dataset
---@param by string[]
---@param time string
---@return cuboid.Dataset
local function with_zeros(cells, by, time)
  local of_time = { time }
  for _, field in ipairs(by) do
    of_time[#of_time + 1] = field:match "^[^.]*" == time:match "^[^.]*" and field or nil
  end
  local periods = cells:group(of_time, { x = "min(x)" }):sort "x"
  local all = cells:group(by, { first = "min(x)" }):join(periods, "inner"):filter "x >= first"
  return all:join(cells:keep { "value" }):compute("value", "value or 0"):keep { "value", "x" }
end

---The cells that differ only in their period.
---@param cells cuboid.Dataset
---@param by string[]
---@param options { cube: cuboid.Cube, time: string, measure: string, season: integer?, zeros: boolean? }
---@return cuboid.Dataset
function M.of_histories(cells, by, options)
  local periods = timeline(options)
  cells = cells:join(periods, "inner")
  if options.zeros then cells = with_zeros(cells, by, options.time) end
  local constants = { cycle = options.season or season_of(periods) or 1, fewest = FEWEST_SEASONS }
  local lengths = cells:group(by, { length = "count(value)" })
  return cells:join(
    lengths:compute("season", "if length >= fewest * cycle then cycle else 1", constants):keep { "season" }
  )
end

---Where zero is the usual value, every other would look unusual beside it. So those are judged among themselves.
---@param cells cuboid.Dataset
---@param by string[] what the cells of one series share
---@param fewest integer values that a series needs
---@return cuboid.Dataset? cells of the series that are long enough, with `whole`; nil if none was, even with its zeros
function M.to_judge(cells, by, fewest)
  local series = cells:group(by, { all = "count(value)", others = "sum(value ~= 0)", whole = "min(value % 1 == 0)" })
  local constants = { fewest = fewest }
  if #series:filter("all >= fewest", constants) == 0 then return nil end
  series = series:compute("sparse", "2 * others < all")
  series = series:filter("(if sparse == 1 then others else all) >= fewest", constants):keep { "sparse", "whole" }
  cells = cells:join(series, "inner"):filter "sparse == 0 or value ~= 0"
  return cells:compute("season", "if sparse == 1 then 1 else season"):keep { "value", "x", "season", "whole" }
end

-- The middle of the other siblings' ratios. `a`, `b` and `c` are those around the middle of all, largest first.
local MEDIAN_OF_OTHERS = [[
  if not ratio then (if count % 2 == 1 then b else (a + b) / 2)
  elseif count % 2 == 0 then (if place <= count // 2 then b else a)
  else ((if place <= count // 2 then b else a) + (if place <= count // 2 + 1 then c else b)) / 2]]

---Gives each cell a `factor` for what its siblings did in that period: the median of their values over their own
---medians. Only ratios above zero count, since zeros can bring the median so near to zero that every value looks huge.
---@param cells cuboid.Dataset
---@param by string[]
---@param time string
---@return cuboid.Dataset
function M.with_factors(cells, by, time)
  local family = table.move(by, 1, #by - 1, 1, { [#by] = time })
  local ratios = cells:keep({ "value" }):join(cells:group(by, { usual = "median(value)" }))
  ratios = ratios:compute("ratio", "if value / usual > 0 then value / usual")
  ratios = ratios:keep({ "ratio" }):rank("place", "ratio", { by = family, ties = "first" })
  ratios = ratios:join(ratios:group(family, { count = "count(ratio)" }))
  local middles = ratios:filter("abs(place - count // 2 - 1) <= 1"):group(family, {
    a = "max(if place == count // 2 then ratio)",
    b = "max(if place == count // 2 + 1 then ratio)",
    c = "max(if place == count // 2 + 2 then ratio)",
  })
  local factors = ratios:join(middles):compute("factor", MEDIAN_OF_OTHERS)
  factors = factors:compute("factor", "if count > fewest then factor else 1", { fewest = FEWEST_OTHERS })
  return cells:join(factors:keep { "factor" })
end

return M
