---Keys that are sent by name: a selection is a list of them.
local spellings = require "cuboid.write.live.spellings"
local stand_ins = require "cuboid.write.live.stand_ins"

local M = {}

local FEW_KEYS = 200

---@param column cuboid.SqlColumn
---@return boolean whether its values can be compared with names
function M.can_compare(column)
  local kind = column.kind
  return kind == "integer" or kind == "text" or kind == "spelled" or kind == "decimal" or kind == "any"
end

---@param dialect cuboid.Dialect
---@param column cuboid.SqlColumn
---@param names (string|integer)[]
---@return string? sql that is true of every value that a load reads as one of the names
function M.including(dialect, column, names)
  local test = stand_ins.among(dialect, column, names)
  if not column.is_tidy then
    return dialect.is_untidy and ("%s OR %s"):format(test, dialect.is_untidy:gsub("%$", { ["$"] = column.plain }))
  end
  if column.key == column.plain or #names > FEW_KEYS then return test end
  return ("%s AND %s"):format(stand_ins.among(dialect, column, names, column.plain), test)
end

---An exact filter spares a column to group by. It may expect tidy keys: a row without one then stops the statement,
---and a careful one is sent instead.
---@param dialect cuboid.Dialect
---@param column cuboid.SqlColumn
---@param names (string|integer)[]
---@return string? sql that is true of just the values that a load reads as one of the names
function M.exactly(dialect, column, names)
  if column.is_tidy then return M.including(dialect, column, names) end
  return dialect.is_among and not column.irregular.keys and stand_ins.among_tidy(dialect, column, names) or nil
end

---@param known cuboid.Spellings
---@param classes table<integer, any>
---@return (string|integer)[][] groups the names in each class
---@return (string|integer)[] selected
---@return (string|integer)[] others
local function sorted_out(known, classes)
  local groups, of_class, selected, others = {}, {}, {}, {}
  for i, name in ipairs(known.values) do
    local class = classes[known.ids[i]]
    if class and not of_class[class] then
      of_class[class] = {}
      groups[#groups + 1] = of_class[class]
    end
    if class then table.insert(of_class[class], name) end
    table.insert(class and selected or others, name)
  end
  return groups, selected, others
end

---@param dialect cuboid.Dialect
---@param need cuboid.AxisNeed
---@param entry table the axis in the layout
---@param column cuboid.SqlColumn
---@return cuboid.Clause
function M.clause(dialect, need, entry, column)
  local dimension, clause, is_exact = need.axis.dimension, {}, false
  local known = (column.kind == "integer" and spellings.integers or spellings.names)(dimension, entry)
  local groups, selected, others = sorted_out(known, spellings.classes(need))
  local count = #selected
  if need.selection then
    table.move(known.unsure, 1, #known.unsure, count + 1, selected)
    -- A date has too many spellings to list.
    local can_list = select(2, dimension.outline:days()) == 0 or column.is_promised and not dimension.is_calendar
    is_exact = can_list and column.is_tidy and not known.unsure[1]
    if is_exact and count == 0 then return { is_empty = true } end
    local is_shorter = #others <= (column.is_tidy and count // 2 - FEW_KEYS or math.max(count, FEW_KEYS))
    local exact = can_list
      and not (is_shorter or need.is_kept or known.unsure[1])
      and M.exactly(dialect, column, selected)
    clause.filter = exact or can_list and not is_shorter and M.including(dialect, column, selected) or nil
    is_exact = exact and true or is_exact and clause.filter ~= nil
    clause.filter = clause.filter or others[1] and "NOT " .. stand_ins.among(dialect, column, others)
    if clause.filter and #clause.filter > dialect.longest then
      clause.filter, is_exact = nil, false
    end
  end
  if is_exact and not need.is_kept then return clause end
  clause.needs_levels_above = known.unsure[1] ~= nil
  if clause.needs_levels_above and entry.parts[2] then return clause end
  clause.key, clause.join = stand_ins.key(dialect, column, groups, count, need.alias)
  return clause
end

---For a column of dates that may also hold the keys of periods, as a monthly plan's does.
---@param dialect cuboid.Dialect
---@param need cuboid.AxisNeed
---@param entry table the axis in the layout
---@param column cuboid.SqlColumn
---@return string? sql that leaves out the periods which are not selected
function M.without_other_periods(dialect, need, entry, column)
  local dimension, others = need.axis.dimension, {}
  local grain = dimension.definition.levels[entry.grain].name
  if not dimension.is_calendar or grain == "day" or grain == "hour" then return nil end
  for _, id in ipairs(spellings.listed(dimension, dimension.outline:at_level(entry.grain) - need.selection)) do
    others[#others + 1] = dimension.outline:member(id)
  end
  return others[1] and "NOT " .. stand_ins.among(dialect, column, others)
end

return M
