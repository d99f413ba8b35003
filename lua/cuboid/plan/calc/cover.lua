---Which cells a formula can have a value in, derived from its tree: a sum where any operand has one, a product where
---all do. This is why no feeders are needed, and why the work follows the facts rather than the space.
local cells = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local contexts = require "cuboid.plan.calc.context"
local core = require "cuboid.core"
local positions = require "cuboid.plan.positions"
local reach = require "cuboid.plan.calc.reach"

local M = {}

---@class cuboid.Input: cuboid.Cells
---@field columns string[] those that hold values

---Alternatives, each of them the cells that are in all of its inputs. One with no inputs is every cell.
---@alias cuboid.Cover cuboid.Input[][]

---@type cuboid.Cover, cuboid.Cover
M.NOWHERE, M.EVERYWHERE = {}, { {} }

local MOST_ALTERNATIVES = 16
local MOST_ALIGNED = 8 -- each would be searched for the columns of all the others
local EITHER = { ["+"] = true, ["-"] = true, min = true, max = true }
local COMPARISONS = { ["=="] = true, ["~="] = true, ["<"] = true, ["<="] = true, [">"] = true, [">="] = true }

---@param alternative cuboid.Cells[]
---@param input cuboid.Cells
---@return boolean
local function has(alternative, input)
  for _, other in ipairs(alternative) do
    if other == input then return true end
  end
  return false
end

---@param inner cuboid.Cells[]
---@param outer cuboid.Cells[]
---@return boolean whether every cell of `inner` is in `outer`
local function is_within(inner, outer)
  for _, input in ipairs(outer) do
    if not has(inner, input) then return false end
  end
  return true
end

