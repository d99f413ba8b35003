-- query, get and facts. Each returns an answer:
--   records     what the engine must give
--   tolerances  by record and measure, for the values that need not match to the last digit
--   fields      the names that hold keys
--   cells       for a query, what each record was made of: { id, positions, values }
--   freedom     nil, "ties" (records with the same keys may swap) or "order" (the manual fixes no order)
local axes = require "spec.plain.axes"
local cells = require "spec.plain.cells"
local derived = require "spec.plain.derived"
local lists = require "spec.plain.lists"
local number = require "spec.plain.number"
local ranking = require "spec.plain.ranking"
local reach = require "spec.plain.reach"
local reading = require "spec.plain.reading"
local selection = require "spec.plain.selection"
local verdict = require "spec.plain.verdict"
local views = require "spec.plain.view"

local M = {}

local MOST_FACTS_IN_ORDER = 1000

local function new_answer(fields) return { records = {}, tolerances = {}, fields = lists.pluck(fields, "name") } end

local function add_record(answer, positions, values)
  local record, tolerances = {}, {}
  for field, position in pairs(positions) do
    record[field.name] = position.key
    answer.freedom = position.is_unordered and "order" or answer.freedom
  end
  for measure, value in pairs(values) do
    record[measure.name], tolerances[measure.name] = number.to_lua(value), number.tolerance(value)
  end
  table.insert(answer.records, record)
  table.insert(answer.tolerances, tolerances)
end

M.new_answer, M.add_record = new_answer, add_record

local function add_grouping(query, row_fields, column_fields)
  local fields = lists.join(row_fields, column_fields)
  for _, cell in ipairs(cells.of(query.cube, query.choices, fields, query.request.empty)) do
    cell.values, cell.positions, cell.column = {}, {}, cells.positions(cell, column_fields)
    for _, measure in ipairs(query.measures) do
      cell.values[measure] = reading.value(query.cube, measure, cell)
      if cell.values[measure] and cells.is_beyond(query.cube, cell, { measure }) then
        verdict.unsettled "whether a formula at totals fills an own leaf that only another formula has"
      end
    end
    if query.request.empty or next(cell.values) then
      for _, field in ipairs(fields) do
        cell.positions[field] = cell.groups[field.view].positions[field]
      end
      local row = cells.positions(cell, row_fields)
      local id = cells.id(row)
      if not query.line_at[id] then
        query.line_at[id] = { positions = row, cells = {} }
        table.insert(query.lines, query.line_at[id])
      end
      table.insert(query.line_at[id].cells, cell)
    end
  end
end

local function check_top_is_settled(query)
  for _, line in ipairs(query.request.top and query.lines or {}) do
    for _, position in ipairs(line.positions) do
      if position.is_unordered then verdict.unsettled "the first rows, where their order is open" end
    end
  end
end

local function fields_named(cube, names)
  return lists.map(lists.of(names), function(name) return views.field(cube, name) end)
end

---@param sides table[]? the cube in each scenario that is compared
function M.query(cube, request, sides)
  local rows, columns = fields_named(cube, request.rows), fields_named(cube, request.columns)
  -- With no rows, everything that is said of rows holds for the columns.
  if #rows == 0 then
    rows, columns = columns, rows
  end
  local fields = lists.join(rows, columns)
  local query = { cube = cube, request = request, rows = rows, lines = {}, line_at = {} }
  query.measures = request.measures and cube:measures_named(request.measures) or cube:all_measures()
  query.choices = derived.choose(cube, request.where, fields)
  for view, choice in pairs(query.choices) do
    choice.shown_leaves = {}
    for _, side in ipairs(sides or { cube }) do
      local measures = side:measures_named(lists.pluck(axes.measures_needed(query), "name"))
      reach.of_all(side, view, measures, choice.shown_leaves)
    end
  end
  if request.having or request.order or request.top then axes.check(query, rows) end
  for row_count = request.totals and 0 or #rows, #rows do
    for column_count = request.totals and 0 or #columns, #columns do
      local kept_rows, kept_columns = lists.head(rows, row_count), lists.head(columns, column_count)
      axes.check(query, lists.join(kept_rows, kept_columns))
      add_grouping(query, kept_rows, kept_columns)
    end
  end
  check_top_is_settled(query)

  local answer = new_answer(fields)
  answer.cells = {}
  for _, line in ipairs(ranking.apply(query, query.lines)) do
    table.sort(line.cells, function(a, b) return cells.compare(a.column, b.column) < 0 end)
    for _, cell in ipairs(line.cells) do
      add_record(answer, cell.positions, cell.values)
      local id = cells.id(line.positions) .. "/" .. cells.id(cell.column)
      table.insert(answer.cells, { id = id, positions = cell.positions, values = cell.values })
    end
  end
  return answer
end

---One record, which lacks the measure if the cell is empty.
function M.get(cube, measure, where) return M.query(cube, { measures = measure, where = where, empty = true }) end

---Rows that hold only counts are left out.
function M.facts(cube, where, options)
  local choices, found, count = selection.choose_with_defaults(cube, where, {}), {}, 0
  for _, fact in ipairs(cube.stored) do
    if selection.sees(cube, choices, fact) then
      local row = { values = {}, positions = {}, ordered = {} }
      for measure, value in pairs(fact.values) do
        row.values[measure] = not measure.is_count and value or nil
      end
      for i, view in ipairs(cube.views) do
        row.ordered[i] = views.position(view.fields[1], fact.members[view])
        row.positions[view.fields[1]] = row.ordered[i]
      end
      found[#found + 1], count = next(row.values) and row or nil, count + 1
    end
  end
  table.sort(found, function(a, b) return cells.compare(a.ordered, b.ordered) < 0 end)
  local answer = new_answer(cube.views)
  answer.freedom = (count <= MOST_FACTS_IN_ORDER or options and options.ordered) and "ties" or "order"
  for _, row in ipairs(found) do
    add_record(answer, row.positions, row.values)
  end
  return answer
end

return M
