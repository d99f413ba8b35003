---Finds what only a source can tell of a dimension: the members that its rows bring, and the parents that have facts of
---their own. It is asked only where a call needs every member.
local attachments = require "cuboid.write.live.attachments"
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local derived = require "cuboid.plan.derived"
local facts = require "cuboid.write.live.facts"
local orders = require "cuboid.write.live.orders"
local readings = require "cuboid.write.live.reading"
local spellings = require "cuboid.write.live.spellings"

local M = {}

local UNKNOWN_NAMES = { "dimension %s has no member", "no member of dimension %s has the value" }
local WITHOUT_FACTS, NO_TEXT_YET = "is not at the level", " holds numbers"

---@param reading cuboid.LiveReading
---@param owner cuboid.Attachment
---@param axis cuboid.Axis one that comes from the facts
---@return core.Frame[] segments with each member that the source's rows are on
function M.list(reading, owner, axis)
  local listed = reading.listed[owner.saved] or {}
  reading.listed[owner.saved] = listed
  local needs = not listed[axis] and owner.fields[axis] and orders.needs(owner, {})
  if needs then
    local first, in_play = needs[axis], {}
    first.is_whole, first.is_kept = true, true
    for _, need in ipairs(orders.in_play(needs)) do
      if owner.fields[need.axis] then table.insert(in_play, need == first and 1 or #in_play + 1, need) end
    end
    listed[axis] = readings.send(reading, owner, { needs = in_play, reductions = {} })
  end
  return listed[axis] or {}
end

---@param reading cuboid.LiveReading
---@param cube cuboid.Cube
---@param owner cuboid.Attachment
---@param axis cuboid.Axis
---@return integer[] ids
function M.parents_with_facts(reading, cube, owner, axis)
  local outline = axis.dimension.outline
  local parents
  if orders.grows(axis) then
    local listed = M.list(reading, owner, axis)
    readings.stop_if_stale(reading)
    if owner.is_aggregate then return {} end
    parents = core.group(cube.engine, listed, { { column = axis.name } }):members(axis.name, outline)
  else
    parents = outline:exactly(derived.grouping(axis.leaf):groups(outline:everything()))
  end
  parents = parents - derived.leaves_at(axis.dimension, axis.grain)
  local needs = #parents > 0
    and not owner.is_aggregate
    and orders.needs(owner, { { column = axis.name, selection = parents } })
  if not needs then return {} end
  local written, reductions = facts.set_written_apart(cube, needs, owner.measures), {}
  orders.show(needs, { axis.leaf })
  for i, measure in ipairs(owner.measures) do
    reductions[i] = orders.presence(measure)
  end
  local order = { needs = orders.in_play(needs), reductions = reductions }
  local found = facts.grouped(reading, owner, order, written, { axis.leaf }):filled(check.names(owner.measures))
  return spellings.listed(axis.dimension, found:members(axis.name, outline))
end

---@param reading cuboid.LiveReading
---@param cube cuboid.Cube
---@param axis cuboid.Axis
---@return table ids as far as they are known; and true for each source and summary that has told its own
function M.parents_of(reading, cube, axis)
  reading.parents[cube] = reading.parents[cube] or {}
  reading.parents[cube][axis] = reading.parents[cube][axis] or {}
  return reading.parents[cube][axis]
end

---A call that went without them starts again.
---@param reading cuboid.LiveReading
---@param cube cuboid.Cube
---@param axis cuboid.Axis
---@param teller table
---@param ids integer[]
local function note_parents(reading, cube, axis, teller, ids)
  local parents = M.parents_of(reading, cube, axis)
  parents[teller], reading.is_stale = true, reading.is_stale or reading.wanted[axis] and ids[1] ~= nil
  table.move(ids, 1, #ids, #parents + 1, parents)
end

---Learns what is wanted of each source that the call has touched.
---@param reading cuboid.LiveReading
---@param cube cuboid.Cube
function M.catch_up(reading, cube)
  for _, owner in ipairs(attachments.owners(cube)) do
    for _, axis in ipairs(reading.touched[owner.saved] and cube.axes or {}) do
      if reading.wanted[axis] and not M.parents_of(reading, cube, axis)[owner.saved] then
        note_parents(reading, cube, axis, owner.saved, M.parents_with_facts(reading, cube, owner, axis))
        readings.stop_if_stale(reading)
      end
    end
  end
end

---@param reading cuboid.LiveReading
---@param cube cuboid.Cube
---@param owner cuboid.Attachment
function M.touch(reading, cube, owner)
  reading.touched[owner.saved] = true
  for _, axis in ipairs(cube.axes) do
    -- Periods must be in order, and a formula may step to any of them.
    if orders.grows(axis) and axis.dimension.definition.time then reading.wanted[axis] = true end
  end
  M.catch_up(reading, cube)
end

---A pulled summary knows the parents that had facts when it was made.
---@param reading cuboid.LiveReading
---@param cube cuboid.Cube
---@param pulled cuboid.Pulled
function M.take_pulled(reading, cube, pulled)
  for _, axis in ipairs(cube.axes) do
    local was = pulled.dimensions[axis.name]
    if was and not M.parents_of(reading, cube, axis)[pulled] then
      note_parents(reading, cube, axis, pulled, was.parents)
    end
  end
  readings.stop_if_stale(reading)
end

---Has every source of every cube list the members of some dimensions.
---@param reading cuboid.LiveReading
---@param accepts fun(axis: cuboid.Axis): boolean
function M.list_all(reading, accepts)
  local cubes = reading.workspace.cubes
  for _, name in ipairs(check.sorted_keys(cubes)) do
    local cube = cubes[name]
    for _, axis in ipairs(cube.axes) do
      for i = 1, orders.grows(axis) and accepts(axis) and #attachments.owners(cube) or 0 do
        M.list(reading, attachments.owners(cube)[i], axis)
      end
    end
  end
end

---A name that no stored member has may be a live one's.
---@param reading cuboid.LiveReading
---@param message string why the call failed
function M.learn_from(reading, message)
  M.list_all(reading, function(axis)
    for _, pattern in ipairs(UNKNOWN_NAMES) do
      if message:find(pattern:format(check.quote(axis.name)), 1, true) then return true end
    end
    for _, field in ipairs(axis.fields) do
      if field.attribute and message:find(check.quote(field.name) .. NO_TEXT_YET, 1, true) then return true end
    end
    return false
  end)
  if not message:find(WITHOUT_FACTS, 1, true) then return end
  for cube in pairs(reading.parents) do
    for _, owner in ipairs(attachments.owners(cube)) do
      M.touch(reading, cube, owner)
    end
  end
end

return M
