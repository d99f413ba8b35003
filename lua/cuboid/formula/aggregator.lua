---Aggregators: the ways to reduce many values to one, as a measure's `aggregate` or as a step's operator.
local check = require "cuboid.schema.check"
local formula = require "cuboid.formula"
local trees = require "cuboid.formula.tree"

local M = {}

---One thing that a cell keeps of its values, such that cells can be merged.
---@class cuboid.Part
---@field reduce "sum"|"count"|"min"|"max"
---@field input cuboid.Tree? a formula in `x`; nil for the value itself
---@field signed boolean?

---It has parts, or else it needs all the values at once: for `reduce`, in C, or for `call`.
---@class cuboid.Aggregator
---@field temporary boolean?
---@field is_library boolean?
---@field name string
---@field parts cuboid.Part[]?
---@field finish cuboid.Tree? a formula in which "1" is the first part; nil where that is the result
---@field reduce string?
---@field call function?
---@field definition any

---An aggregator, applied to one column.
---@class cuboid.Recipe
---@field inputs { name: string, expression: core.Expression }[] columns to compute beside the values
---@field from_values cuboid.Reduction[]
---@field from_cells cuboid.Reduction[]
---@field signed string[]
---@field finish core.Expression?

local X = trees.name "x"
local IS_TRUE = trees.of("if", X, trees.of("~=", X, 0))

---@type table<string, cuboid.Aggregator>
M.BUILT_IN = {
  sum = { name = "sum", parts = { { reduce = "sum", signed = true } } },
  count = { name = "count", parts = { { reduce = "sum" } } },
  min = { name = "min", parts = { { reduce = "min" } } },
  max = { name = "max", parts = { { reduce = "max" } } },
  avg = { name = "avg", parts = { { reduce = "sum" }, { reduce = "count" } }, finish = trees.of("/", "1", "2") },
  any = { name = "any", parts = { { reduce = "max", input = IS_TRUE } } },
  all = { name = "all", parts = { { reduce = "min", input = IS_TRUE } } },
  distinct = { name = "distinct", reduce = "distinct" },
  stddev = { name = "stddev", reduce = "stddev" },
  median = { name = "median", reduce = "percentile" },
  percentile = { name = "percentile", reduce = "percentile" },
  mode = { name = "mode", reduce = "mode" },
}

local REDUCING = { sum = true, count = true, avg = true, min = true, max = true }

---@param node cuboid.Tree
---@return boolean
local function is_reducing(node) return node.op == "call" and REDUCING[node.name] and #node == 1 or false end

---@param argument cuboid.Tree
---@param title string
---@return cuboid.Tree?
local function input_of(argument, title)
  trees.rewrite(argument, function(node)
    if is_reducing(node) then
      check.fail("%s has %s(...) inside another aggregate; they do not nest", title, node.name)
    end
    if node.op == "name" and node.name ~= "x" then
      check.fail("%s reads %s; its values are called x", title, check.quote(node.name))
    end
  end)
  return argument.op ~= "name" and trees.of("if", X, argument) or nil
end

---@param name string
---@param text string
---@param title string
---@return cuboid.Aggregator
local function from_formula(name, text, title)
  local parts = { { reduce = "count" } }
  local function part(reduce, input)
    if reduce == "count" and not input then return trees.name "1" end
    parts[#parts + 1] = { reduce = reduce, input = input }
    return trees.name(tostring(#parts))
  end
  local finish = trees.rewrite(formula.parse(text, title), function(node)
    if node.op == "name" then
      check.fail("%s reads %s outside sum, count, min, max or avg; write, say, sum(x)", title, check.quote(node.name))
    end
    if not is_reducing(node) then return nil end
    local input = input_of(node[1], title)
    if node.name == "avg" then return trees.of("/", part("sum", input), part("count", input)) end
    return node.name == "count" and trees.of("or", part("count", input), 0) or part(node.name, input)
  end)
  return { name = name, parts = parts, finish = trees.of("if", "1", finish), definition = text }
end

---@param engine core.Engine
---@param aggregator cuboid.Aggregator one that has parts
---@param column string holds the values, and at last the result
---@return cuboid.Recipe
function M.recipe(engine, aggregator, column)
  local recipe, title =
    { inputs = {}, from_values = {}, from_cells = {}, signed = {} }, "aggregator " .. check.quote(aggregator.name)
  local function column_of(part) return aggregator.finish and column .. "\1" .. part or column end
  for i, part in ipairs(aggregator.parts) do
    local name, input = column_of(i), part.input and column .. "\1input" .. i
    if input then
      local expression = formula.compile(engine, trees.rename(part.input, function() return column end), title)
      table.insert(recipe.inputs, { name = input, expression = expression })
    end
    recipe.from_values[i] = { name = name, column = input or column, reduce = part.reduce }
    recipe.from_cells[i] = { name = name, column = name, reduce = part.reduce == "count" and "sum" or part.reduce }
    if part.signed then table.insert(recipe.signed, name) end
  end
  recipe.finish = aggregator.finish and formula.compile(engine, trees.rename(aggregator.finish, column_of), title)
  return recipe
end

---@param recipe cuboid.Recipe
---@param frame core.Frame
---@return core.Frame frame with the recipe's inputs
function M.with_inputs(recipe, frame)
  for _, input in ipairs(recipe.inputs) do
    frame = frame:compute(input.name, input.expression)
  end
  return frame
end

---@param engine core.Engine
---@param name string
---@param definition string|function
---@return cuboid.Aggregator
function M.define(engine, name, definition)
  local title = "aggregator " .. check.quote(name)
  check.type(definition, "string|function", "the definition of " .. title)
  if type(definition) == "function" then return { name = name, call = definition, definition = definition } end
  local aggregator = from_formula(name, definition, title)
  M.recipe(engine, aggregator, "x") -- so that an unknown function is refused now
  return aggregator
end

return M
