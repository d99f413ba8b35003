---What a transaction must put back if it fails. Facts, outlines and layers never change, so a workspace's state is the
---fields of a few tables. Those of cubes and dimensions are copied when it begins. Scenarios, measures, groups and
---labels may be thousands, so each is kept only just before it changes.
local core = require "cuboid.core"
local views = require "cuboid.plan.view"

local M = {}

local REGISTRIES = { "dimensions", "cubes", "aggregators", "functions", "spread_methods", "scripts" }
local ABSENT = {}

---@class cuboid.Journal
---@field copies table<table, table> by original
---@field entries table<table, table> by table, the former values of some keys
---@field scenarios table<cuboid.Scenario, { views: table, history: table }> each also lists what `views.save` does

---@param workspace cuboid.Shared
---@return cuboid.Journal
function M.new(workspace)
  local copies = {}
  for _, name in ipairs(REGISTRIES) do
    copies[workspace[name]] = core.copy(workspace[name], 1)
  end
  for _, dimension in next, workspace.dimensions do
    copies[dimension] = core.copy(dimension, 1)
  end
  for _, cube in next, workspace.cubes do
    copies[cube], copies[cube.summary_list] = core.copy(cube, 1), core.copy(cube.summary_list, 1)
    for _, summary in ipairs(cube.summary_list) do
      copies[summary] = core.copy(summary, 1)
    end
  end
  return { copies = copies, entries = {}, scenarios = {} }
end

---Changes one entry of a table that no transaction copies.
---@param workspace cuboid.Shared
---@param holder table
---@param key any
---@param value any
function M.set(workspace, holder, key, value)
  local open, former = workspace.transaction, rawget(holder, key)
  while open and former ~= value do
    local entries = open.journal.entries
    entries[holder] = entries[holder] or {}
    if entries[holder][key] == nil then entries[holder][key] = former == nil and ABSENT or former end
    open = open.outer
  end
  holder[key] = value
end

---Comes before any change to a scenario's cells, formulas or steps to undo.
---@param scenario cuboid.Scenario? nil for the base, which needs none
function M.will_change(scenario)
  if not scenario then return end
  local open, unsaved = scenario.shared.transaction, scenario.shared.unsaved
  if unsaved then unsaved[scenario.name] = true end
  while open do
    local kept = open.journal.scenarios
    kept[scenario] = kept[scenario] or views.save(scenario, { views = scenario.views, history = scenario.history })
    open = open.outer
  end
end

---@param workspace cuboid.Shared
---@param journal cuboid.Journal
function M.restore(workspace, journal)
  for original, copy in pairs(journal.copies) do
    for key in next, original do
      original[key] = nil
    end
    for key, value in next, copy do
      original[key] = value
    end
  end
  for holder, formers in pairs(journal.entries) do
    for key, former in pairs(formers) do
      if former == ABSENT then former = nil end
      holder[key] = former
    end
  end
  for scenario, kept in pairs(journal.scenarios) do
    local newer = scenario.views
    scenario.views, scenario.history = kept.views, kept.history
    -- A view that was first used meanwhile may be held, and may share a definition that has just been taken back.
    for base, view in pairs(newer) do
      scenario.views[base] = scenario.views[base] or journal.copies[base] and view
    end
    views.restore(scenario, kept)
  end
  workspace.version = workspace.version + 1
end

return M
