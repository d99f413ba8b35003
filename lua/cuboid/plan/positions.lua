---Every position that a query could show, with or without a value.
local ascent = require "cuboid.plan.ascent"
local cells = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local derived = require "cuboid.plan.derived"
local where = require "cuboid.plan.where"

local M = {}

local MOST_POSITIONS = 50000000

---The combinations of one dimension's fields that its selected leaves have.
---@param query cuboid.Query
---@param axis cuboid.Axis
---@param wanted cuboid.Field[]
---@param among core.Selection? the leaves; by default, those that the call has met
---@return core.Frame
function M.of_axis(query, axis, wanted, among)
  local engine, scope = query.cube.engine, query.scopes[axis]
  if scope and scope.virtual and where.shows_members(wanted, axis) then
    local ids = {}
    for i, member in ipairs(scope.virtual) do
      ids[i] = member.id
    end
    local real = scope.real
      and M.of_axis({ cube = query.cube, scopes = { [axis] = scope.real }, fields = wanted }, axis, wanted, among)
    local virtual = cells
      .frame_with({ frame = core.ids(engine, axis.name, ids), fields = { axis.leaf } }, wanted)
      :project(check.names(wanted))
    return core.concat(engine, { virtual, real })
  end
  among = among or derived.leaves_met(query.cube, axis)
  local selected, ascends = scope and among & scope.selection or among, ascent.is_needed(axis, wanted)
  local only = #wanted == 1 and wanted[1]
  if only and not (ascends or only.attribute or only.is_leaf or only.is_tree) then
    return core.ids(engine, only.name, derived.grouping(only):groups(selected))
  end
  local leaves = { frame = selected:frame(axis.name), fields = { axis.leaf } }
  if ascends then leaves = ascent.carry(query, leaves, axis, wanted) end
  return cells.frame_with(cells.group(engine, leaves, wanted), wanted)
end

---@param query cuboid.Query
---@param wanted cuboid.Field[]
---@param values core.Frame which may lie on own leaves that only another cube or scenario has
---@return core.Frame frame the values, and an empty row at every other position
function M.around(query, wanted, values)
  local parts, count = {}, 1.0
  for _, axis in ipairs(query.cube.axes) do
    local own = {}
    for _, field in ipairs(wanted) do
      if field.axis == axis then own[#own + 1] = field end
    end
    if #own > 0 then
      local part = M.of_axis(query, axis, own, where.leaves(query.cube, axis, query.scopes[axis]))
      if #derived.parents_at(axis.dimension, axis.grain) > 0 then
        part = core.group(query.cube.engine, { part, values }, cells.keys(own))
      end
      parts[#parts + 1], count = part, count * #part
    end
  end
  if count > MOST_POSITIONS then
    check.fail(
      "empty = true would make %.0f positions, and the limit is %d; select fewer members",
      count,
      MOST_POSITIONS
    )
  end
  local positions = core.frame(query.cube.engine, count > 0 and 1 or 0)
  for _, part in ipairs(parts) do
    positions = positions:join(part, {}, "every")
  end
  return positions:join(values, check.names(wanted), "left")
end

return M
