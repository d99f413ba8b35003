---Cells at groups and calculated members, which hold no facts of their own.
local analysis = require "cuboid.formula.analysis"
local cells = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local contexts = require "cuboid.plan.calc.context"
local core = require "cuboid.core"
local evaluate = require "cuboid.plan.calc.evaluate"
local reach = require "cuboid.plan.calc.reach"
local trees = require "cuboid.formula.tree"
local views = require "cuboid.plan.view"
local where = require "cuboid.plan.where"

local M = {}

local PRIORITIES = { first = 1, last = 3 }

---A cycle of linear equations has a linear solution. A value that is the same at every member is not linear in them.
---@param cube cuboid.Cube
---@param axis cuboid.Axis
---@param tree cuboid.Tree
---@param seen table<cuboid.Measure, boolean>
---@return boolean
local function is_linear_measure(cube, axis, tree, seen)
  return analysis.is_linear(tree, function(term)
    if term.op ~= "measure" then
      return (
        term.op == "shift"
        or term.op == "window" and not term.how
        or term.op == "at" and reach.matched(term, axis.name) ~= nil
      ) and is_linear_measure(views.in_scenario(term.cube or cube, cube.scenario), axis, term[1], seen)
    end
    local measure = cube.measure_named[term.name]
    if measure.at ~= "totals" or seen[measure] then return true end
    seen[measure] = true
    return is_linear_measure(cube, axis, measure.formula, seen)
  end)
end

---@param dimension cuboid.Dimension
---@param member cuboid.Virtual?
---@param seen table<cuboid.Virtual, boolean>?
---@return boolean
local function is_linear_member(dimension, member, seen)
  seen = seen or {}
  if not (member and member.formula) or seen[member] then return true end
  seen[member] = true
  return analysis.is_linear(
    member.formula,
    function(term) return term.op == "member" and is_linear_member(dimension, dimension.virtual[term.name], seen) end
  )
end

---@param query cuboid.Query
---@return cuboid.Scope? scope of the calculated member that is applied last
local function outermost(query)
  local found, rival
  local function priority(scope) return PRIORITIES[scope.virtual[1].solve] or 2 end
  for _, axis in ipairs(query.cube.axes) do
    local scope = query.scopes[axis]
    if scope and where.is_calculated(scope) then
      if found and priority(scope) == priority(found) then rival = scope end
      if not found or priority(scope) > priority(found) then
        found, rival = scope, nil
      end
    end
  end
  if
    rival
    and not (
      is_linear_member(found.axis.dimension, found.virtual[1])
      and is_linear_member(rival.axis.dimension, rival.virtual[1])
    )
  then
    check.fail(
      '%s and %s meet in a cell, and their order matters; give one solve = "last"',
      found.virtual[1].title,
      rival.virtual[1].title
    )
  end
  return found
end

---The member's formula, with each member in it standing for the measure there.
---@param cube cuboid.Cube
---@param scope cuboid.Scope
---@param measure cuboid.Measure
---@return cuboid.Tree
local function formula_for(cube, scope, measure)
  local member, equations = scope.virtual[1], {}
  local function node_for(name)
    local other = scope.axis.dimension.virtual[name]
    if other ~= member and not (other and member.cycle and other.cycle == member.cycle) then
      return {
        op = "at",
        { op = "measure", name = measure.name },
        cube = cube,
        where = { [scope.axis.name] = name },
        lookups = {},
      }
    end
    if not equations[name] then
      equations[name] = { title = other.title }
      equations[name].tree = trees.rewrite(
        other.formula,
        function(node) return node.op == "member" and node_for(node.name) or nil end
      )
    end
    return { op = "equation", name = name .. "\1" .. measure.name, equation = equations[name] }
  end
  return node_for(member.name)
end

