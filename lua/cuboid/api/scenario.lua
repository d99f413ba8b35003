---A scenario as users hold it: the workspace's cubes, with writes of its own over its parent's.
local cells = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local class = require "cuboid.api.class"
local grid = require "cuboid.api.grid"
local history = require "cuboid.write.history"
local journal = require "cuboid.write.journal"
local live = require "cuboid.api.live"
local merging = require "cuboid.write.merge"
local views = require "cuboid.plan.view"

local M = {}

local DEEPEST = 100

---@class cuboid.Scenario
---@field name string
---@field title string
---@field parent cuboid.Scenario? nil where that is the base
---@field cubes table<string, cuboid.Cube>
---@field dimensions table<string, cuboid.Dimension>
---@field shared cuboid.Shared
---@field depth integer
---@field has_had_children boolean?
---@field views table<cuboid.Cube, cuboid.Cube> by base cube
---@field history cuboid.Undo[][] replaced, never changed
local Scenario = {}

---Creates or finds a scenario over this one.
---@param name string
---@return cuboid.Scenario
function Scenario:scenario(name) return M.find(self.shared, name, self) end

---The leaves that it has written, beside its parent's values.
---@param name string? the cube; needed where several have changed
---@return cuboid.Grid
function Scenario:diff(name)
  local changed, known = merging.changed(self), check.sorted_keys(self.shared.cubes)
  if name == nil and #changed > 1 then
    check.fail("%s has changed several cubes, so name one; %s", self.title, check.suggest(nil, check.names(changed)))
  end
  name = name or (changed[1] or {}).name or known[1]
  local view = self.cubes[name] or check.unknown("the workspace", "cube", name, known)
  local frame, columns = merging.differences(view)
  return grid.new { frame = frame, rows = cells.labelled(view.leaves), columns = {}, measures = columns, cube = view }
end

---Writes its cells and formulas into its parent, and leaves it empty.
---@param options { prefer: "scenario"|"base"|nil }?
---@return integer written
function Scenario:merge(options) return merging.merge(self, options) end

function Scenario:reset() merging.reset(self) end

---@return boolean undone false where there is nothing to take back
function Scenario:undo() return history.undo(self) end

---@param self cuboid.Scenario
local function drop(self)
  for _, name in ipairs(self.has_had_children and check.sorted_keys(self.shared.scenarios) or {}) do
    if self.shared.scenarios[name].parent == self then
      check.fail("%s has the child %s; drop or merge that first", self.title, check.quote(name))
    end
  end
  journal.will_change(self)
  journal.set(self.shared, self.shared.scenarios, self.name, nil)
  for base, view in pairs(self.views) do
    base.unflushed[view], base.views_kept = nil, {}
  end
  self.shared.version = self.shared.version + 1
end

function Scenario:drop() require("cuboid.write.script").drop_unless_used(self.shared, self.name, drop, self) end

Scenario.diff, Scenario.merge, Scenario.undo =
  live.reading(Scenario.diff), live.writing(Scenario.merge), live.writing(Scenario.undo)

local metatable = class.of("scenario", Scenario, { before = views.check_alive, read = "diff", define = "scenario" })

---@param scenario cuboid.Scenario
---@return table<string, cuboid.Cube> made as they are asked for, so that a scenario costs nothing until it is used
local function cubes_of(scenario)
  local cubes = scenario.shared.cubes
  local function find(name) return cubes[name] and views.in_scenario(cubes[name], scenario) end
  local function view(_, name)
    local gate = scenario.shared.gate
    if gate then return gate:pass("read", find, name) end
    return find(name)
  end
  local function following(listed, name)
    name = next(listed, name)
    return name, name and view(nil, name)
  end
  return setmetatable({}, { __index = view, __pairs = function() return following, (select(2, pairs(cubes))) end })
end

---@param shared cuboid.Shared
---@param name string
---@param parent cuboid.Scenario?
---@return cuboid.Scenario
function M.new(shared, name, parent)
  local scenario = {
    name = name,
    title = "scenario " .. check.quote(name),
    parent = parent,
    shared = shared,
    dimensions = shared.dimensions,
    depth = parent and parent.depth + 1 or 1,
    cubes = {},
    views = views.none(),
    history = {},
  }
  scenario.cubes = cubes_of(scenario)
  check.limit(scenario.depth, DEEPEST, "scenarios one over another", scenario.title)
  if parent then parent.has_had_children = true end
  return setmetatable(scenario, metatable)
end

---@param shared cuboid.Shared
---@param name string
---@param parent cuboid.Scenario?
---@return cuboid.Scenario
function M.find(shared, name, parent)
  local title = "scenario " .. check.quote(check.name(name, "a scenario"))
  if name == "base" then
    check.fail '"base" is what queries call the workspace itself; give the scenario another name'
  end
  local scenario = shared.scenarios[name]
  if scenario and parent and scenario.parent ~= parent then
    check.fail(
      "%s exists already, over %s; choose another name",
      title,
      scenario.parent and scenario.parent.title or "the base"
    )
  end
  if scenario then return scenario end
  scenario = M.new(shared, name, parent)
  if shared.will_define(title) then
    check.fail("%s is new, and a stored script adds scenarios only when it is stored; store it again", title)
  end
  journal.will_change(scenario)
  journal.set(shared, shared.scenarios, name, scenario)
  return scenario
end

return M
