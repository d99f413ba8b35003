---`cuboid.chi_square`: whether a count falls among the members of one field regardless of another.
local cells = require "cuboid.stdlib.mining.cells"
local check = require "cuboid.schema.check"
local cuboid = require "cuboid"
local findings = require "cuboid.stdlib.mining.findings"

local M = {}

local OPTIONS = { cube = "any", measure = "string", by = "table", where = "table", cells = "boolean" }
local SMALL_EXPECTED, MOST_COMBINATIONS, MOST_FIELDS = 5, 2000000, 64

---@class cuboid.Contingency
---@field cells cuboid.Dataset every combination, with `observed`, `expected`, and the sums of its `row` and `column`
---@field height integer
---@field width integer
---@field sum number
---@field observed cuboid.Observations

---Members that count nothing are left out.
---@param options table
---@param by string[]
---@return cuboid.Contingency
local function tabulate(options, by)
  local observed, problem = cells.parts(options.cube, by, { options.measure }, options.where)
  if not observed then return check.fail("chi_square needs a count that adds up, but %s", problem) end
  local counts = observed.data:keep { observed = options.measure }
  local wrong = counts:filter("observed < 0 or observed % 1 ~= 0"):value "observed"
  if wrong then
    local advice = 'use a measure with aggregate = "count"'
    check.fail("chi_square needs counts, but %s has the value %s; %s", check.quote(options.measure), wrong, advice)
  end
  counts = counts:filter "observed > 0"
  local rows, columns =
    counts:group(by[1], { row = "sum(observed)" }), counts:group(by[2], { column = "sum(observed)" })
  check.limit(#rows * #columns, MOST_COMBINATIONS, "combinations", table.concat(by, " by "))
  local sum = rows:group({}, { sum = "sum(row)" }):value "sum" or 0
  local all = rows:join(columns, "cross"):join(counts):compute("observed", "observed or 0")
  all = all:compute("expected", "row * column / all", { all = sum })
  return { cells = all, height = #rows, width = #columns, sum = sum, observed = observed }
end

---@param counted cuboid.Contingency
---@return table<string, number>
local function test(counted)
  local height, width = counted.height, counted.width
  if height < 2 or width < 2 then return { freedom = 0 } end
  local terms = { statistic = "sum((observed - expected) ^ 2 / expected)", small = "sum(expected < least)" }
  local sums = counted.cells:group({}, terms, { least = SMALL_EXPECTED })
  local statistic, small = assert(sums:value "statistic"), sums:value "small"
  local freedom = (height - 1) * (width - 1)
  return {
    cramers_v = math.sqrt(statistic / counted.sum / (math.min(height, width) - 1)),
    chi_square = statistic,
    freedom = freedom,
    p_value = cuboid.p_value("chi_square", statistic, freedom),
    sparse = small / (height * width),
  }
end

---@param counted cuboid.Contingency
---@return cuboid.Grid
local function residuals(counted)
  local residual = "(observed - expected) / sqrt(expected * (1 - row / all) * (1 - column / all))"
  local rows = counted.cells
    :compute("residual", residual, { all = counted.sum })
    :keep({ "residual", "observed", "expected" })
    :rows()
  return findings.grid({
    title = "Chi-square of " .. counted.observed.measures[1].label,
    fields = counted.observed.fields,
    measures = {
      { name = "residual", format = "#,##0.0" },
      { name = "observed" },
      { name = "expected", format = "#,##0.0" },
    },
    crossed = true,
  }, rows)
end

---@param options table
---@return cuboid.Grid
function M.chi_square(options)
  options = check.options(options, OPTIONS, "chi_square")
  cells.require_options(options, "chi_square", "measure", "by")
  local by, rows = check.list(options.by, 'option "by"'), {}
  if #by < 2 or options.cells and #by > 2 then
    check.fail('"by" of chi_square must list two fields%s', options.cells and ", to show cells" or " or more")
  end
  check.limit(#by, MOST_FIELDS, "fields", "chi_square")
  if options.cells then return residuals(tabulate(options, by)) end
  for a = 1, #by do
    for b = a + 1, #by do
      local counted = tabulate(options, { by[a], by[b] })
      local first, second = table.unpack(counted.observed.fields)
      rows[#rows + 1] = {
        findings.heading(first.name, first.label),
        findings.heading(second.name, second.label),
        values = test(counted),
      }
    end
  end
  return findings.grid({
    title = "Chi-square of " .. options.measure,
    fields = { { name = "field" }, { name = "with" } },
    measures = {
      { name = "cramers_v", format = "0.000" },
      { name = "chi_square", format = "#,##0.0" },
      { name = "freedom" },
      { name = "p_value", format = "0.0000" },
      { name = "sparse", format = "0%" },
    },
  }, findings.largest(rows, #rows, function(row) return row.values.cramers_v or -1 end))
end

return M
