---Builds an index on a dimension once the scans that it would have saved have cost as much as building it.
local core = require "cuboid.core"
local derived = require "cuboid.plan.derived"

local M = {}

local SCANS_PER_BUILD = 24
local SELECTIVE = 1 / 64
local SHARES_OF_BUDGET = 4
local SERVED = 8 -- the sort order serves a selection that reads no more than this many times its share

---@class cuboid.Index
---@field wasted integer rows
---@field segments core.Frame[]? those that it was last built for
---@field bytes integer?

---@param cube cuboid.Cube
---@param axis cuboid.Axis
---@return cuboid.Index
local function index_of(cube, axis)
  cube.indexes[axis] = cube.indexes[axis] or { wasted = 0 }
  return cube.indexes[axis]
end

---@param segments core.Frame[]
---@return integer
local function rows_in(segments)
  return derived.keep(segments, "size", function() return derived.size_of(segments) end).rows
end

---@param cube cuboid.Cube
---@param index cuboid.Index
---@return integer? bytes of a file's budget that the other indexes leave it
local function room_for(cube, index)
  local room = cube.workspace.gate and cube.workspace.gate.budget
  room = room and room // SHARES_OF_BUDGET
  for _, other in pairs(room and cube.workspace.cubes or {}) do
    for _, theirs in pairs(other.indexes) do
      room = room - (theirs ~= index and theirs.bytes or 0)
    end
  end
  return room and math.max(room, 0)
end

---Only segments that have no index yet are read. Those for which there is no room are scanned as before.
---@param cube cuboid.Cube
---@param axis cuboid.Axis
---@param segments core.Frame[]
---@return integer bytes
function M.build(cube, axis, segments)
  local index = index_of(cube, axis)
  if index.segments ~= segments then
    index.bytes = core.index(cube.engine, segments, axis.name, room_for(cube, index))
    index.segments = segments
  end
  return index.bytes
end

---Brings the indexes that a scan could use up to date.
---@param cube cuboid.Cube
---@param segments core.Frame[] those that it will read
---@param scopes cuboid.Scopes
---@return fun(counts: table)? after_scan nil where no index could help
function M.watch(cube, segments, scopes)
  local shares
  for _, scope in ipairs(scopes) do
    local share = #scope.selection / #scope.axis.dimension.outline
    if share <= SELECTIVE then
      local index = index_of(cube, scope.axis)
      if index.segments or index.wasted > SCANS_PER_BUILD * rows_in(segments) then
        M.build(cube, scope.axis, segments)
      else
        shares = shares or {}
        shares[index] = share
      end
    end
  end
  return shares
    and function(counts)
      for index, share in pairs(shares) do
        index.wasted = index.wasted + math.max(0, counts.rows_read - math.floor(SERVED * share * rows_in(segments)))
      end
    end
end

return M
