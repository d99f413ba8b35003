---Values at a member's parent or ancestors, and its standing among its siblings.
local cells = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local contexts = require "cuboid.plan.calc.context"
local core = require "cuboid.core"
local derived = require "cuboid.plan.derived"
local fields = require "cuboid.schema.field"
local positions = require "cuboid.plan.positions"
local where = require "cuboid.plan.where"

local M = {}

local VALUE, PARENT = contexts.VALUE, "\1parent"

---A function that adds each cell's parent: empty for a root, and the member itself for its own leaf.
---@param query cuboid.Query
---@param field cuboid.Field
---@param is_of_tree boolean? it is the leaves of a parent-child dimension
---@return fun(frame: core.Frame): core.Frame
local function parents_by(query, field, is_of_tree)
  local dimension, engine = field.axis.dimension, query.cube.engine
  local outline, home = dimension.outline, dimension.definition.levels[field.level].home
  local own_leaves = is_of_tree and outline:everything() - derived.leaves_at(dimension, 1)
    or not field.is_tree
      and derived.keep(outline, "own leaves " .. field.level, function()
        local standing = derived.grouping(field):groups(derived.leaves_at(dimension, field.level))
        return outline:between(nil, nil, field.level) - outline:under(standing, field.level)
      end)
  return function(frame)
    if not own_leaves then return frame:parents(PARENT, field.name, outline, home) end
    local own, members = frame:split { { column = field.name, selection = own_leaves } }
    members = members:parents(PARENT, field.name, outline, home)
    return #own == 0 and members or core.concat(engine, { members, own:with(PARENT, own, field.name) })
  end
end

