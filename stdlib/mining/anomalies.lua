---`cuboid.anomalies`: the cells that neither their history nor their siblings explain.
local cells = require "cuboid.stdlib.mining.cells"
local check = require "cuboid.schema.check"
local findings = require "cuboid.stdlib.mining.findings"
local numbers = require "cuboid.schema.numbers"
local series = require "cuboid.stdlib.mining.series"

local M = {}

local FEWEST_POINTS = 6
local OPTIONS = {
  cube = "any",
  measure = "string",
  where = "table",
  by = "string|table",
  time = "string",
  against = "string",
  season = "integer",
  zeros = "boolean",
  false_alarms = "number",
  top = "integer",
}

---@param options table
---@param by string[]
---@return "both"|"history"|"siblings"
local function comparison(options, by)
  if #by == 0 and not options.time then
    check.fail 'anomalies needs "time", "by" or both, as in time = "time.month", by = "store"'
  end
  local against = options.against or #by == 0 and "history" or options.time and "both" or "siblings"
  check.choice(against, { "both", "history", "siblings" }, 'option "against"')
  if against ~= "siblings" and not options.time or against ~= "history" and #by == 0 then
    check.fail("against = %s needs the option %s", check.quote(against), options.time and '"by"' or '"time"')
  end
  if against == "siblings" and (options.zeros or options.season) then
    check.fail("%s applies only against a history", options.zeros and '"zeros"' or '"season"')
  end
  return against
end

---@param data cuboid.Dataset with `value`
---@param by string[]
---@param against string
---@param options table
---@return cuboid.Dataset cells with what `series` gives them
---@return string[] shared the fields that those of one series share
local function in_series(data, by, against, options)
  local shared = against == "siblings" and table.move(by, 1, #by - 1, 1, { [#by] = options.time }) or by
  local all = against == "siblings" and data:compute("x", "0"):compute("season", "1")
    or series.of_histories(data, by, options)
  local judged = series.to_judge(all, shared, FEWEST_POINTS)
    or check.fail(
      "anomalies needs at least %d %s with a value; use a finer level or a wider slice",
      FEWEST_POINTS,
      against == "siblings" and "siblings" or "periods"
    )
  ---@cast judged cuboid.Dataset
  return against == "both" and series.with_factors(judged, by, options.time) or judged:compute("factor", "1"), shared
end

---@param options table
---@return cuboid.Grid
function M.anomalies(options)
  options = check.options(options, OPTIONS, "anomalies")
  cells.require_options(options, "anomalies", "measure")
  local by = check.list(options.by, 'option "by"')
  local against = comparison(options, by)
  local false_alarms = numbers.within(options.false_alarms or 0.05, 0, math.huge, '"false_alarms" of anomalies')
  local top = numbers.whole(options.top or 20, 1, math.huge, '"top" of anomalies')
  numbers.whole(options.season or 1, 1, math.huge, '"season" of anomalies')

  local fields = table.move(by, 1, #by, 1, { [#by + 1] = options.time })
  local observed = cells.leaves(options.cube, fields, { options.measure }, options.where)
  local judged, shared = in_series(observed.data:keep { value = options.measure }, by, against, options)
  local search =
    { by = shared, along = "x", season = "season", whole = "whole", chance = false_alarms / math.max(#judged, 1) }
  local found = judged:compute("y", "value / factor"):outliers("y", search):compute("expected", "expected * factor")
  local rows = found:compute("size", "abs(score)"):sort("-size", top):keep({ "value", "expected", "score" }):rows()

  local measure = observed.measures[1]
  return findings.grid({
    title = "Unusual cells of " .. measure.label,
    fields = observed.fields,
    measures = {
      { name = "value", format = measure.format },
      { name = "expected", format = measure.format },
      { name = "score", format = "#,##0.0" },
    },
  }, rows, { observed.data })
end

return M
