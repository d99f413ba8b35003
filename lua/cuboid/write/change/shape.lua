---Giving a dimension other attributes or hierarchies, while every member keeps its id.
local changes = require "cuboid.write.change"
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local members = require "cuboid.write.members"
local sources = require "cuboid.write.source"

local M = {}

---@param change cuboid.Change
---@param dimension cuboid.Dimension
---@param options table
function M.set_options(change, dimension, options)
  local origin = change.model.dimensions[dimension.name].origin
  changes.add_former(origin, { options = origin.options, is_calendar = origin.is_calendar, digest = origin.digest })
  origin.options = options
end

---@param options table
---@return string[] names as an outline numbers them; the main one has none
local function hierarchy_names(options) return { "", table.unpack(check.sorted_keys(options.hierarchies or {})) } end

---@param new string[]
---@param old string[]
---@param renamed table<string, string> the old name of each that has a new one
---@return (integer|false)[]
local function origins_of(new, old, renamed)
  local places, origins = {}, {}
  for i, name in ipairs(old) do
    places[name] = i
  end
  for i, name in ipairs(new) do
    origins[i] = places[renamed[name] or name] or false
  end
  return origins
end

---@param change cuboid.Change
---@param dimension cuboid.Dimension
---@param level integer
---@param action string
local function refuse_if_facts_at(change, dimension, level, action)
  local filters = { { column = dimension.name, selection = dimension.outline:at_level(level) } }
  for _, cube in ipairs(changes.cubes_on(dimension)) do
    local held = change.cubes[cube.name]
    local layered, count =
      { held }, #core.group(cube.engine, held.stored, { { column = dimension.name } }, nil, filters)
    for _, views in pairs(change.scenarios) do
      layered[#layered + 1] = views[cube.name]
    end
    for _, own in ipairs(layered) do
      for _, frame in pairs(own.written) do
        count = count + #frame:split(filters)
      end
    end
    if count > 0 then
      local name = check.quote(dimension.definition.levels[level].name)
      check.fail("cannot %s, as %s has facts on members of the level %s; clear those first", action, cube.title, name)
    end
  end
end

---@param change cuboid.Change
---@param dimension cuboid.Dimension
---@param old string a level or an attribute
---@param new string? nil where it is dropped
function M.rename_field(change, dimension, old, new)
  old, new = dimension.name .. "." .. old, new and dimension.name .. "." .. new
  for _, cube in ipairs(changes.cubes_on(dimension)) do
    local held, kept = change.cubes[cube.name], {}
    for _, summary in ipairs(held.summaries) do
      local is_kept = true
      for i, name in ipairs(summary.fields) do
        if name == old then
          summary.fields[i], summary.unseen, is_kept = new, nil, new ~= nil
        end
      end
      kept[#kept + 1] = is_kept and summary or nil
    end
    held.summaries = kept
    changes.rename_in_settings(cube, old, new)
  end
end

---Reads the columns that a change has added, for members that are there.
---@param dimension cuboid.Dimension with its new definition
---@param former cuboid.Definition
---@param source cuboid.Source?
local function read_new_columns(dimension, former, source)
  local definition, roles = dimension.definition, {}
  for _, role in ipairs(definition.roles) do
    local kind, index = role.role:match "^(%a+):(%d+)$"
    local items = kind == "attribute" and "attributes" or "levels"
    local item = kind and definition[items][tonumber(index)]
    local is_new = item and not check.index_of(former[items], item.name)
    local identifies = role.identifies
      and (definition.kind ~= "sourced" and not (item and item.home > 1) or item == definition.levels[definition.leaf])
    roles[#roles + 1] = (is_new or identifies) and role or nil
  end
  local rows <close> = sources.table(
    dimension.workspace.engine,
    source or definition.source,
    roles,
    not source and definition.joins or nil
  )
  dimension.outline = dimension.outline:load(rows)
end

---@param dimension cuboid.Dimension
---@param action string
---@param options table the new ones
---@param how { renamed: table<string, string>?, adds: boolean?, source: cuboid.Source?, edit: function? }
function M.reshape(dimension, action, options, how)
  if dimension.is_calendar then check.fail("cannot %s, as a calendar's come from its options", action) end
  local former, renamed = dimension.definition, how.renamed or {}
  local definition = members.define(dimension.name, options)
  local from = {
    levels = origins_of(check.names(definition.levels), check.names(former.levels), {}),
    hierarchies = origins_of(
      hierarchy_names(options),
      hierarchy_names(dimension.origin.options),
      how.edit and {} or renamed
    ),
    attributes = origins_of(
      check.names(definition.attributes),
      check.names(former.attributes),
      how.edit and renamed or {}
    ),
  }
  for i, level in ipairs(definition.levels) do
    if from.levels[i] and from.hierarchies[level.home] ~= former.levels[from.levels[i]].home then
      check.fail("cannot %s, as the level %s would pass to another hierarchy", action, check.quote(level.name))
    end
  end
  for _, cube in ipairs(how.adds and {} or changes.cubes_on(dimension)) do
    changes.refuse_if_attached(cube, action)
  end
  changes.apply(dimension, action, function(change)
    for i, level in ipairs(former.levels) do
      if not check.index_of(definition.levels, level.name) then
        refuse_if_facts_at(change, dimension, i, action)
        M.rename_field(change, dimension, level.name, nil)
      end
    end
    if how.edit then how.edit(change) end
    M.set_options(change, dimension, options)
    local outline = dimension.outline
    members.set_origin(dimension, change.model.dimensions[dimension.name].origin)
    dimension.outline = outline:reshaped(members.empty(dimension), from)
    if how.adds and (how.source or members.has_lasting_source(dimension)) then
      read_new_columns(dimension, former, how.source)
    end
  end)
end

return M
