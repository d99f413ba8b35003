---Resolves what a formula names beside its own measures: attributes, other cubes, and other coordinates.
local check = require "cuboid.schema.check"
local fields = require "cuboid.schema.field"
local selector = require "cuboid.schema.selector"

local M = {}

---@param resolver cuboid.Resolver
---@param node cuboid.Tree
---@return cuboid.Field?
function M.attribute_of(resolver, node)
  local cube = resolver.cube
  local axis = cube and node.op == "dotted" and cube.axes[check.index_of(cube.axes, node.owner)]
  if not (cube and axis) then return nil end
  local name = node.owner .. "." .. node.name
  if not (cube.field_named[name] or {}).attribute then
    if cube.workspace.cubes[node.owner] then return nil end
    if cube.field_named[name] then
      check.fail(
        "%s: %s is a level, and a formula reads only attributes; make its column an attribute too",
        resolver.what,
        check.quote(name)
      )
    end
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
  local attribute = M.attribute_of(resolver, value)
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
---@param resolve fun(resolver: cuboid.Resolver, operand: cuboid.Tree): cuboid.Tree
---@return cuboid.Tree
function M.resolve(resolver, node, resolve)
  if not resolver.cube then check.fail("%s can name only members of its own dimension", resolver.what) end
  local attribute = M.attribute_of(resolver, node)
  if attribute then return { op = "attribute", field = attribute, source = node.source } end
  if node.op == "dotted" then return matched(resolver, other_cube(resolver, node)) end
  local is_other = node[1].op == "dotted" and not M.attribute_of(resolver, node[1])
  local at = is_other and other_cube(resolver, node[1])
    or { op = "at", resolve(resolver, node[1]), cube = resolver.cube, where = {}, lookups = {} }
  for _, coordinate in ipairs(node.coordinates) do
    add_coordinate(resolver, at, coordinate)
  end
  at.source = node.source
  return matched(resolver, at)
end

return M
