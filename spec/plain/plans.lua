-- A measure with a plan, one cell at a time. The last step is worked out from the values before it at each leaf
-- of its dimension, and so on back to the leaf cells.
local lists = require "spec.plain.lists"
local number = require "spec.plain.number"
local operators = require "spec.plain.operators"
local outline = require "spec.plain.outline"
local selection = require "spec.plain.selection"
local verdict = require "spec.plain.verdict"
local views = require "spec.plain.view"

local M = {}

local SUM = { "*", "sum" }
local EXACT = lists.set { "sum", "scaled_sum", "first", "last", "min", "max", "none" }

---One stage for each dimension of the cube, in the order in which they roll up: { view, steps }.
function M.stages(cube, plan)
  local dimension, operator = next(plan)
  local steps = type(dimension) == "string" and { { dimension, operator } } or plan
  local named, stages, stage_of = lists.set(lists.pluck(steps, 1)), {}, {}
  for _, step in ipairs(named["*"] and steps or lists.join(steps, { SUM })) do
    for _, view in ipairs(cube.views) do
      if step[1] == view.name or step[1] == "*" and not named[view.name] then
        if not stage_of[view] then
          stage_of[view] = { view = view, steps = {} }
          table.insert(stages, stage_of[view])
        end
        table.insert(stage_of[view].steps, step)
      end
    end
  end
  return stages
end

---The first step whose `where` holds. The dimensions that it names are still at their leaves.
local function step_for(cube, stage, cell)
  for _, step in ipairs(stage.steps) do
    local holds = true
    if step.where then
      cube.step_choices[step] = cube.step_choices[step] or selection.choose(cube, step.where)
      for view, choice in pairs(cube.step_choices[step]) do
        holds = holds and (choice.entries == 0 or choice.set[cell.groups[view].members[1]])
      end
    end
    if holds then return step end
  end
  return SUM
end

local function new_slice(cell, view, member)
  local groups = setmetatable({}, { __index = cell.groups })
  groups[view] = { members = { member }, weights = { [member] = number.ONE }, positions = {}, is_leaf = true }
  return { groups = groups, facts = {} }
end

---The parts of a cell that lie at each member of one dimension, for the members that have facts.
local function slices(cell, view)
  local by_member = {}
  for _, fact in ipairs(cell.facts) do
    local member = fact.members[view]
    by_member[member] = by_member[member] or new_slice(cell, view, member)
    table.insert(by_member[member].facts, fact)
  end
  return by_member
end

local function weight_at(job, step, member, slice)
  local cube = job.cube
  if cube.measures[step.weight] then return job.value_of(cube, cube.measures[step.weight], slice) end
  return number.parse(views.position(views.field(cube, step.weight), member).key)
end

local after_stage

---What a step sees: { member, value, weight, sign } for each leaf, in member order.
local function entries_of(job, count, step, cell)
  local view = job.stages[count].view
  local group, by_member, entries = cell.groups[view], slices(cell, view), {}
  for _, member in ipairs(group.members) do
    local slice = by_member[member]
    local value = slice and after_stage(job, count - 1, slice)
    if value or step.hierarchical and view.is_leaf[member] then
      if (step[2] == "first" or step[2] == "last") and not outline.holds(view.hierarchy, member) then
        verdict.unsettled "the order of members of other hierarchies"
      end
      local weight = step.weight and weight_at(job, step, member, slice or new_slice(cell, view, member))
      entries[#entries + 1] = { member = member, value = value, weight = weight, sign = group.weights[member] }
    end
  end
  return entries
end

---Each parent from its own facts and its children. An entry that the hierarchy lacks goes straight to the total.
local function stepwise(job, step, hierarchy, entries, depth)
  local parts, part_of = {}, {}
  for _, entry in ipairs(entries) do
    local child = outline.path(hierarchy, entry.member)[depth]
    if not part_of[child] then
      parts[#parts + 1] = { entries = {}, is_leaf = not child }
      part_of[child or entry] = parts[#parts]
    end
    table.insert(part_of[child or entry].entries, entry)
  end
  local children = lists.map(
    parts,
    function(part)
      return part.is_leaf and part.entries[1] or { value = stepwise(job, step, hierarchy, part.entries, depth + 1) }
    end
  )
  return operators.apply(job.cube.workspace, step, children)
end

function after_stage(job, count, cell)
  if count == 0 then
    local sum
    for _, fact in ipairs(cell.facts) do
      sum = number.add(sum, fact.values[job.measure])
    end
    return job.divides and sum and number.to_double(sum) or sum
  end
  local stage = job.stages[count]
  local group = cell.groups[stage.view]
  local step = group.is_leaf and SUM or step_for(job.cube, stage, cell)
  local entries = entries_of(job, count, step, cell)
  if step.stepwise then
    -- Children come in the order of the hierarchy that is followed.
    local rank, is_ranked = group.hierarchy.rank, true
    for _, entry in ipairs(entries) do
      is_ranked = is_ranked and rank[entry.member]
    end
    if is_ranked then table.sort(entries, function(a, b) return rank[a.member] < rank[b.member] end) end
    return stepwise(job, step, group.hierarchy, entries, 1)
  end
  return operators.apply(job.cube.workspace, step, entries)
end

---@param value_of function evaluates any measure in any cell, for weights
function M.value(cube, measure, cell, value_of)
  local job = { cube = cube, measure = measure, stages = M.stages(cube, measure.plan), value_of = value_of }
  -- One uneven quotient makes doubles of the cells beside it too.
  for _, stage in ipairs(job.stages) do
    for _, step in ipairs(stage.steps) do
      job.divides = job.divides or not EXACT[step[2]] or cube.measures[step.weight]
    end
  end
  return after_stage(job, #job.stages, cell)
end

return M
