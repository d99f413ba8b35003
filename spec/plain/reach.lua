-- The leaves of a measure. A parent's own leaf is one if the measure's cube has facts on it, or any cube that its
-- formula reads at that member.
local lists = require "spec.plain.lists"
local places = require "spec.plain.places"
local traits = require "spec.plain.traits"
local views = require "spec.plain.view"

local M = {}

local function is_given(cube, view, coordinates)
  return lists.filter(coordinates, function(each) return views.field(cube, each.field).view == view end)[1]
end

local function add_from_other(found, view, other, name, coordinates)
  local theirs = lists.filter(other.views, function(each) return each.dimension == view.dimension end)[1]
  if not theirs or is_given(other, theirs, coordinates) then return end
  for member in pairs(M.leaves(other, theirs, other.measures[name])) do
    if not theirs.is_leaf[member] and views.at_grain(view, member) == member then found[member] = true end
  end
end

local function add_from_tree(found, cube, view, tree, seen)
  local cubes = cube.workspace.cubes
  for _, input in ipairs(not seen[tree] and traits.inputs(tree) or {}) do
    seen[tree] = true
    local kind, coordinates = input[1], input[1] == "at" and input[3] or {}
    local inner = kind == "at" and input[2] or input
    if inner[1] == "dotted" and cubes[inner[2]] and cubes[inner[2]] ~= cube then
      add_from_other(found, view, cubes[inner[2]], inner[3], coordinates)
    elseif kind == "name" and cube.measures[input[2]].tree then
      add_from_tree(found, cube, view, cube.measures[input[2]].tree, seen)
    elseif kind == "call" or kind == "at" and not is_given(cube, view, coordinates) then
      add_from_tree(found, cube, view, kind == "call" and input[3][1] or inner, seen)
    end
  end
end

---@return table<table, true> members
function M.leaves(cube, view, measure)
  return places.remembered(cube, measure, view, function()
    local found = lists.with(places.leaves(cube, view))
    if measure.tree then add_from_tree(found, cube, view, measure.tree, {}) end
    return found
  end)
end

---@return table<table, true> members the leaves of any of them
function M.of_all(cube, view, measures, found)
  found = found or {}
  for _, measure in ipairs(measures) do
    for member in pairs(M.leaves(cube, view, measure)) do
      found[member] = true
    end
  end
  return found
end

return M
