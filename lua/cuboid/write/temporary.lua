---Temporary definitions, which are left out of a file.
local blueprints = require "cuboid.write.blueprint"
local check = require "cuboid.schema.check"
local contents = require "cuboid.write.contents"
local views = require "cuboid.plan.view"

local M = {}

local REFUSAL = "a definition that is saved cannot need a temporary one; mark it temporary too"

---@param list { options: table }[]
---@return table[] lasting
---@return table[] temporary
function M.parted(list)
  local lasting, temporary = {}, {}
  for _, item in ipairs(list) do
    table.insert(item.options.temporary and temporary or lasting, item)
  end
  return lasting, temporary
end

---@param workspace cuboid.Shared
---@return cuboid.Model lasting
---@return cuboid.Model temporary
function M.split(workspace)
  local model, temporary = blueprints.describe(workspace), { dimensions = {} }
  for _, registry in ipairs { "cubes", table.unpack(blueprints.REGISTRIES) } do
    temporary[registry] = {}
    for name, item in pairs(model[registry]) do
      if item.temporary then
        temporary[registry][name], model[registry][name] = item, nil
      end
    end
  end
  for name, cube in pairs(model.cubes) do
    temporary.cubes[name] = {}
    cube.drafts, temporary.cubes[name].drafts = M.parted(cube.drafts)
  end
  for name, dimension in pairs(model.dimensions) do
    dimension.virtual, temporary.dimensions[name] = M.parted(dimension.virtual)
  end
  return model, temporary
end

---@param used cuboid.Virtual
---@param user { title: string }
---@param is_temporary boolean?
local function check_use(used, user, is_temporary)
  if used.temporary and not is_temporary then check.fail("%s. %s needs %s", REFUSAL, user.title, used.title) end
end

---Installs the lasting definitions alone, as the next open will.
---@param workspace cuboid.Shared
---@param trial cuboid.Shared an empty one
local function rehearse(workspace, trial)
  local cubes, copies = views.with_own_formulas(workspace), {}
  blueprints.install(trial, (M.split(workspace)))
  contents.keep_scenarios(trial, contents.parents(workspace))
  for _, view in ipairs(cubes) do
    if view.scenario and not view.base.is_temporary then
      copies[#copies + 1] = views.of(trial.cubes[view.name], trial.scenarios[view.scenario.name])
      copies[#copies].overrides = contents.lasting_overrides(view.overrides)
    end
  end
  trial.installing = "trusted"
  for _, copy in ipairs(copies) do
    views.refreshed(copy)
  end
end

---@param workspace cuboid.Shared
---@return any[] marks they stay the same for as long as every definition does, also in scenarios
function M.marks(workspace)
  local marks = blueprints.marks(workspace)
  for _, scenario in pairs(workspace.scenarios) do
    for _, view in pairs(scenario.views) do
      if view.overrides[1] then marks[#marks + 1] = view.overrides end
    end
  end
  return marks
end

---Refuses what would not work once the temporary definitions have gone.
---@param workspace cuboid.Shared
function M.check_unneeded(workspace)
  local stands, problem = check.succeeds(rehearse, workspace, workspace.make.workspace())
  if not stands then check.fail("%s. Without those, %s", REFUSAL, problem) end
  for _, dimension in pairs(workspace.dimensions) do
    if next(dimension.virtual) then require("cuboid.write.virtual_uses").each(dimension, check_use) end
  end
end

return M
