-- `having`, `order` and `top`. They act on lines: { positions, cells }, a whole row of the cross-tab each.
local cells = require "spec.plain.cells"
local formula = require "spec.plain.formula"
local lists = require "spec.plain.lists"
local number = require "spec.plain.number"
local reading = require "spec.plain.reading"
local syntax = require "spec.plain.syntax"

local M = {}

---Returns a function that gives a measure's total across the columns, for the first `count` fields of a line.
local function totals_across(query)
  local by_count = {}
  return function(line, count, name)
    if not by_count[count] then
      local fields = lists.head(query.rows, count)
      by_count[count] = {}
      for _, cell in ipairs(cells.of(query.cube, query.choices, fields)) do
        by_count[count][cells.id(cells.positions(cell, fields))] = { cell = cell, values = {} }
      end
    end
    local total = by_count[count][cells.id(line.positions, count)]
    if total and not total.values[name] then
      total.values[name] = reading.value(query.cube, query.cube.measures[name], total.cell)
    end
    return total and total.values[name]
  end
end

local function compare_by(query, key, a, b, count)
  local minus, name = key:match "^(%-?)(.*)$"
  local direction = minus == "" and 1 or -1
  for i, field in ipairs(query.rows) do
    if field.name == name then return i <= count and direction * (a.positions[i].rank - b.positions[i].rank) or 0 end
  end
  local left, right = query.total(a, count, name), query.total(b, count, name)
  if left and right then return direction * number.compare(left, right) end
  return left and -1 or right and 1 or 0
end

---With totals, two lines are ordered by the subtotals at which they part.
local function compare_lines(query, keys, a, b, nested)
  local count = #query.rows
  if nested then
    count = 1
    while a.positions[count] and b.positions[count] and a.positions[count].rank == b.positions[count].rank do
      count = count + 1
    end
    if not (a.positions[count] and b.positions[count]) then return #a.positions - #b.positions end
  end
  for _, key in ipairs(keys) do
    local order = compare_by(query, key, a, b, count)
    if order ~= 0 then return order end
  end
  return cells.compare(a.positions, b.positions)
end

local function sort_keys(query)
  local request = query.request
  if request.order or not request.top then return lists.of(request.order) end
  return { "-" .. query.measures[1].name }
end

local function surviving_details(query, details)
  local having, top = query.request.having, query.request.top
  if having then
    local tree = syntax.parse(having)
    details = lists.filter(details, function(line)
      return formula.evaluate(tree, {
        read = function(name) return query.total(line, #query.rows, name) end,
      })
    end)
  end
  if type(top) == "string" then top = (#details * tonumber(top:match "^(%d+)%%$") + 99) // 100 end
  return lists.head(details, top or #details)
end

local function ids_above(details)
  local ids = {}
  for _, line in ipairs(details) do
    for count = 1, #line.positions do
      ids[cells.id(line.positions, count)] = true
    end
  end
  return ids
end

---Returns the lines that stay, in their order.
function M.apply(query, lines)
  query.total = totals_across(query)
  local keys = sort_keys(query)
  lines = lists.sorted(lines, function(a, b) return compare_lines(query, keys, a, b, query.request.totals) end)
  local details = lists.filter(lines, function(line) return #line.positions == #query.rows end)
  details = lists.sorted(details, function(a, b) return compare_lines(query, keys, a, b, false) end)
  local had_rows = ids_above(details)
  local without_rows = lists.filter(lines, function(line) return not had_rows[cells.id(line.positions)] end)
  local stays = ids_above(lists.join(surviving_details(query, details), without_rows))
  return lists.filter(lines, function(line) return #line.positions == 0 or stays[cells.id(line.positions)] end)
end

return M
