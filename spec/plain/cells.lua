-- The cells of one grouping: a group from each dimension, with the facts that lie under all of them.
local derived = require "spec.plain.derived"
local lists = require "spec.plain.lists"
local places = require "spec.plain.places"
local reach = require "spec.plain.reach"
local references = require "spec.plain.references"
local verdict = require "spec.plain.verdict"

local M = {}

local MOST_CELLS = 3000

---Calls `visit` for every way to take one of `choices_of(view)` for each dimension. It reuses `chosen`.
local function each_combination(views, choices_of, visit)
  local chosen = {}
  local function extend(i, id)
    if not views[i] then return visit(id, chosen) end
    for _, group in ipairs(choices_of(views[i])) do
      chosen[views[i]] = group
      extend(i + 1, id .. "," .. group.id)
    end
  end
  extend(1, "")
end

local function index_by_member(view_groups)
  local index = {}
  for _, group in ipairs(view_groups) do
    for _, member in ipairs(group.members) do
      index[member] = index[member] or {}
      table.insert(index[member], group)
    end
  end
  return index
end

local function holds_leaf(group, leaves)
  local function is_leaf(member) return leaves[member] end
  return group.is_derived or not next(group.positions) or lists.filter(group.selected or group.members, is_leaf)[1]
end

---`empty = true` shows the positions that hold a leaf of the cube.
local function listed_groups(cube, view, view_groups)
  local listed = lists.filter(view_groups, function(group) return holds_leaf(group, places.leaves(cube, view)) end)
  for _, group in ipairs(view_groups) do
    local is_sure = holds_leaf(group, places.leaves(cube, view))
    if not is_sure and holds_leaf(group, reach.of_all(cube, view, cube:all_measures())) then
      verdict.unsettled "whether `empty` lists an own leaf that only another cube has"
    end
  end
  return #listed > 0 and listed or verdict.unsettled "what `empty` shows of nothing"
end

---A formula may have a value where there are no facts, so every position that holds a leaf gets a cell.
local function add_cells_for_formulas(cube, groups_of, cell_at)
  references.check_coordinates(cube.workspace)
  local open, count = {}, 1
  for _, view in ipairs(cube.views) do
    local leaves = reach.of_all(cube, view, cube:all_measures())
    open[view] = lists.filter(groups_of[view], function(group) return holds_leaf(group, leaves) end)
    count = count * #open[view]
  end
  if count > MOST_CELLS then verdict.unsettled "too many cells to visit" end
  each_combination(cube.views, function(view) return open[view] end, cell_at)
end

---Whether the cell is only on own leaves that are none of these measures'.
function M.is_beyond(cube, cell, measures)
  for _, view in ipairs(cube.views) do
    if not holds_leaf(cell.groups[view], reach.of_all(cube, view, measures)) then return true end
  end
  return false
end

---@return { groups: table, facts: table[] }[] cells in no particular order
function M.of(cube, choices, fields, keep_empty)
  local holding, listed, groups_of, has_formulas = {}, {}, {}, cube.calcs[1]
  for _, view in ipairs(cube.views) do
    local own_fields = lists.filter(fields, function(field) return field.view == view end)
    local view_groups = derived.groups(cube, view, choices[view], own_fields)
    groups_of[view], has_formulas = view_groups, has_formulas or choices[view].derived
    holding[view], listed[view] =
      index_by_member(view_groups), keep_empty and listed_groups(cube, view, view_groups) or {}
  end

  local cells, by_id = {}, {}
  local function cell_at(id, chosen)
    if not by_id[id] then
      by_id[id] = { groups = {}, facts = {} }
      for view, group in pairs(chosen) do
        by_id[id].groups[view] = group
      end
      table.insert(cells, by_id[id])
    end
    return by_id[id]
  end

  each_combination(cube.views, function(view) return listed[view] end, cell_at)
  if has_formulas then add_cells_for_formulas(cube, groups_of, cell_at) end
  for _, fact in ipairs(lists.filter(cube.stored, function(row) return next(row.values) end)) do
    each_combination(
      cube.views,
      function(view) return holding[view][fact.members[view]] or {} end,
      function(id, chosen) table.insert(cell_at(id, chosen).facts, fact) end
    )
  end
  for _, view in ipairs(cells[1] and {} or cube.views) do
    if choices[view].derived then verdict.unsettled "whether solve orders are checked where there is no cell" end
  end
  return cells
end

function M.positions(cell, fields)
  return lists.map(fields, function(field) return cell.groups[field.view].positions[field] end)
end

---Names the first `count` of a list of positions.
function M.id(positions, count) return table.concat(lists.pluck(positions, "rank"), ",", 1, count or #positions) end

---Member order, with a total before what it adds up.
function M.compare(a, b)
  for i = 1, math.min(#a, #b) do
    if a[i].rank ~= b[i].rank then return a[i].rank - b[i].rank end
  end
  return #a - #b
end

return M
