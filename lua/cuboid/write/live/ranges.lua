---Keys that have an order, as dates and integers do. A selection is then some ranges, and a search among the ends of
---runs finds a row's group.
local spellings = require "cuboid.write.live.spellings"

local M = {}

local MOST_SPANS, MOST_RUNS = 32, 256

---How a column spells the values.
---@class cuboid.KeyScale
---@field known cuboid.Spellings
---@field literal fun(value: integer): string
---@field tested string the column, in a filter
---@field searched string the column, in a search
---@field raw string the column, with as little detail as names a member
---@field guard string? true of the rows that are spelled so
---@field is_compact boolean? its dates are like 20240131
---@field around? fun(span: cuboid.Run): string a cheaper filter for one span, and whatever the guard is false of

---@class cuboid.Run
---@field from integer?
---@field to integer? the value after its last
---@field stand_in integer? the value that its whole class is given

---@param known cuboid.Spellings
---@param classes table<integer, any>
---@return cuboid.Run[] runs of consecutive values in one class
---@return { [integer]: cuboid.Run, has_gaps: boolean? } spans of selected members, and of keys that name none
---@return integer values
---@return integer classes
function M.runs(known, classes)
  local runs, spans, stand_ins, count, class_count, span, run = {}, {}, {}, 0, 0, nil, {}
  for rank, value in ipairs(known.values) do
    local class = classes[known.ids[rank]]
    if class then
      if not stand_ins[class] then
        stand_ins[class], class_count = value, class_count + 1
      end
      if run.to ~= value or run.stand_in ~= stand_ins[class] then
        run = { from = value, stand_in = stand_ins[class] }
        runs[#runs + 1] = run
      end
      if not span then
        span = { from = value }
        spans[#spans + 1] = span
      end
      spans.has_gaps = spans.has_gaps or span.to and span.to ~= value
      run.to, span.to, count = value + 1, value + 1, count + 1
    else
      span = nil
    end
  end
  return runs, spans, count, class_count
end

---@param scale cuboid.KeyScale
---@param spans cuboid.Run[]
---@return string
local function within(scale, spans)
  local tests = {}
  for i, span in ipairs(spans) do
    local ends = { span.from and ("%s >= %s"):format(scale.tested, scale.literal(span.from)) }
    ends[#ends + 1] = span.to and ("%s < %s"):format(scale.tested, scale.literal(span.to))
    tests[i] = ends[1] and table.concat(ends, " AND ") or scale.tested .. " IS NOT NULL"
  end
  if scale.around and #spans == 1 and spans[1].from and spans[1].to then return scale.around(spans[1]) end
  tests[#tests + 1] = scale.guard and "NOT " .. scale.guard
  return table.concat(tests, " OR ")
end

---@param scale cuboid.KeyScale
---@param runs cuboid.Run[]
---@param is_exact boolean no other value passes the filter
---@return string
function M.searched(scale, runs, is_exact)
  local steps = { not is_exact and {} or nil }
  for i, run in ipairs(runs) do
    if not (is_exact and i > 1 and runs[i - 1].stand_in == run.stand_in) then steps[#steps + 1] = run end
    if not is_exact and (runs[i + 1] or {}).from ~= run.to then steps[#steps + 1] = { from = run.to } end
  end
  local function between(first, last)
    if first == last then return steps[first].stand_in and scale.literal(steps[first].stand_in) or scale.raw end
    local middle = (first + last + 1) // 2
    local test = ("%s < %s"):format(scale.searched, scale.literal(steps[middle].from))
    return ("CASE WHEN %s THEN %s ELSE %s END"):format(test, between(first, middle - 1), between(middle, last))
  end
  return between(1, #steps)
end

---@param need cuboid.AxisNeed
---@param scale cuboid.KeyScale
---@return cuboid.Clause
function M.clause(need, scale)
  local known = scale.known
  local runs, spans, count, class_count = M.runs(known, spellings.classes(need))
  local clause, is_exact, beyond = { is_long = #spans > MOST_SPANS or #runs > MOST_RUNS }, false, nil
  if need.selection then
    if #spans == 0 and not scale.guard then return { is_empty = true } end
    is_exact = not (spans.has_gaps or scale.guard or #spans > MOST_SPANS)
    if #spans > MOST_SPANS then spans = { { from = spans[1].from, to = spans[#spans].to } } end
    -- A date past the calendar's end must be refused, not left out of a total.
    if need.open_end == "to" and spans[1] and spans[#spans].to == known.values[#known.values] + 1 then
      spans[#spans].to, beyond = nil, "max"
    elseif need.open_end == "from" and spans[1] and spans[1].from == known.values[1] then
      spans[1].from, beyond = nil, "min"
    end
    clause.filter = within(scale, spans)
  end
  if is_exact and not need.is_kept then
    clause.witness = beyond and ("COALESCE(%s(%s), %s)"):format(beyond, scale.raw, scale.literal(runs[1].from))
    return clause
  end
  local is_searched = class_count < count and #runs <= MOST_RUNS
  clause.key = is_searched and M.searched(scale, runs, is_exact and not beyond) or scale.raw
  clause.is_long = clause.is_long and (#spans > MOST_SPANS or class_count < count or not is_exact)
  return clause
end

---@param need cuboid.AxisNeed
---@param entry table the axis in the layout
---@param column cuboid.SqlColumn
---@return cuboid.Clause? nil where a list of keys would serve better
function M.of_integers(need, entry, column)
  local known = spellings.integers(need.axis.dimension, entry)
  if known.unsure[1] or known.values[#known.values] == math.maxinteger then return nil end
  local scale = { known = known, literal = tostring, tested = column.sql, searched = column.sql, raw = column.sql }
  local clause = M.clause(need, scale)
  return not clause.is_long and clause or nil
end

return M
