---One measure's cells on their way from the leaves to the members that a query asks for. Built-in plans and users'
---plans are programs of these operations. Sums are put off until something needs the cells, so they happen in the scan.
local ascent = require "cuboid.plan.ascent"
local cells = require "cuboid.plan.cells"
local operators = require "cuboid.plan.operators"
local steps = require "cuboid.plan.step"

local M = {}

local VALUE = operators.VALUE
local SUM = { { name = VALUE, column = VALUE, reduce = "sum" } }

---What the flows of one measure at one total share.
---@class cuboid.Course
---@field query cuboid.Query
---@field wanted cuboid.Field[]
---@field sums fun(pending: table<cuboid.Axis, boolean>, held: cuboid.Field[]): core.Frame the measure, summed
---@field measure_at fun(name: string, held: cuboid.Field[]): core.Frame any measure, by its own aggregation
---@field target string[]? what a plan that is a function gets as `to`
---@field kept table<string, true>? the dimensions after whose roll-up that function did more than sum
---@field is_inspected boolean? it has counted or listed some cells

---@class cuboid.Flow
---@field course cuboid.Course
---@field pending table<cuboid.Axis, boolean> the dimensions that are still at their leaves
---@field frame core.Frame? nil until it is needed

---@param cube cuboid.Cube
---@param wanted cuboid.Field[]
---@param pending table<cuboid.Axis, boolean>
---@return cuboid.Field[] the columns of members, with these dimensions still at their leaves
function M.fields_with(cube, wanted, pending)
  local held = {}
  for _, axis in ipairs(cube.axes) do
    if pending[axis] then held[#held + 1] = axis.leaf end
  end
  for _, field in ipairs(wanted) do
    if not pending[field.axis] then held[#held + 1] = field end
  end
  return held
end

---@param flow cuboid.Flow
---@return cuboid.Field[]
function M.fields(flow) return M.fields_with(flow.course.query.cube, flow.course.wanted, flow.pending) end

---@param course cuboid.Course
---@return cuboid.Flow
function M.start(course)
  local pending = {}
  for _, axis in ipairs(course.query.cube.axes) do
    pending[axis] = true
  end
  return { course = course, pending = pending }
end

---@param flow cuboid.Flow
---@return core.Frame
function M.frame(flow)
  flow.frame = flow.frame or flow.course.sums(flow.pending, M.fields(flow))
  return flow.frame
end

---@param flow cuboid.Flow
---@param name string
---@param column string
---@return core.Frame frame another measure, at the coordinates of the flow's cells
function M.measure(flow, name, column)
  local held = M.fields(flow)
  return cells.renamed(flow.course.measure_at(name, held), held, name, column)
end

---@param flow cuboid.Flow
---@param is_taken fun(axis: cuboid.Axis): boolean
---@return cuboid.Flow
local function without(flow, is_taken)
  local pending = {}
  for axis in pairs(flow.pending) do
    pending[axis] = not is_taken(axis) or nil
  end
  return { course = flow.course, pending = pending }
end

---@param flow cuboid.Flow
---@param is_taken fun(axis: cuboid.Axis): boolean
---@return cuboid.Flow
function M.sum(flow, is_taken)
  local summed, query = without(flow, is_taken), flow.course.query
  if not flow.frame then return summed end
  local rows, held = { frame = flow.frame, fields = M.fields(flow) }, M.fields(summed)
  if #rows.fields == #held and cells.can_give(held, rows.fields) then
    summed.frame = cells.frame_with(rows, held)
    return summed
  end
  for _, axis in ipairs(query.cube.axes) do
    if flow.pending[axis] and ascent.is_needed(axis, held) then
      rows = ascent.carry(query, rows, axis, held, { VALUE })
    end
  end
  summed.frame = cells.frame_with(cells.group(query.cube.engine, rows, held, SUM), held)
  return summed
end

---@param flow cuboid.Flow
---@param axis cuboid.Axis one that is pending
---@param its_steps cuboid.Step[]
---@return cuboid.Flow
function M.roll_up(flow, axis, its_steps)
  local course, first = flow.course, its_steps[1]
  local function is_taken(other) return other == axis end
  local only_sums = first.operator == "sum" and not first.weight and not first.where
  if only_sums or steps.is_idle(course.query, axis, course.wanted) then return M.sum(flow, is_taken) end
  local rolled = without(flow, is_taken)
  local rollup = { query = course.query, axis = axis, own = {}, others = {} }
  for _, field in ipairs(M.fields(rolled)) do
    table.insert(field.axis == axis and rollup.own or rollup.others, field)
  end
  function rollup.measure_at(name, column) return M.measure(flow, name, column) end
  rolled.frame = steps.roll_up(rollup, cells.renamed(M.frame(flow), M.fields(flow), VALUE, VALUE), its_steps)
  return rolled
end

---@param flow cuboid.Flow
---@param stages cuboid.Stage[]
---@return cuboid.Flow
function M.follow(flow, stages)
  local staged = {}
  for _, stage in ipairs(stages) do
    staged[stage.axis or stage] = true
  end
  for _, stage in ipairs(stages) do
    flow = stage.axis and M.roll_up(flow, stage.axis, stage.steps)
      or M.sum(flow, function(axis) return not staged[axis] end)
  end
  return flow
end

return M
