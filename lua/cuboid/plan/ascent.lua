---Parent-child dimensions. A fact there counts under every ancestor, with a weight, so no grouping can roll it up:
---cells keep their own member until they are carried up the tree.
local cells = require "cuboid.plan.cells"
local core = require "cuboid.core"
local data = require "cuboid.schema.data"
local derived = require "cuboid.plan.derived"
local formula = require "cuboid.formula"
local segments = require "cuboid.plan.segments"
local trees = require "cuboid.formula.tree"
local where = require "cuboid.plan.where"

local M = {}

M.SIGN = "\1sign"
local TARGET, NO_AXES = "\1target", {}
local LEAST_SHARE = 1 / 16 -- of a tree's members, for which it pays to look at them all

---@param axis cuboid.Axis
---@param wanted cuboid.Field[]
---@return boolean whether cells must be carried up this dimension to give `wanted`
function M.is_needed(axis, wanted)
  if axis.dimension.definition.kind ~= "parent_child" then return false end
  local is_shown = false
  for _, field in ipairs(wanted) do
    if field == axis.leaf then return false end
    if field.axis == axis and field.is_tree then is_shown = true end
  end
  return is_shown or axis.dimension.outline:signed()
end

---The fields that cells need before they are carried up to `wanted`, and the dimensions to carry them up.
---@param cube cuboid.Cube
---@param wanted cuboid.Field[]
---@return cuboid.Field[]
---@return cuboid.Axis[]
function M.before(cube, wanted)
  if not cube.axes.have_trees then return { table.unpack(wanted) }, NO_AXES end
  local needed, axes = {}, {}
  for _, axis in ipairs(cube.axes) do
    if M.is_needed(axis, wanted) then
      axes[#axes + 1], needed[#needed + 1] = axis, axis.leaf
    end
  end
  return table.move(wanted, 1, #wanted, #needed + 1, needed), axes
end

---@param frame core.Frame
---@param engine core.Engine
---@param columns string[]
---@return core.Frame
local function weigh(frame, engine, columns)
  for _, column in ipairs(columns) do
    frame = frame:compute(column, formula.compile(engine, trees.of("*", column, M.SIGN), "a signed total"))
  end
  return frame
end

---@param query cuboid.Query
---@param axis cuboid.Axis
---@return core.Selection
local function leaves_of(query, axis)
  local scopes = query.scopes
  return scopes.leaves_in and scopes.leaves_in(axis) or where.leaves(query.cube, axis, scopes[axis])
end

---@param query cuboid.Query
---@param axis cuboid.Axis
---@param is_shown boolean
---@return integer? member at which the cells stop; nil for the dimension's total
local function top_of(query, axis, is_shown)
  local scope = query.scopes[axis]
  if is_shown and scope and scope.first_row ~= nil then return scope.first_row or nil end
  return where.top(query.cube, scope, function() return leaves_of(query, axis) end)
end

---Carries cells up one dimension, to its fields in `wanted`. Rows are repeated, not yet combined.
---@param query cuboid.Query
---@param from cuboid.Cells with the dimension's own members among its fields
---@param axis cuboid.Axis
---@param wanted cuboid.Field[]
---@param signed string[]? the columns that weights multiply; nil ignores even the members that are left out
---@return cuboid.Cells
function M.carry(query, from, axis, wanted, signed)
  local outline = axis.dimension.outline
  local ascent, held, attributes, shown = { outline = outline, column = axis.name }, {}, {}, {}
  for _, field in ipairs(from.fields) do
    if field.axis ~= axis then held[#held + 1] = field end
  end
  for _, field in ipairs(wanted) do
    if field.axis == axis then table.insert(field.is_tree and shown or attributes, field) end
  end
  ascent.top = top_of(query, axis, shown[1] ~= nil)
  ascent.weight = signed and outline:signed() and M.SIGN or nil
  ascent.target = shown[1] and TARGET
  for _, field in ipairs(ascent.weight and not ascent.target and attributes or {}) do
    ascent.groups = ascent.groups and ascent.groups:with(derived.grouping(field)) or derived.grouping(field)
    ascent.leaves = leaves_of(query, axis)
  end
  local frame = cells.frame_with(from, attributes):ascend(ascent)
  if ascent.weight then frame = weigh(frame, query.cube.engine, signed or {}) end
  for _, field in ipairs(shown) do
    frame = frame:map(field.name, TARGET, derived.grouping(field))
  end
  table.move(attributes, 1, #attributes, #held + 1, held)
  table.move(shown, 1, #shown, #held + 1, held)
  return { frame = frame, fields = held }
end

---@param held cuboid.Field[]
---@param axis cuboid.Axis
---@return cuboid.Field? tree the one that shows the whole tree
---@return boolean has_any
local function fields_on(held, axis)
  local tree, has_any = nil, false
  for _, field in ipairs(held) do
    tree, has_any = tree or field.axis == axis and field.is_tree and field or nil, has_any or field.axis == axis
  end
  return tree, has_any
end

---Of a tree that no total of the query shows, only the weights matter. So one member can stand for all of its weight.
---@param query cuboid.Query
---@param from cuboid.Cells
---@param axes cuboid.Axis[] from `before`
---@return cuboid.Cells
function M.by_weights(query, from, axes)
  local groupings = {}
  for _, axis in ipairs(axes) do
    local outline, scope = axis.dimension.outline, query.scopes[axis]
    if not (select(2, fields_on(query.fields, axis)) or scope and #scope.selection < #outline * LEAST_SHARE) then
      local top = top_of(query, axis, false)
      groupings[axis.leaf] = derived.keep(
        outline,
        "weights " .. (top or ""),
        function() return outline:by_weight(top) end
      )
    end
  end
  return next(groupings) and data.merged(from, { groupings = groupings }) or from
end

---@param outline core.Outline
---@param member integer?
---@return integer? depth 0 for a root, and nil for the total
local function depth_of(outline, member)
  local depth
  while member do
    member, depth = select(4, outline:member(member)), (depth or -1) + 1
  end
  return depth
end

---@param from cuboid.Cells
---@param axis cuboid.Axis
---@param selection core.Selection
---@return cuboid.Cells
local function narrowed(from, axis, selection)
  return data.merged(
    from,
    { filters = segments.joined(from.filters or {}, { { column = axis.name, selection = selection } }) }
  )
end

---Groups for a reduction that takes no weights and cannot be merged. A shown tree is grouped a depth at a time, since
---carrying would hold each row once for every ancestor.
---@param query cuboid.Query
---@param from cuboid.Cells
---@param wanted cuboid.Field[]
---@param reduction cuboid.Reduction
---@return cuboid.Cells? nil where rows must be carried after all: for two shown trees, or a signed one's attribute
function M.group(query, from, wanted, reduction)
  local engine, shown = query.cube.engine, nil
  for _, axis in ipairs(select(2, M.before(query.cube, wanted))) do
    local outline, tree, has_any = axis.dimension.outline, fields_on(wanted, axis)
    if tree and shown or has_any and not tree then return nil end
    shown = shown or tree
    from = tree and from or narrowed(from, axis, outline:counted_at(depth_of(outline, top_of(query, axis, false))))
  end
  if not shown then return cells.group(engine, from, wanted, { reduction }) end
  local axis, frames = shown.axis, {}
  local outline, scope = axis.dimension.outline, query.scopes[axis]
  for depth = depth_of(outline, top_of(query, axis, true)) or 0, math.huge do
    local counted = outline:counted_at(depth)
    if frames[1] and #counted == 0 then break end
    if not (frames[1] and scope and #(counted & scope.selection) == 0) then
      local part, groupings = narrowed(from, axis, counted), {}
      local ancestors <close> = outline:by_depth(1, depth)
      for _, field in ipairs(wanted) do
        groupings[field] = field.axis == axis and field.is_tree and ancestors or nil
      end
      part.groupings = groupings
      frames[#frames + 1] = cells.group(engine, part, wanted, { reduction }).frame
    end
  end
  return { frame = core.concat(engine, frames), fields = cells.essential(wanted) }
end

return M
