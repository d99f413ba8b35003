---Adding, renaming and dropping measures; renaming and dropping cubes.
local changes = require "cuboid.write.change"
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local data = require "cuboid.schema.data"
local history = require "cuboid.write.history"
local layers = require "cuboid.plan.layer"
local log = require "cuboid.write.log"
local measures = require "cuboid.schema.measure"
local plans = require "cuboid.schema.plan"
local recipes = require "cuboid.plan.recipe"
local schema = require "cuboid.schema.cube"
local scripts = require "cuboid.write.script"
local segment_lists = require "cuboid.plan.segments"
local where = require "cuboid.plan.where"

local M = {}

local FORCE = { force = "boolean" }

---@param cube cuboid.Cube
---@param action string
local function require_base(cube, action)
  if cube.scenario then check.fail("cannot %s in %s; do that in the base", action, cube.scenario.title) end
end

---@param change cuboid.Change
---@param cube cuboid.Cube
---@return table[] listed its stored measures, to be edited
local function measures_of(change, cube)
  local described, listed = change.model.cubes[cube.name], {}
  for i, item in ipairs(check.list(described.options.measures, cube.title)) do
    listed[i] = type(item) == "table" and item or { item }
  end
  described.options.measures = listed
  changes.add_former(described, cube.definition)
  return listed
end

