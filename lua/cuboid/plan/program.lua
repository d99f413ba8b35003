---Plans that are Lua functions, and the frames that they work with.
local cells = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local data = require "cuboid.schema.data"
local flows = require "cuboid.plan.flow"
local formula = require "cuboid.formula"
local operators = require "cuboid.plan.operators"
local plans = require "cuboid.schema.plan"
local measures = require "cuboid.schema.measure"
local trees = require "cuboid.formula.tree"
local where = require "cuboid.plan.where"

local M = {}

local VALUE, OTHER = operators.VALUE, "\1other"
local FLOW = {}

---@class cuboid.Frame
local Frame = {}
local metatable = { __name = "cuboid.cells", __index = Frame }

---@param flow cuboid.Flow
---@param frame core.Frame?
---@return cuboid.Frame
local function wrap(flow, frame)
  return setmetatable(
    { [FLOW] = frame and { course = flow.course, pending = flow.pending, frame = frame } or flow },
    metatable
  )
end

---@param value any
---@return cuboid.Flow
local function flow_of(value)
  if getmetatable(value) ~= metatable then
    check.fail("expected a plan's cells, not %s; call their methods with a colon", check.quote(value))
  end
  return value[FLOW]
end

---@param flow cuboid.Flow
---@param frame core.Frame
---@param text string
---@return core.Frame frame with each measure that the formula reads
---@return core.Expression
local function prepare_formula(flow, frame, text)
  local cube, names = flow.course.query.cube, check.names(flows.fields(flow))
  local tree = trees.rename(formula.parse(text, "a plan's formula"), function(name)
    if name == "value" or name == "other" and frame:has(OTHER) then return name == "value" and VALUE or OTHER end
    local column = "\1" .. measures.named(cube, name).name .. "\1"
    if not frame:has(column) then frame = frame:join(flows.measure(flow, name, column), names, "left") end
    return column
  end)
  return frame, formula.compile(cube.engine, tree, "a plan's formula")
end

---Portions of the dimensions that are rolled up by now would no longer add up.
---@param flow cuboid.Flow
local function note_more_than_sum(flow)
  for _, axis in ipairs(flow.course.query.cube.axes) do
    if not flow.pending[axis] then flow.course.kept[axis.name] = true end
  end
end

---@param flow cuboid.Flow
---@param frame core.Frame
---@return cuboid.Frame those of its cells that have a value
local function filled(flow, frame)
  note_more_than_sum(flow)
  return wrap(flow, cells.renamed(frame, flows.fields(flow), VALUE, VALUE):filled { VALUE })
end

---Takes one dimension to the members asked for, by a step. With no dimension, sums all that are still at their leaves.
---@param to table the second argument of the plan
---@param dimension string|string[]|nil several are summed
---@param operator string? default: "sum"
---@param options table? those of a step
---@return cuboid.Frame
function Frame:rollup(to, dimension, operator, options)
  local flow = flow_of(self)
  local cube = flow.course.query.cube
  if not data.equal(to, flow.course.target) then
    check.fail "cells:rollup takes the plan's second argument first, as in cells:rollup(to, ...)"
  end
  if dimension == nil then
    return wrap(flows.sum(flow, function() return true end))
  end
  for _, name in ipairs(check.list(dimension, "cells:rollup")) do
    local written = { name, operator or "sum" }
    for option, value in pairs(options or {}) do
      written[option] = value
    end
    local axis, step = plans.step(cube, written, "cells:rollup")
    if not flow.pending[axis] then
      check.fail("%s is not a dimension that is still at its leaves; roll each up once", check.quote(name))
    end
    plans.check_where(cube, step, function(other) return other ~= axis and flow.pending[other] end, "cells:rollup")
    flow = flows.roll_up(flow, axis --[[@as cuboid.Axis]], { step })
    if step.operator ~= "sum" or next(options or {}) then note_more_than_sum(flow) end
  end
  return wrap(flow)
end

---@param text string a formula over `value` and the cube's measures
---@return cuboid.Frame
function Frame:compute(text)
  local flow = flow_of(self)
  local frame, expression = prepare_formula(flow, flows.frame(flow), text)
  return filled(flow, frame:compute(VALUE, expression))
end

---@param text string a formula over `value` and the cube's measures
---@return cuboid.Frame
function Frame:filter(text)
  local flow = flow_of(self)
  local frame, expression = prepare_formula(flow, flows.frame(flow), text)
  return filled(flow, frame:filter(expression))
end

---@param slice table a `where`, on dimensions that are still at their leaves
---@return cuboid.Frame selected
---@return cuboid.Frame others
function Frame:select(slice)
  local flow = flow_of(self)
  local cube = flow.course.query.cube
  local scopes = where.resolve(cube, slice)
  plans.check_where(
    cube,
    { operator = "sum", where = slice },
    function(axis) return flow.pending[axis] end,
    "cells:select"
  )
  local selected, others = flows.frame(flow):split(scopes)
  return wrap(flow, selected), wrap(flow, others)
end

---@param other cuboid.Frame with the same dimensions rolled up
---@param text string a formula over `value`, `other` and the cube's measures, for each cell that either has
---@return cuboid.Frame
function Frame:combine(other, text)
  local flow, second = flow_of(self), flow_of(other)
  local cube, held = flow.course.query.cube, flows.fields(flow)
  for _, axis in ipairs(cube.axes) do
    if flow.course ~= second.course or flow.pending[axis] ~= second.pending[axis] then
      check.fail(
        "cells:combine needs cells with the same dimensions rolled up, and these differ in %s",
        check.quote(axis.name)
      )
    end
  end
  local both = cells.align(
    cube.engine,
    { flows.frame(flow), cells.renamed(flows.frame(second), held, VALUE, OTHER) },
    held,
    { VALUE, OTHER }
  )
  local frame, expression = prepare_formula(flow, both, text)
  return filled(flow, frame:compute(VALUE, expression))
end

---For looking at: the key of each field, and `value`.
---@return table[]
function Frame:records()
  local flow = flow_of(self)
  local held = flows.fields(flow)
  flow.course.is_inspected = true
  local frame = cells.renamed(flows.frame(flow), held, VALUE, "value"):sort(cells.order_keys(held))
  return core.grid_records({ frame = frame, rows = cells.labelled(held), columns = {}, measures = { "value" } }, false)
end

function metatable.__len(self)
  self[FLOW].course.is_inspected = true
  return #flows.frame(self[FLOW])
end

---@param plan function
---@param flow cuboid.Flow
---@param owner string
---@return cuboid.Flow
function M.run(plan, flow, owner)
  flow.course.target, flow.course.kept = check.names(flow.course.wanted), {}
  local result = plan(wrap(flow), flow.course.target)
  if getmetatable(result) ~= metatable or result[FLOW].course ~= flow.course then
    check.fail("the plan of %s must return cells made from its first argument, not %s", owner, check.quote(result))
  end
  return result[FLOW]
end

return M
