---Turns one selection, as users write it, into the set of members whose own facts it takes.
local check = require "cuboid.schema.check"
local derived = require "cuboid.plan.derived"
local fields = require "cuboid.schema.field"
local live = require "cuboid.plan.live"
local members = require "cuboid.plan.member"
local selector = require "cuboid.schema.selector"
local views = require "cuboid.plan.view"

local M = {}

local DEEPEST = 100
local OPTIONS = { from = "any", to = "any", except = "any" }

---How each form of selection applies to members, or to the values of an attribute.
---@class cuboid.Selecting
---@field names fun(cube: cuboid.Cube, field: cuboid.Field, names: any[]): core.Selection
---@field range fun(cube: cuboid.Cube, field: cuboid.Field, from: any, to: any): core.Selection
---@field test fun(cube: cuboid.Cube, field: cuboid.Field, predicate: function): core.Selection

---@param field cuboid.Field
---@return integer? level nil where the field is a bare dimension, whose names may be of any level
local function level_of(field) return not (field.is_bare or field.is_tree) and field.level or nil end

---@param cube cuboid.Cube
---@param axis cuboid.Axis
---@param id integer
---@return integer id
local function within_grain(cube, axis, id)
  local dimension = axis.dimension
  if axis.grain == dimension.definition.leaf then return id end
  local key, _, level = dimension.outline:member(id)
  if
    not (fields.is_above(dimension.definition, level, axis.grain) or derived.leaves_at(dimension, axis.grain):has(id))
  then
    fields.fail_too_fine(cube, axis, check.quote(key))
  end
  return id
end

---@param cube cuboid.Cube
---@param field cuboid.Field
---@param name any
---@return integer id
local function one_member(cube, field, name)
  return within_grain(cube, field.axis, members.find(field.axis.dimension, name, level_of(field)))
end

---What a predicate is asked about. A formula takes the selection to other cubes, where other parents may have facts.
---@param cube cuboid.Cube
---@param axis cuboid.Axis
---@return core.Selection
local function candidates(cube, axis)
  local leaves, parents = derived.leaves_at(axis.dimension, axis.grain), derived.parents_at(axis.dimension, axis.grain)
  for _, base in pairs(cube.workspace.cubes) do
    local place = check.index_of(base.axes, axis.name)
    if place then
      local other, theirs = views.of(base, cube.scenario), base.axes[place]
      local reading = live.reading_if_any(other)
      if reading then reading.tested[theirs] = true end
      leaves = leaves | derived.leaves_met(other, theirs) & derived.parents_at(axis.dimension, theirs.grain) & parents
    end
  end
  return leaves
end

---The own leaf of one of the cube's leaves is that leaf, with all that a finer cube has under it.
---@param cube cuboid.Cube
---@param field cuboid.Field
---@param own { member: any }
---@return integer id
---@return boolean is_parent
local function own_leaf(cube, field, own)
  local id = one_member(cube, field, own.member)
  return id, not derived.leaves_at(field.axis.dimension, field.axis.grain):has(id)
end

---A parent stands at a lower level only for its own facts, so naming one that has none is a mistake.
---@param cube cuboid.Cube
---@param field cuboid.Field
---@param name any
---@return integer[]
local function members_named(cube, field, name)
  local dimension = field.axis.dimension
  if not level_of(field) then return { one_member(cube, field, name) } end
  local ids = members.find_all(dimension, name, field.level)
  for _, id in ipairs(ids) do
    if select(3, dimension.outline:member(id)) == field.level then return ids end
  end
  for _, id in ipairs(ids) do
    if derived.leaves_met(cube, field.axis):has(id) then return ids end
  end
  local key, _, level = dimension.outline:member(ids[1])
  local actual = check.quote(dimension.name .. "." .. dimension.definition.levels[level].name)
  check.fail("%s is not at the level %s; select it under %s", check.quote(key), check.quote(field.name), actual)
  return ids
end

