---A workspace's definitions as plain data, and building them again from that. Whoever holds a cube or a dimension keeps
---holding it.
local aggregators = require "cuboid.write.aggregator"
local check = require "cuboid.schema.check"
local cube_schema = require "cuboid.schema.cube"
local data = require "cuboid.schema.data"
local members = require "cuboid.write.members"
local views = require "cuboid.plan.view"

local M = {}

---Everything in it is by name, and may be marked `temporary`.
---@class cuboid.Model
---@field aggregators table<string, { definition: any }>
---@field functions table<string, { definition: any, serial: integer }>
---@field spread_methods table<string, { definition: function }>
---@field scripts table<string, cuboid.Script>
---@field dimensions table<string, { origin: cuboid.Origin, virtual: table[] }>
---@field cubes table<string, { options: table, formers: table[], drafts: cuboid.Draft[] }>

M.REGISTRIES = { "aggregators", "functions", "spread_methods" }

---@param workspace cuboid.Shared
---@return any[] marks they change whenever the model does, and seldom otherwise
function M.marks(workspace)
  local marks = {}
  for _, registry in ipairs { "scripts", "dimensions", "cubes", table.unpack(M.REGISTRIES) } do
    for name, item in next, workspace[registry] do
      marks[#marks + 1], marks[#marks + 2] = item.origin or item.visible or item, item.edition or name
    end
  end
  return marks
end

---@param dimension cuboid.Dimension
---@return table[]
function M.virtual_of(dimension)
  local list = {}
  for i, name in ipairs(check.sorted_keys(dimension.virtual)) do
    local member = dimension.virtual[name]
    list[i] = { name = name, id = member.id, selection = member.selection, source = member.source }
    list[i].options = { solve = member.solve, temporary = member.temporary }
  end
  return list
end

---@param dimension cuboid.Dimension
---@return table
function M.of_dimension(dimension) return { origin = dimension.origin, virtual = M.virtual_of(dimension) } end

---@param cube cuboid.Cube
---@return table
function M.of_cube(cube)
  local drafts = {}
  for i = #cube.measures + 1, #cube.visible do
    drafts[#drafts + 1] = cube.visible[i].draft
  end
  return { options = cube.options, formers = cube.formers, drafts = drafts, temporary = cube.is_temporary }
end

---@param workspace cuboid.Shared
---@return cuboid.Model model it shares its parts with the workspace, so copy one before changing it
function M.describe(workspace)
  local model = { scripts = {}, dimensions = {}, cubes = {} }
  for _, registry in ipairs(M.REGISTRIES) do
    model[registry] = {}
    for name, item in pairs(workspace[registry]) do
      model[registry][name] = not item.is_library
          and { definition = item.definition, serial = item.serial, temporary = item.temporary }
        or nil
    end
  end
  for name, script in pairs(workspace.scripts) do
    model.scripts[name] = { text = script.text, serial = script.serial, made = script.made }
  end
  for name, dimension in pairs(workspace.dimensions) do
    model.dimensions[name] = M.of_dimension(dimension)
  end
  for name, cube in pairs(workspace.cubes) do
    model.cubes[name] = M.of_cube(cube)
  end
  return model
end

---@param items table<string, { serial: integer? }>
---@return string[] names in the order that they were defined
function M.in_order(items)
  local names = check.sorted_keys(items)
  table.sort(names, function(a, b) return (items[a].serial or 0) < (items[b].serial or 0) end)
  return names
end

---@param defined table
---@param wanted table
local function keep_only(defined, wanted)
  for name in next, defined do
    if not wanted[name] then defined[name] = nil end
  end
end

---@param workspace cuboid.Shared
---@param model cuboid.Model
local function install_registries(workspace, model)
  local definers = {
    aggregators = aggregators.define,
    functions = function(...) require("cuboid.write.func").define(...) end,
    spread_methods = function(...) require("cuboid.write.shape").register(...) end,
  }
  for _, registry in ipairs(M.REGISTRIES) do
    keep_only(workspace[registry], {})
    for _, name in ipairs(M.in_order(model[registry])) do
      definers[registry](
        workspace,
        name,
        model[registry][name].definition,
        { temporary = model[registry][name].temporary }
      )
    end
  end
  keep_only(workspace.scripts, model.scripts)
  for name, script in pairs(model.scripts) do
    local own = workspace.scripts[name] or {}
    if not (own.text == script.text and own.serial == script.serial and data.equal(own.made, script.made)) then
      workspace.scripts[name] = data.copy(script)
    end
  end
end

---@param workspace cuboid.Shared
---@param model cuboid.Model
local function install_dimensions(workspace, model)
  for name, described in pairs(model.dimensions) do
    local dimension = workspace.make.dimension(name)
    members.set_origin(dimension, described.origin)
    workspace.dimensions[name], dimension.virtual, dimension.edition = dimension, {}, nil
    if described.virtual[1] then require("cuboid.write.virtual").restore(dimension, described.virtual) end
  end
end

---@param workspace cuboid.Shared
---@param model cuboid.Model
local function install_cubes(workspace, model)
  local drafts = {}
  for name, described in pairs(model.cubes) do
    local cube = cube_schema.define(name, described.options, workspace, rawget(workspace.cubes, name))
    workspace.cubes[name], cube.formers = workspace.make.cube(cube), described.formers
    drafts[cube] = described.drafts[1] and described.drafts
  end
  if next(drafts) then require("cuboid.write.calc").restore(drafts) end
end

---@param workspace cuboid.Shared
---@param how "checked"|"trusted"
---@return table closable
local function installing(workspace, how)
  local closable = setmetatable({}, { __close = function() workspace.installing = nil end })
  workspace.installing, workspace.version = how, workspace.version + 1
  return closable
end

---It reads no outline, and leaves cubes and scenarios empty, for `cuboid.write.contents` to fill. A failure leaves the
---workspace in pieces.
---@param workspace cuboid.Shared
---@param model cuboid.Model
function M.install(workspace, model)
  local _ <close> = installing(workspace, "trusted")
  install_registries(workspace, model)
  keep_only(workspace.dimensions, model.dimensions)
  install_dimensions(workspace, model)
  keep_only(workspace.cubes, model.cubes)
  install_cubes(workspace, model)
  for _, scenario in pairs(workspace.scenarios) do
    views.renew(scenario)
  end
end

---Likewise for some dimensions and cubes, which no others may need. The members that they name must exist.
---@param workspace cuboid.Shared
---@param part cuboid.Model
function M.revise(workspace, part)
  local _ <close> = installing(workspace, "checked")
  install_dimensions(workspace, part)
  install_cubes(workspace, part)
end

return M