---The value at each of some members, whatever their levels, and at the total where one is empty.
---@param context cuboid.Context
---@param node cuboid.Tree
---@param others cuboid.Field[]
---@param parents core.Frame a frame with the members in PARENT
---@return core.Frame
local function values_at(context, node, others, parents)
  local query, axis, engine = context.query, node.axis, context.query.cube.engine
  local outline, wanted, parts = axis.dimension.outline, parents:members(PARENT, axis.dimension.outline), {}
  local columns = contexts.plus(check.names(others), PARENT, VALUE)
  for level = 1, #axis.dimension.definition.levels do
    local field = contexts.level_field(query.cube, axis, level)
    local members = field.is_tree and wanted
      or wanted & derived.leaves_at(axis.dimension, level) & derived.members_at(axis.dimension, level)
    if #members > 0 then
      local is_narrowed = query.scopes[axis] and not field.is_tree
      local scope = is_narrowed and where.of_members(axis, outline:under(derived.grouping(field):groups(members)))
        or nil
      local frame = context.value(contexts.moved(query, axis, scope, contexts.plus(others, field)), node[1])
      if not (scope or field.is_tree) then frame = frame:split { { column = field.name, selection = members } } end
      parts[#parts + 1] = frame:with(PARENT, frame, field.name):project(columns)
    end
  end
  if
    #parts == 0
    or core.group(engine, parents, nil, { { name = PARENT, column = PARENT, reduce = "count" } }):value(PARENT, 1)
      < #parents
  then
    local total = context.value(contexts.moved(query, axis, nil, others), node[1])
    parts[#parts + 1] = contexts.constant(engine, total, PARENT, nil):project(columns)
  end
  return core.concat(engine, parts)
end

---@param context cuboid.Context
---@param node cuboid.Tree
---@param column string
---@return cuboid.Term
function M.above(context, node, column)
  local query, axis = context.query, node.axis
  local field, id, own = contexts.member_of(query, axis)
  local _, others = contexts.split(query.fields, axis)
  local outline = axis.dimension.outline
  local function at(member)
    local scope = member and where.of_members(axis, outline:under { member }, member)
    return contexts.term(context.value(contexts.moved(query, axis, scope, others), node[1]), others, column)
  end
  if node.how == "total" or not field and not node.field then return at(nil) end
  if node.field then
    if not (field and fields.determines(field, node.field)) then return contexts.nothing(context, column) end
    if id then return at(derived.grouping(node.field):group_of(id)) end
    local held = contexts.plus(others, node.field)
    local frame = context.value(contexts.moved(query, axis, nil, held), node[1])
    return contexts.term(
      frame:join(positions.of_axis(query, axis, { node.field }, context.leaves(axis)), { node.field.name }, "inner"),
      held,
      column
    )
  end
  if id then return at(own and id or select(4, outline:member(id))) end

  field = assert(field)
  local is_own_leaf = field == axis.leaf and axis.dimension.definition.kind == "parent_child"
  local with_parents, keys = parents_by(query, field, is_own_leaf), contexts.plus(check.names(others), PARENT)
  return {
    attach = function(frame)
      frame = with_parents(frame)
      local found = values_at(context, node, others, frame)
      return frame:join(found:project(contexts.plus(keys, VALUE), contexts.plus(keys, column)), keys, "left")
    end,
  }
end

---In a ragged hierarchy a member may have siblings that its field does not show, as they are parents above its level.
---@param query cuboid.Query
---@param field cuboid.Field
---@return { field: cuboid.Field, members: core.Selection }[]
local function siblings_above(query, field)
  local dimension, found = field.axis.dimension, {}
  local outline, definition = dimension.outline, dimension.definition
  local home = definition.levels[field.level].home
  for _, level in ipairs(definition.hierarchies[home]) do
    if level == field.level then break end
    local members = derived.keep(outline, ("siblings %d %d"):format(field.level, level), function()
      local function with_parents(selection) return selection:frame(VALUE):parents(PARENT, VALUE, outline, home) end
      local shown = derived.leaves_at(dimension, field.level)
      local links, others = with_parents(shown), with_parents(derived.members_at(dimension, level) - shown)
      local parents, children = links:filled { PARENT }, others:filled { PARENT }
      local roots = others:members(VALUE, outline) - children:members(VALUE, outline)
      children = children:split({ { column = PARENT, selection = parents:members(PARENT, outline) } })
      return #parents < #links and roots | children:members(VALUE, outline) or children:members(VALUE, outline)
    end)
    if #members > 0 then
      found[#found + 1] = { field = contexts.level_field(query.cube, field.axis, level), members = members }
    end
  end
  return found
end

---@param context cuboid.Context
---@param node cuboid.Tree
---@param column string
---@return cuboid.Term
function M.standing(context, node, column)
  local query, axis = context.query, node.axis
  local field, id, own = contexts.member_of(query, axis)
  if not field or own then return contexts.nothing(context, column) end
  local others, outline = {}, axis.dimension.outline
  for _, other in ipairs(query.fields) do
    others[#others + 1] = other ~= field and other or nil
  end
  -- At the leaves of a tree, a member's siblings are still its parent's children.
  local ranked = field == axis.leaf
      and axis.dimension.definition.kind == "parent_child"
      and query.cube.field_named[axis.name]
    or field
  local parent = id and select(4, outline:member(id))
  local scope = parent and where.of_members(axis, outline:under { parent }, parent) or nil
  local frame = context.value(contexts.moved(query, axis, scope, contexts.plus(others, ranked)), node[1])
  frame = parents_by(query, ranked)(frame)
  for _, above in ipairs(siblings_above(query, ranked)) do
    local values = context.value(contexts.moved(query, axis, scope, contexts.plus(others, above.field)), node[1])
    values = parents_by(query, above.field)(values:split { { column = above.field.name, selection = above.members } })
    local columns = contexts.plus(check.names(others), ranked.name, PARENT, VALUE)
    values = contexts.constant(query.cube.engine, values, ranked.name, nil)
    frame = core.concat(query.cube.engine, { frame:project(columns), values:project(columns) })
  end
  local keys = contexts.plus(cells.keys(others), { column = PARENT, name = PARENT })
  frame =
    frame:sort(contexts.plus(keys, { column = VALUE, descending = true })):standing(check.names(keys), VALUE, node.how)
  local shown = id and core.ids(query.cube.engine, field.name, { id })
    or positions.of_axis(query, axis, { field }, context.leaves(axis))
  if ranked ~= field then
    shown = shown:split { { column = field.name, selection = derived.leaves_at(axis.dimension, 1) } }
  end
  return contexts.term(frame:join(shown, { field.name }, "inner"), query.fields, column)
end

return M