---@type cuboid.Selecting
local of_members = {
  names = function(cube, field, names)
    local dimension, ids, grouped = field.axis.dimension, {}, nil
    for _, name in ipairs(names) do
      local virtual = dimension.virtual[name]
      if virtual and dimension.outline:has(name) then
        check.fail(
          "%s now has a real member %s too; drop the calculated one, and define it under another name",
          dimension.title,
          check.quote(name)
        )
      end
      local found = virtual and {} or members_named(cube, field, name)
      table.move(found, 1, #found, #ids + 1, ids)
      local group = virtual
        and virtual.selection ~= nil
        and M.resolve(cube, field.axis.leaf or field, virtual.selection)
      grouped = group and grouped and grouped | group or group or grouped
    end
    local selection = dimension.outline:under(ids, level_of(field))
    return grouped and selection | grouped or selection
  end,

  range = function(cube, field, from, to)
    from, to = from ~= nil and one_member(cube, field, from) or nil, to ~= nil and one_member(cube, field, to) or nil
    return field.axis.dimension.outline:between(from, to, level_of(field))
  end,

  test = function(cube, field, predicate)
    cube.workspace.calls = cube.workspace.calls + 1
    local dimension, accepted = field.axis.dimension, {}
    local outline, shape = dimension.outline, debug.getinfo(predicate, "u")
    local takes_member = shape.isvararg or shape.nparams > 1 -- making one is most of the work
    for _, id in ipairs(derived.grouping(field):groups(candidates(cube, field.axis))) do
      local member = takes_member and members.new(dimension, id) or nil
      if predicate(outline:member(id), member) then accepted[#accepted + 1] = id end
    end
    if dimension.definition.kind == "parent_child" then return outline:exactly(accepted) end
    return outline:under(accepted, field.level)
  end,
}

---@param field cuboid.Field
---@param value any
---@return integer code
local function value_code(field, value)
  check.type(value, "string|number", "a value of " .. check.quote(field.name))
  return field.axis.dimension.outline:find_value(field.attribute, value)
end

---@param text string
---@return number?
local function number_in(text) return text:find "^[-+.%deE]+$" and tonumber(text) or nil end

---Each value's number by its code, if all that are not blank are numbers.
---@param field cuboid.Field
---@return table<integer, number>?
local function numeric_values(field)
  local numbers = {}
  for place, value in ipairs(derived.values_held(field)) do
    numbers[place - 1] = number_in(value)
    if value ~= "" and not numbers[place - 1] then return nil end
  end
  return numbers
end

---The values of an attribute that is used as a number, by code + 1.
---@param field cuboid.Field
---@return string[]
function M.numeric_texts(field)
  local texts = derived.values_held(field)
  for _, text in ipairs(texts) do
    if text ~= "" and not number_in(text) then
      check.fail(
        "%s is used as a number, but has the value %s; correct it, or load it with the file option decimal or missing",
        check.quote(field.name),
        check.quote(text)
      )
    end
  end
  return texts
end

---@type cuboid.Selecting
local of_values = {
  names = function(_, field, values)
    local codes = {}
    for i, value in ipairs(values) do
      codes[i] = value_code(field, value)
    end
    return derived.grouping(field):members(codes)
  end,

  range = function(_, field, from, to)
    local numbers, grouping, codes = numeric_values(field), derived.grouping(field), {}
    local function place(value)
      if not numbers then return value_code(field, value) end
      return tonumber(value)
        or check.fail("%s holds numbers, so %s cannot end a range", check.quote(field.name), check.quote(value))
    end
    local first, last = from == nil and -math.huge or place(from), to == nil and math.huge or place(to)
    if first > last then
      check.fail("the range from %s to %s ends before it starts; swap its ends", check.quote(from), check.quote(to))
    end
    local blank = #grouping > 0 and value_code(field, "")
    for code = 0, #grouping - 1 do
      local at = numbers and numbers[code] or code
      if code ~= blank and at >= first and at <= last then codes[#codes + 1] = code end
    end
    return grouping:members(codes)
  end,

  test = function(cube, field, predicate)
    cube.workspace.calls = cube.workspace.calls + 1
    local grouping, outline, codes = derived.grouping(field), field.axis.dimension.outline, {}
    for _, code in ipairs(grouping:groups(candidates(cube, field.axis))) do
      if predicate(outline:value(field.attribute, code)) then codes[#codes + 1] = code end
    end
    return grouping:members(codes)
  end,
}

---@param cube cuboid.Cube
---@param field cuboid.Field
---@param selection any
---@param depth integer?
---@return core.Selection
function M.resolve(cube, field, selection, depth)
  local outline, how = field.axis.dimension.outline, field.attribute and of_values or of_members
  if members.is_name(selection) then return how.names(cube, field, { selection }) end
  if type(selection) == "function" then return how.test(cube, field, selection) end
  if selection == selector.all then return outline:everything() end
  local kind = getmetatable(selection)
  if kind == selector.Own and not field.attribute then
    local id, is_parent = own_leaf(cube, field, selection)
    return is_parent and outline:exactly { id } or outline:under { id }
  end

  local owner = "the selection of " .. check.quote(field.name)
  if type(selection) ~= "table" or kind then
    check.fail("%s cannot be %s; give a name, a list, a range or a function", owner, check.quote(selection))
  end
  depth = (depth or 0) + 1
  if depth > DEEPEST then
    check.fail("%s is nested more than %d deep, which is the limit; flatten it", owner, DEEPEST)
  end
  if check.is_list(selection) then
    local names, union = {}, nil
    for _, part in ipairs(selection) do
      if members.is_name(part) then
        names[#names + 1] = part
      else
        local resolved = M.resolve(cube, field, part, depth)
        union = union and union | resolved or resolved
      end
    end
    return union and union | how.names(cube, field, names) or how.names(cube, field, names)
  end
  check.options(selection, OPTIONS, owner)
  local ranged = selection.from ~= nil or selection.to ~= nil
  local resolved = ranged and how.range(cube, field, selection.from, selection.to) or outline:everything()
  return selection.except == nil and resolved or resolved - M.resolve(cube, field, selection.except, depth)
end

---@param field cuboid.Field
---@param selection any
---@return any selection less the names, alone or in lists, that the dimension does not have
function M.without_unknown(field, selection)
  local outline = field.axis.dimension.outline
  if type(selection) == "string" or type(selection) == "number" then
    local is_known = field.attribute and pcall(outline.find_value, outline, field.attribute, selection)
      or not field.attribute and (field.axis.dimension.virtual[selection] or outline:has(selection, level_of(field)))
    return is_known and selection or {}
  end
  if type(selection) ~= "table" or getmetatable(selection) then return selection end
  local kept = {}
  for key, part in pairs(selection) do
    kept[key] = (key == "from" or key == "to") and part or M.without_unknown(field, part)
  end
  return kept
end

---The groups and calculated members that a selection names outright, and the rest of it as a list.
---@param field cuboid.Field
---@param selection any it must be one that `resolve` accepts
---@return cuboid.Virtual[]? in the order of their definition
---@return any[]
function M.virtual_in(field, selection)
  local found, rest, seen = {}, {}, {}
  local function visit(part)
    local virtual = not field.attribute and field.axis.dimension.virtual[part]
    if virtual then
      found[#found + 1], seen[virtual] = not seen[virtual] and virtual or nil, true
    elseif type(part) == "table" and not getmetatable(part) and check.is_list(part) then
      for _, item in ipairs(part) do
        visit(item)
      end
    else
      rest[#rest + 1] = part
    end
  end
  visit(selection)
  return found[1] and found, rest
end

---The members that a selection of one name fits, and whether it means a member's own leaf.
---@param cube cuboid.Cube
---@param field cuboid.Field
---@param selection any it must be one that `resolve` accepts
---@return integer[] ids
---@return boolean own
function M.named(cube, field, selection)
  while type(selection) == "table" and not getmetatable(selection) and #selection == 1 do
    selection = selection[1]
  end
  if field.attribute or field.axis.dimension.virtual[selection] then return {}, false end
  if getmetatable(selection) == selector.Own then
    local id, is_parent = own_leaf(cube, field, selection)
    return { id }, is_parent
  end
  return members.is_name(selection) and members_named(cube, field, selection) or {}, false
end

return M
