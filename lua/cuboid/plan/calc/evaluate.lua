---Evaluates formulas: reads each input once, finds the cells that can have a value, and runs the sheet over them.
local analysis = require "cuboid.formula.analysis"
local attributes = require "cuboid.plan.calc.attribute"
local cells = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local contexts = require "cuboid.plan.calc.context"
local core = require "cuboid.core"
local covers = require "cuboid.plan.calc.cover"
local elsewhere = require "cuboid.plan.calc.elsewhere"
local family = require "cuboid.plan.calc.family"
local positions = require "cuboid.plan.positions"
local reach = require "cuboid.plan.calc.reach"
local reading = require "cuboid.plan.calc.reading"
local recurrences = require "cuboid.plan.calc.recurrence"
local segments = require "cuboid.plan.segments"
local sheets = require "cuboid.plan.calc.sheets"
local time = require "cuboid.plan.calc.time"
local trace = require "cuboid.plan.trace"
local where = require "cuboid.plan.where"

local M = {}

local DEEPEST = 100
local TERMS = {
  attribute = attributes.term,
  at = elsewhere.term,
  shift = time.shift,
  window = time.window,
  above = family.above,
  standing = family.standing,
}

---Reads measures by their own aggregation, at the query's fields.
---@alias cuboid.Read fun(query: cuboid.Query, measures: cuboid.Measure[]): core.Frame

