---Cuts a query that needs every leaf cell into portions of one dimension, so that few are in memory at once.
local cells = require "cuboid.plan.cells"
local derived = require "cuboid.plan.derived"
local fields = require "cuboid.schema.field"
local live = require "cuboid.plan.live"
local where = require "cuboid.plan.where"

local M = {}

local BUDGET_PER_BLOCK, MOST_GROUPS, COUNT = 128 << 10, 1 << 14, "\1count"
local BLOCKS_AT_ONCE = 1024 -- portions of this size work in the same memory, one after another

---@param axis cuboid.Axis
---@return cuboid.Field? finest the finest level that has few enough members to be looked at one by one
local function level_to_cut(axis)
  local finest
  for _, field in ipairs(axis.dimension.definition.kind ~= "parent_child" and axis.fields or {}) do
    local groups = not field.attribute and fields.is_within_grain(field) and #derived.grouping(field) or math.huge
    if groups <= MOST_GROUPS and groups > (finest and #derived.grouping(finest) or 1) then finest = field end
  end
  return finest
end

---@param query cuboid.Query
---@param field cuboid.Field
---@param rows integer of a portion
---@return cuboid.Scopes[] portions none, where the facts fit in one
local function cut(query, field, rows)
  local cube, axis, grouping = query.cube, field.axis, derived.grouping(field)
  local counted = cells.group(
    cube.engine,
    cells.of_facts(cube, query.scopes),
    { field },
    { { name = COUNT, reduce = "count" } }
  )
  local frame, counts, total = counted.frame:rank(field.name, field.name, grouping), {}, 0
  for row = 1, #frame do
    counts[frame:value(field.name, row)], total = frame:value(COUNT, row), total + frame:value(COUNT, row)
  end
  -- Facts are partitioned by time. Each portion of another dimension may decode most of the file again.
  local block_rows = cube.workspace.block_rows
  rows = math.max(rows, total // (2 + (axis.dimension.definition.time and block_rows or block_rows // 64)))
  if total <= rows then return {} end
  local portions, codes, filled, scope = {}, {}, 0, query.scopes[axis]
  for code = 0, #grouping - 1 do
    codes[#codes + 1], filled, total = code, filled + (counts[code] or 0), total - (counts[code] or 0)
    if filled >= rows and total > 0 or code == #grouping - 1 then
      local selection = scope and grouping:members(codes) & scope.selection or grouping:members(codes)
      portions[#portions + 1], codes, filled = where.with(query.scopes, axis, where.of_members(axis, selection)), {}, 0
    end
  end
  return portions
end

---@param query cuboid.Query
---@param uncut fun(): table<string, true> the names of the dimensions that must stay whole
---@param blocks integer? the most in a portion, even where a file's budget allows more
---@return cuboid.Scopes[]? nil where the query fits, or cannot be cut
function M.of(query, uncut, blocks)
  local cube, gate = query.cube, query.cube.workspace.gate
  if gate and gate.budget then blocks = math.min(blocks or math.maxinteger, gate.budget // BUDGET_PER_BLOCK) end
  local rows = blocks and blocks * cube.workspace.block_rows
  if not rows or live.has_sources(cube.workspace) or derived.rows_stored(cube) <= rows then return nil end
  local is_whole = uncut()
  for _, leaf in ipairs(cells.in_scan_order(cube.leaves)) do
    local field = not is_whole[leaf.axis.name] and level_to_cut(leaf.axis)
    local portions = field and cut(query, field, rows)
    if portions and #portions ~= 1 then return portions[1] and portions end
  end
  return nil
end

---Likewise for work on leaf cells, which is quicker in portions wherever there may be many, budget or not.
---@param query cuboid.Query
---@param uncut fun(): table<string, true>
---@return cuboid.Scopes[]?
function M.of_cells(query, uncut)
  local space = 1.0
  for _, axis in ipairs(query.cube.axes) do
    space = space * #(query.scopes[axis] and query.scopes[axis].selection or axis.dimension.outline)
  end
  return M.of(query, uncut, space > BLOCKS_AT_ONCE * query.cube.workspace.block_rows and BLOCKS_AT_ONCE or nil)
end

---Groups the cells that each portion gives, and those of the ones before it.
---@param engine core.Engine
---@param portions cuboid.Scopes[]
---@param values cuboid.Reduction[]
---@param cells_of fun(scopes: cuboid.Scopes): cuboid.Cells
---@return cuboid.Cells
function M.merged(engine, portions, values, cells_of)
  local frames, held, rows, merged_rows = {}, {}, 0, 0
  for i, scopes in ipairs(portions) do
    local part = cells_of(scopes)
    frames[#frames + 1], held, rows = part.frame, part.fields, rows + #part.frame
    if rows > 2 * merged_rows or i == #portions then
      frames = { cells.frame_with(cells.group(engine, { frame = frames, fields = held }, held, values), held) }
      rows, merged_rows = #frames[1], #frames[1]
    end
  end
  return { frame = frames[1], fields = held }
end

return M
