-- What the axes and the formulas of a request decide between them, whether or not any cell exists.
local lists = require "spec.plain.lists"
local periods = require "spec.plain.periods"
local places = require "spec.plain.places"
local syntax = require "spec.plain.syntax"
local traits = require "spec.plain.traits"
local verdict = require "spec.plain.verdict"
local views = require "spec.plain.view"

local M = {}

local function dimension_of(cube, call)
  local calendars = traits.OF_TIME[call[2]] and periods.calendars(cube)
  local view = calendars and not calendars[2] and calendars[1] or views.field(cube, call[3][2][2]).view
  return view.dimension
end

local function check_own_leaves(cube, view, other_view)
  for _, member in ipairs(places.own_leaves(cube, view)) do
    if not other_view.has[views.at_grain(other_view, member)] then
      verdict.unsettled "an own leaf in a hierarchy that one of two cubes lacks"
    end
  end
end

local function check_other_view(job, ours, other, theirs, at_leaves)
  for _, choice in pairs(ours.grain ~= theirs.grain and not at_leaves and job.query.choices or {}) do
    if not next(choice.set) then verdict.unsettled "whether grains are checked where there is no cell" end
  end
  for _, field in ipairs(lists.filter(job.fields, function(each) return each.view == ours end)) do
    local level = not at_leaves and field.level
    if level and not (theirs.levels[level] or level.hierarchy.depth[theirs.grain]) then
      verdict.unsettled "a level that the other cube's leaves do not nest in"
    end
  end
  check_own_leaves(other, theirs, ours)
  check_own_leaves(job.query.cube, ours, theirs)
end

local function check_other_cube(job, other, at_leaves)
  for _, ours in ipairs(job.query.cube.views) do
    for _, theirs in ipairs(lists.filter(other.views, function(view) return view.dimension == ours.dimension end)) do
      check_other_view(job, ours, other, theirs, at_leaves)
    end
  end
end

local function check_tree(job, cube, tree, at_leaves)
  local elsewhere = lists.with(job, "is_elsewhere", true)
  for _, input in ipairs(traits.inputs(tree)) do
    local kind = input[1]
    if kind == "call" and not at_leaves and job.is_mixed[dimension_of(cube, input)] then
      -- Other coordinates, a coarser cube or a calculated member may leave the call only one of them.
      local view = views.field(cube, dimension_of(cube, input).name).view
      local decline = (job.is_elsewhere or job.query.choices[view].derived) and verdict.unsettled or verdict.refuse
      decline "levels of two hierarchies are on the axes"
    elseif kind == "call" or kind == "at" then
      check_tree(elsewhere, cube, kind == "call" and input[3][1] or input[2], at_leaves)
    else
      local owner = kind == "name" and cube or cube.workspace.cubes[input[2]]
      local measure = owner and owner.measures[input[#input]]
      if owner and owner ~= job.query.cube then check_other_cube(job, owner, at_leaves) end
      if measure and measure.tree and not job.seen[at_leaves][measure] then
        job.seen[at_leaves][measure] = true
        check_tree(owner == cube and job or elsewhere, owner, measure.tree, at_leaves or measure.at_leaves)
      end
    end
  end
end

local function mixed_dimensions(fields)
  local is_mixed, hierarchy_of = {}, {}
  for _, field in ipairs(lists.filter(fields, function(each) return each.level end)) do
    local dimension = field.view.dimension
    hierarchy_of[dimension] = hierarchy_of[dimension] or field.level.hierarchy
    is_mixed[dimension] = is_mixed[dimension] or hierarchy_of[dimension] ~= field.level.hierarchy
  end
  for _, field in ipairs(fields) do
    if field.level == field.view.grain then is_mixed[field.view.dimension] = nil end
  end
  return is_mixed
end

local function new_job(query, fields)
  return { query = query, fields = fields, is_mixed = mixed_dimensions(fields), seen = { [true] = {}, [false] = {} } }
end

function M.check_at_leaves(cube, choices, tree)
  check_tree(new_job({ cube = cube, choices = choices }, {}), cube, tree, true)
end

---The measures that are shown, and those that only decide which rows are, and in what order.
function M.measures_needed(query)
  local request = query.request
  local names = lists.map(lists.of(request.order), function(key) return (key:gsub("^%-", "")) end)
  names = lists.join(names, lists.pluck(request.having and traits.inputs(syntax.parse(request.having)) or {}, 2))
  names = lists.filter(names, function(name) return query.cube.measures[name] end)
  return lists.join(query.measures, lists.map(names, function(name) return query.cube.measures[name] end))
end

local function check_solve_orders(query)
  for view, choice in pairs(query.choices) do
    for _, member in ipairs(choice.derived or {}) do
      for _, measure in ipairs(member.tree and M.measures_needed(query) or {}) do
        traits.check_solve_order(query.cube, measure, view.dimension, member)
      end
    end
  end
end

function M.check(query, fields)
  local job = new_job(query, fields)
  check_solve_orders(query)
  for _, measure in ipairs(query.measures) do
    check_tree(job, query.cube, { "name", measure.name }, false)
  end
  if query.request.having then check_tree(job, query.cube, syntax.parse(query.request.having), false) end
end

return M
