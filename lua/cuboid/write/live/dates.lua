---Columns of dates, in the ways that databases keep them: as dates, as text, or as integers like 20240131.
local derived = require "cuboid.plan.derived"
local ranges = require "cuboid.write.live.ranges"
local spellings = require "cuboid.write.live.spellings"

local M = {}

local LEAST_COMPACT, GREATEST_COMPACT, MOST_RUNS = 10000101, 99991231, 256

---Whether the dimension's own keys are dates, and then whether they are like 20240131.
---@param dimension cuboid.Dimension
---@return boolean
---@return boolean
local function has_dates_as_keys(dimension)
  local id = spellings.listed(dimension, derived.leaves_at(dimension, dimension.definition.leaf))[1]
  local key, date = dimension.outline:member(id), dimension.outline:period(id) or ""
  return key == date or key == date:gsub("-", ""), key ~= date
end

---Other integers, such as the key of a year, must pass a filter. Most rows take no more comparisons for that.
---@param scale cuboid.KeyScale
---@param names integer[]|false those of the members, in order, where the column holds only integers
local function guard_compact(scale, names)
  local key = scale.tested
  if names and (names[#names] or 0) <= GREATEST_COMPACT then
    scale.guard = ("(%s >= %d)"):format(key, LEAST_COMPACT)
    function scale.around(span)
      local from, to = scale.literal(span.from), scale.literal(span.to)
      return ("%s < %s AND (%s >= %s OR NOT %s)"):format(key, to, key, from, scale.guard)
    end
  else
    scale.guard = ("(%s BETWEEN %d AND %d)"):format(key, LEAST_COMPACT, GREATEST_COMPACT)
    function scale.around(span)
      local days, before, after = scale.known.values, tonumber(scale.literal(span.from)) - 1, scale.literal(span.to)
      local not_earlier = ("%s NOT BETWEEN %d AND %d"):format(key, LEAST_COMPACT, before)
      local not_later = ("%s NOT BETWEEN %s AND %d"):format(key, after, GREATEST_COMPACT)
      -- Each test reads the column again, so the one that more days fail comes first.
      if span.from - days[1] > days[#days] - span.to then return not_earlier .. " AND " .. not_later end
      return not_later .. " AND " .. not_earlier
    end
  end
end

---@param dialect cuboid.Dialect
---@param dimension cuboid.Dimension
---@param entry table
---@param column cuboid.SqlColumn
---@return cuboid.KeyScale?
local function scale_of_days(dialect, dimension, entry, column)
  local kind, sql, key = column.kind, column.sql, column.key
  if kind == "date" or kind == "timestamp" or kind == "zoned" then
    local day = kind == "date" and sql or ("CAST(%s AS date)"):format(sql)
    local tested = kind == "zoned" and day or sql
    local function literal(value) return ("DATE '%s'"):format(spellings.date(value)) end
    local known = spellings.days(dimension, entry)
    return { known = known, literal = literal, tested = tested, searched = tested, raw = day }
  end
  local has_dates, is_compact = true, kind == "integer" or kind == "any" and column.type:find "int" ~= nil
  if not dimension.is_calendar then
    has_dates, is_compact = has_dates_as_keys(dimension)
  end
  local fits = kind == "any" or kind == (is_compact and "integer" or "text")
  if not (has_dates and fits and (is_compact or dialect.is_iso_date)) then return nil end
  local scale = { known = spellings.days(dimension, entry, is_compact), searched = key, is_compact = is_compact }
  local is_days = not dimension.is_calendar or dimension.definition.levels[entry.grain].name == "day"
  local is_promised = is_days and column.is_promised
  scale.tested = is_promised and kind == "any" and sql or key
  if is_compact then
    function scale.literal(value) return tostring(tonumber(spellings.date(value, true))) end
    scale.raw = key
    if not is_promised then guard_compact(scale, kind == "integer" and spellings.integers(dimension, entry).values) end
  else
    function scale.literal(value) return dialect.text(spellings.date(value)) end
    local guard = dialect.is_iso_date:format(column.plain)
    scale.raw = ("CASE WHEN %s THEN substr(%s, 1, 10) ELSE %s END"):format(guard, key, key)
    scale.raw, scale.guard = dialect.bytewise:format(scale.raw), not is_promised and ("(%s)"):format(guard) or nil
  end
  return scale
end

---@param need cuboid.AxisNeed
---@param scale cuboid.KeyScale
---@param column cuboid.SqlColumn
---@return cuboid.Clause
local function of_hours(need, scale, column)
  local dimension = need.axis.dimension
  local days = need.selection
    and dimension.outline:exactly(derived.by_level(dimension, dimension.definition.leaf - 1):groups(need.selection))
  local clause =
    ranges.clause({ axis = need.axis, shown = {}, entries = {}, selection = days, open_end = need.open_end }, scale)
  local has_hours = column.kind == "timestamp" or column.kind == "zoned"
  clause.key, clause.witness = has_hours and ("date_trunc('hour', %s)"):format(column.sql) or column.key, nil
  return clause
end

---Expects every row to hold a plain date, which spares a column to sort by. A row that does not stops the statement,
---and a careful one is sent instead.
---@param dialect cuboid.Dialect
---@param need cuboid.AxisNeed
---@param scale cuboid.KeyScale
---@param column cuboid.SqlColumn
---@return cuboid.Clause?
local function hopeful(dialect, need, scale, column)
  local days = scale.known.values
  local runs, spans, count, class_count = ranges.runs(scale.known, spellings.classes(need))
  if #spans ~= 1 or spans.has_gaps or #runs > MOST_RUNS and class_count < count then return nil end
  -- Integers need no function to be compared, so that pays only where it spares sorting.
  if scale.is_compact and need.is_kept then return nil end
  local function compact(day) return math.tointeger(tonumber(spellings.date(day, true))) end
  local first, last = spans[1].from, spans[1].to - 1
  local function is_open(side) return not need.selection or need.open_end == side end
  local least = is_open "from" and first == days[1] and compact(first) or 0
  local greatest = is_open "to" and last == days[#days] and compact(last) or GREATEST_COMPACT
  -- Text and integers do not compare, so each kind of column takes only its own.
  local day = dialect.day:format(column.sql, least, greatest, scale.is_compact and 1 or 0)
  local key = class_count < count and ranges.searched(scale, runs, true) or scale.raw
  local filter = ("%s BETWEEN %d AND %d"):format(day, compact(first), compact(last))
  if scale.around and count < #days // 2 and not need.open_end then
    local within = ("%s BETWEEN %d AND %d"):format(scale.tested, compact(first), compact(last))
    filter = ("%s AND (%s OR %s)"):format(scale.around(spans[1]), within, filter)
  end
  return { filter = filter, key = need.is_kept and key or nil }
end

---@param dialect cuboid.Dialect
---@param need cuboid.AxisNeed
---@param entry table the axis in the layout
---@param column cuboid.SqlColumn
---@return cuboid.Clause? nil unless the column holds dates
function M.clause(dialect, need, entry, column)
  local dimension = need.axis.dimension
  local scale = scale_of_days(dialect, dimension, entry, column)
  if not scale then return nil end
  if dimension.is_calendar and dimension.definition.levels[entry.grain].name == "hour" then
    return of_hours(need, scale, column)
  end
  local clause = dialect.day and scale.guard and not column.irregular.dates and hopeful(dialect, need, scale, column)
  if clause then return clause end
  clause = ranges.clause(need, scale)
  if scale.guard and clause.key ~= scale.raw and not scale.is_compact then
    clause.key = ("CASE WHEN %s THEN %s ELSE %s END"):format(scale.guard, clause.key, column.key)
    clause.key = dialect.bytewise:format(clause.key)
  end
  clause.admits_keys = scale.guard ~= nil
  return clause
end

return M
