---Defining and dropping calculated measures. Each call changes all that it names, or nothing.
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local cycles = require "cuboid.write.calc.cycles"
local data = require "cuboid.schema.data"
local drafting = require "cuboid.write.calc.drafts"
local formula = require "cuboid.formula"
local guests = require "cuboid.schema.guests"
local history = require "cuboid.write.history"
local journal = require "cuboid.write.journal"
local measures = require "cuboid.schema.measure"
local views = require "cuboid.plan.view"

local M = {}

local OPTIONS = {
  at = "string",
  inputs = "string|table",
  aggregate = "string",
  fraction = "number",
  plan = "table|function",
  required = "boolean",
  temporary = "boolean",
}

---Formulas that a scenario has defined.
---@class cuboid.Override
---@field drafts cuboid.Draft[]
---@field is_model boolean
---@field before table<string, cuboid.Draft|false> what defined each name in the parent at the time

---@param cube cuboid.Cube
---@param change fun()
local function all_or_nothing(cube, change)
  local named, visible = cube.measure_named, cube.visible
  cube.measure_named, cube.visible = core.copy(named, 1), core.copy(visible, 1)
  local changed, problem = pcall(change)
  if not changed then
    cube.measure_named, cube.visible = named, visible
    error(problem, 0)
  end
end

---@param cube cuboid.Cube
---@param drafts cuboid.Draft[]
---@param is_model boolean
local function apply(cube, drafts, is_model)
  all_or_nothing(cube, function()
    local count = #cube.visible
    drafting.declare(cube, drafts)
    for _, draft in ipairs(drafts) do
      drafting.complete(cube, cube.measure_named[draft.name], draft)
    end
    -- Nothing that was there reads a new name, so new measures can make cycles only among themselves.
    local added = #cube.visible == count + #drafts and table.move(cube.visible, count + 1, #cube.visible, 1, {}) or nil
    measures.check_weights(cube, added)
    cycles.find(cube, added, not is_model and cube.measure_named[drafts[1].name] or nil)
  end)
end

---Defines many cubes' measures at once, as they may read one another's in any order.
---@param by_cube table<cuboid.Cube, cuboid.Draft[]>
function M.restore(by_cube)
  for cube, drafts in pairs(by_cube) do
    drafting.declare(cube, drafts)
  end
  for cube, drafts in pairs(by_cube) do
    for _, draft in ipairs(drafts) do
      drafting.complete(cube, cube.measure_named[draft.name], draft)
    end
  end
  for cube in pairs(by_cube) do
    measures.check_weights(cube)
    cycles.find(cube)
  end
end

---A scenario's formulas over its parent's. Those are copied, as its own may put them in other cycles.
---@param view cuboid.Cube
function M.apply_overrides(view)
  local named, visible = {}, {}
  for i, measure in ipairs(view.visible) do
    visible[i] = measure.formula and {} or measure
    for key, value in pairs(measure.formula and measure or {}) do
      visible[i][key] = value
    end
    named[measure.name] = visible[i]
  end
  view.measure_named, view.visible = named, visible
  for _, override in ipairs(view.overrides) do
    apply(view, override.drafts, override.is_model)
  end
  cycles.find(view) -- other cubes' formulas may read even those names that are new here
end

---@param cube cuboid.Cube
---@param name string
---@return cuboid.Draft? draft nil where the cube has no such formula, or has its parent's
local function own_draft(cube, name)
  local draft = (cube.measure_named[name] or {}).draft
  return not (cube.parent and (cube.parent.measure_named[name] or {}).draft == draft) and draft or nil
end

---@param cube cuboid.Cube
---@param drafts cuboid.Draft[]
---@param is_model boolean
function M.define(cube, drafts, is_model)
  for _, draft in ipairs(cube.workspace.gate and drafts or {}) do
    local former = draft.options.temporary and own_draft(cube, draft.name)
    if former and not former.options.temporary then
      check.fail(
        "%s is saved, so a temporary one cannot replace it; choose another name",
        cube.measure_named[draft.name].title
      )
    end
  end
  if cube.scenario then
    local former, kept, before = cube.overrides, {}, {}
    for _, draft in ipairs(drafts) do
      before[draft.name] = (cube.parent.measure_named[draft.name] or {}).draft or false
    end
    for i, override in ipairs(former) do
      for name, image in pairs(override.before) do
        if before[name] ~= nil then before[name] = image end
      end
      local is_superseded = i == #former and #override.drafts == 1 and before[override.drafts[1].name] ~= nil
      kept[#kept + 1] = not is_superseded and override or nil
    end
    kept[#kept + 1] = { drafts = drafts, is_model = is_model, before = before }
    journal.will_change(cube.scenario)
    cube.overrides = kept
    local defined, problem = pcall(views.refreshed, cube)
    if not defined then
      cube.overrides = former
      error(problem, 0)
    end
    history.remember(cube.scenario, { { cube = cube, layer = cube.layer, overrides = former } })
  else
    apply(cube, drafts, is_model)
  end
  cube.workspace.version = cube.workspace.version + 1
end

---Does nothing where they are defined so already.
---@param cube cuboid.Cube
---@param drafts cuboid.Draft[]
---@param is_model boolean
local function define_anew(cube, drafts, is_model)
  local workspace, is_new, temporary = cube.workspace, false, cube.base.is_temporary
  for _, draft in ipairs(drafts) do
    is_new, temporary =
      is_new or not data.equal(own_draft(cube, draft.name), draft), temporary or draft.options.temporary
  end
  if not is_new then return end
  temporary =
    workspace.will_define(("measure %s of %s"):format(check.quote(drafts[1].name), cube.title), temporary, drafts)
  for _, draft in ipairs(temporary and drafts or {}) do
    draft.options.temporary = true
  end
  M.define(cube, drafts, is_model)
end

---@param cube cuboid.Cube
---@param name string
---@param source string|function
---@param options table?
function M.calc(cube, name, source, options)
  local title = "measure " .. check.quote(check.name(name, "a calculated measure"))
  check.type(source, "string|function", "the formula of " .. title)
  local draft = { name = name, source = source, options = data.copy(check.options(options, OPTIONS, title)) }
  if type(source) == "function" and not draft.options.inputs then
    draft.parameters = drafting.parameters_of(guests.as_written(source), ("%s of %s"):format(title, cube.title))
  end
  define_anew(cube, { draft }, false)
end

---@param cube cuboid.Cube
---@param text string
---@param options table?
function M.model(cube, text, options)
  local drafts = formula.equations(text, options, OPTIONS, "the model of " .. cube.title)
  for _, draft in ipairs(drafts) do
    draft.is_model = true
  end
  define_anew(cube, drafts, true)
end

---@param cube cuboid.Cube
---@param name string
function M.drop(cube, name)
  local measure = measures.named(cube, name)
  if cube.scenario then
    check.fail("%s cannot drop a measure; drop it in the base, or reset the scenario", cube.title)
  end
  for _, reader in ipairs(views.with_own_formulas(cube.workspace)) do
    for _, other in ipairs((reader.base == cube or cube.readers[reader.base]) and reader.visible or {}) do
      local is_itself = other.name == name and reader.base == cube
      for _, reference in ipairs(is_itself and {} or cycles.references(reader, other)) do
        if reference.cube.base == cube and reference.name == name then
          check.fail("%s is needed by %s; drop or redefine that first", measure.title, other.title)
        end
      end
    end
  end
  all_or_nothing(cube, function()
    table.remove(cube.visible, check.index_of(cube.visible, name))
    cube.measure_named[name] = nil
  end)
  cube.workspace.version = cube.workspace.version + 1
end

return M
