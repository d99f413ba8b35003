-- The leaf cells that a write selects. A leaf is { id, members = by view }; an entry is a leaf with a `value`.
local axes = require "spec.plain.axes"
local groups = require "spec.plain.groups"
local lists = require "spec.plain.lists"
local number = require "spec.plain.number"
local places = require "spec.plain.places"
local reach = require "spec.plain.reach"
local reading = require "spec.plain.reading"
local selection = require "spec.plain.selection"
local syntax = require "spec.plain.syntax"
local verdict = require "spec.plain.verdict"

local M = {}

local MOST_LEAVES = 400

---The aggregates under which one fact can stand for several.
M.COMBINE = { sum = number.add, min = number.min, max = number.max }

local Slice = {}
Slice.__index = Slice

function M.id(cube, members)
  return table.concat(lists.map(cube.views, function(view) return members[view].age end), ",")
end

function M.entry(leaf, value) return { id = leaf.id, members = leaf.members, value = value } end

function M.in_member_order(cube, leaves)
  return lists.sorted(leaves, function(a, b)
    for _, view in ipairs(cube.views) do
      local order = view.hierarchy.rank[a.members[view]] - view.hierarchy.rank[b.members[view]]
      if order ~= 0 then return order end
    end
    return 0
  end)
end

---An entry for each leaf where the measure has a value, also by id. Each lists its `facts`.
function M.filled(cube, measure)
  local entries, combine = {}, M.COMBINE[measure.aggregate] or number.add
  for _, fact in ipairs(cube.stored) do
    if fact.values[measure] then
      local id = M.id(cube, fact.members)
      if not entries[id] then
        entries[id] = { id = id, members = fact.members, facts = {} }
        table.insert(entries, entries[id])
      end
      entries[id].value = combine(entries[id].value, fact.values[measure])
      table.insert(entries[id].facts, fact)
    end
  end
  return entries
end

function M.new(cube, where)
  local choices = selection.choose_with_defaults(cube, where, {})
  local slice = setmetatable({ cube = cube, choices = choices, groups = {}, leaves = {}, size = 1 }, Slice)
  for _, view in ipairs(cube.views) do
    local choice = choices[view]
    slice.groups[view] = groups.of(cube, view, choice, {})[1]
    slice.leaves[view] = lists.filter(view.members, function(member)
      if not choice.set[member] or choice.names_leaf then return choice.set[member] end
      slice.has_hidden_leaf = slice.has_hidden_leaf or not view.is_leaf[member] and places.is_leaf(cube, view, member)
      return places.is_leaf(cube, view, member)
    end)
    slice.size = slice.size * #slice.leaves[view]
    slice.omits = slice.omits or #slice.groups[view].members < #selection.members(view, choice)
  end
  if slice.size == 0 then verdict.unsettled "a write to no leaf" end
  return slice
end

function Slice:has(leaf) return selection.sees(self.cube, self.choices, leaf) end

---The leaf's sign in the slice's total; nil if it is outside, or left out.
function Slice:weight(leaf)
  local weight = number.ONE
  for _, view in ipairs(self.cube.views) do
    weight = number.multiply(weight, self.groups[view].weights[leaf.members[view]])
  end
  return weight
end

function Slice:total(entries)
  local total
  for _, entry in ipairs(entries) do
    total = number.add(total, number.multiply(entry.value, self:weight(entry)))
  end
  return total
end

---Whether it has every leaf of the other, and more.
function Slice:is_above(other)
  for view, leaves in pairs(other.leaves) do
    for _, member in ipairs(leaves) do
      if not self.choices[view].set[member] then return false end
    end
  end
  return self.size > other.size
end

function Slice:current(measure)
  return lists.filter(M.filled(self.cube, measure), function(entry) return self:has(entry) end)
end

---@param value_at fun(members: table): table?
---@param leaves table? by view; by default, the slice's
function Slice:every(value_at, leaves)
  if self.size > MOST_LEAVES then verdict.unsettled "too many leaves to visit" end
  local found = { {} }
  for _, view in ipairs(self.cube.views) do
    local longer = {}
    for _, members in ipairs(found) do
      for _, member in ipairs((leaves or self.leaves)[view]) do
        longer[#longer + 1] = lists.with(members, view, member)
      end
    end
    found = longer
  end
  return lists.map(
    found,
    function(members) return { id = M.id(self.cube, members), members = members, value = value_at(members) } end
  )
end

---The leaves where a formula has a value.
function Slice:formula(text)
  local cube, measure = self.cube, { tree = syntax.parse(text), at_leaves = true, aggregate = "sum" }
  axes.check_at_leaves(cube, self.choices, measure.tree)
  local leaves = {}
  for _, view in ipairs(cube.views) do
    local reached = reach.leaves(cube, view, measure)
    leaves[view] = lists.filter(selection.members(view, self.choices[view]), function(each) return reached[each] end)
  end
  local entries = self:every(function(members)
    local cell = { groups = {}, facts = {} }
    for view, member in pairs(members) do
      cell.groups[view] = places.leaf(cube, view, member)
    end
    return reading.value(cube, measure, cell)
  end, leaves)
  return lists.filter(entries, function(entry) return entry.value end)
end

return M
