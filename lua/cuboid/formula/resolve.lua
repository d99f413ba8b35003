---Finds what the names in a formula mean. Besides arithmetic, a resolved tree has these nodes, called terms:
---  measure    name
---  member     name; in the formula of a calculated member
---  attribute  field, and perhaps the text that it is compared with, which makes it 1 or 0
---  at         its operand in `cube`, at the coordinates `where` and `lookups`
---  shift, window, above, standing   see comparisons.lua
---  apply      a Lua function, `call`, of its operands
---Any node may have `rate`: it is the rate of a `convert`, which must have a value, and messages call it that.
local check = require "cuboid.schema.check"
local comparisons = require "cuboid.formula.comparisons"
local coordinates = require "cuboid.formula.coordinates"
local postfix = require "cuboid.formula.postfix"
local trees = require "cuboid.formula.tree"

local M = {}

local MOST_EXPANDED = 100000

---@class cuboid.Func
---@field definition any
---@field serial integer? its place in the order of definition
---@field temporary boolean?
---@field call function?
---@field parameters string[]?
---@field tree cuboid.Tree?

---@class cuboid.Resolver
---@field workspace cuboid.Shared
---@field cube cuboid.Cube? nil in the formula of a member
---@field name fun(name: string): cuboid.Tree
---@field what string
---@field size integer

local resolve

---@param workspace cuboid.Shared
---@return string[]
local function function_names(workspace)
  local names = check.sorted_keys(workspace.functions)
  names[#names + 1] = "convert"
  table.move(comparisons.NAMES, 1, #comparisons.NAMES, #names + 1, names)
  return table.move(postfix.NAMES, 1, #postfix.NAMES, #names + 1, names)
end

---@param resolver cuboid.Resolver
---@param node cuboid.Tree
---@return cuboid.Tree
local function conversion(resolver, node)
  if #node ~= 2 then check.fail("%s: convert takes an amount and a rate, not %d arguments", resolver.what, #node) end
  local amount, rate = resolve(resolver, node[1]), resolve(resolver, node[2])
  local name = rate.source or rate.op == "measure" and rate.name
  rate.rate = rate.op ~= "number" and (name and "the rate " .. name or "the rate of convert") or nil
  return trees.of("*", amount, rate)
end

---@param resolver cuboid.Resolver
local function count_part(resolver)
  resolver.size = resolver.size + 1
  if resolver.size > MOST_EXPANDED then
    check.fail(
      "%s has more than %d parts once its functions are spelt out; use a measure for what repeats",
      resolver.what,
      MOST_EXPANDED
    )
  end
end

---@param resolver cuboid.Resolver
---@param node cuboid.Tree
---@return cuboid.Tree?
local function call(resolver, node)
  if node.name == "convert" then return conversion(resolver, node) end
  local func = resolver.workspace.functions[node.name]
  if comparisons.has(node.name) then
    if not resolver.cube then
      check.fail("%s cannot use %s; put that in a measure's formula", resolver.what, node.name)
    end
    local size_before = resolver.size
    local tree = comparisons.resolve(
      resolver.cube,
      node,
      function(operand) return resolve(resolver, operand) end,
      resolver.what
    )
    -- Some, such as change, hold their operand several times, which multiplies as they nest.
    resolver.size = size_before
    trees.rewrite(tree, function() count_part(resolver) end)
    return tree
  end
  if not func then
    if postfix.is_function(node.name) then return nil end
    check.fail(
      "%s: there is no function %s; %s",
      resolver.what,
      check.quote(node.name),
      check.suggest(node.name, function_names(resolver.workspace))
    )
  end
  if func.call then
    local apply = { op = "apply", call = func.call, name = "function " .. check.quote(node.name) }
    for i, operand in ipairs(node) do
      apply[i] = resolve(resolver, operand)
    end
    return apply
  end
  if #node ~= #func.parameters then
    check.fail("%s: %s takes %d arguments, not %d", resolver.what, node.name, #func.parameters, #node)
  end
  return resolve(
    resolver,
    trees.rewrite(func.tree, function(inner) return inner.op == "name" and node[func.parameters[inner.name]] or nil end)
  )
end

---@param resolver cuboid.Resolver
---@param node cuboid.Tree
---@return cuboid.Tree?
local function compared_with_text(resolver, node)
  local text, other = node[1], node[2]
  if text.op ~= "text" then
    text, other = other, text
  end
  local attribute = text.op == "text" and coordinates.attribute_of(resolver, other)
  return attribute
      and trees.of(node.op, { op = "attribute", field = attribute, text = text.text, source = other.source }, 1)
    or nil
end

---@param resolver cuboid.Resolver
---@param tree cuboid.Tree
---@return cuboid.Tree
function resolve(resolver, tree)
  return trees.rewrite(tree, function(node)
    count_part(resolver)
    if node.op == "name" then return resolver.name(node.name) end
    if node.op == "dotted" or node.op == "coordinates" then return coordinates.resolve(resolver, node, resolve) end
    if node.op == "call" then return call(resolver, node) end
    if node.op == "==" or node.op == "~=" then return compared_with_text(resolver, node) end
    if node.op == "text" or node.op == ".." then
      check.fail(
        "%s has text where a number is needed; text can only be compared with an attribute, by == or ~=",
        resolver.what
      )
    end
    return nil
  end)
end

---@param name string
---@return boolean
function M.is_built_in(name) return name == "convert" or comparisons.has(name) or postfix.is_function(name) end

---@param cube cuboid.Cube
---@param tree cuboid.Tree
---@param what string
---@return cuboid.Tree
function M.for_measure(cube, tree, what)
  local function measure(name)
    if not cube.measure_named[name] then
      check.unknown(what .. ": " .. cube.title, "measure", name, check.sorted_keys(cube.measure_named))
    end
    return { op = "measure", name = name }
  end
  return resolve({ workspace = cube.workspace, cube = cube, name = measure, what = what, size = 0 }, tree)
end

---@param workspace cuboid.Shared
---@param tree cuboid.Tree
---@param check_name fun(name: string)
---@param what string
---@return cuboid.Tree
function M.for_member(workspace, tree, check_name, what)
  local function member(name)
    check_name(name)
    return { op = "member", name = name }
  end
  return resolve({ workspace = workspace, name = member, what = what, size = 0 }, tree)
end

return M
