---What to ask of a source, for the part of a query that it covers.
local aggregators = require "cuboid.formula.aggregator"
local cells = require "cuboid.plan.cells"
local data = require "cuboid.schema.data"
local derived = require "cuboid.plan.derived"
local paths = require "cuboid.write.live.paths"
local recipes = require "cuboid.plan.recipe"
local segment_lists = require "cuboid.plan.segments"
local sources = require "cuboid.plan.source"

local M = {}

---@param axis cuboid.Axis
---@return boolean
function M.grows(axis) return axis.dimension.definition.kind == "from_facts" end

---@param scope cuboid.Scope
---@return boolean whether no member that is still unknown can be in it, unless it is under a known one
local function is_closed(scope)
  for _, entry in ipairs(scope.entries or {}) do
    if not entry.field.attribute and paths.named(entry) then return true end
  end
  return false
end

---@param attachment cuboid.Attachment
---@param axis cuboid.Axis
---@param scope cuboid.Scope?
---@return boolean whether its rows may bring the scope a new member, or facts on a parent
function M.may_add_leaves(attachment, axis, scope)
  if M.grows(axis) and not (scope and is_closed(scope)) then return true end
  local parents, cover = derived.parents_at(axis.dimension, axis.grain), attachment.covers[axis]
  parents = scope and parents & scope.selection or parents
  return #(cover and parents & cover.selection or parents) > 0
end

---@param scope cuboid.Scope
---@return "from"|"to"|nil
local function open_end_of(scope)
  local range = #scope.entries == 1 and scope.entries[1].selection
  if type(range) ~= "table" or (range.from == nil) == (range.to == nil) then return nil end
  return select(2, scope.axis.dimension.outline:days()) > 0 and (range.to == nil and "to" or "from") or nil
end

---@param attachment cuboid.Attachment
---@param scopes table[] or any filters on the cube's dimensions
---@return table<integer|cuboid.Axis, cuboid.AxisNeed>? needs for every axis; nil where the source cannot matter
function M.needs(attachment, scopes)
  local needs, by_name = {}, {}
  for _, scope in ipairs(scopes) do
    by_name[scope.column] = scope
  end
  for i, axis in ipairs(attachment.cube.axes) do
    local scope, cover = by_name[axis.name], attachment.covers[axis]
    local need =
      { axis = axis, shown = {}, entries = cover and cover.entries or {}, open_end = cover and open_end_of(cover) }
    need.selection = scope and cover and scope.selection & cover.selection or (scope or cover or need).selection
    if scope then
      need.entries = segment_lists.joined(need.entries, scope.entries or { { field = axis.leaf } })
      local own_end = scope.entries and open_end_of(scope)
      need.open_end = (not cover or need.open_end == own_end) and own_end or nil
    end
    local is_settled = not M.grows(axis) or scope and cover and is_closed(scope)
    if need.selection and #need.selection == 0 and is_settled then return nil end
    needs[i], needs[axis] = need, need
  end
  return needs
end

---@param needs cuboid.AxisNeed[]
---@param wanted cuboid.Field[]
function M.show(needs, wanted)
  for _, field in ipairs(cells.essential(wanted)) do
    local need = needs[field.axis]
    table.insert(need.shown, field)
    need.is_kept, need.is_whole = true, need.is_whole or field.is_leaf
  end
end

---@param needs cuboid.AxisNeed[]
---@return cuboid.AxisNeed[] those that a statement must mention
function M.in_play(needs)
  local kept = {}
  for _, need in ipairs(needs) do
    kept[#kept + 1] = (need.is_kept or need.selection) and need or nil
  end
  return kept
end

---What a cell keeps of some measures, as a summary's does.
---@param attachment cuboid.Attachment
---@param measures cuboid.Measure[]
---@return cuboid.LiveReduction[]
function M.reductions(attachment, measures)
  local reductions = {}
  for _, measure in ipairs(measures) do
    local recipe, name = recipes.of_measure(attachment.cube, measure), measure.name
    for i, own in ipairs(recipe and recipe[attachment.is_aggregate and "from_cells" or "from_values"] or {}) do
      local reduction = { name = own.name, column = own.column, reduce = own.reduce, measure = measure }
      reduction.value = attachment.is_aggregate and own.name or name
      reduction.input = measure.aggregator.parts[i].input
      table.insert(reductions, reduction)
    end
    if not recipe then table.insert(reductions, M.presence(measure)) end
  end
  return reductions
end

---@param measure cuboid.Measure
---@return cuboid.LiveReduction reduction that is empty where no fact has a value
function M.presence(measure)
  return { name = measure.name, column = measure.name, reduce = "max", value = measure.name, measure = measure }
end

---@param cube cuboid.Cube
---@param frame core.Frame of facts
---@param measure cuboid.Measure
---@return core.Frame frame with what the measure's aggregator makes of each value
function M.with_inputs(cube, frame, measure)
  local recipe = frame:has(measure.name) and recipes.of_measure(cube, measure)
  return recipe and aggregators.with_inputs(recipe, frame) or frame
end

---@param owner cuboid.Attachment
---@param aggregate cuboid.Attachment
---@param need cuboid.AxisNeed of the owner
---@return cuboid.AxisNeed|false|nil need of the aggregate table; false for none, and nil where it cannot serve
local function coarsened(owner, aggregate, need)
  local axis, selection = need.axis, need.selection
  local field, cover = aggregate.fields[axis], aggregate.covers[axis]
  if not cells.can_give({ field }, need.shown) then return nil end
  if M.grows(axis) then
    local own = owner.covers[axis]
    local function given(scope) return scope and #scope.entries == 1 and scope.entries[1].selection or scope end
    if aggregate ~= owner and not data.equal(given(cover), given(own)) then return nil end
    if not field and #need.entries == (own and #own.entries or 0) then return false end
    return field and paths.depth(need) <= field.level and need or nil
  end
  local leaves = derived.leaves_at(axis.dimension, axis.grain)
  local asked, covered = selection and selection & leaves or leaves, cover and cover.selection & leaves or leaves
  if #(asked - covered) > 0 then return nil end
  if not field then
    local all = cover and cover.selection or axis.dimension.outline:everything()
    if not selection or #(all - selection) == 0 then return false end
    return nil
  end
  local groups = selection
    and sources.as_groups(field, selection, function() return derived.leaves_met(owner.cube, axis) end)
  if selection and not groups then return nil end
  return { axis = axis, shown = need.shown, entries = need.entries, selection = groups, is_kept = need.is_kept }
end

---@param owner cuboid.Attachment
---@param aggregate cuboid.Attachment
---@param needs cuboid.AxisNeed[] of the owner, for every axis
---@param measures cuboid.Measure[]
---@return cuboid.AxisNeed[]? needs of the aggregate table; nil where it cannot serve
---@return string? what it cannot tell
function M.of_aggregate(owner, aggregate, needs, measures)
  local own = {}
  for _, measure in ipairs(measures) do
    if not aggregate.serves[measure] then return nil, measure.title end
  end
  for _, need in ipairs(needs) do
    local coarse = not need.apart and coarsened(owner, aggregate, need)
    if coarse == nil or need.apart then return nil, ("what the query asks of %s"):format(need.axis.dimension.title) end
    own[#own + 1] = coarse or nil
  end
  return own
end

return M
