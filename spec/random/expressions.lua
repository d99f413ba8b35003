-- Random formulas for measures. A scope is { dice, cube, names = the measures that it may read, at_leaves }.
local lists = require "spec.plain.lists"
local periods = require "spec.plain.periods"
local views = require "spec.plain.view"

local M = {}

---Lua source, because a function has to appear in a script that reproduces a failure.
M.FUNCTIONS = {
  { name = "blend", source = '{ "a", "b", formula = "0.25 * a + 0.75 * b" }' },
  { name = "excess", source = "function(a, b) return (a or 0) - 2 * (b or 1) end" },
}

-- A limit seldom ties with a value, since rounding may decide a tie.
local LIMITS = { "0.4995", "4.5005", "250.0005", "-3.0005" }
local SHAPES = {
  "@ + @",
  "@ - @",
  "@ - @",
  "@ * @",
  "convert(@, @ or 1)",
  "@ / @",
  "@ or @",
  "-@",
  "1.5 * @",
  "@ / 4",
  "@ * (1 + @)",
  "@ + 1",
  "@ or 0",
  "abs(@)",
  "min(@, @)",
  "max(@, 0)",
  "sign(@)",
  "atan(@)",
  "blend(@, @)",
  "excess(@, @)",
  "if @ > # then @ else @",
  "if @ <= # then @",
  "if @ then @ else 2",
  "(@ > #) * @",
}

local function measure(scope) return scope.dice:pick(scope.names) end

---A member that its key alone names, in a formula's text.
function M.some_key(dice, view)
  local member = dice:pick(view.members)
  local is_plain = member and #view.dimension.by_key[member.key] == 1 and member.key:find '^[^"%[%]=\\]+$'
  return is_plain and member.key or nil, member
end

local function attributes_of(cube, is_number)
  local found = {}
  for _, view in ipairs(cube.views) do
    for _, field in ipairs(view.fields) do
      found[#found + 1] = field.attribute and (field.attribute.name == "size") == is_number and field or nil
    end
  end
  return found
end

local function coordinate(scope, view)
  local dice = scope.dice
  local key, member = M.some_key(dice, view)
  local field, lookup = dice:pick(view.fields), dice:pick(attributes_of(scope.cube, true))
  if lookup and lookup.view.dimension ~= view.dimension and not view.dimension.is_calendar and dice:chance(30) then
    return ("%s = %s"):format(field.attribute and field.name or view.name, lookup.name)
  elseif not key or dice:chance(30) then
    return view.name .. " = all"
  elseif field.attribute and view.is_leaf[member] and views.position(field, member).key:find "^[%w.]+$" then
    return ('%s = "%s"'):format(field.name, views.position(field, member).key)
  end
  return ('%s = "%s"'):format(field.level == member.level and not field.attribute and field.name or view.name, key)
end

---At the leaves, a product that is read over many of them is refused.
local function argument(scope, stays_at_leaves)
  local expression = scope.dice:chance(25) and "(" .. M.new(scope, 1) .. ")"
  local is_product = expression and (expression:find "%*" or expression:find "convert")
  local is_refused = is_product and scope.at_leaves and not stays_at_leaves
  return not is_refused and expression or measure(scope)
end

local function elsewhere(scope)
  local chosen = scope.dice:sample(scope.cube.views, scope.dice:pick { 1, 1, 2 })
  local coordinates = lists.map(chosen, function(view) return coordinate(scope, view) end)
  return ("%s[%s]"):format(argument(scope), table.concat(coordinates, ", "))
end

local function attribute(scope)
  local dice = scope.dice
  local field = dice:pick(attributes_of(scope.cube, dice:chance(60) or false))
  local value = field and dice:pick(field.attribute.values)
  local function has_it(member) return views.position(field, member).key == value end
  if not (value and value:find "^[%w.]+$") then return nil end
  if field.view.dimension.is_calendar and not lists.filter(field.view.members, has_it)[1] then return nil end
  if field.attribute.name == "size" then return ("(%s * %s)"):format(measure(scope), field.name) end
  return ('(if %s %s "%s" then %s)'):format(field.name, dice:pick { "==", "~=" }, value, measure(scope))
end

local function other_cube(scope)
  local dice, cube, ours, coordinates = scope.dice, scope.cube, {}, {}
  local other = cube.workspace.cubes[cube.name == "sales" and "budget" or "sales"]
  for _, view in ipairs(cube.views) do
    ours[view.dimension] = view
  end
  for _, view in ipairs(other.views) do
    local match = ours[view.dimension]
    local nests = match and (match.grain == view.grain or match.levels[view.grain] or view.levels[match.grain])
    if not nests or dice:chance(10) then table.insert(coordinates, coordinate(scope, view)) end
  end
  local name = other.name .. "." .. dice:pick(other:all_measures()).name
  return coordinates[1] and ("%s[%s]"):format(name, table.concat(coordinates, ", ")) or name
end

local function level_fields(view)
  return lists.filter(view.fields, function(field) return field.level and not field.is_bare end)
end

---@return string? calendar the argument that names one, with its comma, or "" if the cube has no other
---@return table? view
function M.some_calendar(dice, cube)
  local calendars = periods.calendars(cube)
  local view = dice:pick(calendars)
  return view and (calendars[2] and (', "%s"'):format(view.name) or ""), view
end

local function of_time(scope)
  local dice = scope.dice
  local calendar, view = M.some_calendar(dice, scope.cube)
  if not view then return nil end
  local level, count = (', "%s"'):format(dice:pick(level_fields(view)).level.name), ", " .. dice:pick { 1, 1, 2, 3, 7 }
  local operator = dice:chance(50) and (', "%s"'):format(dice:pick { "sum", "avg", "min", "max" }) or ""
  local call = dice:pick {
    { "lag", dice:pick { "", count } },
    { "lead", dice:pick { "", count } },
    { "ago", level .. dice:pick { "", "", count } },
    { "change", dice:pick { level, count } },
    { "percent_change", dice:pick { level, count } },
    { "to_date", level .. operator, is_union = operator == "" },
    { "moving", count .. operator, is_union = operator == "" },
    { "cumulative", operator, is_union = operator == "" },
  }
  return ("%s(%s%s%s)"):format(call[1], argument(scope, not call.is_union), calendar, call[2])
end

local function of_siblings(scope)
  local dice = scope.dice
  local view = dice:pick(scope.cube.views)
  local call = dice:pick {
    { "share", view.name },
    { "share", (dice:pick(level_fields(view)) or view).name },
    { "share", view.name, "total" },
    { "index", view.name },
    { "rank", view.name, dice:chance(75) and dice:pick { "plain", "dense", "average" } },
    { "gap", view.name },
  }
  return ('%s(%s, "%s")'):format(call[1], argument(scope), table.concat(call, '", "', 2))
end

local INPUTS = { attribute, elsewhere, other_cube, of_time, of_time, of_siblings }

function M.input(scope) return scope.dice:chance(45) and scope.dice:pick(INPUTS)(scope) or measure(scope) end

function M.new(scope, depth)
  local dice = scope.dice
  if not depth and dice:chance(35) then return dice:pick(INPUTS)(scope) or M.new(scope, 1) end
  local shape = dice:pick(SHAPES):gsub("#", function() return dice:pick(LIMITS) end)
  return (
    shape:gsub(
      "@",
      function() return not depth and dice:chance(15) and "(" .. M.new(scope, 1) .. ")" or M.input(scope) end
    )
  )
end

return M
