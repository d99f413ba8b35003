---What a scenario has changed, and writing that into its parent.
local calc = require "cuboid.write.calc"
local cells = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local data = require "cuboid.schema.data"
local history = require "cuboid.write.history"
local journal = require "cuboid.write.journal"
local layers = require "cuboid.plan.layer"
local refresh = require("cuboid.plan.view").refreshed
local transaction = require "cuboid.write.transaction"
local trees = require "cuboid.formula.tree"
local writes = require "cuboid.write.cells"

local M = {}

local VALUE, BEFORE, UNDER, CONFLICT = layers.VALUE, layers.BEFORE, layers.UNDER, "\1conflict"
local CONFLICTS_LISTED = 5
local of = trees.of

---@param a string
---@param b string
---@return cuboid.Tree
local function differ(a, b) return of("and", of("or", a, b), of("not", of("==", a, b))) end

local IS_CONFLICT = of("and", differ(BEFORE, UNDER), differ(VALUE, UNDER))

---@param scenario cuboid.Scenario
---@return cuboid.Cube[] its cubes that have writes or formulas of their own
function M.changed(scenario)
  local views = {}
  for _, view in pairs(scenario.views) do
    if next(layers.changes(view)) or view.overrides[1] then views[#views + 1] = view end
  end
  table.sort(views, function(a, b) return a.name < b.name end)
  return views
end

---@param view cuboid.Cube
---@return core.Frame
---@return string[] columns
function M.differences(view)
  local frames, columns = {}, {}
  for _, measure in ipairs(view.measures) do
    local changes, name = layers.fresh_changes(view, measure), measure.name
    if changes then
      local frame = layers.compute(view, changes.frame, CONFLICT, of("if", IS_CONFLICT, 1))
      frame = layers.compute(view, frame, BEFORE, of("-", VALUE, UNDER))
      local own = { name, name .. " base", name .. " difference", name .. " conflict" }
      frames[#frames + 1] =
        frame:project(layers.columns(view, VALUE, UNDER, BEFORE, CONFLICT), layers.columns(view, table.unpack(own)))
      table.move(own, 1, #own, #columns + 1, columns)
    end
  end
  local frame = cells.align(view.engine, frames, view.leaves, {})
  for _, part in ipairs(frames) do
    frame = frame:join(part, layers.columns(view), "left")
  end
  return frame:sort(cells.order_keys(view.leaves)), columns
end

---@param view cuboid.Cube
---@param override cuboid.Override
---@return table<string, boolean> the names that the parent has since defined anew
local function redefined(view, override)
  local names, parent = {}, refresh(view.parent)
  for name, before in pairs(override.before) do
    names[name] = not data.equal((parent.measure_named[name] or {}).draft or false, before) or nil
  end
  return names
end

---@param view cuboid.Cube
---@param prefer string?
local function merge_formulas(view, prefer)
  local kept = {}
  for i, override in ipairs(view.overrides) do
    local lost = prefer == "base" and redefined(view, override) or {}
    kept[i] = {}
    for _, draft in ipairs(override.drafts) do
      kept[i][#kept[i] + 1] = not lost[draft.name] and draft or nil
    end
  end
  for i, drafts in ipairs(kept) do
    if #drafts > 0 then calc.define(refresh(view.parent), drafts, view.overrides[i].is_model) end
  end
end

---@param scenario cuboid.Scenario
---@param views cuboid.Cube[]
local function refuse_conflicts(scenario, views)
  local listed, count = {}, 0
  for _, view in ipairs(views) do
    for _, measure in ipairs(view.measures) do
      local changes = layers.fresh_changes(view, measure)
      local found = changes and layers.filter(view, changes.frame, IS_CONFLICT):sort(cells.order_keys(view.leaves))
        or {}
      for row = 1, math.min(#found, CONFLICTS_LISTED - #listed) do
        local before, now = found:value(BEFORE, row) or "empty", found:value(UNDER, row) or "empty"
        listed[#listed + 1] = ("%s.%s %s was %s and is now %s"):format(
          view.name,
          measure.name,
          cells.describe(view.leaves, found, row),
          before,
          now
        )
      end
      count = count + #found
    end
    for _, override in ipairs(view.overrides) do
      for _, name in ipairs(check.sorted_keys(redefined(view, override))) do
        count, listed[#listed + 1] = count + 1, ("the formula of %s.%s is another"):format(view.name, name)
      end
    end
  end
  if count > 0 then
    check.fail(
      "%s cannot be merged, as its parent has since changed %d of the cells or formulas that it wrote: %s; "
        .. 'see diff(), and choose with merge { prefer = "scenario" } or "base"',
      scenario.title,
      count,
      table.concat(listed, "; ")
    )
  end
end

---Empties a scenario.
---@param scenario cuboid.Scenario
function M.reset(scenario)
  local views, step = M.changed(scenario), {}
  for i, view in ipairs(views) do
    history.before_change(view)
    step[i] = { cube = view, layer = view.layer, overrides = view.overrides }
  end
  history.remember(scenario, step)
  for _, view in ipairs(views) do
    view.overrides = {}
    history.replace(view, layers.EMPTY)
  end
end

---@param scenario cuboid.Scenario
---@param options { prefer: "scenario"|"base"|nil }?
---@return integer written
function M.merge(scenario, options)
  local prefer = check.options(options, { prefer = "string" }, "merge").prefer
  local views, written = M.changed(scenario), 0
  if prefer then
    check.choice(prefer, { "scenario", "base" }, 'option "prefer"')
  else
    refuse_conflicts(scenario, views)
  end
  transaction.run(scenario.shared, true, function()
    journal.will_change(scenario.parent)
    local earlier, step = scenario.parent and scenario.parent.history or {}, {}
    for _, view in ipairs(views) do
      layers.changes(view.parent)
      step[#step + 1] = { cube = view.parent, layer = view.parent.layer, overrides = view.parent.overrides }
      for _, measure in ipairs(view.measures) do
        local changes = layers.fresh_changes(view, measure)
        local kept = changes
          and (prefer == "base" and layers.filter(view, changes.frame, of("not", IS_CONFLICT)) or changes.frame)
        written = written
          + (kept and writes.write(view.parent, measure, kept:project(layers.columns(view, VALUE, UNDER))) or 0)
      end
      merge_formulas(view, prefer)
    end
    M.reset(scenario)
    scenario.history = {}
    if scenario.parent then scenario.parent.history = earlier end
    history.remember(scenario.parent, step)
  end)
  return written
end

return M
