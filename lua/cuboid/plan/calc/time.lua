---Values at other periods, and over windows of them.
local analysis = require "cuboid.formula.analysis"
local cells = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local contexts = require "cuboid.plan.calc.context"
local core = require "cuboid.core"
local data = require "cuboid.schema.data"
local derived = require "cuboid.plan.derived"
local fields = require "cuboid.schema.field"
local periods = require "cuboid.plan.calc.periods"
local trees = require "cuboid.formula.tree"
local where = require "cuboid.plan.where"

local M = {}

local VALUE, PLACE, TARGET = contexts.VALUE, "\1place", "\1period"
local MOST_DISTRIBUTED = 100
local COMBINES_AS = { sum = "sum", count = "sum", min = "min", max = "max" }

---@param axis cuboid.Axis
---@param ids integer[]
---@return cuboid.Scope
local function scope_of(axis, ids)
  return where.of_members(axis, axis.dimension.outline:under(ids), #ids == 1 and ids[1] or nil)
end

---@param field cuboid.Field
---@param ids integer[]
---@return integer[] places of those that are periods
local function places_of(field, ids)
  local places, place_of = {}, periods.at(field.axis.dimension, field.level).place
  for _, id in ipairs(ids) do
    places[#places + 1] = place_of[id]
  end
  return places
end

---The places of the periods that the cells are at. `where` may keep nothing of one but the facts on a parent in it.
---@param context cuboid.Context
---@param field cuboid.Field
---@param id integer?
---@return integer[]
local function selected_places(context, field, id)
  local query = context.query
  local places = places_of(field, id and { id } or contexts.selected(query, field))
  local scope, grouping = not id and query.scopes[field.axis], derived.grouping(field)
  -- Which parents have facts may take a statement to a live source, so it is asked only where it can matter.
  if not scope or #places_of(field, grouping:groups(scope.selection)) == #places then return places end
  return places_of(field, grouping:groups(context.leaves(field.axis) or where.leaves(query.cube, field.axis, scope)))
end

---The coarsest level, at or under `upper`, of whose periods a selection is made.
---@param query cuboid.Query
---@param upper cuboid.Field
---@return cuboid.Field?
local function level_of_selection(query, upper)
  local axis = upper.axis
  local scope, definition = query.scopes[axis], axis.dimension.definition
  for _, level in ipairs(scope and definition.hierarchies[definition.levels[upper.level].home] or {}) do
    local field, leaves = contexts.level_field(query.cube, axis, level), derived.leaves_at(axis.dimension, axis.grain)
    if fields.is_above(definition, upper.level, level) and fields.is_within_grain(field) then
      local whole = axis.dimension.outline:under(contexts.selected(query, field)) & leaves
      if #(whole - assert(scope).selection) == 0 then return field end
    end
  end
  return nil
end

---@param context cuboid.Context
---@param node cuboid.Tree
---@param column string
---@return cuboid.Term
function M.shift(context, node, column)
  local query, axis = context.query, node.axis
  local field, id, own = contexts.member_of(query, axis)
  local is_shown = field and not id
  field = field or node.field and level_of_selection(query, node.field)
  if not field or own then return contexts.nothing(context, column) end
  local ids, earlier, targets, sources =
    periods.at(axis.dimension, field.level).ids, periods.shifter(axis.dimension, field.level, node), {}, {}
  local is_selection = not (is_shown or id)
  local places = is_selection and places_of(field, contexts.selected(query, field))
    or selected_places(context, field, id)
  for _, place in ipairs(places) do
    local source = earlier(place)
    if source then
      targets[#targets + 1], sources[#sources + 1] = ids[place], ids[source]
    end
  end
  if #sources == 0 then return contexts.nothing(context, column) end
  local scope = scope_of(axis, sources)
  if not id then scope = where.of_members(axis, scope.selection) end
  local frame, engine = context.value(contexts.moved(query, axis, scope), node[1]), query.cube.engine
  if is_shown then
    local moves = core.ids(engine, field.name, sources):with(TARGET, core.ids(engine, TARGET, targets), TARGET)
    frame = frame:join(moves, { field.name }, "inner")
    frame = frame:with(field.name, frame, TARGET)
  end
  return contexts.term(frame, query.fields, column)
end

---How the values of single periods give that of their union, if they do.
---@param query cuboid.Query
---@param tree cuboid.Tree
---@return string?
local function combining_of(query, tree)
  local function how(term)
    local measure = term.op == "measure" and query.cube.measure_named[term.name]
    if not measure or measure.plan then return nil end
    return measure.at == "totals" and not measure.is_in_cycle and combining_of(query, measure.formula)
      or measure.at ~= "totals" and COMBINES_AS[measure.aggregate]
      or nil
  end
  for _, scope in ipairs(query.scopes) do
    if scope.virtual then return nil end
  end
  return how(tree) or analysis.is_linear(tree, function(term) return how(term) == "sum" end) and "sum" or nil
end

---The window of a ratio of sums is the ratio of their windows.
---@param query cuboid.Query
---@param window cuboid.Tree
---@param tree cuboid.Tree
---@param budget { terms: integer } as each calculated measure is spelt out wherever it is read
---@return cuboid.Tree? tree with the window around each measure; nil unless each has its own way to combine
local function distributed(query, window, tree, budget)
  local is_whole = true
  local result = trees.rewrite(tree, function(term)
    if not analysis.is_term(term) then return nil end
    local measure = is_whole and budget.terms > 0 and term.op == "measure" and query.cube.measure_named[term.name]
    budget.terms = budget.terms - 1
    local part = measure
      and not (measure.required or measure.is_in_cycle)
      and (
        measure.at ~= "totals" and combining_of(query, term) and data.merged(window, { term })
        or measure.at == "totals" and distributed(query, window, measure.formula, budget)
      )
    is_whole = is_whole and part and true or false
    return part or term
  end)
  return is_whole and result or nil
end

---@param dimension cuboid.Dimension
---@param level integer
---@param node cuboid.Tree
---@param places integer[]
---@return integer[] firsts
---@return integer[] lasts
local function windows_of(dimension, level, node, places)
  local firsts, lasts = {}, {}
  local ancestors = node.field and (periods.ancestors(dimension, level, node.field.level) or {})
  for _, place in ipairs(places) do
    local first = not ancestors and math.max(1, place - node.back) or nil
    if ancestors and ancestors[place] then
      first = ancestors[lasts[#lasts]] == ancestors[place] and firsts[#firsts] or place
      while ancestors[first - 1] == ancestors[place] do
        first = first - 1
      end
    end
    if first then
      firsts[#firsts + 1], lasts[#lasts + 1] = first, place
    end
  end
  return firsts, lasts
end

---@param context cuboid.Context
---@param node cuboid.Tree
---@param column string
---@return cuboid.Term
function M.window(context, node, column)
  local query, axis, engine = context.query, node.axis, context.query.cube.engine
  local field, id, own = contexts.member_of(query, axis)
  if not field or own then return contexts.nothing(context, column) end
  local ids = periods.at(axis.dimension, field.level).ids
  local firsts, lasts = windows_of(axis.dimension, field.level, node, selected_places(context, field, id))
  if #firsts == 0 then return contexts.nothing(context, column) end
  local others, targets = {}, {}
  for _, other in ipairs(query.fields) do
    others[#others + 1] = other ~= field and other or nil
  end
  for w, last in ipairs(lasts) do
    targets[w] = ids[last]
  end
  local function over(first, last) return table.move(ids, first, last, 1, {}) end

  local combining = node.how or not id and combining_of(query, node[1])
  local inside_out = not combining and #targets > 1 and distributed(query, node, node[1], { terms = MOST_DISTRIBUTED })
  if inside_out then
    local frame = context.value(contexts.moved(query, axis, query.scopes[axis]), inside_out)
    return contexts.term(
      frame:join(core.ids(engine, field.name, targets), { field.name }, "inner"),
      query.fields,
      column
    )
  end
  if not combining then
    -- A distinct count or a plan must see each window whole.
    local parts = {}
    for w, target in ipairs(targets) do
      local frame =
        context.value(contexts.moved(query, axis, scope_of(axis, over(firsts[w], lasts[w])), others), node[1])
      parts[w] = contexts.constant(engine, frame, field.name, target)
    end
    return contexts.term(core.concat(engine, parts), query.fields, column)
  end
  local scope = where.of_members(axis, scope_of(axis, over(firsts[1], lasts[#lasts])).selection)
  local frame = context.value(contexts.moved(query, axis, scope, contexts.plus(others, field)), node[1])
  local places = core.ids(engine, field.name, table.move(ids, 1, #ids, 2, { #axis.dimension.outline })):numbered(PLACE)
  frame = frame:join(places, { field.name }, "inner"):sort(contexts.plus(cells.keys(others), { column = PLACE }))
  frame = frame:windows(check.names(others), PLACE, VALUE, combining, firsts, lasts)
  return contexts.term(
    frame:join(core.ids(engine, field.name, targets):numbered(PLACE), { PLACE }, "inner"),
    query.fields,
    column
  )
end

return M
