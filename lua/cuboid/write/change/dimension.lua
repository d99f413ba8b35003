---Changing a dimension's attributes and hierarchies, extending a calendar, and dropping a dimension.
local changes = require "cuboid.write.change"
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local data = require "cuboid.schema.data"
local members = require "cuboid.write.members"
local shapes = require "cuboid.write.change.shape"

local M = {}

---@param dimension cuboid.Dimension
---@return table options a copy, in which every attribute is a table
local function options_of(dimension)
  local options, listed = data.copy(dimension.origin.options), {}
  for i, item in ipairs(check.list(options.attributes, dimension.title)) do
    listed[i] = type(item) == "table" and item or { item }
  end
  options.attributes, options.source, options.members = listed, options.members and members.ROWS or options.source, nil
  return options
end

---@param dimension cuboid.Dimension
---@param item string|table
---@param source cuboid.Source?
function M.add_attribute(dimension, item, source)
  local options = options_of(dimension)
  item = type(item) == "table" and item or { item }
  local name = check.name(item[1], "an attribute")
  if data.equal(options.attributes[check.index_of(dimension.definition.attributes, name)], item) then return end
  for _, reader in ipairs(changes.cubes_on(dimension)) do
    local namesake = dimension.workspace.cubes[dimension.name]
    if namesake and namesake.measure_named[name] then
      check.fail(
        "in %s, %s.%s would name an attribute and a measure; choose another name",
        reader.title,
        dimension.name,
        name
      )
    end
  end
  table.insert(options.attributes, data.copy(item))
  dimension.workspace.will_define(dimension.title)
  shapes.reshape(
    dimension,
    ("add the attribute %s to %s"):format(check.quote(name), dimension.title),
    options,
    { adds = true, source = source }
  )
end

---@param dimension cuboid.Dimension
---@param old string
---@param new string? nil drops it
function M.move_attribute(dimension, old, new)
  local options, attributes = options_of(dimension), dimension.definition.attributes
  local index = check.index_of(attributes, old)
    or check.unknown(dimension.title, "attribute", old, check.names(attributes))
  local item = table.remove(options.attributes, index)
  if new then
    item[1], item.from = new, item.from or old
    table.insert(options.attributes, index, item)
  end
  local action = ("%s the attribute %s of %s"):format(new and "rename" or "drop", check.quote(old), dimension.title)
  local function edit(change)
    shapes.rename_field(change, dimension, old, new)
    changes.rename_in_formulas(
      change,
      function(_, name, owner) return owner == dimension.name and name == old and new or nil end
    )
  end
  shapes.reshape(dimension, action, options, { renamed = new and { [new] = old }, edit = edit })
end

---@param dimension cuboid.Dimension
---@param name string
---@param levels table
---@param source cuboid.Source?
function M.add_hierarchy(dimension, name, levels, source)
  local options, title = options_of(dimension), "the hierarchy " .. check.quote(check.name(name, "a hierarchy"))
  check.type(levels, "table", "the levels of " .. title)
  options.hierarchies = options.hierarchies or {}
  if data.equal(options.hierarchies[name], levels) then return end
  if options.hierarchies[name] then
    check.fail("%s has %s already; drop it, or choose another name", dimension.title, title)
  end
  if not (source or members.has_lasting_source(dimension)) then
    check.fail("%s needs a source, with a row for each leaf of %s", title, dimension.title)
  end
  options.hierarchies[name] = data.copy(levels)
  dimension.workspace.will_define(dimension.title)
  shapes.reshape(dimension, ("add %s to %s"):format(title, dimension.title), options, { adds = true, source = source })
end

---@param dimension cuboid.Dimension
---@param old string
---@param new string? nil drops it
function M.move_hierarchy(dimension, old, new)
  local options = options_of(dimension)
  local all, action = options.hierarchies or {}, new and "rename" or "drop"
  if not all[old] then check.unknown(dimension.title, "added hierarchy", old, check.sorted_keys(all)) end
  action = ("%s the hierarchy %s of %s"):format(action, check.quote(old), dimension.title)
  if all[new] then check.fail("cannot %s, as it has one named %s; choose another name", action, check.quote(new)) end
  if new then all[new] = all[old] end
  all[old] = nil
  shapes.reshape(dimension, action, options, { renamed = new and { [new] = old } })
end

---@param dimension cuboid.Dimension
---@param dates { from: string?, to: string? }
function M.extend(dimension, dates)
  if not dimension.is_calendar then
    check.fail("%s is no calendar; add members with its method load", dimension.title)
  end
  dates = check.options(dates, { from = "string", to = "string" }, "the extension of " .. dimension.title)
  if not next(dates) then check.fail 'calendar:extend needs "from", "to" or both' end
  local options = data.copy(dimension.origin.options)
  for side, direction in pairs { from = -1, to = 1 } do
    local day = dates[side] and core.day_number(dates[side])
    if dates[side] and (not day or (day - core.day_number(options[side])) * direction > 0) then
      options[side] = dates[side]
    end
  end
  local _, periods = members.define(dimension.name, options, true)
  if data.equal(options, dimension.origin.options) then return end
  dimension.workspace.will_define(dimension.title)
  changes.apply(dimension, "extend " .. dimension.title, function(change)
    local rows <close> = assert(periods)(dimension.workspace.engine)
    dimension.outline = dimension.outline:load(rows)
    shapes.set_options(change, dimension, options)
  end)
end

---@param workspace cuboid.Shared
---@param name string
function M.drop(workspace, name)
  local dimension = workspace.dimensions[name]
    or check.unknown("the workspace", "dimension", name, check.sorted_keys(workspace.dimensions))
  local user = changes.cubes_on(dimension)[1]
  if user then check.fail("cannot drop %s, as %s has it; drop that first", dimension.title, user.title) end
  changes.apply(dimension, "drop " .. dimension.title, function(change)
    change.model.dimensions[name], workspace.dimensions[name] = nil, nil
  end)
end

return M
