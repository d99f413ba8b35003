---The methods of a spread. Each is a Lua function that gives the leaves of a slice a shape, with the means that users'
---own methods have.
local cells = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local derived = require "cuboid.plan.derived"
local formula = require "cuboid.formula"
local layers = require "cuboid.plan.layer"
local trees = require "cuboid.formula.tree"
local writes = require "cuboid.write.cells"

local M = {}

local MOST_FILLED = 50000000
local VALUE, PERIOD, PARENT, SHARE = layers.VALUE, "\1period", "\1parent", "\1share"

---@class cuboid.Slice
---@field cube cuboid.Cube
---@field scopes cuboid.Scopes
---@field current_cells core.Frame
local Leaves = { __name = "cuboid.leaves" }
Leaves.__index = Leaves

---@class cuboid.Shape
---@field slice cuboid.Slice
---@field frame core.Frame
local Shape = { __name = "cuboid.shape" }
Shape.__index = Shape

---@param slice cuboid.Slice
---@param frame core.Frame
---@return cuboid.Shape
local function shape_of(slice, frame) return setmetatable({ slice = slice, frame = frame:filled { VALUE } }, Shape) end

---@return cuboid.Shape the measure's values
function Leaves:current() return shape_of(self, self.current_cells) end

---@param text string
---@return cuboid.Shape a formula's values at the leaves
function Leaves:formula(text) return shape_of(self, writes.evaluate(self.cube, self.scopes, text, "the basis")) end

---Each leaf's part of the dimension, where every parent is split evenly among its children.
---@param cube cuboid.Cube
---@param axis cuboid.Axis
---@param leaves core.Frame
---@return core.Frame frame with SHARE: how many such parts make the whole
local function stepwise_parts(cube, axis, leaves)
  local depths = derived.by_depths(axis.dimension, axis.dimension.definition.levels[axis.grain].home)
  leaves = layers.compute(cube, leaves, SHARE, trees.number(1))
  for depth, grouping in ipairs(depths) do
    local parent = depth > 1 and { { column = axis.name, name = PARENT, grouping = depths[depth - 1] } } or {}
    local children = { name = VALUE, reduce = "distinct", of = { column = axis.name, grouping = grouping } }
    local counts = core.group(cube.engine, leaves, parent, { children })
    leaves = (depth > 1 and leaves:map(PARENT, axis.name, depths[depth - 1]) or leaves):join(
      counts,
      check.names(parent),
      "left"
    )
    leaves = layers.compute(cube, leaves, SHARE, trees.of("*", SHARE, VALUE))
  end
  return leaves:project { axis.name, SHARE }
end

---@param stepwise boolean? split each parent evenly among its children, rather than give each leaf 1
---@return cuboid.Shape
function Leaves:every(stepwise)
  local cube, parts, count = self.cube, {}, 1.0
  for i, axis in ipairs(cube.axes) do
    parts[i] = writes.leaves(cube, axis, self.scopes[axis]):frame(axis.name)
    count = count * #parts[i]
  end
  if count > MOST_FILLED then
    check.fail(
      "the spread would fill %.0f cells, and the limit is %d; select fewer members, or give a basis",
      count,
      MOST_FILLED
    )
  end
  local frame = layers.compute(cube, core.frame(cube.engine, count > 0 and 1 or 0), VALUE, trees.number(1))
  for i, axis in ipairs(cube.axes) do
    frame = frame:join(stepwise and stepwise_parts(cube, axis, parts[i]) or parts[i], {}, "every")
    if stepwise then frame = layers.compute(cube, frame, VALUE, trees.of("/", VALUE, SHARE)) end
  end
  return shape_of(self, frame)
end

