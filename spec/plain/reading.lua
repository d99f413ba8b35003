-- Any measure at any place, in the manual's order: formulas at the leaves, then roll-ups, then calculated members and
-- formulas at totals.
local derived = require "spec.plain.derived"
local expression = require "spec.plain.expression"
local lists = require "spec.plain.lists"
local measures = require "spec.plain.measure"
local number = require "spec.plain.number"
local places = require "spec.plain.places"
local plans = require "spec.plain.plans"
local reach = require "spec.plain.reach"
local traits = require "spec.plain.traits"
local verdict = require "spec.plain.verdict"

local M = {}

local MOST_LEAVES, MOST_ROUNDS = 3000, 200
-- Cycles are solved to 1e-9. This many times the usual tolerance leaves room for what is made of them.
local CYCLE_SLACK = 1e5
local STAGE = { first = 1, none = 2, last = 3 }

local value_of

local function has_stopped(old, new)
  if not (old and new) then return old == new end
  return math.abs(old.float - new.float) <= 1e-13 * (1 + math.abs(new.float))
end

---Substitutes from empty until nothing moves. A guess sits where its answer will, so that reading it ends the cycle.
---@param unknowns { entry: table, compute: function }[]
local function solve(unknowns)
  for _ = 1, MOST_ROUNDS do
    local is_still, size = true, 1
    for _, unknown in ipairs(unknowns) do
      local old, new = unknown.entry.value, unknown.compute()
      unknown.entry.value = new and number.to_double(new)
      is_still = is_still and has_stopped(old, unknown.entry.value)
      size = size + math.abs(new and number.to_lua(new) or 0)
    end
    if is_still then
      for _, entry in ipairs(lists.pluck(unknowns, "entry")) do
        entry.value = entry.value and number.inexact(entry.value.float, entry.value.magnitude + size * CYCLE_SLACK)
      end
      return
    end
  end
  verdict.unsettled "a cycle that substitution does not solve"
end

---@param named table what the names in the item's formula stand for
---@param slot_of fun(item: table): table, string where the value of any item of a cycle is remembered
local function remembered_or_solved(cube, item, named, slot_of, compute)
  local owner, key = slot_of(item)
  return places.remembered(cube, owner, key, function()
    local cycle = places.remembered(cube, "cycles", item, function() return traits.cycle_of(item, named) or false end)
    if not cycle then return { value = compute(item) } end
    local unknowns = lists.map(cycle, function(each)
      local each_owner, each_key = slot_of(each)
      local entry = places.remembered(cube, each_owner, each_key, function() return {} end)
      return { entry = entry, compute = function() return compute(each) end }
    end)
    local is_solved, problem = pcall(solve, unknowns)
    if not is_solved then
      -- A later query would take the guesses for answers.
      for _, each in ipairs(cycle) do
        local each_owner, each_key = slot_of(each)
        cube.memo[each_owner][each_key] = nil
      end
      error(problem, 0)
    end
    return cube.memo[owner][key]
  end).value
end

local function by_formula(measure, place)
  local cube, in_leaf = place.cube, measure.at_leaves or place.in_leaf
  local key = (in_leaf and "formula in a leaf " or "formula ") .. places.key(place)
  local function compute(each)
    local cell = { cube = cube, groups = place.groups, at_leaves = each.at_leaves, in_leaf = in_leaf }
    return expression.evaluate(each.tree, cell, value_of)
  end
  return remembered_or_solved(cube, measure, cube.measures, function(each) return each, key end, compute)
end

local function by_member(measure, place, view)
  local cube, named = place.cube, view.dimension.derived
  local function at(name) return places.moved(place, view, derived.named(cube, view, name)) end
  local function compute(member)
    local is_exact = traits.is_exact_measure(cube, measure) and derived.is_exact(view.dimension)
    return expression.combine(
      cube.workspace,
      member.tree,
      is_exact,
      function(input) return value_of(measure, at(input[2])) end
    )
  end
  local function slot_of(member) return measure, "member " .. places.key(at(member.name)) end
  return remembered_or_solved(cube, place.groups[view].calculated, named, slot_of, compute)
end

---The values of a formula at the leaves under a place, as rows of facts.
local function leaf_facts(measure, place)
  local cube, facts, count = place.cube, {}, 0
  local function extend(i, leaf)
    local view = cube.views[i]
    for _, member in ipairs(view and place.groups[view].members or {}) do
      -- A formula at the leaves has those that it names worked out in its own leaves.
      if place.in_leaf or reach.leaves(cube, view, measure)[member] then
        extend(i + 1, places.moved(leaf, view, places.leaf(cube, view, member)))
      end
    end
    if view then return end
    count = count < MOST_LEAVES and count + 1 or verdict.unsettled "too many leaves to visit"
    local fact = { members = {}, values = { [measure] = by_formula(measure, leaf) } }
    for _, each in ipairs(fact.values[measure] and cube.views or {}) do
      fact.members[each] = leaf.groups[each].members[1]
    end
    facts[#facts + 1] = fact.values[measure] and fact
  end
  extend(1, place)
  return facts
end

local function weight_of(cube, measure, slice) return value_of(measure, { cube = cube, groups = slice.groups }) end

local function rolled_up(measure, place)
  if not measure.at_leaves then
    local function make()
      return { value = measures.value(place.cube, measure, { groups = place.groups, facts = places.facts(place) }) }
    end
    return places.remembered(place.cube, measure, places.key(place), make).value
  end
  for _, view in ipairs(place.in_leaf and {} or place.cube.views) do
    local leaves = reach.leaves(place.cube, view, measure)
    place = places.moved(place, view, places.signed_for(place.cube, view, place.groups[view], leaves))
  end
  -- Not remembered, because a leaf may hold a guess.
  local cell = { groups = place.groups, facts = leaf_facts(measure, place) }
  if measure.plan and cell.facts[1] then return plans.value(place.cube, measure, cell, weight_of) end
  return measures.value(place.cube, measure, cell)
end

local function is_linear_member(place, view)
  return traits.is_linear_member(view.dimension, place.groups[view].calculated)
end

---The dimension whose calculated member is applied last.
local function outermost_member(place)
  local function stage(view) return STAGE[place.groups[view].calculated.solve] end
  local found = lists.filter(place.cube.views, function(view) return place.groups[view].calculated end)
  found = lists.sorted(found, function(a, b) return stage(b) - stage(a) end)
  if found[2] and stage(found[1]) == stage(found[2]) then
    if not (is_linear_member(place, found[1]) and is_linear_member(place, found[2])) then
      verdict.refuse "two calculated members have the same `solve`"
    end
  end
  return found[1]
end

function value_of(measure, place)
  local view, is_at_totals = outermost_member(place), measure.tree and not measure.at_leaves
  local order = view and place.groups[view].calculated.solve
  if view then traits.check_solve_order(place.cube, measure, view.dimension, place.groups[view].calculated) end
  if view and not (is_at_totals and order == "first") then return by_member(measure, place, view) end
  return (is_at_totals and by_formula or rolled_up)(measure, place)
end

---@param cell { groups: table, facts: table[] }
function M.value(cube, measure, cell)
  local place = { cube = cube, groups = cell.groups }
  if outermost_member(place) or measure.tree then return value_of(measure, place) end
  return measures.value(cube, measure, cell)
end

return M
