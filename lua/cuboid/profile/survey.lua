---The one pass over a source's cells, which runs in C. Everything else in a profile is judged from what it measures.
local core = require "cuboid.core"
local progress = require "cuboid.write.progress"
local sources = require "cuboid.write.source"

local M = {}

---The first few different cells of some kind, and how many there are in all.
---@class cuboid.Examples
---@field count integer
---@field [integer] { value: string, line: integer }

---A column read in one way: as numbers with one decimal mark, or as dates in one order.
---@class cuboid.ColumnReading
---@field count integer
---@field min any
---@field max any
---@field misfits cuboid.Examples
---@field grain string of dates, the finest
---@field checksum integer? of dates; the fields below are of numbers
---@field zeros integer
---@field negatives integer
---@field fractions integer
---@field mean number
---@field typical number? the geometric mean of the magnitudes that are not zero
---@field largest { value: number, count: integer, line: integer }[] by magnitude

---For numbers, with a point and with a comma; for dates, in the orders dmy, mdy and ymd.
---@class cuboid.Readings
---@field [integer] cuboid.ColumnReading
---@field count integer of the cells that any of them takes
---@field disputed cuboid.Examples that they read differently

---@class cuboid.SurveyColumn
---@field name string
---@field read_at integer its position as it was read
---@field distinct integer with the blank
---@field exact boolean whether `distinct` was counted, not estimated
---@field dependants { position: integer, exceptions: integer }[]? nil if they are not known
---@field blanks integer
---@field absences integer
---@field absent_words integer
---@field padded integer
---@field ornate integer
---@field percents integer
---@field commonest integer
---@field repeated integer
---@field shortest integer
---@field longest integer
---@field filled cuboid.Examples
---@field variants cuboid.Examples
---@field numbers cuboid.Readings
---@field dates cuboid.Readings

---@class cuboid.Survey
---@field [integer] cuboid.SurveyColumn
---@field name string
---@field has_header boolean whether a line of the file named its columns
---@field rows integer
---@field bad_rows integer
---@field first_bad_line integer
---@field first_fault string?
---@field given_marks integer a bit for the reading that an option names, or 0
---@field given_orders integer likewise

---The fields of a row table come in no fixed order.
---@param survey cuboid.Survey
local function sort_by_name(survey)
  table.sort(survey, function(a, b) return a.name < b.name end)
  local position_of = {}
  for position, column in ipairs(survey) do
    position_of[column.read_at] = position
  end
  for _, column in ipairs(survey) do
    for _, dependant in ipairs(column.dependants or {}) do
      dependant.position = position_of[dependant.position]
    end
  end
end

---@param source cuboid.Source
---@param settings? table of the engine
---@return cuboid.Survey
---@return any codes to be closed; given a list of `read_at`, `codes:combinations` counts those that occur, if it can
function M.of(source, settings)
  local engine = core.engine(settings or { simd = true })
  local reader <close> = sources.open(engine, source)
  local subject = { engine = engine, title = reader.name, task = "profile" }
  local watcher <close> = progress.watch(subject, source, reader.name)
  local survey, codes = core.profile(engine, reader, watcher and watcher.advanced)
  survey.name = reader.name
  survey.has_header = not reader.list and not (type(source) == "table" and source.given and source.given.columns)
  for position, column in ipairs(survey) do
    column.name, column.read_at = reader.columns[position], position
  end
  if reader.list then sort_by_name(survey) end
  return survey, codes
end

return M
