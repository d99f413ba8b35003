---Judges one column's type, range and outliers from its measurements.
local words = require "cuboid.profile.words"

local M = {}

---@class cuboid.ProfileColumn
---@field name string
---@field position integer
---@field type "integer"|"decimal"|"date"|"text"|"empty"
---@field role "measure"|"date"|"year"|"period"|"id"|"category"|"none"
---@field empties integer
---@field distinct integer
---@field estimated boolean
---@field examples string[]
---@field zeros integer?
---@field min any
---@field max any
---@field mean number?
---@field percent boolean?
---@field grain string?
---@field outliers { value: number, line: integer, count: integer, times: number }[]
---@field misfits cuboid.Examples? cells that are not of the column's type
---@field variants cuboid.Examples? cells that differ from another only in letter case, or as 7.0 does from 7
---@field written { option: string, value: string, mixed: boolean }? its convention, where the cells prove one
---@field ambiguous { option: string, value: string, line: integer }?
---@field determines string[]?
---@field nearly_determines string[]

---A column keeps its type with up to this share of cells of another, or with one among a few.
local MISFIT_SHARE, FEW = 0.1, 4

---Outliers are few, stand this many times above every other value, and far above the typical one.
local OUTLIER_SHARE, OUTLIER_GAP, OUTLIER_HEIGHT, LEAST_ORDINARY_VALUES = 0.01, 10, 100, 4

---Numbers are dates only within these years, and with fewer digits than 20240131 only under a name that says so.
local FIRST_NUMERIC_YEAR, LAST_NUMERIC_YEAR, COMPACT_DIGITS = "1900", "2100", 8

---The file option that names each way of reading, and its values.
local MARKS, ORDERS = { option = "decimal", ".", "," }, { option = "dates", "dmy", "mdy", "ymd" }

---@param reading cuboid.ColumnReading
---@param is_expected? boolean by the column's name, so that most cells are enough
---@return boolean
local function fits(reading, is_expected)
  local count, misfits = reading.count, reading.misfits.count
  if count <= misfits then return false end
  return is_expected or misfits <= MISFIT_SHARE * (count + misfits) or misfits == 1 and count >= FEW
end

---@param readings cuboid.Readings
---@param given integer
---@return integer way the one that an option names, or else the first of those that take the most cells
local function best_way(readings, given)
  local best = 1
  for way, reading in ipairs(readings) do
    if given == 1 << (way - 1) or given == 0 and reading.count > readings[best].count then best = way end
  end
  return best
end

---@param reading cuboid.ColumnReading
---@return table[]
local function outliers_of(reading)
  local largest, outliers, cells = reading.largest, {}, 0
  local values = reading.count - reading.zeros
  for place = 1, #largest - 1 do
    cells = cells + largest[place].count
    if cells > math.max(1, OUTLIER_SHARE * values) or values - cells < LEAST_ORDINARY_VALUES then break end
    local magnitude = math.abs(largest[place].value + 0.0)
    local stands_apart = magnitude >= OUTLIER_GAP * math.abs(largest[place + 1].value + 0.0)
    if stands_apart and magnitude >= OUTLIER_HEIGHT * reading.typical then
      table.move(largest, 1, place, 1, outliers)
    end
  end
  for _, outlier in ipairs(outliers) do
    outlier.times = math.abs(outlier.value / largest[#outliers + 1].value)
  end
  return outliers
end

---@param column cuboid.ProfileColumn
---@param readings cuboid.Readings
---@param given integer
---@param ways { option: string }
local function take_reading(column, readings, given, ways)
  local way, doubt = best_way(readings, given), readings.disputed[1]
  local best, is_proved = readings[way], false
  column.min, column.max, column.misfits = best.min, best.max, best.misfits[1] and best.misfits
  for _, other in ipairs(given == 0 and readings or {}) do
    local differs = other ~= best and (not best.checksum or other.checksum ~= best.checksum)
    if doubt and differs and other.count == best.count then
      column.ambiguous = { option = ways.option, value = doubt.value, line = doubt.line }
    end
    is_proved = is_proved or other.count < best.count or readings.count > best.count
  end
  if is_proved then
    column.written = { option = ways.option, value = ways[way], mixed = readings.count > best.count }
  end
end

---@param measured cuboid.SurveyColumn
---@param dates cuboid.ColumnReading
---@param numbers cuboid.ColumnReading
---@return boolean
local function are_dates(measured, dates, numbers)
  local is_named = words.names_a_date(measured.name)
  if not fits(dates, is_named) then return false end
  if not fits(numbers, true) then return true end
  if dates.count < numbers.count or dates.min < FIRST_NUMERIC_YEAR or dates.max > LAST_NUMERIC_YEAR then
    return false
  end
  local are_compact = measured.longest >= COMPACT_DIGITS
    and numbers.fractions == 0
    and numbers.min >= 10 ^ (COMPACT_DIGITS - 1)
  return is_named or are_compact and not words.names_an_amount(measured.name)
end

---@param measured cuboid.SurveyColumn
---@param position integer
---@param survey cuboid.Survey
---@return cuboid.ProfileColumn column without its role
function M.judge(measured, position, survey)
  local distinct = math.min(measured.distinct, survey.rows) - math.min(measured.blanks, 1)
  local column = {
    name = measured.name,
    position = position,
    type = measured.filled.count == 0 and "empty" or "text",
    role = "none",
    empties = measured.blanks,
    distinct = distinct,
    estimated = not measured.exact,
    examples = {},
    outliers = {},
    nearly_determines = {},
    variants = measured.variants[1] and measured.variants,
  }
  for i, example in ipairs(measured.filled) do
    column.examples[i] = example.value
  end
  local numbers = measured.numbers[best_way(measured.numbers, survey.given_marks)]
  local dates = measured.dates[best_way(measured.dates, survey.given_orders)]
  if are_dates(measured, dates, numbers) then
    take_reading(column, measured.dates, survey.given_orders, ORDERS)
    column.type, column.grain = "date", dates.grain
  elseif fits(numbers, words.names_an_amount(measured.name)) then
    take_reading(column, measured.numbers, survey.given_marks, MARKS)
    column.type = numbers.fractions > 0 and "decimal" or "integer"
    column.zeros, column.mean, column.percent = numbers.zeros, numbers.mean, measured.percents > 0
    column.outliers = outliers_of(numbers)
  end
  if column.min then
    column.empties = measured.blanks + measured.absences
    column.distinct = distinct - (measured.exact and measured.absent_words or 0)
  end
  return column
end

return M
