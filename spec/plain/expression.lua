-- The value of a measure's formula at a place. Every input is read, needed or not, so that none can hide a refusal.
local formula = require "spec.plain.formula"
local lists = require "spec.plain.lists"
local number = require "spec.plain.number"
local periods = require "spec.plain.periods"
local places = require "spec.plain.places"
local references = require "spec.plain.references"
local siblings = require "spec.plain.siblings"
local traits = require "spec.plain.traits"

local M = {}

---@param read fun(input: table): any
---@param is_exact boolean? false turns the inputs and the result into doubles
function M.combine(workspace, tree, is_exact, read)
  local function settle(value) return not is_exact and type(value) == "table" and number.to_double(value) or value end
  local inputs = {}
  for _, input in ipairs(traits.inputs(tree)) do
    inputs[input] = { value = settle(read(input)) }
  end
  return settle(formula.to_number(formula.evaluate(tree, { inputs = inputs, functions = workspace.functions })))
end

local function reader_of(tree, value_of)
  return function(place) return M.evaluate(tree, place, value_of) end
end

local function read_dotted(tree, coordinates, place, value_of)
  local other = place.cube.workspace.cubes[tree[2]]
  local fixed = references.coordinates(place, other, coordinates)
  local function read(there) return value_of(other.measures[tree[3]], there) end
  return fixed and references.in_other_cube(place, other, fixed, read)
end

local function read_elsewhere(tree, coordinates, place, value_of)
  local fixed = references.coordinates(place, place.cube, coordinates)
  for view, group in pairs(fixed or {}) do
    place = places.moved(place, view, group)
  end
  return fixed and reader_of(tree, value_of)(place)
end

local function read_call(name, trees, place, value_of)
  local arguments = lists.map(
    table.move(trees, 2, #trees, 1, {}),
    function(tree) return tree[1] == "number" and tonumber(tree[2]) or tree[2] end
  )
  return (traits.OF_TIME[name] and periods or siblings).call(name, arguments, place, reader_of(trees[1], value_of))
end

local function read_input(tree, place, value_of)
  local kind, cubes = tree[1], place.cube.workspace.cubes
  if kind == "name" then
    return value_of(place.cube.measures[tree[2]], place)
  elseif kind == "call" then
    return read_call(tree[2], tree[3], place, value_of)
  elseif kind == "at" then
    local is_foreign = tree[2][1] == "dotted" and cubes[tree[2][2]]
    return (is_foreign and read_dotted or read_elsewhere)(tree[2], tree[3], place, value_of)
  elseif cubes[tree[2]] then
    return read_dotted(tree, {}, place, value_of)
  end
  local text = references.attribute(place, tree)
  return tree.is_text and text or formula.to_number(text)
end

---@param value_of fun(measure: table, place: table): table?
function M.evaluate(tree, place, value_of)
  local cube = place.cube
  local is_exact = places.remembered(cube, "exact", tree, function() return traits.is_exact(cube, tree) or false end)
  return M.combine(cube.workspace, tree, is_exact, function(input) return read_input(input, place, value_of) end)
end

return M
