---Changing a cube's layer, and what can be undone.
local journal = require "cuboid.write.journal"
local layers = require "cuboid.plan.layer"

local M = {}

local MOST_UNDONE = 16

---@class cuboid.Undo
---@field cube cuboid.Cube
---@field layer cuboid.Layer
---@field overrides table[]?

---L2: the scenarios above a cube take their before-images before it changes.
---@param cube cuboid.Cube
function M.before_change(cube)
  if cube.scenario and not cube.scenario.has_had_children then return end
  for other in pairs(cube.base.unflushed) do
    local above = other.parent
    while above and above ~= cube do
      above = above.parent
    end
    if above then layers.changes(other) end
  end
end

---@param cube cuboid.Cube
function M.before_write(cube)
  M.before_change(cube)
  layers.keep_few(cube)
end

---@param cube cuboid.Cube
function M.note_change(cube)
  cube.workspace.version = cube.workspace.version + 1
  cube.revision = cube.workspace.version
end

---@param cube cuboid.Cube
---@param layer cuboid.Layer
function M.replace(cube, layer)
  journal.will_change(cube.scenario)
  cube.layer, cube.base.unflushed[cube] = layer, layer.pending and cube.parent and true
  M.note_change(cube)
end

---@param scenario cuboid.Scenario?
---@param step cuboid.Undo[]
function M.remember(scenario, step)
  if not scenario then return end
  journal.will_change(scenario)
  local steps = scenario.history
  scenario.history = table.move(steps, math.max(1, #steps - MOST_UNDONE + 2), #steps, 1, {})
  table.insert(scenario.history, step)
end

---@param cube cuboid.Cube
---@param layer cuboid.Layer
function M.write(cube, layer)
  M.remember(cube.scenario, { { cube = cube, layer = cube.layer } })
  M.replace(cube, layer)
end

---Makes frames of the pending writes in a scenario's steps, which needs what lies under them.
---@param scenario cuboid.Scenario
function M.flush(scenario)
  journal.will_change(scenario)
  local later, steps = {}, {}
  for age = #scenario.history, 1, -1 do
    steps[age] = {}
    for i, entry in ipairs(scenario.history[age]) do
      local view = entry.cube
      layers.changes(view)
      later[view] = entry.layer.pending and layers.flushed(view, entry.layer, later[view] or view.layer) or entry.layer
      steps[age][i] = { cube = view, layer = later[view], overrides = entry.overrides }
    end
  end
  scenario.history = steps
end

---@param scenario cuboid.Scenario
---@return boolean undone
function M.undo(scenario)
  journal.will_change(scenario)
  local step, restored = scenario.history[#scenario.history], {}
  for i, entry in ipairs(step or {}) do
    M.before_change(entry.cube)
    layers.changes(entry.cube)
    restored[i] = layers.flushed(entry.cube, entry.layer, entry.cube.layer)
  end
  for i, entry in ipairs(step or {}) do
    M.replace(entry.cube, restored[i])
    entry.cube.overrides = entry.overrides or entry.cube.overrides
  end
  scenario.history = table.move(scenario.history, 1, #scenario.history - 1, 1, {})
  return step ~= nil
end

return M
