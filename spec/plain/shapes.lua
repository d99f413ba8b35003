-- The shape that each method of spreading gives the leaves of a slice, as entries.
local lists = require "spec.plain.lists"
local number = require "spec.plain.number"
local outline = require "spec.plain.outline"
local periods = require "spec.plain.periods"
local verdict = require "spec.plain.verdict"

local M = {}

function M.proportional(slice, options, measure)
  return options.basis and slice:formula(options.basis) or slice:current(measure)
end

---Into how many parts the total has been split on the way down to each member.
local function parts_by_member(slice, view)
  local group, children, parts = slice.groups[view], {}, {}
  if slice.omits or group.hierarchy ~= view.hierarchy then verdict.unsettled "which children share a parent's part" end
  local function each_step(leaf, visit)
    if not outline.holds(view.hierarchy, leaf) then return visit(outline.TOP, leaf) end
    for _, member in ipairs(outline.path(view.hierarchy, leaf)) do
      visit(member.parents[view.hierarchy], member)
    end
    if not view.is_leaf[leaf] then visit(leaf, leaf) end
  end
  for _, leaf in ipairs(slice.leaves[view]) do
    each_step(leaf, function(parent, child)
      children[parent] = children[parent] or {}
      children[parent][child.age] = true
    end)
  end
  for _, leaf in ipairs(slice.leaves[view]) do
    parts[leaf] = 1
    each_step(leaf, function(parent) parts[leaf] = parts[leaf] * #lists.sorted_keys(children[parent]) end)
  end
  return parts
end

function M.even(slice, options)
  local parts = {}
  for _, view in ipairs(options.stepwise and slice.cube.views or {}) do
    parts[view] = parts_by_member(slice, view)
  end
  return slice:every(function(members)
    local count = 1
    for view, parts_of in pairs(parts) do
      count = count * parts_of[members[view]]
    end
    return count == 1 and number.ONE or number.inexact(1 / count)
  end)
end

---@param height fun(period: integer, count: integer, options: table): number?
local function along_time(height)
  return function(slice, options)
    local view = periods.calendars(slice.cube)[1] or verdict.refuse "the cube has no calendar"
    local ordered, period_of = lists.filter(slice.leaves[view], function(member) return view.is_leaf[member] end), {}
    ordered = ordered[1] and ordered or slice.leaves[view]
    for period, member in ipairs(ordered) do
      period_of[member] = period
    end
    local entries = slice:every(function(members)
      local value = period_of[members[view]] and height(period_of[members[view]], #ordered, options)
      return value and number.parse(value)
    end)
    return lists.filter(entries, function(entry) return entry.value end)
  end
end

M.first = along_time(function(period) return period == 1 and 1 or nil end)
M.last = along_time(function(period, count) return period == count and 1 or nil end)
M.growth = along_time(function(period, _, options) return (1 + options.rate) ^ (period - 1) end)
M.linear = along_time(
  function(period, count, options) return 1 + ((options.ratio or count) - 1) * (period - 1) / math.max(count - 1, 1) end
)

return M
