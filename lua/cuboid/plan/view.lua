---A cube as one scenario sees it. It shares all but its writes and its formulas with the cube in the parent.
local check = require "cuboid.schema.check"
local layers = require "cuboid.plan.layer"

local M = {}

local NO_OVERRIDES, SAVED_PER_VIEW = {}, 7
local WEAK_KEYS = { __mode = "k" }
local SHARED = {
  "name",
  "engine",
  "workspace",
  "definition",
  "axes",
  "leaves",
  "field_named",
  "measures",
  "base",
  "indexes",
  "seen",
}

---Back to having nothing of its own.
---@param view cuboid.Cube
function M.empty(view)
  view.layer, view.overrides, view.revision, view.formulas_of = layers.EMPTY, NO_OVERRIDES, 0, nil
end

---@param view cuboid.Cube
---@param base cuboid.Cube
local function share(view, base)
  view.title = ("%s in %s"):format(base.title, view.scenario.title)
  for _, field in ipairs(SHARED) do
    view[field] = base[field]
  end
end

---Empties a view, and has it share its cube's definition as that now is.
---@param view cuboid.Cube
---@param base cuboid.Cube
function M.reset(view, base)
  if view.definition ~= base.definition then share(view, base) end
  M.empty(view)
  view.measure_named, view.visible = base.measure_named, base.visible
end

---@return table<cuboid.Cube, cuboid.Cube> views for a scenario; each goes when its cube does
function M.none() return setmetatable({}, WEAK_KEYS) end

---Lists all that a scenario's views have of their own.
---@generic T
---@param scenario cuboid.Scenario
---@param saved T to add to
---@return T saved
function M.save(scenario, saved)
  local at = 0
  for _, view in next, scenario.views do
    saved[at + 1], saved[at + 2], saved[at + 3], saved[at + 4] = view, view.layer, view.overrides, view.revision
    saved[at + 5], saved[at + 6], saved[at + 7] = view.measure_named, view.visible, view.formulas_of or false
    at = at + SAVED_PER_VIEW
  end
  return saved
end

---@param scenario cuboid.Scenario
---@param saved any[]
function M.restore(scenario, saved)
  for base, view in pairs(scenario.views) do
    M.reset(view, base)
    base.unflushed[view] = nil
  end
  for at = 1, #saved, SAVED_PER_VIEW do
    local view, formulas_of = saved[at], saved[at + 6]
    view.layer, view.overrides, view.revision, view.measure_named, view.visible = table.unpack(saved, at + 1, at + 5)
    view.formulas_of, view.base.unflushed[view] = formulas_of or nil, view.layer.pending and true
  end
end

---@param base cuboid.Cube
---@param scenario cuboid.Scenario? nil for the base
---@return cuboid.Cube
function M.of(base, scenario)
  if not scenario then return base end
  if not scenario.views[base] then
    local view = {} ---@type any
    view.parent, view.scenario = M.of(base, scenario.parent), scenario
    M.reset(view, base)
    scenario.views[base] = setmetatable(view, getmetatable(base))
  end
  return scenario.views[base]
end

---Empties a scenario whose cubes have been defined anew.
---@param scenario cuboid.Scenario
function M.renew(scenario)
  local kept = M.none()
  for base, view in pairs(scenario.views) do
    M.reset(view, base)
    kept[base] = rawget(scenario.shared.cubes, base.name) == base and view or nil
  end
  scenario.views, scenario.history = kept, {}
end

---@param scenario cuboid.Scenario
function M.check_alive(scenario)
  if scenario.shared.scenarios[scenario.name] ~= scenario then
    check.fail("%s has been dropped; make another with ws:scenario", scenario.title)
  end
end

---Has the cube's measures and formulas follow its parent's.
---@param cube cuboid.Cube
---@return cuboid.Cube cube
function M.refreshed(cube)
  if not cube.parent then return cube end
  M.check_alive(cube.scenario)
  if cube.definition ~= cube.base.definition then share(cube, cube.base) end
  local parent, of = M.refreshed(cube.parent), cube.formulas_of
  if not (of and of.visible == parent.visible and of.overrides == cube.overrides) then
    cube.formulas_of, cube.measure_named, cube.visible = nil, parent.measure_named, parent.visible
    if cube.overrides[1] then cube.workspace.apply_overrides(cube) end
    cube.formulas_of = { visible = parent.visible, overrides = cube.overrides }
  end
  return cube
end

---@param workspace cuboid.Shared
---@return cuboid.Cube[] cubes the base cubes, then the views that define formulas, unless those are broken
function M.with_own_formulas(workspace)
  local cubes = {}
  for i, name in ipairs(check.sorted_keys(workspace.cubes)) do
    cubes[i] = workspace.cubes[name]
  end
  for _, scenario in pairs(workspace.scenarios) do
    for _, view in pairs(scenario.views) do
      if view.overrides[1] and check.succeeds(M.refreshed, view) then cubes[#cubes + 1] = view end
    end
  end
  return cubes
end

---@param cube cuboid.Cube in any scenario
---@param scenario cuboid.Scenario?
---@return cuboid.Cube
function M.in_scenario(cube, scenario) return M.refreshed(M.of(cube.base, scenario)) end

return M
