-- Random loads: the rows, the options, and the form in which the engine is given them.
local coordinates = require "spec.random.coordinates"
local lists = require "spec.plain.lists"
local plain_rows = require "spec.plain.rows"
local selection = require "spec.plain.selection"
local selections = require "spec.random.selections"
local values = require "spec.random.values"
local verdict = require "spec.plain.verdict"

local M = {}

-- Read by nothing: it keeps every row from being blank, and makes a file reader mind its quotes.
local NOTES = { "ok", "ok", "ok", "a, b", 'a "quoted" word', "two\nlines", "naïve" }

local function holds_facts(cube, measures)
  for _, measure in ipairs(measures) do
    local function is_written(fact) return fact.supplied[measure] end
    if cube.loaded[measure] or lists.filter(cube.kept or cube.stored, is_written)[1] then return true end
  end
end

local function choose_options(dice, cube)
  local options = { map = {} }
  if dice:chance(25) then
    options.measures = dice:sample(lists.pluck(cube.measures, "name"), dice:between(1, #cube.measures))
  end
  local measures = cube:measures_named(options.measures)
  if holds_facts(cube, measures) or dice:chance(20) then
    options.mode = dice:pick { "add", "add", "update", "update", "replace" }
  end
  if options.mode == "replace" then
    local where = selections.where(dice, cube, dice:pick { 0, 1, 1, 1, 2 })
    options.where = verdict.try(selection.choose, cube, where) and where or {}
  end
  local has_values = #lists.filter(lists.pluck(measures, "is_count"), function(is_count) return is_count end)
    < #measures
  options.drop_zeros = has_values and dice:chance(15) or nil
  options.rejects = dice:chance(15)
  return options, measures
end

---Nothing where some dimension has no member to offer.
local function make_writers(dice, cube, options)
  local slice, writers = options.where and selection.choose(cube, options.where, true), {}
  for i, view in ipairs(cube.views) do
    local allowed = slice and slice[view].entries > 0 and slice[view].set or nil
    local writer = coordinates.writer(dice, view, options.map, cube.traits[view], allowed)
    -- The manual does not say whether a row that is not stored adds its members.
    if allowed or options.drop_zeros or options.rejects then writer.invent = nil end
    if not (writer.pool[1] or writer.invent) then return nil end
    writer.is_in_pool, writers[i] = lists.set(writer.pool), writer
  end
  return writers
end

local function new_row(dice, cube, writers, columns, mode)
  local row = { note = dice:pick(NOTES) }
  local earlier = dice:chance(mode == "update" and 60 or 15) and dice:pick(cube.stored)
  for i, writer in ipairs(writers) do
    local member = earlier and earlier.members[cube.views[i]]
    if writer.is_in_pool[member] then
      writer.write(row, member)
    elseif writer.invent then
      writer.invent(row)
    else
      writer.write(row, dice:pick(writer.pool))
    end
  end
  for _, column in ipairs(columns) do
    row[column.name] = column.next()
  end
  return row
end

local function spoil(dice, row, writers, columns)
  local writer, column = dice:pick(writers), dice:pick(columns)
  if column.is_read_directly then
    row[column.name] = "12x"
  elseif writer.spoil then
    writer.spoil(row)
  end
end

---In row tables a blank may be an absent field, as long as some row has the column.
local function leave_out_blanks(rows)
  for i = 2, #rows do
    for column, cell in pairs(rows[i]) do
      rows[i][column] = cell ~= "" and cell or nil
    end
  end
end

---A first or last row with a blank key is taken for a total where it happens to hold the sum of three others or more.
local function may_seem_totalled(rows, value_columns)
  local holds_values = lists.set(lists.pluck(value_columns, "name"))
  for column in pairs(#rows > 3 and plain_rows.columns(rows) or {}) do
    if not holds_values[column] and (rows[1][column] == "" or (rows[#rows][column] or "") == "") then return true end
  end
  return false
end

local function choose_form(dice, rows, columns)
  local kind = dice:pick { "rows", "iterator", "file", "file" }
  return {
    kind = kind,
    separator = dice:pick { ",", ",", "\t", "|" },
    newline = dice:pick { "\n", "\n", "\r\n" },
    quotes_everything = dice:chance(15),
    shouts_header = dice:chance(15),
    lacks_last_newline = dice:chance(20),
    may_seem_totalled = may_seem_totalled(rows, columns),
  }
end

---Notes on a plain cube what stays the same from load to load.
function M.prepare(dice, cube, is_large, is_tame)
  cube.is_tame = is_tame
  cube.loaded, cube.styles, cube.traits = {}, {}, {}
  for _, view in ipairs(cube.views) do
    cube.traits[view] = { uses_parents = dice:chance(35), variety = dice:between(1, is_large and 150 or 5) }
  end
end

---@return { rows: table[], options: table, form: table }
function M.new(dice, cube, count, is_plain)
  local options, measures, writers
  repeat
    options, measures = choose_options(dice, cube)
    if is_plain then options = { map = {}, measures = options.measures } end
    writers = make_writers(dice, cube, options)
  until writers
  local columns, rows = values.columns(dice, measures, options, cube.styles, cube.is_tame), {}
  for i = 1, count do
    rows[i] = new_row(dice, cube, writers, columns, options.mode)
    if options.rejects and dice:chance(10) then spoil(dice, rows[i], writers, columns) end
  end
  if dice:chance(50) then leave_out_blanks(rows) end
  for _, measure in ipairs(measures) do
    cube.loaded[measure] = true
  end
  return { rows = rows, options = options, form = choose_form(dice, rows, columns) }
end

---Rows at members that exist, as a scenario or a live source needs. There may be none.
function M.at_known_members(dice, cube, names, count)
  local options = { map = {}, measures = names }
  local writers = make_writers(dice, cube, setmetatable({ rejects = true }, { __index = options }))
  local columns, rows = values.columns(dice, cube:measures_named(names), options, cube.styles, true), {}
  for i = 1, writers and count or 0 do
    rows[i] = new_row(dice, cube, writers, columns, "update")
  end
  return { rows = rows, options = options, form = choose_form(dice, rows, columns) }
end

return M