---Refuses a member that names what the cube cannot tell, though a measure's formula may never read it.
---@param cube cuboid.Cube
---@param axis cuboid.Axis
---@param member cuboid.Virtual?
---@param seen table<cuboid.Virtual, boolean>
local function check_names(cube, axis, member, seen)
  if not (member and member.formula) or seen[member] then return end
  seen[member] = true
  for _, reference in ipairs(analysis.references(member.formula)) do
    where.resolve(cube, { [axis.name] = reference.name })
    check_names(cube, axis, axis.dimension.virtual[reference.name], seen)
  end
end

---@param read cuboid.Read
---@param query cuboid.Query
---@param scope cuboid.Scope
---@param measures cuboid.Measure[]
---@return core.Frame
local function at_member(read, query, scope, measures)
  local member, roots = scope.virtual[1], {}
  for i, measure in ipairs(measures) do
    local is_ambiguous = measure.at == "totals"
      and not member.solve
      and not (
        is_linear_member(scope.axis.dimension, member)
        and is_linear_measure(query.cube, scope.axis, { op = "measure", name = measure.name }, {})
      )
    if is_ambiguous then
      check.fail(
        '%s meets %s, and their order matters; give the member solve = "last" to apply it to the measure\'s '
          .. 'results, or solve = "first" to apply it to the inputs',
        member.title,
        measure.title
      )
    end
    local is_inner = measure.at == "totals" and member.solve == "first"
    if is_inner then check_names(query.cube, scope.axis, member, {}) end
    roots[i] = {
      name = measure.name,
      title = member.title,
      measure = is_inner and measure or nil,
      tree = formula_for(query.cube, scope, measure),
    }
  end
  return evaluate.frame(read, query, roots)
end

---The real members of a dimension on an axis, and then each virtual one.
---@param read cuboid.Read
---@param query cuboid.Query
---@param scope cuboid.Scope
---@param measures cuboid.Measure[]
---@return core.Frame
local function along_axis(read, query, scope, measures)
  local axis, engine = scope.axis, query.cube.engine
  local own, others = contexts.split(query.fields, axis)
  query.memo = query.memo or {} -- as the members may read one another
  local parts = { scope.real and read(contexts.moved(query, axis, scope.real), measures) }
  for _, member in ipairs(scope.virtual) do
    local frame = read(contexts.moved(query, axis, where.of_virtual(query.cube, scope, member), others), measures)
    frame = contexts.constant(engine, frame, "\1member", member.id)
    for _, field in ipairs(own) do
      frame = frame:map(field.name, "\1member", cells.labelled({ field })[1].grouping)
    end
    parts[#parts + 1] = frame:project(contexts.plus(check.names(query.fields), table.unpack(check.names(measures))))
  end
  return core.concat(engine, parts)
end

---Those on an axis count in no total. This goes for every dimension at once, as later reads no longer know the axes.
---@param query cuboid.Query
---@param shown cuboid.Field[]
---@return cuboid.Query
local function without_virtual_in_totals(query, shown)
  for _, scope in ipairs(query.scopes) do
    local axis, is_listed = scope.axis, scope.virtual and (scope.real or #scope.virtual > 1)
    if is_listed and where.shows_members(shown, axis) and not where.shows_members(query.fields, axis) then
      query = contexts.moved(query, axis, scope.real or where.of_members(axis, axis.dimension.outline:exactly {}))
    end
  end
  return query
end

---@param read cuboid.Read
---@param query cuboid.Query some of whose scopes name virtual members
---@param measures cuboid.Measure[]
---@param shown cuboid.Field[] all the fields of the query that this is a total of
---@return core.Frame
function M.frame(read, query, measures, shown)
  local totalled = without_virtual_in_totals(query, shown)
  if totalled ~= query then return read(totalled, measures) end
  for _, scope in ipairs(query.scopes) do
    if scope.virtual then
      local axis = scope.axis
      if where.shows_members(query.fields, axis) then return along_axis(read, query, scope, measures) end
      if not where.is_calculated(scope) then
        return read(contexts.moved(query, axis, where.of_members(axis, scope.selection)), measures)
      end
    end
  end
  return at_member(read, query, assert(outermost(query)), measures)
end

return M
