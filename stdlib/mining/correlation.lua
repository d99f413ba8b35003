---`cuboid.correlation`: how measures move together across the cells of some fields.
local cells = require "cuboid.stdlib.mining.cells"
local check = require "cuboid.schema.check"
local cuboid = require "cuboid"
local findings = require "cuboid.stdlib.mining.findings"

local M = {}

local OPTIONS =
  { cube = "any", measures = "table", by = "string|table", where = "table", method = "string", matrix = "boolean" }
local FEWEST_CELLS, MOST_MEASURES = 3, 100

---@param data cuboid.Dataset
---@param column string
---@return cuboid.Dataset? data as deviations from the mean, scaled so that no square overflows; nil if there are none
local function centred(data, column)
  local aggregates = { mean = "sum(%s / count)", least = "min(%s)", most = "max(%s)" }
  for name, aggregate in pairs(aggregates) do
    aggregates[name] = aggregate:format(column)
  end
  local found = data:group({}, aggregates, { count = #data })
  local mean, widest = assert(found:value "mean"), found:value "most" / 2 - found:value "least" / 2
  if widest <= 1e-14 * math.abs(mean) then return nil end
  return data:compute(column, ("%s / widest - centre"):format(column), { widest = widest, centre = mean / widest })
end

---@param observed cuboid.Dataset
---@param a string
---@param b string
---@param method string
---@return { correlation: number?, cells: integer, p_value: number? }
local function correlate(observed, a, b, method)
  local both = observed:keep({ x = a, y = b }):filter "x and y" ---@type cuboid.Dataset?
  local count = #both
  for _, column in ipairs { "x", "y" } do
    both = both
        and count >= FEWEST_CELLS
        and centred(method == "spearman" and both:rank(column, column) or both, column)
      or nil
  end
  if not both then return { cells = count } end
  local sums = both:group({}, { xx = "sum(x * x)", xy = "sum(x * y)", yy = "sum(y * y)" })
  local r = math.max(-1.0, math.min(1.0, sums:value "xy" / math.sqrt(1.0 * sums:value "xx" * sums:value "yy")))
  local t = r * math.sqrt((count - 2) / (1 - r * r))
  return { correlation = r, cells = count, p_value = cuboid.p_value("t", t, count - 2) }
end

---@param options table
---@return cuboid.Grid
function M.correlation(options)
  options = check.options(options, OPTIONS, "correlation")
  cells.require_options(options, "correlation", "by")
  local method = check.choice(options.method or "pearson", { "pearson", "spearman" }, 'option "method"')
  local observed = cells.leaves(options.cube, check.list(options.by, 'option "by"'), options.measures, options.where)
  local measures = observed.measures
  local count, rows, headings, results = #measures, {}, {}, {}
  if count < 2 then check.fail "correlation needs two measures or more" end
  check.limit(count, MOST_MEASURES, "measures", "correlation")
  for i, measure in ipairs(measures) do
    headings[i], results[i] = findings.heading(measure.name, measure.label), {}
  end
  for a = 1, count do
    for b = options.matrix and 1 or a + 1, count do
      results[a][b] = results[b][a] or correlate(observed.data, measures[a].name, measures[b].name, method)
      local values = options.matrix and { correlation = results[a][b].correlation } or results[a][b]
      rows[#rows + 1] = { headings[a], headings[b], values = values }
    end
  end

  local shown = {
    title = "Correlation",
    fields = { { name = "measure" }, { name = "with" } },
    measures = { { name = "correlation", format = "0.000" } },
    crossed = options.matrix,
  }
  if options.matrix then return findings.grid(shown, rows) end
  shown.measures[2], shown.measures[3] = { name = "cells" }, { name = "p_value", format = "0.0000" }
  local function strength(row) return row.values.correlation and math.abs(row.values.correlation) or -1 end
  return findings.grid(shown, findings.largest(rows, #rows, strength))
end

return M
