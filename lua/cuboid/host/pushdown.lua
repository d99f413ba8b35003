---Turns SQL's `column = value` and `column IN (...)` into selections. SQLite checks the rows again, so a selection may
---keep too many. It must not lose a row, nor change a value.
local derived = require "cuboid.plan.derived"
local live = require "cuboid.plan.live"
local members = require "cuboid.plan.member"
local selector = require "cuboid.schema.selector"

local M = {}

---@param number number
---@return string text that numbers share if they are equal, whoever has parsed them
local function rounded(number) return ("%.12g"):format(number + 0.0) end

---@param field cuboid.Field
---@param id integer
---@return string
local function key_of(field, id)
  local outline = field.axis.dimension.outline
  return field.attribute and outline:value(field.attribute, id) or (outline:member(id))
end

---The keys that spell a number in another way than as a plain integer, such as "007" and "1.5".
---@param field cuboid.Field
---@return table<string, string[]>
local function spellings(field)
  local outline = field.axis.dimension.outline
  return derived.keep(outline, ("spellings %s %s"):format(field.level, field.attribute), function()
    local found = {}
    for _, id in ipairs(derived.grouping(field):groups(outline:everything())) do
      local key = key_of(field, id)
      local number = tonumber(key)
      if number and not (math.type(number) == "integer" and tostring(number) == key) then
        found[rounded(number)] = found[rounded(number)] or {}
        table.insert(found[rounded(number)], key)
      end
    end
    return found
  end)
end

---@param field cuboid.Field
---@param values (string|number)[]
---@return table<string, boolean>
local function keys_equal_to(field, values)
  local keys = {}
  for _, value in ipairs(values) do
    if type(value) == "string" then
      keys[value] = true
    else
      if math.tointeger(value) then keys[tostring(math.tointeger(value))] = true end
      for _, key in ipairs(spellings(field)[rounded(value)] or {}) do
        keys[key] = true
      end
    end
  end
  return keys
end

---@param field cuboid.Field
---@param keys table<string, boolean>
---@return string[]
local function values_among(field, keys)
  local outline, values = field.axis.dimension.outline, {}
  for key in pairs(keys) do
    if pcall(outline.find_value, outline, field.attribute, key) then values[#values + 1] = key end
  end
  table.sort(values)
  return values
end

---@param field cuboid.Field
---@param keys table<string, boolean>
---@return integer[] ids
---@return boolean are_at_level false where one only stands in at the level
local function members_among(field, keys)
  local outline, ids, are_at_level = field.axis.dimension.outline, {}, true
  local level = not field.is_tree and field.level or nil
  for key in pairs(keys) do
    for _, id in ipairs(outline:has(key, level) and outline:find_all(key, level) or {}) do
      local own_key, _, own_level = outline:member(id)
      if own_key == key then
        ids[#ids + 1], are_at_level = id, are_at_level and own_level == level
      end
    end
  end
  table.sort(ids)
  return ids, are_at_level
end

---Several members of a tree would show nothing above their leaves' common ancestor, which may be below one of them.
---@param dimension cuboid.Dimension
---@param ids integer[]
---@return any selection
local function common_ancestor(dimension, ids)
  local top = dimension.outline:top(dimension.outline:exactly(ids))
  return top and members.new(dimension, top) or selector.all
end

---Whether the field can be narrowed beside the table's own `where`. A second entry for a tree would change its signs,
---and one beside a group would change the group. A live row may bring a member that is not known yet.
---@param request cuboid.Request
---@param field cuboid.Field
---@return boolean
function M.is_safe(request, field)
  if field.axis.dimension.definition.kind == "from_facts" and live.has_sources(request.cube.workspace) then
    return false
  end
  for _, shown in ipairs(field.attribute and request.fields or {}) do
    -- The tree would lose its rows above those members' common ancestor.
    if shown.is_tree and shown.axis.name == field.axis.name then return false end
  end
  -- By name, since a file's axes are made anew when another process changes its model.
  local scope
  for _, axis in ipairs(request.cube.axes) do
    scope = axis.name == field.axis.name and request.scopes[axis] or scope
  end
  return not (scope and (scope.virtual or field.axis.dimension.definition.kind == "parent_child"))
end

---@param field cuboid.Field
---@param values (string|number)[]
---@return any selection nil where no row can match
function M.selection(field, values)
  local keys, dimension = keys_equal_to(field, values), field.axis.dimension
  if field.attribute then
    local found = values_among(field, keys)
    return found[1] and found
  end
  local ids, are_at_level = members_among(field, keys)
  if not ids[1] then return nil end
  if field.is_tree then return common_ancestor(dimension, ids) end
  return are_at_level and members.list(dimension, ids) or function(key) return keys[key] end
end

return M