---@param a cuboid.Cover
---@param b cuboid.Cover
---@return cuboid.Cover cover of both, less each alternative that is within another
local function with_each(a, b)
  for _, alternative in ipairs(b) do
    local kept, is_new = { alternative }, true
    for _, held in ipairs(a) do
      is_new = is_new and not is_within(alternative, held)
      kept[#kept + 1] = not is_within(held, alternative) and held or nil
    end
    a = is_new and kept or a
  end
  return a
end

---A long sum has thousands of alternatives of one input each, and none of those is within another.
---@param covers cuboid.Cover[]
---@return cuboid.Cover cover the first itself, if the others add nothing
function M.union(covers)
  if #covers == 1 then return covers[1] end
  local singles, others, seen, given = {}, {}, {}, {}
  for i, cover in ipairs(covers) do
    for _, alternative in ipairs(cover) do
      local key = #alternative == 1 and alternative[1] or alternative
      if not seen[key] then table.insert(#alternative == 1 and singles or others, alternative) end
      seen[key], given[alternative] = true, given[alternative] or i == 1
    end
  end
  local union = with_each(singles, others)
  for _, alternative in ipairs(union) do
    if not given[alternative] then return union end
  end
  return covers[1] or M.NOWHERE
end

---@param cover cuboid.Cover
---@param held cuboid.Field[]
---@return number rows or infinity, where some alternative would need filling out
local function size_of(cover, held)
  local rows = 0
  for _, alternative in ipairs(cover) do
    rows = rows
      + (#alternative == 1 and cells.can_give(alternative[1].fields, held) and #alternative[1].frame or math.huge)
  end
  return rows
end

---@param left cuboid.Cells[]
---@param right cuboid.Cells[]
---@return cuboid.Cells[]
local function intersection(left, right)
  for _, input in ipairs(right) do
    left = has(left, input) and left or contexts.plus(left, input)
  end
  return left
end

---A cover may have cells to spare, as the formula is simply empty in them. So the smaller side will do.
---@param a cuboid.Cover
---@param b cuboid.Cover
---@param held cuboid.Field[]
---@return cuboid.Cover
local function both(a, b, held)
  local size_a, size_b = size_of(a, held), size_of(b, held)
  if math.min(size_a, size_b) < math.huge or #a * #b > MOST_ALTERNATIVES then return size_a <= size_b and a or b end
  local pairings = {}
  for _, left in ipairs(a) do
    for _, right in ipairs(b) do
      pairings[#pairings + 1] = intersection(left, right)
    end
  end
  return with_each(M.NOWHERE, pairings)
end

---@param tree cuboid.Tree
---@return boolean
local function may_be_false(tree)
  if tree.op == "and" or tree.op == "or" then
    return may_be_false(tree[2]) or tree.op == "and" and may_be_false(tree[1])
  end
  if tree.op == "if" then return may_be_false(tree[2]) or tree[3] ~= nil and may_be_false(tree[3]) end
  return COMPARISONS[tree.op] or tree.op == "not" or tree.op == "false"
end

---@param covers cuboid.Cover[] to add to
---@param tree cuboid.Tree
---@param of_name fun(name: string): cuboid.Cover
---@param held cuboid.Field[]
---@return cuboid.Cover[] covers
local function add_summands(covers, tree, of_name, held)
  for _, operand in ipairs(tree) do
    if EITHER[operand.op] then
      add_summands(covers, operand, of_name, held)
    else
      covers[#covers + 1] = M.of(operand, of_name, held)
    end
  end
  return covers
end

---@param tree cuboid.Tree arithmetic over columns
---@param of_name fun(name: string): cuboid.Cover
---@param held cuboid.Field[]
---@param as_truth boolean? where it is true, rather than where it has a value: false counts as 0
---@return cuboid.Cover
function M.of(tree, of_name, held, as_truth)
  local op = tree.op == "call" and tree.name or tree.op
  local function part(i, truth) return tree[i] and M.of(tree[i], of_name, held, truth) or M.NOWHERE end
  if tree.op == "name" then return of_name(tree.name) end
  if op == "nil" or op == "false" and as_truth then return M.NOWHERE end
  if op == "if" then return M.union { both(part(1, true), part(2, as_truth), held), part(3, as_truth) } end
  if op == "or" then return M.union { part(1, true), part(2, as_truth) } end
  if op == "and" and (as_truth or not may_be_false(tree[1])) then
    return both(part(1, true), part(2, as_truth), held)
  end
  if op == "and" then return M.union { part(1), both(part(1, true), part(2), held) } end
  if #tree == 0 or op == "not" or COMPARISONS[op] and not as_truth then return M.EVERYWHERE end
  if EITHER[op] then return M.union(add_summands({}, tree, of_name, held)) end
  local cover = part(1)
  for i = 2, op == "round" and 1 or #tree do
    cover = both(cover, part(i), held)
  end
  return cover
end

---@param joined cuboid.Cells
---@param other cuboid.Cells whose members it takes on, wherever they agree in what it has
---@return cuboid.Cells
local function widened(joined, other)
  local common, held = {}, contexts.plus(joined.fields)
  for _, field in ipairs(other.fields) do
    table.insert(cells.source_of(joined.fields, field) and common or held, field)
  end
  local frame =
    cells.frame_with(joined, common):join(other.frame:project(check.names(other.fields)), check.names(common), "every")
  return { frame = frame, fields = held }
end

---@param query cuboid.Query
---@param alternative cuboid.Cells[]
---@param nodes cuboid.Tree[]
---@return core.Frame
local function cells_of(query, alternative, nodes)
  if #alternative == 1 and cells.can_give(alternative[1].fields, query.fields) then
    return cells.frame_with(alternative[1], query.fields):project(check.names(query.fields))
  end
  local joined = { frame = core.frame(query.cube.engine, 1), fields = {} }
  for i, input in ipairs(alternative) do
    local is_joinable = not cells.can_give(joined.fields, input.fields) or #input.fields == 0
    for _, field in ipairs(input.fields) do
      is_joinable = is_joinable
        and (cells.source_of(joined.fields, field) ~= nil or #contexts.split(joined.fields, field.axis) == 0)
    end
    joined = i == 1 and { frame = input.frame:project(check.names(input.fields)), fields = input.fields }
      or is_joinable and widened(joined, input)
      or joined
  end
  local fills, count = {}, #joined.frame + 0.0
  for _, axis in ipairs(query.cube.axes) do
    local wanted, coarse = contexts.split(query.fields, axis), contexts.split(joined.fields, axis)
    if not cells.can_give(coarse, wanted) then
      local held = contexts.plus(wanted, table.unpack(coarse))
      fills[#fills + 1] =
        { frame = positions.of_axis(query, axis, held, reach.to_fill(query, axis, nodes)), fields = held }
      count = count * (#coarse == 0 and #fills[#fills].frame or 1)
    end
  end
  core.check_filled(query.cube.engine, count)
  for _, fill in ipairs(fills) do
    joined = widened(joined, fill)
  end
  return cells.frame_with(joined, query.fields):project(check.names(query.fields))
end

---@param query cuboid.Query
---@param cover cuboid.Cover
---@param nodes cuboid.Tree[] what the formulas read, which decides the leaves that "every cell" has
---@return core.Frame frame the cells, each once
---@return table<cuboid.Cells, true> included the inputs whose columns they have already
function M.cells(query, cover, nodes)
  local parts, included, columns, engine = {}, {}, {}, query.cube.engine
  local can_align = #cover > 0 and #cover <= MOST_ALIGNED
  for _, alternative in ipairs(cover) do
    can_align = can_align and #alternative == 1 and cells.can_give(alternative[1].fields, query.fields)
  end
  for i, alternative in ipairs(cover) do
    local input = can_align and alternative[1]
    parts[i] = input and cells.frame_with(input, query.fields) or cells_of(query, alternative, nodes)
    if input then
      included[input] = true
      table.move(input.columns, 1, #input.columns, #columns + 1, columns)
    end
  end
  if #parts == 1 then return parts[1], included end
  return can_align and cells.align(engine, parts, query.fields, columns) or core.group(
    engine,
    parts,
    cells.keys(query.fields)
  ),
    included
end

return M
