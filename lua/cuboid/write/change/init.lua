---Changing a model: the description of the part that it concerns is edited and installed again, all or nothing, so
---whatever needed something that has gone is found by the checks that first defined it.
local blueprints = require "cuboid.write.blueprint"
local check = require "cuboid.schema.check"
local contents = require "cuboid.write.contents"
local data = require "cuboid.schema.data"
local journal = require "cuboid.write.journal"
local partitions = require "cuboid.plan.partitions"
local renaming = require "cuboid.formula.rename"
local scripts = require "cuboid.write.script"
local transaction = require "cuboid.write.transaction"
local views = require "cuboid.plan.view"

local M = {}

local MOST_FORMERS = 8

---Copies of what a change concerns, by name.
---@class cuboid.Change
---@field workspace cuboid.Shared
---@field model cuboid.Model
---@field cubes table<string, cuboid.CubeContents>
---@field scenarios table<cuboid.Scenario, table<string, cuboid.ViewContents>>

---@param dimension cuboid.Dimension
---@return cuboid.Cube[]
function M.cubes_on(dimension)
  local cubes = {}
  for _, cube in pairs(dimension.workspace.cubes) do
    cubes[#cubes + 1] = check.index_of(cube.axes, dimension.name) and cube
  end
  table.sort(cubes, function(a, b) return a.name < b.name end)
  return cubes
end

---@param workspace cuboid.Shared
---@param cubes cuboid.Cube[]
---@return table<cuboid.Cube, true> concerned those, and all whose formulas lead to them
local function with_readers(workspace, cubes)
  for _, scenario in pairs(workspace.scenarios) do
    for _, view in pairs(scenario.views) do
      if view.overrides[1] then check.succeeds(views.refreshed, view) end -- which notes what it reads
    end
  end
  local concerned = {}
  while cubes[1] do
    local cube = table.remove(cubes)
    for reader in pairs(not concerned[cube] and cube.readers or {}) do
      cubes[#cubes + 1] = workspace.cubes[reader.name] == reader and reader or nil
    end
    concerned[cube] = true
  end
  return concerned
end

---@param workspace cuboid.Shared
---@param cubes table<cuboid.Cube, true>
---@return cuboid.Change
local function change_of(workspace, cubes)
  local change = { workspace = workspace, model = { dimensions = {}, cubes = {} }, cubes = {}, scenarios = {} }
  for _, scenario in pairs(workspace.scenarios) do
    for base, view in pairs(scenario.views) do
      if cubes[base] then
        journal.will_change(scenario)
        change.scenarios[scenario] = change.scenarios[scenario] or {}
        change.scenarios[scenario][base.name] = data.copy(contents.of_view(view))
      end
    end
  end
  for cube in pairs(cubes) do
    local own = blueprints.of_cube(cube)
    own.options, own.drafts = data.copy(own.options), data.copy(own.drafts)
    change.model.cubes[cube.name], change.cubes[cube.name] = own, data.copy(contents.of_cube(cube))
  end
  return change
end

---@param change cuboid.Change
---@param cubes table<cuboid.Cube, true>
local function install(change, cubes)
  local workspace, emptied = change.workspace, {}
  blueprints.revise(workspace, change.model)
  for name, held in pairs(change.cubes) do
    local cube = workspace.cubes[name]
    contents.install_cube(cube, held)
    for _, tier in ipairs(partitions.policy(cube) or {}) do
      if not cube.field_named[tier.field] then
        check.fail("%s is partitioned by %s", cube.title, check.quote(tier.field))
      end
    end
    cube.checkpoint = nil
  end
  for scenario, held in pairs(change.scenarios) do
    for base, view in pairs(scenario.views) do
      if cubes[base] then
        views.reset(view, base)
        emptied[#emptied + 1] = view
      end
    end
    for name, own in pairs(held) do
      contents.install_view(views.of(workspace.cubes[name], scenario), own)
    end
  end
  for _, view in ipairs(emptied) do
    views.refreshed(view)
  end
end

---Makes a change whole or not at all. Scenarios lose their steps to undo, which may name what has gone.
---@param workspace cuboid.Shared
---@param action string such as 'drop cube "sales"'
---@param prepare fun(): function, ... gives a call and its arguments; a failure of that call is a refusal
function M.attempt(workspace, action, prepare)
  transaction.run(workspace, true, function()
    for _, scenario in pairs(workspace.scenarios) do
      if scenario.history[1] then
        journal.will_change(scenario)
        scenario.history = {}
      end
    end
    local is_done, problem = check.succeeds(prepare())
    if is_done then
      is_done, problem = check.succeeds(scripts.check_all_run, workspace)
    end
    if not is_done then check.fail("cannot %s, since then %s", action, problem) end
  end)
end

---@param subject cuboid.Cube|cuboid.Dimension
---@param action string
---@param edit fun(change: cuboid.Change)
function M.apply(subject, action, edit)
  local workspace, dimension = subject.workspace, subject.origin and subject --[[@as cuboid.Dimension]]
  M.attempt(workspace, action, function()
    local cubes = with_readers(workspace, dimension and M.cubes_on(dimension) or { subject })
    local change = change_of(workspace, cubes)
    if dimension then change.model.dimensions[dimension.name] = data.copy(blueprints.of_dimension(dimension)) end
    edit(change)
    return install, change, cubes
  end)
end

---Keeps the first definition and the latest ones, which may be repeated.
---@param described { formers: table[]? }
---@param former table
function M.add_former(described, former)
  local formers = { table.unpack(described.formers or {}) }
  formers[#formers + 1] = former
  if #formers > MOST_FORMERS then table.remove(formers, 2) end
  described.formers = formers
end

---@param table_of_any any
---@param key string
---@param rename fun(value: string): string?
local function rename_option(table_of_any, key, rename)
  if type(table_of_any) ~= "table" or getmetatable(table_of_any) then return end
  if type(table_of_any[key]) == "string" then table_of_any[key] = rename(table_of_any[key]) or table_of_any[key] end
  for _, inner in pairs(table_of_any) do
    rename_option(inner, key, rename)
  end
end

---@param draft cuboid.Draft
---@param new_name fun(name: string, owner: string?, owned: string?): string?
local function rename_in_draft(draft, new_name)
  local source, inputs = draft.source, check.list(draft.options.inputs, "inputs")
  draft.source = type(source) == "string" and renaming.renamed(source, new_name) or source
  for i, input in ipairs(inputs) do
    inputs[i], draft.options.inputs = renaming.renamed(input, new_name), inputs
  end
  for i, name in ipairs(draft.parameters or {}) do
    draft.parameters[i] = new_name(name) or name
  end
end

---Has every formula, and every plan's weight, follow a new name.
---@param change cuboid.Change
---@param new_name fun(cube: string, name: string, owner: string?, owned: string?): string?
function M.rename_in_formulas(change, new_name)
  local function visit(cube, drafts, options)
    local function own(...) return new_name(cube, ...) end
    local function whole(text)
      local owner, name = text:match "^([^.]*)%.(.*)$"
      local renamed = owner and own(name, owner)
      return renamed and owner .. "." .. renamed or own(text)
    end
    for _, draft in pairs(drafts) do
      if draft then rename_in_draft(draft, own) end
    end
    rename_option({ drafts, options }, "weight", whole)
    rename_option(options, "of", whole)
  end
  for cube, described in pairs(change.model.cubes) do
    visit(cube, described.drafts, described.options)
  end
  for _, held in pairs(change.scenarios) do
    for cube, own in pairs(held) do
      for _, override in ipairs(own.overrides) do
        visit(cube, override.drafts)
        visit(cube, override.before)
      end
    end
  end
end

---Moves a measure's or a field's format and labels to another name.
---@param cube cuboid.Cube
---@param old string
---@param new string? nil removes them
function M.rename_in_settings(cube, old, new)
  local settings = data.copy(cube.settings)
  local stores = { settings and settings.formats }
  for _, store in pairs(settings and settings.labels or {}) do
    stores[#stores + 1] = store
  end
  for _, store in ipairs(stores) do
    if new then store[new] = store[old] end
    store[old] = nil
  end
  cube.settings = settings
end

---What a database's rows mean is saved by name, apart from the model.
---@param cube cuboid.Cube
---@param action string
function M.refuse_if_attached(cube, action)
  if (cube.settings or {}).attached then
    check.fail("cannot %s while %s has live sources; detach them first", action, cube.title)
  end
end

return M