---Each input is joined to the bare cells, as a join copies the list of columns and there may be thousands.
---@param query cuboid.Query
---@param terms cuboid.Term[]
---@param frame core.Frame
---@param included table<cuboid.Cells, true> those that it has already
---@return core.Frame
local function attached(query, terms, frame, included)
  for _, term in ipairs(terms) do
    if term.attach then frame = term.attach(frame) end
  end
  local parts, bare = { frame }, nil
  for _, term in ipairs(terms) do
    local input = not (term.attach or included[term.cells]) and term.cells
    if input then
      bare = bare or { frame = frame:project(check.names(query.fields)), fields = query.fields }
      parts[#parts + 1] = cells.frame_with(bare, input.fields):join(input.frame, check.names(input.fields), "left")
    end
  end
  return bare and core.beside(query.cube.engine, parts) or frame
end

---@param read cuboid.Read
---@param query cuboid.Query
---@param sheet cuboid.Sheet
---@param moved cuboid.Axis? the dimension along which the term reads other members
---@return cuboid.Context
local function context_of(read, query, sheet, moved)
  local function value(other, tree)
    local is_stored = tree.op == "measure" and not other.cube.measure_named[tree.name].formula
    other.lent_leaves = not is_stored and reach.lent(query, sheet.reads, other, moved) or nil
    local parts = { analysis.identity(tree), other.cube.name, cells.identity(other.fields) }
    for _, axis in ipairs(other.cube.axes) do
      local lent = other.lent_leaves and other.lent_leaves[axis.name]
      parts[#parts + 1] = where.fingerprint(other.cube, other.scopes[axis]) .. (lent and lent:fingerprint() or "")
    end
    local key = table.concat(parts, "\0")
    other.depth = query.depth + 1
    if other.depth > DEEPEST then
      check.fail(
        "formulas of %s reach other cells more than %d deep, which is the limit; use fewer steps",
        query.cube.title,
        DEEPEST
      )
    end
    query.memo[key] = query.memo[key]
      or M.frame(read, other, { { name = contexts.VALUE, tree = tree, title = "a formula of " .. other.cube.title } })
    return query.memo[key]
  end
  local function leaves(axis) return reach.beyond_cube(query, axis, sheet.reads) end
  return { query = moved and contexts.without_implied(query, moved) or query, value = value, leaves = leaves }
end

---A term that reads other members keeps the cell's attributes, and may find values of them that no selected leaf has.
---@param query cuboid.Query
---@param term cuboid.Term
---@param axis cuboid.Axis?
---@param nodes cuboid.Tree[]
local function keep_to_selection(query, term, axis, nodes)
  local input = term.cells
  if not (input and axis) then return end
  local own = contexts.split(input.fields, axis)
  for _, field in ipairs(own) do
    if field.attribute then
      local names, selected = check.names(own), positions.of_axis(query, axis, own, reach.to_fill(query, axis, nodes))
      input.frame = input.frame:join(selected:project(names), names, "inner")
      return
    end
  end
end

---@param read cuboid.Read
---@param sheet cuboid.Sheet
---@param query cuboid.Query
---@return core.Frame frame the cells in which the columns can have values
---@return fun(frame: core.Frame): core.Frame attach adds the inputs to any cells
local function gather(read, sheet, query)
  local terms, inputs = {}, {}
  local function add(term, names)
    terms[#terms + 1] = term
    local input = term.cells --[[@as cuboid.Input?]]
    if input then input.columns = names end
    local cover = input and (#input.frame > 0 and { { input } } or covers.NOWHERE) or covers.EVERYWHERE
    for _, name in ipairs(names) do
      inputs[name] = cover
    end
  end
  if #sheet.measures > 0 then
    add(
      { cells = { frame = reading.measures(read, query, sheet.measures), fields = query.fields } },
      check.names(sheet.measures)
    )
  end
  for _, listed in ipairs(sheet.terms) do
    local context = context_of(read, query, sheet, listed.node.axis)
    local term = listed.node.recurrence
        and recurrences.term(context, listed.node, function(...) return gather(read, ...) end)
      or TERMS[listed.node.op](context, listed.node, listed.name)
    keep_to_selection(query, term, listed.node.axis, sheet.reads)
    add(term, term.columns or { listed.name })
  end
  local found, included = covers.cells(query, sheet:cover(query.fields, inputs), sheet.reads)
  sheet.stays_within_measures = #sheet.terms == 0 and #sheet.measures > 0 and found == terms[1].cells.frame
  return found, function(frame) return attached(query, terms, frame, frame == found and included or {}) end
end

---@param read cuboid.Read
---@param query cuboid.Query
---@param roots cuboid.Root[]
---@param at_leaves boolean? whether the formulas that they name are worked out in these cells; by default, in leaves
---@return core.Frame frame the query's fields and the roots, in the cells where any has a value
function M.frame(read, query, roots, at_leaves)
  local narrowed = {
    cube = query.cube,
    scopes = query.scopes,
    fields = cells.essential_in_order(query.fields),
    memo = query.memo or {},
    depth = query.depth or 0,
    lent_leaves = query.lent_leaves,
  }
  local sheet = sheets.of(narrowed, roots, at_leaves)
  local frame
  if sheet.stays_within_measures then
    frame = reading.measures(read, narrowed, sheet.measures)
  else
    local found, attach = gather(read, sheet, narrowed)
    local foreign = sheet.at_leaves and reach.foreign_axes(narrowed, sheet.reads, found)
    if foreign and not at_leaves then return M.frame(read, query, roots, false) end
    local kinds = foreign and reach.kinds(narrowed, foreign, roots)
    if kinds then
      local frames = {}
      for i, kind in ipairs(kinds) do
        frames[i] = M.frame(read, query, kind, at_leaves)
      end
      return cells.align(query.cube.engine, frames, query.fields, check.names(roots))
    end
    frame = attach(found)
  end
  local started, names, results = core.clock(), check.names(query.fields), check.names(roots)
  frame = cells.frame_with({ frame = sheet:run(narrowed, frame), fields = narrowed.fields }, query.fields)
  frame = frame:project(segments.joined(names, sheet.columns), segments.joined(names, results)):filled(results)
  if #sheet.equations > 0 then
    trace.note {
      what = ("evaluate %d formulas"):format(#sheet.equations),
      rows = #frame,
      seconds = core.clock() - started,
    }
  end
  return frame
end

return M
