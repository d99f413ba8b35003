---Members as users hold them, and finding one by any of its names. A member always shows the dimension as it now is.
local check = require "cuboid.schema.check"
local selector = require "cuboid.schema.selector"

local M = {}

---@class cuboid.Member
---@field key string
---@field label string
---@field level string
---@field parent cuboid.Member?
---@field sign number its weight in its parent
---@field children cuboid.Member[]
---@field path string[]
---@field attributes table<string, string>
---@field start_date string?
---@field end_date string?
---@field span integer?

local Member = { __name = "cuboid.member" }
local DIMENSION, ID, LIFE, SEEN_IN = {}, {}, {}, {}

---@param dimension cuboid.Dimension
---@param id integer
---@param is_saved boolean? it comes from a file, whose outline may not have been read yet
---@return cuboid.Member
function M.new(dimension, id, is_saved)
  local member = { [DIMENSION] = dimension, [ID] = id, [SEEN_IN] = not is_saved and dimension.outline }
  if dimension.life then member[LIFE] = dimension.life end
  return setmetatable(member, Member)
end

---An id that was rolled back, or that only a live source had, may since have gone to another member.
---@param id integer
---@param former core.Outline
---@param outline core.Outline
---@return boolean
function M.is_same_in(id, former, outline)
  if id >= #outline then return false end
  local key, _, _, parent = outline:member(id)
  local former_key, _, _, former_parent = former:member(id)
  return key == former_key and (parent == former_parent or outline:moves() ~= former:moves())
end

---@param member table
local function check_alive(member)
  local dimension, former = member[DIMENSION], member[SEEN_IN]
  if rawget(member, LIFE) ~= dimension.life then
    check.fail("%s has been dropped and defined again since this member was found; find it again", dimension.title)
  end
  if not former or former == dimension.outline then return end
  if not M.is_same_in(member[ID], former, dimension.outline) then
    local key = check.quote((former:member(member[ID])))
    check.fail("the member %s has been taken back out of %s since it was found; find it again", key, dimension.title)
  end
  member[SEEN_IN] = dimension.outline
end

---@param dimension cuboid.Dimension
---@param ids integer[] they are replaced by their members
---@return cuboid.Member[]
function M.list(dimension, ids)
  local members = ids --[[@as table]]
  for i, id in ipairs(ids) do
    members[i] = M.new(dimension, id)
  end
  return members
end

---@type table<string, fun(dimension: cuboid.Dimension, id: integer): any>
local properties = {}

function properties.key(dimension, id) return (dimension.outline:member(id)) end

function properties.label(dimension, id) return (select(2, dimension.outline:member(id))) end

function properties.level(dimension, id)
  return dimension.definition.levels[select(3, dimension.outline:member(id))].name
end

function properties.parent(dimension, id)
  local parent = select(4, dimension.outline:member(id))
  return parent and M.new(dimension, parent)
end

function properties.sign(dimension, id) return (select(5, dimension.outline:member(id))) end

function properties.children(dimension, id) return M.list(dimension, dimension.outline:children(id)) end

function properties.path(dimension, id)
  local path, member = {}, M.new(dimension, id) ---@type string[], cuboid.Member?
  while member do
    table.insert(path, 1, member.key)
    member = member.parent
  end
  return path
end

function properties.attributes(dimension, id)
  local values = {}
  for i, attribute in ipairs(dimension.definition.attributes) do
    values[attribute.name] = dimension.outline:attribute(i, id)
  end
  return values
end

function properties.start_date(dimension, id) return (dimension.outline:period(id)) end

function properties.end_date(dimension, id) return (select(2, dimension.outline:period(id))) end

function properties.span(dimension, id) return (select(3, dimension.outline:period(id))) end

function Member.__index(member, name)
  local property = properties[name]
  if property then check_alive(member) end
  return property and property(member[DIMENSION], member[ID])
end

function Member.__eq(a, b) return rawget(a, DIMENSION) == rawget(b, DIMENSION) and rawget(a, ID) == rawget(b, ID) end

function Member.__tostring(member) return member.label end

---@param value any
---@return boolean whether it names a member: a key, a label, a path or a member itself
function M.is_name(value)
  local kind = type(value) == "table" and getmetatable(value) or type(value)
  return kind == "string" or kind == "number" or kind == selector.Path or kind == Member
end

---@param value any
---@return string? text that only this member has; nil for anything else
function M.identity(value)
  if getmetatable(value) ~= Member then return nil end
  check_alive(value)
  return ("%p:%s:%d"):format(value[DIMENSION], rawget(value, LIFE), value[ID])
end

---@param value any
---@return cuboid.Dimension? dimension nil unless it is a member
---@return integer? id
function M.place(value)
  if getmetatable(value) ~= Member then return nil end
  return value[DIMENSION], value[ID]
end

---@param dimension cuboid.Dimension
---@param name any
---@return integer? id where the name is a member itself
local function id_of(dimension, name)
  if not M.is_name(name) then
    check.fail(
      "%s does not name a member of %s; give a key, a label or cuboid.path(...)",
      check.quote(name),
      dimension.title
    )
  end
  if getmetatable(name) ~= Member then return nil end
  check_alive(name)
  local original = dimension.workspace.snapshot_of
  local is_shared = original
    and original.dimensions[dimension.name] == name[DIMENSION]
    and name[DIMENSION].birth == dimension.birth
    and name[ID] < #dimension.outline
  if name[DIMENSION] ~= dimension and not is_shared then
    check.fail("%s is a member of %s, not of %s", check.quote(name.key), name[DIMENSION].title, dimension.title)
  end
  return name[ID]
end

---@param dimension cuboid.Dimension
---@param name any
---@param level integer?
---@return integer id
function M.find(dimension, name, level) return id_of(dimension, name) or dimension.outline:find(name, level) end

---@param dimension cuboid.Dimension
---@param name any
---@param level integer
---@return integer[] ids
function M.find_all(dimension, name, level)
  local id = id_of(dimension, name)
  return id and { id } or dimension.outline:find_all(name, level)
end

return M