---@param shape cuboid.Shape
---@param text string
---@return core.Frame
---@return core.Expression
local function prepared(shape, text)
  local cube, frame = shape.slice.cube, shape.frame
  local tree = trees.rewrite(formula.parse(text, "a spread's formula"), function(node)
    if node.op ~= "name" then return nil end
    if check.choice(node.name, { "value", "period", "periods" }, "a name in a spread's formula") == "value" then
      return trees.name(VALUE)
    end
    local axis = cube.axes[1]
    for i = #cube.axes, 1, -1 do
      axis = cube.axes[i].dimension.definition.time and cube.axes[i] or axis
    end
    if not axis.dimension.definition.time then
      check.fail("this method spreads along a calendar, and %s has none", cube.title)
    end
    -- A parent's own leaf is no period, and has a shape only where nothing else is selected.
    local leaves = writes.leaves(cube, axis, shape.slice.scopes[axis])
    local real = leaves & derived.leaves_at(axis.dimension, axis.grain)
    local periods = (#real > 0 and real or leaves):frame(axis.name):sort { cells.order_key(axis.leaf) }
    frame = frame:join(periods:numbered(PERIOD), { axis.name }, "inner")
    return node.name == "period" and trees.of("+", PERIOD, 1) or trees.number(#periods)
  end)
  return frame, formula.compile(cube.engine, tree, "a spread's formula")
end

---@param text string over `value`, `period` and `periods`
---@return cuboid.Shape
function Shape:compute(text)
  local frame, expression = prepared(self, text)
  return shape_of(self.slice, frame:compute(VALUE, expression))
end

---@param text string over `value`, `period` and `periods`
---@return cuboid.Shape
function Shape:filter(text)
  local frame, expression = prepared(self, text)
  return shape_of(self.slice, frame:filter(expression))
end

---@param options table
---@param name string
---@return string
local function number_option(options, name)
  writes.check_number(
    options[name],
    ("option %s of the method %s"):format(check.quote(name), check.quote(options.method))
  )
  return "(" .. writes.constant(options[name]).text .. ")"
end

---@class cuboid.SpreadMethod
---@field options table<string, string>
---@field shape fun(leaves: cuboid.Slice, options: table): cuboid.Shape

---@type table<string, cuboid.SpreadMethod>
M.BUILT_IN = {
  proportional = {
    options = { basis = "string" },
    shape = function(leaves, options) return options.basis and leaves:formula(options.basis) or leaves:current() end,
  },
  even = {
    options = { stepwise = "boolean" },
    shape = function(leaves, options) return leaves:every(options.stepwise) end,
  },
  ["repeat"] = { options = {}, shape = function(leaves) return leaves:every() end },
  first = { options = {}, shape = function(leaves) return leaves:every():filter "period == 1" end },
  last = { options = {}, shape = function(leaves) return leaves:every():filter "period == periods" end },
  linear = {
    options = { ratio = "number" },
    shape = function(leaves, options)
      local ratio = options.ratio and number_option(options, "ratio") or "periods"
      return leaves:every():compute(("max(periods - 1, 1) + (%s - 1) * (period - 1)"):format(ratio))
    end,
  },
  growth = {
    options = { rate = "number" },
    shape = function(leaves, options)
      return leaves:every():compute(("(1 + %s) ^ (period - 1)"):format(number_option(options, "rate")))
    end,
  },
}

---@param slice cuboid.Slice
---@param method function
---@param options table
---@return core.Frame frame the leaves and VALUE
function M.of(slice, method, options)
  local shape = method(setmetatable(slice, Leaves), options)
  if getmetatable(shape) ~= Shape or shape.slice ~= slice then
    check.fail(
      "the method %s must return a shape of its first argument, such as leaves:every()",
      check.quote(options.method)
    )
  end
  return shape.frame:project(layers.columns(slice.cube, VALUE))
end

---@param workspace cuboid.Shared
---@param name string
---@param method function
---@param options { temporary: boolean? }?
function M.register(workspace, name, method, options)
  local title, former = "the method " .. check.quote(check.name(name, "a method")), workspace.spread_methods[name]
  local temporary = check.options(options, { temporary = "boolean" }, title).temporary
  check.type(method, "function", title)
  if M.BUILT_IN[name] then check.fail("%s is built in; choose another name", title) end
  if former and former.definition ~= method then
    check.fail("%s is already defined in another way; choose another name", title)
  end
  workspace.spread_methods[name] = former
    or { definition = method, temporary = workspace.will_define(title, temporary, method) }
end

return M
