---What cubes and scenarios hold, as frames and plain data that go by names, so that it can outlast their definitions.
local blueprints = require "cuboid.write.blueprint"
local check = require "cuboid.schema.check"
local data = require "cuboid.schema.data"
local history = require "cuboid.write.history"
local layers = require "cuboid.plan.layer"
local slots = require "cuboid.write.slots"
local summaries = require "cuboid.plan.summary"
local views = require "cuboid.plan.view"

local M = {}

---@alias cuboid.Written table<string, core.Frame> a layer's cells, by measure

---@class cuboid.CubeContents
---@field stored core.Frame[]
---@field homes table<integer, cuboid.Home> by segment
---@field written cuboid.Written
---@field summaries table[]

---@alias cuboid.ViewContents { written: cuboid.Written, overrides: cuboid.Override[]? }

---@class cuboid.ScenarioContents
---@field [integer] table<string, cuboid.ViewContents> by cube: first as they are, then the steps to undo, newest first

---@param layer cuboid.Layer with no pending write
---@return cuboid.Written
local function written_in(layer)
  local written = {}
  for measure, changes in pairs(layer.changes) do
    written[measure.name] = changes.frame
  end
  return written
end

---@param cube cuboid.Cube
---@param written cuboid.Written
---@return cuboid.Layer
local function layer_of(cube, written)
  local changes = {}
  for name, frame in pairs(written) do
    changes[cube.base.measure_named[name]] = { frame = frame, as_of = cube.parent and -1 or 0 }
  end
  return next(changes) and { changes = changes } or layers.EMPTY
end

---@param cube cuboid.Cube a base cube
---@return cuboid.CubeContents
function M.of_cube(cube)
  layers.changes(cube)
  local held = { stored = cube.stored, homes = {}, written = written_in(cube.layer), summaries = {} }
  for i, segment in ipairs(cube.stored) do
    held.homes[i] = cube.homes[segment]
  end
  for i, summary in ipairs(cube.summary_list) do
    held.summaries[i] = summaries.describe(summary)
  end
  return held
end

---@param cube cuboid.Cube
---@param held cuboid.CubeContents
function M.install_cube(cube, held)
  cube.stored, cube.summary_list, cube.views_kept = held.stored, {}, {}
  cube.homes = setmetatable({}, getmetatable(cube.homes))
  for i, home in pairs(held.homes) do
    cube.homes[held.stored[i]] = home
  end
  for i, described in ipairs(held.summaries) do
    cube.summary_list[i] = summaries.restore(cube, described)
  end
  history.replace(cube, layer_of(cube, held.written))
end

---@param view cuboid.Cube
---@return cuboid.ViewContents? nil where it has nothing of its own
function M.of_view(view)
  if not (next(layers.changes(view)) or view.overrides[1]) then return nil end
  return { written = written_in(view.layer), overrides = view.overrides }
end

---@param scenario cuboid.Scenario
---@return cuboid.ScenarioContents
function M.of_scenario(scenario)
  local held = { {} }
  for _, view in pairs(scenario.views) do
    held[1][view.name] = M.of_view(view) or held[1][view.name]
  end
  history.flush(scenario)
  for age = #scenario.history, 1, -1 do
    local described = {}
    for _, entry in ipairs(scenario.history[age]) do
      described[entry.cube.name] = { written = written_in(entry.layer), overrides = entry.overrides }
    end
    held[#held + 1] = described
  end
  return held
end

---@param view cuboid.Cube
---@param held cuboid.ViewContents
function M.install_view(view, held)
  view.overrides = held.overrides
  history.replace(view, layer_of(view, held.written))
end

---@param scenario cuboid.Scenario
---@param held cuboid.ScenarioContents
function M.install_scenario(scenario, held)
  local cubes, steps = scenario.shared.cubes, {}
  for _, view in pairs(scenario.views) do
    views.empty(view)
    history.replace(view, layers.EMPTY)
  end
  for name, own in pairs(held[1]) do
    M.install_view(views.of(cubes[name], scenario), own)
  end
  for age = #held, 2, -1 do
    steps[#steps + 1] = {}
    for name, own in pairs(held[age]) do
      local view = views.of(cubes[name], scenario)
      table.insert(steps[#steps], { cube = view, layer = layer_of(view, own.written), overrides = own.overrides })
    end
  end
  scenario.history = steps
end

---@param overrides cuboid.Override[]
---@return cuboid.Override[] lasting
function M.lasting_overrides(overrides)
  local lasting = {}
  for _, override in ipairs(overrides) do
    lasting[#lasting + 1] = not override.drafts[1].options.temporary and override or nil
  end
  return lasting
end

---@param workspace cuboid.Shared
---@param held cuboid.ScenarioContents it is changed
---@return cuboid.ScenarioContents held without what is temporary
function M.lasting(workspace, held)
  for _, state in ipairs(held) do
    for name, own in pairs(state) do
      local overrides = own.overrides and M.lasting_overrides(own.overrides)
      state[name] = not workspace.cubes[name].is_temporary and { written = own.written, overrides = overrides } or nil
    end
  end
  return held
end

---@param workspace cuboid.Shared
---@return table<string, string|false> parents by scenario; false for the base
function M.parents(workspace)
  local parents = {}
  for name, scenario in pairs(workspace.scenarios) do
    parents[name] = scenario.parent and scenario.parent.name or false
  end
  return parents
end

---Drops the other scenarios, and makes those that are missing.
---@param workspace cuboid.Shared
---@param parents table<string, string|false>
function M.keep_scenarios(workspace, parents)
  local scenarios, seen = workspace.scenarios, {}
  local function keep(name)
    if not seen[name] then
      seen[name] = true
      local parent = parents[name] and assert(keep(parents[name])) or nil
      if scenarios[name] and scenarios[name].parent ~= parent then scenarios[name] = nil end
      scenarios[name] = scenarios[name] or workspace.make.scenario(name, parent)
    end
    return scenarios[name]
  end
  for name in pairs(scenarios) do
    if parents[name] == nil then scenarios[name] = nil end
  end
  for _, name in ipairs(check.sorted_keys(parents)) do
    keep(name)
  end
end

---Makes an empty workspace show what one in memory does. They share every frame and outline.
---@param from cuboid.Shared
---@param to cuboid.Shared
function M.copy(from, to)
  blueprints.install(to, slots.rebound(to, blueprints.describe(from)))
  for name, script in pairs(from.scripts) do
    to.scripts[name] = script
  end
  for name, dimension in pairs(from.dimensions) do
    to.dimensions[name].outline, to.dimensions[name].settings = dimension.outline, data.copy(dimension.settings)
  end
  for name, cube in pairs(from.cubes) do
    M.install_cube(to.cubes[name], data.copy(M.of_cube(cube)))
    to.cubes[name].settings, to.cubes[name].log = data.copy(cube.settings), cube.log
  end
  M.keep_scenarios(to, M.parents(from))
  for name, scenario in pairs(from.scenarios) do
    M.install_scenario(to.scenarios[name], slots.rebound(to, M.of_scenario(scenario)))
  end
end

return M
