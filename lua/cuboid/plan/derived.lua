---What queries work out from an outline or from a cube's facts, kept for as long as those stand.
local core = require "cuboid.core"
local layers = require "cuboid.plan.layer"
local live = require "cuboid.plan.live"

local M = {}

local kept = setmetatable({}, { __mode = "k" })

---@param owner any
---@return table
local function kept_for(owner)
  local values = kept[owner]
  if not values then
    values = {}
    kept[owner] = values
  end
  return values
end

---@generic T
---@param owner any an outline, or a list of segments
---@param key string
---@param work_out fun(): T
---@return T
function M.keep(owner, key, work_out)
  local values = kept_for(owner)
  values[key] = values[key] or work_out()
  return values[key]
end

---@param dimension cuboid.Dimension
---@param level integer
---@return core.Selection
function M.members_at(dimension, level)
  return M.keep(dimension.outline, "members " .. level, function() return dimension.outline:at_level(level) end)
end

---@param dimension cuboid.Dimension
---@param level integer
---@return core.Grouping
function M.by_level(dimension, level)
  local groupings = kept_for(dimension.outline)
  groupings[level] = groupings[level] or dimension.outline:by_level(level)
  return groupings[level]
end

---@param field cuboid.Field
---@param outline core.Outline? an earlier one than the dimension's
---@return core.Grouping
function M.grouping(field, outline)
  outline = outline or field.axis.dimension.outline
  local groupings, attribute = kept_for(outline), field.attribute
  local key = attribute and -attribute or field.level --[[@as integer]]
  groupings[key] = groupings[key] or attribute and outline:by_attribute(attribute) or outline:by_level(field.level)
  return groupings[key]
end

---An attribute's values, by code + 1. One that no member has any longer keeps its code, but is given as blank.
---@param field cuboid.Field
---@return string[]
function M.values_held(field)
  local outline, grouping, texts = field.axis.dimension.outline, M.grouping(field), {}
  for place = 1, #grouping do
    texts[place] = ""
  end
  for _, code in ipairs(M.keep(grouping, "held", function() return grouping:groups(outline:everything()) end)) do
    texts[code + 1] = outline:value(field.attribute, code)
  end
  return texts
end

---Groupings by the roots, then by their children, and so on until each member is alone.
---@param dimension cuboid.Dimension
---@param hierarchy integer
---@return core.Grouping[]
function M.by_depths(dimension, hierarchy)
  local outline, key = dimension.outline, "depths " .. hierarchy
  local depths = kept_for(outline)[key] or {}
  while #depths == 0 or #depths[#depths] < #outline do
    depths[#depths + 1] = outline:by_depth(hierarchy, #depths)
  end
  kept_for(outline)[key] = depths
  return depths
end

---@param segments core.Frame[]
---@return { rows: integer, bytes: integer }
function M.size_of(segments)
  local size = { rows = 0, bytes = 0 }
  for _, segment in ipairs(segments) do
    size.rows, size.bytes = size.rows + #segment, size.bytes + segment:bytes()
  end
  return size
end

---@param cube cuboid.Cube
---@return { rows: integer, bytes: integer }
function M.size(cube)
  local found = kept_for(layers.segments(cube))
  found.size = found.size or M.size_of(layers.segments(cube))
  return found.size
end

---@param cube cuboid.Cube
---@return integer rows without what has been written over them
function M.rows_stored(cube)
  local found = kept_for(cube.base.stored)
  found.size = found.size or M.size_of(cube.base.stored)
  return found.size.rows
end

---The members at the grain, and those that end above it.
---@param dimension cuboid.Dimension
---@param grain integer
---@return core.Selection
function M.leaves_at(dimension, grain)
  local selections, key = kept_for(dimension.outline), "leaves " .. grain
  selections[key] = selections[key] or dimension.outline:leaves(grain)
  return selections[key]
end

---The members that are neither leaves at the grain nor under one. Each has an own leaf where facts sit on it.
---@param dimension cuboid.Dimension
---@param grain integer
---@return core.Selection
function M.parents_at(dimension, grain)
  return M.keep(dimension.outline, "parents " .. grain, function()
    local outline, leaves = dimension.outline, M.leaves_at(dimension, grain)
    if grain ~= dimension.definition.leaf then
      leaves = outline:under(M.by_level(dimension, grain):groups(leaves), grain)
    end
    return outline:everything() - leaves
  end)
end

---A row that a mapping brought is kept even once it has no value, and is then no fact.
---@param cube cuboid.Cube
---@param segments core.Frame[]
---@param axis cuboid.Axis
---@param filters core.Filter[]
---@return core.Frame
local function members_with_facts(cube, segments, axis, filters)
  local keys, values, names = { { column = axis.name } }, {}, {}
  if not (cube.base.settings and cube.base.settings.mappings) then
    return core.group(cube.engine, segments, keys, nil, filters)
  end
  for i, measure in ipairs(cube.measures) do
    values[i], names[i] = { name = measure.name, column = measure.name, reduce = "max" }, measure.name
  end
  return core.group(cube.engine, segments, keys, values, filters):filled(names)
end

---The cube's leaves, with the hidden leaf of each parent that has stored facts of its own.
---@param cube cuboid.Cube
---@param axis cuboid.Axis
---@return core.Selection
function M.stored_leaves(cube, axis)
  local segments = layers.segments(cube, live.reading_if_any(cube))
  local outline, found = axis.dimension.outline, kept_for(segments)
  if not found[axis] or found[axis].outline ~= outline then
    local leaves = M.leaves_at(axis.dimension, axis.grain)
    local parents = { { column = axis.name, selection = M.parents_at(axis.dimension, axis.grain) } }
    local with_facts <close> = members_with_facts(cube, segments, axis, parents)
    found[axis] = { outline = outline, leaves = leaves | with_facts:members(axis.name, outline) }
  end
  return found[axis].leaves
end

---Likewise, with the live facts that the call reads: enough to tell where its values can lie. Where a value depends on
---which leaves there are, ask `where.leaves`.
---@param cube cuboid.Cube
---@param axis cuboid.Axis
---@return core.Selection
function M.leaves_met(cube, axis)
  local reading = live.reading_if_any(cube)
  local parents, leaves = reading and reading:parents_in(cube, axis), M.stored_leaves(cube, axis)
  return parents and parents[1] and leaves | axis.dimension.outline:exactly(parents) or leaves
end

return M
