---Summaries of a source's rows that are kept in the workspace. They answer as of the moment when they were pulled.
local check = require "cuboid.schema.check"
local derived = require "cuboid.plan.derived"
local fields = require "cuboid.schema.field"
local members = require "cuboid.write.live.members"
local orders = require "cuboid.write.live.orders"
local segment_lists = require "cuboid.plan.segments"
local sources = require "cuboid.plan.source"
local summaries = require "cuboid.plan.summary"

local M = {}

---@class cuboid.Pulled
---@field fields string[]
---@field measures string[]
---@field segments core.Frame[]
---@field rows integer
---@field bytes integer
---@field time integer when it was pulled
---@field dimensions table<string, { count: integer, moves: integer, leaves: integer, parents: integer[] }> then

---@param cube cuboid.Cube
---@param names string[]
---@return cuboid.Field[]
function M.fields_named(cube, names)
  local list = {}
  for i, name in ipairs(names) do
    list[i] = fields.named(cube, name)
  end
  return summaries.fields_for(cube, list)
end

---@param cube cuboid.Cube
---@param pulled cuboid.Pulled
---@return boolean false once the cube has been defined without one of them
function M.has_fields(cube, pulled)
  for _, name in ipairs(pulled.fields) do
    if not cube.field_named[name] then return false end
  end
  return true
end

---@param saved cuboid.SavedAttachment
---@param pulled cuboid.Pulled
---@return { fields: string[], rows: integer, bytes: integer, pulled: integer, source: string }
function M.described(saved, pulled)
  local names = segment_lists.joined(pulled.fields, {})
  return { fields = names, rows = pulled.rows, bytes = pulled.bytes, pulled = pulled.time, source = saved.name }
end

---@param reading cuboid.LiveReading
---@param owner cuboid.Attachment
---@param held cuboid.Field[]
---@return table
local function dimensions_now(reading, owner, held)
  local dimensions = {}
  for _, axis in ipairs(owner.cube.axes) do
    local is_held = false
    for _, field in ipairs(held) do
      is_held = is_held or field.axis == axis
    end
    local parents, outline =
      is_held and members.parents_with_facts(reading, owner.cube, owner, axis), axis.dimension.outline
    if is_held or owner.covers[axis] then
      dimensions[axis.name] = { count = #outline, moves = outline:moves(), parents = parents or {} }
      dimensions[axis.name].leaves = #derived.leaves_at(axis.dimension, axis.grain)
    end
  end
  return dimensions
end

---@param reading cuboid.LiveReading
---@param owner cuboid.Attachment
---@param held cuboid.Field[]
---@param read fun(needs: cuboid.AxisNeed[], measures: cuboid.Measure[]): core.Frame
---@return cuboid.Pulled? pulled nil where no measure can be summarised
function M.new(reading, owner, held, read)
  local cube, measures, time = owner.cube, {}, os.time()
  for _, measure in ipairs(owner.measures) do
    measures[#measures + 1] = owner.serves[measure] and (measure.aggregator.parts or measure.of) and measure or nil
  end
  if not measures[1] then return nil end
  local dimensions, needs = dimensions_now(reading, owner, held), orders.needs(owner, {})
  local frame = needs and read(needs, measures)
  local segments = frame and (held[1] and segment_lists.of_frame(cube, frame, held) or { frame }) or {}
  local pulled = derived.size_of(segments) --[[@as table]]
  pulled.fields, pulled.measures, pulled.segments = check.names(held), check.names(measures), segments
  pulled.time, pulled.dimensions = time, dimensions
  return pulled
end

---Its facts are then on a parent's own leaf, which the summary does not list.
---@param axis cuboid.Axis
---@param was { count: integer, leaves: integer }
---@return boolean whether a leaf has since become a parent
local function has_lost_a_leaf(axis, was)
  local outline, added = axis.dimension.outline, {}
  for id = was.count, #outline - 1 do
    added[#added + 1] = id
  end
  return added[1] ~= nil and #(derived.leaves_at(axis.dimension, axis.grain) - outline:exactly(added)) ~= was.leaves
end

---@param cube cuboid.Cube
---@param pulled cuboid.Pulled
---@param measures cuboid.Measure[]
---@return boolean
local function is_of_use(cube, pulled, measures)
  if not M.has_fields(cube, pulled) then return false end
  for name, was in pairs(pulled.dimensions) do
    local outline = cube.workspace.dimensions[name].outline
    if #outline < was.count or outline:moves() ~= was.moves then return false end
    if has_lost_a_leaf(cube.axes[check.index_of(cube.axes, name)], was) then return false end
  end
  local has = {}
  for _, name in ipairs(pulled.measures) do
    has[name] = true
  end
  for _, measure in ipairs(measures) do
    if not has[measure.name] then return false end
  end
  return true
end

---@param owner cuboid.Attachment
---@param axis cuboid.Axis
---@return cuboid.Pulled? one that knows which of the dimension's parents have facts
function M.holding(owner, axis)
  for _, pulled in ipairs(owner.saved.pulled or {}) do
    for _, name in ipairs(is_of_use(owner.cube, pulled, {}) and pulled.fields or {}) do
      if owner.cube.field_named[name].axis == axis then return pulled end
    end
  end
  return nil
end

---The smallest that can answer.
---@param owner cuboid.Attachment
---@param query cuboid.Query
---@param wanted cuboid.Field[]
---@param measures cuboid.Measure[]
---@return cuboid.Cells?
---@return cuboid.Pulled?
function M.choose(owner, query, wanted, measures)
  local cube = owner.cube
  for _, pulled in ipairs(owner.saved.pulled or {}) do
    local held = is_of_use(cube, pulled, measures) and M.fields_named(cube, pulled.fields)
    local function leaves_of(axis)
      local parents = axis.dimension.outline:exactly(pulled.dimensions[axis.name].parents)
      return derived.leaves_at(axis.dimension, axis.grain) | parents
    end
    -- A dimension that has since been given signs needs its members.
    local filters = held
      and #held == #pulled.fields
      and sources.filters_for(query, { leaves_of = leaves_of }, { fields = held }, wanted)
    if filters then
      return { frame = pulled.segments, fields = held, filters = filters, title = "a pulled summary" }, pulled
    end
  end
  return nil
end

return M
