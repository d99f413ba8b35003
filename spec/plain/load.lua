-- cube:load. A fact is { members = by view, values = by measure, supplied = the measures that its load touched }.
-- Counts hold the value 1 in the rows that they count.
local calendar = require "spec.plain.calendar"
local formula = require "spec.plain.formula"
local levels = require "spec.plain.levels"
local lists = require "spec.plain.lists"
local number = require "spec.plain.number"
local outline = require "spec.plain.outline"
local rows = require "spec.plain.rows"
local selection = require "spec.plain.selection"
local syntax = require "spec.plain.syntax"
local verdict = require "spec.plain.verdict"
local views = require "spec.plain.view"

local M = {}

local function cell_value(cell)
  if type(cell) == "number" then return number.parse(cell) end
  return rows.text(cell) ~= "" and rows.text(cell) or nil
end

---The cell of that name or, where no column has it, the value of that formula.
local function read(job, row, text)
  if job.columns[text] then return cell_value(row[text]) end
  job.trees[text] = job.trees[text] or syntax.parse(text)
  return formula.evaluate(job.trees[text], {
    read = function(name)
      assert(job.columns[name], name)
      return cell_value(row[name])
    end,
  })
end

local function read_key(job, view, row)
  local key_column = view.dimension.key_column
  return formula.to_text(read(job, row, job.map[view.name] or job.columns[key_column] and key_column or view.name))
end

local function agrees_with_levels_above(view, member, row)
  for _, level in ipairs(lists.head(view.hierarchy.levels, view.hierarchy.depth[member.level] - 1)) do
    local above = outline.at_level(level, member)
    if rows.text(row[level.key]) ~= (above.level == level and above.key or "") then return false end
  end
  return true
end

local function existing_member(job, view, row)
  local key = read_key(job, view, row)
  local fitting = outline.fitting(view.dimension, key)
  local leaves = lists.filter(fitting, function(member) return view.is_leaf[member] end)
  fitting = #leaves > 0 and leaves or #fitting > 0 and fitting or { calendar.leaf_at(view.dimension, key) }
  if #fitting > 1 then
    fitting = lists.filter(fitting, function(member) return agrees_with_levels_above(view, member, row) end)
  end
  return #fitting == 1 and views.at_grain(view, fitting[1]) or verdict.refuse("no %s %q", view.name, key)
end

local function member_from_facts(job, view, row)
  local dimension, cells = view.dimension, {}
  for _, field in ipairs(view.fields) do
    if field.level == dimension.leaf_level then
      cells[field.level.key] = read_key(job, view, row)
    else
      local column = field.level and field.level.key or field.attribute.from
      cells[column] = formula.to_text(read(job, row, job.map[field.name] or column))
    end
    if field.level and field.level.label then cells[field.level.label] = rows.text(row[field.level.label]) end
  end
  return levels.place(dimension, cells, rows.columns { cells })
end

local function read_fact(job, row)
  local fact = { members = {}, values = {}, supplied = lists.set(job.measures), is_all_zero = true }
  for _, measure in ipairs(job.measures) do
    local mapped = job.map[measure.name]
    if measure.is_count then
      fact.values[measure] = (not mapped or read(job, row, mapped) ~= nil) and number.ONE or nil
    else
      local value = formula.to_number(read(job, row, mapped or measure.name))
      fact.values[measure] = value
      fact.is_all_zero = fact.is_all_zero and (not value or number.to_lua(value) == 0)
    end
  end
  for _, view in ipairs(job.cube.views) do
    fact.members[view] = (view.dimension.from_facts and member_from_facts or existing_member)(job, view, row)
    local choice = job.slice and job.slice[view]
    if choice and choice.entries > 0 and not choice.set[fact.members[view]] then
      verdict.refuse "the row is outside the slice"
    end
  end
  return fact
end

local function cell_of(cube, fact)
  local ages = lists.map(cube.views, function(view) return fact.members[view].age end)
  return table.concat(ages, ",")
end

local function clear(job, should_clear)
  job.cube.stored = lists.filter(job.cube.stored, function(fact)
    if should_clear(fact) then
      for _, measure in ipairs(job.measures) do
        fact.values[measure], fact.supplied[measure] = nil, nil
      end
    end
    return next(fact.supplied)
  end)
end

local function make_room(job, mode, incoming)
  local cube, named = job.cube, {}
  for _, fact in ipairs(incoming) do
    named[cell_of(cube, fact)] = true
  end
  clear(job, function(fact)
    if mode == "update" then return named[cell_of(cube, fact)] end
    return mode == "replace" and selection.sees(cube, job.slice, fact)
  end)
end

---One double makes the whole measure hold doubles, from then on.
function M.spread_doubles(cube, measure)
  for _, fact in ipairs(cube.stored) do
    measure.holds_doubles = measure.holds_doubles or fact.values[measure] and fact.values[measure].float ~= nil
  end
  for _, fact in ipairs(measure.holds_doubles and cube.stored or {}) do
    fact.values[measure] = fact.values[measure] and number.to_double(fact.values[measure])
  end
end

function M.note_members(facts)
  for _, fact in ipairs(facts) do
    for _, member in pairs(fact.members) do
      member.had_facts = true
    end
  end
end

---The facts that rows would make, were they loaded.
function M.facts_in(cube, source, options)
  local job = { cube = cube, map = options.map or {}, columns = rows.columns(source), trees = {} }
  job.measures = cube:measures_named(options.measures)
  return lists.map(source, function(row) return read_fact(job, row) end)
end

---Unlike the engine, this leaves the cube in no known state after a refusal.
function M.load(cube, source, options)
  local job = { cube = cube, map = options.map or {}, columns = rows.columns(source), trees = {} }
  job.measures = cube:measures_named(options.measures)
  job.slice = options.where and selection.choose(cube, options.where, true)
  local incoming = {}
  for _, row in ipairs(source) do
    local fact, declined = verdict.try(read_fact, job, row)
    if declined and not (options.rejects and declined.verdict == "refused") then error(declined) end
    incoming[#incoming + 1] = fact
  end
  make_room(job, options.mode, incoming)

  M.note_members(incoming)
  local kept = lists.filter(incoming, function(fact) return not (options.drop_zeros and fact.is_all_zero) end)
  cube.stored = lists.join(cube.stored, kept)
  for _, measure in ipairs(job.measures) do
    M.spread_doubles(cube, measure)
  end
  return { read = #source, loaded = #kept, rejected = #source - #incoming, dropped = #incoming - #kept }
end

return M