---Nothing reads a new measure, so the rest of the cube stays as it is. Lists are replaced, as a rollback needs.
---@param cube cuboid.Cube
---@param item string|table
---@param added table the same, checked
local function append(cube, item, added)
  local measure, definition, listed =
    measures.define(cube, added.name, added), cube.definition, check.list(cube.options.measures, cube.title)
  local newest = cube.formers and cube.formers[#cube.formers]
  if not (newest and schema.grew_into(newest, definition)) then changes.add_former(cube, definition) end
  cube.options = data.merged(cube.options, { measures = segment_lists.joined(listed, { data.copy(item) }) })
  cube.definition = data.merged(definition, { measures = segment_lists.joined(definition.measures, { added }) })
  cube.measures, cube.visible = segment_lists.joined(cube.measures, { measure }), segment_lists.joined(cube.visible, {})
  table.insert(cube.visible, #cube.measures, measure)
  check.limit(#cube.visible, measures.MOST, "measures", cube.title)
  cube.measure_named = core.copy(cube.measure_named, 1)
  cube.measure_named[measure.name], cube.checkpoint = measure, nil
  measures.add_plan(cube, measure, added.plan)
  for _, name in ipairs(plans.weights(cube, measure.plan)) do
    if cube.measure_named[name].formula then check.fail("its weight would be calculated; use a stored measure") end
  end
  measures.check_weights(cube, { measure })
  where.check_plan(cube, measure.plan)
  history.note_change(cube)
  for _, scenario in pairs(cube.workspace.scenarios) do
    local view = scenario.views[cube]
    if view and view.overrides[1] then require("cuboid.plan.view").refreshed(view) end
  end
end

---@param cube cuboid.Cube
---@param item string|table
function M.add_measure(cube, item)
  require_base(cube, "add a measure")
  local added = data.copy(check.named_list({ item }, measures.OPTIONS, "measure", cube.title)[1])
    or check.fail "cube:add_measure needs a name"
  local former = cube.measure_named[added.name]
  added.aggregate = added.aggregate or "sum"
  if former and data.equal(cube.definition.measures[check.index_of(cube.measures, added.name)], added) then return end
  if former then check.fail("%s is already defined in another way; choose another name", former.title) end
  local title = measures.define(cube, added.name, added).title
  cube.workspace.will_define(title, cube.is_temporary, item)
  changes.attempt(
    cube.workspace,
    "add the measure " .. check.quote(added.name),
    function() return append, cube, item, added end
  )
end

---Gives a stored measure's facts and written cells another name.
---@param change cuboid.Change
---@param cube cuboid.Cube
---@param measure cuboid.Measure
---@param name string|false false drops them
local function move_facts(change, cube, measure, name)
  local held, columns = change.cubes[cube.name], { [measure.name] = name }
  local recipe = recipes.of_measure(cube, measure)
  for i, input in ipairs(recipe and recipe.inputs or {}) do
    columns[input.name] = name and assert(recipes.of(cube.engine, measure.aggregator, name)).inputs[i].name
  end
  for i, segment in ipairs(held.stored) do
    held.stored[i] = segment:has(measure.name) and segment:renamed(columns) or segment
  end
  if not name then
    local function without_empty_rows(some) return core.clear_unused(cube.engine, some, #cube.axes) end
    held.stored, held.homes = segment_lists.rewritten(cube, held.stored, without_empty_rows), {}
  end
  for _, summary in ipairs(held.summaries) do
    summary.unseen = nil
  end
  local layered = { held }
  for _, views in pairs(change.scenarios) do
    layered[#layered + 1] = views[cube.name]
  end
  for _, own in ipairs(layered) do
    if name then own.written[name] = own.written[measure.name] end
    own.written[measure.name] = nil
  end
  if (cube.settings or {}).mappings then
    require("cuboid.write.refresh.mappings").follow_measure(cube, measure, name or nil)
  end
  log.rename(cube, measure.name, name or nil)
end

---@param change cuboid.Change
---@param cube string
---@param old string
---@param new string
local function rename_drafts(change, cube, old, new)
  local lists = { change.model.cubes[cube].drafts }
  for _, views in pairs(change.scenarios) do
    for _, override in ipairs((views[cube] or {}).overrides or {}) do
      lists[#lists + 1], lists[#lists + 2] = override.drafts, override.before
      override.before[new], override.before[old] = override.before[old], nil
    end
  end
  for _, drafts in ipairs(lists) do
    for _, draft in pairs(drafts) do
      if draft and draft.name == old then draft.name = new end
    end
  end
end

---@param cube cuboid.Cube
---@param old string
---@param new string
function M.rename_measure(cube, old, new)
  local measure = measures.named(cube, old)
  local action = ("rename %s to %s"):format(measure.title, check.quote(check.name(new, "a measure")))
  require_base(cube, action)
  for _, scenario in pairs(cube.workspace.scenarios) do
    local view = scenario.views[cube]
    if view and require("cuboid.plan.view").refreshed(view).measure_named[new] then
      check.fail("cannot %s, as %s has one of that name; choose another", action, view.title)
    end
  end
  if cube.measure_named[new] then check.fail("cannot %s, as it has one of that name; choose another", action) end
  if not measure.formula then changes.refuse_if_attached(cube, action) end
  changes.apply(cube, action, function(change)
    changes.rename_in_formulas(change, function(reader, name, owner, owned)
      local is_attribute = owner and (cube.workspace.cubes[reader].field_named[owner .. "." .. name] or {}).attribute
      return name == old and not owned and not is_attribute and (owner or reader) == cube.name and new or nil
    end)
    changes.rename_in_settings(cube, old, new)
    rename_drafts(change, cube.name, old, new)
    if measure.formula then return end
    measures_of(change, cube)[check.index_of(cube.measures, old)][1] = new
    move_facts(change, cube, measure, new)
  end)
end

---@param cube cuboid.Cube
---@param listed cuboid.Measure[]
---@param action string
---@param options table?
local function refuse_if_held(cube, listed, action, options)
  local holders = check.options(options, FORCE, action).force and {} or { cube }
  for _, scenario in pairs(holders[1] and cube.workspace.scenarios or {}) do
    holders[#holders + 1] = scenario.views[cube]
  end
  for _, holder in ipairs(holders) do
    for _, measure in ipairs(listed) do
      local is_held = holder == cube and require("cuboid.write.facts").first_with_facts(cube, { measure })
      if is_held or layers.changes(holder)[measure] then
        check.fail(
          "cannot %s, as %s holds facts for %s; pass force = true to lose them",
          action,
          holder.title,
          check.quote(measure.name)
        )
      end
    end
  end
end

---@param cube cuboid.Cube
---@param name string
---@param options { force: boolean? }?
function M.drop_measure(cube, name, options)
  local measure = measures.named(cube, name)
  if measure.formula or cube.scenario then
    check.options(options, FORCE, "cube:drop")
    scripts.drop_unless_used(cube.workspace, name, require("cuboid.write.calc").drop, cube, name)
    return changes.rename_in_settings(cube, name, nil)
  end
  local action = "drop " .. measure.title
  if #cube.measures == 1 then check.fail("cannot %s, its only stored one; drop the cube instead", action) end
  changes.refuse_if_attached(cube, action)
  refuse_if_held(cube, { measure }, action, options)
  changes.apply(cube, action, function(change)
    table.remove(measures_of(change, cube), check.index_of(cube.measures, name))
    changes.rename_in_settings(cube, name, nil)
    move_facts(change, cube, measure, false)
  end)
end

---@param change cuboid.Change
---@param old string
---@param new string? nil drops it
local function move_cube(change, old, new)
  local catalogues = { change.workspace.cubes, change.model.cubes, change.cubes }
  for _, views in pairs(change.scenarios) do
    catalogues[#catalogues + 1] = views
  end
  for _, catalogue in ipairs(catalogues) do
    if new then catalogue[new] = catalogue[old] end
    catalogue[old] = nil
  end
end

---@param workspace cuboid.Shared
---@param name string
---@return cuboid.Cube
local function cube_named(workspace, name)
  return workspace.cubes[name] or check.unknown("the workspace", "cube", name, check.sorted_keys(workspace.cubes))
end

---@param workspace cuboid.Shared
---@param old string
---@param new string
function M.rename(workspace, old, new)
  local action = ("rename %s to %s"):format(cube_named(workspace, old).title, check.quote(check.name(new, "a cube")))
  if workspace.cubes[new] then check.fail("cannot %s, as there is one of that name; choose another", action) end
  changes.apply(workspace.cubes[old], action, function(change)
    changes.rename_in_formulas(change, function(reader, name, _, owned)
      local field_named = workspace.cubes[reader].field_named
      if not owned or name ~= old or field_named[old .. "." .. owned] then return nil end
      if field_named[new .. "." .. owned] then check.fail("cannot %s, as %s.%s is a field too", action, new, owned) end
      return new
    end)
    move_cube(change, old, new)
  end)
end

---@param workspace cuboid.Shared
---@param name string
---@param options { force: boolean? }?
function M.drop(workspace, name, options)
  local cube = cube_named(workspace, name)
  refuse_if_held(cube, cube.measures, "drop " .. cube.title, options)
  changes.apply(cube, "drop " .. cube.title, function(change) move_cube(change, name, nil) end)
end

return M
