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
local fields = require "cuboid.schema.field"
local postfix = require "cuboid.formula.postfix"
local selector = require "cuboid.schema.selector"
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

---@param resolver cuboid.Resolver
---@param node cuboid.Tree
---@return cuboid.Field?
local function attribute_of(resolver, node)
  local cube = resolver.cube
  local axis = cube and node.op == "dotted" and cube.axes[check.index_of(cube.axes, node.owner)]
  if not (cube and axis) then return nil end
  local name = node.owner .. "." .. node.name
  if not (cube.field_named[name] or {}).attribute then
    if cube.workspace.cubes[node.owner] then return nil end
    check.unknown(
      resolver.what .. ": " .. axis.dimension.title,
      "attribute",
      node.name,
      check.names(axis.dimension.definition.attributes)
    )
  end
  return fields.named(cube, name)
end

---@param resolver cuboid.Resolver
---@param node cuboid.Tree dotted
---@return cuboid.Tree at
local function other_cube(resolver, node)
  local other = resolver.workspace.cubes[node.owner]
  if not other then
    local known = check.sorted_keys(resolver.workspace.cubes)
    table.move(check.names(resolver.cube.axes), 1, #resolver.cube.axes, #known + 1, known)
    check.unknown(resolver.what .. ": the workspace", "cube or dimension", node.owner, known)
  end
  if not other.measure_named[node.name] then
    check.unknown(resolver.what .. ": " .. other.title, "measure", node.name, check.sorted_keys(other.measure_named))
  end
  other.readers[resolver.cube.base] = true
  return {
    op = "at",
    { op = "measure", name = node.name },
    cube = other,
    where = {},
    lookups = {},
    source = node.source,
  }
end

---@param resolver cuboid.Resolver
---@param at cuboid.Tree
---@param coordinate { name: string, value: cuboid.Tree }
local function add_coordinate(resolver, at, coordinate)
  local field, value = fields.named(at.cube, coordinate.name), coordinate.value
  local attribute = attribute_of(resolver, value)
  if at.where[field.name] ~= nil or check.index_of(at.lookups, field.axis.name) then
    check.fail("%s gives %s twice; remove one", resolver.what, check.quote(field.name))
  end
  if attribute then
    table.insert(at.lookups, { name = field.axis.name, field = field, by = attribute })
  elseif value.op == "text" or value.op == "number" then
    at.where[field.name] = value.text
  elseif value.op == "name" and value.name == "all" then
    at.where[field.name] = selector.all
  else
    check.fail(
      "%s: the coordinate of %s must be a name in quotes, all, or an attribute",
      resolver.what,
      check.quote(field.name)
    )
  end
end

---@param resolver cuboid.Resolver
---@param at cuboid.Tree
---@return cuboid.Tree at
local function matched(resolver, at)
  local given = {}
  for name in pairs(at.where) do
    given[at.cube.field_named[name].axis] = true
  end
  for _, axis in ipairs(at.cube.axes) do
    if not (given[axis] or check.index_of(at.lookups, axis.name) or check.index_of(resolver.cube.axes, axis.name)) then
      local advice = ('%s.%s[%s = "..."], [%s = all] or an attribute'):format(
        at.cube.name,
        at[1].name,
        axis.name,
        axis.name
      )
      check.fail(
        "%s: %s has the dimension %s, which %s lacks; say which member, with %s",
        resolver.what,
        at.cube.title,
        check.quote(axis.name),
        resolver.cube.title,
        advice
      )
    end
  end
  return at
end

---@param resolver cuboid.Resolver
---@param node cuboid.Tree
---@return cuboid.Tree
local function elsewhere(resolver, node)
  if not resolver.cube then check.fail("%s can name only members of its own dimension", resolver.what) end
  local attribute = attribute_of(resolver, node)
  if attribute then return { op = "attribute", field = attribute, source = node.source } end
  if node.op == "dotted" then return matched(resolver, other_cube(resolver, node)) end
  local is_other = node[1].op == "dotted" and not attribute_of(resolver, node[1])
  local at = is_other and other_cube(resolver, node[1])
    or { op = "at", resolve(resolver, node[1]), cube = resolver.cube, where = {}, lookups = {} }
  for _, coordinate in ipairs(node.coordinates) do
    add_coordinate(resolver, at, coordinate)
  end
  at.source = node.source
  return matched(resolver, at)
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
---@param node cuboid.Tree
---@return cuboid.Tree?
local function call(resolver, node)
  if node.name == "convert" then return conversion(resolver, node) end
  local func = resolver.workspace.functions[node.name]
  if comparisons.has(node.name) then
    if not resolver.cube then
      check.fail("%s cannot use %s; put that in a measure's formula", resolver.what, node.name)
    end
    return comparisons.resolve(
      resolver.cube,
      node,
      function(operand) return resolve(resolver, operand) end,
      resolver.what
    )
  end
  if not func then
    if postfix.is_function(node.name) then return nil end
    check.fail(
      "%s: there is no function %s; %s",
      resolver.what,
      check.quote(node.name),
      check.suggest(node.name, M.function_names(resolver.workspace))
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
  local attribute = text.op == "text" and attribute_of(resolver, other)
  return attribute
      and trees.of(node.op, { op = "attribute", field = attribute, text = text.text, source = other.source }, 1)
    or nil
end

---@param resolver cuboid.Resolver
---@param tree cuboid.Tree
---@return cuboid.Tree
function resolve(resolver, tree)
  return trees.rewrite(tree, function(node)
    resolver.size = resolver.size + 1
    if resolver.size > MOST_EXPANDED then
      check.fail(
        "%s has more than %d parts once its functions are spelt out; use a measure for what repeats",
        resolver.what,
        MOST_EXPANDED
      )
    end
    if node.op == "name" then return resolver.name(node.name) end
    if node.op == "dotted" or node.op == "coordinates" then return elsewhere(resolver, node) end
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

---@param workspace cuboid.Shared
---@return string[]
function M.function_names(workspace)
  local names = check.sorted_keys(workspace.functions)
  names[#names + 1] = "convert"
  table.move(comparisons.NAMES, 1, #comparisons.NAMES, #names + 1, names)
  return table.move(postfix.NAMES, 1, #postfix.NAMES, #names + 1, names)
end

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
