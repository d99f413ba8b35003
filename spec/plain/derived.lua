-- Groups and calculated members: dimension.derived lists them in order of definition, and by name.
local groups = require "spec.plain.groups"
local lists = require "spec.plain.lists"
local places = require "spec.plain.places"
local selection = require "spec.plain.selection"
local traits = require "spec.plain.traits"
local verdict = require "spec.plain.verdict"

local M = {}

function M.is_exact(dimension)
  for _, member in ipairs(dimension.derived) do
    if member.tree and (traits.cycle_of(member, dimension.derived) or not traits.is_exact(nil, member.tree)) then
      return false
    end
  end
  return true
end

local function new_group(cube, view, name)
  local member = view.dimension.derived[name]
  if member and member.tree then return { calculated = member, members = {}, weights = {}, positions = {} } end
  return places.selected(cube, view.fields[1], member and member.selection or name)
end

---The group of any member: real, calculated, or a union.
function M.named(cube, view, name)
  return places.remembered(cube, view, "named " .. name, function() return new_group(cube, view, name) end)
end

---A name that fits several members, or that is finer than the cube, is an error even where no cell would read it.
local function check_names(cube, view, member, seen)
  seen[member] = true
  for _, input in ipairs(member.tree and traits.inputs(member.tree) or {}) do
    local other = M.named(cube, view, input[2]).calculated
    if other and not seen[other] then check_names(cube, view, other, seen) end
  end
end

---@return table[] derived
---@return table[] rest
local function split(dimension, chosen)
  local derived, rest = {}, {}
  for _, part in ipairs(type(chosen) == "table" and chosen[1] and chosen or { chosen }) do
    local member = type(part) == "string" and dimension.derived[part]
    table.insert(member and derived or rest, member or part)
  end
  return derived, rest
end

---As selection.choose_with_defaults, but a choice lists in `derived` those that make positions or cells of their own.
function M.choose(cube, where, fields)
  local levels = lists.filter(fields, function(field) return not field.attribute end)
  local real, derived_of, on_axes = {}, {}, lists.set(lists.pluck(levels, "view"))
  for name, chosen in pairs(where or {}) do
    real[name] = chosen
  end
  for _, view in ipairs(cube.views) do
    local derived, rest = split(view.dimension, real[view.name])
    derived.is_alone = #derived == 1 and #rest == 0
    if derived[1] then
      local is_listed_unseen = not (on_axes[view] or derived.is_alone)
      for _, member in ipairs(derived) do
        if is_listed_unseen then
          rest[#rest + 1] = member.selection
        else
          check_names(cube, view, member, {})
        end
      end
      derived.is_on_axes = on_axes[view]
      real[view.name], derived_of[view] = rest, is_listed_unseen and {} or derived
    end
  end
  local choices = selection.choose_with_defaults(cube, real, fields)
  for view, derived in pairs(derived_of) do
    choices[view].derived = derived
    if choices[view].entries > 1 then verdict.unsettled "a calculated member beside another entry of `where`" end
  end
  return choices
end

---As groups.of, with a group for each derived member after the real ones.
function M.groups(cube, view, choice, fields)
  local derived = choice.derived or {}
  if derived.is_alone and not derived.is_on_axes and fields[1] then
    verdict.unsettled "the attribute of a calculated member"
  elseif derived.is_alone and not fields[1] then
    if derived.is_on_axes then verdict.unsettled "the total over a lone calculated member" end
    local group = new_group(cube, view, derived[1].name)
    group.id = 1
    return { group }
  end
  local found = groups.of(cube, view, choice, fields)
  for i, member in ipairs(fields[1] and derived or {}) do
    local group = new_group(cube, view, member.name)
    group.id, group.is_derived, found[#found + 1] = #found + 1, true, group
    for _, field in ipairs(fields) do
      if field.attribute then verdict.unsettled "the attribute of a calculated member" end
      group.positions[field] = { key = member.name, rank = view.dimension.born + #view.dimension.members + i }
    end
  end
  return found
end

return M
