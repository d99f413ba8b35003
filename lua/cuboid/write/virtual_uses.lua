---Which definitions name a group or a calculated member.
local analysis = require "cuboid.formula.analysis"
local check = require "cuboid.schema.check"
local trees = require "cuboid.formula.tree"
local views = require "cuboid.plan.view"

local M = {}

---@param whole any a selection
---@return string[] the names that it uses
local function names_selected(whole)
  local names, seen = {}, {}
  local function visit(selection)
    if type(selection) == "string" then names[#names + 1] = selection end
    if type(selection) ~= "table" or getmetatable(selection) or seen[selection] then return end
    seen[selection] = true
    for _, part in pairs(selection) do
      visit(part)
    end
  end
  visit(whole)
  return names
end

---@param member cuboid.Virtual
---@return string[] the names that it uses
function M.names_in(member)
  return member.formula and check.names(analysis.references(member.formula)) or names_selected(member.selection)
end

---Calls `visit` for each group or calculated member that a definition names.
---@param dimension cuboid.Dimension
---@param visit fun(used: cuboid.Virtual, user: { title: string }, is_temporary: boolean?)
function M.each(dimension, visit)
  local function note(names, user, is_temporary)
    for _, name in ipairs(names) do
      if dimension.virtual[name] then visit(dimension.virtual[name], user, is_temporary) end
    end
  end
  local function note_where(cube, where, ...)
    for name, selection in pairs(where or {}) do
      local field = cube.field_named[name]
      if field and field.axis.dimension == dimension and not field.attribute then
        note(names_selected(selection), ...)
      end
    end
  end
  for _, name in ipairs(check.sorted_keys(dimension.virtual)) do
    note(M.names_in(dimension.virtual[name]), dimension.virtual[name], dimension.virtual[name].temporary)
  end
  for _, cube in ipairs(views.with_own_formulas(dimension.workspace)) do
    for _, measure in ipairs(cube.visible) do
      local is_temporary = cube.base.is_temporary or measure.draft and measure.draft.options.temporary
      trees.rewrite(measure.formula or {}, function(node) note_where(node.cube, node.where, measure, is_temporary) end)
      for _, stage in
        ipairs(type(measure.plan) == "table" and measure.plan --[[@as table]] or {})
      do
        for _, step in ipairs(stage.steps) do
          note_where(cube, step.where, measure, is_temporary)
        end
      end
    end
  end
end

return M
